#include "sql/sqlite/modules.h"

#include "base/text.h"

#include <string.h>

moat_module moat_module_of(const char *name) {
  static const struct {
    const char *name;
    moat_module module;
  } modules[] = {
      {"fts3", MODULE_FTS3},       {"fts4", MODULE_FTS4},           {"fts5", MODULE_FTS5},
      {"rtree", MODULE_RTREE},     {"rtree_i32", MODULE_RTREE},     {"geopoly", MODULE_GEOPOLY},
      {"fts4aux", MODULE_FTS4AUX}, {"fts5vocab", MODULE_FTS5VOCAB},
  };
  for (size_t i = 0; name && i < G_N_ELEMENTS(modules); i++) {
    if (moat_name_equal(modules[i].name, name)) {
      return modules[i].module;
    }
  }
  return MODULE_OTHER;
}

bool moat_module_is_full_text(moat_module module) {
  return module >= MODULE_FTS3 && module <= MODULE_FTS5;
}

bool moat_sqlite_is_search_index(const moat_table *table) {
  return table->kind == MOAT_TABLE_VIRTUAL && *moat_module_shadows(moat_module_of(table->module));
}

const char *const *moat_module_shadows(moat_module module) {
  static const char *const fts4[] = {"content", "segments", "segdir", "docsize", "stat", NULL};
  static const char *const fts5[] = {"content", "data", "idx", "docsize", "config", NULL};
  static const char *const rtree[] = {"node", "rowid", "parent", NULL};
  static const char *const none[] = {NULL};
  switch (module) {
  case MODULE_FTS3:
  case MODULE_FTS4:
    return fts4;
  case MODULE_FTS5:
    return fts5;
  case MODULE_RTREE:
  case MODULE_GEOPOLY:
    return rtree;
  default:
    return none;
  }
}

typedef struct {
  const char *key;
  const char *value; /* NULL if the argument is no `key = value` */
} option;

static option read_option(const moat_walk *walk, const moat_node *argument) {
  moat_arena *arena = walk->facts->arena;
  char *key = moat_arena_copy(arena, walk->sql + argument->start, argument->end - argument->start);
  char *value = strchr(key, '=');
  if (!value) {
    return (option){key, NULL};
  }
  *value++ = '\0';
  g_strchug(value);
  return (option){g_strchomp(key), moat_sqlite_unquote(arena, value, strlen(value))};
}

/* FTS5 takes any start of an option's name for all of it. */
static bool names_option(moat_module module, const char *key, const char *name) {
  return module == MODULE_FTS5 ? g_ascii_strncasecmp(key, name, strlen(key)) == 0
                               : moat_name_equal(key, name);
}

/* The first word of an argument that declares a column. */
static const char *declared_column(moat_arena *arena, const char *argument) {
  bool quoted = *argument && strchr("\"'`[", *argument);
  return moat_sqlite_unquote(arena, argument,
                             quoted ? strlen(argument) : strcspn(argument, " \t\r\n\f(/-"));
}

/* With no `columns`, the index takes all of its content table's. */
static void read_content(moat_walk *walk, const char *name, const char *key,
                         const moat_names *columns) {
  moat_frame *frame = moat_walk_frame(walk, NULL);
  moat_relation *content = moat_walk_table(walk, frame, &(moat_node){.name = name});
  if (columns->count == 0) {
    moat_walk_touch_all(walk, MOAT_ACTION_READ, content);
    return;
  }
  moat_walk_column(walk, frame, &(moat_node){.name = key}, false);
  MOAT_EACH (column, *columns) {
    moat_walk_column(walk, frame, &(moat_node){.name = *column}, false);
  }
}

static const char *walk_options(moat_walk *walk, const moat_node *node, moat_module module,
                                const moat_table *table) {
  const char *content = NULL;
  const char *key = "rowid";
  moat_arena *arena = walk->facts->arena;
  moat_names columns = {0};
  MOAT_EACH_CHILD (argument, node) {
    option given = read_option(walk, argument);
    if (!given.value) {
      *MOAT_PUSH(arena, columns) = declared_column(arena, given.key);
    } else if (names_option(module, given.key, "content")) {
      content = *given.value ? given.value : NULL;
    } else if (names_option(module, given.key, "content_rowid")) {
      key = given.value;
    } else if (moat_name_equal(given.key, "compress") || moat_name_equal(given.key, "uncompress")) {
      moat_walk_call(walk, given.value);
    }
  }
  if (table) {
    columns.count = 0;
    MOAT_EACH (column, table->columns) {
      *MOAT_PUSH(arena, columns) = column->name;
    }
  }
  if (content) {
    read_content(walk, content, key, &columns);
  }
  return content;
}

/* fts4aux([database,] index) and fts5vocab([database,] index, type). Only a TEMP table may name the
 * database, so the index is the first. */
static void walk_vocabulary(moat_walk *walk, const moat_node *node) {
  const moat_node *argument = node->first;
  if (argument) {
    const char *name = moat_sqlite_unquote(walk->facts->arena, walk->sql + argument->start,
                                           argument->end - argument->start);
    moat_walk_touch_all(walk, MOAT_ACTION_READ,
                        moat_walk_stored(walk, moat_walk_frame(walk, NULL), NULL, name));
  }
}

const char *moat_walk_module(moat_walk *walk, const moat_node *module, const moat_table *table) {
  moat_module kind = moat_module_of(module->name);
  if (kind == MODULE_FTS4AUX || kind == MODULE_FTS5VOCAB) {
    walk_vocabulary(walk, module);
  }
  return kind == MODULE_FTS4 || kind == MODULE_FTS5 ? walk_options(walk, module, kind, table)
                                                    : NULL;
}
