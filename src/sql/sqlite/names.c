/* Finds the tables that a column name can belong to. */
#include "base/text.h"
#include "sql/sqlite/modules.h"
#include "sql/sqlite/walk.h"

#include <string.h>

enum {
  MAX_EFFORT = 4 * 1000 * 1000, /* in comparisons of names */
  ACCESS_EFFORT = 16,
  NAME_EFFORT = 2,
  RECENT_ACCESSES = 16, /* repeats further apart are kept, which does no harm */
};

typedef enum { ABSENT, POSSIBLE, PRESENT } presence;

static bool same(const char *left, const char *right) {
  return left == right ||
         (left && right && (*left | 0x20) == (*right | 0x20) && moat_name_equal(left, right));
}

void moat_walk_report(moat_walk *walk, moat_access access) {
  walk->effort += ACCESS_EFFORT;
  access.through = walk->through;
  size_t count = walk->facts->accesses.count;
  for (size_t i = count - MIN(count, RECENT_ACCESSES); i < count; i++) {
    const moat_access *known = &walk->facts->accesses.items[i];
    if (known->action == access.action && known->every_column == access.every_column &&
        same(known->column, access.column) && same(known->table, access.table) &&
        same(known->database, access.database)) {
      return;
    }
  }
  moat_facts_access(walk->facts, access);
}

bool moat_walk_afford(moat_walk *walk, size_t steps) {
  walk->effort += steps;
  return walk->effort < MAX_EFFORT;
}

moat_frame *moat_walk_frame(moat_walk *walk, moat_frame *outer) {
  moat_frame *frame = MOAT_NEW(walk->facts->arena, moat_frame);
  frame->outer = outer;
  frame->older = walk->frames;
  walk->frames = frame;
  return frame;
}

moat_relation *moat_walk_relation(moat_walk *walk, moat_frame *frame, const char *label) {
  moat_relation *relation = MOAT_NEW(walk->facts->arena, moat_relation);
  relation->label = label;
  relation->next = frame->relations;
  frame->relations = relation;
  return relation;
}

static bool is_rowid(const char *name) {
  return same(name, "rowid") || same(name, "oid") || same(name, "_rowid_");
}

static const moat_column *rowid_alias(const moat_table *table) {
  MOAT_EACH (column, table->columns) {
    if (column->automatic || moat_module_of(table->module) == MODULE_RTREE) {
      return column;
    }
  }
  return NULL;
}

static void report_column(moat_walk *walk, moat_action action, const moat_relation *relation,
                          const char *column, bool every_column) {
  if (relation->name) {
    moat_walk_report(
        walk, (moat_access){action, relation->database, relation->name, column, every_column});
  }
}

void moat_walk_touch_all(moat_walk *walk, moat_action action, const moat_relation *relation) {
  report_column(walk, action, relation, NULL, true);
}

void moat_walk_touch(moat_walk *walk, moat_action action, const moat_relation *relation,
                     const char *column) {
  const moat_table *table = relation->table;
  if (table && column) {
    const moat_column *found = moat_catalog_column(walk->catalog, table, column);
    if (found) {
      column = found->name;
    } else if (is_rowid(column)) {
      found = rowid_alias(table);
      column = found ? found->name : NULL;
    }
    /* `rank`, and the column named after the table, search and show all of the others. */
    if (found && found->implicit && action == MOAT_ACTION_READ &&
        moat_module_is_full_text(moat_module_of(table->module))) {
      moat_walk_touch_all(walk, action, relation);
    }
  }
  report_column(walk, action, relation, column, false);
}

static presence find_column(moat_walk *walk, const moat_relation *relation, const char *name) {
  if (relation->table) {
    walk->effort += relation->table->column_index ? 1 : relation->table->columns.count;
    if (moat_catalog_column(walk->catalog, relation->table, name)) {
      return PRESENT;
    }
  }
  walk->effort += relation->shape.names.count;
  MOAT_EACH (known, relation->shape.names) {
    if (same(*known, name)) {
      return PRESENT;
    }
  }
  return relation->shape.open ? POSSIBLE : ABSENT;
}

static bool answers_to(const moat_relation *relation, const moat_node *reference) {
  if (!reference->label) {
    return !relation->needs_label;
  }
  return same(relation->label, reference->label) && (!reference->database || !relation->table ||
                                                     same(relation->database, reference->database));
}

static void read_column(moat_walk *walk, moat_relation *relation, const moat_node *column,
                        bool whole_row) {
  relation->mentioned = true;
  if (whole_row && !relation->table) {
    moat_walk_touch_all(walk, MOAT_ACTION_READ, relation);
  } else {
    moat_walk_touch(walk, MOAT_ACTION_READ, relation, column->name);
  }
}

/* A rowid is sure to be meant only when there is one table to take it from. */
static presence read_rowid(moat_walk *walk, const moat_frame *frame, const moat_node *column) {
  size_t candidates = 0;
  presence found = ABSENT;
  for (moat_relation *relation = frame->relations; relation; relation = relation->next) {
    if (answers_to(relation, column)) {
      candidates++;
      if (relation->table && relation->table->rowid) {
        read_column(walk, relation, column, false);
        found = PRESENT;
      }
    }
  }
  return candidates > 1 ? MIN(found, POSSIBLE) : found;
}

static presence read_in_frame(moat_walk *walk, const moat_frame *frame, const moat_node *column,
                              bool whole_row) {
  presence best = ABSENT;
  for (moat_relation *relation = frame->relations; relation && moat_walk_afford(walk, 1);
       relation = relation->next) {
    presence found =
        answers_to(relation, column) ? find_column(walk, relation, column->name) : ABSENT;
    if (found != ABSENT) {
      read_column(walk, relation, column, whole_row);
      /* With a database before it, a name passes over subqueries. */
      best = MAX(best, column->database && !relation->table ? POSSIBLE : found);
    }
  }
  return best;
}

bool moat_walk_is_alias(moat_walk *walk, const moat_node *results, const moat_node *column) {
  if (column->kind != NODE_COLUMN || column->label) {
    return false;
  }
  for (const moat_node *result = results ? results->first : NULL;
       result && moat_walk_afford(walk, 1); result = result->next) {
    if (result->kind == NODE_RESULT && same(result->label, column->name)) {
      return true;
    }
  }
  return false;
}

static bool is_truth_value(const char *name) {
  return same(name, "true") || same(name, "false");
}

static void note_unknown(moat_walk *walk, const moat_node *column) {
  if (!moat_walk_afford(walk, 0)) {
    return;
  }
  if (!is_truth_value(column->name)) {
    walk->unknown_name = column->name;
  }
  if (column->flags & FLAG_QUOTED && !walk->unknown_quoted_name) {
    walk->unknown_quoted_name = column->name;
  }
}

void moat_walk_column(moat_walk *walk, moat_frame *frame, const moat_node *column, bool whole_row) {
  if (!walk->catalog && !column->label && g_ascii_isalpha(walk->sql[column->start]) &&
      is_truth_value(column->name)) {
    return;
  }
  bool possible = false;
  for (const moat_frame *at = frame; at && moat_walk_afford(walk, 1); at = at->outer) {
    if (at->floating) {
      *MOAT_PUSH(walk->facts->arena, walk->floating) = (moat_floating_name){column, possible};
      return;
    }
    presence found = read_in_frame(walk, at, column, whole_row);
    if (found != PRESENT && walk->catalog && is_rowid(column->name)) {
      presence rowid = read_rowid(walk, at, column);
      found = MAX(found, at == frame ? rowid : MIN(rowid, POSSIBLE));
    }
    if (found == PRESENT || moat_walk_is_alias(walk, at->aliases, column)) {
      return;
    }
    possible |= found == POSSIBLE;
  }
  if (!possible) {
    note_unknown(walk, column);
  }
}

static size_t count_columns(const moat_relation *relation) {
  return relation->table ? relation->table->columns.count : relation->shape.names.count;
}

/* NULL for one that `*` and NATURAL leave out. */
static const char *column_at(const moat_relation *relation, size_t index) {
  if (!relation->table) {
    return relation->shape.names.items[index];
  }
  const moat_column *column = &relation->table->columns.items[index];
  return column->implicit ? NULL : column->name;
}

void moat_walk_name_column(moat_walk *walk, moat_shape *shape, const char *name) {
  /* SQLite renames a column that is called true or false. */
  if (is_truth_value(name) || !moat_walk_afford(walk, NAME_EFFORT)) {
    shape->open = true;
  } else {
    *MOAT_PUSH(walk->facts->arena, shape->names) = name;
  }
}

static void copy_columns(moat_walk *walk, const moat_relation *relation, moat_shape *shape) {
  shape->open |= relation->shape.open;
  for (size_t i = 0; i < count_columns(relation); i++) {
    if (column_at(relation, i)) {
      moat_walk_name_column(walk, shape, column_at(relation, i));
    }
  }
}

void moat_walk_star(moat_walk *walk, const moat_frame *frame, const moat_node *star,
                    moat_shape *shape) {
  bool found = false;
  for (const moat_relation *relation = frame->relations; relation && moat_walk_afford(walk, 1);
       relation = relation->next) {
    if (answers_to(relation, star)) {
      found = true;
      moat_walk_touch_all(walk, MOAT_ACTION_READ, relation);
      if (shape) {
        copy_columns(walk, relation, shape);
      }
    }
  }
  /* It names a table inside a parenthesised join, all of whose columns are read already. */
  if (shape && (!found || (star->label && frame->has_group))) {
    shape->open = true;
  }
}

/* Reads those columns of `one` that `other` may have too. */
static void read_shared(moat_walk *walk, const moat_relation *one, const moat_relation *other) {
  if (!one->name) {
    return;
  }
  if (other->shape.open) {
    moat_walk_touch_all(walk, MOAT_ACTION_READ, one);
    return;
  }
  const moat_relation *listed = one->shape.open ? other : one;
  for (size_t i = 0; i < count_columns(listed) && moat_walk_afford(walk, 1); i++) {
    const char *name = column_at(listed, i);
    /* A subquery calls its second `x` "x:1". */
    if (name && (find_column(walk, other, name) || (!other->table && strchr(name, ':')))) {
      moat_walk_touch(walk, MOAT_ACTION_READ, one, name);
    }
  }
}

void moat_walk_join(moat_walk *walk, const moat_relation *right, const moat_node *item) {
  const moat_relation *nearest = right->next;
  MOAT_EACH_CHILD (name, moat_node_child(item, NODE_USING)) {
    for (const moat_relation *side = right; side && moat_walk_afford(walk, 1); side = side->next) {
      if (find_column(walk, side, name->name)) {
        moat_walk_touch(walk, MOAT_ACTION_READ, side, name->name);
      }
    }
  }
  for (const moat_relation *left = nearest;
       item->flags & FLAG_NATURAL && left && moat_walk_afford(walk, 1); left = left->next) {
    read_shared(walk, left, right);
    read_shared(walk, right, left);
  }
}

static void land_floating_name(moat_walk *walk, const moat_floating_name *name) {
  bool possible = name->possible;
  for (const moat_frame *frame = walk->hosts; frame && moat_walk_afford(walk, 1);
       frame = frame->older_host) {
    possible |= read_in_frame(walk, frame, name->column, false) != ABSENT;
    possible |= is_rowid(name->column->name) && read_rowid(walk, frame, name->column) != ABSENT;
    possible |= moat_walk_is_alias(walk, frame->aliases, name->column);
  }
  if (!possible) {
    note_unknown(walk, name->column);
  }
}

void moat_walk_finish(moat_walk *walk) {
  MOAT_EACH (name, walk->floating) {
    land_floating_name(walk, name);
  }
  if (moat_walk_afford(walk, 0)) {
    return;
  }
  for (const moat_frame *frame = walk->frames; frame; frame = frame->older) {
    for (const moat_relation *relation = frame->relations; relation; relation = relation->next) {
      moat_walk_touch_all(walk, MOAT_ACTION_READ, relation);
    }
  }
}
