#include "base/text.h"

#include <stdint.h>
#include <string.h>

enum { EXCERPT_BYTES = 80, POSITION_BYTES = 30, COMPARED_BYTES = 128 };

static char fold(char c) {
  return (char)(c >= 'A' && c <= 'Z' ? c + ('a' - 'A') : c);
}

/* The seed is an address, which differs from one process to the next. */
static guint hash_of(const char *text, bool folded) {
  static const char seed;
  uint64_t hash = (uintptr_t)&seed;
  for (; *text; text++) {
    hash = (hash ^ (guchar)(folded ? fold(*text) : *text)) * UINT64_C(0x9E3779B97F4A7C15);
    hash ^= hash >> 32;
  }
  return (guint)hash;
}

guint moat_text_hash(gconstpointer text) {
  return hash_of(text, false);
}

GHashTable *moat_text_table(moat_arena *arena) {
  return moat_arena_table(arena, moat_text_hash, g_str_equal);
}

guint moat_name_hash(gconstpointer name) {
  return hash_of(name, true);
}

gboolean moat_name_equal(gconstpointer left, gconstpointer right) {
  return g_ascii_strcasecmp(left, right) == 0;
}

const char *moat_text_after_bom(const char *text) {
  return g_str_has_prefix(text, MOAT_BOM) ? text + strlen(MOAT_BOM) : text;
}

bool moat_text_is_utf8(const char *bytes, size_t length) {
  const char *stop = NULL;
  while (length > 0 && !g_utf8_validate_len(bytes, length, &stop)) {
    if (*stop != '\0') {
      return false;
    }
    length -= (size_t)(stop + 1 - bytes);
    bytes = stop + 1;
  }
  return true;
}

size_t moat_text_fit(const char *bytes, size_t length, size_t limit) {
  if (length <= limit) {
    return length;
  }
  while (limit > 0 && ((guchar)bytes[limit] & 0xC0) == 0x80) {
    limit--;
  }
  return limit;
}

static bool is_visible(gunichar c) {
  switch (g_unichar_type(c)) {
  case G_UNICODE_CONTROL:
  case G_UNICODE_FORMAT:
  case G_UNICODE_LINE_SEPARATOR:
  case G_UNICODE_PARAGRAPH_SEPARATOR:
    return false;
  default:
    return true;
  }
}

void moat_text_put_visible(GString *out, const char *bytes, size_t length) {
  for (size_t at = 0; at < length;) {
    gunichar c = g_utf8_get_char_validated(bytes + at, (gssize)(length - at));
    if (!g_unichar_validate(c)) {
      g_string_append_printf(out, "\\x%02x", (guchar)bytes[at++]);
      continue;
    }
    size_t size = (size_t)g_unichar_to_utf8(c, NULL);
    if (c == '\n' || c == '\r' || c == '\t') {
      g_string_append(out, c == '\n' ? "\\n" : c == '\r' ? "\\r" : "\\t");
    } else if (is_visible(c)) {
      g_string_append_len(out, bytes + at, (gssize)size);
    } else {
      g_string_append_printf(out, "\\u%04x", c);
    }
    at += size;
  }
}

static const char *excerpt(moat_arena *arena, const char *bytes, size_t length, size_t limit) {
  GString *out = moat_arena_string(arena);
  size_t kept = moat_text_fit(bytes, length, limit);
  moat_text_put_visible(out, bytes, kept);
  return g_string_append(out, kept < length ? "…" : "")->str;
}

const char *moat_text_excerpt(moat_arena *arena, const char *bytes, size_t length) {
  return excerpt(arena, bytes, length, EXCERPT_BYTES);
}

const char *moat_text_shown(moat_arena *arena, const char *text) {
  return moat_text_excerpt(arena, text, strlen(text));
}

void moat_text_put_quoted(GString *out, const char *text, char quote) {
  g_string_append_c(out, quote);
  for (; *text; text++) {
    if (*text == quote) {
      g_string_append_c(out, quote);
    }
    g_string_append_c(out, *text);
  }
  g_string_append_c(out, quote);
}

const char *moat_text_position(moat_arena *arena, const char *text, size_t length, size_t offset) {
  size_t line = 1;
  size_t column = 1;
  offset = MIN(offset, length);
  for (size_t at = 0; at < offset; at++) {
    if (text[at] == '\n') {
      line++;
      column = 1;
    } else if (((guchar)text[at] & 0xC0) != 0x80) {
      column++;
    }
  }
  if (offset == length) {
    return moat_arena_printf(arena, "line %zu, column %zu, the end of the statement", line, column);
  }
  size_t rest = 1;
  while (offset + rest < length && text[offset + rest] != '\n' && text[offset + rest] != '\r') {
    rest++;
  }
  return moat_arena_printf(arena, "line %zu, column %zu, near \"%s\"", line, column,
                           excerpt(arena, text + offset, rest, POSITION_BYTES));
}

size_t moat_text_distance(const char *left, const char *right) {
  size_t height = strnlen(left, COMPARED_BYTES);
  size_t width = strnlen(right, COMPARED_BYTES);
  unsigned rows[3][COMPARED_BYTES + 1] = {{0}};
  for (size_t j = 0; j <= width; j++) {
    rows[0][j] = (unsigned)j;
  }
  for (size_t i = 1; i <= height; i++) {
    unsigned *row = rows[i % 3];
    const unsigned *above = rows[(i + 2) % 3];
    const unsigned *two_above = rows[(i + 1) % 3];
    char here = fold(left[i - 1]);
    row[0] = (unsigned)i;
    for (size_t j = 1; j <= width; j++) {
      char there = fold(right[j - 1]);
      unsigned best = MIN(above[j], row[j - 1]) + 1;
      best = MIN(best, above[j - 1] + (here != there));
      if (i > 1 && j > 1 && here == fold(right[j - 2]) && fold(left[i - 2]) == there) {
        best = MIN(best, two_above[j - 2] + 1);
      }
      row[j] = best;
    }
  }
  return rows[height % 3][width];
}

bool moat_nearest_offer(moat_nearest *nearest, const char *candidate) {
  size_t wanted_length = strlen(nearest->wanted);
  size_t length = strlen(candidate);
  size_t distance = moat_text_distance(nearest->wanted, candidate);
  size_t longer = MAX(wanted_length, length);
  size_t shorter = MIN(wanted_length, length);
  /* `name` for `first_name`: the edits only add letters. */
  bool abbreviates = shorter >= 3 && distance == longer - shorter && longer <= 4 * shorter;
  if ((distance * 2 > longer && !abbreviates) || (nearest->best && distance >= nearest->distance)) {
    return false;
  }
  nearest->best = candidate;
  nearest->distance = distance;
  return true;
}
