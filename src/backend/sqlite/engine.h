/* SQLite's settings for the whole process. */
#ifndef MOAT_BACKEND_SQLITE_ENGINE_H
#define MOAT_BACKEND_SQLITE_ENGINE_H

#include "options/options.h"

/* Sets the caps on memory and temporary files, and gives the name of the VFS to open files with. */
const char *moat_sqlite_engine_start(const moat_options *options);

#endif
