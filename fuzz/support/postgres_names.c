#include "support/postgres_names.h"

moat_pg_names moat_fuzz_postgres_names(moat_arena *arena, const char *const *tables,
                                       const char *const *columns) {
  moat_catalog *catalog = moat_catalog_new(false);
  moat_catalog_add_database(catalog, "public");
  for (; *tables; tables++) {
    moat_table *table = moat_catalog_add_table(catalog, "public", *tables);
    for (const char *const *column = columns; *column; column++) {
      MOAT_PUSH(catalog->arena, table->columns)->name = moat_arena_strdup(catalog->arena, *column);
    }
  }
  GHashTable *none = moat_arena_table(arena, g_str_hash, g_str_equal);
  moat_pg_names names = {moat_catalog_hold(arena, catalog), .home = "public", .parts = none,
                         .types = none};
  moat_catalog_free(catalog);
  *MOAT_PUSH(arena, names.path) = "public";
  return names;
}
