/* Numbers and booleans, in the forms that the server reads exactly. */
#include "backend/clickhouse/encode.h"
#include "sql/clickhouse/clickhouse.h"

#include <float.h>
#include <math.h>
#include <string.h>

enum { SIGN = 1, WHOLE, FRACTION, EXPONENT };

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

static GMatchInfo *match_number(const GString *text) {
  static GRegex *compiled;
  return moat_ch_match(&compiled, "(?:(-)|\\+)?(?=\\.?\\d)(\\d*)\\.?(\\d*)(?:e([+-]?\\d{1,3}))?",
                       text);
}

/* The number with no exponent and no needless zero. NULL if it is none, or has more than `scale`
 * digits after the point. */
static const char *plain_digits(moat_arena *arena, const GString *text, unsigned scale) {
  g_autoptr(GMatchInfo) match = match_number(text);
  if (!match) {
    return NULL;
  }
  g_autoptr(GString) digits = g_string_new(moat_ch_group(arena, match, WHOLE));
  int64_t point =
      (int64_t)digits->len + g_ascii_strtoll(moat_ch_group(arena, match, EXPONENT), NULL, 10);
  g_string_append(digits, moat_ch_group(arena, match, FRACTION));
  int64_t first = (int64_t)strspn(digits->str, "0");
  int64_t end = (int64_t)digits->len;
  if (first == end) {
    return "0";
  }
  while (digits->str[end - 1] == '0') {
    end--;
  }
  GString *out = g_string_append(moat_arena_string(arena), moat_ch_group(arena, match, SIGN));
  for (int64_t i = MIN(first, point - 1); i < MAX(end, point); i++) {
    g_string_append(out, i == point ? "." : "");
    g_string_append_len(out, i >= first && i < end ? digits->str + i : "0", 1);
  }
  return end - point <= scale ? out->str : NULL;
}

static const char *spell_integer(moat_arena *arena, const moat_ch_type *type, GString *text) {
  size_t power = 0;
  while (powers_of_two[power].exponent != type->bits - type->is_signed) {
    power++;
  }
  const char *limit = powers_of_two[power].digits;
  const char *number = plain_digits(arena, text, 0);
  bool negative = number && *number == '-';
  if (number && (type->is_signed || !negative)) {
    size_t length = strlen(number + negative);
    if (length != strlen(limit) ? length < strlen(limit)
                                : strcmp(number + negative, limit) < (negative ? 1 : 0)) {
      g_string_assign(text, number);
      return NULL;
    }
  }
  return moat_arena_printf(arena, "a whole number from %s%s and below %s",
                           type->is_signed ? "-" : "", type->is_signed ? limit : "0", limit);
}

/* The server itself refuses too many digits before the point. */
static const char *spell_decimal(moat_arena *arena, const moat_ch_type *type, GString *text) {
  const char *number = plain_digits(arena, text, type->scale);
  if (!number) {
    return moat_arena_printf(arena, "a number with at most %u digits after the point", type->scale);
  }
  g_string_assign(text, number);
  return NULL;
}

/* A float is rounded by nature, but must not become zero or infinite. */
static const char *spell_float(moat_arena *arena, const moat_ch_type *type, const GString *text) {
  g_autoptr(GMatchInfo) match = match_number(text);
  double least = type->bits == 64 ? DBL_TRUE_MIN : type->bits == 32 ? 1e-45 : 9.1835e-41;
  double most = type->bits == 64 ? DBL_MAX : 3.4028235e38;
  double size = fabs(g_ascii_strtod(text->str, NULL));
  bool is_zero = strcspn(text->str, "123456789") >= strcspn(text->str, "eE");
  if (match ? is_zero || (size >= least && size <= most)
            : moat_ch_listed("nan inf +inf -inf infinity +infinity -infinity", text->str) &&
                  strlen(text->str) == text->len) {
    return NULL;
  }
  return moat_arena_printf(arena, "0, inf, -inf, nan, or a number of a size from %.2g to %.2g",
                           least, most);
}

static const char *spell_boolean(GString *text) {
  static GRegex *compiled;
  g_autoptr(GMatchInfo) match =
      moat_ch_match(&compiled, "(true|t|yes|y|on|enabled?|1)|false|f|no|n|off|disabled?|0", text);
  if (!match) {
    return "true or false";
  }
  g_string_assign(text, g_match_info_get_match_count(match) > 1 ? "true" : "false");
  return NULL;
}

const char *moat_ch_spell_number(moat_arena *arena, const moat_ch_type *type, GString *text) {
  return type->kind == MOAT_CH_INTEGER   ? spell_integer(arena, type, text)
         : type->kind == MOAT_CH_DECIMAL ? spell_decimal(arena, type, text)
         : type->kind == MOAT_CH_FLOAT   ? spell_float(arena, type, text)
                                         : spell_boolean(text);
}
