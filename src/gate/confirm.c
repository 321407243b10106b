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

static const char *digest_of(moat_call *call, const moat_plan *plan, const moat_change *change) {
  moat_arena *arena = call->context.arena;
  GString *identity = moat_arena_string(arena);
  moat_json_put_string(identity, call->context.caller);
  moat_json_put_string(identity, plan->database);
  moat_json_put_string(identity, change->effects.rows_digest);
  moat_json_put_string(identity, change->effects.destroys);
  moat_json_put_boolean(identity, change->effects.no_undo);
  for (size_t i = 0; i < plan->count; i++) {
    put_statement_identity(identity, &plan->statements[i]);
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

typedef struct {
  const moat_statement *statement;
  const moat_facts *facts;
  const GString *sql;
} shown_statement;
typedef MOAT_VEC(shown_statement) shown_statements;

static bool alters_what_exists(const moat_facts *facts) {
  bool alters = facts->class == MOAT_CLASS_DESTRUCTIVE;
  MOAT_EACH (access, facts->accesses) {
    alters |= access->action == MOAT_ACTION_UPDATE;
  }
  return alters;
}

/* Reads and additions get only the places that the other statements leave. */
static shown_statements choose_statements(moat_arena *arena, const moat_plan *plan) {
  size_t spare = SHOWN_ITEMS;
  for (size_t i = 0; i < plan->count && spare > 0; i++) {
    spare -= alters_what_exists(&plan->facts[i]);
  }
  shown_statements chosen = {0};
  for (size_t i = 0; i < plan->count && chosen.count < SHOWN_ITEMS; i++) {
    const moat_statement *statement = &plan->statements[i];
    bool alters = alters_what_exists(&plan->facts[i]);
    if (alters || spare > 0) {
      spare -= !alters;
      *MOAT_PUSH(arena, chosen) = (shown_statement){
          statement, &plan->facts[i], close_gaps(arena, statement->sql, statement->length)};
    }
  }
  return chosen;
}

/* The bytes that any one of them may take. Short ones leave theirs to the long. */
static size_t room_for_each(const shown_statements *chosen) {
  size_t room = SHOWN_SQL_BYTES;
  for (; room > MIN_SHOWN_BYTES; room -= MIN_SHOWN_BYTES) {
    size_t total = 0;
    MOAT_EACH (shown, *chosen) {
      total += MIN(shown->sql->len, room);
    }
    if (total <= SHOWN_SQL_BYTES) {
      break;
    }
  }
  return room;
}

static void put_sql(moat_arena *arena, GString *out, const shown_statement *shown, size_t room) {
  const GString *sql = shown->sql;
  const moat_facts *facts = shown->facts;
  if (sql->len > room) { /* the comments around a statement go before any of it does */
    sql = close_gaps(arena, shown->statement->sql + facts->start, facts->end - facts->start);
  }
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

/* Counts say nothing of these, and the SQL may be too long to show. */
static void put_definitions(moat_arena *arena, GString *out, const moat_plan *plan) {
  GHashTable *lines = moat_text_table(arena);
  for (const moat_facts *facts = plan->facts; facts < plan->facts + plan->count; facts++) {
    MOAT_EACH (access, facts->accesses) {
      bool defines = access->action == MOAT_ACTION_CREATE || access->action == MOAT_ACTION_ALTER ||
                     access->action == MOAT_ACTION_DROP;
      if (defines && facts->changes_schema && access->table) {
        const char *label = moat_table_label(arena, access->database, access->table);
        char *line = moat_arena_printf(arena, "definition of %s: %s", moat_text_shown(arena, label),
                                       facts->why);
        if (g_hash_table_add(lines, line)) {
          moat_text_put_visible(g_string_append(out, "\n  "), line, strlen(line));
        }
      }
    }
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
static const char *question_of(moat_call *call, const moat_plan *plan, const moat_change *change) {
  moat_arena *arena = call->context.arena;
  GString *out = moat_arena_string(arena);
  const char *no_undo = change->effects.no_undo;
  g_string_printf(out, "Approve this %s change? ",
                  change->verdict.class == MOAT_CLASS_DESTRUCTIVE ? "destructive" : "large");
  moat_text_put_visible(g_string_append(out, "You are asked because "), change->verdict.reason,
                        strlen(change->verdict.reason));
  put_effects(call, g_string_append(out, ".\n"), &change->effects);
  put_definitions(arena, out, plan);
  g_string_append(out, no_undo ? "\nIt CANNOT be undone: " : "\nIt can be undone");
  moat_text_put_visible(out, no_undo, no_undo ? strlen(no_undo) : 0);
  if (plan->database) {
    g_string_append_printf(out, ".\nDatabase: %s", moat_text_shown(arena, plan->database));
  }
  g_string_append(out, ".\nSQL, as the caller sent it:");
  shown_statements chosen = choose_statements(arena, plan);
  if (chosen.count < plan->count) {
    g_string_append_printf(out, "\n  (WARNING: only %zu of %zu statements are shown)", chosen.count,
                           plan->count);
  }
  size_t room = room_for_each(&chosen);
  MOAT_EACH (shown, chosen) {
    put_sql(arena, g_string_append(out, "\n  "), shown, room);
    put_parameters(arena, out, shown->statement);
  }
  return out->str;
}

bool moat_change_confirm(moat_call *call, const moat_plan *plan, const moat_change *change) {
  if (call->approval) {
    return strcmp(call->approval, digest_of(call, plan, change)) == 0 ||
           moat_refuse(&call->context.error, MOAT_RULE_APPROVAL,
                       "the data changed while the person was asked, so the effects are no longer "
                       "those that they approved. Make the call again to ask anew.");
  }
  if (change->verdict.decision == MOAT_CONFIRM) {
    call->question = question_of(call, plan, change);
    call->digest = digest_of(call, plan, change);
  }
  return change->verdict.decision == MOAT_ALLOW;
}
