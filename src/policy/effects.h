/* What a change really did, before it is committed. */
#ifndef MOAT_POLICY_EFFECTS_H
#define MOAT_POLICY_EFFECTS_H

#include "base/value.h"

enum { MOAT_MAX_SAMPLES = 3 };

/* One value for each of the table's `sample_columns`. An insert has no `before`, a delete no
 * `after`. */
typedef struct {
  const moat_value *before;
  const moat_value *after;
} moat_sample;

typedef struct {
  const char *database;
  const char *table;
  /* The rows of a dropped table count as deleted, and those of a dropped column as updated. */
  int64_t inserted, updated, deleted;
  /* A full-text or R-tree index kept in step: not shown, not counted, not destructive. */
  bool upkeep;
  /* For dry runs. Hidden columns may be among them; the gate leaves those out. */
  moat_names sample_columns;
  MOAT_VEC(moat_sample) samples;
} moat_table_effects;

typedef struct {
  bool counted;        /* false on an engine that cannot tell */
  bool changes_schema; /* for an undo */
  /* Set if the change destroyed something other than deleted rows that its text did not show. */
  const char *destroys;
  MOAT_VEC(moat_table_effects) tables;
  /* A digest of the existing rows that were changed, as they were before, or NULL. An approval
   * holds only for the same digest. */
  const char *rows_digest;
  const char *no_undo; /* why the change cannot be undone; NULL if it can */
  const char *note; /* anything else that the caller must know, such as what does not roll back */
} moat_effects;

typedef struct {
  int64_t inserted, updated, deleted;
} moat_row_totals;

/* Over all tables, upkeep aside. */
moat_row_totals moat_effects_total(const moat_effects *effects);

#endif
