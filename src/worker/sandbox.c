#include "worker/sandbox.h"

#include "base/sanitizer.h"
#include "worker/linux.h"

#include <sys/stat.h>
#include <time.h>

moat_names moat_database_files(moat_arena *arena, const moat_options *options) {
  moat_names files = {0};
  *MOAT_PUSH(arena, files) = options->database;
  MOAT_EACH (attachment, options->attachments) {
    *MOAT_PUSH(arena, files) = attachment->path;
  }
  return files;
}

bool moat_sandbox_enter(const moat_options *options, const char *temp_dir, bool writer) {
  moat_arena *arena = moat_arena_new();
  moat_names readable = {0};
  /* A sanitizer reads /proc and the program's files to make its reports. */
  *MOAT_PUSH(arena, readable) = MOAT_SANITIZED ? "/" : "/dev/urandom";

  /* Readers too: that of a WAL database makes and writes the -wal and -shm files beside it. */
  moat_names writable = moat_database_files(arena, options);
  MOAT_EACH (path, writable) {
    *path = moat_arena_adopt(arena, g_path_get_dirname(*path), g_free);
  }
  if (temp_dir) {
    *MOAT_PUSH(arena, writable) = temp_dir;
  }
  if (writer && !options->no_undo && options->state_dir) {
    /* If this fails, the journal says so when it is first needed. */
    g_mkdir_with_parents(options->state_dir, S_IRWXU);
    *MOAT_PUSH(arena, writable) = options->state_dir;
  }

  /* Once the zone's file is out of reach, local time would silently be UTC. */
  tzset();
  bool confined = moat_os_confine(&readable, &writable);
  moat_arena_free(arena);
  return confined;
}
