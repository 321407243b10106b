/* The walk of INSERT, UPDATE and DELETE. */
#include "base/text.h"
#include "sql/sqlite/modules.h"
#include "sql/sqlite/walk.h"

static void assign(moat_walk *walk, moat_action action, const moat_relation *target,
                   const moat_node *names) {
  MOAT_EACH_CHILD (name, names) {
    moat_walk_touch(walk, action, target, name->name);
  }
}

static void walk_set(moat_walk *walk, moat_frame *frame, const moat_relation *target,
                     const moat_node *set) {
  MOAT_EACH_CHILD (assignment, set) {
    assign(walk, MOAT_ACTION_UPDATE, target, assignment->first);
    moat_walk_value(walk, frame, assignment->last);
  }
}

/* A value in the column that is named after a full-text table is a command. Without a catalog, only
 * the text of the worst one tells it from a plain table with such a column. */
static bool is_index_command(const moat_walk *walk, const moat_relation *target,
                             const moat_node *insert) {
  bool names_table = false;
  MOAT_EACH_CHILD (name, moat_node_child(insert, NODE_NAMES)) {
    names_table |= moat_name_equal(name->name, target->name);
  }
  if (!names_table || walk->catalog) {
    return names_table && target->table &&
           moat_module_is_full_text(moat_module_of(target->table->module));
  }
  const moat_node *query = moat_node_child(insert, NODE_QUERY);
  const moat_node *rows = moat_node_child(query, NODE_VALUES);
  const char *first_value = rows ? rows->first->first->name : NULL;
  return first_value && moat_name_equal(first_value, "delete-all");
}

static void walk_insert(moat_walk *walk, moat_frame *frame, moat_relation *target,
                        const moat_node *insert) {
  moat_facts_raise(walk->facts, MOAT_CLASS_WRITE, "INSERT adds rows");
  if (is_index_command(walk, target, insert)) {
    moat_facts_raise(walk->facts, MOAT_CLASS_DESTRUCTIVE,
                     "a command to a full-text index can empty or rewrite it");
  }
  const moat_node *names = moat_node_child(insert, NODE_NAMES);
  const moat_node *query = moat_node_child(insert, NODE_QUERY);
  assign(walk, MOAT_ACTION_INSERT, target, names);
  if (!query) {
    moat_walk_touch(walk, MOAT_ACTION_INSERT, target, NULL);
    return;
  }
  if (!names) {
    moat_walk_touch_all(walk, MOAT_ACTION_INSERT, target);
  }
  moat_walk_query(walk, frame->outer, query, NULL);
  const moat_node *upserts = moat_node_child(insert, NODE_UPSERTS);
  if (upserts) {
    /* This row holds only what the statement itself gave. */
    moat_relation *excluded = moat_walk_relation(walk, frame, "excluded");
    excluded->table = target->table;
    excluded->shape = target->shape;
    excluded->needs_label = true;
  }
  MOAT_EACH_CHILD (upsert, upserts) {
    MOAT_EACH_CHILD (clause, upsert) {
      if (clause->kind == NODE_SET) {
        walk_set(walk, frame, target, clause);
      } else {
        moat_walk_value(walk, frame, clause);
      }
    }
  }
}

static void walk_update(moat_walk *walk, moat_frame *frame, moat_relation *target,
                        const moat_node *update) {
  moat_facts_raise(walk->facts, MOAT_CLASS_WRITE, "UPDATE changes rows");
  moat_walk_join_terms(walk, frame, moat_node_child(update, NODE_FROM));
  walk_set(walk, frame, target, moat_node_child(update, NODE_SET));
  const moat_node *where = moat_node_child(update, NODE_WHERE);
  target->mentioned = false;
  walk->unknown_name = NULL;
  moat_walk_value(walk, frame, where);
  if (!target->mentioned) {
    walk->facts->misspelt = walk->unknown_name;
    moat_facts_raise(walk->facts, MOAT_CLASS_DESTRUCTIVE,
                     where ? "an UPDATE whose WHERE names no column of its table changes every row"
                           : "an UPDATE without WHERE changes every row");
  }
}

static void walk_conflicts(moat_walk *walk, const moat_relation *target, const moat_node *change) {
  if (change->flags & FLAG_REPLACE) {
    moat_facts_raise(walk->facts, MOAT_CLASS_DESTRUCTIVE, "REPLACE deletes the rows in its way");
    moat_walk_touch(walk, MOAT_ACTION_DELETE, target, NULL);
    walk->replaces = true;
  } else if (!(change->flags & FLAG_RESOLVES) && target->table && target->table->replaces) {
    walk->replaces = true;
  }
}

/* RETURNING sees the target alone, under its own name. */
static void walk_returning(moat_walk *walk, moat_frame *outer, const moat_node *change) {
  const moat_node *returning = moat_node_child(change, NODE_RETURNING);
  if (returning) {
    moat_frame *frame = moat_walk_frame(walk, outer);
    moat_walk_stored(walk, frame, change->database, change->name);
    if (change->label) {
      moat_walk_stored(walk, frame, change->database, change->name)->label = change->label;
    }
    moat_walk_results(walk, frame, returning, NULL);
  }
}

static void walk_change(moat_walk *walk, moat_frame *outer, const moat_node *change) {
  moat_frame *frame = moat_walk_frame(walk, outer);
  moat_walk_from(walk, frame, moat_node_child(change, NODE_FROM));
  moat_relation *target = moat_walk_target(walk, frame, change->database, change->name);
  if (change->label) {
    target->label = change->label;
  }
  if (change->verb == MOAT_SQLITE_DELETE) {
    moat_facts_raise(walk->facts, MOAT_CLASS_DESTRUCTIVE, "DELETE removes rows");
    moat_walk_touch(walk, MOAT_ACTION_DELETE, target, NULL);
    moat_walk_value(walk, frame, moat_node_child(change, NODE_WHERE));
  } else {
    (change->verb == MOAT_SQLITE_INSERT ? walk_insert : walk_update)(walk, frame, target, change);
    walk_conflicts(walk, target, change);
  }
  MOAT_EACH_CHILD (clause, change) {
    if (clause->kind == NODE_INDEXED) {
      moat_walk_read_index(walk, target, clause->name);
    } else if (clause->kind == NODE_ORDER || clause->kind == NODE_LIMIT) {
      moat_walk_value(walk, frame, clause);
    }
  }
  walk_returning(walk, outer, change);
}

void moat_walk_step(moat_walk *walk, moat_frame *outer, const moat_node *statement) {
  if (statement->verb == MOAT_SQLITE_SELECT) {
    moat_walk_query(walk, outer, statement->first, NULL);
  } else {
    moat_walk_with(walk, moat_node_child(statement, NODE_WITH));
    walk_change(walk, outer, statement);
  }
}
