/* The result of a change. */
#include "base/json_writer.h"
#include "gate/internal.h"

#include <string.h>

enum { SAMPLE_VALUE_BYTES = 200, TABLE_SUMMARY_BYTES = 80, CLOSING_BYTES = 300 };

static bool shows(const moat_catalog *visible, const moat_table_effects *effects,
                  const char *column) {
  const moat_table *table =
      visible ? moat_catalog_table(visible, effects->database, effects->table) : NULL;
  return table &&
         (moat_catalog_column(visible, table, column) || g_strcmp0(table->rowid, column) == 0);
}

static void put_sample_rows(GString *out, const moat_table_effects *table, const bool *shown,
                            bool before) {
  moat_json_add_raw(out, before ? "before" : "after", "[");
  MOAT_EACH (sample, table->samples) {
    const moat_value *row = before ? sample->before : sample->after;
    if (!row) {
      continue;
    }
    moat_json_put_comma(out);
    g_string_append_c(out, '[');
    for (size_t i = 0; i < table->sample_columns.count; i++) {
      if (shown[i]) {
        moat_json_put_comma(out);
        moat_value_put_within(out, &row[i], SAMPLE_VALUE_BYTES);
      }
    }
    g_string_append_c(out, ']');
  }
  g_string_append_c(out, ']');
}

static void put_samples(moat_call *call, const moat_change *change,
                        const moat_table_effects *table) {
  GString *out = call->text;
  bool *shown = MOAT_NEW_ARRAY(call->context.arena, bool, table->sample_columns.count);
  moat_json_add_raw(out, "sample", "{\"columns\":[");
  for (size_t i = 0; i < table->sample_columns.count; i++) {
    const char *column = table->sample_columns.items[i];
    shown[i] = !moat_scope_narrows(call->gate->scope) || shows(change->before, table, column) ||
               shows(change->after, table, column);
    if (shown[i]) {
      moat_json_put_comma(out);
      moat_json_put_string(out, column);
    }
  }
  g_string_append_c(out, ']');
  put_sample_rows(out, table, shown, true);
  put_sample_rows(out, table, shown, false);
  g_string_append_c(out, '}');
}

static void put_tables(moat_call *call, const moat_change *change, size_t reserved) {
  GString *out = call->text;
  reserved += CLOSING_BYTES + change->effects.tables.count * TABLE_SUMMARY_BYTES;
  moat_json_add_raw(out, "changes", "[");
  MOAT_EACH (table, change->effects.tables) {
    if (table->upkeep || table->inserted + table->updated + table->deleted == 0) {
      continue;
    }
    moat_json_put_comma(out);
    g_string_append_c(out, '{');
    moat_json_add_string(out, "table",
                         moat_table_label(call->context.arena, table->database, table->table));
    moat_json_add_integer(out, "inserted", table->inserted);
    moat_json_add_integer(out, "updated", table->updated);
    moat_json_add_integer(out, "deleted", table->deleted);
    size_t without_samples = out->len;
    if (change->dry_run && table->samples.count > 0) {
      put_samples(call, change, table);
    }
    if (out->len + reserved > (size_t)call->gate->options->max_bytes) {
      g_string_truncate(out, without_samples);
    }
    g_string_append_c(out, '}');
  }
  g_string_append_c(out, ']');
}

void moat_change_put(moat_call *call, const moat_change *change, size_t reserved) {
  GString *out = call->text;
  const char *no_undo = change->effects.no_undo;
  moat_json_add_string(out, "class", moat_class_name(change->verdict.class));
  moat_json_add_boolean(out, "committed", change->committed);
  if (change->dry_run) {
    moat_json_add_boolean(out, "dry_run", true);
  }
  if (change->effects.counted) {
    put_tables(call, change, reserved);
  } else {
    moat_json_add_raw(out, "changes", "null");
    moat_json_add_string(out, "note",
                         change->dry_run ? "checked but not run, so there are no row counts"
                                         : "this engine gives no row counts");
  }
  if (change->effects.note) {
    moat_json_add_string(out, "warning", change->effects.note);
  }
  moat_json_add_string(out, "undo_id", change->undo_id);
  if (change->dry_run) {
    moat_json_add_boolean(out, "undoable", !no_undo);
  }
  if (!change->undo_id) {
    moat_json_add_string(out, "undo_reason",
                         no_undo           ? no_undo
                         : change->dry_run ? "a dry run keeps nothing"
                                           : "there is nothing to undo");
  }
}
