/* Text that comes from users or databases, on its way to people. */
#ifndef MOAT_BASE_TEXT_H
#define MOAT_BASE_TEXT_H

#include "base/arena.h"

#include <stdbool.h>

#define MOAT_BOM "\xEF\xBB\xBF"

/* For hash tables keyed by strings. Unlike with g_str_hash, a caller cannot make them collide. */
guint moat_text_hash(gconstpointer text);
GHashTable *moat_text_table(moat_arena *arena);
/* The same for names that ignore ASCII case. */
guint moat_name_hash(gconstpointer name);
gboolean moat_name_equal(gconstpointer left, gconstpointer right);

const char *moat_text_after_bom(const char *text);
/* Whether the bytes are UTF-8. Unlike GLib, this takes NUL for a character. */
bool moat_text_is_utf8(const char *bytes, size_t length);
/* The longest length up to `limit` that does not split a UTF-8 character. */
size_t moat_text_fit(const char *bytes, size_t length, size_t limit);

/* Appends text on one line, with control, invisible, direction-changing and invalid characters
 * as backslash escapes, so that it cannot disguise what stands around it. */
void moat_text_put_visible(GString *out, const char *bytes, size_t length);
/* The same for a name or a fragment in a message, cut with "…" after about 80 bytes. */
const char *moat_text_excerpt(moat_arena *arena, const char *bytes, size_t length);
const char *moat_text_shown(moat_arena *arena, const char *text);

/* Appends `text` between two `quote`s, doubling those inside. */
void moat_text_put_quoted(GString *out, const char *text, char quote);

/* "line 2, column 7, near "FORM t"" for a byte offset, or "the end of the statement". */
const char *moat_text_position(moat_arena *arena, const char *text, size_t length, size_t offset);

/* Edits between two names, ignoring ASCII case; a swap of neighbours is one. */
size_t moat_text_distance(const char *left, const char *right);

/* Finds the offered name nearest to a misspelt one. Start as `{.wanted = name}`. */
typedef struct {
  const char *wanted;
  const char *best; /* NULL while nothing is near enough */
  size_t distance;
} moat_nearest;

/* Whether `candidate` became the best. */
bool moat_nearest_offer(moat_nearest *nearest, const char *candidate);

#endif
