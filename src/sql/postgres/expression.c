/* Nodes inside a statement. One that is not listed here is refused. */
#include "sql/postgres/walk.h"

#include "base/text.h"

#include <stdlib.h>
#include <string.h>

void moat_pg_not_understood(moat_pg_walk *w, const char *what) {
  moat_facts_forbid(w->facts, MOAT_RULE_UNKNOWN,
                    "the statement has a part that the firewall cannot judge (%s). Write it "
                    "another way.",
                    moat_text_shown(w->facts->arena, what ? what : "unnamed"));
}

static void note_call(moat_pg_walk *w, const char *name) {
  moat_pg_function_kind kind = moat_pg_function_kind_of(name);
  bool numbers_rows = w->facts->class > MOAT_CLASS_READ || w->outline->explains;
  moat_facts_call(w->facts, name,
                  kind >= MOAT_PG_FUNCTION_SESSION                     ? MOAT_FUNCTION_FORBIDDEN
                  : kind == MOAT_PG_FUNCTION_SEQUENCE && !numbers_rows ? MOAT_FUNCTION_UNLISTED
                                                                       : MOAT_FUNCTION_SAFE);
}

void moat_pg_mention_name(moat_pg_walk *w, moat_pg_mention mention) {
  if (!mention.name) {
    return;
  }
  bool known_unsafe = mention.kind == MOAT_PG_VALUE_FIELD &&
                      moat_pg_function_kind_of(mention.name) >= MOAT_PG_FUNCTION_SEQUENCE;
  if (mention.kind == MOAT_PG_CALL || known_unsafe) {
    note_call(w, mention.name);
  }
  if (mention.kind == MOAT_PG_VALUE_FIELD && strcmp(mention.name, "current_setting") == 0) {
    w->outline->reads_settings = w->outline->asks_role = true;
  }
  *MOAT_PUSH(w->facts->arena, w->outline->mentions) = mention;
}

static void mention_dotted(moat_pg_walk *w, moat_pg_mention_kind kind, const cJSON *names) {
  moat_pg_mention_name(
      w, (moat_pg_mention){kind, moat_pg_name_part(names, 1), moat_pg_name_part(names, 0)});
}

static void note_place(moat_pg_walk *w, const cJSON *node, moat_pg_place place) {
  const cJSON *number = moat_json_get(moat_json_get(node, "ParamRef"), "number");
  if (number) {
    GHashTable **places = &w->outline->places;
    *places = *places ? *places : moat_arena_table(w->facts->arena, NULL, NULL);
    g_hash_table_insert(*places, GINT_TO_POINTER(number->valueint), GINT_TO_POINTER(place));
  }
}

void moat_pg_place_parameter(moat_pg_walk *w, const cJSON *node) {
  note_place(w, node, MOAT_PG_TYPED_PLACE);
}

static void visit_call(moat_pg_walk *w, const moat_pg_level *level, const cJSON *node) {
  const cJSON *names = moat_json_get(node, "funcname");
  const char *name = moat_pg_name_part(names, 0);
  if (g_strcmp0(name, "current_setting") == 0) {
    const char *setting = moat_pg_constant(moat_pg_first(node, "args"));
    w->outline->reads_settings |= !setting;
    moat_pg_read_setting(w->facts, setting ? setting : "");
  }
  /* Only with two arguments does it run a query. */
  bool plain_rewrite = g_strcmp0(name, "ts_rewrite") == 0 && !moat_pg_name_part(names, 1) &&
                       cJSON_GetArraySize(moat_json_get(node, "args")) == 3;
  moat_pg_walk_rest(w, level, node, plain_rewrite ? MOAT_PG_LIST("funcname") : NULL);
}

static void visit_operation(moat_pg_walk *w, const moat_pg_level *level, const cJSON *node) {
  const cJSON *names = moat_json_get(node, "name");
  const cJSON *right = moat_json_get(node, "rexpr");
  const char *name = moat_pg_name_part(names, 0);
  bool computes = name && name[0] && !name[1] && strchr("+-*/%^", name[0]);
  if (!computes && moat_json_get(moat_json_get(node, "lexpr"), "ColumnRef")) {
    moat_pg_place_parameter(w, right);
    MOAT_PG_EACH (item, moat_json_get(right, "List"), "items") {
      moat_pg_place_parameter(w, item);
    }
  }
  mention_dotted(w, MOAT_PG_OPERATOR, names);
  moat_pg_walk_any(w, level, node);
}

static void visit_indirection(moat_pg_walk *w, const moat_pg_level *level, const cJSON *node) {
  MOAT_PG_EACH (field, node, "indirection") {
    moat_pg_mention_name(w, (moat_pg_mention){MOAT_PG_VALUE_FIELD, .name = moat_pg_string(field)});
  }
  moat_pg_walk_any(w, level, node);
}

static void visit_type(moat_pg_walk *w, const moat_pg_level *level, const cJSON *node) {
  const cJSON *names = moat_json_get(node, "names");
  const char *name = moat_pg_name_part(names, 0);
  mention_dotted(w, MOAT_PG_TYPE, names);
  /* These turn numbers into the names of any objects. */
  if (name && moat_pg_listed(MOAT_PG_LIST("regclass", "regtype", "regnamespace"),
                             name + (name[0] == '_'))) {
    moat_pg_access(w->facts, (moat_access){.action = MOAT_ACTION_DESCRIBE});
    w->outline->asks_role = true;
  }
  moat_pg_walk_member(w, level, node, "typmods");
}

static void visit_cast(moat_pg_walk *w, const moat_pg_level *level, const cJSON *node) {
  const cJSON *type = moat_json_get(node, "typeName");
  const char *name = moat_pg_name_part(moat_json_get(type, "names"), 0);
  const char *text = moat_pg_constant(moat_json_get(node, "arg"));
  /* A sequence by its name, as every dump writes a serial column, tells nothing. */
  if (g_strcmp0(name, "regclass") == 0 && text && g_str_has_suffix(text, "_seq")) {
    return;
  }
  bool json = name && moat_pg_listed(MOAT_PG_LIST("json", "jsonb"), name) &&
              !moat_json_get(type, "arrayBounds");
  note_place(w, moat_json_get(node, "arg"), json ? MOAT_PG_JSON_CAST : MOAT_PG_TYPED_PLACE);
  moat_pg_walk_any(w, level, node);
}

static void visit_session_value(moat_pg_walk *w, const moat_pg_level *level, const cJSON *node) {
  const char *op = moat_json_get_string(node, "op");
  w->outline->asks_role |= !op || !moat_pg_contains(op, MOAT_PG_LIST("date", "time"));
  moat_pg_walk_any(w, level, node);
}

/* A key of an index or of a partitioning. */
static void visit_element(moat_pg_walk *w, const moat_pg_level *level, const cJSON *node) {
  moat_pg_read_column(w, level, moat_json_get_string(node, "name"));
  moat_pg_walk_any(w, level, node);
}

static void visit_parameter(moat_pg_walk *w, const moat_pg_level *level, const cJSON *node) {
  (void)level;
  const cJSON *number = moat_json_get(node, "number");
  w->outline->parameter_count = MAX(w->outline->parameter_count, number ? number->valueint : 0);
}

static void visit_leaf(moat_pg_walk *w, const moat_pg_level *level, const cJSON *node) {
  (void)w, (void)level, (void)node;
}

/* In the order of strcmp. Some exist only in later releases of libpg_query. */
static const struct node_type {
  const char *name;
  moat_pg_visitor *visit;
} node_types[] = {
    {"A_ArrayExpr", moat_pg_walk_any},
    {"A_Const", visit_leaf},
    {"A_Expr", visit_operation},
    {"A_Indices", moat_pg_walk_any},
    {"A_Indirection", visit_indirection},
    {"A_Star", visit_leaf},
    {"BitString", visit_leaf},
    {"BoolExpr", moat_pg_walk_any},
    {"Boolean", visit_leaf},
    {"BooleanTest", moat_pg_walk_any},
    {"CaseExpr", moat_pg_walk_any},
    {"CaseWhen", moat_pg_walk_any},
    {"CoalesceExpr", moat_pg_walk_any},
    {"CollateClause", moat_pg_walk_any},
    {"ColumnDef", moat_pg_walk_any},
    {"ColumnRef", moat_pg_visit_column_ref},
    {"Constraint", moat_pg_visit_constraint},
    {"DefElem", moat_pg_walk_any},
    {"DeleteStmt", moat_pg_visit_delete},
    {"Float", visit_leaf},
    {"FuncCall", visit_call},
    {"GroupingFunc", moat_pg_walk_any},
    {"GroupingSet", moat_pg_walk_any},
    {"IndexElem", visit_element},
    {"InsertStmt", moat_pg_visit_insert},
    {"Integer", visit_leaf},
    {"JsonArgument", moat_pg_walk_any},
    {"JsonArrayAgg", moat_pg_walk_any},
    {"JsonArrayConstructor", moat_pg_walk_any},
    {"JsonArrayQueryConstructor", moat_pg_walk_any},
    {"JsonFuncExpr", moat_pg_walk_any},
    {"JsonIsPredicate", moat_pg_walk_any},
    {"JsonKeyValue", moat_pg_walk_any},
    {"JsonObjectAgg", moat_pg_walk_any},
    {"JsonObjectConstructor", moat_pg_walk_any},
    {"JsonParseExpr", moat_pg_walk_any},
    {"JsonScalarExpr", moat_pg_walk_any},
    {"JsonSerializeExpr", moat_pg_walk_any},
    {"JsonTableColumn", moat_pg_walk_any},
    {"JsonValueExpr", moat_pg_walk_any},
    {"List", moat_pg_walk_any},
    {"MergeStmt", moat_pg_visit_merge},
    {"MergeSupportFunc", visit_leaf},
    {"MinMaxExpr", moat_pg_walk_any},
    {"MultiAssignRef", moat_pg_walk_any},
    {"NamedArgExpr", moat_pg_walk_any},
    {"NullTest", moat_pg_walk_any},
    {"ParamRef", visit_parameter},
    {"PartitionElem", visit_element},
    {"RangeTableFuncCol", moat_pg_walk_any},
    {"ResTarget", moat_pg_walk_any},
    {"RowExpr", moat_pg_walk_any},
    {"SQLValueFunction", visit_session_value},
    {"SelectStmt", moat_pg_visit_select},
    {"SetToDefault", visit_leaf},
    {"SortBy", moat_pg_walk_any},
    {"String", visit_leaf},
    {"SubLink", moat_pg_visit_sublink},
    {"TableLikeClause", moat_pg_visit_like},
    {"TriggerTransition", visit_leaf},
    {"TypeCast", visit_cast},
    {"TypeName", visit_type},
    {"UpdateStmt", moat_pg_visit_update},
    {"WindowDef", moat_pg_walk_any},
    {"XmlExpr", moat_pg_walk_any},
    {"XmlSerialize", moat_pg_walk_any},
};

static int compare_type(const void *name, const void *type) {
  return strcmp(name, ((const struct node_type *)type)->name);
}

static void walk_child(moat_pg_walk *w, const moat_pg_level *level, const cJSON *child) {
  const char *key = child->string ? child->string : "";
  if (g_ascii_isupper(key[0])) {
    const struct node_type *type =
        bsearch(key, node_types, G_N_ELEMENTS(node_types), sizeof *node_types, compare_type);
    if (type) {
      type->visit(w, level, child);
    } else {
      moat_pg_not_understood(w, key);
    }
  } else if (!child->child) {
    return;
  } else if (moat_pg_listed(MOAT_PG_LIST("typeName", "ofTypename"), key)) {
    visit_type(w, level, child);
  } else if (moat_pg_listed(MOAT_PG_LIST("funcname", "method"), key)) {
    mention_dotted(w, MOAT_PG_CALL, child);
  } else if (moat_pg_listed(MOAT_PG_LIST("operName", "useOp"), key)) {
    mention_dotted(w, MOAT_PG_OPERATOR, child);
  } else if (moat_json_get(child, "relname")) {
    moat_pg_not_understood(w, key); /* a table, where no visitor expects one */
  } else {
    moat_pg_walk_any(w, level, child);
  }
}

void moat_pg_walk_rest(moat_pg_walk *w, const moat_pg_level *level, const cJSON *node,
                       const char *const *handled) {
  for (const cJSON *child = node ? node->child : NULL; child; child = child->next) {
    if (!handled || !child->string || !moat_pg_listed(handled, child->string)) {
      walk_child(w, level, child);
    }
  }
}

void moat_pg_walk_any(moat_pg_walk *w, const moat_pg_level *level, const cJSON *node) {
  moat_pg_walk_rest(w, level, node, NULL);
}

void moat_pg_walk_member(moat_pg_walk *w, const moat_pg_level *level, const cJSON *node,
                         const char *key) {
  moat_pg_walk_any(w, level, moat_json_get(node, key));
}
