/* A name in a rule: parts joined by dots, each quoted or with * as a wildcard. */
#ifndef MOAT_POLICY_PATTERN_H
#define MOAT_POLICY_PATTERN_H

#include "base/error.h"

enum { MOAT_MAX_PATTERN_PARTS = 3 };

typedef struct {
  const char *text;
  bool quoted; /* a * is then a plain character */
} moat_pattern_part;

typedef struct {
  const char *text; /* as typed */
  moat_pattern_part parts[MOAT_MAX_PATTERN_PARTS];
  size_t count;
} moat_pattern;

typedef enum {
  MOAT_CASE_IGNORED,
  MOAT_CASE_FOLDED, /* an unquoted part also stands for its lower case */
  MOAT_CASE_EXACT,
} moat_name_case;

/* False if it is malformed or has more than `max_parts`. */
bool moat_pattern_read(moat_arena *arena, const char *text, size_t max_parts,
                       moat_pattern *pattern);

/* A NULL name is one that is not known, and may match. */
bool moat_pattern_matches(const moat_pattern_part *part, const char *name,
                          moat_name_case name_case);
bool moat_pattern_has_wildcard(const moat_pattern_part *part);

#endif
