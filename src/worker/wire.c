#include "worker/wire.h"

#include <string.h>

/* One description of each frame serves both ways: with `out` set it writes, and else it reads. */
typedef struct {
  GString *out;
  const char *at;
  const char *end;
  bool malformed;
} codec;

static const char *take(codec *c, size_t length) {
  if (c->malformed || length > (size_t)(c->end - c->at)) {
    c->malformed = true;
    return NULL;
  }
  c->at += length;
  return c->at - length;
}

static int64_t number(codec *c, int64_t value) {
  if (c->out) {
    g_string_append_len(c->out, (const char *)&value, sizeof value);
    return value;
  }
  const char *bytes = take(c, sizeof value);
  if (bytes) {
    memcpy(&value, bytes, sizeof value);
  }
  return value;
}

static unsigned choice(codec *c, unsigned value, unsigned last) {
  uint64_t read = (uint64_t)number(c, value);
  c->malformed |= read > last;
  return (unsigned)MIN(read, last);
}

static void flag(codec *c, bool *value) {
  *value = choice(c, *value, true);
}

/* With the NUL that follows them. A size of 0 stands for NULL. */
static void bytes(codec *c, const char **data, size_t *length) {
  size_t size = (size_t)number(c, *data ? (int64_t)*length + 1 : 0);
  if (size > 0 && c->out) {
    g_string_append_len(c->out, *data, (gssize)size);
  } else if (size > 0) {
    *data = take(c, size);
    *length = size - 1;
    c->malformed |= *data && (*data)[*length] != '\0';
  }
}

static void text(codec *c, const char **string) {
  size_t length = *string ? strlen(*string) : 0;
  bytes(c, string, &length);
}

static void code_job(codec *c, moat_job *job) {
  job->kind = choice(c, job->kind, MOAT_JOB_RECOVER);
  job->mode = choice(c, job->mode, MOAT_MODE_ADMIN);
  job->deadline = number(c, job->deadline);
  flag(c, &job->can_confirm);
  text(c, &job->name);
  text(c, &job->arguments);
  text(c, &job->caller);
  text(c, &job->approval);
  text(c, &job->front_status);
}

static void code_record(codec *c, moat_record *record) {
  record->class = choice(c, record->class, MOAT_CLASS_DESTRUCTIVE);
  record->rows = number(c, record->rows);
  flag(c, &record->dry_run);
  flag(c, &record->committed);
  text(c, &record->sql);
  text(c, &record->undo_id);
}

static void code_answer(codec *c, moat_answer *answer) {
  answer->error.kind = choice(c, answer->error.kind, MOAT_ERROR_NOT_FOUND);
  answer->recovered = choice(c, answer->recovered, MOAT_OUTCOME_COMMITTED);
  answer->schema_version = (uint64_t)number(c, (int64_t)answer->schema_version);
  flag(c, &answer->outcome_unknown);
  flag(c, &answer->sandboxed);
  text(c, &answer->error.rule);
  text(c, &answer->error.message);
  text(c, &answer->question);
  text(c, &answer->digest);
  text(c, &answer->text);
  code_record(c, &answer->record);
  c->malformed |= !(answer->error.kind ? answer->error.message
                    : answer->question ? answer->digest
                                       : answer->text);
}

static void code_frame(codec *c, moat_frame *frame) {
  frame->type = choice(c, frame->type, MOAT_FRAME_SKIPPED);
  frame->serial = choice(c, frame->serial, UINT32_MAX);
  switch (frame->type) {
  case MOAT_FRAME_SETUP:
    bytes(c, &frame->setup.options, &frame->setup.options_length);
    text(c, &frame->setup.temp_dir);
    flag(c, &frame->setup.writer);
    break;
  case MOAT_FRAME_JOB:
    code_job(c, &frame->job);
    frame->start_by = number(c, frame->start_by);
    break;
  case MOAT_FRAME_ANNOUNCE:
    code_record(c, &frame->record);
    break;
  case MOAT_FRAME_TICKET:
    text(c, &frame->ticket);
    break;
  case MOAT_FRAME_ANSWER:
    code_answer(c, &frame->answer);
    break;
  case MOAT_FRAME_SKIPPED:
    break;
  }
}

void moat_frame_put(moat_buffer *out, moat_frame *frame) {
  codec c = {.out = out->bytes};
  size_t start = c.out->len;
  number(&c, 0);
  code_frame(&c, frame);
  int64_t size = (int64_t)(c.out->len - start);
  memcpy(c.out->str + start, &size, sizeof size);
}

ssize_t moat_frame_peek(const moat_buffer *in, moat_frame *frame) {
  const char *start = moat_buffer_data(in);
  codec c = {.at = start, .end = start + moat_buffer_length(in)};
  int64_t size = number(&c, 0);
  if (c.malformed || size > c.end - start) {
    return 0;
  }
  memset(frame, 0, sizeof *frame);
  code_frame(&c, frame);
  return c.malformed || c.at - start != size ? -1 : size;
}
