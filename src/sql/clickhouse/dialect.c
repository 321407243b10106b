/* ClickHouse's SQL: from text to facts, and the spellings of generated statements. */
#include "base/text.h"
#include "sql/clickhouse/reader.h"

#include <clickhouse.h>
#include <string.h>

static const char forbidden_verbs[] = "SYSTEM SET KILL GRANT REVOKE USE BACKUP RESTORE SNAPSHOT "
                                      "BEGIN START COMMIT ROLLBACK CHECK MOVE EXECUTE WATCH";
static const char forbidden_objects[] =
    "USER USERS ROLE ROLES ROW POLICY MASKING QUOTA QUOTAS PROFILE PROFILES SETTINGS NAMED "
    "WORKLOAD RESOURCE TEMPORARY WINDOW LIVE";
/* Words near which a string may be a password or a key. */
static const char secret_words[] =
    "IDENTIFIED *PASSWORD COLLECTION BACKUP RESTORE *encrypt *decrypt aes_* HMAC";

static size_t offset_of(const moat_ch_reader *r, const moat_ch_token *token) {
  return (size_t)(token->text - r->sql);
}

void moat_ch_syntax_error(moat_ch_reader *r, const moat_ch_token *at) {
  if (at->type == MOAT_CH_OUTFILE) {
    moat_ch_forbid_words(r, at, at, "It writes a file. Leave it out.");
  }
  size_t offset = offset_of(r, at);
  bool is_placeholder = *at->text == '?' || (*at->text == '$' && g_ascii_isdigit(at->text[1]));
  const char *detail = is_placeholder ? "write a parameter as {p1:String}, with its type"
                       : at->type == MOAT_CH_BAD
                           ? "an unclosed quote or comment, a bad escape, or a stray character"
                           : NULL;
  /* The excerpt must not run on into a password. */
  size_t shown = at->type == CH_STRING || at->type == MOAT_CH_BAD ? 1 : at->length;
  moat_facts_syntax_error(r->facts, r->sql,
                          r->facts->redacted ? MIN(offset + shown, r->length) : r->length, offset,
                          detail);
  r->stopped = true;
  r->tree->complete = false;
}

void moat_ch_too_deep(moat_ch_reader *r) {
  moat_facts_forbid(r->facts, MOAT_RULE_LIMIT, "the statement is nested too deeply. Flatten it.");
  r->stopped = true;
  r->tree->complete = false;
}

void moat_ch_forbid_words(moat_ch_reader *r, const moat_ch_token *first, const moat_ch_token *last,
                          const char *advice) {
  moat_facts_forbid(
      r->facts, MOAT_RULE_STATEMENT, "no mode allows %s. %s",
      moat_text_excerpt(r->arena, first->text, (size_t)(last->text - first->text) + last->length),
      advice);
}

static bool may_hold_secret(moat_ch_reader *r, const moat_ch_token *token) {
  if (token->type != CH_ID && token->type != CH_QUOTED) {
    return false;
  }
  if (moat_ch_token_in(token, secret_words)) {
    return true;
  }
  if (token[1].type != CH_LP) {
    return false;
  }
  const char *name = moat_ch_value(r, token);
  bool is_engine = moat_ch_token_in(token - 1 - (token[-1].type == CH_EQ), "ENGINE");
  return is_engine ? !moat_ch_engine_is_local(name)
                   : moat_ch_listed("SOURCE disk hasColumnInTable", name) ||
                         moat_ch_function_is_forbidden(name);
}

/* Masks the strings, the quoted names that may be taken for strings, and what cannot be read. */
static void redact(moat_ch_reader *r, const moat_ch_token *last) {
  bool has_text = last->type == MOAT_CH_BAD;
  for (const moat_ch_token *at = r->first; at < last && !has_text; at++) {
    has_text = at->type == CH_STRING || at->type == CH_BYTES || at->type == CH_QUOTED;
  }
  const moat_ch_token *at = has_text ? r->first : last;
  while (at < last && !may_hold_secret(r, at)) {
    at++;
  }
  if (at == last) {
    return;
  }
  GString *out = moat_arena_string(r->arena);
  const char *copied = r->sql;
  const moat_ch_token *first_secret = at;
  for (at = r->first; at <= last; at++) {
    if (at->type == CH_STRING || at->type == CH_BYTES || at->type == MOAT_CH_BAD ||
        (at->type == CH_QUOTED && at > first_secret)) {
      g_string_append(g_string_append_len(out, copied, at->text - copied), "'[HIDDEN]'");
      copied = at->type == MOAT_CH_BAD ? "" : at->text + at->length;
    }
  }
  r->facts->redacted = g_string_append(out, copied)->str;
}

static void refuse_by_first_words(moat_ch_reader *r) {
  const moat_ch_token *verb = r->first;
  const moat_ch_token *object = verb + (verb[1].type == CH_OR_REPLACE ? 2 : 1);
  if (moat_ch_token_in(verb, forbidden_verbs)) {
    moat_ch_forbid_words(r, verb, verb,
                         moat_ch_token_in(verb, "SET") ? "Put a SETTINGS clause on the query."
                         : moat_ch_token_in(verb, "USE")
                             ? "Write the database before the table's name."
                             : "Ask the owner to do it.");
  } else if (object < r->last &&
             moat_ch_token_in(verb, "CREATE ALTER DROP ATTACH DETACH REPLACE") &&
             moat_ch_token_in(object, forbidden_objects)) {
    moat_ch_forbid_words(r, verb, object, "Ask the owner to do it.");
  }
}

static void parse(const char *sql, size_t length, moat_facts *facts) {
  moat_ch_tree *tree = MOAT_NEW(facts->arena, moat_ch_tree);
  moat_ch_reader r = {facts, tree, facts->arena, sql, length};
  moat_ch_token *end = NULL;
  moat_ch_token *first = moat_ch_tokenize(r.arena, sql, &end);
  facts->tree = tree;
  while (first->type == MOAT_CH_SEMICOLON) {
    first++;
  }
  r.first = first;
  redact(&r, end);
  moat_ch_token *stop = first;
  while (stop < end && stop->type != MOAT_CH_SEMICOLON) {
    stop++;
  }
  const moat_ch_token *next = stop;
  while (next->type == MOAT_CH_SEMICOLON) {
    next++;
  }
  moat_ch_token rest = *next;
  r.last = moat_ch_mark_keywords(first, stop);
  bool has_data = r.last[-1].type == CH_DATA_FORMAT;
  if (r.last->type == MOAT_CH_SEMICOLON && rest.type != MOAT_CH_END) {
    size_t offset = offset_of(&r, &rest);
    moat_facts_second_statement(facts, sql, facts->redacted ? offset + 1 : length, offset);
  }
  refuse_by_first_words(&r);
  if (facts->rule) {
    return;
  }
  facts->start = offset_of(&r, first);
  facts->end = has_data ? length : offset_of(&r, r.last - 1) + r.last[-1].length;
  tree->complete = true;
  if (r.last->type == MOAT_CH_BAD) {
    moat_ch_syntax_error(&r, r.last);
  }
  moat_ch_run_grammar(&r);
  if (tree->complete) {
    moat_ch_finish_output(&r);
    moat_ch_finish_names(&r);
  }
}

static void put_name(GString *out, const char *name) {
  g_string_append_c(out, '`');
  for (; *name; name++) {
    if (*name == '`' || *name == '\\') {
      g_string_append_c(out, '\\');
    }
    g_string_append_c(out, *name);
  }
  g_string_append_c(out, '`');
}

/* In VALUES, a Dynamic column would store a bare placeholder as its text. */
static void put_parameter(GString *out, size_t number, const moat_column *column) {
  if (column && moat_ch_listed("Dynamic Dynamic(*", column->declared_type)) {
    g_string_append_printf(out, "identity({p%zu:Nullable(String)})", number);
    return;
  }
  g_string_append_printf(out, "{p%zu:%s}", number, column ? column->declared_type : "String");
}

/* SAMPLE needs a sampling key, which few tables have. Runs of rows let a MergeTree skip the
 * granules between them. */
static void put_sample(GString *out, const moat_table *table, uint64_t rows, uint64_t wanted) {
  uint64_t stride = MAX(rows / MAX(wanted, 1), 1);
  g_string_append_printf(out, " %s %% %" G_GUINT64_FORMAT " = 0 LIMIT %" G_GUINT64_FORMAT,
                         table->module && moat_ch_listed("*MergeTree", table->module)
                             ? "PREWHERE cityHash64(_part, intDiv(_part_offset, 64))"
                             : "WHERE rand()",
                         stride, wanted);
}

const moat_dialect moat_clickhouse_dialect = {
    .engine = MOAT_ENGINE_CLICKHOUSE,
    .title = "ClickHouse",
    .parameter_help = "Write parameters with their types, as {p1:String}, {p2:UInt64}.",
    .parse = parse,
    .put_name = put_name,
    .put_parameter = put_parameter,
    .put_sample = put_sample,
};
