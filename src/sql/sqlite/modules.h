/* The virtual-table modules that come with SQLite, and what their arguments mean. */
#ifndef MOAT_SQL_SQLITE_MODULES_H
#define MOAT_SQL_SQLITE_MODULES_H

#include "sql/sqlite/walk.h"

typedef enum {
  MODULE_OTHER,
  MODULE_FTS3,
  MODULE_FTS4,
  MODULE_FTS5,
  MODULE_RTREE,
  MODULE_GEOPOLY,
  MODULE_FTS4AUX,
  MODULE_FTS5VOCAB,
} moat_module;

/* `name` may be NULL. */
moat_module moat_module_of(const char *name);
bool moat_module_is_full_text(moat_module module);
/* The endings of its shadow tables' names, up to a NULL. */
const char *const *moat_module_shadows(moat_module module);

/* Reports what the arguments of a MODULE read and call, in the database `walk->home`. `table` is
 * the virtual table if it exists already. Gives the name of its external content table, or NULL. */
const char *moat_walk_module(moat_walk *walk, const moat_node *module, const moat_table *table);

#endif
