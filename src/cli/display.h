/* A tool's result, for a person at a terminal. */
#ifndef MOAT_CLI_DISPLAY_H
#define MOAT_CLI_DISPLAY_H

#include <glib.h>

/* Prints the rows as a table, and then what was changed. */
void moat_display_result(const GString *json);

#endif
