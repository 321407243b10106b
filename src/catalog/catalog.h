/* The schema as plain data. A back end fills it; the policy makes a filtered copy for the tools. */
#ifndef MOAT_CATALOG_CATALOG_H
#define MOAT_CATALOG_CATALOG_H

#include "base/arena.h"

#include <stdbool.h>
#include <stdint.h>

/* Data that something is computed from or shows. What has a hidden source is hidden too. */
typedef struct {
  const char *database;
  const char *table;  /* NULL: the schema as a whole, as the engine's own catalogs show it */
  const char *column; /* NULL: the rows but no column, unless `every_column` */
  bool every_column;
} moat_source;
typedef MOAT_VEC(moat_source) moat_sources;

/* What a declared type means for a JSON argument. */
typedef enum {
  MOAT_TYPE_ANY,
  MOAT_TYPE_INTEGER,
  MOAT_TYPE_REAL,
  MOAT_TYPE_DECIMAL,
  MOAT_TYPE_TEXT, /* dates, uuids and enums too */
  MOAT_TYPE_BLOB,
  MOAT_TYPE_BOOLEAN,
  MOAT_TYPE_JSON, /* documents, maps and tuples */
  MOAT_TYPE_ARRAY,
} moat_type;

typedef struct {
  const char *name;
  const char *declared_type; /* "" if none */
  moat_type type;
  bool not_null;
  bool generated; /* cannot be assigned */
  bool automatic; /* the engine numbers it when left out: a rowid alias, an identity */
  bool implicit;  /* not part of `*`: a virtual table's hidden column, a ClickHouse ALIAS */
  const char *default_sql;
  const char *comment;
  moat_names enum_values;
  moat_sources sources; /* of a generated column */
} moat_column;

typedef struct {
  const char *name;
  const char *sql; /* NULL if a constraint made it */
  bool unique;
  bool partial;
  moat_names columns;   /* NULL stands for an expression */
  moat_sources sources; /* what its expressions and its WHERE read */
} moat_index;

typedef struct {
  moat_names columns;
  const char *parent_database;
  const char *parent_table;
  moat_names parent_columns; /* filled in where the schema leaves them out; empty if unknown */
  const char *on_delete;     /* "CASCADE", "SET NULL", …; NULL for NO ACTION */
  const char *on_update;
} moat_foreign_key;

typedef struct {
  const char *name;
  const char *sql;
  moat_sources sources; /* what it reads, OLD and NEW included */
  moat_sources targets; /* what it writes */
  bool upkeep;          /* all it does is keep full-text or R-tree indexes in step */
  bool replaces;        /* has a REPLACE, which deletes without the engine saying so */
  const char *unsafe;   /* why a statement that fires it is refused, or NULL */
} moat_trigger;

typedef enum {
  MOAT_TABLE_PLAIN,
  MOAT_TABLE_VIEW,
  MOAT_TABLE_MATERIALIZED_VIEW,
  MOAT_TABLE_VIRTUAL,
  MOAT_TABLE_SHADOW, /* storage of the virtual table `owner`; gets no tools and is not listed */
  MOAT_TABLE_SYSTEM, /* the engine's own; gets no tools, listed only when its database is named */
} moat_table_kind;

typedef struct {
  const char *database;
  const char *name;
  moat_table_kind kind;
  const char *module; /* of a virtual table in lower case, or a ClickHouse engine */
  const char *owner;
  const char *sql; /* NULL if the engine keeps none, or if it would show something hidden */
  const char *comment;
  const char *problem; /* why it cannot be read: a broken view, a missing module */
  const char *unsafe;  /* why using it is refused in every mode, or NULL */
  MOAT_VEC(moat_column) columns;
  moat_names key;    /* the primary key in order; on ClickHouse, the sorting key */
  const char *rowid; /* a name that selects the rowid and is no column's, or NULL */
  bool replaces;     /* has an ON CONFLICT REPLACE constraint that deletes rows */
  bool has_heirs; /* shows the rows of tables that inherit from it, where its key does not hold */
  bool partial;   /* in a filtered catalog: some of its columns are left out */
  MOAT_VEC(moat_index) indexes;
  MOAT_VEC(moat_foreign_key) foreign_keys;
  MOAT_VEC(moat_trigger) triggers;
  moat_sources sources; /* of a view, a full-text index or a shadow table */
  GHashTable *column_index;
} moat_table;

typedef struct {
  const char *name;
  bool searched; /* unqualified names are looked up here, in the order of the list */
  bool system;   /* the engine's own catalog */
  GHashTable *table_index;
} moat_database;

typedef struct {
  moat_arena *arena; /* holds all of it */
  bool ignore_case;  /* names match without regard to ASCII case */
  MOAT_VEC(moat_database) databases;
  MOAT_VEC(moat_table *) tables;
  /* From moat_catalog_seal. Equal schemas have equal versions, in every process. */
  uint64_t version;
  size_t holders; /* besides its maker */
} moat_catalog;

moat_catalog *moat_catalog_new(bool ignore_case);
void moat_catalog_free(moat_catalog *catalog);
/* Keeps the catalog alive, past moat_catalog_free, until `arena` is reset. Returns it. */
const moat_catalog *moat_catalog_hold(moat_arena *arena, const moat_catalog *catalog);

/* Both copy the name. A database is added before its tables. */
moat_database *moat_catalog_add_database(moat_catalog *catalog, const char *name);
moat_table *moat_catalog_add_table(moat_catalog *catalog, const char *database, const char *name);
/* Call once it is filled: indexes the columns of wide tables, and sets the version. */
void moat_catalog_seal(moat_catalog *catalog);

bool moat_catalog_same_name(const moat_catalog *catalog, const char *left, const char *right);
/* Each gives NULL when there is none. A NULL `database` looks where unqualified names do. */
moat_database *moat_catalog_database(const moat_catalog *catalog, const char *name);
moat_table *moat_catalog_table(const moat_catalog *catalog, const char *database, const char *name);
moat_column *moat_catalog_column(const moat_catalog *catalog, const moat_table *table,
                                 const char *name);

/* The real name nearest to a misspelt one, or NULL. */
const moat_table *moat_catalog_nearest_table(const moat_catalog *catalog, const char *name);
const char *moat_catalog_nearest_column(const moat_table *table, const char *name);

/* The table's name as a caller writes it unquoted: with its database only where that is needed. */
const char *moat_catalog_label(moat_arena *arena, const moat_catalog *catalog, const char *database,
                               const char *table);
/* The same without a catalog: the database is left out if it has an engine's usual default name. */
const char *moat_table_label(moat_arena *arena, const char *database, const char *table);

#endif
