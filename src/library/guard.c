/* The gate over a connection that belongs to the library's caller. */
#include "backend/sqlite/inspect.h"
#include "library/library.h"

#define SAVEPOINT "sqlmoat_guard"

struct sqlmoat_guard {
  moat_backend base;
  moat_gate *gate;
  moat_sqlite_link *link;
  bool in_savepoint;
  sqlite3_stmt *prepared;
  moat_policy policy; /* the watch refers to it after the gate has returned */
};

static sqlmoat_guard *self(moat_backend *backend) {
  return (sqlmoat_guard *)backend;
}

/* The savepoint keeps the schema as it was judged until the statement has run. */
static bool begin(moat_backend *backend, moat_context *context, const moat_plan *plan) {
  (void)plan;
  sqlmoat_guard *guard = self(backend);
  guard->in_savepoint =
      moat_sqlite_exec(moat_sqlite_link_db(guard->link), context, "SAVEPOINT " SAVEPOINT);
  /* The connection's owner may have rolled a change of the schema back. */
  moat_sqlite_link_doubt(guard->link);
  return guard->in_savepoint && moat_sqlite_link_catalog(guard->link, context);
}

static const moat_catalog *catalog(moat_backend *backend, moat_context *context) {
  (void)context;
  return moat_sqlite_link_loaded(self(backend)->link);
}

static bool bind(moat_backend *backend, moat_context *context, const moat_statement *statement,
                 moat_facts *facts) {
  (void)statement;
  moat_sqlite_bind(facts, catalog(backend, context));
  return true;
}

static bool prepare(moat_backend *backend, moat_context *context, const moat_statement *statement,
                    moat_facts *facts, const moat_policy *policy) {
  sqlmoat_guard *guard = self(backend);
  guard->policy = *policy;
  return moat_sqlite_inspect(guard->link, context, statement->sql, facts, &guard->policy,
                             &guard->prepared);
}

/* The statement runs after the gate's `end`, so `finish` does that work. */
static void end(moat_backend *backend, moat_context *context) {
  (void)backend;
  (void)context;
}

static void close_backend(moat_backend *backend) {
  moat_sqlite_link_free(self(backend)->link);
  g_free(backend);
}

static void finish(sqlmoat_guard *guard, moat_context *context, bool keep) {
  sqlite3 *db = moat_sqlite_link_db(guard->link);
  sqlite3_finalize(g_steal_pointer(&guard->prepared));
  if (guard->in_savepoint && !(keep && moat_sqlite_exec(db, context, "RELEASE " SAVEPOINT))) {
    sqlite3_exec(db, "ROLLBACK TO " SAVEPOINT "; RELEASE " SAVEPOINT, NULL, NULL, NULL);
  }
  guard->in_savepoint = false;
}

static bool start(sqlmoat_guard *guard, moat_call *call, sqlite3 *db) {
  if (guard->base.options->engine != MOAT_ENGINE_SQLITE) {
    return moat_fail(&call->context.error, "a guard needs a policy of the sqlite dialect");
  }
  bool started = moat_sqlite_link_use(guard->link, db, &call->context) && moat_gate_start(call);
  finish(guard, &call->context, false);
  return started;
}

sqlmoat_guard *sqlmoat_guard_new(const sqlmoat_policy *policy, sqlite3 *db, char **error) {
  static const moat_backend_type borrowed = {.close = close_backend,
                                             .begin = begin,
                                             .catalog = catalog,
                                             .bind = bind,
                                             .prepare = prepare,
                                             .end = end};
  sqlmoat_guard *guard = g_new0(sqlmoat_guard, 1);
  guard->base = (moat_backend){&borrowed, policy->options, moat_gate_scope(policy->gate)};
  guard->link = moat_sqlite_link_new();
  guard->gate = moat_gate_around(&guard->base);
  moat_arena *arena = moat_arena_new();
  moat_call call;
  moat_call_init(&call, guard->gate, arena, NULL);
  if (!start(guard, &call, db)) {
    sqlmoat_guard_free(g_steal_pointer(&guard));
  }
  moat_library_report(&call.context.error, error);
  moat_arena_free(arena);
  return guard;
}

void sqlmoat_guard_free(sqlmoat_guard *guard) {
  if (guard) {
    moat_gate_free(guard->gate);
  }
}

sqlmoat_verdict *sqlmoat_guard_run(sqlmoat_guard *guard, const char *sql, size_t length,
                                   sqlmoat_runner *runner, void *data) {
  moat_call call;
  sqlmoat_verdict *result = moat_library_judge(&call, guard->gate, sql, length);
  bool keep = false;
  if (sqlmoat_verdict_allowed(result)) {
    moat_sqlite_watch *watch = moat_sqlite_link_watch(guard->link);
    watch->phase = MOAT_WATCH_RUNNING;
    keep = runner(guard->prepared, data);
    watch->phase = MOAT_WATCH_TRUSTING;
    sqlite3_reset(guard->prepared);
    keep = keep && (!result->facts.changes_schema ||
                    moat_sqlite_review_schema(guard->link, &call.context, guard->base.scope,
                                              watch->catalog));
  }
  finish(guard, &call.context, keep && call.context.error.kind == MOAT_ERROR_NONE);
  return moat_library_conclude(result, &call);
}
