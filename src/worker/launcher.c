#include "worker/launcher.h"

#include "base/sanitizer.h"
#include "worker/linux.h"
#include "worker/temp_folder.h"
#include "worker/wire.h"
#include "worker/worker.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/socket.h>
#include <unistd.h>

/* The starts of the variables that workers keep. The rest may hold other programs' secrets. */
static const char *const kept_always[] = {
    "HOME=", "TZ=",    "TZDIR=", "LD_",   "GLIBC_TUNABLES=", "G_SLICE=", "G_DEBUG=",
    "ASAN_", "UBSAN_", "LSAN_",  "GCOV_", "LLVM_PROFILE_",   "MALLOC_",  NULL};
static const char *const kept_for_servers[] = {
    "PG",           "KRB5",       "SSL_",        "CURL_",
    "OPENSSL_",     "GNUTLS_",    "http_proxy=", "https_proxy=",
    "HTTPS_PROXY=", "all_proxy=", "ALL_PROXY=",  "no_proxy=",
    "NO_PROXY=",    NULL};

static bool starts_with_any(const char *text, const char *const *prefixes) {
  while (*prefixes && !g_str_has_prefix(text, *prefixes)) {
    prefixes++;
  }
  return *prefixes != NULL;
}

moat_launcher moat_launcher_new(const moat_options *options) {
  moat_arena *arena = moat_arena_new();
  bool sqlite = options->engine == MOAT_ENGINE_SQLITE;
  const char *parent = g_getenv("SQLITE_TMPDIR");
  const char *temp_dir =
      sqlite ? moat_temp_folder_new(arena, parent && *parent ? parent : g_get_tmp_dir()) : NULL;
  moat_names kept = {0};
  g_auto(GStrv) environment = g_get_environ();
  for (char **variable = environment; *variable; variable++) {
    if (starts_with_any(*variable, kept_always) ||
        (!sqlite && starts_with_any(*variable, kept_for_servers))) {
      *MOAT_PUSH(arena, kept) = moat_arena_strdup(arena, *variable);
    }
  }
  if (temp_dir) {
    *MOAT_PUSH(arena, kept) = moat_arena_printf(arena, "SQLITE_TMPDIR=%s", temp_dir);
  }
  *MOAT_PUSH(arena, kept) = NULL;
  return (moat_launcher){arena, (char **)kept.items, temp_dir};
}

void moat_launcher_free(moat_launcher *launcher) {
  moat_arena_free(launcher->arena);
}

/* Returns an errno value. */
static int spawn(const moat_launcher *launcher, int socket, pid_t *pid) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, socket, MOAT_WORKER_SOCKET);
  /* stderr is the audit log, so only a sanitizer's reports may go there. */
  for (int fd = 0; fd <= (MOAT_SANITIZED ? STDOUT_FILENO : STDERR_FILENO); fd++) {
    posix_spawn_file_actions_addopen(&actions, fd, "/dev/null", O_RDWR, 0);
  }
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t all;
  sigfillset(&all);
  posix_spawnattr_setsigmask(&attributes, &all);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);

  char *arguments[] = {"sqlmoat", MOAT_WORKER_ARGUMENT, NULL};
  int failure = posix_spawn(pid, moat_os_own_program(), &actions, &attributes, arguments,
                            launcher->environment);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  return failure;
}

bool moat_launcher_start(const moat_launcher *launcher, pid_t *pid, int *fd, moat_error *error) {
  int pair[2] = {-1, -1};
  int failure = socketpair(AF_UNIX, SOCK_STREAM, 0, pair) == 0 ? 0 : errno;
  if (!failure) {
    fcntl(pair[0], F_SETFD, FD_CLOEXEC);
    fcntl(pair[0], F_SETFL, O_NONBLOCK);
    failure = spawn(launcher, pair[1], pid);
    close(pair[1]);
    if (failure) {
      close(pair[0]);
    }
  }
  *fd = pair[0];
  return !failure || moat_fail(error, "cannot start a worker process: %s.", g_strerror(failure));
}
