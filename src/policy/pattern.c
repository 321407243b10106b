#include "policy/pattern.h"

#include <string.h>

/* Reads the part at `at`, and gives what follows it, or NULL if a quote is not closed. */
static const char *read_part(moat_arena *arena, const char *at, moat_pattern_part *part) {
  at += strspn(at, " \t");
  part->quoted = *at && strchr("\"`'[", *at);
  if (!part->quoted) {
    size_t length = strcspn(at, ".");
    part->text = g_strchomp(moat_arena_copy(arena, at, length));
    return *part->text ? at + length : NULL;
  }
  char closer = (char)(*at == '[' ? ']' : *at);
  GString *name = moat_arena_string(arena);
  for (at++; *at && (*at != closer || at[1] == closer); at++) {
    at += *at == closer;
    g_string_append_c(name, *at);
  }
  part->text = name->str;
  return *at ? at + 1 + strspn(at + 1, " \t") : NULL;
}

bool moat_pattern_read(moat_arena *arena, const char *text, size_t max_parts,
                       moat_pattern *pattern) {
  *pattern = (moat_pattern){.text = text};
  while (pattern->count < max_parts) {
    text = read_part(arena, text, &pattern->parts[pattern->count++]);
    if (!text || *text != '.') {
      return text && *text == '\0';
    }
    text++;
  }
  return false;
}

static bool same_letter(const moat_pattern_part *part, char wanted, char found,
                        moat_name_case name_case) {
  return wanted == found ||
         (name_case == MOAT_CASE_IGNORED && g_ascii_tolower(wanted) == g_ascii_tolower(found)) ||
         (name_case == MOAT_CASE_FOLDED && !part->quoted && g_ascii_tolower(wanted) == found);
}

bool moat_pattern_matches(const moat_pattern_part *part, const char *name,
                          moat_name_case name_case) {
  const char *at = part->text;
  const char *after_star = NULL;
  const char *retry = NULL;
  while (name && (*name || *at)) {
    if (*at == '*' && !part->quoted) {
      after_star = ++at;
      retry = name;
    } else if (*name && same_letter(part, *at, *name, name_case)) {
      at++;
      name++;
    } else if (retry && *retry) {
      at = after_star;
      name = ++retry;
    } else {
      return false;
    }
  }
  return true;
}

bool moat_pattern_has_wildcard(const moat_pattern_part *part) {
  return !part->quoted && strchr(part->text, '*');
}
