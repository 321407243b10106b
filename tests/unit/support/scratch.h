/* Options and database files for one test. All of it ends with moat_test_arena. */
#ifndef MOAT_TESTS_SCRATCH_H
#define MOAT_TESTS_SCRATCH_H

#include "gate/gate.h"

/* From words such as "mode=admin allow-delete hide=t.s". */
moat_options *moat_test_options(const char *words);
/* The path of a new SQLite file on which `script` has run. */
const char *moat_test_database(const char *script);
/* A call on a new gate. */
moat_call *moat_test_call(const moat_options *options);

#endif
