#include "tools/arguments.h"

#include "base/json_writer.h"
#include "base/text.h"

#include <string.h>

typedef enum {
  STRING,
  BOOLEAN,
  NATURAL,
  POSITIVE,
  OBJECT,
  VALUE,
  OPERAND, /* a value, null included, or a list of them */
  VALUES,
  NAMES,
  TERMS, /* names, or one string in their place */
  RECORDS,
} argument_kind;

enum { ANY_VALUE = MOAT_JSON_SCALAR | MOAT_JSON_OBJECT | MOAT_JSON_NULL };

static const struct {
  const char *expected;
  unsigned types; /* of the argument, or of its items if it is a list */
  bool list;
} kinds[] = {
    [STRING] = {"a string", MOAT_JSON_STRING},
    [BOOLEAN] = {"true or false, without quotes", MOAT_JSON_BOOLEAN},
    [NATURAL] = {"a whole number, 0 or more", MOAT_JSON_INTEGER},
    [POSITIVE] = {"a whole number, 1 or more", MOAT_JSON_INTEGER},
    [OBJECT] = {"an object of column names and values", MOAT_JSON_OBJECT},
    [VALUE] = {"a value", MOAT_JSON_SCALAR | MOAT_JSON_OBJECT},
    [OPERAND] = {"a value", ANY_VALUE | MOAT_JSON_ARRAY},
    [VALUES] = {"a list of values", ANY_VALUE, true},
    [NAMES] = {"a list of strings", MOAT_JSON_STRING, true},
    [TERMS] = {"a list of strings", MOAT_JSON_STRING, true},
    [RECORDS] = {"a list of objects", MOAT_JSON_OBJECT, true},
};

typedef struct {
  const char *name;
  argument_kind kind;
  const char *help;       /* only where the name and the tool's description leave doubt */
  moat_signature members; /* of each record */
} declaration;

static const declaration declarations[MOAT_ARG_COUNT] = {
    [MOAT_ARG_SQL] = {"sql", STRING},
    [MOAT_ARG_PARAMS] = {"params", VALUES},
    [MOAT_ARG_STATEMENTS] = {"statements", RECORDS, NULL, {MOAT_ARG(SQL), MOAT_ARG(PARAMS)}},
    [MOAT_ARG_UNDO_ID] = {"undo_id", STRING},
    [MOAT_ARG_TEXT] = {"text", STRING},
    [MOAT_ARG_TABLES] = {"tables", NAMES},
    [MOAT_ARG_TABLE] = {"table", STRING},
    [MOAT_ARG_DATABASE] = {"database", STRING},
    [MOAT_ARG_ROW_ID] = {"row_id", VALUE, "The primary key, or the rowid where there is none"},
    [MOAT_ARG_KEY] = {"key", OBJECT, "For a key of several columns: column: value"},
    [MOAT_ARG_DATA] = {"data", OBJECT, "column: value"},
    [MOAT_ARG_VALUES] = {"values", OBJECT, "column: value"},
    [MOAT_ARG_FILTERS] = {"filters", OBJECT, "column: value to equal; null for IS NULL"},
    [MOAT_ARG_WHERE] = {"where", RECORDS, NULL, {MOAT_ARG(COLUMN) | MOAT_ARG(OP), MOAT_ARG(VALUE)}},
    [MOAT_ARG_COLUMN] = {"column", STRING},
    [MOAT_ARG_OP] = {"op", STRING, "= != < <= > >= like, not like, in, not in, between"},
    [MOAT_ARG_VALUE] = {"value", OPERAND},
    [MOAT_ARG_COLUMNS] = {"columns", NAMES},
    [MOAT_ARG_ORDER_BY] = {"order_by", TERMS, "column, or column desc"},
    [MOAT_ARG_LIMIT] = {"limit", POSITIVE},
    [MOAT_ARG_OFFSET] = {"offset", NATURAL},
    [MOAT_ARG_DRY_RUN] = {"dry_run", BOOLEAN, "Preview only"},
};

/* Loops with `argument` set to each member of `set`. */
#define EACH_ARGUMENT(argument, set)                                              \
  for (moat_argument(argument) = next_in((set), -1); (argument) < MOAT_ARG_COUNT; \
       (argument) = next_in((set), (int)(argument)))

static moat_argument next_in(uint32_t set, int after) {
  int next = g_bit_nth_lsf(set, after);
  return next < 0 ? MOAT_ARG_COUNT : (moat_argument)next;
}

static bool is_list_of_strings(const cJSON *node) {
  const cJSON *item = NULL;
  cJSON_ArrayForEach (item, node) {
    if (!cJSON_IsString(item)) {
      return false;
    }
  }
  return cJSON_IsArray(node);
}

static bool is_of_kind(const cJSON *node, argument_kind kind) {
  int64_t number = 0;
  switch (kind) {
  case STRING:
    return cJSON_IsString(node);
  case BOOLEAN:
    return cJSON_IsBool(node);
  case NATURAL:
  case POSITIVE:
    return moat_json_integer(node, &number) && number >= (kind == POSITIVE);
  case OBJECT:
    return cJSON_IsObject(node);
  case VALUES:
  case RECORDS:
    return cJSON_IsArray(node);
  case NAMES:
  case TERMS:
    return is_list_of_strings(node) || (kind == TERMS && cJSON_IsString(node));
  default:
    return true;
  }
}

/* A string may hold the object, and a blank one stands for an empty object. */
static const cJSON *unwrap_object(const cJSON *string, moat_error *error) {
  size_t length = 0;
  const char *text = moat_json_text(error->arena, string, &length);
  if (strspn(text, " \t\r\n") == length) {
    return moat_json_parse("{}", 2, error);
  }
  const cJSON *object = moat_json_parse(text, length, error);
  if (!object) {
    moat_error_add(error, "\"%s\" must be %s.", string->string, kinds[OBJECT].expected);
  }
  return object;
}

static bool read_member(const cJSON *member, const declaration *declared, const char *owner,
                        const cJSON **given, moat_error *error) {
  if (cJSON_IsNull(member) && declared->kind != OPERAND) {
    return true;
  }
  *given =
      declared->kind == OBJECT && cJSON_IsString(member) ? unwrap_object(member, error) : member;
  return *given && (is_of_kind(*given, declared->kind) ||
                    moat_fail(error, "\"%s\" of %s must be %s. Nothing was run.", declared->name,
                              owner, kinds[declared->kind].expected));
}

static bool fail_unknown(const char *name, uint32_t known, const char *owner, moat_error *error) {
  moat_nearest nearest = {.wanted = name};
  GString *names = moat_arena_string(error->arena);
  EACH_ARGUMENT (argument, known) {
    moat_nearest_offer(&nearest, declarations[argument].name);
    g_string_append_printf(names, "%s%s", names->len ? ", " : "", declarations[argument].name);
  }
  moat_fail(error, "%s has no argument \"%s\".", owner, moat_text_shown(error->arena, name));
  if (nearest.best) {
    moat_error_add(error, "Did you mean \"%s\"?", nearest.best);
  }
  moat_error_add(error, "It takes %s. Nothing was run.", known ? names->str : "none");
  return false;
}

static moat_argument find_argument(const char *name, uint32_t known) {
  EACH_ARGUMENT (argument, known) {
    if (strcmp(name, declarations[argument].name) == 0) {
      return argument;
    }
  }
  return MOAT_ARG_COUNT;
}

bool moat_arguments_read(const cJSON *object, moat_signature signature, const char *owner,
                         moat_arguments *arguments, moat_error *error) {
  *arguments = (moat_arguments){0};
  if (object && !cJSON_IsObject(object)) {
    return moat_fail(error, "%s takes an object of named arguments.", owner);
  }
  uint32_t known = signature.required | signature.optional;
  const cJSON *member = NULL;
  cJSON_ArrayForEach (member, object) {
    moat_argument argument = find_argument(member->string, known);
    if (argument == MOAT_ARG_COUNT) {
      return fail_unknown(member->string, known, owner, error);
    }
    if (!read_member(member, &declarations[argument], owner, &arguments->given[argument], error)) {
      return false;
    }
  }
  EACH_ARGUMENT (argument, signature.required) {
    if (!arguments->given[argument]) {
      return moat_fail(error, "%s needs \"%s\": %s.", owner, declarations[argument].name,
                       kinds[declarations[argument].kind].expected);
    }
  }
  return true;
}

bool moat_arguments_read_item(moat_argument list, const cJSON *item, size_t index,
                              moat_arguments *arguments, moat_error *error) {
  const char *owner = moat_arena_printf(error->arena, "%s[%zu]", declarations[list].name, index);
  return moat_arguments_read(item, declarations[list].members, owner, arguments, error);
}

const char *moat_arguments_string(const moat_arguments *arguments, moat_argument argument) {
  return cJSON_GetStringValue(arguments->given[argument]);
}

uint64_t moat_arguments_number(const moat_arguments *arguments, moat_argument argument) {
  int64_t number = 0;
  return moat_json_integer(arguments->given[argument], &number) ? (uint64_t)number : 0;
}

bool moat_arguments_flag(const moat_arguments *arguments, moat_argument argument) {
  return cJSON_IsTrue(arguments->given[argument]);
}

const char *moat_arguments_type_name(unsigned types) {
  static const char *const names[] = {"string", "integer", "number", "boolean",
                                      "object", "array",   "null"};
  return names[g_bit_nth_lsf(types, -1)];
}

static void put_typed(GString *out, unsigned types) {
  moat_arguments_put_types(g_string_append_c(out, '{'), types);
  g_string_append_c(out, '}');
}

/* Some clients drop the tool list over a list of types, or an array whose items have none. */
void moat_arguments_put_types(GString *out, unsigned types) {
  if (types & (types - 1)) {
    moat_json_add_raw(out, "anyOf", "[");
    for (unsigned rest = types; rest; rest &= rest - 1) {
      moat_json_put_comma(out);
      put_typed(out, rest & -rest);
    }
    g_string_append_c(out, ']');
    return;
  }
  moat_json_add_string(out, "type", moat_arguments_type_name(types));
  if (types == MOAT_JSON_ARRAY) {
    moat_json_put_key(out, "items");
    put_typed(out, MOAT_JSON_STRING | MOAT_JSON_NUMBER);
  }
}

static void put_declared(GString *out, const declaration *declared) {
  g_string_append(out, kinds[declared->kind].list ? "{\"type\":\"array\",\"items\":" : "{");
  if (declared->kind == RECORDS) {
    moat_arguments_put_schema(out, declared->members, NULL, NULL);
  } else if (kinds[declared->kind].list) {
    put_typed(out, kinds[declared->kind].types);
  } else {
    moat_arguments_put_types(out, kinds[declared->kind].types);
  }
  if (declared->help) {
    moat_json_add_string(out, "description", declared->help);
  }
  g_string_append_c(out, '}');
}

void moat_arguments_put_schema(GString *out, moat_signature signature, moat_schema_hook *hook,
                               const void *data) {
  g_string_append(out, "{\"type\":\"object\",\"properties\":{");
  EACH_ARGUMENT (argument, signature.required | signature.optional) {
    moat_json_put_key(out, declarations[argument].name);
    if (!hook || !hook(out, argument, data)) {
      put_declared(out, &declarations[argument]);
    }
  }
  g_string_append_c(out, '}');
  if (signature.required) {
    moat_json_add_raw(out, "required", "[");
    EACH_ARGUMENT (argument, signature.required) {
      moat_json_put_comma(out);
      moat_json_put_string(out, declarations[argument].name);
    }
    g_string_append_c(out, ']');
  }
  g_string_append_c(out, '}');
}
