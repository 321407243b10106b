/* Which tables show the data of others, and which pass changes on. */
#include "backend/clickhouse/link.h"
#include "base/text.h"

#include <string.h>

static moat_source source_of(moat_catalog *catalog, const char *database, const char *table) {
  return (moat_source){moat_arena_strdup(catalog->arena, database),
                       moat_arena_strdup(catalog->arena, table), NULL, table != NULL};
}

/* A NULL `name` stands for any table. */
static void add_source(moat_catalog *catalog, moat_table *table, const char *database,
                       const char *name) {
  moat_facts judged = {.arena = catalog->arena};
  moat_ch_add_access(&judged, (moat_access){.database = name ? database : NULL, .table = name});
  if (judged.rule || judged.accesses.count > 0) {
    name = judged.rule ? NULL : judged.accesses.items[0].table;
    *MOAT_PUSH(catalog->arena, table->sources) = source_of(catalog, name ? database : NULL, name);
  }
}

static void add_flow(moat_ch_link *link, moat_table *from, moat_source target, moat_ch_when when) {
  moat_ch_flow *flow = MOAT_NEW(link->catalog->arena, moat_ch_flow);
  *flow = (moat_ch_flow){target, when, g_hash_table_lookup(link->flows, from)};
  g_hash_table_insert(link->flows, from, flow);
}

static void trace_name(moat_ch_link *link, moat_table *table, const moat_access *access,
                       const char *database) {
  add_source(link->catalog, table, database, access->table);
  if (access->action == MOAT_ACTION_INSERT ||
      (access->through && table->kind == MOAT_TABLE_PLAIN)) {
    add_flow(link, table, source_of(link->catalog, access->table ? database : NULL, access->table),
             MOAT_CH_ON_CONTENTS);
  }
}

static bool trace_pattern(moat_ch_link *link, moat_context *context, moat_table *table,
                          moat_ch_reference pattern) {
  moat_ch_rows matches = {0};
  bool relative = !pattern.access.database;
  pattern.database_is_pattern |= relative;
  g_hash_table_add(link->open_ended, table);
  if (!moat_ch_match_tables(link, context, &pattern, "", &matches)) {
    add_source(link->catalog, table, NULL, NULL);
    if (strstr(context->error.message, "(CANNOT_COMPILE_REGEXP)")) {
      moat_error_clear(&context->error); /* it must not break the rest */
    }
  }
  MOAT_EACH (match, matches) {
    if (!relative || !moat_ch_is_system_database((*match)[0])) {
      add_source(link->catalog, table, (*match)[0], (*match)[1]);
    }
  }
  return context->error.kind == MOAT_ERROR_NONE;
}

/* The server stores a function's arguments as they were written, so an unqualified name among them
 * is looked up in the database of whichever query uses the table. */
static void trace_reference(moat_ch_link *link, moat_table *table,
                            const moat_ch_reference *reference) {
  const moat_catalog *catalog = link->catalog;
  const moat_access *access = &reference->access;
  const char *home = access->database ? access->database : table->database;
  bool relative = !access->database && access->through;
  bool found = false;
  MOAT_EACH (database, catalog->databases) {
    if (access->table && (relative ? !database->system : strcmp(database->name, home) == 0) &&
        g_hash_table_contains(database->table_index, access->table)) {
      found = true;
      if (reference->form == MOAT_CH_TABLE) {
        trace_name(link, table, access, database->name);
      } else {
        add_source(link->catalog, table, database->name, access->table);
      }
    }
  }
  if (relative || (!found && reference->form != MOAT_CH_TABLE)) {
    g_hash_table_add(link->open_ended, table);
  }
  if (!found && reference->form == MOAT_CH_TABLE) {
    trace_name(link, table, access, home);
  } else if (!found && reference->form == MOAT_CH_LOOKUP) {
    add_source(link->catalog, table, NULL, NULL);
  }
}

static bool trace_table(moat_ch_link *link, moat_context *context, moat_arena *scratch,
                        moat_table *table) {
  moat_facts facts = {.arena = scratch};
  const char *sql = table->sql ? table->sql : "";
  moat_dialect_parse(&moat_clickhouse_dialect, sql, strlen(sql), &facts);
  const moat_ch_tree *tree = facts.tree;
  if (table->kind == MOAT_TABLE_PLAIN && !moat_ch_engine_is_local(table->module) &&
      !moat_ch_listed("EmbeddedRocksDB KeeperMap TimeSeries", table->module) &&
      !(tree && tree->is_distributed)) {
    g_hash_table_add(link->outside, table);
  }
  if (!tree || !tree->complete) {
    add_source(link->catalog, table, NULL, NULL);
    if (!moat_ch_listed("*MergeTree *Log Memory", table->module)) {
      add_flow(link, table, (moat_source){0}, MOAT_CH_ON_CONTENTS);
    }
    return true;
  }
  bool ok = true;
  MOAT_EACH (reference, tree->references) {
    if (reference->form == MOAT_CH_PATTERN) {
      ok = ok && trace_pattern(link, context, table, *reference);
    } else if (reference->access.action != MOAT_ACTION_CREATE) {
      trace_reference(link, table, reference);
    }
  }
  return ok;
}

/* Ties each materialised view to the table that feeds it, and to the one that stores its rows. */
static bool trace_views(moat_ch_link *link, moat_context *context) {
  moat_catalog *catalog = link->catalog;
  moat_ch_rows feeds = {0};
  moat_ch_rows stores = {0};
  bool ok = moat_ch_select(link, context,
                           "SELECT database, name, d, t FROM system.tables "
                           "ARRAY JOIN dependencies_database AS d, dependencies_table AS t",
                           NULL, NULL, &feeds) &&
            moat_ch_select(link, context,
                           "SELECT database, arrayJoin(['.inner_id.' || toString(uuid), "
                           "'.inner.' || name]), name FROM system.tables "
                           "WHERE engine = 'MaterializedView'",
                           NULL, NULL, &stores);
  MOAT_EACH (row, feeds) {
    moat_table *table = moat_catalog_table(catalog, (*row)[0], (*row)[1]);
    if (table) {
      add_flow(link, table, source_of(catalog, (*row)[2], (*row)[3]), MOAT_CH_ON_INSERT);
    }
  }
  MOAT_EACH (row, stores) {
    moat_table *store = moat_catalog_table(catalog, (*row)[0], (*row)[1]);
    moat_table *view = moat_catalog_table(catalog, (*row)[0], (*row)[2]);
    if (store && view) {
      store->owner = view->name;
      add_source(catalog, store, view->database, view->name);
      add_flow(link, store, source_of(catalog, view->database, view->name), MOAT_CH_ON_ANY_CHANGE);
      add_flow(link, view, source_of(catalog, store->database, store->name), MOAT_CH_ON_ANY_CHANGE);
    }
  }
  return ok;
}

bool moat_ch_trace_lineage(moat_ch_link *link, moat_context *context) {
  link->flows = moat_arena_table(link->catalog->arena, NULL, NULL);
  link->outside = moat_arena_table(link->catalog->arena, NULL, NULL);
  link->open_ended = moat_arena_table(link->catalog->arena, NULL, NULL);
  moat_arena *scratch = moat_arena_new();
  bool ok = trace_views(link, context);
  MOAT_EACH (entry, link->catalog->tables) {
    moat_table *table = *entry;
    if (table->kind == MOAT_TABLE_SHADOW && !table->owner) {
      add_source(link->catalog, table, NULL, NULL);
    } else if (table->kind != MOAT_TABLE_SYSTEM) {
      ok = ok && trace_table(link, context, scratch, table);
      moat_arena_reset(scratch);
    }
  }
  moat_arena_free(scratch);
  return ok;
}

static bool changes_contents(moat_action action) {
  return action != MOAT_ACTION_CREATE && action != MOAT_ACTION_DROP;
}

static bool passes(const moat_ch_flow *flow, moat_action action) {
  return flow->when == MOAT_CH_ON_ANY_CHANGE || action == MOAT_ACTION_INSERT ||
         (flow->when == MOAT_CH_ON_CONTENTS && changes_contents(action));
}

typedef struct {
  moat_access access;
  bool is_copy; /* made by a materialised view on the way, as its owner meant */
} change;

typedef MOAT_VEC(change) changes;

/* Those that the statement names. To empty a database is to empty each of its tables. One that is
 * out of scope is refused for that, and nothing more is told of it. */
static changes first_changes(const moat_ch_link *link, const moat_facts *facts) {
  const moat_scope *scope = link->base.scope;
  changes list = {0};
  MOAT_EACH (access, facts->accesses) {
    if (access->table && moat_action_changes(access->action) &&
        moat_scope_allows_table(scope, access->database, access->table) &&
        !moat_scope_hides_table(scope, access->database, access->table)) {
      *MOAT_PUSH(facts->arena, list) = (change){*access};
    } else if (!access->table && access->action == MOAT_ACTION_DELETE &&
               !moat_scope_narrows(scope)) {
      MOAT_EACH (table, link->catalog->tables) {
        if (strcmp((*table)->database, access->database) == 0) {
          *MOAT_PUSH(facts->arena, list) =
              (change){{access->action, access->database, (*table)->name}};
        }
      }
    }
  }
  return list;
}

void moat_ch_follow_flows(moat_ch_link *link, moat_facts *facts) {
  GHashTable *followed[MOAT_ACTION_DROP + 1][2] = {0};
  changes list = first_changes(link, facts);
  for (size_t i = 0; i < list.count; i++) {
    moat_access from = list.items[i].access;
    bool is_copy = list.items[i].is_copy;
    moat_table *table =
        from.table ? moat_catalog_table(link->catalog, from.database, from.table) : NULL;
    GHashTable **seen = &followed[from.action][is_copy];
    *seen = *seen ? *seen : moat_arena_table(facts->arena, NULL, NULL);
    if (!table || !g_hash_table_add(*seen, table)) {
      continue;
    }
    const char *named = from.through ? from.through : from.table;
    if (!is_copy && changes_contents(from.action) && g_hash_table_contains(link->outside, table)) {
      moat_facts_forbid(facts, MOAT_RULE_FUNCTION,
                        "%s keeps its rows outside ClickHouse, so no mode changes them. Use a "
                        "MergeTree table, or ask the owner.",
                        moat_text_shown(facts->arena, named));
    }
    for (const moat_ch_flow *flow = g_hash_table_lookup(link->flows, table); flow;
         flow = flow->next) {
      if (!passes(flow, from.action)) {
        continue;
      }
      /* The owner's flow may lead out of scope; only protection stops it. */
      moat_access to = {.action = from.action,
                        .database = flow->target.database,
                        .table = flow->target.table,
                        .through = named};
      *MOAT_PUSH(facts->arena, list) = (change){to, is_copy || flow->when == MOAT_CH_ON_INSERT};
      if (moat_scope_protects(link->base.scope, to.database, to.table) ||
          (to.database && moat_ch_is_system_database(to.database))) {
        moat_ch_add_access(facts, to);
      }
    }
  }
}
