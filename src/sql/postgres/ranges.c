/* What the names of tables and columns refer to. */
#include "base/text.h"
#include "sql/postgres/walk.h"

#include <string.h>

enum { MAX_STEPS = 2000000 };

const char *moat_pg_key(moat_arena *arena, const char *schema, const char *name) {
  size_t length = strlen(schema);
  char *key = moat_arena_alloc(arena, length + strlen(name) + 2);
  g_stpcpy(g_stpcpy(g_stpcpy(key, schema), "\xFF"), name); /* that byte is in no UTF-8 */
  return key;
}

/* Keeps the product of tables and column names in a huge statement from taking long. */
static bool step(moat_pg_walk *w) {
  if (++w->steps <= MAX_STEPS) {
    return true;
  }
  moat_facts_forbid(w->facts, MOAT_RULE_LIMIT,
                    "the statement has too many tables and column names to be checked. Split it.");
  return false;
}

static bool find_in_schema(moat_pg_walk *w, const char *schema, moat_pg_range *range) {
  range->table = moat_catalog_table(w->names->catalog, schema, range->name);
  const moat_source *owner =
      range->table
          ? NULL
          : g_hash_table_lookup(w->names->parts, moat_pg_key(w->facts->arena, schema, range->name));
  if (owner) {
    range->part = strcmp(owner->table, range->name) != 0;
    range->name = owner->table;
  }
  if (range->table || owner) {
    range->database = owner ? owner->database : schema;
  }
  return range->table || owner;
}

moat_pg_range moat_pg_resolve(moat_pg_walk *w, const char *schema, const char *name) {
  moat_pg_range range = {.alias = name, .database = schema, .name = name ? name : ""};
  if (w->names && schema) {
    find_in_schema(w, schema, &range);
  } else if (w->names) {
    range.database = w->names->home;
    MOAT_EACH (searched, w->names->path) {
      if (find_in_schema(w, *searched, &range)) {
        break;
      }
    }
  }
  return range;
}

static moat_pg_range with_alias(moat_pg_range range, const cJSON *node) {
  const cJSON *alias = moat_json_get(node, "alias");
  if (alias) {
    range.alias = moat_json_get_string(alias, "aliasname");
    range.renamed = moat_pg_first(alias, "colnames");
  }
  return range;
}

moat_pg_range moat_pg_resolve_range(moat_pg_walk *w, const cJSON *range_var) {
  return with_alias(moat_pg_resolve(w, moat_json_get_string(range_var, "schemaname"),
                                    moat_json_get_string(range_var, "relname")),
                    range_var);
}

static void report(moat_pg_walk *w, const moat_pg_range *range, moat_access access) {
  if (range->kind != MOAT_PG_RANGE_TABLE || !step(w)) {
    return;
  }
  if (range->part) {
    access = (moat_access){moat_action_changes(access.action) ? MOAT_ACTION_ALTER : access.action};
  }
  if (w->outline->explains && moat_action_changes(access.action)) {
    access.action = MOAT_ACTION_READ;
  }
  access.database = range->database;
  access.table = range->name;
  moat_pg_access(w->facts, access);
}

void moat_pg_touch(moat_pg_walk *w, const moat_pg_range *range, moat_action action,
                   const char *column) {
  report(w, range, (moat_access){.action = action, .column = column});
}

void moat_pg_touch_all(moat_pg_walk *w, const moat_pg_range *range, moat_action action) {
  report(w, range, (moat_access){.action = action, .every_column = true});
}

/* Reports a read of the column that the range calls `name`. True if it certainly has one. */
static bool read_from(moat_pg_walk *w, const moat_pg_range *range, const char *name) {
  if (range->kind != MOAT_PG_RANGE_TABLE) {
    return range->columns && name && g_hash_table_contains(range->columns, name);
  }
  const moat_table *table = range->table;
  size_t position = 0;
  for (const cJSON *alias = range->renamed; alias && step(w); alias = alias->next, position++) {
    if (g_strcmp0(moat_pg_string(alias), name) != 0) {
      continue;
    }
    if (table && position < table->columns.count) {
      moat_pg_touch(w, range, MOAT_ACTION_READ, table->columns.items[position].name);
    } else {
      moat_pg_touch_all(w, range, MOAT_ACTION_READ);
    }
    return true;
  }
  const moat_column *column = table ? moat_catalog_column(w->names->catalog, table, name) : NULL;
  bool found = column && (size_t)(column - table->columns.items) >= position;
  if (found || !table) {
    moat_pg_touch(w, range, MOAT_ACTION_READ, name);
  }
  return found;
}

#define EACH_RANGE(w, range, level)                                                          \
  for (const moat_pg_range *(range) = first_range(level); (range) && step(w);                \
       (range) = (range) + 1 < (level)->ranges->items + (level)->ranges->count ? (range) + 1 \
                                                                               : NULL)

static const moat_pg_range *first_range(const moat_pg_level *level) {
  bool any = level && level->ranges && level->first < level->ranges->count;
  return any ? &level->ranges->items[level->first] : NULL;
}

static bool read_unqualified(moat_pg_walk *w, const moat_pg_level *level, const char *name) {
  for (; level; level = level->outer) {
    bool found = false;
    EACH_RANGE (w, range, level) {
      found |= read_from(w, range, name);
    }
    if (found && !level->lateral) {
      return true;
    }
  }
  return false;
}

void moat_pg_read_column(moat_pg_walk *w, const moat_pg_level *level, const char *name) {
  if (name) {
    read_unqualified(w, level, name);
  }
}

static void read_every_column(moat_pg_walk *w, const moat_pg_level *level) {
  EACH_RANGE (w, range, level) {
    moat_pg_touch_all(w, range, MOAT_ACTION_READ);
  }
}

/* Reads `qualifier.name`, or the whole row if `name` is NULL. A name with a schema before it
 * passes over aliases, so it is not `shadowed`. */
static void read_qualified(moat_pg_walk *w, const moat_pg_level *level, const char *qualifier,
                           const char *name, bool shadowed) {
  for (; level; level = level->outer) {
    bool found = false;
    EACH_RANGE (w, range, level) {
      if (range->alias && g_strcmp0(range->alias, qualifier) != 0) {
        continue;
      }
      found |= range->alias != NULL;
      if (!name) {
        moat_pg_touch_all(w, range, MOAT_ACTION_READ);
      } else if (!read_from(w, range, name)) {
        bool value = range->kind == MOAT_PG_RANGE_VALUE;
        moat_pg_mention_name(w, (moat_pg_mention){value ? MOAT_PG_VALUE_FIELD : MOAT_PG_ROW_FIELD,
                                                  .name = name, .row_of = range->table});
      }
    }
    if (found && shadowed && !level->lateral) {
      return;
    }
  }
}

void moat_pg_visit_column_ref(moat_pg_walk *w, const moat_pg_level *level, const cJSON *node) {
  const cJSON *fields = moat_json_get(node, "fields");
  const char *name = moat_pg_name_part(fields, 0);
  const char *qualifier = moat_pg_name_part(fields, 1);
  w->column_references++;
  if (qualifier) {
    read_qualified(w, level, qualifier, name, !moat_pg_name_part(fields, 2));
  } else if (!name) {
    read_every_column(w, level);
  } else if (!read_unqualified(w, level, name)) {
    read_qualified(w, level, name, NULL, true);
  }
}

/* NULL if it is not certain: `x.* AS name` gives no column of that name. */
static const char *result_name(const cJSON *target) {
  const cJSON *value = moat_json_get(target, "val");
  const cJSON *parts = moat_json_get(moat_json_get(value, "ColumnRef"), "fields");
  parts = parts ? parts : moat_json_get(moat_json_get(value, "A_Indirection"), "indirection");
  const char *own = moat_pg_name_part(parts, 0);
  const char *given = moat_json_get_string(target, "name");
  return given && (own || !parts) ? given : own;
}

GHashTable *moat_pg_result_names(moat_pg_walk *w, const cJSON *query, const cJSON *renamed) {
  GHashTable *names = moat_text_table(w->facts->arena);
  const cJSON *select = moat_json_get(query, "SelectStmt");
  while (moat_json_get(select, "larg")) {
    select = moat_json_get(select, "larg");
  }
  for (const cJSON *item = renamed ? renamed : moat_pg_first(select, "targetList"); item;
       item = item->next) {
    const char *name =
        renamed ? moat_pg_string(item) : result_name(moat_json_get(item, "ResTarget"));
    if (name) {
      g_hash_table_add(names, (char *)name);
    }
  }
  return names;
}

/* A subquery, a CTE or a function, with its alias. */
static moat_pg_range derived(moat_pg_walk *w, moat_pg_range range, const cJSON *node) {
  const cJSON *query = moat_json_get(node, "subquery");
  range = with_alias(range, node);
  if (query || range.renamed) {
    range.columns = moat_pg_result_names(w, query, range.renamed);
  }
  return range;
}

static GHashTable *columns_of_cte(const moat_pg_level *level, const char *name) {
  GHashTable *columns = NULL;
  for (; level && !columns; level = level->outer) {
    columns = level->ctes ? g_hash_table_lookup(level->ctes, name) : NULL;
  }
  return columns;
}

static moat_pg_range table_or_cte(moat_pg_walk *w, const moat_pg_level *outer, const cJSON *node) {
  const char *name = moat_json_get_string(node, "relname");
  GHashTable *columns =
      name && !moat_json_get(node, "schemaname") ? columns_of_cte(outer, name) : NULL;
  if (columns) {
    return derived(w, (moat_pg_range){MOAT_PG_RANGE_ROWS, name, .columns = columns}, node);
  }
  moat_pg_range range = moat_pg_resolve_range(w, node);
  moat_pg_touch(w, &range, MOAT_ACTION_READ, NULL);
  return range;
}

static bool has_plain_columns(const moat_pg_range *range) {
  return range->kind == MOAT_PG_RANGE_TABLE && range->table && !range->renamed;
}

/* Reads each column of `side` that the other side of a natural join has, or may have. */
static void read_shared_columns(moat_pg_walk *w, const moat_pg_level *side,
                                const moat_pg_level *other) {
  EACH_RANGE (w, range, side) {
    EACH_RANGE (w, partner, other) {
      if (!has_plain_columns(range) || !has_plain_columns(partner)) {
        moat_pg_touch_all(w, range, MOAT_ACTION_READ);
        continue;
      }
      MOAT_EACH (column, partner->table->columns) {
        read_from(w, range, column->name);
      }
    }
  }
}

/* An alias hides the names of a join's tables, and with a column list those of their columns. */
static void alias_join(moat_pg_walk *w, moat_pg_ranges *ranges, size_t first, const cJSON *alias) {
  for (size_t i = first; alias && i < ranges->count && step(w); i++) {
    moat_pg_range *range = &ranges->items[i];
    range->alias = moat_json_get_string(alias, "aliasname");
    if (moat_json_get(alias, "colnames")) {
      moat_pg_touch_all(w, range, MOAT_ACTION_READ);
      *range = (moat_pg_range){MOAT_PG_RANGE_ROWS, range->alias};
    }
  }
}

static void add_join(moat_pg_walk *w, const moat_pg_level *outer, moat_pg_ranges *ranges,
                     const cJSON *node) {
  size_t first = ranges->count;
  moat_pg_add_from_item(w, outer, ranges, moat_json_get(node, "larg"));
  const moat_pg_ranges left = *ranges;
  moat_pg_add_from_item(w, outer, ranges, moat_json_get(node, "rarg"));
  if (moat_pg_flag(node, "isNatural")) {
    const moat_pg_level sides[] = {{NULL, &left, first}, {NULL, ranges, left.count}};
    read_shared_columns(w, &sides[0], &sides[1]);
    read_shared_columns(w, &sides[1], &sides[0]);
  }
  MOAT_PG_EACH (name, node, "usingClause") {
    moat_pg_read_column(w, &(moat_pg_level){NULL, ranges, first}, moat_pg_string(name));
  }
  moat_pg_walk_rest(w, &(moat_pg_level){outer, ranges, first}, node, MOAT_PG_LIST("larg", "rarg"));
  alias_join(w, ranges, first, moat_json_get(node, "alias"));
}

void moat_pg_add_from_item(moat_pg_walk *w, const moat_pg_level *outer, moat_pg_ranges *ranges,
                           const cJSON *item) {
  const cJSON *node = item ? item->child : NULL;
  const char *type = node && node->string ? node->string : "";
  const moat_pg_level siblings = {outer, ranges, .lateral = true};
  moat_pg_range range = {MOAT_PG_RANGE_ROWS};
  if (strcmp(type, "JoinExpr") == 0) {
    add_join(w, outer, ranges, node);
    return;
  }
  if (strcmp(type, "RangeTableSample") == 0) {
    moat_pg_walk_rest(w, &siblings, node, MOAT_PG_LIST("relation"));
    moat_pg_add_from_item(w, outer, ranges, moat_json_get(node, "relation"));
    return;
  }
  if (strcmp(type, "RangeVar") == 0) {
    range = table_or_cte(w, outer, node);
  } else if (strcmp(type, "RangeSubselect") == 0) {
    moat_pg_walk_any(w, moat_pg_flag(node, "lateral") ? &siblings : outer, node);
    range = derived(w, range, node);
  } else if (moat_pg_listed(MOAT_PG_LIST("RangeFunction", "RangeTableFunc", "JsonTable"), type)) {
    moat_pg_walk_any(w, &siblings, node);
    range = derived(w, (moat_pg_range){MOAT_PG_RANGE_VALUE}, node);
  } else {
    moat_pg_not_understood(w, type);
  }
  *MOAT_PUSH(w->facts->arena, *ranges) = range;
}
