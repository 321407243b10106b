/* The built-in shop database. */
#ifndef MOAT_CLI_DEMO_H
#define MOAT_CLI_DEMO_H

#include "base/error.h"

/* Creates it at `path`, the same each time. Fails if anything is there already. */
bool moat_demo_write(const char *path, moat_error *error);

#endif
