/* The ClickHouse back end's state, and what its files share. */
#ifndef MOAT_BACKEND_CLICKHOUSE_LINK_H
#define MOAT_BACKEND_CLICKHOUSE_LINK_H

#include "backend/clickhouse/http.h"
#include "sql/clickhouse/clickhouse.h"

#define MOAT_CH_FORMAT "TabSeparatedWithNamesAndTypes"

typedef struct {
  const char *sql;
  size_t length;
  const char *arguments; /* the database, settings and parameters, or NULL */
  bool writes;
  bool has_totals;
  bool is_callers; /* and so it may run for long */
} moat_ch_query;

/* What the account's profile allows, from the first request. */
typedef struct {
  moat_arena *arena;
  const char *database; /* the current one */
  GString *settings;    /* sent with every request */
  const char *zone;     /* of times whose type names none */
  int readonly;
  bool is_stale; /* the server has rejected a setting since */
  bool may_limit_time;
  double max_seconds;    /* the owner's own limit, or 0 */
  GHashTable *functions; /* the built-in ones; NULL until needed */
  /* The databases that take a path for a table's name → the set of names known to be real tables.
   * NULL until needed. */
  GHashTable *file_databases;
} moat_ch_profile;

typedef enum { MOAT_CH_ON_INSERT, MOAT_CH_ON_CONTENTS, MOAT_CH_ON_ANY_CHANGE } moat_ch_when;

/* A change of one table that reaches another. */
typedef struct moat_ch_flow {
  moat_source target;
  moat_ch_when when;
  const struct moat_ch_flow *next;
} moat_ch_flow;

typedef struct {
  moat_backend base;
  moat_arena *arena;
  moat_ch_http *http;
  moat_ch_profile profile; /* zeroed until connected */

  moat_catalog *catalog;
  const char *catalog_stamp;
  GHashTable *flows;      /* a table of the catalog → its moat_ch_flow list */
  GHashTable *outside;    /* its tables that keep their rows in a file or another system */
  GHashTable *open_ended; /* those whose sources a new table can add to */
  bool catalog_is_new;    /* compared with the server since `begin`, as far as this call needs */

  const char *database; /* of this call */
  bool checks_only;
  moat_ch_query prepared;
} moat_ch_link;

/* result.c: sends a request, and gives the rows of the answer to `sink`, if there is one. */
bool moat_ch_read_result(moat_ch_link *link, moat_context *context, moat_ch_exchange *exchange,
                         const moat_ch_query *query, moat_sink *sink);

/* session.c */
bool moat_ch_connect(moat_ch_link *link, moat_context *context);
void moat_ch_disconnect(moat_ch_link *link);
bool moat_ch_run(moat_ch_link *link, moat_context *context, const moat_ch_query *query,
                 moat_sink *sink);
/* Stops a query on the server, with a short deadline of its own. */
void moat_ch_kill(moat_ch_link *link, const char *query_id);
/* Whether the function is built in, so that no user-defined one can have its name. */
bool moat_ch_is_built_in(moat_ch_link *link, moat_context *context, const char *name, bool *answer);

/* The rows of a query of our own, as text in `context->arena`. NULL is "". */
typedef MOAT_VEC(const char **) moat_ch_rows;
bool moat_ch_collect(moat_ch_link *link, moat_context *context, const moat_ch_query *query,
                     moat_ch_rows *rows);
/* The same for SQL with the String parameters a and b, each of which may be NULL. */
bool moat_ch_select(moat_ch_link *link, moat_context *context, const char *sql, const char *a,
                    const char *b, moat_ch_rows *rows);

/* parameters.c: p1, p2, … go by their numbers, and other names in the order that they first appear.
 * Fails where the server would alter a value unasked, which may take queries to find out. */
bool moat_ch_put_parameters(moat_ch_link *link, moat_context *context, GString *out,
                            const moat_ch_tree *tree, const moat_statement *statement);

/* schema.c */
const moat_catalog *moat_ch_catalog(moat_backend *backend, moat_context *context);

/* lookup.c */
/* Sets `catalog_is_new` if the tables of a read, and all behind them, are defined as before. That
 * spares a comparison of the whole catalog, whose cost grows with the number of tables. */
bool moat_ch_recheck_tables(moat_ch_link *link, moat_context *context, const moat_ch_tree *tree);
/* Whether the server would take the name for the path of a file, as clickhouse-local does. */
bool moat_ch_is_file(moat_ch_link *link, moat_context *context, const char *database,
                     const char *table, bool *answer);
/* Adds the tables that a MOAT_CH_PATTERN matches, as rows of a database and a name. */
bool moat_ch_match_tables(moat_ch_link *link, moat_context *context,
                          const moat_ch_reference *pattern, const char *home, moat_ch_rows *rows);

/* lineage.c: fills in `sources` and `link->flows`, from the definitions in a new catalog. */
bool moat_ch_trace_lineage(moat_ch_link *link, moat_context *context);
/* Adds the changes that the facts' changes lead to, where a rule protects them, and forbids those
 * that leave the server. */
void moat_ch_follow_flows(moat_ch_link *link, moat_facts *facts);

/* bind.c */
bool moat_ch_bind(moat_backend *backend, moat_context *context, const moat_statement *statement,
                  moat_facts *facts);

/* verify.c: adds what the server's own parser finds in `query`. */
bool moat_ch_verify(moat_ch_link *link, moat_context *context, const moat_ch_query *query,
                    moat_facts *facts);

/* reports.c */
bool moat_ch_table_size(moat_backend *backend, moat_context *context, const moat_table *table,
                        moat_table_size *size);
bool moat_ch_report(moat_backend *backend, moat_context *context, moat_report report,
                    moat_sink *sink);

#endif
