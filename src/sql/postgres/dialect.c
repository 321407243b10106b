#include "sql/postgres/walk.h"

#include "base/text.h"

#include <string.h>

moat_pg_outline *moat_pg_outline_of(const moat_facts *facts) {
  return facts->tree;
}

void moat_pg_bind(moat_facts *facts, const moat_pg_names *names) {
  moat_pg_outline *outline = moat_pg_outline_of(facts);
  *outline = (moat_pg_outline){outline->statement};
  facts->accesses.count = facts->functions.count = facts->expanded = 0;
  moat_pg_walk_statement(&(moat_pg_walk){facts, outline, names}, outline->statement);
}

static void parse(const char *sql, size_t length, moat_facts *facts) {
  const cJSON *statement = moat_pg_parse(sql, length, facts);
  if (statement) {
    facts->tree = MOAT_NEW(facts->arena, moat_pg_outline);
    moat_pg_outline_of(facts)->statement = statement;
    moat_pg_bind(facts, NULL);
  }
}

static void scan_bare_words(const char *sql, moat_facts *facts) {
  moat_pg_tokens tokens = {0};
  moat_pg_scan(facts->arena, moat_text_after_bom(sql), &tokens);
  MOAT_EACH (token, tokens) {
    if (!memchr(token->text, '"', token->length) && moat_pg_token_name(facts->arena, token)) {
      moat_facts_bare_word(facts, token->text, token->length);
    }
  }
}

static void put_name(GString *out, const char *name) {
  moat_text_put_quoted(out, name, '"');
}

static void put_parameter(GString *out, size_t number, const moat_column *column) {
  g_string_append_printf(out, "$%zu", number);
  if (column && column->type == MOAT_TYPE_JSON) {
    g_string_append(out, g_strcmp0(column->declared_type, "json") == 0 ? "::json" : "::jsonb");
  }
}

static void put_sample(GString *out, const moat_table *table, uint64_t rows, uint64_t wanted) {
  if (table->kind == MOAT_TABLE_PLAIN || table->kind == MOAT_TABLE_MATERIALIZED_VIEW) {
    char percent[G_ASCII_DTOSTR_BUF_SIZE];
    g_ascii_dtostr(percent, sizeof percent, MIN(100, 100 * (double)wanted / (double)MAX(rows, 1)));
    g_string_append_printf(out, " TABLESAMPLE SYSTEM (%s) REPEATABLE (1)", percent);
  } else {
    g_string_append_printf(out, " LIMIT %" G_GUINT64_FORMAT, wanted);
  }
}

const moat_dialect moat_postgres_dialect = {
    .engine = MOAT_ENGINE_POSTGRES,
    .title = "PostgreSQL",
    .parameter_help = "Write $1, $2, … for params.",
    .parse = parse,
    .scan_bare_words = scan_bare_words,
    .put_name = put_name,
    .put_parameter = put_parameter,
    .put_sample = put_sample,
};
