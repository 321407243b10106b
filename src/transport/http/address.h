/* Where the server listens, and under which names it answers. */
#ifndef MOAT_TRANSPORT_HTTP_ADDRESS_H
#define MOAT_TRANSPORT_HTTP_ADDRESS_H

#include "options/options.h"

#include <netdb.h>

typedef struct {
  const moat_options *options;
  const char *host; /* as given, without brackets */
  const struct addrinfo *resolved;
  bool loopback;
} moat_address;

/* Reads --http. All lives in `error->arena`. */
bool moat_address_read(moat_address *address, const moat_options *options, moat_error *error);
/* A listening socket, or -1. */
int moat_address_listen(const moat_address *address, moat_error *error);

/* These take a header's value. They keep web pages from reaching the server through a browser. */
bool moat_address_accepts_host(const moat_address *address, const char *host);
bool moat_address_accepts_origin(const moat_address *address, const char *origin);
/* Whether --allow-origins names it. */
bool moat_address_lists_origin(const moat_address *address, const char *origin);

#endif
