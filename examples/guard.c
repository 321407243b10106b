/* Runs each argument as untrusted SQL on a connection of our own.
 *
 *   cc guard.c $(pkg-config --cflags --libs sqlmoat sqlite3) -o guard
 *   ./guard 'SELECT name FROM users' 'SELECT * FROM users' 'DELETE FROM users'
 */
#include <sqlite3.h>
#include <sqlmoat/sqlmoat.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool print_rows(sqlite3_stmt *statement, void *data) {
  (void)data;
  int status = sqlite3_step(statement);
  for (; status == SQLITE_ROW; status = sqlite3_step(statement)) {
    const unsigned char *first = sqlite3_column_text(statement, 0);
    printf("row: %s\n", first ? (const char *)first : "NULL");
  }
  return status == SQLITE_DONE;
}

int main(int argc, char **argv) {
  sqlite3 *db = NULL;
  sqlite3_open(":memory:", &db);
  sqlite3_exec(db, "CREATE TABLE users(name, password); INSERT INTO users VALUES ('Ada', 'x')",
               NULL, NULL, NULL);

  const char *settings[] = {"mode", "read-write", "hide", "users.password", NULL};
  char *error = NULL;
  sqlmoat_policy *policy = sqlmoat_policy_new(settings, &error);
  sqlmoat_guard *guard = policy ? sqlmoat_guard_new(policy, db, &error) : NULL;
  int status = guard ? EXIT_SUCCESS : EXIT_FAILURE;
  if (!guard) {
    fprintf(stderr, "%s\n", error);
    free(error);
  }

  for (int i = 1; guard && i < argc; i++) {
    sqlmoat_verdict *verdict = sqlmoat_guard_run(guard, argv[i], strlen(argv[i]), print_rows, NULL);
    if (!sqlmoat_verdict_allowed(verdict)) {
      printf("refused (%s): %s\n", sqlmoat_verdict_rule(verdict), sqlmoat_verdict_reason(verdict));
    }
    sqlmoat_verdict_free(verdict);
  }

  sqlmoat_guard_free(guard);
  sqlmoat_policy_free(policy);
  sqlite3_close(db);
  return status;
}
