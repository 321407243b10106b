/* A few rows before and after a dry run. The server keeps no list of changed rows, so they are
 * found by the transaction that marked them, which takes a scan: large tables get no samples. */
#include "backend/postgres/session.h"

#include <string.h>

#define SAMPLE_LIMIT " LIMIT 3"
G_STATIC_ASSERT(MOAT_MAX_SAMPLES == 3);

static const char xids_sql[] =
    "SELECT coalesce(array_agg(transactionid::text), '{}') FROM pg_catalog.pg_locks"
    " WHERE pid = pg_catalog.pg_backend_pid() AND locktype = 'transactionid'";
/* The table's present name and its key, if it is small and can be read. */
static const char table_sql[] =
    "SELECT CASE relkind WHEN 'p' THEN '' ELSE 'ONLY ' END || oid::regclass, coalesce("
    " (SELECT string_agg(quote_ident(attname), ', ') FROM pg_catalog.pg_index"
    "  JOIN pg_catalog.pg_attribute ON attrelid = indrelid AND attnum = ANY (indkey)"
    "  WHERE indrelid = c.oid AND indisprimary), 'ctid')"
    " FROM pg_catalog.pg_class c WHERE oid = $1 AND has_table_privilege(oid, 'SELECT')"
    " AND coalesce((SELECT sum(pg_relation_size(relid)) FROM pg_partition_tree(oid)),"
    "  pg_relation_size(oid)) < 64e6";

static bool same_columns(const moat_names *left, const moat_names *right) {
  bool same = left->count == right->count;
  for (size_t i = 0; same && i < left->count; i++) {
    same = strcmp(left->items[i], right->items[i]) == 0;
  }
  return same;
}

static bool add_rows(moat_pg_session *s, moat_table_effects *table, const PGresult *rows,
                     bool before) {
  moat_arena *arena = s->link.context->arena;
  if (!rows) {
    return false;
  }
  moat_names names = moat_pg_read_names(arena, rows);
  if (table->samples.count == 0) {
    table->sample_columns = names;
  }
  for (int row = 0; same_columns(&names, &table->sample_columns) && row < moat_pq.PQntuples(rows);
       row++) {
    const moat_value *values = moat_pg_read_row(arena, s->schema, rows, row);
    *MOAT_PUSH(arena, table->samples) =
        before ? (moat_sample){values} : (moat_sample){NULL, values};
  }
  return true;
}

bool moat_pg_sample_loss(moat_pg_session *s, moat_pg_tally *tally, const char *table) {
  const char *sql =
      moat_arena_printf(s->link.context->arena, "SELECT * FROM ONLY %s" SAMPLE_LIMIT, table);
  return tally->effects.samples.count > 0 ||
         add_rows(s, &tally->effects, moat_pg_query(&s->link, sql, NULL), true);
}

/* The rows that the transaction made have its ID in xmin, and those that it replaced in xmax. */
static bool sample_marked(moat_pg_session *s, moat_pg_tally *tally, const char *xids, bool before) {
  moat_arena *arena = s->link.context->arena;
  moat_table_effects *effects = &tally->effects;
  if (tally->discarded || effects->updated + (before ? effects->deleted : effects->inserted) == 0) {
    return true;
  }
  const PGresult *table =
      moat_pg_query(&s->link, table_sql, MOAT_PG_LIST(moat_arena_printf(arena, "%u", tally->oid)));
  if (!table || moat_pq.PQntuples(table) == 0) {
    return table;
  }
  const char *sql = moat_arena_printf(
      arena, "SELECT * FROM %s WHERE %s = ANY ($1::pg_catalog.xid[]) ORDER BY %s" SAMPLE_LIMIT,
      moat_pg_text(table, 0, 0), before ? "xmax" : "xmin", moat_pg_text(table, 0, 1));
  return add_rows(s, effects, moat_pg_query(&s->link, sql, MOAT_PG_LIST(xids)), before);
}

static bool sample_all(moat_pg_session *s, const char *xids, bool before) {
  MOAT_EACH (tally, s->call.tallies) {
    if (!sample_marked(s, *tally, xids, before)) {
      return false;
    }
  }
  return true;
}

bool moat_pg_take_samples(moat_pg_session *s) {
  const PGresult *xids = moat_pg_query(&s->link, xids_sql, NULL);
  if (!xids || !sample_all(s, moat_pg_text(xids, 0, 0), false)) {
    return false;
  }
  moat_pg_queue(&s->link, "ROLLBACK TO preview", NULL);
  return sample_all(s, moat_pg_text(xids, 0, 0), true) &&
         (s->link.queued == 0 || moat_pg_flush(&s->link, NULL, NULL));
}
