/* The tools that create, update and delete one row. */
#include "base/text.h"
#include "tools/loose_types.h"
#include "tools/rows.h"

typedef struct {
  const moat_column *column;
  const cJSON *node;
} field;
typedef MOAT_VEC(field) field_list;

static const char *shown(const moat_builder *builder, const char *name) {
  return moat_text_shown(builder->schema.arena, name);
}

static bool read_fields(moat_builder *builder, const cJSON *object, field_list *fields) {
  GHashTable *seen = moat_arena_table(builder->schema.arena, NULL, NULL);
  const cJSON *member = NULL;
  cJSON_ArrayForEach (member, object) {
    const moat_column *column = moat_builder_column(builder, member->string);
    if (!column) {
      return false;
    }
    if (!g_hash_table_add(seen, (moat_column *)column)) {
      return moat_fail(builder->error, "the column \"%s\" is given twice.",
                       shown(builder, column->name));
    }
    *MOAT_PUSH(builder->schema.arena, *fields) = (field){column, member};
  }
  return true;
}

static bool put_assigned(moat_builder *builder, const char *before, const field *assigned) {
  moat_value value;
  if (assigned->column->generated) {
    return moat_fail(builder->error, "the column \"%s\" is generated. Leave it out.",
                     shown(builder, assigned->column->name));
  }
  if (!moat_loose_check_assigned(builder, assigned->column, assigned->node) ||
      !moat_builder_read_value(builder, assigned->column, assigned->node, &value)) {
    return false;
  }
  moat_builder_put_value(builder, before, assigned->column, &value);
  return true;
}

static bool check_changeable(const moat_builder *builder) {
  const moat_table *table = builder->table;
  return !moat_describe_is_view(table) ||
         moat_fail(builder->error, "\"%s\" is a view. Change the table behind it.",
                   shown(builder, table->name));
}

static bool fail_key(const moat_builder *builder, const char *problem) {
  const moat_table *table = builder->table;
  GString *names = moat_arena_string(builder->schema.arena);
  MOAT_EACH (name, table->key) {
    g_string_append_printf(names, "%s\"%s\": …", names->len ? ", " : "", shown(builder, *name));
  }
  if (table->key.count > 1) {
    return moat_fail(builder->error, "%s. Name the row with key = {%s}.", problem, names->str);
  }
  return moat_fail(builder->error, "%s. Name the row with row_id, the value of \"%s\".", problem,
                   shown(builder, table->key.count ? table->key.items[0] : table->rowid));
}

/* A key is the whole primary key, or the rowid. */
static bool is_key(const moat_builder *builder, const field_list *fields) {
  const moat_table *table = builder->table;
  size_t matched = 0;
  MOAT_EACH (given, *fields) {
    if (given->column == &builder->rowid) {
      return fields->count == 1;
    }
    MOAT_EACH (name, table->key) {
      matched += moat_catalog_same_name(builder->schema.catalog, *name, given->column->name);
    }
  }
  return matched > 0 && matched == fields->count && matched == table->key.count;
}

static bool read_key(moat_builder *builder, const moat_arguments *arguments, field_list *key) {
  const moat_table *table = builder->table;
  const cJSON *row_id = arguments->given[MOAT_ARG_ROW_ID];
  const cJSON *object = arguments->given[MOAT_ARG_KEY];
  if (table->key.count == 0 && !table->rowid) {
    return moat_fail(builder->error, "\"%s\" has no key by which to name one row.",
                     shown(builder, table->name));
  }
  if (!row_id == !object) {
    return fail_key(builder, row_id ? "both row_id and key are given" : "no row is named");
  }
  if (object) {
    return read_fields(builder, object, key) &&
           (is_key(builder, key) || fail_key(builder, "those columns are not the table's key"));
  }
  if (table->key.count > 1) {
    return fail_key(builder, "the table's key has several columns");
  }
  const moat_column *column =
      moat_builder_column(builder, table->key.count ? table->key.items[0] : table->rowid);
  *MOAT_PUSH(builder->schema.arena, *key) = (field){column, row_id};
  return column != NULL;
}

static bool put_key_conditions(moat_builder *builder, const field_list *key) {
  MOAT_EACH (part, *key) {
    if (!moat_builder_add_condition(builder, part->column, "=", part->node)) {
      return false;
    }
  }
  return true;
}

static bool holds_null(const field_list *key) {
  bool has_null = false;
  MOAT_EACH (part, *key) {
    has_null |= !part->node || cJSON_IsNull(part->node);
  }
  return has_null;
}

/* By a trigger or ON CONFLICT IGNORE. Only a message depends on it, so a guess will do. */
static bool may_skip_changes(const moat_table *table) {
  return table->triggers.count > 0 ||
         (table->sql &&
          g_regex_match_simple("ignore", table->sql, G_REGEX_CASELESS | G_REGEX_RAW, 0));
}

/* Appends the WHERE clause, and sets what to say if it matches nothing. */
static bool put_key(moat_builder *builder, const field_list *key, moat_request *request) {
  if (!put_key_conditions(builder, key)) {
    return false;
  }
  /* SQLite lets rows share a key that holds a NULL. */
  bool may_repeat = holds_null(key) || builder->table->has_heirs;
  request->if_no_row = moat_arena_printf(
      builder->schema.arena, "no row of \"%s\" has that key%s%s.",
      shown(builder, builder->table->name),
      !may_repeat           ? ""
      : builder->rowid.name ? ", or several have: then give the rowid as the key"
                            : ", or several have",
      may_skip_changes(builder->table) ? ", or a trigger or constraint ignored the change" : "");
  if (may_repeat) {
    moat_builder_put_table(builder, " AND (SELECT count(*) FROM ");
    builder->conditions = 0;
    put_key_conditions(builder, key);
    g_string_append(builder->sql, ") = 1");
  }
  return true;
}

/* In RETURNING, SQLite 3.40 turns the integers of a bare column into doubles if the table's first
 * column is REAL. An expression keeps them. */
static bool may_round(const moat_table *table) {
  return table->partial || table->columns.items[0].type == MOAT_TYPE_REAL;
}

static void put_sqlite_returned(moat_builder *builder, const char *before,
                                const moat_column *column) {
  bool guarded = column->type != MOAT_TYPE_REAL && may_round(builder->table);
  g_string_append(builder->sql, before);
  moat_builder_put_name(builder, guarded ? "+" : "", column->name);
  moat_builder_put_name(builder, " AS ", column->name);
}

/* A full-text table that keeps its own text. Other modules may be unable to give a row back. */
static bool keeps_content(const moat_builder *builder) {
  const char *name = moat_arena_printf(builder->schema.arena, "%s_content", builder->table->name);
  const moat_table *content =
      moat_catalog_table(builder->schema.catalog, builder->table->database, name);
  return content && content->kind == MOAT_TABLE_SHADOW;
}

/* SQLite's RETURNING knows nothing of what a trigger does to the row or a module stores. */
static bool needs_reading_back(const moat_builder *builder) {
  const moat_table *table = builder->table;
  if (builder->schema.dialect->engine != MOAT_ENGINE_SQLITE || table->columns.count == 0) {
    return false;
  }
  return table->kind == MOAT_TABLE_VIRTUAL ? keeps_content(builder)
                                           : table->triggers.count > 0 || may_round(table);
}

/* Ends the change, and starts a SELECT that gives nothing if SQLite skipped the row. */
static void start_reading_back(moat_builder *builder) {
  moat_builder_next(builder);
  moat_builder_put_outputs(builder, "SELECT ", moat_builder_put_output);
  moat_builder_put_table(builder, " FROM ");
  moat_builder_start_condition(builder);
  g_string_append(builder->sql, "changes() = 1");
}

/* Has the call give the row, which has `key` but for the parts of it that are `assigned`. */
static bool put_changed_row(moat_builder *builder, field_list *key, const field_list *assigned) {
  MOAT_EACH (part, *key) {
    MOAT_EACH (given, *assigned) {
      if (given->column == part->column || (given->column->automatic && part->column->automatic)) {
        part->node = given->node;
      }
    }
  }
  if (needs_reading_back(builder) && key->count > 0 && !holds_null(key)) {
    start_reading_back(builder);
    return put_key_conditions(builder, key);
  }
  if (moat_gate_engine(builder->call->gate)->has_returning &&
      builder->table->kind != MOAT_TABLE_VIRTUAL) {
    bool sqlite = builder->schema.dialect->engine == MOAT_ENGINE_SQLITE;
    moat_builder_put_outputs(builder, " RETURNING ",
                             sqlite ? put_sqlite_returned : moat_builder_put_output);
  }
  return true;
}

static bool put_created_row(moat_builder *builder, const field_list *assigned) {
  if (needs_reading_back(builder) && builder->rowid.name) {
    start_reading_back(builder);
    moat_builder_put_name(builder, " AND last_insert_rowid() = ", builder->rowid.name);
    return true;
  }
  field_list key = {0};
  MOAT_EACH (name, builder->table->key) {
    *MOAT_PUSH(builder->schema.arena, key) =
        (field){moat_catalog_column(builder->schema.catalog, builder->table, *name)};
  }
  return put_changed_row(builder, &key, assigned);
}

static moat_request change_request(const moat_arguments *arguments) {
  return (moat_request){.dry_run = moat_arguments_flag(arguments, MOAT_ARG_DRY_RUN)};
}

bool moat_rows_create(moat_builder *builder, const moat_arguments *arguments) {
  const cJSON *data = arguments->given[MOAT_ARG_DATA];
  field_list fields = {0};
  if (!check_changeable(builder) ||
      !read_fields(builder, data ? data : arguments->given[MOAT_ARG_VALUES], &fields)) {
    return false;
  }
  if (fields.count == 0 && builder->schema.dialect->engine == MOAT_ENGINE_CLICKHOUSE) {
    return moat_fail(builder->error, "give a value for one column at least.");
  }
  moat_builder_put_table(builder, "INSERT INTO ");
  MOAT_EACH (given, fields) {
    moat_builder_put_name(builder, given == fields.items ? " (" : ", ", given->column->name);
  }
  MOAT_EACH (given, fields) {
    if (!put_assigned(builder, given == fields.items ? ") VALUES (" : ", ", given)) {
      return false;
    }
  }
  g_string_append(builder->sql, fields.count > 0 ? ")" : " DEFAULT VALUES");
  return put_created_row(builder, &fields) && moat_builder_run(builder, change_request(arguments));
}

bool moat_rows_update(moat_builder *builder, const moat_arguments *arguments) {
  moat_request request = change_request(arguments);
  field_list fields = {0};
  if (!check_changeable(builder) ||
      !read_fields(builder, arguments->given[MOAT_ARG_DATA], &fields)) {
    return false;
  }
  if (fields.count == 0) {
    return moat_fail(builder->error, "\"data\" is empty. Give the columns to change.");
  }
  moat_builder_put_table(builder, "UPDATE ");
  MOAT_EACH (given, fields) {
    moat_builder_put_name(builder, given == fields.items ? " SET " : ", ", given->column->name);
    if (!put_assigned(builder, " = ", given)) {
      return false;
    }
  }
  field_list key = {0};
  return read_key(builder, arguments, &key) && put_key(builder, &key, &request) &&
         put_changed_row(builder, &key, &fields) && moat_builder_run(builder, request);
}

bool moat_rows_delete(moat_builder *builder, const moat_arguments *arguments) {
  moat_request request = change_request(arguments);
  field_list key = {0};
  moat_builder_put_table(builder, "DELETE FROM ");
  return check_changeable(builder) && read_key(builder, arguments, &key) &&
         put_key(builder, &key, &request) && moat_builder_run(builder, request);
}
