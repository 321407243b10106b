/* The second layer: what SQLite says a statement does, as facts. It also holds the statement to
 * those facts while it runs, since SQLite may prepare it again, and modules prepare their own. */
#ifndef MOAT_BACKEND_SQLITE_AUTHORIZER_H
#define MOAT_BACKEND_SQLITE_AUTHORIZER_H

#include "policy/policy.h"
#include "sql/sqlite/sqlite.h"

typedef enum {
  MOAT_WATCH_TRUSTING,  /* our own statements */
  MOAT_WATCH_PREPARING, /* adds to `facts`, and denies what no mode allows */
  MOAT_WATCH_RUNNING,   /* denies what `policy` refuses, or what is worse than `facts` */
} moat_watch_phase;

/* Zeroed, it trusts. Set the members up to `error` for each statement, and zero the rest. */
typedef struct {
  moat_watch_phase phase;
  const moat_catalog *catalog;
  const moat_policy *policy;
  const moat_sqlite_outline *outline; /* never NULL; zeroed if the parser has not seen it */
  moat_facts *facts;
  moat_error *error; /* gets the reason for a denial while running */

  MOAT_VEC(const moat_table *) written;
  MOAT_VEC(const moat_trigger *) fired;
  bool keeps_up_index;
  bool asks_pragma; /* the statement is a pragma that describes */
} moat_sqlite_watch;

/* For sqlite3_set_authorizer, with a moat_sqlite_watch. */
int moat_sqlite_authorize(void *watch, int action, const char *first, const char *second,
                          const char *database, const char *context);

#endif
