/* Every call that only Linux has. A port replaces linux.c. */
#ifndef MOAT_WORKER_LINUX_H
#define MOAT_WORKER_LINUX_H

#include "base/arena.h"

#include <stdbool.h>

/* A path that runs this very program, even after its file was replaced. */
const char *moat_os_own_program(void);
/* In a worker: takes the program's name, and closes descriptors above `last_fd`. */
void moat_os_become_worker(int last_fd);
/* Asks for this signal when the parent ends. */
void moat_os_signal_when_orphaned(int orphan_signal);

/* Opens a pipe or terminal again for writing, under the same number, if that is possible. */
void moat_os_unshare_descriptor(int fd);
/* The event by which poll() tells that a socket's peer has closed it. */
short moat_os_hang_up_event(void);

/* A descriptor that becomes readable when a file in one of these directories is written or
 * replaced, or -1. */
int moat_os_watch_directories(const moat_names *directories);
/* Takes its events, and tells whether any was about a file with one of these names. */
bool moat_os_files_changed(int fd, const moat_names *names);

/* From now on this process opens only what is beneath these paths, and neither connects nor
 * executes. False if the kernel cannot confine files. */
bool moat_os_confine(const moat_names *readable, const moat_names *writable);

#endif
