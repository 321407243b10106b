/* tools/call, from the request to the reply. */
#include "mcp/request.h"

void moat_tool_call_log(const moat_pending *request, const moat_answer *answer) {
  moat_mcp_host *host = request->mcp->host;
  if (host->log) {
    host->log(host, &request->task.job, answer, g_get_monotonic_time() - request->received);
  }
}

/* Returns false if the arguments are there and are no object. */
static bool read_job(moat_job *job, const moat_message *message) {
  const cJSON *arguments = moat_json_get(message->params, "arguments");
  job->name = g_strdup(moat_json_get_string(message->params, "name"));
  job->arguments = cJSON_IsObject(arguments) ? moat_json_copy(arguments) : NULL;
  return job->arguments || !arguments || cJSON_IsNull(arguments);
}

void moat_tool_call_log_invalid(moat_pending *request, const moat_message *message) {
  if (g_strcmp0(message->method, "tools/call") == 0) {
    read_job(&request->task.job, message);
    moat_tool_call_log(request, &(moat_answer){.error.kind = MOAT_ERROR_FAILED});
  }
}

void moat_tool_call_end(moat_pending *request, const moat_answer *answer) {
  moat_tool_call_log(request, answer);
  if (answer->error.kind == MOAT_ERROR_NOT_FOUND) {
    moat_pending_fail(request, MOAT_SEND_REPLY, MOAT_RPC_INVALID_PARAMS, answer->error.message);
    return;
  }
  GString *out = moat_pending_open_result(request);
  moat_json_put_comma(out);
  g_string_append(out, "\"content\":[{\"type\":\"text\",\"text\":");
  moat_json_put_string(out, answer->text ? answer->text : moat_error_text(&answer->error));
  g_string_append(out, answer->text ? "}]" : "}],\"isError\":true");
  moat_pending_close_result(request);
}

static void reply(moat_pending *request, const moat_answer *answer) {
  if (answer->question) {
    moat_confirm_ask(request, answer);
  } else {
    moat_tool_call_end(request, answer);
  }
}

void moat_tool_call_run(moat_pending *request) {
  moat_pending_run(request, MOAT_JOB_CALL_TOOL, reply);
}

void moat_tool_call_start(moat_pending *request, const moat_message *message) {
  moat_job *job = &request->task.job;
  if (!read_job(job, message) || !job->name) {
    moat_error error = {.kind = MOAT_ERROR_NOT_FOUND,
                        .message = "\"name\" must be a string, and \"arguments\" an object."};
    moat_tool_call_end(request, &(moat_answer){.error = error});
    return;
  }
  const cJSON *capabilities = moat_json_get(message->meta, MOAT_META("clientCapabilities"));
  job->can_confirm =
      request->mcp->options->confirm &&
      (request->modern ? moat_confirm_possible(capabilities) : request->session->can_elicit);
  const cJSON *state = request->modern ? moat_json_get(message->params, "requestState") : NULL;
  if (state && !cJSON_IsNull(state)) {
    moat_confirm_resume(request, state, moat_json_get(message->params, "inputResponses"));
  } else {
    moat_tool_call_run(request);
  }
}
