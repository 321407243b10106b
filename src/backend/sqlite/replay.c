/* Reverts one run of row changes: checks that its rows are as it left them, restores them newest
 * first, so that every state on the way is one that the table has had, and checks their parents.
 *
 * A search index is restored through its shadow tables. If later changes have been mixed into its
 * terms, a full-text index is built again from its content instead. */
#include "backend/sqlite/undo.h"

#include "base/text.h"

#include <string.h>

/* Looking for one row's children may scan a table, so for more rows one scan does for all. */
enum { MAX_CHILD_LOOKUPS = 16 };

typedef struct {
  moat_rows rows;
  const moat_table *index; /* that a shadow table belongs to */
  bool holds_terms;        /* a shadow table that can be built again */
  bool restores_sequence;
  moat_references references;
  bool referred_to_by_columns; /* and not only by its rowid */
  int lookups;                 /* MAX_CHILD_LOOKUPS once its children are watched */
} target;

typedef struct {
  moat_undo *undo;
  moat_transaction *transaction;
  const moat_catalog *catalog;
  const moat_run *run;
  target *targets;
  bool has_shadows;
  bool redefined; /* one of its tables, which may have a new CHECK */
  MOAT_VEC(const moat_table *) stale_indexes;
  GHashTable *old_orphans; /* hash of table and key → the keys that dangled before the change */
  GString *row;
} replay;

static bool refuse(const replay *r, const target *t, const char *conflict) {
  const char *label = moat_transaction_label(r->transaction, t->rows.table);
  return t->index ? moat_undo_refuse(r->undo, "the search index %s has been changed since", label)
                  : moat_undo_refuse(r->undo, "a row of %s %s", label, conflict);
}

static bool holds_terms(const moat_table *shadow) {
  static const char *const suffixes[] = {"_data", "_idx", "_segments", "_segdir", "_stat", NULL};
  return shadow->owner && g_strv_contains(suffixes, shadow->name + strlen(shadow->owner));
}

static bool open_target(replay *r, const moat_run_table *recorded, target *t) {
  const moat_table *table = moat_catalog_table(r->catalog, recorded->database, recorded->name);
  if (!table || moat_rows_layout(r->catalog, table) != recorded->layout) {
    const moat_table named = {recorded->database, recorded->name};
    return moat_undo_refuse(r->undo, "the table %s has been %s since",
                            moat_transaction_label(r->transaction, table ? table : &named),
                            table ? "altered" : "dropped or renamed");
  }
  t->index = table->owner ? moat_catalog_table(r->catalog, table->database, table->owner) : NULL;
  t->holds_terms = t->index && holds_terms(table);
  r->redefined |= moat_rows_definition(table) != recorded->definition;
  r->has_shadows |= t->index != NULL;
  t->references =
      moat_references_to(r->transaction->arena, r->catalog, table->database, table->name);
  MOAT_EACH (reference, t->references) {
    MOAT_EACH (name, reference->key->parent_columns) {
      const moat_column *column = moat_catalog_column(r->catalog, table, *name);
      t->referred_to_by_columns |= !column || !column->automatic;
    }
  }
  moat_packed sequence;
  if (!moat_rows_open(&t->rows, r->transaction, r->catalog, table) ||
      !moat_rows_read_sequence(&t->rows, &sequence)) {
    return false;
  }
  t->restores_sequence = moat_packed_equal(sequence, recorded->new_sequence);
  return true;
}

static bool is_stale(const replay *r, const moat_table *index) {
  MOAT_EACH (stale, r->stale_indexes) {
    if (*stale == index) {
      return true;
    }
  }
  return false;
}

static bool has_children(replay *r, target *t, moat_packed key, int64_t *found) {
  moat_context *context = r->transaction->context;
  bool ok = true;
  MOAT_EACH (reference, t->references) {
    const char *test = moat_parent_test(r->transaction, r->catalog, *reference);
    if (ok && test && !*found) {
      sqlite3_stmt *lookup =
          moat_sqlite_prepare(r->transaction->db, context, "SELECT %s FROM %s AS parent WHERE %s",
                              test, t->rows.name, t->rows.key_filter);
      if (lookup) {
        moat_bind_packed(lookup, &(int){1}, key);
      }
      ok = moat_sqlite_run_for_number(lookup, context, found);
    }
  }
  return ok;
}

static bool watch_children(replay *r, target *t, const moat_row_change *change) {
  if (t->references.count == 0 || t->lookups == MAX_CHILD_LOOKUPS ||
      (!t->referred_to_by_columns && moat_packed_equal(change->old_key, change->new_key))) {
    return true;
  }
  int64_t found = ++t->lookups == MAX_CHILD_LOOKUPS;
  if (!has_children(r, t, change->new_key, &found)) {
    return false;
  }
  t->lookups = found ? MAX_CHILD_LOOKUPS : t->lookups;
  return !found || moat_orphans_watch(r->transaction, &r->undo->orphans, t->rows.table);
}

/* A deleted row needs no check, since a row that has taken its key fails the insert. */
static bool check_row(void *state, const moat_row_change *change) {
  replay *r = state;
  target *t = &r->targets[change->table];
  uint64_t now = 0;
  if (change->new_key.length == 0 || (t->holds_terms && is_stale(r, t->index))) {
    return true;
  }
  if (!moat_rows_state(&t->rows, change->new_key, r->row, &now)) {
    return false;
  }
  if (now == change->state) {
    return watch_children(r, t, change);
  }
  if (t->holds_terms) {
    *MOAT_PUSH(r->transaction->arena, r->stale_indexes) = t->index;
    return true;
  }
  return refuse(r, t,
                now == 0             ? "has been deleted since"
                : change->state == 0 ? "has since taken a key that the undo needs"
                                     : "has been changed since");
}

static bool restore_row(void *state, const moat_row_change *change) {
  replay *r = state;
  target *t = &r->targets[change->table];
  if (t->holds_terms && is_stale(r, t->index)) {
    return true;
  }
  int status = moat_rows_restore(&t->rows, change->new_key, change->old_key, change->old_row);
  if (status == SQLITE_CONSTRAINT_PRIMARYKEY || status == SQLITE_CONSTRAINT_ROWID ||
      status == SQLITE_CONSTRAINT_UNIQUE) {
    return refuse(r, t, "has since taken the rowid, the key or a unique value of an old one");
  }
  return status == SQLITE_OK ||
         ((status & 0xFF) == SQLITE_CONSTRAINT &&
          refuse(r, t, "cannot be restored: it is missing, or would break a constraint"));
}

static bool check_parents(void *state, const moat_row_change *change) {
  replay *r = state;
  target *t = &r->targets[change->table];
  uint64_t dangling = 0;
  if (change->old_key.length > 0 && !moat_rows_orphans(&t->rows, change->old_key, &dangling)) {
    return false;
  }
  if (dangling == 0) {
    return true;
  }
  gpointer row = GSIZE_TO_POINTER(moat_packed_hash(change->table, change->old_key));
  uint64_t excused = change->dangling | GPOINTER_TO_SIZE(g_hash_table_lookup(r->old_orphans, row));
  g_hash_table_insert(r->old_orphans, row, GSIZE_TO_POINTER(excused));
  return (dangling & ~excused) == 0 ||
         refuse(r, t,
                "would come back as an orphan: the parent that its foreign key names is gone");
}

static bool refuse_index(replay *r, const moat_table *index) {
  return moat_undo_refuse(r->undo,
                          "the search index %s has been changed since, and cannot be built again "
                          "from its content",
                          moat_transaction_label(r->transaction, index));
}

static bool command_index(replay *r, const moat_table *index, const char *command, bool ranked) {
  moat_context *context = r->transaction->context;
  if (moat_sqlite_run(moat_sqlite_prepare(r->transaction->db, context,
                                          "INSERT INTO %s(\"%w\"%s) VALUES (%Q%s)",
                                          moat_transaction_name(r->transaction, index), index->name,
                                          ranked ? ", rank" : "", command, ranked ? ", 1" : ""),
                      context)) {
    return true;
  }
  int status = sqlite3_errcode(r->transaction->db) & 0xFF;
  if (status == SQLITE_ERROR || status == SQLITE_CORRUPT) {
    moat_error_clear(&context->error);
    refuse_index(r, index);
  }
  return false;
}

/* One that shows only some of another table, or shows it altered, would come out different. */
static bool check_stale_indexes(replay *r) {
  bool ok = true;
  MOAT_EACH (index, r->stale_indexes) {
    ok = ok &&
         (moat_index_holds_data(r->catalog, *index) ||
          command_index(r, *index, "integrity-check", g_strcmp0((*index)->module, "fts5") == 0));
  }
  return ok && moat_transaction_flush(r->transaction);
}

static bool count_indexed(replay *r, const moat_table *index, int64_t *count) {
  moat_context *context = r->transaction->context;
  const moat_table *rows = moat_rows_of_index(r->catalog, index);
  return !rows || moat_sqlite_run_for_number(
                      moat_sqlite_prepare(r->transaction->db, context, "SELECT count(*) FROM %s",
                                          moat_transaction_name(r->transaction, rows)),
                      context, count);
}

static bool refresh_indexes(replay *r) {
  /* Modules keep parts of their shadow tables in memory, and this has them start afresh. */
  bool ok = moat_sqlite_exec(r->transaction->db, r->transaction->context,
                             "PRAGMA writable_schema = RESET");
  MOAT_EACH (index, r->stale_indexes) {
    int64_t restored = 0;
    int64_t rebuilt = 0;
    ok = ok && count_indexed(r, *index, &restored) && command_index(r, *index, "rebuild", false) &&
         count_indexed(r, *index, &rebuilt) && (rebuilt == restored || refuse_index(r, *index));
  }
  return ok && moat_transaction_flush(r->transaction);
}

/* A row that broke a CHECK before the change may do so again. */
static bool restore_rows(replay *r, int64_t position) {
  sqlite3 *db = r->transaction->db;
  r->transaction->ignored_checks |= !r->redefined;
  return moat_sqlite_exec(db, r->transaction->context,
                          r->redefined ? "PRAGMA ignore_check_constraints = OFF"
                                       : "PRAGMA ignore_check_constraints = ON") &&
         moat_undo_visit(r->undo, r->run, position, true, restore_row, r);
}

static bool restore_sequences(replay *r) {
  bool ok = true;
  for (size_t i = 0; ok && i < r->run->tables.count; i++) {
    ok = !r->targets[i].restores_sequence ||
         moat_rows_write_sequence(&r->targets[i].rows, r->run->tables.items[i].old_sequence);
  }
  return ok;
}

static bool revert(replay *r, int64_t position) {
  moat_undo *undo = r->undo;
  bool has_parents = false;
  for (size_t i = 0; i < r->run->tables.count; i++) {
    if (!open_target(r, &r->run->tables.items[i], &r->targets[i])) {
      return false;
    }
    has_parents |= r->targets[i].rows.table->foreign_keys.count > 0;
  }
  r->transaction->wrote_shadow_tables |= r->has_shadows;
  return moat_undo_visit(undo, r->run, position, false, check_row, r) && check_stale_indexes(r) &&
         moat_recorder_listen(undo->recorder, r->catalog, NULL) && restore_rows(r, position) &&
         moat_recorder_settle(undo->recorder, NULL) && moat_recorder_end_run(undo->recorder) &&
         restore_sequences(r) &&
         (!has_parents || moat_undo_visit(undo, r->run, position, false, check_parents, r)) &&
         (!r->has_shadows || refresh_indexes(r));
}

bool moat_undo_replay(moat_undo *undo, const moat_run *run, int64_t position) {
  moat_arena *arena = undo->transaction->arena;
  replay r = {undo,
              undo->transaction,
              moat_transaction_catalog(undo->transaction),
              run,
              MOAT_NEW_ARRAY(arena, target, run->tables.count),
              .old_orphans = moat_arena_table(arena, NULL, NULL),
              .row = moat_arena_string(arena)};
  bool ok = r.catalog && revert(&r, position);
  for (size_t i = 0; i < run->tables.count; i++) {
    moat_rows_close(&r.targets[i].rows);
  }
  return ok;
}
