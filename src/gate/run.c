/* The one path, from text to commit. */
#include "base/json_writer.h"
#include "base/limits.h"
#include "gate/internal.h"
#include "gate/page.h"

#define UNORDERED_NOTE \
  "offset needs a top-level ORDER BY on this engine: add one and start again from offset 0"

enum { CHANGE_SUMMARY_BYTES = 400 };

typedef struct {
  moat_call *call;
  const moat_request *request;
  const moat_backend_type *engine;
  moat_backend *backend;
  moat_policy policy;
  moat_plan plan;
  moat_statement *statements;
  moat_facts *facts;
  moat_change change;
  GString *rows;     /* the members that hold rows; for a batch, the items of "results" */
  bool rows_dropped; /* a batch gave more results than fit */
} passage;

static passage new_passage(moat_call *call, const moat_request *request) {
  passage p = {call, request, call->gate->engine, call->gate->backend,
               moat_gate_policy(call, request->dry_run)};
  p.policy.reads_only = request->reads_only;
  p.change.dry_run = p.policy.dry_run;
  return p;
}

static bool blame_statement(passage *p, size_t index) {
  moat_error *error = &p->call->context.error;
  if (p->request->batch && error->message) {
    error->message = moat_arena_printf(error->arena, "statement %zu of %zu: %s", index + 1,
                                       p->request->count, error->message);
  }
  return false;
}

static void keep_worst(passage *p, moat_verdict verdict) {
  if (verdict.class > p->change.verdict.class) {
    p->change.verdict = verdict;
  }
}

static void record_sql(passage *p) {
  GString *joined = p->request->count > 1 ? moat_arena_string(p->call->context.arena) : NULL;
  for (size_t i = 0; i < p->request->count; i++) {
    const char *sql = p->facts[i].redacted ? p->facts[i].redacted : p->statements[i].sql;
    p->call->record.sql =
        joined ? g_string_append(g_string_append(joined, i > 0 ? ";\n" : ""), sql)->str : sql;
  }
}

static bool parse_all(passage *p) {
  moat_arena *arena = p->call->context.arena;
  const moat_request *request = p->request;
  p->statements = MOAT_NEW_ARRAY(arena, moat_statement, request->count);
  p->facts = MOAT_NEW_ARRAY(arena, moat_facts, request->count);
  for (size_t i = 0; i < request->count; i++) {
    moat_statement *statement = &p->statements[i];
    *statement = request->statements[i];
    p->facts[i].arena = arena;
    statement->sql =
        moat_dialect_parse(p->call->gate->dialect, statement->sql, statement->length, &p->facts[i]);
  }
  record_sql(p);
  size_t schema_changes = 0;
  for (size_t i = 0; i < request->count; i++) {
    if (!moat_gate_obey(p->call, moat_policy_judge_kind(&p->policy, &p->facts[i]))) {
      return blame_statement(p, i);
    }
    schema_changes += p->facts[i].changes_schema;
  }
  if (schema_changes > MOAT_MAX_BATCH_SCHEMA_CHANGES) {
    return moat_refuse(&p->call->context.error, MOAT_RULE_LIMIT,
                       "a batch may change the schema %d times at most. Split it.",
                       MOAT_MAX_BATCH_SCHEMA_CHANGES);
  }
  p->plan = (moat_plan){.writes = p->call->record.class > MOAT_CLASS_READ,
                        .dry_run = p->policy.dry_run,
                        .may_confirm = p->policy.can_confirm && !p->policy.dry_run,
                        .database = request->database,
                        .statements = p->statements,
                        .facts = p->facts,
                        .count = request->count};
  return true;
}

static bool pages_overlap(const passage *p) {
  return !p->engine->stable_order && !p->facts[0].ordered;
}

static bool run_read(passage *p) {
  moat_call *call = p->call;
  const moat_request *request = p->request;
  const moat_options *options = p->policy.options;
  if (request->sink) {
    return p->engine->run(p->backend, &call->context, request->sink);
  }
  if (request->offset > 0 && !request->offset_in_sql && pages_overlap(p)) {
    return moat_refuse(&call->context.error, MOAT_RULE_PAGING,
                       "pages of an unordered query overlap and miss rows, so " UNORDERED_NOTE ".");
  }
  int64_t max_rows = request->limit > 0 ? (int64_t)MIN(request->limit, (uint64_t)options->max_rows)
                                        : options->max_rows;
  int64_t note_bytes = pages_overlap(p) ? (int64_t)sizeof ",\"note\":\"" UNORDERED_NOTE : 0;
  size_t start = call->text->len;
  moat_page page;
  g_string_append_c(call->text, '{');
  moat_page_start(&page, call->text, request->offset, max_rows,
                  options->max_bytes + (int64_t)start - note_bytes);
  page.sink.skip = request->offset_in_sql ? 0 : request->offset;
  if (!p->engine->run(p->backend, &call->context, &page.sink)) {
    return false;
  }
  moat_page_finish(&page, true);
  if (page.more && pages_overlap(p)) {
    moat_json_add_string(call->text, "note", UNORDERED_NOTE);
  }
  g_string_append_c(call->text, '}');
  call->record.rows = (int64_t)page.rows;
  return true;
}

/* Runs a statement of a change or a batch, and keeps the rows that it gives. */
static bool run_step(passage *p, size_t index) {
  const moat_options *options = p->policy.options;
  int64_t room = options->max_bytes - CHANGE_SUMMARY_BYTES;
  size_t start = p->rows->len;
  moat_page page;
  if (p->request->batch) {
    moat_json_put_comma(p->rows);
    g_string_append_printf(p->rows, "{\"statement\":%zu", index + 1);
  }
  moat_page_start(&page, p->rows, 0, options->max_rows, room);
  if (!p->engine->run(p->backend, &p->call->context, &page.sink)) {
    return false;
  }
  bool has_result = page.has_columns;
  moat_page_finish(&page, false);
  g_string_append(p->rows, p->request->batch ? "}" : "");
  bool overflows = (int64_t)p->rows->len > (start > 0 ? room : MAX(room, CHANGE_SUMMARY_BYTES));
  if (!has_result || overflows) {
    p->rows_dropped |= has_result;
    g_string_truncate(p->rows, start);
  }
  return true;
}

static bool announce(passage *p) {
  p->call->record.dry_run = p->change.dry_run;
  return !p->call->announce || p->call->announce(p->call);
}

static bool look_at_schema(passage *p, const moat_catalog **catalog) {
  if (p->change.dry_run && moat_scope_narrows(p->policy.scope)) {
    *catalog = moat_gate_visible(p->call);
    return *catalog;
  }
  return true;
}

static bool admit(passage *p, size_t index) {
  moat_verdict verdict;
  if (!moat_gate_admit(p->call, &p->policy, &p->statements[index], &p->facts[index], &verdict)) {
    return false;
  }
  keep_worst(p, verdict);
  return verdict.class == MOAT_CLASS_READ || p->plan.writes ||
         moat_refuse(&p->call->context.error, MOAT_RULE_UNKNOWN,
                     "this looks like a read, but the engine finds that it changes data (%s). Make "
                     "the change with INSERT, UPDATE or DELETE.",
                     verdict.reason);
}

/* False, with no error, when a person must be asked first. */
static bool judge_effects(passage *p) {
  moat_change *change = &p->change;
  moat_row_totals total = moat_effects_total(&change->effects);
  p->call->record.rows = total.inserted + total.updated + total.deleted;
  if (p->request->if_no_row && change->effects.counted && p->call->record.rows == 0) {
    return moat_fail(&p->call->context.error, "%s", p->request->if_no_row);
  }
  change->verdict = moat_policy_judge_effects(p->call->context.arena, &p->policy, change->verdict,
                                              &change->effects);
  return moat_gate_obey(p->call, change->verdict) && moat_change_confirm(p->call, &p->plan, change);
}

static bool commit(passage *p) {
  moat_context *context = &p->call->context;
  if (p->change.dry_run) {
    return look_at_schema(p, &p->change.after);
  }
  p->change.committed =
      !moat_context_stopped(context) && p->engine->commit(p->backend, context, &p->change.undo_id);
  return p->change.committed;
}

static bool run_in_transaction(passage *p) {
  if (!look_at_schema(p, &p->change.before)) {
    return false;
  }
  for (size_t i = 0; i < p->plan.count; i++) {
    if (!admit(p, i) || (i == 0 && p->plan.writes && !announce(p)) || !run_step(p, i)) {
      return blame_statement(p, i);
    }
  }
  return !p->plan.writes ||
         (p->engine->effects(p->backend, &p->call->context, &p->change.effects) &&
          judge_effects(p) && commit(p));
}

/* With no way back, every decision comes before the run. */
static bool run_without_transaction(passage *p) {
  p->change.effects.no_undo = moat_arena_printf(
      p->call->context.arena, "%s cannot roll a change back", p->call->gate->dialect->title);
  if (!admit(p, 0) || !judge_effects(p) || !announce(p)) {
    return false;
  }
  p->change.committed = !p->change.dry_run && run_step(p, 0);
  return p->change.dry_run || p->change.committed;
}

static void put_result(passage *p) {
  GString *text = p->call->text;
  g_string_append_c(text, '{');
  if (p->plan.writes) {
    moat_change_put(p->call, &p->change, p->rows ? p->rows->len : 0);
  } else {
    moat_json_add_string(text, "class", moat_class_name(MOAT_CLASS_READ));
  }
  if (p->rows && p->rows->len > 0) {
    g_string_append_printf(text, p->request->batch ? ",\"results\":[%s]" : ",%s", p->rows->str);
  }
  if (p->rows_dropped) {
    moat_json_add_boolean(text, "truncated", true);
  }
  g_string_append_c(text, '}');
}

/* Ends the transaction of a change or a batch, and reports it. */
static bool conclude(passage *p, bool ok) {
  moat_call *call = p->call;
  p->engine->end(p->backend, &call->context);
  call->record.committed = p->change.committed;
  call->record.undo_id = p->change.undo_id;
  if (ok) {
    put_result(p);
  } else if (!call->question && p->plan.writes && p->engine->transactional &&
             !call->context.outcome_unknown) {
    moat_error_add(&call->context.error, "Nothing was changed.");
  }
  return ok || call->question;
}

bool moat_gate_run(moat_call *call, const moat_request *request) {
  passage p = new_passage(call, request);
  moat_error *error = &call->context.error;
  if (request->count == 0 || request->count > MOAT_MAX_BATCH_STATEMENTS) {
    return moat_refuse(error, MOAT_RULE_LIMIT, "a batch takes from 1 to %d statements.",
                       MOAT_MAX_BATCH_STATEMENTS);
  }
  if (request->count > 1 && !p.engine->transactional) {
    return moat_fail(error, "%s has no transactions: send one statement at a time",
                     call->gate->dialect->title);
  }
  if (!parse_all(&p)) {
    return false;
  }
  bool begun = p.engine->begin(p.backend, &call->context, &p.plan);
  if (!p.plan.writes && !request->batch) {
    bool ok = begun && admit(&p, 0);
    if (ok && !run_read(&p)) {
      moat_gate_add_hint(call, &p.facts[0], &p.change.verdict);
      ok = false;
    }
    p.engine->end(p.backend, &call->context);
    return ok;
  }
  p.rows = moat_arena_string(call->context.arena);
  return conclude(&p, begun && (p.engine->transactional ? run_in_transaction(&p)
                                                        : run_without_transaction(&p)));
}

static bool run_undo(passage *p, const char *undo_id) {
  moat_context *context = &p->call->context;
  moat_change *change = &p->change;
  if (!p->engine->begin(p->backend, context, &p->plan) || !look_at_schema(p, &change->before) ||
      !announce(p) || !p->engine->undo(p->backend, context, undo_id) ||
      !p->engine->effects(p->backend, context, &change->effects)) {
    return false;
  }
  moat_row_totals total = moat_effects_total(&change->effects);
  p->call->record.rows = total.inserted + total.updated + total.deleted;
  change->verdict = moat_policy_judge_undo(context->arena, &p->policy, &change->effects);
  return moat_gate_obey(p->call, change->verdict) && commit(p);
}

bool moat_gate_undo(moat_call *call, const char *undo_id) {
  const moat_request request = {0};
  passage p = new_passage(call, &request);
  moat_context *context = &call->context;
  if (!p.engine->undo) {
    return moat_refuse(&context->error, MOAT_RULE_UNDO, "undo is not available on %s.",
                       call->gate->dialect->title);
  }
  if (!moat_gate_obey(call, moat_policy_judge_undo(context->arena, &p.policy, &p.change.effects))) {
    return false;
  }
  p.plan = (moat_plan){.writes = true, .dry_run = p.policy.dry_run};
  call->record.undo_id = undo_id;
  bool ok = conclude(&p, run_undo(&p, undo_id));
  call->record.undo_id = undo_id;
  return ok;
}
