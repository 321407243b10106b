/* One SQLite connection with its catalog. Statements prepared through these functions are our
 * own, and the authorizer lets them pass. */
#ifndef MOAT_BACKEND_SQLITE_LINK_H
#define MOAT_BACKEND_SQLITE_LINK_H

#include "backend/backend.h"

#include <sqlite3.h>

typedef struct moat_sqlite_link moat_sqlite_link;

sqlite3 *moat_sqlite_link_db(const moat_sqlite_link *link);

/* The schema as the open transaction sees it, loaded again if anyone has changed it. Catalogs given
 * earlier in the transaction stay valid until it ends. Never call this from a hook. */
const moat_catalog *moat_sqlite_link_catalog(moat_sqlite_link *link, moat_context *context);

/* Sets the error from the last failure on `db`, with its cause and what to do. Returns false. */
bool moat_sqlite_fail(sqlite3 *db, moat_context *context);
/* Whether moat_sqlite_fail set that error for a journal that only a writer can roll back. */
bool moat_sqlite_met_hot_journal(const moat_error *error);
/* Runs statements of our own that give no rows. */
bool moat_sqlite_exec(sqlite3 *db, moat_context *context, const char *sql);
/* Prepares one of our own, with the format of sqlite3_mprintf (%w, %Q). The caller finalizes it. */
sqlite3_stmt *moat_sqlite_prepare(sqlite3 *db, moat_context *context, const char *format, ...);

/* Reads from the file of the database `name`, as it is on disk. */
bool moat_sqlite_read_header(sqlite3 *db, const char *name, int offset, void *bytes, int length);

/* Both borrow the bytes. Text is UTF-8 whatever the file's encoding. */
void moat_sqlite_read_column(sqlite3_stmt *statement, int column, moat_value *out);
int moat_sqlite_bind_value(sqlite3_stmt *statement, int number, const moat_value *value);
/* Steps a statement into a sink, if any. `to_the_end` goes on after the sink has had enough. */
bool moat_sqlite_drain(sqlite3_stmt *statement, moat_context *context, moat_sink *sink,
                       bool to_the_end);

#endif
