#include "tools/loose_types.h"

#include "base/json.h"
#include "base/text.h"

#include <string.h>

static bool is_sqlite(const moat_builder *builder) {
  return builder->schema.dialect->engine == MOAT_ENGINE_SQLITE;
}

static bool spells_boolean(const cJSON *node) {
  return cJSON_IsString(node) && (moat_name_equal(node->valuestring, "true") ||
                                  moat_name_equal(node->valuestring, "false"));
}

static bool spells_number(const cJSON *node) {
  const char *text = cJSON_IsString(node) ? node->valuestring : "";
  char *end = NULL;
  g_ascii_strtod(text, &end);
  return end > text && !*end && !text[strspn(text, G_CSET_DIGITS "+-.eE")];
}

static bool holds_truths(const moat_column *column) {
  return column->type == MOAT_TYPE_BOOLEAN || column->type == MOAT_TYPE_INTEGER;
}

bool moat_loose_is_ambiguous(const moat_builder *builder, const moat_column *column,
                             const cJSON *operand) {
  bool untyped = column->type == MOAT_TYPE_ANY;
  bool computed = !*column->declared_type && builder->table->kind == MOAT_TABLE_VIEW;
  return is_sqlite(builder) &&
         ((spells_boolean(operand) && (untyped || holds_truths(column))) ||
          (spells_number(operand) && untyped) || (moat_json_is_number(operand) && computed));
}

void moat_loose_put_operand(moat_builder *builder, const char *before, const moat_column *column,
                            const cJSON *operand, const moat_value *value) {
  g_string_append(builder->sql, before);
  moat_builder_put_name(builder, "CASE typeof(", column->name);
  moat_builder_put_value(builder, ") WHEN 'text' THEN '' || ", column, value);
  moat_builder_put_value(builder, spells_boolean(operand) ? " ELSE 'true' LIKE " : " ELSE 0 + ",
                         column, value);
  g_string_append(builder->sql, " END");
}

bool moat_loose_check_assigned(const moat_builder *builder, const moat_column *column,
                               const cJSON *node) {
  return !is_sqlite(builder) || !holds_truths(column) || !spells_boolean(node) ||
         moat_fail(builder->error,
                   "SQLite would store that string in \"%s\" as text, which counts as false. Send "
                   "true or false without quotes.",
                   moat_text_shown(builder->schema.arena, column->name));
}
