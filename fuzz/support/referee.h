/* Compares our parser with the linked SQLite, which prepares statements and never runs them. */
#ifndef MOAT_FUZZ_REFEREE_H
#define MOAT_FUZZ_REFEREE_H

#include "sql/sqlite/sqlite.h"

#include <sqlite3.h>

typedef struct {
  sqlite3 *db;
  const moat_catalog *catalog;
  /* Also object if a query is said to read a column that SQLite does not report. */
  bool exact;
  /* Also object if the parser rejects what SQLite fails on for some other reason. SQLite stops at
   * its first error, so this holds only of statements that have no more than one. */
  bool single_errors;
} moat_referee;

/* Takes over `db`, which ends with the arena. */
moat_referee *moat_referee_new(moat_arena *arena, sqlite3 *db);

/* NULL if the two agree on whether the text parses and where its statement ends, and the facts of a
 * query cover the reads that SQLite reports. Else, how they differ. */
const char *moat_referee_objection(const moat_referee *referee, moat_arena *arena, const char *sql,
                                   size_t length);

#endif
