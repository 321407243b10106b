#include "backend/sqlite/engine.h"

#include "backend/sqlite/vfs.h"
#include "base/limits.h"

#include <sqlite3.h>

/* `cache_size` sets both the length of the sorter's runs, which are fastest when they fit the
 * processor's cache, and the room of each temporary b-tree, which is fastest when it does not spill
 * to a file. So the setting stays, and the page caches get this many times what it says. */
enum { PAGE_CACHE_FACTOR = 32 };

static sqlite3_pcache_methods2 system_cache;

static void set_cache_size(sqlite3_pcache *cache, int pages) {
  system_cache.xCachesize(cache, MIN(pages, G_MAXINT / PAGE_CACHE_FACTOR) * PAGE_CACHE_FACTOR);
}

const char *moat_sqlite_engine_start(const moat_options *options) {
  /* SQLite takes these only before its first use. */
  if (!system_cache.xCachesize &&
      sqlite3_config(SQLITE_CONFIG_GETPCACHE2, &system_cache) == SQLITE_OK) {
    sqlite3_pcache_methods2 cache = system_cache;
    cache.xCachesize = set_cache_size;
    sqlite3_config(SQLITE_CONFIG_PCACHE2, &cache);
    sqlite3_config(SQLITE_CONFIG_SINGLETHREAD);
  }
  sqlite3_hard_heap_limit64(options->max_memory_mib * MOAT_MIB);
  /* Past this the caches stop growing, and leave the rest to what cannot spill. */
  sqlite3_soft_heap_limit64(options->max_memory_mib * MOAT_MIB / 4);
  return moat_sqlite_vfs_start(options->max_temp_mib * MOAT_MIB);
}
