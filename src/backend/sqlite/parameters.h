/* Binds a call's params to the statement that was prepared from its SQL. */
#ifndef MOAT_BACKEND_SQLITE_PARAMETERS_H
#define MOAT_BACKEND_SQLITE_PARAMETERS_H

#include "backend/sqlite/link.h"

/* Fails where SQLite would take a value for something else than what the caller can have meant. */
bool moat_sqlite_bind_parameters(sqlite3_stmt *prepared, const moat_statement *statement,
                                 moat_context *context);

#endif
