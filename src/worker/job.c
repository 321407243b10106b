#include "worker/job.h"

#include "base/json.h"

#include <string.h>

static const cJSON *parse(const char *json, moat_error *error) {
  return json ? moat_json_parse(json, strlen(json), error) : NULL;
}

static bool call_tool(moat_call *call, const moat_job *job) {
  moat_error *error = &call->context.error;
  const cJSON *arguments = parse(job->arguments, error);
  call->front_status = parse(job->front_status, error);
  return error->kind == MOAT_ERROR_NONE && moat_tools_call(call, job->name, arguments);
}

static bool perform(moat_call *call, const moat_job *job, moat_answer *answer) {
  switch (job->kind) {
  case MOAT_JOB_CALL_TOOL:
    return call_tool(call, job);
  case MOAT_JOB_LIST_TOOLS:
    return moat_tools_list(call);
  case MOAT_JOB_INSTRUCTIONS:
    return moat_tools_instructions(call);
  case MOAT_JOB_LIST_RESOURCES:
    return moat_resources_list(call, job->name);
  case MOAT_JOB_LIST_TEMPLATES:
    return moat_resources_list_templates(call);
  case MOAT_JOB_READ_RESOURCE:
    return moat_resources_read(call, job->name);
  case MOAT_JOB_START:
    return moat_gate_start(call);
  case MOAT_JOB_LOOK:
    return moat_gate_catalog(call) != NULL;
  case MOAT_JOB_RECOVER:
    answer->recovered = moat_gate_recover(call, job->name);
    return true;
  }
  return false;
}

moat_answer moat_job_run(moat_call *call, const moat_job *job) {
  call->context.caller = job->caller;
  if (job->deadline) {
    call->context.deadline = job->deadline;
  }
  call->mode = MIN(call->mode, job->mode);
  call->can_confirm = job->can_confirm;
  call->approval = job->approval;

  moat_answer answer = {0};
  if (!perform(call, job, &answer)) {
    moat_fail(&call->context.error, "the call failed for no known reason.");
    answer.error = call->context.error;
    answer.outcome_unknown = call->context.outcome_unknown;
  } else if (call->question) {
    answer.question = call->question;
    answer.digest = call->digest;
  } else {
    answer.text = call->text->str;
  }
  answer.record = call->record;
  answer.schema_version = call->schema_version;
  return answer;
}

const char *moat_job_sql(moat_arena *arena, const moat_job *job) {
  moat_error error = {.arena = arena};
  const cJSON *arguments = parse(job->arguments, &error);
  const cJSON *statements = moat_json_get(arguments, "statements");
  if (!cJSON_IsArray(statements)) {
    return moat_json_get_string(arguments, "sql");
  }
  GString *joined = moat_arena_string(arena);
  for (const cJSON *statement = statements->child; statement; statement = statement->next) {
    const char *sql = moat_json_get_string(statement, "sql");
    if (sql) {
      g_string_append(g_string_append(joined, joined->len > 0 ? ";\n" : ""), sql);
    }
  }
  return joined->str;
}
