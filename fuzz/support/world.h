/* The database that the targets work on: a little of everything that can hide a write or a leak. */
#ifndef MOAT_FUZZ_WORLD_H
#define MOAT_FUZZ_WORLD_H

#include "gate/gate.h"

#include <sqlite3.h>

/* Every hidden value starts with a secret, and these options hide them all. */
#define MOAT_FUZZ_SECRET "SECRET"
#define MOAT_FUZZ_HIDE "hide=t.s,h"

/* A new one in memory. */
sqlite3 *moat_fuzz_database(const char *secret);

/* A gate on a file of its own, which is removed when the process ends. */
typedef struct {
  moat_options *options;
  moat_gate *gate;
  char *folder;
  GBytes *original;
} moat_fuzz_server;

/* `settings` are words such as "mode=admin allow-delete". */
moat_fuzz_server *moat_fuzz_serve(const char *secret, const char *settings);
moat_call *moat_fuzz_call(const moat_fuzz_server *server, moat_arena *arena);
/* Whether the file is as it was made, and alone in its folder. */
bool moat_fuzz_untouched(const moat_fuzz_server *server);

#endif
