#include "backend/sqlite/table_info.h"

#include "base/text.h"

#include <string.h>

enum {
  COLUMN_NAME = 1,
  COLUMN_TYPE,
  COLUMN_NOT_NULL,
  COLUMN_DEFAULT,
  COLUMN_KEY_POSITION,
  COLUMN_HIDDEN
};
enum { LIST_NAME = 1, LIST_UNIQUE, LIST_ORIGIN, LIST_PARTIAL };
enum { INDEX_COLUMN_NAME = 2 };
enum { KEY_SEQUENCE = 1, KEY_PARENT, KEY_FROM, KEY_TO, KEY_ON_UPDATE, KEY_ON_DELETE };
enum { HIDDEN_IMPLICIT = 1 };

typedef struct {
  sqlite3 *db;
  moat_catalog *catalog;
  moat_table *table;
  moat_index *index; /* the one whose columns are being read */
  bool key_has_index;
} reader;

static bool mentions(const char *text, const char *pattern) {
  return sqlite3_strlike(pattern, text, 0) == 0;
}

moat_type moat_sqlite_type_of(const char *declared) {
  static const struct {
    const char *pattern;
    moat_type type;
  } rules[] = {
      {"%INT%", MOAT_TYPE_INTEGER}, {"%CHAR%", MOAT_TYPE_TEXT}, {"%CLOB%", MOAT_TYPE_TEXT},
      {"%TEXT%", MOAT_TYPE_TEXT},   {"%BLOB%", MOAT_TYPE_BLOB}, {"%REAL%", MOAT_TYPE_REAL},
      {"%FLOA%", MOAT_TYPE_REAL},   {"%DOUB%", MOAT_TYPE_REAL}, {"BOOL%", MOAT_TYPE_BOOLEAN},
      {"DEC%", MOAT_TYPE_DECIMAL},  {"NUM%", MOAT_TYPE_DECIMAL}};
  for (size_t i = 0; declared && i < G_N_ELEMENTS(rules); i++) {
    if (mentions(declared, rules[i].pattern)) {
      return rules[i].type;
    }
  }
  return MOAT_TYPE_ANY;
}

static const char *text_at(const reader *r, sqlite3_stmt *row, int column) {
  return moat_arena_strdup(r->catalog->arena, (const char *)sqlite3_column_text(row, column));
}

static void take_column(reader *r, sqlite3_stmt *row) {
  moat_table *table = r->table;
  int hidden = sqlite3_column_int(row, COLUMN_HIDDEN);
  const char *declared = text_at(r, row, COLUMN_TYPE);
  moat_column column = {.name = text_at(r, row, COLUMN_NAME),
                        .declared_type = declared ? declared : "",
                        .type = moat_sqlite_type_of(declared),
                        .not_null = sqlite3_column_int(row, COLUMN_NOT_NULL) != 0,
                        .generated = hidden > HIDDEN_IMPLICIT,
                        .implicit = hidden == HIDDEN_IMPLICIT,
                        .default_sql = text_at(r, row, COLUMN_DEFAULT)};
  *MOAT_PUSH(r->catalog->arena, table->columns) = column;
  size_t position = (size_t)sqlite3_column_int(row, COLUMN_KEY_POSITION);
  while (table->key.count < position) {
    *MOAT_PUSH(r->catalog->arena, table->key) = column.name;
  }
  if (position > 0) {
    table->key.items[position - 1] = column.name;
  }
}

static void take_index(reader *r, sqlite3_stmt *row) {
  r->key_has_index |= g_strcmp0((const char *)sqlite3_column_text(row, LIST_ORIGIN), "pk") == 0;
  MOAT_EACH (index, r->table->indexes) {
    if (g_strcmp0(index->name, (const char *)sqlite3_column_text(row, LIST_NAME)) == 0) {
      index->unique = sqlite3_column_int(row, LIST_UNIQUE) != 0;
      index->partial = sqlite3_column_int(row, LIST_PARTIAL) != 0;
    }
  }
}

static void take_index_column(reader *r, sqlite3_stmt *row) {
  *MOAT_PUSH(r->catalog->arena, r->index->columns) = text_at(r, row, INDEX_COLUMN_NAME);
}

static const char *action_at(const reader *r, sqlite3_stmt *row, int column) {
  return g_strcmp0((const char *)sqlite3_column_text(row, column), "NO ACTION") == 0
             ? NULL
             : text_at(r, row, column);
}

static void take_foreign_key(reader *r, sqlite3_stmt *row) {
  moat_arena *arena = r->catalog->arena;
  moat_table *table = r->table;
  if (sqlite3_column_int(row, KEY_SEQUENCE) == 0) {
    *MOAT_PUSH(arena, table->foreign_keys) =
        (moat_foreign_key){.parent_table = text_at(r, row, KEY_PARENT),
                           .on_delete = action_at(r, row, KEY_ON_DELETE),
                           .on_update = action_at(r, row, KEY_ON_UPDATE)};
  }
  moat_foreign_key *key = &table->foreign_keys.items[table->foreign_keys.count - 1];
  *MOAT_PUSH(arena, key->columns) = text_at(r, row, KEY_FROM);
  if (sqlite3_column_type(row, KEY_TO) != SQLITE_NULL) {
    *MOAT_PUSH(arena, key->parent_columns) = text_at(r, row, KEY_TO);
  }
}

static bool read_pragma(reader *r, const char *pragma, const char *object,
                        void (*take)(reader *, sqlite3_stmt *)) {
  char *sql = sqlite3_mprintf("PRAGMA \"%w\".%s(%Q)", r->table->database, pragma, object);
  sqlite3_stmt *rows = NULL;
  int status = sql ? sqlite3_prepare_v2(r->db, sql, -1, &rows, NULL) : SQLITE_NOMEM;
  sqlite3_free(sql);
  while (status == SQLITE_OK && sqlite3_step(rows) == SQLITE_ROW) {
    take(r, rows);
  }
  return status == SQLITE_OK && sqlite3_finalize(rows) == SQLITE_OK;
}

/* SQLite lists foreign keys last first. */
static void reverse_foreign_keys(moat_table *table) {
  moat_foreign_key *keys = table->foreign_keys.items;
  for (size_t low = 0, high = table->foreign_keys.count; low + 1 < high; low++, high--) {
    moat_foreign_key swapped = keys[low];
    keys[low] = keys[high - 1];
    keys[high - 1] = swapped;
  }
}

static bool read_constraints(reader *r) {
  moat_table *table = r->table;
  bool ok = table->indexes.count == 0 || read_pragma(r, "index_list", table->name, take_index);
  MOAT_EACH (index, table->indexes) {
    r->index = index;
    ok = ok && read_pragma(r, "index_info", index->name, take_index_column);
  }
  ok = ok && (!mentions(table->sql, "%REFERENCES%") ||
              read_pragma(r, "foreign_key_list", table->name, take_foreign_key));
  reverse_foreign_keys(table);
  return ok;
}

static bool has_rowid(const reader *r, const char *name) {
  const moat_table *table = r->table;
  if (table->kind != MOAT_TABLE_VIRTUAL && !mentions(table->sql, "%WITHOUT%")) {
    return true;
  }
  return sqlite3_table_column_metadata(r->db, table->database, table->name, name, NULL, NULL, NULL,
                                       NULL, NULL) == SQLITE_OK;
}

static void find_rowid(const reader *r) {
  static const char *const names[] = {"rowid", "_rowid_", "oid"};
  moat_table *table = r->table;
  for (size_t i = 0; i < G_N_ELEMENTS(names) && !table->rowid; i++) {
    if (!moat_catalog_column(r->catalog, table, names[i]) && has_rowid(r, names[i])) {
      table->rowid = names[i];
    }
  }
  /* A key of one column that needs no index of its own is the rowid. */
  if (table->kind == MOAT_TABLE_PLAIN && table->key.count == 1 && !r->key_has_index &&
      (table->rowid || !mentions(table->sql, "%WITHOUT%"))) {
    moat_catalog_column(r->catalog, table, table->key.items[0])->automatic = true;
  }
}

static bool is_connection_failure(int status) {
  return status == SQLITE_NOMEM || status == SQLITE_INTERRUPT || status == SQLITE_BUSY ||
         status == SQLITE_IOERR;
}

bool moat_sqlite_read_table_info(sqlite3 *db, moat_context *context, moat_catalog *catalog,
                                 moat_table *table) {
  reader r = {db, catalog, table};
  bool stored = table->kind != MOAT_TABLE_VIEW && table->kind != MOAT_TABLE_VIRTUAL;
  if (!read_pragma(&r, "table_xinfo", table->name, take_column) ||
      (stored && !read_constraints(&r))) {
    table->problem = moat_arena_strdup(catalog->arena, sqlite3_errmsg(db));
    return !is_connection_failure(sqlite3_errcode(db) & 0xFF) || moat_sqlite_fail(db, context);
  }
  if (table->kind != MOAT_TABLE_VIEW) {
    find_rowid(&r);
  }
  return true;
}
