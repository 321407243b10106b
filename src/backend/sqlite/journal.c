#include "backend/sqlite/journal.h"

#include "backend/sqlite/journal_file.h"
#include "backend/sqlite/writer.h"
#include "base/limits.h"
#include "base/secret.h"

#include <string.h>

enum { KEPT_SECONDS = 7 * 24 * 60 * 60, KEPT_BYTES = 256 * MOAT_MIB };

static const char *const state_names[] = {"", "pending", "committed", "undoing", "undone"};

#define RUN(journal, context, ...) \
  moat_sqlite_run(moat_sqlite_prepare((journal)->db, (context), __VA_ARGS__), (context))
#define NUMBER(journal, context, number, ...)                                            \
  moat_sqlite_run_for_number(moat_sqlite_prepare((journal)->db, (context), __VA_ARGS__), \
                             (context), (number))

void moat_journal_close(moat_journal *journal) {
  sqlite3_close(journal->db);
  journal->db = NULL;
}

static bool connect(moat_journal *journal, moat_context *context, bool create) {
  int moved = false;
  if (journal->db) {
    sqlite3_file_control(journal->db, "main", SQLITE_FCNTL_HAS_MOVED, &moved);
  }
  if (moved) {
    moat_journal_close(journal);
  }
  return journal->db || moat_journal_connect(journal->options, context, create, &journal->db);
}

/* Losing a confirmation to a power cut only leaves an entry that is never undone, so those are
 * spared the wait for the disk. */
static bool begin(moat_journal *journal, moat_context *context, bool durable) {
  return moat_sqlite_exec(journal->db, context,
                          durable ? "PRAGMA synchronous = FULL; BEGIN IMMEDIATE"
                                  : "PRAGMA synchronous = NORMAL; BEGIN IMMEDIATE");
}

static bool end(moat_journal *journal, moat_context *context, bool ok) {
  ok = ok && moat_sqlite_exec(journal->db, context, "COMMIT");
  if (!ok && journal->db && !sqlite3_get_autocommit(journal->db)) {
    sqlite3_exec(journal->db, "ROLLBACK", NULL, NULL, NULL);
  }
  return ok;
}

static int64_t now(void) {
  return g_get_real_time() / G_USEC_PER_SEC;
}

static bool remove_parts(moat_journal *journal, moat_context *context, int64_t number) {
  return RUN(journal, context,
             "DELETE FROM parts WHERE number IN (SELECT parts.number FROM changes JOIN parts ON "
             "parts.number >= first_part AND parts.number < first_part + part_count "
             "WHERE changes.number = %lld)",
             (long long)number);
}

static bool remove_entry(moat_journal *journal, moat_context *context, int64_t number) {
  return remove_parts(journal, context, number) &&
         RUN(journal, context, "DELETE FROM changes WHERE number = %lld", (long long)number);
}

static bool is_too_full(moat_journal *journal, moat_context *context, size_t incoming, bool *full) {
  int64_t pages = 0;
  int64_t page_bytes = 0;
  int64_t free_pages = 0;
  bool ok = NUMBER(journal, context, &pages, "PRAGMA page_count") &&
            NUMBER(journal, context, &page_bytes, "PRAGMA page_size") &&
            NUMBER(journal, context, &free_pages, "PRAGMA freelist_count");
  /* Pages hold a little less than their size. */
  *full = (pages - free_pages) * page_bytes + (int64_t)(incoming + incoming / 32) > KEPT_BYTES;
  return ok;
}

/* Removes the oldest entries while they have expired or `incoming` bytes would not fit. */
static bool make_room(moat_journal *journal, moat_context *context, size_t incoming) {
  int64_t oldest = 0;
  bool ok = true;
  do {
    bool full = false;
    ok = is_too_full(journal, context, incoming, &full) &&
         NUMBER(journal, context, &oldest,
                "SELECT number * (%d OR made < %lld) FROM changes ORDER BY number LIMIT 1", full,
                (long long)(now() - KEPT_SECONDS)) &&
         (oldest == 0 || remove_entry(journal, context, oldest));
  } while (ok && oldest != 0);
  return ok;
}

static bool add_parts(moat_journal *journal, moat_context *context, moat_entry *entry,
                      const moat_changeset *changeset) {
  g_autoptr(GString) part = g_string_new(NULL);
  sqlite3_stmt *insert =
      moat_sqlite_prepare(journal->db, context, "INSERT INTO parts VALUES (NULL, ?)");
  bool ok = insert;
  entry->part_count = (int64_t)moat_changeset_count(changeset);
  for (size_t i = 0; ok && i < moat_changeset_count(changeset); i++) {
    ok = !moat_context_stopped(context) && moat_changeset_read(changeset, i, part) &&
         ((sqlite3_bind_blob64(insert, 1, part->str, part->len, SQLITE_STATIC) == SQLITE_OK &&
           sqlite3_step(insert) == SQLITE_DONE) ||
          moat_sqlite_fail(journal->db, context));
    sqlite3_reset(insert);
  }
  sqlite3_finalize(insert);
  entry->first_part = sqlite3_last_insert_rowid(journal->db) - entry->part_count + 1;
  return ok;
}

static bool add_entry(moat_journal *journal, moat_context *context, moat_entry *entry) {
  const char *secret = moat_arena_printf(context->arena, "%.24s", moat_secret_new().text);
  entry->state = MOAT_ENTRY_PENDING;
  if (!RUN(
          journal, context,
          "INSERT INTO changes VALUES (NULL, %Q, %lld, %Q, %Q, %Q, %Q, %Q, %lld, %lld, %lld, %lld)",
          secret, (long long)now(), state_names[entry->state], entry->caller, entry->sql,
          entry->effects, entry->files, (long long)entry->old_schema, (long long)entry->new_schema,
          (long long)entry->first_part, (long long)entry->part_count)) {
    return false;
  }
  entry->number = sqlite3_last_insert_rowid(journal->db);
  entry->id = moat_arena_printf(context->arena, "%" G_GINT64_FORMAT "-%s", entry->number, secret);
  return true;
}

bool moat_journal_add(moat_journal *journal, moat_context *context, moat_entry *entry,
                      const moat_changeset *changeset) {
  return end(journal, context,
             connect(journal, context, true) && begin(journal, context, true) &&
                 make_room(journal, context, moat_changeset_size(changeset)) &&
                 add_parts(journal, context, entry, changeset) &&
                 add_entry(journal, context, entry)) ||
         moat_journal_fail(context, NULL);
}

/* A purge may have come between, after which numbers start again. */
static bool store_state(moat_journal *journal, moat_context *context, const moat_entry *entry) {
  if (!RUN(journal, context,
           "UPDATE changes SET state = %Q, files = %Q, old_schema = %lld, new_schema = %lld "
           "WHERE number = %lld AND secret = %Q",
           state_names[entry->state], entry->files, (long long)entry->old_schema,
           (long long)entry->new_schema, (long long)entry->number, strchr(entry->id, '-') + 1)) {
    return false;
  }
  if (sqlite3_changes(journal->db) == 0) {
    return moat_fail(&context->error, "the entry was erased meanwhile");
  }
  if (entry->state == MOAT_ENTRY_UNDONE) {
    return remove_parts(journal, context, entry->number) &&
           RUN(journal, context, "UPDATE changes SET part_count = 0 WHERE number = %lld",
               (long long)entry->number);
  }
  return entry->state != MOAT_ENTRY_ABSENT || remove_entry(journal, context, entry->number);
}

bool moat_journal_update(moat_journal *journal, moat_context *context, const moat_entry *entry) {
  return end(journal, context,
             begin(journal, context, entry->state == MOAT_ENTRY_UNDOING) &&
                 store_state(journal, context, entry)) ||
         moat_journal_fail(context, NULL);
}

static bool cannot_read(moat_context *context) {
  context->error.message = moat_arena_printf(context->arena, "the undo journal cannot be read: %s",
                                             context->error.message);
  return false;
}

static const char *text_at(moat_context *context, sqlite3_stmt *row, int column) {
  return moat_arena_strdup(context->arena, (const char *)sqlite3_column_text(row, column));
}

static void read_entry(moat_context *context, sqlite3_stmt *row, moat_entry *entry) {
  int column = 0;
  const char *state = text_at(context, row, column++);
  for (size_t i = 0; i < G_N_ELEMENTS(state_names); i++) {
    entry->state = g_strcmp0(state, state_names[i]) == 0 ? (moat_entry_state)i : entry->state;
  }
  entry->number = sqlite3_column_int64(row, column++);
  entry->id = text_at(context, row, column++);
  entry->caller = text_at(context, row, column++);
  entry->files = text_at(context, row, column++);
  entry->old_schema = sqlite3_column_int64(row, column++);
  entry->new_schema = sqlite3_column_int64(row, column++);
  entry->first_part = sqlite3_column_int64(row, column++);
  entry->part_count = sqlite3_column_int64(row, column);
}

bool moat_journal_find(moat_journal *journal, moat_context *context, const char *id,
                       moat_entry *entry) {
  *entry = (moat_entry){0};
  if (!connect(journal, context, false)) {
    return cannot_read(context);
  }
  if (!journal->db) {
    return true;
  }
  g_autofree char *wanted = g_strstrip(g_ascii_strdown(id, -1));
  sqlite3_stmt *row = moat_sqlite_prepare(
      journal->db, context,
      "SELECT state, number, number || '-' || secret AS id, caller, ifnull(files, ''), old_schema, "
      "new_schema, first_part, part_count FROM changes WHERE number = %lld AND id = %Q AND "
      "made >= %lld",
      (long long)g_ascii_strtoll(wanted, NULL, 10), wanted, (long long)(now() - KEPT_SECONDS));
  if (row && sqlite3_step(row) == SQLITE_ROW) {
    read_entry(context, row, entry);
  }
  return (row && (sqlite3_finalize(row) == SQLITE_OK || moat_sqlite_fail(journal->db, context))) ||
         cannot_read(context);
}

bool moat_journal_damaged(moat_context *context) {
  return moat_fail(&context->error,
                   "the undo journal's record of this change is damaged or was erased.");
}

bool moat_journal_read(moat_journal *journal, moat_context *context, const moat_entry *entry,
                       int64_t position, GString *buffer, moat_part_kind *kind, moat_packed *rest) {
  if (moat_context_stopped(context)) {
    return false;
  }
  sqlite3_stmt *row = moat_sqlite_prepare(
      journal->db, context,
      "SELECT bytes FROM changes JOIN parts ON parts.number = first_part + %lld "
      "WHERE changes.number = %lld AND secret = %Q AND %lld BETWEEN 0 AND part_count - 1",
      (long long)position, (long long)entry->number, strchr(entry->id, '-') + 1,
      (long long)position);
  g_string_truncate(buffer, 0);
  const char *bytes = row && sqlite3_step(row) == SQLITE_ROW ? sqlite3_column_blob(row, 0) : NULL;
  if (bytes) {
    g_string_append_len(buffer, bytes, sqlite3_column_bytes(row, 0));
  }
  if (!row || (sqlite3_finalize(row) != SQLITE_OK && !moat_sqlite_fail(journal->db, context))) {
    return cannot_read(context);
  }
  *rest = moat_packed_of(buffer);
  *kind = (moat_part_kind)moat_unpack_number(rest);
  return !rest->damaged || moat_journal_damaged(context);
}

static bool list(moat_journal *journal, moat_context *context, moat_sink *sink) {
  static const char *const columns[] = {"id", "time", "state", "caller", "effects", "sql"};
  if (!journal->db) {
    sink->columns(sink, columns, G_N_ELEMENTS(columns));
    return true;
  }
  if (!end(journal, context, begin(journal, context, false) && make_room(journal, context, 0))) {
    return false;
  }
  sqlite3_stmt *rows = moat_sqlite_prepare(
      journal->db, context,
      "SELECT number || '-' || secret AS id, strftime('%%Y-%%m-%%dT%%H:%%M:%%SZ', made, "
      "'unixepoch') AS time, state, caller, effects, sql FROM changes ORDER BY number DESC");
  bool ok = rows && moat_sqlite_drain(rows, context, sink, false);
  sqlite3_finalize(rows);
  return ok;
}

bool moat_sqlite_journal_history(const moat_options *options, moat_context *context,
                                 moat_sink *sink) {
  moat_journal journal = {options};
  bool ok =
      (connect(&journal, context, false) && list(&journal, context, sink)) || cannot_read(context);
  moat_journal_close(&journal);
  return ok;
}

/* A server may have the file open, so its contents are overwritten where they are. */
static bool erase(moat_journal *journal, moat_context *context) {
  return end(journal, context,
             begin(journal, context, true) &&
                 moat_sqlite_exec(journal->db, context,
                                  "DELETE FROM parts; DELETE FROM changes")) &&
         moat_sqlite_exec(journal->db, context, "VACUUM") &&
         (sqlite3_wal_checkpoint_v2(journal->db, NULL, SQLITE_CHECKPOINT_TRUNCATE, NULL, NULL) ==
              SQLITE_OK ||
          moat_sqlite_fail(journal->db, context));
}

bool moat_sqlite_journal_purge(const moat_options *options, moat_context *context) {
  moat_journal journal = {options};
  bool erased = connect(&journal, context, false) && (!journal.db || erase(&journal, context));
  moat_journal_close(&journal);
  /* One that is damaged, of another version or on a full disk can still be removed. */
  moat_error_clear(&context->error);
  return erased || moat_journal_remove(options, context);
}
