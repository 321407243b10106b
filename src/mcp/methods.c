/* The requests that a client may make, in each era. */
#include "mcp/request.h"

#include "base/text.h"

#include <string.h>

#define CAPABILITIES \
  "{\"tools\":{\"listChanged\":true},\"resources\":{\"listChanged\":true},\"prompts\":{}}"

static const char *const legacy_revisions[] = {"2025-11-25", "2025-06-18", "2025-03-26",
                                               "2024-11-05"};

const char *moat_mcp_legacy_revision(const char *name) {
  for (size_t i = 0; i < G_N_ELEMENTS(legacy_revisions); i++) {
    if (g_strcmp0(name, legacy_revisions[i]) == 0) {
      return legacy_revisions[i];
    }
  }
  return NULL;
}

/* The schema can change at any time, and what a caller sees depends on its token. */
static void close_uncached(moat_pending *request) {
  if (request->modern) {
    g_string_append(request->mcp->out, ",\"ttlMs\":0,\"cacheScope\":\"private\"");
  }
  moat_pending_close_result(request);
}

/* The instructions are left out if the database cannot be read just now. */
static void reply_with_introduction(moat_pending *request, const moat_answer *answer) {
  GString *out = moat_pending_open_result(request);
  if (request->modern) {
    moat_json_add_raw(out, "supportedVersions", "[\"" MOAT_MODERN_REVISION "\"]");
  } else if (request->session) {
    request->session->opening = false;
    moat_json_add_string(out, "protocolVersion", request->session->revision);
    moat_put_server_info(out, "serverInfo");
  }
  moat_json_add_raw(out, "capabilities", CAPABILITIES);
  if (answer->text) {
    moat_json_add_string(out, "instructions", answer->text);
  }
  close_uncached(request);
}

static void discover(moat_pending *request, const moat_message *message) {
  (void)message;
  moat_pending_run(request, MOAT_JOB_INSTRUCTIONS, reply_with_introduction);
}

static void initialize(moat_pending *request, const moat_message *message) {
  moat_session *session = request->session;
  const char *revision =
      moat_mcp_legacy_revision(moat_json_get_string(message->params, "protocolVersion"));
  session->revision = revision ? revision : legacy_revisions[0];
  session->can_elicit = moat_confirm_possible(moat_json_get(message->params, "capabilities"));
  session->opening = true;
  discover(request, message);
}

static void fail_listing(moat_pending *request, const moat_error *error) {
  const moat_job *job = &request->task.job;
  bool no_resource = error->kind == MOAT_ERROR_NOT_FOUND && job->kind == MOAT_JOB_READ_RESOURCE;
  int code = error->kind != MOAT_ERROR_NOT_FOUND ? MOAT_RPC_INTERNAL_ERROR
             : no_resource && !request->modern   ? MOAT_RPC_NO_RESOURCE
                                                 : MOAT_RPC_INVALID_PARAMS;
  GString *out = request->mcp->out;
  moat_rpc_open_error(out, request->id, code, error->message);
  if (no_resource) {
    moat_json_add_raw(out, "data", "{");
    moat_json_add_string(out, "uri", job->name);
    g_string_append_c(out, '}');
  }
  moat_pending_send(request, MOAT_SEND_REPLY);
  moat_pending_free(request);
}

static void reply_with_listing(moat_pending *request, const moat_answer *answer) {
  if (!answer->text) {
    fail_listing(request, &answer->error);
    return;
  }
  GString *out = moat_pending_open_result(request);
  if (request->task.job.kind == MOAT_JOB_LIST_TOOLS) {
    moat_json_put_key(out, "tools");
  } else {
    moat_json_put_comma(out);
  }
  g_string_append(out, answer->text);
  request->mcp->listed = true;
  close_uncached(request);
}

/* For lists of one page. */
static bool rejects_cursor(moat_pending *request, const moat_message *message) {
  const char *cursor = moat_json_get_string(message->params, "cursor");
  if (cursor && *cursor) {
    moat_pending_fail(request, MOAT_SEND_REPLY, MOAT_RPC_INVALID_PARAMS,
                      "Invalid cursor: this list has one page.");
  }
  return cursor && *cursor;
}

static void list_tools(moat_pending *request, const moat_message *message) {
  if (!rejects_cursor(request, message)) {
    moat_pending_run(request, MOAT_JOB_LIST_TOOLS, reply_with_listing);
  }
}

static void list_templates(moat_pending *request, const moat_message *message) {
  if (!rejects_cursor(request, message)) {
    moat_pending_run(request, MOAT_JOB_LIST_TEMPLATES, reply_with_listing);
  }
}

static void list_resources(moat_pending *request, const moat_message *message) {
  request->task.job.name = g_strdup(moat_json_get_string(message->params, "cursor"));
  moat_pending_run(request, MOAT_JOB_LIST_RESOURCES, reply_with_listing);
}

static void read_resource(moat_pending *request, const moat_message *message) {
  request->task.job.name = g_strdup(moat_json_get_string(message->params, "uri"));
  if (request->task.job.name) {
    moat_pending_run(request, MOAT_JOB_READ_RESOURCE, reply_with_listing);
  } else {
    moat_pending_fail(request, MOAT_SEND_REPLY, MOAT_RPC_INVALID_PARAMS,
                      "\"uri\" must be a string.");
  }
}

/* There are no prompts and nothing to complete, but some clients ask without looking. */
static void list_prompts(moat_pending *request, const moat_message *message) {
  if (!rejects_cursor(request, message)) {
    moat_json_add_raw(moat_pending_open_result(request), "prompts", "[]");
    close_uncached(request);
  }
}

static void get_prompt(moat_pending *request, const moat_message *message) {
  (void)message;
  moat_pending_fail(request, MOAT_SEND_REPLY, MOAT_RPC_INVALID_PARAMS, "There is no such prompt.");
}

static void complete(moat_pending *request, const moat_message *message) {
  (void)message;
  moat_json_add_raw(moat_pending_open_result(request), "completion", "{\"values\":[]}");
  moat_pending_close_result(request);
}

static void acknowledge(moat_pending *request, const moat_message *message) {
  (void)message;
  moat_pending_open_result(request);
  moat_pending_close_result(request);
}

typedef struct {
  const char *name;
  enum { BOTH, LEGACY, MODERN } era;
  void (*take)(moat_pending *request, const moat_message *message);
} method;

static const method methods[] = {
    {"tools/call", BOTH, moat_tool_call_start},
    {"tools/list", BOTH, list_tools},
    {"resources/list", BOTH, list_resources},
    {"resources/templates/list", BOTH, list_templates},
    {"resources/read", BOTH, read_resource},
    {"prompts/list", BOTH, list_prompts},
    {"prompts/get", BOTH, get_prompt},
    {"completion/complete", BOTH, complete},
    {"initialize", LEGACY, initialize},
    {"ping", LEGACY, acknowledge},
    {"logging/setLevel", LEGACY, acknowledge},
    {"server/discover", MODERN, discover},
    {"subscriptions/listen", MODERN, moat_notices_subscribe},
};

static const method *find_method(const moat_message *message) {
  for (size_t i = 0; i < G_N_ELEMENTS(methods); i++) {
    if (strcmp(message->method, methods[i].name) == 0) {
      return message->revision && methods[i].era == LEGACY ? NULL : &methods[i];
    }
  }
  return NULL;
}

static void reject_revision(moat_pending *request, const char *revision) {
  GString *out = request->mcp->out;
  moat_rpc_open_error(out, request->id, MOAT_RPC_UNSUPPORTED_REVISION,
                      "Unsupported protocol version.");
  moat_json_add_raw(out, "data", "{\"supported\":[\"" MOAT_MODERN_REVISION "\"]");
  moat_json_add_string(out, "requested", revision);
  g_string_append_c(out, '}');
  moat_pending_send(request, MOAT_SEND_BAD_REQUEST);
  moat_pending_free(request);
}

void moat_methods_dispatch(moat_pending *request, const moat_message *message) {
  const method *found = find_method(message);
  const char *revision = cJSON_GetStringValue(message->revision);
  bool needs_meta = request->modern || (found && found->era == MODERN);
  if (revision && strcmp(revision, MOAT_MODERN_REVISION) != 0) {
    reject_revision(request, revision);
  } else if (needs_meta && (!revision || !cJSON_IsObject(moat_json_get(
                                             message->meta, MOAT_META("clientCapabilities"))))) {
    moat_pending_fail(request, MOAT_SEND_BAD_REQUEST, MOAT_RPC_INVALID_PARAMS, MOAT_META_MISSING);
  } else if (!found) {
    moat_pending_fail(request, request->modern ? MOAT_SEND_NO_METHOD : MOAT_SEND_REPLY,
                      MOAT_RPC_NO_METHOD,
                      moat_arena_printf(message->arena, "Method not found: %s",
                                        moat_text_shown(message->arena, message->method)));
  } else if (message->params && !cJSON_IsObject(message->params) &&
             !cJSON_IsNull(message->params)) {
    moat_pending_fail(request, MOAT_SEND_REPLY, MOAT_RPC_INVALID_PARAMS,
                      "\"params\" must be an object.");
  } else {
    found->take(request, message);
  }
}
