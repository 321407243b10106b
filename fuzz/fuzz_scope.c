/* Two databases that differ only in hidden values give the same reply to any statement. */
#include "base/json.h"
#include "base/json_writer.h"
#include "support/generator.h"
#include "support/world.h"
#include "tools/tools.h"

#include <string.h>

#define SETTINGS "mode=admin allow-delete dry-run " MOAT_FUZZ_HIDE

/* NULL if the call ran out of time. */
static const char *reply_of(const moat_fuzz_server *server, moat_arena *arena,
                            const cJSON *arguments) {
  moat_call *call = moat_fuzz_call(server, arena);
  if (moat_tools_call(call, "execute", arguments)) {
    return call->text->str;
  }
  const moat_error *error = &call->context.error;
  return error->kind == MOAT_ERROR_INTERRUPTED ? NULL : moat_error_text(error);
}

/* These vary from one run to the next, and a plan shows the addresses of virtual tables. */
static bool may_vary(const char *sql) {
  return g_regex_match_simple("random|time|date|julian|epoch|explain", sql, G_REGEX_CASELESS, 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static const moat_fuzz_server *one, *other;
  if (!one) {
    one = moat_fuzz_serve(MOAT_FUZZ_SECRET, SETTINGS);
    other = moat_fuzz_serve("0[ther", SETTINGS);
  }
  moat_arena *arena = moat_arena_new();
  const GString *sql = moat_fuzz_text(arena, "statement", data, size);
  GString *json = g_string_append(moat_arena_string(arena), "{\"sql\":");
  moat_json_put_text(json, sql->str, sql->len);
  g_string_append_c(json, '}');
  const cJSON *arguments = moat_json_parse(json->str, json->len, &(moat_error){.arena = arena});
  const char *first = reply_of(one, arena, arguments);
  const char *second = reply_of(other, arena, arguments);
  if (first && second && strcmp(first, second) != 0) {
    bool shown = strstr(first, MOAT_FUZZ_SECRET) && !strstr(second, MOAT_FUZZ_SECRET);
    g_autofree char *valid = g_utf8_make_valid(sql->str, (gssize)sql->len);
    moat_fuzz_require(!shown && may_vary(valid),
                      "a reply does not depend on hidden values\n%s\n%s\n%s", sql->str, first,
                      second);
  }
  moat_arena_free(arena);
  return 0;
}
