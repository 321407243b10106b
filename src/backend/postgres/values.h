/* Values to and from PostgreSQL's text forms. */
#ifndef MOAT_BACKEND_POSTGRES_VALUES_H
#define MOAT_BACKEND_POSTGRES_VALUES_H

#include "backend/postgres/schema.h"

/* `type` is from moat_pg_base_type, and may be NULL. */
moat_type moat_pg_type_of(const moat_pg_object *type);

/* The values of one row. They last as long as the result and the contents of `arena`. */
moat_value *moat_pg_read_row(moat_arena *arena, const moat_pg_schema *schema,
                             const PGresult *result, int row);
moat_names moat_pg_read_names(moat_arena *arena, const PGresult *result);

/* A statement's parameters, as libpq takes them. */
typedef struct {
  int count;
  Oid *types; /* 0 leaves one to the server */
  const char **values;
  bool has_lists; /* whose form depends on the type that the server finds */
} moat_pg_parameters;

bool moat_pg_write_parameters(const moat_statement *statement, const moat_pg_outline *outline,
                              moat_pg_parameters *parameters, moat_error *error);
/* Turns the JSON list in parameter `index` into an array, if `type` is an array type. Fails if
 * it is a string type, which would take the list's text. */
bool moat_pg_fit_list(const moat_pg_schema *schema, Oid type, moat_pg_parameters *parameters,
                      int index, moat_error *error);

#endif
