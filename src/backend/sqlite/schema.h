/* Reads a connection's schema into a catalog, and keeps that up to date. */
#ifndef MOAT_BACKEND_SQLITE_SCHEMA_H
#define MOAT_BACKEND_SQLITE_SCHEMA_H

#include "backend/sqlite/link.h"

typedef struct moat_sqlite_schema moat_sqlite_schema;

moat_sqlite_schema *moat_sqlite_schema_new(void);
void moat_sqlite_schema_free(moat_sqlite_schema *schema);

/* NULL before the first refresh. */
const moat_catalog *moat_sqlite_schema_catalog(const moat_sqlite_schema *schema);

/* Compares the stored schema of `databases` with the catalog, and makes a new one if they differ;
 * the old one lasts as long as `context->arena`. Call it inside a transaction. `same_versions`
 * says that SQLite has no reason to think that anything changed. */
bool moat_sqlite_schema_refresh(moat_sqlite_schema *schema, sqlite3 *db, moat_context *context,
                                const moat_names *databases, bool same_versions);

#endif
