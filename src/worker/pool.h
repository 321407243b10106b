/* The supervisor's insides, shared by its files. */
#ifndef MOAT_WORKER_POOL_H
#define MOAT_WORKER_POOL_H

#include "worker/launcher.h"
#include "worker/supervisor.h"
#include "worker/wire.h"

enum { MOAT_MILLISECOND = 1000 };

/*   idle ⇄ running ⇄ logging
 *             ↓ cancelled or out of time: a signal
 *          stopping → idle
 *             ↓ no answer: SIGKILL
 *           killed
 *             ↓ its socket closed, as it may in any state
 *            gone → reaped and freed
 */
typedef enum {
  MOAT_PROCESS_IDLE,
  MOAT_PROCESS_RUNNING,
  MOAT_PROCESS_LOGGING, /* waits to hear that its change is in the audit log */
  MOAT_PROCESS_STOPPING,
  MOAT_PROCESS_KILLED,
  MOAT_PROCESS_GONE,
} moat_process_state;

typedef struct {
  moat_supervisor *supervisor;
  pid_t pid;
  bool writer; /* the one that writes to SQLite */
  moat_process_state state;
  int64_t since; /* when it took that state, or its present task */
  bool quick;    /* its last task was */
  moat_watch watch;
  moat_buffer in, out;
  GQueue tasks; /* it runs the first, and was handed the others ahead of time */
  char *ticket;
  moat_log_state log_state;
} moat_process;

struct moat_supervisor {
  const moat_options *options;
  moat_loop *loop;
  moat_change_log *log;
  moat_launcher launcher;
  moat_arena *scratch; /* reset as each task is done */
  GPtrArray *processes;
  GQueue queue; /* by `order` */
  moat_watch timer;
  size_t load, load_bytes;
  GHashTable *caller_loads; /* by name; NULL unless the workers are shared */
  size_t recoveries;
  uint64_t last_order;
  uint32_t last_serial;
  int64_t moved_at;  /* when a worker last ended a call unforced, or the first call came */
  int64_t closes_at; /* 0 until it winds down */
  int64_t started_at;
  bool sandboxed;
  struct {
    int64_t calls, refused, failed, stopped, started, lost;
  } counts;
};

static inline moat_task *moat_process_task(const moat_process *process) {
  return process->tasks.head ? process->tasks.head->data : NULL;
}

/* supervisor.c */
void moat_pool_finish(moat_supervisor *supervisor, moat_task *task, moat_answer *answer);
/* Puts a task back in its place in the queue. */
void moat_pool_requeue(moat_supervisor *supervisor, moat_task *task);

/* process.c */
moat_process *moat_process_start(moat_supervisor *supervisor, bool writer, moat_error *error);
void moat_process_hand(moat_process *process, moat_task *task, int64_t now);
/* Acts on the time, on cancellations and on the audit log. */
void moat_process_tend(moat_process *process, int64_t now);
/* Sends what was handed over, and sets what to wait for. */
void moat_process_flush(moat_process *process);
/* Closes its socket, which ends a worker that is idle. */
void moat_process_dismiss(moat_process *process);
/* Frees one that is gone, if it has exited or `wait` is set. */
bool moat_process_reap(moat_process *process, bool wait);

/* recovery.c */
/* Cleans up after a task whose worker is gone, and finishes it with what is known. */
void moat_recovery_start(moat_supervisor *supervisor, moat_task *task, const char *ticket);

/* status.c */
/* The JSON for moat_call's `front_status`, in the scratch arena. */
const char *moat_status_describe(const moat_supervisor *supervisor, const moat_task *asker);

#endif
