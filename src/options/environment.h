/* Options from the environment: our own variables, and those of the servers that we replace. */
#ifndef MOAT_OPTIONS_ENVIRONMENT_H
#define MOAT_OPTIONS_ENVIRONMENT_H

#include "options/options.h"

/* Sets DATABASE from the variables that name one, if any does. Two that disagree are an error. */
bool moat_environment_set_database(moat_options *options, moat_error *error);

/* Applies the other variables, once the engine is known. `flagged` holds the names of the options
 * that flags have set, which win. An empty variable counts as unset. */
bool moat_environment_apply(moat_options *options, GHashTable *flagged, moat_error *error);

#endif
