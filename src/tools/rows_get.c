/* get_rows and get_<table>. */
#include "tools/rows.h"

#include <string.h>

typedef struct {
  moat_builder *builder;
  GHashTable *used; /* columns */
} ordering;

static bool put_selection(moat_builder *builder, const cJSON *names) {
  if (!names || !names->child) {
    return moat_builder_put_outputs(builder, "SELECT ", moat_builder_put_output) ||
           moat_fail(builder->error, "the table has no columns to show.");
  }
  const cJSON *name = NULL;
  cJSON_ArrayForEach (name, names) {
    const moat_column *column = moat_builder_column(builder, name->valuestring);
    if (!column) {
      return false;
    }
    moat_builder_put_output(builder, name == names->child ? "SELECT " : ", ", column);
  }
  return true;
}

static bool put_conditions(moat_builder *builder, const moat_arguments *arguments) {
  const cJSON *item = NULL;
  cJSON_ArrayForEach (item, arguments->given[MOAT_ARG_FILTERS]) {
    const moat_column *column = moat_builder_column(builder, item->string);
    if (!column || !moat_builder_add_condition(builder, column, "=", item)) {
      return false;
    }
  }
  size_t index = 0;
  cJSON_ArrayForEach (item, arguments->given[MOAT_ARG_WHERE]) {
    moat_arguments parts;
    if (!moat_arguments_read_item(MOAT_ARG_WHERE, item, index++, &parts, builder->error)) {
      return false;
    }
    const moat_column *column =
        moat_builder_column(builder, moat_arguments_string(&parts, MOAT_ARG_COLUMN));
    if (!column ||
        !moat_builder_add_condition(builder, column, moat_arguments_string(&parts, MOAT_ARG_OP),
                                    parts.given[MOAT_ARG_VALUE])) {
      return false;
    }
  }
  return true;
}

static void order_by(ordering *order, const moat_column *column, const char *before,
                     const char *after) {
  bool first = g_hash_table_size(order->used) == 0;
  if (column && g_hash_table_add(order->used, (moat_column *)column)) {
    g_string_append(order->builder->sql, first ? " ORDER BY " : ", ");
    moat_builder_put_name(order->builder, before, column->name);
    g_string_append(order->builder->sql, after);
  }
}

/* "name", "name desc" or "-name". A column whose own name reads like that comes first. */
static bool put_term(ordering *order, char *term) {
  bool descending = false;
  if (!moat_builder_find_column(order->builder, term)) {
    char *space = strrchr(g_strstrip(term), ' ');
    descending = space && g_ascii_strcasecmp(space, " desc") == 0;
    if (space && (descending || g_ascii_strcasecmp(space, " asc") == 0)) {
      *space = '\0';
    } else if (term[0] == '-') {
      descending = true;
      term++;
    }
  }
  const moat_column *column = moat_builder_column(order->builder, term);
  order_by(order, column, "", descending ? " DESC" : "");
  return column != NULL;
}

/* One string may hold several terms, with commas between them. */
static bool put_terms(ordering *order, const char *text) {
  moat_error *error = order->builder->error;
  if (!text[strspn(text, " ")] || put_term(order, moat_arena_strdup(error->arena, text))) {
    return true;
  }
  if (!strchr(text, ',')) {
    return false;
  }
  moat_error_clear(error);
  char *rest = moat_arena_strdup(error->arena, text);
  while (rest) {
    if (!put_term(order, strsep(&rest, ","))) {
      return false;
    }
  }
  return true;
}

/* Where no key tells rows apart, all their columns do. Some types have no order but as text. */
static void order_by_everything(ordering *order) {
  bool postgres = order->builder->schema.dialect->engine == MOAT_ENGINE_POSTGRES;
  MOAT_EACH (column, order->builder->table->columns) {
    moat_type type = column->type;
    bool numeric = type == MOAT_TYPE_INTEGER || type == MOAT_TYPE_REAL || type == MOAT_TYPE_DECIMAL;
    if (column->implicit) {
      continue;
    }
    if (numeric || (type == MOAT_TYPE_TEXT && !postgres)) {
      order_by(order, column, "", "");
    } else {
      order_by(order, column, postgres ? "CAST(" : "toString(", postgres ? " AS text)" : ")");
    }
  }
}

/* Ends the order so that no two rows tie, and pages neither overlap nor miss rows. */
static void break_ties(ordering *order) {
  moat_builder *builder = order->builder;
  const moat_backend_type *engine = moat_gate_engine(builder->call->gate);
  bool unique = engine->unique_keys && builder->table->key.count > 0;
  MOAT_EACH (name, builder->table->key) {
    const moat_column *column = moat_catalog_column(builder->schema.catalog, builder->table, *name);
    unique &= column && (column->not_null || column->automatic);
    order_by(order, column, "", "");
  }
  if (!unique && builder->rowid.name) {
    order_by(order, &builder->rowid, "", "");
  } else if (!unique && !engine->stable_order) {
    order_by_everything(order);
  }
}

static bool put_order(moat_builder *builder, const cJSON *terms) {
  ordering order = {builder, moat_arena_table(builder->schema.arena, NULL, NULL)};
  if (cJSON_IsString(terms) && !put_terms(&order, terms->valuestring)) {
    return false;
  }
  const cJSON *term = NULL;
  cJSON_ArrayForEach (term, terms) {
    if (!put_terms(&order, term->valuestring)) {
      return false;
    }
  }
  break_ties(&order);
  return true;
}

bool moat_rows_get(moat_builder *builder, const moat_arguments *arguments) {
  if (!put_selection(builder, arguments->given[MOAT_ARG_COLUMNS])) {
    return false;
  }
  moat_builder_put_table(builder, " FROM ");
  if (!put_conditions(builder, arguments) ||
      !put_order(builder, arguments->given[MOAT_ARG_ORDER_BY])) {
    return false;
  }
  uint64_t cap = (uint64_t)moat_gate_options(builder->call->gate)->max_rows;
  uint64_t limit = moat_arguments_number(arguments, MOAT_ARG_LIMIT);
  moat_request request = {.reads_only = true,
                          .limit = limit > 0 ? MIN(limit, cap) : cap,
                          .offset = moat_arguments_number(arguments, MOAT_ARG_OFFSET),
                          .offset_in_sql = true};
  /* The row after the page tells whether there are more. */
  g_string_append_printf(builder->sql, " LIMIT %" G_GUINT64_FORMAT, request.limit + 1);
  if (request.offset > 0) {
    g_string_append_printf(builder->sql, " OFFSET %" G_GUINT64_FORMAT, request.offset);
  }
  return moat_builder_run(builder, request);
}
