/* What the ClickHouse dialect finds beyond the common facts, for the back end. */
#ifndef MOAT_SQL_CLICKHOUSE_CLICKHOUSE_H
#define MOAT_SQL_CLICKHOUSE_CLICKHOUSE_H

#include "sql/dialect.h"

typedef enum {
  MOAT_CH_TABLE,    /* surely a table; with no name, any table */
  MOAT_CH_GUESS,    /* a table if there is one of that name, else a column, as in `x IN name` */
  MOAT_CH_SHADOWED, /* a CTE or an alias, but some settings let the server take it for a table */
  MOAT_CH_CTE,      /* surely a CTE */
  MOAT_CH_LOOKUP,   /* a dictionary or Join table, which may be one that the catalog lacks */
  MOAT_CH_PATTERN,  /* the tables that match a regular expression, as in merge() */
} moat_ch_form;

typedef struct {
  moat_ch_form form;
  moat_access access; /* its database is NULL for the current one */
  const char *place;  /* of a name after IN, in the text; else NULL */
  bool database_is_pattern;
  bool is_model; /* CREATE TABLE … AS this table, which copies its engine too */
} moat_ch_reference;

typedef struct {
  const char *name;
  const char *value;
} moat_ch_setting;

typedef struct {
  const char *name;
  moat_names types; /* as written, at each use */
} moat_ch_parameter;

/* The `tree` of the facts. */
typedef struct {
  bool complete; /* read to its end, even if it is refused */
  MOAT_VEC(moat_ch_reference) references;
  moat_names calls;                       /* the functions but for table functions */
  MOAT_VEC(moat_ch_parameter) parameters; /* each once, in order of appearance */
  bool keeps_parameters;                  /* a new view stores them unbound */
  bool has_totals;
  bool is_distributed;                /* it names a table on other ClickHouse servers */
  size_t body_end;                    /* where the closing FORMAT and SETTINGS clauses start */
  MOAT_VEC(moat_ch_setting) settings; /* those of the closing clauses */
  moat_names zones;                   /* each session_timezone, in any clause */
} moat_ch_tree;

/* Whether `name` is in a list of words between spaces, in any letter case. A word may start or
 * end with the wildcard `*`. */
bool moat_ch_listed(const char *list, const char *name);

bool moat_ch_is_system_database(const char *name);
/* Whether a function of that name is refused wherever it stands. */
bool moat_ch_function_is_forbidden(const char *name);
/* Whether a table engine keeps to this server's own data. */
bool moat_ch_engine_is_local(const char *name);

/* Adds an access to the facts, under the rules for the server's own databases. */
void moat_ch_add_access(moat_facts *facts, moat_access access);

#endif
