/* Fields of TabSeparated into values. That format is exact with no setting, which an account with
 * a read-only profile could not send. */
#include "backend/clickhouse/types.h"
#include "base/json.h"
#include "base/json_writer.h"
#include "base/text.h"
#include "sql/clickhouse/clickhouse.h"

#include <errno.h>
#include <string.h>

/* The text of an array, a tuple or a map, on its way to JSON. */
typedef struct {
  moat_arena *arena;
  char *at;
  int depth;
} reader;

size_t moat_ch_unescape(char *text, size_t length) {
  static const char letters[] = "0abfnrtv";
  static const char controls[] = "\0\a\b\f\n\r\t\v";
  char *end = text + length;
  char *out = memchr(text, '\\', length);
  out = out ? out : end;
  for (const char *at = out; at < end; at++) {
    bool escaped = *at == '\\' && at + 1 < end;
    at += escaped;
    const char *letter = escaped ? memchr(letters, *at, sizeof letters - 1) : NULL;
    *out++ = *(letter ? &controls[letter - letters] : at);
  }
  *out = '\0';
  return (size_t)(out - text);
}

static moat_value text_value(moat_arena *arena, moat_ch_kind kind, char *text, size_t length) {
  moat_value value = {.type = kind == MOAT_CH_BYTES ? MOAT_BLOB : MOAT_TEXT,
                      .bytes = text,
                      .length = moat_ch_unescape(text, length)};
  if (kind == MOAT_CH_DOCUMENT && moat_json_parse(text, value.length, &(moat_error){arena})) {
    value.type = MOAT_JSON;
  }
  return value;
}

/* A number or a boolean. Where the kind is neither, the text tells. */
static bool read_bare(moat_ch_kind kind, const char *text, size_t length, moat_value *value) {
  char *end = NULL;
  *value = (moat_value){.type = MOAT_DIGITS, .bytes = text, .length = length};
  if (*text == 't' || *text == 'f') {
    *value = (moat_value){.type = MOAT_BOOLEAN, .integer = *text == 't'};
    return length == strlen(*text == 't' ? "true" : "false");
  }
  errno = 0;
  int64_t integer = g_ascii_strtoll(text, &end, 10);
  if (kind != MOAT_CH_FLOAT && kind != MOAT_CH_DECIMAL && end == text + length) {
    *value = errno == 0 ? moat_value_integer(integer) : *value;
    return length > 0;
  }
  double real = g_ascii_strtod(text, &end);
  if (kind != MOAT_CH_DECIMAL) {
    *value = (moat_value){.type = MOAT_REAL, .real = real};
  }
  return length > 0 && end == text + length;
}

static bool read_scalar(reader *r, const moat_ch_type *type, moat_value *value) {
  char *start = r->at;
  if (*start != '\'') {
    r->at += strcspn(start, ",:)]}");
    *value = (moat_value){.type = MOAT_NULL};
    return g_str_has_prefix(start, "NULL") ||
           read_bare(type->kind, start, (size_t)(r->at - start), value);
  }
  for (r->at++; *r->at && *r->at != '\''; r->at++) {
    r->at += r->at[0] == '\\' && r->at[1];
  }
  if (!*r->at) {
    return false;
  }
  *value = text_value(r->arena, type->kind, start + 1, (size_t)(r->at++ - start - 1));
  return true;
}

static bool skip(reader *r, char expected) {
  bool found = *r->at == expected;
  r->at += found;
  return found;
}

static bool put_nested(reader *r, const moat_ch_type *type, GString *out);

static bool put_sequence(reader *r, const moat_ch_type *type, char closer, GString *out) {
  bool named = closer == ')' && moat_ch_type_member(type, 0)->name;
  g_string_append_c(out, named ? '{' : '[');
  for (size_t i = 0; !skip(r, closer); i++) {
    const moat_ch_type *member = moat_ch_type_member(type, i);
    moat_json_put_comma(out);
    if (named) {
      moat_json_put_string(out, member->name ? member->name : "");
      g_string_append_c(out, ':');
    }
    if ((i > 0 && !skip(r, ',')) || !put_nested(r, member, out)) {
      return false;
    }
  }
  g_string_append_c(out, named ? '}' : ']');
  return true;
}

/* An object, or a list of pairs if an object would lose a key or look like a tagged value. */
static bool put_map(reader *r, const moat_ch_type *type, GString *out) {
  size_t start = out->len;
  GString *object = g_string_new("{");
  GHashTable *keys = g_hash_table_new_full(moat_text_hash, g_str_equal, g_free, NULL);
  bool ok = true;
  bool fits = true;
  g_string_append_c(out, '[');
  for (size_t i = 0; ok && !skip(r, '}'); i++) {
    g_string_append(out, i > 0 ? ",[" : "[");
    size_t key = out->len;
    ok = (i == 0 || skip(r, ',')) && put_nested(r, moat_ch_type_member(type, 0), out);
    const char *quote = out->str[key] == '"' ? "" : "\"";
    g_string_append_printf(object, "%s%s%s%s:", i > 0 ? "," : "", quote, out->str + key, quote);
    fits = fits && !strchr("[{", out->str[key]) && g_hash_table_add(keys, g_strdup(out->str + key));
    size_t value = g_string_append_c(out, ',')->len;
    ok = ok && skip(r, ':') && put_nested(r, moat_ch_type_member(type, 1), out);
    g_string_append(object, out->str + value);
    g_string_append_c(out, ']');
  }
  g_string_append_c(out, ']');
  if (fits &&
      !(g_hash_table_size(keys) == 1 &&
        moat_ch_listed("{\"int\":* {\"real\":* {\"base64\":* {\"text_base64\":*", object->str))) {
    g_string_append_c(g_string_append(g_string_truncate(out, start), object->str), '}');
  }
  g_hash_table_unref(keys);
  g_string_free(object, TRUE);
  return ok;
}

static bool put_nested(reader *r, const moat_ch_type *type, GString *out) {
  if (r->depth++ == MOAT_CH_MAX_NESTING) {
    return false;
  }
  moat_value value = {.type = MOAT_NULL};
  bool ok = false;
  if (skip(r, '[')) {
    ok = put_sequence(r, type, ']', out);
  } else if (skip(r, '(')) {
    ok = put_sequence(r, type, ')', out);
  } else if (skip(r, '{')) {
    ok = put_map(r, type, out);
  } else {
    ok = read_scalar(r, type, &value);
    moat_value_put(out, &value);
  }
  r->depth--;
  return ok;
}

bool moat_ch_decode(moat_arena *arena, const moat_ch_type *type, char *field, size_t length,
                    moat_value *value) {
  if (length == 2 && field[0] == '\\' && field[1] == 'N') {
    *value = (moat_value){.type = MOAT_NULL};
    return true;
  }
  if (type->kind >= MOAT_CH_ARRAY) {
    reader r = {arena, field};
    GString *json = moat_arena_string(arena);
    bool ok = put_nested(&r, type, json) && r.at == field + length;
    *value = (moat_value){.type = MOAT_JSON, .bytes = json->str, .length = json->len};
    return ok;
  }
  if (type->kind >= MOAT_CH_BOOLEAN && type->kind <= MOAT_CH_DECIMAL) {
    return read_bare(type->kind, field, length, value);
  }
  *value = text_value(arena, type->kind, field, length);
  return true;
}
