#include "backend/sqlite/reports.h"

static bool read_integer(sqlite3_stmt *query, moat_context *context, int64_t *integer) {
  if (!query) {
    return false;
  }
  sqlite3 *db = sqlite3_db_handle(query);
  if (sqlite3_step(query) == SQLITE_ROW) {
    *integer = sqlite3_column_int64(query, 0);
  }
  return sqlite3_finalize(query) == SQLITE_OK || moat_sqlite_fail(db, context);
}

bool moat_sqlite_table_size(sqlite3 *db, moat_context *context, const moat_table *table,
                            moat_table_size *size) {
  /* Counting a view or a virtual table would run SQL that the gate has not seen. */
  if (table->kind == MOAT_TABLE_VIEW || table->kind == MOAT_TABLE_VIRTUAL) {
    return true;
  }
  if (!read_integer(moat_sqlite_prepare(db, context, "SELECT count(*) FROM \"%w\".\"%w\"",
                                        table->database, table->name),
                    context, &size->rows)) {
    return false;
  }
  return !sqlite3_compileoption_used("ENABLE_DBSTAT_VTAB") ||
         read_integer(moat_sqlite_prepare(db, context,
                                          "SELECT pgsize FROM temp.dbstat(%Q, 1) WHERE name = %Q",
                                          table->database, table->name),
                      context, &size->bytes);
}

static void give(moat_sink *sink, const char *metric, moat_value value) {
  sink->row(sink, (moat_value[]){moat_value_text(metric), value});
}

bool moat_sqlite_metrics(sqlite3 *db, moat_context *context, const moat_scope *scope,
                         moat_sink *sink) {
  static const char *const pragmas[] = {"journal_mode", "encoding", "page_size", "page_count",
                                        "freelist_count"};
  sink->columns(sink, (const char *[]){"metric", "value"}, 2);
  give(sink, "sqlite_version", moat_value_text(sqlite3_libversion()));
  for (size_t i = 0; i < G_N_ELEMENTS(pragmas) && moat_scope_allows_database(scope, "main"); i++) {
    sqlite3_stmt *query = moat_sqlite_prepare(db, context, "PRAGMA main.%s", pragmas[i]);
    if (query && sqlite3_step(query) == SQLITE_ROW) {
      moat_value value;
      moat_sqlite_read_column(query, 0, &value);
      give(sink, pragmas[i], value);
    }
    if (!query || sqlite3_finalize(query) != SQLITE_OK) {
      return moat_sqlite_fail(db, context);
    }
  }
  return true;
}
