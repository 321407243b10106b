/* What the SQLite back end needs from the SQLite parser, beyond the facts. */
#ifndef MOAT_SQL_SQLITE_SQLITE_H
#define MOAT_SQL_SQLITE_SQLITE_H

#include "sql/dialect.h"

typedef enum {
  MOAT_SQLITE_OTHER, /* refused in every mode */
  MOAT_SQLITE_SELECT,
  MOAT_SQLITE_PRAGMA,
  MOAT_SQLITE_INSERT,
  MOAT_SQLITE_UPDATE,
  MOAT_SQLITE_DELETE,
  MOAT_SQLITE_ANALYZE,
  MOAT_SQLITE_REINDEX,
  MOAT_SQLITE_CREATE_TABLE,
  MOAT_SQLITE_CREATE_TABLE_AS,
  MOAT_SQLITE_CREATE_VIRTUAL_TABLE,
  MOAT_SQLITE_CREATE_INDEX,
  MOAT_SQLITE_CREATE_VIEW,
  MOAT_SQLITE_CREATE_TRIGGER,
  MOAT_SQLITE_DROP_TABLE,
  MOAT_SQLITE_DROP_INDEX,
  MOAT_SQLITE_DROP_VIEW,
  MOAT_SQLITE_DROP_TRIGGER,
  MOAT_SQLITE_RENAME_TABLE,
  MOAT_SQLITE_RENAME_COLUMN,
  MOAT_SQLITE_ADD_COLUMN,
  MOAT_SQLITE_DROP_COLUMN,
  MOAT_SQLITE_ALTER_CONSTRAINT,
} moat_sqlite_verb;

typedef struct {
  size_t start, end;
} moat_span;

/* The outline of a statement that parsed. Names have no quotes. */
typedef struct {
  moat_sqlite_verb verb; /* under EXPLAIN, that of the explained statement */
  bool explain;
  const char *database; /* of the target, as typed, or NULL */
  const char *name;     /* the target: a table, index, view, trigger or pragma */
  const char *detail;   /* the new name of a renamed table, or the column that is altered */
  /* "Double-quoted" tokens, quotes included, that SQLite takes as text if no column has the name.
   */
  MOAT_VEC(moat_span) ambiguous_quotes;
  /* After binding: the first of them that names no column in a new view or trigger, or in what
   * ALTER TABLE adds. SQLite does not resolve those while it prepares. */
  const char *unknown_quoted_name;
} moat_sqlite_outline;

/* Whether a parameter stands alone in the list of an IN. */
bool moat_sqlite_has_in_parameter(const char *sql);

/* NULL if the text did not parse as one statement. */
const moat_sqlite_outline *moat_sqlite_outline_of(const moat_facts *facts);

/* Replaces the accesses of parsed facts with exact ones: names resolved as SQLite resolves them and
 * spelt as in the catalog, with USING, NATURAL, rowid aliases and the tables of indexes and
 * triggers. Views count as tables here; moat_facts_expand follows them. */
void moat_sqlite_bind(moat_facts *facts, const moat_catalog *catalog);

/* Reads the stored SQL of a catalog whose tables, columns, indexes and triggers are in place, and
 * fills in every `sources`, `targets`, `upkeep`, `replaces` and `unsafe`, and each `module`.
 * Marks the shadow tables of the full-text and R-tree modules, with their `owner`. */
void moat_sqlite_trace(moat_catalog *catalog);

/* MOAT_FUNCTION_UNLISTED for a name that we do not know. Operators such as `->` are functions. */
moat_function_risk moat_sqlite_function_risk(const char *name);
/* Whether the pragma only describes, when given an argument or when given none. */
bool moat_sqlite_pragma_describes(const char *name, bool has_argument);
/* Whether the table is a full-text or R-tree index. */
bool moat_sqlite_is_search_index(const moat_table *table);

#endif
