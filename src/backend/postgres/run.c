/* A caller's statement: bound to the schema, given its parameters, and streamed. */
#include "backend/postgres/session.h"

#include "base/text.h"

#include <string.h>

enum { PG_READ_ALL_DATA_SINCE = 140000, NAME_BYTES = 63 };

/* A server in another encoding folds and shortens names that are not ASCII in its own way. */
static void guard_encoding(moat_pg_session *s, const char *sql) {
  moat_pg_tokens tokens = {0};
  if (!moat_scope_narrows(s->base.scope) || moat_pg_reports(&s->link, "server_encoding", "UTF8")) {
    return;
  }
  moat_pg_scan(s->link.context->arena, sql, &tokens);
  MOAT_EACH (token, tokens) {
    const char *name = moat_pg_token_name(s->link.context->arena, token);
    bool escaped = g_ascii_strncasecmp(token->text, "u&\"", 3) == 0;
    if (escaped ||
        (name && !g_str_is_ascii(name) && (token->text[0] != '"' || strlen(name) > NAME_BYTES))) {
      moat_facts_forbid(s->call.facts, MOAT_RULE_UNKNOWN,
                        "the database is not in UTF-8, so a name that is not ASCII must be short "
                        "and in plain double quotes.");
    }
  }
}

bool moat_pg_bind_statement(moat_pg_session *s, const moat_statement *statement,
                            moat_facts *facts) {
  moat_context *context = s->link.context;
  bool plain_read = !s->call.plan->writes && !moat_scope_narrows(s->base.scope);
  if (!moat_pg_check_schema(s, plain_read ? MOAT_PG_OBJECTS : MOAT_PG_DETAILS)) {
    return false;
  }
  moat_pg_names names = s->schema->names;
  const char *database = s->call.plan->database;
  if (database) {
    if (!moat_catalog_database(names.catalog, database) ||
        !moat_scope_allows_database(s->base.scope, database)) {
      return moat_fail(&context->error, "there is no schema %s. list_databases shows them.",
                       moat_text_shown(context->arena, database));
    }
    names.path = (moat_names){0};
    *MOAT_PUSH(context->arena, names.path) = "pg_catalog";
    *MOAT_PUSH(context->arena, names.path) = names.home = database;
  }
  moat_catalog_hold(facts->arena, names.catalog); /* the facts borrow its names */
  s->call.facts = facts;
  moat_pg_bind(facts, &names);
  moat_pg_reach reach = {s->schema, s->base.scope, facts};
  moat_pg_follow(&reach, &names);
  s->call.may_delete |= reach.may_delete;
  guard_encoding(s, statement->sql);
  return moat_pg_guard_secrets(s, &reach);
}

/* Queues the settings under which the statement means what the binder took it to mean. A
 * superuser's read gives up its powers, unless that could change its result. */
static void queue_settings(moat_pg_session *s) {
  moat_pg_link *link = &s->link;
  const moat_plan *plan = s->call.plan;
  const char *path = plan->database ? moat_pg_quoted(link->context->arena, NULL, plan->database)
                                    : s->schema->search_path;
  if (!plan->writes && !moat_pg_outline_of(s->call.facts)->asks_role &&
      moat_pg_reports(link, "is_superuser", "on") &&
      moat_pq.PQserverVersion(link->connection) >= PG_READ_ALL_DATA_SINCE) {
    static const char lesser_role[] = "SELECT pg_catalog.set_config('search_path', $1, true),"
                                      " pg_catalog.set_config('row_security', 'off', true),"
                                      " pg_catalog.set_config('role', 'pg_read_all_data', true)";
    moat_pg_queue_often(link, lesser_role, MOAT_PG_LIST(path));
  } else if (plan->writes || plan->database) {
    static const char same_role[] = "SELECT pg_catalog.set_config('search_path', $1, true)";
    moat_pg_queue_often(link, same_role, MOAT_PG_LIST(path));
  }
}

typedef struct {
  moat_pg_stream stream;
  moat_pg_session *session;
  const moat_statement *statement;
  bool fitted;
} description;

static bool take_description(moat_pg_stream *stream, const PGresult *result) {
  description *d = (description *)stream;
  moat_pg_session *s = d->session;
  d->fitted = true;
  for (int i = 0; d->fitted && i < s->call.parameters.count; i++) {
    d->fitted = d->statement->params[i].type != MOAT_JSON ||
                moat_pg_fit_list(s->schema, moat_pq.PQparamtype(result, i), &s->call.parameters, i,
                                 &s->link.context->error);
  }
  return true;
}

/* Has the server analyse the statement, and fits lists to the types that it finds. */
static bool describe(moat_pg_session *s, const moat_statement *statement) {
  moat_pg_link *link = &s->link;
  const moat_pg_parameters *parameters = &s->call.parameters;
  queue_settings(s);
  moat_pg_queued(link, moat_pq.PQsendPrepare(link->connection, "", s->call.sql, parameters->count,
                                             parameters->types));
  description d = {{take_description, link->queued, .whole = true}, s, statement};
  moat_pg_queued(link, moat_pq.PQsendDescribePrepared(link->connection, ""));
  return moat_pg_flush(link, NULL, &d.stream) && d.fitted;
}

bool moat_pg_prepare(moat_pg_session *s, const moat_statement *statement, moat_facts *facts) {
  moat_context *context = s->link.context;
  if (!moat_pg_reports(&s->link, "standard_conforming_strings", "on") ||
      !moat_pg_reports(&s->link, "client_encoding", "UTF8")) {
    return moat_refuse(&context->error, MOAT_RULE_UNKNOWN,
                       "an earlier statement changed how the server reads strings.");
  }
  s->call.sql =
      moat_arena_copy(context->arena, statement->sql + facts->start, facts->end - facts->start);
  s->call.parameters = (moat_pg_parameters){0};
  if (s->call.plan->checks_only) {
    return describe(s, statement);
  }
  return moat_pg_write_parameters(statement, moat_pg_outline_of(facts), &s->call.parameters,
                                  &context->error) &&
         (!s->call.parameters.has_lists || describe(s, statement));
}

typedef struct {
  moat_pg_stream stream;
  const moat_pg_schema *schema;
  moat_sink *sink;
  moat_arena *arena; /* for one row */
  uint64_t skipped;
  bool named;
} reader;

static bool take_row(moat_pg_stream *stream, const PGresult *result) {
  reader *r = (reader *)stream;
  if (!r->sink || moat_pq.PQresultStatus(result) == PGRES_COMMAND_OK) {
    return false;
  }
  moat_arena_reset(r->arena);
  if (!r->named) {
    moat_names names = moat_pg_read_names(r->arena, result);
    r->sink->columns(r->sink, names.items, names.count);
    r->named = true;
  }
  if (moat_pq.PQntuples(result) == 0 || r->skipped++ < r->sink->skip) {
    return true;
  }
  return r->sink->row(r->sink, moat_pg_read_row(r->arena, r->schema, result, 0));
}

/* Flushes a queue whose last statement gives the rows. A read then ends in the same round trip. */
static bool stream_rows(moat_pg_session *s, moat_sink *sink) {
  bool reads = !s->call.plan->writes;
  reader r = {{take_row, s->link.queued - 1, reads}, s->schema, sink, moat_arena_new()};
  if (reads) {
    moat_pg_queue(&s->link, "ROLLBACK", NULL);
  }
  bool done = moat_pg_flush(&s->link, NULL, &r.stream);
  moat_arena_free(r.arena);
  return done;
}

bool moat_pg_execute(moat_pg_session *s, moat_sink *sink) {
  const moat_pg_parameters *parameters = &s->call.parameters;
  queue_settings(s);
  moat_pg_queued(&s->link,
                 moat_pq.PQsendQueryParams(s->link.connection, s->call.sql, parameters->count,
                                           parameters->types, parameters->values, NULL, NULL, 0));
  return stream_rows(s, sink);
}

bool moat_pg_report_rows(moat_pg_session *s, const char *sql, const char *const *params,
                         moat_sink *sink) {
  if (!moat_pg_check_schema(s, MOAT_PG_OBJECTS)) {
    return false;
  }
  moat_pg_queue(&s->link, sql, params);
  return stream_rows(s, sink);
}
