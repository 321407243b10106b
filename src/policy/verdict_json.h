/* A verdict as `sqlmoat check` prints it. */
#ifndef MOAT_POLICY_VERDICT_JSON_H
#define MOAT_POLICY_VERDICT_JSON_H

#include "policy/policy.h"

/* Appends {"class", "allowed", "rule", "reason", "tables", "functions"}. */
void moat_verdict_put(GString *out, const moat_verdict *verdict, const moat_facts *facts);

#endif
