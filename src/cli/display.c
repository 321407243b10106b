#include "cli/display.h"

#include "base/json.h"
#include "base/json_writer.h"
#include "base/text.h"

#include <stdio.h>
#include <string.h>

/* A wider cell is shown whole, but does not widen its column. */
enum { MAX_COLUMN_WIDTH = 60 };

/* Text as it is, but for what would act on the terminal; other values as in JSON. */
static const char *cell_text(moat_arena *arena, const cJSON *value) {
  g_autoptr(GString) raw = g_string_new(NULL);
  g_autoptr(GString) shown = g_string_new(NULL);
  const char *digits = moat_json_get_string(value, "int");
  if (cJSON_IsString(value)) {
    size_t length = 0;
    const char *text = moat_json_text(arena, value, &length);
    g_string_append_len(raw, text, (gssize)length);
  } else if (digits || !value || cJSON_IsNull(value)) {
    g_string_append(raw, digits ? digits : "NULL");
  } else {
    moat_json_put_tree(raw, value);
  }
  moat_text_put_visible(shown, raw->str, raw->len);
  return moat_arena_strdup(arena, shown->str);
}

static size_t width_of(const char *text) {
  size_t width = 0;
  for (; *text; text = g_utf8_next_char(text)) {
    gunichar c = g_utf8_get_char(text);
    width += g_unichar_iszerowidth(c) ? 0 : g_unichar_iswide(c) ? 2 : 1;
  }
  return width;
}

static void measure_row(moat_arena *arena, const cJSON *row, size_t *widths) {
  for (const cJSON *cell = row->child; cell; cell = cell->next, widths++) {
    size_t width = width_of(cell_text(arena, cell));
    *widths = CLAMP(width, *widths, MAX_COLUMN_WIDTH);
  }
}

static void print_row(moat_arena *arena, const cJSON *row, const size_t *widths) {
  for (const cJSON *cell = row->child; cell; cell = cell->next, widths++) {
    const char *text = cell_text(arena, cell);
    size_t width = width_of(text);
    int gap = width < *widths ? (int)(*widths - width) : 0;
    bool right = moat_json_is_number(cell);
    printf("%*s%s%*s%s", right ? gap : 0, "", text, !right && cell->next ? gap : 0, "",
           cell->next ? "  " : "");
  }
  putchar('\n');
}

static void print_table(moat_arena *arena, const cJSON *result) {
  const cJSON *columns = moat_json_get(result, "columns");
  const cJSON *rows = moat_json_get(result, "rows");
  if (!columns || !rows) {
    return;
  }
  size_t count = (size_t)cJSON_GetArraySize(columns);
  size_t *widths = MOAT_NEW_ARRAY(arena, size_t, count);
  measure_row(arena, columns, widths);
  for (const cJSON *row = rows->child; row; row = row->next) {
    measure_row(arena, row, widths);
  }
  print_row(arena, columns, widths);
  for (size_t i = 0; i < count; i++) {
    g_autofree char *rule = g_strnfill(widths[i], '-');
    printf("%s%s", rule, i + 1 < count ? "  " : "\n");
  }
  for (const cJSON *row = rows->child; row; row = row->next) {
    print_row(arena, row, widths);
  }
  int shown = cJSON_GetArraySize(rows);
  printf("(%d row%s%s)\n", shown, shown == 1 ? "" : "s",
         cJSON_IsTrue(moat_json_get(result, "truncated"))
             ? ", truncated; raise --max-rows or --max-bytes for more"
             : "");
}

static const char *member(moat_arena *arena, const cJSON *object, const char *key) {
  return cell_text(arena, moat_json_get(object, key));
}

static void print_change(moat_arena *arena, const cJSON *result) {
  const cJSON *changes = moat_json_get(result, "changes");
  bool committed = cJSON_IsTrue(moat_json_get(result, "committed"));
  if (!changes) {
    return;
  }
  for (const cJSON *change = changes->child; change; change = change->next) {
    printf("%s: %s inserted, %s updated, %s deleted\n", member(arena, change, "table"),
           member(arena, change, "inserted"), member(arena, change, "updated"),
           member(arena, change, "deleted"));
  }
  puts(committed ? "Committed." : "Dry run: nothing was changed.");
  if (moat_json_get(result, "warning")) {
    puts(member(arena, result, "warning"));
  }
  if (moat_json_get_string(result, "undo_id")) {
    printf("Undo id: %s\n", member(arena, result, "undo_id"));
  } else if (!cJSON_IsTrue(moat_json_get(result, "undoable"))) {
    printf("No undo: %s\n", member(arena, result, "undo_reason"));
  }
}

void moat_display_result(const GString *json) {
  moat_arena *arena = moat_arena_new();
  const cJSON *result = moat_json_salvage(arena, json->str, json->len);
  print_table(arena, result);
  print_change(arena, result);
  moat_arena_free(arena);
}
