/* Settings, formats, parameters, EXPLAIN and SHOW. */
#include "base/text.h"
#include "sql/clickhouse/reader.h"

#include <clickhouse.h>
#include <string.h>

static const char *end_of(const moat_ch_token *token) {
  return token->text + token->length;
}

void moat_ch_set(moat_ch_reader *r, const moat_ch_token *name, const moat_ch_token *value) {
  *MOAT_PUSH(r->arena, r->settings) = (moat_ch_span){name, value};
  if (moat_ch_listed("session_timezone", moat_ch_value(r, name))) {
    *MOAT_PUSH(r->arena, r->tree->zones) = moat_ch_value(r, value);
  }
}

void moat_ch_check_setting(moat_ch_reader *r, const moat_ch_token *name) {
  const char *text = moat_ch_value(r, name);
  if (!moat_ch_setting_is_harmless(text)) {
    moat_facts_forbid(r->facts, MOAT_RULE_STATEMENT,
                      "the setting %s is not among those known to be harmless, so no mode allows "
                      "it. Leave it out.",
                      moat_text_shown(r->arena, text));
  }
}

void moat_ch_output_clause(moat_ch_reader *r, const moat_ch_token *first,
                           const moat_ch_token *last) {
  bool continues = r->closing.last && r->closing.last + 1 == first;
  r->closing = (moat_ch_span){continues ? r->closing.first : first, last};
}

void moat_ch_finish_output(moat_ch_reader *r) {
  r->tree->body_end = r->facts->end;
  if (!r->closing.last || r->closing.last + 1 != r->last) {
    return;
  }
  r->tree->body_end = (size_t)(end_of(r->closing.first - 1) - r->sql);
  MOAT_EACH (setting, r->settings) {
    if (setting->first > r->closing.first) {
      const char *sign = setting->last[-1].type == CH_MINUS ? "-" : "";
      *MOAT_PUSH(r->arena, r->tree->settings) = (moat_ch_setting){
          moat_ch_value(r, setting->first),
          moat_arena_printf(r->arena, "%s%s", sign, moat_ch_value(r, setting->last))};
    }
  }
}

void moat_ch_parameter_use(moat_ch_reader *r, const moat_ch_token *name, moat_ch_span type) {
  const char *text = moat_ch_value(r, name);
  if (!r->parameters) {
    r->parameters = moat_text_table(r->arena);
  }
  if (moat_ch_listed("Identifier", moat_ch_value(r, type.first))) {
    moat_ch_name_any_table(r, NULL);
    moat_facts_forbid(r->facts, MOAT_RULE_UNKNOWN,
                      "a parameter of type Identifier can name anything. Write the name itself.");
    return;
  }
  size_t place = GPOINTER_TO_SIZE(g_hash_table_lookup(r->parameters, text));
  if (place == 0) {
    *MOAT_PUSH(r->arena, r->tree->parameters) = (moat_ch_parameter){text};
    place = r->tree->parameters.count;
    g_hash_table_insert(r->parameters, (char *)text, GSIZE_TO_POINTER(place));
  }
  moat_ch_parameter *parameter = &r->tree->parameters.items[place - 1];
  *MOAT_PUSH(r->arena, parameter->types) =
      moat_arena_copy(r->arena, type.first->text, (size_t)(end_of(type.last) - type.first->text));
}

void moat_ch_explain(moat_ch_reader *r) {
  if (r->facts->rule || (r->explain_runs && r->facts->class > MOAT_CLASS_READ)) {
    return;
  }
  r->facts->class = MOAT_CLASS_READ;
  r->facts->why = "EXPLAIN only describes";
  r->facts->changes_schema = false;
  r->facts->ordered = true;
  MOAT_EACH (reference, r->tree->references) {
    if (moat_action_changes(reference->access.action)) {
      reference->access.action = MOAT_ACTION_DESCRIBE;
    }
  }
}

static bool is_from(const moat_ch_token *token) {
  return token->type == CH_FROM || token->type == CH_IN;
}

/* Reads `name` or `database.name`, and gives the token after it. */
static const moat_ch_token *read_path(const moat_ch_token *at, moat_ch_path *path) {
  *path = at[1].type == CH_DOT ? (moat_ch_path){at, at + 2} : (moat_ch_path){NULL, at};
  return path->name + 1;
}

/* Finds the one table that a SHOW describes, if that is all it does. */
static bool find_shown_table(moat_ch_span words, moat_ch_path *path) {
  const moat_ch_token *at = words.first + 1;
  const moat_ch_token *end = words.last + 1;
  if (at->type == CH_CREATE || at->type == CH_TABLE) {
    at += at->type == CH_CREATE;
    at += at < words.last && moat_ch_token_in(at, "TABLE VIEW DICTIONARY");
    return at < end && !moat_ch_token_in(at, "USER* ROLE* *POLICY *POLICIES PROFILE* QUOTA*") &&
           read_path(at, path) == end;
  }
  while (at < end && moat_ch_token_in(at, "EXTENDED FULL")) {
    at++;
  }
  if (at + 2 >= end || !moat_ch_token_in(at, "COLUMNS FIELDS INDEX INDEXES INDICES KEYS") ||
      !is_from(at + 1)) {
    return false;
  }
  at = read_path(at + 2, path);
  if (at + 1 < end && is_from(at) && !path->database) {
    path->database = at + 1;
    at += 2;
  }
  return at == end || (at < end && (at->type == CH_LIKE || at->type == CH_NOT));
}

/* SHOW TABLES [FROM database] [LIKE …]. A WHERE could test what depends on those tables. */
static bool shows_tables(moat_ch_span words, const moat_ch_token **database) {
  const moat_ch_token *at = words.first + 1;
  at += moat_ch_token_in(at, "FULL");
  if (at++->type != CH_TABLES) {
    return false;
  }
  *database = at < words.last && is_from(at) ? at + 1 : NULL;
  at += *database ? 2 : 0;
  return (at > words.last || at->type == CH_LIKE || at->type == CH_NOT) &&
         words.last[1].type != CH_WHERE;
}

void moat_ch_show(moat_ch_reader *r, moat_ch_span words) {
  moat_ch_path path;
  const moat_ch_token *database = NULL;
  r->facts->ordered = true;
  if (words.first == words.last) {
    moat_ch_syntax_error(r, words.last + 1);
  } else if (find_shown_table(words, &path)) {
    moat_ch_name_table(r, MOAT_ACTION_DESCRIBE, path);
  } else if (shows_tables(words, &database)) {
    moat_ch_refer(r, MOAT_CH_PATTERN, MOAT_ACTION_DESCRIBE, moat_ch_value(r, database), "")
        ->access.through = "SHOW TABLES";
  } else if (!moat_ch_token_in(words.first + 1, "SETTING ENGINES CLUSTERS")) {
    moat_ch_name_any_table(r, NULL);
  }
}

static bool has_delimiter(const char *start, const char *end) {
  for (; start < end; start++) {
    if (strchr("'()[]{}", *start)) {
      return true;
    }
  }
  return false;
}

/* The server reads rows with a reader of its own, which knows only 'single quotes'. Brackets
 * inside anything else could end a value for it where they do not for us. */
void moat_ch_check_values(moat_ch_reader *r, const moat_ch_token *values) {
  for (const moat_ch_token *at = values + 1; at < r->at && !r->facts->rule; at++) {
    bool quoted = at->type == CH_QUOTED || (at->type == CH_STRING && *at->text != '\'');
    if (has_delimiter(end_of(at - 1), quoted ? end_of(at) : at->text)) {
      moat_facts_forbid(
          r->facts, MOAT_RULE_UNKNOWN,
          "at %s, a comment or a quoted text among the rows holds a bracket or a quote, which the "
          "server could read in two ways. Leave out the comment, and put text in 'single quotes'.",
          moat_text_position(r->arena, r->sql, (size_t)(at->text - r->sql) + 1,
                             (size_t)(at->text - r->sql)));
    }
  }
}

void moat_ch_check_data_format(moat_ch_reader *r, const moat_ch_token *format) {
  const char *name = end_of(format);
  while (name > format->text && (g_ascii_isalnum(name[-1]) || name[-1] == '_' || name[-1] == '$')) {
    name--;
  }
  if (!moat_ch_format_is_plain_data(
          moat_arena_copy(r->arena, name, (size_t)(end_of(format) - name)))) {
    moat_ch_forbid_words(r, format, format, "Use VALUES, JSONEachRow, CSV or TSV.");
  }
}
