#include "backend/sqlite/journal_file.h"

#include "backend/sqlite/transaction.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define FORMAT_VERSION 1

enum { NAME_DIGITS = 32, LOCK_WAIT_MS = 10000 };

static const char settings[] = "PRAGMA journal_mode = WAL;"
                               "PRAGMA cache_size = 32;"
                               "PRAGMA journal_size_limit = 4194304;"
                               "PRAGMA secure_delete = ON;";

static const char schema[] =
    "BEGIN IMMEDIATE;"
    "CREATE TABLE IF NOT EXISTS changes(number INTEGER PRIMARY KEY, secret TEXT NOT NULL,"
    "  made INTEGER NOT NULL, state TEXT NOT NULL, caller TEXT, sql TEXT, effects TEXT,"
    "  files TEXT, old_schema INTEGER, new_schema INTEGER, first_part INTEGER, part_count INTEGER);"
    "CREATE TABLE IF NOT EXISTS parts(number INTEGER PRIMARY KEY, bytes BLOB NOT NULL);"
    "PRAGMA user_version = " G_STRINGIFY(FORMAT_VERSION) ";"
                                                         "COMMIT";

bool moat_journal_fail(moat_context *context, const char *cause) {
  if (!cause && context->error.kind != MOAT_ERROR_FAILED) {
    return false;
  }
  if (!cause) {
    cause = context->error.message;
    moat_error_clear(&context->error);
  }
  moat_fail(&context->error, "the undo journal cannot be written: %s", cause);
  moat_error_add(&context->error,
                 "The owner can mend that, choose another --state-dir, or set --no-undo.");
  return false;
}

static bool fail_on(moat_context *context, const char *path, const char *cause) {
  GString *shown = moat_arena_string(context->arena);
  moat_text_put_visible(shown, path, strlen(path));
  return moat_fail(&context->error, "%s: %s", shown->str, cause);
}

/* The state directory may be one that others use too, so the journals get a folder in it. */
static const char *folder_of(const moat_options *options, moat_context *context) {
  return moat_arena_printf(context->arena, "%s/undo", options->state_dir);
}

static const char *path_of(const moat_options *options, moat_context *context) {
  g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, options->database, -1);
  return moat_arena_printf(context->arena, "%s/%.*s.db", folder_of(options, context), NAME_DIGITS,
                           hash);
}

static bool check_folder(moat_context *context, const char *folder, bool create) {
  struct stat found;
  if ((create && g_mkdir_with_parents(folder, S_IRWXU) != 0) || lstat(folder, &found) != 0) {
    return fail_on(context, folder, g_strerror(errno));
  }
  if (!S_ISDIR(found.st_mode) || found.st_uid != geteuid()) {
    return fail_on(context, folder, "it is not a directory of this user's own");
  }
  return (found.st_mode & (S_IRWXG | S_IRWXO)) == 0 || chmod(folder, S_IRWXU) == 0 ||
         fail_on(context, folder, g_strerror(errno));
}

/* SQLite would make it readable by all, and gives its side files the same mode. */
static bool create_file(moat_context *context, const char *path) {
  int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
  if (file >= 0) {
    close(file);
  }
  return file >= 0 || errno == EEXIST || fail_on(context, path, g_strerror(errno));
}

static bool check_format(sqlite3 *db, moat_context *context) {
  int64_t version = 0;
  if (!moat_sqlite_run_for_number(moat_sqlite_prepare(db, context, "PRAGMA user_version"), context,
                                  &version)) {
    return false;
  }
  if (version != 0 && version != FORMAT_VERSION) {
    return moat_fail(&context->error,
                     "it has format version %" G_GINT64_FORMAT
                     ", and this sqlmoat knows version %d. "
                     "`sqlmoat undo DATABASE --purge` erases it.",
                     version, FORMAT_VERSION);
  }
  return moat_sqlite_exec(db, context, settings) &&
         (version != 0 || moat_sqlite_exec(db, context, schema));
}

bool moat_journal_connect(const moat_options *options, moat_context *context, bool create,
                          sqlite3 **db) {
  const char *path = path_of(options, context);
  *db = NULL;
  if (!create && access(path, F_OK) != 0 && (errno == ENOENT || errno == ENOTDIR)) {
    return true;
  }
  if (!check_folder(context, folder_of(options, context), create) ||
      (create && !create_file(context, path))) {
    return false;
  }
  bool ok =
      sqlite3_open_v2(path, db, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL) == SQLITE_OK
          ? sqlite3_busy_timeout(*db, LOCK_WAIT_MS) == SQLITE_OK && check_format(*db, context)
          : moat_sqlite_fail(*db, context);
  if (!ok) {
    sqlite3_close(*db);
    *db = NULL;
  }
  return ok;
}

bool moat_journal_remove(const moat_options *options, moat_context *context) {
  static const char *const suffixes[] = {"-wal", "-shm", "-journal", ""};
  for (size_t i = 0; i < G_N_ELEMENTS(suffixes); i++) {
    const char *path =
        moat_arena_printf(context->arena, "%s%s", path_of(options, context), suffixes[i]);
    if (unlink(path) != 0 && errno != ENOENT) {
      return fail_on(context, path, g_strerror(errno));
    }
  }
  return true;
}

int moat_journal_open_spool(const moat_options *options, moat_context *context) {
  const char *folder = folder_of(options, context);
  if (!check_folder(context, folder, true)) {
    moat_journal_fail(context, NULL);
    return -1;
  }
  char *path = moat_arena_printf(context->arena, "%s/spool-XXXXXX", folder);
  int file = g_mkstemp_full(path, O_RDWR | O_CLOEXEC, S_IRUSR | S_IWUSR);
  if (file < 0) {
    moat_journal_fail(context, g_strerror(errno));
  } else {
    unlink(path);
  }
  return file;
}
