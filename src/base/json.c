#include "base/json.h"

#include "base/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define ENCODED_NUL "\xC0\x80"
enum { ESCAPE_LENGTH = 6, FEW_KEYS = 16 };

/* One pass over the text before cJSON sees it. */
typedef struct {
  moat_arena *arena;
  const char *at;
  const char *end;
  char *out; /* the text for cJSON, never longer than the input */
  moat_names numbers;
  const char *problem; /* the first one */
} scan;

static void note(scan *s, const char *problem) {
  s->problem = s->problem ? s->problem : problem;
}

static void keep(scan *s, size_t length) {
  memcpy(s->out, s->at, length);
  s->out += length;
  s->at += length;
}

static void replace(scan *s, size_t length, const char *replacement) {
  s->out = g_stpcpy(s->out, replacement);
  s->at += length;
}

/* The code unit of the \uXXXX at `at`, or -1. */
static int code_unit(const char *at, const char *end) {
  if (end - at < ESCAPE_LENGTH || at[0] != '\\' || at[1] != 'u') {
    return -1;
  }
  int unit = 0;
  for (int i = 2; i < ESCAPE_LENGTH; i++) {
    if (!g_ascii_isxdigit(at[i])) {
      return -1;
    }
    unit = unit * 16 + g_ascii_xdigit_value(at[i]);
  }
  return unit;
}

static void scan_escape(scan *s) {
  int unit = code_unit(s->at, s->end);
  if (s->end - s->at >= 2 && s->at[1] != '\0' && strchr("\"\\/bfnrt", s->at[1])) {
    keep(s, 2);
  } else if (unit < 0) {
    note(s, "a string has a malformed backslash escape");
    replace(s, 1, "?");
  } else if (unit == 0) {
    replace(s, ESCAPE_LENGTH, ENCODED_NUL);
  } else if ((unit & 0xF800) != 0xD800) {
    keep(s, ESCAPE_LENGTH);
  } else if (unit < 0xDC00 && (code_unit(s->at + ESCAPE_LENGTH, s->end) & 0xFC00) == 0xDC00) {
    keep(s, (size_t)2 * ESCAPE_LENGTH);
  } else {
    note(s, "a string has half of a surrogate pair, which is not valid UTF-8");
    replace(s, ESCAPE_LENGTH, "?");
  }
}

static void scan_string(scan *s) {
  keep(s, 1);
  while (s->at < s->end && *s->at != '"') {
    if (*s->at == '\\') {
      scan_escape(s);
    } else if ((guchar)*s->at < ' ') {
      note(s, "a string has a NUL or another control character that is not escaped");
      replace(s, 1, "?");
    } else {
      *s->out++ = *s->at++;
    }
  }
  keep(s, s->at < s->end);
}

static bool skip_digits(const char **at) {
  const char *start = *at;
  *at += strspn(start, "0123456789");
  return *at > start;
}

static bool is_number_token(const char *at) {
  at += *at == '-';
  if (*at == '0') {
    at++;
  } else if (!skip_digits(&at)) {
    return false;
  }
  if (*at == '.') {
    at++;
    if (!skip_digits(&at)) {
      return false;
    }
  }
  if (*at == 'e' || *at == 'E') {
    at += at[1] == '+' || at[1] == '-' ? 2 : 1;
    if (!skip_digits(&at)) {
      return false;
    }
  }
  return *at == '\0';
}

/* cJSON gets a 0 in the number's place: it would round the token, and rejects a long one. */
static void scan_number(scan *s) {
  size_t length = 1;
  while (s->at + length < s->end && s->at[length] && strchr("0123456789+-.eE", s->at[length])) {
    length++;
  }
  const char *token = moat_arena_copy(s->arena, s->at, length);
  *MOAT_PUSH(s->arena, s->numbers) = token;
  if (!is_number_token(token)) {
    note(s, "a number is malformed");
  }
  replace(s, length, "0");
}

static void scan_document(scan *s) {
  while (s->at < s->end) {
    guchar c = (guchar)*s->at;
    if (c == '"') {
      scan_string(s);
    } else if (c == '-' || g_ascii_isdigit(c)) {
      scan_number(s);
    } else if (c < ' ' && c != '\t' && c != '\n' && c != '\r') {
      note(s, "there is a NUL or another control character");
      replace(s, 1, " ");
    } else {
      *s->out++ = *s->at++;
    }
  }
  *s->out = '\0';
}

static int compare_keys(const void *left, const void *right) {
  return strcmp(*(const char *const *)left, *(const char *const *)right);
}

static const char *duplicate_key(moat_arena *arena, const cJSON *object) {
  size_t count = (size_t)cJSON_GetArraySize(object);
  const char *few[FEW_KEYS];
  const char **keys = count <= FEW_KEYS ? few : MOAT_NEW_ARRAY(arena, const char *, count);
  count = 0;
  for (const cJSON *member = object->child; member; member = member->next) {
    keys[count++] = member->string;
  }
  qsort(keys, count, sizeof *keys, compare_keys);
  for (size_t i = 1; i < count; i++) {
    if (strcmp(keys[i - 1], keys[i]) == 0) {
      return keys[i];
    }
  }
  return NULL;
}

/* Gives the numbers their tokens back, in document order, and looks for duplicate keys. */
static void finish_node(scan *s, cJSON *node, size_t *next_number) {
  if (cJSON_IsNumber(node) && *next_number < s->numbers.count) {
    node->type = cJSON_Raw | cJSON_IsReference;
    node->valuestring = (char *)s->numbers.items[(*next_number)++];
  }
  const char *key = cJSON_IsObject(node) ? duplicate_key(s->arena, node) : NULL;
  if (key && !s->problem) {
    s->problem =
        moat_arena_printf(s->arena, "duplicate key \"%s\"", moat_text_shown(s->arena, key));
  }
  for (cJSON *child = node->child; child; child = child->next) {
    finish_node(s, child, next_number);
  }
}

static void free_tree(void *tree) {
  cJSON_Delete(tree);
}

static cJSON *parse(moat_arena *arena, const char *text, size_t length, const char **problem) {
  char *prepared = g_malloc(length + 1);
  scan s = {.arena = arena, .at = text, .end = text + length, .out = prepared};
  if (!moat_text_is_utf8(text, length)) {
    note(&s, "the text is not valid UTF-8");
  }
  scan_document(&s);
  cJSON *tree = cJSON_ParseWithLengthOpts(prepared, (size_t)(s.out - prepared) + 1, NULL, true);
  g_free(prepared);
  if (tree) {
    size_t next_number = 0;
    finish_node(&s, moat_arena_adopt(arena, tree, free_tree), &next_number);
  } else {
    note(&s, "it is malformed, or nested more than " G_STRINGIFY(CJSON_NESTING_LIMIT) " deep");
  }
  *problem = s.problem;
  return tree;
}

cJSON *moat_json_parse(const char *text, size_t length, moat_error *error) {
  const char *problem = NULL;
  cJSON *tree = parse(error->arena, text, length, &problem);
  if (problem) {
    moat_fail(error, "invalid JSON: %s", problem);
    return NULL;
  }
  return tree;
}

cJSON *moat_json_salvage(moat_arena *arena, const char *text, size_t length) {
  const char *problem = NULL;
  return parse(arena, text, length, &problem);
}

const cJSON *moat_json_get(const cJSON *object, const char *key) {
  return cJSON_IsObject(object) ? cJSON_GetObjectItemCaseSensitive(object, key) : NULL;
}

const char *moat_json_get_string(const cJSON *object, const char *key) {
  return cJSON_GetStringValue(moat_json_get(object, key));
}

bool moat_json_is_number(const cJSON *node) {
  return cJSON_IsRaw(node);
}

bool moat_json_integer(const cJSON *node, int64_t *value) {
  if (!moat_json_is_number(node)) {
    return false;
  }
  if (!strpbrk(node->valuestring, ".eE")) {
    return g_ascii_string_to_signed(node->valuestring, 10, INT64_MIN, INT64_MAX, value, NULL);
  }
  double real = g_ascii_strtod(node->valuestring, NULL);
  if (fabs(real) >= 0x1p53 || real != floor(real)) {
    return false;
  }
  *value = (int64_t)real;
  return true;
}

const char *moat_json_text(moat_arena *arena, const cJSON *node, size_t *length) {
  const char *text = node->valuestring;
  *length = strlen(text);
  if (!strstr(text, ENCODED_NUL)) {
    return text;
  }
  char *decoded = moat_arena_alloc(arena, *length);
  for (*length = 0; *text; (*length)++) {
    bool nul = text[0] == ENCODED_NUL[0] && text[1] == ENCODED_NUL[1];
    decoded[*length] = (char)(nul ? '\0' : *text);
    text += nul ? 2 : 1;
  }
  return decoded;
}
