/* Sending a pipeline, waiting for it, and stopping it. */
#include "backend/postgres/link.h"

#include "base/text.h"

#include <poll.h>
#include <stdio.h>
#include <string.h>

#define QUERY_CANCELED "57014"

enum {
  MAX_MESSAGE_BYTES = 600,
  POLL_MILLISECONDS = 20,
  DRAIN_MICROSECONDS = 3000, /* reading on for this long costs less than a cancel request */
  RECANCEL_MICROSECONDS = 100000,
  GIVE_UP_MICROSECONDS = 1000000,
};

static int count_params(const char *const *params) {
  return params ? (int)g_strv_length((char **)params) : 0;
}

void moat_pg_queued(moat_pg_link *link, int accepted) {
  link->queued++;
  link->unsent |= !accepted;
}

void moat_pg_queue(moat_pg_link *link, const char *sql, const char *const *params) {
  moat_pg_queued(link, moat_pq.PQsendQueryParams(link->connection, sql, count_params(params), NULL,
                                                 params, NULL, NULL, 0));
}

void moat_pg_queue_often(moat_pg_link *link, const char *sql, const char *const *params) {
  size_t slot = 0;
  while (slot < MOAT_PG_MAX_PREPARED && link->prepared[slot] && link->prepared[slot] != sql) {
    slot++;
  }
  if (!link->direct || slot == MOAT_PG_MAX_PREPARED) {
    moat_pg_queue(link, sql, params);
    return;
  }
  char name[48];
  snprintf(name, sizeof name, "sqlmoat_%u_%zu", link->generation, slot);
  if (!link->prepared[slot]) {
    link->prepared[slot] = sql;
    link->preparing = true;
    moat_pg_queued(link, moat_pq.PQsendPrepare(link->connection, name, sql, 0, NULL));
  }
  moat_pg_queued(link, moat_pq.PQsendQueryPrepared(link->connection, name, count_params(params),
                                                   params, NULL, NULL, 0));
}

static bool lose_connection(moat_pg_link *link) {
  if (!moat_context_stopped(link->context)) {
    moat_fail(&link->context->error,
              "the connection to PostgreSQL was lost. The next call will make a new one.");
  }
  moat_pg_disconnect(link);
  return false;
}

/* Asks the server to stop, again and again since a request can fall between two statements.
 * False when it has not obeyed for too long. */
static bool cancel(moat_pg_link *link) {
  int64_t now = g_get_monotonic_time();
  link->first_cancel = link->first_cancel ? link->first_cancel : now;
  if (!link->tidying && now - link->last_cancel >= RECANCEL_MICROSECONDS) {
    char problem[256];
    PGcancel *request = moat_pq.PQgetCancel(link->connection);
    moat_pq.PQcancel(request, problem, sizeof problem);
    moat_pq.PQfreeCancel(request);
    link->last_cancel = g_get_monotonic_time();
  }
  return now - link->first_cancel < GIVE_UP_MICROSECONDS;
}

/* Sets no error, since the work may yet end well. */
static bool call_stopped(const moat_pg_link *link) {
  const moat_context *context = link->context;
  return (context->stop && *context->stop) || g_get_monotonic_time() >= context->deadline;
}

/* What one flush has seen. */
typedef struct {
  moat_pg_link *link;
  moat_pg_results *results;
  moat_pg_stream *stream;
  int64_t started;
  int64_t sated; /* when the stream had enough, if it may be stopped; else 0 */
  bool closed;   /* the stream takes no more */
  bool failed;
} exchange;

/* Waits until a result can be had. False if the connection is of no more use. */
static bool await_result(exchange *x) {
  moat_pg_link *link = x->link;
  while (moat_pq.PQisBusy(link->connection)) {
    int unflushed = moat_pq.PQflush(link->connection);
    if (unflushed < 0) {
      return false;
    }
    if (!moat_pq.PQisBusy(link->connection)) {
      break;
    }
    int64_t now = g_get_monotonic_time();
    if (link->ticket && now - x->started >= POLL_MILLISECONDS * 1000) {
      moat_context_leave_ticket(link->context, g_steal_pointer(&link->ticket));
    }
    bool unwanted = x->sated && now - x->sated >= DRAIN_MICROSECONDS;
    if ((unwanted || call_stopped(link)) && !cancel(link)) {
      return false;
    }
    struct pollfd socket = {moat_pq.PQsocket(link->connection), POLLIN | (unflushed ? POLLOUT : 0)};
    int wait = x->sated && !unwanted ? DRAIN_MICROSECONDS / 1000 : POLL_MILLISECONDS;
    if (poll(&socket, 1, wait) > 0 && !moat_pq.PQconsumeInput(link->connection)) {
      return false;
    }
  }
  return moat_pq.PQstatus(link->connection) == CONNECTION_OK;
}

/* An error in a constraint or an index can quote a stored value that the statement never named. */
static const char *without_values(moat_arena *arena, const char *message) {
  size_t kept = strcspn(message, "\"':0123456789");
  return moat_arena_printf(arena, "%.*s%s", (int)kept, message,
                           message[kept] ? " (the value is withheld)" : "");
}

/* A message can quote a value of any size, with any characters. */
static const char *error_field(moat_arena *arena, const PGresult *result, int field) {
  const char *text = moat_pq.PQresultErrorField(result, field);
  if (!text) {
    return NULL;
  }
  size_t kept = moat_text_fit(text, strlen(text), MAX_MESSAGE_BYTES);
  GString *shown = moat_arena_string(arena);
  moat_text_put_visible(shown, text, kept);
  return g_string_append(shown, text[kept] ? "…" : "")->str;
}

static void report_error(moat_pg_link *link, const PGresult *result) {
  moat_error *error = &link->context->error;
  const char *message = error_field(error->arena, result, PG_DIAG_MESSAGE_PRIMARY);
  const char *detail = error_field(error->arena, result, PG_DIAG_MESSAGE_DETAIL);
  const char *hint = error_field(error->arena, result, PG_DIAG_MESSAGE_HINT);
  if (!message || error->kind != MOAT_ERROR_NONE ||
      (strcmp(link->state, QUERY_CANCELED) == 0 && moat_context_stopped(link->context))) {
    return;
  }
  if (link->discreet && g_str_has_prefix(link->state, "22") &&
      !moat_pq.PQresultErrorField(result, PG_DIAG_STATEMENT_POSITION)) {
    message = without_values(error->arena, message);
  }
  moat_fail(error, "%s", message);
  bool unknown_name = strcmp(link->state, "42703") == 0 || strcmp(link->state, "42P01") == 0;
  if (strcmp(link->state, "55P03") == 0) {
    moat_error_add(error, "Another session holds a lock that this needs. Try again later.");
  } else if (!link->discreet && !unknown_name && (detail || hint)) {
    moat_error_add(error, "%s%s%s", detail ? detail : "", detail && hint ? " " : "",
                   hint ? hint : "");
  }
}

static void clear_result(void *result) {
  moat_pq.PQclear(result);
}

static void take_error(exchange *x, const PGresult *result) {
  const char *state = moat_pq.PQresultErrorField(result, PG_DIAG_SQLSTATE);
  g_strlcpy(x->link->state, state ? state : "", sizeof x->link->state);
  /* What goes wrong after the last row that was wanted is no matter. */
  if (!x->sated) {
    report_error(x->link, result);
    x->failed = true;
  }
}

/* Frees the result, or hands it on. */
static void take_result(exchange *x, PGresult *result, bool streamed) {
  ExecStatusType status = moat_pq.PQresultStatus(result);
  if (status == PGRES_FATAL_ERROR) {
    take_error(x, result);
  } else if (streamed && status != PGRES_PIPELINE_ABORTED) {
    if (!x->closed && !x->stream->take(x->stream, result)) {
      x->closed = true;
      x->sated = x->stream->cancellable ? g_get_monotonic_time() : 0;
    }
  } else if (x->results && status == PGRES_TUPLES_OK) {
    g_assert(x->results->count < MOAT_PG_MAX_RESULTS);
    x->results->items[x->results->count++] =
        moat_arena_adopt(x->link->context->arena, result, clear_result);
    return;
  } else if (x->results && status == PGRES_COMMAND_OK) {
    x->results->committed |= strcmp(moat_pq.PQcmdStatus(result), "COMMIT") == 0;
  }
  moat_pq.PQclear(result);
}

/* Reads the results of the statement at `position`, up to the NULL that ends them. */
static bool read_statement(exchange *x, size_t position) {
  bool streamed = x->stream && x->stream->position == position;
  if (streamed && !x->failed && !x->stream->whole &&
      !moat_pq.PQsetSingleRowMode(x->link->connection)) {
    return false;
  }
  while (await_result(x)) {
    PGresult *result = moat_pq.PQgetResult(x->link->connection);
    if (!result) {
      return true;
    }
    take_result(x, result, streamed);
  }
  return false;
}

bool moat_pg_flush(moat_pg_link *link, moat_pg_results *results, moat_pg_stream *stream) {
  exchange x = {link, results, stream, g_get_monotonic_time()};
  size_t count = link->queued;
  link->queued = 0;
  link->first_cancel = link->last_cancel = 0;
  link->state[0] = '\0';
  if (results) {
    *results = (moat_pg_results){0};
  }
  bool alive = !link->unsent && moat_pq.PQpipelineSync(link->connection);
  for (size_t i = 0; alive && i < count; i++) {
    alive = read_statement(&x, i);
  }
  if (!alive || !await_result(&x)) {
    if (x.sated) {
      moat_pg_disconnect(link);
      return true;
    }
    return lose_connection(link);
  }
  moat_pq.PQclear(moat_pq.PQgetResult(link->connection)); /* that of the sync */
  if (link->preparing && link->state[0]) {                /* it may not have come to that */
    memset(link->prepared, 0, sizeof link->prepared);
    link->generation++;
  }
  link->preparing = false;
  return !x.failed || moat_fail(&link->context->error, "PostgreSQL gave no valid answer");
}

const PGresult *moat_pg_query(moat_pg_link *link, const char *sql, const char *const *params) {
  moat_pg_results results;
  moat_pg_queue(link, sql, params);
  return moat_pg_flush(link, &results, NULL) ? results.items[results.count - 1] : NULL;
}

const char *moat_pg_text(const PGresult *result, int row, int field) {
  return moat_pq.PQgetisnull(result, row, field) ? NULL : moat_pq.PQgetvalue(result, row, field);
}

int64_t moat_pg_number(const PGresult *result, int row, int field) {
  return g_ascii_strtoll(moat_pq.PQgetvalue(result, row, field), NULL, 10);
}

bool moat_pg_truth(const PGresult *result, int row, int field) {
  return moat_pq.PQgetvalue(result, row, field)[0] == 't';
}

const char *moat_pg_quoted(moat_arena *arena, const char *schema, const char *name) {
  GString *quoted = moat_arena_string(arena);
  if (schema) {
    moat_text_put_quoted(quoted, schema, '"');
    g_string_append_c(quoted, '.');
  }
  moat_text_put_quoted(quoted, name, '"');
  return quoted->str;
}
