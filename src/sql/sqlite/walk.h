/* The walk from a tree to facts. With a catalog it resolves names as SQLite does; wherever it
 * cannot be sure, it reports more than the statement reads, and never less. */
#ifndef MOAT_SQL_SQLITE_WALK_H
#define MOAT_SQL_SQLITE_WALK_H

#include "sql/sqlite/tree.h"

/* The columns of something that is not in the catalog. */
typedef struct {
  moat_names names;
  bool open; /* it may have others */
} moat_shape;

/* One table, subquery or table function that column names can refer to. */
typedef struct moat_relation {
  const char *label;           /* what a column is qualified with, or NULL */
  const char *database, *name; /* no name: reading it reads nothing more */
  const moat_table *table;     /* if NULL, `shape` has the columns */
  moat_shape shape;
  bool needs_label; /* NEW, OLD and `excluded` */
  bool mentioned;
  struct moat_relation *next;
} moat_relation;

/* The relations of one FROM clause, inside those of the enclosing queries. */
typedef struct moat_frame {
  struct moat_frame *outer;
  moat_relation *relations;
  const moat_node *aliases; /* the RESULTS, in the clauses that can see their aliases */
  bool has_group;           /* has a join in parentheses, whose tables keep their labels */
  /* SQLite resolves the body of a CTE where it is used. A `floating` frame stands for all of those
   * places, and each frame around any of them is a `host`. */
  bool floating, host;
  struct moat_frame *older, *older_host;
} moat_frame;

/* A column in the body of a CTE that may belong to a host. */
typedef struct {
  const moat_node *column;
  bool possible; /* it may be the body's own, too */
} moat_floating_name;

/* Start as `{facts, catalog, sql}`. */
typedef struct {
  moat_facts *facts;
  const moat_catalog *catalog; /* or NULL */
  const char *sql;
  const char *home;    /* the database that a view or a trigger looks in, or NULL */
  const char *through; /* set where the statement reaches tables that it does not name */
  struct moat_with *with;
  moat_frame *frames, *hosts; /* all so far, newest first */
  MOAT_VEC(moat_floating_name) floating;
  size_t effort;
  const char *unknown_quoted_name;
  const char *unknown_name; /* the latest, quoted or not */
  bool raises;              /* it met RAISE */
  bool replaces;            /* it met a write that may resolve a conflict by deleting */
} moat_walk;

/* names.c: frames, and the columns in them. */

void moat_walk_report(moat_walk *walk, moat_access access);
/* Counts work. Past a fixed amount this gives false, names are no longer resolved, and
 * moat_walk_finish reports every column of every table, so that time stays linear. */
bool moat_walk_afford(moat_walk *walk, size_t steps);
moat_frame *moat_walk_frame(moat_walk *walk, moat_frame *outer);
moat_relation *moat_walk_relation(moat_walk *walk, moat_frame *frame, const char *label);
/* Reports an action on a column, or on the table itself if `column` is NULL. */
void moat_walk_touch(moat_walk *walk, moat_action action, const moat_relation *relation,
                     const char *column);
void moat_walk_touch_all(moat_walk *walk, moat_action action, const moat_relation *relation);
void moat_walk_column(moat_walk *walk, moat_frame *frame, const moat_node *column, bool whole_row);
void moat_walk_name_column(moat_walk *walk, moat_shape *shape, const char *name);
/* `shape` may be NULL, here and below. */
void moat_walk_star(moat_walk *walk, const moat_frame *frame, const moat_node *star,
                    moat_shape *shape);
bool moat_walk_is_alias(moat_walk *walk, const moat_node *results, const moat_node *column);
/* The columns that USING or NATURAL compare, when `item` has just been added as `right`. */
void moat_walk_join(moat_walk *walk, const moat_relation *right, const moat_node *item);
void moat_walk_finish(moat_walk *walk);

/* tables.c: what the name of a table stands for. */

/* Adds the table of that name to `frame`, and reports nothing. */
moat_relation *moat_walk_stored(moat_walk *walk, moat_frame *frame, const char *database,
                                const char *name);
/* The same for a TABLE that is read, which may be a table function or one of SQLite's own. */
moat_relation *moat_walk_table(moat_walk *walk, moat_frame *frame, const moat_node *node);
/* The same for a table that is changed. Refuses SQLite's own and shadow tables. */
moat_relation *moat_walk_target(moat_walk *walk, moat_frame *frame, const char *database,
                                const char *name);
const moat_index *moat_table_index(const moat_table *table, const char *name);
void moat_walk_read_index(moat_walk *walk, const moat_relation *relation, const char *name);
void moat_walk_pragma(moat_walk *walk, const moat_node *pragma);

/* query.c: expressions and queries. */

/* An expression, or any node that holds only expressions. `node` may be NULL. */
void moat_walk_value(moat_walk *walk, moat_frame *frame, const moat_node *node);
void moat_walk_call(moat_walk *walk, const char *name);
void moat_walk_query(moat_walk *walk, moat_frame *outer, const moat_node *query, moat_shape *shape);
void moat_walk_results(moat_walk *walk, moat_frame *frame, const moat_node *results,
                       moat_shape *shape);
/* First adds the relations of a FROM clause, then walks its ON clauses and arguments. */
void moat_walk_from(moat_walk *walk, moat_frame *frame, const moat_node *from);
void moat_walk_join_terms(moat_walk *walk, moat_frame *frame, const moat_node *from);
/* Walks the CTEs of a WITH, which may be NULL, and makes their names known until `walk->with` is
 * set back. */
void moat_walk_with(moat_walk *walk, const moat_node *with);

/* changes.c: SELECT, INSERT, UPDATE or DELETE, alone or as a step of a trigger. */
void moat_walk_step(moat_walk *walk, moat_frame *outer, const moat_node *statement);

/* schema.c: CREATE, ALTER, DROP, ANALYZE and REINDEX. */

void moat_walk_schema_change(moat_walk *walk, const moat_node *statement);
/* These leave out the change itself. The table is in `frame`, or in the database `walk->home`. */
void moat_walk_index_body(moat_walk *walk, moat_frame *frame, const moat_node *statement);
void moat_walk_trigger_body(moat_walk *walk, const moat_node *statement);

#endif
