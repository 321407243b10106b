/* The record of one transaction, as a list of parts that an undo reads backwards:
 *
 *   changeset = (ROWS… TABLES | SCHEMA)…
 *
 * ROWS parts hold row changes in the order in which they happened. A TABLES part ends such a run,
 * during which the schema stood still, and names its tables. A SCHEMA part reverts one definition.
 * Changing any of this needs a new format version in journal_file.c. */
#ifndef MOAT_BACKEND_SQLITE_CHANGESET_H
#define MOAT_BACKEND_SQLITE_CHANGESET_H

#include "backend/sqlite/rows.h"

typedef enum { MOAT_PART_ROWS = 1, MOAT_PART_TABLES, MOAT_PART_SCHEMA } moat_part_kind;

/* An insert has no `old_key`, and a delete no `new_key`. New values are never kept. */
typedef struct {
  uint64_t table; /* its place in the run's TABLES part */
  moat_packed old_key, old_row;
  uint64_t dangling; /* the old row's foreign keys that had no parent; see moat_rows_orphans */
  moat_packed new_key;
  uint64_t state; /* of `new_key` at the end of the run; see moat_rows_state */
} moat_row_change;

typedef struct {
  const char *database, *name;
  uint64_t layout, definition; /* see moat_rows_layout and moat_rows_definition */
  moat_packed old_sequence, new_sequence;
} moat_run_table;

typedef struct {
  uint64_t row_parts;
  MOAT_VEC(moat_run_table) tables;
} moat_run;

/* Each reads on from after the part's kind. False at the end, or if `part` is damaged. */
bool moat_unpack_row_change(moat_packed *part, moat_row_change *change);
bool moat_unpack_run(moat_packed *part, moat_arena *arena, moat_run *run);

typedef struct moat_changeset moat_changeset;

/* It lasts as long as the transaction's arena. In a dry run it is measured and not kept. */
moat_changeset *moat_changeset_new(const moat_transaction *transaction);
/* Lets go of all of it, because the change cannot be undone. The first reason stays. */
void moat_changeset_abandon(moat_changeset *changeset, const char *reason);
/* That reason, or NULL while it records. */
const char *moat_changeset_problem(const moat_changeset *changeset);
/* Frees the memory and the disk space. */
void moat_changeset_clear(moat_changeset *changeset);

bool moat_changeset_add_row(moat_changeset *changeset, const moat_row_change *change);
/* Fills in each change's `state`. `rows` has an entry for each of the run's tables. */
bool moat_changeset_end_run(moat_changeset *changeset, const moat_run *run, moat_rows *const *rows);
bool moat_changeset_add_part(moat_changeset *changeset, const GString *part);

size_t moat_changeset_count(const moat_changeset *changeset);
size_t moat_changeset_size(const moat_changeset *changeset);
bool moat_changeset_read(const moat_changeset *changeset, size_t position, GString *part);

#endif
