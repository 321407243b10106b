#include "library/library.h"

#include "base/text.h"
#include "policy/verdict_json.h"

#include <string.h>

void moat_library_report(const moat_error *error, char **message) {
  if (message) {
    *message = error->message ? strdup(error->message) : NULL;
  }
}

/* The other options need a server; taking one in silence would promise what is not kept. */
static bool apply_setting(moat_options *options, const char *name, const char *value,
                          moat_error *error) {
  static const char *const names[] = {"dialect",
                                      "mode",
                                      "allow-delete",
                                      "no-ddl",
                                      "hide",
                                      "allow-tables",
                                      "protect-tables",
                                      "allow-databases",
                                      "protect-databases",
                                      "allow-functions",
                                      NULL};
  if (!g_strv_contains(names, name) || !value) {
    return moat_fail(error, value ? "%s is not a setting of the library" : "%s has no value",
                     moat_text_shown(error->arena, name));
  }
  return moat_options_set(options, name, value, error);
}

sqlmoat_policy *sqlmoat_policy_new(const char *const *settings, char **error) {
  sqlmoat_policy *policy = g_new0(sqlmoat_policy, 1);
  policy->options = moat_options_new();
  moat_error problem = {.arena = policy->options->arena};
  while (settings && *settings &&
         apply_setting(policy->options, settings[0], settings[1], &problem)) {
    settings += 2;
  }
  policy->options->engine = policy->options->dialect;
  policy->gate = problem.message ? NULL : moat_gate_new(policy->options, &problem);
  moat_library_report(&problem, error);
  if (!policy->gate) {
    sqlmoat_policy_free(policy);
    return NULL;
  }
  return policy;
}

void sqlmoat_policy_free(sqlmoat_policy *policy) {
  if (policy) {
    moat_gate_free(policy->gate);
    moat_options_free(policy->options);
    g_free(policy);
  }
}

sqlmoat_verdict *moat_library_judge(moat_call *call, moat_gate *gate, const char *sql,
                                    size_t length) {
  moat_arena *arena = moat_arena_new();
  sqlmoat_verdict *result = MOAT_NEW(arena, sqlmoat_verdict);
  moat_call_init(call, gate, arena, NULL);
  moat_gate_check(call, &(moat_statement){sql, length}, &result->facts, &result->verdict);
  return result;
}

sqlmoat_verdict *moat_library_conclude(sqlmoat_verdict *result, const moat_call *call) {
  const moat_error *error = &call->context.error;
  moat_verdict *verdict = &result->verdict;
  if (error->kind != MOAT_ERROR_NONE) {
    *verdict = (moat_verdict){MOAT_REFUSE, result->facts.class,
                              error->rule ? error->rule : MOAT_RULE_INVALID, error->message};
  }
  GString *json = moat_arena_string(result->facts.arena);
  moat_verdict_put(json, verdict, &result->facts);
  result->json = json->str;
  return result;
}

sqlmoat_verdict *sqlmoat_check(const sqlmoat_policy *policy, const char *sql, size_t length) {
  moat_call call;
  return moat_library_conclude(moat_library_judge(&call, policy->gate, sql, length), &call);
}

sqlmoat_class sqlmoat_verdict_class(const sqlmoat_verdict *verdict) {
  moat_class class = verdict->verdict.class;
  return class == MOAT_CLASS_READ    ? SQLMOAT_READ
         : class == MOAT_CLASS_WRITE ? SQLMOAT_WRITE
                                     : SQLMOAT_DESTRUCTIVE;
}

bool sqlmoat_verdict_allowed(const sqlmoat_verdict *verdict) {
  return verdict->verdict.decision == MOAT_ALLOW;
}

const char *sqlmoat_verdict_rule(const sqlmoat_verdict *verdict) {
  return verdict->verdict.rule;
}

const char *sqlmoat_verdict_reason(const sqlmoat_verdict *verdict) {
  return verdict->verdict.reason;
}

const char *sqlmoat_verdict_json(const sqlmoat_verdict *verdict) {
  return verdict->json;
}

void sqlmoat_verdict_free(sqlmoat_verdict *verdict) {
  if (verdict) {
    moat_arena_free(verdict->facts.arena);
  }
}
