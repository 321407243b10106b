#include "worker/pool.h"

#include "base/limits.h"
#include "base/text.h"

#include <string.h>

enum {
  MAX_TASKS = 2048,
  MAX_TASK_BYTES = 64 * MOAT_MIB,
  CROWD_TASKS = 256,
  CROWD_BYTES = 16 * MOAT_MIB,
  SHARES = 4,       /* one caller among several gets this fraction of the queue */
  AHEAD_TASKS = 16, /* in one worker's hands */
  AHEAD_BYTES = 4096,
  AHEAD_WHILE = MOAT_MILLISECOND,
  EAGER_FOR = 300,
  STUCK_TASKS = 1024,
  STUCK_AFTER = 250 * MOAT_MILLISECOND,
  MIN_LISTING_SECONDS = 10,
  WIND_DOWN = 500 * MOAT_MILLISECOND,
};

typedef struct {
  size_t tasks, bytes;
} caller_load;

moat_supervisor *moat_supervisor_new(const moat_options *options, moat_loop *loop,
                                     moat_change_log *log) {
  moat_supervisor *supervisor = g_new(moat_supervisor, 1);
  *supervisor = (moat_supervisor){
      .options = options,
      .loop = loop,
      .log = log,
      .launcher = moat_launcher_new(options),
      .scratch = moat_arena_new(),
      .processes = g_ptr_array_new(),
      .started_at = g_get_monotonic_time(),
  };
  moat_loop_add(loop, &supervisor->timer);
  return supervisor;
}

void moat_supervisor_free(moat_supervisor *supervisor) {
  for (guint i = 0; i < supervisor->processes->len; i++) {
    moat_process_dismiss(supervisor->processes->pdata[i]);
  }
  for (guint i = 0; i < supervisor->processes->len; i++) {
    moat_process_reap(supervisor->processes->pdata[i], true);
  }
  moat_loop_remove(supervisor->loop, &supervisor->timer);
  g_clear_pointer(&supervisor->caller_loads, g_hash_table_unref);
  g_ptr_array_unref(supervisor->processes);
  moat_arena_free(supervisor->scratch);
  moat_launcher_free(&supervisor->launcher);
  g_free(supervisor);
}

void moat_supervisor_share(moat_supervisor *supervisor) {
  supervisor->caller_loads = g_hash_table_new_full(moat_text_hash, g_str_equal, g_free, g_free);
}

void moat_supervisor_wind_down(moat_supervisor *supervisor) {
  supervisor->closes_at = moat_earlier(supervisor->closes_at, g_get_monotonic_time() + WIND_DOWN);
}

size_t moat_supervisor_load(const moat_supervisor *supervisor) {
  return supervisor->load;
}

/* When runaways have stopped the queue, more is let in, since their cancellations may come next. */
bool moat_supervisor_crowded(const moat_supervisor *supervisor) {
  return supervisor->load >= STUCK_TASKS || supervisor->load_bytes >= CROWD_BYTES ||
         (supervisor->load >= CROWD_TASKS &&
          g_get_monotonic_time() < supervisor->moved_at + STUCK_AFTER);
}

/* NULL if the task's caller is not one among several. */
static caller_load *load_of(moat_supervisor *supervisor, const moat_task *task) {
  if (!supervisor->caller_loads || !task->job.caller) {
    return NULL;
  }
  caller_load *load = g_hash_table_lookup(supervisor->caller_loads, task->job.caller);
  if (!load) {
    load = g_new0(caller_load, 1);
    g_hash_table_insert(supervisor->caller_loads, g_strdup(task->job.caller), load);
  }
  return load;
}

void moat_pool_finish(moat_supervisor *supervisor, moat_task *task, moat_answer *answer) {
  caller_load *load = load_of(supervisor, task);
  if (load) {
    *load = (caller_load){load->tasks - 1, load->bytes - task->size};
  }
  supervisor->load--;
  supervisor->load_bytes -= task->size;
  moat_error *error = &answer->error;
  error->arena = supervisor->scratch;
  if (error->kind == MOAT_ERROR_INTERRUPTED && supervisor->closes_at) {
    moat_error_add(error, "The server is shutting down.");
  }
  if (task->job.kind == MOAT_JOB_CALL_TOOL) {
    supervisor->counts.calls++;
    supervisor->counts.refused += error->kind == MOAT_ERROR_REFUSED;
    supervisor->counts.failed += error->kind == MOAT_ERROR_FAILED;
    supervisor->counts.stopped += error->kind == MOAT_ERROR_INTERRUPTED;
  }
  if (task->serial && task->lane != MOAT_LANE_STATUS && error->kind != MOAT_ERROR_INTERRUPTED) {
    supervisor->moved_at = g_get_monotonic_time();
  }
  task->done(task, answer);
  moat_arena_reset(supervisor->scratch);
}

void moat_pool_requeue(moat_supervisor *supervisor, moat_task *task) {
  GList *next = supervisor->queue.head;
  while (next && ((moat_task *)next->data)->order < task->order) {
    next = next->next;
  }
  g_queue_insert_before_link(&supervisor->queue, next, &task->link);
}

static moat_lane lane_of(const moat_job *job) {
  return job->kind == MOAT_JOB_CALL_TOOL ? moat_tools_lane(job->name) : MOAT_LANE_STATUS;
}

/* A short --timeout is meant for SQL, and must not keep the server from starting. */
static int64_t timeout(const moat_supervisor *supervisor, const moat_task *task) {
  double least = task->job.kind == MOAT_JOB_CALL_TOOL ? 0 : MIN_LISTING_SECONDS;
  return (int64_t)(MAX(supervisor->options->timeout_seconds, least) * G_USEC_PER_SEC);
}

void moat_supervisor_submit(moat_supervisor *supervisor, moat_task *task) {
  const moat_job *job = &task->job;
  task->link = (GList){.data = task};
  task->submitted = g_get_monotonic_time();
  task->size = (job->name ? strlen(job->name) : 0) + (job->arguments ? strlen(job->arguments) : 0);
  supervisor->moved_at = supervisor->load == 0 ? task->submitted : supervisor->moved_at;
  supervisor->load++;
  supervisor->load_bytes += task->size;
  bool full = supervisor->load > MAX_TASKS || supervisor->load_bytes > MAX_TASK_BYTES;
  caller_load *load = load_of(supervisor, task);
  if (load) {
    *load = (caller_load){load->tasks + 1, load->bytes + task->size};
    full |= load->tasks > MAX_TASKS / SHARES || load->bytes > MAX_TASK_BYTES / SHARES;
  }
  if (job->kind == MOAT_JOB_RECOVER) {
    g_queue_push_head_link(&supervisor->queue, &task->link);
  } else if (full) {
    moat_answer answer = {.error.arena = supervisor->scratch};
    moat_refuse(&answer.error, MOAT_RULE_BUSY,
                "too many calls are waiting. Try again when some have been answered.");
    moat_pool_finish(supervisor, task, &answer);
  } else {
    task->order = ++supervisor->last_order;
    task->lane = lane_of(job);
    task->writes = task->lane == MOAT_LANE_WRITE && job->mode != MOAT_MODE_READ_ONLY;
    g_queue_push_tail_link(&supervisor->queue, &task->link);
  }
}

/* The workers as one task finds them. */
typedef struct {
  int64_t busy;    /* with calls that count against --workers */
  int64_t own;     /* those of them that are this caller's */
  int64_t spare;   /* with listings and status */
  bool has_writer; /* alive, or not yet known to be gone */
  moat_process *idle;
  moat_process *ahead; /* running quick reads of this caller, with room for another */
} survey;

static bool has_room_ahead(const moat_process *process, int64_t now) {
  return process->state == MOAT_PROCESS_RUNNING && process->quick &&
         now - process->since < AHEAD_WHILE && process->tasks.length < AHEAD_TASKS &&
         moat_process_task(process)->lane == MOAT_LANE_READ;
}

static survey look_around(const moat_supervisor *supervisor, const moat_task *task, bool writer,
                          int64_t now) {
  survey found = {0};
  for (guint i = 0; i < supervisor->processes->len; i++) {
    moat_process *process = supervisor->processes->pdata[i];
    const moat_task *running = moat_process_task(process);
    found.has_writer |= process->writer && process->state != MOAT_PROCESS_GONE;
    if (process->state == MOAT_PROCESS_IDLE && process->writer == writer && !found.idle) {
      found.idle = process;
    } else if (running && running->lane == MOAT_LANE_STATUS) {
      found.spare++;
    } else if (running) {
      bool own = g_strcmp0(running->job.caller, task->job.caller) == 0;
      found.busy++;
      found.own += own;
      if (own && has_room_ahead(process, now) &&
          (!found.ahead || process->tasks.length < found.ahead->tasks.length)) {
        found.ahead = process;
      }
    }
  }
  return found;
}

/* Gives a task the worker that it may have now, if any. `*starved` becomes true when one has to
 * wait for a worker to be free: no later task may then keep a worker busy by going in behind
 * another. */
static moat_process *choose(moat_supervisor *supervisor, const moat_task *task, int64_t now,
                            bool *starved, moat_error *error) {
  bool sqlite = supervisor->options->engine == MOAT_ENGINE_SQLITE;
  bool writer = sqlite && task->writes;
  int64_t workers = supervisor->options->workers;
  survey found = look_around(supervisor, task, writer, now);
  if (writer && found.has_writer && !found.idle) {
    return NULL;
  }
  if (task->job.kind == MOAT_JOB_RECOVER) {
    /* It needs no slot. */
  } else if (sqlite && supervisor->recoveries > 0) {
    return NULL; /* a reader cannot roll back the journal that a killed writer left */
  } else if (task->lane == MOAT_LANE_STATUS) {
    if (found.spare > 0 && found.busy + found.spare > workers) {
      return NULL;
    }
  } else {
    bool has_share = !supervisor->caller_loads || found.own < MAX(workers - 1, 1);
    if (!has_share || found.busy >= workers) {
      bool ahead =
          found.ahead && !*starved && task->lane == MOAT_LANE_READ && task->size <= AHEAD_BYTES;
      *starved |= !ahead && has_share;
      return ahead ? found.ahead : NULL;
    }
  }
  return found.idle ? found.idle : moat_process_start(supervisor, writer, error);
}

/* Waiting counts against the deadline only while the queue does not move. So a long line of honest
 * calls all run, and a line of runaways ends together, just after the first. */
static int64_t last_moment(const moat_supervisor *supervisor, const moat_task *task) {
  return MAX(task->submitted, supervisor->moved_at) + timeout(supervisor, task) + STUCK_AFTER;
}

/* Sets the error if a task that has not started never will. */
static bool is_abandoned(const moat_supervisor *supervisor, const moat_task *task, int64_t now,
                         moat_error *error) {
  if (task->job.kind == MOAT_JOB_RECOVER) {
    return false;
  }
  if (task->cancelled || supervisor->closes_at) {
    moat_error_set(error, MOAT_ERROR_INTERRUPTED, NULL,
                   "the call was cancelled before it started.");
  } else if (now >= last_moment(supervisor, task)) {
    moat_error_set(error, MOAT_ERROR_INTERRUPTED, NULL,
                   "timeout: every worker was busy until the deadline, so the call never started. "
                   "Send fewer calls at once, or ask the owner to raise --workers or --timeout.");
  }
  return error->kind != MOAT_ERROR_NONE;
}

static void hand_over(moat_supervisor *supervisor, moat_process *process, moat_task *task,
                      int64_t now) {
  moat_job *job = &task->job;
  if (job->kind != MOAT_JOB_RECOVER) {
    job->deadline = MIN(now + timeout(supervisor, task), last_moment(supervisor, task));
  }
  if (job->kind == MOAT_JOB_CALL_TOOL && task->lane == MOAT_LANE_STATUS) {
    job->front_status = moat_status_describe(supervisor, task);
  }
  moat_process_hand(process, task, now);
  job->front_status = NULL;
}

static void dispatch(moat_supervisor *supervisor, int64_t now) {
  bool starved = false;
  int64_t stuck_at = supervisor->moved_at + STUCK_AFTER;
  supervisor->timer.due = supervisor->load >= CROWD_TASKS && now < stuck_at ? stuck_at : 0;
  for (GList *link = supervisor->queue.head, *next = NULL; link; link = next) {
    next = link->next;
    moat_task *task = link->data;
    moat_error error = {.arena = supervisor->scratch};
    moat_process *process = NULL;
    /* Once one has starved, only the spare slot can still be had. */
    if (!is_abandoned(supervisor, task, now, &error) &&
        (!starved || task->lane == MOAT_LANE_STATUS)) {
      process = choose(supervisor, task, now, &starved, &error);
    }
    if (process) {
      g_queue_unlink(&supervisor->queue, link);
      hand_over(supervisor, process, task, now);
    } else if (error.kind != MOAT_ERROR_NONE) {
      g_queue_unlink(&supervisor->queue, link);
      moat_pool_finish(supervisor, task, &(moat_answer){.error = error});
    } else if (task->job.kind != MOAT_JOB_RECOVER) {
      supervisor->timer.due = moat_earlier(supervisor->timer.due, last_moment(supervisor, task));
    }
  }
}

int64_t moat_supervisor_settle(moat_supervisor *supervisor) {
  int64_t now = g_get_monotonic_time();
  GPtrArray *processes = supervisor->processes;
  for (guint i = processes->len; i-- > 0;) {
    moat_process *process = processes->pdata[i];
    moat_process_tend(process, now);
    if (process->state == MOAT_PROCESS_GONE && moat_process_reap(process, false)) {
      g_ptr_array_remove_index(processes, i);
    }
  }
  dispatch(supervisor, now);
  int64_t eager_until = 0;
  for (guint i = 0; i < processes->len; i++) {
    moat_process *process = processes->pdata[i];
    moat_process_flush(process);
    /* With more calls in flight, the workers have better use for the processor. */
    if (supervisor->load == 1 && process->tasks.head && process->quick) {
      eager_until = process->since + EAGER_FOR;
    }
  }
  return eager_until;
}
