/* Every argument of every tool. One table gives both the input schemas and the checks. */
#ifndef MOAT_TOOLS_ARGUMENTS_H
#define MOAT_TOOLS_ARGUMENTS_H

#include "base/json.h"

/* In the order that schemas list them. */
typedef enum {
  MOAT_ARG_SQL,
  MOAT_ARG_PARAMS,
  MOAT_ARG_STATEMENTS,
  MOAT_ARG_UNDO_ID,
  MOAT_ARG_TEXT,
  MOAT_ARG_TABLES,
  MOAT_ARG_TABLE,
  MOAT_ARG_DATABASE,
  MOAT_ARG_ROW_ID,
  MOAT_ARG_KEY,
  MOAT_ARG_DATA,
  MOAT_ARG_VALUES,
  MOAT_ARG_FILTERS,
  MOAT_ARG_WHERE,
  MOAT_ARG_COLUMN,
  MOAT_ARG_OP,
  MOAT_ARG_VALUE,
  MOAT_ARG_COLUMNS,
  MOAT_ARG_ORDER_BY,
  MOAT_ARG_LIMIT,
  MOAT_ARG_OFFSET,
  MOAT_ARG_DRY_RUN,
  MOAT_ARG_COUNT
} moat_argument;

#define MOAT_ARG(name) (UINT32_C(1) << MOAT_ARG_##name)

/* Two sets, each made of MOAT_ARG() bits. */
typedef struct {
  uint32_t required, optional;
} moat_signature;

/* Each is NULL if absent, and otherwise of its declared type. */
typedef struct {
  const cJSON *given[MOAT_ARG_COUNT];
} moat_arguments;

/* Checks `object`, which may be NULL. `owner` names it in messages. */
bool moat_arguments_read(const cJSON *object, moat_signature signature, const char *owner,
                         moat_arguments *arguments, moat_error *error);
/* The same for the item at `index` of `list`, which is MOAT_ARG_STATEMENTS or MOAT_ARG_WHERE. */
bool moat_arguments_read_item(moat_argument list, const cJSON *item, size_t index,
                              moat_arguments *arguments, moat_error *error);

/* NULL, 0 and false for one that is absent. */
const char *moat_arguments_string(const moat_arguments *arguments, moat_argument argument);
uint64_t moat_arguments_number(const moat_arguments *arguments, moat_argument argument);
bool moat_arguments_flag(const moat_arguments *arguments, moat_argument argument);

/* Writes the schema of `argument` in place of the usual one, or returns false to leave it. */
typedef bool moat_schema_hook(GString *out, moat_argument argument, const void *data);

/* The JSON Schema of an object with these members. `hook` may be NULL. */
void moat_arguments_put_schema(GString *out, moat_signature signature, moat_schema_hook *hook,
                               const void *data);

enum {
  MOAT_JSON_STRING = 1 << 0,
  MOAT_JSON_INTEGER = 1 << 1,
  MOAT_JSON_NUMBER = 1 << 2,
  MOAT_JSON_BOOLEAN = 1 << 3,
  MOAT_JSON_OBJECT = 1 << 4,
  MOAT_JSON_ARRAY = 1 << 5, /* of strings and numbers */
  MOAT_JSON_NULL = 1 << 6,
  MOAT_JSON_SCALAR = MOAT_JSON_STRING | MOAT_JSON_NUMBER | MOAT_JSON_BOOLEAN,
};

/* Adds to the open schema what makes it take that set of types. */
void moat_arguments_put_types(GString *out, unsigned types);
/* The name of the first type of the set. */
const char *moat_arguments_type_name(unsigned types);

#endif
