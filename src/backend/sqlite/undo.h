/* Reverts one entry of the journal inside the open transaction, or refuses. */
#ifndef MOAT_BACKEND_SQLITE_UNDO_H
#define MOAT_BACKEND_SQLITE_UNDO_H

#include "backend/sqlite/journal.h"
#include "backend/sqlite/orphans.h"
#include "backend/sqlite/recorder.h"

/* Set the members up to `tally`. */
typedef struct {
  moat_transaction *transaction;
  moat_journal *journal;
  const moat_entry *entry;
  moat_recorder *recorder;
  moat_tally *tally;
  moat_orphan_watch orphans;
  bool changes_schema;
} moat_undo;

bool moat_undo_run(moat_undo *undo);

/* Whether the rows are as the entry's change found them (rolled back) or left them (committed).
 * Unknown if they are neither, or the entry is more than one run of rows. Changes nothing. */
moat_outcome moat_undo_inspect(moat_undo *undo);

/* For replay.c and undo.c. */

/* Refuses with `conflict`, a clause that holds no value. Returns false. */
bool moat_undo_refuse(const moat_undo *undo, const char *conflict, ...) G_GNUC_PRINTF(2, 3);
/* Reverts the run whose TABLES part is at `position`. */
bool moat_undo_replay(moat_undo *undo, const moat_run *run, int64_t position);

typedef bool moat_change_visitor(void *state, const moat_row_change *change);
/* Visits the changes of that run, oldest or newest first, until `visit` fails. */
bool moat_undo_visit(const moat_undo *undo, const moat_run *run, int64_t position, bool backwards,
                     moat_change_visitor *visit, void *state);

#endif
