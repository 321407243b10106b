/* The JSON Schemas of `filters`, `data`, `key` and `row_id`, from a table's columns. */
#include "base/json_writer.h"
#include "base/text.h"
#include "tools/rows.h"

#include <string.h>

enum { MAX_KEY_LENGTH = 64, MAX_PROPERTIES = 100, MAX_ENUM_VALUES = 30, MAX_NOTE_BYTES = 1500 };

typedef struct {
  GString *out;
  moat_arena *arena;
  size_t count;
  GString *required; /* the items of that list */
  GString *note;     /* on the columns that cannot be properties */
  bool left_out;
} object_schema;

/* One key outside this pattern makes some clients reject every tool. */
static bool is_property_key(const char *name) {
  size_t length = strspn(name, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_.-");
  return length > 0 && length <= MAX_KEY_LENGTH && !name[length] && strcmp(name, "__proto__") != 0;
}

/* The JSON types that a column takes, as bits for moat_arguments_put_types. */
static unsigned types_of(const moat_column *column) {
  switch (column->type) {
  case MOAT_TYPE_INTEGER:
    return MOAT_JSON_INTEGER;
  case MOAT_TYPE_REAL:
    return MOAT_JSON_NUMBER;
  case MOAT_TYPE_DECIMAL:
    return MOAT_JSON_NUMBER | MOAT_JSON_STRING;
  case MOAT_TYPE_TEXT:
    return MOAT_JSON_STRING;
  case MOAT_TYPE_BLOB:
    return MOAT_JSON_OBJECT;
  case MOAT_TYPE_BOOLEAN:
    return MOAT_JSON_BOOLEAN;
  case MOAT_TYPE_ARRAY:
    return MOAT_JSON_ARRAY;
  case MOAT_TYPE_JSON:
    return MOAT_JSON_SCALAR | MOAT_JSON_OBJECT | MOAT_JSON_ARRAY;
  default: /* SQLite's dates have a type name, and are text or numbers */
    return *column->declared_type && !moat_name_equal(column->declared_type, "ANY")
               ? MOAT_JSON_STRING | MOAT_JSON_NUMBER
               : MOAT_JSON_SCALAR | MOAT_JSON_OBJECT;
  }
}

static void add_hint(GString *out, moat_arena *arena, const moat_column *column, bool creating) {
  const char *hint = NULL;
  if (column->type == MOAT_TYPE_BLOB) {
    hint = "{\"base64\":\"…\"}";
  } else if (creating && column->automatic) {
    hint = "Numbered if left out";
  } else if (creating && column->default_sql) {
    hint = moat_arena_printf(arena, "Default: %s", moat_text_shown(arena, column->default_sql));
  }
  if (hint) {
    moat_json_add_string(out, "description", hint);
  }
}

static void put_column(GString *out, moat_arena *arena, const moat_column *column, bool creating,
                       bool nullable) {
  unsigned types = types_of(column) | (nullable ? MOAT_JSON_NULL : 0);
  moat_arguments_put_types(g_string_append_c(out, '{'), types);
  size_t choices = column->enum_values.count;
  if (types == MOAT_JSON_STRING && choices > 0 && choices <= MAX_ENUM_VALUES) {
    moat_json_add_raw(out, "enum", "[");
    MOAT_EACH (value, column->enum_values) {
      moat_json_put_comma(out);
      moat_json_put_string(out, *value);
    }
    g_string_append_c(out, ']');
  }
  add_hint(out, arena, column, creating);
  g_string_append_c(out, '}');
}

static void note_column(object_schema *object, const moat_column *column, bool required) {
  GString *note = object->note;
  size_t start = note->len;
  GString *name = moat_arena_string(object->arena);
  moat_json_put_string(name, column->name);
  g_string_append(note, start ? ", " : "Also takes ");
  moat_text_put_visible(note, name->str, name->len);
  g_string_append_printf(note, " (%s%s)", moat_arguments_type_name(types_of(column)),
                         required ? ", required" : "");
  if (note->len > MAX_NOTE_BYTES) {
    g_string_truncate(note, start);
    object->left_out = true;
  }
}

static void add_property(object_schema *object, const moat_column *column, bool required,
                         bool creating) {
  if (object->count++ >= MAX_PROPERTIES && !required) {
    object->left_out = true;
  } else if (!is_property_key(column->name)) {
    note_column(object, column, required);
  } else {
    /* To create a row with a NULL, leave the column out. */
    bool nullable = !column->not_null && !column->automatic && (!creating || column->default_sql);
    moat_json_put_key(object->out, column->name);
    put_column(object->out, object->arena, column, creating, nullable);
    if (required) {
      moat_json_put_comma(object->required);
      moat_json_put_string(object->required, column->name);
    }
  }
}

static object_schema open_object(GString *out, moat_arena *arena) {
  g_string_append(out, "{\"type\":\"object\",\"properties\":{");
  return (object_schema){.out = out,
                         .arena = arena,
                         .required = moat_arena_string(arena),
                         .note = moat_arena_string(arena)};
}

static void close_object(object_schema *object) {
  GString *out = g_string_append_c(object->out, '}');
  if (object->required->len > 0) {
    g_string_append_printf(out, ",\"required\":[%s]", object->required->str);
  }
  if (object->left_out) {
    g_string_append_printf(object->note, "%sdescribe_table shows more columns",
                           object->note->len ? ". " : "");
  }
  if (object->note->len > 0) {
    moat_json_add_string(out, "description", object->note->str);
  }
  g_string_append_c(out, '}');
}

static void put_data(GString *out, moat_arena *arena, const moat_table *table, bool creating) {
  object_schema object = open_object(out, arena);
  MOAT_EACH (column, table->columns) {
    if (!column->generated && !column->implicit) {
      bool required = creating && column->not_null && !column->default_sql && !column->automatic;
      add_property(&object, column, required, creating);
    }
  }
  close_object(&object);
}

static void put_filters(GString *out, moat_arena *arena, const moat_table *table) {
  object_schema object = open_object(out, arena);
  MOAT_EACH (column, table->columns) {
    if (!column->implicit) {
      add_property(&object, column, false, false);
    }
  }
  g_string_prepend(object.note, object.note->len ? ". " : "");
  g_string_prepend(object.note, "Values to equal; null for IS NULL");
  close_object(&object);
}

static void put_key(GString *out, const moat_schema *schema, const moat_table *table) {
  object_schema object = open_object(out, schema->arena);
  MOAT_EACH (name, table->key) {
    add_property(&object, moat_catalog_column(schema->catalog, table, *name), true, false);
  }
  close_object(&object);
}

static void put_row_id(GString *out, const moat_schema *schema, const moat_table *table) {
  moat_column column = table->key.count > 0
                           ? *moat_catalog_column(schema->catalog, table, table->key.items[0])
                           : moat_describe_rowid(table);
  moat_arguments_put_types(g_string_append_c(out, '{'), types_of(&column));
  moat_json_add_string(out, "description",
                       moat_arena_printf(schema->arena, "The row's \"%s\"",
                                         moat_text_shown(schema->arena, column.name)));
  g_string_append_c(out, '}');
}

bool moat_table_put_argument(GString *out, const moat_schema *schema, const moat_table *table,
                             moat_argument argument, bool creating) {
  switch (argument) {
  case MOAT_ARG_FILTERS:
    put_filters(out, schema->arena, table);
    return true;
  case MOAT_ARG_DATA:
    put_data(out, schema->arena, table, creating);
    return true;
  case MOAT_ARG_KEY:
    put_key(out, schema, table);
    return true;
  case MOAT_ARG_ROW_ID:
    put_row_id(out, schema, table);
    return true;
  default:
    return false;
  }
}
