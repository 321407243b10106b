#include "worker/loop.h"

#include <sched.h>

struct moat_loop {
  GPtrArray *watches; /* NULL where one was removed in this turn */
  GArray *polls;      /* struct pollfd, one for each watch */
};

moat_loop *moat_loop_new(void) {
  moat_loop *loop = g_new(moat_loop, 1);
  *loop = (moat_loop){g_ptr_array_new(), g_array_new(FALSE, FALSE, sizeof(struct pollfd))};
  return loop;
}

void moat_loop_free(moat_loop *loop) {
  g_ptr_array_unref(loop->watches);
  g_array_unref(loop->polls);
  g_free(loop);
}

void moat_loop_add(moat_loop *loop, moat_watch *watch) {
  g_ptr_array_add(loop->watches, watch);
}

void moat_loop_remove(moat_loop *loop, moat_watch *watch) {
  guint index = 0;
  if (g_ptr_array_find(loop->watches, watch, &index)) {
    loop->watches->pdata[index] = NULL;
  }
}

/* Fills `polls`, and gives the earliest time that is due. */
static int64_t gather(moat_loop *loop) {
  int64_t due = 0;
  guint count = 0;
  g_array_set_size(loop->polls, loop->watches->len);
  for (guint i = 0; i < loop->watches->len; i++) {
    moat_watch *watch = loop->watches->pdata[i];
    if (watch) {
      g_array_index(loop->polls, struct pollfd, count) =
          (struct pollfd){.fd = watch->events ? watch->fd : -1, .events = watch->events};
      loop->watches->pdata[count++] = watch;
      due = moat_earlier(due, watch->due);
    }
  }
  g_ptr_array_set_size(loop->watches, (gint)count);
  return due;
}

static void await(struct pollfd *polls, guint count, int64_t due, int64_t eager_until) {
  int64_t now = 0;
  while ((now = g_get_monotonic_time()) < eager_until && (due == 0 || now < due)) {
    if (poll(polls, count, 0) != 0) {
      return;
    }
    sched_yield();
  }
  poll(polls, count, due == 0 ? -1 : (int)CLAMP((due - now + 999) / 1000, 0, G_MAXINT));
}

void moat_loop_turn(moat_loop *loop, int64_t eager_until) {
  int64_t due = gather(loop);
  guint count = loop->watches->len;
  struct pollfd *polls = &g_array_index(loop->polls, struct pollfd, 0);
  await(polls, count, due, eager_until);
  int64_t now = g_get_monotonic_time();
  for (guint i = 0; i < count; i++) {
    moat_watch *watch = loop->watches->pdata[i];
    bool late = watch && watch->due != 0 && watch->due <= now;
    if (late) {
      watch->due = 0;
    }
    if (watch && watch->ready && (late || polls[i].revents)) {
      watch->ready(watch->owner, polls[i].revents);
    }
  }
}
