/* Requests to ClickHouse's HTTP interface, on a connection that is kept. */
#ifndef MOAT_BACKEND_CLICKHOUSE_HTTP_H
#define MOAT_BACKEND_CLICKHOUSE_HTTP_H

#include "backend/backend.h"

typedef struct moat_ch_http moat_ch_http;

typedef struct moat_ch_exchange {
  const char *arguments; /* from moat_ch_put_argument */
  const char *body;
  size_t length;
  /* Sent on a new connection, since libcurl sends a request again if a kept one turns out dead. */
  bool only_once;
  /* Takes the answer's body. False when it wants no more. */
  bool (*receive)(struct moat_ch_exchange *exchange, const char *bytes, size_t length);

  long status;         /* of the answer, once it starts */
  char format[64];     /* that the server says it writes, or "" */
  bool tags_errors;    /* it marks an exception that follows the first rows */
  bool wrote_rows;     /* by its own count */
  bool sent, finished; /* the request left; all of the answer came */
} moat_ch_exchange;

/* Reads the address and the credentials. Does no I/O. Lives in `arena`. */
moat_ch_http *moat_ch_http_new(moat_arena *arena, const moat_options *options, moat_error *error);
/* The database that the owner named, or NULL. */
const char *moat_ch_http_database(const moat_ch_http *http);

/* Appends "&name=value", escaped. */
void moat_ch_put_argument(GString *out, const char *name, const char *value, size_t length);

/* True if the answer came to its end, or `receive` had enough. */
bool moat_ch_http_post(moat_ch_http *http, moat_context *context, moat_ch_exchange *exchange);

#endif
