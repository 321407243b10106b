/* The schema prompt: what the caller may do, then as much of the schema as fits. */
#include "tools/tool.h"

enum { MAX_INSTRUCTION_BYTES = 2000 };

void moat_tool_put_permissions(GString *out, const moat_call *call) {
  const moat_options *options = moat_gate_options(call->gate);
  moat_class ceiling = moat_tool_ceiling(call);
  g_string_append_printf(out, "The mode is %s: ", moat_mode_name(call->mode));
  if (ceiling == MOAT_CLASS_READ) {
    g_string_append(out, "every change is refused.");
    return;
  }
  g_string_append(out, ceiling == MOAT_CLASS_WRITE
                           ? "deleting, dropping and updating with no WHERE are refused."
                           : "data can be changed and deleted; preview with dry_run.");
  g_string_append(out, options->no_ddl ? " The schema cannot be changed." : "");
  g_string_append(out, options->dry_run ? " Every change is only previewed." : "");
}

bool moat_tools_instructions(moat_call *call) {
  const moat_options *options = moat_gate_options(call->gate);
  GString *out = call->text;
  size_t end = out->len + MAX_INSTRUCTION_BYTES;
  moat_schema schema;
  if (!moat_tool_schema(call, &schema)) {
    return false;
  }
  g_string_append_printf(out, "A %s database behind a SQL firewall. ", schema.dialect->title);
  moat_tool_put_permissions(out, call);
  g_string_append(out, options->no_sql
                           ? " SQL is not accepted; use the listed tools."
                           : " Send one statement a call, and put text in 'single quotes'.");
  g_string_append(out, " search_schema finds names and joins.\n");
  moat_describe_digest(out, &schema, end - out->len);
  return true;
}
