/* One worker, as the front sees it. */
#include "worker/pool.h"

#include <errno.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
  QUICK = MOAT_MILLISECOND,
  START_AHEAD_WITHIN = 5 * MOAT_MILLISECOND,
  STOP_WITHIN = 150 * MOAT_MILLISECOND,
  LOG_WITHIN = 1000 * MOAT_MILLISECOND,
  REAP_EVERY = 5 * MOAT_MILLISECOND,
};

static void enter(moat_process *process, moat_process_state state) {
  process->state = state;
  process->since = g_get_monotonic_time();
}

/* Takes the first task off, as the worker goes on to the next. */
static moat_task *advance(moat_process *process) {
  moat_task *task = g_queue_pop_head_link(&process->tasks)->data;
  g_clear_pointer(&process->ticket, g_free);
  if (process->state < MOAT_PROCESS_KILLED) {
    int64_t started = process->since;
    enter(process, process->tasks.head ? MOAT_PROCESS_RUNNING : MOAT_PROCESS_IDLE);
    process->quick = process->since - started < QUICK;
  }
  return task;
}

/* Puts all tasks but the first back in the queue. */
static void take_back(moat_process *process) {
  while (process->tasks.length > 1) {
    moat_pool_requeue(process->supervisor, g_queue_pop_tail_link(&process->tasks)->data);
  }
}

void moat_process_dismiss(moat_process *process) {
  if (process->state != MOAT_PROCESS_GONE) {
    process->supervisor->log->forget(process->supervisor->log, &process->log_state);
    close(process->watch.fd);
    process->watch.events = 0;
    enter(process, MOAT_PROCESS_GONE);
  }
}

/* `unread` if it ended with input that it had not read. */
static void lose(moat_process *process, bool unread) {
  moat_supervisor *supervisor = process->supervisor;
  bool idle_before = unread && process->state == MOAT_PROCESS_RUNNING && !process->ticket;
  kill(process->pid, SIGKILL);
  moat_process_dismiss(process);
  take_back(process);
  supervisor->counts.lost++;
  if (process->tasks.head) {
    moat_task *task = g_queue_pop_head_link(&process->tasks)->data;
    if (idle_before && !task->announced && !task->retried) {
      task->retried = true;
      moat_pool_requeue(supervisor, task);
    } else {
      moat_recovery_start(supervisor, task, process->ticket);
    }
  }
}

static void take_frame(moat_process *process, moat_frame *frame) {
  moat_supervisor *supervisor = process->supervisor;
  moat_task *task = moat_process_task(process);
  if (!task || task->serial != frame->serial) {
    return; /* it skipped one that was taken back */
  }
  if (frame->type == MOAT_FRAME_ANSWER) {
    supervisor->sandboxed = frame->answer.sandboxed;
    moat_pool_finish(supervisor, advance(process), &frame->answer);
  } else if (frame->type == MOAT_FRAME_SKIPPED) {
    moat_pool_requeue(supervisor, advance(process));
  } else if (frame->type == MOAT_FRAME_TICKET) {
    g_free(process->ticket);
    process->ticket = g_strdup(frame->ticket);
  } else if (process->state == MOAT_PROCESS_RUNNING) {
    task->announced = true;
    task->class = frame->record.class;
    enter(process, MOAT_PROCESS_LOGGING);
    supervisor->log->announce(supervisor->log, &task->job, &frame->record, &process->log_state);
  } else {
    g_string_append_c(process->out.bytes, MOAT_WIRE_STOPPED);
  }
}

/* One read. Returns whether it gave anything. */
static bool receive(moat_process *process) {
  ssize_t count = moat_buffer_fill(&process->in);
  if (count <= 0) {
    if (count == 0 || errno != EAGAIN) {
      lose(process, count < 0);
    }
    return false;
  }
  moat_frame frame;
  ssize_t size = 0;
  while ((size = moat_frame_peek(&process->in, &frame)) > 0) {
    take_frame(process, &frame);
    moat_buffer_drop(&process->in, (size_t)size);
  }
  if (size < 0) {
    lose(process, false);
  }
  return size == 0;
}

static void receive_all(moat_process *process) {
  while (receive(process)) {
  }
}

static void on_ready(void *process, int events) {
  if (events & ~POLLOUT) {
    receive(process);
  }
}

moat_process *moat_process_start(moat_supervisor *supervisor, bool writer, moat_error *error) {
  pid_t pid = 0;
  int fd = -1;
  if (!moat_launcher_start(&supervisor->launcher, &pid, &fd, error)) {
    return NULL;
  }
  moat_process *process = g_new(moat_process, 1);
  *process = (moat_process){
      .supervisor = supervisor,
      .pid = pid,
      .writer = writer,
      .watch = {.fd = fd, .events = POLLIN, .ready = on_ready, .owner = process},
      .in = moat_buffer_new(fd),
      .out = moat_buffer_new(fd),
  };
  const GString *options = moat_options_pack(supervisor->options);
  moat_setup setup = {options->str, options->len, supervisor->launcher.temp_dir, writer};
  moat_frame_put(&process->out, &(moat_frame){.type = MOAT_FRAME_SETUP, .setup = setup});
  moat_loop_add(supervisor->loop, &process->watch);
  g_ptr_array_add(supervisor->processes, process);
  supervisor->counts.started++;
  return process;
}

void moat_process_hand(moat_process *process, moat_task *task, int64_t now) {
  moat_supervisor *supervisor = process->supervisor;
  supervisor->last_serial = supervisor->last_serial % INT32_MAX + 1;
  task->serial = supervisor->last_serial;
  task->start_by = process->tasks.head ? now + START_AHEAD_WITHIN : 0;
  if (!process->tasks.head) {
    enter(process, MOAT_PROCESS_RUNNING);
  }
  g_queue_push_tail_link(&process->tasks, &task->link);
  moat_frame frame = {
      .type = MOAT_FRAME_JOB, .serial = task->serial, .job = task->job, .start_by = task->start_by};
  moat_frame_put(&process->out, &frame);
}

/* When the worker will skip every task behind the first, or 0 if there are none. */
static int64_t skip_time(const moat_process *process) {
  return process->tasks.length > 1 ? ((moat_task *)process->tasks.tail->data)->start_by : 0;
}

static int64_t stop_time(const moat_process *process) {
  const moat_job *job = &moat_process_task(process)->job;
  return moat_earlier(job->deadline,
                      job->kind == MOAT_JOB_RECOVER ? 0 : process->supervisor->closes_at);
}

static void tell_if_logged(moat_process *process, bool give_up) {
  if (process->log_state != MOAT_LOG_PENDING || give_up) {
    bool written = process->log_state == MOAT_LOG_WRITTEN;
    process->supervisor->log->forget(process->supervisor->log, &process->log_state);
    g_string_append_c(process->out.bytes, written ? MOAT_WIRE_LOGGED : MOAT_WIRE_NOT_LOGGED);
    process->state = MOAT_PROCESS_RUNNING;
  }
}

static void kill_now(moat_process *process) {
  kill(process->pid, SIGKILL);
  enter(process, MOAT_PROCESS_KILLED);
  /* A change has to wait for the end of the socket: its answer may be on the way, and its locks are
   * still held. */
  if (!moat_process_task(process)->writes) {
    lose(process, false);
  }
}

void moat_process_tend(moat_process *process, int64_t now) {
  /* The worker reads the clock after it has sent an answer. So if that time has passed and the
   * first task is still not answered, it will start none of the others. */
  if (skip_time(process) != 0 && now >= skip_time(process)) {
    receive_all(process);
    take_back(process);
  }
  moat_task *task = moat_process_task(process);
  if (!task) {
    return;
  }
  bool must_stop = task->cancelled || now >= stop_time(process);
  if (process->state == MOAT_PROCESS_LOGGING) {
    tell_if_logged(process, must_stop || now >= process->since + LOG_WITHIN);
  }
  if (process->state == MOAT_PROCESS_RUNNING && must_stop) {
    sigqueue(process->pid, MOAT_STOP_SIGNAL, (union sigval){.sival_int = (int)task->serial});
    enter(process, MOAT_PROCESS_STOPPING);
    process->quick = false;
  } else if (process->state == MOAT_PROCESS_STOPPING && now >= process->since + STOP_WITHIN) {
    kill_now(process);
  }
}

static int64_t next_time(const moat_process *process) {
  switch (process->state) {
  case MOAT_PROCESS_RUNNING:
    return stop_time(process);
  case MOAT_PROCESS_LOGGING:
    return moat_earlier(stop_time(process), process->since + LOG_WITHIN);
  case MOAT_PROCESS_STOPPING:
    return process->since + STOP_WITHIN;
  case MOAT_PROCESS_GONE:
    return g_get_monotonic_time() + REAP_EVERY;
  default:
    return 0;
  }
}

void moat_process_flush(moat_process *process) {
  if (process->state != MOAT_PROCESS_GONE && !moat_buffer_flush(&process->out)) {
    lose(process, true);
  }
  if (process->state != MOAT_PROCESS_GONE) {
    process->watch.events = moat_buffer_length(&process->out) > 0 ? POLLIN | POLLOUT : POLLIN;
  }
  process->watch.due = moat_earlier(next_time(process), skip_time(process));
}

bool moat_process_reap(moat_process *process, bool wait) {
  if (waitpid(process->pid, NULL, wait ? 0 : WNOHANG) == 0) {
    return false;
  }
  moat_loop_remove(process->supervisor->loop, &process->watch);
  moat_buffer_free(&process->in);
  moat_buffer_free(&process->out);
  g_free(process->ticket);
  g_free(process);
  return true;
}
