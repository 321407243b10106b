#include "backend/sqlite/parameters.h"

#include "base/text.h"
#include "sql/sqlite/sqlite.h"

#include <math.h>

enum { UNNUMBERED = G_MAXINT };

/* The N of a parameter written as $N, :N, @N or :pN. SQLite counts those by their place. */
static size_t number_in_name(const char *name) {
  guint64 number = UNNUMBERED;
  if (name && name[0] != '?') {
    g_ascii_string_to_unsigned(name + 1 + (name[1] == 'p'), 10, 0, G_MAXINT, &number, NULL);
  }
  return (size_t)number;
}

/* For each of SQLite's places, which of the values goes there: by number if the names count from 0
 * or 1 without a gap, and otherwise in order. NULL with the error set. */
static const size_t *order_values(sqlite3_stmt *prepared, size_t count, moat_context *context) {
  size_t *order = MOAT_NEW_ARRAY(context->arena, size_t, count + 1);
  const char *misplaced = NULL;
  size_t first = 1;
  size_t last = 0;
  for (size_t i = 0; i < count; i++) {
    const char *name = sqlite3_bind_parameter_name(prepared, (int)i + 1);
    order[i] = number_in_name(name);
    first = MIN(first, order[i]);
    last = MAX(last, order[i]);
    misplaced = order[i] <= count && order[i] != i + 1 ? name : misplaced;
  }
  bool by_number = last + 1 == first + count;
  if (misplaced && !by_number) {
    moat_fail(&context->error,
              "it is unclear which of params %s means. Write the parameters as ?1, ?2, ….",
              moat_text_shown(context->arena, misplaced));
    return NULL;
  }
  for (size_t i = 0; i < count; i++) {
    order[i] = by_number ? order[i] - first : i;
  }
  return order;
}

static bool check_values(const moat_statement *statement, moat_error *error) {
  bool has_list = false;
  for (size_t i = 0; i < statement->param_count; i++) {
    const moat_value *value = &statement->params[i];
    has_list |= value->type == MOAT_JSON && value->bytes[0] == '[';
    if (value->type == MOAT_DIGITS || (value->type == MOAT_REAL && isnan(value->real))) {
      return moat_fail(error,
                       "value %zu is NaN or an integer beyond 64 bits, which SQLite cannot hold. "
                       "Send it as a string.",
                       i + 1);
    }
  }
  return !has_list || !moat_sqlite_has_in_parameter(statement->sql) ||
         moat_fail(error, "a list in params is bound as one text, which IN (?) would not match. "
                          "Write IN (SELECT value FROM json_each(?)), or = ? for a single value.");
}

bool moat_sqlite_bind_parameters(sqlite3_stmt *prepared, const moat_statement *statement,
                                 moat_context *context) {
  size_t wanted = (size_t)sqlite3_bind_parameter_count(prepared);
  if (wanted != statement->param_count) {
    return moat_fail(&context->error, "the statement has %zu parameter%s, and params has %zu",
                     wanted, wanted == 1 ? "" : "s", statement->param_count);
  }
  const size_t *order = order_values(prepared, wanted, context);
  if (!order || !check_values(statement, &context->error)) {
    return false;
  }
  for (size_t i = 0; i < wanted; i++) {
    if (moat_sqlite_bind_value(prepared, (int)i + 1, &statement->params[order[i]]) != SQLITE_OK) {
      return moat_sqlite_fail(sqlite3_db_handle(prepared), context);
    }
  }
  return true;
}
