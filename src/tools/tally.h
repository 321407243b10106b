/* The values of one column, counted. Memory is bounded for each value, however long it is. */
#ifndef MOAT_TOOLS_TALLY_H
#define MOAT_TOOLS_TALLY_H

#include "base/value.h"

typedef struct {
  moat_arena *arena;
  GHashTable *index;
  MOAT_VEC(struct moat_tally_entry *) entries; /* in the order first seen */
  int64_t nulls;
} moat_tally;

void moat_tally_start(moat_tally *tally, moat_arena *arena);
void moat_tally_add(moat_tally *tally, const moat_value *value);
/* Adds "nulls", "distinct", "min", "max" and "commonest" to the open object. */
void moat_tally_put(const moat_tally *tally, GString *out);

#endif
