/* The Model Context Protocol, in revision 2026-07-28 (modern) and those with a handshake (legacy).
 * It does no I/O: messages leave through channels, and jobs through the host. */
#ifndef MOAT_MCP_MCP_H
#define MOAT_MCP_MCP_H

#include "mcp/rpc.h"
#include "worker/job.h"

typedef struct moat_mcp moat_mcp;

typedef struct moat_mcp_host {
  /* Has the task's job run and `done` called, now or later. */
  void (*submit)(struct moat_mcp_host *host, moat_task *task);
  /* The end of a tool call, for the audit log. May be NULL. */
  void (*log)(struct moat_mcp_host *host, const moat_job *job, const moat_answer *answer,
              int64_t microseconds);
} moat_mcp_host;

typedef enum {
  MOAT_SEND_NOTICE, /* may be dropped if the client is not reading */
  MOAT_SEND_INTERIM,
  MOAT_SEND_REPLY,
  MOAT_SEND_BAD_REQUEST, /* these two are replies that HTTP gives a status of their own */
  MOAT_SEND_NO_METHOD,
} moat_send_kind;

/* The way back to the sender of a message. */
typedef struct moat_channel {
  /* `json` is one message on one line. */
  void (*send)(struct moat_channel *channel, moat_send_kind kind, const GString *json);
  /* Called once for each time that the channel was given: nothing more comes of that. May be NULL.
   */
  void (*finish)(struct moat_channel *channel);
} moat_channel;

/* One client. Set the first two; it must stay in place until moat_mcp_end_session. */
typedef struct {
  const char *caller; /* as in moat_context; must outlive the moat_mcp and its tasks */
  moat_mode mode;
  const char *revision; /* from the handshake, or NULL */
  bool can_elicit;
  bool opening; /* the handshake is not answered yet */
} moat_session;

moat_mcp *moat_mcp_new(const moat_options *options, moat_mcp_host *host);
/* Every session must have ended, and every task be done. */
void moat_mcp_free(moat_mcp *mcp);

/* Keeps nothing of `message`. */
void moat_mcp_receive(moat_mcp *mcp, moat_session *session, moat_channel *channel,
                      moat_message *message);
/* Sends a legacy session's list-changed notices to this channel from now on. */
void moat_mcp_listen(moat_mcp *mcp, moat_session *session, moat_channel *channel);
/* The client has left a channel, which finishes at once. This cancels a modern request. */
void moat_mcp_hang_up(moat_mcp *mcp, moat_channel *channel);
/* Cancels all that a session has asked for, and finishes its channels. */
void moat_mcp_end_session(moat_mcp *mcp, moat_session *session);
/* No more input will come: ends subscriptions, and gives up on questions. */
void moat_mcp_wind_down(moat_mcp *mcp);

/* Sends progress notices and expires questions. Returns when to call it next, or 0. */
int64_t moat_mcp_tick(moat_mcp *mcp, int64_t now);

/* Whether some client has seen a list and would hear of a change to it. */
bool moat_mcp_follows_schema(const moat_mcp *mcp);
/* Has a worker look at the schema, and tells the clients if it has changed. False if the last
 * look is not over yet. */
bool moat_mcp_check_schema(moat_mcp *mcp);

/* Our own copy of the name of a legacy revision that we speak, or NULL. */
const char *moat_mcp_legacy_revision(const char *name);

#endif
