/* Streamable HTTP: what the files of this folder share. */
#ifndef MOAT_TRANSPORT_HTTP_SERVER_H
#define MOAT_TRANSPORT_HTTP_SERVER_H

#include "base/dynlib.h"
#include "base/secret.h"
#include "transport/http/address.h"
#include "transport/http/callers.h"
#include "transport/transport.h"
#include "worker/buffer.h"

#include <microhttpd.h>

#define MOAT_MICROHTTPD(X)             \
  X(MHD_start_daemon)                  \
  X(MHD_stop_daemon)                   \
  X(MHD_run)                           \
  X(MHD_get_timeout)                   \
  X(MHD_get_daemon_info)               \
  X(MHD_get_connection_info)           \
  X(MHD_set_connection_option)         \
  X(MHD_lookup_connection_value)       \
  X(MHD_suspend_connection)            \
  X(MHD_resume_connection)             \
  X(MHD_create_response_from_buffer)   \
  X(MHD_create_response_from_callback) \
  X(MHD_add_response_header)           \
  X(MHD_queue_response)                \
  X(MHD_destroy_response)

typedef struct {
  MOAT_MICROHTTPD(MOAT_DYNLIB_FIELD)
} moat_microhttpd;

typedef struct {
  moat_transport transport; /* first */
  const moat_front *front;
  moat_microhttpd mhd;
  struct MHD_Daemon *daemon;
  moat_watch watch;
  bool resumed; /* a connection was, since the daemon last ran */
  moat_arena *scratch;
  moat_address address;
  moat_callers callers;
  GHashTable *sessions; /* of moat_http_session, by key */
  GQueue exchanges;
  GQueue drains;
  size_t connections, max_connections;
} moat_http;

/* Of the legacy era. */
typedef struct {
  moat_session session;
  moat_secret key;
  moat_caller *caller;
  GList link;
  int64_t used;
  struct moat_exchange *stream; /* its open GET, or NULL */
} moat_http_session;

/*   receiving → waiting ⇄ (suspended) → responding, with one body or a stream of events → freed */
typedef struct moat_exchange {
  moat_channel channel; /* first */
  moat_http *http;
  struct MHD_Connection *connection;
  GList link;
  moat_caller *caller;
  GString *body;                /* NULL once the request is whole */
  moat_session own_session;     /* for a modern request, which has no other */
  moat_http_session *listening; /* if this is that session's stream */
  moat_secret new_session;      /* the key to send, or empty */

  unsigned status; /* 0 until the response is known */
  moat_buffer out;
  bool streaming;
  bool in_use; /* by the moat_mcp, as a channel */
  bool suspended;
  bool abandoned;
  bool cut_short; /* answered before its body was read */
  moat_watch watch;
} moat_exchange;

/* exchange.c */
moat_exchange *moat_exchange_new(moat_http *http, struct MHD_Connection *connection);
void moat_exchange_free(moat_exchange *exchange);
void moat_exchange_drop_body(moat_exchange *exchange);
const char *moat_exchange_header(const moat_exchange *exchange, const char *name);
/* Sets the response to a JSON-RPC error, unless one is set. Returns false. */
bool moat_exchange_refuse(moat_exchange *exchange, unsigned status, const char *text);
/* Gives the exchange away as a channel. */
moat_channel *moat_exchange_lend(moat_exchange *exchange);
void moat_exchange_start_stream(moat_exchange *exchange);
/* Queues the response if it is known, and else waits for it. */
enum MHD_Result moat_exchange_respond(moat_exchange *exchange);
/* Closes the connection with no more ado. */
void moat_exchange_abandon(moat_exchange *exchange);

/* drain.c */
/* Reads and drops what a client still sends after it was refused. Closing the socket at once would
 * reset it, and the client would never see why. */
void moat_drain_start(moat_http *http, int fd);
void moat_drain_end_all(moat_http *http);

/* routes.c */
/* Once the headers are in. False if the response is set already. */
bool moat_route_admit(moat_exchange *exchange, const char *path, const char *method);
void moat_route_take_body(moat_exchange *exchange, const char *bytes, size_t length);
/* Once the body is in. */
void moat_route_serve(moat_exchange *exchange, const char *method);

/* sessions.c */
/* These two give NULL after refusing the exchange. */
moat_http_session *moat_http_session_open(moat_exchange *exchange);
moat_http_session *moat_http_session_find(moat_exchange *exchange);
void moat_http_session_close(moat_http *http, moat_http_session *session);

#endif
