/* A folder is locked for as long as it is in use, so one that is not locked was left behind. */
#include "worker/temp_folder.h"

#include "base/secret.h"

#include <fcntl.h>
#include <ftw.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define PREFIX "sqlmoat-temp-"

enum { RANDOM_DIGITS = 16, WALK_DESCRIPTORS = 8 };

typedef struct {
  const char *path;
  int fd;
} folder;

static int open_folder(const char *path) {
  return open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk) {
  (void)status, (void)type, (void)walk;
  remove(path);
  return 0;
}

static void remove_folder(void *data) {
  const folder *self = data;
  nftw(self->path, remove_entry, WALK_DESCRIPTORS, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
  close(self->fd);
}

static bool is_our_name(const char *name) {
  const char *digits = g_str_has_prefix(name, PREFIX) ? name + strlen(PREFIX) : "";
  return strspn(digits, "0123456789abcdef") == RANDOM_DIGITS && !digits[RANDOM_DIGITS];
}

static void remove_if_left_behind(const char *path) {
  folder found = {path, open_folder(path)};
  struct stat status;
  if (found.fd < 0) {
    return;
  }
  if (fstat(found.fd, &status) == 0 && status.st_uid == geteuid() &&
      flock(found.fd, LOCK_EX | LOCK_NB) == 0) {
    remove_folder(&found);
  } else {
    close(found.fd);
  }
}

const char *moat_temp_folder_new(moat_arena *arena, const char *parent) {
  g_autoptr(GDir) listing = g_dir_open(parent, 0, NULL);
  for (const char *name = NULL; listing && (name = g_dir_read_name(listing));) {
    if (is_our_name(name)) {
      remove_if_left_behind(moat_arena_printf(arena, "%s/%s", parent, name));
    }
  }
  const char *path =
      moat_arena_printf(arena, "%s/" PREFIX "%.*s", parent, RANDOM_DIGITS, moat_secret_new().text);
  /* It gets its name only once it is locked. */
  const char *draft = moat_arena_printf(arena, "%s.new", path);
  int fd = mkdir(draft, S_IRWXU) == 0 ? open_folder(draft) : -1;
  if (fd < 0) {
    return NULL;
  }
  flock(fd, LOCK_EX);
  folder *made = MOAT_NEW(arena, folder);
  *made = (folder){rename(draft, path) == 0 ? path : draft, fd};
  moat_arena_adopt(arena, made, remove_folder);
  return made->path;
}
