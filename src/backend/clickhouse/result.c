/* Reads an answer as it streams in: names, types and rows, or an exception at any point. */
#include "backend/clickhouse/link.h"
#include "backend/clickhouse/types.h"
#include "base/limits.h"
#include "base/text.h"

#include <string.h>

enum { MAX_ERROR_BYTES = 64 * 1024, SHOWN_ERROR_BYTES = 1500, MEMORY_SHARE_OF_A_ROW = 8 };

#define EXCEPTION "DB::Exception: "

typedef struct {
  moat_ch_exchange exchange; /* first, so that its hook can find the rest */
  const moat_ch_query *query;
  moat_sink *sink;
  moat_context *context;
  moat_arena *row_arena;
  size_t max_row_bytes;
  GString *line;
  GString *failure; /* all that the server wrote from the start of an exception, or NULL */
  char *suspect;    /* the latest line, if it looks like an older server's exception */
  uint64_t lines, skipped;
  size_t count;
  const char **names;
  moat_ch_type *types;
  moat_value *values;
  bool satisfied;
} result;

/* Ends the next field with a NUL, and gives its length. */
static size_t cut_field(char *field, char *end) {
  char *tab = memchr(field, '\t', (size_t)(end - field));
  tab = tab ? tab : end;
  *tab = '\0';
  return (size_t)(tab - field);
}

static bool malformed(result *r) {
  return moat_fail(&r->context->error, "the answer is not in the format that was asked for. Check "
                                       "that the URL is ClickHouse's HTTP port, usually 8123.");
}

static bool take_heading(result *r, char *line, char *end) {
  moat_arena *arena = r->context->arena;
  if (r->lines == 1) {
    r->count = 1;
    for (const char *at = line; at < end; at++) {
      r->count += *at == '\t';
    }
    r->names = MOAT_NEW_ARRAY(arena, const char *, r->count);
    r->types = MOAT_NEW_ARRAY(arena, moat_ch_type, r->count);
    r->values = MOAT_NEW_ARRAY(arena, moat_value, r->count);
  }
  for (size_t i = 0; i < r->count && line <= end; i++) {
    size_t length = cut_field(line, end);
    moat_ch_unescape(line, length);
    if (r->lines == 1) {
      r->names[i] = moat_arena_strdup(arena, line);
    } else {
      r->types[i] = moat_ch_type_parse(arena, line);
    }
    line += length + 1;
  }
  if (r->lines == 2) {
    r->sink->columns(r->sink, r->names, r->count);
  }
  return true;
}

static bool take_row(result *r, char *line, char *end) {
  /* A blank line stands before the totals, but it is also a lone empty string. */
  bool may_be_blank = r->count == 1 && r->types[0].kind == MOAT_CH_TEXT;
  if (line == end && !may_be_blank) {
    return true;
  }
  if (line == end && r->query->has_totals) {
    return moat_fail(&r->context->error, "WITH TOTALS needs a second column here: add count().");
  }
  if (r->skipped < r->sink->skip) {
    r->skipped++;
    return true;
  }
  moat_arena_reset(r->row_arena);
  for (size_t i = 0; i < r->count; i++) {
    size_t length = line <= end ? cut_field(line, end) : 0;
    if (line > end || !moat_ch_decode(r->row_arena, &r->types[i], line, length, &r->values[i])) {
      return malformed(r);
    }
    line += length + 1;
  }
  r->satisfied = line > end && !r->sink->row(r->sink, r->values);
  return line > end ? !r->satisfied : malformed(r);
}

static bool take_line(result *r, GString *line) {
  g_clear_pointer(&r->suspect, g_free);
  if (!r->exchange.tags_errors && strstr(line->str, ". " EXCEPTION) &&
      strstr(line->str, "Code: ")) {
    r->suspect = g_strdup(strstr(line->str, "Code: "));
  }
  return (++r->lines <= 2 ? take_heading : take_row)(r, line->str, line->str + line->len);
}

static bool take_rows(result *r, const char *bytes, const char *end) {
  while (bytes < end) {
    const char *stop = memchr(bytes, '\n', (size_t)(end - bytes));
    g_string_append_len(r->line, bytes, (stop ? stop : end) - bytes);
    if (r->line->len > r->max_row_bytes) {
      return moat_fail(&r->context->error,
                       "one row has more than %zu MiB. Select less of it, as with substring().",
                       r->max_row_bytes / MOAT_MIB);
    }
    if (stop && !take_line(r, r->line)) {
      return false;
    }
    g_string_truncate(r->line, stop ? 0 : r->line->len);
    bytes = stop ? stop + 1 : end;
  }
  return true;
}

static bool receive(moat_ch_exchange *exchange, const char *bytes, size_t length) {
  result *r = (result *)exchange;
  const char *end = bytes + length;
  if (!r->failure && exchange->status == 200) {
    if (!r->sink) {
      return true;
    }
    if (strcmp(exchange->format, MOAT_CH_FORMAT) != 0) {
      return malformed(r);
    }
    /* Values have their carriage returns escaped, so a bare one starts an exception. */
    const char *mark = memchr(bytes, '\r', length);
    if (!take_rows(r, bytes, mark ? mark : end)) {
      return false;
    }
    if (!mark) {
      return true;
    }
    bytes = mark;
  }
  r->failure = r->failure ? r->failure : moat_arena_string(r->context->arena);
  return g_string_append_len(r->failure, bytes, end - bytes)->len < MAX_ERROR_BYTES;
}

static void cut_at(char *text, const char *mark) {
  char *found = strstr(text, mark);
  if (found) {
    *found = '\0';
  }
}

static bool report_exception(const moat_ch_link *link, result *r, char *text) {
  moat_error *error = &r->context->error;
  if (error->kind == MOAT_ERROR_INTERRUPTED) {
    return false;
  }
  moat_error_clear(error); /* the server breaks the connection on purpose */
  long status = r->exchange.status;
  char *message = strstr(text, EXCEPTION);
  if (status >= 300 && status < 400) {
    return moat_fail(error, "the server answered with a redirect, which is never followed. Give "
                            "the final URL.");
  }
  if (!message && strstr(text, "too long")) {
    return moat_fail(error, "the params are larger than the server takes, by default 128 KiB each "
                            "and 1 MiB in all. Write large values into the SQL.");
  }
  text = message ? message + strlen(EXCEPTION) : text;
  cut_at(text, " (version ");
  cut_at(text, ", Stack trace");
  if (moat_scope_narrows(link->base.scope)) {
    cut_at(text, " Maybe you meant");
    cut_at(text, ", maybe you meant");
  }
  size_t length = strlen(g_strstrip(text));
  size_t kept = moat_text_fit(text, length, SHOWN_ERROR_BYTES);
  if (!message) {
    return moat_fail(error, "the server answered with HTTP %ld: %s", status,
                     moat_text_shown(error->arena, text));
  }
  /* These leave a change running, or partly made. */
  r->context->outcome_unknown |=
      r->query->writes && (r->exchange.wrote_rows || strstr(text, "(UNFINISHED)") ||
                           strstr(text, "(TIMEOUT_EXCEEDED)") || strstr(text, "(UNKNOWN_STATUS"));
  return moat_fail(error, "%.*s%s", (int)kept, text, kept < length ? "…" : "");
}

bool moat_ch_read_result(moat_ch_link *link, moat_context *context, moat_ch_exchange *exchange,
                         const moat_ch_query *query, moat_sink *sink) {
  size_t memory = (size_t)link->base.options->max_memory_mib * MOAT_MIB;
  result r = {*exchange, query, sink, context, moat_arena_new(), memory / MEMORY_SHARE_OF_A_ROW};
  r.exchange.receive = receive;
  r.line = moat_arena_string(context->arena);
  moat_ch_http_post(link->http, context, &r.exchange);
  *exchange = r.exchange;
  if (r.failure || (exchange->finished && exchange->status != 200)) {
    report_exception(link, &r, r.failure ? r.failure->str : r.line->str);
  } else if (r.suspect && !r.satisfied) {
    report_exception(link, &r, r.suspect);
  } else if (sink && !r.satisfied && (r.lines < 2 || r.line->len > 0)) {
    malformed(&r);
  }
  g_free(r.suspect);
  moat_arena_free(r.row_arena);
  return context->error.kind == MOAT_ERROR_NONE;
}
