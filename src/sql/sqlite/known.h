/* What we know of SQLite's built-in functions, pragmas and tables. Names match in any case. */
#ifndef MOAT_SQL_SQLITE_KNOWN_H
#define MOAT_SQL_SQLITE_KNOWN_H

#include "sql/sqlite/sqlite.h"

bool moat_known_forbidden_function(const char *name);
/* Whether its first argument is a whole full-text table. */
bool moat_known_search_function(const char *name);

typedef enum {
  PRAGMA_UNKNOWN,
  PRAGMA_ACTS,    /* changes something even without an argument */
  PRAGMA_SETTING, /* shows a value, and sets it if given an argument */
  PRAGMA_SUMMARY, /* lists the whole schema, and takes no argument */
  PRAGMA_CHECK,   /* checks the whole schema; an argument only narrows that */
  PRAGMA_OF_TABLE,
  PRAGMA_OF_INDEX,
} moat_pragma_kind;

moat_pragma_kind moat_known_pragma(const char *name);

typedef enum {
  BUILTIN_NONE,
  BUILTIN_JSON,      /* json_each and its kin */
  BUILTIN_SCHEMA,    /* shows names or statistics of any table */
  BUILTIN_FORBIDDEN, /* shows raw pages, files, or other callers' statements */
} moat_builtin_table;

/* For a table that needs no CREATE, or its module. The pragma_ functions are not among them. */
moat_builtin_table moat_known_table(const char *name);
/* Whether REINDEX takes the name for indexes of any table: a collation, or EXPRESSIONS. */
bool moat_known_index_group(const char *name);
/* Whether SQLite keeps the name for itself. */
bool moat_known_reserved(const char *name);

#endif
