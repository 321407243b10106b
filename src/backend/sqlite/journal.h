/* The entries of the undo journal. It cannot commit together with the database, so each step is
 * durable here before it is tried there, and confirmed afterwards:
 *
 *   pending → committed → undoing → undone
 *      ↓          ↑__________↓
 *   (removed)
 *
 * Only a committed entry is undone. One that a crash leaves in between stays as it is. */
#ifndef MOAT_BACKEND_SQLITE_JOURNAL_H
#define MOAT_BACKEND_SQLITE_JOURNAL_H

#include "backend/sqlite/changeset.h"

typedef enum {
  MOAT_ENTRY_ABSENT,
  MOAT_ENTRY_PENDING,
  MOAT_ENTRY_COMMITTED,
  MOAT_ENTRY_UNDOING,
  MOAT_ENTRY_UNDONE,
} moat_entry_state;

typedef struct {
  moat_entry_state state;
  int64_t number;
  const char *id;
  const char *caller;
  const char *sql, *effects; /* for the owner's list */
  const char *files;         /* see identity.h */
  /* The schema's version before and after the step that was last tried; equal if it stays. */
  int64_t old_schema, new_schema;
  int64_t first_part, part_count;
} moat_entry;

/* Start as `{options}`. It opens the file when needed, and again if that was removed. */
typedef struct {
  const moat_options *options;
  sqlite3 *db;
} moat_journal;

void moat_journal_close(moat_journal *journal);

/* Makes `entry` pending, and sets its id. Old entries make room for it. */
bool moat_journal_add(moat_journal *journal, moat_context *context, moat_entry *entry,
                      const moat_changeset *changeset);
/* Stores the entry's state, files and schema versions. Undone or absent, it loses its parts. */
bool moat_journal_update(moat_journal *journal, moat_context *context, const moat_entry *entry);
/* An id that is unknown or has expired gives an absent entry. */
bool moat_journal_find(moat_journal *journal, moat_context *context, const char *id,
                       moat_entry *entry);
/* Reads a part into `buffer`, and gives its kind and the bytes after that. */
bool moat_journal_read(moat_journal *journal, moat_context *context, const moat_entry *entry,
                       int64_t position, GString *buffer, moat_part_kind *kind, moat_packed *rest);
/* Sets the error for a part that makes no sense. Returns false. */
bool moat_journal_damaged(moat_context *context);

#endif
