/* sqlmoat sql and sqlmoat undo. */
#include "base/json_writer.h"
#include "cli/commands.h"
#include "cli/display.h"
#include "gate/gate.h"
#include "gate/page.h"
#include "transport/serve.h"

#include <stdio.h>

/* Prints the result, or why there is none, and frees the error's arena. */
static int conclude(bool started, const GString *text, moat_error *error) {
  int status = MOAT_EXIT_OK;
  if (!started) {
    status = moat_cli_complain(error);
  } else if (error->kind != MOAT_ERROR_NONE) {
    fprintf(stderr, "%s\n", moat_error_text(error));
    status = MOAT_EXIT_REFUSED;
  } else {
    moat_display_result(text);
  }
  moat_arena_free(error->arena);
  return status;
}

static int call_tool(const moat_options *options, const char *tool, const char *key,
                     const GString *value) {
  moat_error error = {.arena = moat_arena_new()};
  GString *text = moat_arena_string(error.arena);
  /* JSON would carry a replacement character in place of a bad byte. */
  if (!g_utf8_validate_len(value->str, value->len, NULL)) {
    moat_refuse(&error, MOAT_RULE_SYNTAX, "the %s has a NUL, or is not valid UTF-8.", key);
    return conclude(true, text, &error);
  }
  GString *arguments = g_string_append_c(moat_arena_string(error.arena), '{');
  moat_json_add_string(arguments, key, value->str);
  g_string_append_c(arguments, '}');
  return conclude(moat_serve_one_call(options, tool, arguments->str, text, &error), text, &error);
}

int moat_command_sql(const moat_options *options, const GString *sql) {
  return call_tool(options, "execute", "sql", sql);
}

static void list_history(moat_call *call) {
  const moat_options *options = moat_gate_options(call->gate);
  moat_page page;
  moat_page_start(&page, g_string_append_c(call->text, '{'), 0, options->max_rows, G_MAXINT32);
  moat_gate_report(call, MOAT_REPORT_UNDO_HISTORY, &page.sink);
  moat_page_finish(&page, false);
  g_string_append_c(call->text, '}');
}

static int open_journal(const moat_options *options) {
  moat_error error = {.arena = moat_arena_new()};
  moat_gate *gate = moat_gate_new(options, &error);
  if (!gate) {
    return conclude(false, NULL, &error);
  }
  moat_call call;
  moat_call_init(&call, gate, error.arena, moat_arena_string(error.arena));
  /* Deleted rows must be erasable after the database itself is gone. */
  bool started = options->purge || moat_gate_start(&call);
  if (options->purge && moat_gate_purge(&call)) {
    puts("The journal is erased.");
  } else if (started && !options->purge) {
    list_history(&call);
  }
  int status = conclude(started, call.text, &call.context.error);
  moat_gate_free(gate);
  return status;
}

int moat_command_undo(const moat_options *options, const char *undo_id) {
  if (!undo_id) {
    return open_journal(options);
  }
  g_autoptr(GString) id = g_string_new(undo_id);
  return call_tool(options, "undo", "undo_id", id);
}
