#include "mcp/rpc.h"

#include "base/json_writer.h"

#include <string.h>

/* Every waiting request holds its id, and every progress notice repeats its token. */
enum { MAX_ID_BYTES = 16 * 1024 };

void moat_rpc_reject(moat_message *message, int code, const char *format, ...) {
  if (!message->problem) {
    va_list arguments;
    va_start(arguments, format);
    message->kind = MOAT_RPC_INVALID;
    message->code = code;
    message->problem = moat_arena_vprintf(message->arena, format, arguments);
    va_end(arguments);
  }
}

bool moat_rpc_is_id(const cJSON *node) {
  return node && (cJSON_IsString(node) || moat_json_is_number(node)) &&
         (!node->valuestring || strlen(node->valuestring) <= MAX_ID_BYTES);
}

static const char *shape_problem(const moat_message *message, const cJSON *id) {
  if (g_strcmp0(moat_json_get_string(message->tree, "jsonrpc"), "2.0") != 0) {
    return "a message must be an object with \"jsonrpc\":\"2.0\"";
  }
  if (!message->method) {
    return "\"method\" must be a string";
  }
  return id && !message->id ? "\"id\" must be a string or a number, of 16 KiB at most" : NULL;
}

moat_message moat_rpc_read(moat_arena *arena, const cJSON *tree) {
  const cJSON *id = moat_json_get(tree, "id");
  moat_message message = {
      .arena = arena,
      .kind = id ? MOAT_RPC_REQUEST : MOAT_RPC_NOTIFICATION,
      .tree = tree,
      .id = moat_rpc_is_id(id) ? id : NULL,
      .method = moat_json_get_string(tree, "method"),
      .params = moat_json_get(tree, "params"),
  };
  message.meta = moat_json_get(message.params, "_meta");
  message.revision = moat_json_get(message.meta, MOAT_META("protocolVersion"));
  const char *problem = shape_problem(&message, id);
  if (!moat_json_get(tree, "method") &&
      (moat_json_get(tree, "result") || moat_json_get(tree, "error"))) {
    message.kind = MOAT_RPC_RESPONSE;
  } else if (problem) {
    moat_rpc_reject(&message, MOAT_RPC_INVALID_REQUEST, "Invalid request: %s.", problem);
  }
  return message;
}

moat_message moat_rpc_parse(moat_arena *arena, const char *text, size_t length) {
  moat_error error = {.arena = arena};
  const cJSON *tree = moat_json_parse(text, length, &error);
  if (cJSON_IsArray(tree)) {
    return (moat_message){.arena = arena, .kind = MOAT_RPC_BATCH, .tree = tree};
  }
  moat_message message = moat_rpc_read(arena, tree ? tree : moat_json_salvage(arena, text, length));
  if (!tree) {
    /* A response carries one of our ids, which may also be one of the client's. */
    message.id = message.kind == MOAT_RPC_RESPONSE ? NULL : message.id;
    message.problem = NULL;
    moat_rpc_reject(&message, MOAT_RPC_PARSE_ERROR, "Parse error: %s.", error.message);
  }
  return message;
}

#define ID_PATTERN "\"id\" *: *(-?[0-9]+|\"[^\"\\\\]*\")"
#define PLAIN_MEMBER_PATTERN "\"(?:jsonrpc|method)\" *: *\"[^\"\\\\]*\""

static const cJSON *match_id(moat_arena *arena, const char *pattern, const char *text) {
  char **parts = g_regex_split_simple(pattern, text, G_REGEX_RAW, 0);
  const cJSON *id = g_strv_length(parts) > 1
                        ? moat_json_parse(parts[1], strlen(parts[1]), &(moat_error){.arena = arena})
                        : NULL;
  g_strfreev(parts);
  return id;
}

moat_message moat_rpc_too_long(moat_arena *arena, const char *head, const char *tail) {
  /* The id stands before the params or after them. Without it a client would wait in vain. */
  moat_message message = {.arena = arena};
  message.id = match_id(arena, "^ *\\{ *(?:" PLAIN_MEMBER_PATTERN " *, *)*" ID_PATTERN " *,", head);
  if (!message.id) {
    message.id =
        match_id(arena, ", *" ID_PATTERN "(?: *, *" PLAIN_MEMBER_PATTERN ")* *\\}\\s*$", tail);
  }
  moat_rpc_reject(&message, MOAT_RPC_INVALID_REQUEST, MOAT_TOO_LARGE);
  return message;
}

static void open_message(GString *out, const char *id) {
  g_string_append(out, "{\"jsonrpc\":\"2.0\"");
  if (id) {
    g_string_append(g_string_append(out, ",\"id\":"), id);
  }
}

void moat_rpc_open_result(GString *out, const char *id) {
  open_message(out, id);
  g_string_append(out, ",\"result\":{");
}

void moat_rpc_open_error(GString *out, const char *id, int code, const char *text) {
  open_message(out, id ? id : "null");
  moat_json_add_raw(out, "error", "{");
  moat_json_add_integer(out, "code", code);
  moat_json_add_string(out, "message", text);
}

void moat_rpc_open_request(GString *out, const char *id, const char *method) {
  open_message(out, id);
  moat_json_add_string(out, "method", method);
  moat_json_add_raw(out, "params", "{");
}
