#include "backend/sqlite/schema.h"

#include "backend/sqlite/table_info.h"
#include "base/text.h"
#include "sql/sqlite/sqlite.h"

#include <string.h>

enum { TYPE, NAME, TABLE_NAME, SQL, ROOT_PAGE, FIELD_COUNT };

struct moat_sqlite_schema {
  moat_catalog *catalog;
  GString *stored; /* the rows that it was made from, each field ended by a NUL */
};

moat_sqlite_schema *moat_sqlite_schema_new(void) {
  moat_sqlite_schema *schema = g_new0(moat_sqlite_schema, 1);
  schema->stored = g_string_new(NULL);
  return schema;
}

void moat_sqlite_schema_free(moat_sqlite_schema *schema) {
  moat_catalog_free(schema->catalog);
  g_string_free(schema->stored, TRUE);
  g_free(schema);
}

const moat_catalog *moat_sqlite_schema_catalog(const moat_sqlite_schema *schema) {
  return schema->catalog;
}

static void append_field(GString *stored, const char *text) {
  text = text ? text : "";
  g_string_append_len(stored, text, (gssize)strlen(text) + 1);
}

/* Each database starts with a row of the type "database". Stepping this query also makes SQLite
 * drop its own copy of the schema if the version has moved. */
static bool read_stored(sqlite3 *db, moat_context *context, const char *database, GString *stored) {
  sqlite3_stmt *rows = moat_sqlite_prepare(
      db, context, "SELECT type, name, tbl_name, sql, rootpage FROM \"%w\".sqlite_master",
      database);
  if (!rows) {
    return false;
  }
  for (int field = 0; field < FIELD_COUNT; field++) {
    append_field(stored, field == TYPE ? "database" : database);
  }
  while (sqlite3_step(rows) == SQLITE_ROW) {
    for (int field = 0; field < FIELD_COUNT; field++) {
      append_field(stored, (const char *)sqlite3_column_text(rows, field));
    }
  }
  return sqlite3_finalize(rows) == SQLITE_OK || moat_sqlite_fail(db, context);
}

static void add_table(moat_catalog *catalog, const char *database, const char *const *row) {
  moat_table *table = moat_catalog_add_table(catalog, database, row[NAME]);
  table->sql = row[SQL];
  if (moat_name_equal(row[TYPE], "view")) {
    table->kind = MOAT_TABLE_VIEW;
  } else if (strcmp(row[ROOT_PAGE], "0") == 0 || !*row[ROOT_PAGE]) {
    table->kind = MOAT_TABLE_VIRTUAL;
  } else if (g_ascii_strncasecmp(row[NAME], "sqlite_", strlen("sqlite_")) == 0) {
    table->kind = MOAT_TABLE_SYSTEM;
  }
}

static void add_to_table(moat_catalog *catalog, const char *database, const char *const *row) {
  moat_table *table = moat_catalog_table(catalog, database, row[TABLE_NAME]);
  if (table && moat_name_equal(row[TYPE], "index")) {
    *MOAT_PUSH(catalog->arena, table->indexes) =
        (moat_index){.name = row[NAME], .sql = *row[SQL] ? row[SQL] : NULL};
  } else if (table && moat_name_equal(row[TYPE], "trigger")) {
    *MOAT_PUSH(catalog->arena, table->triggers) =
        (moat_trigger){.name = row[NAME], .sql = row[SQL]};
  }
}

/* Tables in one pass and their indexes and triggers in another, since the rows have any order. */
static void add_rows(moat_catalog *catalog, const char *stored, size_t length, bool tables) {
  const char *database = NULL;
  for (const char *at = stored; at < stored + length;) {
    const char *row[FIELD_COUNT];
    for (int field = 0; field < FIELD_COUNT; field++) {
      row[field] = at;
      at += strlen(at) + 1;
    }
    if (strcmp(row[TYPE], "database") == 0) {
      database = row[NAME];
      if (tables) {
        moat_catalog_add_database(catalog, database)->searched = true;
      }
    } else if (!tables) {
      add_to_table(catalog, database, row);
    } else if (moat_name_equal(row[TYPE], "table") || moat_name_equal(row[TYPE], "view")) {
      add_table(catalog, database, row);
    }
  }
}

static void resolve_parent_keys(moat_catalog *catalog, moat_table *table) {
  MOAT_EACH (key, table->foreign_keys) {
    const moat_table *parent = moat_catalog_table(catalog, table->database, key->parent_table);
    key->parent_database = table->database;
    if (!parent) {
      continue;
    }
    key->parent_table = parent->name;
    if (key->parent_columns.count == 0 && parent->key.count == key->columns.count) {
      key->parent_columns = parent->key;
    }
    MOAT_EACH (name, key->parent_columns) {
      const moat_column *column = moat_catalog_column(catalog, parent, *name);
      *name = column ? column->name : *name;
    }
  }
}

static moat_catalog *load(sqlite3 *db, moat_context *context, const GString *stored) {
  moat_catalog *catalog = moat_catalog_new(true);
  const char *rows = moat_arena_copy(catalog->arena, stored->str, stored->len);
  add_rows(catalog, rows, stored->len, true);
  add_rows(catalog, rows, stored->len, false);
  MOAT_EACH (table, catalog->tables) {
    if (!moat_sqlite_read_table_info(db, context, catalog, *table)) {
      moat_catalog_free(catalog);
      return NULL;
    }
  }
  MOAT_EACH (table, catalog->tables) {
    resolve_parent_keys(catalog, *table);
  }
  moat_catalog_seal(catalog);
  moat_sqlite_trace(catalog);
  return catalog;
}

static bool read_all_stored(sqlite3 *db, moat_context *context, const moat_names *databases,
                            GString *stored) {
  MOAT_EACH (database, *databases) {
    if (!read_stored(db, context, *database, stored)) {
      return false;
    }
  }
  return true;
}

bool moat_sqlite_schema_refresh(moat_sqlite_schema *schema, sqlite3 *db, moat_context *context,
                                const moat_names *databases, bool same_versions) {
  g_autoptr(GString) stored = g_string_new(NULL);
  if (!read_all_stored(db, context, databases, stored)) {
    return false;
  }
  if (schema->catalog && g_string_equal(stored, schema->stored)) {
    return true;
  }
  /* Another file was copied over ours, and SQLite would go on with the schema that it has. */
  if (same_versions && !moat_sqlite_exec(db, context, "PRAGMA writable_schema = RESET")) {
    return false;
  }
  moat_catalog *catalog = load(db, context, stored);
  if (!catalog) {
    return false;
  }
  if (schema->catalog) {
    moat_catalog_hold(context->arena, schema->catalog);
    moat_catalog_free(schema->catalog);
  }
  schema->catalog = catalog;
  g_string_free(schema->stored, TRUE);
  schema->stored = g_steal_pointer(&stored);
  return true;
}
