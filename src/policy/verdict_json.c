#include "policy/verdict_json.h"

#include "base/json_writer.h"
#include "base/text.h"

#include <string.h>

enum { FEW_NAMES = 16 };

/* Most statements name so few things that a hash table would cost more than the parse. */
typedef struct {
  moat_arena *arena;
  const char *few[FEW_NAMES];
  size_t count;
  GHashTable *rest;
} name_set;

static void put_once(GString *out, name_set *seen, const char *name) {
  for (size_t i = 0; i < seen->count; i++) {
    if (strcmp(seen->few[i], name) == 0) {
      return;
    }
  }
  if (seen->count < FEW_NAMES) {
    seen->few[seen->count++] = name;
  } else {
    seen->rest = seen->rest ? seen->rest : moat_text_table(seen->arena);
    if (!g_hash_table_add(seen->rest, (char *)name)) {
      return;
    }
  }
  moat_json_put_comma(out);
  moat_json_put_string(out, name);
}

void moat_verdict_put(GString *out, const moat_verdict *verdict, const moat_facts *facts) {
  g_string_append_c(out, '{');
  moat_json_add_string(out, "class", moat_class_name(verdict->class));
  moat_json_add_boolean(out, "allowed", verdict->decision != MOAT_REFUSE);
  moat_json_add_string(out, "rule", verdict->rule);
  moat_json_add_string(out, "reason", verdict->reason);
  moat_json_add_raw(out, "tables", "[");
  name_set tables = {facts->arena};
  MOAT_EACH (access, facts->accesses) {
    if (access->table) {
      put_once(out, &tables, moat_table_label(facts->arena, access->database, access->table));
    }
  }
  g_string_append(out, "],\"functions\":[");
  name_set functions = {facts->arena};
  MOAT_EACH (function, facts->functions) {
    put_once(out, &functions, function->name);
  }
  g_string_append(out, "]}");
}
