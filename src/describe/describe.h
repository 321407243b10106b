/* The schema in words, for a model. Names, types and comments are data: in prose they are quoted,
 * kept on one line and cut short, so that they cannot pass for the text around them. */
#ifndef MOAT_DESCRIBE_DESCRIBE_H
#define MOAT_DESCRIBE_DESCRIBE_H

#include "sql/dialect.h"

typedef struct {
  moat_arena *arena; /* for results and scratch */
  const moat_catalog *catalog;
  const moat_dialect *dialect;
} moat_schema;

/* Whether it is the owner's, and so is listed and gets tools. */
bool moat_describe_is_listed(const moat_table *table);
bool moat_describe_is_view(const moat_table *table);
/* "table", "view", … */
const char *moat_describe_kind(const moat_table *table);
/* Its name, after its database where that is needed, with no quotes. */
const char *moat_describe_label(const moat_schema *schema, const moat_table *table);
/* Its rowid as a column, whose name is NULL if it has none. */
moat_column moat_describe_rowid(const moat_table *table);
/* The table that `key` refers to, or NULL if it is not there. */
const moat_table *moat_describe_parent(const moat_schema *schema, const moat_table *child,
                                       const moat_foreign_key *key);
/* A name as typed, without the spaces and the quotes around it. */
const char *moat_describe_bare_name(moat_arena *arena, const char *typed);

/* These append exact SQL, with quotes only where they are needed. */
void moat_describe_put_name(GString *out, const moat_schema *schema, const char *name);
void moat_describe_put_table(GString *out, const moat_schema *schema, const moat_table *table);
/* CREATE statements for the table, its indexes and its triggers. */
void moat_describe_put_ddl(GString *out, const moat_schema *schema, const moat_table *table);

/* These append prose, and the last two at most `room` bytes of it, in as much detail as fits. */
void moat_describe_mention(GString *out, const moat_schema *schema, const moat_table *table);
/* orders(id INTEGER PK, customer_id INTEGER ->customers.id, …) */
void moat_describe_outline(GString *out, const moat_schema *schema, const moat_table *table,
                           size_t room);
/* A heading, and the outlines of all tables, or their names, or the first few names. */
void moat_describe_digest(GString *out, const moat_schema *schema, size_t room);

#endif
