#include "backend/sqlite/rows.h"

#include "backend/sqlite/orphans.h"
#include "base/text.h"

#include <math.h>
#include <string.h>

enum { LIST_NAME = 1, LIST_ORIGIN = 3 };
enum { INFO_COLUMN = 1, INFO_NAME, INFO_COLLATION = 4, INFO_IS_KEY };
enum { MASK_BITS = 63 };

#define SQL(rows, ...) moat_transaction_sql((rows)->transaction, __VA_ARGS__)
#define PREPARE(rows, ...) \
  moat_sqlite_prepare((rows)->transaction->db, (rows)->transaction->context, __VA_ARGS__)

static bool fail(const moat_rows *rows) {
  return moat_sqlite_fail(rows->transaction->db, rows->transaction->context);
}

static bool finalize(const moat_rows *rows, sqlite3_stmt *statement) {
  return statement && (sqlite3_finalize(statement) == SQLITE_OK || fail(rows));
}

bool moat_rows_reset(const moat_rows *rows, sqlite3_stmt *statement) {
  return statement && (sqlite3_reset(statement) == SQLITE_OK || fail(rows));
}

static const moat_column *rowid_column(const moat_table *table) {
  MOAT_EACH (column, table->columns) {
    if (column->automatic) {
      return column;
    }
  }
  return NULL;
}

/* While a row is being changed, only the primary key is sure to have it still. */
static bool find_key_index(moat_rows *rows) {
  sqlite3_stmt *list =
      PREPARE(rows, "PRAGMA \"%w\".index_list(%Q)", rows->table->database, rows->table->name);
  while (list && sqlite3_step(list) == SQLITE_ROW) {
    if (g_strcmp0((const char *)sqlite3_column_text(list, LIST_ORIGIN), "pk") == 0) {
      rows->index_clause = SQL(rows, "INDEXED BY \"%w\"", sqlite3_column_text(list, LIST_NAME));
    }
  }
  return finalize(rows, list);
}

/* The pragma knows a table's name only if it has no rowid. */
static bool find_key_columns(moat_rows *rows) {
  sqlite3_stmt *info =
      PREPARE(rows, "PRAGMA \"%w\".index_xinfo(%Q)", rows->table->database, rows->table->name);
  while (info && sqlite3_step(info) == SQLITE_ROW && sqlite3_column_int(info, INFO_IS_KEY)) {
    const char *name = SQL(rows, "\"%w\"", sqlite3_column_text(info, INFO_NAME));
    const char *test = SQL(rows, "%s = ?%d COLLATE \"%w\"", name, (int)rows->key_columns.count + 1,
                           sqlite3_column_text(info, INFO_COLLATION));
    rows->key = rows->key ? SQL(rows, "%s, %s", rows->key, name) : name;
    rows->key_filter = rows->key_filter ? SQL(rows, "%s AND %s", rows->key_filter, test) : test;
    *MOAT_PUSH(rows->transaction->arena, rows->key_columns) = sqlite3_column_int(info, INFO_COLUMN);
  }
  return finalize(rows, info) && (!rows->key || find_key_index(rows));
}

bool moat_rows_open(moat_rows *rows, const moat_transaction *transaction,
                    const moat_catalog *catalog, const moat_table *table) {
  const moat_column *alias = rowid_column(table);
  *rows = (moat_rows){transaction,
                      catalog,
                      table,
                      moat_transaction_name(transaction, table),
                      .rowid_is_column = alias,
                      .index_clause = ""};
  int64_t bytes_of_a_letter = 0;
  if (!moat_sqlite_run_for_number(PREPARE(rows, "SELECT length(CAST('a' AS BLOB))"),
                                  transaction->context, &bytes_of_a_letter)) {
    return false;
  }
  rows->utf16 = bytes_of_a_letter > 1;
  if (table->problem) {
    return true;
  }
  if (!alias && !table->rowid) {
    return find_key_columns(rows);
  }
  rows->key = rows->rowid = SQL(rows, "\"%w\"", alias ? alias->name : table->rowid);
  rows->key_filter = SQL(rows, "%s = ?1", rows->rowid);
  return true;
}

void moat_rows_close(moat_rows *rows) {
  for (size_t i = 0; i < MOAT_ROWS_QUERY_COUNT; i++) {
    sqlite3_finalize(rows->statements[i]);
    rows->statements[i] = NULL;
  }
}

static bool has_separate_rowid(const moat_rows *rows) {
  return rows->rowid && !rows->rowid_is_column;
}

bool moat_rows_can_move(const moat_rows *rows) {
  size_t most = (size_t)sqlite3_limit(rows->transaction->db, SQLITE_LIMIT_COLUMN, -1);
  return rows->table->columns.count + has_separate_rowid(rows) <= most;
}

typedef enum { NAMES, PARAMETERS, ASSIGNMENTS } list_style;

/* The columns of a row, and then the rowid if it is wanted and is none of them. Assignments leave
 * the first parameters to the key. */
static const char *column_list(const moat_rows *rows, list_style style, bool with_rowid) {
  GString *list = moat_arena_string(rows->transaction->arena);
  size_t count = rows->table->columns.count;
  size_t parameter = style == ASSIGNMENTS ? MAX(rows->key_columns.count, 1) : 0;
  for (size_t i = 0; i < count + (with_rowid && has_separate_rowid(rows)); i++) {
    const moat_column *column = i < count ? &rows->table->columns.items[i] : NULL;
    if (column && column->generated) {
      continue;
    }
    g_string_append(list, list->len > 0 ? ", " : "");
    if (style != PARAMETERS) {
      moat_text_put_quoted(list, column ? column->name : rows->table->rowid, '"');
    }
    if (style != NAMES) {
      g_string_append_printf(list, "%s?%zu", style == ASSIGNMENTS ? " = " : "", ++parameter);
    }
  }
  return list->str;
}

static const char *orphan_mask(const moat_rows *rows) {
  GString *mask = g_string_append(moat_arena_string(rows->transaction->arena), "0");
  for (size_t i = 0; i < MIN(rows->table->foreign_keys.count, MASK_BITS); i++) {
    moat_reference reference = {rows->table, &rows->table->foreign_keys.items[i]};
    const char *test = moat_orphan_test(rows->transaction, rows->catalog, reference);
    if (test) {
      g_string_append_printf(mask, " | ((%s) << %zu)", test, i);
    }
  }
  return mask->str;
}

static sqlite3_stmt *prepare_select(const moat_rows *rows, const char *columns) {
  return PREPARE(rows, "SELECT %s FROM %s AS child %s WHERE %s", columns, rows->name,
                 rows->index_clause, rows->key_filter);
}

/* OR ABORT overrides the table's own ON CONFLICT, which could skip a row or remove another. */
static sqlite3_stmt *prepare(const moat_rows *rows, moat_rows_query query) {
  switch (query) {
  case MOAT_ROWS_KEYS:
    return PREPARE(rows, "SELECT %s FROM %s %s", rows->key, rows->name,
                   rows->rowid ? "NOT INDEXED" : rows->index_clause);
  case MOAT_ROWS_READ:
    return prepare_select(rows, column_list(rows, NAMES, false));
  case MOAT_ROWS_SHOW:
    return prepare_select(rows, "*");
  case MOAT_ROWS_ORPHANS:
    return prepare_select(rows, orphan_mask(rows));
  case MOAT_ROWS_DELETE:
    return PREPARE(rows, "DELETE FROM %s WHERE %s", rows->name, rows->key_filter);
  case MOAT_ROWS_INSERT:
    return PREPARE(rows, "INSERT OR ABORT INTO %s(%s) VALUES (%s)", rows->name,
                   column_list(rows, NAMES, true), column_list(rows, PARAMETERS, true));
  default:
    return PREPARE(rows, "UPDATE OR ABORT %s SET %s WHERE %s", rows->name,
                   column_list(rows, ASSIGNMENTS, query == MOAT_ROWS_MOVE), rows->key_filter);
  }
}

static sqlite3_stmt *bound(moat_rows *rows, moat_rows_query query, const moat_packed *values,
                           size_t count) {
  if (!rows->statements[query]) {
    rows->statements[query] = prepare(rows, query);
  }
  sqlite3_stmt *statement = rows->statements[query];
  int number = 1;
  bool ok = statement;
  for (size_t i = 0; ok && i < count; i++) {
    ok = moat_bind_packed(statement, &number, values[i]);
  }
  if (!ok || number != sqlite3_bind_parameter_count(statement) + 1) {
    moat_fail(&rows->transaction->context->error, "a recorded row does not fit its table.");
    return NULL;
  }
  return statement;
}

sqlite3_stmt *moat_rows_statement(moat_rows *rows, moat_rows_query query, moat_packed key) {
  return bound(rows, query, &key, 1);
}

bool moat_rows_pack_key(const moat_rows *rows, GString *key, sqlite3_value *value) {
  double real = sqlite3_value_type(value) == SQLITE_FLOAT ? sqlite3_value_double(value) : NAN;
  if (fabs(real) < 0x1p63 && real == floor(real)) {
    moat_pack_integer_value(key, (int64_t)real);
    return true;
  }
  return moat_pack_value(key, value, rows->utf16) ||
         moat_sqlite_fail(NULL, rows->transaction->context);
}

bool moat_rows_read(moat_rows *rows, moat_packed key, GString *row) {
  sqlite3_stmt *read = moat_rows_statement(rows, MOAT_ROWS_READ, key);
  bool packed = true;
  g_string_truncate(row, 0);
  if (read && sqlite3_step(read) == SQLITE_ROW) {
    for (int i = 0, count = sqlite3_column_count(read); packed && i < count; i++) {
      packed = moat_pack_value(row, sqlite3_column_value(read, i), rows->utf16);
    }
  }
  return moat_rows_reset(rows, read) &&
         (packed || moat_sqlite_fail(NULL, rows->transaction->context));
}

bool moat_rows_state(moat_rows *rows, moat_packed key, GString *row, uint64_t *state) {
  bool ok = moat_rows_read(rows, key, row);
  *state = row->len > 0 ? moat_packed_hash(0, moat_packed_of(row)) : 0;
  return ok;
}

bool moat_rows_orphans(moat_rows *rows, moat_packed key, uint64_t *dangling) {
  *dangling = 0;
  if (rows->table->foreign_keys.count == 0) {
    return true;
  }
  sqlite3_stmt *mask = moat_rows_statement(rows, MOAT_ROWS_ORPHANS, key);
  if (mask && sqlite3_step(mask) == SQLITE_ROW) {
    *dangling = (uint64_t)sqlite3_column_int64(mask, 0);
  }
  return moat_rows_reset(rows, mask);
}

int moat_rows_restore(moat_rows *rows, moat_packed key, moat_packed old_key, moat_packed old_row) {
  moat_rows_query query = key.length == 0                   ? MOAT_ROWS_INSERT
                          : old_key.length == 0             ? MOAT_ROWS_DELETE
                          : moat_packed_equal(key, old_key) ? MOAT_ROWS_UPDATE
                                                            : MOAT_ROWS_MOVE;
  bool sets_rowid = has_separate_rowid(rows) && query != MOAT_ROWS_UPDATE;
  sqlite3_stmt *write =
      bound(rows, query, (moat_packed[]){key, old_row, old_key}, sets_rowid ? 3 : 2);
  if (!write) {
    return SQLITE_ERROR;
  }
  sqlite3_step(write);
  int status = sqlite3_reset(write);
  if (status != SQLITE_OK && (status & 0xFF) != SQLITE_CONSTRAINT) {
    fail(rows);
  }
  return status == SQLITE_OK && sqlite3_changes(rows->transaction->db) != 1 ? SQLITE_CONSTRAINT
                                                                            : status;
}

static bool has_sequence(const moat_rows *rows) {
  const moat_column *alias = rowid_column(rows->table);
  int counts = false;
  if (alias) {
    sqlite3_table_column_metadata(rows->transaction->db, rows->table->database, rows->table->name,
                                  alias->name, NULL, NULL, NULL, NULL, &counts);
  }
  return counts;
}

bool moat_rows_read_sequence(moat_rows *rows, moat_packed *sequence) {
  *sequence = (moat_packed){0};
  if (!has_sequence(rows)) {
    return true;
  }
  sqlite3_stmt *read = PREPARE(rows, "SELECT seq FROM \"%w\".sqlite_sequence WHERE name = %Q",
                               rows->table->database, rows->table->name);
  if (read && sqlite3_step(read) == SQLITE_ROW) {
    GString *value = moat_arena_string(rows->transaction->arena);
    moat_pack_integer_value(value, sqlite3_column_int64(read, 0));
    *sequence = moat_packed_of(value);
  }
  return finalize(rows, read);
}

bool moat_rows_write_sequence(moat_rows *rows, moat_packed sequence) {
  moat_packed present;
  if (!moat_rows_read_sequence(rows, &present)) {
    return false;
  }
  if (moat_packed_equal(present, sequence)) {
    return true;
  }
  sqlite3_stmt *write =
      PREPARE(rows,
              sequence.length == 0  ? "DELETE FROM \"%w\".sqlite_sequence WHERE name = %Q"
              : present.length == 0 ? "INSERT INTO \"%w\".sqlite_sequence VALUES (%Q, ?)"
                                    : "UPDATE \"%w\".sqlite_sequence SET seq = ? WHERE name = %Q",
              rows->table->database, rows->table->name);
  if (write) {
    moat_bind_packed(write, &(int){1}, sequence);
  }
  return moat_sqlite_run(write, rows->transaction->context);
}

static bool writes_virtual_table(const moat_catalog *catalog, const moat_trigger *trigger) {
  MOAT_EACH (target, trigger->targets) {
    const moat_table *table =
        target->table ? moat_catalog_table(catalog, target->database, target->table) : NULL;
    if (table && table->kind == MOAT_TABLE_VIRTUAL) {
      return true;
    }
  }
  return false;
}

uint64_t moat_rows_layout(const moat_catalog *catalog, const moat_table *table) {
  const char *kind = table->kind == MOAT_TABLE_VIRTUAL ? "virtual" : "stored";
  uint64_t hash = moat_packed_hash_text(!table->rowid, kind);
  MOAT_EACH (column, table->columns) {
    hash = moat_packed_hash_text(hash + column->generated, column->name);
    hash = moat_packed_hash_text(hash + column->automatic, column->declared_type);
  }
  MOAT_EACH (name, table->key) {
    hash = moat_packed_hash_text(hash, *name);
  }
  MOAT_EACH (trigger, table->triggers) {
    hash += writes_virtual_table(catalog, trigger);
  }
  return hash;
}

uint64_t moat_rows_definition(const moat_table *table) {
  return moat_packed_hash_text(0, table->sql ? table->sql : "");
}

static const moat_table *shadow(const moat_catalog *catalog, const moat_table *index,
                                const char *suffix) {
  g_autofree char *name = g_strconcat(index->name, suffix, NULL);
  const moat_table *table = moat_catalog_table(catalog, index->database, name);
  return table && table->kind == MOAT_TABLE_SHADOW ? table : NULL;
}

bool moat_index_holds_data(const moat_catalog *catalog, const moat_table *index) {
  return shadow(catalog, index, "_content") || shadow(catalog, index, "_rowid");
}

const moat_table *moat_rows_of_index(const moat_catalog *catalog, const moat_table *index) {
  static const char *const suffixes[] = {"_content", "_rowid", "_docsize"};
  const moat_table *found = NULL;
  for (size_t i = 0; !found && i < G_N_ELEMENTS(suffixes); i++) {
    found = shadow(catalog, index, suffixes[i]);
  }
  return found;
}
