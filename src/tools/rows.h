/* The four things that can be done to the rows of a table, and the tools made of them. */
#ifndef MOAT_TOOLS_ROWS_H
#define MOAT_TOOLS_ROWS_H

#include "tools/builder.h"

bool moat_rows_get(moat_builder *builder, const moat_arguments *arguments);
bool moat_rows_create(moat_builder *builder, const moat_arguments *arguments);
bool moat_rows_update(moat_builder *builder, const moat_arguments *arguments);
bool moat_rows_delete(moat_builder *builder, const moat_arguments *arguments);

/* A generic tool, and its form for one table. */
typedef struct {
  const char *prefix; /* "get_" */
  const moat_tool *generic;
  bool (*run)(moat_builder *builder, const moat_arguments *arguments);
} moat_verb;

/* The verb whose prefix starts the name, or NULL. */
const moat_verb *moat_verb_of(const char *tool_name);
extern const moat_verb moat_verbs[4];

/* Unique, at most 40 characters, and made from this table's name alone, so that it lasts. */
const char *moat_table_tool_name(const moat_schema *schema, const moat_verb *verb,
                                 const moat_table *table);
/* The table whose tool has that name, or NULL. */
const moat_table *moat_table_tool_find(const moat_schema *schema, const moat_verb *verb,
                                       const char *name);
/* Whether the table and the scope leave the tool any use. */
bool moat_table_tool_applies(const moat_call *call, const moat_verb *verb, const moat_table *table);
/* Adds "description" and "inputSchema" to the open object. */
void moat_table_tool_put(GString *out, const moat_schema *schema, const moat_verb *verb,
                         const moat_table *table);
bool moat_table_tool_call(moat_call *call, const moat_schema *schema, const moat_verb *verb,
                          const moat_table *table, const cJSON *arguments);

/* Writes the schema of `row_id`, `key` or `data` from the columns. False for other arguments. */
bool moat_table_put_argument(GString *out, const moat_schema *schema, const moat_table *table,
                             moat_argument argument, bool creating);

#endif
