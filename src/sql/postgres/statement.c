/* Whole statements: which kinds there are, and which of them no mode allows. */
#include "sql/postgres/walk.h"

#include <string.h>

/* The first that matches holds. */
static const struct {
  const char *const *types;
  const char *what;
  const char *advice;
} forbidden[] = {
    {MOAT_PG_LIST("TransactionStmt", "ConstraintsSetStmt"), "transaction control",
     "Each call is one transaction; execute_batch runs several statements in one."},
    {MOAT_PG_LIST("CopyStmt"), "COPY", "Use SELECT or INSERT."},
    {MOAT_PG_LIST("DoStmt", "CallStmt", "LoadStmt"), "DO, CALL or LOAD",
     "What they run cannot be checked; send the statements themselves."},
    {MOAT_PG_LIST("VariableSetStmt", "AlterSystemStmt", "DiscardStmt"), "a change of settings",
     "Qualify names with their schema, in place of a search_path."},
    {MOAT_PG_LIST("PrepareStmt", "ExecuteStmt", "DeallocateStmt"), "prepared statements",
     "Send the statement itself, with params."},
    {MOAT_PG_LIST("DeclareCursorStmt", "FetchStmt", "ClosePortalStmt"), "cursors",
     "Page through a query with offset."},
    {MOAT_PG_LIST("ListenStmt", "UnlistenStmt", "NotifyStmt"), "LISTEN or NOTIFY"},
    {MOAT_PG_LIST("LockStmt"), "LOCK"},
    {MOAT_PG_LIST("ClusterStmt", "CheckPointStmt"), "CLUSTER or CHECKPOINT"},
    {MOAT_PG_LIST("Grant*", "CreateRole*", "AlterRole*", "DropRole*", "AlterDefaultPrivileges*",
                  "AlterOwner*", "DropOwned*", "ReassignOwned*", "CreatePolicy*", "AlterPolicy*",
                  "SecLabel*"),
     "changes to roles, owners and privileges"},
    {MOAT_PG_LIST("CreateExtension*", "AlterExtension*"), "changes to extensions"},
    {MOAT_PG_LIST("CreateFunction*", "AlterFunction*", "DefineStmt", "RuleStmt", "CreateCast*",
                  "CreateOp*", "AlterOp*", "CreateEventTrig*", "AlterEventTrig*"),
     "changes to functions, operators, casts and rules"},
    {MOAT_PG_LIST("Createdb*", "Dropdb*", "AlterDatabase*", "CreateTableSpace*", "DropTableSpace*",
                  "AlterTableSpace*", "AlterTableMoveAll*"),
     "changes to databases and tablespaces"},
};

void moat_pg_raise(moat_pg_walk *w, moat_class class, const char *why) {
  if (!w->outline->explains) {
    moat_facts_raise(w->facts, class, why);
  }
}

void moat_pg_forbid(moat_pg_walk *w, const char *what, const char *advice) {
  moat_facts_forbid(w->facts, MOAT_RULE_STATEMENT, "no mode allows %s. %s", what,
                    advice ? advice : "Ask the owner to run it.");
}

static void forbid_type(moat_pg_walk *w, const char *type) {
  for (size_t i = 0; i < G_N_ELEMENTS(forbidden); i++) {
    if (moat_pg_listed(forbidden[i].types, type)) {
      moat_pg_forbid(w, forbidden[i].what, forbidden[i].advice);
    }
  }
  moat_pg_forbid(w, moat_arena_printf(w->facts->arena, "this kind of statement (%s)", type), NULL);
}

/* An option is on unless it is plainly off. */
static bool has_option(const cJSON *node, const char *name) {
  MOAT_PG_EACH (item, node, "options") {
    const cJSON *option = moat_json_get(item, "DefElem");
    const char *value = moat_pg_string(moat_json_get(option, "arg"));
    bool off =
        value && (g_ascii_strcasecmp(value, "false") == 0 || g_ascii_strcasecmp(value, "off") == 0);
    if (moat_pg_has(option, "defname", name) && !off) {
      return true;
    }
  }
  return false;
}

static void walk_explain(moat_pg_walk *w, const cJSON *node) {
  w->outline->explains = !has_option(node, "analyze");
  if (has_option(node, "verbose")) { /* it lists columns that the statement does not use */
    moat_pg_access(w->facts,
                   (moat_access){.action = MOAT_ACTION_DESCRIBE, .through = "EXPLAIN VERBOSE"});
  }
  moat_pg_walk_statement(w, moat_json_get(node, "query"));
  w->outline->asks_role |= w->outline->explains; /* planning a write checks the right to make it */
  w->facts->ordered = true;
}

static void walk_show(moat_pg_walk *w, const cJSON *node) {
  const char *name = moat_json_get_string(node, "name");
  w->outline->reads_settings = !name || g_ascii_strcasecmp(name, "all") == 0;
  moat_pg_read_setting(w->facts, name ? name : "");
  w->facts->ordered = true;
}

static void walk_truncate(moat_pg_walk *w, const cJSON *node) {
  moat_pg_raise(w, MOAT_CLASS_DESTRUCTIVE, "TRUNCATE removes every row");
  w->outline->discards = true;
  MOAT_PG_EACH (item, node, "relations") {
    moat_pg_range range = moat_pg_resolve_range(w, moat_json_get(item, "RangeVar"));
    moat_pg_touch(w, &range, MOAT_ACTION_DELETE, NULL);
  }
}

void moat_pg_walk_statement(moat_pg_walk *w, const cJSON *node) {
  const cJSON *body = node ? node->child : NULL;
  const char *type = body && body->string ? body->string : "";
  moat_facts_raise(w->facts, MOAT_CLASS_READ, "it only reads");
  if (moat_pg_listed(
          MOAT_PG_LIST("SelectStmt", "InsertStmt", "UpdateStmt", "DeleteStmt", "MergeStmt"),
          type)) {
    w->facts->ordered = moat_json_get(body, "sortClause");
    moat_pg_walk_any(w, NULL, node);
  } else if (strcmp(type, "ExplainStmt") == 0) {
    walk_explain(w, body);
  } else if (strcmp(type, "VariableShowStmt") == 0) {
    walk_show(w, body);
  } else if (strcmp(type, "TruncateStmt") == 0) {
    walk_truncate(w, body);
  } else if (!moat_pg_walk_definition(w, type, body)) {
    forbid_type(w, type);
  }
}
