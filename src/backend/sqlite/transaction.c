#include "backend/sqlite/transaction.h"

#include "base/text.h"

bool moat_sqlite_run_for_number(sqlite3_stmt *statement, moat_context *context, int64_t *number) {
  *number = 0;
  if (!statement) {
    return false;
  }
  sqlite3 *db = sqlite3_db_handle(statement);
  if (sqlite3_step(statement) == SQLITE_ROW) {
    *number = sqlite3_column_int64(statement, 0);
  }
  return sqlite3_finalize(statement) == SQLITE_OK || moat_sqlite_fail(db, context);
}

bool moat_sqlite_run(sqlite3_stmt *statement, moat_context *context) {
  int64_t ignored = 0;
  return moat_sqlite_run_for_number(statement, context, &ignored);
}

const char *moat_transaction_sql(const moat_transaction *transaction, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  char *made = sqlite3_vmprintf(format, arguments);
  va_end(arguments);
  if (!made) {
    moat_sqlite_fail(NULL, transaction->context);
  }
  const char *sql = moat_arena_strdup(transaction->arena, made ? made : "");
  sqlite3_free(made);
  return sql;
}

const char *moat_transaction_name(const moat_transaction *transaction, const moat_table *table) {
  return moat_transaction_sql(transaction, "\"%w\".\"%w\"", table->database, table->name);
}

const char *moat_transaction_label(const moat_transaction *transaction, const moat_table *table) {
  const char *name = table->owner ? table->owner : table->name;
  if (moat_scope_hides_table(transaction->scope, table->database, name) ||
      !moat_scope_allows_table(transaction->scope, table->database, name)) {
    return "another table";
  }
  return moat_text_shown(transaction->arena,
                         moat_table_label(transaction->arena, table->database, name));
}

const moat_catalog *moat_transaction_catalog(const moat_transaction *transaction) {
  return moat_sqlite_link_catalog(transaction->link, transaction->context);
}

void moat_transaction_switch(const moat_transaction *transaction, int setting, bool on) {
  sqlite3_db_config(transaction->db, setting, (int)on, NULL);
}

bool moat_transaction_flush(const moat_transaction *transaction) {
  return moat_sqlite_exec(transaction->db, transaction->context, "SAVEPOINT flush; RELEASE flush");
}
