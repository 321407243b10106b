#include "catalog/catalog.h"

#include "base/text.h"

#include <string.h>

enum { WIDE_TABLE_COLUMNS = 32 };

moat_catalog *moat_catalog_new(bool ignore_case) {
  moat_arena *arena = moat_arena_new();
  moat_catalog *catalog = MOAT_NEW(arena, moat_catalog);
  catalog->arena = arena;
  catalog->ignore_case = ignore_case;
  return catalog;
}

void moat_catalog_free(moat_catalog *catalog) {
  if (catalog && catalog->holders-- == 0) {
    moat_arena_free(catalog->arena);
  }
}

static void let_go(void *catalog) {
  moat_catalog_free(catalog);
}

const moat_catalog *moat_catalog_hold(moat_arena *arena, const moat_catalog *catalog) {
  moat_catalog *held = (moat_catalog *)catalog;
  held->holders++;
  return moat_arena_adopt(arena, held, let_go);
}

static GHashTable *new_name_index(const moat_catalog *catalog) {
  return catalog->ignore_case ? moat_arena_table(catalog->arena, moat_name_hash, moat_name_equal)
                              : moat_text_table(catalog->arena);
}

moat_database *moat_catalog_add_database(moat_catalog *catalog, const char *name) {
  moat_database *database = MOAT_PUSH(catalog->arena, catalog->databases);
  database->name = moat_arena_strdup(catalog->arena, name);
  database->table_index = new_name_index(catalog);
  return database;
}

moat_table *moat_catalog_add_table(moat_catalog *catalog, const char *database, const char *name) {
  const moat_database *home = moat_catalog_database(catalog, database);
  g_assert(home);
  moat_table *table = MOAT_NEW(catalog->arena, moat_table);
  char *key = moat_arena_strdup(catalog->arena, name);
  table->database = home->name;
  table->name = key;
  g_hash_table_insert(home->table_index, key, table);
  *MOAT_PUSH(catalog->arena, catalog->tables) = table;
  return table;
}

static void mix(uint64_t *hash, const char *text) {
  do {
    *hash = (*hash ^ (guchar)(text ? *text : 0)) * UINT64_C(1099511628211);
  } while (text && *text++);
}

static void mix_names(uint64_t *hash, const moat_names *names) {
  MOAT_EACH (name, *names) {
    mix(hash, *name);
  }
}

static void mix_table(uint64_t *hash, const moat_table *table) {
  mix(hash, table->database);
  mix(hash, table->name);
  mix(hash, table->sql);
  mix(hash, table->comment);
  mix(hash, table->problem);
  mix_names(hash, &table->key);
  MOAT_EACH (column, table->columns) {
    mix(hash, column->name);
    mix(hash, column->declared_type);
    mix(hash, column->not_null ? "not null" : NULL);
    mix(hash, column->default_sql);
    mix(hash, column->comment);
    mix_names(hash, &column->enum_values);
  }
  MOAT_EACH (index, table->indexes) {
    mix(hash, index->sql ? index->sql : index->name);
  }
  MOAT_EACH (key, table->foreign_keys) {
    mix(hash, key->parent_table);
    mix_names(hash, &key->columns);
  }
  MOAT_EACH (trigger, table->triggers) {
    mix(hash, trigger->sql ? trigger->sql : trigger->name);
  }
}

void moat_catalog_seal(moat_catalog *catalog) {
  catalog->version = UINT64_C(14695981039346656037);
  MOAT_EACH (entry, catalog->tables) {
    moat_table *table = *entry;
    mix_table(&catalog->version, table);
    table->column_index = NULL;
    if (table->columns.count >= WIDE_TABLE_COLUMNS) {
      table->column_index = new_name_index(catalog);
      MOAT_EACH (column, table->columns) {
        g_hash_table_insert(table->column_index, (char *)column->name, column);
      }
    }
  }
}

bool moat_catalog_same_name(const moat_catalog *catalog, const char *left, const char *right) {
  return (catalog->ignore_case ? g_ascii_strcasecmp(left, right) : strcmp(left, right)) == 0;
}

moat_database *moat_catalog_database(const moat_catalog *catalog, const char *name) {
  MOAT_EACH (database, catalog->databases) {
    if (name ? moat_catalog_same_name(catalog, database->name, name) : database->searched) {
      return database;
    }
  }
  return NULL;
}

moat_table *moat_catalog_table(const moat_catalog *catalog, const char *database,
                               const char *name) {
  MOAT_EACH (home, catalog->databases) {
    if (database ? moat_catalog_same_name(catalog, home->name, database) : home->searched) {
      moat_table *table = g_hash_table_lookup(home->table_index, name);
      if (table) {
        return table;
      }
    }
  }
  return NULL;
}

moat_column *moat_catalog_column(const moat_catalog *catalog, const moat_table *table,
                                 const char *name) {
  if (table->column_index) {
    return g_hash_table_lookup(table->column_index, name);
  }
  MOAT_EACH (column, table->columns) {
    if (moat_catalog_same_name(catalog, column->name, name)) {
      return column;
    }
  }
  return NULL;
}

const moat_table *moat_catalog_nearest_table(const moat_catalog *catalog, const char *name) {
  moat_nearest nearest = {.wanted = name};
  const moat_table *best = NULL;
  MOAT_EACH (table, catalog->tables) {
    if ((*table)->kind < MOAT_TABLE_SHADOW && moat_nearest_offer(&nearest, (*table)->name)) {
      best = *table;
    }
  }
  return best;
}

const char *moat_catalog_nearest_column(const moat_table *table, const char *name) {
  moat_nearest nearest = {.wanted = name};
  MOAT_EACH (column, table->columns) {
    moat_nearest_offer(&nearest, column->name);
  }
  return nearest.best;
}

const char *moat_catalog_label(moat_arena *arena, const moat_catalog *catalog, const char *database,
                               const char *table) {
  const moat_database *home = NULL;
  MOAT_EACH (candidate, catalog->databases) {
    if (!home && candidate->searched && !candidate->system) {
      home = candidate;
    }
  }
  bool at_home = !database || (home && moat_catalog_same_name(catalog, home->name, database));
  return at_home ? table : moat_arena_printf(arena, "%s.%s", database, table);
}

const char *moat_table_label(moat_arena *arena, const char *database, const char *table) {
  bool usual = !database || strcmp(database, "main") == 0 || strcmp(database, "public") == 0 ||
               strcmp(database, "default") == 0;
  return usual ? table : moat_arena_printf(arena, "%s.%s", database, table);
}
