/* A ClickHouse statement as an array of tokens. */
#ifndef MOAT_SQL_CLICKHOUSE_TOKENS_H
#define MOAT_SQL_CLICKHOUSE_TOKENS_H

#include "base/arena.h"

#include <stdbool.h>
#include <stdint.h>

/* Types beside the grammar's CH_ ones. It accepts none of them. */
enum {
  MOAT_CH_END = 0,
  MOAT_CH_BAD = -1,
  MOAT_CH_SPACE = -2,
  MOAT_CH_SEMICOLON = -3,
  MOAT_CH_OUTFILE = -4,
};

typedef struct {
  const char *text;
  uint32_t length;
  int16_t type;
  uint16_t depth; /* the brackets around it; a bracket is outside itself */
} moat_ch_token;

/* Reads the token at `*cursor` and moves past it. Every word is a CH_ID. `previous` is the type of
 * the last token that was not space. */
int moat_ch_scan(const char **cursor, int previous);

/* The tokens up to the end or to the first bad one, which `*last` is set to. It is safe to look a
 * few tokens before the first and past the last. */
moat_ch_token *moat_ch_tokenize(moat_arena *arena, const char *sql, moat_ch_token **last);

/* Tells the keywords from the names, and joins phrases such as GROUP BY, in the tokens before
 * `last`, which has a type that ends a statement. Gives its new place; that is also where the
 * tokens end when the rest of the text is the data of an INSERT. */
moat_ch_token *moat_ch_mark_keywords(moat_ch_token *first, moat_ch_token *last);

/* Whether the token is one of the words in `list`, as for moat_ch_listed, and not quoted. */
bool moat_ch_token_in(const moat_ch_token *token, const char *list);
/* What a name or a string stands for, without quotes and escapes. */
const char *moat_ch_token_value(moat_arena *arena, const moat_ch_token *token);

#endif
