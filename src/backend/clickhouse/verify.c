/* The second layer: the server's own parser, through EXPLAIN AST. It prints a node a line, as
 * "Kind detail (alias a) (children n)". A name can forge more lines, but it can hide none. */
#include "backend/clickhouse/link.h"
#include "base/text.h"
#include "sql/clickhouse/tokens.h"

#include <string.h>

#define DISAGREES "the server reads this statement in another way than sqlmoat does"

static const struct {
  const char *kinds;
  moat_class class;
} statements[] = {
    {"SelectWithUnionQuery Explain DescribeQuery Show* Exists*", MOAT_CLASS_READ},
    {"InsertQuery CreateQuery CreateIndexQuery CreateFunctionQuery CreateSQLFunctionQuery "
     "AlterQuery OptimizeQuery AttachQuery UndropQuery",
     MOAT_CLASS_WRITE},
    {"DropQuery DropIndexQuery DropFunctionQuery TruncateQuery DetachQuery Rename DeleteQuery "
     "UpdateQuery",
     MOAT_CLASS_DESTRUCTIVE},
};

static const char additions[] = "ADD_* COMMENT_COLUMN MATERIALIZE_INDEX MATERIALIZE_PROJECTION "
                                "MATERIALIZE_STATISTICS";

static void disagree(moat_facts *facts, const char *what, const char *name) {
  moat_facts_forbid(facts, MOAT_RULE_UNKNOWN,
                    DISAGREES " (it finds %s %s). Quote the names that are keywords, or write it "
                              "in a simpler form.",
                    what, moat_text_shown(facts->arena, name));
}

static void check_statement(moat_facts *facts, const char *kind, const char *detail) {
  moat_class class = MOAT_CLASS_UNKNOWN;
  for (size_t i = 0; i < G_N_ELEMENTS(statements); i++) {
    class = moat_ch_listed(statements[i].kinds, kind) ? statements[i].class : class;
  }
  if (strcmp(kind, "OptimizeQuery") == 0 && moat_ch_listed("*_deduplicate *_cleanup", detail)) {
    class = MOAT_CLASS_DESTRUCTIVE;
  }
  if (class == MOAT_CLASS_UNKNOWN ||
      (class == MOAT_CLASS_READ) != (facts->class == MOAT_CLASS_READ)) {
    disagree(facts, "a statement of the kind", kind);
  }
  moat_facts_raise(facts, class, "so the server's parser says");
}

static GHashTable *known_tables(const moat_facts *facts) {
  const moat_ch_tree *tree = facts->tree;
  GHashTable *known = moat_text_table(facts->arena);
  MOAT_EACH (reference, tree->references) {
    const moat_access *access = &reference->access;
    if (access->table) {
      g_hash_table_add(known, access->database ? moat_arena_printf(facts->arena, "%s.%s",
                                                                   access->database, access->table)
                                               : (char *)access->table);
    }
  }
  return known;
}

static void cut_last(char *text, const char *mark) {
  char *found = g_strrstr(text, mark);
  if (found && g_str_has_suffix(text, ")")) {
    *found = '\0';
  }
}

bool moat_ch_verify(moat_ch_link *link, moat_context *context, const moat_ch_query *query,
                    moat_facts *facts) {
  GString *sql = g_string_append(moat_arena_string(context->arena), "EXPLAIN AST ");
  g_string_append_len(sql, query->sql, (gssize)query->length);
  moat_ch_rows rows = {0};
  if (!moat_ch_collect(link, context, &(moat_ch_query){sql->str, sql->len, query->arguments},
                       &rows)) {
    return false;
  }
  if (rows.count == 0) {
    disagree(facts, "a statement of the kind", "nothing");
  }
  GHashTable *tables = known_tables(facts);
  MOAT_EACH (row, rows) {
    char *kind = g_strchug((char *)(*row)[0]);
    cut_last(kind, " (children ");
    cut_last(kind, " (alias ");
    char *detail = kind + strcspn(kind, " ");
    if (*detail) {
      *detail++ = '\0';
    }
    if (row == rows.items) {
      check_statement(facts, kind, detail);
    } else if (strcmp(kind, "Function") == 0 && moat_ch_function_is_forbidden(detail) &&
               strcmp(detail, "viewExplain") != 0) { /* its own spelling of (EXPLAIN …) */
      moat_facts_call(facts, detail, MOAT_FUNCTION_FORBIDDEN);
    } else if (strcmp(kind, "TableIdentifier") == 0 && !g_hash_table_contains(tables, detail)) {
      disagree(facts, "the table", detail);
    } else if (strcmp(kind, "AlterCommand") == 0 && facts->class == MOAT_CLASS_WRITE &&
               !moat_ch_listed(additions, detail)) {
      moat_facts_raise(facts, MOAT_CLASS_DESTRUCTIVE, "so the server's parser says");
    }
  }
  return true;
}
