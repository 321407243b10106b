/* Values into the text of query parameters. */
#include "backend/clickhouse/types.h"
#include "base/json.h"
#include "base/json_writer.h"
#include "base/text.h"

#include <math.h>
#include <string.h>

static const struct {
  unsigned exponent;
  const char *digits;
} powers_of_two[] = {
    {7, "128"},
    {8, "256"},
    {15, "32768"},
    {16, "65536"},
    {31, "2147483648"},
    {32, "4294967296"},
    {63, "9223372036854775808"},
    {64, "18446744073709551616"},
    {127, "170141183460469231731687303715884105728"},
    {128, "340282366920938463463374607431768211456"},
    {255, "57896044618658097711785492504343953926634992332820282019728792003956564819968"},
    {256, "115792089237316195423570985008687907853269984665640564039457584007913129639936"},
};

/* The server would wrap a number that is out of range. */
static bool fits_integer(const moat_ch_type *type, const char *text) {
  bool negative = *text == '-';
  const char *digits = text + negative;
  if (!*digits || digits[strspn(digits, G_CSET_DIGITS)] || (negative && !type->is_signed)) {
    return false;
  }
  digits += strspn(digits, "0");
  for (size_t i = 0; i < G_N_ELEMENTS(powers_of_two); i++) {
    const char *limit = powers_of_two[i].digits;
    if (powers_of_two[i].exponent == type->bits - type->is_signed) {
      return strlen(digits) != strlen(limit) ? strlen(digits) < strlen(limit)
                                             : strcmp(digits, limit) < (negative ? 1 : 0);
    }
  }
  return true;
}

/* It would cut off the digits beyond the scale. */
static bool fits_decimal(const moat_ch_type *type, const char *text) {
  size_t length = strcspn(text, "eE");
  int64_t exponent = text[length] ? g_ascii_strtoll(text + length + 1, NULL, 10) : 0;
  size_t point = MIN(strcspn(text, "."), length);
  while (length > point && (text[length - 1] == '0' || text[length - 1] == '.')) {
    length--;
  }
  int64_t places = length > point ? (int64_t)(length - point - 1) : 0;
  return text[strspn(text, G_CSET_DIGITS "+-.eE")] == '\0' && places - type->scale <= exponent;
}

/* It would take the nearest date in range, carry 30 February over, and cut off fractions. */
static bool fits_calendar(const moat_ch_type *type, const char *text) {
  enum { YEAR, MONTH, DAY, HOUR, MINUTE, SECOND, PARTS };
  int part[PARTS] = {0};
  size_t count = 0;
  for (char *end = NULL; count < PARTS && g_ascii_isdigit(*text); text = end + (*end != '\0')) {
    guint64 number = g_ascii_strtoull(text, &end, 10);
    part[count++] = (int)MIN(number, G_MAXINT);
  }
  if (count <= DAY) {
    return true; /* a number of seconds */
  }
  g_autoptr(GDateTime) time = g_date_time_new_utc(MAX(part[YEAR], 1), part[MONTH], part[DAY],
                                                  part[HOUR], part[MINUTE], part[SECOND]);
  g_autofree char *day = g_strdup_printf("%04d-%02d-%02d", part[YEAR], part[MONTH], part[DAY]);
  const char *cut = text + MIN(strspn(text, G_CSET_DIGITS), type->scale);
  return time && strcmp(day, type->first_day) >= 0 && strcmp(day, type->last_day) <= 0 &&
         !g_ascii_isdigit(cut[strspn(cut, "0")]);
}

void moat_ch_put_escaped(GString *out, const char *bytes, size_t length) {
  static const char specials[] = "\0\t\n\r\\'";
  for (size_t i = 0; i < length; i++) {
    const char *special = memchr(specials, bytes[i], sizeof specials - 1);
    if (special) {
      g_string_append_c(out, '\\');
    }
    g_string_append_c(out, *(special ? &"0tnr\\'"[special - specials] : &bytes[i]));
  }
}

static GString *plain_text(moat_arena *arena, const moat_ch_type *type, const moat_value *value) {
  GString *text = moat_arena_string(arena);
  if (value->type == MOAT_REAL && !isfinite(value->real)) {
    g_string_append(text, isnan(value->real) ? "nan" : value->real > 0 ? "inf" : "-inf");
  } else if (value->type == MOAT_REAL && type->kind == MOAT_CH_INTEGER &&
             value->real == trunc(value->real) && fabs(value->real) < 0x1p53) {
    moat_json_put_integer(text, (int64_t)value->real);
  } else if (value->bytes) {
    g_string_append_len(text, value->bytes, (gssize)value->length);
  } else if (value->type == MOAT_REAL) {
    moat_json_put_double(text, value->real);
  } else if (value->type == MOAT_BOOLEAN && type->kind <= MOAT_CH_BOOLEAN) {
    moat_json_put_boolean(text, value->integer != 0);
  } else {
    moat_json_put_integer(text, value->integer);
  }
  return text;
}

static bool put_scalar(GString *out, const moat_ch_type *type, const moat_value *value, bool nested,
                       moat_error *error) {
  if (value->type == MOAT_NULL) {
    g_string_append(out, nested ? "NULL" : "\\N");
    return type->nullable || moat_fail(error, "null needs a Nullable type");
  }
  const GString *text = plain_text(error->arena, type, value);
  bool is_number = type->kind >= MOAT_CH_BOOLEAN && type->kind <= MOAT_CH_DECIMAL;
  if ((is_number &&
       (text->len == 0 || strspn(text->str, G_CSET_DIGITS G_CSET_a_2_z "+-.E") != text->len)) ||
      (type->kind == MOAT_CH_INTEGER && !fits_integer(type, text->str)) ||
      (type->kind == MOAT_CH_DECIMAL && !fits_decimal(type, text->str)) ||
      (type->first_day && !fits_calendar(type, text->str))) {
    return moat_fail(error, "%s does not fit that type",
                     moat_text_excerpt(error->arena, text->str, text->len));
  }
  bool bare = is_number || (type->kind == MOAT_CH_ANY && value->type < MOAT_TEXT);
  const char *quote = nested && !bare ? "'" : "";
  g_string_append(out, quote);
  moat_ch_put_escaped(out, text->str, text->len);
  g_string_append(out, quote);
  return true;
}

static bool put_node(GString *out, const moat_ch_type *type, const cJSON *node, moat_error *error);

static bool put_map(GString *out, const moat_ch_type *type, const cJSON *node, moat_error *error) {
  const cJSON *entry = NULL;
  g_string_append_c(out, '{');
  cJSON_ArrayForEach (entry, node) {
    cJSON name = {.type = cJSON_String, .valuestring = entry->string};
    bool is_pair = cJSON_IsArray(node);
    if (is_pair && (!cJSON_IsArray(entry) || cJSON_GetArraySize(entry) != 2)) {
      return moat_fail(error, "a map is an object, or a list of [key, value] pairs");
    }
    g_string_append(out, entry == node->child ? "" : ",");
    if (!put_node(out, moat_ch_type_member(type, 0), is_pair ? entry->child : &name, error) ||
        !put_node(g_string_append_c(out, ':'), moat_ch_type_member(type, 1),
                  is_pair ? entry->child->next : entry, error)) {
      return false;
    }
  }
  g_string_append_c(out, '}');
  return true;
}

static bool put_sequence(GString *out, const moat_ch_type *type, const cJSON *node,
                         moat_error *error) {
  /* The innermost lists of a geometry are its points. */
  bool is_tuple = type->kind == MOAT_CH_TUPLE ||
                  (type->kind == MOAT_CH_ANY && moat_json_is_number(node->child));
  size_t index = 0;
  g_string_append_c(out, is_tuple ? '(' : '[');
  for (const cJSON *item = node->child; item; item = item->next, index++) {
    const moat_ch_type *member = moat_ch_type_member(type, index);
    const cJSON *value = cJSON_IsArray(node) ? item
                         : member->name      ? moat_json_get(node, member->name)
                                             : NULL;
    if (!value) {
      return moat_fail(error, "that type takes a list, or an object with a tuple's own names");
    }
    if (!put_node(g_string_append(out, index > 0 ? "," : ""), member, value, error)) {
      return false;
    }
  }
  g_string_append_c(out, is_tuple ? ')' : ']');
  return true;
}

static bool put_node(GString *out, const moat_ch_type *type, const cJSON *node, moat_error *error) {
  if ((type->kind >= MOAT_CH_ARRAY && cJSON_IsObject(node)) ||
      ((type->kind >= MOAT_CH_ARRAY || type->kind == MOAT_CH_ANY) && cJSON_IsArray(node))) {
    return (type->kind == MOAT_CH_MAP ? put_map : put_sequence)(out, type, node, error);
  }
  moat_value value;
  return moat_value_read(node, &value, error) && put_scalar(out, type, &value, true, error);
}

bool moat_ch_encode(GString *out, const moat_ch_type *type, const moat_value *value,
                    moat_error *error) {
  if (type->kind < MOAT_CH_ARRAY || value->type == MOAT_NULL) {
    return put_scalar(out, type, value, false, error);
  }
  if (value->type != MOAT_JSON && value->type != MOAT_TEXT) {
    return moat_fail(error, "that type takes a list or an object");
  }
  const cJSON *tree = moat_json_parse(value->bytes, value->length, error);
  return tree && put_node(out, type, tree, error);
}
