#include "backend/sqlite/vfs.h"

#include <sqlite3.h>
#include <stddef.h>

#define VFS_NAME "sqlmoat"

enum {
  TEMPORARY_FILE = SQLITE_OPEN_TEMP_DB | SQLITE_OPEN_TEMP_JOURNAL | SQLITE_OPEN_TRANSIENT_DB |
                   SQLITE_OPEN_SUBJOURNAL,
  RECENT_PAGES = 256,
  CACHE_LINE_BYTES = 64,
  MAX_PREFETCHED_BYTES = 8192,
};

/* Lies after the system VFS's own struct. */
typedef struct {
  sqlite3_io_methods methods;
  const sqlite3_io_methods *system_methods;
  sqlite3_int64 size;
} extension;

static sqlite3_vfs *system_vfs;
static int64_t temp_cap, temp_used;
static bool temp_ran_out;

static extension *extension_of(sqlite3_file *file) {
  return (extension *)(void *)((char *)file + system_vfs->szOsFile);
}

static bool resize(sqlite3_file *file, sqlite3_int64 size) {
  extension *own = extension_of(file);
  int64_t growth = size - own->size;
  own->size = size;
  temp_used += growth;
  if (temp_used > temp_cap && growth > 0) {
    temp_ran_out = true;
    return false;
  }
  return true;
}

static int metered_write(sqlite3_file *file, const void *bytes, int length, sqlite3_int64 offset) {
  extension *own = extension_of(file);
  if (offset + length > own->size && !resize(file, offset + length)) {
    return SQLITE_FULL;
  }
  return own->system_methods->xWrite(file, bytes, length, offset);
}

static int metered_truncate(sqlite3_file *file, sqlite3_int64 size) {
  return resize(file, size) ? extension_of(file)->system_methods->xTruncate(file, size)
                            : SQLITE_FULL;
}

static int metered_close(sqlite3_file *file) {
  resize(file, 0);
  return extension_of(file)->system_methods->xClose(file);
}

/* The binary search of a cold page misses the processor's cache at each step, one after another.
 * Asking for the whole page at once overlaps those misses. */
static int fetch_page(sqlite3_file *file, sqlite3_int64 offset, int size, void **page) {
  static const void *recent[RECENT_PAGES];
  int status = extension_of(file)->system_methods->xFetch(file, offset, size, page);
  const void **seen = &recent[(uintptr_t)*page / (unsigned)size % RECENT_PAGES];
  if (*page && *page != *seen && size <= MAX_PREFETCHED_BYTES) {
    *seen = *page;
    for (int at = 0; at < size; at += CACHE_LINE_BYTES) {
      __builtin_prefetch((const char *)*page + at);
    }
  }
  return status;
}

static int open_file(sqlite3_vfs *vfs, const char *name, sqlite3_file *file, int flags,
                     int *out_flags) {
  (void)vfs;
  int status = system_vfs->xOpen(system_vfs, name, file, flags, out_flags);
  if (status != SQLITE_OK || !(flags & (TEMPORARY_FILE | SQLITE_OPEN_MAIN_DB))) {
    return status;
  }
  extension *own = extension_of(file);
  *own = (extension){*file->pMethods, file->pMethods};
  file->pMethods = &own->methods;
  if (flags & TEMPORARY_FILE) {
    /* Version 3 would let the sorter grow and map the file without a write. */
    own->methods.iVersion = 1;
    own->methods.xWrite = metered_write;
    own->methods.xTruncate = metered_truncate;
    own->methods.xClose = metered_close;
  } else {
    own->methods.xFetch = fetch_page;
  }
  return status;
}

const char *moat_sqlite_vfs_start(int64_t max_temp_bytes) {
  static sqlite3_vfs vfs;
  if (!system_vfs) {
    system_vfs = sqlite3_vfs_find(NULL);
    vfs = *system_vfs;
    vfs.zName = VFS_NAME;
    vfs.szOsFile += (int)sizeof(extension);
    vfs.xOpen = open_file;
    sqlite3_vfs_register(&vfs, false);
  }
  temp_cap = max_temp_bytes;
  return VFS_NAME;
}

bool moat_sqlite_temp_ran_out(void) {
  bool ran_out = temp_ran_out;
  temp_ran_out = false;
  return ran_out;
}
