/* Statements that change the schema. */
#include "sql/postgres/walk.h"

#include <string.h>

#define RELATION_KINDS \
  "OBJECT_TABLE", "OBJECT_VIEW", "OBJECT_MATVIEW", "OBJECT_INDEX", "OBJECT_SEQUENCE"
#define MEMBER_KINDS "OBJECT_COLUMN", "OBJECT_TABCONSTRAINT", "OBJECT_TRIGGER"

static bool is_one_of(const cJSON *node, const char *key, const char *const *values) {
  const char *value = moat_json_get_string(node, key);
  return value && moat_pg_listed(values, value);
}

/* Refuses `verb` for the kind of object, or the action, that the enumerator in `key` names. */
static void forbid_variant(moat_pg_walk *w, const char *verb, const cJSON *node, const char *key) {
  const char *value = moat_json_get_string(node, key);
  const char *variant = value && strchr(value, '_') ? strchr(value, '_') + 1 : "unknown";
  moat_pg_forbid(w, moat_arena_printf(w->facts->arena, "%s of this kind (%s)", verb, variant),
                 NULL);
}

static void forbid_concurrently(moat_pg_walk *w, const cJSON *node) {
  if (moat_pg_flag(node, "concurrent")) {
    moat_pg_forbid(w, "CONCURRENTLY, which cannot be rolled back", "Leave that word out.");
  }
}

static moat_pg_range new_name(moat_pg_walk *w, const char *schema, const char *name) {
  moat_pg_range range = {.alias = name, .database = schema, .name = name ? name : ""};
  range.database = !schema && w->names ? w->names->home : schema;
  w->facts->changes_schema = true;
  moat_pg_touch(w, &range, MOAT_ACTION_CREATE, NULL);
  return range;
}

moat_pg_range moat_pg_create(moat_pg_walk *w, const cJSON *range_var) {
  if (moat_pg_has(range_var, "relpersistence", "t")) {
    moat_pg_forbid(w, "TEMP objects, which would outlast the call unseen",
                   "Use a CTE or an ordinary table.");
  }
  return new_name(w, moat_json_get_string(range_var, "schemaname"),
                  moat_json_get_string(range_var, "relname"));
}

static moat_pg_level level_of(moat_pg_walk *w, moat_pg_range range) {
  moat_pg_ranges *ranges = MOAT_NEW(w->facts->arena, moat_pg_ranges);
  *MOAT_PUSH(w->facts->arena, *ranges) = range;
  return (moat_pg_level){NULL, ranges};
}

static moat_pg_range alter(moat_pg_walk *w, const cJSON *range_var) {
  moat_pg_range range = moat_pg_resolve_range(w, range_var);
  moat_pg_touch(w, &range, MOAT_ACTION_ALTER, NULL);
  return range;
}

/* A table that gains or loses a parent or a child shows its rows under another name. */
static void relate(moat_pg_walk *w, const cJSON *range_var) {
  moat_pg_range range = alter(w, range_var);
  moat_pg_touch_all(w, &range, MOAT_ACTION_READ);
}

void moat_pg_visit_constraint(moat_pg_walk *w, const moat_pg_level *level, const cJSON *node) {
  for (const char *const *key = MOAT_PG_LIST("keys", "including", "fk_attrs"); *key; key++) {
    MOAT_PG_EACH (name, node, *key) {
      moat_pg_read_column(w, level, moat_pg_string(name));
    }
  }
  if (moat_json_get(node, "pktable")) {
    moat_pg_range parent = moat_pg_resolve_range(w, moat_json_get(node, "pktable"));
    moat_pg_touch(w, &parent, MOAT_ACTION_READ, NULL);
    MOAT_PG_EACH (name, node, "pk_attrs") {
      moat_pg_touch(w, &parent, MOAT_ACTION_READ, moat_pg_string(name));
    }
    if (parent.table && !moat_json_get(node, "pk_attrs")) {
      MOAT_EACH (name, parent.table->key) {
        moat_pg_touch(w, &parent, MOAT_ACTION_READ, *name);
      }
    }
  }
  MOAT_PG_EACH (pair, node, "exclusions") {
    const cJSON *element = moat_pg_first(moat_json_get(pair, "List"), "items");
    const cJSON *names =
        moat_json_get(moat_json_get(element ? element->next : NULL, "List"), "items");
    moat_pg_mention_name(w,
                         (moat_pg_mention){MOAT_PG_OPERATOR, .name = moat_pg_name_part(names, 0)});
  }
  moat_pg_walk_rest(w, level, node, MOAT_PG_LIST("pktable"));
}

void moat_pg_visit_like(moat_pg_walk *w, const moat_pg_level *level, const cJSON *node) {
  (void)level;
  moat_pg_range model = moat_pg_resolve_range(w, moat_json_get(node, "relation"));
  moat_pg_touch_all(w, &model, MOAT_ACTION_READ);
}

static void create_table(moat_pg_walk *w, const cJSON *node) {
  const moat_pg_level level = level_of(w, moat_pg_create(w, moat_json_get(node, "relation")));
  MOAT_PG_EACH (parent, node, "inhRelations") {
    relate(w, moat_json_get(parent, "RangeVar"));
  }
  moat_pg_walk_rest(w, &level, node, MOAT_PG_LIST("relation", "inhRelations"));
}

static void create_table_as(moat_pg_walk *w, const cJSON *node) {
  moat_pg_create(w, moat_json_get(moat_json_get(node, "into"), "rel"));
  moat_pg_walk_statement(w, moat_json_get(node, "query"));
}

static void create_view(moat_pg_walk *w, const cJSON *node) {
  if (moat_pg_flag(node, "replace")) {
    moat_pg_raise(w, MOAT_CLASS_DESTRUCTIVE, "OR REPLACE discards the view's old definition");
  }
  moat_pg_create(w, moat_json_get(node, "view"));
  moat_pg_walk_member(w, NULL, node, "query");
}

static void create_index(moat_pg_walk *w, const cJSON *node) {
  forbid_concurrently(w, node);
  const moat_pg_level level = level_of(w, alter(w, moat_json_get(node, "relation")));
  moat_pg_walk_rest(w, &level, node, MOAT_PG_LIST("relation"));
}

static void create_trigger(moat_pg_walk *w, const cJSON *node) {
  moat_pg_range table = alter(w, moat_json_get(node, "relation"));
  moat_pg_touch_all(w, &table, MOAT_ACTION_READ);
  if (moat_json_get(node, "constrrel")) {
    alter(w, moat_json_get(node, "constrrel"));
  }
  moat_pg_walk_rest(w, NULL, node, MOAT_PG_LIST("relation", "constrrel"));
}

/* OWNED BY ties a sequence to a table. */
static void walk_sequence_options(moat_pg_walk *w, const cJSON *node) {
  MOAT_PG_EACH (item, node, "options") {
    const cJSON *arg = moat_json_get(moat_json_get(item, "DefElem"), "arg");
    const cJSON *names = moat_json_get(moat_json_get(arg, "List"), "items");
    if (moat_pg_name_part(names, 1)) {
      moat_pg_range owner =
          moat_pg_resolve(w, moat_pg_name_part(names, 2), moat_pg_name_part(names, 1));
      moat_pg_touch(w, &owner, MOAT_ACTION_ALTER, moat_pg_name_part(names, 0));
    }
  }
}

static void create_sequence(moat_pg_walk *w, const cJSON *node) {
  moat_pg_create(w, moat_json_get(node, "sequence"));
  walk_sequence_options(w, node);
}

static void alter_sequence(moat_pg_walk *w, const cJSON *node) {
  alter(w, moat_json_get(node, "sequence"));
  walk_sequence_options(w, node);
}

static void touch_schema(moat_pg_walk *w, moat_action action, const char *name) {
  moat_pg_access(w->facts, (moat_access){.action = action, .database = name});
}

static void create_schema(moat_pg_walk *w, const cJSON *node) {
  if (moat_json_get(node, "authrole") || moat_json_get(node, "schemaElts")) {
    moat_pg_forbid(w, "CREATE SCHEMA with an owner or with contents", "Give its name alone.");
  }
  touch_schema(w, MOAT_ACTION_CREATE, moat_json_get_string(node, "schemaname"));
}

/* An enum, a domain or a composite type. The scope rules take its name for a table's. */
static void create_type(moat_pg_walk *w, const cJSON *node) {
  const cJSON *names = moat_json_get(node, "domainname");
  names = names ? names : moat_json_get(node, "typeName");
  if (names) {
    new_name(w, moat_pg_name_part(names, 1), moat_pg_name_part(names, 0));
  } else {
    moat_pg_create(w, moat_json_get(node, "typevar"));
  }
  moat_pg_walk_rest(w, NULL, node, MOAT_PG_LIST("typevar"));
}

static void touch_type(moat_pg_walk *w, moat_action action, const cJSON *names) {
  const char *name = moat_pg_name_part(names, 0);
  moat_pg_range type = {.database = moat_pg_name_part(names, 1), .name = name ? name : ""};
  for (size_t i = 0; w->names && !type.database && i < w->names->path.count; i++) {
    const char *schema = w->names->path.items[i];
    if (g_hash_table_contains(w->names->types, moat_pg_key(w->facts->arena, schema, type.name))) {
      type.database = schema;
    }
  }
  moat_pg_touch(w, &type, action, NULL);
}

static void alter_enum(moat_pg_walk *w, const cJSON *node) {
  if (moat_json_get(node, "oldVal")) {
    moat_pg_forbid(w, "RENAME VALUE, which changes rows uncounted",
                   "Add the new value, and UPDATE the rows.");
  }
  touch_type(w, MOAT_ACTION_ALTER, moat_json_get(node, "typeName"));
}

/* Reports an access to the object that DROP or COMMENT names. False for another kind of object. */
static bool touch_object(moat_pg_walk *w, moat_action action, const cJSON *node, const char *kind,
                         const cJSON *object) {
  const cJSON *names = moat_json_get(moat_json_get(object, "List"), "items");
  bool member = is_one_of(node, kind, MOAT_PG_LIST(MEMBER_KINDS));
  if (member || is_one_of(node, kind, MOAT_PG_LIST(RELATION_KINDS))) {
    moat_pg_range range =
        moat_pg_resolve(w, moat_pg_name_part(names, member + 1), moat_pg_name_part(names, member));
    bool column = moat_pg_has(node, kind, "OBJECT_COLUMN");
    if (action == MOAT_ACTION_DROP && !member) {
      moat_pg_touch_all(w, &range, action);
    } else {
      moat_pg_touch(w, &range, MOAT_ACTION_ALTER, column ? moat_pg_name_part(names, 0) : NULL);
    }
  } else if (is_one_of(node, kind, MOAT_PG_LIST("OBJECT_TYPE", "OBJECT_DOMAIN"))) {
    touch_type(w, action, moat_json_get(moat_json_get(object, "TypeName"), "names"));
  } else if (moat_pg_has(node, kind, "OBJECT_SCHEMA")) {
    touch_schema(w, action, moat_pg_string(object));
  } else {
    return false;
  }
  return true;
}

static void drop(moat_pg_walk *w, const cJSON *node) {
  forbid_concurrently(w, node);
  w->outline->discards = true;
  MOAT_PG_EACH (object, node, "objects") {
    if (!touch_object(w, MOAT_ACTION_DROP, node, "removeType", object)) {
      forbid_variant(w, "a DROP", node, "removeType");
    }
  }
}

static void comment(moat_pg_walk *w, const cJSON *node) {
  if (!touch_object(w, MOAT_ACTION_ALTER, node, "objtype", moat_json_get(node, "object"))) {
    forbid_variant(w, "a COMMENT", node, "objtype");
  }
}

/* Gives a relation another schema or another name. */
static void move_relation(moat_pg_walk *w, const cJSON *node, const char *schema,
                          const char *name) {
  moat_pg_range range = moat_pg_resolve_range(w, moat_json_get(node, "relation"));
  moat_pg_touch_all(w, &range, MOAT_ACTION_DROP);
  if (!range.part) {
    new_name(w, schema ? schema : range.database, name ? name : range.name);
  }
}

static void rename_object(moat_pg_walk *w, const cJSON *node) {
  const char *from = moat_json_get_string(node, "subname");
  const char *to = moat_json_get_string(node, "newname");
  if (is_one_of(node, "renameType", MOAT_PG_LIST(RELATION_KINDS))) {
    move_relation(w, node, NULL, to);
  } else if (is_one_of(node, "renameType", MOAT_PG_LIST(MEMBER_KINDS))) {
    moat_pg_range range = alter(w, moat_json_get(node, "relation"));
    if (moat_pg_has(node, "renameType", "OBJECT_COLUMN")) {
      moat_pg_touch(w, &range, MOAT_ACTION_DROP, from);
      moat_pg_touch(w, &range, MOAT_ACTION_CREATE, to);
    }
  } else if (moat_pg_has(node, "renameType", "OBJECT_SCHEMA")) {
    touch_schema(w, MOAT_ACTION_DROP, from);
    touch_schema(w, MOAT_ACTION_CREATE, to);
  } else {
    forbid_variant(w, "a RENAME", node, "renameType");
  }
}

static void set_schema(moat_pg_walk *w, const cJSON *node) {
  if (is_one_of(node, "objectType", MOAT_PG_LIST(RELATION_KINDS))) {
    move_relation(w, node, moat_json_get_string(node, "newschema"), NULL);
  } else {
    forbid_variant(w, "a SET SCHEMA", node, "objectType");
  }
}

static const char *const adding_actions[] = {
    "AT_AddColumn",  "AT_AddConstraint", "AT_ValidateConstraint", "AT_AlterConstraint",
    "AT_SetNotNull", "AT_AddIdentity",   "AT_SetStatistics",      "AT_SetOptions",
    "AT_SetStorage", "AT_ResetOptions",  "AT_SetCompression",     "AT_SetLogged",
    "AT_ClusterOn",  "AT_AddInherit",    "AT_AttachPartition",    NULL};
static const char *const removing_actions[] = {
    "AT_DropColumn",    "AT_AlterColumnType", "AT_DropConstraint",
    "AT_DropNotNull",   "AT_DropExpression",  "AT_DropIdentity",
    "AT_SetIdentity",   "AT_ColumnDefault",   "AT_SetUnLogged",
    "AT_SetRelOptions", "AT_ResetRelOptions", "AT_DropCluster",
    "AT_DropInherit",   "AT_DetachPartition", NULL};

static void walk_alteration(moat_pg_walk *w, const moat_pg_level *level, const cJSON *command) {
  const moat_pg_range *table = level->ranges->items;
  const cJSON *definition = moat_json_get(command, "def");
  const cJSON *partition = moat_json_get(definition, "PartitionCmd");
  const cJSON *relative =
      partition ? moat_json_get(partition, "name") : moat_json_get(definition, "RangeVar");
  bool sets_default = definition && moat_pg_has(command, "subtype", "AT_ColumnDefault");
  if (is_one_of(command, "subtype", removing_actions) && !sets_default) {
    moat_pg_raise(w, MOAT_CLASS_DESTRUCTIVE, "this ALTER removes, converts or loosens something");
  } else if (!is_one_of(command, "subtype", adding_actions) && !sets_default) {
    forbid_variant(w, "an ALTER", command, "subtype");
  }
  w->outline->discards |=
      is_one_of(command, "subtype", MOAT_PG_LIST("AT_DropColumn", "AT_AlterColumnType")) ||
      moat_pg_has(command, "behavior", "DROP_CASCADE");
  if (!is_one_of(command, "subtype", MOAT_PG_LIST("AT_DropConstraint", "AT_Validate*"))) {
    moat_pg_touch(w, table, MOAT_ACTION_ALTER, moat_json_get_string(command, "name"));
  }
  if (moat_pg_has(command, "subtype", "AT_AddColumn")) {
    moat_pg_touch(w, table, MOAT_ACTION_CREATE,
                  moat_json_get_string(moat_json_get(definition, "ColumnDef"), "colname"));
  }
  if (relative) {
    forbid_concurrently(w, partition);
    relate(w, relative);
    moat_pg_touch_all(w, table, MOAT_ACTION_READ);
    moat_pg_walk_member(w, level, partition, "bound");
  } else {
    moat_pg_walk_any(w, level, definition);
  }
}

static void alter_table(moat_pg_walk *w, const cJSON *node) {
  if (!is_one_of(node, "objtype", MOAT_PG_LIST(RELATION_KINDS))) {
    forbid_variant(w, "an ALTER", node, "objtype");
  }
  w->outline->rewrites = true;
  const moat_pg_level level = level_of(w, alter(w, moat_json_get(node, "relation")));
  MOAT_PG_EACH (item, node, "cmds") {
    walk_alteration(w, &level, moat_json_get(item, "AlterTableCmd"));
  }
}

static void analyze(moat_pg_walk *w, const cJSON *node) {
  if (moat_pg_flag(node, "is_vacuumcmd")) {
    moat_pg_forbid(w, "VACUUM, which cannot be rolled back", NULL);
  }
  if (!moat_pg_first(node, "rels")) {
    touch_schema(w, MOAT_ACTION_ALTER, NULL);
  }
  MOAT_PG_EACH (item, node, "rels") {
    const cJSON *target = moat_json_get(item, "VacuumRelation");
    moat_pg_range table = alter(w, moat_json_get(target, "relation"));
    MOAT_PG_EACH (column, target, "va_cols") {
      moat_pg_touch(w, &table, MOAT_ACTION_READ, moat_pg_string(column));
    }
  }
}

static void reindex(moat_pg_walk *w, const cJSON *node) {
  if (!moat_json_get(node, "relation") || moat_json_get(node, "params")) {
    moat_pg_forbid(w, "this REINDEX", "Name one table or index, with no options.");
  }
  alter(w, moat_json_get(node, "relation"));
}

static void refresh(moat_pg_walk *w, const cJSON *node) {
  moat_pg_range view = moat_pg_resolve_range(w, moat_json_get(node, "relation"));
  moat_pg_touch(w, &view, MOAT_ACTION_DELETE, NULL);
  w->outline->discards = !moat_pg_flag(node, "concurrent");
}

static const struct {
  const char *type;
  void (*walk)(moat_pg_walk *w, const cJSON *node);
  moat_class class;
  const char *why;
} definitions[] = {
    {"CreateStmt", create_table, MOAT_CLASS_WRITE, "CREATE TABLE adds to the schema"},
    {"CreateTableAsStmt", create_table_as, MOAT_CLASS_WRITE, "CREATE … AS stores rows"},
    {"ViewStmt", create_view, MOAT_CLASS_WRITE, "CREATE VIEW adds to the schema"},
    {"IndexStmt", create_index, MOAT_CLASS_WRITE, "CREATE INDEX adds to the schema"},
    {"CreateSeqStmt", create_sequence, MOAT_CLASS_WRITE, "CREATE SEQUENCE adds to the schema"},
    {"CreateSchemaStmt", create_schema, MOAT_CLASS_WRITE, "CREATE SCHEMA adds a schema"},
    {"CreateEnumStmt", create_type, MOAT_CLASS_WRITE, "CREATE TYPE adds to the schema"},
    {"CompositeTypeStmt", create_type, MOAT_CLASS_WRITE, "CREATE TYPE adds to the schema"},
    {"CreateDomainStmt", create_type, MOAT_CLASS_WRITE, "CREATE DOMAIN adds to the schema"},
    {"AlterEnumStmt", alter_enum, MOAT_CLASS_WRITE, "ALTER TYPE adds a value"},
    {"AlterTableStmt", alter_table, MOAT_CLASS_WRITE, "ALTER adds to the schema"},
    {"CommentStmt", comment, MOAT_CLASS_WRITE, "COMMENT changes the schema's notes"},
    {"VacuumStmt", analyze, MOAT_CLASS_WRITE, "ANALYZE stores statistics"},
    {"ReindexStmt", reindex, MOAT_CLASS_WRITE, "REINDEX rebuilds an index"},
    {"CreateTrigStmt", create_trigger, MOAT_CLASS_DESTRUCTIVE, "a trigger changes later writes"},
    {"AlterSeqStmt", alter_sequence, MOAT_CLASS_DESTRUCTIVE, "ALTER SEQUENCE can reuse numbers"},
    {"RefreshMatViewStmt", refresh, MOAT_CLASS_DESTRUCTIVE, "REFRESH discards the stored rows"},
    {"DropStmt", drop, MOAT_CLASS_DESTRUCTIVE, "DROP removes part of the schema"},
    {"RenameStmt", rename_object, MOAT_CLASS_DESTRUCTIVE, "RENAME breaks what uses the old name"},
    {"AlterObjectSchemaStmt", set_schema, MOAT_CLASS_DESTRUCTIVE,
     "SET SCHEMA breaks what uses the old name"},
};

bool moat_pg_walk_definition(moat_pg_walk *w, const char *type, const cJSON *node) {
  for (size_t i = 0; i < G_N_ELEMENTS(definitions); i++) {
    if (strcmp(definitions[i].type, type) == 0) {
      w->facts->changes_schema = true;
      moat_pg_raise(w, definitions[i].class, definitions[i].why);
      definitions[i].walk(w, node);
      return true;
    }
  }
  return false;
}
