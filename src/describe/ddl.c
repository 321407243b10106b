/* A table's CREATE statements: the engine's own text, or else what the catalog tells. */
#include "describe/describe.h"

#include <string.h>

static void put_names(GString *out, const moat_schema *schema, const char *before,
                      const moat_names *names) {
  g_string_append(out, before);
  MOAT_EACH (name, *names) {
    g_string_append(out, name == names->items ? " (" : ", ");
    moat_describe_put_name(out, schema, *name);
  }
  g_string_append(out, names->count > 0 ? ")" : "");
}

static void start_item(GString *out) {
  g_string_append(out, out->str[out->len - 1] == '(' ? "\n  " : ",\n  ");
}

/* SQLite reports a default without the brackets that an expression needs. */
static void put_default(GString *out, const char *sql) {
  bool simple = !strpbrk(sql, " (+*/|");
  g_string_append_printf(out, simple ? " DEFAULT %s" : " DEFAULT (%s)", sql);
}

static void put_column(GString *out, const moat_schema *schema, const moat_column *column) {
  moat_describe_put_name(out, schema, column->name);
  g_string_append_printf(out, "%s%s", *column->declared_type ? " " : "", column->declared_type);
  g_string_append(out, column->not_null ? " NOT NULL" : "");
  bool identity =
      column->automatic && !column->default_sql && schema->dialect->engine == MOAT_ENGINE_POSTGRES;
  if (identity) {
    g_string_append_printf(out, " GENERATED %s AS IDENTITY",
                           column->generated ? "ALWAYS" : "BY DEFAULT");
  } else if (column->generated && column->default_sql) {
    g_string_append_printf(out, " GENERATED ALWAYS AS (%s) STORED", column->default_sql);
  } else if (column->generated) {
    g_string_append(out, " /* generated */");
  } else if (column->default_sql) {
    put_default(out, column->default_sql);
  }
}

/* Whether a UNIQUE constraint made the index. */
static bool is_constraint(const moat_table *table, const moat_index *index) {
  bool is_key = index->columns.count == table->key.count;
  for (size_t i = 0; i < index->columns.count; i++) {
    if (!index->columns.items[i]) {
      return false;
    }
    is_key = is_key && strcmp(index->columns.items[i], table->key.items[i]) == 0;
  }
  return index->unique && !index->sql && !is_key;
}

static void put_foreign_key(GString *out, const moat_schema *schema, const moat_foreign_key *key) {
  put_names(out, schema, "FOREIGN KEY", &key->columns);
  g_string_append(out, " REFERENCES ");
  if (key->parent_database && schema->dialect->engine != MOAT_ENGINE_SQLITE) {
    moat_describe_put_table(
        out, schema, &(moat_table){.database = key->parent_database, .name = key->parent_table});
  } else {
    moat_describe_put_name(out, schema, key->parent_table);
  }
  put_names(out, schema, "", &key->parent_columns);
  if (key->on_delete) {
    g_string_append_printf(out, " ON DELETE %s", key->on_delete);
  }
  if (key->on_update) {
    g_string_append_printf(out, " ON UPDATE %s", key->on_update);
  }
}

static void put_constraints(GString *out, const moat_schema *schema, const moat_table *table) {
  if (table->key.count > 0) {
    start_item(out);
    put_names(out, schema, "PRIMARY KEY", &table->key);
  }
  MOAT_EACH (index, table->indexes) {
    if (is_constraint(table, index)) {
      start_item(out);
      put_names(out, schema, "UNIQUE", &index->columns);
    }
  }
  MOAT_EACH (key, table->foreign_keys) {
    start_item(out);
    put_foreign_key(out, schema, key);
  }
}

static void put_from_catalog(GString *out, const moat_schema *schema, const moat_table *table) {
  g_string_append(out, moat_describe_is_view(table) ? "CREATE VIEW " : "CREATE TABLE ");
  moat_describe_put_table(out, schema, table);
  g_string_append(out, " (");
  MOAT_EACH (column, table->columns) {
    if (!column->implicit) {
      start_item(out);
      put_column(out, schema, column);
    }
  }
  put_constraints(out, schema, table);
  g_string_append(out, "\n)");
}

static void put_statement(GString *out, const char *sql) {
  if (sql) {
    const char *last_line = strrchr(out->str, '\n');
    bool in_comment = strstr(last_line ? last_line : out->str, "--") != NULL;
    g_string_append(out, in_comment ? "\n;\n" : g_str_has_suffix(out->str, ";") ? "\n" : ";\n");
    g_string_append(out, sql);
  }
}

void moat_describe_put_ddl(GString *out, const moat_schema *schema, const moat_table *table) {
  if (table->sql) {
    g_string_append(out, table->sql);
  } else {
    put_from_catalog(out, schema, table);
  }
  MOAT_EACH (index, table->indexes) {
    put_statement(out, index->sql);
  }
  MOAT_EACH (trigger, table->triggers) {
    put_statement(out, trigger->sql);
  }
}
