/* The one path that every statement takes, typed by a model or built by a tool:
 *
 *   parse → decide → begin → bind → decide → prepare → decide → run → decide on the effects
 *         → commit or roll back
 */
#ifndef MOAT_GATE_GATE_H
#define MOAT_GATE_GATE_H

#include "backend/backend.h"

typedef struct moat_gate moat_gate;

/* For the audit log. It holds no bound value, result or password. */
typedef struct {
  const char *sql;  /* NULL if the call ran none; a batch is joined by ";\n" */
  moat_class class; /* MOAT_CLASS_UNKNOWN if nothing was classed */
  int64_t rows;     /* returned by a read, or changed */
  bool dry_run;
  bool committed;
  const char *undo_id;
} moat_record;

/* One call of a tool or command. Start with moat_call_init, then set what differs. */
typedef struct moat_call {
  moat_context context; /* first, so that its hook can find the call */
  moat_gate *gate;
  moat_mode mode;       /* the server's; a caller's token may lower it */
  bool can_confirm;     /* a person can be asked */
  const char *approval; /* the `digest` of an earlier run that a person approved, or NULL */
  /* Logs `record` before a change starts, and fails, with the error set, if it cannot. May be NULL.
   */
  bool (*announce)(struct moat_call *call);
  /* For MOAT_LANE_STATUS tools, from the front, or NULL:
   * {"running":[{"tool":…,"sql":…,"state":…,"seconds":…}],"metrics":{name: value}} */
  const cJSON *front_status;

  GString *text; /* the result is appended here; it is void if the call fails */
  moat_record record;
  /* If set after a call succeeds, nothing was changed and there is no result: show the person
   * `question`, and if they approve, make the call again with `approval = digest`. */
  const char *question;
  const char *digest;
  uint64_t schema_version; /* of the filtered catalog, if the call saw it; else 0 */
} moat_call;

void moat_call_init(moat_call *call, moat_gate *gate, moat_arena *arena, GString *text);

typedef struct {
  const moat_statement *statements;
  size_t count;
  bool batch;      /* execute_batch: errors and rows say which statement they belong to */
  bool reads_only; /* whatever the mode */
  bool dry_run;
  const char *database; /* where unqualified names are looked up, or NULL */
  uint64_t offset;      /* rows to skip */
  bool offset_in_sql;   /* the statement skips them itself; `offset` then only sets next_offset */
  uint64_t limit;       /* a cap on rows below --max-rows, or 0 */
  /* If not NULL, a change that touches no row is rolled back and fails with this message. */
  const char *if_no_row;
  moat_sink *sink; /* takes the rows of a read, uncapped, in place of `call->text` */
} moat_request;

/* Does no I/O. `options` must outlive the gate. */
moat_gate *moat_gate_new(const moat_options *options, moat_error *error);
/* A gate over a back end that is open already, and that it takes over. */
moat_gate *moat_gate_around(moat_backend *backend);
void moat_gate_free(moat_gate *gate);

/* Call after a millisecond with no work: lets go of what would hinder other programs. */
void moat_gate_rest(moat_gate *gate);
/* Whether that would do anything. */
bool moat_gate_needs_rest(const moat_gate *gate);

const moat_options *moat_gate_options(const moat_gate *gate);
const moat_scope *moat_gate_scope(const moat_gate *gate);
const moat_dialect *moat_gate_dialect(const moat_gate *gate);
/* For its flags, and whether `undo` is set. */
const moat_backend_type *moat_gate_engine(const moat_gate *gate);

/* Below, false or NULL means that `call->context.error` is set. No lock outlasts a function. */

/* What a server checks once: the database opens, and the scope rules match something. */
bool moat_gate_start(moat_call *call);
/* The schema as it is now, without what the scope hides. It stays valid until `call`'s arena is
 * reset, and its address is no cache key: use its version. */
const moat_catalog *moat_gate_catalog(moat_call *call);

/* Runs a request, and appends its result as docs/tools.md gives it. */
bool moat_gate_run(moat_call *call, const moat_request *request);
bool moat_gate_undo(moat_call *call, const char *undo_id);
/* Judges one statement and runs nothing; by the parser alone if no database is set. Fails only if
 * the database cannot be reached. `facts` is filled in. */
bool moat_gate_check(moat_call *call, const moat_statement *statement, moat_facts *facts,
                     moat_verdict *verdict);

/* `table` is from moat_gate_catalog. */
bool moat_gate_table_size(moat_call *call, const moat_table *table, moat_table_size *size);
bool moat_gate_report(moat_call *call, moat_report report, moat_sink *sink);
bool moat_gate_purge(moat_call *call);
/* See `recover` in backend.h. */
moat_outcome moat_gate_recover(moat_call *call, const char *ticket);

#endif
