/* What a tool is, and the families that the registry lists. */
#ifndef MOAT_TOOLS_TOOL_H
#define MOAT_TOOLS_TOOL_H

#include "describe/describe.h"
#include "tools/arguments.h"
#include "tools/tools.h"

/* What a tool needs of the options and the engine, beyond its class. */
enum {
  MOAT_NEEDS_SQL = 1 << 0, /* the model writes it, so the gate finds the class of each call */
  MOAT_NEEDS_CRUD = 1 << 1,
  MOAT_NEEDS_TRANSACTIONS = 1 << 2,
  MOAT_NEEDS_UNDO = 1 << 3,
  MOAT_NEEDS_UNIQUE_KEYS = 1 << 4,
  MOAT_NEEDS_CLUSTER = 1 << 5,
  MOAT_NEEDS_GENERIC = 1 << 6, /* it stands in for per-table tools */
  MOAT_NEEDS_STATUS = 1 << 7,
};

typedef struct {
  const char *name; /* NULL ends a family */
  const char *description;
  moat_class class; /* the least that the mode must allow */
  unsigned needs;
  moat_signature signature;
  bool (*call)(moat_call *call, const moat_arguments *arguments);
} moat_tool;

extern const moat_tool moat_sql_tools[];
extern const moat_tool moat_row_tools[];
extern const moat_tool moat_schema_tools[];
extern const moat_tool moat_search_tools[];
extern const moat_tool moat_stats_tools[];
extern const moat_tool moat_status_tools[];

/* The tool of that name among those, or NULL. */
const moat_tool *moat_tool_built_in(const char *name);

/* The schema as the caller may see it now. False if the database cannot be read. */
bool moat_tool_schema(moat_call *call, moat_schema *schema);
/* The worst class that the caller may run. */
moat_class moat_tool_ceiling(const moat_call *call);
size_t moat_tool_max_bytes(const moat_call *call);
/* A sentence or two on what the mode allows. */
void moat_tool_put_permissions(GString *out, const moat_call *call);
/* Adds "Did you mean …?" to the error that is set, unless `name` is NULL. */
void moat_tool_suggest(moat_error *error, const char *name);

/* These fail with the nearest real name. `database` may be NULL. */
const moat_database *moat_tool_find_database(const moat_schema *schema, const char *name,
                                             moat_error *error);
const moat_table *moat_tool_find_table(const moat_schema *schema, const char *database,
                                       const char *name, moat_error *error);
/* Fetches the schema, and finds the table that the arguments `table` and `database` name. */
const moat_table *moat_tool_named_table(moat_call *call, const moat_arguments *arguments,
                                        moat_schema *schema);
/* Fails for a broken view or a missing module. */
bool moat_tool_check_readable(const moat_table *table, moat_error *error);

/* What describe_table answers. */
void moat_tool_put_table(moat_call *call, const moat_schema *schema, const moat_table *table,
                         uint64_t offset);

#endif
