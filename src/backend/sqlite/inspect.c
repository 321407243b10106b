#include "backend/sqlite/inspect.h"

#include "base/text.h"

#include <string.h>

#define NO_SUCH_COLUMN "no such column: "

static bool fail_quoted_name(moat_context *context, const char *name) {
  const char *shown = moat_text_shown(context->arena, name);
  return moat_fail(&context->error,
                   NO_SUCH_COLUMN
                   "\"%s\". Double quotes are for names; write text in single quotes, as '%s'.",
                   shown, shown);
}

/* SQLite never takes a name in backticks for text. */
static const char *with_backticks(moat_arena *arena, const char *sql, const moat_facts *facts,
                                  const moat_sqlite_outline *outline) {
  GString *copy = moat_arena_string(arena);
  char *is_start = moat_arena_alloc(arena, facts->end);
  MOAT_EACH (span, outline->ambiguous_quotes) {
    is_start[span->start] = true;
  }
  for (size_t at = facts->start; at < facts->end; at++) {
    if (!is_start[at]) {
      g_string_append_c(copy, sql[at]);
      continue;
    }
    g_string_append_c(copy, '`');
    for (at++; sql[at] != '"' || sql[at + 1] == '"'; at++) {
      at += sql[at] == '"';
      g_string_append_len(copy, sql[at] == '`' ? "``" : sql + at, sql[at] == '`' ? 2 : 1);
    }
    g_string_append_c(copy, '`');
  }
  return copy->str;
}

/* SQLite takes an unknown "name" for text, and the switch for that would break stored views and
 * triggers too. So a copy that cannot be read that way is prepared, and never run. */
static bool check_quoted_names(sqlite3 *db, moat_context *context, const char *sql,
                               const moat_facts *facts, const moat_sqlite_outline *outline) {
  if (outline->unknown_quoted_name) {
    return fail_quoted_name(context, outline->unknown_quoted_name);
  }
  if (outline->ambiguous_quotes.count == 0) {
    return true;
  }
  sqlite3_stmt *probe = NULL;
  int status =
      sqlite3_prepare_v2(db, with_backticks(context->arena, sql, facts, outline), -1, &probe, NULL);
  sqlite3_finalize(probe);
  if (status != SQLITE_OK && g_str_has_prefix(sqlite3_errmsg(db), NO_SUCH_COLUMN)) {
    return fail_quoted_name(context, sqlite3_errmsg(db) + strlen(NO_SUCH_COLUMN));
  }
  return status == SQLITE_OK || moat_sqlite_fail(db, context);
}

static void add_flags(sqlite3_stmt *statement, const moat_sqlite_watch *watch, moat_facts *facts) {
  bool explains = sqlite3_stmt_isexplain(statement) != 0;
  if (explains != watch->outline->explain) {
    moat_facts_forbid(facts, MOAT_RULE_UNKNOWN,
                      "SQLite and the parser disagree on whether this is an EXPLAIN.");
  }
  /* Asking for journal_mode counts as a write to SQLite, though it changes nothing. */
  bool only_asks = watch->asks_pragma && watch->outline->verb == MOAT_SQLITE_PRAGMA;
  if (!sqlite3_stmt_readonly(statement) && !explains && !only_asks) {
    moat_facts_raise(facts, MOAT_CLASS_WRITE, "SQLite reports that it changes the file");
  }
}

static bool calls(const moat_facts *facts, const char *name) {
  MOAT_EACH (function, facts->functions) {
    if (moat_name_equal(function->name, name)) {
      return true;
    }
  }
  return false;
}

/* last_insert_rowid() gives the key of whichever table was written last. */
static void add_hidden_keys(const moat_sqlite_watch *watch, moat_facts *facts) {
  const moat_scope *scope = watch->policy->scope;
  if (!moat_scope_narrows(scope) || !calls(facts, "last_insert_rowid")) {
    return;
  }
  MOAT_EACH (table, watch->catalog->tables) {
    MOAT_EACH (column, (*table)->columns) {
      if (column->automatic &&
          moat_scope_hides_column(scope, (*table)->database, (*table)->name, column->name)) {
        moat_facts_access(facts, (moat_access){MOAT_ACTION_READ, (*table)->database, (*table)->name,
                                               column->name, .through = "last_insert_rowid()"});
      }
    }
  }
}

bool moat_sqlite_inspect(moat_sqlite_link *link, moat_context *context, const char *sql,
                         moat_facts *facts, const moat_policy *policy, sqlite3_stmt **statement) {
  static const moat_sqlite_outline unparsed = {0};
  const moat_sqlite_outline *outline = moat_sqlite_outline_of(facts);
  sqlite3 *db = moat_sqlite_link_db(link);
  moat_sqlite_watch *watch = moat_sqlite_link_watch(link);
  *watch = (moat_sqlite_watch){MOAT_WATCH_PREPARING,
                               moat_sqlite_link_loaded(link),
                               policy,
                               outline ? outline : &unparsed,
                               facts,
                               &context->error};
  const char *tail = NULL;
  int status = sqlite3_prepare_v2(db, sql + facts->start, (int)(facts->end - facts->start),
                                  statement, &tail);
  bool ok = status == SQLITE_OK || facts->rule || moat_sqlite_fail(db, context);
  if (status == SQLITE_OK && (!*statement || tail != sql + facts->end)) {
    moat_facts_forbid(facts, MOAT_RULE_UNKNOWN,
                      "SQLite and the parser disagree on where the statement ends.");
  } else if (status == SQLITE_OK) {
    add_flags(*statement, watch, facts);
    add_hidden_keys(watch, facts);
    ok = check_quoted_names(db, context, sql, facts, watch->outline);
  }
  watch->phase = MOAT_WATCH_TRUSTING;
  if (!ok || facts->rule) {
    sqlite3_finalize(*statement);
    *statement = NULL;
  }
  return ok;
}

bool moat_sqlite_review_schema(moat_sqlite_link *link, moat_context *context,
                               const moat_scope *scope, const moat_catalog *before) {
  if (!moat_scope_narrows(scope)) {
    return true;
  }
  const moat_catalog *after = moat_sqlite_link_catalog(link, context);
  return after && (after == before || moat_scope_conceals_alike(scope, before, after) ||
                   moat_refuse(&context->error, MOAT_RULE_HIDDEN,
                               "this would alter which views or indexes draw on data that the "
                               "owner keeps out of scope. Use other names."));
}
