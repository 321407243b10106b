/* Sizes and metrics of a SQLite database. Both run in a transaction that reads. */
#ifndef MOAT_BACKEND_SQLITE_REPORTS_H
#define MOAT_BACKEND_SQLITE_REPORTS_H

#include "backend/sqlite/link.h"

bool moat_sqlite_table_size(sqlite3 *db, moat_context *context, const moat_table *table,
                            moat_table_size *size);
bool moat_sqlite_metrics(sqlite3 *db, moat_context *context, const moat_scope *scope,
                         moat_sink *sink);

#endif
