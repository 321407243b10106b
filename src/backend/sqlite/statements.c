/* Values, rows and statements of our own. */
#include "backend/sqlite/link.h"
#include "backend/sqlite/table_info.h"
#include "base/text.h"

#include <math.h>

bool moat_sqlite_exec(sqlite3 *db, moat_context *context, const char *sql) {
  return sqlite3_exec(db, sql, NULL, NULL, NULL) == SQLITE_OK || moat_sqlite_fail(db, context);
}

sqlite3_stmt *moat_sqlite_prepare(sqlite3 *db, moat_context *context, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  char *sql = sqlite3_vmprintf(format, arguments);
  va_end(arguments);
  sqlite3_stmt *statement = NULL;
  if (!sql) {
    moat_sqlite_fail(NULL, context);
  } else if (sqlite3_prepare_v2(db, sql, -1, &statement, NULL) != SQLITE_OK) {
    moat_sqlite_fail(db, context);
  }
  sqlite3_free(sql);
  return statement;
}

void moat_sqlite_read_column(sqlite3_stmt *statement, int column, moat_value *out) {
  sqlite3_value *value = sqlite3_column_value(statement, column);
  int type = sqlite3_value_type(value);
  if (type == SQLITE_INTEGER) {
    *out = (moat_value){.type = MOAT_INTEGER, .integer = sqlite3_value_int64(value)};
  } else if (type == SQLITE_FLOAT) {
    *out = (moat_value){.type = MOAT_REAL, .real = sqlite3_value_double(value)};
  } else if (type == SQLITE_NULL) {
    *out = (moat_value){.type = MOAT_NULL};
  } else {
    const char *bytes =
        type == SQLITE_TEXT ? (const void *)sqlite3_value_text(value) : sqlite3_value_blob(value);
    *out = (moat_value){.type = type == SQLITE_TEXT ? MOAT_TEXT : MOAT_BLOB,
                        .bytes = bytes ? bytes : "",
                        .length = bytes ? (size_t)sqlite3_value_bytes(value) : 0};
  }
}

int moat_sqlite_bind_value(sqlite3_stmt *statement, int number, const moat_value *value) {
  const char *bytes = value->bytes ? value->bytes : "";
  switch (value->type) {
  case MOAT_NULL:
    return sqlite3_bind_null(statement, number);
  case MOAT_BOOLEAN:
  case MOAT_INTEGER:
    return sqlite3_bind_int64(statement, number, value->integer);
  case MOAT_REAL:
    return sqlite3_bind_double(statement, number, value->real);
  case MOAT_BLOB:
    return sqlite3_bind_blob64(statement, number, bytes, value->length, SQLITE_STATIC);
  default:
    return sqlite3_bind_text64(statement, number, bytes, value->length, SQLITE_STATIC, SQLITE_UTF8);
  }
}

static bool give_columns(sqlite3_stmt *statement, moat_context *context, moat_sink *sink,
                         int count) {
  const char **names = MOAT_NEW_ARRAY(context->arena, const char *, (size_t)count);
  for (int i = 0; i < count; i++) {
    names[i] = sqlite3_column_name(statement, i);
    if (!names[i]) {
      return moat_sqlite_fail(NULL, context);
    }
  }
  sink->columns(sink, names, (size_t)count);
  return true;
}

/* Whether a string of digits written back to this column becomes a number again. */
static bool holds_integers(sqlite3_stmt *statement, int column) {
  moat_type type = moat_sqlite_type_of(sqlite3_column_decltype(statement, column));
  return type == MOAT_TYPE_INTEGER || type == MOAT_TYPE_DECIMAL;
}

static bool read_row(sqlite3_stmt *statement, moat_value *values, int count) {
  for (int i = 0; i < count; i++) {
    moat_sqlite_read_column(statement, i, &values[i]);
    if (values[i].type == MOAT_INTEGER && fabs((double)values[i].integer) >= 0x1p53) {
      values[i].untyped = !holds_integers(statement, i);
    }
    /* Converting text or filling a zeroblob can run out of memory, which must not pass for "". */
    if (values[i].type >= MOAT_TEXT && values[i].length == 0 &&
        (sqlite3_column_bytes(statement, i) > 0 ||
         sqlite3_errcode(sqlite3_db_handle(statement)) == SQLITE_NOMEM)) {
      return false;
    }
  }
  return true;
}

/* Before 3.42, RETURNING gives each bare column the affinity of the table's first. A whole REAL
 * then comes back as an integer, or an integer as a double, which may have lost digits. */
static bool mend_returned_row(sqlite3_stmt *statement, moat_context *context, moat_value *values,
                              int count) {
  for (int i = 0; i < count; i++) {
    moat_value *value = &values[i];
    const char *column = sqlite3_column_origin_name(statement, i);
    bool holds_reals = moat_sqlite_type_of(sqlite3_column_decltype(statement, i)) == MOAT_TYPE_REAL;
    if (holds_reals && value->type == MOAT_INTEGER) {
      *value = (moat_value){.type = MOAT_REAL, .real = (double)value->integer};
    }
    if (!column || holds_reals || value->type != MOAT_REAL || fabs(value->real) > 0x1p63) {
      continue;
    }
    if (fabs(value->real) >= 0x1p53) {
      column = moat_text_shown(context->arena, column);
      return moat_fail(&context->error,
                       "this version of SQLite may round the large number in RETURNING %s. Write "
                       "+%s in its place.",
                       column, column);
    }
    if (value->real == floor(value->real) && holds_integers(statement, i)) {
      *value = moat_value_integer((int64_t)value->real);
    }
  }
  return true;
}

bool moat_sqlite_drain(sqlite3_stmt *statement, moat_context *context, moat_sink *sink,
                       bool to_the_end) {
  int status = sqlite3_step(statement);
  int count = sqlite3_column_count(statement);
  bool wanted = sink && count > 0 && (status == SQLITE_ROW || status == SQLITE_DONE);
  if (wanted && !give_columns(statement, context, sink, count)) {
    return false;
  }
  moat_value *values = MOAT_NEW_ARRAY(context->arena, moat_value, (size_t)count);
  bool needs_mending = !sqlite3_stmt_readonly(statement) && sqlite3_libversion_number() < 3042000;
  for (uint64_t seen = 0; status == SQLITE_ROW; seen++) {
    if (wanted && seen >= sink->skip) {
      if (!read_row(statement, values, count)) {
        return moat_sqlite_fail(NULL, context);
      }
      if (needs_mending && !mend_returned_row(statement, context, values, count)) {
        return false;
      }
      wanted = sink->row(sink, values);
    }
    status = wanted || to_the_end ? sqlite3_step(statement) : SQLITE_DONE;
  }
  return status == SQLITE_DONE || moat_sqlite_fail(sqlite3_db_handle(statement), context);
}
