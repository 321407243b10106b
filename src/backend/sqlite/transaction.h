/* What the parts of the writer share during one write transaction. */
#ifndef MOAT_BACKEND_SQLITE_TRANSACTION_H
#define MOAT_BACKEND_SQLITE_TRANSACTION_H

#include "backend/sqlite/link.h"

typedef struct {
  moat_sqlite_link *link;
  sqlite3 *db;
  const moat_options *options;
  const moat_scope *scope;
  moat_context *context;
  moat_arena *arena; /* the context's */
  const moat_plan *plan;
  bool ignored_checks;      /* the next transaction turns them on again */
  bool wrote_shadow_tables; /* behind the back of their modules */
} moat_transaction;

/* Both take a statement from moat_sqlite_prepare, or its NULL, and finalize it. */
bool moat_sqlite_run(sqlite3_stmt *statement, moat_context *context);
/* The first column of the first row, or 0 if there is no row. */
bool moat_sqlite_run_for_number(sqlite3_stmt *statement, moat_context *context, int64_t *number);

/* Formats as sqlite3_mprintf does, into the transaction's arena. */
const char *moat_transaction_sql(const moat_transaction *transaction, const char *format, ...);
/* "database"."table" */
const char *moat_transaction_name(const moat_transaction *transaction, const moat_table *table);
/* The name for a message; that of the owner for a shadow table, and none for a hidden one. */
const char *moat_transaction_label(const moat_transaction *transaction, const moat_table *table);

const moat_catalog *moat_transaction_catalog(const moat_transaction *transaction);
/* Sets a SQLITE_DBCONFIG_ switch. Unlike its pragma, that works inside a transaction. */
void moat_transaction_switch(const moat_transaction *transaction, int setting, bool on);
/* Has full-text indexes write out what they would keep in memory until the commit. */
bool moat_transaction_flush(const moat_transaction *transaction);

#endif
