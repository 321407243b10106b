/* The catalog as a caller may see it. */
#include "policy/scope.h"

/* A table's or column's name, and all that derives from it, is hidden when any of its sources is.
 * Sources can form cycles and long chains, so hiding spreads along reversed edges from a queue. */
typedef struct {
  const moat_scope *scope;
  const moat_catalog *full;
  moat_arena *arena;
  GHashTable *hidden;     /* tables, columns, and the `columns` of a table that hides any */
  GHashTable *dependents; /* one of those → an objects list */
  MOAT_VEC(const void *) queue;
} filter;

typedef MOAT_VEC(const void *) objects;

static const void *any_column_of(const moat_table *table) {
  return &table->columns;
}

static bool is_hidden(const filter *f, const void *object) {
  return g_hash_table_contains(f->hidden, object);
}

static void hide(filter *f, const void *object) {
  if (g_hash_table_add(f->hidden, (void *)object)) {
    *MOAT_PUSH(f->arena, f->queue) = object;
  }
}

static void depend(filter *f, const void *object, const void *source) {
  objects *list = g_hash_table_lookup(f->dependents, source);
  if (!list) {
    list = MOAT_NEW(f->arena, objects);
    g_hash_table_insert(f->dependents, (void *)source, list);
  }
  *MOAT_PUSH(f->arena, *list) = object;
}

static bool rules_hide(const filter *f, const char *database, const char *table,
                       const char *column) {
  return !table || !moat_scope_allows_table(f->scope, database, table) ||
         moat_scope_hides_table(f->scope, database, table) ||
         (column && moat_scope_hides_column(f->scope, database, table, column));
}

static void depend_on_source(filter *f, const void *object, const moat_source *source) {
  if (rules_hide(f, source->database, source->table, source->column)) {
    hide(f, object);
    return;
  }
  const moat_table *table = moat_catalog_table(f->full, source->database, source->table);
  if (table) {
    const moat_column *column =
        source->column ? moat_catalog_column(f->full, table, source->column) : NULL;
    depend(f, object, table);
    if (column || source->every_column) {
      depend(f, object, column ? column : any_column_of(table));
    }
  }
}

static void depend_on_sources(filter *f, const void *object, const moat_sources *sources) {
  MOAT_EACH (source, *sources) {
    depend_on_source(f, object, source);
  }
}

static void depend_on_columns(filter *f, const void *object, const char *database,
                              const char *table, const moat_names *columns) {
  depend_on_source(f, object, &(moat_source){database, table});
  MOAT_EACH (column, *columns) {
    depend_on_source(f, object, &(moat_source){database, table, *column});
  }
}

static void add_table(filter *f, const moat_table *table) {
  if (table->unsafe || rules_hide(f, table->database, table->name, NULL)) {
    hide(f, table);
    return;
  }
  depend_on_sources(f, table, &table->sources);
  MOAT_EACH (column, table->columns) {
    depend(f, any_column_of(table), column);
    depend_on_sources(f, column, &column->sources);
    if (moat_scope_hides_column(f->scope, table->database, table->name, column->name)) {
      hide(f, column);
    }
  }
  depend_on_columns(f, &table->key, table->database, table->name, &table->key);
  MOAT_EACH (index, table->indexes) {
    depend_on_sources(f, index, &index->sources);
    depend_on_columns(f, index, table->database, table->name, &index->columns);
  }
  MOAT_EACH (key, table->foreign_keys) {
    depend_on_columns(f, key, table->database, table->name, &key->columns);
    depend_on_columns(f, key, key->parent_database, key->parent_table, &key->parent_columns);
  }
  MOAT_EACH (trigger, table->triggers) {
    depend_on_sources(f, trigger, &trigger->sources);
    depend_on_sources(f, trigger, &trigger->targets);
    /* Its text may name a hidden column without reading it, as in UPDATE OF. */
    depend(f, trigger, any_column_of(table));
    if (trigger->unsafe) {
      hide(f, trigger);
    }
  }
}

static void spread(filter *f) {
  for (size_t i = 0; i < f->queue.count; i++) {
    const objects *list = g_hash_table_lookup(f->dependents, f->queue.items[i]);
    if (list) {
      MOAT_EACH (object, *list) {
        hide(f, *object);
      }
    }
  }
}

#define KEEP_VISIBLE(f, arena, copy, original, member) \
  do {                                                 \
    (copy)->member = (__typeof__((copy)->member)){0};  \
    MOAT_EACH (item, (original)->member) {             \
      if (!is_hidden((f), item)) {                     \
        *MOAT_PUSH((arena), (copy)->member) = *item;   \
      }                                                \
    }                                                  \
  } while (0)

static void copy_table(const filter *f, moat_catalog *visible, const moat_table *table) {
  moat_table *copy = moat_catalog_add_table(visible, table->database, table->name);
  *copy = *table;
  KEEP_VISIBLE(f, visible->arena, copy, table, columns);
  KEEP_VISIBLE(f, visible->arena, copy, table, indexes);
  KEEP_VISIBLE(f, visible->arena, copy, table, foreign_keys);
  KEEP_VISIBLE(f, visible->arena, copy, table, triggers);
  copy->partial = copy->columns.count < table->columns.count;
  if (copy->partial || copy->foreign_keys.count < table->foreign_keys.count) {
    copy->sql = NULL;
  }
  if (is_hidden(f, &table->key)) {
    const moat_column *first =
        table->key.count == 1 ? moat_catalog_column(f->full, table, table->key.items[0]) : NULL;
    copy->key = (moat_names){0};
    copy->rowid = first && first->automatic ? NULL : table->rowid;
  }
}

static filter find_hidden(moat_arena *arena, const moat_scope *scope, const moat_catalog *catalog) {
  filter f = {scope, catalog, arena, moat_arena_table(arena, NULL, NULL),
              moat_arena_table(arena, NULL, NULL)};
  MOAT_EACH (table, catalog->tables) {
    add_table(&f, *table);
  }
  spread(&f);
  return f;
}

/* Storage and statistics come and go with the tables that they serve. */
static bool hides_no_more(const filter *f, const filter *other) {
  MOAT_EACH (entry, f->full->tables) {
    const moat_table *table = *entry;
    if (table->kind != MOAT_TABLE_SHADOW && table->kind != MOAT_TABLE_SYSTEM &&
        is_hidden(f, table) &&
        !is_hidden(other, moat_catalog_table(other->full, table->database, table->name))) {
      return false;
    }
  }
  return true;
}

bool moat_scope_conceals_alike(const moat_scope *scope, const moat_catalog *before,
                               const moat_catalog *after) {
  moat_arena *arena = moat_arena_new();
  filter old = find_hidden(arena, scope, before);
  filter new = find_hidden(arena, scope, after);
  bool alike = hides_no_more(&old, &new) && hides_no_more(&new, &old);
  moat_arena_free(arena);
  return alike;
}

moat_catalog *moat_scope_filter(const moat_scope *scope, const moat_catalog *catalog) {
  moat_arena *arena = moat_arena_new();
  filter f = find_hidden(arena, scope, catalog);
  moat_catalog *visible = moat_catalog_new(catalog->ignore_case);
  moat_catalog_hold(visible->arena, catalog);
  MOAT_EACH (database, catalog->databases) {
    if (!database->system && moat_scope_allows_database(scope, database->name)) {
      moat_catalog_add_database(visible, database->name)->searched = database->searched;
    }
  }
  MOAT_EACH (table, catalog->tables) {
    bool listed =
        (*table)->kind != MOAT_TABLE_SYSTEM && moat_catalog_database(visible, (*table)->database);
    if (listed && !is_hidden(&f, *table)) {
      copy_table(&f, visible, *table);
    }
  }
  moat_catalog_seal(visible);
  moat_arena_free(arena);
  return visible;
}
