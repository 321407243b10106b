/* ClickHouse's types, and values of them from its TabSeparated text. */
#ifndef MOAT_BACKEND_CLICKHOUSE_TYPES_H
#define MOAT_BACKEND_CLICKHOUSE_TYPES_H

#include "base/value.h"
#include "catalog/catalog.h"

enum { MOAT_CH_MAX_NESTING = 100 };

typedef enum {
  MOAT_CH_ANY, /* a part of a type whose layout is not known: its text must tell */
  MOAT_CH_TEXT,
  MOAT_CH_BYTES,
  MOAT_CH_BOOLEAN,
  MOAT_CH_INTEGER,
  MOAT_CH_FLOAT,
  MOAT_CH_DECIMAL,
  MOAT_CH_DOCUMENT,
  MOAT_CH_ARRAY,
  MOAT_CH_TUPLE,
  MOAT_CH_MAP,
} moat_ch_kind;

/* How the server reads a value of the kind MOAT_CH_TEXT. */
typedef enum {
  MOAT_CH_OPAQUE,   /* in a way that only it can tell */
  MOAT_CH_VERBATIM, /* exactly, or not at all */
  MOAT_CH_DATE,
  MOAT_CH_DATE_TIME,
  MOAT_CH_TIME,
} moat_ch_reading;

typedef struct moat_ch_type {
  moat_ch_kind kind;
  moat_ch_reading reading;
  bool nullable;
  bool is_dynamic;
  bool is_signed;
  unsigned bits;    /* of an integer, a float, a date or a time */
  unsigned scale;   /* of a decimal, or of a time's seconds */
  const char *zone; /* NULL for the session's */
  const char *name; /* as a member of a named tuple, or NULL */
  const char *sql;  /* as it was written, with no NUL after it */
  size_t sql_length;
  MOAT_VEC(struct moat_ch_type) members;
  moat_names enum_values;
} moat_ch_type;

/* Takes any text. What it does not know is MOAT_CH_TEXT, and MOAT_CH_OPAQUE. */
moat_ch_type moat_ch_type_parse(moat_arena *arena, const char *text);
/* Never NULL. */
const moat_ch_type *moat_ch_type_member(const moat_ch_type *type, size_t index);
bool moat_ch_type_is_opaque(const moat_ch_type *type);
moat_type moat_ch_type_for_arguments(const moat_ch_type *type);

/* Removes the backslash escapes in place, puts a NUL after the rest, and gives its length. */
size_t moat_ch_unescape(char *text, size_t length);
/* Reads a field that ends in a NUL, and overwrites it. The value lives as long as the field and
 * `arena`. False if the text does not fit the type. */
bool moat_ch_decode(moat_arena *arena, const moat_ch_type *type, char *field, size_t length,
                    moat_value *value);

#endif
