/* One client, with a message on each line of stdin and stdout. */
#include "transport/transport.h"

#include "base/limits.h"
#include "base/text.h"
#include "worker/buffer.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

enum { MAX_BACKLOG_BYTES = 4 * MOAT_MIB, END_BYTES = 256 };

typedef struct {
  moat_transport transport; /* first */
  moat_channel channel;
  const moat_front *front;
  moat_session session;
  moat_arena *arena;
  moat_buffer in, out;
  moat_watch in_watch, out_watch;
  size_t searched; /* bytes of `in` that hold no line's end */
  char *long_head; /* the start of a line that is too long, while the rest goes by */
  bool at_end;     /* of stdin; `in` may still hold lines */
  bool unheard;    /* stdout is closed */
} stdio_client;

static bool is_backed_up(const stdio_client *self) {
  return moat_buffer_length(&self->out) > MAX_BACKLOG_BYTES;
}

static void send_line(moat_channel *channel, moat_send_kind kind, const GString *json) {
  stdio_client *self = (stdio_client *)((char *)channel - offsetof(stdio_client, channel));
  if (!self->unheard && !(kind == MOAT_SEND_NOTICE && is_backed_up(self))) {
    g_string_append_c(g_string_append_len(self->out.bytes, json->str, (gssize)json->len), '\n');
  }
}

/* While this holds, input stays in the pipe, and so the client waits. */
static bool is_paused(const stdio_client *self) {
  return self->session.opening || is_backed_up(self) ||
         moat_supervisor_crowded(self->front->supervisor);
}

static void take_line(stdio_client *self, const char *line, size_t length) {
  moat_message message;
  if (self->long_head || length > MOAT_MAX_MESSAGE_BYTES) {
    size_t end = MIN(length, END_BYTES);
    message = moat_rpc_too_long(
        self->arena, self->long_head ? self->long_head : moat_arena_copy(self->arena, line, end),
        moat_arena_copy(self->arena, line + length - end, end));
    g_clear_pointer(&self->long_head, g_free);
  } else if (strspn(line, MOAT_BOM " \t\r") >= length) {
    return;
  } else {
    message = moat_rpc_parse(self->arena, line, length);
  }
  moat_mcp_receive(self->front->mcp, &self->session, &self->channel, &message);
  moat_arena_reset(self->arena);
}

/* Keeps only the two ends of a line that is too long. */
static void shorten(stdio_client *self) {
  if (!self->long_head) {
    self->long_head = g_strndup(moat_buffer_data(&self->in), END_BYTES);
  }
  moat_buffer_drop(&self->in, self->searched - END_BYTES);
  self->searched = END_BYTES;
}

static bool has_unsearched(const stdio_client *self) {
  return self->searched < moat_buffer_length(&self->in);
}

static void take_lines(stdio_client *self) {
  while (has_unsearched(self) && !is_paused(self)) {
    const char *data = moat_buffer_data(&self->in);
    size_t length = moat_buffer_length(&self->in);
    const char *end = memchr(data + self->searched, '\n', length - self->searched);
    self->searched = end ? 0 : length;
    if (end) {
      take_line(self, data, (size_t)(end - data));
      moat_buffer_drop(&self->in, (size_t)(end + 1 - data));
    } else if (length > (self->long_head ? END_BYTES : MOAT_MAX_MESSAGE_BYTES)) {
      shorten(self);
    }
  }
  self->transport.input_ended = self->at_end && !has_unsearched(self);
}

static void on_input(void *owner, int events) {
  stdio_client *self = owner;
  if (events && !self->at_end) {
    ssize_t count = moat_buffer_fill(&self->in);
    if (count == 0 || (count < 0 && errno != EAGAIN)) {
      self->at_end = true;
      g_string_append_c(self->in.bytes, '\n');
    }
  }
  take_lines(self);
}

static void stop(moat_transport *transport) {
  stdio_client *self = (stdio_client *)transport;
  moat_buffer_drop(&self->in, moat_buffer_length(&self->in));
  self->searched = 0;
  self->at_end = transport->input_ended = true;
}

/* Nobody is left to read any reply. */
static void lose_client(stdio_client *self) {
  self->unheard = true;
  moat_buffer_drop(&self->out, moat_buffer_length(&self->out));
  stop(&self->transport);
  moat_mcp_end_session(self->front->mcp, &self->session);
}

static void on_output(void *self, int events) {
  if (events & ~POLLOUT) {
    lose_client(self);
  }
}

static void settle(moat_transport *transport) {
  stdio_client *self = (stdio_client *)transport;
  if (!moat_buffer_flush(&self->out)) {
    lose_client(self);
    self->out_watch.due = 1; /* so that the cancellations are acted on at once */
  }
  transport->has_output = moat_buffer_length(&self->out) > 0;
  self->out_watch.events = (short)(self->unheard ? 0 : transport->has_output ? POLLOUT : POLLERR);
  bool paused = is_paused(self);
  self->in_watch.events = paused || self->at_end || has_unsearched(self) ? 0 : POLLIN;
  self->in_watch.due = !paused && has_unsearched(self);
}

static void free_client(moat_transport *transport) {
  stdio_client *self = (stdio_client *)transport;
  moat_mcp_end_session(self->front->mcp, &self->session);
  moat_loop_remove(self->front->loop, &self->in_watch);
  moat_loop_remove(self->front->loop, &self->out_watch);
  moat_buffer_free(&self->in);
  moat_buffer_free(&self->out);
  moat_arena_free(self->arena);
  g_free(self->long_head);
  g_free(self);
}

moat_transport *moat_stdio_open(const moat_front *front) {
  stdio_client *self = g_new(stdio_client, 1);
  *self = (stdio_client){
      .transport = {settle, stop, free_client},
      .channel = {send_line},
      .front = front,
      .session = {.mode = front->options->mode},
      .arena = moat_arena_new(),
      .in = moat_buffer_new(STDIN_FILENO),
      .out = moat_buffer_new_standard(STDOUT_FILENO),
      .in_watch = {.fd = STDIN_FILENO, .ready = on_input, .owner = self},
      .out_watch = {.fd = STDOUT_FILENO, .ready = on_output, .owner = self},
  };
  moat_loop_add(front->loop, &self->in_watch);
  moat_loop_add(front->loop, &self->out_watch);
  moat_mcp_listen(front->mcp, &self->session, &self->channel);
  return &self->transport;
}
