/* sqlmoat as a library: class a statement, decide on it under a policy, and guard a SQLite
 * connection, with no server. Link with `pkg-config --libs sqlmoat`.
 *
 * Each object is freed by its own _free function, which takes NULL too. Strings that a function
 * returns belong to the object that they came from. Running out of memory aborts. */
#ifndef SQLMOAT_H
#define SQLMOAT_H

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

#define SQLMOAT_API __attribute__((visibility("default")))

struct sqlite3;
struct sqlite3_stmt;

typedef struct sqlmoat_policy sqlmoat_policy;
typedef struct sqlmoat_verdict sqlmoat_verdict;
typedef struct sqlmoat_guard sqlmoat_guard;

typedef enum { SQLMOAT_READ = 1, SQLMOAT_WRITE, SQLMOAT_DESTRUCTIVE } sqlmoat_class;

/* `settings` is name, value, name, value, ..., NULL; NULL alone means read-only SQLite. The names
 * are these options of the program: dialect, mode, allow-delete, no-ddl, hide, allow-tables,
 * protect-tables, allow-databases, protect-databases and allow-functions.
 * On failure, returns NULL and, if `error` is not NULL, sets it to a message that you free(). */
SQLMOAT_API sqlmoat_policy *sqlmoat_policy_new(const char *const *settings, char **error);
SQLMOAT_API void sqlmoat_policy_free(sqlmoat_policy *policy);

/* Judges one statement by its text alone. Never NULL. Threads may share a policy. */
SQLMOAT_API sqlmoat_verdict *sqlmoat_check(const sqlmoat_policy *policy, const char *sql,
                                           size_t length);

SQLMOAT_API sqlmoat_class sqlmoat_verdict_class(const sqlmoat_verdict *verdict);
SQLMOAT_API bool sqlmoat_verdict_allowed(const sqlmoat_verdict *verdict);
/* A short stable id, or NULL if the statement is allowed. */
SQLMOAT_API const char *sqlmoat_verdict_rule(const sqlmoat_verdict *verdict);
SQLMOAT_API const char *sqlmoat_verdict_reason(const sqlmoat_verdict *verdict);
/* All of it, with the tables and functions found, as `sqlmoat check` prints it. */
SQLMOAT_API const char *sqlmoat_verdict_json(const sqlmoat_verdict *verdict);
SQLMOAT_API void sqlmoat_verdict_free(sqlmoat_verdict *verdict);

/* Guards a connection, whose authorizer it takes over. Attach other files first. Free the guard
 * before the connection and the policy, and use it from one thread at a time. Statements that you
 * prepare yourself are not judged. Fails as sqlmoat_policy_new does, also when a hide or protect
 * rule matches nothing. */
SQLMOAT_API sqlmoat_guard *sqlmoat_guard_new(const sqlmoat_policy *policy, struct sqlite3 *db,
                                             char **error);
SQLMOAT_API void sqlmoat_guard_free(sqlmoat_guard *guard);

/* Binds and steps an allowed statement, and returns whether to keep its changes. It must not
 * finalize the statement, keep it, or prepare another on the connection. */
typedef bool sqlmoat_runner(struct sqlite3_stmt *statement, void *data);

/* Judges one untrusted statement by the parser, the schema and SQLite's authorizer. If it is
 * allowed, calls `runner` inside a savepoint, with the authorizer still enforcing. Unless the
 * verdict says allowed, nothing was changed. Never NULL. */
SQLMOAT_API sqlmoat_verdict *sqlmoat_guard_run(sqlmoat_guard *guard, const char *sql, size_t length,
                                               sqlmoat_runner *runner, void *data);

#ifdef __cplusplus
}
#endif

#endif
