/* The front: the process that clients talk to. */
#ifndef MOAT_TRANSPORT_SERVE_H
#define MOAT_TRANSPORT_SERVE_H

#include "options/options.h"

/* Serves MCP on stdio, or on HTTP if `options->http` is set, until the input ends or a signal asks.
 * Once it has started, any `greeting` goes to stderr. False if it cannot start. */
bool moat_serve(const moat_options *options, const char *greeting, moat_error *error);

/* Makes one call of a tool for the owner, with a server's deadline, sandbox and log. `arguments` is
 * a JSON object. False if it cannot start; a call that fails only sets the error. */
bool moat_serve_one_call(const moat_options *options, const char *tool, const char *arguments,
                         GString *text, moat_error *error);

#endif
