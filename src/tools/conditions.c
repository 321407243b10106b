/* The conditions of `filters`, `where` and keys, as SQL. */
#include "base/text.h"
#include "tools/loose_types.h"

typedef enum { EQUALITY, ORDER, PATTERN, MEMBERSHIP, RANGE, NULL_TEST, IDENTITY } operator_kind;

typedef struct {
  const char *sql;
  operator_kind kind;
  bool negated;
  const char *other_spellings[3];
} comparison;

static const comparison comparisons[] = {
    {"=", EQUALITY, false, {"==", "eq"}},
    {"<>", EQUALITY, true, {"!=", "ne", "neq"}},
    {"<", ORDER, false, {"lt"}},
    {"<=", ORDER, false, {"lte", "le"}},
    {">", ORDER, false, {"gt"}},
    {">=", ORDER, false, {"gte", "ge"}},
    {"LIKE", PATTERN, false},
    {"NOT LIKE", PATTERN, true},
    {"IN", MEMBERSHIP, false},
    {"NOT IN", MEMBERSHIP, true},
    {"BETWEEN", RANGE, false},
    {"NOT BETWEEN", RANGE, true},
    {"IS NULL", NULL_TEST, false},
    {"IS NOT NULL", NULL_TEST, true},
    {"IS", IDENTITY, false},
    {"IS NOT", IDENTITY, true},
};

typedef struct {
  moat_builder *builder;
  const moat_column *column;
  const comparison *op;
  const cJSON *operand;
} condition;

static const comparison *find_comparison(moat_arena *arena, const char *typed) {
  const char *name = g_strstrip(g_strdelimit(moat_arena_strdup(arena, typed), "_", ' '));
  for (const comparison *op = comparisons; op < comparisons + G_N_ELEMENTS(comparisons); op++) {
    bool same = moat_name_equal(name, op->sql);
    for (size_t i = 0; i < G_N_ELEMENTS(op->other_spellings) && op->other_spellings[i]; i++) {
      same |= moat_name_equal(name, op->other_spellings[i]);
    }
    if (same) {
      return op;
    }
  }
  return NULL;
}

static bool fail_operand(const condition *c, const char *wanted) {
  return moat_fail(c->builder->error, "to test \"%s\" with %s, give %s.",
                   moat_text_shown(c->builder->schema.arena, c->column->name), c->op->sql, wanted);
}

static bool is_in_key(const condition *c) {
  MOAT_EACH (name, c->builder->table->key) {
    if (moat_name_equal(*name, c->column->name)) {
      return true;
    }
  }
  return false;
}

/* A key must name one row, so it is never taken in two ways. */
static bool is_loose(const condition *c, const cJSON *node) {
  return moat_loose_is_ambiguous(c->builder, c->column, node) && c->op->kind != PATTERN &&
         (c->op->kind != EQUALITY || !is_in_key(c));
}

static bool put_operand(const condition *c, const char *before, const cJSON *node) {
  moat_value value;
  if (!node || cJSON_IsNull(node)) {
    return fail_operand(c, c->op->kind == EQUALITY ? "a value" : "a value other than null");
  }
  if (!moat_builder_read_value(c->builder, c->column, node, &value)) {
    return false;
  }
  /* It would be compared as text, and match nothing. */
  if (value.type == MOAT_JSON && c->column->type != MOAT_TYPE_JSON &&
      c->column->type != MOAT_TYPE_ARRAY) {
    return fail_operand(c, "a single value. For a list or a range, use where with the op in, "
                           "between, < or >");
  }
  if (is_loose(c, node)) {
    moat_loose_put_operand(c->builder, before, c->column, node, &value);
  } else {
    moat_builder_put_value(c->builder, before, c->op->kind == PATTERN ? NULL : c->column, &value);
  }
  return true;
}

static void put_null_test(const condition *c, const char *before) {
  moat_builder_put_name(c->builder, before, c->column->name);
  g_string_append(c->builder->sql, c->op->negated ? " IS NOT NULL" : " IS NULL");
}

/* A unary plus keeps the column's type from converting a loose operand again. */
static void put_column_and_operator(const condition *c) {
  bool loose = is_loose(c, c->operand);
  const cJSON *item = NULL;
  cJSON_ArrayForEach (item, c->operand) {
    loose |= is_loose(c, item);
  }
  moat_builder_put_name(c->builder, loose ? "+" : "", c->column->name);
  g_string_append_printf(c->builder->sql, " %s", c->op->sql);
}

/* A null in the list stands for IS NULL, as it does in `filters`. */
static bool put_membership(const condition *c) {
  GString *sql = g_string_append_c(c->builder->sql, '(');
  size_t count = 0;
  bool has_null = false;
  const cJSON *item = NULL;
  cJSON_ArrayForEach (item, c->operand) {
    if (cJSON_IsNull(item)) {
      has_null = true;
      continue;
    }
    if (count++ == 0) {
      put_column_and_operator(c);
    }
    if (!put_operand(c, count == 1 ? " (" : ", ", item)) {
      return false;
    }
  }
  g_string_append(sql, count > 0 ? ")" : c->op->negated ? "1 = 1" : "1 = 0");
  if (has_null) {
    put_null_test(c, c->op->negated ? " AND " : " OR ");
  }
  g_string_append_c(sql, ')');
  return true;
}

static bool put_range(const condition *c) {
  const cJSON *ends = c->operand;
  if (!cJSON_IsArray(ends) || cJSON_GetArraySize(ends) != 2) {
    return fail_operand(c, "a list of two values");
  }
  put_column_and_operator(c);
  return put_operand(c, " ", ends->child) && put_operand(c, " AND ", ends->child->next);
}

void moat_builder_start_condition(moat_builder *builder) {
  g_string_append(builder->sql, builder->conditions++ == 0 ? " WHERE " : " AND ");
}

bool moat_builder_add_condition(moat_builder *builder, const moat_column *column, const char *op,
                                const cJSON *operand) {
  condition c = {builder, column, find_comparison(builder->schema.arena, op), operand};
  if (!c.op) {
    return moat_fail(builder->error,
                     "there is no op \"%s\". Use =, !=, <, <=, >, >=, like, not like, in, not in, "
                     "between, is null or is not null.",
                     moat_text_shown(builder->schema.arena, op));
  }
  moat_builder_start_condition(builder);
  if (c.op->kind == NULL_TEST && operand && !cJSON_IsNull(operand) && !cJSON_IsTrue(operand)) {
    return fail_operand(&c, "no value");
  }
  if (c.op->kind == IDENTITY && !cJSON_IsNull(operand)) {
    return fail_operand(&c, "null. For another value, use = or !=");
  }
  if (c.op->kind == NULL_TEST || c.op->kind == IDENTITY ||
      (c.op->kind == EQUALITY && cJSON_IsNull(operand))) {
    put_null_test(&c, "");
    return true;
  }
  if (c.op->kind == MEMBERSHIP) {
    return cJSON_IsArray(operand) ? put_membership(&c) : fail_operand(&c, "a list of values");
  }
  if (c.op->kind == RANGE) {
    return put_range(&c);
  }
  put_column_and_operator(&c);
  return put_operand(&c, " ", operand);
}
