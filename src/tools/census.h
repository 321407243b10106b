/* The values of one column, counted. Memory is bounded for each value, however long it is. */
#ifndef MOAT_TOOLS_CENSUS_H
#define MOAT_TOOLS_CENSUS_H

#include "base/value.h"

typedef struct {
  moat_arena *arena;
  GHashTable *index;
  MOAT_VEC(struct moat_census_entry *) entries; /* in the order first seen */
  int64_t nulls;
} moat_census;

void moat_census_start(moat_census *census, moat_arena *arena);
void moat_census_add(moat_census *census, const moat_value *value);
/* Adds "nulls", "distinct" and "commonest" to the open object; `with_range`, "min" and "max" too.
 */
void moat_census_put(const moat_census *census, bool with_range, GString *out);

#endif
