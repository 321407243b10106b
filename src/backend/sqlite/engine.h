/* SQLite's settings for the whole process: the caps on memory and on temporary files. */
#ifndef MOAT_BACKEND_SQLITE_ENGINE_H
#define MOAT_BACKEND_SQLITE_ENGINE_H

#include "options/options.h"

/* Sets the caps, and gives the name of the VFS that counts temporary files. */
const char *moat_sqlite_engine_start(const moat_options *options);

/* Whether a write was refused for passing the cap since this was last asked. */
bool moat_sqlite_temp_ran_out(void);

#endif
