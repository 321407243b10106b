/* A table that a batch replaces by another of the same name. Run as written, dropping the old one
 * would cascade to its children, and renaming it away would take their references along. So those
 * steps leave references alone, and the foreign keys are checked before the commit instead. */
#ifndef MOAT_BACKEND_SQLITE_REBUILD_H
#define MOAT_BACKEND_SQLITE_REBUILD_H

#include "backend/sqlite/orphans.h"

typedef enum {
  MOAT_REBUILD_NONE,
  MOAT_REBUILD_VACATE, /* a DROP TABLE or a rename frees a name that a later statement fills */
  MOAT_REBUILD_FILL,   /* a rename to a name that was freed */
} moat_rebuild_step;

/* Start as `{transaction}`. */
typedef struct {
  const moat_transaction *transaction;
  const moat_catalog *first_catalog; /* from before the first name was freed */
  MOAT_VEC(const moat_table *) vacated;
  moat_orphan_watch orphans;
} moat_rebuild;

/* Sets the connection up for the first change from statement `position` on, before it is prepared.
 */
bool moat_rebuild_arrange(moat_rebuild *rebuild, size_t position);
/* Just before a statement runs: what it is to a rebuild. */
bool moat_rebuild_enter(moat_rebuild *rebuild, const moat_facts *facts, moat_rebuild_step *step);
/* Fails if a rebuild has orphaned a row or broken a view. */
bool moat_rebuild_check(moat_rebuild *rebuild);

/* How many foreign keys, views and triggers of other tables name this one. */
size_t moat_count_dependents(moat_arena *arena, const moat_catalog *catalog,
                             const moat_table *table);

#endif
