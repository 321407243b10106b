/* The protocol with no process and no I/O: jobs run here, and the clock is ours. */
#include "mcp/mcp.h"
#include "support/scratch.h"
#include "support/suite.h"

#include <string.h>

#define START "{\"jsonrpc\":\"2.0\","
#define DELETE                                                                 \
  START "\"id\":1,\"method\":\"tools/call\",\"params\":{\"name\":\"execute\"," \
        "\"arguments\":{\"sql\":\"DELETE FROM t\"}"
#define META                                                                                    \
  ",\"_meta\":{\"" MOAT_META("protocolVersion") "\":\"" MOAT_MODERN_REVISION "\",\"" MOAT_META( \
      "clientCapabilities") "\":{\"elicitation\":{}}}}}"
#define APPROVE "{\"action\":\"accept\",\"content\":{\"approve\":true}}"

static const int64_t minute = (int64_t)60 * G_USEC_PER_SEC;

static moat_gate *gate;
static moat_mcp *mcp;
static moat_session session;
static const cJSON *last;
static int sent, open_channels;
static bool holding; /* the next task is kept in `held`, and not run */
static moat_task *held;

static void run_here(moat_mcp_host *host, moat_task *task) {
  (void)host;
  if (holding) {
    holding = false;
    held = task;
    return;
  }
  moat_arena *arena = moat_arena_new();
  moat_call call;
  moat_call_init(&call, gate, arena, moat_arena_string(arena));
  moat_answer answer = moat_job_run(&call, &task->job);
  task->done(task, &answer);
  moat_arena_free(arena);
}

static void keep(moat_channel *channel, moat_send_kind kind, const GString *json) {
  (void)channel, (void)kind;
  last = moat_json_parse(json->str, json->len, &(moat_error){.arena = moat_test_arena});
  ck_assert_msg(last && !strchr(json->str, '\n'), "malformed: %s", json->str);
  sent++;
}

static void finish(moat_channel *channel) {
  (void)channel;
  open_channels--;
}

static void receive(const char *text) {
  static moat_channel channel = {keep, finish};
  moat_message message = moat_rpc_parse(moat_test_arena, text, strlen(text));
  open_channels++;
  moat_mcp_receive(mcp, &session, &channel, &message);
}

static void start(void) {
  static moat_mcp_host host = {run_here};
  const char *path = moat_test_database("CREATE TABLE t(a); INSERT INTO t VALUES (1);");
  moat_options *options = moat_test_options(
      moat_arena_printf(moat_test_arena, "mode=admin allow-delete no-undo database=%s", path));
  gate = moat_test_call(options)->gate;
  mcp = moat_mcp_new(options, &host);
  session = (moat_session){.mode = options->mode, .revision = "2025-03-26", .can_elicit = true};
}

static void stop(void) {
  moat_mcp_end_session(mcp, &session);
  moat_mcp_free(mcp);
  ck_assert_int_eq(open_channels, 0);
}

static bool last_says(const char *words) {
  const cJSON *content = moat_json_get(moat_json_get(last, "result"), "content");
  return strstr(moat_json_get_string(cJSON_GetArrayItem(content, 0), "text"), words);
}

static const char *approval_of_last(void) {
  return moat_arena_printf(
      moat_test_arena,
      DELETE ",\"requestState\":\"%s\",\"inputResponses\":{\"confirm\":" APPROVE "}" META,
      moat_json_get_string(moat_json_get(last, "result"), "requestState"));
}

START_TEST(a_modern_approval_expires) {
  start();
  for (int minutes = 11; minutes >= 9; minutes -= 2) {
    receive(DELETE META);
    moat_mcp_tick(mcp, g_get_monotonic_time() + minutes * minute);
    receive(approval_of_last());
    ck_assert(last_says(minutes > 10 ? "Refused (approval)" : "\"deleted\":1"));
  }
  stop();
}
END_TEST

START_TEST(a_legacy_question_expires) {
  start();
  receive(DELETE "}}");
  const char *id = moat_json_get_string(last, "id");
  moat_mcp_tick(mcp, g_get_monotonic_time() + 11 * minute);
  ck_assert(last_says("in time"));
  sent = 0;
  receive(moat_arena_printf(moat_test_arena, START "\"id\":\"%s\",\"result\":" APPROVE "}", id));
  ck_assert_int_eq(sent, 0);
  stop();
}
END_TEST

START_TEST(open_questions_are_limited) {
  start();
  receive(DELETE META);
  const char *first = approval_of_last();
  for (int i = 0; i < 300; i++) {
    receive(DELETE "}}");
  }
  ck_assert_int_eq(open_channels, 256);
  receive(first);
  ck_assert(last_says("Refused (approval)"));
  stop();
}
END_TEST

START_TEST(progress_rises_until_the_reply) {
  start();
  holding = true;
  receive(DELETE ",\"_meta\":{\"progressToken\":7}}}");
  for (int64_t expected = 1, progress = 0; expected <= 3; expected++) {
    moat_mcp_tick(mcp, g_get_monotonic_time() + expected * minute);
    ck_assert(
        moat_json_integer(moat_json_get(moat_json_get(last, "params"), "progress"), &progress));
    ck_assert_int_eq(progress, expected);
  }
  run_here(NULL, held);
  sent = 0;
  moat_mcp_tick(mcp, g_get_monotonic_time() + 5 * minute);
  ck_assert_int_eq(sent, 0);
  stop();
}
END_TEST

/* `keep` and `stop` do the checking. */
START_TEST(damaged_messages_give_well_formed_replies) {
  static const char *const messages[] = {
      DELETE "}}",
      DELETE ",\"requestState\":\"x\"" META,
      "[" DELETE "}}," START "\"id\":2,\"method\":\"ping\"}]",
      START "\"method\":\"notifications/cancelled\",\"params\":{\"requestId\":1}}",
      START "\"id\":1,\"method\":\"subscriptions/listen\",\"params\":{\"notifications\":{}" META,
      START "\"id\":\"a\",\"method\":\"resources/read\",\"params\":{\"uri\":\"a:b\"" META,
  };
  static const char bytes[] = "{}[]\":,\\1a \xFF";
  start();
  GRand *chance = g_rand_new_with_seed(1);
  for (size_t i = 0; i < 3000; i++) {
    char *text = moat_arena_strdup(moat_test_arena, messages[i % G_N_ELEMENTS(messages)]);
    text[g_rand_int(chance) % strlen(text)] = bytes[g_rand_int(chance) % strlen(bytes)];
    receive(text);
  }
  g_rand_free(chance);
  stop();
}
END_TEST

void moat_test_cases(TCase *cases) {
  tcase_add_test(cases, a_modern_approval_expires);
  tcase_add_test(cases, a_legacy_question_expires);
  tcase_add_test(cases, open_questions_are_limited);
  tcase_add_test(cases, progress_rises_until_the_reply);
  tcase_add_test(cases, damaged_messages_give_well_formed_replies);
}
