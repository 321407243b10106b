#include "base/json_writer.h"
#include "cli/commands.h"
#include "options/table.h"
#include "worker/linux.h"

#include <stdio.h>
#include <string.h>

static const char commands[] =
    "sqlmoat: a SQL firewall between an LLM and a database, as an MCP server.\n"
    "\n"
    "Usage:\n"
    "  sqlmoat [DATABASE] [OPTIONS]          Serve MCP on stdio, read-only by default.\n"
    "  sqlmoat --demo                        The same, on a throw-away shop database.\n"
    "  sqlmoat demo FILE                     Write that database. Never overwrites.\n"
    "  sqlmoat sql DATABASE SQL [OPTIONS]    Run one statement through the firewall.\n"
    "  sqlmoat check SQL [OPTIONS]           Print the verdict and run nothing.\n"
    "  sqlmoat check --jsonl [OPTIONS]       The same for each line of standard input.\n"
    "  sqlmoat undo DATABASE [ID | --purge]  List changes, revert one, or erase the journal.\n"
    "\n"
    "DATABASE is a SQLite file, a postgres:// URL, or the http(s):// URL of ClickHouse.\n"
    "It may also come from SQLMOAT_DATABASE, DB_PATH, SQLITE_DB_PATH or CLICKHOUSE_URL.\n"
    "SQL may be - for standard input.\n"
    "Exit status: 0 done or allowed, 1 refused or failed, 2 bad usage or no database.\n"
    "\n"
    "Options. Each --some-option is also the variable SQLMOAT_SOME_OPTION; the flag wins.\n"
    "Lists are comma-separated or repeated.\n";

int moat_command_help(void) {
  fputs(commands, stdout);
  for (const moat_option *option = moat_option_table; option->name; option++) {
    if (option->flags & MOAT_OPTION_NO_FLAG) {
      continue;
    }
    printf("  --%s%s%s\n      %s", option->name, option->placeholder ? " " : "",
           option->placeholder ? option->placeholder : "", option->help);
    if (option->fallback) {
      printf(" Default: %s.", option->fallback);
    }
    putchar('\n');
  }
  return MOAT_EXIT_OK;
}

const char *moat_help_greeting(moat_arena *arena, moat_names arguments) {
  g_autofree char *program = g_file_read_link(moat_os_own_program(), NULL);
  GString *out = moat_arena_string(arena);
  g_string_append(out, "sqlmoat: serving MCP on standard input and output; Ctrl-C ends it.\n"
                       "A client starts this program by itself. To connect one, add this to its "
                       "settings, with absolute paths:\n\n"
                       "  {\"mcpServers\":{\"sqlmoat\":{");
  moat_json_add_string(out, "command", program ? program : "sqlmoat");
  moat_json_add_raw(out, "args", "[");
  MOAT_EACH (argument, arguments) {
    moat_json_put_comma(out);
    /* A URL may hold a password. */
    const char *shown = !strstr(*argument, "://")           ? *argument
                        : g_str_has_prefix(*argument, "--") ? "--db=YOUR_URL"
                                                            : "YOUR_URL";
    moat_json_put_string(out, shown);
  }
  g_string_append(out, "]}}}\n\nTo try a statement here: sqlmoat sql DATABASE \"SELECT 1\". "
                       "More: sqlmoat --help, and docs/clients.md.\n");
  return out->str;
}
