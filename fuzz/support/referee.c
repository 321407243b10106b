#include "support/referee.h"

#include "backend/sqlite/schema.h"
#include "base/text.h"
#include "support/fuzz.h"

#include <string.h>

static void close_database(void *db) {
  sqlite3_close(db);
}

static void free_schema(void *schema) {
  moat_sqlite_schema_free(schema);
}

moat_referee *moat_referee_new(moat_arena *arena, sqlite3 *db) {
  moat_referee *referee = MOAT_NEW(arena, moat_referee);
  referee->db = moat_arena_adopt(arena, db, close_database);
  moat_sqlite_schema *schema = moat_arena_adopt(arena, moat_sqlite_schema_new(), free_schema);
  moat_names databases = {0};
  for (int i = 0; sqlite3_db_name(db, i); i++) {
    if (strcmp(sqlite3_db_name(db, i), "temp") != 0) {
      *MOAT_PUSH(arena, databases) = sqlite3_db_name(db, i);
    }
  }
  moat_context context;
  moat_options *options = moat_options_new();
  moat_context_init(&context, arena, options);
  moat_options_free(options);
  moat_fuzz_require(moat_sqlite_schema_refresh(schema, db, &context, &databases, false),
                    "the catalog loads: %s", context.error.message);
  referee->catalog = moat_sqlite_schema_catalog(schema);
  return referee;
}

/* Notes the columns that are read. SQLite acts on a PRAGMA as it prepares it, unless denied. */
static int watch(void *data, int action, const char *table, const char *column,
                 const char *database, const char *context) {
  (void)context;
  moat_facts *reads = data;
  if (action == SQLITE_READ && *column) {
    moat_facts_access(reads,
                      (moat_access){MOAT_ACTION_READ, moat_arena_strdup(reads->arena, database),
                                    moat_arena_strdup(reads->arena, table),
                                    moat_arena_strdup(reads->arena, column)});
  }
  return action == SQLITE_PRAGMA || action == SQLITE_ATTACH ? SQLITE_IGNORE : SQLITE_OK;
}

typedef struct {
  bool prepared; /* a statement, and not only comments */
  bool empty;
  const char *error;
  const char *tail;
  moat_facts reads;
} attempt;

static attempt prepare(sqlite3 *db, moat_arena *arena, const char *sql, int length) {
  attempt result = {.reads.arena = arena};
  sqlite3_stmt *statement = NULL;
  sqlite3_set_authorizer(db, watch, &result.reads);
  bool ok = sqlite3_prepare_v2(db, sql, length, &statement, &result.tail) == SQLITE_OK;
  result.error = ok ? "" : moat_arena_strdup(arena, sqlite3_errmsg(db));
  result.prepared = statement != NULL;
  result.empty = ok && !statement;
  sqlite3_finalize(statement);
  sqlite3_set_authorizer(db, NULL, NULL);
  return result;
}

static bool is_syntax_error(const char *error) {
  return (g_str_has_prefix(error, "near \"") && g_str_has_suffix(error, ": syntax error")) ||
         g_str_has_prefix(error, "unrecognized token") || strcmp(error, "incomplete input") == 0;
}

/* SQLite looks up the table of a CREATE or an ALTER before it parses the rest. */
static bool got_to_the_end(const char *error) {
  return !g_regex_match_simple(
      "^$|syntax error|^unrecognized|^incomplete|^no such table|already exists", error, 0, 0);
}

/* We take what any version does. Each pattern is over SQLite's error, then the statement. */
static bool other_version_takes(const char *error, const char *sql) {
  static const char older[] = "^unrecognized token: \"[^\"]*_|^near \"_|^near \"order\".*\\(.*order"
                              "|\\braise\\b|^near \"(alter|check|constraint)\".*\\balter\\b"
                              "|^near \"as\".*\\btrigger\\b"
                              "|^near \"\\(\".*\\b(cross|full|inner|left|natural|outer|right)\\b";
  static const char newer[] =
      "^near \"(order|limit)\".*\\b(update|delete)\\b|^unrecognized token: \"0x";
  int version = sqlite3_libversion_number();
  g_autofree char *both = g_strconcat(error, " ", sql, NULL);
  GRegexCompileFlags flags = G_REGEX_CASELESS | G_REGEX_DOTALL;
  return (version < 3054000 && g_regex_match_simple(older, both, flags, 0)) ||
         (version > 3040001 && g_regex_match_simple(newer, both, flags, 0));
}

static bool lists(const moat_facts *facts, const moat_access *read) {
  MOAT_EACH (access, facts->accesses) {
    if (access->action == MOAT_ACTION_READ && access->column &&
        moat_name_equal(access->table, read->table) &&
        moat_name_equal(access->column, read->column)) {
      return true;
    }
  }
  return false;
}

/* The first read of a stored column in `some` that `others` lack. */
static const moat_access *first_missing(const moat_catalog *catalog, const moat_facts *some,
                                        const moat_facts *others) {
  MOAT_EACH (read, some->accesses) {
    const moat_table *table =
        read->column ? moat_catalog_table(catalog, read->database, read->table) : NULL;
    if (table && table->kind < MOAT_TABLE_SHADOW &&
        moat_catalog_column(catalog, table, read->column) && !lists(others, read)) {
      return read;
    }
  }
  return NULL;
}

static const char *compare_reads(const moat_referee *referee, moat_facts *facts,
                                 const moat_facts *reported) {
  moat_facts_expand(facts, referee->catalog);
  const moat_access *missed = first_missing(referee->catalog, reported, facts);
  const moat_access *accused =
      referee->exact ? first_missing(referee->catalog, facts, reported) : NULL;
  const moat_access *read = missed ? missed : accused;
  return read ? moat_arena_printf(facts->arena, "only %s reads %s.%s",
                                  missed ? "SQLite" : "the parser", read->table, read->column)
              : NULL;
}

static const char *compare_ends(sqlite3 *db, const moat_facts *facts, const char *sql,
                                const attempt *whole) {
  attempt span = prepare(db, facts->arena, sql + facts->start, (int)(facts->end - facts->start));
  bool alone = prepare(db, facts->arena, whole->tail, -1).empty;
  if (span.tail != sql + facts->end || !span.prepared || whole->tail < span.tail ||
      !prepare(db, facts->arena, span.tail, (int)(whole->tail - span.tail)).empty) {
    return "they disagree on where the statement ends";
  }
  return alone == (facts->tree != NULL) ? NULL : "they disagree on whether a second one follows";
}

const char *moat_referee_objection(const moat_referee *referee, moat_arena *arena, const char *sql,
                                   size_t length) {
  moat_facts facts = {.arena = arena};
  const char *text = moat_dialect_parse(&moat_sqlite_dialect, sql, length, &facts);
  moat_sqlite_bind(&facts, referee->catalog);
  if (facts.class == MOAT_CLASS_UNKNOWN) {
    return "it has no class";
  }
  if (!g_utf8_validate_len(sql, length, NULL) || g_strcmp0(facts.rule, MOAT_RULE_LIMIT) == 0) {
    return facts.rule ? NULL : "bad text is allowed";
  }
  attempt whole = prepare(referee->db, arena, text, -1);
  if (g_strcmp0(facts.rule, MOAT_RULE_SYNTAX) == 0) {
    bool on_purpose = g_str_has_suffix(facts.refusal, ":name") ||
                      g_str_has_suffix(facts.refusal, "quote the name.");
    bool parsed = whole.prepared || (referee->single_errors && got_to_the_end(whole.error));
    return parsed && !on_purpose ? facts.refusal : NULL;
  }
  if (!whole.prepared) {
    return whole.empty || (is_syntax_error(whole.error) && !other_version_takes(whole.error, text))
               ? moat_arena_printf(arena, "only SQLite rejects it: %s", whole.error)
               : NULL;
  }
  const char *objection = compare_ends(referee->db, &facts, text, &whole);
  bool query = facts.tree && moat_sqlite_outline_of(&facts)->verb == MOAT_SQLITE_SELECT;
  return objection || !query ? objection : compare_reads(referee, &facts, &whole.reads);
}
