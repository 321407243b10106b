/* What a confined process can reach. */
#include "base/sanitizer.h"
#include "support/scratch.h"
#include "support/suite.h"
#include "worker/sandbox.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { NO_LANDLOCK = 100 };

static void remove_path(void *path) {
  remove(path);
  g_free(path);
}

/* An empty file in a directory of its own. */
static const char *new_database(void) {
  const char *directory =
      moat_arena_adopt(moat_test_arena, g_dir_make_tmp("sqlmoat-test-XXXXXX", NULL), remove_path);
  char *path = g_build_filename(directory, "test.db", NULL);
  ck_assert(g_file_set_contents(path, "", 0, NULL));
  return moat_arena_adopt(moat_test_arena, path, remove_path);
}

static const char *directory_of(const char *path) {
  return moat_arena_adopt(moat_test_arena, g_path_get_dirname(path), g_free);
}

static bool opens(const char *path, int flags) {
  return open(path, flags) >= 0;
}

START_TEST(only_its_own_directories_are_within_reach) {
  bool writer = _i;
  const char *own = new_database();
  const char *attached = new_database();
  const char *temp = new_database();
  const char *state = new_database();
  const char *other = new_database();
  moat_options *options = moat_test_options(moat_arena_printf(
      moat_test_arena, "database=%s attach=a=%s state-dir=%s", own, attached, directory_of(state)));

  /* In a child, so that this process can still clean up. It exits with the first wrong answer. */
  pid_t child = fork();
  if (child == 0) {
    if (!moat_sandbox_enter(options, directory_of(temp), writer)) {
      _exit(NO_LANDLOCK);
    }
    const bool right[] = {
        opens(own, O_RDWR) && opens(attached, O_RDWR) && opens(temp, O_RDWR),
        opens(state, O_RDWR) == writer,
        opens(other, O_RDONLY) == MOAT_SANITIZED,
        !opens(other, O_WRONLY) && truncate(other, 0) != 0 && unlink(other) != 0,
        socket(AF_INET, SOCK_DGRAM, 0) < 0 && socket(AF_UNIX, SOCK_STREAM, 0) < 0,
        execl("/bin/false", "false", NULL) != 0,
    };
    for (int i = 0; i < (int)G_N_ELEMENTS(right); i++) {
      if (!right[i]) {
        _exit(10 + i);
      }
    }
    _exit(0);
  }
  int status = -1;
  waitpid(child, &status, 0);
  ck_assert(WIFEXITED(status));
  if (WEXITSTATUS(status) == NO_LANDLOCK) {
    fputs("skipped the sandbox: this kernel has no Landlock\n", stderr);
  } else {
    ck_assert_int_eq(WEXITSTATUS(status), 0);
  }
}
END_TEST

void moat_test_cases(TCase *cases) {
  tcase_add_loop_test(cases, only_its_own_directories_are_within_reach, 0, 2);
}
