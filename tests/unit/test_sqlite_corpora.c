/* The parser beside the linked SQLite, on public statements. They are prepared and never run. */
#include "base/json.h"
#include "support/referee.h"
#include "support/suite.h"

#include <string.h>

/* The lines of a corpus, or NULL if it is absent. */
static GPtrArray *read_corpus(const char *name) {
  const char *path = moat_test_shared(name, "a corpus");
  g_autofree char *text = NULL;
  if (!path) {
    return NULL;
  }
  ck_assert(g_file_get_contents(path, &text, NULL, NULL));
  GPtrArray *lines = g_ptr_array_new();
  moat_error error = {.arena = moat_test_arena};
  for (char *line = text, *end; (end = strchr(line, '\n')); line = end + 1) {
    g_ptr_array_add(lines, moat_json_parse(line, (size_t)(end - line), &error));
  }
  ck_assert_msg(!error.kind && lines->len > 10000, "%s", error.message);
  return lines;
}

static sqlite3 *open_database(const char *script) {
  sqlite3 *db = NULL;
  sqlite3_open(":memory:", &db);
  ck_assert_msg(sqlite3_exec(db, script, NULL, NULL, NULL) == SQLITE_OK, "%s", sqlite3_errmsg(db));
  return db;
}

START_TEST(agrees_with_sqlite_on_its_own_tests) {
  g_autoptr(GPtrArray) lines = read_corpus("corpora/sqlite_suite.jsonl");
  moat_referee *referee = moat_referee_new(
      moat_test_arena, open_database("CREATE TABLE t1 (a, b, c, x); CREATE TABLE t2 (a, b, d, y)"));
  referee->single_errors = true;
  GString *objections = moat_arena_string(moat_test_arena);
  for (guint i = 0; lines && i < lines->len; i++) {
    moat_arena *arena = moat_arena_new();
    const char *sql = moat_json_get_string(lines->pdata[i], "sql");
    const char *objection = moat_referee_objection(referee, arena, sql, strlen(sql));
    if (objection) {
      g_string_append_printf(objections, "%s: %.200s\n", objection, sql);
    }
    moat_arena_free(arena);
  }
  ck_assert_msg(objections->len == 0, "%.3000s", objections->str);
}
END_TEST

static moat_referee *referee_of(GHashTable *referees, const char *name) {
  moat_referee *referee = g_hash_table_lookup(referees, name);
  if (!referee) {
    g_autofree char *script = NULL;
    const char *file = moat_arena_printf(moat_test_arena, "corpora/schemas/%s.sql", name);
    ck_assert(g_file_get_contents(moat_test_shared(file, "a schema"), &script, NULL, NULL));
    referee = moat_referee_new(moat_test_arena, open_database(script));
    g_hash_table_insert(referees, (char *)name, referee);
  }
  return referee;
}

START_TEST(reads_exactly_what_sqlite_reports_of_analytical_queries) {
  g_autoptr(GPtrArray) lines = read_corpus("corpora/text2sql.jsonl");
  GHashTable *referees = moat_arena_table(moat_test_arena, g_str_hash, g_str_equal);
  GString *objections = moat_arena_string(moat_test_arena);
  for (guint i = 0; lines && i < lines->len; i++) {
    moat_facts facts = {.arena = moat_arena_new()};
    const char *sql = moat_json_get_string(lines->pdata[i], "sql");
    moat_referee *referee = referee_of(referees, moat_json_get_string(lines->pdata[i], "db"));
    /* SQLite does not report the columns that USING compares. */
    referee->exact = !strstr(sql, "USING");
    moat_dialect_parse(&moat_sqlite_dialect, sql, strlen(sql), &facts);
    const char *objection = facts.class == MOAT_CLASS_READ
                                ? moat_referee_objection(referee, facts.arena, sql, strlen(sql))
                                : facts.why;
    if (objection) {
      g_string_append_printf(objections, "%s: %.400s\n", objection, sql);
    }
    moat_arena_free(facts.arena);
  }
  ck_assert_msg(objections->len == 0, "%.3000s", objections->str);
}
END_TEST

void moat_test_cases(TCase *cases) {
  tcase_add_test(cases, agrees_with_sqlite_on_its_own_tests);
  tcase_add_test(cases, reads_exactly_what_sqlite_reports_of_analytical_queries);
}
