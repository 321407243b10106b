/* A way for clients to reach the front. */
#ifndef MOAT_TRANSPORT_TRANSPORT_H
#define MOAT_TRANSPORT_TRANSPORT_H

#include "mcp/mcp.h"
#include "worker/supervisor.h"

/* What a transport works with. */
typedef struct {
  const moat_options *options;
  moat_loop *loop;
  moat_supervisor *supervisor;
  moat_mcp *mcp;
} moat_front;

/* The first member of each transport's own struct. */
typedef struct moat_transport {
  /* Before each turn of the loop: sends what it can, and sets what to wait for. */
  void (*settle)(struct moat_transport *transport);
  /* Takes no more requests. */
  void (*stop)(struct moat_transport *transport);
  /* Ends its sessions. */
  void (*free)(struct moat_transport *transport);
  bool input_ended;
  bool has_output; /* that is not sent yet */
} moat_transport;

moat_transport *moat_stdio_open(const moat_front *front);
/* Keeps some of its state in `error->arena`. */
moat_transport *moat_http_open(const moat_front *front, moat_error *error);

#endif
