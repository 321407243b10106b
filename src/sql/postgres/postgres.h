/* What the PostgreSQL back end needs from the PostgreSQL parser, beyond the facts. */
#ifndef MOAT_SQL_POSTGRES_POSTGRES_H
#define MOAT_SQL_POSTGRES_POSTGRES_H

#include "sql/dialect.h"

typedef enum {
  MOAT_PG_CALL,
  MOAT_PG_ROW_FIELD,   /* x.name is name(x) if the row x has no such column */
  MOAT_PG_VALUE_FIELD, /* the same, where x may have any type */
  MOAT_PG_OPERATOR,
  MOAT_PG_TYPE,
} moat_pg_mention_kind;

/* A name that may stand for code. Only the server's catalog tells. */
typedef struct {
  moat_pg_mention_kind kind;
  const char *schema; /* NULL if unqualified */
  const char *name;
  const moat_table *row_of; /* for MOAT_PG_ROW_FIELD, if x is a table */
} moat_pg_mention;

/* What a parameter's place in the statement says of its type. */
typedef enum { MOAT_PG_UNPLACED, MOAT_PG_TYPED_PLACE, MOAT_PG_JSON_CAST } moat_pg_place;

/* The outline of a statement that parsed. */
typedef struct {
  const cJSON *statement;
  MOAT_VEC(moat_pg_mention) mentions;
  MOAT_VEC(moat_access) system_reads; /* of the engine's own catalogs, column by column */
  int parameter_count;
  bool explains;       /* the statement is planned, and not run */
  GHashTable *places;  /* a parameter's number → its moat_pg_place; may be NULL */
  bool discards;       /* may drop, truncate or rewrite a table */
  bool rewrites;       /* a table that it gives a new file keeps its rows */
  bool asks_role;      /* its result may depend on the current role */
  bool reads_settings; /* any of them */
} moat_pg_outline;

/* What names are resolved against. Keys are from moat_pg_key. */
typedef struct {
  const moat_catalog *catalog;
  moat_names path;   /* the schemas that are searched, implicit ones included */
  const char *home;  /* where unqualified names are created, or NULL */
  GHashTable *parts; /* an index, a sequence or a composite type → the moat_source that owns it */
  GHashTable *types; /* a set */
} moat_pg_names;

const char *moat_pg_key(moat_arena *arena, const char *schema, const char *name);

/* NULL if the text did not parse as one statement. */
moat_pg_outline *moat_pg_outline_of(const moat_facts *facts);
/* Replaces the accesses and mentions of parsed facts with exact ones. Views count as tables. */
void moat_pg_bind(moat_facts *facts, const moat_pg_names *names);

bool moat_pg_is_system_schema(const char *schema);
/* Adds an access. One to the engine's own catalogs becomes a DESCRIBE or a refusal. */
void moat_pg_access(moat_facts *facts, moat_access access);
/* Refuses a read of a setting that is known to hold a password. */
void moat_pg_read_setting(moat_facts *facts, const char *name);

typedef enum {
  MOAT_PG_FUNCTION_OTHER,     /* its volatility decides */
  MOAT_PG_FUNCTION_HARMLESS,  /* though volatile */
  MOAT_PG_FUNCTION_SEQUENCE,  /* an ordinary part of a write */
  MOAT_PG_FUNCTION_SESSION,   /* changes settings, takes locks or signals listeners */
  MOAT_PG_FUNCTION_ANY_TABLE, /* runs SQL from a string, or reads a table by its name */
  MOAT_PG_FUNCTION_OUTSIDE,   /* reaches files, other connections or the server's operation */
} moat_pg_function_kind;

moat_pg_function_kind moat_pg_function_kind_of(const char *name);
/* Whether a function of that name tells about any table, or about the server's other work. */
bool moat_pg_function_describes(const char *name);
/* Whether its result may depend on the current role. */
bool moat_pg_function_asks_role(const char *name);

/* Points into the text that was scanned. */
typedef struct {
  const char *text;
  size_t length;
} moat_pg_token;
typedef MOAT_VEC(moat_pg_token) moat_pg_tokens;

/* The tokens of `sql` as the server reads them, without comments. False if it cannot. */
bool moat_pg_scan(moat_arena *arena, const char *sql, moat_pg_tokens *tokens);
/* Ignores ASCII case. */
bool moat_pg_token_is(const moat_pg_token *token, const char *text);
/* The name that a word or a quoted token stands for, or NULL. */
const char *moat_pg_token_name(moat_arena *arena, const moat_pg_token *token);

/* Whether `name` is in a list that ends with NULL. An entry may end with the wildcard `*`. */
bool moat_pg_listed(const char *const *list, const char *name);
/* Whether `text` holds any of the lower-case fragments, in any letter case. */
bool moat_pg_contains(const char *text, const char *const *fragments);
#define MOAT_PG_LIST(...) ((const char *const[]){__VA_ARGS__, NULL})

#endif
