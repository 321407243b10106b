/* SQLite agrees with the parser on what parses, where the statement ends, and what a query reads.
 */
#include "base/limits.h"
#include "support/generator.h"
#include "support/referee.h"
#include "support/world.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static moat_arena *lasting;
  static const moat_referee *referee;
  if (!lasting) {
    lasting = moat_arena_new();
    referee = moat_referee_new(lasting, moat_fuzz_database(MOAT_FUZZ_SECRET));
    sqlite3_hard_heap_limit64(128 * MOAT_MIB);
  }
  moat_arena *arena = moat_arena_new();
  const GString *sql = moat_fuzz_text(arena, "statement", data, size);
  const char *objection = moat_referee_objection(referee, arena, sql->str, sql->len);
  moat_fuzz_require(!objection, "%s\n%s", objection, sql->str);
  moat_arena_free(arena);
  return 0;
}
