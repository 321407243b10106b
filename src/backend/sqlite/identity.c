#include "backend/sqlite/identity.h"

#include "backend/sqlite/packing.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#ifdef __linux__
#include <linux/stat.h>
#include <sys/syscall.h>
#endif

enum { CHANGE_COUNTER_OFFSET = 24 };

/* A new file often gets the inode number of one that was just removed. 0 where it is not known. */
static uint64_t birth_time(const char *path) {
#ifdef __linux__
  struct statx found;
  if (syscall(SYS_statx, AT_FDCWD, path, 0, STATX_BTIME, &found) == 0 &&
      (found.stx_mask & STATX_BTIME)) {
    return (uint64_t)found.stx_btime.tv_sec * G_USEC_PER_SEC * 1000 + found.stx_btime.tv_nsec;
  }
#endif
  (void)path;
  return 0;
}

static uint64_t identity_of(sqlite3 *db, const char *database) {
  const char *path = sqlite3_db_filename(db, database);
  struct stat found;
  if (!path || stat(path, &found) != 0) {
    return 0;
  }
  const uint64_t facts[] = {found.st_ino, birth_time(path)};
  return moat_packed_hash(moat_packed_hash_text(0, database),
                          (moat_packed){(const char *)facts, sizeof facts});
}

/* It never goes down, unless other contents are copied over the file. */
static uint32_t change_counter(sqlite3 *db, const char *database) {
  uint32_t counter = 0;
  return moat_sqlite_read_header(db, database, CHANGE_COUNTER_OFFSET, &counter, sizeof counter)
             ? GUINT32_FROM_BE(counter)
             : 0;
}

const char *moat_identity_describe(const moat_transaction *transaction,
                                   const moat_names *databases) {
  GString *text = moat_arena_string(transaction->arena);
  MOAT_EACH (database, *databases) {
    g_string_append_printf(text, "%" G_GUINT64_FORMAT " %u\n",
                           identity_of(transaction->db, *database),
                           change_counter(transaction->db, *database));
  }
  return text->str;
}

bool moat_identity_match(const moat_transaction *transaction, const char *description,
                         moat_names *databases) {
  sqlite3 *db = transaction->db;
  for (const char *line = description; *line;) {
    char *end = NULL;
    uint64_t identity = g_ascii_strtoull(line, &end, 10);
    uint64_t counter = g_ascii_strtoull(end, &end, 10);
    const char *database = NULL;
    for (int i = 0; sqlite3_db_name(db, i); i++) {
      database =
          identity_of(db, sqlite3_db_name(db, i)) == identity ? sqlite3_db_name(db, i) : database;
    }
    if (*end != '\n' || identity == 0 || !database || change_counter(db, database) < counter) {
      return false;
    }
    *MOAT_PUSH(transaction->arena, *databases) = database;
    line = end + 1;
  }
  return databases->count > 0;
}
