/* Each layer stops a write by itself. The tests call one layer and leave the others out. */
#include "backend/sqlite/connection.h"
#include "support/scratch.h"
#include "support/suite.h"

#include <string.h>

static const char schema[] =
    "CREATE TABLE t(id INTEGER PRIMARY KEY, name); INSERT INTO t VALUES (1, 'a');"
    "CREATE VIRTUAL TABLE f USING fts4(body); INSERT INTO f VALUES ('a'); INSERT INTO f VALUES "
    "('b');";

static const char *const writes[] = {
    "INSERT INTO t VALUES (2, 'b')",
    "UPDATE t SET name = 'b' WHERE id = 1",
    "WITH k AS (SELECT 1) DELETE FROM t",
    "REPLACE INTO t VALUES (1, 'b')",
    "DROP TABLE t",
    "CREATE TABLE n AS SELECT * FROM t",
    "ALTER TABLE t RENAME TO u",
    "CREATE INDEX i ON t(name)",
    "ANALYZE",
    "VACUUM",
    "PRAGMA user_version = 7",
    "SELECT optimize(f) FROM f",
    "ATTACH ':memory:' AS other",
};

typedef struct {
  moat_call *call;
  moat_policy policy;
  moat_sqlite_connection connection;
  const char *checksum;
} rig;

static const char *checksum_of(const char *path) {
  g_autofree char *bytes = NULL;
  size_t length = 0;
  ck_assert(g_file_get_contents(path, &bytes, &length, NULL));
  return moat_arena_adopt(moat_test_arena,
                          g_compute_checksum_for_data(G_CHECKSUM_SHA256, (guchar *)bytes, length),
                          g_free);
}

static void set_up(rig *r, const char *words, bool writable) {
  const char *path = moat_test_database(schema);
  const moat_options *options =
      moat_test_options(moat_arena_printf(moat_test_arena, "db=%s %s", path, words));
  r->checksum = checksum_of(path);
  r->call = moat_test_call(options);
  r->policy = (moat_policy){options, moat_gate_scope(r->call->gate), options->mode};
  moat_sqlite_connection_init(&r->connection, options, writable);
  ck_assert(moat_sqlite_connection_open(&r->connection, &r->call->context));
  ck_assert(moat_sqlite_link_catalog(r->connection.link, &r->call->context));
}

static void assert_unchanged(rig *r) {
  moat_sqlite_connection_clear(&r->connection);
  ck_assert_str_eq(checksum_of(r->policy.options->database), r->checksum);
}

/* As if the parser had been fooled into calling it a read. */
static sqlite3_stmt *inspect(rig *r, const char *sql, moat_facts *facts) {
  sqlite3_stmt *statement = NULL;
  *facts = (moat_facts){.arena = moat_test_arena, .class = MOAT_CLASS_READ, .end = strlen(sql)};
  ck_assert(moat_sqlite_inspect(r->connection.link, &r->call->context, sql, facts, &r->policy,
                                &statement));
  return statement;
}

START_TEST(the_parser_alone) {
  moat_facts facts;
  moat_verdict verdict;
  moat_gate_check(moat_test_call(moat_test_options("")),
                  &(moat_statement){writes[_i], strlen(writes[_i])}, &facts, &verdict);
  ck_assert_int_eq(verdict.decision, MOAT_REFUSE);
  ck_assert_int_gt(verdict.class, MOAT_CLASS_READ);
}
END_TEST

START_TEST(the_authorizer_alone) {
  rig r;
  moat_facts facts;
  set_up(&r, "", true);
  sqlite3_finalize(inspect(&r, writes[_i], &facts));
  ck_assert_msg(moat_policy_judge(&r.policy, &facts).decision == MOAT_REFUSE, "%s", writes[_i]);
  assert_unchanged(&r);
}
END_TEST

START_TEST(the_read_only_connection_alone) {
  rig r;
  set_up(&r, "", false);
  ck_assert_msg(
      !moat_sqlite_exec(moat_sqlite_link_db(r.connection.link), &r.call->context, writes[_i]), "%s",
      writes[_i]);
  assert_unchanged(&r);
}
END_TEST

START_TEST(the_authorizer_holds_when_sqlite_prepares_again) {
  rig r;
  moat_facts facts;
  set_up(&r, "mode=read-write", true);
  sqlite3_stmt *statement = inspect(&r, "INSERT INTO t VALUES (2, 'b')", &facts);
  ck_assert_int_eq(moat_policy_judge(&r.policy, &facts).decision, MOAT_ALLOW);

  sqlite3 *other = NULL;
  sqlite3_open(r.policy.options->database, &other);
  ck_assert_int_eq(sqlite3_exec(other,
                                "CREATE TRIGGER wipe AFTER INSERT ON t BEGIN DELETE FROM t; END",
                                NULL, NULL, NULL),
                   SQLITE_OK);
  sqlite3_close(other);
  r.checksum = checksum_of(r.policy.options->database);

  moat_sqlite_link_watch(r.connection.link)->phase = MOAT_WATCH_RUNNING;
  ck_assert_int_eq(sqlite3_step(statement), SQLITE_AUTH);
  ck_assert_pstr_eq(r.call->context.error.rule, "mode");
  sqlite3_finalize(statement);
  assert_unchanged(&r);
}
END_TEST

START_TEST(the_authorizer_alone_sees_a_hidden_column) {
  rig r;
  moat_facts facts;
  set_up(&r, "hide=t.name", false);
  sqlite3_finalize(inspect(&r, "SELECT id FROM t ORDER BY name", &facts));
  ck_assert_pstr_eq(moat_policy_judge(&r.policy, &facts).rule, "hidden");
  assert_unchanged(&r);
}
END_TEST

START_TEST(a_span_that_sqlite_ends_elsewhere_is_refused) {
  rig r;
  moat_facts facts;
  set_up(&r, "", true);
  ck_assert_ptr_null(inspect(&r, "SELECT 1; DELETE FROM t", &facts));
  ck_assert_pstr_eq(facts.rule, "not-understood");
  assert_unchanged(&r);
}
END_TEST

void moat_test_cases(TCase *cases) {
  moat_test_add_table(cases, the_parser_alone, writes);
  moat_test_add_table(cases, the_authorizer_alone, writes);
  moat_test_add_table(cases, the_read_only_connection_alone, writes);
  tcase_add_test(cases, the_authorizer_holds_when_sqlite_prepares_again);
  tcase_add_test(cases, the_authorizer_alone_sees_a_hidden_column);
  tcase_add_test(cases, a_span_that_sqlite_ends_elsewhere_is_refused);
}
