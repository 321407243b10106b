/* Asking a person. In the legacy era the request waits for the client's response to ours. In the
 * modern era it is answered with the question, and the client makes it again with the reply. Either
 * way the effects that were shown stay here, under a random key that works once. */
#include "mcp/request.h"

#include "base/limits.h"
#include "base/secret.h"
#include "worker/loop.h"

#include <string.h>

#define INPUT_KEY "confirm"
#define FORM                                                                                      \
  "{\"type\":\"object\",\"properties\":{\"approve\":{\"type\":\"boolean\",\"title\":\"Approve\"," \
  "\"description\":\"Make this change\",\"default\":false}},\"required\":[\"approve\"]}"

enum { VALID_SECONDS = 10 * 60, MAX_OPEN = 256, MAX_OPEN_BYTES = 32 * MOAT_MIB };

typedef struct moat_question {
  moat_secret key;
  const char *caller;
  int64_t expires;
  char *digest;
  moat_record record;    /* for the audit log; its SQL is owned */
  size_t size;           /* of what it holds in memory */
  moat_pending *waiting; /* in the legacy era */
  char *call;            /* in the modern era: a hash of the tool and its arguments */
} question;

bool moat_confirm_possible(const cJSON *capabilities) {
  const cJSON *elicitation = moat_json_get(capabilities, "elicitation");
  return cJSON_IsObject(elicitation) &&
         (moat_json_get(elicitation, "form") || !moat_json_get(elicitation, "url"));
}

static char *hash_call(const moat_job *job) {
  char *call = g_strconcat(job->name, "\xFF", job->arguments, NULL);
  char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, call, -1);
  g_free(call);
  return hash;
}

static void forget(moat_mcp *mcp, question *asked) {
  g_queue_remove(&mcp->questions, asked);
  g_free(asked->digest);
  g_free(asked->call);
  g_free((char *)asked->record.sql);
  g_free(asked);
}

static void refuse(moat_pending *request, moat_record record, const char *why) {
  moat_answer answer = {.error.arena = moat_arena_new(), .record = record};
  moat_refuse(&answer.error, MOAT_RULE_APPROVAL, "%s. Nothing was changed.", why);
  moat_tool_call_end(request, &answer);
  moat_arena_free(answer.error.arena);
}

void moat_confirm_withdraw(moat_pending *request, const char *why) {
  moat_mcp *mcp = request->mcp;
  question *asked = request->question;
  moat_rpc_open_request(mcp->out, NULL, "notifications/cancelled");
  moat_json_add_string(mcp->out, "requestId", asked->key.text);
  moat_pending_send(request, MOAT_SEND_INTERIM);
  refuse(request, asked->record, why);
  forget(mcp, asked);
}

static void drop(moat_mcp *mcp, question *asked, const char *why) {
  if (asked->waiting) {
    moat_confirm_withdraw(asked->waiting, why);
  } else {
    forget(mcp, asked);
  }
}

int64_t moat_confirm_expire(moat_mcp *mcp, int64_t now) {
  question *oldest = NULL;
  while ((oldest = g_queue_peek_head(&mcp->questions)) && oldest->expires <= now) {
    drop(mcp, oldest, "the person did not answer in time");
  }
  return oldest ? oldest->expires : 0;
}

/* Keeps one caller's open questions within the limits, at the cost of its oldest. */
static void make_room(moat_mcp *mcp, const question *added) {
  size_t count = 1;
  size_t size = added->size;
  for (GList *link = mcp->questions.tail, *older = NULL; link; link = older) {
    older = link->prev;
    question *asked = link->data;
    if (g_strcmp0(asked->caller, added->caller) == 0) {
      size += asked->size;
      if (++count > MAX_OPEN || size > MAX_OPEN_BYTES) {
        drop(mcp, asked, "too many confirmations are open at once");
      }
    }
  }
}

static question *remember(moat_pending *request, const moat_answer *answer) {
  moat_mcp *mcp = request->mcp;
  const moat_job *job = &request->task.job;
  question *asked = g_new(question, 1);
  *asked = (question){
      .key = moat_secret_new(),
      .caller = job->caller,
      .expires = g_get_monotonic_time() + (int64_t)VALID_SECONDS * G_USEC_PER_SEC,
      .digest = g_strdup(answer->digest),
      .record = {.class = answer->record.class, .sql = g_strdup(answer->record.sql)},
      .size = request->task.size + (answer->record.sql ? strlen(answer->record.sql) : 0),
      .waiting = request->modern ? NULL : request,
      .call = request->modern ? hash_call(job) : NULL,
  };
  make_room(mcp, asked);
  g_queue_push_tail(&mcp->questions, asked);
  mcp->due = moat_earlier(mcp->due, asked->expires);
  return asked;
}

static void put_form(GString *out, const char *text) {
  moat_json_add_string(out, "message", text);
  moat_json_add_raw(out, "requestedSchema", FORM);
}

void moat_confirm_ask(moat_pending *request, const moat_answer *answer) {
  if (!request->channel || request->mcp->closing) {
    refuse(request, answer->record, "the client left before the person could be asked");
    return;
  }
  question *asked = remember(request, answer);
  GString *out = request->mcp->out;
  if (request->modern) {
    moat_tool_call_log(request, answer);
    moat_rpc_open_result(out, request->id);
    moat_json_add_string(out, "resultType", "input_required");
    moat_json_add_string(out, "requestState", asked->key.text);
    moat_json_add_raw(out, "inputRequests",
                      "{\"" INPUT_KEY "\":{\"method\":\"elicitation/create\","
                      "\"params\":{\"mode\":\"form\"");
    put_form(out, answer->question);
    g_string_append(out, "}}}");
    moat_pending_close_result(request);
  } else {
    request->state = MOAT_REQUEST_ASKING;
    request->question = asked;
    char id[sizeof asked->key.text + 2];
    g_snprintf(id, sizeof id, "\"%s\"", asked->key.text);
    moat_rpc_open_request(out, id, "elicitation/create");
    put_form(out, answer->question);
    moat_pending_send(request, MOAT_SEND_INTERIM);
  }
}

static question *find(const moat_mcp *mcp, const cJSON *key, const char *caller) {
  for (const GList *link = mcp->questions.head; link && cJSON_IsString(key); link = link->next) {
    question *asked = link->data;
    if (g_strcmp0(asked->caller, caller) == 0 && strcmp(asked->key.text, key->valuestring) == 0) {
      return asked;
    }
  }
  return NULL;
}

/* Uses up the question. `result` is the client's ElicitResult, or NULL if it failed to ask. */
static void decide(moat_pending *request, question *asked, const cJSON *result) {
  moat_mcp *mcp = request->mcp;
  moat_job *job = &request->task.job;
  if (g_strcmp0(moat_json_get_string(result, "action"), "accept") == 0 &&
      cJSON_IsTrue(moat_json_get(moat_json_get(result, "content"), "approve"))) {
    g_free((char *)job->approval);
    job->approval = g_steal_pointer(&asked->digest);
    job->can_confirm = true;
    forget(mcp, asked);
    moat_tool_call_run(request);
  } else {
    refuse(request, asked->record,
           "the person did not approve this change, so do not try it another way. (If the client "
           "declines without asking anyone, the owner can set --confirm off)");
    forget(mcp, asked);
  }
}

void moat_confirm_respond(moat_mcp *mcp, const moat_session *session,
                          const moat_message *response) {
  question *asked = find(mcp, response->id, session->caller);
  if (asked && asked->waiting && asked->waiting->session == session) {
    decide(asked->waiting, asked, moat_json_get(response->tree, "result"));
  }
}

void moat_confirm_resume(moat_pending *request, const cJSON *state, const cJSON *responses) {
  question *asked = find(request->mcp, state, request->task.job.caller);
  char *call = hash_call(&request->task.job);
  bool valid = asked && g_strcmp0(asked->call, call) == 0;
  g_free(call);
  if (!valid) {
    refuse(request, (moat_record){0},
           "that confirmation was used already, has expired or is for another call. Make the call "
           "again without requestState");
  } else if (moat_json_get(responses, INPUT_KEY)) {
    decide(request, asked, moat_json_get(responses, INPUT_KEY));
  } else {
    /* The protocol wants the question again. */
    forget(request->mcp, asked);
    request->task.job.can_confirm = true;
    moat_tool_call_run(request);
  }
}
