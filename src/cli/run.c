/* sqlmoat sql and sqlmoat undo. */
#include "cli/commands.h"
#include "cli/display.h"
#include "gate/gate.h"
#include "gate/page.h"

#include <stdio.h>

typedef bool action(moat_call *call, const void *operand);

static int perform(const moat_options *options, action *act, const void *operand) {
  moat_arena *arena = moat_arena_new();
  moat_error error = {.arena = arena};
  moat_gate *gate = moat_gate_new(options, &error);
  moat_call call;
  int status = MOAT_EXIT_OK;
  if (gate) {
    moat_call_init(&call, gate, arena, moat_arena_string(arena));
  }
  if (!gate || !moat_gate_start(&call)) {
    status = moat_cli_complain(gate ? &call.context.error : &error);
  } else if (act(&call, operand)) {
    moat_display_result(call.text);
  } else {
    fprintf(stderr, "%s\n", moat_error_text(&call.context.error));
    status = MOAT_EXIT_REFUSED;
  }
  moat_arena_free(arena);
  moat_gate_free(gate);
  return status;
}

static bool run_sql(moat_call *call, const void *operand) {
  const GString *sql = operand;
  return moat_gate_run(call, &(moat_request){&(moat_statement){sql->str, sql->len}, 1});
}

static bool revert(moat_call *call, const void *undo_id) {
  return moat_gate_undo(call, undo_id);
}

static bool purge(moat_call *call, const void *unused) {
  (void)unused;
  return moat_gate_purge(call) && puts("The journal is erased.") >= 0;
}

static bool list_history(moat_call *call, const void *unused) {
  (void)unused;
  const moat_options *options = moat_gate_options(call->gate);
  moat_page page;
  moat_page_start(&page, g_string_append_c(call->text, '{'), 0, options->max_rows,
                  options->max_bytes);
  if (!moat_gate_report(call, MOAT_REPORT_UNDO_HISTORY, &page.sink)) {
    return false;
  }
  moat_page_finish(&page, false);
  g_string_append_c(call->text, '}');
  return true;
}

int moat_command_sql(const moat_options *options, const GString *sql) {
  return perform(options, run_sql, sql);
}

int moat_command_undo(const moat_options *options, const char *undo_id) {
  return perform(options, undo_id ? revert : options->purge ? purge : list_history, undo_id);
}
