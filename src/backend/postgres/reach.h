/* Follows a bound statement through views, functions, triggers, operators and casts. */
#ifndef MOAT_BACKEND_POSTGRES_REACH_H
#define MOAT_BACKEND_POSTGRES_REACH_H

#include "backend/postgres/schema.h"

/* Whose doing it is that some code runs. */
typedef enum {
  MOAT_PG_STORED, /* it ran before, for a materialised view */
  MOAT_PG_OWNED,  /* the owner's: a trigger, a default, or a function that is allowed by name */
  MOAT_PG_CALLED, /* the caller's */
} moat_pg_origin;

/* How an object was reached. */
typedef struct {
  moat_pg_origin origin;
  const char *through;  /* the first object on the way that the caller can know, or NULL */
  const char *function; /* the one whose body this is in, or NULL */
} moat_pg_route;

typedef struct {
  const moat_pg_schema *schema;
  const moat_scope *scope;
  moat_facts *facts;
  bool may_delete; /* a row may be deleted, other than by its move to another partition */

  /* Set by moat_pg_follow. */
  moat_pg_outline *outline;
  GHashTable *visited; /* an object → its uses, for each origin */
  GHashTable *operators;
} moat_pg_reach;

/* Start with the first three members. Adds what it finds to the facts and their outline. */
void moat_pg_follow(moat_pg_reach *reach, const moat_pg_names *names);

/* For body.c. */
void moat_pg_visit(moat_pg_reach *reach, const moat_pg_object *object, unsigned uses,
                   moat_pg_route route);
/* Reports a read of a relation, a column of it or every column. */
void moat_pg_reach_read(moat_pg_reach *reach, const moat_pg_object *relation, const char *column,
                        bool every_column, moat_pg_route route);
/* Follows what the words of a function in SQL or PL/pgSQL may name. `trigger_table` is that of NEW
 * and OLD, or NULL. False if the function may do what its words do not show. */
bool moat_pg_follow_body(moat_pg_reach *reach, const char *text,
                         const moat_pg_object *trigger_table, moat_pg_route route);

#endif
