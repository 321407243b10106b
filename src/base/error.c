#include "base/error.h"

bool moat_error_set(moat_error *error, moat_error_kind kind, const char *rule, const char *format,
                    ...) {
  if (error->kind == MOAT_ERROR_NONE) {
    va_list arguments;
    va_start(arguments, format);
    error->kind = kind;
    error->rule = rule;
    error->message = moat_arena_vprintf(error->arena, format, arguments);
    va_end(arguments);
  }
  return false;
}

void moat_error_add(moat_error *error, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const char *sentence = moat_arena_vprintf(error->arena, format, arguments);
  va_end(arguments);
  bool closed = g_str_has_suffix(error->message, ".") || g_str_has_suffix(error->message, "?");
  error->message =
      moat_arena_printf(error->arena, "%s%s %s", error->message, closed ? "" : ".", sentence);
}

void moat_error_clear(moat_error *error) {
  *error = (moat_error){.arena = error->arena};
}

const char *moat_error_text(const moat_error *error) {
  if (error->kind == MOAT_ERROR_REFUSED) {
    return moat_arena_printf(error->arena, "Refused (%s): %s", error->rule, error->message);
  }
  return moat_arena_printf(error->arena, "Error: %s", error->message);
}
