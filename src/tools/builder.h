/* Builds a statement on one table. Every name comes from the catalog and is quoted, and every value
 * is bound, so nothing that a caller sends becomes SQL. */
#ifndef MOAT_TOOLS_BUILDER_H
#define MOAT_TOOLS_BUILDER_H

#include "tools/tool.h"

typedef struct {
  moat_call *call;
  moat_error *error;
  moat_schema schema;
  const moat_table *table;
  moat_column rowid; /* stands for the table's rowid; its name is NULL if there is none */
  MOAT_VEC(moat_statement) finished;
  GString *sql;
  MOAT_VEC(moat_value) params;
  size_t conditions; /* in the WHERE clause so far */
} moat_builder;

/* Fails if the table cannot be read. */
bool moat_builder_start(moat_builder *builder, moat_call *call, const moat_schema *schema,
                        const moat_table *table);
/* Starts another statement, for the same transaction. */
void moat_builder_next(moat_builder *builder);
/* Sends the statements through the gate. `request` has all but them. */
bool moat_builder_run(moat_builder *builder, moat_request request);

/* A visible column or the rowid, or NULL. The second fails with the nearest real name. */
const moat_column *moat_builder_find_column(moat_builder *builder, const char *name);
const moat_column *moat_builder_column(moat_builder *builder, const char *name);
/* The value that a caller gave for a column. */
bool moat_builder_read_value(moat_builder *builder, const moat_column *column, const cJSON *node,
                             moat_value *value);

/* Each appends `before`, then its part. */
void moat_builder_put_table(moat_builder *builder, const char *before);
void moat_builder_put_name(moat_builder *builder, const char *before, const char *name);
/* A column as an item of a select list. */
void moat_builder_put_output(moat_builder *builder, const char *before, const moat_column *column);
typedef void moat_output_writer(moat_builder *builder, const char *before,
                                const moat_column *column);
/* What `*` would show, after the rowid where the table has no other key. False if that is nothing.
 */
bool moat_builder_put_outputs(moat_builder *builder, const char *before, moat_output_writer *put);
/* `column` gives the parameter its type, and may be NULL. */
void moat_builder_put_value(moat_builder *builder, const char *before, const moat_column *column,
                            const moat_value *value);

/* Appends " WHERE " or " AND ". */
void moat_builder_start_condition(moat_builder *builder);
/* Appends a whole condition. `op` is as the `where` argument takes it; `operand` may be NULL. */
bool moat_builder_add_condition(moat_builder *builder, const moat_column *column, const char *op,
                                const cJSON *operand);

#endif
