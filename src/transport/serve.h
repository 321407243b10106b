/* The front: the process that clients talk to. */
#ifndef MOAT_TRANSPORT_SERVE_H
#define MOAT_TRANSPORT_SERVE_H

#include "options/options.h"

/* Serves MCP on stdio, or on HTTP if `options->http` is set, until the input ends or a signal asks.
 * Returns the exit status: 2, with the cause on stderr, if it cannot start. */
int moat_serve(const moat_options *options);

#endif
