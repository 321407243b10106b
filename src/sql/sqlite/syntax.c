#include "sql/sqlite/syntax.h"

#include "base/text.h"
#include "sql/sqlite/sqlite.h"

#include <sqlite.h> /* the grammar's tokens */
#include <string.h>

const moat_node *moat_node_child(const moat_node *parent, moat_node_kind kind) {
  MOAT_EACH_CHILD (child, parent) {
    if (child->kind == kind) {
      return child;
    }
  }
  return NULL;
}

const char *moat_sqlite_unquote(moat_arena *arena, const char *text, size_t length) {
  char quote = text[0];
  if (length == 0 || (quote != '"' && quote != '\'' && quote != '`' && quote != '[')) {
    return moat_arena_copy(arena, text, length);
  }
  if (quote == '[') {
    quote = ']';
  }
  char *copy = moat_arena_copy(arena, text + 1, length - 1);
  char *to = strchr(copy, quote);
  if (to) {
    for (const char *from = to; *from && (*from != quote || *++from == quote); from++) {
      *to++ = *from;
    }
    *to = '\0';
  }
  return copy;
}

const char *moat_parser_text(const moat_parser *parser, moat_token token) {
  return moat_sqlite_unquote(parser->facts->arena, parser->tree->sql + token.start,
                             token.end - token.start);
}

moat_node *moat_parser_node(moat_parser *parser, moat_node_kind kind, uint32_t start) {
  moat_node *node = MOAT_NEW(parser->facts->arena, moat_node);
  node->kind = (uint8_t)kind;
  node->start = start;
  node->end = parser->consumed;
  return node;
}

moat_node *moat_parser_add(const moat_parser *parser, moat_node *parent, moat_node *child) {
  if (child) {
    *(parent->last ? &parent->last->next : &parent->first) = child;
    parent->last = child;
  }
  parent->end = parser->consumed;
  return parent;
}

moat_node *moat_parser_named(moat_parser *parser, moat_node_kind kind, moat_token token) {
  moat_node *node = moat_parser_node(parser, kind, token.start);
  node->name = moat_parser_text(parser, token);
  return node;
}

moat_node *moat_parser_bare_column(moat_parser *parser, moat_token token) {
  moat_node *column = moat_parser_named(parser, NODE_COLUMN, token);
  if (parser->tree->sql[token.start] == '"') {
    column->flags = FLAG_QUOTED;
    *MOAT_PUSH(parser->facts->arena, parser->tree->outline.ambiguous_quotes) =
        (moat_span){token.start, token.end};
  }
  return column;
}

moat_node *moat_parser_operate(moat_parser *parser, moat_node *left, moat_node *right) {
  if (left->kind != NODE_OPERATION) {
    left = moat_parser_add(parser, moat_parser_node(parser, NODE_OPERATION, left->start), left);
  }
  return moat_parser_add(parser, left, right);
}

static moat_node *wrap(moat_parser *parser, moat_node_kind kind, moat_node *child) {
  return moat_parser_add(parser, moat_parser_node(parser, kind, child->start), child);
}

/* Parentheses around one table only replace its alias. Around several, they are a subquery that
 * selects all of their columns. */
static moat_node *group_as_table(moat_parser *parser, moat_node *group) {
  moat_node *table = group->first;
  if (table->next) {
    moat_node *star = moat_parser_node(parser, NODE_STAR, group->start);
    moat_node *select = wrap(parser, NODE_SELECT, wrap(parser, NODE_RESULTS, star));
    moat_parser_add(parser, select, group);
    table = wrap(parser, NODE_SUBQUERY, wrap(parser, NODE_QUERY, select));
    table->first->flags = FLAG_GROUP;
  }
  table->label = group->label;
  return table;
}

moat_node *moat_parser_join(moat_parser *parser, moat_node *from, unsigned flags, moat_node *table,
                            moat_node *condition) {
  if (table->kind == NODE_FROM) {
    if (!from && !table->label && !condition) {
      return table;
    }
    table = group_as_table(parser, table);
  }
  table->flags = (uint16_t)flags;
  moat_parser_add(parser, table, condition);
  return from ? moat_parser_add(parser, from, table) : wrap(parser, NODE_FROM, table);
}

unsigned moat_parser_join_word(const moat_parser *parser, moat_token word) {
  return moat_name_equal(moat_parser_text(parser, word), "natural") ? FLAG_NATURAL : 0;
}

static bool can_name_window(int kind) {
  return kind == TOKEN_WORD || kind == TOKEN_STRING || kind == TOKEN_JOIN_WORD ||
         kind == TOKEN_WINDOW || kind == TOKEN_OVER ||
         (kind > 0 && moat_sqlite_is_soft_keyword(kind));
}

static bool is_window_keyword(const char *sql, moat_token token, int kind, int previous) {
  int next = moat_sqlite_lex(sql, &token);
  if (kind == TOKEN_WINDOW) {
    return can_name_window(next) && moat_sqlite_lex(sql, &token) == TOKEN_AS;
  }
  return previous == TOKEN_CLOSE &&
         (next == TOKEN_OPEN || (kind == TOKEN_OVER && can_name_window(next)));
}

void moat_parser_advance(moat_parser *parser) {
  const char *sql = parser->tree->sql;
  parser->consumed = parser->token.end;
  int kind = moat_sqlite_lex(sql, &parser->token);
  if ((kind == TOKEN_WINDOW || kind == TOKEN_OVER || kind == TOKEN_FILTER) &&
      !is_window_keyword(sql, parser->token, kind, parser->kind)) {
    kind = TOKEN_WORD;
  }
  parser->kind = kind;
}

static const char *explain_rejection(const moat_parser *parser) {
  const char *text = parser->tree->sql + parser->token.start;
  if (parser->kind == TOKEN_ODD_PARAMETER) {
    return "write a parameter as ?, ?1 or :name";
  }
  if (parser->kind != TOKEN_ILLEGAL) {
    return NULL;
  }
  return strchr("'\"`[", *text) ? "this quote is never closed" : "SQLite has no such token";
}

void moat_parser_reject(moat_parser *parser) {
  parser->failed = true;
  moat_facts_syntax_error(parser->facts, parser->tree->sql, parser->length, parser->token.start,
                          explain_rejection(parser));
}

void moat_parser_too_deep(moat_parser *parser) {
  parser->failed = true;
  moat_facts_forbid(parser->facts, MOAT_RULE_LIMIT,
                    "the statement is nested too deeply at %s. Flatten it, for example with WITH.",
                    moat_text_position(parser->facts->arena, parser->tree->sql, parser->length,
                                       parser->token.start));
}

static void skip_semicolons(moat_parser *parser) {
  while (parser->kind == TOKEN_SEMICOLON) {
    moat_parser_advance(parser);
  }
}

void moat_sqlite_build_tree(const char *sql, size_t length, moat_facts *facts) {
  moat_tree *tree = MOAT_NEW(facts->arena, moat_tree);
  tree->sql = sql;
  moat_parser parser = {.facts = facts, .tree = tree, .length = length, .kind = TOKEN_SEMICOLON};
  skip_semicolons(&parser);
  if (parser.kind == TOKEN_EOF) {
    moat_facts_forbid(facts, MOAT_RULE_SYNTAX, "the SQL holds no statement. Send one.");
    return;
  }
  facts->start = parser.token.start;
  moat_sqlite_run_grammar(&parser);
  if (parser.failed) {
    return;
  }
  facts->end = parser.consumed;
  skip_semicolons(&parser);
  if (parser.kind != TOKEN_EOF) {
    moat_facts_second_statement(facts, sql, length, parser.token.start);
    return;
  }
  tree->outline.verb = tree->root->verb;
  tree->outline.database = tree->root->database;
  tree->outline.name = tree->root->name;
  tree->outline.detail = tree->root->verb >= MOAT_SQLITE_RENAME_TABLE ? tree->root->label : NULL;
  facts->tree = tree;
}

bool moat_sqlite_may_compute(const char *sql) {
  moat_token token = {0};
  for (int previous = TOKEN_EOF, kind; (kind = moat_sqlite_lex(sql, &token)); previous = kind) {
    if (kind < 0 || kind == TOKEN_REPLACE || kind == TOKEN_AS || kind == TOKEN_CHECK ||
        (kind == TOKEN_OPEN && previous == TOKEN_DEFAULT)) {
      return true;
    }
  }
  return false;
}

bool moat_sqlite_has_in_parameter(const char *sql) {
  static const int wanted[] = {TOKEN_IN, TOKEN_OPEN, TOKEN_PARAMETER, TOKEN_CLOSE};
  moat_token token = {0};
  size_t matched = 0;
  for (int kind; matched < G_N_ELEMENTS(wanted) && (kind = moat_sqlite_lex(sql, &token));) {
    matched = kind == wanted[matched] ? matched + 1 : 0;
  }
  return matched == G_N_ELEMENTS(wanted);
}
