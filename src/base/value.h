/* One SQL value, and its exact JSON form in results and arguments. */
#ifndef MOAT_BASE_VALUE_H
#define MOAT_BASE_VALUE_H

#include "base/error.h"

#include <cJSON.h>
#include <stdint.h>

typedef enum {
  MOAT_NULL,
  MOAT_BOOLEAN, /* in `integer` */
  MOAT_INTEGER,
  MOAT_REAL,
  MOAT_TEXT, /* any bytes; UTF-8 is not assumed */
  MOAT_BLOB,
  MOAT_DIGITS, /* a decimal, or an integer beyond 64 bits, as text */
  MOAT_JSON,   /* an array, map, tuple or document, as valid JSON text */
} moat_value_type;

/* Borrows its bytes, which need not end in a NUL. */
typedef struct {
  moat_value_type type;
  /* No column type says that this is a number, so a large integer must be tagged as one. */
  bool untyped;
  union {
    int64_t integer;
    double real;
  };
  /* For a number from moat_value_read, its token, for engines that take more digits. */
  const char *bytes;
  size_t length;
} moat_value;

moat_value moat_value_text(const char *text);
moat_value moat_value_integer(int64_t integer);
moat_value moat_value_copy(moat_arena *arena, const moat_value *value);

void moat_value_put(GString *out, const moat_value *value);
/* The same in at most about `limit` bytes. A longer value becomes
 * {"truncated":true,"bytes":N,"text"|"base64_start":…}, which is no valid argument, so that it
 * cannot be written back by mistake. Returns whether the value is whole. */
bool moat_value_put_within(GString *out, const moat_value *value, size_t limit);

/* Reads any form that moat_value_put writes; other arrays and objects become MOAT_JSON.
 * The value lives as long as the tree and `error->arena`. */
bool moat_value_read(const cJSON *node, moat_value *value, moat_error *error);

#endif
