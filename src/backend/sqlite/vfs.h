/* The system's VFS, with a cap on temporary files and faster access to mapped pages. */
#ifndef MOAT_BACKEND_SQLITE_VFS_H
#define MOAT_BACKEND_SQLITE_VFS_H

#include <stdbool.h>
#include <stdint.h>

/* Registers it once, sets the cap, and gives its name. */
const char *moat_sqlite_vfs_start(int64_t max_temp_bytes);

/* Whether a write was refused for passing the cap since this was last asked. */
bool moat_sqlite_temp_ran_out(void);

#endif
