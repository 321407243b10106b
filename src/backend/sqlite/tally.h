/* The effects of a transaction as they add up: counts, samples and the digest of old rows. */
#ifndef MOAT_BACKEND_SQLITE_TALLY_H
#define MOAT_BACKEND_SQLITE_TALLY_H

#include "backend/sqlite/changeset.h"

typedef struct moat_tally moat_tally;

/* It lasts as long as the transaction's arena. */
moat_tally *moat_tally_new(const moat_transaction *transaction);

/* The table's counts, which start at zero. The names must last as long as the tally. */
moat_table_effects *moat_tally_table(moat_tally *tally, const char *database, const char *name);
/* Moves the counts of a table to its new name. */
void moat_tally_rename(moat_tally *tally, const char *database, const char *from, const char *to);

/* Takes a row as it is before a change, if a sample is wanted. */
bool moat_tally_sample(moat_tally *tally, moat_table_effects *effects, moat_rows *rows,
                       const moat_row_change *change);
/* Takes those rows again, when their statement has ended. */
bool moat_tally_finish_samples(moat_tally *tally);
/* Adds the old row to the digest, unless this transaction has written it. */
void moat_tally_digest(moat_tally *tally, const moat_table *table, const moat_row_change *change);

/* Sets the tables and the digest. */
void moat_tally_report(const moat_tally *tally, moat_effects *effects);

#endif
