#include "transport/schema_watch.h"

#include "worker/linux.h"
#include "worker/sandbox.h"

#include <unistd.h>

enum { PAUSE_MICROSECONDS = 100 * 1000 };

/*   waits for a client that follows the schema → watches ⇄ pauses after a change, and then looks */
struct moat_schema_watch {
  const moat_front *front;
  moat_arena *arena;
  moat_names directories, names;
  moat_watch watch;
  bool started;
  bool changed;
};

static void start_pause(moat_schema_watch *self) {
  self->watch.events = 0;
  self->watch.due = g_get_monotonic_time() + PAUSE_MICROSECONDS;
}

static void on_ready(void *owner, int events) {
  moat_schema_watch *self = owner;
  moat_mcp *mcp = self->front->mcp;
  if (events) {
    start_pause(self);
    return;
  }
  if (self->watch.fd < 0 && self->directories.count > 0) {
    self->watch.fd = moat_os_watch_directories(&self->directories);
  }
  self->changed |= self->watch.fd >= 0 && moat_os_files_changed(self->watch.fd, &self->names);
  if (self->changed && moat_mcp_follows_schema(mcp) && !moat_mcp_check_schema(mcp)) {
    start_pause(self);
  } else {
    self->changed = false;
    self->watch.events = POLLIN;
  }
}

moat_schema_watch *moat_schema_watch_new(const moat_front *front) {
  moat_schema_watch *self = g_new(moat_schema_watch, 1);
  *self = (moat_schema_watch){front, moat_arena_new(),
                              .watch = {.fd = -1, .ready = on_ready, .owner = self}};
  moat_loop_add(front->loop, &self->watch);
  return self;
}

void moat_schema_watch_free(moat_schema_watch *watch) {
  moat_loop_remove(watch->front->loop, &watch->watch);
  if (watch->watch.fd >= 0) {
    close(watch->watch.fd);
  }
  moat_arena_free(watch->arena);
  g_free(watch);
}

void moat_schema_watch_suspect(moat_schema_watch *watch) {
  watch->changed = true;
  if (watch->started && watch->watch.due == 0) {
    start_pause(watch);
  }
}

static void list_files(moat_schema_watch *self) {
  moat_arena *arena = self->arena;
  moat_names files = moat_database_files(arena, self->front->options);
  MOAT_EACH (file, files) {
    const char *name = moat_arena_adopt(arena, g_path_get_basename(*file), g_free);
    *MOAT_PUSH(arena, self->names) = name;
    *MOAT_PUSH(arena, self->names) = moat_arena_printf(arena, "%s-wal", name);
    *MOAT_PUSH(arena, self->directories) =
        moat_arena_adopt(arena, g_path_get_dirname(*file), g_free);
  }
}

void moat_schema_watch_settle(moat_schema_watch *watch) {
  if (!watch->started && moat_mcp_follows_schema(watch->front->mcp)) {
    watch->started = true;
    if (watch->front->options->engine == MOAT_ENGINE_SQLITE) {
      /* A session that ends within the pause is spared the kernel's watch, which is slow to close.
       * The first look makes up for the time without it. */
      list_files(watch);
      moat_schema_watch_suspect(watch);
    }
  }
}
