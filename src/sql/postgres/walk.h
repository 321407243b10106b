/* One walk over a parse tree, which turns it into facts, with or without a catalog. */
#ifndef MOAT_SQL_POSTGRES_WALK_H
#define MOAT_SQL_POSTGRES_WALK_H

#include "sql/postgres/tree.h"

typedef enum {
  MOAT_PG_RANGE_TABLE,
  MOAT_PG_RANGE_ROWS,  /* a subquery or a CTE: what it reads was reported where it stands */
  MOAT_PG_RANGE_VALUE, /* a function, whose result may be of any type */
} moat_pg_range_kind;

/* Something that column names can refer to. */
typedef struct {
  moat_pg_range_kind kind;
  const char *alias; /* NULL: any qualifier may mean it */
  const char *database, *name;
  const moat_table *table; /* NULL if the catalog has none, or there is no catalog */
  bool part;               /* the name was that of the table's index or sequence */
  const cJSON *renamed;    /* the alias's list of column names */
  GHashTable *columns;     /* if it is no table: names that its columns surely have, or NULL */
} moat_pg_range;

typedef MOAT_VEC(moat_pg_range) moat_pg_ranges;

/* The names that one query level offers. Where the server's choice between levels is not certain,
 * a column is reported for both. */
typedef struct moat_pg_level {
  const struct moat_pg_level *outer;
  const moat_pg_ranges *ranges; /* may be NULL */
  size_t first;                 /* of the visible ranges */
  bool lateral;                 /* some of them may be out of reach */
  GHashTable *ctes;             /* their names → the `columns` of each; or NULL */
} moat_pg_level;

typedef struct {
  moat_facts *facts;
  moat_pg_outline *outline;
  const moat_pg_names *names; /* NULL for the parser alone */
  size_t column_references;
  size_t steps;
} moat_pg_walk;

typedef void moat_pg_visitor(moat_pg_walk *w, const moat_pg_level *level, const cJSON *node);

/* expression.c. Walks any node, list of nodes or bare object. */
moat_pg_visitor moat_pg_walk_any;
void moat_pg_walk_member(moat_pg_walk *w, const moat_pg_level *level, const cJSON *node,
                         const char *key);
/* Walks the members of a node but those in `handled`. */
void moat_pg_walk_rest(moat_pg_walk *w, const moat_pg_level *level, const cJSON *node,
                       const char *const *handled);
void moat_pg_mention_name(moat_pg_walk *w, moat_pg_mention mention);
/* Notes a parameter that stands where the server finds its type. Passes over other nodes. */
void moat_pg_place_parameter(moat_pg_walk *w, const cJSON *node);
void moat_pg_not_understood(moat_pg_walk *w, const char *what);

/* ranges.c */
moat_pg_range moat_pg_resolve(moat_pg_walk *w, const char *schema, const char *name);
/* The same for a RangeVar, with its alias. */
moat_pg_range moat_pg_resolve_range(moat_pg_walk *w, const cJSON *range_var);
/* Reports an access to the range's table, or to one column of it. */
void moat_pg_touch(moat_pg_walk *w, const moat_pg_range *range, moat_action action,
                   const char *column);
void moat_pg_touch_all(moat_pg_walk *w, const moat_pg_range *range, moat_action action);
void moat_pg_read_column(moat_pg_walk *w, const moat_pg_level *level, const char *name);
moat_pg_visitor moat_pg_visit_column_ref;
/* The names that a query's columns surely have, after the list that starts at `renamed`. */
GHashTable *moat_pg_result_names(moat_pg_walk *w, const cJSON *query, const cJSON *renamed);
/* Walks an item of FROM, and appends what it offers. */
void moat_pg_add_from_item(moat_pg_walk *w, const moat_pg_level *outer, moat_pg_ranges *ranges,
                           const cJSON *item);

/* query.c */
moat_pg_visitor moat_pg_visit_select, moat_pg_visit_sublink, moat_pg_visit_insert,
    moat_pg_visit_update, moat_pg_visit_delete, moat_pg_visit_merge;

/* statement.c. Walks a whole statement. */
void moat_pg_walk_statement(moat_pg_walk *w, const cJSON *node);
/* Sets the class, unless the statement is only explained. */
void moat_pg_raise(moat_pg_walk *w, moat_class class, const char *why);
/* `what` is a plural or a mass noun. `advice` may be NULL. */
void moat_pg_forbid(moat_pg_walk *w, const char *what, const char *advice);

/* schema.c */
moat_pg_visitor moat_pg_visit_constraint, moat_pg_visit_like;
/* Reports the making of the relation that a RangeVar names. */
moat_pg_range moat_pg_create(moat_pg_walk *w, const cJSON *range_var);
/* False if that is no kind of statement that it knows. */
bool moat_pg_walk_definition(moat_pg_walk *w, const char *type, const cJSON *node);

#endif
