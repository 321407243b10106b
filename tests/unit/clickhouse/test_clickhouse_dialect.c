#include "sql/clickhouse/clickhouse.h"
#include "support/suite.h"

#include <string.h>

static moat_facts parse(const char *sql) {
  moat_facts facts = {.arena = moat_test_arena};
  moat_dialect_parse(&moat_clickhouse_dialect, sql, strlen(sql), &facts);
  return facts;
}

/* The class, or the rule that refuses it in every mode. */
static const struct {
  const char *verdict, *sql;
} verdicts[] = {
    {"read", "\xEF\xBB\xBF select 1;;\r\n"},
    {"read", "SELECT 'a;b', \"c;\", `d;`, $$;$$, $t$ $$; $t$, ‘;’, x'3b' -- ; DROP TABLE t"},
    {"read", "/* a /* nested */ ; */ SELECT 1 # ; x\n// ; y\n#! ; z"},
    {"read", "SELECT 'it''s \\' ; \\\\', 1_000, 0x1p-2, 1e-3, t.1.2, 1day FROM 2x.3y"},
    {"read", "SELECT from, to, end, interval, format, settings, table, file, url FROM t"},
    {"read", "SELECT count() rows, max(a) key FROM t JOIN u ON cluster = t.from GROUP BY ALL"},
    {"read", "SELECT a step FROM t ORDER BY step WITH FILL STEP 2"},
    {"read", "WITH totals AS (SELECT 1) SELECT * FROM totals GROUP BY 1 WITH TOTALS"},
    {"read", "SELECT a OR replace(b, 'x', 'y') != '' ? 1 : 2, INTERVAL a + 1 DAY + now()"},
    {"read", "SELECT * EXCEPT (a) REPLACE (b + 1 AS b) APPLY sum FROM t EXCEPT (SELECT 1)"},
    {"read", "SELECT sum(a) FILTER (WHERE b) OVER (w ROWS 2 PRECEDING) FROM t WINDOW w AS ()"},
    {"read", "SELECT TRIM(BOTH 'x' FROM a), EXTRACT(DAY FROM d), CAST(a AS Map(String, Int8))"},
    {"read", "SELECT j.a.:Int64, j.^b, j.c[], {p:Array(String)} FROM t FINAL SAMPLE 1/10"},
    {"read", "FROM t SELECT a ORDER BY a DESC NULLS LAST WITH FILL FROM 1 TO 9 LIMIT 1 BY a"},
    {"read", "SELECT 1 ORDER BY 1 OFFSET 1 ROW FETCH FIRST 3 ROWS ONLY"},
    {"read", "SHOW TABLES FROM d NOT LIKE 'a%' LIMIT 1"},
    {"read", "DESC t FORMAT JSON"},
    {"read", "EXISTS t"},
    {"read", "EXISTS DATABASE d"},
    {"read", "SELECT 1 SETTINGS max_threads = -1"},
    {"read", "EXPLAIN AST DROP TABLE t"},

    {"write", "INSERT INTO t (a) VALUES (1) (2), -- note\n (now()),"},
    {"write", "INSERT INTO t FORMAT CSV it's; DROP TABLE t"},
    {"write", "WITH a AS (SELECT 1) INSERT INTO t SELECT * FROM a"},
    {"write", "CREATE TABLE t (d Date CODEC(ZSTD) NOT NULL) ORDER BY d TTL d + INTERVAL 1 DAY"},
    {"write", "CREATE MATERIALIZED VIEW v REFRESH EVERY 1 HOUR APPEND TO t AS SELECT 1"},
    {"write", "CREATE DATABASE d ON CLUSTER c"},
    {"write", "CREATE INDEX i ON t (a) TYPE minmax"},
    {"write", "ALTER TABLE t ADD COLUMN `drop` String DEFAULT 'delete' AFTER n.a"},
    {"write", "OPTIMIZE TABLE t PARTITION 1 FINAL"},

    {"destructive", "DROP TABLE IF EXISTS t, u SYNC"},
    {"destructive", "TRUNCATE t"},
    {"destructive", "TRUNCATE ALL TABLES FROM d LIKE 'a%'"},
    {"destructive", "DROP INDEX i ON t"},
    {"destructive", "RENAME DATABASE d TO e"},
    {"destructive", "ALTER TABLE v MODIFY QUERY SELECT 1"},
    {"destructive", "DELETE FROM t WHERE a = 1"},
    {"destructive", "UPDATE t SET a = 1 WHERE b = 2"},
    {"destructive", "DETACH TABLE t"},
    {"destructive", "RENAME TABLE t TO u"},
    {"destructive", "EXCHANGE TABLES t AND u"},
    {"destructive", "CREATE OR /**/ REPLACE VIEW v AS SELECT 1"},
    {"destructive", "REPLACE TABLE t (a Int8) ORDER BY a"},
    {"destructive", "CREATE MATERIALIZED VIEW v REFRESH EVERY 1 HOUR TO t AS SELECT 1"},
    {"destructive", "OPTIMIZE TABLE t FINAL DEDUPLICATE BY a"},
    {"destructive", "ALTER TABLE t DROP COLUMN name"},
    {"destructive", "ALTER TABLE t ADD COLUMN a Int8, DELETE WHERE 1"},
    {"destructive", "ALTER TABLE t ADD STATISTICS a, b TYPE uniq, CLEAR COLUMN a"},
    {"destructive", "ALTER TABLE t (ADD COLUMN a Int8), (UPDATE a = 1 IN PARTITION 2 WHERE 1)"},
    {"destructive", "ALTER TABLE t ADD COLUMN a Int8 TTL d"},
    {"destructive", "ALTER TABLE t MODIFY TTL d + INTERVAL 1 DAY"},
    {"destructive", "ALTER TABLE t MATERIALIZE TTL"},
    {"destructive", "ALTER TABLE t MOVE PARTITION ID '1' TO TABLE u"},
    {"destructive", "EXPLAIN ANALYZE DELETE FROM t WHERE 1"},

    {"syntax", ""},
    {"syntax", "SELEC 1"},
    {"syntax", "SELECT (1"},
    {"syntax", "SELECT * FROM"},
    {"syntax", "SELECT 1 /* /* */"},
    {"syntax", "SELECT 'a\\'"},
    {"syntax", "SELECT $a$ x"},
    {"syntax", "SELECT 1 #x"},
    {"syntax", "SELECT 1e--\n1"},
    {"syntax", "INSERT INTO t VALUES ('\\x4', ', file(1)) -- ')"},
    {"syntax", "SELECT * FROM 'data.csv'"},
    {"syntax", "SELECT * FROM {t:Identifier}"},
    {"syntax", "INSERT INTO t FROM INFILE 'x'"},
    {"syntax", "INSERT INTO t SELECT 1 PARALLEL WITH DROP TABLE t"},
    {"multiple-statements", "SELECT '\\\\'; DROP TABLE t --'"},
    {"multiple-statements", "INSERT INTO t VALUES (1); DROP TABLE t"},

    {"forbidden-statement", "SYSTEM SHUTDOWN"},
    {"forbidden-statement", "SET readonly = 0"},
    {"forbidden-statement", "KILL QUERY WHERE 1"},
    {"forbidden-statement", "CREATE OR REPLACE ROLE r"},
    {"forbidden-statement", "CREATE TEMPORARY TABLE t (a Int8)"},
    {"forbidden-statement", "SELECT 1 INTO OUTFILE 'x'"},
    {"forbidden-statement", "SELECT 1 FORMAT CSV SETTINGS readonly = 0"},
    {"forbidden-statement", "SELECT * FROM view(SELECT 1 SETTINGS final = 1, `log_queries` = 0)"},
    {"forbidden-statement", "SELECT 1 SETTINGS `optimize_a&readonly` = 0"},
    {"forbidden-statement", "CREATE TABLE t (a Int8) ORDER BY a SETTINGS disk = 'd'"},
    {"forbidden-statement", "CREATE TABLE t (a Int8) ORDER BY a SETTINGS final = disk(a = 1)"},
    {"forbidden-statement", "CREATE DICTIONARY d (k UInt64) SOURCE(NULL()) SETTINGS(readonly = 0)"},
    {"forbidden-statement", "SELECT * FROM t SETTINGS additional_table_filters = {'t': '0'}"},
    {"forbidden-statement", "CREATE VIEW v DEFINER = admin AS SELECT 1"},
    {"forbidden-statement", "INSERT INTO t FORMAT Protobuf x"},
    {"forbidden-statement", "INSERT INTO FUNCTION null('a Int8') VALUES (1)"},
    {"forbidden-function", "SELECT `fil\\x65`('x')"},
    {"forbidden-function", "SELECT arrayMap((file), ['x'])"},
    {"forbidden-function", "SELECT * APPLY(file) FROM t"},
    {"forbidden-function", "SELECT 1 FROM t JOIN (SELECT * FROM s3('x')) USING a"},
    {"forbidden-function", "DESCRIBE newSource('x')"},
    {"forbidden-function", "EXPLAIN SELECT * FROM url(a = 'x')"},
    {"forbidden-function", "SELECT hasColumnInTable('host', 'd', 't', 'c')"},
    {"forbidden-function", "INSERT INTO t FORMAT Values (file('x'))"},
    {"forbidden-function", "ALTER TABLE t ADD COLUMN a String ALIAS file('x')"},
    {"forbidden-function", "CREATE TABLE t (a Int8) ENGINE = URL('x', CSV)"},
    {"forbidden-function", "CREATE TABLE t AS executable('x', CSV, 'a Int8')"},
    {"forbidden-function", "CREATE TABLE t (a Int8) ENGINE = ReplicatedMergeTree('/u', 'r')"},
    {"forbidden-function", "CREATE DATABASE d ENGINE = Filesystem('x')"},
    {"forbidden-function", "CREATE DICTIONARY d (k UInt64) PRIMARY KEY k SOURCE(FILE(PATH 'x'))"},
    {"forbidden-function", "CREATE DICTIONARY d (k UInt64) SOURCE(CLICKHOUSE(HOST 'h' TABLE t))"},
    {"not-understood", "SELECT {c:Identifier} FROM t"},
    {"not-understood", "SELECT * FROM merge(concat('sys', 'tem'), '')"},
    {"not-understood", "WITH 'system' AS d SELECT * FROM merge(d, '')"},
    {"not-understood", "SELECT * FROM format(Values, '(file(''x''))')"},
    {"not-understood", "SELECT * FROM format(CSV, 'a String DEFAULT file(''x'')', '')"},
    {"not-understood", "SELECT * FROM `d.v`(a = 1)"},
    {"not-understood", "INSERT INTO t VALUES ([1 /* ]), (file(1)) */])"},
    {"not-understood", "CREATE FUNCTION f AS (g) -> arrayMap(g, ['x'])"},
    {"system-table", "SELECT 1 IN system.named_collections"},
    {"protected", "TRUNCATE system.query_log"},
    {"protected", "DROP DATABASE INFORMATION_SCHEMA"},
};

START_TEST(classes) {
  moat_facts facts = parse(verdicts[_i].sql);
  const char *verdict = facts.rule ? facts.rule : moat_class_name(facts.class);
  ck_assert_msg(strcmp(verdict, verdicts[_i].verdict) == 0, "%s: %s (%s)", verdicts[_i].sql,
                verdict, facts.why);
}
END_TEST

/* "*" is any table. */
static const struct {
  const char *tables, *sql;
} accesses[] = {
    {"a d.b c", "SELECT * FROM a, d.b ARRAY JOIN x, y GLOBAL ANY LEFT JOIN c USING x, y"},
    {"a b c", "SELECT * FROM a JOIN b USING (x), c"},
    {"a b c d.e", "SELECT (SELECT 1 FROM a), x NOT IN ((b)), globalIn(x, +c), x GLOBAL IN d.e"},
    {"a", "SELECT interval FROM a"},
    {"a b", "SELECT * FROM a AS array_ JOIN b ON 1"},
    {"a`b c\"d é", "SELECT * FROM `a``b`, \"c\\\"d\", “é”"},
    {"a", "WITH c AS (SELECT * FROM a) SELECT * FROM c WHERE x IN (SELECT * FROM c)"},
    {"a", "WITH a AS (SELECT * FROM a) SELECT * FROM a"},
    {"a", "SELECT * FROM (WITH a AS (SELECT 1) SELECT * FROM a), a"},
    {"", "WITH RECURSIVE n AS (SELECT 1 UNION ALL SELECT * FROM n) SELECT * FROM n"},
    {"a", "WITH a AS s, s AS u SELECT 1 IN u"},
    {"a", "SELECT 1 IN a AS a"},
    {"a", "SELECT (SELECT 1 AS a), 1 IN a"},
    {"", "WITH [1] AS a SELECT 1 IN a"},
    {"d.a b", "SELECT dictGet('d.a', 'v', 1), joinGet('b', 'v', 1)"},
    {"*", "SELECT dictGet(name(), 'v', 1)"},
    {"*", "SELECT * FROM merge('^a'), system.one, numbers(1)"},
    {"d.v", "SELECT * FROM d.v(a = 1)"},
    {"d.a", "SHOW FULL COLUMNS FROM a FROM d LIKE 'x'"},
    {"*", "SHOW CREATE DATABASE d"},
    {"v t a", "CREATE MATERIALIZED VIEW v TO t AS SELECT * FROM a"},
    {"t d.a", "CREATE TABLE t (x Int8) ENGINE = Buffer(d, a, 1)"},
    {"t a b", "ALTER TABLE t REPLACE PARTITION 1 FROM a, DELETE WHERE x IN b"},
};

START_TEST(tables) {
  moat_facts facts = parse(accesses[_i].sql);
  ck_assert_pstr_eq(facts.refusal, NULL);
  GString *found = moat_arena_string(moat_test_arena);
  MOAT_EACH (access, facts.accesses) {
    g_string_append_printf(found, "%s%s%s%s", found->len ? " " : "",
                           access->database ? access->database : "", access->database ? "." : "",
                           access->table ? access->table : "*");
  }
  ck_assert_str_eq(found->str, accesses[_i].tables);
}
END_TEST

START_TEST(only_the_closing_clauses_are_cut) {
  const char *sql = "SELECT * FROM (SELECT 1 ORDER BY 1 SETTINGS final = 0) -- c\n"
                    "SETTINGS max_threads = 2 FORMAT CSV SETTINGS log_comment = 'a''b';";
  moat_facts facts = parse(sql);
  const moat_ch_tree *tree = facts.tree;
  ck_assert_str_eq(sql + tree->body_end, strstr(sql, " -- c"));
  ck_assert_uint_eq(tree->settings.count, 2);
  ck_assert_str_eq(tree->settings.items[1].value, "a'b");
  ck_assert(!facts.ordered);
  ck_assert(parse("SELECT 1 ORDER BY 1 LIMIT 1").ordered);
  ck_assert(!parse("SELECT 1 UNION ALL SELECT 2 ORDER BY 1").ordered);
}
END_TEST

static const char *const with_secrets[] = {
    "ALTER USER u IDENTIFIED WITH sha256_password BY 'hunter2'",
    "WITH 'hunter2' AS k SELECT * FROM s3('u', 'id', k)",
    "SELECT * FROM s3('u', 'id' 'hunter2')",
    "SELECT * FROM mysql('h', 'd', 't', 'u', 'hunter2",
    "CREATE TABLE t (a Int8) ENGINE = MySQL('h', d, t, u, \"hunter2\")",
    "SELECT decrypt('aes-256-ofb', a, 'hunter2'); SELECT 'hunter2'",
};

START_TEST(secrets_are_masked) {
  moat_facts facts = parse(with_secrets[_i]);
  ck_assert_ptr_nonnull(facts.redacted);
  ck_assert_ptr_null(strstr(facts.redacted, "hunter2"));
  ck_assert_ptr_null(strstr(facts.refusal, "hunter2"));
  ck_assert_ptr_null(parse("SELECT url FROM t WHERE a = 'b'").redacted);
}
END_TEST

static const struct {
  const char *start, *repeated, *end, *rule;
} large[] = {
    {"SELECT ", "(", "1", MOAT_RULE_LIMIT},
    {"SELECT ", "NOT ", "1", MOAT_RULE_LIMIT},
    {"SELECT ", "/*", "", MOAT_RULE_SYNTAX},
    {"SELECT ", "1 + ", "1", NULL},
    {"SELECT ", "a AS a, 1 IN a, ", "1", NULL},
    {"WITH ", "a AS (SELECT * FROM a), ", "1 SELECT 1", NULL},
    {"INSERT INTO t VALUES ", "(1, 'a'),", "", NULL},
};

START_TEST(a_mebibyte) {
  GString *sql = g_string_append(moat_arena_string(moat_test_arena), large[_i].start);
  while (sql->len < 1000000) {
    g_string_append(sql, large[_i].repeated);
  }
  ck_assert_pstr_eq(parse(g_string_append(sql, large[_i].end)->str).rule, large[_i].rule);
}
END_TEST

START_TEST(any_name_reads_back) {
  const char *name = "a` \\x \\\n'é";
  GString *sql = g_string_append(moat_arena_string(moat_test_arena), "DESCRIBE ");
  moat_clickhouse_dialect.put_name(sql, name);
  moat_facts facts = parse(sql->str);
  ck_assert_uint_eq(facts.accesses.count, 1);
  ck_assert_str_eq(facts.accesses.items[0].table, name);
}
END_TEST

void moat_test_cases(TCase *cases) {
  moat_test_add_table(cases, classes, verdicts);
  moat_test_add_table(cases, tables, accesses);
  tcase_add_test(cases, only_the_closing_clauses_are_cut);
  moat_test_add_table(cases, secrets_are_masked, with_secrets);
  moat_test_add_table(cases, a_mebibyte, large);
  tcase_add_test(cases, any_name_reads_back);
}
