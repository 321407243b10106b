#include "backend/sqlite/undo.h"

#include "backend/sqlite/reversal.h"
#include "base/text.h"

/* Any of them tells what became of a transaction; more only guard against a coincidence. */
enum { MAX_WITNESSES = 1000 };

bool moat_undo_refuse(const moat_undo *undo, const char *conflict, ...) {
  va_list arguments;
  va_start(arguments, conflict);
  const char *clause = moat_arena_vprintf(undo->transaction->arena, conflict, arguments);
  va_end(arguments);
  return moat_refuse(&undo->transaction->context->error, MOAT_RULE_UNDO,
                     "conflict: %s. Undo the later changes first, or put this right by hand.",
                     clause);
}

static bool visit_part(const moat_run *run, moat_packed rest, bool backwards,
                       moat_change_visitor *visit, void *state, bool *damaged) {
  g_autoptr(GArray) changes = g_array_new(FALSE, FALSE, sizeof(moat_row_change));
  for (moat_row_change change; moat_unpack_row_change(&rest, &change);) {
    rest.damaged |= change.table >= run->tables.count;
    g_array_append_val(changes, change);
  }
  *damaged |= rest.damaged;
  const moat_row_change *items = (const void *)changes->data;
  bool ok = !*damaged;
  for (guint i = 0; ok && i < changes->len; i++) {
    ok = visit(state, &items[backwards ? changes->len - 1 - i : i]);
  }
  return ok;
}

bool moat_undo_visit(const moat_undo *undo, const moat_run *run, int64_t position, bool backwards,
                     moat_change_visitor *visit, void *state) {
  moat_context *context = undo->transaction->context;
  g_autoptr(GString) buffer = g_string_new(NULL);
  int64_t count = (int64_t)run->row_parts;
  bool damaged = count < 0 || count > position;
  bool ok = !damaged;
  for (int64_t i = 0; ok && i < count; i++) {
    moat_part_kind kind;
    moat_packed rest;
    ok = moat_journal_read(undo->journal, context, undo->entry,
                           backwards ? position - 1 - i : position - count + i, buffer, &kind,
                           &rest);
    damaged = ok && kind != MOAT_PART_ROWS;
    ok = ok && visit_part(run, rest, backwards, visit, state, &damaged);
  }
  return damaged ? moat_journal_damaged(context) : ok;
}

static bool check_orphans(moat_undo *undo, const char *parent) {
  const char *problem = NULL;
  return moat_orphans_compare(undo->transaction, &undo->orphans, parent, &problem) &&
         (!problem || moat_undo_refuse(undo, "newer %s", problem));
}

static bool check_definition(moat_undo *undo, const moat_reversal *reversal, const char *label) {
  const moat_transaction *transaction = undo->transaction;
  const moat_catalog *catalog = moat_transaction_catalog(transaction);
  if (!catalog) {
    return false;
  }
  if (moat_reversal_guard(transaction->arena, catalog, reversal) != reversal->guard) {
    return moat_undo_refuse(undo,
                            reversal->guard == 0
                                ? "the name %s has been taken since"
                                : "%s, or what depends on it, has been defined otherwise since",
                            label);
  }
  int64_t loses_data = 0;
  if (*reversal->probe &&
      !moat_sqlite_run_for_number(
          moat_sqlite_prepare(transaction->db, transaction->context, "%s", reversal->probe),
          transaction->context, &loses_data)) {
    return false;
  }
  if (loses_data) {
    return moat_undo_refuse(undo, "%s holds newer data, which would be removed", label);
  }
  const moat_table *table = moat_catalog_table(catalog, reversal->database, reversal->name);
  /* References go with a renamed table, so its name can be watched no longer. In a rebuild they
   * stay, and get another parent. */
  return reversal->verb != MOAT_SQLITE_RENAME_TABLE || !table ||
         (reversal->keeps_references ? moat_orphans_watch(transaction, &undo->orphans, table)
                                     : check_orphans(undo, table->name));
}

static bool revert_definition(moat_undo *undo, const moat_reversal *reversal) {
  moat_transaction *transaction = undo->transaction;
  moat_error *error = &transaction->context->error;
  const char *label =
      moat_transaction_label(transaction, &(moat_table){reversal->database, reversal->name});
  undo->changes_schema = true;
  moat_tally_table(undo->tally, reversal->database, reversal->name);
  if (reversal->verb == MOAT_SQLITE_RENAME_TABLE) {
    moat_tally_table(undo->tally, reversal->database, reversal->detail);
  }
  if (!check_definition(undo, reversal, label)) {
    return false;
  }
  moat_transaction_switch(transaction, SQLITE_DBCONFIG_LEGACY_ALTER_TABLE,
                          reversal->keeps_references);
  if (moat_reversal_run(transaction, reversal)) {
    return true;
  }
  /* SQLite's own message may name a column that is hidden. */
  int status = sqlite3_errcode(transaction->db) & 0xFF;
  if (status != SQLITE_ERROR && status != SQLITE_CONSTRAINT) {
    return false;
  }
  moat_error_clear(error);
  return moat_undo_refuse(undo,
                          status == SQLITE_CONSTRAINT
                              ? "newer rows of %s break the index that would come back"
                              : "the old definition of %s no longer fits the rest of the schema",
                          label);
}

/* Reads the last part of a step. Its strings last as long as the transaction. */
static bool read_step(const moat_undo *undo, int64_t position, moat_part_kind *kind, moat_run *run,
                      moat_reversal *reversal) {
  const moat_transaction *transaction = undo->transaction;
  moat_arena *arena = transaction->arena;
  moat_packed rest;
  return moat_journal_read(undo->journal, transaction->context, undo->entry, position,
                           moat_arena_string(arena), kind, &rest) &&
         ((*kind == MOAT_PART_TABLES && moat_unpack_run(&rest, arena, run)) ||
          (*kind == MOAT_PART_SCHEMA && moat_unpack_reversal(&rest, arena, reversal)) ||
          moat_journal_damaged(transaction->context));
}

bool moat_undo_run(moat_undo *undo) {
  /* The changeset has what triggers and cascades did, so they must not act again. */
  moat_transaction_switch(undo->transaction, SQLITE_DBCONFIG_ENABLE_TRIGGER, false);
  moat_transaction_switch(undo->transaction, SQLITE_DBCONFIG_ENABLE_FKEY, false);
  moat_transaction_switch(undo->transaction, SQLITE_DBCONFIG_DEFENSIVE, false);
  bool ok = true;
  for (int64_t position = undo->entry->part_count - 1; ok && position >= 0; position--) {
    moat_part_kind kind;
    moat_run run = {0};
    moat_reversal reversal;
    ok = read_step(undo, position, &kind, &run, &reversal) &&
         (kind == MOAT_PART_SCHEMA ? revert_definition(undo, &reversal)
                                   : moat_undo_replay(undo, &run, position));
    position -= ok ? (int64_t)run.row_parts : 0;
  }
  return ok && check_orphans(undo, NULL);
}

typedef struct {
  uint64_t table;
  moat_packed key;
  uint64_t before, after;
} witness;

typedef struct {
  moat_arena *arena;
  GHashTable *index;
  MOAT_VEC(witness *) witnesses;
} inquiry;

static witness *witness_of(inquiry *q, uint64_t table, moat_packed key, uint64_t before) {
  gpointer hash = GSIZE_TO_POINTER(moat_packed_hash(table, key));
  witness *found = g_hash_table_lookup(q->index, hash);
  if (!found && key.length > 0 && q->witnesses.count < MAX_WITNESSES) {
    found = MOAT_NEW(q->arena, witness);
    *found = (witness){table, {moat_arena_copy(q->arena, key.at, key.length), key.length}, before};
    g_hash_table_insert(q->index, hash, found);
    *MOAT_PUSH(q->arena, q->witnesses) = found;
  }
  return found;
}

static bool call_witness(void *state, const moat_row_change *change) {
  witness_of(state, change->table, change->old_key, moat_packed_hash(0, change->old_row));
  witness *written = witness_of(state, change->table, change->new_key, 0);
  if (written) {
    written->after = change->state;
  }
  return true;
}

static moat_outcome testimony(const moat_undo *undo, const moat_catalog *catalog,
                              const moat_run_table *recorded, const witness *w) {
  const moat_table *table = moat_catalog_table(catalog, recorded->database, recorded->name);
  g_autoptr(GString) row = g_string_new(NULL);
  moat_rows rows = {0};
  uint64_t state = 0;
  bool known = table && moat_rows_layout(catalog, table) == recorded->layout &&
               moat_rows_open(&rows, undo->transaction, catalog, table) &&
               moat_rows_state(&rows, w->key, row, &state);
  moat_rows_close(&rows);
  return !known               ? MOAT_OUTCOME_UNKNOWN
         : state == w->before ? MOAT_OUTCOME_ROLLED_BACK
         : state == w->after  ? MOAT_OUTCOME_COMMITTED
                              : MOAT_OUTCOME_UNKNOWN;
}

moat_outcome moat_undo_inspect(moat_undo *undo) {
  moat_arena *arena = undo->transaction->arena;
  const moat_catalog *catalog = moat_transaction_catalog(undo->transaction);
  int64_t last = undo->entry->part_count - 1;
  inquiry q = {arena, moat_arena_table(arena, NULL, NULL)};
  moat_part_kind kind;
  moat_run run = {0};
  moat_reversal reversal;
  if (!catalog || !read_step(undo, last, &kind, &run, &reversal) || kind != MOAT_PART_TABLES ||
      (int64_t)run.row_parts != last ||
      !moat_undo_visit(undo, &run, last, false, call_witness, &q)) {
    return MOAT_OUTCOME_UNKNOWN;
  }
  unsigned outcomes = 0;
  MOAT_EACH (w, q.witnesses) {
    if ((*w)->before != (*w)->after) {
      outcomes |= 1U << testimony(undo, catalog, &run.tables.items[(*w)->table], *w);
    }
  }
  return outcomes == 1U << MOAT_OUTCOME_ROLLED_BACK ? MOAT_OUTCOME_ROLLED_BACK
         : outcomes == 1U << MOAT_OUTCOME_COMMITTED ? MOAT_OUTCOME_COMMITTED
                                                    : MOAT_OUTCOME_UNKNOWN;
}
