/* Which tools there are, which of them a caller is offered, and the way to each. */
#include "base/json_writer.h"
#include "base/text.h"
#include "tools/rows.h"

#include <string.h>

enum { MAX_AUTO_TOOLS = 80, MAX_DESCRIPTION_BYTES = 2000, SHORT_DIGEST_BYTES = 500 };

static const moat_tool *const families[] = {moat_sql_tools,
                                            moat_row_tools,
                                            moat_schema_tools,
                                            moat_search_tools,
                                            moat_stats_tools,
                                            moat_status_tools,
                                            NULL};

#define EACH_TOOL(tool)                                              \
  for (const moat_tool *const *family = families; *family; family++) \
    for (const moat_tool *(tool) = *family; (tool)->name; (tool)++)

const moat_tool *moat_tool_built_in(const char *name) {
  EACH_TOOL (tool) {
    if (strcmp(tool->name, name) == 0) {
      return tool;
    }
  }
  return NULL;
}

moat_lane moat_tools_lane(const char *name) {
  const moat_tool *tool = moat_tool_built_in(name);
  const moat_verb *verb = tool ? NULL : moat_verb_of(name);
  tool = verb ? verb->generic : tool;
  if (tool && tool->class > MOAT_CLASS_READ) {
    return MOAT_LANE_WRITE;
  }
  return tool && (tool->needs & MOAT_NEEDS_STATUS) ? MOAT_LANE_STATUS : MOAT_LANE_READ;
}

typedef struct {
  const char *rule; /* NULL if there is no obstacle */
  const char *reason;
} obstacle;

/* What keeps a tool, or its form for one table, from being used in any mode. */
static obstacle find_obstacle(const moat_call *call, const moat_tool *tool, bool per_table) {
  const moat_options *options = moat_gate_options(call->gate);
  const moat_backend_type *engine = moat_gate_engine(call->gate);
  unsigned needs = tool->needs;
  if ((needs & MOAT_NEEDS_SQL) && options->no_sql) {
    return (obstacle){MOAT_RULE_NO_SQL,
                      "it takes SQL, and the owner has set --no-sql. Use the listed tools"};
  }
  if ((needs & MOAT_NEEDS_TRANSACTIONS) && !engine->transactional) {
    return (obstacle){MOAT_RULE_TOOL, "this engine has no transactions. Use execute"};
  }
  if ((needs & MOAT_NEEDS_UNDO) && (!engine->undo || options->no_undo)) {
    return (obstacle){MOAT_RULE_UNDO, engine->undo ? "the owner has set --no-undo"
                                                   : "changes on this engine cannot be undone"};
  }
  if ((needs & MOAT_NEEDS_UNIQUE_KEYS) && !engine->unique_keys) {
    return (obstacle){MOAT_RULE_TOOL, "on this engine a key does not name one row. Use execute"};
  }
  if ((needs & MOAT_NEEDS_CLUSTER) && !engine->has_cluster) {
    return (obstacle){MOAT_RULE_TOOL, "this engine has no cluster. Use server_metrics"};
  }
  if ((needs & MOAT_NEEDS_CRUD) && options->crud == MOAT_CRUD_OFF) {
    return (obstacle){MOAT_RULE_TOOL, "the owner has set --crud off. Use the listed tools"};
  }
  if (per_table && options->crud == MOAT_CRUD_GENERIC) {
    return (obstacle){MOAT_RULE_TOOL, "the owner has set --crud generic. Use get_rows, insert_row, "
                                      "update_row or delete_row"};
  }
  if (!per_table && (needs & MOAT_NEEDS_GENERIC) && options->crud == MOAT_CRUD_PER_TABLE) {
    return (obstacle){MOAT_RULE_TOOL,
                      "the owner has set --crud per-table. Use the tool named after the table"};
  }
  return (obstacle){0};
}

static bool is_offered(const moat_call *call, const moat_tool *tool, bool per_table) {
  return tool->class <= moat_tool_ceiling(call) && !find_obstacle(call, tool, per_table).rule;
}

/* The gate would refuse these statements anyway; this answers before any argument is looked at.
 * SQL goes on to the gate in any mode, to be classed and logged. */
static bool admit(moat_call *call, const moat_tool *tool, const char *name, bool per_table) {
  moat_error *error = &call->context.error;
  obstacle found = find_obstacle(call, tool, per_table);
  if (found.rule) {
    return moat_refuse(error, found.rule, "%s is not available: %s.", name, found.reason);
  }
  if ((tool->needs & MOAT_NEEDS_SQL) || tool->class <= moat_tool_ceiling(call)) {
    return true;
  }
  moat_policy policy = {.options = moat_gate_options(call->gate), .mode = call->mode};
  moat_verdict verdict = moat_policy_judge_class(
      error->arena, &policy, tool->class, moat_arena_printf(error->arena, "a call of %s", name));
  call->record.class = verdict.class;
  return moat_refuse(error, verdict.rule, "%s", verdict.reason);
}

typedef struct {
  const moat_verb *verb;
  const moat_table *table;
} table_tool;
typedef MOAT_VEC(table_tool) table_tools;

/* Returns false if the generic tools are to be listed instead. */
static bool choose_table_tools(const moat_call *call, const moat_schema *schema,
                               table_tools *chosen) {
  moat_crud crud = moat_gate_options(call->gate)->crud;
  size_t built_in = 0;
  EACH_TOOL (tool) {
    built_in += !(tool->needs & MOAT_NEEDS_GENERIC) && is_offered(call, tool, false);
  }
  MOAT_EACH (table, schema->catalog->tables) {
    for (const moat_verb *verb = moat_verbs; verb < moat_verbs + G_N_ELEMENTS(moat_verbs); verb++) {
      if (is_offered(call, verb->generic, true) && moat_table_tool_applies(call, verb, *table)) {
        *MOAT_PUSH(schema->arena, *chosen) = (table_tool){verb, *table};
      }
    }
    if (crud == MOAT_CRUD_AUTO && built_in + chosen->count > MAX_AUTO_TOOLS) {
      chosen->count = 0;
      return false;
    }
  }
  return crud == MOAT_CRUD_AUTO || crud == MOAT_CRUD_PER_TABLE;
}

static void open_tool(GString *out, const char *name) {
  moat_json_put_comma(out);
  moat_json_add_string(g_string_append_c(out, '{'), "name", name);
}

static void close_tool(const moat_call *call, const moat_tool *tool) {
  bool reads = tool->class == MOAT_CLASS_READ;
  moat_class worst =
      !reads && (tool->needs & MOAT_NEEDS_SQL) ? moat_tool_ceiling(call) : tool->class;
  moat_json_add_raw(call->text, "annotations", "{");
  moat_json_add_boolean(call->text, "readOnlyHint", reads);
  moat_json_add_boolean(call->text, "destructiveHint", worst == MOAT_CLASS_DESTRUCTIVE);
  moat_json_add_boolean(call->text, "openWorldHint", false);
  g_string_append(call->text, "}}");
}

/* With `digest_end`, the description goes on to that length with the schema, since some clients
 * drop the instructions. */
static void put_built_in(moat_call *call, const moat_schema *schema, const moat_tool *tool,
                         size_t digest_end) {
  GString *description = g_string_append(moat_arena_string(schema->arena), tool->description);
  if (tool->needs & MOAT_NEEDS_SQL) {
    g_string_append_printf(description, " The dialect is %s. %s", schema->dialect->title,
                           schema->dialect->parameter_help);
  }
  if ((tool->needs & MOAT_NEEDS_SQL) && tool->class > MOAT_CLASS_READ) {
    moat_tool_put_permissions(g_string_append_c(description, ' '), call);
  }
  if (digest_end > 0) {
    g_string_append_c(description, '\n');
    moat_describe_digest(description, schema, digest_end - description->len);
  }
  open_tool(call->text, tool->name);
  moat_json_add_string(call->text, "description", description->str);
  moat_json_put_key(call->text, "inputSchema");
  moat_arguments_put_schema(call->text, tool->signature, NULL, NULL);
  close_tool(call, tool);
}

bool moat_tools_list(moat_call *call) {
  moat_schema schema;
  table_tools chosen = {0};
  if (!moat_tool_schema(call, &schema)) {
    return false;
  }
  bool per_table = choose_table_tools(call, &schema, &chosen);
  size_t digest_end = per_table ? SHORT_DIGEST_BYTES : MAX_DESCRIPTION_BYTES;
  g_string_append_c(call->text, '[');
  EACH_TOOL (tool) {
    if (is_offered(call, tool, false) && !(per_table && (tool->needs & MOAT_NEEDS_GENERIC))) {
      put_built_in(call, &schema, tool, tool->class == MOAT_CLASS_READ ? digest_end : 0);
      digest_end = tool->class == MOAT_CLASS_READ ? 0 : digest_end;
    }
  }
  GHashTable *names = moat_text_table(schema.arena);
  MOAT_EACH (tool, chosen) {
    const char *name = moat_table_tool_name(&schema, tool->verb, tool->table);
    if (g_hash_table_add(names, (char *)name)) { /* two tags could be made to agree */
      open_tool(call->text, name);
      moat_table_tool_put(call->text, &schema, tool->verb, tool->table);
      close_tool(call, tool->verb->generic);
    }
  }
  g_string_append_c(call->text, ']');
  return true;
}

/* `verb` is the one that the name starts with, or NULL. */
static bool fail_unknown(moat_call *call, const moat_schema *schema, const moat_verb *verb,
                         const char *name) {
  moat_error *error = &call->context.error;
  moat_nearest nearest = {.wanted = name};
  EACH_TOOL (tool) {
    if (is_offered(call, tool, false)) {
      moat_nearest_offer(&nearest, tool->name);
    }
  }
  const moat_table *table =
      verb && is_offered(call, verb->generic, true)
          ? moat_catalog_nearest_table(schema->catalog, name + strlen(verb->prefix))
          : NULL;
  moat_error_set(error, MOAT_ERROR_NOT_FOUND, NULL, "there is no tool \"%s\".",
                 moat_text_shown(error->arena, name));
  moat_tool_suggest(error, table ? moat_table_tool_name(schema, verb, table) : nearest.best);
  return false;
}

bool moat_tools_call(moat_call *call, const char *name, const cJSON *arguments) {
  const moat_tool *tool = moat_tool_built_in(name);
  if (tool) {
    moat_arguments checked;
    return admit(call, tool, name, false) &&
           moat_arguments_read(arguments, tool->signature, name, &checked, &call->context.error) &&
           tool->call(call, &checked);
  }
  const moat_verb *verb = moat_verb_of(name);
  moat_schema schema = {0};
  if (verb && !moat_tool_schema(call, &schema)) {
    return false;
  }
  const moat_table *table = verb ? moat_table_tool_find(&schema, verb, name) : NULL;
  if (!table) {
    return fail_unknown(call, &schema, verb, name);
  }
  return admit(call, verb->generic, name, true) &&
         moat_table_tool_call(call, &schema, verb, table, arguments);
}
