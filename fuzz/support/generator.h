/* Turns a fuzzer's bytes into text that is mostly valid, so that it gets past the parsers. */
#ifndef MOAT_FUZZ_GENERATOR_H
#define MOAT_FUZZ_GENERATOR_H

#include "base/arena.h"
#include "support/fuzz.h"

/* The input itself, or if it starts with MOAT_FUZZ_GENERATED, what its other bytes choose from the
 * rule `start`: "statement" for SQL on the scratch database, or "session" for MCP messages. */
const GString *moat_fuzz_text(moat_arena *arena, const char *start, const uint8_t *data,
                              size_t size);

typedef struct {
  const char *name;
  /* Alternatives, each ended by a line break, in which «name» stands for another rule. The first is
   * taken when the choices run out, so it must lead to an end. */
  const char *alternatives;
} moat_fuzz_rule;

/* Each ends with a zeroed rule. */
extern const moat_fuzz_rule moat_fuzz_sql_rules[];
extern const moat_fuzz_rule moat_fuzz_mcp_rules[];
extern const moat_fuzz_rule moat_fuzz_postgres_rules[];

#endif
