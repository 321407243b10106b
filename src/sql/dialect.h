/* One engine's SQL: text into facts, and the few spellings that generated statements need. */
#ifndef MOAT_SQL_DIALECT_H
#define MOAT_SQL_DIALECT_H

#include "base/value.h"
#include "sql/facts.h"

typedef enum { MOAT_ENGINE_SQLITE, MOAT_ENGINE_POSTGRES, MOAT_ENGINE_CLICKHOUSE } moat_engine;

typedef struct {
  moat_engine engine;
  const char *title; /* "SQLite" */
  /* One short sentence for tool descriptions, on how to write a parameter. */
  const char *parameter_help;
  /* Judges the text alone. It is valid UTF-8 with no NUL inside, and `sql[length]` is a NUL.
   * Columns that could belong to several tables are reported for each of them. Only functions
   * known to be unsafe are other than MOAT_FUNCTION_SAFE. */
  void (*parse)(const char *sql, size_t length, moat_facts *facts);
  /* Gives moat_facts_bare_word each token outside quotes and comments. NULL if the engine takes
   * no character beyond ASCII for a letter. */
  void (*scan_bare_words)(const char *sql, moat_facts *facts);
  /* Appends a name, always quoted. */
  void (*put_name)(GString *out, const char *name);
  /* Appends parameter `number`, counted from 1, for a value of `column`, which may be NULL. */
  void (*put_parameter)(GString *out, size_t number, const moat_column *column);
  /* Appends what follows "SELECT … FROM table" to give about `wanted` of its `rows` rows, spread
   * over the table as well as the engine can at little cost. */
  void (*put_sample)(GString *out, const moat_table *table, uint64_t rows, uint64_t wanted);
} moat_dialect;

/* NULL if this build leaves the engine out. */
const moat_dialect *moat_dialect_of(moat_engine engine);

/* Checks the size and encoding of any bytes, then parses them. `facts` is `{.arena = arena}`.
 * Returns the copy of the text that the facts refer to. */
const char *moat_dialect_parse(const moat_dialect *dialect, const char *sql, size_t length,
                               moat_facts *facts);

extern const moat_dialect moat_sqlite_dialect;
extern const moat_dialect moat_postgres_dialect;
extern const moat_dialect moat_clickhouse_dialect;

#endif
