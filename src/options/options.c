#include "options/options.h"

#include "base/text.h"
#include "options/table.h"

#include <stdlib.h>
#include <string.h>

#define DATABASE_FORMS                                                                           \
  "DATABASE is the path of a SQLite file, a postgres:// URL, or the http:// or https:// URL of " \
  "ClickHouse"

enum { MIN_DEFAULT_WORKERS = 2, MAX_DEFAULT_WORKERS = 8 };

static const char *const mode_names[] = {"read-only", "read-write", "admin"};

const char *moat_mode_name(moat_mode mode) {
  return mode_names[mode];
}

bool moat_mode_read(const char *name, moat_mode *mode) {
  for (size_t i = 0; i < G_N_ELEMENTS(mode_names); i++) {
    if (moat_name_equal(name, mode_names[i])) {
      *mode = (moat_mode)i;
      return true;
    }
  }
  return false;
}

static char *trimmed(moat_arena *arena, const char *text, size_t length) {
  return g_strstrip(moat_arena_copy(arena, text, length));
}

/* Clients start servers without a shell, so a leading ~/ reaches us unexpanded. */
static const char *absolute_path(moat_arena *arena, const char *path) {
  if (g_str_has_prefix(path, "~/") && !g_file_test(path, G_FILE_TEST_EXISTS)) {
    path = moat_arena_printf(arena, "%s%s", g_get_home_dir(), path + 1);
  }
  char *real = realpath(path, NULL);
  return real ? moat_arena_adopt(arena, real, free)
              : moat_arena_adopt(arena, g_canonicalize_filename(path, NULL), g_free);
}

/* A mistyped URL or a connection string would show its password in "no such file". */
static bool check_file_name(const char *name, const char *what, moat_error *error) {
  bool suspect =
      strpbrk(name, ":=") && !g_file_test(name, G_FILE_TEST_EXISTS) &&
      g_regex_match_simple("://|:.*@|(password|pwd) *=", name, G_REGEX_CASELESS | G_REGEX_RAW, 0);
  return !suspect || moat_fail(error,
                               "%s. There is no such file, and the name is not shown "
                               "since it may hold a password.",
                               what);
}

/* Splits at the commas that are not inside a quoted name. */
static moat_names split_list(moat_arena *arena, const char *text) {
  moat_names items = {0};
  while (*text) {
    size_t length = 0;
    for (char closer = 0; text[length] && (closer || text[length] != ','); length++) {
      char c = text[length];
      if (closer) {
        closer = (char)(c == closer ? 0 : closer);
      } else if (strchr("\"`[", c)) {
        closer = (char)(c == '[' ? ']' : c);
      }
    }
    const char *item = trimmed(arena, text, length);
    if (*item) {
      *MOAT_PUSH(arena, items) = item;
    }
    text += length + (text[length] == ',');
  }
  return items;
}

static void remember(moat_options *options, const moat_option *option, const char *value) {
  if (!(option->flags & MOAT_OPTION_FRONT)) {
    g_string_append_len(options->settings, option->name, (gssize)strlen(option->name) + 1);
    g_string_append_len(options->settings, value, (gssize)strlen(value) + 1);
  }
}

static bool set_choice(const moat_option *option, const char *value, unsigned *field) {
  g_auto(GStrv) words = g_strsplit(option->placeholder, "|", -1);
  for (unsigned i = 0; words[i]; i++) {
    if (moat_name_equal(value, words[i])) {
      *field = i;
      return true;
    }
  }
  return false;
}

static bool set_seconds(const moat_option *option, const char *value, double *field) {
  char *end = NULL;
  *field = g_ascii_strtod(value, &end);
  return *end == '\0' && *field > 0 && *field <= (double)option->max;
}

static bool add_to_list(moat_arena *arena, const char *value, moat_names *list) {
  moat_names items = split_list(arena, value);
  MOAT_EACH (item, items) {
    *MOAT_PUSH(arena, *list) = *item;
  }
  return items.count > 0;
}

/* A comma starts another attachment only if an = follows, so that a path may hold one. */
static bool attach(moat_options *options, const char *value, moat_error *error) {
  moat_arena *arena = options->arena;
  const char *equals = strchr(value, '=');
  const char *name = equals ? trimmed(arena, value, (size_t)(equals - value)) : "";
  if (!*name || !equals[1]) {
    return false;
  }
  const char *next_equals = strchr(equals + 1, '=');
  const char *comma = next_equals ? g_strrstr_len(equals, next_equals - equals, ",") : NULL;
  const char *path =
      trimmed(arena, equals + 1, comma ? (size_t)(comma - equals - 1) : strlen(equals + 1));
  bool taken = moat_name_equal(name, "main") || moat_name_equal(name, "temp");
  MOAT_EACH (earlier, options->attachments) {
    taken |= moat_name_equal(name, earlier->name);
  }
  if (taken) {
    return moat_fail(error, "--attach: the name %s is taken; choose another",
                     moat_text_shown(error->arena, name));
  }
  if (!check_file_name(path, "--attach takes the path of a SQLite file", error)) {
    return false;
  }
  moat_attachment added = {name, absolute_path(arena, path)};
  *MOAT_PUSH(arena, options->attachments) = added;
  return !comma || attach(options, comma + 1, error);
}

static bool set_database(moat_options *options, const char *value, moat_error *error) {
  static const struct {
    const char *scheme;
    moat_engine engine;
  } schemes[] = {{"postgres", MOAT_ENGINE_POSTGRES},
                 {"postgresql", MOAT_ENGINE_POSTGRES},
                 {"http", MOAT_ENGINE_CLICKHOUSE},
                 {"https", MOAT_ENGINE_CLICKHOUSE}};
  char *url = trimmed(options->arena, value, strlen(value));
  const char *scheme = strstr(url, "://") ? g_uri_peek_scheme(url) : NULL;
  if (!scheme) {
    options->engine = MOAT_ENGINE_SQLITE;
    options->database =
        absolute_path(options->arena, g_file_test(value, G_FILE_TEST_EXISTS) ? value : url);
    return check_file_name(value, DATABASE_FORMS, error);
  }
  for (size_t i = 0; i < G_N_ELEMENTS(schemes); i++) {
    if (strcmp(scheme, schemes[i].scheme) == 0) {
      options->engine = schemes[i].engine;
      options->database = moat_arena_printf(options->arena, "%s%s", scheme, url + strlen(scheme));
      return true;
    }
  }
  return moat_fail(error, "%s:// is not supported. " DATABASE_FORMS ".", scheme);
}

static const char *audit_target(moat_arena *arena, const char *value) {
  bool on = true;
  if (moat_name_equal(value, "stderr") || moat_option_read_boolean(value, &on)) {
    return on ? "stderr" : "off";
  }
  return g_path_is_absolute(value) ? value : absolute_path(arena, value);
}

/* False, with or without an error, if the value is not understood. */
static bool store(moat_options *options, const moat_option *option, const char *value,
                  moat_error *error) {
  moat_arena *arena = options->arena;
  void *field = (char *)options + option->offset;
  const char **text = field;
  const char *word = trimmed(arena, value, strlen(value));
  if (!*word) {
    return false;
  }
  switch (option->kind) {
  case MOAT_OPTION_SWITCH:
  case MOAT_OPTION_TOGGLE:
    return moat_option_read_boolean(word, field);
  case MOAT_OPTION_CHOICE:
    return set_choice(option, word, field);
  case MOAT_OPTION_INTEGER:
    return g_ascii_string_to_signed(word, 10, option->min, option->max, field, NULL);
  case MOAT_OPTION_SECONDS:
    return set_seconds(option, word, field);
  case MOAT_OPTION_LIST:
    return add_to_list(arena, word, field);
  case MOAT_OPTION_ATTACH:
    return attach(options, word, error);
  case MOAT_OPTION_DATABASE:
    return set_database(options, value, error);
  case MOAT_OPTION_TEXT:
    *text = option->flags & MOAT_OPTION_NO_FLAG ? moat_arena_strdup(arena, value) : word;
    break;
  case MOAT_OPTION_PATH:
    *text = absolute_path(arena, word);
    break;
  case MOAT_OPTION_AUDIT:
    *text = audit_target(arena, word);
    break;
  }
  return true;
}

static const char *expectation(moat_arena *arena, const moat_option *option) {
  switch (option->kind) {
  case MOAT_OPTION_SWITCH:
    return "true or false";
  case MOAT_OPTION_INTEGER:
    return moat_arena_printf(arena, "a whole number from %" G_GINT64_FORMAT " to %" G_GINT64_FORMAT,
                             option->min, option->max);
  case MOAT_OPTION_SECONDS:
    return moat_arena_printf(arena, "a number of seconds above 0 and up to %" G_GINT64_FORMAT,
                             option->max);
  default:
    return option->placeholder ? option->placeholder : "a value";
  }
}

bool moat_options_set(moat_options *options, const char *name, const char *value,
                      moat_error *error) {
  const moat_option *option = moat_option_find(name, error);
  if (!option) {
    return false;
  }
  size_t attached = options->attachments.count;
  if (!store(options, option, value, error)) {
    return moat_fail(error, "--%s takes %s, not \"%s\"", name, expectation(error->arena, option),
                     moat_text_shown(error->arena, value));
  }
  /* Paths are remembered as resolved, since a worker has another home and working directory. */
  if (option->kind == MOAT_OPTION_ATTACH) {
    for (; attached < options->attachments.count; attached++) {
      const moat_attachment *added = &options->attachments.items[attached];
      remember(options, option,
               moat_arena_printf(options->arena, "%s=%s", added->name, added->path));
    }
  } else if (option->kind == MOAT_OPTION_PATH || option->kind == MOAT_OPTION_DATABASE) {
    remember(options, option, *(const char **)((char *)options + option->offset));
  } else {
    remember(options, option, value);
  }
  return true;
}

static moat_options *new_blank(void) {
  moat_arena *arena = moat_arena_new();
  moat_options *options = MOAT_NEW(arena, moat_options);
  options->arena = arena;
  options->settings = moat_arena_string(arena);
  return options;
}

moat_options *moat_options_new(void) {
  moat_options *options = new_blank();
  moat_arena *arena = options->arena;
  moat_error error = {.arena = arena};
  for (const moat_option *option = moat_option_table; option->name; option++) {
    if (option->fallback) {
      moat_options_set(options, option->name, option->fallback, &error);
    }
  }
  guint cores = g_get_num_processors();
  guint workers = CLAMP(cores, MIN_DEFAULT_WORKERS, MAX_DEFAULT_WORKERS);
  moat_options_set(options, "workers", moat_arena_printf(arena, "%u", workers), &error);
  const char *home = g_getenv("XDG_STATE_HOME");
  if (!home || !g_path_is_absolute(home)) {
    home = moat_arena_printf(arena, "%s/.local/state", g_get_home_dir());
  }
  moat_options_set(options, "state-dir", moat_arena_printf(arena, "%s/sqlmoat", home), &error);
  g_assert(error.kind == MOAT_ERROR_NONE);
  return options;
}

void moat_options_free(moat_options *options) {
  if (options) {
    moat_arena_free(options->arena);
  }
}

const GString *moat_options_pack(const moat_options *options) {
  return options->settings;
}

moat_options *moat_options_unpack(const char *bytes, size_t length, moat_error *error) {
  moat_options *options = new_blank();
  const char *name = moat_arena_copy(options->arena, bytes, length);
  for (const char *end = name + length; name < end;) {
    const char *value = MIN(name + strlen(name) + 1, end);
    if (!moat_options_set(options, name, value, error)) {
      moat_options_free(options);
      return NULL;
    }
    name = value + strlen(value) + 1;
  }
  return options;
}
