#include "describe/search.h"

#include "base/text.h"

#include <string.h>

enum { MAX_TERMS = 8, MIN_PART = 3, MAX_NAME_BYTES = 400 };
/* How well a word of the text fits a name. */
enum { NO_FIT = 0, IN_COMMENT = 2, MISSPELT = 4, PART = 6, SAME_STEM = 8, SAME_WORD = 10 };
enum { SAME_NAME = 2 * MAX_TERMS * SAME_WORD, SCORE_SCALE = 64 };

typedef struct {
  const char *joined; /* all of them, with nothing between */
  moat_names words;
} phrase;

typedef struct {
  unsigned char of_term[MAX_TERMS];
  unsigned whole;
  size_t word_count;
} fit;

typedef struct {
  moat_arena *arena;
  phrase wanted;
  GHashTable *fits; /* by name: large schemas repeat their columns */
  moat_matches matches;
} search;

/* Splits at punctuation and at camelCase, and folds case and accents. */
static phrase split(moat_arena *arena, const char *name) {
  char *valid = g_utf8_make_valid(name, (gssize)strnlen(name, MAX_NAME_BYTES));
  char *decomposed = g_utf8_normalize(valid, -1, G_NORMALIZE_ALL);
  GString *spaced = g_string_new(NULL);
  GString *joined = g_string_new(NULL);
  gunichar previous = 0;
  for (const char *at = decomposed; *at; at = g_utf8_next_char(at)) {
    gunichar c = g_utf8_get_char(at);
    if (g_unichar_ismark(c)) {
      continue;
    }
    if (!g_unichar_isalnum(c) || (g_unichar_isupper(c) && g_unichar_islower(previous))) {
      g_string_append_c(spaced, ' ');
    }
    if (g_unichar_isalnum(c)) {
      g_string_append_unichar(spaced, g_unichar_tolower(c));
      g_string_append_unichar(joined, g_unichar_tolower(c));
    }
    previous = c;
  }
  phrase result = {.joined = moat_arena_strdup(arena, joined->str)};
  for (char *rest = moat_arena_strdup(arena, spaced->str); rest;) {
    const char *word = strsep(&rest, " ");
    if (*word) {
      *MOAT_PUSH(arena, result.words) = word;
    }
  }
  g_string_free(joined, TRUE);
  g_string_free(spaced, TRUE);
  g_free(decomposed);
  g_free(valid);
  return result;
}

static bool is_misspelling(const char *term, const char *word) {
  size_t length = strlen(term);
  size_t allowed = length < 4 ? 0 : length < 8 ? 1 : 2;
  size_t other = strlen(word);
  return MAX(length, other) - MIN(length, other) <= allowed &&
         moat_text_distance(term, word) <= allowed;
}

/* "category" and "categories", "city" and "cities", "order" and "orders". */
static bool share_stem(const char *term, const char *word) {
  static const char *const endings[] = {"", "s", "es", "y", "ies"};
  size_t shared = 0;
  while (term[shared] && term[shared] == word[shared]) {
    shared++;
  }
  int endings_seen = 0;
  for (size_t i = 0; i < G_N_ELEMENTS(endings); i++) {
    endings_seen += !strcmp(term + shared, endings[i]) + !strcmp(word + shared, endings[i]);
  }
  return shared >= MIN_PART && endings_seen == 2;
}

static unsigned fit_word(const char *term, const char *word) {
  if (strcmp(term, word) == 0) {
    return SAME_WORD;
  }
  if (share_stem(term, word)) {
    return SAME_STEM;
  }
  if (g_str_has_prefix(word, term) || (strlen(term) >= MIN_PART && strstr(word, term))) {
    return PART;
  }
  bool abbreviation = strlen(word) >= MIN_PART && g_str_has_prefix(term, word);
  return abbreviation || is_misspelling(term, word) ? MISSPELT : NO_FIT;
}

static const fit *fit_name(search *s, const char *name) {
  fit *result = g_hash_table_lookup(s->fits, name);
  if (result) {
    return result;
  }
  result = MOAT_NEW(s->arena, fit);
  g_hash_table_insert(s->fits, (char *)name, result);
  phrase parts = split(s->arena, name);
  result->word_count = parts.words.count;
  result->whole = fit_word(s->wanted.joined, parts.joined);
  for (size_t i = 0; i < s->wanted.words.count; i++) {
    unsigned best = fit_word(s->wanted.words.items[i], parts.joined);
    MOAT_EACH (word, parts.words) {
      best = MAX(best, fit_word(s->wanted.words.items[i], *word));
    }
    result->of_term[i] = (unsigned char)best;
  }
  return result;
}

/* A column is found by its own name or comment, and ranks higher if its table fits other words. */
static void consider(search *s, const moat_table *table, const moat_column *column) {
  const char *comment = column ? column->comment : table->comment;
  const fit *own = fit_name(s, column ? column->name : table->name);
  const fit *home = fit_name(s, table->name);
  const fit *said = comment ? fit_name(s, comment) : NULL;
  unsigned own_score = own->whole >= SAME_STEM ? SAME_NAME + own->whole : own->whole;
  unsigned context = 0;
  for (size_t i = 0; i < s->wanted.words.count; i++) {
    unsigned term = said && said->of_term[i] >= SAME_STEM ? IN_COMMENT : NO_FIT;
    term = MAX(term, own->of_term[i]);
    own_score += term;
    context += term < home->of_term[i] ? home->of_term[i] - term : 0;
  }
  if (own_score > 0) {
    /* Among equals, tables come first, then shorter names. */
    size_t brevity = SCORE_SCALE / 2 - 1 - MIN(own->word_count, SCORE_SCALE / 2 - 1);
    unsigned score = (own_score + context) * SCORE_SCALE + (column ? 0 : SCORE_SCALE / 2);
    *MOAT_PUSH(s->arena, s->matches) = (moat_match){table, column, score + (unsigned)brevity};
  }
}

static int better_first(gconstpointer left, gconstpointer right, gpointer unused) {
  (void)unused;
  return (int)((const moat_match *)right)->score - (int)((const moat_match *)left)->score;
}

moat_matches moat_search_names(const moat_schema *schema, const char *text) {
  search s = {.arena = schema->arena,
              .wanted = split(schema->arena, text),
              .fits = moat_text_table(schema->arena)};
  s.wanted.words.count = MIN(s.wanted.words.count, MAX_TERMS);
  MOAT_EACH (table, schema->catalog->tables) {
    if (moat_describe_is_listed(*table) && s.wanted.words.count > 0) {
      consider(&s, *table, NULL);
      MOAT_EACH (column, (*table)->columns) {
        if (!column->implicit) {
          consider(&s, *table, column);
        }
      }
    }
  }
  GArray *sorted = g_array_new(FALSE, FALSE, sizeof(moat_match));
  g_array_append_vals(sorted, s.matches.items, (guint)s.matches.count);
  g_array_sort_with_data(sorted, better_first, NULL); /* stable, so pages agree */
  s.matches.items = moat_arena_adopt(s.arena, g_array_free(sorted, FALSE), g_free);
  s.matches.capacity = s.matches.count;
  return s.matches;
}
