/* The server's schema: the catalog for the tools, and what each object brings into play. */
#ifndef MOAT_BACKEND_POSTGRES_SCHEMA_H
#define MOAT_BACKEND_POSTGRES_SCHEMA_H

#include "backend/postgres/link.h"
#include "sql/postgres/postgres.h"

/* Objects with a lower OID came with the server. */
#define MOAT_PG_FIRST_USER_OID 16384

/* How a relation is used. dependencies.c has these numbers in its SQL. */
enum {
  MOAT_PG_ON_READ = 1,
  MOAT_PG_ON_INSERT = 2,
  MOAT_PG_ON_UPDATE = 4,
  MOAT_PG_ON_DELETE = 8,
  MOAT_PG_ON_TRUNCATE = 16,
  MOAT_PG_ON_WRITE = 30,
  MOAT_PG_AS_TYPE = 32,
};

typedef enum {
  MOAT_PG_RELATION,
  MOAT_PG_FUNCTION,
  MOAT_PG_DATA_TYPE,
  MOAT_PG_CLASSES
} moat_pg_class;

typedef struct moat_pg_object moat_pg_object;
typedef MOAT_VEC(moat_pg_object *) moat_pg_objects;

/* dependencies.c has these letters in its SQL. */
typedef enum {
  MOAT_PG_VIA_DEFINITION = 'd', /* of a view, an aggregate or a domain */
  MOAT_PG_VIA_STRUCTURE = 's',  /* a column's type, a default, a check, a child or a cascade */
  MOAT_PG_VIA_RULE = 'r',       /* also a trigger's condition */
  MOAT_PG_VIA_TRIGGER = 't',
} moat_pg_via;

typedef struct {
  moat_pg_object *to;
  moat_pg_via via;
  unsigned when;   /* the uses of the first object that bring `to` into play */
  unsigned passes; /* how `to` is used then; 0 for the same way */
  const char *column;
  bool every_column;
  const char *arguments; /* of a trigger, each followed by \000 */
} moat_pg_edge;

typedef enum { MOAT_PG_NATIVE, MOAT_PG_SQL, MOAT_PG_OTHER_LANGUAGE } moat_pg_language;

struct moat_pg_object {
  moat_pg_class class;
  Oid oid;
  const char *schema, *name;
  moat_pg_object *namesake; /* the next of this class and name */
  MOAT_VEC(moat_pg_edge) edges;
  bool asks_role; /* what it gives may depend on the current role */
  union {
    struct {
      moat_table *table; /* NULL for a composite type */
      char kind;         /* as in pg_class */
      Oid file, row_type;
      bool partition;
      moat_names column_names; /* by number, from 1; NULL where one was dropped */
      moat_pg_objects parents, children;
    } relation;
    struct {
      moat_pg_language language;
      const char *body; /* or the C name of a native function */
      bool is_volatile;
      bool takes_one, takes_row; /* it can be written as x.name; also if x is a row */
    } function;
    struct {
      Oid base, element, relation; /* of a domain, an array and a row; else 0 */
      char category, delimiter;
      bool not_null;
      moat_names labels;
    } type;
  };
};

/* A user's operator or cast, which runs a function that the statement does not name. */
typedef struct {
  const char *name; /* NULL for a cast */
  moat_pg_object *function;
  Oid left, right; /* for a cast, from and to */
  bool implicit;
} moat_pg_conversion;

/* It lives in its catalog's arena. */
typedef struct {
  moat_catalog *catalog;
  moat_pg_names names;
  const char *search_path; /* as a setting, with no "$user" */
  GHashTable *by_oid[MOAT_PG_CLASSES];
  GHashTable *by_name[MOAT_PG_CLASSES];
  MOAT_VEC(moat_pg_conversion) conversions;
  bool incomplete; /* a lock kept the text of definitions from being read */
} moat_pg_schema;

/* In a transaction. Free the result with moat_catalog_free of its catalog. */
moat_pg_schema *moat_pg_schema_load(moat_pg_link *link, const moat_scope *scope);

typedef enum {
  MOAT_PG_OBJECTS, /* relations, view bodies, functions and types: enough to judge a read, unless
                      the scope narrows */
  MOAT_PG_DETAILS, /* the rest, which takes several times as long to check */
  MOAT_PG_DEPTHS,
} moat_pg_depth;

/* Sets a text for each depth up to `depth`, which differs once that part of the schema does. */
bool moat_pg_fingerprint(moat_pg_link *link, moat_pg_depth depth, const char **fingerprints);

/* Each gives NULL if there is none. A NULL `home` gives the first of all that have the name. */
moat_pg_object *moat_pg_by_oid(const moat_pg_schema *schema, moat_pg_class class, int64_t oid);
moat_pg_object *moat_pg_by_name(const moat_pg_schema *schema, moat_pg_class class, const char *home,
                                const char *name);
/* The type under any domains. */
const moat_pg_object *moat_pg_base_type(const moat_pg_schema *schema, int64_t oid);
/* Appends all ancestors of a relation, or all descendants. */
void moat_pg_relatives(moat_arena *arena, const moat_pg_object *relation, bool ancestors,
                       moat_pg_objects *found);

/* The parts of loading. Each reads one row of its query. */
typedef struct {
  moat_pg_schema *schema;
  moat_arena *arena;
  const PGresult *result;
  int row;
} moat_pg_loader;

typedef struct {
  const char *sql;
  void (*read)(const moat_pg_loader *loader);
  bool deparses; /* it has the parameter $1: whether to take the locks that SQL text needs */
} moat_pg_part;

/* A field of the row. The text is a copy in the schema's arena, or NULL. */
const char *moat_pg_load_text(const moat_pg_loader *loader, int field);
int64_t moat_pg_load_number(const moat_pg_loader *loader, int field);
bool moat_pg_load_truth(const moat_pg_loader *loader, int field);
char moat_pg_load_letter(const moat_pg_loader *loader, int field);
moat_pg_object *moat_pg_load_reference(const moat_pg_loader *loader, moat_pg_class class,
                                       int field);
/* A new object, from the first three fields: its OID, schema and name. */
moat_pg_object *moat_pg_load_object(const moat_pg_loader *loader, moat_pg_class class);
const char *moat_pg_column_name(const moat_pg_object *relation, int64_t number);

/* tables.c */
extern const moat_pg_part moat_pg_types, moat_pg_labels, moat_pg_relations, moat_pg_columns,
    moat_pg_constraints, moat_pg_indexes, moat_pg_triggers;
/* dependencies.c */
extern const moat_pg_part moat_pg_functions, moat_pg_parts, moat_pg_family, moat_pg_edges,
    moat_pg_conversions;
/* Gives a table a source in each ancestor or descendant that `scope` hides, wholly or in part. */
void moat_pg_inherit_hiding(moat_pg_schema *schema, const moat_scope *scope);

#endif
