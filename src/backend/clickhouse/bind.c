/* Resolves the names that the parser found. */
#include "backend/clickhouse/link.h"
#include "base/text.h"

#include <string.h>

typedef struct {
  moat_ch_link *link;
  moat_context *context;
  moat_facts *facts;
  const moat_catalog *catalog; /* NULL for a read that no rule on tables can refuse */
  GHashTable *seen_calls;
  GHashTable *user_functions; /* name → CREATE FUNCTION, or "" if it is a program; NULL at first */
  moat_names pending;         /* calls that are still to be looked at */
} binding;

enum { MAX_PATTERNS = 64 };

static void reach_any_table(binding *b, const char *through) {
  moat_facts_access(b->facts, (moat_access){.action = MOAT_ACTION_DESCRIBE, .through = through});
}

static bool bind_pattern(binding *b, const moat_ch_reference *reference, moat_access access) {
  const moat_scope *scope = b->link->base.scope;
  if (access.action == MOAT_ACTION_DESCRIBE && !moat_scope_narrows(scope)) {
    return true;
  }
  if (!reference->database_is_pattern && !moat_scope_allows_database(scope, access.database) &&
      !moat_ch_is_system_database(access.database)) {
    reach_any_table(b, access.through); /* whether or not it has such tables */
  }
  moat_ch_rows matches = {0};
  bool ok = moat_ch_match_tables(b->link, b->context, reference, b->link->database, &matches);
  MOAT_EACH (match, matches) {
    access.database = (*match)[0];
    access.table = (*match)[1];
    moat_ch_add_access(b->facts, access);
  }
  return ok;
}

static void check_model(binding *b, const moat_table *model) {
  if (model && !moat_ch_engine_is_local(model->module)) {
    moat_facts_forbid(b->facts, MOAT_RULE_FUNCTION,
                      "the new table would take the engine of %s. Name an ENGINE, such as "
                      "MergeTree.",
                      moat_text_shown(b->facts->arena, model->name));
  }
}

static bool check_file(binding *b, const moat_access *access) {
  bool is_file = false;
  bool ok = moat_ch_is_file(b->link, b->context, access->database, access->table, &is_file);
  if (ok && is_file) {
    moat_facts_forbid(b->facts, MOAT_RULE_FUNCTION,
                      "the server would take %s for the path of a file, which no mode reaches. "
                      "Use a table that list_tables shows.",
                      moat_text_shown(b->facts->arena, access->table));
  }
  return ok;
}

/* `function` is the user-defined one that has the reference in its body, or NULL. */
static bool bind_reference(binding *b, const moat_ch_reference *reference, const char *function) {
  moat_access access = reference->access;
  access.through = function ? function : access.through;
  access.database = access.table && !access.database ? b->link->database : access.database;
  const moat_table *table = b->catalog && access.table
                                ? moat_catalog_table(b->catalog, access.database, access.table)
                                : NULL;
  if (reference->form == MOAT_CH_PATTERN) {
    return bind_pattern(b, reference, access);
  }
  if (access.table && moat_ch_is_system_database(b->link->database) &&
      !moat_ch_is_system_database(access.database)) {
    /* A view would look its own unqualified names up there. */
    moat_facts_forbid(b->facts, MOAT_RULE_SYSTEM_TABLE,
                      "only its own tables can be used from the database %s. Name another.",
                      b->link->database);
  }
  if (reference->is_model) {
    check_model(b, table);
  }
  if (reference->form == MOAT_CH_TABLE ||
      (reference->form != MOAT_CH_CTE &&
       (table || (!b->catalog && (reference->form != MOAT_CH_SHADOWED ||
                                  moat_ch_is_system_database(access.database)))))) {
    moat_ch_add_access(b->facts, access);
  } else if (reference->form == MOAT_CH_LOOKUP) {
    reach_any_table(b, access.table);
  }
  /* In a function's body the name may be a parameter, for which a caller can give any table. */
  if (function && reference->form == MOAT_CH_GUESS && !reference->access.database) {
    reach_any_table(b, function);
  }
  return table || !access.table || reference->form == MOAT_CH_CTE || b->facts->rule ||
         check_file(b, &access);
}

static bool bind_tree(binding *b, const moat_ch_tree *tree, const char *function) {
  size_t patterns = 0;
  MOAT_EACH (name, tree->calls) {
    if (g_hash_table_add(b->seen_calls, (char *)*name)) {
      *MOAT_PUSH(b->facts->arena, b->pending) = *name;
    }
  }
  MOAT_EACH (reference, tree->references) {
    patterns += reference->form == MOAT_CH_PATTERN;
    if (patterns > MAX_PATTERNS) {
      return moat_refuse(&b->context->error, MOAT_RULE_LIMIT,
                         "a statement can call merge() %d times at most.", MAX_PATTERNS);
    }
    /* That is how CREATE FUNCTION itself is reported. */
    bool is_definition = function && !reference->access.table && !reference->access.through;
    if (!is_definition && !bind_reference(b, reference, function)) {
      return false;
    }
  }
  return true;
}

static bool load_user_functions(binding *b) {
  moat_ch_rows rows = {0};
  b->user_functions = moat_text_table(b->facts->arena);
  bool ok = moat_ch_select(b->link, b->context,
                           "SELECT name, if(origin = 'SQLUserDefined', create_query, '') "
                           "FROM system.functions WHERE origin != 'System'",
                           NULL, NULL, &rows);
  MOAT_EACH (row, rows) {
    g_hash_table_insert(b->user_functions, (char *)(*row)[0], (char *)(*row)[1]);
  }
  return ok;
}

static bool bind_call(binding *b, const char *name) {
  bool built_in = false;
  if (!moat_ch_is_built_in(b->link, b->context, name, &built_in) ||
      (!built_in && !b->user_functions && !load_user_functions(b))) {
    return false;
  }
  const char *sql = built_in ? NULL : g_hash_table_lookup(b->user_functions, name);
  if (!sql) {
    return true;
  }
  if (!*sql) {
    moat_facts_call(b->facts, name, MOAT_FUNCTION_UNLISTED);
    return true;
  }
  moat_facts body = {.arena = b->facts->arena};
  moat_dialect_parse(&moat_clickhouse_dialect, sql, strlen(sql), &body);
  if (body.rule) {
    moat_facts_call(b->facts, name, MOAT_FUNCTION_FORBIDDEN);
    return true;
  }
  return bind_tree(b, body.tree, name);
}

/* The body of a user-defined function can name more tables than the statement does. */
static bool recheck_read(binding *b, const moat_ch_tree *tree) {
  bool built_in = true;
  for (size_t i = 0; built_in && i < tree->calls.count; i++) {
    if (!moat_ch_is_built_in(b->link, b->context, tree->calls.items[i], &built_in)) {
      return false;
    }
  }
  return !built_in || moat_ch_recheck_tables(b->link, b->context, tree);
}

bool moat_ch_bind(moat_backend *backend, moat_context *context, const moat_statement *statement,
                  moat_facts *facts) {
  (void)statement;
  binding b = {(moat_ch_link *)backend, context, facts};
  bool changes = facts->class > MOAT_CLASS_READ;
  if (changes || b.link->checks_only || moat_scope_narrows(backend->scope)) {
    b.catalog = changes || recheck_read(&b, facts->tree) ? moat_ch_catalog(backend, context) : NULL;
    if (!b.catalog) {
      return false;
    }
  }
  b.seen_calls = moat_text_table(facts->arena);
  facts->accesses.count = 0;
  bool ok = bind_tree(&b, facts->tree, NULL);
  for (size_t i = 0; ok && i < b.pending.count; i++) {
    ok = bind_call(&b, b.pending.items[i]);
  }
  if (ok && changes) {
    moat_ch_follow_flows(b.link, facts);
  }
  return ok;
}
