/* Sizes, activity and replication, from the server's own views. */
#include "backend/postgres/session.h"

/* A table that was never analysed has no estimate, so one is made from its size. */
static const char size_sql[] =
    "SELECT sum(CASE WHEN relpages > 0 AND reltuples > 0"
    "  THEN reltuples / relpages * pg_relation_size(oid) / current_setting('block_size')::int"
    "  ELSE greatest(pg_stat_get_live_tuples(oid), pg_relation_size(oid) / 200) END)::int8,"
    " sum(pg_total_relation_size(oid)), count(*) FILTER (WHERE relispartition AND oid <> "
    "$1::regclass)"
    " FROM pg_catalog.pg_class WHERE relkind IN ('r', 'm')"
    " AND (oid = $1::regclass OR oid IN (SELECT relid FROM pg_partition_tree($1::regclass)))";

/* $1: whether the SQL of this database user's other sessions may be shown. $2: unless it matches.
 */
static const char running_sql[] =
    "SELECT pid, usename AS user, application_name AS application, state, wait_event,"
    " round(extract(epoch FROM clock_timestamp() - query_start)::numeric, 3)::float8 AS seconds,"
    " CASE WHEN $1 AND usename = session_user AND query !~* $2"
    "  THEN query END AS sql"
    " FROM pg_catalog.pg_stat_activity WHERE datname = current_database()"
    " AND backend_type = 'client backend' AND state <> 'idle' AND pid <> pg_backend_pid()"
    " ORDER BY query_start";

static const char metrics_sql[] =
    "SELECT key AS metric, value FROM pg_catalog.pg_stat_database, json_each(json_build_object("
    " 'engine', 'PostgreSQL', 'engine_version', current_setting('server_version'),"
    " 'database', datname, 'user', session_user,"
    " 'superuser', current_setting('is_superuser')::bool, 'in_recovery', pg_is_in_recovery(),"
    " 'server_uptime_seconds', extract(epoch FROM now() - pg_postmaster_start_time())::int8,"
    " 'database_bytes', CASE WHEN $1 THEN pg_database_size(datid) END, 'connections', numbackends,"
    " 'max_connections', current_setting('max_connections')::int, 'commits', xact_commit,"
    " 'rollbacks', xact_rollback, 'deadlocks', deadlocks, 'temp_bytes', temp_bytes,"
    " 'cache_hit_ratio', round(blks_hit / nullif(blks_hit + blks_read, 0)::numeric, 4)))"
    " WHERE datname = current_database()";

static const char cluster_sql[] =
    "SELECT 'this server' AS name,"
    " CASE WHEN pg_is_in_recovery() THEN 'standby' ELSE 'primary' END AS role,"
    " host(inet_server_addr()) AS address, NULL AS state, NULL AS sync_state,"
    " CASE WHEN pg_is_in_recovery() THEN pg_last_wal_replay_lsn() ELSE pg_current_wal_lsn() END"
    "  AS lsn, NULL::float8 AS lag_seconds"
    " UNION ALL SELECT application_name, 'replica', host(client_addr), state, sync_state,"
    "  replay_lsn, extract(epoch FROM replay_lag)::float8 FROM pg_catalog.pg_stat_replication"
    " UNION ALL SELECT slot_name, 'upstream', sender_host, status, NULL, latest_end_lsn,"
    "  extract(epoch FROM now() - pg_last_xact_replay_timestamp())::float8"
    "  FROM pg_catalog.pg_stat_wal_receiver"
    " UNION ALL SELECT slot_name, slot_type || ' slot', NULL,"
    "  CASE WHEN active THEN 'active' ELSE 'inactive' END, NULL, restart_lsn, NULL"
    "  FROM pg_catalog.pg_replication_slots";

bool moat_pg_table_size(moat_pg_session *s, const moat_table *table, moat_table_size *size) {
  const char *name = moat_pg_quoted(s->link.context->arena, table->database, table->name);
  const PGresult *result = moat_pg_query(&s->link, size_sql, MOAT_PG_LIST(name));
  if (result && moat_pg_text(result, 0, 1)) {
    int64_t partitions = moat_pg_number(result, 0, 2);
    *size = (moat_table_size){moat_pg_number(result, 0, 0), moat_pg_number(result, 0, 1),
                              partitions > 0 ? partitions : -1, .rows_estimated = true};
  }
  return result;
}

bool moat_pg_report(moat_pg_session *s, moat_report report, moat_sink *sink) {
  bool open = !moat_scope_narrows(s->base.scope);
  switch (report) {
  case MOAT_REPORT_RUNNING_QUERIES:
    return moat_pg_report_rows(
        s, running_sql,
        MOAT_PG_LIST(moat_pg_shares_sql(s) ? "true" : "false", MOAT_PG_PASSWORD_SQL), sink);
  case MOAT_REPORT_SERVER_METRICS:
    return moat_pg_report_rows(s, metrics_sql, MOAT_PG_LIST(open ? "true" : "false"), sink);
  case MOAT_REPORT_CLUSTER_INFO:
    return moat_pg_report_rows(s, cluster_sql, NULL, sink);
  default:
    return moat_fail(&s->link.context->error, "PostgreSQL has no undo journal");
  }
}
