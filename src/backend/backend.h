/* One interface to every engine. Only the gate calls it.
 *
 *   begin → (bind → prepare → run) for each statement → [effects → [commit]] → end
 *
 * The gate decides after bind, prepare and effects. It calls `end` after every `begin`, whatever
 * failed. A function that returns false or NULL has set `context->error`. */
#ifndef MOAT_BACKEND_BACKEND_H
#define MOAT_BACKEND_BACKEND_H

#include "policy/policy.h"

#include <signal.h>

/* What one call carries down to the engine. Start with moat_context_init. */
typedef struct moat_context {
  moat_arena *arena; /* lasts for the call */
  moat_error error;
  const char *caller; /* a token's name; NULL for the owner, on stdio or the command line */
  int64_t deadline;   /* on the clock of g_get_monotonic_time */
  /* Set by a signal, which also interrupts poll(), when the call is cancelled or out of time. */
  const volatile sig_atomic_t *stop;
  /* Leaves word with the front of what `recover` needs if this process is killed. May be NULL. */
  void (*leave_ticket)(struct moat_context *context, const char *ticket);
  /* Set by the back end when a change failed and it cannot tell whether the engine kept it. */
  bool outcome_unknown;
} moat_context;

void moat_context_init(moat_context *context, moat_arena *arena, const moat_options *options);
/* Whether to give up now. If so, sets a MOAT_ERROR_INTERRUPTED error. */
bool moat_context_stopped(moat_context *context);
void moat_context_leave_ticket(moat_context *context, const char *ticket);

typedef struct {
  const char *sql;
  size_t length;
  const moat_value *params;
  size_t param_count;
} moat_statement;

/* Takes rows as they are fetched. Names and values last only until the function returns. */
typedef struct moat_sink {
  void (*columns)(struct moat_sink *sink, const char *const *names, size_t count);
  /* False when it has had enough: a read then stops, and a write goes on without reporting rows. */
  bool (*row)(struct moat_sink *sink, const moat_value *values);
  uint64_t skip;     /* rows that the back end drops first */
  uint64_t max_rows; /* a hint: no more than this many are wanted after those; 0 if unknown */
} moat_sink;

/* What a transaction is for. */
typedef struct {
  bool writes;          /* else the engine itself must refuse any change */
  bool dry_run;         /* it will not be committed, and samples are wanted */
  bool may_confirm;     /* it may be a preview for a person, so the rows' digest is wanted */
  bool checks_only;     /* nothing will run, so `prepare` is the last chance to find an error */
  const char *database; /* where the caller wants unqualified names looked up, or NULL */
  const moat_statement *statements; /* none for a look at the catalog, or an undo */
  const moat_facts *facts;          /* of each statement, from the parser alone */
  size_t count;
} moat_plan;

/* Each is -1 when unknown. */
typedef struct {
  int64_t rows, bytes, parts;
  bool rows_estimated;
} moat_table_size;

typedef enum {
  MOAT_REPORT_RUNNING_QUERIES, /* never another user's or caller's SQL */
  MOAT_REPORT_SERVER_METRICS,  /* two columns: metric, value */
  MOAT_REPORT_CLUSTER_INFO,
  MOAT_REPORT_UNDO_HISTORY, /* for the owner: the journal, newest first */
} moat_report;

typedef enum {
  MOAT_OUTCOME_UNKNOWN,
  MOAT_OUTCOME_ROLLED_BACK,
  MOAT_OUTCOME_COMMITTED
} moat_outcome;

/* The first member of each engine's own struct. */
typedef struct moat_backend {
  const struct moat_backend_type *type;
  const moat_options *options;
  const moat_scope *scope; /* to keep hidden data out of errors and reports */
} moat_backend;

typedef struct moat_backend_type {
  /* Without it a dry run stops after `prepare`, a person is asked before `run`, `effects` and
   * `commit` are not called, and there are no batches. */
  bool transactional;
  bool unique_keys;   /* a key names one row, so update_ and delete_ tools make sense */
  bool has_returning; /* INSERT and UPDATE take RETURNING */
  bool stable_order;  /* an unordered query gives its rows in the same order each time */
  bool has_cluster;   /* MOAT_REPORT_CLUSTER_INFO works */

  /* Does no I/O: `begin` connects, and connects again after a loss. Copies `base`. */
  moat_backend *(*open)(const moat_backend *base, moat_error *error);
  void (*close)(moat_backend *backend);
  /* For moat_gate_needs_rest and moat_gate_rest. Both may be NULL. */
  bool (*needs_rest)(moat_backend *backend);
  void (*rest)(moat_backend *backend);

  /* `context` and `plan` stay valid until `end`. */
  bool (*begin)(moat_backend *backend, moat_context *context, const moat_plan *plan);
  /* The whole schema as it is now, this transaction's changes included. The back end owns it, and
   * keeps it until the next `begin` at least. */
  const moat_catalog *(*catalog)(moat_backend *backend, moat_context *context);
  /* Replaces the parser's guesses with accesses whose names are resolved. Runs nothing. */
  bool (*bind)(moat_backend *backend, moat_context *context, const moat_statement *statement,
               moat_facts *facts);
  /* Shows the engine the span that was parsed, and adds its evidence to the facts. Runs nothing.
   * Whatever the engine finds later, while it runs, must pass `policy` too. */
  bool (*prepare)(moat_backend *backend, moat_context *context, const moat_statement *statement,
                  moat_facts *facts, const moat_policy *policy);
  /* Runs what was prepared last. Calls `sink->columns` only if the statement has any. */
  bool (*run)(moat_backend *backend, moat_context *context, moat_sink *sink);
  /* Of all statements so far, in `context->arena`. Fails if a deferred constraint would. */
  bool (*effects)(moat_backend *backend, moat_context *context, moat_effects *effects);
  /* Sets `*undo_id` if the change can be undone. */
  bool (*commit)(moat_backend *backend, moat_context *context, const char **undo_id);
  /* Rolls back what is not committed, and releases every lock. */
  void (*end)(moat_backend *backend, moat_context *context);

  /* These run in a transaction that reads. */
  bool (*table_size)(moat_backend *backend, moat_context *context, const moat_table *table,
                     moat_table_size *size);
  bool (*report)(moat_backend *backend, moat_context *context, moat_report report, moat_sink *sink);

  /* NULL on an engine without undo. `undo` takes the place of the statements of a transaction that
   * writes; `purge` erases the journal, outside any transaction. */
  bool (*undo)(moat_backend *backend, moat_context *context, const char *undo_id);
  bool (*purge)(moat_backend *backend, moat_context *context);

  /* In a new process, outside any transaction, after one was killed during a call: stops what it
   * left running, has its change rolled back, and tells what became of that change. `ticket` is
   * the last one that it left during that call, or NULL. */
  moat_outcome (*recover)(moat_backend *backend, moat_context *context, const char *ticket);
} moat_backend_type;

/* NULL if this build leaves the engine out. */
const moat_backend_type *moat_backend_type_of(moat_engine engine);

extern const moat_backend_type moat_sqlite_backend;
extern const moat_backend_type moat_postgres_backend;
extern const moat_backend_type moat_clickhouse_backend;

#endif
