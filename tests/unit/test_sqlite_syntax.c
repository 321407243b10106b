/* What the SQLite parser takes, and how it classes it without a catalog. */
#include "base/limits.h"
#include "sql/sqlite/sqlite.h"
#include "support/suite.h"

#include <sqlite3.h>
#include <string.h>

static moat_facts parse(const char *sql) {
  moat_facts facts = {.arena = moat_test_arena};
  moat_dialect_parse(&moat_sqlite_dialect, sql, strlen(sql), &facts);
  return facts;
}

static const char *verdict_of(const char *sql) {
  moat_facts facts = parse(sql);
  return facts.rule ? facts.rule : moat_class_name(facts.class);
}

#define READ "read"
#define WRITE "write"
#define DESTRUCTIVE "destructive"
#define SYNTAX MOAT_RULE_SYNTAX
#define MULTIPLE MOAT_RULE_MULTIPLE
#define FORBIDDEN MOAT_RULE_STATEMENT

static const struct {
  const char *sql, *verdict;
} verdicts[] = {
    /* Tokens. */
    {"", SYNTAX},
    {" ; -- nothing", SYNTAX},
    {";; SELECT 1 ;; /* open", READ},
    {"\xEF\xBB\xBFSELECT\f1 \xEF\xBB\xBF+ \v2\r\n", READ},
    {"SELECT\v1", SYNTAX},
    {"SELECT\xC2\xA0"
     "1",
     SYNTAX},
    {"SELECT 1 -- \r; DELETE FROM t", READ},
    {"SELECT 1 -- \n; DELETE FROM t", MULTIPLE},
    {"SELECT 1 /*/; DELETE FROM t", READ},
    {"SELECT 1 /* /* */; DELETE FROM t */", MULTIPLE},
    {"SELECT 1 /*", SYNTAX},
    {"SELECT '\\'; DELETE FROM t --'", MULTIPLE},
    {"SELECT 'a'';', \"a\"\";\", `a``;`, [a;], \"\"", READ},
    {"SELECT [a]]", SYNTAX},
    {"SELECT 'open", SYNTAX},
    {"SELECT $a(';--) ; DELETE FROM t --')", SYNTAX},
    {"SELECT :a::b(x), @a, #a, $::a, ?1a, ?", READ},
    {"SELECT #1", SYNTAX},
    {"SELECT #4::b(c)", SYNTAX},
    {"SELECT 1a", SYNTAX},
    {"SELECT 1e", SYNTAX},
    {"SELECT x'4'", SYNTAX},
    {"SELECT 1.e1, 1'a', 'a' 'b', x'41''42', 0x1g, a$b", READ},
    {"SELECT 1_000, 0x1_F, 1_0.0_1e0_1", READ},
    {"SELECT 1__0", SYNTAX},
    {"SELECT 1_", SYNTAX},
    {"SELECT 1; 'open", MULTIPLE},

    /* Names and keywords. */
    {"SELECT key, end, replace, with, pragma, 't'.'a', \"abs\"(1), [abs](1), left(a) FROM t", READ},
    {"SELECT returning FROM t", SYNTAX},
    {"SELECT nothing FROM t", SYNTAX},
    {"SELECT count(*) over, count(*) filter, 1 window, 1 AS left", READ},
    {"SELECT 1 left", SYNTAX},
    {"SELECT count(*) FILTER (WHERE 1) OVER over FROM t WINDOW over AS (ROWS 1 PRECEDING)", READ},
    {"SELECT count(ORDER BY a), group_concat(DISTINCT a ORDER BY b) FROM t", READ},
    {"SELECT median(a) WITHIN GROUP (ORDER BY a) FROM t", SYNTAX},

    /* Queries. */
    {"SELECT 1 IN t, 1 IN pragma_user_version(), 1 IN (), 1 NOT NULL, CAST(1 AS)", READ},
    {"SELECT * FROM t OUTER LEFT NATURAL JOIN u, v USING (a), ((t) JOIN (u))", READ},
    {"VALUES (1), (2)", READ},
    {"(SELECT 1)", SYNTAX},
    {"VALUES (1) LIMIT 1", SYNTAX},
    {"SELECT main.t.* FROM t", SYNTAX},
    {"SELECT 1 BETWEEN 2 OR 3 AND 4", SYNTAX},
    {"SELECT load_extension('x')", MOAT_RULE_FUNCTION},
    {"SELECT 1 ORDER BY [FTS3_TOKENIZER]('x')", MOAT_RULE_FUNCTION},
    {"SELECT 1 IN main.pragma_optimize", MOAT_RULE_FUNCTION},
    {"SELECT * FROM pragma_of_the_future(1)", MOAT_RULE_FUNCTION},
    {"SELECT * FROM pragma_notes, bytecode", READ},
    {"SELECT * FROM bytecode('SELECT 1')", MOAT_RULE_FUNCTION},
    {"SELECT * FROM sqlite_dbpage", MOAT_RULE_SYSTEM_TABLE},
    {"WITH pragma_optimize AS (SELECT 1) SELECT * FROM pragma_optimize", READ},

    /* Changes of rows. */
    {"INSERT INTO t DEFAULT VALUES RETURNING *", WRITE},
    {"INSERT INTO t SELECT * FROM u ON CONFLICT DO NOTHING", SYNTAX},
    {"INSERT INTO t VALUES (1) ON CONFLICT (a) DO NOTHING ON CONFLICT DO UPDATE SET a = 1", WRITE},
    {"INSERT INTO t VALUES (1) ON CONFLICT DO NOTHING ON CONFLICT DO NOTHING", SYNTAX},
    {"INSERT INTO status (status) VALUES ('new')", WRITE},
    {"INSERT INTO f (f) VALUES ('delete-all')", DESTRUCTIVE},
    {"REPLACE INTO t VALUES (1)", DESTRUCTIVE},
    {"UPDATE OR REPLACE t SET a = 1 WHERE id = 1", DESTRUCTIVE},
    {"UPDATE t SET a == 1, (b, c) = (1, 2) WHERE id = 1 RETURNING a ORDER BY a LIMIT 1", WRITE},
    {"UPDATE t SET a = 1 WHERE EXISTS (SELECT 1 FROM u WHERE u.id = t.id)", WRITE},
    {"UPDATE t SET a = a", DESTRUCTIVE},
    {"UPDATE t SET a = a WHERE 1 = 1 OR TRUE", DESTRUCTIVE},
    {"UPDATE t SET a = 1 FROM u WHERE u.id = 1", DESTRUCTIVE},
    {"WITH t AS (SELECT 1) DELETE FROM 't' WHERE 0", DESTRUCTIVE},
    {"DELETE FROM t x", SYNTAX},
    {"UPDATE SQLITE_MASTER SET sql = '' WHERE name = 't'", MOAT_RULE_SYSTEM_TABLE},

    /* The schema. */
    {"CREATE TABLE t (a, b, UNIQUE (a) CHECK (b)) WITHOUT ROWID, STRICT", WRITE},
    {"CREATE TABLE t (a DEFAULT (load_extension('x')))", MOAT_RULE_FUNCTION},
    {"CREATE TEMP VIEW v AS SELECT 1", FORBIDDEN},
    {"CREATE TABLE \"Temp\".t (a)", FORBIDDEN},
    {"CREATE VIEW v AS SELECT * FROM pragma_optimize", MOAT_RULE_FUNCTION},
    {"CREATE VIRTUAL TABLE f USING fts4(a; b, (c; d))", WRITE},
    {"CREATE VIRTUAL TABLE f USING fts4(a; DELETE FROM t", SYNTAX},
    {"CREATE VIRTUAL TABLE f USING fts4(a, COMPRESS='load_extension')", MOAT_RULE_FUNCTION},
    {"CREATE VIRTUAL TABLE f USING csv(filename=x)", FORBIDDEN},
    {"CREATE TRIGGER g INSERT ON t BEGIN UPDATE u AS x SET a = RAISE(ABORT, 'a' || 1); END",
     DESTRUCTIVE},
    {"CREATE TRIGGER g INSERT ON t BEGIN SELECT 1; END; DROP TABLE t", MULTIPLE},
    {"CREATE TRIGGER g INSERT ON t BEGIN SELECT 1;", SYNTAX},
    {"ALTER TABLE t ADD c", WRITE},
    {"ALTER TABLE t ADD CONSTRAINT n CHECK (a) ON CONFLICT FAIL", WRITE},
    {"ALTER TABLE t ALTER c SET NOT NULL", WRITE},
    {"ALTER TABLE t ALTER COLUMN c DROP NOT NULL", DESTRUCTIVE},
    {"ALTER TABLE t DROP CONSTRAINT n", DESTRUCTIVE},
    {"ALTER TABLE t RENAME a TO b", DESTRUCTIVE},
    {"DROP TRIGGER IF EXISTS nope", DESTRUCTIVE},
    {"ANALYZE", WRITE},
    {"REINDEX EXPRESSIONS", WRITE},

    /* The rest. */
    {"PRAGMA main.TABLE_INFO = t", READ},
    {"PRAGMA journal_mode", READ},
    {"PRAGMA user_version(-5)", FORBIDDEN},
    {"PRAGMA optimize", FORBIDDEN},
    {"PRAGMA writable_schema = ON garbage", SYNTAX},
    {"EXPLAIN QUERY PLAN DELETE FROM t", READ},
    {"EXPLAIN PRAGMA table_info(t)", FORBIDDEN},
    {"EXPLAIN VACUUM", FORBIDDEN},
    {"ATTACH 'a' || 'b' AS x", FORBIDDEN},
    {"END TRANSACTION", FORBIDDEN},
};

START_TEST(classes_statements) {
  for (size_t i = 0; i < G_N_ELEMENTS(verdicts); i++) {
    const char *verdict = verdict_of(verdicts[i].sql);
    ck_assert_msg(strcmp(verdict, verdicts[i].verdict) == 0, "%s: %s", verdicts[i].sql, verdict);
  }
}
END_TEST

START_TEST(says_where_the_syntax_breaks) {
  ck_assert_str_eq(parse("SELECT a,\n  FROM t").refusal,
                   "syntax error at line 2, column 3, near \"FROM t\"");
  ck_assert(strstr(parse("SELECT 'a").refusal, "never closed"));
}
END_TEST

START_TEST(outlines_the_statement) {
  moat_facts facts = parse("; /* a */ ALTER TABLE x.[a b] RENAME TO \"c\"\"d\" /* b */ ;");
  const moat_sqlite_outline *outline = moat_sqlite_outline_of(&facts);
  ck_assert(facts.start == 10 && facts.end == 46 && facts.changes_schema);
  ck_assert_int_eq(outline->verb, MOAT_SQLITE_RENAME_TABLE);
  ck_assert_str_eq(outline->database, "x");
  ck_assert_str_eq(outline->name, "a b");
  ck_assert_str_eq(outline->detail, "c\"d");

  facts = parse("SELECT \"a\", t.\"b\" AS \"c\" FROM \"t\" UNION SELECT 1, 2 ORDER BY 1");
  outline = moat_sqlite_outline_of(&facts);
  ck_assert(facts.ordered && outline->ambiguous_quotes.count == 1);
  ck_assert(outline->ambiguous_quotes.items->start == 7);
  ck_assert(!parse("SELECT * FROM (SELECT 1 ORDER BY 1)").ordered);
  ck_assert(!parse("EXPLAIN DROP TABLE t").changes_schema);
}
END_TEST

static const struct {
  const char *head, *open, *middle, *close;
  int deepest_in_debian;
} nestings[] = {
    {"SELECT ", "(", "1", ")", 93},
    {"SELECT ", "- ", "1", "", 100},
    {"SELECT ", "abs(", "1", ")", 100},
    {"SELECT ", "CASE WHEN 1 THEN ", "1", " END", 100},
    {"SELECT * FROM ", "(SELECT * FROM ", "t", ")", 100},
    {"SELECT * FROM ", "t, (", "t", ")", 100},
    {"", "WITH k AS (", "SELECT 1", ") SELECT * FROM k", 100},
    {"CREATE VIRTUAL TABLE f USING fts4", "(", "", ")", 100},
};

static const char *nest(size_t index, int depth) {
  GString *sql = g_string_append(moat_arena_string(moat_test_arena), nestings[index].head);
  for (int i = -depth; i <= depth; i++) {
    g_string_append(sql, i < 0    ? nestings[index].open
                         : i == 0 ? nestings[index].middle
                                  : nestings[index].close);
  }
  return sql->str;
}

START_TEST(bounds_nesting) {
  ck_assert_ptr_null(parse(nest((size_t)_i, nestings[_i].deepest_in_debian)).rule);
  ck_assert_str_eq(verdict_of(nest((size_t)_i, 20000)), MOAT_RULE_LIMIT);
}
END_TEST

/* Each "#" in `link` is its number, and "@" the number before. */
static const struct {
  const char *head, *link, *tail;
} chains[] = {
    {"SELECT 1", "+1", " + s FROM t"},
    {"SELECT s", " COLLATE a ISNULL", " FROM t"},
    {"VALUES (1)", ",(#)", ",((SELECT s FROM t))"},
    {"SELECT 1", " UNION ALL SELECT a# FROM u#", " UNION SELECT s FROM t"},
    {"WITH k0 AS (SELECT 1)", ",k# AS (SELECT *, #, x FROM k@, k@)", " SELECT s FROM t"},
    {"SELECT s FROM u", " NATURAL JOIN u#", ", t"},
    {"SELECT s FROM u", " JOIN u# USING (a#) JOIN v# ON b#", ", t"},
    {"SELECT 1", ",1 a#", " FROM t ORDER BY s"},
};

START_TEST(walks_long_chains_to_their_end) {
  GString *sql = g_string_append(moat_arena_string(moat_test_arena), chains[_i].head);
  for (int number = 1; sql->len < MOAT_MAX_SQL_BYTES - 200; number++) {
    for (const char *c = chains[_i].link; *c; c++) {
      if (*c == '#' || *c == '@') {
        g_string_append_printf(sql, "%d", number - (*c == '@'));
      } else {
        g_string_append_c(sql, *c);
      }
    }
  }
  moat_facts facts = parse(g_string_append(sql, chains[_i].tail)->str);
  bool reported = false;
  MOAT_EACH (access, facts.accesses) {
    reported |= strcmp(access->table, "t") == 0 &&
                (access->every_column || g_strcmp0(access->column, "s") == 0);
  }
  ck_assert(facts.class == MOAT_CLASS_READ && reported);
  ck_assert_uint_lt(facts.accesses.count, sql->len);
}
END_TEST

START_TEST(knows_functions_and_pragmas) {
  ck_assert_int_eq(moat_sqlite_function_risk("->>"), MOAT_FUNCTION_SAFE);
  ck_assert_int_eq(moat_sqlite_function_risk("Optimize"), MOAT_FUNCTION_FORBIDDEN);
  ck_assert_int_eq(moat_sqlite_function_risk("rtreecheck"), MOAT_FUNCTION_UNLISTED);
  ck_assert(moat_sqlite_pragma_describes("data_version", false));
  ck_assert(!moat_sqlite_pragma_describes("foreign_keys", true));
}
END_TEST

START_TEST(allows_every_ordinary_function_of_the_linked_sqlite) {
  sqlite3 *db = NULL;
  sqlite3_stmt *names = NULL;
  sqlite3_open(":memory:", &db);
  sqlite3_prepare_v2(db, "SELECT name FROM pragma_function_list WHERE name <> 'rtreecheck'", -1,
                     &names, NULL);
  int count = 0;
  for (; sqlite3_step(names) == SQLITE_ROW; count++) {
    const char *name = (const char *)sqlite3_column_text(names, 0);
    bool for_debugging = g_str_has_suffix(name, "_debug");
    ck_assert_msg(for_debugging || moat_sqlite_function_risk(name) != MOAT_FUNCTION_UNLISTED, "%s",
                  name);
  }
  ck_assert_int_gt(count, 100);
  sqlite3_finalize(names);
  sqlite3_close(db);
}
END_TEST

void moat_test_cases(TCase *cases) {
  tcase_add_test(cases, allows_every_ordinary_function_of_the_linked_sqlite);
  tcase_add_test(cases, classes_statements);
  tcase_add_test(cases, says_where_the_syntax_breaks);
  tcase_add_test(cases, outlines_the_statement);
  moat_test_add_table(cases, bounds_nesting, nestings);
  moat_test_add_table(cases, walks_long_chains_to_their_end, chains);
  tcase_add_test(cases, knows_functions_and_pragmas);
}
