/* The tools that take SQL, and undo. */
#include "base/limits.h"
#include "tools/tool.h"

static bool read_statement(const moat_arguments *arguments, moat_statement *statement,
                           moat_error *error) {
  statement->sql = moat_json_text(error->arena, arguments->given[MOAT_ARG_SQL], &statement->length);
  const cJSON *params = arguments->given[MOAT_ARG_PARAMS];
  moat_value *values = MOAT_NEW_ARRAY(error->arena, moat_value, (size_t)cJSON_GetArraySize(params));
  statement->params = values;
  const cJSON *param = NULL;
  cJSON_ArrayForEach (param, params) {
    if (!moat_value_read(param, &values[statement->param_count], error)) {
      moat_error_add(error, "It is params[%zu].", statement->param_count);
      return false;
    }
    statement->param_count++;
  }
  return true;
}

static bool run_one(moat_call *call, const moat_arguments *arguments, bool reads_only) {
  moat_statement statement = {0};
  moat_request request = {
      .statements = &statement,
      .count = 1,
      .reads_only = reads_only,
      .dry_run = moat_arguments_flag(arguments, MOAT_ARG_DRY_RUN),
      .database = moat_arguments_string(arguments, MOAT_ARG_DATABASE),
      .offset = moat_arguments_number(arguments, MOAT_ARG_OFFSET),
  };
  return read_statement(arguments, &statement, &call->context.error) &&
         moat_gate_run(call, &request);
}

static bool query(moat_call *call, const moat_arguments *arguments) {
  return run_one(call, arguments, true);
}

static bool execute(moat_call *call, const moat_arguments *arguments) {
  return run_one(call, arguments, false);
}

static bool execute_batch(moat_call *call, const moat_arguments *arguments) {
  moat_error *error = &call->context.error;
  const cJSON *items = arguments->given[MOAT_ARG_STATEMENTS];
  size_t count = (size_t)cJSON_GetArraySize(items);
  if (count == 0) {
    return moat_fail(error, "\"statements\" is empty. Give one {\"sql\": …} or more.");
  }
  if (count > MOAT_MAX_BATCH_STATEMENTS) {
    return moat_refuse(error, MOAT_RULE_LIMIT,
                       "the batch has %zu statements, and the limit is %d. Split it.", count,
                       MOAT_MAX_BATCH_STATEMENTS);
  }
  moat_statement *statements = MOAT_NEW_ARRAY(error->arena, moat_statement, count);
  moat_request request = {.statements = statements,
                          .batch = true,
                          .dry_run = moat_arguments_flag(arguments, MOAT_ARG_DRY_RUN)};
  const cJSON *item = NULL;
  cJSON_ArrayForEach (item, items) {
    moat_arguments members;
    if (!moat_arguments_read_item(MOAT_ARG_STATEMENTS, item, request.count, &members, error) ||
        !read_statement(&members, &statements[request.count++], error)) {
      return false;
    }
  }
  return moat_gate_run(call, &request);
}

static bool undo(moat_call *call, const moat_arguments *arguments) {
  return moat_gate_undo(call, moat_arguments_string(arguments, MOAT_ARG_UNDO_ID));
}

const moat_tool moat_sql_tools[] = {
    {"query",
     "Run one SQL statement that only reads. If the result is cut, pass its next_offset as offset.",
     MOAT_CLASS_READ,
     MOAT_NEEDS_SQL,
     {MOAT_ARG(SQL), MOAT_ARG(PARAMS) | MOAT_ARG(OFFSET)},
     query},
    {"execute",
     "Run one SQL statement that changes the database, and see what it changed.",
     MOAT_CLASS_WRITE,
     MOAT_NEEDS_SQL,
     {MOAT_ARG(SQL), MOAT_ARG(PARAMS) | MOAT_ARG(DATABASE) | MOAT_ARG(DRY_RUN)},
     execute},
    {"execute_batch",
     "Run several SQL statements in one transaction: all are kept, or none.",
     MOAT_CLASS_WRITE,
     MOAT_NEEDS_SQL | MOAT_NEEDS_TRANSACTIONS,
     {MOAT_ARG(STATEMENTS), MOAT_ARG(DRY_RUN)},
     execute_batch},
    {"undo",
     "Revert the change that returned this undo_id, unless its rows have changed since.",
     MOAT_CLASS_WRITE,
     MOAT_NEEDS_UNDO,
     {MOAT_ARG(UNDO_ID)},
     undo},
    {0},
};
