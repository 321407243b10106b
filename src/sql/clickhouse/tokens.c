#include "sql/clickhouse/tokens.h"

#include "sql/clickhouse/clickhouse.h"

#include <clickhouse.h>
#include <string.h>

enum { PADDING = 4, CURLY_QUOTE_BYTES = 3 };

static void free_array(void *array) {
  g_array_unref(array);
}

moat_ch_token *moat_ch_tokenize(moat_arena *arena, const char *sql, moat_ch_token **last) {
  GArray *tokens = g_array_sized_new(FALSE, FALSE, sizeof(moat_ch_token), 64);
  moat_arena_adopt(arena, tokens, free_array);
  moat_ch_token token = {.text = sql};
  for (int i = 0; i < PADDING; i++) {
    g_array_append_val(tokens, token);
  }
  const char *at = sql;
  int depth = 0;
  for (int type = MOAT_CH_SPACE; type != MOAT_CH_END && type != MOAT_CH_BAD;) {
    const char *start = at;
    type = moat_ch_scan(&at, token.type);
    if (type != MOAT_CH_SPACE) {
      depth -= depth > 0 && (type == CH_RP || type == CH_RB || type == CH_RBRACE);
      token = (moat_ch_token){start, type == MOAT_CH_BAD ? 0 : (uint32_t)(at - start),
                              (int16_t)type, (uint16_t)MIN(depth, UINT16_MAX)};
      depth += type == CH_LP || type == CH_LB || type == CH_LBRACE;
      g_array_append_val(tokens, token);
    }
  }
  for (int i = 0; i < PADDING; i++) {
    g_array_append_val(tokens, token);
  }
  *last = &g_array_index(tokens, moat_ch_token, tokens->len - PADDING - 1);
  return &g_array_index(tokens, moat_ch_token, PADDING);
}

static bool listed(const char *list, const char *name, size_t length) {
  while (*list) {
    size_t size = strcspn(list, " ");
    bool any_start = list[0] == '*';
    bool any_end = list[size - 1] == '*';
    size_t fixed = size - any_start - any_end;
    if ((any_start || any_end ? length >= fixed : length == fixed) &&
        g_ascii_strncasecmp(list + any_start, any_start ? name + length - fixed : name, fixed) ==
            0) {
      return true;
    }
    list += size + (list[size] == ' ');
  }
  return false;
}

bool moat_ch_listed(const char *list, const char *name) {
  return listed(list, name, strlen(name));
}

bool moat_ch_token_in(const moat_ch_token *token, const char *list) {
  return token->length > 0 && g_ascii_isalpha(*token->text) &&
         listed(list, token->text, token->length);
}

/* Decodes the escape after a backslash. A NUL stays escaped, since it would cut the name short. */
static const char *unescape(const char *at, char **out) {
  static const char letters[] = "abefnrtv";
  static const char controls[] = "\a\b\033\f\n\r\t\v";
  const char *letter = strchr(letters, *at);
  if (*at == 'x' && (at[1] != '0' || at[2] != '0')) {
    *(*out)++ = (char)(g_ascii_xdigit_value(at[1]) * 16 + g_ascii_xdigit_value(at[2]));
    return at + 3;
  }
  if (letter) {
    *(*out)++ = controls[letter - letters];
  } else if (*at != 'N') {
    if (!strchr("\\'\"`/=", *at) && (guchar)*at >= ' ') {
      *(*out)++ = '\\';
    }
    *(*out)++ = *at;
  }
  return at + 1;
}

const char *moat_ch_token_value(moat_arena *arena, const moat_ch_token *token) {
  const char *text = token->text;
  char quote = *text;
  if (token->type != CH_STRING && token->type != CH_QUOTED) {
    return moat_arena_copy(arena, text, token->length);
  }
  if (!strchr("'\"`", quote)) {
    size_t mark = quote == '$' ? strcspn(text + 1, "$") + 2 : CURLY_QUOTE_BYTES;
    return moat_arena_copy(arena, text + mark, token->length - 2 * mark);
  }
  char *value = moat_arena_alloc(arena, token->length);
  char *out = value;
  for (const char *at = text + 1; at < text + token->length - 1;) {
    if (*at == '\\') {
      at = unescape(at + 1, &out);
    } else {
      *out++ = *at;
      at += *at == quote ? 2 : 1;
    }
  }
  return value;
}
