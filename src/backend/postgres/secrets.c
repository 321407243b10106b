/* Parts of the catalogs that hold passwords only on some servers, so the server is asked. */
#include "backend/postgres/session.h"

#include <string.h>

#define SECRET_SETTING "passw|passphrase|secret|" MOAT_PG_URL_WITH_PASSWORD
#define SECRET_LITERAL                                                          \
  "(password|secret)\"?\\s*(=|to)?\\s*(e|u&)?('|\\$\\D)|'[^']*\\mpassword=[^$]" \
  "|" MOAT_PG_URL_WITH_PASSWORD

/* A question gives a row if there is one; $1 is SECRET_SETTING. The first is also for
 * `reads_settings`. */
static const struct store {
  const char *const *tables, *const *columns;
  const char *question;
  const char *refusal;
} stores[] = {
    {MOAT_PG_LIST("pg_settings"), MOAT_PG_LIST("setting", "reset_val"),
     "SELECT FROM pg_catalog.pg_settings WHERE name ~ '_(conninfo|command)$' AND setting ~* $1"
     " OR name ~ '_command$' AND setting ~* 'pass|key'",
     "a setting holds a password. Use SHOW with the name of one."},
    {MOAT_PG_LIST("pg_db_role_setting", "pg_roles", "pg_user"),
     MOAT_PG_LIST("setconfig", "rolconfig", "useconfig"),
     "SELECT FROM pg_catalog.pg_db_role_setting, unnest(setconfig) s"
     " WHERE s ~* $1 AND s !~ '^password_encryption='",
     "the settings of a role or database hold a password. Name the other columns."},
    {MOAT_PG_LIST("pg_stats", "pg_statistic"),
     MOAT_PG_LIST("most_common_vals", "most_common_elems", "histogram_bounds", "stavalues*"),
     "SELECT FROM pg_catalog.pg_stats,"
     " concat(most_common_vals, histogram_bounds, most_common_elems) sample"
     " WHERE schemaname = 'pg_catalog' AND sample <> '' AND (attname = 'setconfig' AND sample ~* $1"
     " OR attname IN ('rolpassword', 'umoptions', 'subconninfo', 'srvoptions'))",
     "a sample in pg_stats holds a password. Name the other columns, or use table_stats."},
};

static const char *const activity_functions[] = {"pg_stat_get_activity",
                                                 "pg_stat_get_backend_activity", NULL};

/* The server keeps what it shows of other sessions fixed until the transaction ends. */
static const char activity_question[] =
    "SELECT FROM pg_catalog.pg_stat_activity WHERE pid <> pg_catalog.pg_backend_pid()"
    " AND query NOT IN ('', '<insufficient privilege>') AND usename IS NOT NULL"
    " AND backend_type <> 'walsender' AND (NOT $2 OR usename <> session_user OR query ~* $1)";

bool moat_pg_shares_sql(const moat_pg_session *s) {
  /* Callers with tokens share one database user. */
  return !moat_scope_narrows(s->base.scope) && !s->link.context->caller;
}

static bool reads(const moat_pg_outline *outline, const char *const *tables,
                  const char *const *columns) {
  MOAT_EACH (access, outline->system_reads) {
    if (access->table && moat_pg_listed(tables, access->table) &&
        (access->every_column || (access->column && moat_pg_listed(columns, access->column)))) {
      return true;
    }
  }
  return false;
}

/* The first of the functions that the statement reaches, or NULL. */
static const moat_pg_object *reached(const moat_pg_reach *reach, const char *const *functions) {
  for (; *functions; functions++) {
    for (const moat_pg_object *f =
             moat_pg_by_name(reach->schema, MOAT_PG_FUNCTION, NULL, *functions);
         f; f = f->namesake) {
      if (g_hash_table_contains(reach->visited, f)) {
        return f;
      }
    }
  }
  return NULL;
}

/* Forbids the statement if the question has an answer. */
static bool ask(moat_pg_session *s, const char *question, const char *const *params,
                const char *refusal) {
  const PGresult *answer = moat_pg_query(
      &s->link, moat_arena_printf(s->link.context->arena, "%s LIMIT 1", question), params);
  if (answer && moat_pq.PQntuples(answer) > 0) {
    moat_facts_forbid(s->call.facts, MOAT_RULE_SYSTEM_TABLE, "on this server, %s", refusal);
  }
  return answer;
}

static bool guard_stores(moat_pg_session *s, const moat_pg_reach *reach) {
  for (const struct store *store = stores; store < stores + G_N_ELEMENTS(stores); store++) {
    bool used = reads(reach->outline, store->tables, store->columns) ||
                (store == stores && reach->outline->reads_settings);
    if (used && !ask(s, store->question, MOAT_PG_LIST(SECRET_SETTING), store->refusal)) {
      return false;
    }
  }
  return true;
}

static bool guard_activity(moat_pg_session *s, const moat_pg_reach *reach) {
  bool used = reads(reach->outline, MOAT_PG_LIST("pg_stat_activity"), MOAT_PG_LIST("query")) ||
              reached(reach, activity_functions);
  return !used ||
         ask(s, activity_question,
             MOAT_PG_LIST(MOAT_PG_PASSWORD_SQL, moat_pg_shares_sql(s) ? "true" : "false"),
             "pg_stat_activity shows SQL that is another user's or may hold a password. Name the "
             "columns other than query, or use running_queries.");
}

/* It replaces the literals of queries, but not those of ALTER ROLE and the like. */
static bool guard_history(moat_pg_session *s, const moat_pg_reach *reach) {
  moat_arena *arena = s->link.context->arena;
  const moat_pg_object *history = reached(reach, MOAT_PG_LIST("pg_stat_statements"));
  if (!history || history->function.language != MOAT_PG_NATIVE) {
    return true;
  }
  bool shows_text = false;
  MOAT_EACH (access, s->call.facts->accesses) {
    shows_text |= access->every_column || g_strcmp0(access->column, "query") == 0 ||
                  (access->through && strcmp(access->through, history->name) != 0);
  }
  MOAT_EACH (mention, reach->outline->mentions) {
    shows_text |= strcmp(mention->name, history->name) == 0;
  }
  return !shows_text ||
         ask(s,
             moat_arena_printf(arena, "SELECT FROM %s(true) WHERE query ~* $1",
                               moat_pg_quoted(arena, history->schema, history->name)),
             MOAT_PG_LIST(SECRET_LITERAL),
             "pg_stat_statements holds a statement that may have a password. Name the columns "
             "other than query, or ask the owner to reset it.");
}

bool moat_pg_guard_secrets(moat_pg_session *s, const moat_pg_reach *reach) {
  /* Each way to them asks for the role, and most statements do not. */
  return !reach->outline->asks_role ||
         (guard_stores(s, reach) && guard_activity(s, reach) && guard_history(s, reach));
}
