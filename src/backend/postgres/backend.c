/* The PostgreSQL back end: transactions, reconnection, and the outcome of a commit.
 *
 * A small read takes two round trips: one begins, pins the settings and shows whether anything was
 * committed since the schema was checked; the other runs the statement and rolls back. Settings are
 * local to the transaction, so that a pooler may stand between. */
#include "backend/postgres/session.h"

#include <string.h>

enum {
  TIMEOUT_MARGIN_MILLISECONDS = 200, /* the server's own timeout is for when this process is gone */
  RECOVERY_PAUSE_MICROSECONDS = 10000,
  RECOVERY_TRIES = 200,
};

/* Waiting for a strong lock makes every other session queue behind the wait. */
#define SHORT_LOCK_WAIT "1s"
#define ROW_LOCK_WAIT "5s"
#define PIN(name, value) ", pg_catalog.set_config('" name "', " value ", true)"

/* clang-format off */
static const char pin_sql[] =
    "SELECT pg_catalog.txid_current_snapshot(), pg_catalog.pg_backend_pid(),"
    " extract(epoch FROM pg_catalog.now())"
    PIN("statement_timeout", "$1") PIN("idle_in_transaction_session_timeout", "$1")
    PIN("standard_conforming_strings", "'on'") PIN("DateStyle", "'ISO'")
    PIN("extra_float_digits", "'3'") PIN("bytea_output", "'hex'");
/* clang-format on */

static moat_pg_session *session_of(moat_backend *backend, moat_context *context) {
  moat_pg_session *s = (moat_pg_session *)backend;
  s->link.context = context;
  return s;
}

static moat_backend *open_backend(const moat_backend *base, moat_error *error) {
  (void)error;
  moat_pg_session *s = g_new0(moat_pg_session, 1);
  s->base = *base;
  s->link.discreet = moat_scope_narrows(base->scope);
  return &s->base;
}

static void close_backend(moat_backend *backend) {
  moat_pg_session *s = (moat_pg_session *)backend;
  moat_pg_disconnect(&s->link);
  moat_pg_forget_schema(s);
  moat_catalog_free(s->schema ? s->schema->catalog : NULL);
  g_free(s);
}

static const char *lock_wait(const moat_plan *plan) {
  bool brief = plan->dry_run;
  for (size_t i = 0; i < plan->count; i++) {
    brief |= plan->facts[i].changes_schema || plan->facts[i].class == MOAT_CLASS_DESTRUCTIVE;
  }
  return brief ? "SET LOCAL lock_timeout TO '" SHORT_LOCK_WAIT "'"
               : "SET LOCAL lock_timeout TO '" ROW_LOCK_WAIT "'";
}

static bool start_transaction(moat_pg_session *s) {
  moat_pg_link *link = &s->link;
  moat_arena *arena = link->context->arena;
  int64_t left = (link->context->deadline - g_get_monotonic_time()) / 1000;
  const char *timeout = moat_arena_printf(
      arena, "%d",
      (int)CLAMP(left + TIMEOUT_MARGIN_MILLISECONDS, TIMEOUT_MARGIN_MILLISECONDS, G_MAXINT));
  if (moat_pg_in_transaction(link)) { /* a read of the same batch was cut short */
    moat_pg_queue(link, "ROLLBACK", NULL);
  }
  moat_pg_queue(link, s->call.plan->writes ? "BEGIN" : "BEGIN READ ONLY", NULL);
  moat_pg_queue_often(link, pin_sql, MOAT_PG_LIST(timeout));
  if (s->call.plan->writes) {
    moat_pg_queue(link, lock_wait(s->call.plan), NULL);
  }
  moat_pg_results results;
  if (!moat_pg_flush(link, &results, NULL)) {
    return false;
  }
  const PGresult *row = results.items[0];
  s->call.snapshot = moat_pg_text(row, 0, 0);
  memset(s->call.checked, 0, sizeof s->call.checked);
  s->call.open = true;
  link->direct = moat_pg_number(row, 0, 1) == moat_pq.PQbackendPID(link->connection);
  link->ticket = s->call.identity =
      moat_arena_printf(arena, "%s %s", moat_pg_text(row, 0, 1), moat_pg_text(row, 0, 2));
  return true;
}

static bool connect_anew(moat_pg_session *s) {
  moat_pg_forget_schema(s);
  return moat_pg_connect(&s->link, s->base.options->database);
}

/* A connection that has died while idle is replaced. Nothing of the caller's has been sent yet. */
static bool open_transaction(moat_pg_session *s) {
  moat_context *context = s->link.context;
  if (moat_context_stopped(context)) {
    return false;
  }
  if (s->link.connection) {
    if (start_transaction(s)) {
      return true;
    }
    if (s->link.connection || context->error.kind == MOAT_ERROR_INTERRUPTED) {
      return false;
    }
    moat_error_clear(&context->error);
  }
  return connect_anew(s) && start_transaction(s);
}

static bool begin(moat_backend *backend, moat_context *context, const moat_plan *plan) {
  moat_pg_session *s = session_of(backend, context);
  s->call = (moat_pg_call){plan};
  return open_transaction(s) && (!plan->writes || moat_pg_start_counting(s));
}

static const moat_catalog *catalog(moat_backend *backend, moat_context *context) {
  moat_pg_session *s = session_of(backend, context);
  /* After a failure nothing more can be asked, and it is wanted only for a hint. */
  bool failed = context->error.kind != MOAT_ERROR_NONE;
  return (failed ? s->schema != NULL : moat_pg_check_schema(s, MOAT_PG_DETAILS))
             ? s->schema->catalog
             : NULL;
}

static bool bind(moat_backend *backend, moat_context *context, const moat_statement *statement,
                 moat_facts *facts) {
  moat_pg_session *s = session_of(backend, context);
  return !moat_context_stopped(context) && (s->call.open || open_transaction(s)) &&
         moat_pg_bind_statement(s, statement, facts);
}

static bool prepare(moat_backend *backend, moat_context *context, const moat_statement *statement,
                    moat_facts *facts, const moat_policy *policy) {
  moat_pg_session *s = session_of(backend, context);
  s->call.policy = policy;
  return moat_pg_prepare(s, statement, facts);
}

static bool run(moat_backend *backend, moat_context *context, moat_sink *sink) {
  moat_pg_session *s = session_of(backend, context);
  s->call.open = s->call.plan->writes; /* each read has a transaction to itself */
  return s->call.plan->writes ? moat_pg_run_counted(s, sink) : moat_pg_execute(s, sink);
}

static bool effects(moat_backend *backend, moat_context *context, moat_effects *found) {
  return moat_pg_effects(session_of(backend, context), found);
}

/* A ticket is "PID START [XID]", where START is when the transaction began. It has an XID once a
 * commit may have been sent. */
static moat_outcome recover(moat_backend *backend, moat_context *context, const char *ticket) {
  static const char terminate_sql[] =
      "SELECT pg_catalog.pg_terminate_backend(pid) FROM pg_catalog.pg_stat_activity"
      " WHERE pid = $1 AND extract(epoch FROM xact_start)::text = $2";
  moat_pg_session *s = session_of(backend, context);
  g_auto(GStrv) parts = g_strsplit(ticket ? ticket : "", " ", 3);
  guint count = g_strv_length(parts);
  bool ended = false;
  if (count >= 2 && (s->link.connection || connect_anew(s))) {
    const PGresult *running = NULL;
    for (int i = 0; i < RECOVERY_TRIES && !ended && (i == 0 || running); i++) {
      g_usleep(i > 0 ? RECOVERY_PAUSE_MICROSECONDS : 0);
      running = moat_pg_query(&s->link, terminate_sql, MOAT_PG_LIST(parts[0], parts[1]));
      ended = running && moat_pq.PQntuples(running) == 0;
    }
  }
  if (count < 3) {
    return MOAT_OUTCOME_ROLLED_BACK;
  }
  const PGresult *result =
      ended ? moat_pg_query(&s->link, "SELECT pg_catalog.txid_status($1)", MOAT_PG_LIST(parts[2]))
            : NULL;
  const char *status = result ? moat_pg_text(result, 0, 0) : NULL;
  return g_strcmp0(status, "committed") == 0 ? MOAT_OUTCOME_COMMITTED
         : g_strcmp0(status, "aborted") == 0 ? MOAT_OUTCOME_ROLLED_BACK
                                             : MOAT_OUTCOME_UNKNOWN;
}

/* A trigger can leave settings and locks that outlast its transaction. */
static void queue_reset(moat_pg_link *link) {
  moat_pg_queue(link, "RESET ALL", NULL);
  moat_pg_queue(link, "SELECT pg_catalog.pg_advisory_unlock_all()", NULL);
}

static bool commit(moat_backend *backend, moat_context *context, const char **undo_id) {
  (void)undo_id;
  moat_pg_session *s = session_of(backend, context);
  const char *ticket = moat_arena_printf(context->arena, "%s%s%s", s->call.identity,
                                         s->call.xid ? " " : "", s->call.xid ? s->call.xid : "");
  s->link.ticket = NULL;
  moat_context_leave_ticket(context, ticket);
  moat_pg_results results;
  moat_pg_queue(&s->link, "COMMIT", NULL);
  queue_reset(&s->link);
  moat_pg_flush(&s->link, &results, NULL);
  moat_outcome outcome = results.committed ? MOAT_OUTCOME_COMMITTED : MOAT_OUTCOME_ROLLED_BACK;
  if (!results.committed && !s->link.connection) {
    moat_context inquiry;
    moat_context_init(&inquiry, context->arena, backend->options);
    outcome = recover(backend, &inquiry, ticket);
    s->link.context = context;
  }
  if (outcome != MOAT_OUTCOME_ROLLED_BACK) {
    moat_error_clear(&context->error);
  }
  context->outcome_unknown = outcome == MOAT_OUTCOME_UNKNOWN;
  return outcome == MOAT_OUTCOME_COMMITTED ||
         moat_fail(&context->error, "%s",
                   context->outcome_unknown
                       ? "the connection to PostgreSQL was lost during the commit, so its outcome "
                         "is unknown. Look at the data before you send the change again."
                       : "PostgreSQL rolled the transaction back");
}

static void end(moat_backend *backend, moat_context *context) {
  moat_pg_session *s = session_of(backend, context);
  moat_pg_link *link = &s->link;
  link->ticket = NULL;
  if (!moat_pg_in_transaction(link)) {
    return;
  }
  moat_error error = context->error;
  moat_pg_queue(link, "ROLLBACK", NULL);
  if (s->call.plan->writes) {
    queue_reset(link);
  }
  link->tidying = true;
  if (!moat_pg_flush(link, NULL, NULL)) {
    moat_pg_disconnect(link);
  }
  link->tidying = false;
  context->error = error;
}

static bool table_size(moat_backend *backend, moat_context *context, const moat_table *table,
                       moat_table_size *size) {
  return moat_pg_table_size(session_of(backend, context), table, size);
}

static bool report(moat_backend *backend, moat_context *context, moat_report which,
                   moat_sink *sink) {
  return moat_pg_report(session_of(backend, context), which, sink);
}

const moat_backend_type moat_postgres_backend = {
    .transactional = true,
    .unique_keys = true,
    .has_returning = true,
    .has_cluster = true,
    .open = open_backend,
    .close = close_backend,
    .begin = begin,
    .catalog = catalog,
    .bind = bind,
    .prepare = prepare,
    .run = run,
    .effects = effects,
    .commit = commit,
    .end = end,
    .table_size = table_size,
    .report = report,
    .recover = recover,
};
