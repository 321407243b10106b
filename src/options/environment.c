#include "options/environment.h"

#include "base/text.h"
#include "options/table.h"

#include <string.h>

#define PREFIX "SQLMOAT_"
#define TIMEOUT_MS "CLICKHOUSE_TIMEOUT_MS"

static const struct {
  const char *variable;
  const char *option;
} clickhouse_variables[] = {
    {"CLICKHOUSE_USER", "clickhouse-user"},
    {"CLICKHOUSE_PASSWORD", "clickhouse-password"},
    {"CLICKHOUSE_DATABASE", "clickhouse-database"},
    {TIMEOUT_MS, "timeout"},
    {"CLICKHOUSE_MODE", "mode"},
    {"CLICKHOUSE_ALLOW_DELETE", "allow-delete"},
    {"CLICKHOUSE_REQUIRE_HUMAN_APPROVAL", "require-approval"},
    {"CLICKHOUSE_DRY_RUN", "dry-run"},
    {"CLICKHOUSE_MAX_ROWS", "max-rows"},
    {"CLICKHOUSE_AUDIT_LOG", "audit"},
    {"CLICKHOUSE_DATABASE_ALLOWLIST", "allow-databases"},
    {"CLICKHOUSE_PROTECTED_DATABASES", "protect-databases"},
};

static const char *value_of(const char *variable) {
  const char *value = g_getenv(variable);
  return value && value[strspn(value, " \t\r\n")] ? value : NULL;
}

static bool blame(moat_error *error, const char *variable) {
  error->message = moat_arena_printf(error->arena, "%s: %s", variable, error->message);
  return false;
}

bool moat_environment_set_database(moat_options *options, moat_error *error) {
  static const char *const variables[] = {"SQLMOAT_DATABASE", "DB_PATH", "SQLITE_DB_PATH",
                                          "CLICKHOUSE_URL"};
  const char *source = NULL;
  for (size_t i = 0; i < G_N_ELEMENTS(variables); i++) {
    const char *value = value_of(variables[i]);
    const char *earlier = options->database;
    if (!value) {
      continue;
    }
    if (!moat_options_set(options, "database", value, error)) {
      return blame(error, variables[i]);
    }
    if (source && strcmp(earlier, options->database) != 0) {
      return moat_fail(error, "%s and %s name different databases; unset one of them", source,
                       variables[i]);
    }
    source = variables[i];
  }
  return true;
}

static const char *variable_of(moat_arena *arena, const moat_option *option) {
  char *variable = moat_arena_printf(arena, PREFIX "%s", option->name);
  for (char *c = variable; *c; c++) {
    *c = (char)(*c == '-' ? '_' : g_ascii_toupper(*c));
  }
  return variable;
}

/* SQLMOAT_HIDE_COLUMNS or SQLMOAT_READONLY is no misspelling, but its owner relies on it. */
static bool sounds_like_a_restriction(const char *variable) {
  return g_regex_match_simple(
      "HID|MASK|REDACT|PROTECT|ALLOW|DENY|BLOCK|EXCLUDE|TABLE|COLUMN|READ_?ONLY|"
      "DRY|MAX_|TIMEOUT|REQUIRE|APPROV|CONFIRM",
      variable, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

/* SQLMOAT_HIED must not expose data. Variables that are nothing like ours are someone else's. */
static bool reject_misspellings(moat_error *error) {
  g_auto(GStrv) variables = g_listenv();
  for (char **variable = variables; *variable; variable++) {
    if (g_ascii_strncasecmp(*variable, PREFIX, strlen(PREFIX)) != 0) {
      continue;
    }
    moat_nearest nearest = {.wanted = *variable};
    for (const moat_option *option = moat_option_table; option->name; option++) {
      if (!(option->flags & MOAT_OPTION_NO_VARIABLE)) {
        moat_nearest_offer(&nearest, variable_of(error->arena, option));
      }
    }
    size_t tolerance = strlen(*variable) > 2 * strlen(PREFIX) ? 2 : 1;
    if (g_strcmp0(nearest.best, *variable) == 0) {
      continue;
    }
    if (nearest.best && nearest.distance <= tolerance) {
      return moat_fail(error, "the variable %s is not understood. Did you mean %s?",
                       moat_text_shown(error->arena, *variable), nearest.best);
    }
    if (sounds_like_a_restriction(*variable)) {
      return moat_fail(error,
                       "the variable %s is not understood. sqlmoat --help lists the options.",
                       moat_text_shown(error->arena, *variable));
    }
  }
  return true;
}

/* Marks the option as `settled`, so that a weaker source leaves it alone. */
static bool apply(moat_options *options, const char *variable, const moat_option *option,
                  GHashTable *settled, moat_error *error) {
  const char *value = value_of(variable);
  if (!value || (!g_hash_table_add(settled, (char *)option->name) &&
                 !(option->flags & MOAT_OPTION_ADDS_UP))) {
    return true;
  }
  if (strcmp(variable, TIMEOUT_MS) == 0) {
    value = g_strstrip(moat_arena_strdup(error->arena, value));
    if (value[strspn(value, G_CSET_DIGITS ".")]) {
      return moat_fail(error, TIMEOUT_MS " takes a number of milliseconds, not \"%s\"",
                       moat_text_shown(error->arena, value));
    }
    value = moat_arena_printf(error->arena, "%se-3", value);
  }
  return moat_options_set(options, option->name, value, error) || blame(error, variable);
}

static bool apply_sqlite_readonly(moat_options *options, GHashTable *settled, moat_error *error) {
  char *value = moat_arena_strdup(error->arena, value_of("SQLITE_READONLY"));
  bool read_only = false;
  if (value && !moat_option_read_boolean(g_strstrip(value), &read_only)) {
    return moat_fail(error, "SQLITE_READONLY takes true or false, not \"%s\"",
                     moat_text_shown(error->arena, value));
  }
  if (!value || (!read_only && g_hash_table_contains(settled, "mode"))) {
    return true;
  }
  return moat_options_set(options, "mode", read_only ? "read-only" : "read-write", error);
}

/* Starting without a check that the owner relies on would be a looser setting. */
static bool reject_outside_guard(moat_error *error) {
  char *mode = moat_arena_strdup(error->arena, value_of("CLICKHOUSE_GUARD_MODE"));
  return !mode || !moat_name_equal(g_strstrip(mode), "enforce") ||
         moat_fail(
             error,
             "CLICKHOUSE_GUARD_MODE=enforce asks for an outside guard, which sqlmoat does not "
             "consult. Unset it; --require-approval has a person approve each destructive change.");
}

bool moat_environment_apply(moat_options *options, GHashTable *flagged, moat_error *error) {
  bool ok = reject_misspellings(error);
  for (const moat_option *option = moat_option_table; ok && option->name; option++) {
    if (!(option->flags & MOAT_OPTION_NO_VARIABLE)) {
      ok = apply(options, variable_of(error->arena, option), option, flagged, error);
    }
  }
  if (options->engine == MOAT_ENGINE_CLICKHOUSE) {
    ok = ok && reject_outside_guard(error);
    for (size_t i = 0; ok && i < G_N_ELEMENTS(clickhouse_variables); i++) {
      ok = apply(options, clickhouse_variables[i].variable,
                 moat_option_find(clickhouse_variables[i].option, error), flagged, error);
    }
  }
  return ok &&
         (options->engine != MOAT_ENGINE_SQLITE || apply_sqlite_readonly(options, flagged, error));
}
