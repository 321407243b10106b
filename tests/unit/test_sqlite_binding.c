/* The accesses of SQLite statements, and what is traced from a stored schema. */
#include "support/referee.h"
#include "support/suite.h"
#include "support/world.h"

#include <string.h>

static const char more_schema[] =
    "ATTACH ':memory:' AS aux; CREATE TABLE aux.t (x, s); CREATE VIEW aux.own AS SELECT s FROM t;"
    "CREATE TABLE dup (\"a:1\", column1, z); CREATE TABLE bytecode (a);"
    "CREATE VIEW names AS SELECT name FROM sqlite_master;"
    "CREATE VIEW acts AS SELECT * FROM pragma_optimize;"
    "CREATE TABLE x_content (a, b); CREATE VIRTUAL TABLE x USING fts5(a, CONT = 'x_content');"
    "CREATE VIRTUAL TABLE terms USING fts4aux(f4); CREATE VIRTUAL TABLE pages USING DbStat;"
    "CREATE TABLE lenient (a NOT NULL ON CONFLICT REPLACE DEFAULT 1);"
    "CREATE TRIGGER guards AFTER INSERT ON h BEGIN INSERT INTO e VALUES (RAISE(IGNORE) + new.a); "
    "END";

static const moat_referee *open_schema(void) {
  sqlite3 *db = moat_fuzz_database("");
  ck_assert_msg(sqlite3_exec(db, more_schema, NULL, NULL, NULL) == SQLITE_OK, "%s",
                sqlite3_errmsg(db));
  return moat_referee_new(moat_test_arena, db);
}

static moat_facts facts_of(const char *sql, const moat_catalog *catalog) {
  moat_facts facts = {.arena = moat_test_arena};
  moat_dialect_parse(&moat_sqlite_dialect, sql, strlen(sql), &facts);
  moat_sqlite_bind(&facts, catalog);
  return facts;
}

static int compare_words(gconstpointer left, gconstpointer right) {
  return strcmp(*(const char *const *)left, *(const char *const *)right);
}

/* Sorted, and without repeats. A READ has no action before it, and `main` is left out. */
static const char *summary_of(const moat_facts *facts) {
  static const char *const actions[] = {
      "", "describe:", "insert:", "update:", "delete:", "create:", "alter:", "drop:"};
  g_autoptr(GPtrArray) words = g_ptr_array_new();
  MOAT_EACH (access, facts->accesses) {
    bool qualified = access->database && strcmp(access->database, "main") != 0;
    const char *column = access->every_column ? "*" : access->column;
    g_ptr_array_add(words,
                    moat_arena_printf(moat_test_arena, "%s%s%s%s%s%s", actions[access->action],
                                      qualified ? access->database : "", qualified ? "/" : "",
                                      access->table ? access->table : "", column ? "." : "",
                                      column ? column : ""));
  }
  g_ptr_array_sort(words, compare_words);
  GString *text = moat_arena_string(moat_test_arena);
  for (guint i = 0; i < words->len; i++) {
    if (i == 0 || strcmp(words->pdata[i], words->pdata[i - 1]) != 0) {
      g_string_append_printf(text, "%s%s", i ? " " : "", (char *)words->pdata[i]);
    }
  }
  return text->str;
}

typedef struct {
  const char *subject, *expected;
} example;

static void check_accesses(const example *examples, size_t count, const moat_catalog *catalog) {
  GString *wrong = moat_arena_string(moat_test_arena);
  for (size_t i = 0; i < count; i++) {
    moat_facts facts = facts_of(examples[i].subject, catalog);
    const char *found = facts.rule ? facts.rule : summary_of(&facts);
    if (strcmp(found, examples[i].expected) != 0) {
      g_string_append_printf(wrong, "\n%s: %s", examples[i].subject, found);
    }
  }
  ck_assert_msg(wrong->len == 0, "%s", wrong->str);
}

static const example guessed[] = {
    {"SELECT a, x.b FROM t x, u", "t t.a t.b u u.a"},
    {"SELECT 1 FROM t NATURAL JOIN u", "t t.* u u.*"},
    {"SELECT 1 FROM t NATURAL JOIN (SELECT 1 AS s)", "t t.s"},
    {"SELECT highlight(f, 0, '', '') FROM f", "f f.* f.f"},
    {"SELECT 1 FROM f WHERE a MATCH 's:x'", "f f.*"},
    {"SELECT a AS s, true FROM t ORDER BY s", "t t.a"},
    {"PRAGMA aux.table_info(t)", "describe:aux/t"},
    {"ANALYZE t", "alter:t"},
};

static const example bound[] = {
    {"SELECT count(*) FROM MAIN.T", "t"},
    {"SELECT B, [G], 't'.'A' FROM t, u", "t t.a t.g u u.b"},
    {"SELECT u.* FROM t JOIN u ON t.oid = u.b", "t t.id u u.* u.b"},
    {"SELECT (SELECT rowid FROM h), (SELECT rowid FROM box) FROM t", "box box.id h t"},
    {"SELECT (SELECT s FROM u) FROM t", "t u u.s"},
    {"SELECT (SELECT t.s FROM h AS t) FROM t", "h t t.s"},
    {"SELECT (SELECT main.t.s FROM (SELECT 1 s) t) FROM t", "t t.s"},
    {"SELECT aux.t.s FROM t, aux.t", "aux/t aux/t.s t"},
    {"SELECT a AS s FROM t WHERE s", "t t.a t.s"},
    {"SELECT a AS s FROM t ORDER BY s COLLATE nocase", "t t.a"},
    {"SELECT a AS s FROM t ORDER BY +s", "t t.a t.s"},
    {"SELECT 1 AS s UNION SELECT a FROM t ORDER BY s", "t t.a"},
    {"SELECT rank() OVER w FROM t WINDOW w AS (ORDER BY s)", "t t.s"},
    {"SELECT (1, 2) IN h", "h h.*"},
    {"SELECT value FROM t, json_each(s)", "t t.s"},
    {"SELECT 1 FROM bytecode", "bytecode"},

    {"SELECT s FROM t FULL JOIN (SELECT 1 s) USING (s)", "t t.s"},
    {"SELECT 1 FROM t NATURAL JOIN h", "h h.a h.id t t.a t.id"},
    {"SELECT 1 FROM (SELECT * FROM (SELECT (b), 1 s FROM u)) NATURAL JOIN t", "t t.s u u.b"},
    {"SELECT 1 FROM t NATURAL JOIN (VALUES (\"s\"))", "t t.*"},
    {"SELECT 1 FROM dup NATURAL JOIN (VALUES (1))", "dup dup.a:1 dup.column1"},
    {"SELECT 1 FROM h, (t JOIN u ON 1)", "h t t.* u u.*"},
    {"SELECT t.s FROM h, (t AS x)", "h t t.s"},

    {"WITH t AS (SELECT 1 s) SELECT s FROM t", ""},
    {"WITH t AS (SELECT 1 s) SELECT s FROM main.t", "t t.s"},
    {"SELECT (WITH t AS (SELECT 1) SELECT 1), (SELECT s FROM t)", "t t.s"},
    {"WITH k AS (SELECT s) SELECT (SELECT * FROM k) FROM t", "t t.s"},
    {"WITH x AS (SELECT 1 FROM t NATURAL JOIN y), y AS (SELECT 1 s) SELECT * FROM x", "t t.*"},
    {"WITH t AS (SELECT 1) DELETE FROM t WHERE s", "delete:t t.s"},

    {"SELECT 1 FROM f('x')", "f f.*"},
    {"SELECT rank FROM e", "e e.* e.rank"},
    {"SELECT 1 FROM t INDEXED BY t_e", "t t.a t.s"},
    {"SELECT name FROM sqlite_schema, dbstat", "describe:"},
    {"SELECT 1 FROM pragma_table_info('T')", "describe:aux/t describe:t"},
    {"SELECT 1 FROM pragma_table_info('t' || '')", "describe:"},
    {"PRAGMA index_info(t_s)", "describe:t"},
    {"PRAGMA integrity_check(u)", "describe:"},
    {"SELECT 1 FROM tables_used", MOAT_RULE_FUNCTION},

    {"INSERT INTO copy SELECT * FROM t", "insert:copy.* t t.*"},
    {"INSERT INTO t (rowid) VALUES (1) ON CONFLICT (id) DO UPDATE SET a = excluded.s WHERE g",
     "insert:t.id t.g t.id update:t.a"},
    {"REPLACE INTO t DEFAULT VALUES", "delete:t insert:t"},
    {"UPDATE t AS x SET a = b FROM u WHERE x.id RETURNING t.s", "t.id t.s u u.b update:t.a"},
    {"DELETE FROM f_data", MOAT_RULE_SYSTEM_TABLE},
    {"DELETE FROM x_content", "delete:x_content"},
    {"EXPLAIN UPDATE t SET s = a", "describe:t t.a"},

    {"CREATE TABLE z (a REFERENCES t, b REFERENCES t (s))",
     "create:z create:z.a create:z.b t t.id t.s"},
    {"CREATE VIEW aux.z AS SELECT s FROM t", "aux/t aux/t.s create:aux/z create:aux/z.s"},
    {"CREATE INDEX z ON t ('s') WHERE a", "alter:t t.a t.s"},
    {"CREATE VIRTUAL TABLE z USING fts5(s, c=t)", "create:z t t.id t.s"},
    {"CREATE TRIGGER z UPDATE OF g ON t BEGIN DELETE FROM u WHERE old.s; END",
     "alter:t delete:u t.g t.s"},
    {"ALTER TABLE t ADD c AS (s)", "alter:t create:t.c t.s"},
    {"ALTER TABLE t RENAME S TO c", "alter:t create:t.c drop:t.s"},
    {"ALTER TABLE t RENAME TO z", "alter:t create:z drop:t.*"},
    {"DROP INDEX t_s", "alter:t t.a t.s"},
    {"DROP TRIGGER log_in", "alter:log c.id log.a"},
    {"ANALYZE aux", "alter:aux/t"},
    {"REINDEX t_a", "alter:t"},
};

START_TEST(guesses_without_a_catalog) {
  check_accesses(guessed, G_N_ELEMENTS(guessed), NULL);
}
END_TEST

START_TEST(binds_names) {
  check_accesses(bound, G_N_ELEMENTS(bound), open_schema()->catalog);
}
END_TEST

static const char *unknown_name(const char *sql, const moat_catalog *catalog) {
  moat_facts facts = facts_of(sql, catalog);
  return moat_sqlite_outline_of(&facts)->unknown_quoted_name;
}

START_TEST(learns_more_from_the_catalog) {
  const moat_catalog *catalog = open_schema()->catalog;
  ck_assert(facts_of("INSERT INTO r VALUES (1, 1)", catalog).may_replace);
  ck_assert(!facts_of("INSERT OR IGNORE INTO r VALUES (1, 1)", catalog).may_replace);
  ck_assert(!facts_of("INSERT INTO lenient VALUES (1)", catalog).may_replace);
  ck_assert_int_eq(facts_of("INSERT INTO e (e, rank) VALUES ('automerge', 2)", catalog).class,
                   MOAT_CLASS_DESTRUCTIVE);
  ck_assert_int_eq(facts_of("UPDATE t SET a = 1 WHERE (SELECT b FROM u)", catalog).class,
                   MOAT_CLASS_DESTRUCTIVE);
  ck_assert_pstr_eq(unknown_name("CREATE VIEW z AS SELECT \"a\", \"nmae\" FROM t", catalog),
                    "nmae");
  ck_assert_pstr_eq(unknown_name("CREATE VIEW z AS WITH k AS (SELECT \"x\") SELECT 1", catalog),
                    "x");
  ck_assert_ptr_null(unknown_name("CREATE VIEW z AS SELECT 1 x FROM t WHERE \"x\"", catalog));
}
END_TEST

static const char *sources_of(const moat_sources *sources) {
  moat_facts facts = {.arena = moat_test_arena};
  moat_facts_read_sources(&facts, sources, NULL, false);
  return summary_of(&facts);
}

static const example traced[] = {
    {"j", "t t.s"},         {"own", "aux/t aux/t.s"}, {"names", "describe:"},
    {"pages", "describe:"}, {"e", "e.* h.a"},         {"f", "f.* t t.a t.id t.s"},
    {"fv", "f.*"},          {"terms", "f4.*"},        {"f_data", "f.*"},
    {"box_node", "box.*"},  {"x_content", ""},        {"x", "x.* x_content x_content.a"},
};

START_TEST(traces_stored_sql) {
  const moat_catalog *catalog = open_schema()->catalog;
  for (size_t i = 0; i < G_N_ELEMENTS(traced); i++) {
    ck_assert_str_eq(sources_of(&moat_catalog_table(catalog, NULL, traced[i].subject)->sources),
                     traced[i].expected);
  }
  const moat_table *t = moat_catalog_table(catalog, NULL, "t");
  const moat_trigger *on_log = moat_catalog_table(catalog, NULL, "log")->triggers.items;
  ck_assert_str_eq(sources_of(&moat_catalog_column(catalog, t, "g")->sources), "t.s");
  ck_assert_str_eq(sources_of(&on_log[0].targets), "c");
  ck_assert(t->triggers.items[0].upkeep && !on_log[0].upkeep);
  ck_assert(!moat_catalog_table(catalog, NULL, "h")->triggers.items[0].upkeep);
  ck_assert(!on_log[0].replaces && on_log[1].replaces);
  ck_assert(moat_catalog_table(catalog, NULL, "acts")->unsafe && !t->unsafe);
  ck_assert_str_eq(moat_catalog_table(catalog, NULL, "f_data")->owner, "f");
  ck_assert_str_eq(moat_catalog_table(catalog, NULL, "pages")->module, "dbstat");
}
END_TEST

START_TEST(distrusts_stored_sql_that_it_cannot_judge) {
  static const char *const texts[] = {"CREATE VIEW z AS SELEC 1", "SELECT 1", NULL,
                                      "CREATE VIRTUAL TABLE z USING sqlite_dbpage"};
  for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
    moat_catalog *catalog = moat_catalog_new(true);
    moat_catalog_add_database(catalog, "main");
    moat_table *table = moat_catalog_add_table(catalog, "main", "z");
    table->kind = MOAT_TABLE_VIRTUAL;
    table->sql = texts[i];
    moat_sqlite_trace(catalog);
    ck_assert_ptr_nonnull(table->unsafe);
    moat_catalog_free(catalog);
  }
}
END_TEST

static const struct {
  const char *table, *id, *expected;
  bool scans;
} samples[] = {
    {"(id INTEGER PRIMARY KEY)", "n",
     "count(*) = 100 AND abs(avg(id) - 5000) < 100 AND "
     "count(DISTINCT id % 10) = 10"},
    {"(id INTEGER PRIMARY KEY)", "iif(n = 1, -9e18, iif(n = 2, 9e18, n))", "count(*) = 100"},
    {"(id PRIMARY KEY) WITHOUT ROWID", "n", "count(*) BETWEEN 30 AND 200 AND max(id) > 5000", true},
};

START_TEST(samples_across_the_table) {
  sqlite3 *db = NULL;
  sqlite3_open(":memory:", &db);
  sqlite3_exec(db,
               moat_arena_printf(moat_test_arena,
                                 "CREATE TABLE step %s; WITH k(n) AS (SELECT 1 UNION SELECT n + 1 "
                                 "FROM k LIMIT 10000) INSERT INTO step SELECT %s FROM k",
                                 samples[_i].table, samples[_i].id),
               NULL, NULL, NULL);
  const moat_catalog *catalog = moat_referee_new(moat_test_arena, db)->catalog;
  GString *sql = moat_arena_string(moat_test_arena);
  g_string_printf(sql, "SELECT %s FROM (SELECT id FROM step", samples[_i].expected);
  moat_sqlite_dialect.put_sample(sql, catalog->tables.items[0], 10000, 100);
  ck_assert_int_eq(facts_of(g_string_append_c(sql, ')')->str, catalog).class, MOAT_CLASS_READ);
  sqlite3_stmt *query = NULL;
  sqlite3_prepare_v2(db, sql->str, -1, &query, NULL);
  ck_assert(sqlite3_step(query) == SQLITE_ROW && sqlite3_column_int(query, 0));
  ck_assert(samples[_i].scans ||
            sqlite3_stmt_status(query, SQLITE_STMTSTATUS_FULLSCAN_STEP, 0) < 500);
  sqlite3_finalize(query);
}
END_TEST

void moat_test_cases(TCase *cases) {
  tcase_add_test(cases, guesses_without_a_catalog);
  tcase_add_test(cases, binds_names);
  tcase_add_test(cases, learns_more_from_the_catalog);
  tcase_add_test(cases, traces_stored_sql);
  tcase_add_test(cases, distrusts_stored_sql_that_it_cannot_judge);
  moat_test_add_table(cases, samples_across_the_table, samples);
}
