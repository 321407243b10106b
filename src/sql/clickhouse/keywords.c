/* ClickHouse reserves no word, so the words around one decide whether it is a keyword. */
#include "base/text.h"
#include "sql/clickhouse/tokens.h"

#include <clickhouse.h>
#include <string.h>

enum { LONGEST_KEYWORD = 15, DROPPED = MOAT_CH_SPACE };

typedef struct {
  int type;
  const char *words;
} keyword;

#define SAME(word) \
  { CH_##word, #word }

// clang-format off
static const keyword keywords[] = {
    SAME(ADD), SAME(ALL), SAME(ALTER), SAME(AND), SAME(APPLY), SAME(AS), SAME(ATTACH),
    SAME(BETWEEN), SAME(BY), SAME(CASE), SAME(COLLATE), SAME(COLUMN), SAME(COMMENT),
    SAME(CONSTRAINT), SAME(CREATE), SAME(DATABASE), SAME(DELETE), SAME(DESC), SAME(DESCRIBE),
    SAME(DETACH), SAME(DICTIONARY), SAME(DISTINCT), SAME(DROP), SAME(ELSE), SAME(END),
    SAME(ENGINE), SAME(EXCEPT), SAME(EXCHANGE), SAME(EXISTS), SAME(EXPLAIN), SAME(FETCH),
    SAME(FILTER), SAME(FINAL), SAME(FORMAT), SAME(FROM), SAME(FUNCTION), SAME(HAVING), SAME(IN),
    SAME(INDEX), SAME(INSERT), SAME(INTERPOLATE), SAME(INTERVAL), SAME(INTO), SAME(IS),
    SAME(JOIN), SAME(LIMIT), SAME(MATERIALIZED), SAME(MODIFY), SAME(NOT), SAME(OFFSET), SAME(ON),
    SAME(ONLY), SAME(OPTIMIZE), SAME(OVER), SAME(PARTITION), SAME(PREWHERE), SAME(PROJECTION),
    SAME(QUALIFY), SAME(QUERY), SAME(RECOMPRESS), SAME(RENAME), SAME(REPLACE), SAME(SAMPLE),
    SAME(SELECT), SAME(SET), SAME(SETTING), SAME(SETTINGS), SAME(SHOW), SAME(TABLE),
    SAME(TABLES), SAME(THEN), SAME(TO), SAME(TOP), SAME(TRUNCATE), SAME(TTL), SAME(UNDROP),
    SAME(UNIQUE), SAME(UPDATE), SAME(USING), SAME(VALUES), SAME(VIEW), SAME(WHEN), SAME(WHERE),
    SAME(WINDOW), SAME(WITH),
    {CH_CLOSING, "SYNC PERMANENTLY"},
    {CH_DEFAULT, "DEFAULT ALIAS EPHEMERAL EXPRESSION"},
    {CH_DICTIONARY_CLAUSE, "SOURCE LAYOUT LIFETIME"},
    {CH_DIRECTION, "ASC ASCENDING DESCENDING"},
    {CH_FRAME, "ROWS RANGE GROUPS"},
    {CH_JOIN_KIND, "LEFT RIGHT INNER FULL OUTER CROSS NATURAL"},
    {CH_JOIN_KIND, "ANY ASOF SEMI ANTI GLOBAL LOCAL PASTE"},
    {CH_LIKE, "LIKE ILIKE"},
    {CH_SET_OPERATOR, "UNION INTERSECT"},
    {CH_STEP, "STEP STALENESS"},
    {CH_TRIM_SIDE, "BOTH LEADING TRAILING"},
    {CH_WORD_OPERATOR, "OR REGEXP MOD DIV ESCAPE FOR PLACING"},
    {CH_UNIT, "PRECEDING FOLLOWING"},
};
// clang-format on

static const char units[] =
    "nanosecond* microsecond* millisecond* second* minute* hour* day* week* month* quarter* year* "
    "sql_tsi_* ns mcs ms ss s mi n hh h dd d wk ww mm m qq q yy yyyy";

typedef enum { ANYWHERE, BEFORE_SELECT, SECOND_WORD, UNLESS_CTE } place;

static const struct {
  const char *first, *seconds;
  int type;
  place where;
} phrases[] = {
    {"ARRAY", "JOIN", CH_ARRAY_JOIN},
    {"AT", "TIME", CH_AT_TIME},
    {"CURRENT", "ROW", CH_ID},
    {"DEPENDS", "ON", CH_DEPENDS_ON, BEFORE_SELECT},
    {"FORMAT", "Values", CH_VALUES, BEFORE_SELECT},
    {"GLOBAL", "IN", CH_IN},
    {"GLOBAL", "NOT", CH_NOT},
    {"GROUP", "BY", CH_GROUP_BY},
    {"GROUPING", "SETS", CH_ID},
    {"IF", "EMPTY EXISTS", CH_IF_EXISTS, BEFORE_SELECT},
    {"IF", "NOT", CH_IF_NOT, BEFORE_SELECT},
    {"IGNORE", "NULLS", CH_NULL_TREATMENT},
    {"IN", "PARTITION", CH_IN_PARTITION},
    {"INTO", "OUTFILE", MOAT_CH_OUTFILE},
    {"NO", "DELAY", CH_CLOSING, BEFORE_SELECT},
    {"NOT", "NULL", CH_NOT_NULL},
    {"NULLS", "FIRST LAST", CH_DIRECTION},
    {"ON", "CLUSTER", CH_ON_CLUSTER, BEFORE_SELECT},
    {"OR", "REPLACE", CH_OR_REPLACE, SECOND_WORD},
    {"ORDER", "BY", CH_ORDER_BY},
    {"PARTITION", "BY", CH_PARTITION_BY},
    {"PRIMARY", "KEY", CH_PRIMARY_KEY},
    {"RANDOMIZE", "FOR", CH_ID, BEFORE_SELECT},
    {"RESPECT", "NULLS", CH_NULL_TREATMENT},
    {"SAMPLE", "BY", CH_SAMPLE_BY},
    {"TO", "TABLE", CH_TO_TABLE, BEFORE_SELECT},
    {"WITH", "FILL", CH_WITH_FILL, UNLESS_CTE},
    {"WITH", "RECURSIVE", CH_WITH_RECURSIVE, UNLESS_CTE},
    {"WITH", "ROLLUP CUBE", CH_WITH_ROLLUP, UNLESS_CTE},
    {"WITH", "TIES", CH_WITH_TIES, UNLESS_CTE},
    {"WITH", "TOTALS", CH_WITH_TOTALS, UNLESS_CTE},
};

/* What the words so far have shown. */
typedef struct {
  const moat_ch_token *first;
  bool has_select, has_interval, has_fill, has_values, makes_dictionary;
} progress;

static void *index_keywords(void *unused) {
  (void)unused;
  GHashTable *index = g_hash_table_new(moat_name_hash, moat_name_equal);
  for (size_t i = 0; i < G_N_ELEMENTS(keywords); i++) {
    char **words = g_strsplit(keywords[i].words, " ", -1);
    for (char **word = words; *word; word++) {
      g_hash_table_insert(index, *word, GINT_TO_POINTER(keywords[i].type));
    }
    g_free(words);
  }
  return index;
}

/* The type of a token by its own text. */
static int plain_type(const moat_ch_token *token) {
  static GOnce once = G_ONCE_INIT;
  if (token->type != CH_ID || token->length > LONGEST_KEYWORD) {
    return token->type;
  }
  char word[LONGEST_KEYWORD + 1] = {0};
  memcpy(word, token->text, token->length);
  void *type = g_hash_table_lookup(g_once(&once, index_keywords, NULL), word);
  return type ? GPOINTER_TO_INT(type) : CH_ID;
}

static int phrase_type(const progress *seen, const moat_ch_token *token) {
  char initial = g_ascii_toupper(*token->text);
  for (size_t i = 0; i < G_N_ELEMENTS(phrases) && token[1].type == CH_ID; i++) {
    place where = phrases[i].where;
    if (*phrases[i].first == initial && moat_ch_token_in(token, phrases[i].first) &&
        moat_ch_token_in(token + 1, phrases[i].seconds) &&
        !(where == BEFORE_SELECT && seen->has_select) &&
        !(where == SECOND_WORD && token != seen->first + 1) &&
        !(where == UNLESS_CTE && (token[2].type == CH_LP || plain_type(token + 2) == CH_AS))) {
      return phrases[i].type;
    }
  }
  return 0;
}

/* Whether nothing that starts an expression or a table can be this token. */
static bool ends_operand(const moat_ch_token *token) {
  int type = plain_type(token);
  return type <= MOAT_CH_END || type == CH_COMMA || type == CH_RP || type == CH_RB ||
         type == CH_EQ || (type == CH_OPERATOR && *token->text != '?') || type == CH_CAST ||
         type == CH_AS || type == CH_FROM || type == CH_DOT;
}

/* Whether it is a word that carries an expression on, or starts the next clause. */
static bool follows_operand(const moat_ch_token *token) {
  return moat_ch_token_in(token, "AND OR IS BETWEEN LIKE ILIKE THEN ELSE END WHEN ASC DESC WHERE "
                                 "GROUP ORDER HAVING LIMIT UNION SETTINGS FORMAT");
}

static bool starts_query(const moat_ch_token *token) {
  while (token->type == CH_LP) {
    token++;
  }
  return moat_ch_token_in(token, "SELECT WITH FROM ALL DISTINCT");
}

static int format_type(const progress *seen, const moat_ch_token *token) {
  int name = plain_type(token + 1);
  if (token->depth > 0 || (name != CH_ID && name != CH_VALUES && name != CH_QUOTED)) {
    return CH_ID;
  }
  if (seen->first->type == CH_INSERT && !seen->has_select && !seen->has_values) {
    return CH_DATA_FORMAT;
  }
  return token[2].type <= MOAT_CH_END || moat_ch_token_in(token + 2, "SETTINGS INTO") ? CH_FORMAT
                                                                                      : CH_ID;
}

/* The tokens before this one are marked already, and those after it are not. */
static int type_in_context(const progress *seen, const moat_ch_token *token, int before) {
  const moat_ch_token *next = token + 1;
  int type = plain_type(token);
  switch (type) {
  case CH_ID:
    if (((before == CH_EXCEPT || before == CH_REPLACE) && moat_ch_token_in(token, "STRICT")) ||
        (before == CH_EXISTS && next->type == CH_ID && moat_ch_token_in(token, "TEMPORARY"))) {
      return DROPPED;
    }
    return seen->has_interval && moat_ch_token_in(token, units) ? CH_UNIT : CH_ID;
  case CH_FROM:
  case CH_SELECT:
  case CH_WITH:
  case CH_CASE:
  case CH_IN:
  case CH_INTO:
  case CH_SET_OPERATOR:
    return token != seen->first && ends_operand(next) &&
                   (type == CH_FROM || plain_type(next) != CH_FROM || before == CH_AS)
               ? CH_WORD
               : type;
  case CH_INTERVAL:
    return ends_operand(next) || follows_operand(next) || next->type == CH_STAR ? CH_ID : type;
  case CH_EXCEPT:
    return starts_query(next) && plain_type(next) != CH_FROM ? CH_SET_OPERATOR
           : ends_operand(next)                              ? CH_ID
                                                             : type;
  case CH_EXPLAIN:
    return token == seen->first || (before == CH_LP && next->type == CH_ID && !ends_operand(next) &&
                                    !follows_operand(next) && !moat_ch_token_in(next, "IN NOT"))
               ? type
               : CH_ID;
  case CH_SETTINGS:
    if (next->type == CH_LP && next[2].type == CH_EQ) {
      return CH_OWN_SETTINGS;
    }
    return (next->type == CH_ID || next->type == CH_QUOTED) && next[1].type == CH_EQ ? type
                                                                                     : CH_WORD;
  case CH_FORMAT:
    return format_type(seen, token);
  case CH_STEP:
    return seen->has_fill ? type : CH_ID;
  case CH_COMMENT:
    return next->type == CH_STRING ? type : CH_ID;
  case CH_FILTER:
    return next->type == CH_LP && plain_type(next + 1) == CH_WHERE ? type : CH_ID;
  case CH_TOP:
    return next->type == CH_NUMBER ? type : CH_ID;
  case CH_TRIM_SIDE:
    return before == CH_LP && !ends_operand(next) ? type : CH_ID;
  case CH_MATERIALIZED:
    return before == CH_AS && next->type == CH_LP ? DROPPED : type;
  case CH_FRAME:
  case CH_DICTIONARY_CLAUSE:
    if (seen->makes_dictionary && token->depth == 0 && next->type == CH_LP) {
      return CH_DICTIONARY_CLAUSE;
    }
    return type == CH_FRAME && (next->type == CH_NUMBER || next->type == CH_LBRACE ||
                                moat_ch_token_in(next, "BETWEEN UNBOUNDED CURRENT INTERVAL"))
               ? type
               : CH_ID;
  default:
    return type;
  }
}

moat_ch_token *moat_ch_mark_keywords(moat_ch_token *first, moat_ch_token *last) {
  progress seen = {.first = first};
  moat_ch_token *out = first;
  for (const moat_ch_token *at = first; at < last; at++) {
    moat_ch_token token = *at;
    if (token.type == CH_ID && out[-1].type != CH_DOT) {
      int phrase = phrase_type(&seen, at);
      token.type = (int16_t)(phrase ? phrase : type_in_context(&seen, at, out[-1].type));
      if (phrase || token.type == CH_DATA_FORMAT) {
        at++;
        token.length = (uint32_t)(at->text + at->length - token.text);
      }
    }
    seen.has_select |= token.type == CH_SELECT;
    seen.has_interval |= token.type == CH_INTERVAL;
    seen.has_fill |= token.type == CH_WITH_FILL;
    seen.has_values |= token.type == CH_VALUES && token.depth == 0;
    seen.makes_dictionary |= token.type == CH_DICTIONARY && out - first <= 2 && !seen.has_select;
    if (token.type != DROPPED) {
      *out++ = token;
    }
    if (token.type == CH_DATA_FORMAT) {
      *out = (moat_ch_token){.text = token.text + strlen(token.text)};
      return out;
    }
  }
  *out = *last;
  return out;
}
