/* The way back from one change of a definition, as the journal keeps it. */
#ifndef MOAT_BACKEND_SQLITE_REVERSAL_H
#define MOAT_BACKEND_SQLITE_REVERSAL_H

#include "backend/sqlite/changeset.h"
#include "sql/sqlite/sqlite.h"

/* What a verb does to a definition. */
enum {
  MOAT_MAKES = 1,
  MOAT_DROPS = 2,
  MOAT_ALTERS = 4,
  MOAT_OF_INDEX = 8,
  MOAT_OF_TRIGGER = 16,
  MOAT_OF_PART = MOAT_OF_INDEX | MOAT_OF_TRIGGER,
};

/* Whether it has any of those traits. */
bool moat_has_trait(moat_sqlite_verb verb, unsigned traits);
/* The SQL of the table's index or trigger of that name, or NULL. */
const char *moat_index_or_trigger_sql(const moat_table *table, bool index, const char *name);

/* A SCHEMA part of a changeset. */
typedef struct {
  moat_sqlite_verb verb;       /* of the statement that it reverts */
  const char *database, *name; /* the table or view that it is about, by its name afterwards */
  const char *detail;          /* the index or trigger, the name before a rename, or "" */
  bool keeps_references;       /* a step of a rebuild */
  uint64_t guard;              /* see moat_reversal_guard */
  const char *probe;           /* a query that gives 1 if data would be lost, or "" */
  moat_names statements;
} moat_reversal;

void moat_pack_reversal(GString *part, const moat_reversal *reversal);
/* Reads on from after the part's kind. The strings are borrowed. */
bool moat_unpack_reversal(moat_packed *part, moat_arena *arena, moat_reversal *reversal);
/* A hash of what must still be as the statement left it. */
uint64_t moat_reversal_guard(moat_arena *arena, const moat_catalog *catalog,
                             const moat_reversal *reversal);
bool moat_reversal_run(const moat_transaction *transaction, const moat_reversal *reversal);
/* The same, but an index is only prepared, since building it takes long. */
bool moat_reversal_try(const moat_transaction *transaction, const moat_reversal *reversal);

#endif
