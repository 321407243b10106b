/* What a person is asked, and what their approval holds for. */
#include "base/json_writer.h"
#include "base/text.h"
#include "gate/internal.h"

#include <string.h>

enum {
  SHOWN_SQL_BYTES = 6000,
  MIN_SHOWN_BYTES = 120,
  SHOWN_PARAMETER_BYTES = 100,
  SHOWN_ITEMS = 50,
  LONG_GAP = 12
};

static void put_statement_identity(GString *out, const moat_statement *statement) {
  moat_json_put_text(out, statement->sql, statement->length);
  for (size_t i = 0; i < statement->param_count; i++) {
    const moat_value *value = &statement->params[i];
    g_string_append_printf(out, "%d:", (int)value->type);
    moat_value_put(out, value);
    moat_json_put_text(out, value->bytes, value->length);
  }
  g_string_append_c(out, ';');
}

static const char *digest_of(moat_call *call, const moat_request *request,
                             const moat_change *change) {
  moat_arena *arena = call->context.arena;
  GString *identity = moat_arena_string(arena);
  moat_json_put_string(identity, call->context.caller);
  moat_json_put_string(identity, request->database);
  moat_json_put_string(identity, change->effects.rows_digest);
  moat_json_put_string(identity, change->effects.destroys);
  moat_json_put_boolean(identity, change->effects.no_undo);
  for (size_t i = 0; i < request->count; i++) {
    put_statement_identity(identity, &request->statements[i]);
  }
  MOAT_EACH (table, change->effects.tables) {
    if (!table->upkeep) {
      moat_json_add_integer(identity,
                            moat_table_label(call->context.arena, table->database, table->table),
                            table->inserted);
      moat_json_add_integer(identity, "updated", table->updated);
      moat_json_add_integer(identity, "deleted", table->deleted);
    }
  }
  return moat_arena_adopt(
      arena, g_compute_checksum_for_string(G_CHECKSUM_SHA256, identity->str, (gssize)identity->len),
      g_free);
}

/* A long gap could push text out of sight, or wrap it so that it looks like a line of ours. */
static GString *close_gaps(moat_arena *arena, const char *sql, size_t length) {
  GString *out = moat_arena_string(arena);
  for (const char *at = sql, *end = sql + length; at < end;) {
    const char *stop = at;
    size_t blanks = 0;
    for (; stop < end && g_unichar_isspace(g_utf8_get_char(stop)); stop = g_utf8_next_char(stop)) {
      blanks++;
    }
    stop = blanks > 0 ? stop : g_utf8_next_char(at);
    if (blanks >= LONG_GAP) {
      g_string_append_printf(out, "%s[%zu blanks]",
                             memchr(at, '\n', (size_t)(stop - at)) ? "\n" : "", blanks);
    } else {
      g_string_append_len(out, at, stop - at);
    }
    at = stop;
  }
  return out;
}

static void put_sql(moat_arena *arena, GString *out, const moat_statement *statement, size_t room) {
  const GString *sql = close_gaps(arena, statement->sql, statement->length);
  size_t head = moat_text_fit(sql->str, sql->len, sql->len > room ? room / 2 : room);
  moat_text_put_visible(out, sql->str, head);
  if (head < sql->len) {
    size_t tail = moat_text_fit(sql->str, sql->len, sql->len - room / 2);
    g_string_append_printf(out, "\n  (WARNING: %zu bytes of this statement are not shown)\n  ",
                           tail - head);
    moat_text_put_visible(out, sql->str + tail, sql->len - tail);
  }
}

static void put_parameters(moat_arena *arena, GString *out, const moat_statement *statement) {
  GString *list = moat_arena_string(arena);
  for (size_t i = 0; i < MIN(statement->param_count, SHOWN_ITEMS); i++) {
    moat_json_put_comma(list);
    moat_value_put_within(list, &statement->params[i], SHOWN_PARAMETER_BYTES);
  }
  if (list->len > 0) {
    const GString *closed = close_gaps(arena, list->str, list->len);
    moat_text_put_visible(g_string_append(out, "\n  with parameters: "), closed->str, closed->len);
    g_string_append(out, statement->param_count > SHOWN_ITEMS ? ", and more" : "");
  }
}

static void put_effects(moat_call *call, GString *out, const moat_effects *effects) {
  size_t start = g_string_append(out, "Effects:")->len;
  MOAT_EACH (table, effects->tables) {
    if (!table->upkeep && table->inserted + table->updated + table->deleted > 0) {
      g_string_append_printf(
          out,
          "\n  %" G_GINT64_FORMAT " deleted, %" G_GINT64_FORMAT " updated, %" G_GINT64_FORMAT
          " inserted in %s",
          table->deleted, table->updated, table->inserted,
          moat_text_shown(call->context.arena,
                          moat_table_label(call->context.arena, table->database, table->table)));
    }
  }
  if (out->len == start) {
    g_string_append(out, effects->counted ? " no rows change."
                                          : " unknown; this engine cannot count them beforehand.");
  }
}

/* Our own lines come first, and the caller's text, on one escaped line each, comes last. */
static const char *question_of(moat_call *call, const moat_request *request,
                               const moat_change *change) {
  moat_arena *arena = call->context.arena;
  GString *out = moat_arena_string(arena);
  const char *no_undo = change->effects.no_undo;
  g_string_printf(out, "Approve this %s change? ",
                  change->verdict.class == MOAT_CLASS_DESTRUCTIVE ? "destructive" : "large");
  moat_text_put_visible(g_string_append(out, "You are asked because "), change->verdict.reason,
                        strlen(change->verdict.reason));
  put_effects(call, g_string_append(out, ".\n"), &change->effects);
  g_string_append(out, no_undo ? "\nIt CANNOT be undone: " : "\nIt can be undone");
  moat_text_put_visible(out, no_undo, no_undo ? strlen(no_undo) : 0);
  if (request->database) {
    g_string_append_printf(out, ".\nDatabase: %s", moat_text_shown(arena, request->database));
  }
  g_string_append(out, ".\nSQL, as the caller sent it:");
  size_t shown = MIN(request->count, SHOWN_ITEMS);
  if (shown < request->count) {
    g_string_append_printf(out, "\n  (WARNING: only the first %zu of %zu statements are shown)",
                           shown, request->count);
  }
  for (size_t i = 0; i < shown; i++) {
    put_sql(arena, g_string_append(out, "\n  "), &request->statements[i],
            MAX(SHOWN_SQL_BYTES / shown, MIN_SHOWN_BYTES));
    put_parameters(arena, out, &request->statements[i]);
  }
  return out->str;
}

bool moat_change_confirm(moat_call *call, const moat_request *request, const moat_change *change) {
  if (call->approval) {
    return strcmp(call->approval, digest_of(call, request, change)) == 0 ||
           moat_refuse(&call->context.error, MOAT_RULE_APPROVAL,
                       "the data changed while the person was asked, so the effects are no longer "
                       "those that they approved. Make the call again to ask anew.");
  }
  if (change->verdict.decision == MOAT_CONFIRM) {
    call->question = question_of(call, request, change);
    call->digest = digest_of(call, request, change);
  }
  return change->verdict.decision == MOAT_ALLOW;
}
