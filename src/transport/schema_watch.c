#include "transport/schema_watch.h"

#include "worker/linux.h"
#include "worker/sandbox.h"

#include <unistd.h>

enum { PAUSE_MICROSECONDS = 250 * 1000 };

/*   unused → waits for a client that follows the schema → pause → watches ⇄ pause, then a look */
struct moat_schema_watch {
  const moat_front *front;
  moat_arena *arena; /* NULL while unused */
  moat_names directories, names;
  moat_watch watch;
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
  if (self->watch.fd < 0) {
    self->watch.fd = moat_os_watch_directories(&self->directories);
  }
  self->changed |= moat_os_files_changed(self->watch.fd, &self->names);
  if (self->changed && moat_mcp_follows_schema(mcp) && !moat_mcp_check_schema(mcp)) {
    start_pause(self);
  } else {
    self->changed = false;
    self->watch.events = POLLIN;
  }
}

moat_schema_watch *moat_schema_watch_new(const moat_front *front) {
  moat_schema_watch *self = g_new(moat_schema_watch, 1);
  *self = (moat_schema_watch){front, .watch = {.fd = -1, .ready = on_ready, .owner = self}};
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

void moat_schema_watch_settle(moat_schema_watch *watch) {
  const moat_options *options = watch->front->options;
  if (watch->arena || options->engine != MOAT_ENGINE_SQLITE ||
      !moat_mcp_follows_schema(watch->front->mcp)) {
    return;
  }
  moat_arena *arena = watch->arena = moat_arena_new();
  moat_names files = moat_database_files(arena, options);
  MOAT_EACH (file, files) {
    const char *name = moat_arena_adopt(arena, g_path_get_basename(*file), g_free);
    *MOAT_PUSH(arena, watch->names) = name;
    *MOAT_PUSH(arena, watch->names) = moat_arena_printf(arena, "%s-wal", name);
    *MOAT_PUSH(arena, watch->directories) =
        moat_arena_adopt(arena, g_path_get_dirname(*file), g_free);
  }
  /* A session that is over sooner is spared the kernel's watch, which is slow to close. The first
   * look makes up for the time without it. */
  watch->changed = true;
  start_pause(watch);
}
