/* A caller's statement on a link: bound to the catalog, then prepared under the authorizer. The
 * back end and the public library's guard both go through here. */
#ifndef MOAT_BACKEND_SQLITE_INSPECT_H
#define MOAT_BACKEND_SQLITE_INSPECT_H

#include "backend/sqlite/authorizer.h"
#include "backend/sqlite/link.h"

moat_sqlite_link *moat_sqlite_link_new(void);
/* Leaves the connection, if any, open. */
void moat_sqlite_link_free(moat_sqlite_link *link);

/* Takes over the authorizer of `db`, or with NULL lets go of the present connection. The catalog
 * is kept, and used again if the schema proves to be the same. */
bool moat_sqlite_link_use(moat_sqlite_link *link, sqlite3 *db, moat_context *context);
/* Makes the next look at the catalog compare the schema itself, since its version may have been
 * reused: the file was overwritten, or a change of ours was rolled back. */
void moat_sqlite_link_doubt(moat_sqlite_link *link);

/* Opens a read transaction on each database, with the catalog and SQLite's own copy of the schema
 * up to date, and keeps it open until the release. */
bool moat_sqlite_link_hold(moat_sqlite_link *link, moat_context *context);
void moat_sqlite_link_release(moat_sqlite_link *link);
/* The catalog that was loaded last. */
const moat_catalog *moat_sqlite_link_loaded(const moat_sqlite_link *link);
moat_sqlite_watch *moat_sqlite_link_watch(moat_sqlite_link *link);

/* Prepares the span that was parsed, and adds SQLite's evidence to `facts`. If they are forbidden
 * by then, it succeeds with no statement. The catalog must be up to date. Afterwards the watch
 * trusts; set its phase to MOAT_WATCH_RUNNING around the steps. */
bool moat_sqlite_inspect(moat_sqlite_link *link, moat_context *context, const char *sql,
                         moat_facts *facts, const moat_policy *policy, sqlite3_stmt **statement);

/* Call after a change, with the catalog from before it. A new schema can make a name in a stored
 * view or trigger mean something else, so this refuses one that alters what is hidden. */
bool moat_sqlite_review_schema(moat_sqlite_link *link, moat_context *context,
                               const moat_scope *scope, const moat_catalog *before);

#endif
