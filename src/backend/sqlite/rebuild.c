#include "backend/sqlite/rebuild.h"

#include "backend/sqlite/inspect.h"
#include "base/text.h"
#include "sql/sqlite/sqlite.h"

static bool is_named(const moat_table *table, const char *database, const char *name) {
  return name && moat_name_equal(table->name, name) &&
         (!database || moat_name_equal(table->database, database));
}

static bool mentions(const moat_sources *sources, const moat_table *table) {
  MOAT_EACH (source, *sources) {
    if (is_named(table, source->database, source->table)) {
      return true;
    }
  }
  return false;
}

/* Views and triggers, which hold the name in SQL of their own. */
static size_t count_mentions(const moat_catalog *catalog, const moat_table *table, bool own_too) {
  size_t count = 0;
  MOAT_EACH (entry, catalog->tables) {
    const moat_table *other = *entry;
    count += other->kind == MOAT_TABLE_VIEW && mentions(&other->sources, table);
    MOAT_EACH (trigger, other->triggers) {
      count += other == table
                   ? own_too && mentions(&trigger->targets, table)
                   : mentions(&trigger->sources, table) || mentions(&trigger->targets, table);
    }
  }
  return count;
}

size_t moat_count_dependents(moat_arena *arena, const moat_catalog *catalog,
                             const moat_table *table) {
  size_t count = count_mentions(catalog, table, false);
  moat_references references = moat_references_to(arena, catalog, table->database, table->name);
  MOAT_EACH (reference, references) {
    count += reference->child != table;
  }
  return count;
}

static const moat_sqlite_outline *outline_at(const moat_plan *plan, size_t position) {
  static const moat_sqlite_outline nothing = {0};
  const moat_sqlite_outline *outline =
      position < plan->count ? moat_sqlite_outline_of(&plan->facts[position]) : NULL;
  return outline && !outline->explain ? outline : &nothing;
}

/* Whether a later statement gives the table's name to another one that has rows. A table that is
 * only dropped and made again is being emptied, which cascades as usual. */
static bool is_filled_again(const moat_plan *plan, size_t position, const moat_table *table) {
  bool made = false;
  for (size_t i = position + 1; i < plan->count; i++) {
    const moat_sqlite_outline *later = outline_at(plan, i);
    bool renames = later->verb == MOAT_SQLITE_RENAME_TABLE;
    if (!is_named(table, later->database, renames ? later->detail : later->name)) {
      continue;
    }
    if (renames || later->verb == MOAT_SQLITE_CREATE_TABLE_AS ||
        (made && later->verb == MOAT_SQLITE_INSERT)) {
      return true;
    }
    made |= later->verb == MOAT_SQLITE_CREATE_TABLE;
  }
  return false;
}

static bool is_dropped_later(const moat_plan *plan, size_t position, const char *name) {
  for (size_t i = position + 1; i < plan->count; i++) {
    const moat_sqlite_outline *later = outline_at(plan, i);
    if (later->verb == MOAT_SQLITE_DROP_TABLE && moat_name_equal(later->name, name)) {
      return true;
    }
  }
  return false;
}

static moat_rebuild_step step_at(const moat_rebuild *rebuild, size_t position,
                                 const moat_table *table) {
  const moat_plan *plan = rebuild->transaction->plan;
  const moat_sqlite_outline *outline = outline_at(plan, position);
  bool renames = outline->verb == MOAT_SQLITE_RENAME_TABLE;
  MOAT_EACH (vacated, rebuild->vacated) {
    if (renames && is_named(*vacated, table->database, outline->detail)) {
      return MOAT_REBUILD_FILL;
    }
  }
  return is_filled_again(plan, position, table) &&
                 (!renames || is_dropped_later(plan, position, outline->detail))
             ? MOAT_REBUILD_VACATE
             : MOAT_REBUILD_NONE;
}

/* Sets `*table` only for a statement that drops or renames one. */
static bool arrange(moat_rebuild *rebuild, size_t position, const moat_table **table,
                    moat_rebuild_step *step) {
  const moat_transaction *transaction = rebuild->transaction;
  const moat_sqlite_outline *outline = outline_at(transaction->plan, position);
  *step = MOAT_REBUILD_NONE;
  if (outline->verb == MOAT_SQLITE_DROP_TABLE || outline->verb == MOAT_SQLITE_RENAME_TABLE) {
    const moat_catalog *catalog = moat_transaction_catalog(transaction);
    if (!catalog) {
      return false;
    }
    *table = moat_catalog_table(catalog, outline->database, outline->name);
    *step = *table && (*table)->kind == MOAT_TABLE_PLAIN ? step_at(rebuild, position, *table)
                                                         : MOAT_REBUILD_NONE;
  }
  /* The old way to rename leaves views and triggers alone, where the new one fails on any that
   * names a missing table. It rewrites foreign keys only while they are on. */
  moat_transaction_switch(transaction, SQLITE_DBCONFIG_LEGACY_ALTER_TABLE,
                          *step != MOAT_REBUILD_NONE);
  moat_transaction_switch(transaction, SQLITE_DBCONFIG_ENABLE_FKEY,
                          *step == MOAT_REBUILD_NONE ? transaction->options->foreign_keys
                                                     : *step == MOAT_REBUILD_FILL);
  return true;
}

bool moat_rebuild_arrange(moat_rebuild *rebuild, size_t position) {
  const moat_plan *plan = rebuild->transaction->plan;
  while (position < plan->count && plan->facts[position].class == MOAT_CLASS_READ) {
    position++;
  }
  const moat_table *table = NULL;
  moat_rebuild_step step;
  return arrange(rebuild, position, &table, &step);
}

bool moat_rebuild_enter(moat_rebuild *rebuild, const moat_facts *facts, moat_rebuild_step *step) {
  const moat_transaction *transaction = rebuild->transaction;
  const moat_table *table = NULL;
  if (!arrange(rebuild, (size_t)(facts - transaction->plan->facts), &table, step)) {
    return false;
  }
  if (*step == MOAT_REBUILD_NONE) {
    return true;
  }
  const moat_catalog *catalog = moat_sqlite_link_loaded(transaction->link);
  if (*step == MOAT_REBUILD_FILL) {
    return count_mentions(catalog, table, true) == 0 ||
           moat_fail(&transaction->context->error,
                     "a view or trigger names %s, and would lose it in this rebuild. Create those "
                     "after the rename.",
                     moat_transaction_label(transaction, table));
  }
  rebuild->first_catalog = rebuild->first_catalog ? rebuild->first_catalog : catalog;
  *MOAT_PUSH(transaction->arena, rebuild->vacated) = table;
  return !transaction->options->foreign_keys ||
         moat_orphans_watch(transaction, &rebuild->orphans, table);
}

bool moat_rebuild_check(moat_rebuild *rebuild) {
  const moat_transaction *transaction = rebuild->transaction;
  moat_error *error = &transaction->context->error;
  if (!rebuild->first_catalog) {
    return true;
  }
  const moat_catalog *catalog = moat_transaction_catalog(transaction);
  const char *problem = NULL;
  if (!catalog || !moat_orphans_compare(transaction, &rebuild->orphans, NULL, &problem)) {
    return false;
  }
  if (problem) {
    return moat_fail(
        error,
        "FOREIGN KEY constraint failed: after the table is rebuilt, %s. Copy every row "
        "and keep its keys, or delete rows before the copy, so that they cascade.",
        problem);
  }
  MOAT_EACH (view, catalog->tables) {
    const moat_table *earlier =
        moat_catalog_table(rebuild->first_catalog, (*view)->database, (*view)->name);
    if ((*view)->problem && earlier && !earlier->problem) {
      return moat_fail(error,
                       "the rebuilt table no longer fits the view %s. Drop that view in the same "
                       "batch, and create it again.",
                       moat_transaction_label(transaction, *view));
    }
  }
  return true;
}
