/* What the body of a user's function may touch, judged by its words. Only the owner can write such
 * a function, so this guards against oversight. Where a word is ambiguous, it takes the worse. */
#include "backend/postgres/reach.h"

#include <string.h>

typedef struct {
  moat_pg_reach *reach;
  moat_pg_route route;
  moat_names words;  /* a token each: a name, or the text of any other token */
  GHashTable *known; /* the same, as a set */
  bool has_star;     /* it takes all columns of something */
} body;

static const char *word(const body *b, size_t index) {
  return index < b->words.count ? b->words.items[index] : "";
}

static bool word_is(const body *b, size_t index, const char *text) {
  return strcmp(word(b, index), text) == 0;
}

static bool word_in(const body *b, size_t index, const char *const *list) {
  return moat_pg_listed(list, word(b, index));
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
  index -= word_is(b, index - 1, ".") ? 2 : 0;
  return word_in(b, index - 1, MOAT_PG_LIST("from", "join", "update", "into", "only", "truncate"));
}

/* Whether the name at `index` stands for a whole row of the relation. */
static bool is_whole_row(const body *b, const moat_pg_object *relation, size_t index) {
  return !word_is(b, index + 1, ".") || !column_of(b, relation, index + 2);
}

/* The place of the alias of the table at `index`, or 0. */
static size_t alias_at(const body *b, size_t index) {
  index += word_is(b, index + 1, "as") ? 2 : 1;
  bool other =
      word_in(b, index,
              MOAT_PG_LIST("", ";", ",", "(", ")", "where", "set", "on", "using", "join", "left",
                           "right", "full", "inner", "cross", "group", "order", "limit", "into",
                           "values", "select", "for", "loop", "union", "returning", "default"));
  return other ? 0 : index;
}

static bool uses_whole_rows(const body *b, const moat_pg_object *relation) {
  GHashTable *names = moat_arena_table(b->reach->facts->arena, g_str_hash, g_str_equal);
  GHashTable *declarations = moat_arena_table(b->reach->facts->arena, NULL, NULL);
  g_hash_table_add(names, (char *)relation->name);
  for (size_t i = 0; i < b->words.count; i++) {
    if (!word_is(b, i, relation->name) || !introduces_table(b, i)) {
      continue;
    }
    size_t alias = alias_at(b, i);
    g_hash_table_add(declarations, GSIZE_TO_POINTER(i));
    if (alias && !word_is(b, alias + 1, "(")) {
      g_hash_table_add(declarations, GSIZE_TO_POINTER(alias));
    }
    if (alias) {
      g_hash_table_add(names, (char *)word(b, alias));
    }
  }
  for (size_t i = 0; i < b->words.count; i++) {
    if (g_hash_table_contains(names, word(b, i)) && is_whole_row(b, relation, i) &&
        !g_hash_table_contains(declarations, GSIZE_TO_POINTER(i))) {
      return true;
    }
  }
  return b->has_star;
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

/* NEW and OLD. To return the row, or to set one of its columns, shows nothing. */
static void follow_trigger_row(body *b, const moat_pg_object *table, size_t index) {
  if (is_whole_row(b, table, index)) {
    moat_pg_reach_read(b->reach, table, NULL, !word_is(b, index - 1, "return"), b->route);
  } else if (!is_assigned(b, index + 2)) {
    moat_pg_reach_read(b->reach, table, column_of(b, table, index + 2)->name, false, b->route);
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

static bool read_words(body *b, const char *text) {
  moat_arena *arena = b->reach->facts->arena;
  moat_pg_tokens tokens = {0};
  bool scanned = moat_pg_scan(arena, text, &tokens);
  b->known = moat_arena_table(arena, g_str_hash, g_str_equal);
  MOAT_EACH (token, tokens) {
    const char *name = moat_pg_token_name(arena, token);
    name = name ? name : moat_arena_copy(arena, token->text, token->length);
    *MOAT_PUSH(arena, b->words) = name;
  }
  for (size_t i = 0; i < b->words.count; i++) {
    if (!is_assigned(b, i)) {
      g_hash_table_add(b->known, (char *)word(b, i));
    }
    b->has_star |= word_is(b, i, "natural") ||
                   (word_is(b, i, "*") && !word_in(b, i - 1, MOAT_PG_LIST("(", ".")) &&
                    word_in(b, i + 1, MOAT_PG_LIST("from", "into", ",", ";", ")", "")));
  }
  return scanned;
}

bool moat_pg_follow_body(moat_pg_reach *reach, const char *text,
                         const moat_pg_object *trigger_table, moat_pg_route route) {
  body b = {reach, route};
  bool scanned = read_words(&b, text);
  GHashTable *followed = moat_arena_table(reach->facts->arena, g_str_hash, g_str_equal);
  for (size_t i = 0; i < b.words.count; i++) {
    if (trigger_table && trigger_table->relation.table &&
        word_in(&b, i, MOAT_PG_LIST("new", "old"))) {
      follow_trigger_row(&b, trigger_table, i);
    } else {
      follow_word(&b, i, g_hash_table_add(followed, (char *)word(&b, i)));
    }
  }
  reach->may_delete |= has_any(&b, MOAT_PG_LIST("delete"));
  reach->outline->discards |= has_any(&b, MOAT_PG_LIST("truncate", "drop", "alter", "refresh"));
  return scanned && !has_any(&b, MOAT_PG_LIST("execute", "copy", "call"));
}
