/* A connection to the owner's files that follows them when they are replaced. */
#ifndef MOAT_BACKEND_SQLITE_CONNECTION_H
#define MOAT_BACKEND_SQLITE_CONNECTION_H

#include "backend/sqlite/inspect.h"

#include <sys/stat.h>

typedef struct {
  const char *name;
  const char *path;
  struct stat seen;
  bool frozen; /* opened as immutable, without locks, which holds only while it does not change */
} moat_sqlite_file;

typedef struct {
  const moat_options *options;
  bool writable;
  moat_sqlite_link *link;
  moat_sqlite_file *files; /* main, then the attached ones */
  size_t file_count;
  moat_context *context; /* whose deadline stops SQLite; NULL between calls */
  int64_t busy_since;
} moat_sqlite_connection;

/* Opens nothing. The struct must not move afterwards. */
void moat_sqlite_connection_init(moat_sqlite_connection *connection, const moat_options *options,
                                 bool writable);
void moat_sqlite_connection_clear(moat_sqlite_connection *connection);

/* Whether it is open, on the files that the paths name now. Notes changes to those files. */
bool moat_sqlite_connection_is_current(moat_sqlite_connection *connection);
bool moat_sqlite_connection_open(moat_sqlite_connection *connection, moat_context *context);
void moat_sqlite_connection_close(moat_sqlite_connection *connection);

/* Fails if a frozen file has changed, which voids what was read from it. */
bool moat_sqlite_connection_verify(const moat_sqlite_connection *connection, moat_context *context);
/* Whether being open hinders other programs: in WAL mode an idle connection keeps a lock, which
 * stops the last of them from moving the log into the file. */
bool moat_sqlite_connection_uses_wal(const moat_sqlite_connection *connection);

#endif
