/* The bytes of the undo journal: numbers, strings and exact SQLite values. */
#ifndef MOAT_BACKEND_SQLITE_PACKING_H
#define MOAT_BACKEND_SQLITE_PACKING_H

#include <glib.h>
#include <sqlite3.h>
#include <stdbool.h>
#include <stdint.h>

/* Borrowed bytes, which reading uses up. A read past the end gives zero and sets `damaged`. */
typedef struct {
  const char *at;
  size_t length;
  bool damaged;
} moat_packed;

moat_packed moat_packed_of(const GString *bytes);
bool moat_packed_equal(moat_packed left, moat_packed right);
/* Never zero. Chain calls through `seed`, or start with any number. */
uint64_t moat_packed_hash(uint64_t seed, moat_packed bytes);
uint64_t moat_packed_hash_text(uint64_t seed, const char *text);

void moat_pack_number(GString *out, uint64_t number);
/* Always eight bytes, so that it can be filled in later. */
void moat_pack_word(GString *out, uint64_t word);
void moat_pack_bytes(GString *out, moat_packed bytes);
void moat_pack_text(GString *out, const char *text);
void moat_pack_integer_value(GString *out, int64_t integer);
/* `utf16` keeps the text of a UTF-16 file as it is, valid or not. False if memory ran out. */
bool moat_pack_value(GString *out, sqlite3_value *value, bool utf16);

uint64_t moat_unpack_number(moat_packed *in);
uint64_t moat_unpack_word(moat_packed *in);
moat_packed moat_unpack_bytes(moat_packed *in);
const char *moat_unpack_text(moat_packed *in);
/* Binds each of the values, from parameter `*number` on, without copying them. */
bool moat_bind_packed(sqlite3_stmt *statement, int *number, moat_packed values);

#endif
