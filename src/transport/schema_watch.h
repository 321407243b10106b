/* Notices a change to the schema while no call is made. */
#ifndef MOAT_TRANSPORT_SCHEMA_WATCH_H
#define MOAT_TRANSPORT_SCHEMA_WATCH_H

#include "transport/transport.h"

typedef struct moat_schema_watch moat_schema_watch;

moat_schema_watch *moat_schema_watch_new(const moat_front *front);
void moat_schema_watch_free(moat_schema_watch *watch);
/* Has it look soon, since a call has committed a change. */
void moat_schema_watch_suspect(moat_schema_watch *watch);
/* Before each turn of the loop. */
void moat_schema_watch_settle(moat_schema_watch *watch);

#endif
