#include "support/suite.h"

#include <stdio.h>

moat_arena *moat_test_arena;

static void set_up(void) {
  moat_test_arena = moat_arena_new();
}

static void tear_down(void) {
  moat_arena_free(moat_test_arena);
}

const char *moat_test_shared(const char *relative, const char *what) {
  const char *shared = g_getenv("MOAT_SHARED");
  const char *path =
      moat_arena_printf(moat_test_arena, "%s/%s", shared ? shared : "../shared", relative);
  if (!g_file_test(path, G_FILE_TEST_EXISTS)) {
    fprintf(stderr, "skipped %s: no %s\n", what, path);
    return NULL;
  }
  return path;
}

int main(int argc, char **argv) {
  (void)argc;
  TCase *cases = tcase_create("all");
  tcase_add_checked_fixture(cases, set_up, tear_down);
  moat_test_cases(cases);
  Suite *suite = suite_create(argv[0]);
  suite_add_tcase(suite, cases);
  SRunner *runner = srunner_create(suite);
  srunner_run_all(runner, CK_ENV);
  int failed = srunner_ntests_failed(runner);
  srunner_free(runner);
  return failed > 0;
}
