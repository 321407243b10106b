/* Values into the text of query parameters. The server wraps, moves or cuts much of what it cannot
 * hold, so only forms that are known to arrive exactly are written. */
#ifndef MOAT_BACKEND_CLICKHOUSE_ENCODE_H
#define MOAT_BACKEND_CLICKHOUSE_ENCODE_H

#include "backend/clickhouse/types.h"

/* Values that only the server can vouch for. They are exact if it writes them back unchanged. */
typedef struct {
  const char *type; /* of each value */
  bool is_list;     /* `text` is an array of them */
  bool is_time;     /* they are readings of a clock, which its zone may have skipped */
  GString *text;
} moat_ch_doubt;

typedef struct {
  moat_error *error; /* its arena holds everything */
  moat_names zones;  /* those that may apply to a type that names none */
  MOAT_VEC(moat_ch_doubt) doubts;
} moat_ch_encoder;

/* Appends text as it stands in a parameter, or between single quotes. */
void moat_ch_put_escaped(GString *out, const char *bytes, size_t length);
/* Appends the text of a query parameter. The caller must settle the doubts before it is used. */
bool moat_ch_encode(moat_ch_encoder *encoder, GString *out, const moat_ch_type *type,
                    const moat_value *value);

/* These rewrite `text` in a form that the server reads exactly, and give NULL. Or they leave it,
 * and give what to write instead. */
const char *moat_ch_spell_number(moat_arena *arena, const moat_ch_type *type, GString *text);
const char *moat_ch_spell_date(moat_arena *arena, const moat_ch_type *type, GString *text);
const char *moat_ch_spell_time(moat_arena *arena, const moat_ch_type *type, GString *text);

typedef struct {
  bool is_number; /* it was no string */
  bool in_utc;    /* no other zone can apply */
  /* Set for a time that depends on any other zone, as 2025-03-01 10:00:00. */
  const char *clock;
} moat_ch_moment;

const char *moat_ch_spell_date_time(moat_arena *arena, const moat_ch_type *type, GString *text,
                                    moat_ch_moment *moment);

/* Matches all of `text`, or gives NULL. `*compiled` keeps the pattern for the next call. */
GMatchInfo *moat_ch_match(GRegex **compiled, const char *pattern, const GString *text);
/* A group of the match, or "". */
const char *moat_ch_group(moat_arena *arena, const GMatchInfo *match, int group);

#endif
