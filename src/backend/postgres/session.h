/* The PostgreSQL back end's state, shared by its files. */
#ifndef MOAT_BACKEND_POSTGRES_SESSION_H
#define MOAT_BACKEND_POSTGRES_SESSION_H

#include "backend/postgres/reach.h"
#include "backend/postgres/values.h"

/* What the transaction has done to one table. */
typedef struct {
  Oid oid;
  moat_table_effects effects;
  bool partitioned;
  bool discarded; /* it was dropped, truncated or rewritten */
} moat_pg_tally;

/* What lasts for one call, in its arena. */
typedef struct {
  const moat_plan *plan;
  const char *snapshot; /* as the transaction began */
  const char *identity; /* of the transaction, for a ticket */
  bool open;            /* that transaction has not ended */
  bool checked[MOAT_PG_DEPTHS];

  /* The statement that was bound and prepared last. */
  const char *sql;
  moat_facts *facts;
  const moat_policy *policy;
  moat_pg_parameters parameters;

  /* Of a transaction that writes. */
  GHashTable *baseline; /* an OID → the server's three counts that are accounted for */
  GHashTable *tally_of; /* an OID → one of `tallies` */
  MOAT_VEC(moat_pg_tally *) tallies;
  bool untallied; /* a statement has run since the last count */
  bool may_delete;
  const char *xid;
} moat_pg_call;

typedef struct {
  moat_backend base;
  moat_pg_link link;
  moat_pg_call call;
  moat_pg_schema *schema;
  /* For each depth, under what the schema was last found good, or NULL. */
  char *snapshots[MOAT_PG_DEPTHS], *fingerprints[MOAT_PG_DEPTHS];
  int64_t loaded_at;
} moat_pg_session;

/* freshness.c. Makes `schema` the present one, as far as `depth`. */
bool moat_pg_check_schema(moat_pg_session *s, moat_pg_depth depth);
/* Has the schema loaded again: this transaction has changed it, or the server may be another. */
void moat_pg_forget_schema(moat_pg_session *s);

/* run.c */
bool moat_pg_bind_statement(moat_pg_session *s, const moat_statement *statement, moat_facts *facts);
bool moat_pg_prepare(moat_pg_session *s, const moat_statement *statement, moat_facts *facts);
/* Runs the prepared statement. `sink` may be NULL. */
bool moat_pg_execute(moat_pg_session *s, moat_sink *sink);
/* Runs one of our own queries into a sink. */
bool moat_pg_report_rows(moat_pg_session *s, const char *sql, const char *const *params,
                         moat_sink *sink);

/* secrets.c. Forbids the statement if what it reads holds a password on this server. */
bool moat_pg_guard_secrets(moat_pg_session *s, const moat_pg_reach *reach);
/* Whether the caller may see the SQL of this database user's other sessions. */
bool moat_pg_shares_sql(const moat_pg_session *s);
/* Patterns for text that may hold a password. */
#define MOAT_PG_URL_WITH_PASSWORD "://[^/]*:[^/]*@"
#define MOAT_PG_PASSWORD_SQL "passw|conninfo|dblink|crypt|secret|" MOAT_PG_URL_WITH_PASSWORD

/* effects.c */
bool moat_pg_start_counting(moat_pg_session *s);
/* Runs the prepared statement in a transaction that writes. */
bool moat_pg_run_counted(moat_pg_session *s, moat_sink *sink);
bool moat_pg_effects(moat_pg_session *s, moat_effects *effects);
/* The tally that a change of this table goes to. */
moat_pg_tally *moat_pg_tally_of(moat_pg_session *s, Oid oid, const char *schema, const char *name);

/* discards.c. Tries the statement, counts the rows that it discards, and takes it back. */
bool moat_pg_count_discards(moat_pg_session *s, bool *found);

/* samples.c. For a dry run: rolls it back to the savepoint "preview". */
bool moat_pg_take_samples(moat_pg_session *s);
/* Adds a few of the table's rows, as rows that are lost. */
bool moat_pg_sample_loss(moat_pg_session *s, moat_pg_tally *tally, const char *table);

/* reports.c */
bool moat_pg_table_size(moat_pg_session *s, const moat_table *table, moat_table_size *size);
bool moat_pg_report(moat_pg_session *s, moat_report report, moat_sink *sink);

#endif
