/* One connection to the server, always in pipeline mode: statements are queued, then sent together.
 * A function that returns false or NULL has set the error of `context`. */
#ifndef MOAT_BACKEND_POSTGRES_LINK_H
#define MOAT_BACKEND_POSTGRES_LINK_H

#include "backend/backend.h"
#include "base/dynlib.h"

#include <libpq-fe.h>

/* clang-format off */
#define MOAT_LIBPQ(X) \
  X(PQbackendPID) X(PQcancel) X(PQclear) X(PQcmdStatus) X(PQconnectdbParams) X(PQconninfoFree) \
  X(PQconninfoParse) X(PQconsumeInput) X(PQenterPipelineMode) X(PQerrorMessage) X(PQfinish) \
  X(PQflush) X(PQfname) X(PQfreeCancel) X(PQftype) X(PQgetCancel) X(PQgetResult) X(PQgetisnull) \
  X(PQgetlength) X(PQgetvalue) X(PQisBusy) X(PQnfields) X(PQnparams) X(PQntuples) \
  X(PQparameterStatus) X(PQparamtype) X(PQpipelineSync) X(PQresultErrorField) X(PQresultStatus) \
  X(PQsendDescribePrepared) X(PQsendPrepare) X(PQsendQueryParams) X(PQsendQueryPrepared) \
  X(PQserverVersion) X(PQsetNoticeReceiver) X(PQsetSingleRowMode) X(PQsetnonblocking) \
  X(PQsocket) X(PQstatus) X(PQtransactionStatus)
/* clang-format on */

/* Filled by the first moat_pg_connect. */
extern struct moat_libpq { MOAT_LIBPQ(MOAT_DYNLIB_FIELD) } moat_pq;

enum { MOAT_PG_MAX_PREPARED = 12, MOAT_PG_MAX_RESULTS = 16 };

typedef struct {
  PGconn *connection; /* NULL until it is made, and after it is lost */
  moat_context *context;
  bool discreet;      /* errors must not show stored values */
  bool direct;        /* no pooler stands between, so prepared statements last */
  bool tidying;       /* what runs now is not cancelled when the call stops */
  const char *ticket; /* left with the front once a wait grows long */
  char state[6];      /* the SQLSTATE of the last error */

  /* For link.c. */
  size_t queued;
  bool unsent;
  const char *prepared[MOAT_PG_MAX_PREPARED];
  unsigned generation;
  bool preparing;
  int64_t first_cancel, last_cancel;
} moat_pg_link;

/* The results that had columns, in order. They end with the call's arena. */
typedef struct {
  PGresult *items[MOAT_PG_MAX_RESULTS];
  size_t count;
  bool committed; /* a COMMIT was among the statements, and succeeded */
} moat_pg_results;

/* Takes the results of one statement, a row at a time, and then one with no row. Returns false
 * when it wants no more. */
typedef struct moat_pg_stream {
  bool (*take)(struct moat_pg_stream *stream, const PGresult *result);
  size_t position;  /* of the statement in the queue */
  bool cancellable; /* it may be stopped once `take` has had enough */
  bool whole;       /* it gives one result, and no rows */
} moat_pg_stream;

bool moat_pg_connect(moat_pg_link *link, const char *url);
void moat_pg_disconnect(moat_pg_link *link);
bool moat_pg_in_transaction(const moat_pg_link *link);
/* Whether a setting that the server reports has that value. */
bool moat_pg_reports(const moat_pg_link *link, const char *setting, const char *value);

/* `params` are text, end with NULL, and may be NULL. */
void moat_pg_queue(moat_pg_link *link, const char *sql, const char *const *params);
/* The same for a static text, whose plan is worth keeping. */
void moat_pg_queue_often(moat_pg_link *link, const char *sql, const char *const *params);
/* Counts a statement that the caller queued with libpq, given what libpq returned. */
void moat_pg_queued(moat_pg_link *link, int accepted);

/* Sends the queue and waits for all of it. `results` and `stream` may be NULL. */
bool moat_pg_flush(moat_pg_link *link, moat_pg_results *results, moat_pg_stream *stream);
/* Queues a query, flushes, and gives its result. */
const PGresult *moat_pg_query(moat_pg_link *link, const char *sql, const char *const *params);

/* A field of a result. NULL gives NULL, 0 and false. */
const char *moat_pg_text(const PGresult *result, int row, int field);
int64_t moat_pg_number(const PGresult *result, int row, int field);
bool moat_pg_truth(const PGresult *result, int row, int field);

/* "schema"."name" */
const char *moat_pg_quoted(moat_arena *arena, const char *schema, const char *name);

#endif
