/* Finding one's way in a schema: names by approximation, and the joins between tables. */
#ifndef MOAT_DESCRIBE_SEARCH_H
#define MOAT_DESCRIBE_SEARCH_H

#include "describe/describe.h"

typedef struct {
  const moat_table *table;
  const moat_column *column; /* NULL for the table itself */
  unsigned score;
} moat_match;
typedef MOAT_VEC(moat_match) moat_matches;

enum { MOAT_MAX_SEARCH_BYTES = 200 };

/* Tables and columns whose names or comments are like the words of `text`, best first. */
moat_matches moat_search_names(const moat_schema *schema, const char *text);

typedef struct {
  const moat_table *table;
  const char *source; /* the table as SQL writes it, with an alias if it is joined to itself */
  moat_names on;      /* a condition for each foreign key that would do; none for the first table */
} moat_join;

typedef struct {
  MOAT_VEC(moat_join) joins;
  MOAT_VEC(const moat_table *) unreachable;
} moat_join_path;

/* Joins each of the tables to those before it by the fewest foreign keys. */
moat_join_path moat_search_joins(const moat_schema *schema, const moat_table *const *tables,
                                 size_t count);

#endif
