/* What happens, and what is said, when a task is stopped or loses its worker. */
#include "worker/pool.h"

#include "base/json_writer.h"

/* A rollback takes as long as the change did, and must not be cut short. */
enum { EXTRA_SECONDS = 10 };

typedef struct {
  moat_task task; /* first */
  moat_supervisor *supervisor;
  moat_task *lost; /* the change whose reply waits for the outcome, or NULL */
  moat_error cause;
} recovery;

static void explain(const moat_supervisor *supervisor, const moat_task *task, moat_error *error) {
  moat_context context = {.error = {.arena = error->arena}, .deadline = task->job.deadline};
  if (task->cancelled) {
    moat_error_set(error, MOAT_ERROR_INTERRUPTED, NULL, "the call was cancelled.");
  } else if (moat_context_stopped(&context)) {
    *error = context.error;
  } else if (supervisor->closes_at) {
    moat_error_set(error, MOAT_ERROR_INTERRUPTED, NULL, "the call was stopped.");
  } else {
    moat_fail(error,
              "the worker process ended during the call. It may have run out of memory or been "
              "killed%s. The server goes on.",
              supervisor->options->engine == MOAT_ENGINE_SQLITE
                  ? ", or the database file was cut short"
                  : "");
  }
}

static void conclude(moat_supervisor *supervisor, moat_task *task, moat_error cause,
                     moat_outcome outcome) {
  moat_answer answer = {.record.class = task->class};
  if (outcome == MOAT_OUTCOME_COMMITTED) {
    GString *text = g_string_append_c(moat_arena_string(cause.arena), '{');
    moat_json_add_string(text, "class", moat_class_name(task->class));
    moat_json_add_boolean(text, "committed", true);
    moat_json_add_raw(text, "changes", "null");
    moat_json_add_string(text, "note",
                         "The change was committed, but its worker ended before it gave the "
                         "details. Do not run it again.");
    moat_json_add_string(text, "undo_id", NULL);
    moat_json_add_string(text, "undo_reason",
                         "if it has an id, the owner finds it with `sqlmoat undo`");
    answer.text = g_string_append_c(text, '}')->str;
    answer.record.committed = true;
  } else {
    answer.error = cause;
    answer.outcome_unknown = outcome == MOAT_OUTCOME_UNKNOWN;
    if (answer.outcome_unknown) {
      moat_error_add(&answer.error, "Whether the change was committed is unknown: look at the data "
                                    "before you try again.");
    } else if (task->writes) {
      moat_error_add(&answer.error, "%s",
                     task->announced ? "The change was rolled back." : "Nothing was changed.");
    }
  }
  moat_pool_finish(supervisor, task, &answer);
}

static void on_recovered(moat_task *task, const moat_answer *answer) {
  recovery *self = (recovery *)task;
  self->supervisor->recoveries--;
  if (self->lost) {
    conclude(self->supervisor, self->lost, self->cause, answer->recovered);
  }
  moat_arena_free(self->cause.arena);
}

void moat_recovery_start(moat_supervisor *supervisor, moat_task *task, const char *ticket) {
  moat_arena *arena = moat_arena_new();
  moat_error cause = {.arena = arena};
  explain(supervisor, task, &cause);
  /* A change starts only once it is announced, and a ticket stands for work left on a server. */
  bool needed = task->job.kind != MOAT_JOB_RECOVER && (task->announced || ticket);
  if (needed) {
    recovery *self = MOAT_NEW(arena, recovery);
    double seconds = supervisor->options->timeout_seconds + EXTRA_SECONDS;
    *self = (recovery){
        .task = {.done = on_recovered, .lane = MOAT_LANE_STATUS, .writes = task->writes},
        .supervisor = supervisor,
        .lost = task->announced ? task : NULL,
        .cause = cause,
    };
    self->task.job = (moat_job){
        .kind = MOAT_JOB_RECOVER,
        .name = moat_arena_strdup(arena, ticket),
        .caller = task->job.caller,
        .mode = task->job.mode,
        .deadline = g_get_monotonic_time() + (int64_t)(seconds * G_USEC_PER_SEC),
    };
    supervisor->recoveries++;
    moat_supervisor_submit(supervisor, &self->task);
  }
  if (!task->announced) {
    conclude(supervisor, task, cause, MOAT_OUTCOME_ROLLED_BACK);
  }
  if (!needed) {
    moat_arena_free(arena);
  }
}
