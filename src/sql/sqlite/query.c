/* The walk of expressions and queries. It recurses only as deep as the statement is nested. */
#include "base/text.h"
#include "sql/sqlite/known.h"
#include "sql/sqlite/walk.h"

enum { MANY_CTES = 8, BYTES_PER_STEP = 8 };

typedef struct {
  const char *name;
  moat_shape shape;
  bool shaped; /* false while its body, or an earlier one that names it, is being walked */
} cte;

typedef struct moat_with {
  struct moat_with *outer;
  MOAT_VEC(cte) ctes;
  GHashTable *index;
} moat_with;

static void walk_arms(moat_walk *walk, moat_frame *outer, const moat_node *query, moat_shape *shape,
                      bool *shaped);

static const cte *find_cte(const moat_with *with, const char *name) {
  for (; with; with = with->outer) {
    if (with->index) {
      const cte *found = g_hash_table_lookup(with->index, name);
      if (found) {
        return found;
      }
      continue;
    }
    MOAT_EACH (candidate, with->ctes) {
      if (moat_name_equal(candidate->name, name)) {
        return candidate;
      }
    }
  }
  return NULL;
}

static moat_with *declare_ctes(moat_walk *walk, const moat_node *node) {
  moat_arena *arena = walk->facts->arena;
  moat_with *with = MOAT_NEW(arena, moat_with);
  with->outer = walk->with;
  MOAT_EACH_CHILD (definition, node) {
    cte *declared = MOAT_PUSH(arena, with->ctes);
    declared->name = definition->name;
    MOAT_EACH_CHILD (name, moat_node_child(definition, NODE_NAMES)) {
      moat_walk_name_column(walk, &declared->shape, name->name);
      declared->shaped = true;
    }
  }
  if (with->ctes.count > MANY_CTES) {
    with->index = moat_arena_table(arena, moat_name_hash, moat_name_equal);
    MOAT_EACH (declared, with->ctes) {
      g_hash_table_insert(with->index, (char *)declared->name, declared);
    }
  }
  return with;
}

void moat_walk_with(moat_walk *walk, const moat_node *with) {
  if (!with) {
    return;
  }
  walk->with = declare_ctes(walk, with);
  moat_frame *anywhere = moat_walk_frame(walk, NULL);
  anywhere->floating = true;
  const moat_node *definition = with->first;
  MOAT_EACH (declared, walk->with->ctes) {
    walk_arms(walk, anywhere, definition->last, declared->shaped ? NULL : &declared->shape,
              &declared->shaped);
    definition = definition->next;
  }
}

static moat_relation *add_table(moat_walk *walk, moat_frame *frame, const moat_node *table) {
  const cte *found = table->database ? NULL : find_cte(walk->with, table->name);
  if (!found) {
    return moat_walk_table(walk, frame, table);
  }
  for (moat_frame *around = frame->outer; around && !around->host; around = around->outer) {
    around->host = true;
    around->older_host = walk->hosts;
    walk->hosts = around;
  }
  moat_relation *relation =
      moat_walk_relation(walk, frame, table->label ? table->label : table->name);
  relation->shape = found->shaped ? found->shape : (moat_shape){.open = true};
  return relation;
}

void moat_walk_from(moat_walk *walk, moat_frame *frame, const moat_node *from) {
  MOAT_EACH_CHILD (item, from) {
    if (item->kind == NODE_TABLE) {
      add_table(walk, frame, item);
    } else {
      moat_relation *relation = moat_walk_relation(walk, frame, item->label);
      moat_walk_query(walk, frame->outer, item->first, &relation->shape);
      frame->has_group |= (item->first->flags & FLAG_GROUP) != 0;
    }
    moat_walk_join(walk, frame->relations, item);
  }
}

void moat_walk_join_terms(moat_walk *walk, moat_frame *frame, const moat_node *from) {
  MOAT_EACH_CHILD (item, from) {
    MOAT_EACH_CHILD (term, item) {
      if (term->kind == NODE_ON || term->kind == NODE_ARGUMENTS) {
        moat_walk_value(walk, frame, term);
      }
    }
  }
}

void moat_walk_call(moat_walk *walk, const char *name) {
  moat_facts_call(walk->facts, name,
                  moat_known_forbidden_function(name) ? MOAT_FUNCTION_FORBIDDEN
                                                      : MOAT_FUNCTION_SAFE);
}

static void walk_children(moat_walk *walk, moat_frame *frame, const moat_node *node) {
  MOAT_EACH_CHILD (child, node) {
    moat_walk_value(walk, frame, child);
  }
}

static void walk_function(moat_walk *walk, moat_frame *frame, const moat_node *call) {
  moat_walk_call(walk, call->name);
  /* With a catalog, the column itself tells that it stands for a whole full-text table. */
  const moat_node *arguments = walk->catalog ? NULL : moat_node_child(call, NODE_ARGUMENTS);
  if (arguments && arguments->first->kind == NODE_COLUMN &&
      moat_known_search_function(call->name)) {
    moat_walk_column(walk, frame, arguments->first, true);
  }
  walk_children(walk, frame, call);
}

void moat_walk_value(moat_walk *walk, moat_frame *frame, const moat_node *node) {
  switch (node ? node->kind : NODE_LITERAL) {
  case NODE_LITERAL:
    break;
  case NODE_COLUMN:
    moat_walk_column(walk, frame, node, (node->flags & FLAG_SEARCHED) != 0);
    break;
  case NODE_CALL:
    walk_function(walk, frame, node);
    break;
  case NODE_QUERY:
    moat_walk_query(walk, frame, node, NULL);
    break;
  case NODE_TABLE:
    moat_walk_touch_all(walk, MOAT_ACTION_READ,
                        add_table(walk, moat_walk_frame(walk, frame), node));
    walk_children(walk, frame, node);
    break;
  default:
    walk->raises |= node->kind == NODE_RAISE;
    walk_children(walk, frame, node);
  }
}

/* Without an alias, a result is named after its column, or else by its own text. */
static void name_result(moat_walk *walk, const moat_node *result, moat_shape *shape) {
  const moat_node *value = result->first;
  size_t length = value->end - value->start;
  if (result->label || value->kind == NODE_COLUMN) {
    moat_walk_name_column(walk, shape, result->label ? result->label : value->name);
  } else if (moat_walk_afford(walk, length / BYTES_PER_STEP)) {
    moat_walk_name_column(walk, shape,
                          moat_arena_copy(walk->facts->arena, walk->sql + value->start, length));
  }
}

void moat_walk_results(moat_walk *walk, moat_frame *frame, const moat_node *results,
                       moat_shape *shape) {
  MOAT_EACH_CHILD (result, results) {
    if (result->kind == NODE_STAR) {
      moat_walk_star(walk, frame, result, shape);
      continue;
    }
    moat_walk_value(walk, frame, result->first);
    if (shape) {
      name_result(walk, result, shape);
    }
  }
}

static void walk_rows(moat_walk *walk, moat_frame *outer, const moat_node *rows,
                      moat_shape *shape) {
  walk_children(walk, outer, rows);
  size_t number = 0;
  MOAT_EACH_CHILD (value, shape ? rows->first : NULL) {
    number++;
    /* A bare name lends the column its own, in some cases. */
    if (value->kind == NODE_COLUMN || !moat_walk_afford(walk, 1)) {
      shape->open = true;
    } else {
      moat_walk_name_column(walk, shape,
                            moat_arena_printf(walk->facts->arena, "column%zu", number));
    }
  }
}

static void walk_order(moat_walk *walk, moat_frame *frame, const moat_node *order, bool compound) {
  if (compound) {
    /* These keys can only repeat results, which are read already. */
    frame = moat_walk_frame(walk, frame->outer);
    moat_walk_relation(walk, frame, NULL)->shape.open = true;
  }
  MOAT_EACH_CHILD (key, order) {
    if (!moat_walk_is_alias(walk, frame->aliases, key)) {
      moat_walk_value(walk, frame, key);
    }
  }
}

static void walk_select(moat_walk *walk, moat_frame *outer, const moat_node *select, bool compound,
                        moat_shape *shape) {
  moat_frame *frame = moat_walk_frame(walk, outer);
  const moat_node *results = select->first;
  moat_walk_from(walk, frame, moat_node_child(select, NODE_FROM));
  moat_walk_results(walk, frame, results, shape);
  moat_walk_value(walk, frame, moat_node_child(select, NODE_WINDOWS));
  frame->aliases = results;
  for (const moat_node *clause = results->next; clause; clause = clause->next) {
    if (clause->kind == NODE_FROM) {
      moat_walk_join_terms(walk, frame, clause);
    } else if (clause->kind == NODE_ORDER) {
      walk_order(walk, frame, clause, compound);
    } else if (clause->kind != NODE_WINDOWS) {
      moat_walk_value(walk, clause->kind == NODE_LIMIT ? outer : frame, clause);
    }
  }
}

/* The first arm names the columns, and sets `*shaped` for the arms of a recursive CTE. */
static void walk_arms(moat_walk *walk, moat_frame *outer, const moat_node *query, moat_shape *shape,
                      bool *shaped) {
  moat_with *outer_with = walk->with;
  const moat_node *first = query->first;
  if (first->kind == NODE_WITH) {
    moat_walk_with(walk, first);
    first = first->next;
  }
  for (const moat_node *arm = first; arm; arm = arm->next) {
    if (arm->kind == NODE_VALUES) {
      walk_rows(walk, outer, arm, shape);
    } else {
      walk_select(walk, outer, arm, arm != first, shape);
    }
    shape = NULL;
    *shaped = true;
  }
  walk->with = outer_with;
}

void moat_walk_query(moat_walk *walk, moat_frame *outer, const moat_node *query,
                     moat_shape *shape) {
  bool shaped = false;
  walk_arms(walk, outer, query, shape, &shaped);
}
