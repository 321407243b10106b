/* Dates and times, in the forms that the server reads exactly. */
#include "backend/clickhouse/encode.h"

#include <string.h>

#define DAY_PATTERN "(\\d{4})-(\\d\\d?)-(\\d\\d?)"
#define FRACTION_PATTERN "(?:\\.(\\d+))?"
#define FIRST_SECOND_OF_YEAR_1 INT64_C(-62135596800)
#define LAST_SECOND_OF_YEAR_9999 INT64_C(253402300799)

enum { YEAR = 1, MONTH, DAY, HOUR, MINUTE, SECOND, FRACTION, ZONE, ZONE_HOURS, ZONE_MINUTES };

static int64_t number_at(moat_arena *arena, const GMatchInfo *match, int group) {
  return g_ascii_strtoll(moat_ch_group(arena, match, group), NULL, 10);
}

/* The matched date and time, taken as UTC. NULL if the calendar has none such. */
static GDateTime *read_clock(moat_arena *arena, const GMatchInfo *match) {
  int part[SECOND + 1] = {0};
  for (int i = YEAR; i <= SECOND; i++) {
    part[i] = (int)number_at(arena, match, i);
  }
  return g_date_time_new_utc(part[YEAR], part[MONTH], part[DAY], part[HOUR], part[MINUTE],
                             part[SECOND]);
}

static const char *show(moat_arena *arena, GDateTime *clock, bool with_time) {
  g_autofree char *rest = g_date_time_format(clock, with_time ? "%m-%d %H:%M:%S" : "%m-%d");
  return moat_arena_printf(arena, "%04d-%s", g_date_time_get_year(clock), rest);
}

/* The digits after the point, without closing zeros. NULL if the type would cut some off. */
static const char *read_fraction(moat_arena *arena, const moat_ch_type *type,
                                 const GMatchInfo *match, int group) {
  const char *digits = moat_ch_group(arena, match, group);
  size_t length = strlen(digits);
  while (length > 0 && digits[length - 1] == '0') {
    length--;
  }
  return length <= type->scale ? moat_arena_copy(arena, digits, length) : NULL;
}

static void assign(GString *text, const char *whole, const char *fraction) {
  g_string_printf(text, "%s%s%s", whole, *fraction ? "." : "", fraction);
}

const char *moat_ch_spell_date(moat_arena *arena, const moat_ch_type *type, GString *text) {
  static GRegex *compiled;
  const char *first = type->bits == 16 ? "1970-01-01" : "1900-01-01";
  const char *last = type->bits == 16 ? "2149-06-06" : "2299-12-31";
  g_autoptr(GMatchInfo) match = moat_ch_match(&compiled, DAY_PATTERN, text);
  g_autoptr(GDateTime) clock = match ? read_clock(arena, match) : NULL;
  const char *day = clock ? show(arena, clock, false) : "";
  if (strcmp(day, first) < 0 || strcmp(day, last) > 0) {
    return moat_arena_printf(arena, "a day from %s to %s, in that form", first, last);
  }
  g_string_assign(text, day);
  return NULL;
}

const char *moat_ch_spell_time(moat_arena *arena, const moat_ch_type *type, GString *text) {
  static GRegex *compiled;
  g_autoptr(GMatchInfo) match =
      moat_ch_match(&compiled, "(-?\\d{1,3}:[0-5]\\d:[0-5]\\d)" FRACTION_PATTERN, text);
  const char *fraction = match ? read_fraction(arena, type, match, 2) : NULL;
  if (!fraction) {
    return moat_arena_printf(
        arena, "hours, minutes and seconds, as 10:30:00, with at most %u digits after the point",
        type->scale);
  }
  assign(text, moat_ch_group(arena, match, 1), fraction);
  return NULL;
}

/* The server itself refuses what overflows the ticks of a DateTime64. */
static bool is_in_range(const moat_ch_type *type, int64_t seconds) {
  return type->bits == 32
             ? seconds >= 0 && seconds <= UINT32_MAX
             : seconds >= FIRST_SECOND_OF_YEAR_1 && seconds <= LAST_SECOND_OF_YEAR_9999;
}

/* Writes `seconds` since 1970, plus the fraction. The server takes few digits for a year, and many
 * with no point for ticks. It drops the sign of -0.5, so that second cannot be written. */
static bool spell_instant(const moat_ch_type *type, GString *text, int64_t seconds,
                          const char *fraction) {
  bool borrows = seconds < 0 && *fraction;
  if (!is_in_range(type, seconds) || (borrows && seconds == -1)) {
    return false;
  }
  g_string_printf(text, "%s%010" G_GINT64_FORMAT, seconds < 0 ? "-" : "", ABS(seconds) - borrows);
  if (type->bits == 64) {
    g_string_append(text, *fraction ? "." : ".0");
  }
  for (const char *at = fraction; *at; at++) {
    g_string_append_c(text, (char)(borrows ? '0' + '9' - *at + !at[1] : *at));
  }
  return true;
}

/* More digits than ten are likely milliseconds, and a string of fewer than nine a date. */
static bool spell_seconds(moat_arena *arena, const moat_ch_type *type, GString *text,
                          bool is_number) {
  static GRegex *compiled;
  g_autoptr(GMatchInfo) match = moat_ch_match(&compiled, "(\\d{1,10})" FRACTION_PATTERN, text);
  const char *fraction = match ? read_fraction(arena, type, match, 2) : NULL;
  return fraction && (is_number || strcspn(text->str, ".") >= 9) &&
         spell_instant(type, text, number_at(arena, match, 1), fraction);
}

static bool spell_clock(moat_arena *arena, const moat_ch_type *type, GString *text,
                        moat_ch_moment *moment) {
  static GRegex *compiled;
  g_autoptr(GMatchInfo) match =
      moat_ch_match(&compiled,
                    DAY_PATTERN "(?:[T ](\\d\\d?):(\\d\\d)(?::(\\d\\d)" FRACTION_PATTERN ")?"
                                "(?: ?(Z|UTC|[+-]([01]\\d)(?::?([0-5]\\d))?))?)?",
                    text);
  g_autoptr(GDateTime) clock = match ? read_clock(arena, match) : NULL;
  const char *fraction = clock ? read_fraction(arena, type, match, FRACTION) : NULL;
  if (!fraction) {
    return false;
  }
  int64_t seconds = g_date_time_to_unix(clock);
  const char *zone = moat_ch_group(arena, match, ZONE);
  if (*zone) {
    int64_t offset =
        (number_at(arena, match, ZONE_HOURS) * 60 + number_at(arena, match, ZONE_MINUTES)) * 60;
    return spell_instant(type, text, seconds + (*zone == '-' ? offset : -offset), fraction);
  }
  if (!moment->in_utc) {
    moment->clock = show(arena, clock, true);
  } else if (!is_in_range(type, seconds)) {
    return false;
  }
  assign(text, show(arena, clock, *moat_ch_group(arena, match, HOUR) != '\0'), fraction);
  return true;
}

const char *moat_ch_spell_date_time(moat_arena *arena, const moat_ch_type *type, GString *text,
                                    moat_ch_moment *moment) {
  if (spell_clock(arena, type, text, moment) ||
      spell_seconds(arena, type, text, moment->is_number)) {
    return NULL;
  }
  return moat_arena_printf(arena,
                           "a time from %s UTC, as 2025-03-01 10:00:00, as 2025-03-01T10:00:00Z or "
                           "with an offset, or as a number of seconds since 1970, with at most %u "
                           "digits after the point",
                           type->bits == 32 ? "1970-01-01 to 2106-02-07 06:28:15"
                                            : "0001-01-01 to 9999-12-31",
                           type->scale);
}
