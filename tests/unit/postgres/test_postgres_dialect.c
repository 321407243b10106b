/* The PostgreSQL parser alone, and its binder on a made-up catalog. */
#include "support/suite.h"

#include "base/json.h"
#include "support/postgres_names.h"

#include <string.h>

static moat_facts parse(const char *sql) {
  moat_facts facts = {moat_test_arena};
  moat_dialect_parse(&moat_postgres_dialect, sql, strlen(sql), &facts);
  return facts;
}

/* A class, or the rule that refuses in every mode. */
static const char *verdict_of(const moat_facts *facts) {
  return facts->rule ? facts->rule : moat_class_name(facts->class);
}

static const struct {
  const char *verdict;
  const char *const *statements;
} verdicts[] = {
    {"read",
     MOAT_PG_LIST(
         "SELECT 1;", "\xEF\xBB\xBFselect\r\n1 -- ; DROP TABLE t", "VALUES (1)", "TABLE t",
         "SHOW timezone", "EXPLAIN DELETE FROM t", "EXPLAIN (ANALYZE off) UPDATE t SET a = 1",
         "EXPLAIN ANALYZE SELECT 1", "SELECT $a$'; DELETE FROM t$a$, E'\\'; DROP'",
         "SELECT '\\' /* /* nested */ ; */", "SELECT dblink, t.set_config FROM t",
         "SELECT rank() OVER w, sum(a) FILTER (WHERE b) FROM t GROUP BY CUBE (a) WINDOW w AS ()",
         "SELECT * FROM t TABLESAMPLE system (1), LATERAL unnest(a) WITH ORDINALITY",
         "SELECT * FROM xmltable('/a' PASSING x COLUMNS b int PATH 'b')",
         "WITH RECURSIVE r(n) AS (SELECT 1 UNION SELECT n FROM r) CYCLE n SET c USING p TABLE r",
         "SELECT subname FROM pg_subscription", "SELECT ts_rewrite(a, b, c)",
         "SELECT current_setting('timezone')")},
    {"write",
     MOAT_PG_LIST("INSERT INTO t VALUES (nextval('s')) ON CONFLICT (a) DO UPDATE SET b = 1",
                  "UPDATE t SET (a, b) = (1, 2) WHERE id = 1", "SELECT * FROM t FOR UPDATE",
                  "SELECT (SELECT 1 FROM t FOR KEY SHARE)", "SELECT 1 INTO copy UNION SELECT 2",
                  "WITH i AS (INSERT INTO t DEFAULT VALUES RETURNING 1) SELECT * FROM i",
                  "MERGE INTO t USING s ON t.a = s.a WHEN MATCHED THEN UPDATE SET b = 1",
                  "EXPLAIN (ANALYZE false, ANALYSE 1) INSERT INTO t VALUES (1)",
                  "CREATE TABLE t (id serial PRIMARY KEY, p int REFERENCES p, CHECK (id > 0))",
                  "CREATE MATERIALIZED VIEW m AS SELECT 1", "CREATE INDEX ON t (lower(a))",
                  "ALTER TABLE t ADD c int, ALTER c SET DEFAULT 1", "CREATE SCHEMA s",
                  "CREATE TYPE e AS ENUM ('a')", "COMMENT ON COLUMN t.a IS 'x'", "ANALYZE t",
                  "INSERT INTO pg_search_documents VALUES (1)")},
    {"destructive",
     MOAT_PG_LIST("DELETE FROM t WHERE a = 1", "UPDATE t SET a = 1",
                  "UPDATE t SET a = a WHERE true",
                  "WITH u AS (UPDATE t SET name='x' RETURNING 1) SELECT * FROM u",
                  "WITH d AS (DELETE FROM t) INSERT INTO u VALUES (1)", "TRUNCATE t",
                  "MERGE INTO t USING s ON t.a = s.a WHEN MATCHED THEN DELETE",
                  "MERGE INTO t USING s ON true WHEN MATCHED THEN UPDATE SET b = 1",
                  "EXPLAIN ANALYZE DELETE FROM t", "DROP TABLE t", "DROP SCHEMA s CASCADE",
                  "ALTER TABLE t ADD c int, DROP b", "ALTER TABLE t ALTER a TYPE int USING NULL",
                  "ALTER TABLE t RENAME TO u", "ALTER TABLE t DETACH PARTITION p",
                  "CREATE OR REPLACE VIEW v AS SELECT 1", "REFRESH MATERIALIZED VIEW m",
                  "CREATE TABLE c AS WITH d AS (DELETE FROM t RETURNING *) TABLE d")},
    {MOAT_RULE_STATEMENT,
     MOAT_PG_LIST("COPY t TO STDOUT", "DO ''", "CALL p()", "SET ROLE r", "RESET ALL", "BEGIN",
                  "PREPARE p AS SELECT 1", "EXPLAIN EXECUTE p", "CREATE TABLE t AS EXECUTE p",
                  "LISTEN c", "NOTIFY c", "LOCK t", "SAVEPOINT s", "CREATE ROLE r",
                  "GRANT ALL ON t TO r", "CREATE EXTENSION dblink", "ALTER SYSTEM SET a = 1",
                  "CREATE FUNCTION f() RETURNS int RETURN 1", "DROP FUNCTION f",
                  "CREATE OPERATOR + (function = f)", "CREATE RULE r AS ON INSERT TO t DO NOTHING",
                  "VACUUM", "CREATE TEMP TABLE t ()", "SELECT 1 INTO TEMP t", "DROP DATABASE d",
                  "DECLARE c CURSOR FOR SELECT 1", "CREATE INDEX CONCURRENTLY ON t (a)",
                  "ALTER TABLE t ADD c int, OWNER TO r", "ALTER TABLE t DISABLE TRIGGER ALL",
                  "ALTER TABLE t DISABLE ROW LEVEL SECURITY", "CREATE SCHEMA s CREATE TABLE t ()",
                  "ALTER TYPE e RENAME VALUE 'a' TO 'b'", "CREATE FOREIGN TABLE f () SERVER s")},
    {MOAT_RULE_FUNCTION,
     MOAT_PG_LIST("SELECT * FROM pg_ls_dir('.')", "SELECT PG_Catalog.\"pg_read_file\"('x')",
                  "SELECT U&\"pg_read_f\\0069le\"('x')", "SELECT ('x'::text).pg_read_file",
                  "SELECT x.pg_read_file FROM unnest(array['x']) x",
                  "SELECT unnest.pg_read_file FROM unnest(array['x'])",
                  "SELECT j.pg_read_file FROM (unnest(array['x']) u CROSS JOIN t) j",
                  "SELECT 1 ORDER BY set_config('a', 'b', false)", "SELECT 1 LIMIT lo_import('x')",
                  "SELECT sum(1) OVER (ROWS pg_advisory_lock(1) PRECEDING)",
                  "SELECT * FROM ROWS FROM (f(), dblink('a', 'b'))",
                  "SELECT 1 FROM t TABLESAMPLE system (pg_terminate_backend(1))",
                  "SELECT a[length(query_to_xml('', true, true, ''))] FROM t",
                  "EXPLAIN SELECT table_to_xml('t', true, true, '')",
                  "INSERT INTO t VALUES (1) ON CONFLICT DO UPDATE SET a = 1 WHERE setval('s', 1)",
                  "DELETE FROM t RETURNING lo_export(1, 'x')", "SELECT ts_rewrite(a, 'SELECT 1')",
                  "CREATE TABLE t (a text DEFAULT pg_read_file('x'))",
                  "CREATE TABLE p PARTITION OF t FOR VALUES IN (pg_read_file('x'))",
                  "CREATE DOMAIN d AS text CHECK (pg_read_file(VALUE) > '')",
                  "ALTER TABLE t ALTER a TYPE text USING pg_read_file(a)",
                  "CREATE VIEW v AS SELECT pg_read_file('x')")},
    {MOAT_RULE_SYSTEM_TABLE,
     MOAT_PG_LIST("SELECT 1 FROM pg_authid", "TABLE pg_catalog.pg_shadow", "TABLE pg_user_mappings",
                  "TABLE information_schema.user_mapping_options", "TABLE pg_subscription",
                  "SELECT to_json(s) FROM pg_subscription s", "TABLE pg_toast.pg_toast_1260",
                  "SHOW primary_conninfo", "SELECT current_setting('Primary_Conninfo')",
                  "UPDATE pg_settings SET setting = 'off' WHERE name = 'a'", "DELETE FROM pg_class",
                  "CREATE TABLE pg_temp.t ()", "DROP SCHEMA information_schema CASCADE")},
    {MOAT_RULE_MULTIPLE, MOAT_PG_LIST("COMMIT; DELETE FROM t", "SELECT '\\'; SELECT 1 --'")},
    {MOAT_RULE_SYNTAX, MOAT_PG_LIST("", " ; -- nothing", "SELEC 1", "SELECT 'open", "SELECT /*")},
    {MOAT_RULE_UNKNOWN, MOAT_PG_LIST("DELETE FROM t WHERE CURRENT OF c")},
};

START_TEST(classifies) {
  for (const char *const *sql = verdicts[_i].statements; *sql; sql++) {
    moat_facts facts = parse(*sql);
    ck_assert_msg(strcmp(verdict_of(&facts), verdicts[_i].verdict) == 0, "%s: %s, since %s", *sql,
                  verdict_of(&facts), facts.why);
  }
}
END_TEST

static const struct {
  bool reaches; /* users.secret */
  const char *const *statements;
} bindings[] = {
    {true,
     MOAT_PG_LIST(
         "SELECT u FROM users u", "SELECT (u).secret FROM users u",
         "SELECT to_json(u.*) FROM users u", "SELECT b FROM users u(a, b)",
         "SELECT name FROM users u(id, name, x)",
         "SELECT j.x FROM (users CROSS JOIN notes) j(a, x)", "SELECT j FROM (users CROSS JOIN t) j",
         "SELECT public.users.secret FROM users", "SELECT 1 FROM users NATURAL JOIN notes",
         "SELECT 1 FROM notes JOIN users USING (secret)",
         "SELECT (SELECT secret FROM notes n(a, b)) FROM users",
         "SELECT (SELECT y FROM notes, (SELECT secret AS y) s) FROM users",
         "SELECT (SELECT 1 FROM notes, t JOIN t2 ON secret = 'a') FROM users",
         "SELECT (SELECT u.secret FROM (notes u CROSS JOIN t) j) FROM users u",
         "SELECT (SELECT secret FROM (notes CROSS JOIN t) j(a, b)) FROM users",
         "SELECT (SELECT public.users.secret FROM notes users) FROM users",
         "SELECT (SELECT n.secret FROM notes n, LATERAL (SELECT u.secret) l) FROM users u",
         "SELECT 1 FROM users, unnest(array[secret])",
         "SELECT name AS secret FROM users ORDER BY -secret",
         "WITH users AS (SELECT secret FROM users) SELECT 1",
         "WITH a AS (SELECT secret FROM users), users AS (SELECT 1) SELECT 1",
         "WITH users AS (SELECT 1) SELECT secret FROM public.users",
         "(WITH users AS (SELECT 1) SELECT 1) UNION SELECT secret FROM users",
         "WITH users AS (SELECT 1) UPDATE users SET name = secret", "INSERT INTO users VALUES (1)",
         "DELETE FROM users RETURNING old.secret",
         "INSERT INTO users (id) VALUES (1) ON CONFLICT (secret) DO NOTHING",
         "INSERT INTO users (id) VALUES (1) ON CONFLICT (id) DO UPDATE SET name = users.secret",
         "MERGE INTO notes USING users ON true WHEN NOT MATCHED THEN INSERT VALUES (secret)",
         "CREATE TABLE c (LIKE users)", "CREATE TABLE c (s text REFERENCES users (secret))",
         "ALTER TABLE users INHERIT notes", "ALTER TABLE users ADD UNIQUE (secret)",
         "ALTER TABLE users ADD c text GENERATED ALWAYS AS (secret) STORED",
         "ALTER TABLE users ALTER name TYPE text USING secret", "ALTER TABLE users SET SCHEMA s",
         "CREATE INDEX ON users (id) INCLUDE (secret)",
         "SELECT (SELECT secret FROM (SELECT t.* AS secret FROM t) s) FROM users",
         "SELECT (SELECT secret FROM (SELECT (t).* AS secret FROM t) s) FROM users",
         "SELECT (SELECT secret FROM (SELECT 1 AS secret) s(a)) FROM users",
         "SELECT (SELECT secret FROM ((SELECT 1 AS secret) s CROSS JOIN t) j(a)) FROM users",
         "SELECT (SELECT secret FROM (SELECT 1 UNION SELECT 1 AS secret) s) FROM users",
         "WITH c(a) AS (SELECT 1 AS secret) SELECT (SELECT secret FROM c) FROM users",
         "SELECT EXISTS (SELECT * FROM users INTERSECT SELECT 1, 'a', 'b')",
         "SELECT EXISTS (SELECT * FROM users ORDER BY 2)", "SELECT (1, 'a', 'b') IN (TABLE users)",
         "SELECT EXISTS (SELECT * FROM users WHERE secret > '')",
         "EXPLAIN DELETE FROM users WHERE secret > ''")},
    {false, MOAT_PG_LIST("SELECT count(*), max(name) FROM users", "SELECT n.* FROM users, notes n",
                         "SELECT secret FROM users u(secret, b)",
                         "SELECT name AS secret FROM users ORDER BY secret",
                         "SELECT (SELECT secret FROM notes) FROM users",
                         "SELECT (SELECT u.secret FROM notes u) FROM users u",
                         "SELECT * FROM (SELECT id FROM users) s",
                         "SELECT s FROM (SELECT id FROM users) s",
                         "WITH users AS (SELECT 1 AS secret) SELECT *, secret FROM users",
                         "SELECT 1 FROM users WHERE EXISTS (SELECT * FROM notes)",
                         "SELECT 1 FROM notes n WHERE EXISTS (SELECT * FROM users WHERE id = n.id)",
                         "WITH c AS (SELECT 1 AS users) SELECT name, users FROM users, c",
                         "SELECT u FROM users u, (SELECT t.u FROM t) s",
                         "SELECT u FROM users u, unnest(array[1]) x(u)",
                         "INSERT INTO users (name) SELECT secret FROM notes",
                         "DELETE FROM users WHERE id = 1", "ALTER TABLE users ADD c int")},
};

START_TEST(binds) {
  const moat_pg_names names = moat_fuzz_postgres_names(
      moat_test_arena, MOAT_PG_LIST("users", "notes"), MOAT_PG_LIST("id", "secret", "name"));
  for (const char *const *sql = bindings[_i].statements; *sql; sql++) {
    moat_facts facts = parse(*sql);
    ck_assert_msg(!facts.rule, "%s: %s", *sql, facts.refusal);
    moat_pg_bind(&facts, &names);
    bool reaches = false;
    MOAT_EACH (access, facts.accesses) {
      reaches |= g_strcmp0(access->table, "users") == 0 &&
                 (access->every_column || g_strcmp0(access->column, "secret") == 0);
    }
    ck_assert_msg(reaches == bindings[_i].reaches, "%s", *sql);
  }
}
END_TEST

static const struct {
  const char *start, *opening, *middle, *closing;
  int times;
  const char *verdict;
} shapes[] = {
    {"SELECT 1", "+1", "", "", 400, "read"},
    {"SELECT 1", "+1", "", "", 2000, MOAT_RULE_LIMIT},
    {"SELECT 1", "+1", "", "", 400000, MOAT_RULE_LIMIT},
    {"SELECT 1", "+t.and", "", "", 150000, MOAT_RULE_LIMIT},
    {"SELECT 1,1", " UNION SELECT 1,1", "", "", 60000, MOAT_RULE_LIMIT},
    {"SELECT FROM t", " JOIN t ON a AND b", "", "", 50000, MOAT_RULE_LIMIT},
    {"SELECT ", "(", "1", ")", 400000, MOAT_RULE_LIMIT},
    {"", "UPDATE t SET (a,b) = (WITH x AS (", "SELECT", ") SELECT)", 40, MOAT_RULE_LIMIT},
    {"SELECT FROM t WHERE a", " OR a = 1", "", "", 20000, "read"},
    {"INSERT INTO t VALUES (0)", ",(1,'a')", "", "", 30000, "write"},
};

START_TEST(bounds_depth_and_size) {
  GString *sql = g_string_append(moat_arena_string(moat_test_arena), shapes[_i].start);
  for (int i = 0; i < 2 * shapes[_i].times + 1; i++) {
    g_string_append(sql, i < shapes[_i].times    ? shapes[_i].opening
                         : i == shapes[_i].times ? shapes[_i].middle
                                                 : shapes[_i].closing);
  }
  moat_facts facts = parse(sql->str);
  ck_assert_str_eq(verdict_of(&facts), shapes[_i].verdict);
}
END_TEST

START_TEST(finds_the_span_and_the_place_of_errors) {
  const char *sql = "; SELECT 'é' ; -- done";
  moat_facts facts = parse(sql);
  ck_assert_str_eq(moat_arena_copy(facts.arena, sql + facts.start, facts.end - facts.start),
                   " SELECT 'é' ");
  facts = parse("SELECT 'é'\nFROM FROM");
  ck_assert_ptr_nonnull(strstr(facts.refusal, "line 2, column 6"));
  ck_assert_ptr_nonnull(strstr(facts.refusal, "newer than PostgreSQL"));
}
END_TEST

static const char *const with_passwords[] = {
    "ALTER ROLE r PASSWORD 'hunter2'",           "ALTER ROLE r PASSWORD E'a'\n'hunter2' LOGIN",
    "ALTER ROLE r PASSWORD $x$hunter2$x$",       "ALTER ROLE r PASSWORD U&'hunter2'",
    "ALTER ROLE PASSWORD PASSWORD x 'hunter2'",  "ALTER ROLE r PASSWORD 'hunter2",
    "SELECT 1; ALTER ROLE r PASSWORD 'hunter2'", "SELECT dblink('postgres://u:hunter2@h', '')"};

START_TEST(keeps_passwords_out_of_logs) {
  moat_facts facts = parse(with_passwords[_i]);
  ck_assert_ptr_nonnull(strstr(facts.redacted, "'***'"));
  ck_assert_ptr_null(strstr(facts.redacted, "hunter"));
  ck_assert_ptr_null(strstr(facts.refusal, "hunter"));
}
END_TEST

/* Valid statements of every kind are either judged or refused by name. */
START_TEST(understands_the_regression_suite) {
  const char *path = moat_test_shared("corpora/postgres_regress.jsonl", "PostgreSQL's tests");
  g_autofree char *text = NULL;
  if (!path || !g_file_get_contents(path, &text, NULL, NULL)) {
    return;
  }
  size_t reads = 0;
  for (char *line = text, *end = NULL; (end = strchr(line, '\n')); line = end + 1) {
    moat_arena_reset(moat_test_arena);
    const cJSON *entry = moat_json_salvage(moat_test_arena, line, (size_t)(end - line));
    const char *sql = moat_json_get_string(entry, "sql");
    moat_facts facts = parse(sql);
    ck_assert_msg(g_strcmp0(facts.rule, MOAT_RULE_UNKNOWN) != 0 ||
                      strstr(facts.refusal, "CurrentOfExpr"),
                  "%s: %s", sql, facts.refusal);
    reads += facts.class == MOAT_CLASS_READ;
  }
  ck_assert_uint_gt(reads, 8000);
}
END_TEST

void moat_test_cases(TCase *cases) {
  moat_test_add_table(cases, classifies, verdicts);
  moat_test_add_table(cases, binds, bindings);
  moat_test_add_table(cases, bounds_depth_and_size, shapes);
  moat_test_add_table(cases, keeps_passwords_out_of_logs, with_passwords);
  tcase_add_test(cases, finds_the_span_and_the_place_of_errors);
  tcase_add_test(cases, understands_the_regression_suite);
}
