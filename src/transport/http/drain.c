#include "transport/http/server.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum { MAX_DRAINS = 64, DRAIN_SECONDS = 2 };

typedef struct {
  moat_http *http;
  moat_watch watch;
} drain;

static void end(drain *self) {
  g_queue_remove(&self->http->drains, self);
  moat_loop_remove(self->http->front->loop, &self->watch);
  close(self->watch.fd);
  g_free(self);
}

static void on_ready(void *owner, int events) {
  (void)events;
  drain *self = owner;
  char dropped[32 * 1024];
  ssize_t count = read(self->watch.fd, dropped, sizeof dropped);
  if (self->watch.due == 0 || count == 0 || (count < 0 && errno != EAGAIN)) {
    end(self);
  }
}

void moat_drain_start(moat_http *http, int fd) {
  int copy = http->drains.length < MAX_DRAINS ? fcntl(fd, F_DUPFD_CLOEXEC, 0) : -1;
  if (copy >= 0) {
    drain *self = g_new(drain, 1);
    int64_t due = g_get_monotonic_time() + (int64_t)DRAIN_SECONDS * G_USEC_PER_SEC;
    *self = (drain){http, {copy, POLLIN, due, on_ready, self}};
    g_queue_push_tail(&http->drains, self);
    moat_loop_add(http->front->loop, &self->watch);
  }
}

void moat_drain_end_all(moat_http *http) {
  while (!g_queue_is_empty(&http->drains)) {
    end(g_queue_peek_head(&http->drains));
  }
}
