/* SELECT, INSERT, UPDATE, DELETE and MERGE, wherever they stand. */
#include "base/text.h"
#include "sql/postgres/walk.h"

static void name_cte(moat_pg_walk *w, GHashTable *ctes, const cJSON *item) {
  const cJSON *cte = moat_json_get(item, "CommonTableExpr");
  const char *name = moat_json_get_string(cte, "ctename");
  if (name && !g_hash_table_contains(ctes, name)) {
    g_hash_table_insert(ctes, (char *)name,
                        moat_pg_result_names(w, moat_json_get(cte, "ctequery"),
                                             moat_pg_first(cte, "aliascolnames")));
  }
}

/* Walks a statement's WITH, and gives the level that offers its names. */
static moat_pg_level walk_with(moat_pg_walk *w, const moat_pg_level *outer, const cJSON *node) {
  const cJSON *with = moat_json_get(node, "withClause");
  moat_pg_level level = {outer, .ctes = with ? moat_text_table(w->facts->arena) : NULL};
  if (moat_pg_flag(with, "recursive")) {
    MOAT_PG_EACH (item, with, "ctes") {
      name_cte(w, level.ctes, item);
    }
  }
  MOAT_PG_EACH (item, with, "ctes") {
    moat_pg_walk_member(w, &level, item, "CommonTableExpr");
    name_cte(w, level.ctes, item);
  }
  return level;
}

static void add_from_list(moat_pg_walk *w, const moat_pg_level *outer, moat_pg_ranges *ranges,
                          const cJSON *node, const char *key) {
  MOAT_PG_EACH (item, node, key) {
    moat_pg_add_from_item(w, outer, ranges, item);
  }
}

/* In ORDER BY, a bare name means the result column of that name before any other. */
static void walk_order(moat_pg_walk *w, const moat_pg_level *level, const cJSON *select) {
  GHashTable *results = NULL;
  MOAT_PG_EACH (target, moat_json_get(select, "sortClause") ? select : NULL, "targetList") {
    const char *name = moat_json_get_string(moat_json_get(target, "ResTarget"), "name");
    if (name) {
      results = results ? results : moat_text_table(w->facts->arena);
      g_hash_table_add(results, (char *)name);
    }
  }
  MOAT_PG_EACH (item, select, "sortClause") {
    const cJSON *sort = moat_json_get(item, "SortBy");
    const cJSON *field =
        moat_pg_first(moat_json_get(moat_json_get(sort, "node"), "ColumnRef"), "fields");
    const char *name = field && !field->next ? moat_pg_string(field) : NULL;
    bool is_result = name && results && g_hash_table_contains(results, name);
    moat_pg_walk_rest(w, level, sort, is_result ? MOAT_PG_LIST("node") : NULL);
  }
}

/* Whether the result is `*` alone, and no clause can refer to its columns by their numbers. */
static bool is_bare_star(const cJSON *select) {
  const cJSON *target = moat_pg_first(select, "targetList");
  const cJSON *value = moat_json_get(moat_json_get(target, "ResTarget"), "val");
  return moat_json_get(moat_pg_first(moat_json_get(value, "ColumnRef"), "fields"), "A_Star") &&
         !target->next && !moat_json_get(select, "groupClause") &&
         !moat_json_get(select, "sortClause") && !moat_json_get(select, "distinctClause");
}

static void walk_select(moat_pg_walk *w, const moat_pg_level *level, const cJSON *node,
                        bool reads_results) {
  const cJSON *into = moat_json_get(node, "intoClause");
  if (into) {
    moat_pg_raise(w, MOAT_CLASS_WRITE, "SELECT INTO makes a table");
    moat_pg_create(w, moat_json_get(into, "rel"));
  }
  if (moat_json_get(node, "lockingClause")) {
    moat_pg_raise(w, MOAT_CLASS_WRITE, "FOR UPDATE and FOR SHARE lock rows");
  }
  const moat_pg_level with = walk_with(w, level, node);
  if (moat_json_get(node, "larg")) {
    moat_pg_visit_select(w, &with, moat_json_get(node, "larg"));
    moat_pg_visit_select(w, &with, moat_json_get(node, "rarg"));
  }
  moat_pg_ranges ranges = {0};
  add_from_list(w, &with, &ranges, node, "fromClause");
  const moat_pg_level own = {&with, &ranges};
  walk_order(w, &own, node);
  moat_pg_walk_rest(w, &own, node,
                    MOAT_PG_LIST("intoClause", "lockingClause", "withClause", "larg", "rarg",
                                 "fromClause", "sortClause", reads_results ? NULL : "targetList"));
}

void moat_pg_visit_select(moat_pg_walk *w, const moat_pg_level *level, const cJSON *node) {
  walk_select(w, level, node, true);
}

void moat_pg_visit_sublink(moat_pg_walk *w, const moat_pg_level *level, const cJSON *node) {
  const cJSON *select = moat_json_get(moat_json_get(node, "subselect"), "SelectStmt");
  if (moat_pg_has(node, "subLinkType", "EXISTS_SUBLINK") && is_bare_star(select)) {
    walk_select(w, level, select, false);
  } else {
    moat_pg_walk_any(w, level, node);
  }
}

/* A statement that changes the rows of one table. */
typedef struct {
  moat_pg_level with;
  moat_pg_range target;
  moat_pg_ranges ranges;
  moat_pg_level level;
} change;

/* `from` names the member that lists the other tables. */
static void start_change(moat_pg_walk *w, const moat_pg_level *outer, const cJSON *node,
                         const char *from, change *c) {
  *c = (change){walk_with(w, outer, node),
                moat_pg_resolve_range(w, moat_json_get(node, "relation"))};
  *MOAT_PUSH(w->facts->arena, c->ranges) = c->target;
  add_from_list(w, &c->with, &c->ranges, node, from);
  c->level = (moat_pg_level){&c->with, &c->ranges};
}

/* The target under other names, in a level between the statement's and the outer ones. */
static moat_pg_level offer_target_as(moat_pg_walk *w, const change *c, const char *const *aliases) {
  moat_pg_ranges *ranges = MOAT_NEW(w->facts->arena, moat_pg_ranges);
  for (; *aliases; aliases++) {
    moat_pg_range *range = MOAT_PUSH(w->facts->arena, *ranges);
    *range = c->target;
    range->alias = *aliases;
  }
  return (moat_pg_level){&c->with, ranges, .lateral = true};
}

/* A server newer than the parser takes `old` and `new` there. */
static void walk_returning(moat_pg_walk *w, const change *c, const cJSON *node) {
  const cJSON *list = moat_json_get(node, "returningList");
  list = list ? list : moat_json_get(node, "returningClause");
  if (list) {
    const moat_pg_level versions = offer_target_as(w, c, MOAT_PG_LIST("old", "new"));
    moat_pg_walk_any(w, &(moat_pg_level){&versions, &c->ranges}, list);
  }
}

/* Walks a list of columns that get values, which may be among them. */
static void assign(moat_pg_walk *w, const moat_pg_level *level, const change *c, moat_action action,
                   const cJSON *first) {
  for (const cJSON *item = first; item; item = item->next) {
    const cJSON *target = moat_json_get(item, "ResTarget");
    moat_pg_touch(w, &c->target, action, moat_json_get_string(target, "name"));
    moat_pg_place_parameter(w, moat_json_get(target, "val"));
    moat_pg_walk_any(w, level, item);
  }
}

static void insert_columns(moat_pg_walk *w, const change *c, const cJSON *first, bool has_values) {
  if (!first && has_values) {
    moat_pg_touch_all(w, &c->target, MOAT_ACTION_INSERT);
  } else {
    moat_pg_touch(w, &c->target, MOAT_ACTION_INSERT, NULL);
  }
  assign(w, &c->level, c, MOAT_ACTION_INSERT, first);
}

static void place_values(moat_pg_walk *w, const cJSON *list, const char *key) {
  MOAT_PG_EACH (value, list, key) {
    moat_pg_place_parameter(w, value);
  }
}

void moat_pg_visit_insert(moat_pg_walk *w, const moat_pg_level *level, const cJSON *node) {
  moat_pg_raise(w, MOAT_CLASS_WRITE, "INSERT adds rows");
  change c;
  start_change(w, level, node, "fromClause", &c);
  const cJSON *source = moat_json_get(node, "selectStmt");
  insert_columns(w, &c, moat_pg_first(node, "cols"), source);
  MOAT_PG_EACH (row, moat_json_get(source, "SelectStmt"), "valuesLists") {
    place_values(w, moat_json_get(row, "List"), "items");
  }
  moat_pg_walk_rest(
      w, &c.with, node,
      MOAT_PG_LIST("withClause", "relation", "cols", "onConflictClause", "returning*"));
  const cJSON *conflict = moat_json_get(node, "onConflictClause");
  if (conflict) {
    const moat_pg_level excluded = offer_target_as(w, &c, MOAT_PG_LIST("excluded"));
    const moat_pg_level both = {&excluded, &c.ranges};
    assign(w, &both, &c, MOAT_ACTION_UPDATE, moat_pg_first(conflict, "targetList"));
    moat_pg_walk_rest(w, &both, conflict, MOAT_PG_LIST("targetList"));
  }
  walk_returning(w, &c, node);
}

static bool names_a_column(moat_pg_walk *w, const change *c, const cJSON *node, const char *key) {
  size_t before = w->column_references;
  moat_pg_walk_member(w, &c->level, node, key);
  return w->column_references > before;
}

void moat_pg_visit_update(moat_pg_walk *w, const moat_pg_level *level, const cJSON *node) {
  moat_pg_raise(w, MOAT_CLASS_WRITE, "UPDATE changes rows");
  change c;
  start_change(w, level, node, "fromClause", &c);
  assign(w, &c.level, &c, MOAT_ACTION_UPDATE, moat_pg_first(node, "targetList"));
  if (!names_a_column(w, &c, node, "whereClause")) {
    moat_pg_raise(w, MOAT_CLASS_DESTRUCTIVE,
                  "an UPDATE with no WHERE on a column changes every row");
  }
  walk_returning(w, &c, node);
  moat_pg_walk_rest(w, &c.level, node,
                    MOAT_PG_LIST("withClause", "relation", "fromClause", "targetList",
                                 "whereClause", "returning*"));
}

void moat_pg_visit_delete(moat_pg_walk *w, const moat_pg_level *level, const cJSON *node) {
  moat_pg_raise(w, MOAT_CLASS_DESTRUCTIVE, "DELETE removes rows");
  change c;
  start_change(w, level, node, "usingClause", &c);
  moat_pg_touch(w, &c.target, MOAT_ACTION_DELETE, NULL);
  walk_returning(w, &c, node);
  moat_pg_walk_rest(w, &c.level, node,
                    MOAT_PG_LIST("withClause", "relation", "usingClause", "returning*"));
}

static void walk_merge_action(moat_pg_walk *w, const change *c, const cJSON *when, bool selective) {
  selective |= names_a_column(w, c, when, "condition");
  if (moat_pg_has(when, "commandType", "CMD_INSERT")) {
    insert_columns(w, c, moat_pg_first(when, "targetList"), moat_json_get(when, "values"));
    place_values(w, when, "values");
  } else if (moat_pg_has(when, "commandType", "CMD_UPDATE")) {
    assign(w, &c->level, c, MOAT_ACTION_UPDATE, moat_pg_first(when, "targetList"));
    if (!selective) {
      moat_pg_raise(w, MOAT_CLASS_DESTRUCTIVE, "a MERGE on no column changes every row");
    }
  } else if (!moat_pg_has(when, "commandType", "CMD_NOTHING")) {
    moat_pg_raise(w, MOAT_CLASS_DESTRUCTIVE, "this MERGE removes rows");
    moat_pg_touch(w, &c->target, MOAT_ACTION_DELETE, NULL);
  }
  moat_pg_walk_rest(w, &c->level, when, MOAT_PG_LIST("condition", "targetList"));
}

void moat_pg_visit_merge(moat_pg_walk *w, const moat_pg_level *level, const cJSON *node) {
  moat_pg_raise(w, MOAT_CLASS_WRITE, "MERGE changes rows");
  change c;
  start_change(w, level, node, "fromClause", &c);
  moat_pg_touch(w, &c.target, MOAT_ACTION_READ, NULL);
  moat_pg_add_from_item(w, &c.with, &c.ranges, moat_json_get(node, "sourceRelation"));
  c.level.lateral = true; /* an action sees only the sides that have a row */
  bool selective = names_a_column(w, &c, node, "joinCondition");
  MOAT_PG_EACH (item, node, "mergeWhenClauses") {
    walk_merge_action(w, &c, moat_json_get(item, "MergeWhenClause"), selective);
  }
  walk_returning(w, &c, node);
  moat_pg_walk_rest(w, &c.level, node,
                    MOAT_PG_LIST("withClause", "relation", "sourceRelation", "joinCondition",
                                 "mergeWhenClauses", "returning*"));
}
