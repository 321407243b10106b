/* Loading the schema, and finding things in it. */
#include "backend/postgres/schema.h"

#include "base/text.h"

#include <string.h>

#define LOCK_NOT_AVAILABLE "55P03"

/* Each change to a catalog row gives it a new xmin, and an age is the cheapest way to sum those.
 * Other sessions' temporary tables are left out. */
/* clang-format off */
#define DIGEST "concat(count(*), ' ', sum(age(xmin)) - count(*) * age('3'::xid)::int8) FROM ("
#define USER_ROWS(table, key) "SELECT xmin FROM pg_catalog." table " WHERE " key " >= 16384"
#define AND_ROWS(table, key) " UNION ALL " USER_ROWS(table, key)
#define LASTING(key) " AND " key " NOT IN (SELECT oid FROM temp)"

static const char *const fingerprint_sql[] = {
    [MOAT_PG_OBJECTS] =
        "SELECT current_schemas(false)::text || (SELECT string_agg(xmin::text, ' ' ORDER BY oid)"
        " FROM pg_catalog.pg_namespace WHERE nspname NOT LIKE 'pg\\_%') || " DIGEST
        USER_ROWS("pg_class", "oid") " AND relkind NOT IN ('i', 't') AND relpersistence <> 't'"
        AND_ROWS("pg_type", "oid") " AND typrelid = 0 AND typelem = 0"
        AND_ROWS("pg_constraint", "contypid") AND_ROWS("pg_inherits", "inhrelid")
        AND_ROWS("pg_proc", "oid") AND_ROWS("pg_rewrite", "oid") AND_ROWS("pg_operator", "oid")
        AND_ROWS("pg_cast", "oid") ") AS rows",
    [MOAT_PG_DETAILS] =
        "WITH temp AS (SELECT oid FROM pg_catalog.pg_class"
        "  WHERE relpersistence = 't') SELECT " DIGEST
        USER_ROWS("pg_class", "oid") " AND relkind = 'i' AND relpersistence <> 't'"
        AND_ROWS("pg_attribute", "attrelid") " AND attnum > 0" LASTING("attrelid")
        AND_ROWS("pg_attrdef", "adrelid") LASTING("adrelid")
        AND_ROWS("pg_constraint", "conrelid") LASTING("conrelid")
        AND_ROWS("pg_description", "objoid") AND_ROWS("pg_trigger", "oid")
        AND_ROWS("pg_enum", "oid") AND_ROWS("pg_auth_members", "member") ") AS rows",
};
/* clang-format on */

bool moat_pg_fingerprint(moat_pg_link *link, moat_pg_depth depth, const char **fingerprints) {
  moat_pg_results results;
  g_assert(depth < MOAT_PG_DEPTHS);
  for (size_t i = 0; i <= depth; i++) {
    moat_pg_queue_often(link, fingerprint_sql[i], NULL);
  }
  bool taken = moat_pg_flush(link, &results, NULL);
  for (size_t i = 0; taken && i <= depth; i++) {
    fingerprints[i] = moat_pg_text(results.items[i], 0, 0);
  }
  return taken;
}

const char *moat_pg_load_text(const moat_pg_loader *loader, int field) {
  return moat_arena_strdup(loader->arena, moat_pg_text(loader->result, loader->row, field));
}

int64_t moat_pg_load_number(const moat_pg_loader *loader, int field) {
  return moat_pg_number(loader->result, loader->row, field);
}

bool moat_pg_load_truth(const moat_pg_loader *loader, int field) {
  return moat_pg_truth(loader->result, loader->row, field);
}

char moat_pg_load_letter(const moat_pg_loader *loader, int field) {
  return moat_pq.PQgetvalue(loader->result, loader->row, field)[0];
}

moat_pg_object *moat_pg_load_reference(const moat_pg_loader *loader, moat_pg_class class,
                                       int field) {
  return moat_pg_by_oid(loader->schema, class, moat_pg_load_number(loader, field));
}

moat_pg_object *moat_pg_load_object(const moat_pg_loader *loader, moat_pg_class class) {
  moat_pg_schema *schema = loader->schema;
  moat_pg_object *object = MOAT_NEW(loader->arena, moat_pg_object);
  object->class = class;
  object->oid = (Oid)moat_pg_load_number(loader, 0);
  object->schema = moat_pg_load_text(loader, 1);
  object->name = moat_pg_load_text(loader, 2);
  object->namesake = g_hash_table_lookup(schema->by_name[class], object->name);
  g_hash_table_insert(schema->by_name[class], (char *)object->name, object);
  g_hash_table_insert(schema->by_oid[class], GUINT_TO_POINTER(object->oid), object);
  return object;
}

moat_pg_object *moat_pg_by_oid(const moat_pg_schema *schema, moat_pg_class class, int64_t oid) {
  return g_hash_table_lookup(schema->by_oid[class], GUINT_TO_POINTER((Oid)oid));
}

moat_pg_object *moat_pg_by_name(const moat_pg_schema *schema, moat_pg_class class, const char *home,
                                const char *name) {
  moat_pg_object *object = g_hash_table_lookup(schema->by_name[class], name);
  while (object && home && strcmp(object->schema, home) != 0) {
    object = object->namesake;
  }
  return object;
}

const moat_pg_object *moat_pg_base_type(const moat_pg_schema *schema, int64_t oid) {
  const moat_pg_object *type = moat_pg_by_oid(schema, MOAT_PG_DATA_TYPE, oid);
  return type && type->type.base ? moat_pg_base_type(schema, type->type.base) : type;
}

const char *moat_pg_column_name(const moat_pg_object *relation, int64_t number) {
  const moat_names *names = &relation->relation.column_names;
  return number > 0 && (size_t)number <= names->count ? names->items[number - 1] : NULL;
}

void moat_pg_relatives(moat_arena *arena, const moat_pg_object *relation, bool ancestors,
                       moat_pg_objects *found) {
  const moat_pg_objects *next =
      ancestors ? &relation->relation.parents : &relation->relation.children;
  MOAT_EACH (relative, *next) {
    *MOAT_PUSH(arena, *found) = *relative;
    moat_pg_relatives(arena, *relative, ancestors, found);
  }
}

/* Rows come in the order of the search path, with pg_catalog first unless the path places it. */
static void read_namespace(const moat_pg_loader *loader) {
  moat_pg_schema *schema = loader->schema;
  moat_database *database =
      moat_catalog_add_database(schema->catalog, moat_pg_load_text(loader, 0));
  database->system = moat_pg_is_system_schema(database->name);
  database->searched = moat_pg_load_truth(loader, 1);
  if (database->searched) {
    *MOAT_PUSH(loader->arena, schema->names.path) = database->name;
  }
  if (moat_pg_load_truth(loader, 2)) {
    const char *quoted = moat_pg_quoted(loader->arena, NULL, database->name);
    schema->search_path =
        schema->names.home ? moat_arena_printf(loader->arena, "%s,%s", schema->search_path, quoted)
                           : quoted;
    schema->names.home = schema->names.home ? schema->names.home : database->name;
  }
}

static const moat_pg_part namespaces = {
    "SELECT nspname, nspname = ANY (current_schemas(true)), nspname = ANY (current_schemas(false))"
    " FROM pg_catalog.pg_namespace WHERE nspname !~ '^pg_(toast|temp)'"
    " ORDER BY array_position(current_schemas(true), nspname), nspname",
    read_namespace};

/* Each part refers only to those before it. */
static const moat_pg_part *const parts[] = {
    &namespaces,         &moat_pg_types,       &moat_pg_labels,  &moat_pg_relations,
    &moat_pg_columns,    &moat_pg_constraints, &moat_pg_indexes, &moat_pg_triggers,
    &moat_pg_functions,  &moat_pg_parts,       &moat_pg_family,  &moat_pg_edges,
    &moat_pg_conversions};

/* The savepoint undoes the settings, releases the locks, and survives a failure. */
static bool fetch(moat_pg_link *link, bool deparse, moat_pg_results *results) {
  moat_pg_queue(link, "SAVEPOINT schema", NULL);
  moat_pg_queue(link, "SET LOCAL search_path TO DEFAULT", NULL);
  moat_pg_queue(link, "SET LOCAL jit TO off", NULL);
  moat_pg_queue(link, "SET LOCAL lock_timeout TO 200", NULL);
  for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
    moat_pg_queue(link, parts[i]->sql,
                  parts[i]->deparses ? MOAT_PG_LIST(deparse ? "true" : "false") : NULL);
    if (parts[i] == &namespaces) {
      moat_pg_queue(link, "SET LOCAL search_path TO pg_catalog", NULL);
    }
  }
  moat_error before = link->context->error;
  bool fetched = moat_pg_flush(link, results, NULL);
  bool locked = strcmp(link->state, LOCK_NOT_AVAILABLE) == 0 && deparse;
  if (!fetched && !locked) {
    return false;
  }
  link->context->error = before;
  moat_pg_queue(link, "ROLLBACK TO schema", NULL);
  moat_pg_queue(link, "RELEASE schema", NULL);
  return moat_pg_flush(link, NULL, NULL);
}

static moat_pg_schema *new_schema(void) {
  moat_catalog *catalog = moat_catalog_new(false);
  moat_arena *arena = catalog->arena;
  moat_pg_schema *schema = MOAT_NEW(arena, moat_pg_schema);
  schema->catalog = catalog;
  schema->search_path = "";
  schema->names =
      (moat_pg_names){catalog, .parts = moat_text_table(arena), .types = moat_text_table(arena)};
  for (size_t i = 0; i < MOAT_PG_CLASSES; i++) {
    schema->by_oid[i] = moat_arena_table(arena, NULL, NULL);
    schema->by_name[i] = moat_text_table(arena);
  }
  return schema;
}

static moat_pg_schema *read_schema(const moat_pg_results *results, const moat_scope *scope) {
  moat_pg_schema *schema = new_schema();
  for (size_t i = 0; i < results->count; i++) {
    moat_pg_loader loader = {schema, schema->catalog->arena, results->items[i]};
    for (int rows = moat_pq.PQntuples(loader.result); loader.row < rows; loader.row++) {
      parts[i]->read(&loader);
    }
  }
  if (moat_scope_narrows(scope)) {
    moat_pg_inherit_hiding(schema, scope);
  }
  moat_catalog_seal(schema->catalog);
  return schema;
}

moat_pg_schema *moat_pg_schema_load(moat_pg_link *link, const moat_scope *scope) {
  /* A batch may load it many times, so the results do not wait for the end of the call. */
  moat_arena *call_arena = link->context->arena;
  link->context->arena = moat_arena_new();
  moat_pg_results results;
  bool fetched = fetch(link, true, &results);
  bool incomplete = fetched && results.count < G_N_ELEMENTS(parts);
  fetched = incomplete ? fetch(link, false, &results) : fetched;
  moat_pg_schema *schema = fetched ? read_schema(&results, scope) : NULL;
  if (schema) {
    schema->incomplete = incomplete;
  }
  moat_arena_free(link->context->arena);
  link->context->arena = call_arena;
  return schema;
}
