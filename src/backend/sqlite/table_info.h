/* What SQLite's pragmas say of one table. */
#ifndef MOAT_BACKEND_SQLITE_TABLE_INFO_H
#define MOAT_BACKEND_SQLITE_TABLE_INFO_H

#include "backend/sqlite/link.h"

/* Fills in the columns, key, rowid, indexes and foreign keys. A table that SQLite cannot describe
 * gets a `problem`; only a failure of the connection itself is an error. */
bool moat_sqlite_read_table_info(sqlite3 *db, moat_context *context, moat_catalog *catalog,
                                 moat_table *table);

/* By SQLite's rules of affinity. `declared` may be NULL. */
moat_type moat_sqlite_type_of(const char *declared);

#endif
