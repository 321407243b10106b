/* SQLite's dialect: one statement into facts, and the spellings of generated SQL. */
#include "base/text.h"
#include "sql/sqlite/syntax.h"
#include "sql/sqlite/walk.h"

#include <inttypes.h>
#include <string.h>

static const char *refusal_of(const moat_node *statement) {
  switch (statement->kind) {
  case NODE_ATTACH:
    return "ATTACH and DETACH reach other files, so no mode allows them. The owner can add a "
           "database with --attach.";
  case NODE_VACUUM:
    return "VACUUM rewrites the database file or copies it, so no mode allows it. The owner can "
           "run it with the sqlite3 shell.";
  default:
    return "each call is one transaction, so no mode allows BEGIN, COMMIT, ROLLBACK or savepoints. "
           "Use execute_batch to make several changes all or nothing.";
  }
}

static void walk_statement(moat_walk *walk, const moat_node *statement) {
  moat_facts *facts = walk->facts;
  switch (statement->verb) {
  case MOAT_SQLITE_OTHER:
    moat_facts_forbid(facts, MOAT_RULE_STATEMENT, "%s", refusal_of(statement));
    break;
  case MOAT_SQLITE_PRAGMA:
    moat_facts_raise(facts, MOAT_CLASS_READ, "this PRAGMA only describes");
    moat_walk_pragma(walk, statement);
    break;
  case MOAT_SQLITE_SELECT:
    moat_facts_raise(facts, MOAT_CLASS_READ, "SELECT only reads");
    facts->ordered = moat_node_child(statement->first->last, NODE_ORDER) != NULL;
    moat_walk_step(walk, NULL, statement);
    break;
  case MOAT_SQLITE_INSERT:
  case MOAT_SQLITE_UPDATE:
  case MOAT_SQLITE_DELETE:
    moat_walk_step(walk, NULL, statement);
    facts->may_replace |= walk->replaces;
    break;
  default:
    moat_walk_schema_change(walk, statement);
    facts->changes_schema = true;
  }
  moat_walk_finish(walk);
}

/* An explained statement shows its plan and does not run. SQLite acts on a PRAGMA all the same. */
static void walk_explained(moat_walk *walk, const moat_node *statement) {
  moat_facts *facts = walk->facts;
  moat_facts explained = {.arena = facts->arena};
  walk->facts = &explained;
  walk_statement(walk, statement);
  walk->facts = facts;
  MOAT_EACH (access, explained.accesses) {
    moat_access_explain(access);
    moat_facts_access(facts, *access);
  }
  MOAT_EACH (function, explained.functions) {
    *MOAT_PUSH(facts->arena, facts->functions) = *function;
  }
  moat_facts_raise(facts, MOAT_CLASS_READ, "EXPLAIN runs nothing");
  facts->shows_plan = true;
  if (explained.rule) {
    moat_facts_forbid(facts, explained.rule, "%s", explained.refusal);
  } else if (statement->verb == MOAT_SQLITE_PRAGMA) {
    moat_facts_forbid(facts, MOAT_RULE_STATEMENT,
                      "SQLite acts on a PRAGMA even under EXPLAIN, so no mode allows that. Leave "
                      "out EXPLAIN.");
  }
}

void moat_sqlite_bind(moat_facts *facts, const moat_catalog *catalog) {
  moat_tree *tree = facts->tree;
  if (!tree) {
    return;
  }
  facts->accesses.count = 0;
  facts->functions.count = 0;
  facts->expanded = 0;
  moat_walk walk = {facts, catalog, tree->sql};
  (tree->outline.explain ? walk_explained : walk_statement)(&walk, tree->root);
  moat_sqlite_verb verb = tree->root->verb;
  bool stored = verb == MOAT_SQLITE_CREATE_VIEW || verb == MOAT_SQLITE_CREATE_TRIGGER ||
                verb == MOAT_SQLITE_ADD_COLUMN || verb == MOAT_SQLITE_ALTER_CONSTRAINT;
  tree->outline.unknown_quoted_name = catalog && stored ? walk.unknown_quoted_name : NULL;
}

const moat_sqlite_outline *moat_sqlite_outline_of(const moat_facts *facts) {
  const moat_tree *tree = facts->tree;
  return tree ? &tree->outline : NULL;
}

static void parse(const char *sql, size_t length, moat_facts *facts) {
  moat_sqlite_build_tree(sql, length, facts);
  moat_sqlite_bind(facts, NULL);
}

static void scan_bare_words(const char *sql, moat_facts *facts) {
  for (moat_token token = {0}; moat_sqlite_lex(sql, &token);) {
    if (!strchr("'\"`[", sql[token.start])) {
      moat_facts_bare_word(facts, sql + token.start, token.end - token.start);
    }
  }
}

static void put_name(GString *out, const char *name) {
  moat_text_put_quoted(out, name, '"');
}

/* Parameters come in order, and SQLite takes quadratic time to prepare numbered ones. */
static void put_parameter(GString *out, size_t number, const moat_column *column) {
  (void)number;
  (void)column;
  g_string_append_c(out, '?');
}

/* Cuts the range of rowids into `wanted` steps, and seeks one row in each, at a varying place so
 * that a pattern in the data cannot line up with them. Rows from the start make up for empty steps.
 */
static void put_rowid_sample(GString *out, const moat_table *table, uint64_t wanted) {
  g_autoptr(GString) source = g_string_new(NULL);
  put_name(source, table->database);
  g_string_append_c(source, '.');
  put_name(source, table->name);
  const char *from = source->str;
  const char *id = table->rowid;
  g_string_append_printf(out,
                         " WHERE %s IN (WITH RECURSIVE step(n, low, high) AS (SELECT 0, "
                         "(SELECT min(%s) FROM %s), (SELECT max(%s) FROM %s) UNION ALL "
                         "SELECT n + 1, low, high FROM step WHERE n + 1 < %" PRIu64 ") ",
                         id, id, from, id, from, wanted);
  g_string_append_printf(out,
                         "SELECT DISTINCT id FROM (SELECT (SELECT min(t.%s) FROM %s AS t "
                         "WHERE t.%s >= step.low + (1.0 * step.high - step.low) * "
                         "(step.n + step.n * 40503 %% 65536 / 65536.0) / %" PRIu64 ") AS id "
                         "FROM step UNION ALL SELECT %s FROM %s) LIMIT %" PRIu64 ")",
                         id, from, id, wanted, id, from, wanted);
}

static void put_sample(GString *out, const moat_table *table, uint64_t rows, uint64_t wanted) {
  if (rows > wanted && table->rowid && table->kind == MOAT_TABLE_PLAIN) {
    put_rowid_sample(out, table, wanted);
  } else if (rows > wanted && table->kind == MOAT_TABLE_PLAIN) {
    g_string_append_printf(out, " WHERE abs(random() %% %" PRIu64 ") < %" PRIu64, rows, wanted);
  } else {
    g_string_append_printf(out, " LIMIT %" PRIu64, wanted);
  }
}

const moat_dialect moat_sqlite_dialect = {
    .engine = MOAT_ENGINE_SQLITE,
    .title = "SQLite",
    .parameter_help = "Write each parameter as ?.",
    .parse = parse,
    .scan_bare_words = scan_bare_words,
    .put_name = put_name,
    .put_parameter = put_parameter,
    .put_sample = put_sample,
};
