/* From a request's headers and body to the protocol, or to a refusal. */
#include "transport/http/server.h"

#include "base/limits.h"
#include "base/text.h"

#include <string.h>

/* libmicrohttpd has renamed 413 twice. */
enum { STATUS_TOO_LARGE = 413 };
enum { MAX_EXCHANGES_PER_CALLER = 600, MAX_BODY_BYTES_PER_CALLER = 4 * MOAT_MAX_MESSAGE_BYTES };

static bool is(const char *text, const char *wanted) {
  return g_strcmp0(text, wanted) == 0;
}

static bool admit_browser(moat_exchange *exchange) {
  const moat_address *address = &exchange->http->address;
  const char *origin = moat_exchange_header(exchange, MHD_HTTP_HEADER_ORIGIN);
  if (!moat_address_accepts_host(address, moat_exchange_header(exchange, MHD_HTTP_HEADER_HOST))) {
    return moat_exchange_refuse(
        exchange, MHD_HTTP_FORBIDDEN,
        "That Host is not accepted. The owner can add it to --allow-hosts.");
  }
  return !origin || moat_address_accepts_origin(address, origin) ||
         moat_exchange_refuse(
             exchange, MHD_HTTP_FORBIDDEN,
             "That Origin is not accepted. The owner can add it to --allow-origins.");
}

static bool admit_caller(moat_exchange *exchange) {
  exchange->caller = moat_callers_find(
      &exchange->http->callers, moat_exchange_header(exchange, MHD_HTTP_HEADER_AUTHORIZATION));
  if (!exchange->caller) {
    return moat_exchange_refuse(exchange, MHD_HTTP_UNAUTHORIZED,
                                "Send a valid token, as \"Authorization: Bearer TOKEN\".");
  }
  return ++exchange->caller->exchanges <= MAX_EXCHANGES_PER_CALLER ||
         moat_exchange_refuse(exchange, MHD_HTTP_TOO_MANY_REQUESTS,
                              "This token has too many requests open. Try again shortly.");
}

static bool admit_body(moat_exchange *exchange) {
  static const char json[] = "application/json";
  const char *type = moat_exchange_header(exchange, MHD_HTTP_HEADER_CONTENT_TYPE);
  const char *length = moat_exchange_header(exchange, MHD_HTTP_HEADER_CONTENT_LENGTH);
  if (!type || g_ascii_strncasecmp(type, json, strlen(json)) != 0) {
    return moat_exchange_refuse(exchange, MHD_HTTP_UNSUPPORTED_MEDIA_TYPE,
                                "The Content-Type must be application/json.");
  }
  return !length || g_ascii_strtoull(length, NULL, 10) <= MOAT_MAX_MESSAGE_BYTES ||
         moat_exchange_refuse(exchange, STATUS_TOO_LARGE, MOAT_TOO_LARGE);
}

bool moat_route_admit(moat_exchange *exchange, const char *path, const char *method) {
  if (!admit_browser(exchange)) {
    return false;
  }
  if (!is(path, "/mcp") && !is(path, "/mcp/")) {
    return moat_exchange_refuse(exchange, MHD_HTTP_NOT_FOUND, "The endpoint is /mcp.");
  }
  /* A browser's question before a request from another origin carries no token. */
  if (is(method, "OPTIONS") && moat_exchange_header(exchange, MHD_HTTP_HEADER_ORIGIN)) {
    exchange->status = MHD_HTTP_NO_CONTENT;
    return false;
  }
  return admit_caller(exchange) && (!is(method, "POST") || admit_body(exchange));
}

void moat_route_take_body(moat_exchange *exchange, const char *bytes, size_t length) {
  if (exchange->body->len + length > MOAT_MAX_MESSAGE_BYTES) {
    moat_exchange_refuse(exchange, STATUS_TOO_LARGE, MOAT_TOO_LARGE);
  } else if (exchange->caller->body_bytes + length > MAX_BODY_BYTES_PER_CALLER) {
    moat_exchange_refuse(exchange, MHD_HTTP_TOO_MANY_REQUESTS,
                         "This token is sending too much at once. Try again shortly.");
  } else if (exchange->status == 0) {
    g_string_append_len(exchange->body, bytes, (gssize)length);
    exchange->caller->body_bytes += length;
  }
}

/* A value that is not plain ASCII is sent as =?base64?…?=. */
static bool header_says(const moat_exchange *exchange, const char *name, const char *expected) {
  moat_arena *arena = exchange->http->scratch;
  char *value = moat_arena_strdup(arena, moat_exchange_header(exchange, name));
  if (!value || !expected) {
    return false;
  }
  if (!g_str_has_prefix(g_strstrip(value), "=?base64?")) {
    return is(value, expected);
  }
  g_autofree char *encoded = g_base64_encode((const guchar *)expected, strlen(expected));
  return is(value, moat_arena_printf(arena, "=?base64?%s?=", encoded));
}

/* Proxies act on the headers, so in the modern era they must say what the body says. */
static void check_headers(const moat_exchange *exchange, moat_message *message) {
  const char *name = is(message->method, "tools/call") || is(message->method, "prompts/get")
                         ? moat_json_get_string(message->params, "name")
                     : is(message->method, "resources/read")
                         ? moat_json_get_string(message->params, "uri")
                         : NULL;
  const char *headers[][2] = {{"MCP-Protocol-Version", cJSON_GetStringValue(message->revision)},
                              {"Mcp-Method", message->method},
                              {"Mcp-Name", name}};
  for (size_t i = 0; i < G_N_ELEMENTS(headers); i++) {
    if (headers[i][1] && !header_says(exchange, headers[i][0], headers[i][1])) {
      moat_rpc_reject(message, MOAT_RPC_HEADER_MISMATCH,
                      "The %s header is missing, or differs from the body.", headers[i][0]);
    }
  }
}

/* NULL if the exchange is refused. */
static moat_session *session_for(moat_exchange *exchange, moat_message *message) {
  const char *revision = moat_exchange_header(exchange, "MCP-Protocol-Version");
  bool request = message->kind == MOAT_RPC_REQUEST;
  bool opens = request && is(message->method, "initialize");
  if (message->revision) {
    if (request) {
      check_headers(exchange, message);
    }
  } else if (is(revision, MOAT_MODERN_REVISION) || is(message->method, "server/discover")) {
    if (request) {
      moat_rpc_reject(message, MOAT_RPC_INVALID_PARAMS, MOAT_META_MISSING);
    }
  } else if (revision && !opens && !moat_mcp_legacy_revision(revision)) {
    moat_rpc_reject(message, MOAT_RPC_INVALID_REQUEST, "Unsupported MCP-Protocol-Version: %s",
                    moat_text_shown(message->arena, revision));
  } else if (message->kind != MOAT_RPC_INVALID) {
    moat_http_session *session =
        opens ? moat_http_session_open(exchange) : moat_http_session_find(exchange);
    return session ? &session->session : NULL;
  }
  exchange->own_session = (moat_session){exchange->caller->name, exchange->caller->mode};
  return &exchange->own_session;
}

static void post(moat_exchange *exchange) {
  moat_http *http = exchange->http;
  moat_message message = moat_rpc_parse(http->scratch, exchange->body->str, exchange->body->len);
  moat_session *session = session_for(exchange, &message);
  if (session) {
    moat_mcp_receive(http->front->mcp, session, moat_exchange_lend(exchange), &message);
  }
  moat_arena_reset(http->scratch);
}

/* A session has one stream for notices: the newest. */
static void listen_on(moat_exchange *exchange, moat_http_session *session) {
  moat_mcp *mcp = exchange->http->front->mcp;
  if (session->stream) {
    moat_mcp_hang_up(mcp, &session->stream->channel);
  }
  session->stream = exchange;
  exchange->listening = session;
  moat_exchange_start_stream(exchange);
  moat_mcp_listen(mcp, &session->session, moat_exchange_lend(exchange));
}

void moat_route_serve(moat_exchange *exchange, const char *method) {
  moat_http_session *session = NULL;
  if (exchange->http->transport.input_ended) {
    moat_exchange_refuse(exchange, MHD_HTTP_SERVICE_UNAVAILABLE, "The server is shutting down.");
  } else if (is(method, "POST")) {
    post(exchange);
  } else if ((!is(method, "GET") && !is(method, "DELETE")) ||
             !moat_exchange_header(exchange, "Mcp-Session-Id")) {
    moat_exchange_refuse(exchange, MHD_HTTP_METHOD_NOT_ALLOWED,
                         "Send messages by POST. GET and DELETE need an Mcp-Session-Id.");
  } else if ((session = moat_http_session_find(exchange)) && is(method, "GET")) {
    listen_on(exchange, session);
  } else if (session) {
    moat_http_session_close(exchange->http, session);
    exchange->status = MHD_HTTP_OK;
  }
}
