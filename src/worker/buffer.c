#include "worker/buffer.h"

#include "base/limits.h"
#include "worker/linux.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

enum { READ_BYTES = 60 * 1024 };

moat_buffer moat_buffer_new(int fd) {
  return (moat_buffer){.bytes = g_string_new(NULL), .fd = fd};
}

moat_buffer moat_buffer_new_standard(int fd) {
  moat_buffer buffer = moat_buffer_new(fd);
  struct stat status;
  if (fstat(fd, &status) == 0) {
    buffer.is_socket = S_ISSOCK(status.st_mode);
    /* O_NONBLOCK would also hold for whoever shares the descriptor, so get our own if we can. */
    if (S_ISFIFO(status.st_mode) || isatty(fd)) {
      moat_os_unshare_descriptor(fd);
      fcntl(fd, F_SETFL, fcntl(fd, F_GETFL) | O_NONBLOCK);
    }
  }
  return buffer;
}

void moat_buffer_free(moat_buffer *buffer) {
  g_string_free(buffer->bytes, TRUE);
}

void moat_buffer_drop(moat_buffer *buffer, size_t length) {
  buffer->start += length;
  if (moat_buffer_length(buffer) == 0) {
    moat_string_recycle(&buffer->bytes);
    buffer->start = 0;
  } else if (buffer->start > MAX(moat_buffer_length(buffer), READ_BYTES)) {
    g_string_erase(buffer->bytes, 0, (gssize)buffer->start);
    buffer->start = 0;
  }
}

ssize_t moat_buffer_fill(moat_buffer *buffer) {
  size_t length = buffer->bytes->len;
  g_string_set_size(buffer->bytes, length + READ_BYTES);
  ssize_t count = 0;
  do {
    count = read(buffer->fd, buffer->bytes->str + length, READ_BYTES);
  } while (count < 0 && errno == EINTR);
  g_string_truncate(buffer->bytes, length + (size_t)MAX(count, 0));
  return count;
}

bool moat_buffer_flush(moat_buffer *buffer) {
  for (size_t length = 0; (length = moat_buffer_length(buffer)) > 0;) {
    const char *data = moat_buffer_data(buffer);
    ssize_t count = buffer->is_socket ? send(buffer->fd, data, length, MSG_DONTWAIT)
                                      : write(buffer->fd, data, length);
    if (count >= 0) {
      moat_buffer_drop(buffer, (size_t)count);
    } else if (errno != EINTR) {
      return errno == EAGAIN;
    }
  }
  return true;
}

void moat_string_recycle(GString **string) {
  if ((*string)->allocated_len > MOAT_MIB) {
    g_string_free(*string, TRUE);
    *string = g_string_new(NULL);
  }
  g_string_truncate(*string, 0);
}
