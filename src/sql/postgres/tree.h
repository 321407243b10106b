/* libpg_query's parse tree, as JSON. A field that may hold any node is {"Type": {…}}; one that
 * holds a fixed type is the bare {…}. Fields that are false, zero or empty are left out. */
#ifndef MOAT_SQL_POSTGRES_TREE_H
#define MOAT_SQL_POSTGRES_TREE_H

#include "base/json.h"
#include "sql/postgres/postgres.h"

/* The node of the one statement in `sql`, with its span set in the facts. NULL after a refusal. */
const cJSON *moat_pg_parse(const char *sql, size_t length, moat_facts *facts);

/* Below, any argument may be NULL or of another shape, and the result then is NULL or false. */

bool moat_pg_flag(const cJSON *object, const char *key);
/* Whether the member is that string, such as an enumerator. */
bool moat_pg_has(const cJSON *object, const char *key, const char *value);
/* The text of a String node. */
const char *moat_pg_string(const cJSON *node);
/* The text of a string constant, which may be cast to text. */
const char *moat_pg_constant(const cJSON *node);
/* A part of a dotted name, counted from its end. */
const char *moat_pg_name_part(const cJSON *names, int from_end);

#define MOAT_PG_EACH(item, object, key) \
  for (const cJSON *(item) = moat_pg_first((object), (key)); (item); (item) = (item)->next)
const cJSON *moat_pg_first(const cJSON *object, const char *key);

#endif
