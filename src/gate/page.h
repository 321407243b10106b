/* A sink that writes rows as JSON within the row and byte caps. */
#ifndef MOAT_GATE_PAGE_H
#define MOAT_GATE_PAGE_H

#include "backend/backend.h"

typedef struct {
  moat_sink sink;
  GString *out;
  size_t end;      /* the length that `out` may reach with rows */
  uint64_t offset; /* of the first row */
  uint64_t max_rows, rows;
  size_t column_count, omitted_columns;
  size_t names_start; /* in `out` */
  bool has_columns;
  bool more;      /* a row did not fit */
  bool shortened; /* a value did not fit */
} moat_page;

/* Writes the members "columns" and "rows" into the object that is open at the end of `out`, so that
 * all of `out` stays within `max_bytes`. The first row is always given, with its values shortened
 * and then its last columns left out if it must be. `sink.skip` starts as `offset`; it is for
 * whoever feeds the sink to act on. */
void moat_page_start(moat_page *page, GString *out, uint64_t offset, int64_t max_rows,
                     int64_t max_bytes);
/* Closes "rows", and adds "truncated", any "omitted_columns" and, if rows remain and `resumable`,
 * "next_offset". */
void moat_page_finish(moat_page *page, bool resumable);

#endif
