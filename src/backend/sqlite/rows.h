/* The rows of one stored table, by key: the rowid, or the primary key of a table without one.
 * Keys and rows are packed values. A row holds the columns that can be assigned. */
#ifndef MOAT_BACKEND_SQLITE_ROWS_H
#define MOAT_BACKEND_SQLITE_ROWS_H

#include "backend/sqlite/packing.h"
#include "backend/sqlite/transaction.h"

typedef enum {
  MOAT_ROWS_KEYS,    /* gives the key of every row */
  MOAT_ROWS_READ,    /* key → row */
  MOAT_ROWS_SHOW,    /* key → every column */
  MOAT_ROWS_ORPHANS, /* key → a bit for each foreign key that dangles */
  MOAT_ROWS_DELETE,  /* key */
  MOAT_ROWS_UPDATE,  /* key, row */
  MOAT_ROWS_MOVE,    /* key, row, the key to give it */
  MOAT_ROWS_INSERT,  /* row, key */
  MOAT_ROWS_QUERY_COUNT
} moat_rows_query;

typedef struct {
  const moat_transaction *transaction;
  const moat_catalog *catalog;
  const moat_table *table;
  const char *name;             /* quoted */
  const char *rowid;            /* quoted; NULL if there is none, or no name selects it */
  bool rowid_is_column;         /* an INTEGER PRIMARY KEY */
  MOAT_VEC(int) key_columns;    /* of a table without rowid */
  const char *key, *key_filter; /* SQL; NULL if the rows cannot be told apart */
  const char *index_clause;
  bool utf16;
  sqlite3_stmt *statements[MOAT_ROWS_QUERY_COUNT];
} moat_rows;

bool moat_rows_open(moat_rows *rows, const moat_transaction *transaction,
                    const moat_catalog *catalog, const moat_table *table);
void moat_rows_close(moat_rows *rows);

/* The statement, with `key` bound. Reset it after use. */
sqlite3_stmt *moat_rows_statement(moat_rows *rows, moat_rows_query query, moat_packed key);
/* Resets a statement, and reports its failure. */
bool moat_rows_reset(const moat_rows *rows, sqlite3_stmt *statement);

/* Appends one value of a key. Equal numbers give equal bytes. */
bool moat_rows_pack_key(const moat_rows *rows, GString *key, sqlite3_value *value);
/* Sets `row`, which is left empty if there is none with that key. */
bool moat_rows_read(moat_rows *rows, moat_packed key, GString *row);
/* The same, and gives its hash, or 0 if there is none. */
bool moat_rows_state(moat_rows *rows, moat_packed key, GString *row, uint64_t *state);
bool moat_rows_orphans(moat_rows *rows, moat_packed key, uint64_t *dangling);
/* Gives the row at `key` the contents `old_row` and the key `old_key`. No `key` inserts, and no
 * `old_key` deletes. Gives SQLite's status, and sets no error for a failed constraint. */
int moat_rows_restore(moat_rows *rows, moat_packed key, moat_packed old_key, moat_packed old_row);
/* False if the columns and the rowid are more than one UPDATE can assign. */
bool moat_rows_can_move(const moat_rows *rows);

/* The AUTOINCREMENT counter as a packed value, which is empty if there is none. */
bool moat_rows_read_sequence(moat_rows *rows, moat_packed *sequence);
bool moat_rows_write_sequence(moat_rows *rows, moat_packed sequence);

/* Differs if packed rows would mean something else, or other indexes follow the table. */
uint64_t moat_rows_layout(const moat_catalog *catalog, const moat_table *table);
/* Differs if anything in its CREATE TABLE does. */
uint64_t moat_rows_definition(const moat_table *table);
/* The shadow table that has one row for each row of a full-text or R-tree index, or NULL. */
const moat_table *moat_rows_of_index(const moat_catalog *catalog, const moat_table *index);
/* Whether that index holds data of its own, and not just terms from another table. */
bool moat_index_holds_data(const moat_catalog *catalog, const moat_table *index);

#endif
