#include "sql/facts.h"

#include "base/text.h"

enum { ASCII_END = 0x7F };

const char *moat_class_name(moat_class class) {
  return class == MOAT_CLASS_READ ? "read" : class == MOAT_CLASS_WRITE ? "write" : "destructive";
}

bool moat_action_changes(moat_action action) {
  return action != MOAT_ACTION_READ && action != MOAT_ACTION_DESCRIBE;
}

void moat_access_explain(moat_access *access) {
  if (moat_action_changes(access->action)) {
    access->action = MOAT_ACTION_DESCRIBE;
    access->column = NULL;
  }
}

void moat_facts_raise(moat_facts *facts, moat_class class, const char *why) {
  if (class > facts->class) {
    facts->class = class;
    facts->why = why;
  }
}

void moat_facts_forbid(moat_facts *facts, const char *rule, const char *format, ...) {
  if (facts->rule) {
    return;
  }
  va_list arguments;
  va_start(arguments, format);
  facts->rule = rule;
  facts->refusal = moat_arena_vprintf(facts->arena, format, arguments);
  va_end(arguments);
  moat_facts_raise(facts, MOAT_CLASS_DESTRUCTIVE, facts->refusal);
}

void moat_facts_syntax_error(moat_facts *facts, const char *sql, size_t length, size_t offset,
                             const char *detail) {
  moat_facts_forbid(facts, MOAT_RULE_SYNTAX, "syntax error at %s%s%s",
                    moat_text_position(facts->arena, sql, length, offset), detail ? ": " : "",
                    detail ? detail : "");
}

void moat_facts_second_statement(moat_facts *facts, const char *sql, size_t length, size_t offset) {
  moat_facts_forbid(facts, MOAT_RULE_MULTIPLE,
                    "a second statement starts at %s. Send one statement at a time.",
                    moat_text_position(facts->arena, sql, length, offset));
}

/* Whether `c`, beyond ASCII, is unseen or looks like the end of a name. `previous` is 0 at the
 * start. Some scripts spell with joiners, and names such as 金額（円） hold punctuation. */
static bool is_false_letter(gunichar c, gunichar previous) {
  enum { NON_JOINER = 0x200C, JOINER = 0x200D, WIDE_COMMA = 0xFF0C };
  if (g_unichar_type(c) == G_UNICODE_FORMAT) {
    return (c != NON_JOINER && c != JOINER) || previous <= ASCII_END;
  }
  return g_unichar_isspace(c) || g_unichar_iscntrl(c) || c == WIDE_COMMA ||
         (previous == 0 && g_unichar_ispunct(c));
}

void moat_facts_bare_word(moat_facts *facts, const char *word, size_t length) {
  gunichar previous = 0;
  for (const char *at = word; at < word + length && !facts->rule; at = g_utf8_next_char(at)) {
    gunichar c = g_utf8_get_char(at);
    if (c > ASCII_END && is_false_letter(c, previous)) {
      moat_facts_forbid(facts, MOAT_RULE_SYNTAX,
                        "\"%s\" holds U+%04X, which the engine would read as a letter of a name. "
                        "Type a plain space, quote or operator there, or quote the name.",
                        moat_text_excerpt(facts->arena, word, length), c);
    }
    previous = c;
  }
}

void moat_facts_access(moat_facts *facts, moat_access access) {
  *MOAT_PUSH(facts->arena, facts->accesses) = access;
}

void moat_facts_call(moat_facts *facts, const char *name, moat_function_risk risk) {
  *MOAT_PUSH(facts->arena, facts->functions) = (moat_function){name, risk};
  if (risk == MOAT_FUNCTION_FORBIDDEN) {
    moat_facts_forbid(facts, MOAT_RULE_FUNCTION,
                      "the function %s reaches outside the database or changes its state, so no "
                      "mode allows it. Leave it out.",
                      moat_text_shown(facts->arena, name));
  }
}
