#include "base/lines.h"

#include "base/limits.h"
#include "base/text.h"

#include <string.h>

static void handle(moat_lines *lines, const char *text, size_t length) {
  lines->number++;
  if (length >= strlen(MOAT_BOM) && memcmp(text, MOAT_BOM, strlen(MOAT_BOM)) == 0) {
    text += strlen(MOAT_BOM);
    length -= strlen(MOAT_BOM);
  }
  while (length > 0 && g_ascii_isspace(text[length - 1])) {
    length--;
  }
  if (length > 0) {
    lines->handler(lines->data, text, length);
  }
}

static void drop_partial(moat_lines *lines) {
  if (lines->partial) {
    g_string_free(g_steal_pointer(&lines->partial), TRUE);
  }
}

void moat_lines_feed(moat_lines *lines, const char *bytes, size_t length) {
  while (length > 0) {
    const char *line_break = memchr(bytes, '\n', length);
    size_t piece = line_break ? (size_t)(line_break - bytes) : length;
    if (!lines->skipping &&
        piece + (lines->partial ? lines->partial->len : 0) > MOAT_MAX_MESSAGE_BYTES) {
      drop_partial(lines);
      lines->skipping = true;
      lines->number++;
      lines->handler(lines->data, NULL, 0);
    }
    if (lines->skipping) {
      lines->skipping = !line_break;
    } else if (line_break && !lines->partial) {
      handle(lines, bytes, piece);
    } else {
      lines->partial = g_string_append_len(lines->partial ? lines->partial : g_string_new(NULL),
                                           bytes, (gssize)piece);
      if (line_break) {
        moat_lines_end(lines);
      }
    }
    bytes += piece + (line_break != NULL);
    length -= piece + (line_break != NULL);
  }
}

void moat_lines_end(moat_lines *lines) {
  if (lines->partial) {
    handle(lines, lines->partial->str, lines->partial->len);
  }
  drop_partial(lines);
}
