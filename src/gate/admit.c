/* The decisions on one statement, short of running it. */
#include "gate/internal.h"

static bool follow_catalog(moat_call *call, moat_facts *facts) {
  moat_gate *gate = call->gate;
  if (!moat_scope_narrows(gate->scope)) {
    return true;
  }
  const moat_catalog *catalog = gate->engine->catalog(gate->backend, &call->context);
  if (catalog) {
    moat_facts_expand(facts, catalog);
  }
  return catalog;
}

static bool bind_names(moat_call *call, const moat_statement *statement, moat_facts *facts) {
  return call->gate->engine->bind(call->gate->backend, &call->context, statement, facts) &&
         follow_catalog(call, facts);
}

static bool ask_engine(moat_call *call, const moat_policy *policy, const moat_statement *statement,
                       moat_facts *facts) {
  return call->gate->engine->prepare(call->gate->backend, &call->context, statement, facts,
                                     policy) &&
         follow_catalog(call, facts);
}

static bool decide(moat_call *call, const moat_policy *policy, const moat_facts *facts,
                   moat_verdict *verdict) {
  *verdict = moat_policy_judge(policy, facts);
  return moat_gate_obey(call, *verdict);
}

bool moat_gate_admit(moat_call *call, const moat_policy *policy, const moat_statement *statement,
                     moat_facts *facts, moat_verdict *verdict) {
  *verdict = (moat_verdict){0};
  bool ok = bind_names(call, statement, facts) && decide(call, policy, facts, verdict) &&
            ask_engine(call, policy, statement, facts) && decide(call, policy, facts, verdict);
  if (!ok) {
    moat_gate_add_hint(call, facts, verdict);
  }
  return ok;
}

/* Unlike a run, this asks the engine even when the mode refuses, to give the true class. */
static void check_with_engine(moat_call *call, const moat_policy *policy,
                              const moat_statement *statement, moat_facts *facts,
                              moat_verdict *verdict) {
  moat_error *error = &call->context.error;
  bool valid = bind_names(call, statement, facts) &&
               (facts->rule || ask_engine(call, policy, statement, facts));
  if (facts->may_replace) {
    moat_facts_raise(facts, MOAT_CLASS_DESTRUCTIVE,
                     "a REPLACE in the schema deletes the rows that conflict");
  }
  *verdict = moat_policy_judge(policy, facts);
  if (verdict->decision == MOAT_REFUSE) {
    moat_error_clear(error);
  }
  if (!moat_gate_obey(call, *verdict) || !valid) {
    moat_gate_add_hint(call, facts, verdict);
    verdict->decision = MOAT_REFUSE;
    verdict->rule = error->rule ? error->rule : MOAT_RULE_INVALID;
    verdict->reason = error->message;
    moat_error_clear(error);
  }
}

bool moat_gate_check(moat_call *call, const moat_statement *statement, moat_facts *facts,
                     moat_verdict *verdict) {
  moat_gate *gate = call->gate;
  moat_policy policy = moat_gate_policy(call, false);
  moat_statement parsed = *statement;
  *facts = (moat_facts){.arena = call->context.arena};
  parsed.sql = moat_dialect_parse(gate->dialect, statement->sql, statement->length, facts);
  if (!gate->backend || facts->rule) {
    *verdict = moat_policy_judge(&policy, facts);
    return true;
  }
  moat_plan plan = {.checks_only = true, .statements = &parsed, .facts = facts, .count = 1};
  bool reached = gate->engine->begin(gate->backend, &call->context, &plan);
  if (reached) {
    check_with_engine(call, &policy, &parsed, facts, verdict);
  }
  gate->engine->end(gate->backend, &call->context);
  return reached;
}
