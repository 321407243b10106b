/* Splits a stream into lines of bounded length. Does no I/O. */
#ifndef MOAT_BASE_LINES_H
#define MOAT_BASE_LINES_H

#include <glib.h>
#include <stdbool.h>

/* Gets a line without its line break or a leading BOM; blank lines are passed over. `text` is NULL
 * for a line longer than MOAT_MAX_MESSAGE_BYTES, which is reported at once and not kept. */
typedef void moat_line_handler(void *data, const char *text, size_t length);

/* Start as `{handler, data}`. */
typedef struct {
  moat_line_handler *handler;
  void *data;
  size_t number; /* of the line being handled, from 1 */
  GString *partial;
  bool skipping;
} moat_lines;

void moat_lines_feed(moat_lines *lines, const char *bytes, size_t length);
/* Handles a last line that has no line break, and frees what is held. */
void moat_lines_end(moat_lines *lines);

#endif
