#include "backend/sqlite/tally.h"

#include "base/text.h"

/* Past this, a row that is written twice puts new values into the digest. That can only make an
 * approval fail. */
enum { MAX_REMEMBERED_ROWS = 500000 };

typedef struct {
  moat_table_effects *effects;
  size_t position;
  moat_rows *rows;
  moat_packed key;
} open_sample;

struct moat_tally {
  const moat_transaction *transaction;
  MOAT_VEC(moat_table_effects *) tables;
  GHashTable *index;
  MOAT_VEC(open_sample) open_samples;
  GChecksum *digest;   /* NULL if none is wanted */
  GHashTable *written; /* hashes of table and key */
};

static guint hash_table_name(gconstpointer effects) {
  return moat_name_hash(((const moat_table_effects *)effects)->table);
}

static gboolean same_table(gconstpointer left, gconstpointer right) {
  const moat_table_effects *one = left;
  const moat_table_effects *other = right;
  return moat_name_equal(one->table, other->table) &&
         moat_name_equal(one->database, other->database);
}

static void free_checksum(void *checksum) {
  g_checksum_free(checksum);
}

moat_tally *moat_tally_new(const moat_transaction *transaction) {
  moat_arena *arena = transaction->arena;
  moat_tally *tally = MOAT_NEW(arena, moat_tally);
  tally->transaction = transaction;
  tally->index = moat_arena_table(arena, hash_table_name, same_table);
  if (transaction->plan->may_confirm) {
    tally->digest = moat_arena_adopt(arena, g_checksum_new(G_CHECKSUM_SHA256), free_checksum);
    tally->written = moat_arena_table(arena, NULL, NULL);
  }
  return tally;
}

moat_table_effects *moat_tally_table(moat_tally *tally, const char *database, const char *name) {
  moat_table_effects blank = {database, name};
  moat_table_effects *effects = g_hash_table_lookup(tally->index, &blank);
  if (!effects) {
    effects = MOAT_NEW(tally->transaction->arena, moat_table_effects);
    *effects = blank;
    *MOAT_PUSH(tally->transaction->arena, tally->tables) = effects;
    g_hash_table_add(tally->index, effects);
  }
  return effects;
}

void moat_tally_rename(moat_tally *tally, const char *database, const char *from, const char *to) {
  moat_table_effects *source = moat_tally_table(tally, database, from);
  moat_table_effects *target = moat_tally_table(tally, database, to);
  target->inserted += source->inserted;
  target->updated += source->updated;
  target->deleted += source->deleted;
  if (source->samples.count > 0) {
    target->sample_columns = source->sample_columns;
    target->samples = source->samples;
  }
  *source = (moat_table_effects){source->database, source->table};
}

/* Leaves `*values` NULL if the row is not there, or a generated column cannot be computed. */
static bool show_row(moat_rows *rows, moat_packed key, const moat_value **values) {
  moat_arena *arena = rows->transaction->arena;
  sqlite3_stmt *show = moat_rows_statement(rows, MOAT_ROWS_SHOW, key);
  int status = show ? sqlite3_step(show) : SQLITE_DONE;
  if (status == SQLITE_ROW) {
    moat_value *row = MOAT_NEW_ARRAY(arena, moat_value, rows->table->columns.count);
    for (size_t i = 0; i < rows->table->columns.count; i++) {
      moat_value value;
      moat_sqlite_read_column(show, (int)i, &value);
      moat_type type = rows->table->columns.items[i].type;
      value.untyped = type != MOAT_TYPE_INTEGER && type != MOAT_TYPE_DECIMAL;
      row[i] = moat_value_copy(arena, &value);
    }
    *values = row;
  } else if (status == SQLITE_ERROR) {
    sqlite3_reset(show);
  }
  return moat_rows_reset(rows, show);
}

/* The first sample settles the columns, and a later statement may alter them. */
static bool claim_columns(moat_arena *arena, moat_table_effects *effects, const moat_table *table) {
  moat_names *names = &effects->sample_columns;
  bool first = names->count == 0;
  bool same = first || names->count == table->columns.count;
  for (size_t i = 0; same && i < table->columns.count; i++) {
    if (first) {
      *MOAT_PUSH(arena, *names) = table->columns.items[i].name;
    }
    same = moat_name_equal(names->items[i], table->columns.items[i].name);
  }
  return same;
}

bool moat_tally_sample(moat_tally *tally, moat_table_effects *effects, moat_rows *rows,
                       const moat_row_change *change) {
  moat_arena *arena = tally->transaction->arena;
  if (!tally->transaction->plan->dry_run || effects->samples.count >= MOAT_MAX_SAMPLES ||
      !claim_columns(arena, effects, rows->table)) {
    return true;
  }
  moat_packed key = change->new_key;
  if (key.length > 0) {
    key.at = moat_arena_copy(arena, key.at, key.length);
    *MOAT_PUSH(arena, tally->open_samples) =
        (open_sample){effects, effects->samples.count, rows, key};
  }
  moat_sample *sample = MOAT_PUSH(arena, effects->samples);
  return change->old_key.length == 0 || show_row(rows, change->old_key, &sample->before);
}

bool moat_tally_finish_samples(moat_tally *tally) {
  bool ok = true;
  MOAT_EACH (open, tally->open_samples) {
    ok = ok && show_row(open->rows, open->key, &open->effects->samples.items[open->position].after);
  }
  tally->open_samples.count = 0;
  return ok;
}

static void digest_bytes(moat_tally *tally, moat_packed bytes) {
  g_checksum_update(tally->digest, (const guchar *)bytes.at, (gssize)bytes.length);
}

void moat_tally_digest(moat_tally *tally, const moat_table *table, const moat_row_change *change) {
  if (!tally->digest) {
    return;
  }
  uint64_t seed = moat_packed_hash_text(moat_packed_hash_text(0, table->database), table->name);
  if (change->old_key.length > 0 &&
      !g_hash_table_contains(tally->written,
                             GSIZE_TO_POINTER(moat_packed_hash(seed, change->old_key)))) {
    digest_bytes(tally, (moat_packed){(const char *)&seed, sizeof seed});
    digest_bytes(tally, change->old_key);
    digest_bytes(tally, change->old_row);
  }
  if (change->new_key.length > 0 && g_hash_table_size(tally->written) < MAX_REMEMBERED_ROWS) {
    g_hash_table_add(tally->written, GSIZE_TO_POINTER(moat_packed_hash(seed, change->new_key)));
  }
}

void moat_tally_report(const moat_tally *tally, moat_effects *effects) {
  moat_arena *arena = tally->transaction->arena;
  MOAT_EACH (table, tally->tables) {
    *MOAT_PUSH(arena, effects->tables) = **table;
  }
  effects->rows_digest = tally->digest ? g_checksum_get_string(tally->digest) : NULL;
}
