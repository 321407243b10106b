/* JSON-RPC 2.0 messages, read and written. */
#ifndef MOAT_MCP_RPC_H
#define MOAT_MCP_RPC_H

#include "base/json.h"

#define MOAT_MODERN_REVISION "2026-07-28"
#define MOAT_META(name) "io.modelcontextprotocol/" name
#define MOAT_META_MISSING \
  "params._meta must hold " MOAT_META("protocolVersion") " and " MOAT_META("clientCapabilities")
#define MOAT_TOO_LARGE \
  "The message is too large: the limit is 8 MiB. Send the data in smaller parts."

enum {
  MOAT_RPC_PARSE_ERROR = -32700,
  MOAT_RPC_INVALID_REQUEST = -32600,
  MOAT_RPC_NO_METHOD = -32601,
  MOAT_RPC_INVALID_PARAMS = -32602,
  MOAT_RPC_INTERNAL_ERROR = -32603,
  MOAT_RPC_NO_RESOURCE = -32002,
  MOAT_RPC_HEADER_MISMATCH = -32020,
  MOAT_RPC_UNSUPPORTED_REVISION = -32022,
};

typedef enum {
  MOAT_RPC_INVALID,
  MOAT_RPC_REQUEST,
  MOAT_RPC_NOTIFICATION,
  MOAT_RPC_RESPONSE,
  MOAT_RPC_BATCH,
} moat_rpc_kind;

/* Lives in its arena. An invalid one has whatever could be read of it. */
typedef struct {
  moat_arena *arena;
  moat_rpc_kind kind;
  int code; /* with `problem`, why it is invalid */
  const char *problem;
  const cJSON *tree;
  const cJSON *id; /* a string or a number, or NULL */
  const char *method;
  const cJSON *params;
  const cJSON *meta;
  const cJSON *revision; /* set if it is of the modern era, where each request names its own */
} moat_message;

moat_message moat_rpc_parse(moat_arena *arena, const char *text, size_t length);
/* An element of a batch. */
moat_message moat_rpc_read(moat_arena *arena, const cJSON *tree);
/* Stands for a message that is too long to keep, of which some bytes at each end are known. */
moat_message moat_rpc_too_long(moat_arena *arena, const char *head, const char *tail);
/* Makes a message invalid, unless it is already. */
void moat_rpc_reject(moat_message *message, int code, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Whether a node can be an id or a progress token. */
bool moat_rpc_is_id(const cJSON *node);

/* Each appends the start of a message, up to the inside of its result, error or params. The caller
 * may add members, and closes it with "}}". `id` is JSON; a notification's is NULL. */
void moat_rpc_open_result(GString *out, const char *id);
void moat_rpc_open_error(GString *out, const char *id, int code, const char *text);
void moat_rpc_open_request(GString *out, const char *id, const char *method);

#endif
