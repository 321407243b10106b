/* Follows a statement's accesses through the catalog. */
#include "base/text.h"
#include "sql/facts.h"

typedef struct {
  moat_facts *facts;
  const moat_catalog *catalog;
  /* Indexed by `upkeep`, since an exempt access must not stand in for one that is judged. */
  GHashTable *followed[2];
} expansion;

static bool first_visit(expansion *e, const moat_access *access, const void *object) {
  GHashTable **followed = &e->followed[access->upkeep];
  if (!*followed) {
    *followed = moat_arena_table(e->facts->arena, NULL, NULL);
  }
  return g_hash_table_add(*followed, (void *)object);
}

void moat_facts_read_sources(moat_facts *facts, const moat_sources *sources, const char *through,
                             bool upkeep) {
  MOAT_EACH (source, *sources) {
    moat_facts_access(
        facts, (moat_access){.action = source->table ? MOAT_ACTION_READ : MOAT_ACTION_DESCRIBE,
                             .database = source->database,
                             .table = source->table,
                             .column = source->column,
                             .every_column = source->every_column,
                             .through = through,
                             .upkeep = upkeep});
  }
}

static void follow(expansion *e, const moat_access *from, const moat_sources *sources,
                   const char *name) {
  if (sources->count > 0 && first_visit(e, from, sources)) {
    moat_facts_read_sources(e->facts, sources, from->through ? from->through : name, from->upkeep);
  }
}

/* A table's definition names its parents and their keys. */
static void follow_definition(expansion *e, const moat_access *from, const moat_table *table) {
  const char *through = from->through ? from->through : table->name;
  MOAT_EACH (key, table->foreign_keys) {
    moat_access parent = {
        .database = key->parent_database, .table = key->parent_table, .through = through};
    moat_facts_access(e->facts, parent);
    MOAT_EACH (column, key->parent_columns) {
      parent.column = *column;
      moat_facts_access(e->facts, parent);
    }
  }
}

static void read_key(expansion *e, moat_access access, const moat_names *columns) {
  MOAT_EACH (column, *columns) {
    access.column = *column;
    moat_facts_access(e->facts, access);
  }
}

/* A plan gives the name of an index, and the columns that it skips to reach a later one. */
static void follow_plan(expansion *e, const moat_table *table) {
  moat_access access = {.database = table->database, .table = table->name, .through = "its plan"};
  if (table->key.count > 1) {
    read_key(e, access, &table->key);
  }
  MOAT_EACH (index, table->indexes) {
    if (index->sql || index->columns.count > 1) {
      read_key(e, access, &index->columns);
      moat_facts_read_sources(e->facts, &index->sources, access.through, false);
    }
  }
}

static void list_columns(expansion *e, moat_access access, const moat_table *table) {
  access.every_column = false;
  access.one_of_all = true;
  MOAT_EACH (column, table->columns) {
    bool skipped = access.action == MOAT_ACTION_INSERT && (column->generated || column->implicit);
    if (!skipped) {
      access.column = column->name;
      moat_facts_access(e->facts, access);
    }
  }
}

static void expand_access(expansion *e, size_t index) {
  moat_access access = e->facts->accesses.items[index];
  const moat_table *table =
      access.table ? moat_catalog_table(e->catalog, access.database, access.table) : NULL;
  if (!table) {
    return;
  }
  if (table->unsafe) {
    moat_facts_forbid(
        e->facts, MOAT_RULE_UNKNOWN, "%s cannot be used: %s",
        moat_text_shown(e->facts->arena, access.through ? access.through : table->name),
        table->unsafe);
  }
  bool describes = access.action == MOAT_ACTION_DESCRIBE && !access.column;
  if (access.every_column || describes) {
    e->facts->accesses.items[index].every_column = false;
    /* A byte of the table's own struct stands for each pair of table and action. */
    if (first_visit(e, &access, (const char *)table + access.action)) {
      list_columns(e, access, table);
      if (describes) {
        follow_definition(e, &access, table);
      }
    }
  }
  follow(e, &access, &table->sources, table->name);
  if (e->facts->shows_plan && !access.upkeep && first_visit(e, &access, &table->indexes)) {
    follow_plan(e, table);
  }
  const moat_column *column =
      access.column ? moat_catalog_column(e->catalog, table, access.column) : NULL;
  if (column) {
    follow(e, &access, &column->sources, access.one_of_all ? NULL : column->name);
  }
}

void moat_facts_expand(moat_facts *facts, const moat_catalog *catalog) {
  expansion e = {facts, catalog};
  for (; facts->expanded < facts->accesses.count; facts->expanded++) {
    expand_access(&e, facts->expanded);
  }
}
