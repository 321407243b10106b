/* Foreign keys checked by hand, for the times when SQLite's own actions must be off. Many files
 * hold orphans already, so what counts is whether there are new ones. */
#ifndef MOAT_BACKEND_SQLITE_ORPHANS_H
#define MOAT_BACKEND_SQLITE_ORPHANS_H

#include "backend/sqlite/transaction.h"

typedef struct {
  const moat_table *child;
  const moat_foreign_key *key;
} moat_reference;
typedef MOAT_VEC(moat_reference) moat_references;

/* The foreign keys that point at a name, whether or not a table has it. */
moat_references moat_references_to(moat_arena *arena, const moat_catalog *catalog,
                                   const char *database, const char *parent);

/* These give SQL on tables called `child` and `parent`, or NULL if the reference names no unique
 * key. The first tests whether the child has no parent, and the second whether the parent has a
 * child. */
const char *moat_orphan_test(const moat_transaction *transaction, const moat_catalog *catalog,
                             moat_reference reference);
const char *moat_parent_test(const moat_transaction *transaction, const moat_catalog *catalog,
                             moat_reference reference);

/* The references that dangled when each of some parents was first watched. Zeroed is empty. */
typedef MOAT_VEC(struct moat_watched_parent) moat_orphan_watch;

bool moat_orphans_watch(const moat_transaction *transaction, moat_orphan_watch *watch,
                        const moat_table *parent);
/* Looks again at the parent of that name, or at all if it is NULL, and stops watching it. Sets
 * `*problem` to a clause about the first new orphan, or to NULL. */
bool moat_orphans_compare(const moat_transaction *transaction, moat_orphan_watch *watch,
                          const char *name, const char **problem);

#endif
