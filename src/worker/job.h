/* What the front asks of a worker, and what comes back. */
#ifndef MOAT_WORKER_JOB_H
#define MOAT_WORKER_JOB_H

#include "tools/tools.h"

typedef enum {
  MOAT_JOB_CALL_TOOL, /* `name` is the tool */
  MOAT_JOB_LIST_TOOLS,
  MOAT_JOB_INSTRUCTIONS,
  MOAT_JOB_LIST_RESOURCES, /* `name` is the cursor, or NULL */
  MOAT_JOB_LIST_TEMPLATES,
  MOAT_JOB_READ_RESOURCE, /* `name` is the URI */
  MOAT_JOB_START,
  MOAT_JOB_LOOK,    /* only learns the schema's version */
  MOAT_JOB_RECOVER, /* `name` is the ticket, or NULL */
} moat_job_kind;

/* Fields that moat_call also has mean the same here. */
typedef struct {
  moat_job_kind kind;
  const char *name;
  const char *arguments; /* a JSON object, or NULL */
  const char *caller;
  moat_mode mode;
  bool can_confirm;
  const char *approval;
  const char *front_status; /* JSON, or NULL */
  int64_t deadline;
} moat_job;

typedef struct {
  moat_error error;
  const char *text; /* the result, if there is no error and no question */
  moat_record record;
  const char *question;
  const char *digest;
  uint64_t schema_version;
  bool outcome_unknown;   /* a change failed, and may have been kept */
  moat_outcome recovered; /* by MOAT_JOB_RECOVER */
  bool sandboxed;
} moat_answer;

/* Runs a job in this process. `call` is fresh from moat_call_init, with any hooks set. The answer
 * lasts as long as the call's arena and text. */
moat_answer moat_job_run(moat_call *call, const moat_job *job);

/* The SQL in a job's arguments, joined as in moat_record, or NULL. For when no worker told. */
const char *moat_job_sql(moat_arena *arena, const moat_job *job);

/* A job from the time it is submitted until it is done. Start it zeroed. */
typedef struct moat_task {
  moat_job job;
  /* Called once, cancelled or not. The answer lasts until it returns. It may free the task. */
  void (*done)(struct moat_task *task, const moat_answer *answer);
  bool cancelled; /* the submitter may set this at any time */

  /* The rest is the supervisor's. */
  GList link;
  uint64_t order;
  int64_t submitted;
  size_t size;
  uint32_t serial;  /* of its latest hand-over to a worker */
  int64_t start_by; /* if it was handed over behind another; else 0 */
  moat_lane lane;
  bool writes;
  bool announced;
  bool retried;
  moat_class class; /* as announced */
} moat_task;

#endif
