/* What a statement does, free of any dialect. Each layer adds to it, and none takes away. */
#ifndef MOAT_SQL_FACTS_H
#define MOAT_SQL_FACTS_H

#include "base/error.h"
#include "catalog/catalog.h"

typedef enum {
  MOAT_CLASS_UNKNOWN, /* zeroed facts, which are refused */
  MOAT_CLASS_READ,
  MOAT_CLASS_WRITE,
  MOAT_CLASS_DESTRUCTIVE,
} moat_class;

typedef enum {
  MOAT_ACTION_READ,
  /* Shows the table's definition or statistics. With no table, those of any table: that is how a
   * read of the engine's own catalogs is reported, in place of a READ. */
  MOAT_ACTION_DESCRIBE,
  MOAT_ACTION_INSERT,
  MOAT_ACTION_UPDATE,
  MOAT_ACTION_DELETE,
  MOAT_ACTION_CREATE, /* a new name: a table, a view, a column, or the result of a rename */
  MOAT_ACTION_ALTER,  /* of the table: also an index or a trigger made on it or dropped */
  MOAT_ACTION_DROP,   /* an old name gone, also by a rename. With no table, the whole database. */
} moat_action;

typedef struct {
  moat_action action;
  const char *database; /* NULL: unqualified, and not resolved */
  const char *table;
  const char *column;  /* NULL: the table itself, as for count(*) */
  bool every_column;   /* `*`, a whole row, an INSERT with no column list, DROP or RENAME TABLE */
  const char *through; /* the view, trigger or other object that leads here; NULL if named */
  bool upkeep;         /* keeps an index or a definition in step: only protection applies */
  bool one_of_all;     /* moat_facts_expand made it from an `every_column` */
} moat_access;

typedef enum {
  MOAT_FUNCTION_SAFE,
  MOAT_FUNCTION_UNLISTED,  /* not known to be harmless: needs --allow-functions */
  MOAT_FUNCTION_FORBIDDEN, /* reaches outside or changes state: refused whatever the options */
} moat_function_risk;

typedef struct {
  const char *name;
  moat_function_risk risk;
} moat_function;

/* Start as `{.arena = arena}`. Strings put here must last as long as the arena's contents. */
typedef struct {
  moat_arena *arena;
  moat_class class;
  const char *why;      /* a clause for the class, such as "DELETE removes rows" */
  const char *misspelt; /* an unknown column that the class rests on, or NULL */
  /* Set if no mode allows the statement: a MOAT_RULE_, and sentences that say what to do. */
  const char *rule;
  const char *refusal;
  bool changes_schema;  /* anything but a read or a change of rows */
  bool may_replace;     /* a write that deletes rows if a key conflicts; only running it tells */
  bool ordered;         /* has a top-level ORDER BY */
  bool shows_plan;      /* its result may name the indexes of what it reads */
  size_t start, end;    /* the statement in the text, without its semicolon */
  const char *redacted; /* for logs, if the text may hold a password: its literals masked */
  MOAT_VEC(moat_access) accesses;
  MOAT_VEC(moat_function) functions;
  size_t expanded; /* how many of the accesses moat_facts_expand has followed */
  void *tree;      /* the dialect's own */
} moat_facts;

const char *moat_class_name(moat_class class);
bool moat_action_changes(moat_action action);
/* The plan of a change shows the whole definition of its table, defaults and checks included. */
void moat_access_explain(moat_access *access);

/* Takes `class` if it is worse than the present one. */
void moat_facts_raise(moat_facts *facts, moat_class class, const char *why);
/* Makes the statement destructive and refused in every mode. The first refusal stays. */
void moat_facts_forbid(moat_facts *facts, const char *rule, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
/* That refusal for a syntax error at a byte offset. `detail` may be NULL. */
void moat_facts_syntax_error(moat_facts *facts, const char *sql, size_t length, size_t offset,
                             const char *detail);
/* That refusal for a second statement at a byte offset. */
void moat_facts_second_statement(moat_facts *facts, const char *sql, size_t length, size_t offset);
/* Refuses an unquoted word with a character that only the engine takes for a letter. After a
 * no-break space or a typeset minus, a clause or an operand would pass for an alias. */
void moat_facts_bare_word(moat_facts *facts, const char *word, size_t length);

void moat_facts_access(moat_facts *facts, moat_access access);
/* A forbidden function also forbids the statement. */
void moat_facts_call(moat_facts *facts, const char *name, moat_function_risk risk);

/* Adds a read of each source. */
void moat_facts_read_sources(moat_facts *facts, const moat_sources *sources, const char *through,
                             bool upkeep);
/* Adds what the accesses reach according to the catalog: the columns behind `every_column`, and the
 * sources of views, generated columns and full-text indexes, to any depth. */
void moat_facts_expand(moat_facts *facts, const moat_catalog *catalog);

#endif
