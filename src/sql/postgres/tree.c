/* Text into tokens and trees, by libpg_query. */
#include "sql/postgres/tree.h"

#include "base/dynlib.h"
#include "base/text.h"

#include <pg_query.h>
#include <string.h>

#define LIBPG_QUERY(X)          \
  X(pg_query_parse)             \
  X(pg_query_free_parse_result) \
  X(pg_query_scan)              \
  X(pg_query_free_scan_result)

enum {
  HARMLESS_LENGTH = 300, /* shorter text cannot give a tree that is too deep or too large */
  MAX_TOKEN_DEPTH = 5000,
  MAX_TOKEN_COPIES = 2000000,
};

static struct { LIBPG_QUERY(MOAT_DYNLIB_FIELD) } library;

/* NULL once it is loaded, or else why it cannot be. */
static const char *load_library(void) {
  static const char *const names[] = {LIBPG_QUERY(MOAT_DYNLIB_NAME) NULL};
  static gsize tried;
  static moat_error error;
  if (g_once_init_enter(&tried)) {
    error.arena = moat_arena_new();
    moat_dynlib_load(MOAT_PG_QUERY_SONAME, names, &library, &error);
    g_once_init_leave(&tried, 1);
  }
  return error.message;
}

static size_t read_varint(const guchar **at) {
  size_t value = 0;
  for (unsigned shift = 0;; shift += 7) {
    value |= (size_t)(**at & 0x7F) << shift;
    if (!(*(*at)++ & 0x80)) {
      return value;
    }
  }
}

/* A ScanToken message: all of its fields are integers. */
static moat_pg_token read_token(const char *sql, size_t length, const guchar **at) {
  enum { START = 1, END = 2 };
  size_t fields[END + 1] = {0};
  size_t size = read_varint(at);
  for (const guchar *end = *at + size; *at < end;) {
    size_t field = read_varint(at) >> 3;
    size_t value = read_varint(at);
    fields[field <= END ? field : 0] = MIN(value, length);
  }
  return (moat_pg_token){sql + fields[START], MAX(fields[END], fields[START]) - fields[START]};
}

bool moat_pg_scan(moat_arena *arena, const char *sql, moat_pg_tokens *tokens) {
  enum { TOKEN_TAG = 2 << 3 | 2 };
  if (load_library()) {
    return false;
  }
  size_t length = strlen(sql);
  PgQueryScanResult result = library.pg_query_scan(sql);
  bool scanned = !result.error;
  const guchar *start = (const guchar *)result.pbuf.data;
  for (const guchar *at = start; scanned && at < start + result.pbuf.len;) {
    if (read_varint(&at) != TOKEN_TAG) {
      read_varint(&at);
      continue;
    }
    moat_pg_token token = read_token(sql, length, &at);
    if (strncmp(token.text, "--", 2) != 0 && strncmp(token.text, "/*", 2) != 0) {
      *MOAT_PUSH(arena, *tokens) = token;
    }
  }
  library.pg_query_free_scan_result(result);
  return scanned;
}

bool moat_pg_token_is(const moat_pg_token *token, const char *text) {
  return token->length == strlen(text) &&
         g_ascii_strncasecmp(token->text, text, token->length) == 0;
}

static bool is_literal(const moat_pg_token *token) {
  size_t prefix = strspn(token->text, "BbEeUuXx&");
  return (prefix <= 2 && token->text[prefix] == '\'') ||
         (token->text[0] == '$' && !g_ascii_isdigit(token->text[1]));
}

const char *moat_pg_token_name(moat_arena *arena, const moat_pg_token *token) {
  bool quoted = token->text[0] == '"' && token->length >= 2;
  bool word = g_ascii_isalpha(token->text[0]) || token->text[0] == '_' || token->text[0] & 0x80;
  if (!quoted && (!word || is_literal(token))) {
    return NULL;
  }
  char *name = moat_arena_alloc(arena, token->length + 1);
  char *out = name;
  for (size_t i = quoted; i < token->length - quoted; i++) {
    *out++ = (char)(quoted ? token->text[i] : g_ascii_tolower(token->text[i]));
    i += token->text[i] == '"';
  }
  return name;
}

/* What lies between a pair of brackets. */
typedef struct {
  size_t run, inner; /* tokens in the present item, and the deepest group among them */
  size_t deepest;    /* of the finished items */
  size_t links;      /* words that chain items, as UNION does */
  size_t commas;
  size_t outer_copies, copies; /* how often the tree repeats a token of the present item */
} group;

static bool is_any(const moat_pg_token *token, const char *const *words) {
  while (*words && !moat_pg_token_is(token, *words)) {
    words++;
  }
  return *words;
}

static size_t depth_of(const group *g) {
  return MAX(g->deepest, g->run + g->inner) + g->links + 1;
}

static void add_to_group(group *g, const moat_pg_token *token, bool after_dot) {
  if (!after_dot && is_any(token, MOAT_PG_LIST(",", ";", "and", "or", "when"))) {
    g->deepest = MAX(g->deepest, g->run + g->inner);
    g->run = g->inner = 0;
  } else if (is_any(token,
                    MOAT_PG_LIST("union", "intersect", "except", "join", "between", "case"))) {
    g->links++;
  } else {
    g->run++;
  }
  if (token->text[0] == ',') {
    g->commas++;
    g->copies = g->outer_copies;
  }
}

/* libpg_query writes its tree out by unchecked recursion, and repeats the right side of
 * SET (a, b) = … for each column. This bounds both from the tokens, generously. */
static bool is_within_bounds(moat_arena *arena, const moat_pg_tokens *tokens) {
  MOAT_VEC(group) open = {0};
  group g = {.outer_copies = 1, .copies = 1};
  size_t total = 0;
  bool may_assign = false;
  for (size_t i = 0; i < tokens->count; i++) {
    const moat_pg_token *token = &tokens->items[i];
    may_assign |= moat_pg_token_is(token, "set");
    if (token->text[0] == '(' || token->text[0] == '[') {
      *MOAT_PUSH(arena, open) = g;
      g = (group){.outer_copies = g.copies, .copies = g.copies};
    } else if ((token->text[0] == ')' || token->text[0] == ']') && open.count > 0) {
      group closed = g;
      g = open.items[--open.count];
      g.inner = MAX(g.inner, depth_of(&closed));
      if (may_assign && i + 1 < tokens->count && moat_pg_token_is(token + 1, "=")) {
        g.copies = MAX(g.copies, g.outer_copies * (closed.commas + 1));
      }
    } else {
      add_to_group(&g, token, i > 0 && moat_pg_token_is(token - 1, "."));
    }
    total += g.copies;
    if (depth_of(&g) + open.count > MAX_TOKEN_DEPTH || total > MAX_TOKEN_COPIES) {
      return false;
    }
  }
  return true;
}

/* The text with stars for its literals; if `aligned`, as many as keep every offset. */
static const char *mask_literals(moat_arena *arena, const char *sql, bool aligned) {
  moat_pg_tokens tokens = {0};
  if (!moat_pg_scan(arena, sql, &tokens)) {
    const char *rest = sql + strcspn(sql, "'$");
    *MOAT_PUSH(arena, tokens) = (moat_pg_token){rest, strlen(rest)};
  }
  GString *masked = moat_arena_string(arena);
  const char *at = sql;
  for (size_t i = 0; i < tokens.count; i++) {
    const moat_pg_token *token = &tokens.items[i];
    if (token->text < at || !(is_literal(token) || (tokens.count == 1 && token->text[0]))) {
      continue;
    }
    g_string_append_len(masked, at, token->text - at);
    at = i + 1 < tokens.count ? token[1].text : token->text + strlen(token->text);
    while (at > token->text + 1 && g_ascii_isspace(at[-1])) {
      at--;
    }
    g_string_append(masked, aligned ? "" : "'***'");
    while (aligned && masked->len < (size_t)(at - sql)) {
      g_string_append_c(masked, '*');
    }
  }
  return g_string_append(masked, at)->str;
}

static bool may_hold_password(const char *sql) {
  return moat_pg_contains(sql, MOAT_PG_LIST("passw", "dblink", "crypt", "conninfo", "subscription",
                                            "user mapping", "options ("));
}

/* The text that messages may quote. */
static const char *quotable(const char *sql, moat_facts *facts) {
  return facts->redacted ? mask_literals(facts->arena, sql, true) : sql;
}

static void refuse_syntax(const char *sql, size_t length, size_t skipped, moat_facts *facts,
                          const PgQueryError *error) {
  const char *at = sql + skipped;
  for (int i = 1; i < error->cursorpos && *at; i++) {
    at = g_utf8_next_char(at);
  }
  const char *place = strstr(error->message, " at or near");
  bool plain = g_str_has_prefix(error->message, "syntax error");
  int kept = plain ? 0 : (int)(place ? (size_t)(place - error->message) : strlen(error->message));
  const char *detail = moat_arena_printf(
      facts->arena, "%.*s%sif this is syntax newer than PostgreSQL %s, this build cannot check it",
      kept, error->message, plain ? "mend it; " : "; ", PG_MAJORVERSION);
  if (memchr(sql, '?', (size_t)(at - sql) + 1)) {
    detail = moat_arena_printf(facts->arena, "%s. A parameter is $1, not ?", detail);
  }
  moat_facts_syntax_error(facts, quotable(sql, facts), length, (size_t)(at - sql), detail);
}

static void refuse_depth(moat_facts *facts) {
  moat_facts_forbid(
      facts, MOAT_RULE_LIMIT,
      "the statement nests or chains its parts too deeply to be checked. Flatten it.");
}

static void free_tree(void *tree) {
  cJSON_Delete(tree);
}

static const cJSON *parse_text(const char *sql, size_t length, size_t skipped, moat_facts *facts) {
  moat_pg_tokens tokens = {0};
  if (length > HARMLESS_LENGTH && moat_pg_scan(facts->arena, sql + skipped, &tokens) &&
      !is_within_bounds(facts->arena, &tokens)) {
    refuse_depth(facts);
    return NULL;
  }
  PgQueryParseResult result = library.pg_query_parse(sql + skipped);
  cJSON *tree = result.error ? NULL : cJSON_Parse(result.parse_tree);
  if (result.error) {
    refuse_syntax(sql, length, skipped, facts, result.error);
  } else if (!tree) {
    refuse_depth(facts);
  }
  library.pg_query_free_parse_result(result);
  return moat_arena_adopt(facts->arena, tree, free_tree);
}

static size_t offset_in(const cJSON *statement, const char *key) {
  const cJSON *number = moat_json_get(statement, key);
  return number ? (size_t)number->valueint : 0;
}

const cJSON *moat_pg_parse(const char *sql, size_t length, moat_facts *facts) {
  facts->redacted = may_hold_password(sql) ? mask_literals(facts->arena, sql, false) : NULL;
  if (load_library()) {
    moat_facts_forbid(facts, MOAT_RULE_UNKNOWN, "%s", load_library());
    return NULL;
  }
  size_t skipped = (size_t)(moat_text_after_bom(sql) - sql);
  const cJSON *first = moat_pg_first(parse_text(sql, length, skipped, facts), "stmts");
  if (!first) {
    moat_facts_forbid(facts, MOAT_RULE_SYNTAX, "there is no statement. Send one.");
    return NULL;
  }
  if (first->next) {
    size_t second = skipped + offset_in(first->next, "stmt_location");
    moat_facts_second_statement(facts, quotable(sql, facts), length,
                                second + strspn(sql + second, " \t\r\n"));
    return NULL;
  }
  size_t size = offset_in(first, "stmt_len");
  facts->start = skipped + offset_in(first, "stmt_location");
  facts->end = size > 0 ? facts->start + size : length;
  return moat_json_get(first, "stmt");
}

bool moat_pg_flag(const cJSON *object, const char *key) {
  return cJSON_IsTrue(moat_json_get(object, key));
}

bool moat_pg_has(const cJSON *object, const char *key, const char *value) {
  return g_strcmp0(moat_json_get_string(object, key), value) == 0;
}

const char *moat_pg_string(const cJSON *node) {
  return moat_json_get_string(moat_json_get(node, "String"), "sval");
}

const char *moat_pg_constant(const cJSON *node) {
  const cJSON *cast = moat_json_get(node, "TypeCast");
  const char *type = moat_pg_name_part(moat_json_get(moat_json_get(cast, "typeName"), "names"), 0);
  node = g_strcmp0(type, "text") == 0 ? moat_json_get(cast, "arg") : node;
  return moat_json_get_string(moat_json_get(moat_json_get(node, "A_Const"), "sval"), "sval");
}

const char *moat_pg_name_part(const cJSON *names, int from_end) {
  return moat_pg_string(cJSON_GetArrayItem(names, cJSON_GetArraySize(names) - 1 - from_end));
}

const cJSON *moat_pg_first(const cJSON *object, const char *key) {
  const cJSON *list = moat_json_get(object, key);
  return cJSON_IsArray(list) ? list->child : NULL;
}
