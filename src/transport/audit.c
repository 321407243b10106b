#include "transport/audit.h"

#include "base/json_writer.h"
#include "base/limits.h"
#include "worker/buffer.h"
#include "worker/sandbox.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { MAX_BACKLOG_BYTES = MOAT_MIB, CLOSING_MILLISECONDS = 200 };

/* A change that waits for its line to be written. */
typedef struct {
  moat_log_state *state;
  size_t bytes_left;
} waiter;

struct moat_audit {
  moat_change_log changes; /* first */
  const moat_options *options;
  moat_loop *loop;
  moat_arena *scratch;
  moat_buffer out; /* its descriptor is -1 if the log is off */
  moat_watch watch;
  GArray *waiters;
  int64_t lost;  /* lines, since the last one that was kept */
  time_t second; /* the one that `stamp` shows */
  char stamp[sizeof "2000-01-01T00:00:00.000Z"];
};

static const char *timestamp(moat_audit *audit) {
  int64_t milliseconds = g_get_real_time() / 1000;
  if (audit->second != milliseconds / 1000) {
    audit->second = milliseconds / 1000;
    struct tm parts;
    strftime(audit->stamp, sizeof audit->stamp, "%Y-%m-%dT%H:%M:%S.000Z",
             gmtime_r(&audit->second, &parts));
  }
  char *digit = strchr(audit->stamp, 'Z');
  for (int64_t rest = milliseconds; *--digit != '.'; rest /= 10) {
    *digit = (char)('0' + rest % 10);
  }
  return audit->stamp;
}

/* No parser has masked the SQL in the arguments, and that of a server can hold a password: in any
 * string, or after a word that announces one. */
static const char *sql_of(moat_audit *audit, const moat_job *job, const moat_record *record) {
  const char *sql = record->sql ? record->sql : moat_job_sql(audit->scratch, job);
  if (record->sql || !sql || audit->options->engine == MOAT_ENGINE_SQLITE) {
    return sql;
  }
  g_autoptr(GRegex) risk = g_regex_new("'|\\$(?![0-9])|://|password|identified|secret",
                                       G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
  g_autoptr(GMatchInfo) match = NULL;
  int start = 0;
  if (!g_regex_match(risk, sql, 0, &match) || !g_match_info_fetch_pos(match, 0, &start, NULL)) {
    return sql;
  }
  return moat_arena_printf(audit->scratch, "%.*s… (the rest may hold a password)", start, sql);
}

/* Starts a line, or gives NULL if too many are waiting for a reader. */
static GString *open_line(moat_audit *audit, const moat_job *job, const moat_record *record) {
  if (moat_buffer_length(&audit->out) > MAX_BACKLOG_BYTES) {
    moat_audit_flush(audit);
  }
  if (moat_buffer_length(&audit->out) > MAX_BACKLOG_BYTES) {
    audit->lost++;
    return NULL;
  }
  GString *out = audit->out.bytes;
  g_string_append(g_string_append(out, "{\"time\":\""), timestamp(audit));
  moat_json_put_string(g_string_append(out, "\",\"caller\":"), job->caller);
  moat_json_put_string(g_string_append(out, ",\"tool\":"), job->name);
  moat_json_put_string(g_string_append(out, ",\"sql\":"), sql_of(audit, job, record));
  moat_json_put_string(g_string_append(out, ",\"class\":"),
                       record->class ? moat_class_name(record->class) : NULL);
  moat_arena_reset(audit->scratch);
  return out;
}

static void close_line(moat_audit *audit, const moat_job *job, const moat_record *record) {
  GString *out = audit->out.bytes;
  if (record->dry_run) {
    moat_json_add_boolean(out, "dry_run", true);
  }
  if (job->approval) {
    moat_json_add_boolean(out, "approved", true);
  }
  if (audit->lost > 0) {
    moat_json_add_integer(out, "lines_lost", audit->lost);
    audit->lost = 0;
  }
  g_string_append(out, "}\n");
}

static const char *decision(const moat_answer *answer) {
  if (answer->question) {
    return "confirm";
  }
  if (answer->error.kind == MOAT_ERROR_REFUSED || answer->error.kind == MOAT_ERROR_NOT_FOUND) {
    return "refuse";
  }
  return answer->text || answer->record.class ? "allow" : "none";
}

static const char *outcome(const moat_answer *answer) {
  static const char *const by_error[] = {
      [MOAT_ERROR_NONE] = "ok",           [MOAT_ERROR_REFUSED] = "refused",
      [MOAT_ERROR_FAILED] = "error",      [MOAT_ERROR_INTERRUPTED] = "stopped",
      [MOAT_ERROR_NOT_FOUND] = "refused",
  };
  return answer->outcome_unknown    ? "unknown"
         : answer->record.committed ? "committed"
         : answer->question         ? "asked"
                                    : by_error[answer->error.kind];
}

void moat_audit_call(moat_audit *audit, const moat_job *job, const moat_answer *answer,
                     int64_t microseconds) {
  GString *out = audit->out.fd < 0 ? NULL : open_line(audit, job, &answer->record);
  if (!out) {
    return;
  }
  moat_json_put_string(g_string_append(out, ",\"decision\":"), decision(answer));
  moat_json_put_string(g_string_append(out, ",\"rule\":"),
                       answer->error.kind == MOAT_ERROR_NOT_FOUND ? MOAT_RULE_TOOL
                                                                  : answer->error.rule);
  moat_json_put_string(g_string_append(out, ",\"outcome\":"), outcome(answer));
  moat_json_put_integer(g_string_append(out, ",\"rows\":"), answer->record.rows);
  moat_json_put_double(g_string_append(out, ",\"duration_ms\":"), (double)microseconds / 1000);
  if (answer->record.undo_id) {
    moat_json_add_string(out, "undo_id", answer->record.undo_id);
  }
  close_line(audit, job, &answer->record);
}

static void announce(moat_change_log *log, const moat_job *job, const moat_record *record,
                     moat_log_state *state) {
  moat_audit *audit = (moat_audit *)log;
  GString *out = audit->out.fd < 0 ? NULL : open_line(audit, job, record);
  if (!out) {
    *state = audit->out.fd < 0 ? MOAT_LOG_WRITTEN : MOAT_LOG_FAILED;
    return;
  }
  g_string_append(out, ",\"decision\":\"allow\",\"rule\":null,\"outcome\":\"starting\","
                       "\"rows\":null,\"duration_ms\":null");
  close_line(audit, job, record);
  *state = MOAT_LOG_PENDING;
  g_array_append_vals(audit->waiters, &(waiter){state, moat_buffer_length(&audit->out)}, 1);
  moat_audit_flush(audit);
}

static void forget(moat_change_log *log, moat_log_state *state) {
  GArray *waiters = ((moat_audit *)log)->waiters;
  for (guint i = waiters->len; i-- > 0;) {
    if (g_array_index(waiters, waiter, i).state == state) {
      g_array_remove_index_fast(waiters, i);
    }
  }
}

static void tell_waiters(moat_audit *audit, size_t written, bool failed) {
  for (guint i = audit->waiters->len; i-- > 0;) {
    waiter *waiting = &g_array_index(audit->waiters, waiter, i);
    waiting->bytes_left -= MIN(written, waiting->bytes_left);
    if (waiting->bytes_left == 0 || failed) {
      *waiting->state = waiting->bytes_left == 0 ? MOAT_LOG_WRITTEN : MOAT_LOG_FAILED;
      g_array_remove_index_fast(audit->waiters, i);
      audit->watch.due = 1; /* so that the loop does not sleep before the change hears of it */
    }
  }
}

/* After an error the lines stay, to be written when the disk has room again. */
void moat_audit_flush(moat_audit *audit) {
  size_t length = moat_buffer_length(&audit->out);
  if (length > 0) {
    bool failed = !moat_buffer_flush(&audit->out);
    size_t left = moat_buffer_length(&audit->out);
    tell_waiters(audit, length - left, failed);
    audit->watch.events = left > 0 && !failed ? POLLOUT : 0;
  }
}

static void on_writable(void *audit, int events) {
  (void)events;
  moat_audit_flush(audit);
}

static bool is_a_database(int fd, const moat_options *options, moat_arena *arena) {
  static const char *const endings[] = {"", "-journal", "-wal", "-shm"};
  struct stat log;
  struct stat part;
  bool found = false;
  moat_names files = moat_database_files(arena, options);
  MOAT_EACH (file, files) {
    for (size_t i = 0; i < G_N_ELEMENTS(endings); i++) {
      found |= fstat(fd, &log) == 0 &&
               stat(moat_arena_printf(arena, "%s%s", *file, endings[i]), &part) == 0 &&
               log.st_dev == part.st_dev && log.st_ino == part.st_ino;
    }
  }
  return found;
}

static bool open_file(const moat_options *options, int *fd, moat_error *error) {
  *fd = open(options->audit, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC | O_NONBLOCK | O_NOCTTY,
             S_IRUSR | S_IWUSR);
  if (*fd < 0) {
    return moat_fail(error, "cannot open the audit log %s: %s.", options->audit, g_strerror(errno));
  }
  if (is_a_database(*fd, options, error->arena)) {
    close(*fd);
    return moat_fail(error, "--audit names a database's file, which the log would ruin: %s.",
                     options->audit);
  }
  return true;
}

moat_audit *moat_audit_open(const moat_options *options, moat_loop *loop, moat_error *error) {
  bool to_stderr = strcmp(options->audit, "stderr") == 0;
  int fd = to_stderr ? STDERR_FILENO : -1;
  if (!to_stderr && strcmp(options->audit, "off") != 0 && !open_file(options, &fd, error)) {
    return NULL;
  }
  moat_audit *audit = g_new(moat_audit, 1);
  *audit = (moat_audit){
      .changes = {announce, forget},
      .options = options,
      .loop = loop,
      .scratch = moat_arena_new(),
      .out = to_stderr ? moat_buffer_new_standard(fd) : moat_buffer_new(fd),
      .watch = {.fd = fd, .ready = on_writable, .owner = audit},
      .waiters = g_array_new(FALSE, FALSE, sizeof(waiter)),
  };
  moat_loop_add(loop, &audit->watch);
  return audit;
}

void moat_audit_close(moat_audit *audit) {
  moat_audit_flush(audit);
  struct pollfd room = {.fd = audit->out.fd, .events = POLLOUT};
  while (audit->watch.events && poll(&room, 1, CLOSING_MILLISECONDS) > 0) {
    moat_audit_flush(audit);
  }
  if (audit->out.fd > STDERR_FILENO) {
    close(audit->out.fd);
  }
  moat_loop_remove(audit->loop, &audit->watch);
  g_array_unref(audit->waiters);
  moat_buffer_free(&audit->out);
  moat_arena_free(audit->scratch);
  g_free(audit);
}

moat_change_log *moat_audit_changes(moat_audit *audit) {
  return &audit->changes;
}
