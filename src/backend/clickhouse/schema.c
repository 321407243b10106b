/* The catalog, from the system tables. */
#include "backend/clickhouse/link.h"
#include "backend/clickhouse/types.h"
#include "base/text.h"
#include "sql/clickhouse/tokens.h"

#include <clickhouse.h>
#include <string.h>

#define SYSTEM_DATABASES "'system', 'information_schema', 'INFORMATION_SCHEMA'"

/* Times of change have whole seconds, so only the definitions themselves tell. */
static const char stamp_sql[] =
    "SELECT toString((sum(cityHash64(database, name, uuid, create_table_query)), "
    "(SELECT sum(cityHash64(name)) FROM system.databases))) AS stamp FROM system.tables "
    "WHERE database NOT IN (" SYSTEM_DATABASES ")";

static const char *keep(moat_catalog *catalog, const char *text) {
  return *text ? moat_arena_strdup(catalog->arena, text) : NULL;
}

static bool load_databases(moat_ch_link *link, moat_context *context) {
  moat_ch_rows rows = {0};
  /* An account with few grants is not shown the server's own, yet a rule may name them. */
  bool ok = moat_ch_select(link, context,
                           "SELECT DISTINCT arrayJoin([name, " SYSTEM_DATABASES
                           "]) AS n FROM system.databases ORDER BY n",
                           NULL, NULL, &rows);
  MOAT_EACH (row, rows) {
    moat_database *database = moat_catalog_add_database(link->catalog, (*row)[0]);
    database->searched = strcmp(database->name, link->profile.database) == 0;
    database->system = moat_ch_is_system_database(database->name);
  }
  return ok;
}

/* The plain columns in a list of expressions. */
static void read_key(moat_catalog *catalog, moat_arena *scratch, const char *list,
                     moat_names *names) {
  moat_ch_token *last = NULL;
  for (const moat_ch_token *at = moat_ch_tokenize(scratch, list, &last); at < last; at++) {
    if ((at->type == CH_ID || at->type == CH_QUOTED) && at->depth == 0 &&
        (at[-1].type == CH_COMMA || at[-1].type == MOAT_CH_END) &&
        (at[1].type == CH_COMMA || at + 1 == last)) {
      *MOAT_PUSH(catalog->arena, *names) = moat_ch_token_value(catalog->arena, at);
    }
  }
}

static moat_table_kind kind_of(const moat_table *table) {
  return moat_ch_is_system_database(table->database)               ? MOAT_TABLE_SYSTEM
         : moat_ch_listed(".inner* .tmp.inner*", table->name)      ? MOAT_TABLE_SHADOW
         : moat_ch_listed("MaterializedView", table->module)       ? MOAT_TABLE_MATERIALIZED_VIEW
         : moat_ch_listed("*View Merge Dictionary", table->module) ? MOAT_TABLE_VIEW
                                                                   : MOAT_TABLE_PLAIN;
}

static bool load_tables(moat_ch_link *link, moat_context *context) {
  moat_catalog *catalog = link->catalog;
  moat_ch_rows rows = {0};
  bool ok = moat_ch_select(link, context,
                           "SELECT database, name, engine, create_table_query, comment, "
                           "sorting_key FROM system.tables WHERE position(name, '\\0') = 0 "
                           "ORDER BY database, name",
                           NULL, NULL, &rows);
  MOAT_EACH (entry, rows) {
    const char **row = *entry;
    if (moat_catalog_database(catalog, row[0])) {
      moat_table *table = moat_catalog_add_table(catalog, row[0], row[1]);
      table->module = moat_arena_strdup(catalog->arena, row[2]);
      table->kind = kind_of(table);
      table->sql = keep(catalog, row[3]);
      table->comment = keep(catalog, row[4]);
      read_key(catalog, context->arena, row[5], &table->key);
    }
  }
  return ok;
}

static void add_column(moat_catalog *catalog, moat_table *table, const char **row,
                       GHashTable *types) {
  moat_column *column = MOAT_PUSH(catalog->arena, table->columns);
  column->name = moat_arena_strdup(catalog->arena, row[2]);
  column->declared_type = moat_arena_strdup(catalog->arena, row[3]);
  moat_ch_type *type = g_hash_table_lookup(types, row[3]);
  if (!type) {
    type = MOAT_NEW(catalog->arena, moat_ch_type);
    *type = moat_ch_type_parse(catalog->arena, row[3]);
    g_hash_table_insert(types, (char *)row[3], type);
  }
  column->type = moat_ch_type_for_arguments(type);
  column->not_null = !type->nullable;
  column->enum_values = type->enum_values;
  column->generated = moat_ch_listed("MATERIALIZED ALIAS", row[4]);
  column->implicit = column->generated || moat_ch_listed("EPHEMERAL", row[4]);
  column->default_sql = keep(catalog, row[5]);
  column->comment = keep(catalog, row[6]);
}

static bool load_columns(moat_ch_link *link, moat_context *context) {
  moat_ch_rows rows = {0};
  GHashTable *types = moat_text_table(context->arena);
  bool ok = moat_ch_select(link, context,
                           "SELECT database, table, name, type, default_kind, default_expression, "
                           "comment FROM system.columns WHERE position(table, '\\0') = 0 "
                           "ORDER BY database, table, position",
                           NULL, NULL, &rows);
  MOAT_EACH (row, rows) {
    moat_table *table = moat_catalog_table(link->catalog, (*row)[0], (*row)[1]);
    if (table) {
      add_column(link->catalog, table, *row, types);
    }
  }
  return ok;
}

/* Reading these takes a grant that the account may lack. */
static bool load_indexes(moat_ch_link *link, moat_context *context) {
  moat_catalog *catalog = link->catalog;
  moat_ch_rows rows = {0};
  if (!moat_ch_select(link, context,
                      "SELECT database, table, name, expr, type_full "
                      "FROM system.data_skipping_indices",
                      NULL, NULL, &rows) &&
      strstr(context->error.message, "(ACCESS_DENIED)")) {
    moat_error_clear(&context->error);
  }
  MOAT_EACH (entry, rows) {
    const char **row = *entry;
    moat_table *table = moat_catalog_table(catalog, row[0], row[1]);
    if (table) {
      moat_index *index = MOAT_PUSH(catalog->arena, table->indexes);
      index->name = moat_arena_strdup(catalog->arena, row[2]);
      read_key(catalog, context->arena, row[3], &index->columns);
      if (index->columns.count == 0) {
        *MOAT_PUSH(catalog->arena, index->columns) = NULL;
      }
    }
  }
  return context->error.kind == MOAT_ERROR_NONE;
}

static bool reject_column_rules(const moat_ch_link *link, moat_error *error) {
  const char *rule = moat_scope_column_rule(link->base.scope, link->catalog);
  if (!rule) {
    return true;
  }
  GString *grant = moat_arena_string(error->arena);
  MOAT_EACH (entry, link->catalog->tables) {
    const moat_table *table = *entry;
    GString *shown = moat_arena_string(error->arena);
    bool hides = false;
    MOAT_EACH (column, table->columns) {
      if (moat_scope_hides_column(link->base.scope, table->database, table->name, column->name)) {
        hides = true;
      } else {
        moat_clickhouse_dialect.put_name(g_string_append(shown, shown->len ? ", " : ""),
                                         column->name);
      }
    }
    if (hides && shown->len > 0 && grant->len == 0 && table->kind != MOAT_TABLE_SYSTEM) {
      g_string_printf(grant, "GRANT SELECT(%s) ON ", shown->str);
      moat_clickhouse_dialect.put_name(grant, table->database);
      moat_clickhouse_dialect.put_name(g_string_append_c(grant, '.'), table->name);
    }
  }
  GString *visible = moat_arena_string(error->arena);
  moat_text_put_visible(visible, grant->str, grant->len);
  return moat_fail(error,
                   "--hide %s names a column, which only ClickHouse itself can keep hidden. Drop "
                   "the rule, and use an account whose only right to that table is: %s TO account",
                   moat_text_shown(error->arena, rule),
                   grant->len ? visible->str : "GRANT SELECT(column, …) ON database.table");
}

static bool load(moat_ch_link *link, moat_context *context, const char *stamp) {
  moat_catalog *old = link->catalog;
  /* The old one goes last, so that the new one never has its address. */
  link->catalog = moat_catalog_new(false);
  link->catalog_stamp = NULL;
  moat_catalog_free(old);
  if (!load_databases(link, context) || !load_tables(link, context) ||
      !load_columns(link, context) || !load_indexes(link, context)) {
    return false;
  }
  moat_catalog_seal(link->catalog);
  if (!reject_column_rules(link, &context->error) || !moat_ch_trace_lineage(link, context)) {
    return false;
  }
  link->catalog_stamp = moat_arena_strdup(link->catalog->arena, stamp);
  return true;
}

const moat_catalog *moat_ch_catalog(moat_backend *backend, moat_context *context) {
  moat_ch_link *link = (moat_ch_link *)backend;
  /* The gate also asks after a failure, for a hint. */
  moat_context own = *context;
  moat_error_clear(&own.error);
  moat_ch_rows rows = {0};
  if (!link->catalog_is_new && moat_ch_select(link, &own, stamp_sql, NULL, NULL, &rows)) {
    const char *stamp = rows.count > 0 ? rows.items[0][0] : "";
    link->catalog_is_new = g_strcmp0(stamp, link->catalog_stamp) == 0 || load(link, &own, stamp);
  }
  if (context->error.kind == MOAT_ERROR_NONE) {
    context->error = own.error;
  }
  return link->catalog_is_new ? link->catalog : NULL;
}
