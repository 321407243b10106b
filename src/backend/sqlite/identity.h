/* Tells a database file from another that has been put at the same path. */
#ifndef MOAT_BACKEND_SQLITE_IDENTITY_H
#define MOAT_BACKEND_SQLITE_IDENTITY_H

#include "backend/sqlite/transaction.h"

/* A line for each of the named databases, such as "main". */
const char *moat_identity_describe(const moat_transaction *transaction,
                                   const moat_names *databases);
/* Whether they are still those files, and if so, which databases they are. */
bool moat_identity_match(const moat_transaction *transaction, const char *description,
                         moat_names *databases);

#endif
