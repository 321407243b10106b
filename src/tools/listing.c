#include "tools/listing.h"

#include "base/json_writer.h"

/* Kept free for the keys of the later lists, and for "truncated" and "next_offset". */
enum { TAIL_BYTES = 128, MEMBER_SHARE = 8 };

void moat_grid_start(moat_page *page, moat_call *call, const moat_arguments *arguments,
                     const char *const *names, size_t count) {
  g_string_append_c(call->text, '{');
  moat_page_start(page, call->text, moat_arguments_number(arguments, MOAT_ARG_OFFSET), INT32_MAX,
                  (int64_t)moat_tool_max_bytes(call));
  if (names) {
    page->sink.columns(&page->sink, names, count);
  }
}

bool moat_grid_add(moat_page *page, const moat_value *row) {
  if (page->sink.skip > 0) {
    page->sink.skip--;
    return true;
  }
  return !page->more && page->sink.row(&page->sink, row);
}

void moat_grid_finish(moat_page *page) {
  moat_page_finish(page, true);
  g_string_append_c(page->out, '}');
}

void moat_listing_start(moat_listing *listing, moat_call *call, uint64_t offset) {
  *listing =
      (moat_listing){.out = call->text, .max_bytes = moat_tool_max_bytes(call), .offset = offset};
  g_string_append_c(listing->out, '{');
}

/* Shortens the JSON value that runs from `start` to the end of `out`. */
static void shorten(GString *out, size_t start, size_t limit) {
  if (out->len - start > limit) {
    char *json = g_strdup(out->str + start);
    moat_value value = {.type = MOAT_JSON, .bytes = json, .length = out->len - start};
    moat_value_put_within(g_string_truncate(out, start), &value, limit);
    g_free(json);
  }
}

void moat_listing_add_text(moat_listing *listing, const char *key, const char *text) {
  if (text) {
    moat_value value = moat_value_text(text);
    moat_json_put_key(listing->out, key);
    moat_value_put_within(listing->out, &value, listing->max_bytes / MEMBER_SHARE);
  }
}

void moat_listing_add_names(moat_listing *listing, const char *key, const moat_names *names) {
  GString *out = listing->out;
  moat_json_put_key(out, key);
  size_t start = out->len;
  g_string_append_c(out, '[');
  MOAT_EACH (name, *names) {
    moat_json_put_comma(out);
    moat_json_put_string(out, *name);
  }
  g_string_append_c(out, ']');
  shorten(out, start, listing->max_bytes / MEMBER_SHARE);
}

void moat_listing_open_list(moat_listing *listing, const char *key) {
  /* An empty list on a page that has ended would say that there are none. */
  if (!listing->more) {
    g_string_append(listing->out, listing->in_list ? "]" : "");
    moat_json_add_raw(listing->out, key, "[");
    listing->in_list = true;
  }
}

bool moat_listing_open_item(moat_listing *listing) {
  if (listing->more) {
    return false;
  }
  if (listing->seen < listing->offset) {
    listing->seen++;
    return false;
  }
  listing->item_start = listing->out->len;
  moat_json_put_comma(listing->out);
  g_string_append_c(listing->out, '{');
  return true;
}

void moat_listing_close_item(moat_listing *listing) {
  GString *out = g_string_append_c(listing->out, '}');
  size_t end = listing->max_bytes - MIN(listing->max_bytes, TAIL_BYTES);
  if (out->len > end && listing->seen > listing->offset) {
    g_string_truncate(out, listing->item_start);
    listing->more = true;
    return;
  }
  shorten(out, listing->item_start, end - MIN(end, listing->item_start));
  listing->seen++;
}

void moat_listing_finish(moat_listing *listing) {
  g_string_append(listing->out, listing->in_list ? "]" : "");
  moat_json_add_boolean(listing->out, "truncated", listing->more);
  if (listing->more) {
    moat_json_add_integer(listing->out, "next_offset", (int64_t)listing->seen);
  }
  g_string_append_c(listing->out, '}');
}
