/* Compact JSON out, appended to a GString. cJSON's printer is never used: it rounds numbers. */
#ifndef MOAT_BASE_JSON_WRITER_H
#define MOAT_BASE_JSON_WRITER_H

#include <cJSON.h>
#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* A quoted string. Bytes that are not UTF-8 become U+FFFD, so the output is always valid. Returns
 * whether there were none. */
bool moat_json_put_text(GString *out, const char *bytes, size_t length);
/* As much of the text as takes at most `room` bytes between the quotes. Returns how much. */
size_t moat_json_put_text_within(GString *out, const char *bytes, size_t length, size_t room);
/* A quoted C string; NULL becomes null. */
void moat_json_put_string(GString *out, const char *text);
void moat_json_put_integer(GString *out, int64_t value);
/* The shortest form that reads back as the same double, never as an integer. Finite only. */
void moat_json_put_double(GString *out, double value);
void moat_json_put_boolean(GString *out, bool value);
/* A tree from moat_json_parse, unchanged in meaning. */
void moat_json_put_tree(GString *out, const cJSON *node);

/* A comma, unless `out` is empty or has just opened an object or an array. */
void moat_json_put_comma(GString *out);
/* That comma, then `"key":`. */
void moat_json_put_key(GString *out, const char *key);

/* A key and its value. */
void moat_json_add_string(GString *out, const char *key, const char *text);
void moat_json_add_integer(GString *out, const char *key, int64_t value);
void moat_json_add_boolean(GString *out, const char *key, bool value);
/* `json` is appended as it is: a whole value, or the "{" or "[" that starts one. */
void moat_json_add_raw(GString *out, const char *key, const char *json);

#endif
