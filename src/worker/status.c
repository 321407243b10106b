/* What the front knows, for running_queries and server_metrics. */
#include "worker/pool.h"

#include "base/json_writer.h"
#include "base/text.h"

#include <string.h>

enum { MAX_LISTED = 100, MAX_SQL_BYTES = 1000 };

typedef struct {
  GString *out;
  const moat_task *asker;
  int64_t now;
  int listed;
} listing;

static void add_seconds(GString *out, const char *key, int64_t microseconds) {
  int64_t milliseconds = microseconds / MOAT_MILLISECOND;
  moat_json_put_key(out, key);
  moat_json_put_double(out, (double)milliseconds / 1000);
}

static void list_task(listing *list, const moat_task *task, const char *state) {
  if (task == list->asker || task->job.kind != MOAT_JOB_CALL_TOOL || list->listed == MAX_LISTED ||
      g_strcmp0(task->job.caller, list->asker->job.caller) != 0) {
    return;
  }
  list->listed++;
  GString *out = list->out;
  moat_arena *arena = moat_arena_new();
  const char *sql = moat_job_sql(arena, &task->job);
  size_t kept = sql ? moat_text_fit(sql, strlen(sql), MAX_SQL_BYTES) : 0;
  moat_json_put_comma(out);
  g_string_append_c(out, '{');
  moat_json_add_string(out, "tool", moat_text_shown(arena, task->job.name));
  moat_json_add_string(out, "sql",
                       sql && sql[kept] ? moat_arena_printf(arena, "%.*s…", (int)kept, sql) : sql);
  moat_json_add_string(out, "state", state);
  add_seconds(out, "seconds", list->now - task->submitted);
  g_string_append_c(out, '}');
  moat_arena_free(arena);
}

static void list_queued(listing *list, const GList *link) {
  for (; link; link = link->next) {
    list_task(list, link->data, "queued");
  }
}

const char *moat_status_describe(const moat_supervisor *supervisor, const moat_task *asker) {
  GString *out = g_string_append(moat_arena_string(supervisor->scratch), "{\"running\":[");
  listing list = {out, asker, g_get_monotonic_time(), 0};
  int64_t alive = 0;
  int64_t running = 0;
  for (guint i = 0; i < supervisor->processes->len; i++) {
    const moat_process *process = supervisor->processes->pdata[i];
    alive += process->state != MOAT_PROCESS_GONE;
    if (process->tasks.head) {
      running++;
      list_task(&list, moat_process_task(process),
                process->state < MOAT_PROCESS_STOPPING ? "running" : "stopping");
      list_queued(&list, process->tasks.head->next);
    }
  }
  list_queued(&list, supervisor->queue.head);

  g_string_append(out, "],\"metrics\":{");
  add_seconds(out, "uptime_seconds", list.now - supervisor->started_at);
  moat_json_add_boolean(out, "sandbox", supervisor->sandboxed);
  moat_json_add_integer(out, "calls", supervisor->counts.calls);
  moat_json_add_integer(out, "calls_refused", supervisor->counts.refused);
  moat_json_add_integer(out, "calls_failed", supervisor->counts.failed);
  moat_json_add_integer(out, "calls_stopped", supervisor->counts.stopped);
  moat_json_add_integer(out, "calls_running", running);
  moat_json_add_integer(out, "calls_queued", (int64_t)supervisor->load - running - 1);
  moat_json_add_integer(out, "workers", alive);
  moat_json_add_integer(out, "workers_started", supervisor->counts.started);
  moat_json_add_integer(out, "workers_lost", supervisor->counts.lost);
  return g_string_append(out, "}}")->str;
}
