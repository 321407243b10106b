/* The row tools: the generic ones, and their forms for each table. */
#include "base/json_writer.h"
#include "base/text.h"
#include "tools/rows.h"

#include <string.h>

enum { GET, CREATE, UPDATE, DELETE };
enum { OUTLINE_BYTES = 1500 };

#define TARGET (MOAT_ARG(TABLE) | MOAT_ARG(DATABASE))
#define ROW (MOAT_ARG(ROW_ID) | MOAT_ARG(KEY))

static bool run_on(moat_call *call, const moat_schema *schema, const moat_verb *verb,
                   const moat_table *table, const moat_arguments *arguments) {
  moat_builder builder;
  if (!moat_describe_is_listed(table)) {
    return moat_refuse(&call->context.error, MOAT_RULE_SYSTEM_TABLE,
                       "row tools do not reach the engine's own tables. Use describe_table.");
  }
  return moat_builder_start(&builder, call, schema, table) && verb->run(&builder, arguments);
}

static bool run_generic(moat_call *call, const moat_arguments *arguments, int verb) {
  moat_schema schema;
  const moat_table *table = moat_tool_named_table(call, arguments, &schema);
  return table && run_on(call, &schema, &moat_verbs[verb], table, arguments);
}

static bool get_rows(moat_call *call, const moat_arguments *arguments) {
  return run_generic(call, arguments, GET);
}

static bool insert_row(moat_call *call, const moat_arguments *arguments) {
  return run_generic(call, arguments, CREATE);
}

static bool update_row(moat_call *call, const moat_arguments *arguments) {
  return run_generic(call, arguments, UPDATE);
}

static bool delete_row(moat_call *call, const moat_arguments *arguments) {
  return run_generic(call, arguments, DELETE);
}

const moat_tool moat_row_tools[] = {
    [GET] = {"get_rows",
             "Read rows of a table or view, in a stable order. All conditions must hold. If the "
             "result is cut, pass its next_offset as offset.",
             MOAT_CLASS_READ,
             MOAT_NEEDS_CRUD | MOAT_NEEDS_GENERIC,
             {MOAT_ARG(TABLE), MOAT_ARG(DATABASE) | MOAT_ARG(FILTERS) | MOAT_ARG(WHERE) |
                                   MOAT_ARG(COLUMNS) | MOAT_ARG(ORDER_BY) | MOAT_ARG(LIMIT) |
                                   MOAT_ARG(OFFSET)},
             get_rows},
    [CREATE] = {"insert_row",
                "Add one row to a table. Columns that are left out take their defaults.",
                MOAT_CLASS_WRITE,
                MOAT_NEEDS_CRUD,
                {MOAT_ARG(TABLE) | MOAT_ARG(VALUES), MOAT_ARG(DATABASE) | MOAT_ARG(DRY_RUN)},
                insert_row},
    [UPDATE] = {"update_row",
                "Change some columns of the one row that row_id or key names.",
                MOAT_CLASS_WRITE,
                MOAT_NEEDS_CRUD | MOAT_NEEDS_GENERIC | MOAT_NEEDS_UNIQUE_KEYS,
                {MOAT_ARG(TABLE) | MOAT_ARG(DATA), MOAT_ARG(DATABASE) | ROW | MOAT_ARG(DRY_RUN)},
                update_row},
    [DELETE] = {"delete_row",
                "Delete the one row that row_id or key names.",
                MOAT_CLASS_DESTRUCTIVE,
                MOAT_NEEDS_CRUD | MOAT_NEEDS_GENERIC | MOAT_NEEDS_UNIQUE_KEYS,
                {MOAT_ARG(TABLE), MOAT_ARG(DATABASE) | ROW | MOAT_ARG(DRY_RUN)},
                delete_row},
    {0},
};

const moat_verb moat_verbs[] = {
    [GET] = {"get_", &moat_row_tools[GET], moat_rows_get},
    [CREATE] = {"create_", &moat_row_tools[CREATE], moat_rows_create},
    [UPDATE] = {"update_", &moat_row_tools[UPDATE], moat_rows_update},
    [DELETE] = {"delete_", &moat_row_tools[DELETE], moat_rows_delete},
};

const moat_verb *moat_verb_of(const char *tool_name) {
  for (size_t i = 0; i < G_N_ELEMENTS(moat_verbs); i++) {
    if (g_str_has_prefix(tool_name, moat_verbs[i].prefix)) {
      return &moat_verbs[i];
    }
  }
  return NULL;
}

/* That of the generic tool, with no table to name, and `data` in place of `values`. */
static moat_signature table_signature(const moat_verb *verb) {
  moat_signature generic = verb->generic->signature;
  uint32_t data = generic.required & MOAT_ARG(VALUES) ? MOAT_ARG(DATA) : 0;
  return (moat_signature){(generic.required & ~(TARGET | MOAT_ARG(VALUES))) | data,
                          generic.optional & ~TARGET};
}

bool moat_table_tool_applies(const moat_call *call, const moat_verb *verb,
                             const moat_table *table) {
  if (!moat_describe_is_listed(table) || table->problem || table->unsafe) {
    return false;
  }
  bool needs_key = verb->generic->signature.optional & ROW;
  return verb->generic->class == MOAT_CLASS_READ ||
         (!moat_describe_is_view(table) && (!needs_key || table->key.count > 0 || table->rowid) &&
          !moat_scope_protects(moat_gate_scope(call->gate), table->database, table->name));
}

typedef struct {
  const moat_schema *schema;
  const moat_table *table;
  bool creating;
} subject;

static bool put_argument(GString *out, moat_argument argument, const void *data) {
  const subject *about = data;
  return moat_table_put_argument(out, about->schema, about->table, argument, about->creating);
}

void moat_table_tool_put(GString *out, const moat_schema *schema, const moat_verb *verb,
                         const moat_table *table) {
  static const char *const openings[] = {[GET] = "Read rows of ",
                                         [CREATE] = "Add a row to ",
                                         [UPDATE] = "Change some columns of one row of ",
                                         [DELETE] = "Delete one row of "};
  GString *description = g_string_new(openings[verb - moat_verbs]);
  if (verb == &moat_verbs[GET]) {
    moat_describe_outline(description, schema, table, OUTLINE_BYTES);
  } else {
    moat_describe_mention(description, schema, table);
  }
  moat_json_add_string(out, "description", description->str);
  g_string_free(description, TRUE);

  moat_signature signature = table_signature(verb);
  if (signature.optional & ROW) { /* show only the way that suits this key */
    signature.optional &= ~ROW;
    signature.required |= table->key.count > 1 ? MOAT_ARG(KEY) : MOAT_ARG(ROW_ID);
  }
  moat_json_put_key(out, "inputSchema");
  moat_arguments_put_schema(out, signature, put_argument,
                            &(subject){schema, table, verb == &moat_verbs[CREATE]});
}

bool moat_table_tool_call(moat_call *call, const moat_schema *schema, const moat_verb *verb,
                          const moat_table *table, const cJSON *arguments) {
  moat_arguments checked;
  return moat_arguments_read(arguments, table_signature(verb),
                             moat_table_tool_name(schema, verb, table), &checked,
                             &call->context.error) &&
         run_on(call, schema, verb, table, &checked);
}
