/* Statements that change the schema: the rows that go with them, and the way back. */
#ifndef MOAT_BACKEND_SQLITE_DEFINITIONS_H
#define MOAT_BACKEND_SQLITE_DEFINITIONS_H

#include "backend/sqlite/rebuild.h"
#include "backend/sqlite/recorder.h"
#include "sql/sqlite/sqlite.h"

/* A SCHEMA part of a changeset. */
typedef struct {
  moat_sqlite_verb verb;       /* of the statement that it reverts */
  const char *database, *name; /* the table or view that it is about, by its name afterwards */
  const char *detail;          /* the index or trigger, the name before a rename, or "" */
  bool keeps_references;       /* a step of a rebuild */
  uint64_t guard;              /* see moat_reversal_guard */
  const char *probe;           /* a query that gives 1 if data would be lost, or "" */
  moat_names statements;
} moat_reversal;

/* Reads on from after the part's kind. The strings are borrowed. */
bool moat_unpack_reversal(moat_packed *part, moat_arena *arena, moat_reversal *reversal);
/* A hash of what must still be as the statement left it. */
uint64_t moat_reversal_guard(moat_arena *arena, const moat_catalog *catalog,
                             const moat_reversal *reversal);
bool moat_reversal_run(const moat_transaction *transaction, const moat_reversal *reversal);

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
