/* The walk of CREATE, ALTER, DROP, ANALYZE and REINDEX. */
#include "base/text.h"
#include "sql/sqlite/known.h"
#include "sql/sqlite/modules.h"

static const struct {
  moat_class class;
  const char *why;
} classes[] = {
    [MOAT_SQLITE_ANALYZE] = {MOAT_CLASS_WRITE, "ANALYZE writes statistics"},
    [MOAT_SQLITE_REINDEX] = {MOAT_CLASS_WRITE, "REINDEX rewrites indexes"},
    [MOAT_SQLITE_CREATE_TABLE] = {MOAT_CLASS_WRITE, "CREATE TABLE adds a table"},
    [MOAT_SQLITE_CREATE_TABLE_AS] = {MOAT_CLASS_WRITE, "CREATE TABLE adds a table"},
    [MOAT_SQLITE_CREATE_VIRTUAL_TABLE] = {MOAT_CLASS_WRITE, "CREATE VIRTUAL TABLE adds a table"},
    [MOAT_SQLITE_CREATE_INDEX] = {MOAT_CLASS_WRITE, "CREATE INDEX adds an index"},
    [MOAT_SQLITE_CREATE_VIEW] = {MOAT_CLASS_WRITE, "CREATE VIEW adds a view"},
    [MOAT_SQLITE_CREATE_TRIGGER] = {MOAT_CLASS_DESTRUCTIVE,
                                    "a trigger can make later writes remove data"},
    [MOAT_SQLITE_DROP_TABLE] = {MOAT_CLASS_DESTRUCTIVE, "DROP TABLE removes a table and its rows"},
    [MOAT_SQLITE_DROP_INDEX] = {MOAT_CLASS_DESTRUCTIVE, "DROP INDEX removes an index"},
    [MOAT_SQLITE_DROP_VIEW] = {MOAT_CLASS_DESTRUCTIVE, "DROP VIEW removes a view"},
    [MOAT_SQLITE_DROP_TRIGGER] = {MOAT_CLASS_DESTRUCTIVE, "DROP TRIGGER removes a trigger"},
    [MOAT_SQLITE_RENAME_TABLE] = {MOAT_CLASS_DESTRUCTIVE, "RENAME removes a table's old name"},
    [MOAT_SQLITE_RENAME_COLUMN] = {MOAT_CLASS_DESTRUCTIVE, "RENAME removes a column's old name"},
    [MOAT_SQLITE_ADD_COLUMN] = {MOAT_CLASS_WRITE, "ALTER TABLE adds a column"},
    [MOAT_SQLITE_DROP_COLUMN] = {MOAT_CLASS_DESTRUCTIVE, "DROP COLUMN removes a column's values"},
    [MOAT_SQLITE_ALTER_CONSTRAINT] = {MOAT_CLASS_WRITE, "ALTER TABLE adds a constraint"},
};

static void create_column(moat_walk *walk, const moat_relation *table, const char *name) {
  moat_walk_report(walk, (moat_access){MOAT_ACTION_CREATE, table->database, table->name, name});
}

static void walk_reference(moat_walk *walk, const moat_relation *child, const moat_node *node) {
  const moat_relation *parent =
      moat_walk_stored(walk, moat_walk_frame(walk, NULL), child->database, node->name);
  moat_walk_touch(walk, MOAT_ACTION_READ, parent, NULL);
  MOAT_EACH_CHILD (name, node->first) {
    moat_walk_touch(walk, MOAT_ACTION_READ, parent, name->name);
  }
  if (!node->first && parent->table && moat_walk_afford(walk, parent->table->key.count)) {
    MOAT_EACH (column, parent->table->key) {
      moat_walk_touch(walk, MOAT_ACTION_READ, parent, *column);
    }
  }
}

/* The columns and constraints under `parent`. `frame` holds their table. */
static void walk_definitions(moat_walk *walk, moat_frame *frame, const moat_node *parent) {
  MOAT_EACH_CHILD (node, parent) {
    if (node->kind == NODE_DEFINITION) {
      create_column(walk, frame->relations, node->name);
      if (!frame->relations->shape.open) {
        moat_walk_name_column(walk, &frame->relations->shape, node->name);
      }
      walk_definitions(walk, frame, node);
    } else if (node->kind == NODE_REFERENCES) {
      walk_reference(walk, frame->relations, node);
    } else {
      moat_walk_value(walk, frame, node);
    }
  }
}

/* Its columns are not those of a table that has the name already. */
static moat_frame *create_table(moat_walk *walk, const char *database, const char *name) {
  moat_frame *frame = moat_walk_frame(walk, NULL);
  moat_relation *table = moat_walk_target(walk, frame, database, name);
  table->table = NULL;
  table->shape.open = true;
  create_column(walk, table, NULL);
  return frame;
}

static void create_from_query(moat_walk *walk, const moat_relation *table,
                              const moat_node *statement) {
  moat_shape shape = {0};
  const moat_node *names = moat_node_child(statement, NODE_NAMES);
  moat_walk_query(walk, NULL, statement->last, names ? NULL : &shape);
  MOAT_EACH_CHILD (name, names) {
    create_column(walk, table, name->name);
  }
  MOAT_EACH (name, shape.names) {
    create_column(walk, table, *name);
  }
}

/* The table that a virtual table called `name` would keep that part of its data in, or NULL. */
static const moat_table *find_storage(const moat_walk *walk, const char *database, const char *name,
                                      const char *ending) {
  return moat_catalog_table(walk->catalog, database,
                            moat_arena_printf(walk->facts->arena, "%s_%s", name, ending));
}

/* A module takes any table with a name like its storage's for its own, and drops it with itself. */
static void claim_storage(moat_walk *walk, const char *database, const char *name,
                          const char *module) {
  if (!walk->catalog || moat_catalog_table(walk->catalog, database, name)) {
    return;
  }
  for (const char *const *ending = moat_module_shadows(moat_module_of(module)); *ending; ending++) {
    if (find_storage(walk, database, name, *ending)) {
      moat_facts_forbid(walk->facts, MOAT_RULE_SYSTEM_TABLE,
                        "a virtual table called %s would take over an existing table as its "
                        "storage. Choose another name.",
                        moat_text_shown(walk->facts->arena, name));
    }
  }
}

static void alter_in_step(moat_walk *walk, const moat_table *table) {
  moat_facts_access(walk->facts,
                    (moat_access){MOAT_ACTION_ALTER, table->database, table->name, .upkeep = true});
}

/* The storage of a virtual table is dropped and renamed with it. */
static void alter_storage(moat_walk *walk, const moat_table *table) {
  const char *const *ending = moat_module_shadows(moat_module_of(table->module));
  for (; *ending; ending++) {
    const moat_table *storage = find_storage(walk, table->database, table->name, *ending);
    if (storage && storage->kind == MOAT_TABLE_SHADOW) {
      alter_in_step(walk, storage);
    }
  }
}

static bool refers_to(const moat_foreign_key *key, const moat_table *parent, const char *column) {
  bool uses_column = !column;
  MOAT_EACH (name, key->parent_columns) {
    uses_column = uses_column || moat_name_equal(*name, column);
  }
  return uses_column && moat_name_equal(key->parent_database, parent->database) &&
         moat_name_equal(key->parent_table, parent->name);
}

/* A rename rewrites the definition of each table that refers to the old name. */
static void alter_children(moat_walk *walk, const moat_table *parent, const char *column) {
  MOAT_EACH (child, walk->catalog->tables) {
    MOAT_EACH (key, (*child)->foreign_keys) {
      if (refers_to(key, parent, column)) {
        alter_in_step(walk, *child);
      }
    }
  }
}

static void create_virtual_table(moat_walk *walk, const moat_node *module) {
  if (moat_module_of(module->name) == MODULE_OTHER) {
    moat_facts_forbid(walk->facts, MOAT_RULE_STATEMENT,
                      "the module %s may reach outside the database, so no mode allows it. Use "
                      "fts3, fts4, fts5, fts4aux, fts5vocab, rtree or geopoly.",
                      moat_text_shown(walk->facts->arena, module->name));
  }
  moat_walk_module(walk, module, NULL);
}

void moat_walk_index_body(moat_walk *walk, moat_frame *frame, const moat_node *statement) {
  MOAT_EACH_CHILD (key, moat_node_child(statement, NODE_ORDER)) {
    /* Here a string is the name of a column. */
    if (key->kind == NODE_LITERAL && key->name) {
      moat_walk_touch(walk, MOAT_ACTION_READ, frame->relations, key->name);
    }
    moat_walk_value(walk, frame, key);
  }
  moat_walk_value(walk, frame, moat_node_child(statement, NODE_WHERE));
}

void moat_walk_trigger_body(moat_walk *walk, const moat_node *statement) {
  static const char *const rows[] = {"old", "new"};
  moat_frame *frame = moat_walk_frame(walk, NULL);
  for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
    moat_relation *row = moat_walk_stored(walk, frame, NULL, statement->first->name);
    row->label = rows[i];
    row->needs_label = true;
  }
  MOAT_EACH_CHILD (name, moat_node_child(statement, NODE_NAMES)) {
    moat_walk_touch(walk, MOAT_ACTION_READ, frame->relations, name->name);
  }
  moat_walk_value(walk, frame, moat_node_child(statement, NODE_WHERE));
  MOAT_EACH_CHILD (step, statement->last) {
    moat_walk_step(walk, frame, step);
  }
}

static moat_frame *alter(moat_walk *walk, const char *database, const char *name) {
  moat_frame *frame = moat_walk_frame(walk, NULL);
  moat_walk_touch(walk, MOAT_ACTION_ALTER, moat_walk_target(walk, frame, database, name), NULL);
  return frame;
}

/* A new object goes into `main` unless it says otherwise, and sees only its own database. */
static const char *home_of(moat_walk *walk, const moat_node *statement) {
  const char *database = statement->database;
  if (statement->flags & FLAG_TEMPORARY || (database && moat_name_equal(database, "temp"))) {
    moat_facts_forbid(walk->facts, MOAT_RULE_STATEMENT,
                      "TEMP objects would outlive the call and could stand in for real tables, so "
                      "no mode allows them. Use WITH, or an ordinary table.");
  }
  const moat_database *known =
      walk->catalog ? moat_catalog_database(walk->catalog, database ? database : "main") : NULL;
  return known ? known->name : database;
}

static void walk_create(moat_walk *walk, const moat_node *statement) {
  const char *home = home_of(walk, statement);
  walk->home = statement->verb == MOAT_SQLITE_CREATE_TABLE_AS ? NULL : home;
  switch (statement->verb) {
  case MOAT_SQLITE_CREATE_TABLE:
    walk_definitions(walk, create_table(walk, home, statement->name), statement);
    break;
  case MOAT_SQLITE_CREATE_VIRTUAL_TABLE:
    create_table(walk, home, statement->name);
    claim_storage(walk, home, statement->name, statement->first->name);
    create_virtual_table(walk, statement->first);
    break;
  case MOAT_SQLITE_CREATE_INDEX:
    moat_walk_index_body(walk, alter(walk, home, statement->first->name), statement);
    break;
  case MOAT_SQLITE_CREATE_TRIGGER:
    alter(walk, home, statement->first->name);
    moat_walk_trigger_body(walk, statement);
    break;
  default:
    create_from_query(walk, create_table(walk, home, statement->name)->relations, statement);
  }
}

static void walk_alter(moat_walk *walk, const moat_node *statement) {
  moat_frame *frame = alter(walk, statement->database, statement->name);
  const moat_relation *table = frame->relations;
  switch (statement->verb) {
  case MOAT_SQLITE_RENAME_TABLE:
    moat_walk_touch_all(walk, MOAT_ACTION_DROP, table);
    create_table(walk, table->database, statement->label);
    if (table->table) {
      claim_storage(walk, table->database, statement->label, table->table->module);
      alter_storage(walk, table->table);
      alter_children(walk, table->table, NULL);
    }
    break;
  case MOAT_SQLITE_RENAME_COLUMN:
    moat_walk_touch(walk, MOAT_ACTION_DROP, table, statement->label);
    create_column(walk, table, statement->first->name);
    if (table->table) {
      alter_children(walk, table->table, statement->label);
    }
    break;
  case MOAT_SQLITE_DROP_COLUMN:
    moat_walk_touch(walk, MOAT_ACTION_DROP, table, statement->label);
    break;
  case MOAT_SQLITE_ADD_COLUMN:
    walk_definitions(walk, frame, statement);
    break;
  default:
    if (statement->flags & FLAG_REMOVES) {
      moat_facts_raise(walk->facts, MOAT_CLASS_DESTRUCTIVE, "ALTER TABLE drops a constraint");
    }
    /* The name of a constraint does not tell which columns it is on. */
    if (!statement->label && !statement->first) {
      moat_walk_touch_all(walk, MOAT_ACTION_READ, table);
    }
    moat_walk_touch(walk, MOAT_ACTION_READ, table, statement->label);
    walk_definitions(walk, frame, statement);
  }
}

static bool is_in(const moat_table *table, const char *database) {
  return !database || moat_name_equal(database, table->database);
}

/* Without the trigger, an index that it has filled would no longer be known to hold those values.
 */
static void drop_trigger(moat_walk *walk, const moat_trigger *trigger) {
  moat_facts_read_sources(walk->facts, &trigger->sources, "a trigger", false);
}

static void drop_table(moat_walk *walk, const moat_node *statement) {
  const moat_relation *target =
      moat_walk_target(walk, moat_walk_frame(walk, NULL), statement->database, statement->name);
  moat_walk_touch_all(walk, MOAT_ACTION_DROP, target);
  if (target->table) {
    alter_storage(walk, target->table);
    MOAT_EACH (trigger, target->table->triggers) {
      drop_trigger(walk, trigger);
    }
  }
}

/* Only the catalog knows the table of an index or a trigger. */
static void drop_attachment(moat_walk *walk, const moat_table *table, const moat_node *statement) {
  if (statement->verb == MOAT_SQLITE_DROP_INDEX) {
    if (moat_table_index(table, statement->name)) {
      moat_walk_read_index(walk, alter(walk, table->database, table->name)->relations,
                           statement->name);
    }
    return;
  }
  MOAT_EACH (trigger, table->triggers) {
    if (moat_name_equal(trigger->name, statement->name)) {
      alter(walk, table->database, table->name);
      drop_trigger(walk, trigger);
    }
  }
}

static void walk_drop(moat_walk *walk, const moat_node *statement) {
  if (statement->verb == MOAT_SQLITE_DROP_TABLE || statement->verb == MOAT_SQLITE_DROP_VIEW) {
    drop_table(walk, statement);
  } else if (walk->catalog) {
    walk->through = statement->name;
    MOAT_EACH (table, walk->catalog->tables) {
      if (is_in(*table, statement->database)) {
        drop_attachment(walk, *table, statement);
      }
    }
  }
}

/* Whether any table is the one named, or has the index named. A NULL `name` takes them all. */
static bool maintain(moat_walk *walk, const char *database, const char *name) {
  bool found = false;
  MOAT_EACH (entry, walk->catalog->tables) {
    const moat_table *table = *entry;
    if (is_in(table, database) &&
        (name ? moat_name_equal(table->name, name) || moat_table_index(table, name)
              : table->kind == MOAT_TABLE_PLAIN)) {
      walk->through = !name                                ? "the whole database"
                      : moat_name_equal(table->name, name) ? NULL
                                                           : name;
      moat_walk_report(walk, (moat_access){MOAT_ACTION_ALTER, table->database, table->name});
      found = true;
    }
  }
  return found;
}

/* A lone name may also be a database for ANALYZE, and a collation for REINDEX. Those come first. */
static void walk_maintenance(moat_walk *walk, const moat_node *statement) {
  const char *name = statement->name;
  bool analyze = statement->verb == MOAT_SQLITE_ANALYZE;
  bool lone = name && !statement->database;
  if (walk->catalog && lone && analyze && moat_catalog_database(walk->catalog, name)) {
    maintain(walk, name, NULL);
  } else if (walk->catalog && lone && !analyze && moat_known_index_group(name)) {
    maintain(walk, NULL, NULL);
  } else if (!(walk->catalog && maintain(walk, statement->database, name)) && name) {
    moat_walk_report(walk, (moat_access){MOAT_ACTION_ALTER, statement->database, name});
  }
}

void moat_walk_schema_change(moat_walk *walk, const moat_node *statement) {
  moat_facts_raise(walk->facts, classes[statement->verb].class, classes[statement->verb].why);
  if (statement->verb <= MOAT_SQLITE_REINDEX) {
    walk_maintenance(walk, statement);
  } else if (statement->verb <= MOAT_SQLITE_CREATE_TRIGGER) {
    walk_create(walk, statement);
  } else if (statement->verb <= MOAT_SQLITE_DROP_TRIGGER) {
    walk_drop(walk, statement);
  } else {
    walk_alter(walk, statement);
  }
}
