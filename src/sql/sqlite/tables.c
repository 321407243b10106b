/* What the name of a table stands for: a stored table, one of SQLite's own, or a pragma. */
#include "base/text.h"
#include "sql/sqlite/known.h"
#include "sql/sqlite/walk.h"

static const char pragma_prefix[] = "pragma_";

static const moat_table *find_table(const moat_walk *walk, const char *database, const char *name) {
  return walk->catalog ? moat_catalog_table(walk->catalog, database ? database : walk->home, name)
                       : NULL;
}

moat_relation *moat_walk_stored(moat_walk *walk, moat_frame *frame, const char *database,
                                const char *name) {
  const moat_table *table = find_table(walk, database, name);
  moat_relation *relation = moat_walk_relation(walk, frame, name);
  relation->table = table;
  relation->database = table ? table->database : database ? database : walk->home;
  relation->name = table ? table->name : name;
  relation->shape.open = !table || table->columns.count == 0;
  return relation;
}

moat_relation *moat_walk_target(moat_walk *walk, moat_frame *frame, const char *database,
                                const char *name) {
  moat_relation *relation = moat_walk_stored(walk, frame, database, name);
  moat_arena *arena = walk->facts->arena;
  const moat_table *table = relation->table;
  if (moat_known_reserved(name)) {
    moat_facts_forbid(walk->facts, MOAT_RULE_SYSTEM_TABLE,
                      "%s is a name of SQLite's own, and no mode changes those tables. Change "
                      "the schema with CREATE, ALTER or DROP.",
                      moat_text_shown(arena, name));
  } else if (table && table->kind == MOAT_TABLE_SHADOW) {
    moat_facts_forbid(walk->facts, MOAT_RULE_SYSTEM_TABLE,
                      "%s is the storage of a virtual table, and no mode changes it directly. "
                      "Change the virtual table itself.",
                      moat_text_shown(arena, name));
  }
  return relation;
}

const moat_index *moat_table_index(const moat_table *table, const char *name) {
  MOAT_EACH (index, table->indexes) {
    if (moat_name_equal(index->name, name)) {
      return index;
    }
  }
  return NULL;
}

void moat_walk_read_index(moat_walk *walk, const moat_relation *relation, const char *name) {
  const moat_table *table = relation->table;
  const moat_index *index =
      table && moat_walk_afford(walk, table->indexes.count) ? moat_table_index(table, name) : NULL;
  if (index) {
    MOAT_EACH (column, index->columns) {
      moat_walk_touch(walk, MOAT_ACTION_READ, relation, *column);
    }
    MOAT_EACH (source, index->sources) {
      moat_walk_touch(walk, MOAT_ACTION_READ, relation, source->column);
    }
  }
}

static void describe(moat_walk *walk, const char *database, const char *table) {
  moat_walk_report(walk, (moat_access){MOAT_ACTION_DESCRIBE, database, table});
}

/* Any table of that name, or with an index of that name: a pragma looks in every database. */
static bool describe_in_catalog(moat_walk *walk, const char *database, const char *name,
                                bool by_index) {
  bool found = false;
  MOAT_EACH (entry, walk->catalog->tables) {
    const moat_table *table = *entry;
    if ((!database || moat_name_equal(database, table->database)) &&
        (moat_name_equal(name, table->name) || (by_index && moat_table_index(table, name)))) {
      const char *through = moat_name_equal(name, table->name) ? NULL : name;
      moat_facts_access(walk->facts, (moat_access){MOAT_ACTION_DESCRIBE, table->database,
                                                   table->name, .through = through});
      found = true;
    }
  }
  return found;
}

/* `subject` is NULL if there is no argument, or if only running the statement would tell. */
static void describe_by_pragma(moat_walk *walk, moat_pragma_kind kind, const char *database,
                               const char *subject) {
  if (kind == PRAGMA_SETTING) {
    return;
  }
  if (kind < PRAGMA_OF_TABLE || !subject || moat_known_reserved(subject) ||
      (walk->catalog && !moat_walk_afford(walk, walk->catalog->tables.count))) {
    describe(walk, NULL, NULL);
  } else if (!walk->catalog ||
             !describe_in_catalog(walk, database, subject, kind == PRAGMA_OF_INDEX)) {
    describe(walk, database, subject);
  }
}

void moat_walk_pragma(moat_walk *walk, const moat_node *pragma) {
  const moat_node *argument = pragma->first;
  if (moat_sqlite_pragma_describes(pragma->name, argument != NULL)) {
    describe_by_pragma(walk, moat_known_pragma(pragma->name), pragma->database,
                       argument ? argument->name : NULL);
    return;
  }
  moat_facts_forbid(walk->facts, MOAT_RULE_STATEMENT,
                    "PRAGMA %s%s can change the database or the connection, so no mode allows it. "
                    "Only pragmas that describe, such as table_info(name), are run.",
                    moat_text_shown(walk->facts->arena, pragma->name),
                    argument ? " with a value" : "");
}

static const char *string_literal(const moat_node *node) {
  return node && node->kind == NODE_LITERAL ? node->name : NULL;
}

/* A table can take the name of a table function, so without a catalog only arguments, or a name
 * that no owner would choose, show that the function is meant. */
static bool read_pragma_function(moat_walk *walk, const moat_node *node, bool surely) {
  if (g_ascii_strncasecmp(node->name, pragma_prefix, sizeof pragma_prefix - 1) != 0) {
    return false;
  }
  moat_pragma_kind kind = moat_known_pragma(node->name + sizeof pragma_prefix - 1);
  if (kind == PRAGMA_UNKNOWN && !surely) {
    return false;
  }
  if (kind <= PRAGMA_ACTS) {
    moat_facts_call(walk->facts, node->name, MOAT_FUNCTION_FORBIDDEN);
    return true;
  }
  const moat_node *arguments = moat_node_child(node, NODE_ARGUMENTS);
  const moat_node *subject = arguments ? arguments->first : NULL;
  describe_by_pragma(walk, kind, subject ? string_literal(subject->next) : NULL,
                     string_literal(subject));
  return true;
}

static bool read_builtin(moat_walk *walk, moat_relation *relation, const moat_node *node) {
  static const char *json_columns[] = {"key", "value",  "type",    "atom",
                                       "id",  "parent", "fullkey", "path"};
  bool reserved = moat_known_reserved(node->name);
  if (relation->table && !reserved) {
    return false;
  }
  bool surely = walk->catalog || moat_node_child(node, NODE_ARGUMENTS);
  switch (moat_known_table(node->name)) {
  case BUILTIN_JSON:
    relation->shape = (moat_shape){{json_columns, G_N_ELEMENTS(json_columns)}};
    return true;
  case BUILTIN_SCHEMA:
    describe(walk, NULL, NULL);
    return true;
  case BUILTIN_FORBIDDEN:
    if (reserved) {
      moat_facts_forbid(walk->facts, MOAT_RULE_SYSTEM_TABLE,
                        "%s is not one of SQLite's tables that may be read. The schema is in "
                        "sqlite_schema.",
                        moat_text_shown(walk->facts->arena, node->name));
    } else if (surely) {
      moat_facts_call(walk->facts, node->name, MOAT_FUNCTION_FORBIDDEN);
    }
    return reserved || surely;
  default:
    return read_pragma_function(walk, node, surely);
  }
}

moat_relation *moat_walk_table(moat_walk *walk, moat_frame *frame, const moat_node *node) {
  moat_relation *relation = moat_walk_stored(walk, frame, node->database, node->name);
  if (node->label) {
    relation->label = node->label;
  }
  if (read_builtin(walk, relation, node)) {
    relation->name = NULL;
  }
  moat_walk_touch(walk, MOAT_ACTION_READ, relation, NULL);
  MOAT_EACH_CHILD (child, node) {
    if (child->kind == NODE_ARGUMENTS) {
      moat_walk_touch_all(walk, MOAT_ACTION_READ, relation);
    } else if (child->kind == NODE_INDEXED) {
      moat_walk_read_index(walk, relation, child->name);
    }
  }
  return relation;
}
