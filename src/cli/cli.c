#include "cli/cli.h"

#include "base/limits.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/demo.h"
#include "options/environment.h"
#include "options/table.h"
#include "transport/serve.h"
#include "worker/temp_folder.h"

#include <glib/gstdio.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

typedef enum { SERVE, DEMO, SQL, CHECK, UNDO } command;

typedef struct {
  moat_options *options;
  moat_error error;
  GHashTable *flagged; /* the names of the options that flags have set */
  char **arguments;
  command command;
  moat_names operands;
  const char *text; /* the operand that is no database: SQL, a file to write, or an undo id */
} invocation;

int moat_cli_complain(const moat_error *error) {
  fprintf(stderr, "sqlmoat: %s\n", error->message);
  return MOAT_EXIT_USAGE;
}

/* SQL that starts with a -- comment has a space or a line break where a flag has none. */
static bool is_flag(const char *argument) {
  return g_str_has_prefix(argument, "--") && strcspn(argument, "=") <= strcspn(argument, " \t\r\n");
}

static bool read_flag(invocation *in, char ***next) {
  const char *flag = *(*next)++ + 2;
  const char *equals = strchr(flag, '=');
  char *name = moat_arena_copy(in->error.arena, flag, strcspn(flag, "="));
  const moat_option *option =
      moat_option_find(strcmp(name, "database") == 0 ? "db" : name, &in->error);
  if (!option || (option->flags & MOAT_OPTION_NO_FLAG)) {
    return moat_fail(&in->error, "there is no option --%s; set it in the environment", name);
  }
  const char *value = equals ? equals + 1 : "true";
  if (!equals && option->kind != MOAT_OPTION_SWITCH) {
    if (!**next || is_flag(**next)) {
      return moat_fail(&in->error, "--%s needs a value: %s", name, option->placeholder);
    }
    value = *(*next)++;
  }
  g_hash_table_add(in->flagged, (char *)option->name);
  return moat_options_set(in->options, option->name, value, &in->error);
}

static void read_operand(invocation *in, const char *argument) {
  static const char *const names[] = {
      [DEMO] = "demo", [SQL] = "sql", [CHECK] = "check", [UNDO] = "undo"};
  for (command c = DEMO; c <= UNDO && in->command == SERVE && in->operands.count == 0; c++) {
    if (strcmp(argument, names[c]) == 0) {
      in->command = c;
      return;
    }
  }
  *MOAT_PUSH(in->error.arena, in->operands) = argument;
}

/* A statement may start with a comment, but no other operand starts with a dash. */
static bool is_mistyped_flag(const invocation *in, const char *argument) {
  bool may_be_sql = in->command == SQL || in->command == CHECK;
  return argument[0] == '-' && argument[1] && (!may_be_sql || g_ascii_isalpha(argument[1]));
}

static bool read_arguments(invocation *in) {
  char **next = in->arguments;
  bool flags_ended = false;
  while (*next) {
    if (!flags_ended && strcmp(*next, "--") == 0) {
      flags_ended = true;
      next++;
    } else if (!flags_ended && strcmp(*next, "-h") == 0) {
      in->options->help = true;
      next++;
    } else if (!flags_ended && is_flag(*next)) {
      if (!read_flag(in, &next)) {
        return false;
      }
    } else if (!flags_ended && is_mistyped_flag(in, *next)) {
      return moat_fail(&in->error,
                       "%s: an option has two dashes, and its value is the next argument or "
                       "follows =. See sqlmoat --help.",
                       moat_text_excerpt(in->error.arena, *next, strcspn(*next, " =")));
    } else {
      read_operand(in, *next++);
    }
  }
  return true;
}

/* Gives each operand its meaning: [DATABASE] first, and then what the command takes. */
static bool assign_operands(invocation *in) {
  static const char *const usage[] = {
      [SERVE] = "sqlmoat [DATABASE] [OPTIONS]",
      [DEMO] = "sqlmoat demo FILE",
      [SQL] = "sqlmoat sql DATABASE SQL [OPTIONS], with the SQL in quotes",
      [CHECK] = "sqlmoat check SQL [OPTIONS], with the SQL in quotes, or sqlmoat check --jsonl",
      [UNDO] = "sqlmoat undo DATABASE [ID | --purge]"};
  moat_options *options = in->options;
  size_t count = in->operands.count;
  bool named = options->database || options->demo;
  bool needs_text =
      in->command == DEMO || in->command == SQL || (in->command == CHECK && !options->jsonl);
  bool has_text = needs_text || (in->command == UNDO && !options->purge && count > (named ? 0 : 1));
  bool may_name = in->command != DEMO && in->command != CHECK && !named;
  if (count < has_text || count > (size_t)has_text + may_name ||
      (options->database && options->demo) || (options->jsonl && in->command != CHECK) ||
      (options->purge && in->command != UNDO)) {
    return moat_fail(&in->error, "usage: %s. See sqlmoat --help.", usage[in->command]);
  }
  in->text = has_text ? in->operands.items[count - 1] : NULL;
  return count == has_text ||
         moat_options_set(options, "database", in->operands.items[0], &in->error);
}

/* The copy and its undo journal go when the invocation's arena does. */
static bool set_up_demo(invocation *in) {
  moat_arena *arena = in->error.arena;
  const char *folder = moat_temp_folder_new(arena, g_get_tmp_dir());
  if (!folder) {
    return moat_fail(&in->error, "cannot make a folder for the demo in %s", g_get_tmp_dir());
  }
  const char *data = moat_arena_printf(arena, "%s/data", folder);
  const char *path = moat_arena_printf(arena, "%s/shop.db", data);
  g_mkdir(data, S_IRWXU);
  return moat_demo_write(path, &in->error) &&
         moat_options_set(in->options, "database", path, &in->error) &&
         (g_hash_table_contains(in->flagged, "state-dir") ||
          moat_options_set(in->options, "state-dir", moat_arena_printf(arena, "%s/state", folder),
                           &in->error));
}

static bool settle_options(invocation *in) {
  moat_options *options = in->options;
  bool from_environment = !options->database && !options->demo && in->command != CHECK;
  if (g_hash_table_contains(in->flagged, "dialect") &&
      (in->command != CHECK || (options->database && options->engine != options->dialect))) {
    return moat_fail(&in->error, "--dialect is for check, and must be that of --db; leave it out");
  }
  if (!options->database) {
    options->engine = options->dialect;
  }
  if (in->command == UNDO && !g_hash_table_contains(in->flagged, "mode")) {
    /* The owner asks for this by name, and undo only restores. */
    g_hash_table_add(in->flagged, "mode");
    moat_options_set(options, "mode", "read-write", &in->error);
  }
  if (in->command != SERVE) {
    /* A person reads this terminal; the log is written only where one is asked for. */
    options->audit = g_hash_table_contains(in->flagged, "audit") ? options->audit : "off";
  }
  if ((from_environment && !moat_environment_set_database(options, &in->error)) ||
      !moat_environment_apply(options, in->flagged, &in->error)) {
    return false;
  }
  if (from_environment && options->database && options->demo) {
    return moat_fail(&in->error, "SQLMOAT_DEMO is set, and another variable names a database; "
                                 "unset one of them");
  }
  if (options->purge && options->dry_run) {
    return moat_fail(&in->error, "--purge has no dry run. The journal is left as it is; `sqlmoat "
                                 "undo DATABASE` lists what it holds.");
  }
  if (options->demo && !options->database && !set_up_demo(in)) {
    return false;
  }
  return options->database || in->command == CHECK ||
         moat_fail(&in->error, "no database is named. Give a SQLite file or a URL, as in `sqlmoat "
                               "my.db`, or try `sqlmoat --demo`. See sqlmoat --help.");
}

/* "-" stands for standard input, since a long statement does not fit in an argument. */
static const GString *read_sql(moat_arena *arena, const char *operand) {
  GString *sql = moat_arena_string(arena);
  if (strcmp(operand, "-") != 0) {
    return g_string_append(sql, operand);
  }
  g_string_set_size(sql, MOAT_MAX_SQL_BYTES + 1);
  return g_string_truncate(sql, fread(sql->str, 1, sql->len, stdin));
}

/* The arguments for a client, which has another working directory. */
static moat_names client_arguments(const invocation *in) {
  const moat_options *options = in->options;
  moat_names arguments = {0};
  for (char **next = in->arguments; *next; next++) {
    bool is_file = options->engine == MOAT_ENGINE_SQLITE && in->operands.count > 0 &&
                   *next == in->operands.items[0];
    *MOAT_PUSH(in->error.arena, arguments) = is_file ? options->database : *next;
  }
  return arguments;
}

static int serve(invocation *in) {
  const char *greeting = NULL;
  if (!in->options->http && isatty(STDIN_FILENO)) {
    greeting = moat_help_greeting(in->error.arena, client_arguments(in));
  }
  return moat_serve(in->options, greeting, &in->error) ? MOAT_EXIT_OK
                                                       : moat_cli_complain(&in->error);
}

static int run_command(invocation *in) {
  moat_arena *arena = in->error.arena;
  switch (in->command) {
  case SQL:
    return moat_command_sql(in->options, read_sql(arena, in->text));
  case CHECK:
    return moat_command_check(in->options, in->text ? read_sql(arena, in->text) : NULL);
  case UNDO:
    return moat_command_undo(in->options, in->text);
  default:
    return serve(in);
  }
}

static int run(invocation *in) {
  if (!read_arguments(in)) {
    return moat_cli_complain(&in->error);
  }
  if (in->options->help) {
    return moat_command_help();
  }
  if (in->options->version) {
    puts("sqlmoat " MOAT_VERSION);
    return MOAT_EXIT_OK;
  }
  if (!assign_operands(in)) {
    return moat_cli_complain(&in->error);
  }
  if (in->command == DEMO) {
    return moat_demo_write(in->text, &in->error) ? MOAT_EXIT_OK : moat_cli_complain(&in->error);
  }
  return settle_options(in) ? run_command(in) : moat_cli_complain(&in->error);
}

int moat_cli_main(int argc, char **argv) {
  moat_arena *arena = moat_arena_new();
  invocation in = {moat_options_new(), {.arena = arena}, moat_text_table(arena), argv + (argc > 0)};
  int status = run(&in);
  if (fflush(stdout) != 0 || ferror(stdout)) {
    fputs("sqlmoat: cannot write the output. The disk may be full, or the reader gone.\n", stderr);
    status = MOAT_EXIT_USAGE;
  }
  moat_options_free(in.options);
  moat_arena_free(arena);
  return status;
}
