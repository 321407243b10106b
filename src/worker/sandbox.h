/* What a SQLite worker may reach. */
#ifndef MOAT_WORKER_SANDBOX_H
#define MOAT_WORKER_SANDBOX_H

#include "options/options.h"

/* The paths of the database and its attachments. */
moat_names moat_database_files(moat_arena *arena, const moat_options *options);

/* Confines this process to its databases' directories, `temp_dir` (which may be NULL) and, for the
 * writer, the state directory. Returns whether the kernel enforces that. */
bool moat_sandbox_enter(const moat_options *options, const char *temp_dir, bool writer);

#endif
