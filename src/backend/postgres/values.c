#include "backend/postgres/values.h"

#include "base/json.h"
#include "base/json_writer.h"

#include <math.h>
#include <string.h>

/* These OIDs are fixed. */
enum {
  TYPE_BOOL = 16,
  TYPE_BYTEA = 17,
  TYPE_NAME = 19,
  TYPE_INT8 = 20,
  TYPE_INT2 = 21,
  TYPE_INT4 = 23,
  TYPE_TEXT = 25,
  TYPE_OID = 26,
  TYPE_JSON = 114,
  TYPE_FLOAT4 = 700,
  TYPE_FLOAT8 = 701,
  TYPE_CHAR = 1042,
  TYPE_VARCHAR = 1043,
  TYPE_NUMERIC = 1700,
  TYPE_JSONB = 3802,
  MAX_PARAMETERS = 65535,
};

moat_type moat_pg_type_of(const moat_pg_object *type) {
  switch (type ? type->oid : 0) {
  case TYPE_BOOL:
    return MOAT_TYPE_BOOLEAN;
  case TYPE_BYTEA:
    return MOAT_TYPE_BLOB;
  case TYPE_INT2:
  case TYPE_INT4:
  case TYPE_INT8:
  case TYPE_OID:
    return MOAT_TYPE_INTEGER;
  case TYPE_FLOAT4:
  case TYPE_FLOAT8:
    return MOAT_TYPE_REAL;
  case TYPE_NUMERIC:
    return MOAT_TYPE_DECIMAL;
  case TYPE_JSON:
  case TYPE_JSONB:
    return MOAT_TYPE_JSON;
  default:
    return type && type->type.element ? MOAT_TYPE_ARRAY : MOAT_TYPE_TEXT;
  }
}

static moat_value read_hex(moat_arena *arena, const char *text, size_t length) {
  size_t size = length / 2 - 1;
  char *bytes = moat_arena_alloc(arena, size + 1);
  for (size_t i = 0; i < size; i++) {
    bytes[i] =
        (char)(g_ascii_xdigit_value(text[2 * i + 2]) * 16 + g_ascii_xdigit_value(text[2 * i + 3]));
  }
  return (moat_value){MOAT_BLOB, .bytes = bytes, .length = size};
}

/* Drops the spaces between tokens, and keeps every token as it is. */
static moat_value read_document(moat_arena *arena, const char *text, size_t length) {
  char *compact = moat_arena_alloc(arena, length + 1);
  size_t size = 0;
  for (bool quoted = false; *text; text++) {
    if (quoted && text[0] == '\\' && text[1]) {
      compact[size++] = *text++;
    } else if (*text == '"') {
      quoted = !quoted;
    } else if (!quoted && g_ascii_isspace(*text)) {
      continue;
    }
    compact[size++] = *text;
  }
  return (moat_value){MOAT_JSON, .bytes = compact, .length = size};
}

static moat_value read_value(moat_arena *arena, const moat_pg_schema *schema,
                             const moat_pg_object *type, const char *text, size_t length);

/* Copies the element at `at` into `item` without its quoting, and gives what follows it. */
static const char *read_element(const char *at, char delimiter, GString *item) {
  bool quoted = *at == '"';
  g_string_truncate(item, 0);
  for (at += quoted; *at && (quoted ? *at != '"' : *at != delimiter && *at != '}'); at++) {
    at += at[0] == '\\' && at[1];
    g_string_append_c(item, *at);
  }
  return at + (*at == '"');
}

static moat_value read_array(moat_arena *arena, const moat_pg_schema *schema,
                             const moat_pg_object *element, const char *at) {
  char delimiter = (char)(element ? element->type.delimiter : ',');
  GString *json = moat_arena_string(arena);
  GString *item = moat_arena_string(arena);
  while (*at) {
    if (*at == '{' || *at == '}' || *at == delimiter) {
      g_string_append(json, *at == '{' ? "[" : *at == '}' ? "]" : ",");
      at++;
      continue;
    }
    bool quoted = *at == '"';
    at = read_element(at, delimiter, item);
    moat_value value = !quoted && strcmp(item->str, "NULL") == 0
                           ? (moat_value){MOAT_NULL}
                           : read_value(arena, schema, element, item->str, item->len);
    moat_value_put(json, &value);
  }
  return (moat_value){MOAT_JSON, .bytes = json->str, .length = json->len};
}

static moat_value read_value(moat_arena *arena, const moat_pg_schema *schema,
                             const moat_pg_object *type, const char *text, size_t length) {
  moat_type kind = moat_pg_type_of(type);
  if (kind == MOAT_TYPE_INTEGER) {
    return moat_value_integer(g_ascii_strtoll(text, NULL, 10));
  }
  if (kind == MOAT_TYPE_REAL) {
    return (moat_value){MOAT_REAL, .real = g_ascii_strtod(text, NULL)};
  }
  if (kind == MOAT_TYPE_BOOLEAN) {
    return (moat_value){MOAT_BOOLEAN, .integer = text[0] == 't'};
  }
  if (kind == MOAT_TYPE_JSON) {
    return read_document(arena, text, length);
  }
  if (kind == MOAT_TYPE_BLOB && g_str_has_prefix(text, "\\x")) {
    return read_hex(arena, text, length);
  }
  /* An array that does not count from 1 starts with its bounds, and stays text to keep them. */
  if (type && kind == MOAT_TYPE_ARRAY && text[0] == '{') {
    return read_array(arena, schema, moat_pg_base_type(schema, type->type.element), text);
  }
  return (moat_value){kind == MOAT_TYPE_DECIMAL ? MOAT_DIGITS : MOAT_TEXT, .bytes = text,
                      .length = length};
}

static bool opens_document(const char *text) {
  text += strspn(text, " \t\r\n");
  return *text && strchr("{[\"", *text);
}

/* Whether the document, sent back as an argument, would be taken for something else. */
static bool is_mistakable(moat_arena *arena, const moat_value *document) {
  static const char *const suspects[] = {
      "{\"int\":*", "{\"real\":*", "{\"base64\":*", "{\"text_base64\":*", "\"{*", "\"[*", "\"\\*",
      "\" *",       NULL};
  if (!moat_pg_listed(suspects, document->bytes) &&
      !strstr(document->bytes, "\"truncated\":true")) {
    return false;
  }
  moat_error error = {.arena = arena};
  moat_value argument;
  const cJSON *tree = moat_json_parse(document->bytes, document->length, &error);
  return tree &&
         (!moat_value_read(tree, &argument, &error) ||
          (cJSON_IsString(tree) ? opens_document(argument.bytes) : argument.type != MOAT_JSON));
}

moat_value *moat_pg_read_row(moat_arena *arena, const moat_pg_schema *schema,
                             const PGresult *result, int row) {
  int count = moat_pq.PQnfields(result);
  moat_value *values = MOAT_NEW_ARRAY(arena, moat_value, (size_t)count);
  for (int i = 0; i < count; i++) {
    const char *text = moat_pg_text(result, row, i);
    if (text) {
      values[i] = read_value(arena, schema, moat_pg_base_type(schema, moat_pq.PQftype(result, i)),
                             text, (size_t)moat_pq.PQgetlength(result, row, i));
    }
    if (values[i].type == MOAT_JSON && values[i].bytes[0] != '[' &&
        is_mistakable(arena, &values[i])) {
      values[i].type = MOAT_TEXT;
    }
  }
  return values;
}

moat_names moat_pg_read_names(moat_arena *arena, const PGresult *result) {
  moat_names names = {0};
  for (int i = 0; i < moat_pq.PQnfields(result); i++) {
    *MOAT_PUSH(arena, names) = moat_pq.PQfname(result, i);
  }
  return names;
}

/* The text form of any value but NULL, or NULL with the error set. */
static const char *text_of(const moat_value *value, moat_error *error) {
  if (value->type == MOAT_BOOLEAN) {
    return value->integer ? "true" : "false";
  }
  if (value->type == MOAT_INTEGER) {
    return moat_arena_printf(error->arena, "%" G_GINT64_FORMAT, value->integer);
  }
  if (value->type == MOAT_REAL && !value->bytes) {
    return moat_arena_printf(error->arena, "%.17g", value->real);
  }
  if (value->type == MOAT_BLOB) {
    GString *hex = g_string_append(moat_arena_string(error->arena), "\\x");
    for (size_t i = 0; i < value->length; i++) {
      g_string_append_c(hex, "0123456789abcdef"[(guchar)value->bytes[i] >> 4]);
      g_string_append_c(hex, "0123456789abcdef"[value->bytes[i] & 15]);
    }
    return hex->str;
  }
  if (memchr(value->bytes, '\0', value->length)) {
    moat_fail(error, "PostgreSQL cannot hold a NUL character in text. Use a bytea, with base64.");
    return NULL;
  }
  return moat_arena_copy(error->arena, value->bytes, value->length);
}

/* The type that the value would have if it were written into the statement. */
static Oid own_type(const moat_value *value) {
  switch (value->type) {
  case MOAT_BOOLEAN:
    return TYPE_BOOL;
  case MOAT_INTEGER:
    return value->integer == (int32_t)value->integer ? TYPE_INT4 : TYPE_INT8;
  case MOAT_REAL: /* a double would round the numerics that it meets */
    return isfinite(value->real) ? TYPE_NUMERIC : TYPE_FLOAT8;
  case MOAT_DIGITS:
    return TYPE_NUMERIC;
  default:
    return 0;
  }
}

/* A document that is a string is read as that string, so it is written back as one. Text that opens
 * an object, an array or a quoted string is taken for a document already. */
static const moat_value *as_document(moat_arena *arena, const moat_value *value) {
  if (value->type != MOAT_TEXT ||
      opens_document(moat_arena_copy(arena, value->bytes, value->length))) {
    return value;
  }
  GString *json = moat_arena_string(arena);
  moat_json_put_text(json, value->bytes, value->length);
  moat_value *document = MOAT_NEW(arena, moat_value);
  *document = moat_value_text(json->str);
  return document;
}

bool moat_pg_write_parameters(const moat_statement *statement, const moat_pg_outline *outline,
                              moat_pg_parameters *parameters, moat_error *error) {
  size_t count = statement->param_count;
  if (count != (size_t)outline->parameter_count || count > MAX_PARAMETERS) {
    return moat_fail(error, "the statement has %d parameters, and params has %zu values%s",
                     outline->parameter_count, count,
                     count > MAX_PARAMETERS ? "; PostgreSQL takes 65535 at most" : "");
  }
  *parameters = (moat_pg_parameters){(int)count, MOAT_NEW_ARRAY(error->arena, Oid, count),
                                     MOAT_NEW_ARRAY(error->arena, const char *, count)};
  for (size_t i = 0; i < count; i++) {
    moat_pg_place place =
        outline->places
            ? GPOINTER_TO_UINT(g_hash_table_lookup(outline->places, GSIZE_TO_POINTER(i + 1)))
            : MOAT_PG_UNPLACED;
    const moat_value *value = place == MOAT_PG_JSON_CAST
                                  ? as_document(error->arena, &statement->params[i])
                                  : &statement->params[i];
    parameters->types[i] = value->type == MOAT_BLOB ? TYPE_BYTEA : place ? 0 : own_type(value);
    parameters->has_lists |= value->type == MOAT_JSON && value->bytes[0] == '[';
    parameters->values[i] = value->type == MOAT_NULL ? NULL : text_of(value, error);
    if (value->type != MOAT_NULL && !parameters->values[i]) {
      return false;
    }
  }
  return true;
}

static bool write_element(GString *out, const cJSON *node, const moat_pg_object *element,
                          moat_error *error) {
  moat_type kind = moat_pg_type_of(element);
  if (cJSON_IsNull(node)) {
    g_string_append(out, "NULL");
    return true;
  }
  moat_value value;
  if (kind == MOAT_TYPE_JSON) {
    GString *json = moat_arena_string(error->arena);
    moat_json_put_tree(json, node);
    value = moat_value_text(json->str);
  } else if (!moat_value_read(node, &value, error)) {
    return false;
  }
  const char *text = text_of(&value, error);
  g_string_append_c(out, '"');
  for (const char *at = text; at && *at; at++) {
    g_string_append_c(g_string_append(out, *at == '"' || *at == '\\' ? "\\" : ""), *at);
  }
  g_string_append_c(out, '"');
  return text;
}

static bool write_array(GString *out, const cJSON *list, const moat_pg_object *element,
                        moat_error *error) {
  g_string_append_c(out, '{');
  for (const cJSON *node = list->child; node; node = node->next) {
    bool dimension = cJSON_IsArray(node) && moat_pg_type_of(element) != MOAT_TYPE_JSON;
    if (!(dimension ? write_array : write_element)(out, node, element, error)) {
      return false;
    }
    if (node->next) {
      g_string_append_c(out, element->type.delimiter);
    }
  }
  g_string_append_c(out, '}');
  return true;
}

static bool is_string_type(Oid type) {
  return type == TYPE_TEXT || type == TYPE_VARCHAR || type == TYPE_CHAR || type == TYPE_NAME;
}

bool moat_pg_fit_list(const moat_pg_schema *schema, Oid type, moat_pg_parameters *parameters,
                      int index, moat_error *error) {
  const moat_pg_object *array = moat_pg_base_type(schema, type);
  const moat_pg_object *element = array ? moat_pg_base_type(schema, array->type.element) : NULL;
  const char *json = parameters->values[index];
  if (json[0] == '[' && array && is_string_type(array->oid)) {
    return moat_fail(error,
                     "$%d is a list, where one text is expected. To test for its members, write "
                     "= ANY ($%d) or <> ALL ($%d).",
                     index + 1, index + 1, index + 1);
  }
  if (!element || json[0] != '[') {
    return true;
  }
  const cJSON *list = moat_json_parse(json, strlen(json), error);
  GString *text = moat_arena_string(error->arena);
  bool written = list && write_array(text, list, element, error);
  parameters->values[index] = text->str;
  return written;
}
