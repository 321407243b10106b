/* What to try next, from the part of the schema that the caller may see. */
#include "base/text.h"
#include "gate/internal.h"

#include <string.h>

enum { MAX_SEARCHED_TABLES = 64, LISTED_NAME_BYTES = 600 };

/* How the engines word an unknown name. */
static const char unknown_table[] =
    "no such (?:table|view): (.+)|(?<!of )(?:relation|table) \"(.+?)\" does not exist|"
    "Unknown table expression identifier '(.+?)'|Table (\\S+) does(?: not|n't) exist";
static const char unknown_column[] =
    "no such column: \"?([^\"\\n]+?)(?:\"|\\. |$)|has no column named (.+)|"
    "column \"?(.+?)\"? (?:of relation \".+\" )?does not exist|"
    "Unknown (?:expression|expression or function) identifier [`'](.+?)[`']|"
    "Identifier '(.+?)' cannot be resolved|No such column (\\S+)";

/* The last part of the name that `pattern` finds, or NULL. */
static const char *unknown_name(moat_arena *arena, const char *pattern, const char *message) {
  g_autofree char *valid = g_utf8_make_valid(message, -1);
  g_autoptr(GRegex) regex = g_regex_new(pattern, 0, 0, NULL);
  g_autoptr(GMatchInfo) match = NULL;
  if (!g_regex_match(regex, valid, 0, &match)) {
    return NULL;
  }
  const char *name = moat_arena_adopt(
      arena, g_match_info_fetch(match, g_match_info_get_match_count(match) - 1), g_free);
  const char *dot = strrchr(name, '.');
  return dot && dot[1] ? dot + 1 : name;
}

static const char *column_list(moat_call *call, const moat_table *table, size_t limit) {
  GString *list = moat_arena_string(call->context.arena);
  MOAT_EACH (column, table->columns) {
    if (list->len > limit) {
      return g_string_append(list, ", …")->str;
    }
    if (!column->implicit) {
      call->gate->dialect->put_name(g_string_append(list, list->len > 0 ? ", " : ""), column->name);
    }
  }
  GString *shown = moat_arena_string(call->context.arena);
  moat_text_put_visible(shown, list->str, list->len);
  return shown->str;
}

static void suggest_table(moat_call *call, const moat_catalog *catalog, const char *name) {
  moat_arena *arena = call->context.arena;
  const moat_table *table = moat_catalog_nearest_table(catalog, name);
  if (table) {
    moat_error_add(
        &call->context.error, "Did you mean %s?",
        moat_text_shown(arena, moat_catalog_label(arena, catalog, table->database, table->name)));
  } else if (call->context.error.kind == MOAT_ERROR_FAILED) {
    moat_error_add(&call->context.error, "list_tables shows what there is.");
  }
}

static void suggest_column(moat_call *call, const moat_catalog *catalog, const moat_facts *facts,
                           const char *name) {
  moat_arena *arena = call->context.arena;
  GHashTable *searched = moat_arena_table(arena, NULL, NULL);
  moat_nearest nearest = {.wanted = name};
  const moat_table *home = NULL;
  MOAT_EACH (access, facts->accesses) {
    const moat_table *table = access->table && !access->through
                                  ? moat_catalog_table(catalog, access->database, access->table)
                                  : NULL;
    if (table && g_hash_table_size(searched) < MAX_SEARCHED_TABLES &&
        g_hash_table_add(searched, (void *)table)) {
      const char *column = moat_catalog_nearest_column(table, name);
      home = (column && moat_nearest_offer(&nearest, column)) || !home ? table : home;
    }
  }
  if (nearest.best) {
    moat_error_add(&call->context.error, "Did you mean %s.%s?", moat_text_shown(arena, home->name),
                   moat_text_shown(arena, nearest.best));
  } else if (home) {
    moat_error_add(&call->context.error, "%s has the columns %s.",
                   moat_text_shown(arena, home->name), column_list(call, home, LISTED_NAME_BYTES));
  }
}

static void suggest_within_scope(moat_call *call, const moat_catalog *catalog,
                                 const moat_access *access) {
  const moat_table *table = moat_catalog_table(catalog, access->database, access->table);
  if (!table) {
    suggest_table(call, catalog, access->table);
  } else if (access->action == MOAT_ACTION_DESCRIBE) {
    moat_error_add(&call->context.error, "Use describe_table.");
  } else if (table->partial && access->action <= MOAT_ACTION_UPDATE) {
    moat_error_add(&call->context.error, "Use these columns: %s",
                   column_list(call, table, (size_t)call->gate->options->max_bytes / 2));
  }
}

void moat_gate_add_hint(moat_call *call, const moat_facts *facts, const moat_verdict *verdict) {
  moat_error *error = &call->context.error;
  const moat_access *access = verdict->access;
  bool out_of_scope = access && access->table && !access->through &&
                      strcmp(verdict->rule, MOAT_RULE_PROTECTED) != 0;
  bool failed = error->kind == MOAT_ERROR_FAILED;
  const char *column =
      failed ? unknown_name(error->arena, unknown_column, error->message) : facts->misspelt;
  const char *table =
      failed && !column ? unknown_name(error->arena, unknown_table, error->message) : NULL;
  /* The first error stays, should this fail too. */
  const moat_catalog *catalog = out_of_scope || column || table ? moat_gate_visible(call) : NULL;
  if (!catalog) {
    return;
  }
  if (out_of_scope) {
    suggest_within_scope(call, catalog, access);
  } else if (column) {
    suggest_column(call, catalog, facts, column);
  } else {
    suggest_table(call, catalog, table);
  }
}
