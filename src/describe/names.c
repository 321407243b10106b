#include "base/text.h"
#include "describe/describe.h"

#include <sqlite3.h>
#include <string.h>

bool moat_describe_is_listed(const moat_table *table) {
  return table->kind < MOAT_TABLE_SHADOW;
}

bool moat_describe_is_view(const moat_table *table) {
  return table->kind == MOAT_TABLE_VIEW || table->kind == MOAT_TABLE_MATERIALIZED_VIEW;
}

moat_column moat_describe_rowid(const moat_table *table) {
  return (moat_column){.name = table->rowid,
                       .declared_type = "INTEGER",
                       .type = MOAT_TYPE_INTEGER,
                       .automatic = true};
}

const char *moat_describe_kind(const moat_table *table) {
  static const char *const names[] = {
      [MOAT_TABLE_PLAIN] = "table",
      [MOAT_TABLE_VIEW] = "view",
      [MOAT_TABLE_MATERIALIZED_VIEW] = "materialized view",
      [MOAT_TABLE_VIRTUAL] = "virtual table",
      [MOAT_TABLE_SHADOW] = "shadow table",
      [MOAT_TABLE_SYSTEM] = "system table",
  };
  return names[table->kind];
}

const char *moat_describe_label(const moat_schema *schema, const moat_table *table) {
  return moat_catalog_label(schema->arena, schema->catalog, table->database, table->name);
}

const moat_table *moat_describe_parent(const moat_schema *schema, const moat_table *child,
                                       const moat_foreign_key *key) {
  const char *database = key->parent_database ? key->parent_database : child->database;
  return key->parent_columns.count == key->columns.count
             ? moat_catalog_table(schema->catalog, database, key->parent_table)
             : NULL;
}

const char *moat_describe_bare_name(moat_arena *arena, const char *typed) {
  char *name = g_strstrip(moat_arena_strdup(arena, typed));
  size_t length = strlen(name);
  char quote = (char)(name[0] == '[' ? ']' : name[0]);
  if (length < 2 || !strchr("\"`[", name[0]) || name[length - 1] != quote) {
    return name;
  }
  char *to = name;
  for (size_t at = 1; at < length - 1; at++) {
    *to++ = name[at];
    at += name[at] == quote && name[at + 1] == quote;
  }
  *to = '\0';
  return name;
}

/* SQLite's keywords cover most of the others'. A needless pair of quotes does no harm. */
static bool is_keyword(const char *name) {
  static const char *const more[] = {
      "analyse",   "any",       "array",   "asymmetric",   "authorization", "binary",
      "both",      "collation", "false",   "concurrently", "fetch",         "final",
      "freeze",    "global",    "grant",   "ilike",        "inf",           "interval",
      "lateral",   "leading",   "nan",     "localtime",    "only",          "localtimestamp",
      "overlaps",  "placing",   "similar", "session_user", "prewhere",      "some",
      "symmetric", "trailing",  "true",    "tablesample",  "user",          "variadic",
      "verbose",   "top",       "sample",  "system_user"};
  for (size_t i = 0; i < G_N_ELEMENTS(more); i++) {
    if (moat_name_equal(name, more[i])) {
      return true;
    }
  }
  return sqlite3_keyword_check(name, (int)strlen(name)) || g_str_has_prefix(name, "current_");
}

void moat_describe_put_name(GString *out, const moat_schema *schema, const char *name) {
  bool folds_case = schema->dialect->engine == MOAT_ENGINE_POSTGRES;
  const char *letters =
      folds_case ? G_CSET_a_2_z G_CSET_DIGITS "_" : G_CSET_a_2_z G_CSET_DIGITS "_" G_CSET_A_2_Z;
  if (*name && !g_ascii_isdigit(*name) && !name[strspn(name, letters)] && !is_keyword(name)) {
    g_string_append(out, name);
  } else {
    schema->dialect->put_name(out, name);
  }
}

void moat_describe_put_table(GString *out, const moat_schema *schema, const moat_table *table) {
  if (moat_describe_label(schema, table) != table->name) {
    moat_describe_put_name(out, schema, table->database);
    g_string_append_c(out, '.');
  }
  moat_describe_put_name(out, schema, table->name);
}
