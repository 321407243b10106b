/* JSON-RPC batches, which only revision 2025-03-26 has. */
#include "mcp/request.h"

enum { MAX_BATCH_MESSAGES = 100 };

/* Collects the replies, and lets all else through. */
typedef struct {
  moat_channel channel; /* first */
  moat_channel *outer;
  moat_arena *arena;
  GString *replies;
  int unfinished;
} collector;

static void collect(moat_channel *channel, moat_send_kind kind, const GString *json) {
  collector *self = (collector *)channel;
  if (kind < MOAT_SEND_REPLY) {
    self->outer->send(self->outer, kind, json);
  } else {
    moat_json_put_comma(self->replies);
    g_string_append_len(self->replies, json->str, (gssize)json->len);
  }
}

static void finish_one(moat_channel *channel) {
  collector *self = (collector *)channel;
  if (--self->unfinished > 0) {
    return;
  }
  if (self->replies->len > 1) {
    self->outer->send(self->outer, MOAT_SEND_REPLY, g_string_append_c(self->replies, ']'));
  }
  if (self->outer->finish) {
    self->outer->finish(self->outer);
  }
  moat_arena_free(self->arena);
}

const moat_channel *moat_batch_outer(const moat_channel *channel) {
  return channel->send == collect ? ((const collector *)channel)->outer : channel;
}

bool moat_batch_receive(moat_mcp *mcp, moat_session *session, moat_channel *channel,
                        moat_message *batch) {
  int count = cJSON_GetArraySize(batch->tree);
  if (g_strcmp0(session->revision, "2025-03-26") != 0 || count == 0 || count > MAX_BATCH_MESSAGES) {
    moat_rpc_reject(batch, MOAT_RPC_INVALID_REQUEST,
                    "Invalid request: a batch needs revision 2025-03-26 and 1 to %d messages.",
                    MAX_BATCH_MESSAGES);
    return false;
  }
  moat_arena *arena = moat_arena_new();
  collector *self = MOAT_NEW(arena, collector);
  *self = (collector){{collect, finish_one}, channel, arena, moat_arena_string(arena), count};
  g_string_append_c(self->replies, '[');
  for (const cJSON *element = batch->tree->child; element; element = element->next) {
    moat_message message = moat_rpc_read(batch->arena, element);
    if (message.revision) {
      moat_rpc_reject(&message, MOAT_RPC_INVALID_REQUEST,
                      "Invalid request: that revision has no batches.");
    }
    moat_mcp_receive(mcp, session, &self->channel, &message);
  }
  return true;
}
