#include "support/generator.h"

#include "base/json_writer.h"

#include <string.h>

#define OPEN "«"
#define CLOSE "»"

enum { MAX_DEPTH = 14, MAX_BYTES = 4096 };

typedef struct {
  const uint8_t *next, *end;
} choices;

static const char *alternatives_of(const char *name, size_t length) {
  const moat_fuzz_rule *tables[] = {moat_fuzz_sql_rules, moat_fuzz_mcp_rules,
                                    moat_fuzz_postgres_rules};
  for (size_t i = 0; i < G_N_ELEMENTS(tables); i++) {
    for (const moat_fuzz_rule *rule = tables[i]; rule->name; rule++) {
      if (strncmp(rule->name, name, length) == 0 && !rule->name[length]) {
        return rule->alternatives;
      }
    }
  }
  moat_fuzz_fail("there is no rule %.*s", (int)length, name);
}

static const char *choose(const char *alternatives, size_t choice) {
  size_t count = 1;
  for (const char *at = strchr(alternatives, '\n'); at[1]; at = strchr(at + 1, '\n')) {
    count++;
  }
  for (choice %= count; choice > 0; choice--) {
    alternatives = strchr(alternatives, '\n') + 1;
  }
  return alternatives;
}

/* «"name» is the rule as a JSON string, and «» is a line break. */
static void expand(GString *out, choices *input, const char *name, size_t length, int depth) {
  if (length == 0) {
    g_string_append_c(out, '\n');
    return;
  }
  if (*name == '"') {
    g_autoptr(GString) inner = g_string_new(NULL);
    expand(inner, input, name + 1, length - 1, depth);
    moat_json_put_text(out, inner->str, inner->len);
    return;
  }
  bool free_choice = input->next < input->end && depth < MAX_DEPTH && out->len < MAX_BYTES;
  const char *at = choose(alternatives_of(name, length), free_choice ? *input->next++ : 0);
  while (*at != '\n') {
    if (strncmp(at, OPEN, strlen(OPEN)) == 0) {
      const char *inner = at + strlen(OPEN);
      const char *close = strstr(inner, CLOSE);
      expand(out, input, inner, (size_t)(close - inner), depth + 1);
      at = close + strlen(CLOSE);
    } else {
      g_string_append_c(out, *at++);
    }
  }
}

const GString *moat_fuzz_text(moat_arena *arena, const char *start, const uint8_t *data,
                              size_t size) {
  GString *text = moat_arena_string(arena);
  if (size > 0 && data[0] == MOAT_FUZZ_GENERATED) {
    expand(text, &(choices){data + 1, data + size}, start, strlen(start), 0);
  } else {
    g_string_append_len(text, (const char *)data, (gssize)size);
  }
  return text;
}
