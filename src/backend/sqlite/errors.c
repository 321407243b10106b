/* SQLite's failures, with their cause and what to do. */
#include "backend/sqlite/link.h"
#include "backend/sqlite/vfs.h"
#include "base/text.h"

#include <string.h>

#define HOT_JOURNAL_ADVICE                                                                        \
  "A writer crashed and left a hot journal, which a read-only connection cannot roll back. Open " \
  "the file once with write access, for example with --mode read-write."

enum { MAX_MESSAGE_BYTES = 1000 };

static const char *advice_for_status(int status) {
  switch (status) {
  case SQLITE_READONLY_ROLLBACK:
  case SQLITE_READONLY_RECOVERY:
    return HOT_JOURNAL_ADVICE;
  case SQLITE_READONLY_DBMOVED:
    return "The file was moved or replaced during the call. Try again.";
  case SQLITE_READONLY_DIRECTORY:
    return "The directory of the database is not writable, and SQLite keeps its journal there.";
  default:
    break;
  }
  switch (status & 0xFF) {
  case SQLITE_BUSY:
    return "Another program holds a lock on the file. Try again later.";
  case SQLITE_NOMEM:
    return "The statement needs more than --max-memory. Narrow it, or ask the owner to raise that.";
  case SQLITE_FULL:
    return "Free some disk space.";
  case SQLITE_CORRUPT:
    return "The file is damaged or was truncated.";
  case SQLITE_NOTADB:
    return "It is not a SQLite file, or it is encrypted.";
  case SQLITE_CANTOPEN:
    return "Check the permissions of the file, of its -wal and -shm files, and of its directory.";
  case SQLITE_READONLY:
    return "The file or the connection is read-only.";
  default:
    return NULL;
  }
}

bool moat_sqlite_fail(sqlite3 *db, moat_context *context) {
  int status = sqlite3_extended_errcode(db);
  if (context->error.kind != MOAT_ERROR_NONE ||
      ((status == SQLITE_INTERRUPT || (status & 0xFF) == SQLITE_BUSY) &&
       moat_context_stopped(context))) {
    return false;
  }
  if (moat_sqlite_temp_ran_out()) {
    return moat_fail(&context->error,
                     "the statement needs more temporary disk space than --max-temp. "
                     "Narrow it, or ask the owner to raise that.");
  }
  const char *message = sqlite3_errmsg(db);
  size_t length = moat_text_fit(message, strlen(message), MAX_MESSAGE_BYTES);
  GString *shown = moat_arena_string(context->arena);
  moat_text_put_visible(shown, message, length);
  moat_fail(&context->error, "%s%s", shown->str, message[length] ? "…" : "");
  const char *advice = advice_for_status(status);
  if (strstr(message, "foreign key mismatch")) {
    advice = "A foreign key in the schema names no unique key of its parent. The owner can mend "
             "it, or set --foreign-keys off.";
  }
  if (advice) {
    moat_error_add(&context->error, "%s", advice);
  }
  return false;
}

bool moat_sqlite_met_hot_journal(const moat_error *error) {
  return error->message && g_str_has_suffix(error->message, HOT_JOURNAL_ADVICE);
}
