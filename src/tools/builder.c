#include "tools/builder.h"

#include "base/text.h"

#include <math.h>
#include <string.h>

enum { MAX_RESULT_COLUMNS = 2000 }; /* SQLite's */

bool moat_builder_start(moat_builder *builder, moat_call *call, const moat_schema *schema,
                        const moat_table *table) {
  *builder = (moat_builder){.call = call,
                            .error = &call->context.error,
                            .schema = *schema,
                            .table = table,
                            .rowid = moat_describe_rowid(table),
                            .sql = moat_arena_string(schema->arena)};
  return moat_tool_check_readable(table, builder->error);
}

void moat_builder_next(moat_builder *builder) {
  *MOAT_PUSH(builder->schema.arena, builder->finished) = (moat_statement){
      builder->sql->str, builder->sql->len, builder->params.items, builder->params.count};
  builder->sql = moat_arena_string(builder->schema.arena);
  memset(&builder->params, 0, sizeof builder->params);
  builder->conditions = 0;
}

bool moat_builder_run(moat_builder *builder, moat_request request) {
  moat_builder_next(builder);
  request.statements = builder->finished.items;
  request.count = builder->finished.count;
  return moat_gate_run(builder->call, &request);
}

static const moat_column *look_up(moat_builder *builder, const char *name) {
  const moat_catalog *catalog = builder->schema.catalog;
  const char *rowid = builder->rowid.name;
  return rowid && moat_catalog_same_name(catalog, rowid, name)
             ? &builder->rowid
             : moat_catalog_column(catalog, builder->table, name);
}

const moat_column *moat_builder_find_column(moat_builder *builder, const char *name) {
  const moat_column *column = look_up(builder, name);
  return column ? column : look_up(builder, moat_describe_bare_name(builder->schema.arena, name));
}

const moat_column *moat_builder_column(moat_builder *builder, const char *name) {
  moat_arena *arena = builder->schema.arena;
  const moat_column *column = moat_builder_find_column(builder, name);
  if (!column) {
    moat_fail(builder->error, "\"%s\" has no column \"%s\".",
              moat_text_shown(arena, builder->table->name), moat_text_shown(arena, name));
    moat_tool_suggest(builder->error, moat_catalog_nearest_column(builder->table, name));
    moat_error_add(builder->error, "describe_table shows them all.");
  }
  return column;
}

bool moat_builder_read_value(moat_builder *builder, const moat_column *column, const cJSON *node,
                             moat_value *value) {
  if (!moat_value_read(node, value, builder->error)) {
    moat_error_add(builder->error, "It is the value for \"%s\".",
                   moat_text_shown(builder->schema.arena, column->name));
    return false;
  }
  if (builder->schema.dialect->engine == MOAT_ENGINE_CLICKHOUSE && value->type != MOAT_NULL &&
      value->type != MOAT_TEXT && g_str_has_prefix(column->declared_type, "Dynamic")) {
    return moat_fail(builder->error,
                     "\"%s\" is Dynamic, and these tools would take the value for a string. Send a "
                     "string, or use SQL.",
                     moat_text_shown(builder->schema.arena, column->name));
  }
  /* JSON has one kind of number, and some clients write 1 as 1.0. */
  if (column->type == MOAT_TYPE_INTEGER && value->type == MOAT_REAL && fabs(value->real) < 0x1p53 &&
      value->real == floor(value->real) && g_str_has_suffix(value->bytes, ".0")) {
    *value = moat_value_integer((int64_t)value->real);
  }
  return true;
}

void moat_builder_put_name(moat_builder *builder, const char *before, const char *name) {
  builder->schema.dialect->put_name(g_string_append(builder->sql, before), name);
}

void moat_builder_put_table(moat_builder *builder, const char *before) {
  moat_builder_put_name(builder, before, builder->table->database);
  moat_builder_put_name(builder, ".", builder->table->name);
}

void moat_builder_put_output(moat_builder *builder, const char *before, const moat_column *column) {
  moat_builder_put_name(builder, before, column->name);
  if (column == &builder->rowid) { /* SQLite would call it "rowid" even where a column is */
    moat_builder_put_name(builder, " AS ", column->name);
  }
}

bool moat_builder_put_outputs(moat_builder *builder, const char *before, moat_output_writer *put) {
  const moat_table *table = builder->table;
  size_t start = builder->sql->len;
  if (table->key.count == 0 && builder->rowid.name && table->columns.count < MAX_RESULT_COLUMNS) {
    put(builder, before, &builder->rowid);
  }
  MOAT_EACH (column, table->columns) {
    if (!column->implicit) {
      put(builder, builder->sql->len > start ? ", " : before, column);
    }
  }
  return builder->sql->len > start;
}

void moat_builder_put_value(moat_builder *builder, const char *before, const moat_column *column,
                            const moat_value *value) {
  *MOAT_PUSH(builder->schema.arena, builder->params) = *value;
  builder->schema.dialect->put_parameter(g_string_append(builder->sql, before),
                                         builder->params.count, column);
}
