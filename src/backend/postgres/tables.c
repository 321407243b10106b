/* The parts of the schema that the tools show. Another session may change it between two of these
 * queries, so a row that refers to something unknown is passed over. */
#include "backend/postgres/schema.h"
#include "backend/postgres/values.h"

#include <string.h>

/* The numbers of the columns that stored expressions read; 0 is the whole row. */
#define COLUMNS_IN(trees) \
  "ARRAY(SELECT substr(m[1], 11) FROM regexp_matches(" trees ", ':varattno [0-9]+', 'g') m)"

/* Appends the columns that a list of numbers in `field` names; NULL for 0. */
static void load_columns(const moat_pg_loader *loader, int field, const moat_pg_object *relation,
                         moat_names *names) {
  const char *at = moat_pq.PQgetvalue(loader->result, loader->row, field);
  while (*(at += strcspn(at, "-0123456789"))) {
    char *end = NULL;
    *MOAT_PUSH(loader->arena, *names) =
        moat_pg_column_name(relation, g_ascii_strtoll(at, &end, 10));
    at = end > at ? end : at + 1;
  }
}

static void load_sources(const moat_pg_loader *loader, int field, const moat_pg_object *relation,
                         moat_sources *sources) {
  moat_names names = {0};
  load_columns(loader, field, relation, &names);
  MOAT_EACH (name, names) {
    *MOAT_PUSH(loader->arena, *sources) =
        (moat_source){relation->schema, relation->name, *name, !*name};
  }
}

static moat_pg_object *load_table(const moat_pg_loader *loader, int field) {
  moat_pg_object *relation = moat_pg_load_reference(loader, MOAT_PG_RELATION, field);
  return relation && relation->relation.table ? relation : NULL;
}

static void read_type(const moat_pg_loader *loader) {
  moat_pg_object *object = moat_pg_load_object(loader, MOAT_PG_DATA_TYPE);
  object->type.base = (Oid)moat_pg_load_number(loader, 3);
  object->type.element = (Oid)moat_pg_load_number(loader, 4);
  object->type.relation = (Oid)moat_pg_load_number(loader, 5);
  object->type.category = moat_pg_load_letter(loader, 6);
  object->type.delimiter = moat_pg_load_letter(loader, 7);
  object->type.not_null = moat_pg_load_truth(loader, 8);
  g_hash_table_add(loader->schema->names.types,
                   (char *)moat_pg_key(loader->arena, object->schema, object->name));
}

const moat_pg_part moat_pg_types = {
    "SELECT t.oid, nspname, typname, typbasetype,"
    " CASE WHEN typoutput = 'array_out'::regproc THEN typelem END, typrelid, typcategory,"
    " typdelim, typnotnull"
    " FROM pg_type t JOIN pg_namespace n ON n.oid = typnamespace WHERE nspname !~ '^pg_t'",
    read_type};

static void read_label(const moat_pg_loader *loader) {
  moat_pg_object *object = moat_pg_load_reference(loader, MOAT_PG_DATA_TYPE, 0);
  if (object) {
    *MOAT_PUSH(loader->arena, object->type.labels) = moat_pg_load_text(loader, 1);
  }
}

const moat_pg_part moat_pg_labels = {
    "SELECT enumtypid, enumlabel FROM pg_enum ORDER BY enumtypid, enumsortorder", read_label};

static void read_relation(const moat_pg_loader *loader) {
  moat_pg_object *object = moat_pg_load_object(loader, MOAT_PG_RELATION);
  char kind = object->relation.kind = moat_pg_load_letter(loader, 3);
  object->relation.file = (Oid)moat_pg_load_number(loader, 4);
  object->relation.partition = moat_pg_load_truth(loader, 5);
  object->asks_role = moat_pg_load_truth(loader, 6);
  object->relation.row_type = (Oid)moat_pg_load_number(loader, 10);
  const moat_database *home = moat_catalog_database(loader->schema->catalog, object->schema);
  if (kind == 'c' || !home) {
    return;
  }
  moat_table *table = moat_catalog_add_table(loader->schema->catalog, home->name, object->name);
  object->relation.table = table;
  table->kind = home->system  ? MOAT_TABLE_SYSTEM
                : kind == 'v' ? MOAT_TABLE_VIEW
                : kind == 'm' ? MOAT_TABLE_MATERIALIZED_VIEW
                : kind == 'f' ? MOAT_TABLE_VIRTUAL
                              : MOAT_TABLE_PLAIN;
  table->module = kind == 'f' ? "foreign table" : NULL;
  table->comment = moat_pg_load_text(loader, 7);
  table->problem = moat_pg_load_text(loader, 8);
  table->sql = moat_pg_load_text(loader, 9);
}

/* clang-format off */
const moat_pg_part moat_pg_relations = {
    "SELECT c.oid, nspname, relname, relkind, relfilenode, relispartition,"
    " relrowsecurity OR relkind = 'f' OR (relkind = 'v' AND c.oid >= 16384 AND EXISTS (SELECT FROM"
    "  pg_rewrite WHERE ev_class = c.oid AND strpos(ev_action, '{SQLVALUEFUNCTION') > 0)),"
    " description,"
    " CASE WHEN NOT relispopulated THEN 'it has not been refreshed yet'"
    "  WHEN NOT (has_schema_privilege(n.oid, 'USAGE') AND"
    "   has_any_column_privilege(c.oid, 'SELECT, INSERT, UPDATE'))"
    "  THEN 'the database user has no privilege on it' END,"
    " CASE WHEN c.oid < 16384 OR NOT $1 THEN NULL"
    "  WHEN relkind IN ('v', 'm') THEN format(E'CREATE %sVIEW %s AS\\n%s',"
    "   CASE relkind WHEN 'm' THEN 'MATERIALIZED ' END, c.oid::regclass,"
    "   rtrim(pg_get_viewdef(c.oid, true), ';'))"
    "  WHEN relkind IN ('r', 'p') THEN format(E'CREATE %sTABLE %s (\\n  %s\\n)%s',"
    "   CASE relpersistence WHEN 'u' THEN 'UNLOGGED ' END, c.oid::regclass, array_to_string(ARRAY("
    "    SELECT concat(quote_ident(attname), ' ', format_type(atttypid, atttypmod),"
    "     CASE WHEN attidentity = 'a' THEN ' GENERATED ALWAYS AS IDENTITY'"
    "      WHEN attidentity = 'd' THEN ' GENERATED BY DEFAULT AS IDENTITY'"
    "      WHEN attgenerated <> '' THEN concat(' GENERATED ALWAYS AS (',"
    "       pg_get_expr(adbin, adrelid), ')', CASE attgenerated WHEN 's' THEN ' STORED' END)"
    "      ELSE ' DEFAULT ' || pg_get_expr(adbin, 0) END,"
    "  CASE WHEN attnotnull THEN ' NOT NULL' END)"
    "    FROM pg_attribute LEFT JOIN pg_attrdef ON adrelid = attrelid AND adnum = attnum"
    "    WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped ORDER BY attnum) || ARRAY("
    "    SELECT format('CONSTRAINT %I %s', conname, pg_get_constraintdef(k.oid, true))"
    "    FROM pg_constraint k WHERE conrelid = c.oid AND contype IN ('p', 'u', 'f', 'c', 'x')"
    "    ORDER BY contype <> 'p', conname), E',\\n  '),"
    "   CASE relkind WHEN 'p' THEN ' PARTITION BY ' || pg_get_partkeydef(c.oid) END) END, reltype"
    " FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace LEFT JOIN pg_description"
    "  ON objoid = c.oid AND objoid >= 16384 AND classoid = 'pg_class'::regclass AND objsubid = 0"
    " WHERE relkind IN ('r', 'p', 'v', 'm', 'f', 'c') AND relpersistence <> 't'"
    " ORDER BY nspname, relname",
    read_relation, .deparses = true};
/* clang-format on */

static void read_column(const moat_pg_loader *loader) {
  moat_pg_object *object = load_table(loader, 0);
  if (!object) {
    return;
  }
  const char *name = moat_pg_load_text(loader, 1);
  *MOAT_PUSH(loader->arena, object->relation.column_names) = name;
  if (!name) {
    return;
  }
  const moat_pg_object *declared = moat_pg_load_reference(loader, MOAT_PG_DATA_TYPE, 2);
  const moat_pg_object *type = moat_pg_base_type(loader->schema, moat_pg_load_number(loader, 2));
  moat_column *column = MOAT_PUSH(loader->arena, object->relation.table->columns);
  *column = (moat_column){
      .name = name,
      .declared_type = moat_pg_load_text(loader, 3),
      .type = moat_pg_type_of(type),
      .not_null = moat_pg_load_truth(loader, 4) || (declared && declared->type.not_null),
      .generated = moat_pg_load_truth(loader, 5),
      .default_sql = moat_pg_load_text(loader, 7),
      .comment = moat_pg_load_text(loader, 8),
      .enum_values = type ? type->type.labels : (moat_names){0},
  };
  column->automatic = moat_pg_load_truth(loader, 6) ||
                      (column->default_sql && g_str_has_prefix(column->default_sql, "nextval("));
}

const moat_pg_part moat_pg_columns = {
    "SELECT attrelid, CASE WHEN NOT attisdropped THEN attname END, atttypid,"
    " format_type(atttypid, atttypmod), attnotnull, attgenerated <> '' OR attidentity = 'a',"
    " attidentity <> '', CASE WHEN attgenerated = '' THEN pg_get_expr(adbin, 0) END, description"
    " FROM pg_attribute JOIN pg_class c ON c.oid = attrelid"
    " LEFT JOIN pg_attrdef ON adrelid = attrelid AND adnum = attnum LEFT JOIN pg_description"
    "  ON objoid = attrelid AND objoid >= 16384 AND classoid = 'pg_class'::regclass"
    "  AND objsubid = attnum"
    " WHERE attnum > 0 AND relkind IN ('r', 'p', 'v', 'm', 'f') ORDER BY attrelid, attnum",
    read_column};

static const char *action_name(char letter) {
  return letter == 'c'   ? "CASCADE"
         : letter == 'n' ? "SET NULL"
         : letter == 'd' ? "SET DEFAULT"
         : letter == 'r' ? "RESTRICT"
                         : NULL;
}

/* A primary key, a foreign key, or what a generated column is computed from. */
static void read_constraint(const moat_pg_loader *loader) {
  const moat_pg_object *object = load_table(loader, 0);
  const moat_pg_object *parent = load_table(loader, 3);
  moat_table *table = object ? object->relation.table : NULL;
  char kind = moat_pg_load_letter(loader, 1);
  if (table && kind == 'p') {
    load_columns(loader, 2, object, &table->key);
  } else if (table && kind == 'g') {
    const char *name = moat_pg_column_name(object, moat_pg_load_number(loader, 4));
    moat_column *column = name ? moat_catalog_column(loader->schema->catalog, table, name) : NULL;
    if (column) {
      load_sources(loader, 2, object, &column->sources);
    }
  } else if (table && parent) {
    moat_foreign_key *key = MOAT_PUSH(loader->arena, table->foreign_keys);
    *key = (moat_foreign_key){.parent_database = parent->schema,
                              .parent_table = parent->name,
                              .on_delete = action_name(moat_pg_load_letter(loader, 5)),
                              .on_update = action_name(moat_pg_load_letter(loader, 6))};
    load_columns(loader, 2, object, &key->columns);
    load_columns(loader, 4, parent, &key->parent_columns);
  }
}

/* clang-format off */
const moat_pg_part moat_pg_constraints = {
    "SELECT conrelid, contype, conkey::text, confrelid, confkey::text, confdeltype, confupdtype,"
    " conname FROM pg_constraint k WHERE conrelid >= 16384 AND (contype = 'p' OR contype = 'f'"
    "  AND NOT EXISTS (SELECT FROM pg_constraint p"
    "   WHERE p.oid = k.conparentid AND p.conrelid = k.conrelid))"
    " UNION ALL SELECT adrelid, 'g', " COLUMNS_IN("adbin") "::text, NULL, adnum::text, NULL, NULL,"
    " NULL FROM pg_attrdef WHERE strpos(adbin, '{VAR ') > 0 ORDER BY 1, 8",
    read_constraint};
/* clang-format on */

static void read_index(const moat_pg_loader *loader) {
  const moat_pg_object *object = load_table(loader, 0);
  if (object) {
    moat_index *index = MOAT_PUSH(loader->arena, object->relation.table->indexes);
    *index = (moat_index){.name = moat_pg_load_text(loader, 1),
                          .sql = moat_pg_load_text(loader, 2),
                          .unique = moat_pg_load_truth(loader, 3),
                          .partial = moat_pg_load_truth(loader, 4)};
    load_columns(loader, 5, object, &index->columns);
    load_sources(loader, 6, object, &index->sources);
  }
}

/* clang-format off */
const moat_pg_part moat_pg_indexes = {
    "SELECT indrelid, relname, CASE WHEN $1 AND NOT EXISTS (SELECT FROM pg_constraint WHERE"
    "  conrelid = indrelid AND conindid = indexrelid AND contype <> 'f')"
    "  THEN pg_get_indexdef(indexrelid) END,"
    " indisunique, indpred IS NOT NULL, indkey[:indnkeyatts - 1],"
    " indkey[indnkeyatts:]::text[] || " COLUMNS_IN("concat(indexprs, indpred)")
    " FROM pg_index JOIN pg_class c ON c.oid = indexrelid"
    " WHERE indrelid >= 16384 AND relnamespace <> 99 AND NOT indisprimary ORDER BY 1, 2",
    read_index, .deparses = true};
/* clang-format on */

static void read_trigger(const moat_pg_loader *loader) {
  const moat_pg_object *object = load_table(loader, 0);
  if (object) {
    *MOAT_PUSH(loader->arena, object->relation.table->triggers) =
        (moat_trigger){moat_pg_load_text(loader, 1), moat_pg_load_text(loader, 2)};
  }
}

const moat_pg_part moat_pg_triggers = {
    "SELECT tgrelid, tgname, CASE WHEN $1 THEN pg_get_triggerdef(oid, true) END"
    " FROM pg_trigger WHERE NOT tgisinternal ORDER BY 1, 2",
    read_trigger, .deparses = true};
