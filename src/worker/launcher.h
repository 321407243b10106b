/* Starts workers with nothing of the front's but a socket. */
#ifndef MOAT_WORKER_LAUNCHER_H
#define MOAT_WORKER_LAUNCHER_H

#include "options/options.h"

#include <sys/types.h>

typedef struct {
  moat_arena *arena;
  char **environment;
  const char *temp_dir; /* private, for SQLite; NULL if there is none */
} moat_launcher;

moat_launcher moat_launcher_new(const moat_options *options);
/* Removes the temporary directory. */
void moat_launcher_free(moat_launcher *launcher);
/* Gives the new worker's id and our end of its socket, which does not block. */
bool moat_launcher_start(const moat_launcher *launcher, pid_t *pid, int *fd, moat_error *error);

#endif
