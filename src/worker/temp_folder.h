/* Private temporary folders, which do not pile up even if the program is killed. */
#ifndef MOAT_WORKER_TEMP_FOLDER_H
#define MOAT_WORKER_TEMP_FOLDER_H

#include "base/arena.h"

/* Makes a folder in `parent` that goes, with all in it, when the arena does. First removes those
 * that killed programs left there. NULL if it cannot be made. */
const char *moat_temp_folder_new(moat_arena *arena, const char *parent);

#endif
