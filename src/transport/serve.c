#include "transport/serve.h"

#include "transport/audit.h"
#include "transport/schema_watch.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

enum { LAST_WRITES_MICROSECONDS = 300 * 1000 };

typedef struct {
  moat_mcp_host host; /* first */
  moat_front front;
  moat_audit *audit;
  moat_schema_watch *schema_watch;
  moat_watch signals;
  moat_watch timer;
  bool signalled;
  int64_t leave_at; /* after a signal: when to give up on a client that does not read */
} server;

static int signal_pipe[2];

static void on_signal(int number) {
  int saved = errno;
  ssize_t written = write(signal_pipe[1], &number, 1);
  (void)written;
  errno = saved;
}

static void on_signalled(void *owner, int events) {
  (void)events;
  server *self = owner;
  self->signals.events = 0;
  self->signalled = true;
  moat_supervisor_wind_down(self->front.supervisor);
}

static bool take_signals(server *self, moat_error *error) {
  /* Or the next file to be opened would be taken for a standard stream that was closed. */
  int fd = 0;
  while ((fd = open("/dev/null", O_RDWR)) >= 0 && fd <= STDERR_FILENO) {
  }
  close(fd);
  if (pipe(signal_pipe) != 0) {
    return moat_fail(error, "cannot make a pipe: %s.", g_strerror(errno));
  }
  fcntl(signal_pipe[1], F_SETFL, O_NONBLOCK);
  self->signals = (moat_watch){signal_pipe[0], POLLIN, .ready = on_signalled, .owner = self};
  struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART};
  sigaction(SIGTERM, &action, NULL);
  sigaction(SIGINT, &action, NULL);
  if (signal(SIGHUP, SIG_IGN) != SIG_IGN) {
    sigaction(SIGHUP, &action, NULL);
  }
  signal(SIGPIPE, SIG_IGN);
  signal(SIGXFSZ, SIG_IGN);
  signal(SIGCHLD, SIG_DFL);
  return true;
}

static void submit(moat_mcp_host *host, moat_task *task) {
  moat_supervisor_submit(((server *)host)->front.supervisor, task);
}

static void log_call(moat_mcp_host *host, const moat_job *job, const moat_answer *answer,
                     int64_t microseconds) {
  server *self = (server *)host;
  moat_audit_call(self->audit, job, answer, microseconds);
  if (answer->record.committed) {
    moat_schema_watch_suspect(self->schema_watch);
  }
}

typedef struct {
  moat_task task; /* first */
  server *server;
  GString *text;
  moat_error *error;
} awaited_task;

static void on_awaited(moat_task *task, const moat_answer *answer) {
  awaited_task *awaited = (awaited_task *)task;
  if (task->job.kind == MOAT_JOB_CALL_TOOL) {
    moat_audit_call(awaited->server->audit, &task->job, answer,
                    g_get_monotonic_time() - task->submitted);
  }
  if (!answer->text) {
    const char *rule = moat_arena_strdup(awaited->error->arena, answer->error.rule);
    moat_error_set(awaited->error, answer->error.kind, rule, "%s", answer->error.message);
  } else if (awaited->text) {
    g_string_append(awaited->text, answer->text);
  }
}

/* Runs one job while there is no client. `text` may be NULL. */
static bool await(server *self, moat_job job, GString *text, moat_error *error) {
  const moat_front *front = &self->front;
  job.mode = front->options->mode;
  awaited_task awaited = {{.job = job, .done = on_awaited}, self, text, error};
  moat_supervisor_submit(front->supervisor, &awaited.task);
  for (;;) {
    moat_supervisor_settle(front->supervisor);
    moat_audit_flush(self->audit);
    if (moat_supervisor_load(front->supervisor) == 0) {
      return error->kind == MOAT_ERROR_NONE;
    }
    moat_loop_turn(front->loop, 0);
  }
}

static bool is_over(server *self, const moat_transport *transport, int64_t now) {
  if (!transport->input_ended || moat_supervisor_load(self->front.supervisor) > 0) {
    return false;
  }
  if (self->signalled) {
    self->leave_at = moat_earlier(self->leave_at, now + LAST_WRITES_MICROSECONDS);
    self->timer.due = self->leave_at;
  }
  return !transport->has_output || (self->signalled && now >= self->leave_at);
}

static void run(server *self, moat_transport *transport) {
  const moat_front *front = &self->front;
  for (;;) {
    if (self->signalled && !transport->input_ended) {
      transport->stop(transport);
    }
    if (transport->input_ended) {
      moat_mcp_wind_down(front->mcp);
    }
    int64_t eager_until = moat_supervisor_settle(front->supervisor);
    int64_t now = g_get_monotonic_time();
    self->timer.due = moat_mcp_tick(front->mcp, now);
    moat_schema_watch_settle(self->schema_watch);
    /* The log first, so that whoever has a reply finds its line. */
    moat_audit_flush(self->audit);
    transport->settle(transport);
    if (is_over(self, transport, now)) {
      break;
    }
    moat_loop_turn(front->loop, eager_until);
  }
}

static moat_transport *open_transport(const moat_front *front, moat_error *error) {
  if (!front->options->http) {
    return moat_stdio_open(front);
  }
#ifdef MOAT_WITH_HTTP
  return moat_http_open(front, error);
#else
  moat_fail(error, "this build has no HTTP. Build it with -DSQLMOAT_HTTP=ON.");
  return NULL;
#endif
}

static bool open_server(server *self, const moat_options *options, moat_error *error) {
  *self = (server){.host = {submit, log_call}, .front = {options, moat_loop_new()}};
  moat_front *front = &self->front;
  moat_loop_add(front->loop, &self->signals);
  moat_loop_add(front->loop, &self->timer);
  if (!take_signals(self, error) || !(self->audit = moat_audit_open(options, front->loop, error))) {
    return false;
  }
  front->supervisor = moat_supervisor_new(options, front->loop, moat_audit_changes(self->audit));
  front->mcp = moat_mcp_new(options, &self->host);
  self->schema_watch = moat_schema_watch_new(front);
  return await(self, (moat_job){MOAT_JOB_START}, NULL, error);
}

static void close_server(server *self) {
  if (self->audit) {
    moat_schema_watch_free(self->schema_watch);
    moat_mcp_free(self->front.mcp);
    moat_supervisor_free(self->front.supervisor);
    moat_audit_close(self->audit);
  }
  moat_loop_free(self->front.loop);
}

bool moat_serve(const moat_options *options, const char *greeting, moat_error *error) {
  server self;
  moat_transport *transport =
      open_server(&self, options, error) ? open_transport(&self.front, error) : NULL;
  if (transport) {
    fputs(greeting ? greeting : "", stderr);
    run(&self, transport);
    transport->free(transport);
  }
  close_server(&self);
  return transport;
}

bool moat_serve_one_call(const moat_options *options, const char *tool, const char *arguments,
                         GString *text, moat_error *error) {
  server self;
  bool started = open_server(&self, options, error);
  if (started) {
    await(&self, (moat_job){MOAT_JOB_CALL_TOOL, tool, arguments}, text, error);
  }
  close_server(&self);
  return started;
}
