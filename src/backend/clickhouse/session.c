/* Queries under the settings that the account's profile allows. */
#include "backend/clickhouse/encode.h"
#include "backend/clickhouse/link.h"
#include "base/secret.h"
#include "base/text.h"

#include <string.h>

enum { KILL_MICROSECONDS = G_USEC_PER_SEC, AGGREGATE = 1, ANY_CASE = 2, KNOWN = 4 };

/* Each row of our own queries has this many fields, so that an answer with too few is harmless. */
enum { WIDEST = 8 };

/* The server's limit comes a little after ours, for the case that this process is gone. */
#define TIME_LIMIT_MARGIN 0.5

/* Sent where the profile has another value. Results would be misread without a needed one. */
static const struct {
  const char *name, *value;
  bool needed;
} wanted_settings[] = {
    {"format_tsv_null_representation", "\\N", true},
    {"bool_true_representation", "true", true},
    {"bool_false_representation", "false", true},
    {"extremes", "0", true},
    {"timeout_overflow_mode", "throw"},
    {"cancel_http_readonly_queries_on_client_close", "1"},
    {"max_query_size", "2097152"},
    /* Its threads cost a small read a quarter of its time, and results are capped. */
    {"output_format_parallel_formatting", "0"},
    {"wait_for_async_insert", "1"},
    {"mutations_sync", "1"},
};

static void put_text_argument(GString *out, const char *name, const char *value) {
  moat_ch_put_argument(out, name, value, strlen(value));
}

static void put_time_limit(GString *out, const moat_ch_profile *profile,
                           const moat_context *context) {
  double left = (double)(context->deadline - g_get_monotonic_time()) / G_USEC_PER_SEC;
  double limit = MAX(left, 0) + TIME_LIMIT_MARGIN;
  if (profile->may_limit_time && (profile->max_seconds == 0 || limit < profile->max_seconds)) {
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    put_text_argument(out, "max_execution_time", g_ascii_formatd(text, sizeof text, "%.3f", limit));
  }
}

bool moat_ch_run(moat_ch_link *link, moat_context *context, const moat_ch_query *query,
                 moat_sink *sink) {
  const moat_ch_profile *profile = &link->profile;
  GString *arguments =
      g_string_append(moat_arena_string(context->arena), "&default_format=" MOAT_CH_FORMAT);
  const char *id = NULL;
  if (profile->settings) {
    g_string_append(arguments, profile->settings->str);
    put_time_limit(arguments, profile, context);
    /* A profile with readonly=2 rejects any other value. */
    g_string_append(arguments, query->writes            ? "&wait_end_of_query=1"
                               : profile->readonly == 2 ? "&readonly=2"
                                                        : "&readonly=1");
  }
  if (query->is_callers) {
    id = moat_arena_printf(context->arena, "sqlmoat-%.24s", moat_secret_new().text);
    put_text_argument(arguments, "query_id", id);
    moat_context_leave_ticket(context, id);
  }
  g_string_append(arguments, query->arguments ? query->arguments : "");
  moat_ch_exchange exchange = {arguments->str, query->sql, query->length, query->writes};
  bool ok = moat_ch_read_result(link, context, &exchange, query, sink);
  if (id && exchange.sent && !exchange.finished) {
    moat_ch_kill(link, id);
  }
  /* A 5xx with no word from ClickHouse is from a proxy that gave up. */
  bool unanswered = !exchange.finished || (exchange.status >= 502 && !exchange.tags_errors);
  context->outcome_unknown |= query->writes && exchange.sent && unanswered;
  if (!ok && profile->settings && strstr(context->error.message, "Cannot modify")) {
    link->profile.is_stale = true;
  }
  return ok;
}

void moat_ch_kill(moat_ch_link *link, const char *query_id) {
  moat_arena *arena = moat_arena_new();
  moat_context context;
  moat_context_init(&context, arena, link->base.options);
  context.deadline = g_get_monotonic_time() + KILL_MICROSECONDS;
  GString *arguments = moat_arena_string(arena);
  put_text_argument(arguments, "param_id", query_id);
  static const char sql[] =
      "KILL QUERY WHERE query_id = {id:String} AND user = currentUser() ASYNC";
  moat_ch_run(link, &context, &(moat_ch_query){sql, sizeof sql - 1, arguments->str}, NULL);
  moat_arena_free(arena);
}

typedef struct {
  moat_sink sink;
  moat_arena *arena;
  moat_ch_rows *rows;
  size_t count;
} collector;

static void collect_columns(moat_sink *sink, const char *const *names, size_t count) {
  (void)names;
  ((collector *)sink)->count = count;
}

static bool collect_row(moat_sink *sink, const moat_value *values) {
  collector *c = (collector *)sink;
  const char **row = MOAT_NEW_ARRAY(c->arena, const char *, WIDEST);
  for (size_t i = 0; i < WIDEST; i++) {
    bool is_text = i < c->count && values[i].type >= MOAT_TEXT;
    row[i] = is_text ? moat_arena_copy(c->arena, values[i].bytes, values[i].length)
             : i < c->count && values[i].type == MOAT_INTEGER
                 ? moat_arena_printf(c->arena, "%" G_GINT64_FORMAT, values[i].integer)
                 : "";
  }
  *MOAT_PUSH(c->arena, *c->rows) = row;
  return true;
}

bool moat_ch_collect(moat_ch_link *link, moat_context *context, const moat_ch_query *query,
                     moat_ch_rows *rows) {
  collector c = {{collect_columns, collect_row}, context->arena, rows};
  return moat_ch_run(link, context, query, &c.sink);
}

static void put_parameter(moat_context *context, GString *out, const char *name, const char *text) {
  if (text) {
    GString *encoded = moat_arena_string(context->arena);
    moat_ch_put_escaped(encoded, text, strlen(text));
    put_text_argument(out, name, encoded->str);
  }
}

static const char **unpack_row(moat_arena *arena, char *line) {
  const char **row = MOAT_NEW_ARRAY(arena, const char *, WIDEST);
  for (size_t i = 0; i < WIDEST; i++) {
    size_t length = strcspn(line, "\t");
    char *next = line + length + (line[length] != '\0');
    line[length] = '\0';
    moat_ch_unescape(line, strcmp(line, "\\N") == 0 ? 0 : length);
    row[i] = line;
    line = next;
  }
  return row;
}

/* The rows come packed into one value, so that a profile's limit on rows cannot cut them short. */
bool moat_ch_select(moat_ch_link *link, moat_context *context, const char *sql, const char *a,
                    const char *b, moat_ch_rows *rows) {
  GString *arguments = moat_arena_string(context->arena);
  put_parameter(context, arguments, "param_a", a);
  put_parameter(context, arguments, "param_b", b);
  sql = moat_arena_printf(
      context->arena, "SELECT arrayStringConcat(groupArray(formatRow('TSV', *))) FROM (%s)", sql);
  moat_ch_rows packed = {0};
  bool ok =
      moat_ch_collect(link, context, &(moat_ch_query){sql, strlen(sql), arguments->str}, &packed);
  char *line = ok && packed.count > 0 ? (char *)packed.items[0][0] : "";
  for (char *end = NULL; (end = strchr(line, '\n')); line = end + 1) {
    *end = '\0';
    *MOAT_PUSH(context->arena, *rows) = unpack_row(context->arena, line);
  }
  return ok;
}

/* `row` has a setting's name, its value, and whether it is fixed. */
static bool take_setting(moat_ch_profile *profile, const char *const *row, moat_error *error) {
  bool fixed = strcmp(row[2], "0") != 0;
  if (strcmp(row[0], "readonly") == 0) {
    profile->readonly = (int)g_ascii_strtoll(row[1], NULL, 10);
  } else if (strcmp(row[0], "max_execution_time") == 0) {
    profile->max_seconds = g_ascii_strtod(row[1], NULL);
    profile->may_limit_time = !fixed;
  }
  for (size_t i = 0; i < G_N_ELEMENTS(wanted_settings); i++) {
    if (strcmp(row[0], wanted_settings[i].name) != 0 ||
        strcmp(row[1], wanted_settings[i].value) == 0) {
      continue;
    }
    if (!fixed) {
      put_text_argument(profile->settings, row[0], wanted_settings[i].value);
    } else if (wanted_settings[i].needed) {
      return moat_fail(error,
                       "the account's profile fixes %s, so that results would be misread. Take it "
                       "out of the profile.",
                       wanted_settings[i].name);
    }
  }
  return true;
}

void moat_ch_disconnect(moat_ch_link *link) {
  moat_arena_free(link->profile.arena);
  link->profile = (moat_ch_profile){0};
}

bool moat_ch_connect(moat_ch_link *link, moat_context *context) {
  if (link->profile.settings && !link->profile.is_stale) {
    return true;
  }
  moat_ch_disconnect(link);
  GString *sql = g_string_append(
      moat_arena_string(context->arena),
      "SELECT name, value, toString(readonly OR min IS NOT NULL OR max IS NOT NULL), "
      "currentDatabase(), timezone() FROM system.settings "
      "WHERE name IN ('readonly', 'max_execution_time'");
  for (size_t i = 0; i < G_N_ELEMENTS(wanted_settings); i++) {
    g_string_append_printf(sql, ", '%s'", wanted_settings[i].name);
  }
  g_string_append_c(sql, ')');
  GString *arguments = moat_arena_string(context->arena);
  if (moat_ch_http_database(link->http)) {
    put_text_argument(arguments, "database", moat_ch_http_database(link->http));
  }
  moat_ch_rows rows = {0};
  bool ok =
      moat_ch_collect(link, context, &(moat_ch_query){sql->str, sql->len, arguments->str}, &rows) &&
      (rows.count > 0 || moat_fail(&context->error, "the account cannot read system.settings"));
  if (ok) {
    moat_arena *arena = moat_arena_new();
    link->profile =
        (moat_ch_profile){arena, moat_arena_strdup(arena, rows.items[0][3]),
                          moat_arena_string(arena), moat_arena_strdup(arena, rows.items[0][4])};
  }
  for (size_t i = 0; ok && i < rows.count; i++) {
    ok = take_setting(&link->profile, rows.items[i], &context->error);
  }
  link->profile.is_stale = !ok;
  return ok;
}

static bool load_functions(moat_ch_link *link, moat_context *context) {
  moat_ch_profile *profile = &link->profile;
  moat_ch_rows rows = {0};
  if (!moat_ch_select(link, context,
                      "SELECT if(case_insensitive, lower(name), name), "
                      "toString(is_aggregate + 2 * case_insensitive) FROM system.functions "
                      "WHERE origin = 'System'",
                      NULL, NULL, &rows)) {
    return false;
  }
  profile->functions = moat_text_table(profile->arena);
  MOAT_EACH (row, rows) {
    g_hash_table_insert(profile->functions, moat_arena_strdup(profile->arena, (*row)[0]),
                        GINT_TO_POINTER(KNOWN | g_ascii_digit_value(*(*row)[1])));
  }
  return true;
}

static int function_flags(const moat_ch_profile *profile, const char *name) {
  g_autofree char *lower = g_ascii_strdown(name, -1);
  int exact = GPOINTER_TO_INT(g_hash_table_lookup(profile->functions, name));
  int folded = GPOINTER_TO_INT(g_hash_table_lookup(profile->functions, lower));
  return exact ? exact : folded & ANY_CASE ? folded : 0;
}

bool moat_ch_is_built_in(moat_ch_link *link, moat_context *context, const char *name,
                         bool *answer) {
  static const char *const combinators[] = {"If", "Array", "State", "Merge", "OrNull", "Distinct"};
  if (!link->profile.functions && !load_functions(link, context)) {
    return false;
  }
  *answer = function_flags(&link->profile, name) != 0;
  for (size_t i = 0; i < G_N_ELEMENTS(combinators) && !*answer; i++) {
    if (g_str_has_suffix(name, combinators[i])) {
      g_autofree char *stem = g_strndup(name, strlen(name) - strlen(combinators[i]));
      *answer = function_flags(&link->profile, stem) & AGGREGATE;
    }
  }
  return true;
}
