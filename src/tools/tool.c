#include "tools/tool.h"

#include "base/text.h"

#include <string.h>

bool moat_tool_schema(moat_call *call, moat_schema *schema) {
  *schema =
      (moat_schema){call->context.arena, moat_gate_catalog(call), moat_gate_dialect(call->gate)};
  return schema->catalog != NULL;
}

moat_class moat_tool_ceiling(const moat_call *call) {
  return moat_policy_ceiling(moat_gate_options(call->gate), call->mode);
}

size_t moat_tool_max_bytes(const moat_call *call) {
  return (size_t)moat_gate_options(call->gate)->max_bytes;
}

void moat_tool_suggest(moat_error *error, const char *name) {
  if (name) {
    moat_error_add(error, "Did you mean \"%s\"?", moat_text_shown(error->arena, name));
  }
}

const moat_database *moat_tool_find_database(const moat_schema *schema, const char *name,
                                             moat_error *error) {
  const moat_database *found = moat_catalog_database(schema->catalog, name);
  if (!found) {
    moat_nearest nearest = {.wanted = name};
    MOAT_EACH (database, schema->catalog->databases) {
      moat_nearest_offer(&nearest, database->name);
    }
    moat_fail(error, "there is no database \"%s\".", moat_text_shown(schema->arena, name));
    moat_tool_suggest(error, nearest.best);
    moat_error_add(error, "list_databases shows them all.");
  }
  return found;
}

/* Takes the name as it is, and failing that as SQL would write it, with its database or not. */
static const moat_table *look_up(const moat_schema *schema, const char *database,
                                 const char *name) {
  const moat_catalog *catalog = schema->catalog;
  const moat_table *table = moat_catalog_table(catalog, database, name);
  if (!table) {
    table = moat_catalog_table(catalog, database, moat_describe_bare_name(schema->arena, name));
  }
  const char *dot = strchr(name, '.');
  if (!table && !database && dot) {
    const char *home = moat_arena_copy(schema->arena, name, (size_t)(dot - name));
    table = look_up(schema, moat_describe_bare_name(schema->arena, home), dot + 1);
  }
  return table;
}

const moat_table *moat_tool_find_table(const moat_schema *schema, const char *database,
                                       const char *name, moat_error *error) {
  if (database && !moat_tool_find_database(schema, database, error)) {
    return NULL;
  }
  const moat_table *table = look_up(schema, database, name);
  const char *shown = moat_text_shown(schema->arena, name);
  if (table && table->kind == MOAT_TABLE_SHADOW) {
    moat_fail(error, "\"%s\" is the storage of the virtual table \"%s\". Use that one.", shown,
              moat_text_shown(schema->arena, table->owner ? table->owner : ""));
    return NULL;
  }
  if (!table) {
    const moat_table *nearest = moat_catalog_nearest_table(schema->catalog, name);
    moat_fail(error, "there is no table \"%s\".", shown);
    moat_tool_suggest(error, nearest ? moat_describe_label(schema, nearest) : NULL);
    moat_error_add(error, "list_tables shows them all.");
  }
  return table;
}

const moat_table *moat_tool_named_table(moat_call *call, const moat_arguments *arguments,
                                        moat_schema *schema) {
  if (!moat_tool_schema(call, schema)) {
    return NULL;
  }
  return moat_tool_find_table(schema, moat_arguments_string(arguments, MOAT_ARG_DATABASE),
                              moat_arguments_string(arguments, MOAT_ARG_TABLE),
                              &call->context.error);
}

bool moat_tool_check_readable(const moat_table *table, moat_error *error) {
  return !table->problem ||
         moat_fail(error, "the %s \"%s\" cannot be read: %s", moat_describe_kind(table),
                   moat_text_shown(error->arena, table->name), table->problem);
}
