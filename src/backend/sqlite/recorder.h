/* Watches rows change, and passes each on to the tally and the changeset. */
#ifndef MOAT_BACKEND_SQLITE_RECORDER_H
#define MOAT_BACKEND_SQLITE_RECORDER_H

#include "backend/sqlite/tally.h"

typedef struct moat_recorder moat_recorder;

/* It lasts as long as the transaction's arena. Call moat_recorder_stop before that ends. */
moat_recorder *moat_recorder_new(const moat_transaction *transaction, moat_tally *tally,
                                 moat_changeset *changeset);
void moat_recorder_stop(moat_recorder *recorder);

/* Listens from now on, to tables as `catalog` has them, except to `ignored`, which may be NULL. */
bool moat_recorder_listen(moat_recorder *recorder, const moat_catalog *catalog,
                          const moat_table *ignored);
/* From the preupdate hook. A failure sets the error and interrupts the statement. */
void moat_recorder_hear(moat_recorder *recorder, int operation, const char *database,
                        const char *name, int64_t old_rowid, int64_t new_rowid);
/* Records SQLITE_INSERT, SQLITE_UPDATE or SQLITE_DELETE for every row of a table, where the hook
 * says nothing. */
bool moat_recorder_scan(moat_recorder *recorder, const moat_table *table, int operation);
/* Call at once after a statement, with its facts, or after an undo's run of rows, with NULL. */
bool moat_recorder_settle(moat_recorder *recorder, const moat_facts *facts);
/* Ends a run of row changes, and stops listening. */
bool moat_recorder_end_run(moat_recorder *recorder);

#endif
