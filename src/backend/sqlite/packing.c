#include "backend/sqlite/packing.h"

#include <string.h>

enum { TAG_NULL, TAG_INTEGER, TAG_REAL, TAG_TEXT, TAG_UTF16, TAG_BLOB };
enum { MORE_BIT = 0x80, BITS_PER_BYTE = 7 };

typedef union {
  double real;
  uint64_t word;
} real_bits;

moat_packed moat_packed_of(const GString *bytes) {
  return (moat_packed){bytes->str, bytes->len};
}

bool moat_packed_equal(moat_packed left, moat_packed right) {
  return left.length == right.length &&
         (left.length == 0 || memcmp(left.at, right.at, left.length) == 0);
}

uint64_t moat_packed_hash(uint64_t seed, moat_packed bytes) {
  const uint64_t odd = UINT64_C(0x9E3779B97F4A7C15);
  uint64_t hash = (seed + bytes.length + 1) * odd;
  for (size_t i = 0; i < bytes.length; i++) {
    hash = (hash ^ (hash >> 32) ^ (guchar)bytes.at[i]) * odd;
  }
  return MAX(hash ^ (hash >> 32), 1);
}

uint64_t moat_packed_hash_text(uint64_t seed, const char *text) {
  return moat_packed_hash(seed, (moat_packed){text, strlen(text)});
}

void moat_pack_number(GString *out, uint64_t number) {
  for (; number >= MORE_BIT; number >>= BITS_PER_BYTE) {
    g_string_append_c(out, (char)(number | MORE_BIT));
  }
  g_string_append_c(out, (char)number);
}

void moat_pack_word(GString *out, uint64_t word) {
  word = GUINT64_TO_LE(word);
  g_string_append_len(out, (const char *)&word, sizeof word);
}

void moat_pack_bytes(GString *out, moat_packed bytes) {
  moat_pack_number(out, bytes.length);
  g_string_append_len(out, bytes.at, (gssize)bytes.length);
}

void moat_pack_text(GString *out, const char *text) {
  moat_pack_bytes(out, (moat_packed){text, strlen(text) + 1});
}

void moat_pack_integer_value(GString *out, int64_t integer) {
  moat_pack_number(out, TAG_INTEGER);
  moat_pack_number(out, (uint64_t)integer);
}

/* Binding takes a byte order mark off the text, so it gets one to lose. */
static bool pack_utf16(GString *out, sqlite3_value *value) {
  const uint16_t mark = 0xFEFF;
  const char *text = sqlite3_value_text16(value);
  int length = sqlite3_value_bytes16(value);
  if (text) {
    moat_pack_number(out, TAG_UTF16);
    moat_pack_number(out, sizeof mark + (size_t)length);
    g_string_append_len(out, (const char *)&mark, sizeof mark);
    g_string_append_len(out, text, length);
  }
  return text;
}

bool moat_pack_value(GString *out, sqlite3_value *value, bool utf16) {
  int type = sqlite3_value_type(value);
  if (type == SQLITE_NULL) {
    moat_pack_number(out, TAG_NULL);
  } else if (type == SQLITE_INTEGER) {
    moat_pack_integer_value(out, sqlite3_value_int64(value));
  } else if (type == SQLITE_FLOAT) {
    moat_pack_number(out, TAG_REAL);
    moat_pack_word(out, (real_bits){.real = sqlite3_value_double(value)}.word);
  } else if (type == SQLITE_TEXT && utf16) {
    return pack_utf16(out, value);
  } else {
    moat_packed bytes = {.length = (size_t)sqlite3_value_bytes(value)};
    bytes.at = sqlite3_value_blob(value);
    if (bytes.length > 0 && !bytes.at) {
      return false;
    }
    moat_pack_number(out, type == SQLITE_TEXT ? TAG_TEXT : TAG_BLOB);
    moat_pack_bytes(out, bytes);
  }
  return true;
}

static moat_packed take(moat_packed *in, uint64_t length) {
  if (length > in->length) {
    *in = (moat_packed){"", 0, true};
    return *in;
  }
  moat_packed taken = {in->at, (size_t)length};
  in->at += length;
  in->length -= (size_t)length;
  return taken;
}

uint64_t moat_unpack_number(moat_packed *in) {
  uint64_t number = 0;
  guchar byte = MORE_BIT;
  for (int shift = 0; shift < 64 && (byte & MORE_BIT); shift += BITS_PER_BYTE) {
    byte = (guchar)*take(in, 1).at;
    number |= (uint64_t)(byte & (MORE_BIT - 1)) << shift;
  }
  return number;
}

uint64_t moat_unpack_word(moat_packed *in) {
  uint64_t word = 0;
  moat_packed bytes = take(in, sizeof word);
  memcpy(&word, bytes.at, bytes.length);
  return GUINT64_FROM_LE(word);
}

moat_packed moat_unpack_bytes(moat_packed *in) {
  return take(in, moat_unpack_number(in));
}

const char *moat_unpack_text(moat_packed *in) {
  moat_packed text = moat_unpack_bytes(in);
  in->damaged |= text.length == 0 || text.at[text.length - 1] != '\0';
  return in->damaged ? "" : text.at;
}

static int bind_next(sqlite3_stmt *statement, int number, moat_packed *values) {
  uint64_t tag = moat_unpack_number(values);
  if (tag == TAG_NULL) {
    return sqlite3_bind_null(statement, number);
  }
  if (tag == TAG_INTEGER) {
    return sqlite3_bind_int64(statement, number, (int64_t)moat_unpack_number(values));
  }
  if (tag == TAG_REAL) {
    return sqlite3_bind_double(statement, number,
                               (real_bits){.word = moat_unpack_word(values)}.real);
  }
  moat_packed bytes = moat_unpack_bytes(values);
  return tag == TAG_BLOB
             ? sqlite3_bind_blob64(statement, number, bytes.at, bytes.length, SQLITE_STATIC)
             : sqlite3_bind_text64(statement, number, bytes.at, bytes.length, SQLITE_STATIC,
                                   tag == TAG_TEXT ? SQLITE_UTF8 : SQLITE_UTF16);
}

bool moat_bind_packed(sqlite3_stmt *statement, int *number, moat_packed values) {
  while (values.length > 0) {
    if (bind_next(statement, (*number)++, &values) != SQLITE_OK) {
      return false;
    }
  }
  return !values.damaged;
}
