/* The decisions: pure functions of the rules, the facts and the effects. */
#ifndef MOAT_POLICY_POLICY_H
#define MOAT_POLICY_POLICY_H

#include "options/options.h"
#include "policy/effects.h"
#include "policy/scope.h"

/* The options as they hold for one call. */
typedef struct {
  const moat_options *options;
  const moat_scope *scope;
  moat_mode mode;   /* the server's, or the caller's if that is lower */
  bool reads_only;  /* the tool runs nothing else, in any mode */
  bool can_confirm; /* a person can be asked */
  bool dry_run;
} moat_policy;

typedef enum { MOAT_REFUSE, MOAT_CONFIRM, MOAT_ALLOW } moat_decision;

typedef struct {
  moat_decision decision;
  moat_class class;
  const char *rule; /* NULL unless refused */
  const char *reason;
  const moat_access *access; /* the one that a scope rule refused, or NULL */
} moat_verdict;

/* The worst class that the options allow at all in `mode`. */
moat_class moat_policy_ceiling(const moat_options *options, moat_mode mode);

/* Judges a class alone. `why` is a clause as in the facts. Texts go into `arena`. */
moat_verdict moat_policy_judge_class(moat_arena *arena, const moat_policy *policy, moat_class class,
                                     const char *why);
/* Judges all but the accesses, which are guesses until names are bound. */
moat_verdict moat_policy_judge_kind(const moat_policy *policy, const moat_facts *facts);
/* Judges all of the facts. */
moat_verdict moat_policy_judge(const moat_policy *policy, const moat_facts *facts);
/* Judges a change that has run, given the verdict on its facts. Only this one says MOAT_CONFIRM. */
moat_verdict moat_policy_judge_effects(moat_arena *arena, const moat_policy *policy,
                                       moat_verdict so_far, const moat_effects *effects);
/* Judges the effects of an undo, which only restores. */
moat_verdict moat_policy_judge_undo(moat_arena *arena, const moat_policy *policy,
                                    const moat_effects *effects);

#endif
