/* Questions to the server about a few names, which need no new catalog. */
#include "backend/clickhouse/encode.h"
#include "backend/clickhouse/link.h"
#include "base/text.h"

#include <string.h>

enum { MAX_RECHECKED = 64 };

typedef struct {
  size_t count;
  moat_source names[MAX_RECHECKED];
} name_set;

/* False if there are too many. */
static bool add_name(name_set *set, const char *database, const char *table) {
  for (size_t i = 0; i < set->count; i++) {
    if (strcmp(set->names[i].table, table) == 0 && strcmp(set->names[i].database, database) == 0) {
      return true;
    }
  }
  if (set->count == MAX_RECHECKED) {
    return false;
  }
  set->names[set->count++] = (moat_source){database, table};
  return true;
}

/* False unless the definitions of these names alone decide what the read reaches. */
static bool gather_names(const moat_ch_link *link, const moat_ch_tree *tree, name_set *set) {
  MOAT_EACH (reference, tree->references) {
    const moat_access *access = &reference->access;
    const char *database = access->database ? access->database : link->database;
    if (reference->form == MOAT_CH_CTE || !access->table || moat_ch_is_system_database(database)) {
      continue;
    }
    if (reference->form == MOAT_CH_PATTERN ||
        (reference->form == MOAT_CH_TABLE &&
         !moat_catalog_table(link->catalog, database, access->table)) ||
        !add_name(set, database, access->table)) {
      return false;
    }
  }
  bool ok = true;
  for (size_t i = 0; ok && i < set->count; i++) {
    const moat_table *table =
        moat_catalog_table(link->catalog, set->names[i].database, set->names[i].table);
    ok = !g_hash_table_contains(link->open_ended, table);
    for (size_t j = 0; ok && table && j < table->sources.count; j++) {
      const moat_source *source = &table->sources.items[j];
      ok = source->table && add_name(set, source->database, source->table);
    }
  }
  return ok;
}

static void put_item(GString *list, const char *text) {
  moat_ch_put_escaped(g_string_append(list, list->len > 0 ? ", '" : "'"), text, strlen(text));
  g_string_append_c(list, '\'');
}

static bool is_unchanged(const moat_catalog *catalog, const moat_source *name,
                         const moat_ch_rows *rows) {
  const moat_table *table = moat_catalog_table(catalog, name->database, name->table);
  MOAT_EACH (row, *rows) {
    if (strcmp((*row)[0], name->database) == 0 && strcmp((*row)[1], name->table) == 0) {
      return table && g_strcmp0(table->sql, (*row)[2]) == 0;
    }
  }
  return !table;
}

bool moat_ch_recheck_tables(moat_ch_link *link, moat_context *context, const moat_ch_tree *tree) {
  name_set set = {0};
  if (link->catalog_is_new || !link->catalog_stamp || !gather_names(link, tree, &set)) {
    return true;
  }
  GString *databases = moat_arena_string(context->arena);
  GString *tables = moat_arena_string(context->arena);
  for (size_t i = 0; i < set.count; i++) {
    put_item(databases, set.names[i].database);
    put_item(tables, set.names[i].table);
  }
  const char *sql = moat_arena_printf(context->arena,
                                      "SELECT database, name, create_table_query FROM "
                                      "system.tables WHERE database IN (%s) AND name IN (%s)",
                                      databases->str, tables->str);
  moat_ch_rows rows = {0};
  bool ok = set.count == 0 || moat_ch_select(link, context, sql, NULL, NULL, &rows);
  link->catalog_is_new = ok;
  for (size_t i = 0; i < set.count; i++) {
    link->catalog_is_new &= is_unchanged(link->catalog, &set.names[i], &rows);
  }
  return ok;
}

static bool load_file_databases(moat_ch_link *link, moat_context *context) {
  moat_ch_profile *profile = &link->profile;
  moat_ch_rows rows = {0};
  if (!moat_ch_select(link, context,
                      "SELECT name FROM system.databases "
                      "WHERE engine IN ('Overlay', 'Filesystem', 'S3', 'HDFS', 'URL')",
                      NULL, NULL, &rows)) {
    return false;
  }
  profile->file_databases = moat_text_table(profile->arena);
  MOAT_EACH (row, rows) {
    g_hash_table_insert(profile->file_databases, moat_arena_strdup(profile->arena, (*row)[0]),
                        moat_text_table(profile->arena));
  }
  return true;
}

/* A file exists as a table, but is not listed as one. */
bool moat_ch_is_file(moat_ch_link *link, moat_context *context, const char *database,
                     const char *table, bool *answer) {
  moat_ch_profile *profile = &link->profile;
  *answer = false;
  if (!profile->file_databases && !load_file_databases(link, context)) {
    return false;
  }
  GHashTable *listed = g_hash_table_lookup(profile->file_databases, database);
  if (!listed || g_hash_table_contains(listed, table)) {
    return true;
  }
  GString *sql = g_string_append(moat_arena_string(context->arena), "EXISTS TABLE ");
  moat_clickhouse_dialect.put_name(sql, database);
  moat_clickhouse_dialect.put_name(g_string_append_c(sql, '.'), table);
  moat_ch_rows exists = {0};
  moat_ch_rows rows = {0};
  bool ok = moat_ch_collect(link, context, &(moat_ch_query){sql->str, sql->len}, &exists);
  if (!ok || (exists.count == 1 && strcmp(exists.items[0][0], "0") == 0)) {
    return ok;
  }
  ok = moat_ch_select(
      link, context,
      "SELECT name FROM system.tables WHERE database = {a:String} AND name = {b:String}", database,
      table, &rows);
  *answer = rows.count == 0;
  if (!*answer) {
    g_hash_table_add(listed, moat_arena_strdup(profile->arena, table));
  }
  return ok;
}

bool moat_ch_match_tables(moat_ch_link *link, moat_context *context,
                          const moat_ch_reference *pattern, const char *home, moat_ch_rows *rows) {
  /* The server matches, since no other engine reads every pattern as it does. */
  const char *sql = moat_arena_printf(
      context->arena,
      "SELECT database, name FROM system.tables WHERE %s AND match(name, {b:String})",
      pattern->database_is_pattern ? "match(database, {a:String})" : "database = {a:String}");
  return moat_ch_select(link, context, sql,
                        pattern->access.database ? pattern->access.database : home,
                        pattern->access.table, rows);
}
