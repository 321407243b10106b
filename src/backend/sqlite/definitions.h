/* Statements that change the schema: the rows that go with them, and the way back. */
#ifndef MOAT_BACKEND_SQLITE_DEFINITIONS_H
#define MOAT_BACKEND_SQLITE_DEFINITIONS_H

#include "backend/sqlite/rebuild.h"
#include "backend/sqlite/recorder.h"
#include "backend/sqlite/reversal.h"

/* One such statement while it runs. Set the members up to `step`. */
typedef struct {
  const moat_transaction *transaction;
  moat_recorder *recorder;
  moat_tally *tally;
  moat_changeset *changeset;
  const moat_facts *facts;
  moat_rebuild_step step;
  const moat_catalog *old_catalog;
  const moat_table *old_table;
} moat_definition;

bool moat_changes_definition(const moat_facts *facts);
bool moat_definition_before(moat_definition *definition);
bool moat_definition_after(moat_definition *definition);

#endif
