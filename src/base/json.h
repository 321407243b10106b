/* Strict JSON in. cJSON builds the tree; this closes what it lets through or loses. */
#ifndef MOAT_BASE_JSON_H
#define MOAT_BASE_JSON_H

#include "base/error.h"

#include <cJSON.h>
#include <stdint.h>

/* Parses one document into a tree that ends with `error->arena`. Rejects bad UTF-8, raw control
 * characters, malformed escapes and numbers, duplicate keys and trailing text. In the tree:
 *  - a number is a cJSON_Raw node that holds its token, so that no digit is lost;
 *  - \u0000 is the bytes C0 80, so that it cannot end a C string. See moat_json_text. */
cJSON *moat_json_parse(const char *text, size_t length, moat_error *error);
/* What can be read of a document that moat_json_parse rejected, or NULL. Good only for finding
 * whom to send the error to. */
cJSON *moat_json_salvage(moat_arena *arena, const char *text, size_t length);

/* The member of that exact name, or NULL. `object` may be NULL or no object. */
const cJSON *moat_json_get(const cJSON *object, const char *key);
/* The same if it is a string, or NULL. */
const char *moat_json_get_string(const cJSON *object, const char *key);

bool moat_json_is_number(const cJSON *node);
/* Whether `node` is a number with a whole value that fits. */
bool moat_json_integer(const cJSON *node, int64_t *value);
/* The true bytes of a string node, NULs included. They live as long as the tree and `arena`. */
const char *moat_json_text(moat_arena *arena, const cJSON *node, size_t *length);

#endif
