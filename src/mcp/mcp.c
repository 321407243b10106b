#include "mcp/request.h"

#include "worker/loop.h"

#include <string.h>

/* Loops over the requests; the body may free the one at hand. */
#define EACH_REQUEST(request, mcp)                                                       \
  for (moat_pending * (request) = next_request((mcp)->requests.head), *following = NULL; \
       (request) && (following = next_request((request)->link.next), true); (request) = following)

static moat_pending *next_request(const GList *link) {
  return link ? link->data : NULL;
}

moat_mcp *moat_mcp_new(const moat_options *options, moat_mcp_host *host) {
  moat_mcp *mcp = g_new(moat_mcp, 1);
  *mcp = (moat_mcp){.options = options, .host = host, .out = g_string_new(NULL)};
  return mcp;
}

void moat_mcp_free(moat_mcp *mcp) {
  moat_confirm_expire(mcp, INT64_MAX);
  g_string_free(mcp->out, TRUE);
  g_free(mcp);
}

static void cancel(moat_mcp *mcp, const moat_session *session, const cJSON *id) {
  char *wanted = moat_json_copy(id);
  EACH_REQUEST(request, mcp) {
    if (request->session == session && wanted && g_strcmp0(request->id, wanted) == 0) {
      moat_pending_cancel(request);
    }
  }
  g_free(wanted);
}

static void answer(moat_pending *request, const moat_message *message) {
  if (message->kind == MOAT_RPC_REQUEST) {
    moat_methods_dispatch(request, message);
  } else {
    moat_tool_call_log_invalid(request, message);
    moat_pending_fail(request, MOAT_SEND_BAD_REQUEST, message->code, message->problem);
  }
}

void moat_mcp_receive(moat_mcp *mcp, moat_session *session, moat_channel *channel,
                      moat_message *message) {
  if (message->kind == MOAT_RPC_BATCH && moat_batch_receive(mcp, session, channel, message)) {
    return;
  }
  if (message->kind == MOAT_RPC_REQUEST || message->kind == MOAT_RPC_INVALID) {
    answer(moat_pending_new(mcp, session, channel, message), message);
    return;
  }
  if (message->kind == MOAT_RPC_RESPONSE) {
    moat_confirm_respond(mcp, session, message);
  } else if (strcmp(message->method, "notifications/cancelled") == 0) {
    cancel(mcp, session, moat_json_get(message->params, "requestId"));
  }
  if (channel->finish) {
    channel->finish(channel);
  }
}

void moat_mcp_hang_up(moat_mcp *mcp, moat_channel *channel) {
  EACH_REQUEST(request, mcp) {
    if (request->channel && moat_batch_outer(request->channel) == channel) {
      /* In the legacy era only a notification cancels. */
      if (request->state == MOAT_REQUEST_RUNNING && !request->modern) {
        moat_pending_detach(request);
      } else {
        moat_pending_cancel(request);
      }
    }
  }
}

void moat_mcp_end_session(moat_mcp *mcp, moat_session *session) {
  EACH_REQUEST(request, mcp) {
    if (request->session == session) {
      request->session = NULL;
      moat_pending_cancel(request);
    }
  }
}

void moat_mcp_wind_down(moat_mcp *mcp) {
  mcp->closing = true;
  EACH_REQUEST(request, mcp) {
    if (request->state == MOAT_REQUEST_ASKING) {
      moat_confirm_withdraw(request, "the connection ended before the person answered");
    } else if (request->state == MOAT_REQUEST_LISTENING) {
      moat_notices_end(request);
    }
  }
}

static void report_progress(moat_pending *request, int64_t now) {
  GString *out = request->mcp->out;
  moat_rpc_open_request(out, NULL, "notifications/progress");
  moat_json_add_raw(out, "progressToken", request->progress_token);
  moat_json_add_integer(out, "progress", ++request->progress);
  moat_json_add_string(out, "message", "Still running");
  moat_pending_send(request, MOAT_SEND_NOTICE);
  request->due = now + G_USEC_PER_SEC;
}

int64_t moat_mcp_tick(moat_mcp *mcp, int64_t now) {
  if (mcp->due != 0 && mcp->due <= now) {
    mcp->due = moat_confirm_expire(mcp, now);
    EACH_REQUEST(request, mcp) {
      if (request->due != 0 && request->due <= now) {
        report_progress(request, now);
      }
      mcp->due = moat_earlier(mcp->due, request->due);
    }
  }
  return mcp->due;
}
