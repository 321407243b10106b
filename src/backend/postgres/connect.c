/* Making a connection, with errors that never hold the password. */
#include "backend/postgres/link.h"

#include "base/text.h"

#include <string.h>

enum { OLDEST_SERVER = 120000, MAX_CONNECT_SECONDS = 10 };

struct moat_libpq moat_pq;

/* libpq quotes the parts of a URL that it cannot use, and those may be pieces of the password. */
static bool is_well_formed(const char *url) {
  const char *authority = strstr(url, "://");
  const char *rest = authority ? authority + 3 + strcspn(authority + 3, "@/") : "";
  rest += *rest == '@';
  PQconninfoOption *parsed = moat_pq.PQconninfoParse(url, NULL);
  moat_pq.PQconninfoFree(parsed);
  return parsed && rest[strcspn(rest, "@?")] != '@';
}

static void ignore_notice(void *data, const PGresult *notice) {
  (void)data, (void)notice;
}

static bool fail_to_connect(moat_pg_link *link, const char *why) {
  moat_error *error = &link->context->error;
  GString *line = moat_arena_string(error->arena);
  for (const char *at = why; *at; at += strspn(at, "\n\t")) {
    size_t length = strcspn(at, "\n\t");
    moat_text_put_visible(g_string_append(line, line->len > 0 ? " " : ""), at, length);
    at += length;
  }
  moat_pg_disconnect(link);
  return moat_fail(error, "cannot connect to PostgreSQL: %s", line->str);
}

bool moat_pg_connect(moat_pg_link *link, const char *url) {
  static const char *const functions[] = {MOAT_LIBPQ(MOAT_DYNLIB_NAME) NULL};
  moat_context *context = link->context;
  if (!moat_dynlib_load("libpq.so.5", functions, &moat_pq, &context->error)) {
    return false;
  }
  if (!is_well_formed(url)) {
    return fail_to_connect(link, "the URL is malformed, or has an unknown parameter. In a name or "
                                 "password, write @ as %40, / as %2F and % as %25.");
  }
  int64_t left = (context->deadline - g_get_monotonic_time()) / G_USEC_PER_SEC;
  const char *seconds =
      moat_arena_printf(context->arena, "%d", (int)CLAMP(left - 1, 1, MAX_CONNECT_SECONDS));
  /* The URL overrides what comes before it, and not what follows. */
  const char *const keys[] = {"connect_timeout", "fallback_application_name", "dbname",
                              "client_encoding", NULL};
  const char *const values[] = {g_getenv("PGCONNECT_TIMEOUT") ? NULL : seconds, "sqlmoat", url,
                                "UTF8", NULL};
  PGconn *connection = link->connection = moat_pq.PQconnectdbParams(keys, values, true);
  if (moat_pq.PQstatus(connection) != CONNECTION_OK || moat_pq.PQsetnonblocking(connection, 1) ||
      !moat_pq.PQenterPipelineMode(connection)) {
    return fail_to_connect(link, moat_pq.PQerrorMessage(connection));
  }
  moat_pq.PQsetNoticeReceiver(connection, ignore_notice, NULL);
  return moat_pq.PQserverVersion(connection) >= OLDEST_SERVER ||
         fail_to_connect(link, "the server is older than version 12.");
}

void moat_pg_disconnect(moat_pg_link *link) {
  if (link->connection) {
    moat_pq.PQfinish(link->connection);
  }
  *link = (moat_pg_link){.context = link->context, .discreet = link->discreet};
}

bool moat_pg_in_transaction(const moat_pg_link *link) {
  return link->connection && moat_pq.PQtransactionStatus(link->connection) != PQTRANS_IDLE;
}

bool moat_pg_reports(const moat_pg_link *link, const char *setting, const char *value) {
  return g_strcmp0(moat_pq.PQparameterStatus(link->connection, setting), value) == 0;
}
