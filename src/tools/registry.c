/* Which tools there are, which of them a caller is offered, and the way to each. */
#include "base/json_writer.h"
#include "base/text.h"
#include "tools/tool.h"

#include <string.h>

enum { MAX_INSTRUCTION_BYTES = 2000 };

static const moat_tool *const families[] = {moat_sql_tools, moat_schema_tools, NULL};

#define EACH_TOOL(tool)                                              \
  for (const moat_tool *const *family = families; *family; family++) \
    for (const moat_tool *(tool) = *family; (tool)->name; (tool)++)

static const moat_tool *find_built_in(const char *name) {
  EACH_TOOL (tool) {
    if (strcmp(tool->name, name) == 0) {
      return tool;
    }
  }
  return NULL;
}

moat_lane moat_tools_lane(const char *name) {
  const moat_tool *tool = find_built_in(name);
  return tool && tool->class > MOAT_CLASS_READ ? MOAT_LANE_WRITE : MOAT_LANE_READ;
}

bool moat_tools_list(moat_call *call) {
  GString *out = g_string_append_c(call->text, '[');
  EACH_TOOL (tool) {
    if (tool->class <= moat_tool_ceiling(call)) {
      moat_json_put_comma(out);
      g_string_append_c(out, '{');
      moat_json_add_string(out, "name", tool->name);
      moat_json_add_string(out, "description", tool->description);
      moat_json_put_key(out, "inputSchema");
      moat_arguments_put_schema(out, tool->signature, NULL, NULL);
      g_string_append_c(out, '}');
    }
  }
  g_string_append_c(out, ']');
  return true;
}

bool moat_tools_call(moat_call *call, const char *name, const cJSON *arguments) {
  moat_error *error = &call->context.error;
  const moat_tool *tool = find_built_in(name);
  moat_arguments checked;
  if (!tool) {
    return moat_error_set(error, MOAT_ERROR_NOT_FOUND, NULL, "there is no tool \"%s\"",
                          moat_text_shown(error->arena, name));
  }
  if ((tool->needs & MOAT_NEEDS_SQL) && moat_gate_options(call->gate)->no_sql) {
    return moat_refuse(error, MOAT_RULE_NO_SQL, "the owner has set --no-sql.");
  }
  return moat_arguments_read(arguments, tool->signature, name, &checked, error) &&
         tool->call(call, &checked);
}

bool moat_tools_instructions(moat_call *call) {
  moat_schema schema;
  if (!moat_tool_schema(call, &schema)) {
    return false;
  }
  moat_describe_digest(call->text, &schema, MAX_INSTRUCTION_BYTES);
  return true;
}
