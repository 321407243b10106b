/* The walker misses nothing that a plain search of PostgreSQL's parse tree finds, and binding only
 * tightens its verdict. Nothing is run. */
#include "base/json.h"
#include "support/generator.h"
#include "support/postgres_names.h"

/* Whether a member `key` stands anywhere in the tree, with the string `value` unless that is NULL.
 */
static bool holds(const cJSON *node, const char *key, const char *value) {
  if (g_strcmp0(node->string, key) == 0 && (!value || g_strcmp0(node->valuestring, value) == 0)) {
    return true;
  }
  for (const cJSON *child = node->child; child; child = child->next) {
    if (holds(child, key, value)) {
      return true;
    }
  }
  return false;
}

static bool calls(const cJSON *node, const char *function) {
  const cJSON *names = moat_json_get(node, "funcname");
  const cJSON *last = cJSON_GetArrayItem(names, cJSON_GetArraySize(names) - 1);
  bool found = last && holds(last, "sval", function);
  for (const cJSON *child = node->child; child && !found; child = child->next) {
    found = calls(child, function);
  }
  return found;
}

static bool accesses(const moat_facts *facts, const char *table) {
  MOAT_EACH (access, facts->accesses) {
    if (g_strcmp0(access->table, table) == 0) {
      return true;
    }
  }
  return moat_pg_outline_of(facts)->system_reads.count > 0;
}

static void check(const moat_facts *facts, const char *sql) {
  const cJSON *tree = moat_pg_outline_of(facts)->statement;
  bool runs = !moat_pg_outline_of(facts)->explains;
  moat_fuzz_require(!calls(tree, "pg_read_file"), "a forbidden call passed: %s", sql);
  moat_fuzz_require(!runs || !holds(tree, "DeleteStmt", NULL) ||
                        facts->class == MOAT_CLASS_DESTRUCTIVE,
                    "a DELETE is not destructive: %s", sql);
  for (const char *const *write =
           MOAT_PG_LIST("InsertStmt", "UpdateStmt", "MergeStmt", "intoClause", "lockingClause");
       runs && *write; write++) {
    moat_fuzz_require(!holds(tree, *write, NULL) || facts->class > MOAT_CLASS_READ,
                      "a write is taken for a read: %s", sql);
  }
  moat_fuzz_require(!holds(tree, "relname", "t") || holds(tree, "ctename", "t") ||
                        holds(tree, "lockedRels", NULL) || accesses(facts, "t"),
                    "a table is not reported: %s", sql);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  moat_arena *arena = moat_arena_new();
  const GString *text = moat_fuzz_text(arena, "pg statement", data, size);
  moat_facts facts = {arena};
  const char *sql = moat_dialect_parse(&moat_postgres_dialect, text->str, text->len, &facts);
  moat_fuzz_require(facts.class != MOAT_CLASS_UNKNOWN, "no class: %s", sql);
  if (!facts.rule) {
    check(&facts, sql);
    moat_fuzz_require(facts.start < facts.end && facts.end <= text->len, "a bad span: %s", sql);
    moat_facts span = {arena};
    moat_dialect_parse(&moat_postgres_dialect, sql + facts.start, facts.end - facts.start, &span);
    moat_fuzz_require(span.class == facts.class && !span.rule, "the span differs: %s", sql);
    const moat_pg_names names =
        moat_fuzz_postgres_names(arena, MOAT_PG_LIST("t", "u"), MOAT_PG_LIST("a", "s"));
    moat_pg_bind(&facts, &names);
    moat_fuzz_require(facts.class >= span.class, "binding lowered the class: %s", sql);
  }
  if (!facts.rule) {
    check(&facts, sql);
  }
  moat_arena_free(arena);
  return 0;
}
