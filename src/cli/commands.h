/* The commands. Each returns the exit status. */
#ifndef MOAT_CLI_COMMANDS_H
#define MOAT_CLI_COMMANDS_H

#include "options/options.h"

enum { MOAT_EXIT_OK, MOAT_EXIT_REFUSED, MOAT_EXIT_USAGE };

/* With a NULL `sql`, judges the JSON Lines of standard input. */
int moat_command_check(const moat_options *options, const GString *sql);
int moat_command_sql(const moat_options *options, const GString *sql);
/* With a NULL `undo_id`, lists the journal or purges it. */
int moat_command_undo(const moat_options *options, const char *undo_id);
int moat_command_help(void);
/* Tells a person at a terminal how to have a client start the server with these arguments. */
const char *moat_help_greeting(moat_arena *arena, moat_names arguments);

/* Prints why the program cannot go on, and returns MOAT_EXIT_USAGE. */
int moat_cli_complain(const moat_error *error);

#endif
