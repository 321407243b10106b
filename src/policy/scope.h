/* Which names the owner's --allow-…, --protect-… and --hide rules cover. */
#ifndef MOAT_POLICY_SCOPE_H
#define MOAT_POLICY_SCOPE_H

#include "options/options.h"

typedef struct moat_scope moat_scope;

/* Lives in `options->arena`. NULL if a rule is malformed. */
const moat_scope *moat_scope_new(const moat_options *options, moat_error *error);

/* Whether any table or column is hidden or outside the allowed ones. */
bool moat_scope_narrows(const moat_scope *scope);
/* The first --hide rule that names a column of a table in `catalog`, or NULL. */
const char *moat_scope_column_rule(const moat_scope *scope, const moat_catalog *catalog);

/* In these, a NULL `database` is one that is not known. They go by name alone. */
bool moat_scope_allows_database(const moat_scope *scope, const char *database);
bool moat_scope_allows_table(const moat_scope *scope, const char *database, const char *table);
bool moat_scope_hides_table(const moat_scope *scope, const char *database, const char *table);
/* A NULL `column` asks about any column that the table might have. */
bool moat_scope_hides_column(const moat_scope *scope, const char *database, const char *table,
                             const char *column);
/* A NULL `table` asks about any table that the database might have. */
bool moat_scope_protects(const moat_scope *scope, const char *database, const char *table);
bool moat_scope_allows_function(const moat_scope *scope, const char *name);

/* Fails if a --hide or --protect-… rule matches nothing, so that a typo cannot expose data. */
bool moat_scope_verify(const moat_scope *scope, const moat_catalog *catalog, moat_error *error);

/* A new catalog without what is hidden, outside the scope, or derived from either. */
moat_catalog *moat_scope_filter(const moat_scope *scope, const moat_catalog *catalog);
/* Whether that leaves out the same tables and views of both. */
bool moat_scope_conceals_alike(const moat_scope *scope, const moat_catalog *before,
                               const moat_catalog *after);

#endif
