#include "gate/page.h"

#include "base/json_writer.h"
#include "base/text.h"

#include <string.h>

#define BEFORE_ROWS "],\"rows\":["

enum {
  OMISSION_BYTES = 24,  /* ,"omitted_columns":… */
  CLOSING_BYTES = 56,   /* ],"truncated":true,"next_offset":…} */
  MAX_NAME_BYTES = 256, /* an unnamed expression is named by its whole text */
  MIN_VALUE_BYTES = 64,
};

static void take_columns(moat_sink *sink, const char *const *names, size_t count) {
  moat_page *page = (moat_page *)sink;
  page->has_columns = true;
  page->column_count = count;
  moat_json_add_raw(page->out, "columns", "[");
  page->names_start = page->out->len;
  for (size_t i = 0; i < count; i++) {
    moat_json_put_comma(page->out);
    moat_json_put_text(page->out, names[i],
                       moat_text_fit(names[i], strlen(names[i]), MAX_NAME_BYTES));
  }
  g_string_append(page->out, BEFORE_ROWS);
}

/* Leaves out the last eighth of the columns, unless there is only one. No row is written yet. */
static bool omit_columns(moat_page *page) {
  if (page->column_count <= 1) {
    return false;
  }
  size_t omitted = (page->column_count + 7) / 8;
  page->end -= page->omitted_columns == 0 ? MIN(page->end, OMISSION_BYTES) : 0;
  page->omitted_columns += omitted;
  page->column_count -= omitted;
  const char *at = page->out->str + page->names_start;
  for (size_t quotes = 0; quotes < 2 * page->column_count; at++) {
    quotes += *at == '"';
    at += *at == '\\';
  }
  g_string_append(g_string_truncate(page->out, (size_t)(at - page->out->str)), BEFORE_ROWS);
  return true;
}

/* Writes the row with no value longer than `limit`. If it passes `end`, takes it back. */
static bool put_row(moat_page *page, const moat_value *values, size_t limit, size_t end,
                    bool *whole) {
  GString *out = page->out;
  size_t start = out->len;
  *whole = true;
  if (page->rows > 0) {
    g_string_append_c(out, ',');
  }
  g_string_append_c(out, '[');
  for (size_t i = 0; i < page->column_count && out->len <= end; i++) {
    if (i > 0) {
      g_string_append_c(out, ',');
    }
    *whole &= moat_value_put_within(out, &values[i], limit);
  }
  g_string_append_c(out, ']');
  if (out->len > end || (!*whole && page->rows > 0)) {
    g_string_truncate(out, start);
    return false;
  }
  return true;
}

static bool take_row(moat_sink *sink, const moat_value *values) {
  moat_page *page = (moat_page *)sink;
  size_t limit = page->end > page->out->len ? page->end - page->out->len : 0;
  bool whole = true;
  if (page->rows > 0) {
    page->more = page->more || page->rows == page->max_rows ||
                 !put_row(page, values, limit, page->end, &whole);
    page->rows += !page->more;
    return !page->more;
  }
  while (!put_row(page, values, limit, page->end, &whole)) {
    if (limit > MIN_VALUE_BYTES) {
      limit -= limit / 8;
    } else if (!omit_columns(page)) {
      put_row(page, values, limit, SIZE_MAX, &whole);
      break;
    }
  }
  page->shortened = !whole;
  page->rows = 1;
  return true;
}

void moat_page_start(moat_page *page, GString *out, uint64_t offset, int64_t max_rows,
                     int64_t max_bytes) {
  *page = (moat_page){
      .sink = {take_columns, take_row, .skip = offset, .max_rows = (uint64_t)max_rows + 1},
      .out = out,
      .end = max_bytes > CLOSING_BYTES ? (size_t)max_bytes - CLOSING_BYTES : 0,
      .offset = offset,
      .max_rows = (uint64_t)max_rows,
  };
}

void moat_page_finish(moat_page *page, bool resumable) {
  if (!page->has_columns) {
    take_columns(&page->sink, NULL, 0);
  }
  while (page->rows == 0 && page->out->len > page->end && omit_columns(page)) {
  }
  bool cut = page->more || page->shortened || (page->omitted_columns > 0 && page->rows > 0);
  g_string_append_c(page->out, ']');
  if (page->omitted_columns > 0) {
    moat_json_add_integer(page->out, "omitted_columns", (int64_t)page->omitted_columns);
  }
  moat_json_add_boolean(page->out, "truncated", cut);
  if (cut && resumable) {
    moat_json_add_integer(page->out, "next_offset", (int64_t)(page->offset + page->rows));
  }
}
