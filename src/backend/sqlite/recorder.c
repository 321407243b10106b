/* The hook says which row is about to change, and the row itself is then read with a SELECT. The
 * values that the hook offers are wrong in some versions of SQLite: around generated columns, for
 * the default of an added column, and for integers beside a REAL column. */
#include "backend/sqlite/recorder.h"

#include "backend/sqlite/inspect.h"
#include "base/text.h"
#include "sql/sqlite/sqlite.h"

#include <math.h>

/* A table that the open run has changed. */
typedef struct {
  moat_rows rows;
  uint64_t number;
  moat_table_effects *effects; /* for a shadow table, those of its index */
  const moat_table *index;     /* that a shadow table belongs to */
  bool stands_for_index;       /* see moat_rows_of_index */
  moat_row_totals unsettled;   /* of such a table, in this statement */
} source;

struct moat_recorder {
  const moat_transaction *transaction;
  moat_tally *tally;
  moat_changeset *changeset;
  const moat_catalog *catalog; /* NULL while it does not listen */
  const moat_table *ignored;
  GHashTable *source_index;
  MOAT_VEC(source *) sources;
  moat_run run;
  int64_t existing_rows;
  GString *old_key, *new_key, *old_row;
};

moat_recorder *moat_recorder_new(const moat_transaction *transaction, moat_tally *tally,
                                 moat_changeset *changeset) {
  moat_arena *arena = transaction->arena;
  moat_recorder *recorder = MOAT_NEW(arena, moat_recorder);
  *recorder = (moat_recorder){transaction,
                              tally,
                              changeset,
                              .source_index = moat_arena_table(arena, NULL, NULL),
                              .old_key = moat_arena_string(arena),
                              .new_key = moat_arena_string(arena),
                              .old_row = moat_arena_string(arena)};
  return recorder;
}

void moat_recorder_stop(moat_recorder *recorder) {
  MOAT_EACH (changed, recorder->sources) {
    moat_rows_close(&(*changed)->rows);
  }
  g_hash_table_remove_all(recorder->source_index);
  recorder->sources.count = recorder->run.tables.count = 0;
  recorder->catalog = NULL;
}

static bool keeps_rows(const moat_recorder *recorder) {
  return !moat_changeset_problem(recorder->changeset);
}

static void give_up_on(moat_recorder *recorder, const moat_table *table, const char *why) {
  const moat_transaction *transaction = recorder->transaction;
  moat_changeset_abandon(recorder->changeset,
                         moat_arena_printf(transaction->arena, "%s %s",
                                           moat_transaction_label(transaction, table), why));
}

static bool is_untouched(const moat_table_effects *effects) {
  return effects->inserted + effects->updated + effects->deleted == 0;
}

static source *add_source(moat_recorder *recorder, const moat_table *table) {
  const moat_transaction *transaction = recorder->transaction;
  source *added = MOAT_NEW(transaction->arena, source);
  added->number = recorder->sources.count;
  *MOAT_PUSH(transaction->arena, recorder->sources) = added;
  g_hash_table_insert(recorder->source_index, (void *)table, added);
  if (table->kind == MOAT_TABLE_SHADOW && table->owner) {
    added->index = moat_catalog_table(recorder->catalog, table->database, table->owner);
  }
  added->stands_for_index =
      added->index && moat_rows_of_index(recorder->catalog, added->index) == table;
  added->effects = moat_tally_table(recorder->tally, table->database,
                                    added->index ? added->index->name : table->name);
  added->effects->upkeep |= added->index && is_untouched(added->effects);
  moat_run_table *entry = MOAT_PUSH(transaction->arena, recorder->run.tables);
  *entry =
      (moat_run_table){table->database, table->name, moat_rows_layout(recorder->catalog, table),
                       moat_rows_definition(table)};
  if (!moat_rows_open(&added->rows, transaction, recorder->catalog, table) ||
      (keeps_rows(recorder) && !moat_rows_read_sequence(&added->rows, &entry->old_sequence))) {
    return NULL;
  }
  if (!added->rows.key) {
    give_up_on(recorder, table, "has no key, and its columns take every name of the rowid");
  }
  return added;
}

static source *source_of(moat_recorder *recorder, const moat_table *table) {
  source *known = g_hash_table_lookup(recorder->source_index, table);
  return known ? known : add_source(recorder, table);
}

static void count(moat_recorder *recorder, source *from, int operation, int64_t rows) {
  const moat_transaction *transaction = recorder->transaction;
  int64_t inserted = operation == SQLITE_INSERT ? rows : 0;
  int64_t updated = operation == SQLITE_UPDATE ? rows : 0;
  int64_t deleted = operation == SQLITE_DELETE ? rows : 0;
  if (from->index) {
    from->unsettled.inserted += inserted;
    from->unsettled.updated += updated;
    from->unsettled.deleted += deleted;
    return;
  }
  from->effects->inserted += inserted;
  from->effects->updated += updated;
  from->effects->deleted += deleted;
  recorder->existing_rows += updated + deleted;
  /* With nobody to approve it, this change will be refused, and needs only counting. */
  if (recorder->existing_rows > transaction->options->max_changes &&
      !transaction->plan->may_confirm && !transaction->plan->dry_run) {
    moat_changeset_abandon(recorder->changeset, "it is past --max-changes");
  }
}

/* Takes the change whose keys are in the recorder, while the old row is still there. */
static bool record(moat_recorder *recorder, source *from) {
  moat_row_change change = {from->number, moat_packed_of(recorder->old_key),
                            .new_key = moat_packed_of(recorder->new_key)};
  bool digests =
      recorder->transaction->plan->may_confirm && (!from->index || from->stands_for_index);
  if (change.old_key.length > 0 && (digests || keeps_rows(recorder))) {
    if (!moat_rows_read(&from->rows, change.old_key, recorder->old_row) ||
        (keeps_rows(recorder) &&
         !moat_rows_orphans(&from->rows, change.old_key, &change.dangling))) {
      return false;
    }
    change.old_row = moat_packed_of(recorder->old_row);
    if (change.old_row.length == 0) {
      give_up_on(recorder, from->rows.table, "has a row that its key does not find");
    }
  }
  if (digests) {
    moat_tally_digest(recorder->tally, from->rows.table, &change);
  }
  return (from->index || moat_tally_sample(recorder->tally, from->effects, &from->rows, &change)) &&
         moat_changeset_add_row(recorder->changeset, &change);
}

/* Older versions number the new values of an UPDATE without the VIRTUAL columns. They give
 * themselves away by having a value at the place of the first of those, which has no old value. */
static int place_of_updated_value(const moat_rows *rows, int column) {
  sqlite3 *db = rows->transaction->db;
  sqlite3_value *value = NULL;
  int place = column;
  for (int i = 0; i < column; i++) {
    if (rows->table->columns.items[i].generated &&
        sqlite3_preupdate_old(db, i, &value) != SQLITE_OK) {
      if (place == column && sqlite3_preupdate_new(db, i, &value) != SQLITE_OK) {
        break;
      }
      place--;
    }
  }
  return place;
}

static bool read_key(moat_recorder *recorder, const moat_rows *rows, int operation, GString *key,
                     int64_t rowid) {
  sqlite3 *db = recorder->transaction->db;
  if (rows->rowid) {
    moat_pack_integer_value(key, rowid);
  }
  MOAT_EACH (column, rows->key_columns) {
    sqlite3_value *value = NULL;
    int status = key == recorder->old_key ? sqlite3_preupdate_old(db, *column, &value)
                 : operation == SQLITE_INSERT
                     ? sqlite3_preupdate_new(db, *column, &value)
                     : sqlite3_preupdate_new(db, place_of_updated_value(rows, *column), &value);
    if (status != SQLITE_OK) {
      return moat_sqlite_fail(db, recorder->transaction->context);
    }
    if (sqlite3_value_type(value) == SQLITE_FLOAT && fabs(sqlite3_value_double(value)) >= 0x1p53 &&
        fabs(sqlite3_value_double(value)) <= 0x1p63 &&
        rows->table->columns.items[*column].type != MOAT_TYPE_REAL) {
      give_up_on(recorder, rows->table, "has a key that this version of SQLite may have rounded");
    }
    if (!moat_rows_pack_key(rows, key, value)) {
      return false;
    }
  }
  return true;
}

static bool hear(moat_recorder *recorder, const moat_table *table, int operation, int64_t old_rowid,
                 int64_t new_rowid) {
  source *from = source_of(recorder, table);
  if (!from) {
    return false;
  }
  count(recorder, from, operation, 1);
  if (operation == SQLITE_UPDATE && old_rowid != new_rowid && !moat_rows_can_move(&from->rows)) {
    give_up_on(recorder, table, "has too many columns for a rowid to be changed back");
  }
  g_string_truncate(recorder->old_key, 0);
  g_string_truncate(recorder->new_key, 0);
  return !from->rows.key ||
         ((operation == SQLITE_INSERT ||
           read_key(recorder, &from->rows, operation, recorder->old_key, old_rowid)) &&
          (operation == SQLITE_DELETE ||
           read_key(recorder, &from->rows, operation, recorder->new_key, new_rowid)) &&
          record(recorder, from));
}

void moat_recorder_hear(moat_recorder *recorder, int operation, const char *database,
                        const char *name, int64_t old_rowid, int64_t new_rowid) {
  const moat_transaction *transaction = recorder->transaction;
  if (!recorder->catalog || transaction->context->error.kind != MOAT_ERROR_NONE) {
    return;
  }
  /* A table that the catalog lacks is one that SQLite or a module is making for itself. */
  const moat_table *table = moat_catalog_table(recorder->catalog, database, name);
  if (!table || table == recorder->ignored || table->kind == MOAT_TABLE_SYSTEM) {
    return;
  }
  moat_sqlite_watch *watch = moat_sqlite_link_watch(transaction->link);
  moat_watch_phase phase = watch->phase;
  watch->phase = MOAT_WATCH_TRUSTING;
  if (!hear(recorder, table, operation, old_rowid, new_rowid)) {
    sqlite3_interrupt(transaction->db);
  }
  watch->phase = phase;
}

static bool scan_stored(moat_recorder *recorder, const moat_table *table, int operation) {
  moat_context *context = recorder->transaction->context;
  source *from = source_of(recorder, table);
  int64_t rows = 0;
  if (!from ||
      !moat_sqlite_run_for_number(moat_sqlite_prepare(recorder->transaction->db, context,
                                                      "SELECT count(*) FROM %s", from->rows.name),
                                  context, &rows)) {
    return false;
  }
  count(recorder, from, operation, rows);
  const moat_plan *plan = recorder->transaction->plan;
  if (!from->rows.key || !(keeps_rows(recorder) || plan->may_confirm || plan->dry_run)) {
    return true;
  }
  GString *key = operation == SQLITE_INSERT ? recorder->new_key : recorder->old_key;
  sqlite3_stmt *keys = moat_rows_statement(&from->rows, MOAT_ROWS_KEYS, (moat_packed){0});
  bool ok = keys;
  while (ok && sqlite3_step(keys) == SQLITE_ROW) {
    g_string_truncate(recorder->old_key, 0);
    g_string_truncate(recorder->new_key, 0);
    for (int i = 0; ok && i < sqlite3_column_count(keys); i++) {
      ok = moat_rows_pack_key(&from->rows, key, sqlite3_column_value(keys, i));
    }
    ok = ok && record(recorder, from);
  }
  return moat_rows_reset(&from->rows, keys) && ok;
}

bool moat_recorder_scan(moat_recorder *recorder, const moat_table *table, int operation) {
  if (table->kind != MOAT_TABLE_VIRTUAL) {
    return table->kind == MOAT_TABLE_VIEW || scan_stored(recorder, table, operation);
  }
  bool ok = true;
  MOAT_EACH (other, recorder->catalog->tables) {
    if ((*other)->owner && (*other)->database == table->database &&
        moat_name_equal((*other)->owner, table->name)) {
      ok = ok && scan_stored(recorder, *other, operation);
    }
  }
  return ok;
}

/* Whether the statement changes an index itself, or by a trigger that does more than keep it up. */
static bool writes_on_purpose(const moat_facts *facts, const moat_table *index, bool *by_name) {
  bool on_purpose = false;
  MOAT_EACH (access, facts->accesses) {
    if (moat_action_changes(access->action) && access->table && !access->upkeep &&
        moat_name_equal(access->table, index->name)) {
      on_purpose = true;
      *by_name |= !access->through;
    }
  }
  return on_purpose;
}

/* An index updates a row by deleting and inserting it, and an R-tree does so to move one, so its
 * shadow rows tell only how many rows it gained. `named` is what SQLite counted. */
static moat_row_totals index_totals(moat_row_totals shadow, moat_sqlite_verb verb, int64_t named) {
  int64_t gained = shadow.inserted - shadow.deleted;
  int64_t replaced = CLAMP(named - gained, 0, shadow.deleted);
  switch (verb) {
  case MOAT_SQLITE_INSERT:
    return (moat_row_totals){.inserted = MAX(gained + replaced, 0), .deleted = replaced};
  case MOAT_SQLITE_UPDATE:
    return (moat_row_totals){.updated = named, .deleted = MAX(-gained, 0)};
  case MOAT_SQLITE_DELETE:
    return (moat_row_totals){.deleted = named};
  default:
    return (moat_row_totals){MAX(gained, 0), MIN(shadow.inserted, shadow.deleted) + shadow.updated,
                             MAX(-gained, 0)};
  }
}

static void add_totals(moat_table_effects *effects, moat_row_totals totals, bool upkeep) {
  if (effects->upkeep && !upkeep) {
    effects->inserted = effects->updated = effects->deleted = 0;
  }
  effects->upkeep = upkeep && (is_untouched(effects) || effects->upkeep);
  if (effects->upkeep == upkeep) {
    effects->inserted += totals.inserted;
    effects->updated += totals.updated;
    effects->deleted += totals.deleted;
  }
}

/* The virtual table that an INSERT, UPDATE or DELETE names, or NULL. */
static const moat_table *virtual_target(const moat_recorder *recorder,
                                        const moat_sqlite_outline *outline) {
  moat_sqlite_verb verb = outline ? outline->verb : MOAT_SQLITE_OTHER;
  const moat_table *table =
      verb == MOAT_SQLITE_INSERT || verb == MOAT_SQLITE_UPDATE || verb == MOAT_SQLITE_DELETE
          ? moat_catalog_table(recorder->catalog, outline->database, outline->name)
          : NULL;
  return table && table->kind == MOAT_TABLE_VIRTUAL ? table : NULL;
}

static bool is_upkeep(const moat_recorder *recorder, const moat_facts *facts,
                      const moat_table *index) {
  bool by_name = false;
  bool on_purpose = !facts || writes_on_purpose(facts, index, &by_name);
  for (size_t i = 0; !facts && i < recorder->sources.count; i++) {
    on_purpose &= recorder->sources.items[i]->index != NULL;
  }
  return !by_name && !(on_purpose && moat_index_holds_data(recorder->catalog, index));
}

static void give_up_on_other_modules(moat_recorder *recorder, const moat_facts *facts) {
  MOAT_EACH (access, facts->accesses) {
    const moat_table *table =
        access->table && moat_action_changes(access->action)
            ? moat_catalog_table(recorder->catalog, access->database, access->table)
            : NULL;
    if (table && table->kind == MOAT_TABLE_VIRTUAL && !moat_sqlite_is_search_index(table)) {
      give_up_on(recorder, table, "is a virtual table whose storage is not known");
    }
  }
}

bool moat_recorder_settle(moat_recorder *recorder, const moat_facts *facts) {
  const moat_sqlite_outline *outline = facts ? moat_sqlite_outline_of(facts) : NULL;
  const moat_table *target = virtual_target(recorder, outline);
  int64_t named = sqlite3_changes64(recorder->transaction->db);
  moat_row_totals of_target = {0};
  MOAT_EACH (entry, recorder->sources) {
    source *from = *entry;
    moat_row_totals shadow = from->unsettled;
    from->unsettled = (moat_row_totals){0};
    if (from->stands_for_index && from->index == target) {
      of_target = shadow;
    } else if (from->stands_for_index && shadow.inserted + shadow.updated + shadow.deleted > 0) {
      add_totals(from->effects, index_totals(shadow, MOAT_SQLITE_OTHER, 0),
                 is_upkeep(recorder, facts, from->index));
    }
  }
  if (target) {
    of_target.inserted = moat_rows_of_index(recorder->catalog, target) ? of_target.inserted : named;
    add_totals(moat_tally_table(recorder->tally, target->database, target->name),
               index_totals(of_target, outline->verb, named), false);
  }
  if (facts) {
    give_up_on_other_modules(recorder, facts);
  }
  return moat_tally_finish_samples(recorder->tally);
}

static bool write_run(moat_recorder *recorder) {
  moat_rows **rows =
      MOAT_NEW_ARRAY(recorder->transaction->arena, moat_rows *, recorder->sources.count);
  for (size_t i = 0; i < recorder->sources.count; i++) {
    rows[i] = &recorder->sources.items[i]->rows;
    if (!moat_rows_read_sequence(rows[i], &recorder->run.tables.items[i].new_sequence)) {
      return false;
    }
  }
  return moat_changeset_end_run(recorder->changeset, &recorder->run, rows);
}

bool moat_recorder_end_run(moat_recorder *recorder) {
  bool ok = !recorder->catalog || !keeps_rows(recorder) ||
            (moat_transaction_flush(recorder->transaction) &&
             (recorder->sources.count == 0 || write_run(recorder)));
  moat_recorder_stop(recorder);
  return ok && recorder->transaction->context->error.kind == MOAT_ERROR_NONE;
}

bool moat_recorder_listen(moat_recorder *recorder, const moat_catalog *catalog,
                          const moat_table *ignored) {
  bool ok = catalog && (catalog == recorder->catalog || moat_recorder_end_run(recorder));
  recorder->catalog = catalog;
  recorder->ignored = ignored;
  return ok;
}
