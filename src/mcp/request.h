/* A request until it is answered, and the server's state. Shared by the files of this folder. */
#ifndef MOAT_MCP_REQUEST_H
#define MOAT_MCP_REQUEST_H

#include "base/json_writer.h"
#include "mcp/mcp.h"

/*   new → running ⇄ asking (legacy)      new → listening      and each of them → freed */
typedef enum {
  MOAT_REQUEST_NEW,
  MOAT_REQUEST_RUNNING,
  MOAT_REQUEST_ASKING,
  MOAT_REQUEST_LISTENING,
} moat_pending_state;

typedef struct moat_pending {
  moat_task task; /* first; its job's strings are owned, but for `caller` */
  moat_mcp *mcp;
  GList link;
  moat_pending_state state;
  moat_session *session; /* NULL once it has ended */
  moat_channel *channel; /* NULL once nobody waits for the reply */
  char *id;              /* JSON, as is `progress_token` */
  char *progress_token;
  bool modern;
  int64_t received;
  int64_t due; /* of the next progress notice, or 0 */
  int64_t progress;
  /* Turns the answer to its job into the reply. */
  void (*reply)(struct moat_pending *request, const moat_answer *answer);

  struct moat_question *question;    /* while asking */
  bool wants_tools, wants_resources; /* while listening */
} moat_pending;

struct moat_mcp {
  const moat_options *options;
  moat_mcp_host *host;
  GString *out; /* the message being written */
  GQueue requests;
  GQueue questions; /* open ones of both eras, oldest first */
  int64_t due;      /* no request or question is due earlier; 0 if none is */
  size_t listeners;
  uint64_t schema_version;
  bool listed;
  bool looking;
  bool closing;
};

/* request.c */
/* `message` may be NULL, for a request of our own. */
moat_pending *moat_pending_new(moat_mcp *mcp, moat_session *session, moat_channel *channel,
                               const moat_message *message);
void moat_pending_free(moat_pending *request);
/* Submits its job. The request may be gone when this returns. */
void moat_pending_run(moat_pending *request, moat_job_kind kind,
                      void (*reply)(moat_pending *request, const moat_answer *answer));
void moat_pending_cancel(moat_pending *request);
/* Finishes its channel, so that the reply goes nowhere. */
void moat_pending_detach(moat_pending *request);
/* Closes the message that is open in `mcp->out`, and sends it. */
void moat_pending_send(moat_pending *request, moat_send_kind kind);
/* Opens a complete result in `mcp->out`, and gives that. */
GString *moat_pending_open_result(moat_pending *request);
/* These send the reply and free the request. */
void moat_pending_close_result(moat_pending *request);
void moat_pending_fail(moat_pending *request, moat_send_kind kind, int code, const char *text);
void moat_put_server_info(GString *out, const char *key);
/* A node as JSON text that the caller frees; NULL for NULL. */
char *moat_json_copy(const cJSON *node);

/* methods.c */
/* Takes over a new request. */
void moat_methods_dispatch(moat_pending *request, const moat_message *message);

/* tool_call.c */
void moat_tool_call_start(moat_pending *request, const moat_message *message);
void moat_tool_call_run(moat_pending *request);
/* Logs a tool call, replies and frees the request. */
void moat_tool_call_end(moat_pending *request, const moat_answer *answer);
void moat_tool_call_log(const moat_pending *request, const moat_answer *answer);
/* Logs a tool call whose message was not accepted. */
void moat_tool_call_log_invalid(moat_pending *request, const moat_message *message);

/* confirm.c */
bool moat_confirm_possible(const cJSON *capabilities);
/* Each of these four takes over a request. */
void moat_confirm_ask(moat_pending *request, const moat_answer *answer);
void moat_confirm_resume(moat_pending *request, const cJSON *state, const cJSON *responses);
void moat_confirm_respond(moat_mcp *mcp, const moat_session *session, const moat_message *response);
void moat_confirm_withdraw(moat_pending *request, const char *why);
/* Drops the questions that have expired, and gives the time when the next one will, or 0. */
int64_t moat_confirm_expire(moat_mcp *mcp, int64_t now);

/* notices.c */
void moat_notices_subscribe(moat_pending *request, const moat_message *message);
void moat_notices_end(moat_pending *request);
/* Takes note of the schema that a request saw. */
void moat_notices_observe(const moat_pending *request, const moat_answer *answer);

/* batch.c */
/* False if it has made the message invalid instead. */
bool moat_batch_receive(moat_mcp *mcp, moat_session *session, moat_channel *channel,
                        moat_message *batch);
/* The transport's channel behind one that may be a batch's. */
const moat_channel *moat_batch_outer(const moat_channel *channel);

#endif
