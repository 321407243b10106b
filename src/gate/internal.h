/* What the gate's files share. */
#ifndef MOAT_GATE_INTERNAL_H
#define MOAT_GATE_INTERNAL_H

#include "gate/gate.h"

struct moat_gate {
  const moat_options *options;
  const moat_scope *scope;
  const moat_dialect *dialect;
  const moat_backend_type *engine;
  moat_backend *backend;        /* NULL if no database is set */
  const moat_catalog *filtered; /* the catalog that `visible` was made from, and which it holds */
  moat_catalog *visible;
};

/* A change that has run, or on an engine without transactions is about to. */
typedef struct {
  moat_verdict verdict;
  moat_effects effects;
  bool dry_run;
  bool committed;
  const char *undo_id;
  /* The filtered catalog before and after it; NULL where nothing is hidden. */
  const moat_catalog *before, *after;
} moat_change;

moat_policy moat_gate_policy(const moat_call *call, bool dry_run);
/* moat_gate_catalog, inside a transaction. */
const moat_catalog *moat_gate_visible(moat_call *call);
/* Whether the verdict lets the call go on. If not, sets the error. */
bool moat_gate_obey(moat_call *call, moat_verdict verdict);
/* Binds and prepares a statement in the open transaction, with a decision after each. */
bool moat_gate_admit(moat_call *call, const moat_policy *policy, const moat_statement *statement,
                     moat_facts *facts, moat_verdict *verdict);

/* Adds to the call's error the nearest real name, or the columns to use in place of `*`. */
void moat_gate_add_hint(moat_call *call, const moat_facts *facts, const moat_verdict *verdict);

/* Appends the members that describe a change to the open object in `call->text`, leaving
 * `reserved` bytes of the cap for rows. */
void moat_change_put(moat_call *call, const moat_change *change, size_t reserved);
/* Whether to go on with the change. If not, either the error or `call->question` is set. */
bool moat_change_confirm(moat_call *call, const moat_plan *plan, const moat_change *change);

#endif
