/* sqlmoat check: verdicts, with nothing run. */
#include "base/json.h"
#include "base/lines.h"
#include "cli/commands.h"
#include "gate/gate.h"
#include "policy/verdict_json.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

enum { READ_BYTES = 64 * 1024 };

typedef struct {
  moat_gate *gate;
  moat_arena *arena;
  GString *out;
  moat_lines lines;
  int status;
} checker;

static void judge(checker *c, const char *sql, size_t length) {
  moat_call call;
  moat_facts facts;
  moat_verdict verdict;
  moat_call_init(&call, c->gate, c->arena, NULL);
  if (!moat_gate_check(&call, &(moat_statement){sql, length}, &facts, &verdict)) {
    c->status = moat_cli_complain(&call.context.error);
    return;
  }
  moat_verdict_put(c->out, &verdict, &facts);
  g_string_append_c(c->out, '\n');
  if (verdict.decision == MOAT_REFUSE && !moat_gate_options(c->gate)->jsonl) {
    c->status = MOAT_EXIT_REFUSED;
  }
}

static void judge_line(void *data, const char *text, size_t length) {
  checker *c = data;
  moat_error error = {.arena = c->arena};
  if (c->status != MOAT_EXIT_OK) {
    return;
  }
  const cJSON *sql = text ? moat_json_get(moat_json_parse(text, length, &error), "sql") : NULL;
  if (cJSON_IsString(sql)) {
    text = moat_json_text(c->arena, sql, &length);
    judge(c, text, length);
  } else {
    moat_fail(&error, "%s",
              text ? "expected an object with the string \"sql\"" : "it is longer than 8 MiB");
    moat_verdict verdict = {
        .class = MOAT_CLASS_DESTRUCTIVE,
        .rule = text ? MOAT_RULE_INVALID : MOAT_RULE_LIMIT,
        .reason = moat_arena_printf(
            c->arena, "line %zu: %s. Put one {\"sql\": …} on each line, ended by LF or CRLF.",
            c->lines.number, error.message)};
    moat_verdict_put(c->out, &verdict, &(moat_facts){.arena = c->arena});
    g_string_append_c(c->out, '\n');
  }
  moat_arena_reset(c->arena);
}

static void flush(checker *c) {
  fwrite(c->out->str, 1, c->out->len, stdout);
  fflush(stdout);
  g_string_truncate(c->out, 0);
}

/* Answers what has arrived before it waits for more, so that a program can talk to it. */
static void judge_input(checker *c) {
  char buffer[READ_BYTES];
  c->lines = (moat_lines){judge_line, c};
  for (ssize_t count = 1; count != 0 && c->status == MOAT_EXIT_OK && !ferror(stdout);) {
    count = read(STDIN_FILENO, buffer, READ_BYTES);
    if (count < 0 && errno != EINTR) {
      fprintf(stderr, "sqlmoat: cannot read the input: %s\n", g_strerror(errno));
      c->status = MOAT_EXIT_USAGE;
    }
    moat_lines_feed(&c->lines, buffer, count > 0 ? (size_t)count : 0);
    flush(c);
  }
  moat_lines_end(&c->lines);
}

static bool start(checker *c, const moat_options *options, moat_error *error) {
  c->gate = moat_gate_new(options, error);
  if (!c->gate || !options->database) {
    return c->gate;
  }
  moat_call call;
  moat_call_init(&call, c->gate, c->arena, NULL);
  bool started = moat_gate_start(&call);
  *error = call.context.error;
  return started;
}

int moat_command_check(const moat_options *options, const GString *sql) {
  g_autoptr(GString) out = g_string_new(NULL);
  checker c = {.arena = moat_arena_new(), .out = out};
  moat_error error = {.arena = c.arena};
  if (!start(&c, options, &error)) {
    c.status = moat_cli_complain(&error);
  } else if (sql) {
    judge(&c, sql->str, sql->len);
  } else {
    judge_input(&c);
  }
  flush(&c);
  moat_arena_free(c.arena);
  moat_gate_free(c.gate);
  return c.status;
}
