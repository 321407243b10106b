/* Telling clients that the lists have changed with the schema. */
#include "mcp/request.h"

enum { MAX_SUBSCRIPTIONS = 1024 };

static void start_listening(moat_pending *request) {
  request->state = MOAT_REQUEST_LISTENING;
  request->mcp->listeners++;
}

static GString *open_notice(moat_pending *request, const char *method) {
  GString *out = request->mcp->out;
  moat_rpc_open_request(out, NULL, method);
  if (request->modern) {
    g_string_append_printf(out, "\"_meta\":{\"" MOAT_META("subscriptionId") "\":%s}", request->id);
  }
  return out;
}

void moat_mcp_listen(moat_mcp *mcp, moat_session *session, moat_channel *channel) {
  moat_pending *request = moat_pending_new(mcp, session, channel, NULL);
  request->wants_tools = request->wants_resources = true;
  start_listening(request);
}

void moat_notices_subscribe(moat_pending *request, const moat_message *message) {
  const cJSON *filter = moat_json_get(message->params, "notifications");
  if (!cJSON_IsObject(filter)) {
    moat_pending_fail(request, MOAT_SEND_REPLY, MOAT_RPC_INVALID_PARAMS,
                      "\"notifications\" must be an object.");
    return;
  }
  if (request->mcp->listeners >= MAX_SUBSCRIPTIONS) {
    moat_pending_fail(request, MOAT_SEND_REPLY, MOAT_RPC_INTERNAL_ERROR,
                      "Too many subscriptions are open. Cancel one first.");
    return;
  }
  request->wants_tools = cJSON_IsTrue(moat_json_get(filter, "toolsListChanged"));
  request->wants_resources = cJSON_IsTrue(moat_json_get(filter, "resourcesListChanged"));
  start_listening(request);
  GString *out = open_notice(request, "notifications/subscriptions/acknowledged");
  moat_json_add_raw(out, "notifications", "{");
  if (request->wants_tools) {
    moat_json_add_boolean(out, "toolsListChanged", true);
  }
  if (request->wants_resources) {
    moat_json_add_boolean(out, "resourcesListChanged", true);
  }
  g_string_append_c(out, '}');
  moat_pending_send(request, MOAT_SEND_INTERIM);
}

void moat_notices_end(moat_pending *request) {
  if (request->modern) {
    moat_pending_open_result(request);
    moat_pending_close_result(request);
  } else {
    moat_pending_free(request);
  }
}

static void notify(moat_pending *request, bool wanted, const char *method) {
  if (wanted && (request->modern || request->session->revision)) {
    open_notice(request, method);
    moat_pending_send(request, MOAT_SEND_NOTICE);
  }
}

void moat_notices_observe(const moat_pending *request, const moat_answer *answer) {
  moat_mcp *mcp = request->mcp;
  if (answer->schema_version == 0 || answer->schema_version == mcp->schema_version) {
    return;
  }
  bool first = mcp->schema_version == 0;
  mcp->schema_version = answer->schema_version;
  for (const GList *link = mcp->requests.head; link && !first; link = link->next) {
    moat_pending *listener = link->data;
    notify(listener, listener->wants_tools, "notifications/tools/list_changed");
    notify(listener, listener->wants_resources, "notifications/resources/list_changed");
  }
}

bool moat_mcp_follows_schema(const moat_mcp *mcp) {
  return mcp->listed && mcp->listeners > 0;
}

static void after_look(moat_pending *request, const moat_answer *answer) {
  (void)answer;
  request->mcp->looking = false;
  moat_pending_free(request);
}

bool moat_mcp_check_schema(moat_mcp *mcp) {
  if (mcp->looking) {
    return false;
  }
  mcp->looking = true;
  moat_pending_run(moat_pending_new(mcp, NULL, NULL, NULL), MOAT_JOB_LOOK, after_look);
  return true;
}
