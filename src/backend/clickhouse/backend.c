/* ClickHouse behind the gate. It has no transactions, so every decision comes before the run. */
#include "backend/clickhouse/link.h"
#include "base/text.h"

#include <string.h>

static moat_backend *open_link(const moat_backend *base, moat_error *error) {
  moat_arena *arena = moat_arena_new();
  moat_ch_link *link = MOAT_NEW(arena, moat_ch_link);
  *link = (moat_ch_link){*base, arena, moat_ch_http_new(arena, base->options, error)};
  if (!link->http) {
    moat_arena_free(arena);
    return NULL;
  }
  return &link->base;
}

static void close_link(moat_backend *backend) {
  moat_ch_link *link = (moat_ch_link *)backend;
  moat_ch_disconnect(link);
  moat_catalog_free(link->catalog);
  moat_arena_free(link->arena);
}

static bool begin(moat_backend *backend, moat_context *context, const moat_plan *plan) {
  moat_ch_link *link = (moat_ch_link *)backend;
  bool ok = moat_ch_connect(link, context);
  link->catalog_is_new = false;
  link->checks_only = plan->checks_only;
  link->database =
      plan->database ? plan->database : moat_arena_strdup(context->arena, link->profile.database);
  return ok;
}

static void end(moat_backend *backend, moat_context *context) {
  (void)context;
  ((moat_ch_link *)backend)->prepared = (moat_ch_query){0};
}

/* The server can find a name that no rule has seen, now or later. And a dry run should fail where
 * the real one would. */
static bool tables_exist(const moat_ch_link *link, const moat_facts *facts, moat_error *error) {
  const moat_ch_tree *tree = facts->tree;
  MOAT_EACH (reference, tree->references) {
    const moat_access *access = &reference->access;
    const char *database = access->database ? access->database : link->database;
    bool may_be_absent = facts->changes_schema && moat_action_changes(access->action) &&
                         access->action != MOAT_ACTION_ALTER &&
                         access->action != MOAT_ACTION_INSERT;
    if (reference->form == MOAT_CH_TABLE && access->table && !may_be_absent &&
        access->action != MOAT_ACTION_DESCRIBE && !moat_ch_is_system_database(database) &&
        !moat_catalog_table(link->catalog, database, access->table)) {
      return moat_fail(error, "Table %s.%s does not exist", moat_text_shown(error->arena, database),
                       moat_text_shown(error->arena, access->table));
    }
  }
  return true;
}

/* A FORMAT clause would beat our format, and readonly=1 rejects a SETTINGS clause. So a read is
 * sent without them, and the settings go into the URL. What is left must be that same read. */
static bool cut_closing_clauses(moat_ch_query *query, GString *arguments, moat_facts *facts) {
  const moat_ch_tree *tree = facts->tree;
  if (tree->body_end == facts->end) {
    return true;
  }
  MOAT_EACH (setting, tree->settings) {
    moat_ch_put_argument(arguments, setting->name, setting->value, strlen(setting->value));
  }
  moat_facts rest = {.arena = facts->arena};
  moat_dialect_parse(&moat_clickhouse_dialect, query->sql, query->length, &rest);
  const moat_ch_tree *rest_tree = rest.tree;
  return rest.class == MOAT_CLASS_READ && rest_tree->body_end == query->length &&
         rest_tree->references.count == tree->references.count;
}

static bool prepare(moat_backend *backend, moat_context *context, const moat_statement *statement,
                    moat_facts *facts, const moat_policy *policy) {
  (void)policy;
  moat_ch_link *link = (moat_ch_link *)backend;
  const moat_ch_tree *tree = facts->tree;
  GString *arguments = moat_arena_string(context->arena);
  moat_ch_query query = {.sql = statement->sql + facts->start,
                         .length = tree->body_end - facts->start,
                         .writes = facts->class > MOAT_CLASS_READ,
                         .has_totals = tree->has_totals,
                         .is_callers = true};
  moat_ch_put_argument(arguments, "database", link->database, strlen(link->database));
  if (!moat_ch_put_parameters(link, context, arguments, tree, statement)) {
    return false;
  }
  if (!query.writes && !cut_closing_clauses(&query, arguments, facts)) {
    return moat_refuse(&context->error, MOAT_RULE_UNKNOWN,
                       "leave out the FORMAT and SETTINGS clauses, or quote the name before them.");
  }
  query.arguments = arguments->str;
  if ((query.writes || link->checks_only || moat_scope_narrows(backend->scope)) &&
      !moat_ch_verify(link, context, &query, facts)) {
    return false;
  }
  if (query.writes) {
    query.length = facts->end - facts->start;
  }
  link->prepared = query;
  return !link->catalog_is_new || tables_exist(link, facts, &context->error);
}

static bool run(moat_backend *backend, moat_context *context, moat_sink *sink) {
  moat_ch_link *link = (moat_ch_link *)backend;
  bool ok = moat_ch_run(link, context, &link->prepared, link->prepared.writes ? NULL : sink);
  if (!ok && context->outcome_unknown) {
    moat_error_add(&context->error, "ClickHouse cannot roll back, so some or all of the change may "
                                    "have been made. Check before you try again.");
  }
  return ok;
}

static moat_outcome recover(moat_backend *backend, moat_context *context, const char *ticket) {
  (void)context;
  if (!ticket) {
    return MOAT_OUTCOME_ROLLED_BACK; /* nothing was sent */
  }
  moat_ch_kill((moat_ch_link *)backend, ticket);
  return MOAT_OUTCOME_UNKNOWN;
}

const moat_backend_type moat_clickhouse_backend = {
    .has_cluster = true,
    .open = open_link,
    .close = close_link,
    .begin = begin,
    .catalog = moat_ch_catalog,
    .bind = moat_ch_bind,
    .prepare = prepare,
    .run = run,
    .end = end,
    .table_size = moat_ch_table_size,
    .report = moat_ch_report,
    .recover = recover,
};
