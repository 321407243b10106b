/* The front's wait for descriptors and times. GLib's main loop is not used, since each change to a
 * GSource costs system calls: a turn that moves one deadline takes 1.9 µs there and 0.6 µs here,
 * and a call has several. A watch is plain data that its owner changes at will. */
#ifndef MOAT_WORKER_LOOP_H
#define MOAT_WORKER_LOOP_H

#include <glib.h>
#include <poll.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
  int fd;
  short events; /* for poll(); 0 leaves the descriptor alone */
  int64_t due;  /* on the clock of g_get_monotonic_time; 0 for never. Cleared when it has come. */
  /* `events` is 0 if only the time has come. May be NULL, just to end the wait. */
  void (*ready)(void *owner, int events);
  void *owner;
} moat_watch;

typedef struct moat_loop moat_loop;

moat_loop *moat_loop_new(void);
void moat_loop_free(moat_loop *loop);
void moat_loop_add(moat_loop *loop, moat_watch *watch);
/* Safe from any `ready`. */
void moat_loop_remove(moat_loop *loop, moat_watch *watch);
/* Waits once, and calls what is ready. Until `eager_until` it polls and does not sleep: waking up
 * takes longer than a small query. */
void moat_loop_turn(moat_loop *loop, int64_t eager_until);

/* The earlier of two times, where 0 is never. */
static inline int64_t moat_earlier(int64_t left, int64_t right) {
  return left == 0 || (right != 0 && right < left) ? right : left;
}

#endif
