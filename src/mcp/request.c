#include "mcp/request.h"

#include "worker/buffer.h"
#include "worker/loop.h"

enum { FIRST_PROGRESS_MICROSECONDS = 500 * 1000 };

char *moat_json_copy(const cJSON *node) {
  if (!node) {
    return NULL;
  }
  GString *text = g_string_new(NULL);
  moat_json_put_tree(text, node);
  return g_string_free(text, FALSE);
}

moat_pending *moat_pending_new(moat_mcp *mcp, moat_session *session, moat_channel *channel,
                               const moat_message *message) {
  moat_pending *request = g_new(moat_pending, 1);
  *request = (moat_pending){
      .mcp = mcp,
      .link.data = request,
      .session = session,
      .channel = channel,
      .received = g_get_monotonic_time(),
  };
  if (session) {
    request->task.job = (moat_job){.caller = session->caller, .mode = session->mode};
  }
  if (message) {
    const cJSON *token = moat_json_get(message->meta, "progressToken");
    request->id = moat_json_copy(message->id);
    request->progress_token = moat_rpc_is_id(token) ? moat_json_copy(token) : NULL;
    request->modern = message->revision != NULL;
  }
  g_queue_push_tail_link(&mcp->requests, &request->link);
  return request;
}

void moat_pending_detach(moat_pending *request) {
  moat_channel *channel = g_steal_pointer(&request->channel);
  if (channel && channel->finish) {
    channel->finish(channel);
  }
}

void moat_pending_free(moat_pending *request) {
  g_queue_unlink(&request->mcp->requests, &request->link);
  request->mcp->listeners -= request->state == MOAT_REQUEST_LISTENING;
  moat_pending_detach(request);
  g_free((char *)request->task.job.name);
  g_free((char *)request->task.job.arguments);
  g_free((char *)request->task.job.approval);
  g_free(request->id);
  g_free(request->progress_token);
  g_free(request);
}

static void on_done(moat_task *task, const moat_answer *answer) {
  moat_pending *request = (moat_pending *)task;
  request->due = 0;
  moat_notices_observe(request, answer);
  request->reply(request, answer);
}

void moat_pending_run(moat_pending *request, moat_job_kind kind,
                      void (*reply)(moat_pending *request, const moat_answer *answer)) {
  request->task = (moat_task){.job = request->task.job, .done = on_done};
  request->task.job.kind = kind;
  request->state = MOAT_REQUEST_RUNNING;
  request->reply = reply;
  if (request->progress_token) {
    request->due = g_get_monotonic_time() + FIRST_PROGRESS_MICROSECONDS;
    request->mcp->due = moat_earlier(request->mcp->due, request->due);
  }
  request->mcp->host->submit(request->mcp->host, &request->task);
}

void moat_pending_cancel(moat_pending *request) {
  if (request->state == MOAT_REQUEST_RUNNING) {
    request->task.cancelled = true;
    moat_pending_detach(request);
  } else if (request->state == MOAT_REQUEST_ASKING) {
    request->task.cancelled = true;
    moat_confirm_withdraw(request, "the call was cancelled before the person answered");
  } else {
    moat_pending_free(request);
  }
}

void moat_pending_send(moat_pending *request, moat_send_kind kind) {
  moat_mcp *mcp = request->mcp;
  if (request->channel && !(request->task.cancelled && kind == MOAT_SEND_REPLY)) {
    request->channel->send(request->channel, kind, g_string_append(mcp->out, "}}"));
  }
  moat_string_recycle(&mcp->out);
}

void moat_put_server_info(GString *out, const char *key) {
  moat_json_add_raw(out, key, "{\"name\":\"sqlmoat\",\"version\":\"" MOAT_VERSION "\"}");
}

GString *moat_pending_open_result(moat_pending *request) {
  GString *out = request->mcp->out;
  moat_rpc_open_result(out, request->id);
  return request->modern ? g_string_append(out, "\"resultType\":\"complete\"") : out;
}

void moat_pending_close_result(moat_pending *request) {
  GString *out = request->mcp->out;
  if (request->modern) {
    moat_json_add_raw(out, "_meta", "{");
    moat_put_server_info(out, MOAT_META("serverInfo"));
    if (request->state == MOAT_REQUEST_LISTENING) {
      moat_json_add_raw(out, MOAT_META("subscriptionId"), request->id);
    }
    g_string_append_c(out, '}');
  }
  moat_pending_send(request, MOAT_SEND_REPLY);
  moat_pending_free(request);
}

void moat_pending_fail(moat_pending *request, moat_send_kind kind, int code, const char *text) {
  moat_rpc_open_error(request->mcp->out, request->id, code, text);
  moat_pending_send(request, kind);
  moat_pending_free(request);
}
