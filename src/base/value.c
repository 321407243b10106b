#include "base/value.h"

#include "base/json.h"
#include "base/json_writer.h"
#include "base/text.h"

#include <math.h>
#include <string.h>

#define MAX_SAFE_INTEGER ((INT64_C(1) << 53) - 1)
enum { SHORTENED_OVERHEAD = 64 };

moat_value moat_value_text(const char *text) {
  return text ? (moat_value){.type = MOAT_TEXT, .bytes = text, .length = strlen(text)}
              : (moat_value){.type = MOAT_NULL};
}

moat_value moat_value_integer(int64_t integer) {
  return (moat_value){.type = MOAT_INTEGER, .integer = integer};
}

moat_value moat_value_copy(moat_arena *arena, const moat_value *value) {
  moat_value copy = *value;
  if (value->bytes) {
    copy.bytes = moat_arena_copy(arena, value->bytes, value->length);
  }
  return copy;
}

static void add_base64(GString *out, const char *key, const char *bytes, size_t length) {
  char *encoded = g_base64_encode((const guchar *)bytes, length);
  moat_json_add_string(out, key, encoded);
  g_free(encoded);
}

static void put_tagged_bytes(GString *out, const char *tag, const moat_value *value) {
  g_string_append_c(out, '{');
  add_base64(out, tag, value->bytes, value->length);
  g_string_append_c(out, '}');
}

static void put_text(GString *out, const moat_value *value) {
  size_t start = out->len;
  if (!moat_json_put_text(out, value->bytes, value->length)) {
    put_tagged_bytes(g_string_truncate(out, start), "text_base64", value);
  }
}

static void put_integer(GString *out, const moat_value *value) {
  if (value->integer >= -MAX_SAFE_INTEGER && value->integer <= MAX_SAFE_INTEGER) {
    moat_json_put_integer(out, value->integer);
    return;
  }
  g_string_append(out, value->untyped ? "{\"int\":\"" : "\"");
  moat_json_put_integer(out, value->integer);
  g_string_append(out, value->untyped ? "\"}" : "\"");
}

static void put_real(GString *out, double real) {
  if (isfinite(real)) {
    moat_json_put_double(out, real);
  } else {
    g_string_append_printf(out, "{\"real\":\"%s\"}",
                           isnan(real) ? "NaN"
                           : real > 0  ? "Infinity"
                                       : "-Infinity");
  }
}

void moat_value_put(GString *out, const moat_value *value) {
  switch (value->type) {
  case MOAT_NULL:
    g_string_append(out, "null");
    break;
  case MOAT_BOOLEAN:
    moat_json_put_boolean(out, value->integer != 0);
    break;
  case MOAT_INTEGER:
    put_integer(out, value);
    break;
  case MOAT_REAL:
    put_real(out, value->real);
    break;
  case MOAT_TEXT:
  case MOAT_DIGITS:
    put_text(out, value);
    break;
  case MOAT_BLOB:
    put_tagged_bytes(out, "base64", value);
    break;
  case MOAT_JSON:
    g_string_append_len(out, value->bytes, (gssize)value->length);
    break;
  }
}

static void put_shortened(GString *out, const moat_value *value, size_t limit) {
  size_t room = limit > SHORTENED_OVERHEAD ? limit - SHORTENED_OVERHEAD : 0;
  size_t kept = moat_text_fit(value->bytes, value->length, room);
  g_string_append(out, "{\"truncated\":true");
  moat_json_add_integer(out, "bytes", (int64_t)value->length);
  if (value->type == MOAT_BLOB || !moat_text_is_utf8(value->bytes, kept)) {
    add_base64(out, "base64_start", value->bytes, MIN(value->length, room / 4 * 3));
  } else {
    moat_json_put_key(out, "text");
    moat_json_put_text_within(out, value->bytes, kept, room);
  }
  g_string_append_c(out, '}');
}

bool moat_value_put_within(GString *out, const moat_value *value, size_t limit) {
  size_t start = out->len;
  limit = MAX(limit, SHORTENED_OVERHEAD);
  if (value->type < MOAT_TEXT || value->length <= limit) {
    moat_value_put(out, value);
    if (out->len - start <= limit) {
      return true;
    }
  }
  put_shortened(g_string_truncate(out, start), value, limit);
  return false;
}

static bool is_digits(const char *text) {
  text += *text == '-';
  return *text && text[strspn(text, "0123456789")] == '\0';
}

static bool read_integer(const char *token, moat_value *value, moat_error *error) {
  *value = (moat_value){.type = MOAT_INTEGER, .bytes = token, .length = strlen(token)};
  if (!is_digits(token)) {
    return moat_fail(error, "{\"int\": …} needs a string of digits");
  }
  if (!g_ascii_string_to_signed(token, 10, INT64_MIN, INT64_MAX, &value->integer, NULL)) {
    value->type = MOAT_DIGITS;
  }
  return true;
}

static bool read_real(const char *token, moat_value *value, moat_error *error) {
  char *end = NULL;
  *value = (moat_value){.type = MOAT_REAL, .bytes = token, .length = strlen(token)};
  value->real = g_ascii_strtod(token, &end);
  if (end == token || *end != '\0') {
    return moat_fail(error, "{\"real\": …} needs a number, \"Infinity\", \"-Infinity\" or \"NaN\"");
  }
  if (isinf(value->real) && strpbrk(token, "0123456789")) {
    return moat_fail(error, "the number %s is out of range; send it as a string",
                     moat_text_shown(error->arena, token));
  }
  return true;
}

static bool read_base64(const char *text, moat_value_type type, moat_value *value,
                        moat_error *error) {
  size_t length = strlen(text);
  size_t body = strspn(text, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "+/");
  size_t padding = strspn(text + body, "=");
  if (body + padding != length || length % 4 != 0 || padding > 2) {
    return moat_fail(error, "invalid base64: use the standard alphabet, with = padding");
  }
  *value = (moat_value){.type = type, .bytes = ""};
  if (length > 0) {
    value->bytes = moat_arena_adopt(error->arena, g_base64_decode(text, &value->length), g_free);
  }
  return true;
}

static bool read_compound(const cJSON *node, moat_value *value, moat_error *error) {
  const cJSON *only =
      cJSON_IsObject(node) && node->child && !node->child->next ? node->child : NULL;
  const char *tag = only && only->valuestring ? only->string : "";
  if (strcmp(tag, "int") == 0) {
    return read_integer(only->valuestring, value, error);
  }
  if (strcmp(tag, "real") == 0) {
    return read_real(only->valuestring, value, error);
  }
  if (strcmp(tag, "base64") == 0 || strcmp(tag, "text_base64") == 0) {
    return read_base64(only->valuestring, tag[0] == 'b' ? MOAT_BLOB : MOAT_TEXT, value, error);
  }
  if (cJSON_IsTrue(moat_json_get(node, "truncated")) && moat_json_get(node, "bytes")) {
    return moat_fail(error, "this value was shortened for display, so it cannot be sent back");
  }
  GString *json = moat_arena_string(error->arena);
  moat_json_put_tree(json, node);
  *value = (moat_value){.type = MOAT_JSON, .bytes = json->str, .length = json->len};
  return true;
}

bool moat_value_read(const cJSON *node, moat_value *value, moat_error *error) {
  *value = (moat_value){.type = MOAT_NULL};
  if (cJSON_IsBool(node)) {
    value->type = MOAT_BOOLEAN;
    value->integer = cJSON_IsTrue(node);
  } else if (cJSON_IsString(node)) {
    value->type = MOAT_TEXT;
    value->bytes = moat_json_text(error->arena, node, &value->length);
  } else if (moat_json_is_number(node)) {
    return (is_digits(node->valuestring) ? read_integer : read_real)(node->valuestring, value,
                                                                     error);
  } else if (!cJSON_IsNull(node)) {
    return read_compound(node, value, error);
  }
  return true;
}
