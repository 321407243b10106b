/* Bytes on their way from or to a descriptor. */
#ifndef MOAT_WORKER_BUFFER_H
#define MOAT_WORKER_BUFFER_H

#include <glib.h>
#include <stdbool.h>
#include <sys/types.h>

typedef struct {
  GString *bytes; /* append to it freely */
  size_t start;   /* those before this are used up */
  int fd;
  bool is_socket; /* it is then written without blocking, whatever its flags */
} moat_buffer;

moat_buffer moat_buffer_new(int fd);
/* For writing to stdout or stderr without ever blocking. */
moat_buffer moat_buffer_new_standard(int fd);
/* Leaves the descriptor open. */
void moat_buffer_free(moat_buffer *buffer);

static inline char *moat_buffer_data(const moat_buffer *buffer) {
  return buffer->bytes->str + buffer->start;
}

static inline size_t moat_buffer_length(const moat_buffer *buffer) {
  return buffer->bytes->len - buffer->start;
}

/* Uses up bytes at the start. This and `fill` may move the rest. */
void moat_buffer_drop(moat_buffer *buffer, size_t length);
/* One read(), with its result. */
ssize_t moat_buffer_fill(moat_buffer *buffer);
/* Writes until all is written or it would block. False, with errno set, on an error. */
bool moat_buffer_flush(moat_buffer *buffer);

/* Empties a string that is used again and again, and gives its memory back if it grew large. */
void moat_string_recycle(GString **string);

#endif
