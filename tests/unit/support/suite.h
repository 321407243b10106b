/* Each test file defines moat_test_cases; support/main.c runs them. */
#ifndef MOAT_TESTS_SUITE_H
#define MOAT_TESTS_SUITE_H

#include "base/arena.h"

#include <check.h>

void moat_test_cases(TCase *cases);

/* Empty at the start of each test. */
extern moat_arena *moat_test_arena;

/* The path of a file in the shared folder. If it is absent, says that `what` is skipped, and gives
 * NULL. */
const char *moat_test_shared(const char *relative, const char *what);

/* Runs `test` once for each row of `table`, with the row's index in `_i`. */
#define moat_test_add_table(cases, test, table) \
  tcase_add_loop_test(cases, test, 0, (int)G_N_ELEMENTS(table))

#endif
