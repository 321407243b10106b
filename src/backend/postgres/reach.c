#include "backend/postgres/reach.h"

#include "base/text.h"

#include <string.h>

enum { USE_BITS = 8 };

static bool is_visited(const moat_pg_reach *r, const moat_pg_object *object) {
  return g_hash_table_contains(r->visited, object);
}

/* The uses that are new for this object and origin. */
static unsigned new_uses(moat_pg_reach *r, const moat_pg_object *object, unsigned uses,
                         moat_pg_origin origin) {
  unsigned seen = GPOINTER_TO_UINT(g_hash_table_lookup(r->visited, object));
  g_hash_table_insert(r->visited, (void *)object,
                      GUINT_TO_POINTER(seen | uses << (origin * USE_BITS)));
  return uses & ~(seen >> (origin * USE_BITS));
}

void moat_pg_reach_read(moat_pg_reach *reach, const moat_pg_object *relation, const char *column,
                        bool every_column, moat_pg_route route) {
  moat_pg_access(reach->facts, (moat_access){MOAT_ACTION_READ, relation->schema, relation->name,
                                             column, every_column, route.through});
}

static void need_listing(moat_pg_reach *r, const char *function) {
  r->outline->asks_role = true;
  moat_facts_call(r->facts, function, MOAT_FUNCTION_UNLISTED);
}

/* What the name of a function, and its volatility, mean for the statement. */
static void rate(moat_pg_reach *r, const moat_pg_object *object, moat_pg_route route) {
  bool native = object->function.language == MOAT_PG_NATIVE;
  moat_pg_function_kind kind = moat_pg_function_kind_of(object->name);
  if (native && object->function.body) {
    kind = MAX(kind, moat_pg_function_kind_of(object->function.body));
  }
  bool numbers_rows = r->facts->class > MOAT_CLASS_READ || r->outline->explains;
  bool harmless = !object->function.is_volatile || (native && kind == MOAT_PG_FUNCTION_HARMLESS) ||
                  (native && kind == MOAT_PG_FUNCTION_SEQUENCE && numbers_rows);
  bool doubtful = (kind == MOAT_PG_FUNCTION_OUTSIDE && route.origin == MOAT_PG_OWNED) ||
                  (kind >= MOAT_PG_FUNCTION_ANY_TABLE && moat_scope_narrows(r->scope));
  if (route.origin == MOAT_PG_CALLED ? kind >= MOAT_PG_FUNCTION_SESSION
                                     : doubtful && !route.function) {
    moat_facts_call(r->facts, object->name, MOAT_FUNCTION_FORBIDDEN);
  } else if (doubtful) {
    need_listing(r, route.function);
  } else if (route.origin == MOAT_PG_CALLED && !harmless) {
    need_listing(r, object->name);
  }
  if (native && moat_pg_function_describes(object->name)) {
    moat_pg_access(r->facts,
                   (moat_access){MOAT_ACTION_DESCRIBE,
                                 .through = route.through ? route.through : object->name});
  }
  r->outline->asks_role |= moat_pg_function_asks_role(object->name);
  r->outline->reads_settings |= strcmp(object->name, "pg_show_all_settings") == 0;
}

/* Follows a function that is not native. */
static void enter(moat_pg_reach *r, const moat_pg_object *object,
                  const moat_pg_object *trigger_table, moat_pg_route route) {
  bool called = route.origin == MOAT_PG_CALLED;
  if (called && moat_scope_allows_function(r->scope, object->name)) {
    route.origin = MOAT_PG_OWNED;
  }
  route.through = route.through ? route.through : object->name;
  route.function = object->name;
  bool sql = object->function.language == MOAT_PG_SQL;
  const char *body = object->function.body;
  if (sql && body && moat_pg_follow_body(r, body, trigger_table, route)) {
    return;
  }
  r->may_delete = r->outline->asks_role = true;
  r->outline->discards |= body && moat_pg_contains(body, MOAT_PG_LIST("truncate ", "drop "));
  if (moat_scope_narrows(r->scope) || (sql && called)) {
    need_listing(r, object->name);
  }
}

/* A native trigger function gets the whole row. The known ones use the columns that they are told.
 */
static void follow_trigger(moat_pg_reach *r, const moat_pg_object *table, const moat_pg_edge *edge,
                           moat_pg_route route) {
  const moat_pg_object *function = edge->to;
  route.through = "a trigger";
  if (function->function.language != MOAT_PG_NATIVE) {
    enter(r, function, table, route);
    return;
  }
  bool known =
      function->oid < MOAT_PG_FIRST_USER_OID ||
      moat_pg_listed(MOAT_PG_LIST("moddatetime", "insert_username", "autoinc"), function->name);
  r->may_delete |= !known;
  moat_pg_reach_read(r, table, NULL, !known, route);
  char **arguments = g_strsplit(edge->arguments, "\\000", 0);
  for (char **name = arguments; *name && table->relation.table; name++) {
    const moat_column *column =
        moat_catalog_column(r->schema->catalog, table->relation.table, *name);
    if (column) {
      moat_pg_reach_read(r, table, column->name, false, route);
    }
  }
  g_strfreev(arguments);
}

static void follow_edge(moat_pg_reach *r, const moat_pg_object *from, const moat_pg_edge *edge,
                        unsigned uses, moat_pg_route route) {
  bool stored = from->class == MOAT_PG_RELATION && from->relation.kind == 'm';
  if (edge->via != MOAT_PG_VIA_DEFINITION) {
    route.origin = MIN(route.origin, MOAT_PG_OWNED);
  } else if (stored && !(uses & MOAT_PG_ON_WRITE)) {
    route.origin = MOAT_PG_STORED;
  }
  if (edge->via == MOAT_PG_VIA_TRIGGER) {
    follow_trigger(r, from, edge, route);
    return;
  }
  route.through = route.through ? route.through : from->name;
  if (route.origin == MOAT_PG_CALLED && from->class == MOAT_PG_RELATION &&
      strcmp(edge->to->name, "current_setting") == 0) {
    const char *sql = from->relation.table ? from->relation.table->sql : NULL;
    r->outline->reads_settings |=
        !sql || moat_pg_contains(sql, MOAT_PG_LIST("_conninfo", "_command"));
  }
  /* The catalog's sources lead from a view to the user's tables. */
  if (edge->to->class == MOAT_PG_RELATION &&
      (edge->via == MOAT_PG_VIA_RULE || moat_pg_is_system_schema(edge->to->schema))) {
    moat_pg_reach_read(r, edge->to, edge->column, edge->every_column, route);
  }
  r->may_delete |= edge->passes & MOAT_PG_ON_DELETE && edge->via == MOAT_PG_VIA_RULE;
  unsigned passed = edge->passes ? edge->passes : stored ? MOAT_PG_ON_READ : uses | MOAT_PG_ON_READ;
  moat_pg_visit(r, edge->to, passed, route);
}

static void check_writable(moat_pg_reach *r, const moat_pg_object *relation, moat_pg_route route) {
  if (moat_pg_is_system_schema(relation->schema)) {
    moat_pg_access(r->facts, (moat_access){MOAT_ACTION_UPDATE, relation->schema, relation->name,
                                           .through = route.through});
  } else if (relation->relation.kind == 'f') {
    moat_facts_forbid(r->facts, MOAT_RULE_UNKNOWN,
                      "this would change a foreign table, where its effects can be neither counted "
                      "nor surely rolled back. Make the change on the server that holds it.");
  }
}

static void visit_oid(moat_pg_reach *r, moat_pg_class class, Oid oid, moat_pg_route route) {
  const moat_pg_object *object = moat_pg_by_oid(r->schema, class, oid);
  if (object) {
    moat_pg_visit(r, object, MOAT_PG_AS_TYPE, route);
  }
}

void moat_pg_visit(moat_pg_reach *reach, const moat_pg_object *object, unsigned uses,
                   moat_pg_route route) {
  uses = new_uses(reach, object, object->class == MOAT_PG_RELATION ? uses : MOAT_PG_ON_READ,
                  route.origin);
  if (!uses) {
    return;
  }
  reach->outline->asks_role |= object->asks_role;
  if (object->class == MOAT_PG_FUNCTION) {
    rate(reach, object, route);
    if (object->function.language != MOAT_PG_NATIVE) {
      enter(reach, object, NULL, route);
    }
  } else if (object->class == MOAT_PG_DATA_TYPE) {
    visit_oid(reach, MOAT_PG_DATA_TYPE, object->type.base, route);
    visit_oid(reach, MOAT_PG_DATA_TYPE, object->type.element, route);
    visit_oid(reach, MOAT_PG_RELATION, object->type.relation, route);
  } else {
    visit_oid(reach, MOAT_PG_DATA_TYPE, object->relation.row_type, route);
    if (uses & MOAT_PG_ON_WRITE) {
      check_writable(reach, object, route);
    }
  }
  MOAT_EACH (edge, object->edges) {
    if (edge->when & uses) {
      follow_edge(reach, object, edge, uses, route);
    }
  }
}

/* A partition is as protected as its parents, and a change of a table's shape reaches its
 * children. */
static void protect_relatives(moat_pg_reach *r, const moat_pg_object *relation,
                              moat_action action) {
  moat_pg_objects relatives = {0};
  moat_pg_relatives(r->facts->arena, relation, true, &relatives);
  if (action > MOAT_ACTION_DELETE) {
    moat_pg_relatives(r->facts->arena, relation, false, &relatives);
  }
  MOAT_EACH (relative, relatives) {
    if (moat_scope_protects(r->scope, (*relative)->schema, (*relative)->name)) {
      moat_pg_access(r->facts, (moat_access){action, (*relative)->schema, (*relative)->name,
                                             .through = relation->name});
    }
  }
}

static void follow_access(moat_pg_reach *r, moat_access access, bool truncates) {
  static const unsigned uses[MOAT_ACTION_DROP + 1] = {[MOAT_ACTION_READ] = MOAT_PG_ON_READ,
                                                      [MOAT_ACTION_INSERT] = MOAT_PG_ON_INSERT,
                                                      [MOAT_ACTION_UPDATE] = MOAT_PG_ON_UPDATE,
                                                      [MOAT_ACTION_DELETE] = MOAT_PG_ON_DELETE};
  const moat_pg_object *relation =
      access.database && access.table
          ? moat_pg_by_name(r->schema, MOAT_PG_RELATION, access.database, access.table)
          : NULL;
  if (!relation) {
    return;
  }
  bool deletes = access.action == MOAT_ACTION_DELETE;
  r->may_delete |= deletes;
  if (moat_action_changes(access.action)) {
    protect_relatives(r, relation, access.action);
  }
  moat_pg_visit(r, relation, deletes && truncates ? MOAT_PG_ON_TRUNCATE : uses[access.action],
                (moat_pg_route){MOAT_PG_CALLED});
}

static bool is_in_view(const moat_pg_names *names, const moat_pg_mention *mention,
                       const moat_pg_object *object) {
  if (mention->schema) {
    return strcmp(mention->schema, object->schema) == 0;
  }
  MOAT_EACH (searched, names->path) {
    if (strcmp(*searched, object->schema) == 0) {
      return true;
    }
  }
  return false;
}

/* A table's row type shows the names of all its columns. */
static void follow_named_type(moat_pg_reach *r, const moat_pg_object *type) {
  const moat_pg_object *base = moat_pg_base_type(r->schema, type->oid);
  base = base && base->type.element ? moat_pg_base_type(r->schema, base->type.element) : base;
  const moat_pg_object *relation =
      base ? moat_pg_by_oid(r->schema, MOAT_PG_RELATION, base->type.relation) : NULL;
  if (relation && relation->relation.table) {
    moat_pg_reach_read(r, relation, NULL, true, (moat_pg_route){0});
  }
  moat_pg_visit(r, type, MOAT_PG_AS_TYPE, (moat_pg_route){MOAT_PG_CALLED});
}

/* Which overload the server picks is not known here, so each one counts. A type's name can be
 * called too, as a cast. */
static void follow_mention(moat_pg_reach *r, const moat_pg_names *names,
                           const moat_pg_mention *mention) {
  bool field = mention->kind == MOAT_PG_ROW_FIELD || mention->kind == MOAT_PG_VALUE_FIELD;
  bool called = false;
  for (const moat_pg_object *f = moat_pg_by_name(r->schema, MOAT_PG_FUNCTION, NULL, mention->name);
       f && mention->kind != MOAT_PG_TYPE; f = f->namesake) {
    if (is_in_view(names, mention, f) && (!field || f->function.takes_one) &&
        (mention->kind != MOAT_PG_ROW_FIELD || f->function.takes_row)) {
      moat_pg_visit(r, f, MOAT_PG_ON_READ, (moat_pg_route){MOAT_PG_CALLED});
      called = true;
    }
  }
  for (const moat_pg_object *t = moat_pg_by_name(r->schema, MOAT_PG_DATA_TYPE, NULL, mention->name);
       t; t = t->namesake) {
    bool can_be_called = !t->type.relation && (mention->kind != MOAT_PG_ROW_FIELD || t->type.base);
    if (is_in_view(names, mention, t) && (mention->kind == MOAT_PG_TYPE || can_be_called)) {
      follow_named_type(r, t);
      called = true;
    }
  }
  if (called && mention->row_of) {
    moat_pg_access(r->facts, (moat_access){MOAT_ACTION_READ, mention->row_of->database,
                                           mention->row_of->name, .every_column = true});
  }
}

/* Whether the statement can have a value of that type. */
static bool may_have(const moat_pg_reach *r, Oid type) {
  return type < MOAT_PG_FIRST_USER_OID ||
         is_visited(r, moat_pg_by_oid(r->schema, MOAT_PG_DATA_TYPE, type));
}

static bool may_run(const moat_pg_reach *r, const moat_pg_conversion *c) {
  if (!c->name) {
    return may_have(r, c->left) &&
           (c->implicit ? may_have(r, c->right)
                        : is_visited(r, moat_pg_by_oid(r->schema, MOAT_PG_DATA_TYPE, c->right)));
  }
  bool named = g_hash_table_contains(r->operators, c->name);
  if (!moat_pg_listed(MOAT_PG_LIST("=", "<>", "<", "<=", ">", ">="), c->name)) {
    return named;
  }
  /* Sorting, grouping and joining compare without naming an operator. */
  return (named || MAX(c->left, c->right) >= MOAT_PG_FIRST_USER_OID) && may_have(r, c->left) &&
         may_have(r, c->right);
}

static void follow_conversions(moat_pg_reach *r) {
  for (guint known = 0; known < g_hash_table_size(r->visited) + 1;) {
    known = g_hash_table_size(r->visited) + 1;
    MOAT_EACH (conversion, r->schema->conversions) {
      if (may_run(r, conversion)) {
        moat_pg_visit(r, conversion->function, MOAT_PG_ON_READ,
                      (moat_pg_route){MOAT_PG_CALLED, conversion->name ? "an operator" : "a cast"});
      }
    }
  }
}

void moat_pg_follow(moat_pg_reach *reach, const moat_pg_names *names) {
  moat_facts *facts = reach->facts;
  reach->outline = moat_pg_outline_of(facts);
  reach->visited = moat_arena_table(facts->arena, NULL, NULL);
  reach->operators = moat_text_table(facts->arena);
  bool truncates = reach->outline->discards; /* before any function's body has a say */
  for (size_t i = 0, named = facts->accesses.count; i < named; i++) {
    follow_access(reach, facts->accesses.items[i], truncates);
  }
  MOAT_EACH (mention, reach->outline->mentions) {
    if (mention->kind == MOAT_PG_OPERATOR) {
      g_hash_table_add(reach->operators, (char *)mention->name);
    } else {
      follow_mention(reach, names, mention);
    }
  }
  follow_conversions(reach);
}
