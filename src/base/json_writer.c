#include "base/json_writer.h"

#include "base/text.h"

#include <limits.h>
#include <math.h>
#include <string.h>

enum { WORD_BYTES = 8, CHUNK_BYTES = 4096, MAX_GROWTH = 6, MAX_DIGITS = 20, MAX_FAST_DECIMALS = 8 };

/* Makes room for `size` more bytes, and gives their start. End with `commit`. */
static char *reserve(GString *out, size_t size) {
  size_t length = out->len;
  if (length + size >= out->allocated_len) {
    g_string_set_size(out, length + size);
    out->len = length;
  }
  return out->str + length;
}

static void commit(GString *out, char *end) {
  *end = '\0';
  out->len = (size_t)(end - out->str);
}

static char *escape_ascii(char *to, guchar c) {
  static const char letters[] = {
      ['"'] = '"', ['\\'] = '\\', ['\n'] = 'n', ['\r'] = 'r', ['\t'] = 't'};
  *to++ = '\\';
  if (letters[c]) {
    *to++ = letters[c];
    return to;
  }
  to = g_stpcpy(to, c < 16 ? "u000" : "u001");
  *to++ = "0123456789abcdef"[c % 16];
  return to;
}

/* Copies or replaces the character that starts with a byte above 0x7F. */
static char *put_multibyte(char *to, const char **at, const char *end, bool *valid) {
  const char *start = *at;
  if (g_unichar_validate(g_utf8_get_char_validated(start, end - start))) {
    *at = g_utf8_next_char(start);
    while (start < *at) {
      *to++ = *start++;
    }
    return to;
  }
  /* moat_json_parse keeps a NUL as C0 80. */
  bool nul = end - start >= 2 && memcmp(start, "\xC0\x80", 2) == 0;
  *at += nul ? 2 : 1;
  *valid = false;
  return g_stpcpy(to, nul ? "\\u0000" : "\xEF\xBF\xBD");
}

/* How many of eight bytes come before the first that is a control character, a quote, a backslash
 * or not ASCII. Each subtraction sets the top bit of the first byte that is below its operand. */
static size_t count_plain(const char *bytes) {
  const uint64_t ones = UINT64_C(0x0101010101010101);
  uint64_t word = 0;
  memcpy(&word, bytes, sizeof word);
  word = GUINT64_FROM_LE(word);
  uint64_t marks = (word | (word - ones * ' ') | ((word ^ (ones * '"')) - ones) |
                    ((word ^ (ones * '\\')) - ones)) &
                   (ones * 0x80);
  return marks ? (size_t)__builtin_ctzll(marks) / CHAR_BIT : sizeof word;
}

bool moat_json_put_text(GString *out, const char *bytes, size_t length) {
  bool valid = true;
  g_string_append_c(out, '"');
  for (size_t done = 0; done < length;) {
    size_t chunk = MIN(length - done, CHUNK_BYTES);
    char *to = reserve(out, chunk * MAX_GROWTH);
    const char *at = bytes + done;
    for (const char *stop = at + chunk; at < stop;) {
      if (stop - at >= WORD_BYTES) {
        size_t plain = count_plain(at);
        memcpy(to, at, WORD_BYTES);
        to += plain;
        at += plain;
        if (plain == WORD_BYTES) {
          continue;
        }
      }
      guchar c = (guchar)*at;
      if (c >= 0x80) {
        to = put_multibyte(to, &at, bytes + length, &valid);
      } else if (c >= ' ' && c != '"' && c != '\\') {
        *to++ = *at++;
      } else {
        to = escape_ascii(to, c);
        at++;
      }
    }
    commit(out, to);
    done = (size_t)(at - bytes);
  }
  g_string_append_c(out, '"');
  return valid;
}

size_t moat_json_put_text_within(GString *out, const char *bytes, size_t length, size_t room) {
  size_t start = out->len;
  size_t kept = moat_text_fit(bytes, length, room);
  moat_json_put_text(out, bytes, kept);
  while (kept > 0 && out->len - start > room + 2) { /* escapes made it longer */
    kept = moat_text_fit(bytes, kept, kept * room / (out->len - start));
    moat_json_put_text(g_string_truncate(out, start), bytes, kept);
  }
  return kept;
}

void moat_json_put_string(GString *out, const char *text) {
  if (text) {
    moat_json_put_text(out, text, strlen(text));
  } else {
    g_string_append(out, "null");
  }
}

/* `digits` with a point before the last `decimals` of them. */
static void put_decimal(GString *out, bool negative, uint64_t digits, int decimals) {
  char reversed[MAX_DIGITS + 2];
  int count = 0;
  for (int place = 0; digits > 0 || place <= decimals; place++) {
    if (place == decimals && decimals > 0) {
      reversed[count++] = '.';
    }
    reversed[count++] = (char)('0' + digits % 10);
    digits /= 10;
  }
  char *to = reserve(out, sizeof reversed + 1);
  if (negative) {
    *to++ = '-';
  }
  while (count > 0) {
    *to++ = reversed[--count];
  }
  commit(out, to);
}

void moat_json_put_integer(GString *out, int64_t value) {
  put_decimal(out, value < 0, value < 0 ? 0 - (uint64_t)value : (uint64_t)value, 0);
}

/* Most stored doubles are short decimals. Digits below 10^15 and the power of ten are both exact,
 * so their quotient is what any correct reader makes of the text. */
static bool put_short_decimal(GString *out, double value) {
  double magnitude = fabs(value);
  double scale = 10;
  for (int decimals = 1; decimals <= MAX_FAST_DECIMALS && magnitude * scale < 1e15; decimals++) {
    uint64_t digits = (uint64_t)llrint(magnitude * scale);
    if ((double)digits / scale == magnitude) {
      put_decimal(out, signbit(value), digits, decimals);
      return true;
    }
    scale *= 10;
  }
  return false;
}

void moat_json_put_double(GString *out, double value) {
  if (put_short_decimal(out, value)) {
    return;
  }
  char text[G_ASCII_DTOSTR_BUF_SIZE];
  /* A subnormal has so few bits that fewer than 15 digits can name it. */
  for (int precision = isnormal(value) ? 15 : 1; precision <= 17; precision++) {
    char format[] = {'%', '.', (char)('0' + precision / 10), (char)('0' + precision % 10), 'g', 0};
    if (g_ascii_strtod(g_ascii_formatd(text, sizeof text, format, value), NULL) == value) {
      break;
    }
  }
  g_string_append(out, text);
  if (!strpbrk(text, ".e")) {
    g_string_append(out, ".0");
  }
}

void moat_json_put_boolean(GString *out, bool value) {
  g_string_append(out, value ? "true" : "false");
}

void moat_json_put_tree(GString *out, const cJSON *node) {
  bool object = cJSON_IsObject(node);
  if (object || cJSON_IsArray(node)) {
    g_string_append_c(out, object ? '{' : '[');
    for (const cJSON *child = node->child; child; child = child->next) {
      if (object) {
        moat_json_put_key(out, child->string);
      } else {
        moat_json_put_comma(out);
      }
      moat_json_put_tree(out, child);
    }
    g_string_append_c(out, object ? '}' : ']');
  } else if (cJSON_IsRaw(node)) {
    g_string_append(out, node->valuestring);
  } else if (cJSON_IsBool(node)) {
    moat_json_put_boolean(out, cJSON_IsTrue(node));
  } else {
    moat_json_put_string(out, cJSON_GetStringValue(node));
  }
}

void moat_json_put_comma(GString *out) {
  if (out->len > 0 && out->str[out->len - 1] != '{' && out->str[out->len - 1] != '[') {
    g_string_append_c(out, ',');
  }
}

void moat_json_put_key(GString *out, const char *key) {
  moat_json_put_comma(out);
  moat_json_put_string(out, key);
  g_string_append_c(out, ':');
}

void moat_json_add_string(GString *out, const char *key, const char *text) {
  moat_json_put_key(out, key);
  moat_json_put_string(out, text);
}

void moat_json_add_integer(GString *out, const char *key, int64_t value) {
  moat_json_put_key(out, key);
  moat_json_put_integer(out, value);
}

void moat_json_add_boolean(GString *out, const char *key, bool value) {
  moat_json_put_key(out, key);
  moat_json_put_boolean(out, value);
}

void moat_json_add_raw(GString *out, const char *key, const char *json) {
  moat_json_put_key(out, key);
  g_string_append(out, json);
}
