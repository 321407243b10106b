/* The undo journal as a file: where it is, who may read it, and its format version. */
#ifndef MOAT_BACKEND_SQLITE_JOURNAL_FILE_H
#define MOAT_BACKEND_SQLITE_JOURNAL_FILE_H

#include "backend/sqlite/link.h"

/* Opens the journal of `options->database`, or sets `*db` to NULL if there is none and `create` is
 * false. A failure gives just its cause. */
bool moat_journal_connect(const moat_options *options, moat_context *context, bool create,
                          sqlite3 **db);
/* Removes its files. */
bool moat_journal_remove(const moat_options *options, moat_context *context);
/* A private file with no name beside the journal, or -1. */
int moat_journal_open_spool(const moat_options *options, moat_context *context);

/* Sets the error for a change that cannot be recorded. `cause` is NULL if the error that is set is
 * the cause. Returns false. */
bool moat_journal_fail(moat_context *context, const char *cause);

#endif
