/* Sizes of tables, and the state of the server. */
#include "backend/clickhouse/link.h"

#include <string.h>

#define PROCESSES(query)                                                             \
  "SELECT query_id, user, round(elapsed, 3) AS seconds, read_rows, memory_usage AS " \
  "memory_bytes" query " FROM system.processes WHERE query_id != queryID() ORDER BY elapsed DESC"

static int64_t number_or_unknown(const char *text) {
  return *text ? g_ascii_strtoll(text, NULL, 10) : -1;
}

bool moat_ch_table_size(moat_backend *backend, moat_context *context, const moat_table *table,
                        moat_table_size *size) {
  moat_ch_rows rows = {0};
  bool ok = moat_ch_select((moat_ch_link *)backend, context,
                           "SELECT total_rows, total_bytes, active_parts FROM system.tables "
                           "WHERE database = {a:String} AND name = {b:String}",
                           table->database, table->name, &rows);
  MOAT_EACH (row, rows) {
    *size = (moat_table_size){number_or_unknown((*row)[0]), number_or_unknown((*row)[1]),
                              number_or_unknown((*row)[2])};
  }
  if (ok && table->module && g_str_has_suffix(table->module, "MergeTree")) {
    /* total_rows still holds what a lightweight DELETE removed. Without one, this reads no data. */
    moat_ch_rows counts = {0};
    ok = moat_ch_select((moat_ch_link *)backend, context,
                        "SELECT count() FROM {a:Identifier}.{b:Identifier}", table->database,
                        table->name, &counts);
    MOAT_EACH (row, counts) {
      size->rows = number_or_unknown((*row)[0]);
    }
  }
  return ok;
}

static const char *report_sql(const moat_backend *backend, const moat_context *context,
                              moat_report report) {
  switch (report) {
  case MOAT_REPORT_RUNNING_QUERIES:
    /* Callers with tokens share one account, and SQL can name what is hidden. */
    return context->caller || moat_scope_narrows(backend->scope)
               ? PROCESSES("")
               : PROCESSES(", if(user = currentUser(), substringUTF8(query, 1, 200), NULL) AS sql");
  case MOAT_REPORT_SERVER_METRICS:
    return "SELECT metric, value FROM (SELECT 0 AS n, 'version' AS metric, version() AS value "
           "UNION ALL SELECT 1, 'server_uptime_seconds', toString(uptime()) UNION ALL "
           "SELECT 2, metric, toString(m.value) FROM system.metrics AS m WHERE m.value != 0) "
           "ORDER BY n, metric";
  case MOAT_REPORT_CLUSTER_INFO:
    return "SELECT cluster, shard_num, replica_num, host_name, port, is_local "
           "FROM system.clusters ORDER BY cluster, shard_num, replica_num";
  default:
    return NULL;
  }
}

bool moat_ch_report(moat_backend *backend, moat_context *context, moat_report report,
                    moat_sink *sink) {
  const char *sql = report_sql(backend, context, report);
  return sql ? moat_ch_run((moat_ch_link *)backend, context, &(moat_ch_query){sql, strlen(sql)},
                           sink)
             : moat_fail(&context->error, "ClickHouse has no undo journal");
}
