/* Chains of joins, by breadth-first search over the foreign keys in both directions. */
#include "describe/search.h"

typedef struct node node;

typedef struct {
  node *other;
  const moat_foreign_key *key;
  bool to_parent;
} edge;

/* A table, as reached from a child or from a parent. */
typedef struct visit {
  node *at;
  const struct visit *previous;
  size_t round; /* of the search that reached it */
  size_t distance;
  /* Times that the chain goes up to a parent and down to another child. That pairs rows which only
   * have the parent in common, so of two chains of one length the one with fewer is better. */
  size_t fans;
} visit;

struct node {
  const moat_table *table;
  MOAT_VEC(edge) edges;
  visit visits[2]; /* indexed by whether it was reached from a child */
  bool joined;
};

typedef struct {
  const moat_schema *schema;
  GHashTable *nodes; /* by table */
  size_t round;
  MOAT_VEC(visit *) queue;
  moat_join_path path;
} graph;

static node *node_of(graph *g, const moat_table *table) {
  node *found = g_hash_table_lookup(g->nodes, table);
  if (!found) {
    found = MOAT_NEW(g->schema->arena, node);
    found->table = table;
    g_hash_table_insert(g->nodes, (moat_table *)table, found);
  }
  return found;
}

static void add_edges(graph *g) {
  MOAT_EACH (table, g->schema->catalog->tables) {
    MOAT_EACH (key, (*table)->foreign_keys) {
      const moat_table *target = moat_describe_parent(g->schema, *table, key);
      if (target) {
        node *child = node_of(g, *table);
        node *parent = node_of(g, target);
        *MOAT_PUSH(g->schema->arena, child->edges) = (edge){parent, key, true};
        *MOAT_PUSH(g->schema->arena, parent->edges) = (edge){child, key, false};
      }
    }
  }
}

static void reach(graph *g, node *at, bool from_child, const visit *previous) {
  visit *known = &at->visits[from_child];
  visit next = {at, previous, g->round};
  if (previous) {
    next.distance = previous->distance + 1;
    next.fans = previous->fans + (previous == &previous->at->visits[true] && !from_child);
  }
  if (known->round != g->round) {
    *known = next;
    *MOAT_PUSH(g->schema->arena, g->queue) = known;
  } else if (known->distance == next.distance && next.fans < known->fans) {
    *known = next;
  }
}

/* The best way to `goal` from the tables that are joined, or NULL. */
static const visit *search(graph *g, const node *goal) {
  const visit *best = NULL;
  g->round++;
  g->queue.count = 0;
  MOAT_EACH (join, g->path.joins) {
    reach(g, node_of(g, join->table), false, NULL);
  }
  for (size_t i = 0; i < g->queue.count; i++) {
    const visit *current = g->queue.items[i];
    if (best && current->distance > best->distance) {
      break;
    }
    if (current->at == goal && (!best || current->fans < best->fans)) {
      best = current;
    }
    MOAT_EACH (step, current->at->edges) {
      if (!step->other->joined) {
        reach(g, step->other, step->to_parent, current);
      }
    }
  }
  return best;
}

static bool has_namesake(const moat_catalog *catalog, const moat_table *table) {
  MOAT_EACH (database, catalog->databases) {
    const moat_table *other = moat_catalog_table(catalog, database->name, table->name);
    if (other && other != table) {
      return true;
    }
  }
  return false;
}

/* A bare name would be ambiguous beside its namesake from another database. */
static const char *sql_name(const graph *g, const moat_table *table) {
  GString *name = moat_arena_string(g->schema->arena);
  if (moat_describe_label(g->schema, table) == table->name &&
      has_namesake(g->schema->catalog, table)) {
    moat_describe_put_name(name, g->schema, table->database);
    g_string_append_c(name, '.');
  }
  moat_describe_put_table(name, g->schema, table);
  return name->str;
}

static const char *condition(const graph *g, const moat_foreign_key *key, const char *child,
                             const char *parent) {
  GString *on = moat_arena_string(g->schema->arena);
  for (size_t i = 0; i < key->columns.count; i++) {
    g_string_append_printf(on, "%s%s.", i > 0 ? " AND " : "", child);
    moat_describe_put_name(on, g->schema, key->columns.items[i]);
    g_string_append_printf(on, " = %s.", parent);
    moat_describe_put_name(on, g->schema, key->parent_columns.items[i]);
  }
  return on->str;
}

/* Joins `added` to `from`, which is joined already. They are the same for a join to itself. */
static void add_join(graph *g, const node *from, node *added) {
  moat_arena *arena = g->schema->arena;
  const char *old_name = sql_name(g, from->table);
  const char *new_name = sql_name(g, added->table);
  moat_join join = {.table = added->table, .source = new_name};
  if (from == added) {
    new_name = g_ascii_strcasecmp(old_name, "parent") == 0 ? "ancestor" : "parent";
    join.source = moat_arena_printf(arena, "%s AS %s", old_name, new_name);
  }
  MOAT_EACH (step, from->edges) {
    if (step->other == added && step->to_parent) {
      *MOAT_PUSH(arena, join.on) = condition(g, step->key, old_name, new_name);
    } else if (step->other == added && from != added) {
      *MOAT_PUSH(arena, join.on) = condition(g, step->key, new_name, old_name);
    }
  }
  if (join.on.count > 0) {
    added->joined = true;
    *MOAT_PUSH(arena, g->path.joins) = join;
  }
}

static void add_chain(graph *g, const visit *last) {
  const visit **chain = MOAT_NEW_ARRAY(g->schema->arena, const visit *, last->distance + 1);
  for (const visit *step = last; step; step = step->previous) {
    chain[step->distance] = step;
  }
  for (size_t i = 1; i <= last->distance; i++) {
    add_join(g, chain[i - 1]->at, chain[i]->at);
  }
}

moat_join_path moat_search_joins(const moat_schema *schema, const moat_table *const *tables,
                                 size_t count) {
  graph g = {.schema = schema, .nodes = moat_arena_table(schema->arena, NULL, NULL)};
  add_edges(&g);
  node *first = node_of(&g, tables[0]);
  first->joined = true;
  *MOAT_PUSH(schema->arena, g.path.joins) = (moat_join){tables[0], sql_name(&g, tables[0])};
  if (count == 2 && tables[0] == tables[1]) {
    add_join(&g, first, first);
  }
  for (size_t i = 1; i < count; i++) {
    const visit *found = search(&g, node_of(&g, tables[i]));
    if (found) {
      add_chain(&g, found);
    } else {
      *MOAT_PUSH(schema->arena, g.path.unreachable) = tables[i];
    }
  }
  return g.path;
}
