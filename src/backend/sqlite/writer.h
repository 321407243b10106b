/* The write transaction of the SQLite back end: what it changed, and the way back.
 *
 *   begin → (before → [the caller's statement runs] → after)… or undo → effects → commit → end
 */
#ifndef MOAT_BACKEND_SQLITE_WRITER_H
#define MOAT_BACKEND_SQLITE_WRITER_H

#include "backend/sqlite/link.h"

typedef struct moat_sqlite_writer moat_sqlite_writer;

/* `link` is open for writing, and outlives the writer. */
moat_sqlite_writer *moat_sqlite_writer_new(moat_sqlite_link *link, const moat_options *options,
                                           const moat_scope *scope);
void moat_sqlite_writer_free(moat_sqlite_writer *writer);

/* Takes the write lock, and sets foreign keys for the first statement. */
bool moat_sqlite_writer_begin(moat_sqlite_writer *writer, moat_context *context,
                              const moat_plan *plan);
/* Around the steps of each statement, which is prepared and allowed by then. `facts` is one of
 * the plan's. */
bool moat_sqlite_writer_before(moat_sqlite_writer *writer, moat_context *context,
                               const moat_facts *facts);
bool moat_sqlite_writer_after(moat_sqlite_writer *writer, moat_context *context,
                              const moat_facts *facts);

/* These do what backend.h says of the function of the same name. */
bool moat_sqlite_writer_undo(moat_sqlite_writer *writer, moat_context *context,
                             const char *undo_id);
bool moat_sqlite_writer_effects(moat_sqlite_writer *writer, moat_context *context,
                                moat_effects *effects);
bool moat_sqlite_writer_commit(moat_sqlite_writer *writer, moat_context *context,
                               const char **undo_id);
void moat_sqlite_writer_end(moat_sqlite_writer *writer);
moat_outcome moat_sqlite_writer_recover(moat_sqlite_writer *writer, moat_context *context,
                                        const char *ticket);

/* The journal of `options->database`; neither needs a connection to that database. */
bool moat_sqlite_journal_history(const moat_options *options, moat_context *context,
                                 moat_sink *sink);
bool moat_sqlite_journal_purge(const moat_options *options, moat_context *context);

#endif
