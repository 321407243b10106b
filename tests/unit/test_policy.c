/* The policy as tables of cases: a statement and options, then the class and the rule. */
#include "support/scratch.h"
#include "support/suite.h"

#include <string.h>

#define RW "mode=read-write "
#define ADMIN "mode=admin allow-delete "
#define READ MOAT_CLASS_READ
#define WRITE MOAT_CLASS_WRITE
#define DESTRUCTIVE MOAT_CLASS_DESTRUCTIVE

typedef struct {
  const char *sql;
  const char *options;
  moat_class class;
  const char *rule; /* NULL: allowed */
} policy_case;

static const char schema[] =
    "CREATE TABLE t(id INTEGER PRIMARY KEY, name TEXT, s TEXT);"
    "CREATE TABLE u(id INTEGER PRIMARY KEY, s TEXT);"
    "CREATE TABLE child(id INTEGER PRIMARY KEY, u_id REFERENCES u ON DELETE CASCADE ON UPDATE "
    "CASCADE);"
    "CREATE TABLE purging(x); CREATE TRIGGER purge AFTER INSERT ON purging BEGIN DELETE FROM "
    "child; END;"
    "CREATE TABLE logged(x); CREATE TRIGGER log AFTER INSERT ON logged BEGIN INSERT INTO u(s) "
    "VALUES (1); END;"
    "CREATE TABLE evicting(k UNIQUE ON CONFLICT REPLACE);"
    "CREATE TABLE doc(id INTEGER PRIMARY KEY, body); CREATE VIRTUAL TABLE doc_fts USING fts5(body);"
    "CREATE TRIGGER sync AFTER UPDATE ON doc BEGIN DELETE FROM doc_fts WHERE rowid = old.id; END;"
    "CREATE VIRTUAL TABLE box USING rtree(id, low, high);"
    "CREATE VIEW optimizing AS SELECT * FROM pragma_optimize;"
    "CREATE VIEW counting AS SELECT count(*) FROM pragma_optimize;"
    "CREATE TABLE page_stat(x); CREATE TABLE keyed(a, b, c, d UNIQUE, e, UNIQUE (a, b));"
    "CREATE INDEX by_c ON keyed(abs(c)); CREATE TABLE pair(a, b, c, PRIMARY KEY (a, b)) WITHOUT "
    "ROWID;"
    "CREATE VIRTUAL TABLE copies USING fts4(body); CREATE TABLE feeder(x);"
    "CREATE TRIGGER feed AFTER INSERT ON feeder BEGIN INSERT INTO copies SELECT e FROM keyed; END;";

/* These hold with a database and without. */
static const policy_case by_text[] = {
    {"SELECT * FROM t", "", READ},
    {"VALUES (1), (2);", "", READ},
    {"/* c */ SELECT replace('a;b','a','drop')", "", READ},
    {"WITH k AS (SELECT 1) SELECT * FROM k", "", READ},
    {"PRAGMA table_info(t)", "", READ},
    {"PRAGMA journal_mode", "", READ},
    {"SELECT * FROM pragma_index_list('t'), json_each('[1]'), box, doc_fts", "", READ},
    {"EXPLAIN DELETE FROM t", "", READ},
    {"EXPLAIN QUERY PLAN DROP TABLE t", "", READ},
    {"SELECT * FROM sqlite_master", "", READ},

    {"INSERT INTO t(name) VALUES ('a')", "", WRITE, "mode"},
    {"INSERT INTO t(name) VALUES ('a')", RW, WRITE},
    {"INSERT INTO t(id) VALUES (1) ON CONFLICT DO UPDATE SET name = 'x'", RW, WRITE},
    {"UPDATE t SET name = 'x' WHERE id = 1", RW, WRITE},
    {"CREATE TABLE n(a INTEGER PRIMARY KEY AUTOINCREMENT, b UNIQUE)", RW, WRITE},
    {"CREATE INDEX i ON t(name)", RW, WRITE},
    {"CREATE VIEW v AS SELECT 1", RW, WRITE},
    {"ALTER TABLE t ADD extra CHECK (extra > 0)", RW, WRITE},
    {"ANALYZE", RW, WRITE},
    {"REINDEX t", "", WRITE, "mode"},
    {"CREATE TABLE n(a)", RW "no-ddl", WRITE, "no-ddl"},
    {"DROP TABLE t", ADMIN "no-ddl", DESTRUCTIVE, "no-ddl"},
    {"DELETE FROM t", ADMIN "no-ddl", DESTRUCTIVE},

    {"DELETE FROM t WHERE id = 1", "", DESTRUCTIVE, "mode"},
    {"DELETE FROM t WHERE id = 1", RW, DESTRUCTIVE, "mode"},
    {"DELETE FROM t WHERE id = 1", RW "allow-delete", DESTRUCTIVE, "mode"},
    {"DELETE FROM t WHERE id = 1", "mode=admin", DESTRUCTIVE, "allow-delete"},
    {"DELETE FROM t WHERE id = 1", ADMIN, DESTRUCTIVE},
    {"WITH k AS (SELECT 1) DELETE FROM t", RW, DESTRUCTIVE, "mode"},
    {"UPDATE t SET name = 'x'", RW, DESTRUCTIVE, "mode"},
    {"UPDATE t SET name = 'x' WHERE 1 = 1", RW, DESTRUCTIVE, "mode"},
    {"UPDATE t SET name = 'x' WHERE true", RW, DESTRUCTIVE, "mode"},
    {"REPLACE INTO t(id) VALUES (1)", RW, DESTRUCTIVE, "mode"},
    {"UPDATE OR REPLACE t SET id = 2 WHERE id = 1", RW, DESTRUCTIVE, "mode"},
    {"DROP TRIGGER IF EXISTS nope", RW, DESTRUCTIVE, "mode"},
    {"ALTER TABLE t RENAME TO t2", ADMIN, DESTRUCTIVE},
    {"ALTER TABLE t DROP COLUMN name", ADMIN, DESTRUCTIVE},
    {"CREATE TRIGGER g AFTER INSERT ON t BEGIN SELECT 1; END", ADMIN, DESTRUCTIVE},

    {"SELEC 1", ADMIN, DESTRUCTIVE, "syntax"},
    {"", ADMIN, DESTRUCTIVE, "syntax"},
    {"SELECT '\xff'", ADMIN, DESTRUCTIVE, "syntax"},
    {"SELECT 1; SELECT 2", ADMIN, DESTRUCTIVE, "multiple-statements"},
    {"COMMIT; DELETE FROM t", ADMIN, DESTRUCTIVE, "multiple-statements"},
    {"ATTACH ':memory:' AS x", ADMIN, DESTRUCTIVE, "forbidden-statement"},
    {"VACUUM", ADMIN, DESTRUCTIVE, "forbidden-statement"},
    {"BEGIN", ADMIN, DESTRUCTIVE, "forbidden-statement"},
    {"PRAGMA user_version(7)", ADMIN, DESTRUCTIVE, "forbidden-statement"},
    {"EXPLAIN PRAGMA foreign_keys = OFF", ADMIN, DESTRUCTIVE, "forbidden-statement"},
    {"CREATE TABLE temp.x(a)", ADMIN, DESTRUCTIVE, "forbidden-statement"},
    {"DELETE FROM sqlite_master", ADMIN, DESTRUCTIVE, "system-table"},
    {"SELECT load_extension('x')", ADMIN "allow-functions=load_extension", DESTRUCTIVE,
     "forbidden-function"},

    {"SELECT s FROM t", "hide=t.s", READ, "hidden"},
    {"SELECT \"S\" FROM MAIN.[T]", "hide=main.\"T\".`s`", READ, "hidden"},
    {"SELECT * FROM t", "hide=*.s", READ, "hidden"},
    {"SELECT t.name, u.s, count(*) FROM t, u", "hide=t.s", READ},
    {"SELECT count(*) FROM t", "hide=T", READ, "hidden"},
    {"SELECT count(*) FROM t", "hide=main.t", READ, "hidden"},
    {"SELECT name FROM sqlite_schema", "hide=t.s", READ, "scope"},
    {"SELECT id FROM t", "allow-tables=u,ch*", READ, "scope"},
    {"WITH k AS (SELECT * FROM child) SELECT * FROM k, U", "allow-tables=u,ch*", READ},
    {"SELECT * FROM main.t", "allow-databases=other", READ, "scope"},
    {"SELECT * FROM t", RW "protect-tables=t", READ},
    {"INSERT INTO t(id) VALUES (1)", RW "protect-tables=T", WRITE, "protected"},
    {"CREATE INDEX i ON t(name)", RW "protect-tables=t", WRITE, "protected"},
    {"DROP TABLE main.t", ADMIN "protect-databases=main", DESTRUCTIVE, "protected"},
};

/* Only the schema or the engine shows these. */
static const policy_case by_schema[] = {
    {"INSERT INTO purging VALUES (1)", RW, DESTRUCTIVE, "mode"},
    {"INSERT INTO evicting VALUES (1)", RW, DESTRUCTIVE, "mode"},
    {"INSERT OR IGNORE INTO evicting VALUES (1)", RW, WRITE},
    {"UPDATE doc SET body = 'x' WHERE id = 1", RW, WRITE},
    {"INSERT INTO box VALUES (1, 0, 1)", RW, WRITE},
    {"DELETE FROM doc_fts_data", ADMIN, DESTRUCTIVE, "system-table"},
    {"SELECT * FROM optimizing", ADMIN, DESTRUCTIVE, "forbidden-statement"},
    {"INSERT INTO logged VALUES (1)", RW "protect-tables=u", WRITE, "protected"},
    {"DELETE FROM u", ADMIN "protect-tables=child", DESTRUCTIVE, "protected"},
    {"DROP TABLE u", ADMIN "protect-tables=child", DESTRUCTIVE, "protected"},
    {"UPDATE u SET id = 2 WHERE id = 1", RW "protect-tables=child", WRITE, "protected"},
    {"UPDATE u SET s = 2 WHERE id = 1", RW "protect-tables=child", WRITE},
    {"INSERT INTO child VALUES (1, 1)", RW "allow-tables=child", WRITE},
    {"DELETE FROM u", ADMIN "hide=child", DESTRUCTIVE, "hidden"},
    {"SELECT s FROM u WHERE id IN (SELECT id FROM t)", "hide=t.s", READ},
    {"SELECT * FROM counting", ADMIN, DESTRUCTIVE, "forbidden-statement"},

    {"CREATE VIRTUAL TABLE page USING fts3(a)", ADMIN, DESTRUCTIVE, "system-table"},
    {"CREATE VIRTUAL TABLE page USING fts5(a)", RW, WRITE},
    {"CREATE VIRTUAL TABLE IF NOT EXISTS copies USING fts4(body)", RW, WRITE},
    {"ALTER TABLE copies RENAME TO page", ADMIN, DESTRUCTIVE, "system-table"},
    {"DROP TABLE copies", ADMIN "protect-tables=copies_stat", DESTRUCTIVE, "protected"},
    {"ALTER TABLE copies RENAME TO n", ADMIN "protect-tables=copies_stat", DESTRUCTIVE,
     "protected"},
    {"DROP TABLE box", ADMIN "allow-tables=box", DESTRUCTIVE},
    {"DROP TABLE feeder", ADMIN "hide=keyed.e", DESTRUCTIVE, "hidden"},
    {"DROP TABLE feeder", ADMIN "hide=keyed.d", DESTRUCTIVE},
    {"CREATE VIRTUAL TABLE n USING fts5(name UNINDEXED, content=t)", RW "hide=t.s", WRITE},
    {"CREATE VIRTUAL TABLE n USING fts5(name, [s] UNINDEXED, content=t)", RW "hide=t.s", WRITE,
     "hidden"},
    {"CREATE VIRTUAL TABLE n USING fts5(name, content=t)", RW "hide=t.id", WRITE, "hidden"},
    {"CREATE VIRTUAL TABLE n USING fts4(content=t)", RW "hide=t.s", WRITE, "hidden"},
    {"ALTER TABLE u RENAME TO n", ADMIN "protect-tables=child", DESTRUCTIVE, "protected"},
    {"ALTER TABLE u RENAME id TO n", ADMIN "protect-tables=child", DESTRUCTIVE, "protected"},
    {"ALTER TABLE u RENAME s TO n", ADMIN "protect-tables=child", DESTRUCTIVE},

    {"EXPLAIN QUERY PLAN SELECT count(*) FROM keyed", "hide=keyed.c", READ, "hidden"},
    {"EXPLAIN QUERY PLAN SELECT e FROM keyed WHERE b = 1", "hide=keyed.a", READ, "hidden"},
    {"EXPLAIN QUERY PLAN SELECT c FROM pair WHERE b = 1", "hide=pair.a", READ, "hidden"},
    {"EXPLAIN QUERY PLAN SELECT a FROM keyed", "hide=keyed.d,keyed.e", READ},
    {"EXPLAIN UPDATE t SET name = 'x' WHERE id = 1", "hide=t.s", READ, "hidden"},
    {"EXPLAIN INSERT INTO child VALUES (1, 1)", "hide=u", READ, "hidden"},
    {"EXPLAIN INSERT INTO feeder VALUES (1)", "hide=keyed.e", READ, "hidden"},
    {"EXPLAIN UPDATE doc SET body = 'x' WHERE id = 1", "hide=t.s", READ},

    {"SELECT nope FROM t", "", READ, "invalid"},
    {"UPDATE t SET s = 1 WHERE EXISTS (SELECT id FROM u)", RW, DESTRUCTIVE, "mode"},
    {"ALTER TABLE t ADD n AS (\"nmae\")", RW, WRITE, "invalid"},
    {"ALTER TABLE t ADD n CHECK (n <> \"text\")", RW, WRITE, "invalid"},
    {"ALTER TABLE t ADD \"n\" DEFAULT \"x\" CHECK (\"n\" <> \"name\")", RW, WRITE},
    {"SELECT * FROM t WHERE name = \"text\"", "", READ, "invalid"},
};

static void check_case(const policy_case *expected, bool with_database) {
  const char *database =
      with_database ? moat_arena_printf(moat_test_arena, " db=%s", moat_test_database(schema)) : "";
  moat_call *call = moat_test_call(
      moat_test_options(moat_arena_printf(moat_test_arena, "%s%s", expected->options, database)));
  moat_facts facts;
  moat_verdict verdict;
  ck_assert(moat_gate_check(call, &(moat_statement){expected->sql, strlen(expected->sql)}, &facts,
                            &verdict));
  ck_assert_msg(verdict.class == expected->class && g_strcmp0(verdict.rule, expected->rule) == 0 &&
                    (verdict.decision == MOAT_ALLOW) == !expected->rule,
                "%s [%s]: %s, %s: %s", expected->sql, expected->options,
                moat_class_name(verdict.class), verdict.rule ? verdict.rule : "allowed",
                verdict.reason);
}

START_TEST(the_parser_alone) {
  check_case(&by_text[_i], false);
}
END_TEST

START_TEST(the_same_with_a_database) {
  check_case(&by_text[_i], true);
}
END_TEST

START_TEST(the_schema_tightens) {
  check_case(&by_schema[_i], true);
}
END_TEST

static const struct {
  const char *options;
  bool can_confirm, dry_run;
  moat_table_effects table;
  moat_decision decision;
  const char *rule;
} by_effects[] = {
    {RW, false, false, {"main", "t", .inserted = 5000}, MOAT_ALLOW},
    {RW, true, false, {"main", "t", .updated = 1000}, MOAT_ALLOW},
    {RW, false, false, {"main", "t", .updated = 1001}, MOAT_REFUSE, "max-changes"},
    {RW, false, true, {"main", "t", .updated = 1001}, MOAT_REFUSE, "max-changes"},
    {RW, true, false, {"main", "t", .updated = 1001}, MOAT_CONFIRM},
    {RW, true, true, {"main", "t", .updated = 1001}, MOAT_ALLOW},
    {RW, true, false, {"main", "t", .deleted = 1}, MOAT_REFUSE, "mode"},
    {RW, true, false, {"main", "t", .deleted = 5000, .upkeep = true}, MOAT_ALLOW},
    {ADMIN, false, false, {"main", "t", .deleted = 1}, MOAT_ALLOW},
    {ADMIN, true, false, {"main", "t", .deleted = 1}, MOAT_CONFIRM},
    {ADMIN "require-approval", false, false, {"main", "t", .deleted = 1}, MOAT_REFUSE, "approval"},
    {ADMIN "require-approval", false, false, {"main", "t", .updated = 1}, MOAT_ALLOW},
    {ADMIN "require-approval", true, false, {"main", "t", .deleted = 1}, MOAT_CONFIRM},
    {ADMIN "protect-tables=t", true, false, {"main", "t", .inserted = 1}, MOAT_REFUSE, "protected"},
};

static moat_policy policy_of(const char *words) {
  const moat_options *options = moat_test_options(words);
  return (moat_policy){options, moat_gate_scope(moat_test_call(options)->gate), options->mode};
}

START_TEST(effects_decide_last) {
  moat_policy policy = policy_of(by_effects[_i].options);
  policy.can_confirm = by_effects[_i].can_confirm;
  policy.dry_run = by_effects[_i].dry_run;
  moat_effects effects = {.counted = true};
  *MOAT_PUSH(moat_test_arena, effects.tables) = by_effects[_i].table;
  moat_verdict verdict = moat_policy_judge_effects(moat_test_arena, &policy,
                                                   (moat_verdict){MOAT_ALLOW, WRITE}, &effects);
  ck_assert_int_eq(verdict.decision, by_effects[_i].decision);
  ck_assert_pstr_eq(verdict.rule, by_effects[_i].rule);
}
END_TEST

static const struct {
  const char *options;
  bool changes_schema;
  const char *rule;
} by_undo[] = {
    {RW, true, NULL},
    {"", false, "mode"},
    {RW "no-ddl", false, NULL},
    {RW "no-ddl", true, "no-ddl"},
    {RW "protect-tables=t", false, "protected"},
    {RW "hide=t", false, "hidden"},
};

START_TEST(an_undo_is_a_write_whatever_it_deletes) {
  moat_policy policy = policy_of(by_undo[_i].options);
  moat_effects effects = {.counted = true, .changes_schema = by_undo[_i].changes_schema};
  *MOAT_PUSH(moat_test_arena, effects.tables) = (moat_table_effects){"main", "t", .deleted = 5000};
  moat_verdict verdict = moat_policy_judge_undo(moat_test_arena, &policy, &effects);
  ck_assert_pstr_eq(verdict.rule, by_undo[_i].rule);
  ck_assert_int_eq(verdict.decision, by_undo[_i].rule ? MOAT_REFUSE : MOAT_ALLOW);
}
END_TEST

static moat_call *call_on_schema(const char *options) {
  return moat_test_call(moat_test_options(
      moat_arena_printf(moat_test_arena, "%s db=%s", options, moat_test_database(schema))));
}

static const struct {
  const char *options;
  const char *message; /* NULL: it starts */
} by_start[] = {
    {"hide=T.S,log* protect-tables=main.u protect-databases=MAIN", NULL},
    {"hide=t.nmae", "Did you mean t.name?"},
    {"hide=chlid", "Did you mean child?"},
    {"hide=other.t.s", "--hide other.t.s matches nothing"},
    {"protect-tables=chlid", "Did you mean child?"},
    {"protect-databases=mian", "Did you mean main?"},
};

START_TEST(a_rule_must_match_something) {
  moat_call *call = call_on_schema(by_start[_i].options);
  const char *expected = by_start[_i].message;
  ck_assert(moat_gate_start(call) == !expected);
  const char *message = call->context.error.message;
  ck_assert_msg(!expected || (message && strstr(message, expected)), "%s", message);
}
END_TEST

START_TEST(a_malformed_rule_is_an_error) {
  moat_error error = {.arena = moat_test_arena};
  ck_assert_ptr_null(moat_scope_new(moat_test_options("protect-tables=a.b.c"), &error));
  ck_assert_ptr_nonnull(strstr(error.message, "--protect-tables a.b.c is not a name"));
}
END_TEST

START_TEST(column_rules_are_told_from_table_rules) {
  const moat_catalog *catalog = moat_gate_catalog(call_on_schema(""));
  ck_assert_pstr_eq(moat_scope_column_rule(policy_of("hide=main.u,t.s").scope, catalog), "t.s");
  ck_assert_ptr_null(moat_scope_column_rule(policy_of("hide=main.u,t").scope, catalog));
}
END_TEST

static const char *const unnamed[] = {"ANALYZE",
                                      "REINDEX by_c",
                                      "DROP INDEX by_c",
                                      "DROP TRIGGER feed",
                                      "PRAGMA index_info(by_c)",
                                      "INSERT INTO logged VALUES (1)"};

START_TEST(a_refusal_names_nothing_that_is_out_of_scope) {
  moat_facts facts;
  moat_verdict verdict;
  ck_assert(moat_gate_check(call_on_schema(ADMIN "allow-tables=t,child,logged"),
                            &(moat_statement){unnamed[_i], strlen(unnamed[_i])}, &facts, &verdict));
  ck_assert_pstr_eq(verdict.rule, "scope");
  ck_assert_msg(!g_regex_match_simple("\\b(u|keyed|feeder|log)\\b", verdict.reason, 0, 0), "%s",
                verdict.reason);
}
END_TEST

START_TEST(zeroed_facts_are_refused) {
  moat_policy policy = policy_of(ADMIN);
  ck_assert_pstr_eq(moat_policy_judge(&policy, &(moat_facts){.arena = moat_test_arena}).rule,
                    "not-understood");
}
END_TEST

START_TEST(an_unlisted_function_needs_the_option) {
  moat_facts facts = {.arena = moat_test_arena, .class = READ};
  moat_facts_call(&facts, "Mine", MOAT_FUNCTION_UNLISTED);
  moat_policy strict = policy_of(ADMIN);
  moat_policy lenient = policy_of("allow-functions=other,mine");
  ck_assert_pstr_eq(moat_policy_judge(&strict, &facts).rule, "allow-functions");
  ck_assert_int_eq(moat_policy_judge(&lenient, &facts).decision, MOAT_ALLOW);
}
END_TEST

void moat_test_cases(TCase *cases) {
  moat_test_add_table(cases, the_parser_alone, by_text);
  moat_test_add_table(cases, the_same_with_a_database, by_text);
  moat_test_add_table(cases, the_schema_tightens, by_schema);
  moat_test_add_table(cases, effects_decide_last, by_effects);
  moat_test_add_table(cases, an_undo_is_a_write_whatever_it_deletes, by_undo);
  moat_test_add_table(cases, a_rule_must_match_something, by_start);
  moat_test_add_table(cases, a_refusal_names_nothing_that_is_out_of_scope, unnamed);
  tcase_add_test(cases, a_malformed_rule_is_an_error);
  tcase_add_test(cases, column_rules_are_told_from_table_rules);
  tcase_add_test(cases, zeroed_facts_are_refused);
  tcase_add_test(cases, an_unlisted_function_needs_the_option);
}
