#include "backend/sqlite/authorizer.h"

#include "base/text.h"

#include <sqlite3.h>
#include <string.h>

#define PRAGMA_PREFIX "pragma_"

/* One callback. `facts` are the statement's while it is prepared, and scratch while it runs. */
typedef struct {
  moat_sqlite_watch *watch;
  moat_facts *facts;
  const char *database;
  const char *context; /* a trigger, a view or a CTE, so a caller can imitate it */
  const moat_trigger *trigger;
} report;

static bool has_prefix(const char *name, const char *prefix) {
  return name && prefix && g_ascii_strncasecmp(name, prefix, strlen(prefix)) == 0;
}

static bool is_internal(const char *name) {
  return has_prefix(name, "sqlite_");
}

static const char *keep(const report *r, const char *text) {
  return moat_arena_strdup(r->facts->arena, text);
}

/* Schema changes read and write SQLite's own tables, with SQLite's own functions. */
static bool changes_schema(const report *r) {
  return r->watch->facts->changes_schema || r->watch->outline->verb >= MOAT_SQLITE_ANALYZE;
}

static void raise_class(report *r, moat_class class, const char *why) {
  if (!r->watch->outline->explain) {
    moat_facts_raise(r->facts, class, why);
  }
}

static void forbid(report *r, const char *what) {
  moat_facts_forbid(r->facts, MOAT_RULE_STATEMENT,
                    "SQLite reports that this would %s, which no mode allows.", what);
}

/* A trigger that touches something hidden is often named after it. */
static const char *trigger_label(const report *r, const char *name) {
  return moat_scope_narrows(r->watch->policy->scope)
             ? "a trigger"
             : moat_arena_printf(r->facts->arena, "the trigger %s",
                                 moat_text_shown(r->facts->arena, name));
}

/* A plan shows the names that upkeep uses, so under EXPLAIN that is judged like the rest. */
static bool is_upkeep(const report *r, const moat_trigger *trigger) {
  return trigger && trigger->upkeep && !r->watch->outline->explain;
}

static void add_access(report *r, moat_action action, const char *database, const char *table,
                       const char *column) {
  moat_access access = {.action = action,
                        .database = database,
                        .table = table,
                        .column = column && *column ? keep(r, column) : NULL,
                        .through = r->trigger   ? trigger_label(r, r->context)
                                   : r->context ? keep(r, r->context)
                                                : "a key or an index",
                        .upkeep = is_upkeep(r, r->trigger)};
  if (r->watch->outline->explain) {
    moat_access_explain(&access);
  }
  moat_facts_access(r->facts, access);
}

static const moat_table *find_table(const report *r, const char *name) {
  return moat_catalog_table(r->watch->catalog, r->database, name);
}

/* A module makes, fills, renames and drops its shadow tables while the statement runs. */
static bool is_own_shadow(const report *r, const char *name) {
  const moat_sqlite_outline *outline = r->watch->outline;
  if (r->watch->phase != MOAT_WATCH_RUNNING || !changes_schema(r) ||
      !(has_prefix(name, outline->name) || has_prefix(name, outline->detail))) {
    return false;
  }
  const moat_table *table = find_table(r, name);
  return !table || table->kind == MOAT_TABLE_SHADOW;
}

/* A trigger can fire only on a table that has been reported as written. The authorizer misses
 * some of what its body reads, so the catalog's account of that is added. */
static const moat_trigger *note_trigger(report *r) {
  moat_sqlite_watch *watch = r->watch;
  const moat_trigger *found = NULL;
  MOAT_EACH (table, watch->written) {
    MOAT_EACH (trigger, (*table)->triggers) {
      if (!moat_name_equal(trigger->name, r->context)) {
        continue;
      }
      found = found && !found->upkeep ? found : trigger;
      bool known = false;
      MOAT_EACH (fired, watch->fired) {
        known |= *fired == trigger;
      }
      if (!known) {
        *MOAT_PUSH(watch->facts->arena, watch->fired) = trigger;
        watch->keeps_up_index |= is_upkeep(r, trigger);
        r->facts->may_replace |= trigger->replaces && !trigger->upkeep && !watch->outline->explain;
        moat_facts_read_sources(r->facts, &trigger->sources, trigger_label(r, trigger->name),
                                is_upkeep(r, trigger));
      }
      if (trigger->unsafe) {
        moat_facts_forbid(r->facts, MOAT_RULE_UNKNOWN, "this fires %s, which cannot be allowed: %s",
                          trigger_label(r, trigger->name), trigger->unsafe);
      }
    }
  }
  return found;
}

static bool lists(const moat_names *names, const char *name) {
  MOAT_EACH (item, *names) {
    if (moat_name_equal(*item, name)) {
      return true;
    }
  }
  return false;
}

static bool is_parent_key(const moat_table *child, const moat_table *table, const char *column) {
  MOAT_EACH (key, child->foreign_keys) {
    if (moat_name_equal(key->parent_table, table->name) && lists(&key->parent_columns, column)) {
      return true;
    }
  }
  return false;
}

/* SQLite reports its own checks of foreign keys as reads. Unless explained they show
 * nothing, and the parser has reported any read of the same columns that the caller wrote. */
static bool checks_foreign_key(const report *r, const moat_table *table, const char *column) {
  if (r->context || r->watch->facts->class <= MOAT_CLASS_READ) {
    return false;
  }
  MOAT_EACH (key, table->foreign_keys) {
    if (!*column || lists(&key->columns, column)) {
      return true;
    }
  }
  MOAT_EACH (written, r->watch->written) {
    if (is_parent_key(*written, table, column) ||
        (*written == table && lists(&table->key, column))) {
      return true;
    }
  }
  return false;
}

static bool is_in_unsafe_view(const report *r) {
  const moat_table *view = r->context ? find_table(r, r->context) : NULL;
  return view && view->unsafe;
}

static void read_builtin(report *r, const char *table, const char *column) {
  if (has_prefix(table, PRAGMA_PREFIX)) {
    const char *pragma = table + strlen(PRAGMA_PREFIX);
    /* With no column it may be a CTE; if not, the pragma itself is reported when it runs. */
    if ((*column || is_in_unsafe_view(r)) && !moat_sqlite_pragma_describes(pragma, false) &&
        !moat_sqlite_pragma_describes(pragma, true)) {
      forbid(r, "run a pragma that changes something");
    }
  } else if (moat_name_equal(table, "sqlite_stmt") || moat_name_equal(table, "sqlite_dbpage")) {
    forbid(r, "read the engine's memory or raw pages");
  } else if ((is_internal(table) || moat_name_equal(table, "dbstat")) && !changes_schema(r)) {
    /* A virtual table that connects reads these two. */
    if (strcmp(column, "ROWID") != 0 && !moat_name_equal(table, "sqlite_stat1")) {
      add_access(r, MOAT_ACTION_DESCRIBE, NULL, NULL, NULL);
    }
  }
}

static void observe_read(report *r, const char *name, const char *column) {
  const moat_table *table = find_table(r, name);
  if (!table || table->kind == MOAT_TABLE_SYSTEM) {
    read_builtin(r, name, column);
    return;
  }
  /* A module reads its shadow tables, and when it is kept in step, its content table. */
  bool by_module = table->kind == MOAT_TABLE_SHADOW || (r->watch->keeps_up_index && !r->context);
  if (!by_module && moat_scope_narrows(r->watch->policy->scope) &&
      !checks_foreign_key(r, table, column)) {
    add_access(r, MOAT_ACTION_READ, table->database, table->name, column);
  }
}

static void note_written(moat_sqlite_watch *watch, const moat_table *table) {
  MOAT_EACH (written, watch->written) {
    if (*written == table) {
      return;
    }
  }
  *MOAT_PUSH(watch->facts->arena, watch->written) = table;
}

static void observe_write(report *r, moat_action action, const char *name, const char *column) {
  const moat_table *table = find_table(r, name);
  if (is_internal(name)) {
    /* SQLite itself refuses direct writes to its schema table, and reports one when a virtual
     * table connects. */
    if (!changes_schema(r) && !g_str_has_suffix(name, "_master")) {
      moat_facts_forbid(r->facts, MOAT_RULE_SYSTEM_TABLE,
                        "this writes to one of SQLite's own tables, which no mode allows.");
    }
    return;
  }
  /* Modules prepare writes to their shadow tables even for reads. DEFENSIVE refuses a caller's. */
  if ((table && table->kind == MOAT_TABLE_SHADOW) || is_own_shadow(r, name)) {
    return;
  }
  raise_class(r, MOAT_CLASS_WRITE, "SQLite reports that it changes rows");
  bool upkeep = r->context && table && moat_sqlite_is_search_index(table);
  if (action == MOAT_ACTION_DELETE && !upkeep) {
    raise_class(r, MOAT_CLASS_DESTRUCTIVE,
                r->context ? moat_arena_printf(r->facts->arena, "%s deletes rows",
                                               trigger_label(r, r->context))
                           : "SQLite reports that it deletes rows");
  }
  if (table) {
    note_written(r->watch, table);
  }
  add_access(r, action, table ? table->database : keep(r, r->database),
             table ? table->name : keep(r, name), column);
}

static void observe_ddl(report *r, moat_class class, moat_action action, const char *table) {
  if (r->database && moat_name_equal(r->database, "temp")) {
    forbid(r, "make or change a TEMP object");
  }
  if (is_own_shadow(r, table)) {
    return;
  }
  raise_class(r, class,
              class == MOAT_CLASS_WRITE
                  ? "SQLite reports that it changes the schema"
                  : "SQLite reports that it drops something or makes a trigger");
  r->facts->changes_schema |= !r->watch->outline->explain;
  if (table && !is_internal(table)) {
    add_access(r, action, keep(r, r->database), keep(r, table), NULL);
  }
}

static void observe_function(report *r, const char *name) {
  moat_function_risk risk = moat_sqlite_function_risk(name);
  if (risk != MOAT_FUNCTION_SAFE &&
      !(is_internal(name) && changes_schema(r) && risk == MOAT_FUNCTION_UNLISTED)) {
    moat_facts_call(r->facts, keep(r, name), risk);
  }
}

static void observe(report *r, int action, const char *first, const char *second) {
  r->trigger = r->context ? note_trigger(r) : NULL;
  switch (action) {
  case SQLITE_SELECT:
  case SQLITE_RECURSIVE:
    break;
  case SQLITE_READ:
    observe_read(r, first, second ? second : "");
    break;
  case SQLITE_FUNCTION:
    observe_function(r, second);
    break;
  case SQLITE_INSERT:
    observe_write(r, MOAT_ACTION_INSERT, first, NULL);
    break;
  case SQLITE_UPDATE:
    observe_write(r, MOAT_ACTION_UPDATE, first, second);
    break;
  case SQLITE_DELETE:
    observe_write(r, MOAT_ACTION_DELETE, first, NULL);
    break;
  case SQLITE_CREATE_TABLE:
  case SQLITE_CREATE_VIEW:
  case SQLITE_CREATE_VTABLE:
    observe_ddl(r, MOAT_CLASS_WRITE, MOAT_ACTION_CREATE, first);
    break;
  case SQLITE_CREATE_INDEX:
    observe_ddl(r, MOAT_CLASS_WRITE, MOAT_ACTION_ALTER, second);
    break;
  case SQLITE_ANALYZE:
  case SQLITE_REINDEX:
    observe_ddl(r, MOAT_CLASS_WRITE, MOAT_ACTION_ALTER, NULL);
    break;
  case SQLITE_ALTER_TABLE:
    r->database = first;
    observe_ddl(r, MOAT_CLASS_WRITE, MOAT_ACTION_ALTER, second);
    break;
  case SQLITE_CREATE_TRIGGER:
  case SQLITE_DROP_TRIGGER:
  case SQLITE_DROP_INDEX:
    observe_ddl(r, MOAT_CLASS_DESTRUCTIVE, MOAT_ACTION_ALTER, second);
    break;
  case SQLITE_DROP_TABLE:
  case SQLITE_DROP_VIEW:
  case SQLITE_DROP_VTABLE:
    observe_ddl(r, MOAT_CLASS_DESTRUCTIVE, MOAT_ACTION_DROP, first);
    break;
  case SQLITE_PRAGMA:
    r->watch->asks_pragma = true;
    if (!moat_sqlite_pragma_describes(first, second != NULL)) {
      forbid(r, "run a pragma that changes something");
    }
    break;
  case SQLITE_ATTACH:
  case SQLITE_DETACH:
    forbid(r, "attach or detach a file");
    break;
  case SQLITE_TRANSACTION:
  case SQLITE_SAVEPOINT:
    forbid(r, "control the transaction");
    break;
  default:
    forbid(r, "use a TEMP object, or do something unknown");
  }
}

static bool holds_while_running(moat_sqlite_watch *watch, const moat_facts *found) {
  moat_verdict verdict = moat_policy_judge(watch->policy, found);
  if (verdict.decision == MOAT_REFUSE) {
    return moat_refuse(watch->error, verdict.rule, "%s", verdict.reason);
  }
  return found->class <= watch->facts->class ||
         moat_refuse(watch->error, MOAT_RULE_UNKNOWN,
                     "the statement turned out worse than it was judged (%s). Send it again.",
                     found->why);
}

int moat_sqlite_authorize(void *watch, int action, const char *first, const char *second,
                          const char *database, const char *context) {
  report r = {watch, ((moat_sqlite_watch *)watch)->facts, database, context};
  if (r.watch->phase == MOAT_WATCH_TRUSTING) {
    return SQLITE_OK;
  }
  if (r.watch->phase == MOAT_WATCH_PREPARING) {
    observe(&r, action, first, second);
    return r.facts->rule ? SQLITE_DENY : SQLITE_OK;
  }
  moat_facts found = {.arena = moat_arena_new(), .class = MOAT_CLASS_READ};
  r.facts = &found;
  observe(&r, action, first, second);
  if (moat_scope_narrows(r.watch->policy->scope)) {
    moat_facts_expand(&found, r.watch->catalog);
  }
  bool holds = holds_while_running(r.watch, &found);
  moat_arena_free(found.arena);
  return holds ? SQLITE_OK : SQLITE_DENY;
}
