/* A made-up schema for PostgreSQL's binder. */
#ifndef MOAT_FUZZ_POSTGRES_NAMES_H
#define MOAT_FUZZ_POSTGRES_NAMES_H

#include "sql/postgres/postgres.h"

/* Each table is in the schema `public`, and has all the columns. Both lists end with NULL. */
moat_pg_names moat_fuzz_postgres_names(moat_arena *arena, const char *const *tables,
                                       const char *const *columns);

#endif
