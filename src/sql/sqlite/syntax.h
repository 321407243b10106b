/* What the lexer, the grammar and the loop between them share. */
#ifndef MOAT_SQL_SQLITE_SYNTAX_H
#define MOAT_SQL_SQLITE_SYNTAX_H

#include "sql/sqlite/tree.h"

typedef struct {
  uint32_t start, end;
} moat_token;

/* Kinds of token beside the grammar's own. */
enum { TOKEN_EOF = 0, TOKEN_ILLEGAL = -1, TOKEN_ODD_PARAMETER = -2 };

/* Moves `token` to the next one after spaces and comments, and gives its kind. */
int moat_sqlite_lex(const char *sql, moat_token *token);

typedef struct {
  moat_facts *facts;
  moat_tree *tree;
  size_t length;
  moat_token token; /* the one that the grammar is looking at */
  int kind;
  uint32_t consumed; /* the end of the token before it, and so of whatever is being reduced */
  bool failed;
} moat_parser;

/* In the grammar: feeds it tokens to the end of the statement or the first error. */
void moat_sqlite_run_grammar(moat_parser *parser);
/* In the grammar: whether the keyword is a name wherever it has no other meaning. */
bool moat_sqlite_is_soft_keyword(int kind);

/* Moves to the next token. WINDOW, OVER and FILTER become names where they are no keywords. */
void moat_parser_advance(moat_parser *parser);
void moat_parser_reject(moat_parser *parser);
void moat_parser_too_deep(moat_parser *parser);

/* Nodes end where the last consumed token does. A NULL child is left out. */
moat_node *moat_parser_node(moat_parser *parser, moat_node_kind kind, uint32_t start);
moat_node *moat_parser_add(const moat_parser *parser, moat_node *parent, moat_node *child);
/* A node whose name is that token. */
moat_node *moat_parser_named(moat_parser *parser, moat_node_kind kind, moat_token token);
const char *moat_parser_text(const moat_parser *parser, moat_token token);

/* A column without a table before it. */
moat_node *moat_parser_bare_column(moat_parser *parser, moat_token token);
/* An operator applied to `left`, and to `right` unless that is NULL. */
moat_node *moat_parser_operate(moat_parser *parser, moat_node *left, moat_node *right);
/* Adds a table to a FROM clause, which is NULL for the first. `table` may be a FROM clause in
 * parentheses, and `condition` is NULL, ON or USING. */
moat_node *moat_parser_join(moat_parser *parser, moat_node *from, unsigned flags, moat_node *table,
                            moat_node *condition);
/* FLAG_NATURAL or 0. */
unsigned moat_parser_join_word(const moat_parser *parser, moat_token word);

#endif
