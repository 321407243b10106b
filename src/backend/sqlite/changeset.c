#include "backend/sqlite/changeset.h"

#include "backend/sqlite/journal_file.h"
#include "base/limits.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#define MAX_CHANGE_MIB 200

enum { PART_BYTES = MOAT_MIB / 4, MEMORY_BYTES = 4 * MOAT_MIB };

typedef struct {
  size_t offset, length;
} extent;

/* Parts that end within MEMORY_BYTES are in `memory`, and the rest in an unnamed file. */
struct moat_changeset {
  const moat_transaction *transaction;
  const char *problem;
  MOAT_VEC(extent) parts;
  size_t size;
  GString *memory;
  int spool;
  GString *open_part;
  size_t run_start;
};

bool moat_unpack_row_change(moat_packed *part, moat_row_change *change) {
  if (part->length == 0) {
    return false;
  }
  *change = (moat_row_change){.table = moat_unpack_number(part)};
  change->old_key = moat_unpack_bytes(part);
  if (change->old_key.length > 0) {
    change->old_row = moat_unpack_bytes(part);
    change->dangling = moat_unpack_number(part);
  }
  change->new_key = moat_unpack_bytes(part);
  change->state = change->new_key.length > 0 ? moat_unpack_word(part) : 0;
  return !part->damaged;
}

static void pack_row_change(GString *part, const moat_row_change *change) {
  moat_pack_number(part, change->table);
  moat_pack_bytes(part, change->old_key);
  if (change->old_key.length > 0) {
    moat_pack_bytes(part, change->old_row);
    moat_pack_number(part, change->dangling);
  }
  moat_pack_bytes(part, change->new_key);
  if (change->new_key.length > 0) {
    moat_pack_word(part, change->state);
  }
}

bool moat_unpack_run(moat_packed *part, moat_arena *arena, moat_run *run) {
  *run = (moat_run){.row_parts = moat_unpack_number(part)};
  while (part->length > 0) {
    moat_run_table *table = MOAT_PUSH(arena, run->tables);
    table->database = moat_unpack_text(part);
    table->name = moat_unpack_text(part);
    table->layout = moat_unpack_word(part);
    table->definition = moat_unpack_word(part);
    table->old_sequence = moat_unpack_bytes(part);
    table->new_sequence = moat_unpack_bytes(part);
  }
  return !part->damaged;
}

static void pack_run(GString *part, size_t row_parts, const moat_run *run) {
  moat_pack_number(part, MOAT_PART_TABLES);
  moat_pack_number(part, row_parts);
  MOAT_EACH (table, run->tables) {
    moat_pack_text(part, table->database);
    moat_pack_text(part, table->name);
    moat_pack_word(part, table->layout);
    moat_pack_word(part, table->definition);
    moat_pack_bytes(part, table->old_sequence);
    moat_pack_bytes(part, table->new_sequence);
  }
}

moat_changeset *moat_changeset_new(const moat_transaction *transaction) {
  moat_arena *arena = transaction->arena;
  moat_changeset *changeset = MOAT_NEW(arena, moat_changeset);
  *changeset = (moat_changeset){transaction, .memory = moat_arena_string(arena), .spool = -1,
                                .open_part = moat_arena_string(arena)};
  return changeset;
}

void moat_changeset_clear(moat_changeset *changeset) {
  if (changeset->spool >= 0) {
    close(changeset->spool);
  }
  changeset->spool = -1;
  changeset->parts.count = changeset->size = changeset->run_start = 0;
  g_string_truncate(changeset->open_part, 0);
}

void moat_changeset_abandon(moat_changeset *changeset, const char *reason) {
  if (!changeset->problem) {
    changeset->problem = reason;
    moat_changeset_clear(changeset);
  }
}

const char *moat_changeset_problem(const moat_changeset *changeset) {
  return changeset->problem;
}

size_t moat_changeset_count(const moat_changeset *changeset) {
  return changeset->parts.count;
}

size_t moat_changeset_size(const moat_changeset *changeset) {
  return changeset->size;
}

static bool is_in_memory(extent part) {
  return part.offset + part.length <= MEMORY_BYTES;
}

/* A short count from a regular file means that the disk is full. */
static bool transferred(const moat_changeset *changeset, ssize_t count, size_t wanted) {
  return (count >= 0 && (size_t)count == wanted) ||
         moat_journal_fail(changeset->transaction->context, g_strerror(count < 0 ? errno : ENOSPC));
}

static bool write_part(moat_changeset *changeset, extent where, const GString *part) {
  const moat_transaction *transaction = changeset->transaction;
  if (is_in_memory(where)) {
    g_string_overwrite_len(changeset->memory, where.offset, part->str, (gssize)part->len);
    return true;
  }
  if (changeset->spool < 0) {
    changeset->spool = moat_journal_open_spool(transaction->options, transaction->context);
  }
  return changeset->spool >= 0 &&
         transferred(changeset, pwrite(changeset->spool, part->str, part->len, (off_t)where.offset),
                     part->len);
}

bool moat_changeset_read(const moat_changeset *changeset, size_t position, GString *part) {
  extent where = changeset->parts.items[position];
  g_string_set_size(part, where.length);
  if (is_in_memory(where)) {
    memcpy(part->str, changeset->memory->str + where.offset, where.length);
    return true;
  }
  return transferred(changeset, pread(changeset->spool, part->str, part->len, (off_t)where.offset),
                     part->len);
}

static bool has_room(moat_changeset *changeset, size_t length) {
  if (changeset->size + length > (size_t)MAX_CHANGE_MIB * MOAT_MIB) {
    moat_changeset_abandon(changeset,
                           "it is too large for the undo journal, which takes " G_STRINGIFY(
                               MAX_CHANGE_MIB) " MiB of old rows for one change");
  }
  return !changeset->problem;
}

static bool append(moat_changeset *changeset, const GString *part) {
  if (!has_room(changeset, part->len)) {
    return true;
  }
  extent where = {changeset->size, part->len};
  *MOAT_PUSH(changeset->transaction->arena, changeset->parts) = where;
  changeset->size += part->len;
  return changeset->transaction->plan->dry_run || write_part(changeset, where, part);
}

bool moat_changeset_add_part(moat_changeset *changeset, const GString *part) {
  bool ok = append(changeset, part);
  changeset->run_start = changeset->parts.count;
  return ok;
}

static bool close_part(moat_changeset *changeset) {
  bool ok = changeset->open_part->len == 0 || append(changeset, changeset->open_part);
  g_string_truncate(changeset->open_part, 0);
  return ok;
}

bool moat_changeset_add_row(moat_changeset *changeset, const moat_row_change *change) {
  if (!has_room(changeset, change->old_row.length)) {
    return true;
  }
  if (changeset->open_part->len == 0) {
    moat_pack_number(changeset->open_part, MOAT_PART_ROWS);
  }
  pack_row_change(changeset->open_part, change);
  return changeset->open_part->len < PART_BYTES || close_part(changeset);
}

static bool fill_in_states(moat_changeset *changeset, size_t position, moat_rows *const *rows) {
  g_autoptr(GString) part = g_string_new(NULL);
  g_autoptr(GString) row = g_string_new(NULL);
  if (!moat_changeset_read(changeset, position, part)) {
    return false;
  }
  moat_packed rest = moat_packed_of(part);
  moat_unpack_number(&rest);
  for (moat_row_change change; moat_unpack_row_change(&rest, &change);) {
    if (change.new_key.length > 0) {
      if (!moat_rows_state(rows[change.table], change.new_key, row, &change.state)) {
        return false;
      }
      moat_pack_word(g_string_truncate(row, 0), change.state);
      memcpy(part->str + part->len - rest.length - row->len, row->str, row->len);
    }
  }
  return write_part(changeset, changeset->parts.items[position], part);
}

bool moat_changeset_end_run(moat_changeset *changeset, const moat_run *run,
                            moat_rows *const *rows) {
  bool ok = close_part(changeset);
  bool kept = !changeset->transaction->plan->dry_run;
  for (size_t i = changeset->run_start; ok && kept && i < changeset->parts.count; i++) {
    ok = fill_in_states(changeset, i, rows);
  }
  g_autoptr(GString) part = g_string_new(NULL);
  pack_run(part, changeset->parts.count - changeset->run_start, run);
  return ok && moat_changeset_add_part(changeset, part);
}
