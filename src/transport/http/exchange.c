/* One request's response: a JSON body if the reply is all there is to send, and else events. */
#include "transport/http/server.h"

#include "worker/linux.h"

#include <string.h>

enum {
  STREAM_BLOCK_BYTES = 4096,
  MAX_BACKLOG_BYTES = 64 * 1024,
  /* Most replies come sooner, and are spared a place in every poll(). */
  WATCH_AFTER_MICROSECONDS = 50 * 1000,
  KEEP_ALIVE_SECONDS = 15,
};

static void suspend(moat_exchange *exchange) {
  exchange->suspended = true;
  exchange->http->mhd.MHD_suspend_connection(exchange->connection);
}

static void resume(moat_exchange *exchange) {
  if (exchange->suspended) {
    exchange->suspended = false;
    exchange->http->resumed = true;
    exchange->http->mhd.MHD_resume_connection(exchange->connection);
  }
}

const char *moat_exchange_header(const moat_exchange *exchange, const char *name) {
  return exchange->http->mhd.MHD_lookup_connection_value(exchange->connection, MHD_HEADER_KIND,
                                                         name);
}

void moat_exchange_start_stream(moat_exchange *exchange) {
  exchange->streaming = true;
  exchange->status = MHD_HTTP_OK;
  /* A comment, which gets the headers sent and keeps proxies from closing the stream. */
  if (moat_buffer_length(&exchange->out) == 0) {
    g_string_append(exchange->out.bytes, ":\n\n");
  }
  resume(exchange);
}

static bool wants_notices(const moat_exchange *exchange) {
  const char *accepted = moat_exchange_header(exchange, MHD_HTTP_HEADER_ACCEPT);
  return moat_buffer_length(&exchange->out) <= MAX_BACKLOG_BYTES &&
         (exchange->streaming || !accepted || strstr(accepted, "text/event-stream") ||
          strstr(accepted, "*/*"));
}

static void send_message(moat_channel *channel, moat_send_kind kind, const GString *json) {
  moat_exchange *exchange = (moat_exchange *)channel;
  if (kind >= MOAT_SEND_REPLY && !exchange->streaming) {
    exchange->status = kind == MOAT_SEND_REPLY       ? MHD_HTTP_OK
                       : kind == MOAT_SEND_NO_METHOD ? MHD_HTTP_NOT_FOUND
                                                     : MHD_HTTP_BAD_REQUEST;
    g_string_append_len(exchange->out.bytes, json->str, (gssize)json->len);
  } else if (kind != MOAT_SEND_NOTICE || wants_notices(exchange)) {
    GString *out = g_string_append(exchange->out.bytes, "event: message\ndata: ");
    g_string_append(g_string_append_len(out, json->str, (gssize)json->len), "\n\n");
    moat_exchange_start_stream(exchange);
  }
}

static void finish(moat_channel *channel) {
  moat_exchange *exchange = (moat_exchange *)channel;
  exchange->in_use = false;
  if (exchange->listening) {
    exchange->listening->stream = NULL;
    exchange->listening = NULL;
  }
  /* A request that has waited and gets no reply was cancelled, which an empty stream says. */
  if (exchange->status == 0 && exchange->suspended) {
    moat_exchange_start_stream(exchange);
  }
  exchange->status = exchange->status ? exchange->status : MHD_HTTP_ACCEPTED;
  resume(exchange);
}

void moat_exchange_abandon(moat_exchange *exchange) {
  moat_mcp *mcp = exchange->http->front->mcp;
  exchange->abandoned = true;
  exchange->watch.events = 0;
  exchange->watch.due = 0;
  if (exchange->in_use) {
    moat_mcp_end_session(mcp, &exchange->own_session);
    moat_mcp_hang_up(mcp, &exchange->channel);
  }
  resume(exchange);
}

/* The daemon does not look at a suspended connection, so it would not see the client leave. */
static void on_watch(void *owner, int events) {
  moat_exchange *exchange = owner;
  if (events) {
    moat_exchange_abandon(exchange);
    return;
  }
  exchange->watch.events = moat_os_hang_up_event();
  exchange->watch.due = g_get_monotonic_time() + (int64_t)KEEP_ALIVE_SECONDS * G_USEC_PER_SEC;
  if (exchange->streaming) {
    moat_exchange_start_stream(exchange);
  }
}

moat_channel *moat_exchange_lend(moat_exchange *exchange) {
  exchange->in_use = true;
  exchange->watch.due = g_get_monotonic_time() + WATCH_AFTER_MICROSECONDS;
  return &exchange->channel;
}

moat_exchange *moat_exchange_new(moat_http *http, struct MHD_Connection *connection) {
  int fd =
      http->mhd.MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
  moat_exchange *exchange = g_new(moat_exchange, 1);
  *exchange = (moat_exchange){
      .channel = {send_message, finish},
      .http = http,
      .connection = connection,
      .link.data = exchange,
      .body = g_string_new(NULL),
      .out = moat_buffer_new(-1),
      .watch = {.fd = fd, .ready = on_watch, .owner = exchange},
  };
  g_queue_push_tail_link(&http->exchanges, &exchange->link);
  moat_loop_add(http->front->loop, &exchange->watch);
  return exchange;
}

void moat_exchange_drop_body(moat_exchange *exchange) {
  if (exchange->caller) {
    exchange->caller->body_bytes -= exchange->body->len;
  }
  g_string_free(g_steal_pointer(&exchange->body), TRUE);
}

void moat_exchange_free(moat_exchange *exchange) {
  moat_http *http = exchange->http;
  moat_exchange_abandon(exchange);
  if (exchange->cut_short) {
    moat_drain_start(http, exchange->watch.fd);
  }
  if (exchange->body) {
    moat_exchange_drop_body(exchange);
  }
  if (exchange->caller) {
    exchange->caller->exchanges--;
  }
  moat_loop_remove(http->front->loop, &exchange->watch);
  g_queue_unlink(&http->exchanges, &exchange->link);
  moat_buffer_free(&exchange->out);
  g_free(exchange);
}

bool moat_exchange_refuse(moat_exchange *exchange, unsigned status, const char *text) {
  if (exchange->status == 0) {
    exchange->status = status;
    moat_rpc_open_error(exchange->out.bytes, NULL, MOAT_RPC_INVALID_REQUEST, text);
    g_string_append(exchange->out.bytes, "}}");
  }
  return false;
}

static ssize_t read_stream(void *owner, uint64_t position, char *to, size_t room) {
  (void)position;
  moat_exchange *exchange = owner;
  size_t length = MIN(room, moat_buffer_length(&exchange->out));
  if (exchange->abandoned || (length == 0 && !exchange->in_use)) {
    return exchange->abandoned ? MHD_CONTENT_READER_END_WITH_ERROR
                               : MHD_CONTENT_READER_END_OF_STREAM;
  }
  if (length == 0) {
    suspend(exchange);
  }
  memcpy(to, moat_buffer_data(&exchange->out), length);
  moat_buffer_drop(&exchange->out, length);
  return (ssize_t)length;
}

static void add_headers(const moat_exchange *exchange, struct MHD_Response *response) {
  const char *origin = moat_exchange_header(exchange, MHD_HTTP_HEADER_ORIGIN);
  bool shared = origin && moat_address_lists_origin(&exchange->http->address, origin);
  unsigned status = exchange->status;
  const struct {
    bool wanted;
    const char *name, *value;
  } headers[] = {
      {moat_buffer_length(&exchange->out) > 0, MHD_HTTP_HEADER_CONTENT_TYPE,
       exchange->streaming ? "text/event-stream" : "application/json"},
      {true, MHD_HTTP_HEADER_CACHE_CONTROL, "no-store"},
      {exchange->streaming, "X-Accel-Buffering", "no"},
      {exchange->new_session.text[0], "Mcp-Session-Id", exchange->new_session.text},
      {status == MHD_HTTP_UNAUTHORIZED, MHD_HTTP_HEADER_WWW_AUTHENTICATE,
       "Bearer realm=\"sqlmoat\""},
      {status == MHD_HTTP_METHOD_NOT_ALLOWED, MHD_HTTP_HEADER_ALLOW, "GET, POST, DELETE"},
      {status == MHD_HTTP_TOO_MANY_REQUESTS || status == MHD_HTTP_SERVICE_UNAVAILABLE,
       MHD_HTTP_HEADER_RETRY_AFTER, "1"},
      {shared, "Access-Control-Allow-Origin", origin},
      {shared, "Access-Control-Allow-Methods", "GET, POST, DELETE"},
      {shared, "Access-Control-Allow-Headers", "Authorization, *"},
      {shared, "Access-Control-Expose-Headers", "Mcp-Session-Id"},
  };
  for (size_t i = 0; i < G_N_ELEMENTS(headers); i++) {
    if (headers[i].wanted) {
      exchange->http->mhd.MHD_add_response_header(response, headers[i].name, headers[i].value);
    }
  }
}

enum MHD_Result moat_exchange_respond(moat_exchange *exchange) {
  const moat_microhttpd *mhd = &exchange->http->mhd;
  if (exchange->abandoned) {
    return MHD_NO;
  }
  if (exchange->status == 0) {
    suspend(exchange);
    return MHD_YES;
  }
  struct MHD_Response *response =
      exchange->streaming ? mhd->MHD_create_response_from_callback(
                                MHD_SIZE_UNKNOWN, STREAM_BLOCK_BYTES, read_stream, exchange, NULL)
                          : mhd->MHD_create_response_from_buffer(moat_buffer_length(&exchange->out),
                                                                 moat_buffer_data(&exchange->out),
                                                                 MHD_RESPMEM_PERSISTENT);
  if (!response) {
    return MHD_NO;
  }
  add_headers(exchange, response);
  enum MHD_Result queued =
      mhd->MHD_queue_response(exchange->connection, exchange->status, response);
  mhd->MHD_destroy_response(response);
  return queued;
}
