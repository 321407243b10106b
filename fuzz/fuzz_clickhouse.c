/* ClickHouse's grammar takes any text, and its verdict holds for the span that would be sent. The
 * same text also serves as a type and a field of a result. */
#include "backend/clickhouse/encode.h"
#include "base/json.h"
#include "sql/clickhouse/clickhouse.h"
#include "support/fuzz.h"

#include <string.h>

static const char *const pieces[] = {
    "SELECT ",
    "SELECT 1 ",
    "SELECT * FROM t ",
    "FROM ",
    "JOIN u ",
    "WHERE ",
    "a ",
    "1 ",
    "'s' ",
    "`q` ",
    "$$h$$ ",
    "( ",
    ") ",
    ", ",
    ". ",
    "= ",
    "IN ",
    "AS ",
    "WITH ",
    "UNION ALL ",
    "; ",
    "-- c\n",
    "/* c */",
    "file(a) ",
    "merge(",
    "DROP ",
    "TABLE ",
    "VALUES ",
    "EXPLAIN ",
    "SHOW ",
    "INSERT INTO t ",
    "FORMAT CSV ",
    "SETTINGS final = 1 ",
};

static const GString *text_of(moat_arena *arena, const uint8_t *data, size_t size) {
  GString *text = moat_arena_string(arena);
  if (size == 0 || data[0] != MOAT_FUZZ_GENERATED) {
    return g_string_append_len(text, (const char *)data, (gssize)size);
  }
  g_string_append(text, "SELECT a ");
  for (size_t i = 2; i < size && i < 2U + data[1] % 16U; i++) {
    g_string_append(text, pieces[data[i] % G_N_ELEMENTS(pieces)]);
  }
  return text;
}

static moat_facts parse(moat_arena *arena, const char *sql, size_t length) {
  moat_facts facts = {.arena = arena};
  moat_dialect_parse(&moat_clickhouse_dialect, sql, length, &facts);
  return facts;
}

static void check_statement(moat_arena *arena, const GString *sql) {
  moat_facts facts = parse(arena, sql->str, sql->len);
  moat_fuzz_require(facts.class != MOAT_CLASS_UNKNOWN, "no class: %s", sql->str);
  if (facts.rule) {
    return;
  }
  const moat_ch_tree *tree = facts.tree;
  moat_fuzz_require(facts.start < tree->body_end && tree->body_end <= facts.end &&
                        facts.end <= sql->len,
                    "a bad span: %s", sql->str);
  moat_facts sent = parse(arena, sql->str + facts.start, facts.end - facts.start);
  moat_fuzz_require(!sent.rule && sent.class == facts.class &&
                        sent.accesses.count == facts.accesses.count,
                    "its span has another verdict: %s", sql->str);
  if (facts.class == MOAT_CLASS_READ) {
    MOAT_EACH (access, facts.accesses) {
      moat_fuzz_require(!moat_action_changes(access->action), "a read changes: %s", sql->str);
    }
  }
}

static size_t count_types(const moat_ch_type *type) {
  size_t count = 1;
  MOAT_EACH (member, type->members) {
    count += count_types(member);
  }
  return count;
}

/* The first line is the type, and the rest the field. */
static void check_field(moat_arena *arena, const GString *text) {
  size_t split = strcspn(text->str, "\n");
  moat_ch_type type = moat_ch_type_parse(arena, moat_arena_copy(arena, text->str, split));
  moat_fuzz_require(count_types(&type) <= split + 1, "a type outgrows its text: %s", text->str);
  split += split < text->len;
  char *field = moat_arena_copy(arena, text->str + split, text->len - split);
  moat_value value;
  if (moat_ch_decode(arena, &type, field, text->len - split, &value)) {
    GString *out = moat_arena_string(arena);
    moat_value_put(out, &value);
    moat_fuzz_require(moat_json_salvage(arena, out->str, out->len), "bad JSON: %s", out->str);
    moat_ch_encode(&(moat_ch_encoder){&(moat_error){arena}}, out, &type, &value);
  }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  moat_arena *arena = moat_arena_new();
  const GString *text = text_of(arena, data, size);
  check_statement(arena, text);
  check_field(arena, text);
  moat_arena_free(arena);
  return 0;
}
