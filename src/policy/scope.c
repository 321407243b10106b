#include "policy/scope.h"

#include "base/text.h"
#include "policy/pattern.h"

#include <string.h>

typedef MOAT_VEC(moat_pattern) patterns;

/* Rules that take away ignore case on every engine, since matching too much is the safe mistake.
 * Rules that allow match as the engine does. */
struct moat_scope {
  moat_engine engine;
  moat_name_case engine_case;
  patterns allow_databases, protect_databases, allow_tables, protect_tables, hide, allow_functions;
};

static bool read_rules(moat_arena *arena, const char *option, const moat_names *names,
                       size_t max_parts, patterns *rules, moat_error *error) {
  MOAT_EACH (name, *names) {
    if (!moat_pattern_read(arena, *name, max_parts, MOAT_PUSH(arena, *rules))) {
      return moat_fail(
          error, "--%s %s is not a name. Put a name that holds a dot or a comma in double quotes.",
          option, moat_text_shown(error->arena, *name));
    }
  }
  return true;
}

const moat_scope *moat_scope_new(const moat_options *options, moat_error *error) {
  static const moat_name_case cases[] = {[MOAT_ENGINE_SQLITE] = MOAT_CASE_IGNORED,
                                         [MOAT_ENGINE_POSTGRES] = MOAT_CASE_FOLDED,
                                         [MOAT_ENGINE_CLICKHOUSE] = MOAT_CASE_EXACT};
  moat_arena *arena = options->arena;
  moat_scope *scope = MOAT_NEW(arena, moat_scope);
  scope->engine = options->engine;
  scope->engine_case = cases[options->engine];
  bool ok =
      read_rules(arena, "allow-databases", &options->allow_databases, 1, &scope->allow_databases,
                 error) &&
      read_rules(arena, "protect-databases", &options->protect_databases, 1,
                 &scope->protect_databases, error) &&
      read_rules(arena, "allow-tables", &options->allow_tables, 2, &scope->allow_tables, error) &&
      read_rules(arena, "protect-tables", &options->protect_tables, 2, &scope->protect_tables,
                 error) &&
      read_rules(arena, "hide", &options->hide, 3, &scope->hide, error) &&
      read_rules(arena, "allow-functions", &options->allow_functions, 2, &scope->allow_functions,
                 error);
  return ok ? scope : NULL;
}

/* Whether the first `count` parts, as [DATABASE.]NAME, match. */
static bool names(const moat_pattern *rule, size_t count, const char *database, const char *name,
                  moat_name_case name_case) {
  return moat_pattern_matches(&rule->parts[count - 1], name, name_case) &&
         (count == 1 || moat_pattern_matches(&rule->parts[0], database, name_case));
}

static bool any_names(const patterns *rules, const char *database, const char *name,
                      moat_name_case name_case) {
  MOAT_EACH (rule, *rules) {
    if (names(rule, rule->count, database, name, name_case)) {
      return true;
    }
  }
  return false;
}

/* A.B is TABLE.COLUMN, and also DATABASE.TABLE unless that reading is far-fetched. */
static bool hides_table(const moat_pattern *rule, const char *database, const char *table) {
  bool far_fetched =
      rule->count == 2 && (strcmp(rule->parts[0].text, "*") == 0 ||
                           (!database && moat_pattern_has_wildcard(&rule->parts[1])));
  return rule->count < 3 && !far_fetched &&
         names(rule, rule->count, database, table, MOAT_CASE_IGNORED);
}

static bool hides_column(const moat_pattern *rule, const char *database, const char *table,
                         const char *column) {
  return rule->count > 1 && names(rule, rule->count - 1, database, table, MOAT_CASE_IGNORED) &&
         moat_pattern_matches(&rule->parts[rule->count - 1], column, MOAT_CASE_IGNORED);
}

bool moat_scope_narrows(const moat_scope *scope) {
  return scope->hide.count > 0 || scope->allow_tables.count > 0 || scope->allow_databases.count > 0;
}

bool moat_scope_allows_database(const moat_scope *scope, const char *database) {
  return scope->allow_databases.count == 0 ||
         any_names(&scope->allow_databases, NULL, database, scope->engine_case);
}

bool moat_scope_allows_table(const moat_scope *scope, const char *database, const char *table) {
  return moat_scope_allows_database(scope, database) &&
         (scope->allow_tables.count == 0 ||
          any_names(&scope->allow_tables, database, table, scope->engine_case));
}

bool moat_scope_hides_table(const moat_scope *scope, const char *database, const char *table) {
  MOAT_EACH (rule, scope->hide) {
    if (hides_table(rule, database, table)) {
      return true;
    }
  }
  return false;
}

bool moat_scope_hides_column(const moat_scope *scope, const char *database, const char *table,
                             const char *column) {
  MOAT_EACH (rule, scope->hide) {
    if (hides_column(rule, database, table, column)) {
      return true;
    }
  }
  return false;
}

bool moat_scope_protects(const moat_scope *scope, const char *database, const char *table) {
  /* A name that is still unresolved does not exist, or is judged again once it is bound. */
  return (database && any_names(&scope->protect_databases, NULL, database, MOAT_CASE_IGNORED)) ||
         any_names(&scope->protect_tables, database, table, MOAT_CASE_IGNORED);
}

bool moat_scope_allows_function(const moat_scope *scope, const char *name) {
  return any_names(&scope->allow_functions, NULL, name, scope->engine_case);
}

static bool hides_a_column_of(const moat_pattern *rule, const moat_table *table) {
  MOAT_EACH (column, table->columns) {
    if (hides_column(rule, table->database, table->name, column->name)) {
      return true;
    }
  }
  return false;
}

static bool hides_part_of(const moat_pattern *rule, const moat_table *table) {
  return hides_table(rule, table->database, table->name) || hides_a_column_of(rule, table);
}

static bool names_table(const moat_pattern *rule, const moat_table *table) {
  return names(rule, rule->count, table->database, table->name, MOAT_CASE_IGNORED);
}

static bool fits_a_table(const moat_pattern *rule, const moat_catalog *catalog,
                         bool (*fits)(const moat_pattern *, const moat_table *)) {
  MOAT_EACH (table, catalog->tables) {
    if (fits(rule, *table)) {
      return true;
    }
  }
  return false;
}

const char *moat_scope_column_rule(const moat_scope *scope, const moat_catalog *catalog) {
  MOAT_EACH (rule, scope->hide) {
    if (fits_a_table(rule, catalog, hides_a_column_of)) {
      return rule->text;
    }
  }
  return NULL;
}

static bool fail_unmatched(const char *option, const moat_pattern *rule, const char *nearest,
                           moat_error *error) {
  moat_fail(error, "--%s %s matches nothing in the database, so it would guard nothing.", option,
            moat_text_shown(error->arena, rule->text));
  if (nearest) {
    moat_error_add(error, "Did you mean %s?", moat_text_shown(error->arena, nearest));
  }
  return false;
}

static const char *nearest_name(moat_arena *arena, const moat_pattern *rule,
                                const moat_catalog *catalog, bool may_be_column) {
  bool is_column = may_be_column && rule->count > 1;
  const char *name = rule->parts[rule->count - 1 - is_column].text;
  const moat_table *table = moat_catalog_nearest_table(catalog, name);
  const char *column = table && is_column
                           ? moat_catalog_nearest_column(table, rule->parts[rule->count - 1].text)
                           : NULL;
  return column                ? moat_arena_printf(arena, "%s.%s", table->name, column)
         : table && !is_column ? table->name
                               : NULL;
}

bool moat_scope_verify(const moat_scope *scope, const moat_catalog *catalog, moat_error *error) {
  MOAT_EACH (rule, scope->hide) {
    if (!fits_a_table(rule, catalog, hides_part_of)) {
      return fail_unmatched("hide", rule, nearest_name(error->arena, rule, catalog, true), error);
    }
  }
  MOAT_EACH (rule, scope->protect_tables) {
    if (!fits_a_table(rule, catalog, names_table)) {
      return fail_unmatched("protect-tables", rule,
                            nearest_name(error->arena, rule, catalog, false), error);
    }
  }
  MOAT_EACH (rule, scope->protect_databases) {
    moat_nearest nearest = {.wanted = rule->parts[0].text};
    bool found = false;
    MOAT_EACH (database, catalog->databases) {
      found |= moat_pattern_matches(&rule->parts[0], database->name, MOAT_CASE_IGNORED);
      moat_nearest_offer(&nearest, database->name);
    }
    /* ClickHouse has these, but lists them only for an account with a grant on them. */
    found |= scope->engine == MOAT_ENGINE_CLICKHOUSE &&
             (moat_name_equal(nearest.wanted, "system") ||
              moat_name_equal(nearest.wanted, "information_schema"));
    if (!found) {
      return fail_unmatched("protect-databases", rule, nearest.best, error);
    }
  }
  return true;
}
