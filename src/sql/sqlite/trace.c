/* Reads the SQL that a catalog stores, to learn what each object is computed from. */
#include "base/text.h"
#include "sql/sqlite/known.h"
#include "sql/sqlite/modules.h"

#include <string.h>

/* The facts of one stored statement. They last until the next is opened. */
typedef struct {
  moat_catalog *catalog;
  moat_arena *scratch;
  moat_facts facts;
  moat_walk walk;
} tracer;

/* NULL, with `*unsafe` set, unless `sql` is a statement with that verb. */
static const moat_node *open_statement(tracer *t, const moat_table *table, const char *sql,
                                       moat_sqlite_verb verb, const char **unsafe) {
  moat_arena_reset(t->scratch);
  t->facts = (moat_facts){.arena = t->scratch};
  t->walk = (moat_walk){&t->facts, t->catalog, sql, table->database};
  if (sql) {
    moat_sqlite_build_tree(sql, strlen(sql), &t->facts);
  }
  const moat_tree *tree = t->facts.tree;
  if (!tree || tree->root->verb != verb || tree->outline.explain) {
    *unsafe = "the firewall does not understand its stored SQL.";
    return NULL;
  }
  return tree->root;
}

static void add_source(tracer *t, moat_sources *sources, moat_source source) {
  *MOAT_PUSH(t->catalog->arena, *sources) = source;
}

/* Moves what the walk has found so far into the catalog. `targets` may be NULL. */
static void collect(tracer *t, moat_sources *sources, moat_sources *targets, const char **unsafe) {
  moat_arena *arena = t->catalog->arena;
  moat_walk_finish(&t->walk);
  MOAT_EACH (access, t->facts.accesses) {
    moat_sources *list = moat_action_changes(access->action) ? targets : sources;
    if (list) {
      bool whole =
          access->every_column || (access->action == MOAT_ACTION_DESCRIBE && access->table);
      add_source(t, list,
                 (moat_source){moat_arena_strdup(arena, access->database),
                               moat_arena_strdup(arena, access->table),
                               moat_arena_strdup(arena, access->column), whole});
    }
  }
  t->facts.accesses.count = 0;
  t->walk = (moat_walk){&t->facts, t->catalog, t->walk.sql, t->walk.home};
  if (t->facts.rule && !*unsafe) {
    *unsafe = moat_arena_strdup(arena, t->facts.refusal);
  }
}

static moat_frame *frame_of(tracer *t, const moat_table *table) {
  moat_frame *frame = moat_walk_frame(&t->walk, NULL);
  moat_walk_stored(&t->walk, frame, table->database, table->name);
  return frame;
}

static void trace_constraints(tracer *t, moat_table *table, const moat_node *parent) {
  MOAT_EACH_CHILD (node, parent) {
    if (node->kind == NODE_DEFINITION) {
      trace_constraints(t, table, node);
    } else if (node->kind != NODE_REFERENCES) {
      table->replaces |= (node->flags & FLAG_REPLACE) != 0;
      moat_column *column = node->kind == NODE_GENERATED
                                ? moat_catalog_column(t->catalog, table, parent->name)
                                : NULL;
      moat_walk_value(&t->walk, frame_of(t, table), node);
      collect(t, column ? &column->sources : NULL, NULL, &table->unsafe);
    }
  }
}

static void trace_indexes(tracer *t, moat_table *table) {
  MOAT_EACH (index, table->indexes) {
    bool computes = index->partial;
    MOAT_EACH (column, index->columns) {
      computes |= !*column;
    }
    const moat_node *root =
        computes ? open_statement(t, table, index->sql, MOAT_SQLITE_CREATE_INDEX, &table->unsafe)
                 : NULL;
    if (root) {
      moat_walk_index_body(&t->walk, frame_of(t, table), root);
      collect(t, &index->sources, NULL, &table->unsafe);
    }
  }
}

static void trace_table(tracer *t, moat_table *table) {
  if (table->sql && moat_sqlite_may_compute(table->sql)) {
    trace_constraints(
        t, table, open_statement(t, table, table->sql, MOAT_SQLITE_CREATE_TABLE, &table->unsafe));
  }
  trace_indexes(t, table);
}

static void trace_view(tracer *t, moat_table *view) {
  const moat_node *root =
      open_statement(t, view, view->sql, MOAT_SQLITE_CREATE_VIEW, &view->unsafe);
  if (root) {
    moat_walk_query(&t->walk, NULL, root->last, NULL);
    collect(t, &view->sources, NULL, &view->unsafe);
  }
}

static moat_source all_of(const moat_table *table) {
  return (moat_source){table->database, table->name, NULL, true};
}

static void claim_shadows(tracer *t, const moat_table *table, bool external_content) {
  for (const char *const *ending = moat_module_shadows(moat_module_of(table->module)); *ending;
       ending++) {
    moat_table *shadow = moat_catalog_table(
        t->catalog, table->database, moat_arena_printf(t->scratch, "%s_%s", table->name, *ending));
    /* An index over external content has no such table, so one of that name is the owner's. */
    bool foreign = external_content && strcmp(*ending, "content") == 0;
    if (shadow && !foreign &&
        (shadow->kind == MOAT_TABLE_PLAIN || shadow->kind == MOAT_TABLE_SHADOW)) {
      shadow->kind = MOAT_TABLE_SHADOW;
      shadow->owner = table->name;
      add_source(t, &shadow->sources, all_of(table));
    }
  }
}

static void trace_virtual_table(tracer *t, moat_table *table) {
  const moat_node *root =
      open_statement(t, table, table->sql, MOAT_SQLITE_CREATE_VIRTUAL_TABLE, &table->unsafe);
  if (!root) {
    return;
  }
  const moat_node *module = root->first;
  table->module = moat_arena_adopt(t->catalog->arena, g_ascii_strdown(module->name, -1), g_free);
  bool external_content = moat_walk_module(&t->walk, module, table) != NULL;
  collect(t, &table->sources, NULL, &table->unsafe);
  claim_shadows(t, table, external_content);
  moat_builtin_table builtin = moat_known_table(table->module);
  if (moat_module_is_full_text(moat_module_of(table->module))) {
    add_source(t, &table->sources, all_of(table));
  } else if (builtin == BUILTIN_SCHEMA) {
    add_source(t, &table->sources, (moat_source){0});
  } else if (builtin == BUILTIN_FORBIDDEN) {
    table->unsafe = "its module shows raw pages, files or other statements.";
  }
}

static moat_table *search_index_written(const tracer *t, const moat_table *table,
                                        const moat_node *step) {
  moat_table *target =
      step->name ? moat_catalog_table(t->catalog, table->database, step->name) : NULL;
  return target && moat_sqlite_is_search_index(target) ? target : NULL;
}

/* A search index holds copies of whatever the triggers that fill it read. */
static void feed_search_indexes(tracer *t, const moat_table *table, moat_trigger *trigger,
                                const moat_node *steps) {
  GHashTable *fed = NULL;
  MOAT_EACH_CHILD (step, steps) {
    moat_table *index = search_index_written(t, table, step);
    trigger->upkeep &= index != NULL;
    if (index) {
      fed = fed ? fed : moat_arena_table(t->scratch, NULL, NULL);
      if (g_hash_table_add(fed, index)) {
        MOAT_EACH (source, trigger->sources) {
          add_source(t, &index->sources, *source);
        }
      }
    }
  }
}

static void trace_trigger(tracer *t, const moat_table *table, moat_trigger *trigger) {
  const moat_node *root =
      open_statement(t, table, trigger->sql, MOAT_SQLITE_CREATE_TRIGGER, &trigger->unsafe);
  if (root) {
    moat_walk_trigger_body(&t->walk, root);
    trigger->replaces = t->walk.replaces;
    trigger->upkeep = !t->walk.raises;
    collect(t, &trigger->sources, &trigger->targets, &trigger->unsafe);
    feed_search_indexes(t, table, trigger, root->last);
  }
}

/* Each pass needs the one before: modules and shadow tables, then keys and indexes, then views and
 * triggers. */
void moat_sqlite_trace(moat_catalog *catalog) {
  tracer t = {catalog, moat_arena_new()};
  MOAT_EACH (table, catalog->tables) {
    if ((*table)->kind == MOAT_TABLE_VIRTUAL) {
      trace_virtual_table(&t, *table);
    }
  }
  MOAT_EACH (table, catalog->tables) {
    if ((*table)->kind == MOAT_TABLE_PLAIN) {
      trace_table(&t, *table);
    }
  }
  MOAT_EACH (table, catalog->tables) {
    if ((*table)->kind == MOAT_TABLE_VIEW) {
      trace_view(&t, *table);
    }
    MOAT_EACH (trigger, (*table)->triggers) {
      trace_trigger(&t, *table, trigger);
    }
  }
  moat_arena_free(t.scratch);
}
