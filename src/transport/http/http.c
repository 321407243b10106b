/* Streamable HTTP at /mcp: libmicrohttpd's daemon, inside the front's loop. */
#include "base/text.h"
#include "transport/http/server.h"

#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
  MAX_CONNECTIONS = 1000,
  REFUSED_CONNECTIONS = 100, /* more, which are taken only to be told so */
  OTHER_DESCRIPTORS = 200,
  IDLE_SECONDS = 75,
  REFUSED_IDLE_SECONDS = 2,
};

static void on_connection(void *owner, struct MHD_Connection *connection, void **excess,
                          enum MHD_ConnectionNotificationCode event) {
  moat_http *http = owner;
  if (event == MHD_CONNECTION_NOTIFY_CLOSED) {
    http->connections -= *excess == NULL;
  } else if (http->connections < http->max_connections) {
    http->connections++;
  } else {
    *excess = connection;
    http->mhd.MHD_set_connection_option(connection, MHD_CONNECTION_OPTION_TIMEOUT,
                                        (unsigned)REFUSED_IDLE_SECONDS);
  }
}

static bool admit_connection(moat_exchange *exchange) {
  const union MHD_ConnectionInfo *excess = exchange->http->mhd.MHD_get_connection_info(
      exchange->connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT);
  return !excess->socket_context ||
         moat_exchange_refuse(exchange, MHD_HTTP_SERVICE_UNAVAILABLE,
                              "The server has too many connections. Try again shortly.");
}

/* Called for the headers, for each part of the body, at its end, and after each resumption. */
static enum MHD_Result on_request(void *http, struct MHD_Connection *connection, const char *path,
                                  const char *method, const char *version, const char *part,
                                  size_t *part_length, void **state) {
  (void)version;
  moat_exchange *exchange = *state;
  if (!exchange) {
    *state = exchange = moat_exchange_new(http, connection);
    exchange->cut_short = !admit_connection(exchange) || !moat_route_admit(exchange, path, method);
    return exchange->cut_short ? moat_exchange_respond(exchange) : MHD_YES;
  }
  if (*part_length > 0) {
    moat_route_take_body(exchange, part, *part_length);
    *part_length = 0;
    return MHD_YES;
  }
  if (exchange->body) {
    if (exchange->status == 0) {
      moat_route_serve(exchange, method);
    }
    moat_exchange_drop_body(exchange);
  }
  return moat_exchange_respond(exchange);
}

static void on_completed(void *http, struct MHD_Connection *connection, void **state,
                         enum MHD_RequestTerminationCode how) {
  (void)http, (void)connection, (void)how;
  if (*state) {
    moat_exchange_free(g_steal_pointer(state));
  }
}

static void run_daemon(void *owner, int events) {
  (void)events;
  moat_http *http = owner;
  http->resumed = false;
  http->mhd.MHD_run(http->daemon);
}

static void settle(moat_transport *transport) {
  moat_http *http = (moat_http *)transport;
  MHD_UNSIGNED_LONG_LONG milliseconds = 0;
  bool due = http->resumed || http->mhd.MHD_get_timeout(http->daemon, &milliseconds) == MHD_YES;
  http->watch.due = due ? g_get_monotonic_time() + (int64_t)milliseconds * 1000 : 0;
  transport->has_output = http->exchanges.length > 0;
}

static void stop(moat_transport *transport) {
  transport->input_ended = true;
}

static void free_server(moat_transport *transport) {
  moat_http *http = (moat_http *)transport;
  if (http->daemon) {
    /* The daemon may not be stopped while a connection is suspended. */
    for (const GList *link = http->exchanges.head; link; link = link->next) {
      moat_exchange_abandon(link->data);
    }
    http->mhd.MHD_stop_daemon(http->daemon);
  }
  MOAT_EACH (caller, http->callers.all) {
    while (caller->sessions.head) {
      moat_http_session_close(http, caller->sessions.head->data);
    }
  }
  moat_drain_end_all(http);
  moat_loop_remove(http->front->loop, &http->watch);
  g_hash_table_unref(http->sessions);
  moat_arena_free(http->scratch);
  g_free(http);
}

static size_t connections_that_fit(void) {
  const rlim_t others = REFUSED_CONNECTIONS + OTHER_DESCRIPTORS;
  struct rlimit limit = {0};
  getrlimit(RLIMIT_NOFILE, &limit);
  if (limit.rlim_cur < MAX_CONNECTIONS + others) {
    limit.rlim_cur = MIN(limit.rlim_max, MAX_CONNECTIONS + others);
    setrlimit(RLIMIT_NOFILE, &limit);
  }
  return MIN(MAX(limit.rlim_cur, others + 1) - others, MAX_CONNECTIONS);
}

static bool read_pem(const char *path, struct MHD_OptionItem *option, moat_error *error) {
  g_autoptr(GError) failure = NULL;
  char *text = NULL;
  if (!g_file_get_contents(path, &text, NULL, &failure)) {
    return moat_fail(error, "cannot set up TLS: %s", failure->message);
  }
  option->ptr_value = moat_arena_adopt(error->arena, text, g_free);
  return true;
}

/* Fills in the certificate and key, or makes `tls` an empty list. */
static bool read_tls(const moat_http *http, struct MHD_OptionItem *tls, moat_error *error) {
  const moat_options *options = http->front->options;
  if (options->tls_cert && options->tls_key) {
    tls[0].option = MHD_OPTION_HTTPS_MEM_CERT;
    tls[1].option = MHD_OPTION_HTTPS_MEM_KEY;
    return read_pem(options->tls_cert, &tls[0], error) &&
           read_pem(options->tls_key, &tls[1], error);
  }
  if (options->tls_cert || options->tls_key) {
    return moat_fail(error, "--tls-cert and --tls-key go together.");
  }
  return http->address.loopback || options->behind_tls_proxy ||
         moat_fail(error, "off loopback, tokens and data must be encrypted. Give --tls-cert and "
                          "--tls-key, or --behind-tls-proxy if a proxy provides TLS.");
}

static bool start_daemon(moat_http *http, moat_error *error) {
  static const char *const names[] = {MOAT_MICROHTTPD(MOAT_DYNLIB_NAME) NULL};
  struct MHD_OptionItem tls[3] = {{MHD_OPTION_END}};
  int fd = -1;
  if (!read_tls(http, tls, error) ||
      !moat_dynlib_load("libmicrohttpd.so.12", names, &http->mhd, error) ||
      (fd = moat_address_listen(&http->address, error)) < 0) {
    return false;
  }
  http->max_connections = connections_that_fit();
  unsigned flags = MHD_USE_EPOLL | MHD_ALLOW_SUSPEND_RESUME | (tls[0].ptr_value ? MHD_USE_TLS : 0);
  /* clang-format off */
  http->daemon = http->mhd.MHD_start_daemon(flags, 0, NULL, NULL, on_request, http,
      MHD_OPTION_LISTEN_SOCKET, fd,
      MHD_OPTION_CONNECTION_LIMIT, (unsigned)http->max_connections + REFUSED_CONNECTIONS,
      MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)IDLE_SECONDS,
      MHD_OPTION_NOTIFY_CONNECTION, on_connection, http,
      MHD_OPTION_NOTIFY_COMPLETED, on_completed, http,
      MHD_OPTION_ARRAY, tls,
      MHD_OPTION_END);
  /* clang-format on */
  return http->daemon ||
         moat_fail(error, "cannot start the HTTP server.%s",
                   tls[0].ptr_value ? " --tls-cert and --tls-key must be a matching pair of PEM "
                                      "files, and the key must have no password."
                                    : "");
}

static void tell_owner(const moat_http *http) {
  const char *scheme = http->front->options->tls_cert ? "https" : "http";
  int port = http->mhd.MHD_get_daemon_info(http->daemon, MHD_DAEMON_INFO_BIND_PORT)->port;
  g_autofree char *url =
      g_uri_join(G_URI_FLAGS_NONE, scheme, NULL, http->address.host, port, "/mcp", NULL, NULL);
  if (http->callers.new_token) {
    fprintf(stderr, "sqlmoat: the token for this run, shown once: Bearer %s\n",
            http->callers.new_token);
  }
  fprintf(stderr, "sqlmoat: listening on %s\n", url);
}

moat_transport *moat_http_open(const moat_front *front, moat_error *error) {
  moat_http *http = g_new(moat_http, 1);
  *http = (moat_http){
      .transport = {settle, stop, free_server},
      .front = front,
      .watch = {.events = POLLIN, .ready = run_daemon, .owner = http},
      .scratch = moat_arena_new(),
      .sessions = g_hash_table_new(moat_text_hash, g_str_equal),
  };
  if (!moat_address_read(&http->address, front->options, error) ||
      !moat_callers_load(&http->callers, front->options, http->address.loopback, error) ||
      !start_daemon(http, error)) {
    free_server(&http->transport);
    return NULL;
  }
  if (http->callers.all.count > 1) {
    moat_supervisor_share(front->supervisor);
  }
  http->watch.fd = http->mhd.MHD_get_daemon_info(http->daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd;
  moat_loop_add(front->loop, &http->watch);
  tell_owner(http);
  return &http->transport;
}
