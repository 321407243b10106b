/* Queues tasks, hands them to workers, and holds them to their deadlines. */
#ifndef MOAT_WORKER_SUPERVISOR_H
#define MOAT_WORKER_SUPERVISOR_H

#include "worker/job.h"
#include "worker/loop.h"

typedef struct moat_supervisor moat_supervisor;

typedef enum { MOAT_LOG_PENDING, MOAT_LOG_WRITTEN, MOAT_LOG_FAILED } moat_log_state;

/* Where a change is logged before it starts. */
typedef struct moat_change_log {
  /* Keeps `*state` true until it is no longer pending, or is given to `forget`. */
  void (*announce)(struct moat_change_log *log, const moat_job *job, const moat_record *record,
                   moat_log_state *state);
  void (*forget)(struct moat_change_log *log, moat_log_state *state);
} moat_change_log;

moat_supervisor *moat_supervisor_new(const moat_options *options, moat_loop *loop,
                                     moat_change_log *log);
/* Ends the workers. No task may be left. */
void moat_supervisor_free(moat_supervisor *supervisor);

/* From now on no caller gets every worker, or all of the queue. */
void moat_supervisor_share(moat_supervisor *supervisor);
/* If the queue is full, the task is done, refused, before this returns. */
void moat_supervisor_submit(moat_supervisor *supervisor, moat_task *task);
/* Call before each turn of the loop. Returns the time until which an answer is worth polling for.
 */
int64_t moat_supervisor_settle(moat_supervisor *supervisor);
/* Refuses what has not started, and gives the rest a moment to finish before it is stopped. */
void moat_supervisor_wind_down(moat_supervisor *supervisor);

/* Tasks that are not done yet. */
size_t moat_supervisor_load(const moat_supervisor *supervisor);
/* Whether a transport that can make its client wait should do so. */
bool moat_supervisor_crowded(const moat_supervisor *supervisor);

#endif
