#include "sql/dialect.h"

#include "base/limits.h"

const moat_dialect *moat_dialect_of(moat_engine engine) {
  static const moat_dialect *const dialects[MOAT_ENGINE_CLICKHOUSE + 1] = {
      [MOAT_ENGINE_SQLITE] = &moat_sqlite_dialect,
#ifdef MOAT_WITH_POSTGRES
      [MOAT_ENGINE_POSTGRES] = &moat_postgres_dialect,
#endif
#ifdef MOAT_WITH_CLICKHOUSE
      [MOAT_ENGINE_CLICKHOUSE] = &moat_clickhouse_dialect,
#endif
  };
  return dialects[engine];
}

const char *moat_dialect_parse(const moat_dialect *dialect, const char *sql, size_t length,
                               moat_facts *facts) {
  if (length > MOAT_MAX_SQL_BYTES) {
    moat_facts_forbid(facts, MOAT_RULE_LIMIT,
                      "the SQL has %zu bytes, and the limit is 1 MiB. Split it, or pass large "
                      "values as params.",
                      length);
    return "";
  }
  const char *text = moat_arena_copy(facts->arena, sql, length);
  const char *stop = NULL;
  if (!g_utf8_validate_len(text, length, &stop)) {
    moat_facts_syntax_error(facts, text, length, (size_t)(stop - text),
                            *stop ? "the SQL is not valid UTF-8" : "the SQL has a NUL character");
    return text;
  }
  if (dialect->scan_bare_words && !g_str_is_ascii(text)) {
    dialect->scan_bare_words(text, facts);
  }
  dialect->parse(text, length, facts);
  return text;
}
