#include "backend/sqlite/connection.h"

#include "backend/sqlite/engine.h"
#include "base/text.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

enum {
  STEPS_BETWEEN_CHECKS = 5000,
  MAX_LOCK_WAIT_US = 5 * G_USEC_PER_SEC,
  MAX_LOCK_SLEEP_US = 10000,
  FORMAT_VERSION_OFFSET = 19,
  WAL_FORMAT_VERSION = 2,
};

void moat_sqlite_connection_init(moat_sqlite_connection *connection, const moat_options *options,
                                 bool writable) {
  size_t count = 1 + options->attachments.count;
  *connection = (moat_sqlite_connection){options, writable, moat_sqlite_link_new(),
                                         g_new0(moat_sqlite_file, count), count};
  connection->files[0] = (moat_sqlite_file){"main", options->database};
  for (size_t i = 1; i < count; i++) {
    connection->files[i] = (moat_sqlite_file){options->attachments.items[i - 1].name,
                                              options->attachments.items[i - 1].path};
  }
}

void moat_sqlite_connection_close(moat_sqlite_connection *connection) {
  sqlite3 *db = moat_sqlite_link_db(connection->link);
  moat_sqlite_link_use(connection->link, NULL, NULL);
  sqlite3_close_v2(db);
}

void moat_sqlite_connection_clear(moat_sqlite_connection *connection) {
  moat_sqlite_connection_close(connection);
  moat_sqlite_link_free(connection->link);
  g_free(connection->files);
}

static bool same_file(const struct stat *left, const struct stat *right) {
  return left->st_dev == right->st_dev && left->st_ino == right->st_ino;
}

static bool same_contents(const struct stat *left, const struct stat *right) {
  return left->st_size == right->st_size && left->st_ctim.tv_sec == right->st_ctim.tv_sec &&
         left->st_ctim.tv_nsec == right->st_ctim.tv_nsec;
}

static bool has_wal_file(const char *path) {
  g_autofree char *wal = g_strconcat(path, "-wal", NULL);
  return access(wal, F_OK) == 0;
}

bool moat_sqlite_connection_is_current(moat_sqlite_connection *connection) {
  sqlite3 *db = moat_sqlite_link_db(connection->link);
  for (size_t i = 0; db && i < connection->file_count; i++) {
    moat_sqlite_file *file = &connection->files[i];
    struct stat now;
    if (stat(file->path, &now) != 0 || !same_file(&now, &file->seen) ||
        now.st_size < file->seen.st_size ||
        (file->frozen && (!same_contents(&now, &file->seen) || has_wal_file(file->path)))) {
      return false;
    }
    if (!same_contents(&now, &file->seen)) {
      /* SQLite trusts counters in the file, which a copy over it can leave as they were. */
      sqlite3_db_release_memory(db);
      moat_sqlite_link_doubt(connection->link);
      file->seen = now;
    }
  }
  return db;
}

bool moat_sqlite_connection_verify(const moat_sqlite_connection *connection,
                                   moat_context *context) {
  for (size_t i = 0; i < connection->file_count; i++) {
    const moat_sqlite_file *file = &connection->files[i];
    struct stat now;
    if (file->frozen && (stat(file->path, &now) != 0 || !same_contents(&now, &file->seen))) {
      moat_error_clear(&context->error);
      return moat_fail(&context->error,
                       "another program changed the database while it was being read. Try again.");
    }
  }
  return true;
}

/* Reads through SQLite's own descriptor, since closing another would drop the process's locks. */
bool moat_sqlite_read_header(sqlite3 *db, const char *name, int offset, void *bytes, int length) {
  sqlite3_file *file = NULL;
  return sqlite3_file_control(db, name, SQLITE_FCNTL_FILE_POINTER, &file) == SQLITE_OK && file &&
         file->pMethods && file->pMethods->xRead(file, bytes, length, offset) == SQLITE_OK;
}

static bool is_in_wal_mode(sqlite3 *db, const char *name) {
  unsigned char version = 0;
  return moat_sqlite_read_header(db, name, FORMAT_VERSION_OFFSET, &version, 1) &&
         version == WAL_FORMAT_VERSION;
}

bool moat_sqlite_connection_uses_wal(const moat_sqlite_connection *connection) {
  sqlite3 *db = moat_sqlite_link_db(connection->link);
  bool wal = false;
  for (size_t i = 0; db && !wal && i < connection->file_count; i++) {
    wal = is_in_wal_mode(db, connection->files[i].name);
  }
  return wal;
}

static const char *uri_of(moat_arena *arena, const char *path, const char *query) {
  g_autofree char *escaped = g_uri_escape_string(path, "/", FALSE);
  return moat_arena_printf(arena, "file:%s?%s", escaped, query);
}

/* A reader of a WAL database makes -wal and -shm files if there are none. It cannot in a read-only
 * directory, and another user's would lock the owner out. SQLite gives root's to the owner. */
static bool may_make_side_files(const moat_sqlite_file *file) {
  g_autofree char *directory = g_path_get_dirname(file->path);
  return (geteuid() == file->seen.st_uid || geteuid() == 0) && access(directory, W_OK) == 0;
}

static const char *reading_query(moat_arena *arena, moat_sqlite_file *file) {
  if (may_make_side_files(file)) {
    return "mode=ro";
  }
  sqlite3 *peek = NULL;
  file->frozen = !has_wal_file(file->path) &&
                 sqlite3_open_v2(uri_of(arena, file->path, "immutable=1"), &peek,
                                 SQLITE_OPEN_READONLY | SQLITE_OPEN_URI, NULL) == SQLITE_OK &&
                 is_in_wal_mode(peek, "main");
  sqlite3_close(peek);
  return file->frozen ? "mode=ro&immutable=1" : "mode=ro&readonly_shm=1";
}

/* The URI to open the file by, or NULL. */
static const char *locate(const moat_sqlite_connection *connection, moat_context *context,
                          moat_sqlite_file *file) {
  const char *problem = NULL;
  if (stat(file->path, &file->seen) != 0 || access(file->path, R_OK) != 0) {
    problem = errno == ENOENT ? "no such file. sqlmoat never creates a database; check the path"
                              : g_strerror(errno);
  } else if (!S_ISREG(file->seen.st_mode)) {
    problem = S_ISDIR(file->seen.st_mode) ? "it is a directory, not a SQLite file"
                                          : "it is not a regular file";
  }
  if (problem) {
    GString *path = moat_arena_string(context->arena);
    moat_text_put_visible(path, file->path, strlen(file->path));
    moat_fail(&context->error, "cannot open %s: %s", path->str, problem);
    return NULL;
  }
  file->frozen = false;
  bool writes = connection->writable && access(file->path, W_OK) == 0;
  return uri_of(context->arena, file->path,
                writes ? "mode=rw" : reading_query(context->arena, file));
}

static int should_stop(void *data) {
  const moat_sqlite_connection *connection = data;
  return connection->context && moat_context_stopped(connection->context);
}

static int wait_for_lock(void *data, int attempts) {
  moat_sqlite_connection *connection = data;
  int64_t now = g_get_monotonic_time();
  if (attempts == 0) {
    connection->busy_since = now;
  }
  int64_t waited = now - connection->busy_since;
  const moat_context *context = connection->context;
  /* Gives up just before the deadline, so that the error names the lock. */
  if (!context || (context->stop && *context->stop) || waited > MAX_LOCK_WAIT_US ||
      now + 2 * MAX_LOCK_SLEEP_US > context->deadline) {
    return false;
  }
  g_usleep((gulong)CLAMP(waited / 4, 100, MAX_LOCK_SLEEP_US));
  return true;
}

static bool attach(moat_sqlite_connection *connection, sqlite3 *db, moat_context *context,
                   moat_sqlite_file *file) {
  const char *uri = locate(connection, context, file);
  sqlite3_stmt *statement =
      uri ? moat_sqlite_prepare(db, context, "ATTACH %Q AS %Q", uri, file->name) : NULL;
  if (statement) {
    sqlite3_step(statement);
  }
  if (!statement || sqlite3_finalize(statement) != SQLITE_OK) {
    moat_sqlite_fail(db, context);
    moat_error_add(&context->error, "The file is the one of --attach %s.",
                   moat_text_shown(context->arena, file->name));
    return false;
  }
  return true;
}

static bool configure(moat_sqlite_connection *connection, sqlite3 *db, moat_context *context) {
  sqlite3_extended_result_codes(db, true);
  sqlite3_db_config(db, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
  sqlite3_db_config(db, SQLITE_DBCONFIG_ENABLE_LOAD_EXTENSION, 0, NULL);
  sqlite3_db_config(db, SQLITE_DBCONFIG_ENABLE_FTS3_TOKENIZER, 0, NULL);
  sqlite3_db_config(db, SQLITE_DBCONFIG_ENABLE_FKEY, connection->options->foreign_keys, NULL);
  sqlite3_busy_handler(db, wait_for_lock, connection);
  sqlite3_progress_handler(db, STEPS_BETWEEN_CHECKS, should_stop, connection);
  for (size_t i = 1; i < connection->file_count; i++) {
    if (!attach(connection, db, context, &connection->files[i])) {
      return false;
    }
  }
  /* This also stops both forms of VACUUM, which a read-only connection does not. */
  sqlite3_limit(db, SQLITE_LIMIT_ATTACHED, 0);
  /* The sorter's threads put equal keys in another order each time, so pages would overlap, and
   * sums and group_concat would vary. */
  sqlite3_limit(db, SQLITE_LIMIT_WORKER_THREADS, 0);
  /* A mapped file that shrinks raises SIGBUS, which only a reader can afford. */
  return connection->writable || moat_sqlite_exec(db, context, "PRAGMA mmap_size = 1099511627776");
}

bool moat_sqlite_connection_open(moat_sqlite_connection *connection, moat_context *context) {
  moat_sqlite_connection_close(connection);
  const char *vfs = moat_sqlite_engine_start(connection->options);
  const char *uri = locate(connection, context, &connection->files[0]);
  if (!uri) {
    return false;
  }
  int flags = (connection->writable ? SQLITE_OPEN_READWRITE : SQLITE_OPEN_READONLY) |
              SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX;
  sqlite3 *db = NULL;
  bool ok = (sqlite3_open_v2(uri, &db, flags, vfs) == SQLITE_OK || moat_sqlite_fail(db, context)) &&
            configure(connection, db, context) &&
            moat_sqlite_link_use(connection->link, db, context);
  if (!ok) {
    moat_sqlite_link_use(connection->link, NULL, NULL);
    sqlite3_close_v2(db);
  }
  return ok;
}
