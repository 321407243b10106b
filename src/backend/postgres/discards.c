/* The rows that DROP, TRUNCATE and ALTER discard, cascades and triggers included. They cannot be
 * counted once they are gone, so the statement is tried, taken back, and compared with what was.
 * Counting then holds no lock that would stall other sessions. */
#include "backend/postgres/session.h"

#include <string.h>

enum { OID, SCHEMA, NAME, HAS_ROWS, FILE_NODE, DROPPED_COLUMNS, SHAPE };

static const char exclusive_sql[] =
    "SELECT coalesce(array_agg(relation), '{}') FROM pg_catalog.pg_locks"
    " WHERE pid = pg_catalog.pg_backend_pid() AND locktype = 'relation' AND relation >= 16384"
    " AND mode = 'AccessExclusiveLock'";
/* A row for each OID, in the same order every time. */
static const char state_sql[] =
    "SELECT o, nspname, relname, relkind IN ('r', 'm') AND relispopulated, relfilenode,"
    " (SELECT count(*) FROM pg_catalog.pg_attribute WHERE attrelid = o AND attisdropped),"
    " ARRAY[(SELECT count(*) FROM pg_catalog.pg_constraint WHERE conrelid = o),"
    "  (SELECT count(*) FROM pg_catalog.pg_index WHERE indrelid = o),"
    "  (SELECT count(*) FROM pg_catalog.pg_attrdef WHERE adrelid = o),"
    "  (SELECT count(*) FROM pg_catalog.pg_policy WHERE polrelid = o),"
    "  (SELECT count(*) FROM pg_catalog.pg_trigger WHERE tgrelid = o AND NOT tgisinternal)]"
    " FROM unnest($1::oid[]) o LEFT JOIN pg_catalog.pg_class c"
    "  ON c.oid = o AND relkind IN ('r', 'p', 'v', 'm', 'f') AND relpersistence <> 't'"
    " LEFT JOIN pg_catalog.pg_namespace n ON n.oid = relnamespace ORDER BY o";

typedef struct {
  moat_pg_session *session;
  const PGresult *before, *after;
  int row;
} comparison;

static bool differs(const comparison *c, int field) {
  return g_strcmp0(moat_pg_text(c->before, c->row, field), moat_pg_text(c->after, c->row, field));
}

/* What a cascade reaches must pass the rules as if the statement had named it. A partition that
 * goes with its table was judged with that table. */
static bool judge(const comparison *c, const moat_pg_tally *tally) {
  moat_pg_call *call = &c->session->call;
  bool loses_column = differs(c, DROPPED_COLUMNS) && !moat_pg_outline_of(call->facts)->rewrites;
  moat_facts_access(call->facts,
                    (moat_access){MOAT_ACTION_ALTER, tally->effects.database, tally->effects.table,
                                  .every_column = loses_column, .through = "its effects"});
  call->facts->changes_schema |= differs(c, NAME) || differs(c, DROPPED_COLUMNS);
  moat_verdict verdict = moat_policy_judge(call->policy, call->facts);
  return verdict.decision != MOAT_REFUSE ||
         moat_refuse(&c->session->link.context->error, verdict.rule, "%s", verdict.reason);
}

static bool count_rows(const comparison *c, moat_pg_tally *tally) {
  moat_pg_session *s = c->session;
  moat_arena *arena = s->link.context->arena;
  const char *table = moat_pg_quoted(arena, moat_pg_text(c->before, c->row, SCHEMA),
                                     moat_pg_text(c->before, c->row, NAME));
  const PGresult *count = moat_pg_query(
      &s->link, moat_arena_printf(arena, "SELECT count(*) FROM ONLY %s", table), NULL);
  if (!count) {
    return false;
  }
  bool kept =
      !differs(c, NAME) && (!differs(c, FILE_NODE) || moat_pg_outline_of(s->call.facts)->rewrites);
  *(kept ? &tally->effects.updated : &tally->effects.deleted) += moat_pg_number(count, 0, 0);
  return !s->call.plan->dry_run || moat_pg_sample_loss(s, tally, table);
}

static bool compare(const comparison *c, bool *found) {
  bool loses_data = differs(c, FILE_NODE) || differs(c, DROPPED_COLUMNS);
  if (!moat_pg_text(c->before, c->row, NAME) || !(loses_data || differs(c, SHAPE))) {
    return true;
  }
  moat_pg_tally *tally = moat_pg_tally_of(c->session, (Oid)moat_pg_number(c->before, c->row, OID),
                                          moat_pg_text(c->before, c->row, SCHEMA),
                                          moat_pg_text(c->before, c->row, NAME));
  *found |= loses_data;
  tally->discarded = true;
  return judge(c, tally) &&
         (!loses_data || !moat_pg_truth(c->before, c->row, HAS_ROWS) || count_rows(c, tally));
}

bool moat_pg_count_discards(moat_pg_session *s, bool *found) {
  moat_pg_link *link = &s->link;
  const PGresult *locked =
      moat_pg_execute(s, NULL) ? moat_pg_query(link, exclusive_sql, NULL) : NULL;
  const char *const oids[] = {locked ? moat_pg_text(locked, 0, 0) : NULL, NULL};
  comparison c = {s, .after = locked ? moat_pg_query(link, state_sql, oids) : NULL};
  if (!c.after) {
    return false;
  }
  moat_pg_queue(link, "ROLLBACK TO statement", NULL);
  moat_pg_queue(link, "SET LOCAL row_security TO off", NULL); /* fail, rather than count too few */
  c.before = moat_pg_query(link, state_sql, oids);
  for (; c.before && c.row < moat_pq.PQntuples(c.before); c.row++) {
    if (!compare(&c, found)) {
      return false;
    }
  }
  if (c.before) {
    moat_pg_queue(link, "ROLLBACK TO statement", NULL);
  }
  return c.before;
}
