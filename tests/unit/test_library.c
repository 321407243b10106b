#include "sqlmoat/sqlmoat.h"
#include "support/suite.h"

#include <sqlite3.h>
#include <stdlib.h>
#include <string.h>

START_TEST(check_needs_no_database) {
  sqlmoat_policy *policy = sqlmoat_policy_new(NULL, NULL);
  sqlmoat_verdict *verdict = sqlmoat_check(policy, "DELETE FROM t", strlen("DELETE FROM t"));
  ck_assert_int_eq(sqlmoat_verdict_class(verdict), SQLMOAT_DESTRUCTIVE);
  ck_assert(!sqlmoat_verdict_allowed(verdict));
  ck_assert_str_eq(sqlmoat_verdict_rule(verdict), "mode");
  ck_assert_ptr_nonnull(strstr(sqlmoat_verdict_json(verdict), "\"tables\":[\"t\"]"));
  sqlmoat_verdict_free(verdict);
  sqlmoat_policy_free(policy);
}
END_TEST

static const char *const bad_settings[][3] = {
    {"mode", "root"}, {"max-changes", "1"}, {"hide", "a.b.c.d"}, {"mode"}};

START_TEST(a_bad_setting_gives_no_policy) {
  char *error = NULL;
  ck_assert_ptr_null(sqlmoat_policy_new(bad_settings[_i], &error));
  ck_assert_ptr_nonnull(strstr(error, bad_settings[_i][0]));
  free(error);
}
END_TEST

static bool step_all(sqlite3_stmt *statement, void *keep) {
  while (sqlite3_step(statement) == SQLITE_ROW) {
  }
  return keep;
}

static const char *rule_of(sqlmoat_guard *guard, const char *sql, bool keep) {
  sqlmoat_verdict *verdict =
      sqlmoat_guard_run(guard, sql, strlen(sql), step_all, keep ? guard : NULL);
  const char *rule = moat_arena_strdup(moat_test_arena, sqlmoat_verdict_rule(verdict));
  sqlmoat_verdict_free(verdict);
  return rule;
}

static int count_rows(sqlite3 *db) {
  sqlite3_stmt *query = NULL;
  sqlite3_prepare_v2(db, "SELECT count(s) FROM t", -1, &query, NULL);
  sqlite3_step(query);
  int count = sqlite3_column_int(query, 0);
  sqlite3_finalize(query);
  return count;
}

static void own_function(sqlite3_context *context, int count, sqlite3_value **values) {
  (void)values;
  sqlite3_result_int(context, count);
}

START_TEST(a_guard_judges_only_what_goes_through_it) {
  sqlite3 *db = NULL;
  sqlite3_open(":memory:", &db);
  sqlite3_exec(db, "CREATE TABLE t(a, s DEFAULT 'x')", NULL, NULL, NULL);
  sqlite3_create_function(db, "mine", 0, SQLITE_UTF8, NULL, own_function, NULL, NULL);
  sqlmoat_policy *policy =
      sqlmoat_policy_new((const char *[]){"mode", "read-write", "hide", "t.s", NULL}, NULL);
  sqlmoat_guard *guard = sqlmoat_guard_new(policy, db, NULL);

  ck_assert_pstr_eq(rule_of(guard, "INSERT INTO t(a) VALUES (1)", true), NULL);
  ck_assert_pstr_eq(rule_of(guard, "INSERT INTO t(a) VALUES (2)", false), NULL);
  ck_assert_pstr_eq(rule_of(guard, "SELECT s FROM t FULL JOIN (SELECT 1 s) USING (s)", true),
                    "hidden");
  ck_assert_pstr_eq(rule_of(guard, "CREATE TABLE far(b)", true), NULL);
  ck_assert_pstr_eq(rule_of(guard, "CREATE VIEW w AS SELECT a FROM t NATURAL JOIN far", true),
                    NULL);
  ck_assert_pstr_eq(rule_of(guard, "ALTER TABLE far ADD s", true), "hidden");
  ck_assert_pstr_eq(rule_of(guard, "SELECT s FROM far", true), "invalid");
  ck_assert_pstr_eq(rule_of(guard, "SELECT mine()", true), "allow-functions");
  ck_assert_int_eq(sqlite3_exec(db,
                                "CREATE TRIGGER wipe AFTER INSERT ON t BEGIN DELETE FROM t; END",
                                NULL, NULL, NULL),
                   SQLITE_OK);
  ck_assert_pstr_eq(rule_of(guard, "INSERT INTO t(a) VALUES (3)", true), "mode");
  ck_assert_int_eq(count_rows(db), 1);
  ck_assert(sqlite3_get_autocommit(db));

  sqlmoat_guard_free(guard);
  sqlmoat_policy_free(policy);
  ck_assert_int_eq(sqlite3_close(db), SQLITE_OK);
}
END_TEST

START_TEST(a_rule_that_matches_nothing_gives_no_guard) {
  sqlite3 *db = NULL;
  char *error = NULL;
  sqlite3_open(":memory:", &db);
  sqlmoat_policy *policy = sqlmoat_policy_new((const char *[]){"hide", "nope", NULL}, NULL);
  ck_assert_ptr_null(sqlmoat_guard_new(policy, db, &error));
  ck_assert_ptr_nonnull(strstr(error, "matches nothing"));
  free(error);
  sqlmoat_policy_free(policy);
  ck_assert_int_eq(sqlite3_close(db), SQLITE_OK);
}
END_TEST

void moat_test_cases(TCase *cases) {
  tcase_add_test(cases, check_needs_no_database);
  moat_test_add_table(cases, a_bad_setting_gives_no_policy, bad_settings);
  tcase_add_test(cases, a_guard_judges_only_what_goes_through_it);
  tcase_add_test(cases, a_rule_that_matches_nothing_gives_no_guard);
}
