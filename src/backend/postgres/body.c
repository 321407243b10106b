/* What the body of a user's function may touch, judged by its words. Only the owner can write such
 * a function, so this guards against oversight. Where a word is ambiguous, it takes the worse. */
#include "backend/postgres/reach.h"
#include "base/text.h"

#include <string.h>

typedef struct {
  const char *text; /* a name, or the text of any other token */
  bool quoted;
  bool in_from;   /* it stands in a list of tables */
  size_t opening; /* the place after the bracket that encloses it, or 0 */
  size_t closing; /* for the first word in brackets, the place of their end */
  size_t query;   /* where its statement or subquery starts */
  bool has_star;  /* for the first word of one: it takes all columns of its tables */
} body_word;

typedef struct {
  moat_pg_reach *reach;
  moat_pg_route route;
  MOAT_VEC(body_word) words;
  GHashTable *known; /* their texts, as a set */
} body;

static const char *word(const body *b, size_t index) {
  return index < b->words.count ? b->words.items[index].text : "";
}

static bool word_is(const body *b, size_t index, const char *text) {
  return strcmp(word(b, index), text) == 0;
}

/* For keywords and signs, which are never quoted. */
static bool word_in(const body *b, size_t index, const char *const *list) {
  return moat_pg_listed(list, word(b, index)) &&
         !(index < b->words.count && b->words.items[index].quoted);
}

/* The place after the words, if they stand at `index`; else 0. */
static size_t after_phrase(const body *b, size_t index, const char *const *phrase) {
  while (*phrase && word_is(b, index, *phrase)) {
    index++, phrase++;
  }
  return *phrase ? 0 : index;
}

static bool starts_statement(const body *b, size_t index) {
  return word_in(b, index - 1, MOAT_PG_LIST("", ";", "begin", "then", "else", "loop"));
}

static bool has_statement(const body *b, const char *const *verbs) {
  size_t i = 0;
  while (i < b->words.count && !(word_in(b, i, verbs) && starts_statement(b, i))) {
    i++;
  }
  return i < b->words.count;
}

static bool has_any(const body *b, const char *const *words) {
  while (*words && !g_hash_table_contains(b->known, *words)) {
    words++;
  }
  return *words;
}

static const moat_column *column_of(const body *b, const moat_pg_object *relation, size_t index) {
  return moat_catalog_column(b->reach->schema->catalog, relation->relation.table, word(b, index));
}

static bool introduces_table(const body *b, size_t index) {
  bool listed = b->words.items[index].in_from;
  index -= word_is(b, index - 1, ".") ? 2 : 0;
  return word_in(b, index - 1,
                 listed ? MOAT_PG_LIST("from", "join", "only", ",", "(")
                        : MOAT_PG_LIST("update", "into", "only", "truncate"));
}

/* Whether the name at `index` stands for a whole row of the relation. */
static bool is_whole_row(const body *b, const moat_pg_object *relation, size_t index) {
  return !word_is(b, index + 1, ".") || !column_of(b, relation, index + 2);
}

/* The place of the alias of the table or join that ends at `index`, or 0. */
static size_t alias_at(const body *b, size_t index) {
  index += word_is(b, index + 1, "*");
  index += word_is(b, index + 1, "as") ? 2 : 1;
  bool other =
      word_in(b, index,
              MOAT_PG_LIST("", ";", ",", "(", ")", "where", "set", "on", "using", "join", "left",
                           "right", "full", "inner", "cross", "group", "order", "limit", "into",
                           "values", "select", "for", "loop", "union", "returning", "default"));
  return other ? 0 : index;
}

/* Notes the alias of the table at `index`, and those of the bracketed joins around it. */
static void note_aliases(const body *b, size_t index, GHashTable *names, GHashTable *declarations) {
  const body_word *words = b->words.items;
  for (size_t end = index; end < b->words.count;) {
    size_t alias = alias_at(b, end);
    if (alias && !word_is(b, alias + 1, "(")) {
      g_hash_table_add(declarations, GSIZE_TO_POINTER(alias));
    }
    if (alias) {
      g_hash_table_add(names, (char *)word(b, alias));
    }
    size_t opening = words[end].opening;
    end = opening > words[index].query ? words[opening].closing : b->words.count;
  }
}

static bool uses_whole_rows(const body *b, const moat_pg_object *relation) {
  GHashTable *names = moat_text_table(b->reach->facts->arena);
  GHashTable *declarations = moat_arena_table(b->reach->facts->arena, NULL, NULL);
  g_hash_table_add(names, (char *)relation->name);
  for (size_t i = 0; i < b->words.count; i++) {
    if (!word_is(b, i, relation->name) || !introduces_table(b, i)) {
      continue;
    }
    if (b->words.items[b->words.items[i].query].has_star) {
      return true;
    }
    g_hash_table_add(declarations, GSIZE_TO_POINTER(i));
    note_aliases(b, i, names, declarations);
  }
  for (size_t i = 0; i < b->words.count; i++) {
    if (g_hash_table_contains(names, word(b, i)) && is_whole_row(b, relation, i) &&
        !g_hash_table_contains(declarations, GSIZE_TO_POINTER(i))) {
      return true;
    }
  }
  return false;
}

static void follow_relation(body *b, const moat_pg_object *relation) {
  bool system = moat_pg_is_system_schema(relation->schema);
  if (!relation->relation.table || (system && !g_str_has_prefix(relation->name, "pg_") &&
                                    !g_hash_table_contains(b->known, relation->schema))) {
    return;
  }
  moat_pg_reach_read(b->reach, relation, NULL, uses_whole_rows(b, relation), b->route);
  MOAT_EACH (column, relation->relation.table->columns) {
    if (g_hash_table_contains(b->known, column->name)) {
      moat_pg_reach_read(b->reach, relation, column->name, false, b->route);
    }
  }
  unsigned uses = MOAT_PG_ON_READ;
  for (size_t i = 0; i < b->words.count; i++) {
    size_t before = i - (word_is(b, i - 1, ".") ? 3 : 1);
    before -= word_is(b, before, "only");
    if (word_is(b, i, relation->name) &&
        (word_in(b, before, MOAT_PG_LIST("into", "update", "truncate", "table")) ||
         word_is(b, before - 1, "delete"))) {
      uses |= MOAT_PG_ON_WRITE;
    }
  }
  moat_pg_visit(b->reach, relation, uses, b->route);
}

/* Whether the word at `index` is the column in `NEW.column := …`. */
static bool is_assigned(const body *b, size_t index) {
  return word_is(b, index - 2, "new") && word_is(b, index - 1, ".") &&
         (word_is(b, index + 1, ":=") ||
          (word_is(b, index + 1, "=") && word_in(b, index - 3, MOAT_PG_LIST(";", "begin"))));
}

/* The place after NEW or OLD as a whole, in any of its spellings; else 0. */
static size_t after_trigger_row(const body *b, size_t index) {
  size_t inner = after_phrase(b, index, MOAT_PG_LIST("row", "("));
  index = inner ? inner : index;
  if (!word_in(b, index, MOAT_PG_LIST("new", "old"))) {
    return 0;
  }
  index += after_phrase(b, index + 1, MOAT_PG_LIST(".", "*")) ? 3 : 1;
  return inner ? after_phrase(b, index, MOAT_PG_LIST(")")) : word_is(b, index, ".") ? 0 : index;
}

/* To return the row shows nothing, and nor does comparing NEW with OLD, since the caller cannot
 * make a hidden column differ. The place after such words; else 0. */
static size_t after_harmless_use(const body *b, size_t index) {
  bool returns = word_is(b, index, "return");
  size_t either = after_phrase(b, index, MOAT_PG_LIST("return", "coalesce", "("));
  size_t next = after_trigger_row(b, either ? either : index + returns);
  if (!next || (returns && !either)) {
    return next;
  }
  size_t other = word_in(b, next, either ? MOAT_PG_LIST(",") : MOAT_PG_LIST("=", "<>", "!="))
                     ? next + 1
                     : MAX(after_phrase(b, next, MOAT_PG_LIST("is", "distinct", "from")),
                           after_phrase(b, next, MOAT_PG_LIST("is", "not", "distinct", "from")));
  size_t end = other ? after_trigger_row(b, other) : 0;
  return end && word_in(b, end, MOAT_PG_LIST(")", ";", "then", "and", "or")) ? end : 0;
}

/* Any other use of NEW or OLD. To set one of its columns shows nothing. */
static void follow_trigger_row(body *b, const moat_pg_object *table, size_t index) {
  if (is_whole_row(b, table, index)) {
    moat_pg_reach_read(b->reach, table, NULL, true, b->route);
  } else if (!is_assigned(b, index + 2)) {
    moat_pg_reach_read(b->reach, table, column_of(b, table, index + 2)->name, false, b->route);
  }
}

/* A setting whose name is computed may be any. */
static void follow_setting(body *b, size_t index) {
  if (word(b, index)[0] == '\'' && word_in(b, index + 1, MOAT_PG_LIST(")", ",", "::"))) {
    moat_pg_read_setting(b->reach->facts, word(b, index));
  } else {
    b->reach->outline->reads_settings = true;
  }
}

static void follow_word(body *b, size_t index, bool first) {
  const moat_pg_schema *schema = b->reach->schema;
  const char *name = word(b, index);
  bool call = word_is(b, index + 1, "(");
  bool field = word_is(b, index - 1, ".");
  for (const moat_pg_object *f = moat_pg_by_name(schema, MOAT_PG_FUNCTION, NULL, name); f;
       f = f->namesake) {
    if (call || (field && f->function.takes_one && f->function.takes_row)) {
      moat_pg_visit(b->reach, f, MOAT_PG_ON_READ, b->route);
    }
  }
  if (call && b->route.origin == MOAT_PG_CALLED && strcmp(name, "current_setting") == 0) {
    follow_setting(b, index + 2);
  }
  if (!first) {
    return;
  }
  for (const moat_pg_object *r = moat_pg_by_name(schema, MOAT_PG_RELATION, NULL, name); r;
       r = r->namesake) {
    follow_relation(b, r);
  }
  for (const moat_pg_object *t = moat_pg_by_name(schema, MOAT_PG_DATA_TYPE, NULL, name); t;
       t = t->namesake) {
    moat_pg_visit(b->reach, t, MOAT_PG_AS_TYPE, b->route);
  }
  g_hash_table_add(b->reach->operators, (char *)name);
  b->reach->outline->asks_role |= moat_pg_function_asks_role(name);
}

/* Finds the brackets, the query and the clause that a word stands in, from the word before it. */
static void place_word(body *b, size_t index) {
  body_word *words = b->words.items;
  body_word *w = &words[index];
  const body_word *like = w - 1;
  if (word_in(b, index, MOAT_PG_LIST(")", "]"))) {
    size_t opening = word_in(b, index - 1, MOAT_PG_LIST("(", "[")) ? index : like->opening;
    words[opening].closing = index;
    like = opening ? &words[opening - 1] : like;
  }
  w->opening = like->opening;
  w->query = word_in(b, index - 1, MOAT_PG_LIST(";")) ? index : like->query;
  w->in_from = like->in_from;
  if (w->closing == index) { /* empty brackets */
    return;
  }
  if (word_in(b, index - 1, MOAT_PG_LIST("(", "["))) {
    w->opening = index;
    w->query = word_in(b, index, MOAT_PG_LIST("select", "with")) ? index : w->query;
    w->in_from &= word_in(b, index - 2, MOAT_PG_LIST("from", "join", ",", "("));
  }
  if (word_in(b, index, MOAT_PG_LIST("from", "join"))) {
    w->in_from = !word_is(b, index - 1, "distinct");
  } else if (word_in(b, index,
                     MOAT_PG_LIST(";", "select", "values", "where", "on", "group", "order",
                                  "having", "window", "into", "set", "returning", "loop",
                                  "then"))) {
    w->in_from = false;
  }
}

/* The `*` of a plain EXISTS takes nothing. */
static bool takes_all_columns(const body *b, size_t index) {
  bool tests = after_phrase(b, index - 3, MOAT_PG_LIST("exists", "(", "select", "*", "from")) &&
               !has_any(b, MOAT_PG_LIST("intersect", "except", "having", "offset"));
  return word_is(b, index, "natural") ||
         (word_is(b, index, "*") && !tests && !word_in(b, index - 1, MOAT_PG_LIST("(", ".")) &&
          word_in(b, index + 1, MOAT_PG_LIST("from", "into", ",", ";", ")", "loop", "")));
}

static bool read_words(body *b, const char *text) {
  moat_arena *arena = b->reach->facts->arena;
  moat_pg_tokens tokens = {0};
  bool scanned = moat_pg_scan(arena, text, &tokens);
  b->known = moat_text_table(arena);
  MOAT_EACH (token, tokens) {
    const char *name = moat_pg_token_name(arena, token);
    name = name ? name : moat_arena_copy(arena, token->text, token->length);
    *MOAT_PUSH(arena, b->words) = (body_word){name, token->text[0] == '"', .closing = tokens.count};
  }
  for (size_t i = 0; i < b->words.count; i++) {
    if (i > 0) {
      place_word(b, i);
    }
    if (!is_assigned(b, i)) {
      g_hash_table_add(b->known, (char *)word(b, i));
    }
  }
  for (size_t i = 0; i < b->words.count; i++) {
    b->words.items[b->words.items[i].query].has_star |= takes_all_columns(b, i);
  }
  return scanned;
}

bool moat_pg_follow_body(moat_pg_reach *reach, const char *text,
                         const moat_pg_object *trigger_table, moat_pg_route route) {
  body b = {reach, route};
  bool scanned = read_words(&b, text);
  GHashTable *followed = moat_text_table(reach->facts->arena);
  bool has_rows = trigger_table && trigger_table->relation.table;
  for (size_t i = 0; i < b.words.count; i++) {
    size_t next = has_rows ? after_harmless_use(&b, i) : 0;
    if (next) {
      i = next - 1;
    } else if (has_rows && (word_is(&b, i, "new") || word_is(&b, i, "old"))) {
      follow_trigger_row(&b, trigger_table, i);
    } else {
      follow_word(&b, i, g_hash_table_add(followed, (char *)word(&b, i)));
    }
  }
  reach->may_delete |= has_any(&b, MOAT_PG_LIST("delete"));
  reach->outline->discards |=
      has_statement(&b, MOAT_PG_LIST("truncate", "drop", "alter", "refresh"));
  return scanned && !has_any(&b, MOAT_PG_LIST("execute")) &&
         !has_statement(&b, MOAT_PG_LIST("copy", "call"));
}
