/* What a transaction did, from the server's statistics.
 *
 * Those count cascades and triggers, but also what earlier transactions on this connection did, so
 * a baseline is subtracted. They miss what TRUNCATE, DROP and ALTER discard, which discards.c
 * counts, and TRUNCATE erases the counts of its subtransaction, so such a statement gets its own.
 */
#include "backend/postgres/session.h"

#include <string.h>

#define COUNTS(oid)                                            \
  "pg_catalog.pg_stat_get_xact_tuples_inserted(" oid ") AS i," \
  " pg_catalog.pg_stat_get_xact_tuples_updated(" oid ") AS u," \
  " pg_catalog.pg_stat_get_xact_tuples_deleted(" oid ") AS d"

enum { KINDS_OF_CHANGE = 3 };

/* clang-format off */
static const char baseline_sql[] =
    "SELECT * FROM (SELECT oid, " COUNTS("oid") " FROM pg_catalog.pg_class"
    " WHERE oid >= 16384 AND relkind IN ('r', 'm')) c WHERE i + u + d > 0";
/* Whatever was changed is locked. A table that was dropped has no name. */
static const char locked_sql[] =
    "SELECT relation, " COUNTS("relation") ", nspname, relname, relfilenode, exclusive FROM ("
    " SELECT relation, bool_or(mode = 'AccessExclusiveLock') AS exclusive FROM pg_catalog.pg_locks"
    " WHERE pid = pg_catalog.pg_backend_pid() AND relation >= 16384 AND locktype = 'relation'"
    " GROUP BY 1) l LEFT JOIN pg_catalog.pg_class c ON c.oid = relation"
    " LEFT JOIN pg_catalog.pg_namespace n ON n.oid = relnamespace"
    " WHERE c.oid IS NULL OR relkind IN ('r', 'm') AND relpersistence <> 't' ORDER BY 1";
/* clang-format on */
static const char status_sql[] = "SELECT pg_catalog.current_setting('track_counts')::bool,"
                                 " pg_catalog.txid_current_if_assigned()";

/* Flushes the queue, and gives the result of `sql`, if the server counts at all. */
static const PGresult *read_counts(moat_pg_session *s, const char *sql) {
  moat_pg_results results;
  moat_pg_queue_often(&s->link, status_sql, NULL);
  moat_pg_queue_often(&s->link, sql, NULL);
  if (!moat_pg_flush(&s->link, &results, NULL)) {
    return NULL;
  }
  if (!moat_pg_truth(results.items[0], 0, 0)) {
    moat_refuse(&s->link.context->error, MOAT_RULE_UNKNOWN,
                "the server has track_counts off, so what a change does cannot be counted. The "
                "owner can turn it on.");
    return NULL;
  }
  s->call.xid = moat_pg_text(results.items[0], 0, 1);
  return results.items[1];
}

/* Makes the row's counts the baseline, and gives by how much they exceed the old one. */
static bool advance(moat_pg_session *s, const PGresult *result, int row, int64_t *changes) {
  void *key = GUINT_TO_POINTER((Oid)moat_pg_number(result, row, 0));
  int64_t *baseline = g_hash_table_lookup(s->call.baseline, key);
  if (!baseline) {
    baseline = MOAT_NEW_ARRAY(s->link.context->arena, int64_t, KINDS_OF_CHANGE);
    g_hash_table_insert(s->call.baseline, key, baseline);
  }
  bool changed = false;
  for (int i = 0; i < KINDS_OF_CHANGE; i++) {
    changes[i] = MAX(0, moat_pg_number(result, row, i + 1) - baseline[i]);
    baseline[i] = moat_pg_number(result, row, i + 1);
    changed |= changes[i] > 0;
  }
  return changed;
}

static bool take_baseline(moat_pg_session *s) {
  const PGresult *result = read_counts(s, baseline_sql);
  s->call.baseline = moat_arena_table(s->link.context->arena, NULL, NULL);
  for (int row = 0; result && row < moat_pq.PQntuples(result); row++) {
    advance(s, result, row, (int64_t[KINDS_OF_CHANGE]){0});
  }
  return result;
}

bool moat_pg_start_counting(moat_pg_session *s) {
  s->call.tally_of = moat_arena_table(s->link.context->arena, NULL, NULL);
  if (s->call.plan->dry_run) {
    moat_pg_queue(&s->link, "SAVEPOINT preview", NULL);
  }
  return take_baseline(s);
}

static bool is_guarded(const moat_scope *scope, const moat_pg_object *table) {
  return moat_scope_protects(scope, table->schema, table->name) ||
         moat_scope_hides_table(scope, table->schema, table->name);
}

/* A partition's changes are those of its table, and any table's those of a guarded ancestor. */
static const moat_pg_object *accountable(moat_pg_session *s, const moat_pg_object *table) {
  const moat_scope *scope = s->base.scope;
  moat_pg_objects ancestors = {0};
  moat_pg_relatives(s->link.context->arena, table, true, &ancestors);
  const moat_pg_object *chosen = table;
  MOAT_EACH (ancestor, ancestors) {
    bool whole = table->relation.partition &&
                 moat_scope_allows_table(scope, (*ancestor)->schema, (*ancestor)->name);
    if (!is_guarded(scope, chosen) && (whole || is_guarded(scope, *ancestor))) {
      chosen = *ancestor;
    }
  }
  return chosen;
}

moat_pg_tally *moat_pg_tally_of(moat_pg_session *s, Oid oid, const char *schema, const char *name) {
  moat_arena *arena = s->link.context->arena;
  const moat_pg_object *table = moat_pg_by_oid(s->schema, MOAT_PG_RELATION, oid);
  const moat_pg_object *chosen = table ? accountable(s, table) : NULL;
  if (chosen != table) {
    oid = chosen->oid;
    schema = chosen->schema;
    name = chosen->name;
  }
  moat_pg_tally *tally = g_hash_table_lookup(s->call.tally_of, GUINT_TO_POINTER(oid));
  if (!tally) {
    tally = *MOAT_PUSH(arena, s->call.tallies) = MOAT_NEW(arena, moat_pg_tally);
    *tally = (moat_pg_tally){oid,
                             {moat_arena_strdup(arena, schema), moat_arena_strdup(arena, name)},
                             .partitioned = chosen && chosen->relation.kind == 'p'};
    g_hash_table_insert(s->call.tally_of, GUINT_TO_POINTER(oid), tally);
  }
  return tally;
}

/* Adds what has happened since the baseline. A table that has lost its file or got a new one is
 * an error unless that is `foreseen`. */
static bool count_changes(moat_pg_session *s, bool foreseen) {
  const PGresult *result = read_counts(s, locked_sql);
  s->call.untallied = false;
  for (int row = 0; result && row < moat_pq.PQntuples(result); row++) {
    Oid oid = (Oid)moat_pg_number(result, row, 0);
    Oid file = (Oid)moat_pg_number(result, row, 6);
    moat_pg_object *table = moat_pg_by_oid(s->schema, MOAT_PG_RELATION, oid);
    if (table && moat_pg_truth(result, row, 7) && table->relation.file != file) {
      table->relation.file = file;
      moat_pg_forget_schema(s);
      if (!foreseen) {
        return moat_refuse(&s->link.context->error, MOAT_RULE_UNKNOWN,
                           "a trigger or function truncated, rewrote or dropped a table in a way "
                           "that could not be foreseen, so the rows lost cannot be counted.");
      }
    }
    int64_t changes[KINDS_OF_CHANGE];
    if (advance(s, result, row, changes) && moat_pg_text(result, row, 5)) {
      moat_table_effects *effects =
          &moat_pg_tally_of(s, oid, moat_pg_text(result, row, 4), moat_pg_text(result, row, 5))
               ->effects;
      effects->inserted += changes[0];
      effects->updated += changes[1];
      effects->deleted += changes[2];
    }
  }
  return result;
}

bool moat_pg_run_counted(moat_pg_session *s, moat_sink *sink) {
  bool discards = moat_pg_outline_of(s->call.facts)->discards;
  if (!discards && !s->call.facts->changes_schema) {
    s->call.untallied = true;
    return moat_pg_execute(s, sink);
  }
  if (s->call.untallied && !count_changes(s, false)) {
    return false;
  }
  moat_pg_forget_schema(s);
  if (!discards) {
    return moat_pg_execute(s, sink) && count_changes(s, true);
  }
  moat_pg_queue(&s->link, "SAVEPOINT statement", NULL);
  bool found = false;
  if (!moat_pg_count_discards(s, &found) || !take_baseline(s) || !moat_pg_execute(s, sink) ||
      !count_changes(s, found || s->call.facts->changes_schema)) {
    return false;
  }
  moat_pg_queue(&s->link, "RELEASE statement", NULL);
  return take_baseline(s);
}

bool moat_pg_effects(moat_pg_session *s, moat_effects *effects) {
  moat_pg_queue(&s->link, "SET CONSTRAINTS ALL IMMEDIATE", NULL);
  if (!count_changes(s, false)) {
    return false;
  }
  *effects = (moat_effects){.counted = true, .no_undo = "undo is not available on PostgreSQL"};
  MOAT_EACH (entry, s->call.tallies) {
    moat_table_effects *table = &(*entry)->effects;
    /* The server counts a row that moves to another partition as a delete and an insert. */
    int64_t moved = (*entry)->partitioned && !(*entry)->discarded && !s->call.may_delete
                        ? MIN(table->inserted, table->deleted)
                        : 0;
    table->inserted -= moved;
    table->deleted -= moved;
    table->updated += moved;
    if ((*entry)->discarded) {
      effects->destroys = "it turned out to truncate, rewrite or drop a table, through a trigger";
    }
    if (table->inserted > 0 && (s->call.plan->dry_run || s->call.plan->may_confirm)) {
      effects->note = "sequences do not roll back: a preview uses up the numbers that it draws";
    }
  }
  if (s->call.plan->dry_run && !moat_pg_take_samples(s)) {
    return false;
  }
  MOAT_EACH (entry, s->call.tallies) {
    *MOAT_PUSH(s->link.context->arena, effects->tables) = (*entry)->effects;
  }
  return true;
}
