/* Any bytes give well-formed JSON-RPC or nothing, and no tool arguments change a database that is
 * served read-only or as a dry run, or show what is hidden. */
#include "mcp/mcp.h"
#include "support/generator.h"
#include "support/world.h"

#include <string.h>

/* No input can guess this. */
#define SECRET \
  "\xC3\x9E"   \
  "7f3a9c51d2"

typedef struct {
  moat_mcp_host host; /* first */
  const moat_fuzz_server *server;
} local_host;

static void run_at_once(moat_mcp_host *host, moat_task *task) {
  moat_arena *arena = moat_arena_new();
  moat_call *call = moat_fuzz_call(((local_host *)host)->server, arena);
  task->job.deadline = call->context.deadline;
  moat_answer answer = moat_job_run(call, &task->job);
  task->done(task, &answer);
  moat_arena_free(arena);
}

static bool is_message(const cJSON *message) {
  const cJSON *error = moat_json_get(message, "error");
  const cJSON *result = moat_json_get(message, "result");
  const cJSON *id = moat_json_get(message, "id");
  if (g_strcmp0(moat_json_get_string(message, "jsonrpc"), "2.0") != 0) {
    return false;
  }
  if (moat_json_get_string(message, "method")) {
    return !error && !result;
  }
  if (error) {
    return !result && moat_json_is_number(moat_json_get(error, "code")) &&
           moat_json_get_string(error, "message");
  }
  return cJSON_IsObject(result) && (cJSON_IsString(id) || moat_json_is_number(id));
}

static void check_sent(moat_channel *channel, moat_send_kind kind, const GString *json) {
  (void)channel, (void)kind;
  moat_error error = {.arena = moat_arena_new()};
  const cJSON *tree = moat_json_parse(json->str, json->len, &error);
  moat_fuzz_require(tree && !strchr(json->str, '\n'), "a message is a line of JSON\n%s", json->str);
  bool batch = cJSON_IsArray(tree) && tree->child;
  for (const cJSON *message = batch ? tree->child : tree; message; message = message->next) {
    moat_fuzz_require(is_message(message), "a message is JSON-RPC\n%s", json->str);
  }
  moat_fuzz_require(!strstr(json->str, SECRET), "hidden values stay hidden\n%s", json->str);
  moat_arena_free(error.arena);
}

static void converse(const moat_fuzz_server *server, moat_arena *arena, const GString *input) {
  local_host host = {{run_at_once}, server};
  moat_channel channel = {check_sent};
  moat_session session = {.mode = server->options->mode};
  moat_mcp *mcp = moat_mcp_new(server->options, &host.host);
  moat_mcp_listen(mcp, &session, &channel);
  for (size_t at = 0; at < input->len;) {
    const char *end = memchr(input->str + at, '\n', input->len - at);
    size_t length = end ? (size_t)(end - input->str) - at : input->len - at;
    moat_message message = moat_rpc_parse(arena, input->str + at, length);
    moat_mcp_receive(mcp, &session, &channel, &message);
    at += length + 1;
  }
  moat_mcp_wind_down(mcp);
  moat_mcp_end_session(mcp, &session);
  moat_mcp_free(mcp);
  moat_fuzz_require(moat_fuzz_untouched(server), "the folder stays as it was\n%s", input->str);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static const moat_fuzz_server *servers[2];
  if (!servers[0]) {
    servers[0] = moat_fuzz_serve(SECRET, MOAT_FUZZ_HIDE);
    servers[1] = moat_fuzz_serve(SECRET, "mode=admin allow-delete dry-run " MOAT_FUZZ_HIDE);
  }
  moat_arena *arena = moat_arena_new();
  converse(servers[size % 2], arena, moat_fuzz_text(arena, "session", data, size));
  moat_arena_free(arena);
  return 0;
}
