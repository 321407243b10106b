#include "worker/worker.h"

#include "worker/linux.h"
#include "worker/sandbox.h"
#include "worker/wire.h"

#include <poll.h>
#include <sys/time.h>
#include <unistd.h>

enum {
  REST_AFTER_MILLISECONDS = 1,
  ORPHAN_SIGNAL = SIGUSR1,
  ORPHAN_GRACE_MICROSECONDS = 100 * 1000
};

typedef struct {
  moat_buffer in, out;
  moat_options *options;
  moat_gate *gate;
  moat_error failure; /* why there is no gate */
  bool sandboxed;
  moat_arena *arena;
  GString *text;
} worker;

typedef struct {
  moat_call call; /* first, so that its hooks can find the worker */
  worker *worker;
} worker_call;

static volatile sig_atomic_t running_serial, stopped_serial, stop, orphaned;

static void on_stop(int signal_number, siginfo_t *info, void *unused) {
  (void)signal_number;
  (void)unused;
  stopped_serial = info->si_value.sival_int;
  if (stopped_serial == running_serial) {
    stop = 1;
  }
}

/* A moment to roll back, or to cancel a query on a server. Then SIGALRM ends the process. */
static void on_orphaned(int signal_number, siginfo_t *info, void *unused) {
  (void)signal_number;
  (void)info;
  (void)unused;
  orphaned = stop = 1;
  setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = ORPHAN_GRACE_MICROSECONDS}, NULL);
}

static void handle(int signal_number, void (*handler)(int, siginfo_t *, void *)) {
  struct sigaction action = {.sa_sigaction = handler, .sa_flags = SA_SIGINFO | SA_RESTART};
  sigaction(signal_number, &action, NULL);
}

/* The front starts a worker with every signal blocked, so that none comes before its handler. */
static void take_signals(void) {
  handle(MOAT_STOP_SIGNAL, on_stop);
  handle(ORPHAN_SIGNAL, on_orphaned);
  moat_os_signal_when_orphaned(ORPHAN_SIGNAL);
  /* That signal never comes if the front has ended already, though its last job may be waiting. */
  orphaned = poll(&(struct pollfd){.fd = MOAT_WORKER_SOCKET}, 1, 0) > 0;
  /* The first three may be sent to the whole group; the front then ends its workers in order. */
  static const int ignored[] = {SIGINT, SIGTERM, SIGHUP, SIGPIPE, SIGXFSZ};
  for (size_t i = 0; i < G_N_ELEMENTS(ignored); i++) {
    signal(ignored[i], SIG_IGN);
  }
  signal(SIGALRM, SIG_DFL);
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, NULL);
}

/* A short timer costs a third as much as a small query, so it is set only when needed. A read that
 * blocks would be woken in vain whenever the front takes an answer. */
static void await_input(worker *self) {
  struct pollfd input = {.fd = MOAT_WORKER_SOCKET, .events = POLLIN};
  if (self->gate && moat_gate_needs_rest(self->gate)) {
    if (poll(&input, 1, REST_AFTER_MILLISECONDS) > 0) {
      return;
    }
    moat_gate_rest(self->gate);
  }
  poll(&input, 1, -1);
}

/* The size of the next frame, or 0 if the front is gone. */
static size_t receive(worker *self, moat_frame *frame, moat_frame_type type) {
  ssize_t size = 0;
  while ((size = moat_frame_peek(&self->in, frame)) == 0) {
    await_input(self);
    if (moat_buffer_fill(&self->in) <= 0) {
      return 0;
    }
  }
  return size > 0 && frame->type == type && !orphaned ? (size_t)size : 0;
}

static bool send_frame(worker *self, moat_frame frame) {
  frame.serial = (uint32_t)running_serial;
  moat_frame_put(&self->out, &frame);
  return moat_buffer_flush(&self->out);
}

static bool announce(moat_call *call) {
  char verdict = MOAT_WIRE_NOT_LOGGED;
  moat_frame frame = {.type = MOAT_FRAME_ANNOUNCE, .record = call->record};
  if (send_frame(((worker_call *)call)->worker, frame) &&
      read(MOAT_WORKER_SOCKET, &verdict, 1) == 1 && verdict == MOAT_WIRE_LOGGED) {
    return true;
  }
  if (verdict == MOAT_WIRE_STOPPED && moat_context_stopped(&call->context)) {
    return false;
  }
  return moat_refuse(&call->context.error, MOAT_RULE_AUDIT,
                     "the audit log cannot be written, so the change was not started. The owner "
                     "must free its disk, read stderr, or set --audit to another file.");
}

static void leave_ticket(moat_context *context, const char *ticket) {
  send_frame(((worker_call *)context)->worker,
             (moat_frame){.type = MOAT_FRAME_TICKET, .ticket = ticket});
}

static moat_answer run(worker *self, const moat_job *job) {
  if (!self->gate) {
    return (moat_answer){.error = self->failure};
  }
  worker_call running = {.worker = self};
  moat_call_init(&running.call, self->gate, self->arena, self->text);
  running.call.announce = announce;
  running.call.context.leave_ticket = leave_ticket;
  running.call.context.stop = &stop;
  return moat_job_run(&running.call, job);
}

static bool serve_one(worker *self) {
  moat_frame frame;
  size_t size = receive(self, &frame, MOAT_FRAME_JOB);
  if (size == 0) {
    return false;
  }
  running_serial = (sig_atomic_t)frame.serial;
  stop = 0;
  if (stopped_serial == running_serial) {
    stop = 1;
  }
  moat_frame reply = {.type = MOAT_FRAME_SKIPPED};
  if (frame.start_by == 0 || g_get_monotonic_time() < frame.start_by) {
    reply = (moat_frame){.type = MOAT_FRAME_ANSWER, .answer = run(self, &frame.job)};
    reply.answer.sandboxed = self->sandboxed;
  }
  bool sent = send_frame(self, reply);
  moat_buffer_drop(&self->in, size);
  moat_arena_reset(self->arena);
  moat_string_recycle(&self->text);
  return sent;
}

static void set_up(worker *self, const moat_setup *setup) {
  self->options = moat_options_unpack(setup->options, setup->options_length, &self->failure);
  if (!self->options) {
    return;
  }
  if (self->options->engine == MOAT_ENGINE_SQLITE) {
    if (!setup->writer) {
      /* It holds nothing that needs cleaning up. */
      moat_os_signal_when_orphaned(SIGKILL);
    }
    self->sandboxed = moat_sandbox_enter(self->options, setup->temp_dir, setup->writer);
  }
  self->gate = moat_gate_new(self->options, &self->failure);
}

int moat_worker_main(void) {
  moat_os_become_worker(MOAT_WORKER_SOCKET);
  take_signals();
  worker self = {
      .in = moat_buffer_new(MOAT_WORKER_SOCKET),
      .out = moat_buffer_new(MOAT_WORKER_SOCKET),
      .failure = {.arena = moat_arena_new()},
      .arena = moat_arena_new(),
      .text = g_string_new(NULL),
  };
  moat_frame frame;
  size_t size = receive(&self, &frame, MOAT_FRAME_SETUP);
  if (size > 0) {
    set_up(&self, &frame.setup);
    moat_buffer_drop(&self.in, size);
    while (serve_one(&self)) {
    }
  }
  if (self.gate) {
    moat_gate_free(self.gate);
  }
  if (self.options) {
    moat_options_free(self.options);
  }
  g_string_free(self.text, TRUE);
  moat_arena_free(self.arena);
  moat_arena_free(self.failure.arena);
  moat_buffer_free(&self.out);
  moat_buffer_free(&self.in);
  return size > 0 ? 0 : 2;
}
