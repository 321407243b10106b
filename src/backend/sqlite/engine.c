#include "backend/sqlite/engine.h"

#include "base/limits.h"

#include <sqlite3.h>
#include <stdatomic.h>

#define VFS_NAME "sqlmoat"

enum {
  TEMPORARY_FILE = SQLITE_OPEN_TEMP_DB | SQLITE_OPEN_TEMP_JOURNAL | SQLITE_OPEN_TRANSIENT_DB |
                   SQLITE_OPEN_SUBJOURNAL,
};

/* Lies after the system VFS's own struct in a temporary file. */
typedef struct {
  sqlite3_io_methods methods;
  const sqlite3_io_methods *system_methods;
  sqlite3_int64 size;
} meter;

static sqlite3_vfs *system_vfs;
static int64_t temp_cap;
/* The sorter's threads write too. */
static _Atomic int64_t temp_used;
static atomic_bool temp_ran_out;

static meter *meter_of(sqlite3_file *file) {
  return (meter *)(void *)((char *)file + system_vfs->szOsFile);
}

static bool resize(sqlite3_file *file, sqlite3_int64 size) {
  meter *m = meter_of(file);
  int64_t growth = size - m->size;
  m->size = size;
  if (atomic_fetch_add(&temp_used, growth) + growth > temp_cap && growth > 0) {
    temp_ran_out = true;
    return false;
  }
  return true;
}

static int metered_write(sqlite3_file *file, const void *bytes, int length, sqlite3_int64 offset) {
  meter *m = meter_of(file);
  if (offset + length > m->size && !resize(file, offset + length)) {
    return SQLITE_FULL;
  }
  return m->system_methods->xWrite(file, bytes, length, offset);
}

static int metered_truncate(sqlite3_file *file, sqlite3_int64 size) {
  return resize(file, size) ? meter_of(file)->system_methods->xTruncate(file, size) : SQLITE_FULL;
}

static int metered_close(sqlite3_file *file) {
  resize(file, 0);
  return meter_of(file)->system_methods->xClose(file);
}

static int open_file(sqlite3_vfs *vfs, const char *name, sqlite3_file *file, int flags,
                     int *out_flags) {
  (void)vfs;
  int status = system_vfs->xOpen(system_vfs, name, file, flags, out_flags);
  if (status == SQLITE_OK && (flags & TEMPORARY_FILE)) {
    meter *m = meter_of(file);
    *m = (meter){*file->pMethods, file->pMethods};
    /* Version 3 would let the sorter grow and map the file without a write. */
    m->methods.iVersion = 1;
    m->methods.xWrite = metered_write;
    m->methods.xTruncate = metered_truncate;
    m->methods.xClose = metered_close;
    file->pMethods = &m->methods;
  }
  return status;
}

const char *moat_sqlite_engine_start(const moat_options *options) {
  static sqlite3_vfs vfs;
  if (!system_vfs) {
    system_vfs = sqlite3_vfs_find(NULL);
    vfs = *system_vfs;
    vfs.zName = VFS_NAME;
    vfs.szOsFile += (int)sizeof(meter);
    vfs.xOpen = open_file;
    sqlite3_vfs_register(&vfs, false);
  }
  temp_cap = options->max_temp_mib * MOAT_MIB;
  sqlite3_hard_heap_limit64(options->max_memory_mib * MOAT_MIB);
  return VFS_NAME;
}

bool moat_sqlite_temp_ran_out(void) {
  return atomic_exchange(&temp_ran_out, false);
}
