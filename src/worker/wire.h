/* The frames on a worker's socket.
 *
 *   front:  SETUP, then JOB…      worker, for each JOB:  (ANNOUNCE | TICKET)… ANSWER, or SKIPPED
 *
 * After ANNOUNCE the worker waits for one bare byte: MOAT_WIRE_LOGGED lets the change start. */
#ifndef MOAT_WORKER_WIRE_H
#define MOAT_WORKER_WIRE_H

#include "worker/buffer.h"
#include "worker/job.h"

enum {
  MOAT_WORKER_SOCKET = 3,
  MOAT_WIRE_LOGGED = 'y',
  MOAT_WIRE_NOT_LOGGED = 'n',
  MOAT_WIRE_STOPPED = 's',
};

/* Queued with a job's serial as its value, so that it cannot stop any other job. */
#define MOAT_STOP_SIGNAL SIGRTMIN

typedef enum {
  MOAT_FRAME_SETUP,
  MOAT_FRAME_JOB,
  MOAT_FRAME_ANNOUNCE,
  MOAT_FRAME_TICKET,
  MOAT_FRAME_ANSWER,
  MOAT_FRAME_SKIPPED,
} moat_frame_type;

typedef struct {
  const char *options; /* from moat_options_pack */
  size_t options_length;
  const char *temp_dir; /* or NULL */
  bool writer;
} moat_setup;

typedef struct {
  moat_frame_type type;
  uint32_t serial;
  union {
    moat_setup setup;
    struct {
      moat_job job;
      int64_t start_by; /* if not 0, the job is skipped when it is reached later than this */
    };
    moat_record record;
    const char *ticket;
    moat_answer answer;
  };
} moat_frame;

void moat_frame_put(moat_buffer *out, moat_frame *frame);
/* The size of the frame that starts `in`: 0 if it is not whole yet, -1 if it is malformed. The
 * frame's strings lie in the buffer, so drop its bytes only when done with it. */
ssize_t moat_frame_peek(const moat_buffer *in, moat_frame *frame);

#endif
