#include "policy/policy.h"

#include "base/text.h"

static moat_verdict allow(moat_class class, const char *why) {
  return (moat_verdict){.decision = MOAT_ALLOW, .class = class, .reason = why};
}

G_GNUC_PRINTF(4, 5)
static moat_verdict refuse(moat_arena *arena, moat_class class, const char *rule,
                           const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const char *reason = moat_arena_vprintf(arena, format, arguments);
  va_end(arguments);
  return (moat_verdict){.decision = MOAT_REFUSE, .class = class, .rule = rule, .reason = reason};
}

moat_class moat_policy_ceiling(const moat_options *options, moat_mode mode) {
  if (mode == MOAT_MODE_ADMIN && options->allow_delete) {
    return MOAT_CLASS_DESTRUCTIVE;
  }
  return mode == MOAT_MODE_READ_ONLY ? MOAT_CLASS_READ : MOAT_CLASS_WRITE;
}

moat_verdict moat_policy_judge_class(moat_arena *arena, const moat_policy *policy, moat_class class,
                                     const char *why) {
  if (class == MOAT_CLASS_UNKNOWN) {
    return refuse(arena, MOAT_CLASS_DESTRUCTIVE, MOAT_RULE_UNKNOWN,
                  "the statement could not be classed. Write it in a simpler form.");
  }
  why = why ? why : "so the engine says";
  const char *kind = class == MOAT_CLASS_WRITE ? "a write" : "destructive";
  if (class > moat_policy_ceiling(policy->options, policy->mode)) {
    if (policy->mode == MOAT_MODE_ADMIN) {
      return refuse(arena, class, MOAT_RULE_ALLOW_DELETE,
                    "this is destructive (%s). The owner can allow it by adding --allow-delete.",
                    why);
    }
    bool lowered = policy->mode < policy->options->mode;
    return refuse(arena, class, MOAT_RULE_MODE,
                  "this is %s (%s), and %s is %s. The owner can allow it with %s%s.", kind, why,
                  lowered ? "your token" : "the server", moat_mode_name(policy->mode),
                  class == MOAT_CLASS_WRITE ? "--mode read-write" : "--mode admin --allow-delete",
                  lowered ? " and a token of that mode" : "");
  }
  if (class > MOAT_CLASS_READ && policy->reads_only) {
    return refuse(arena, class, MOAT_RULE_TOOL,
                  "this is %s (%s), and this tool only reads. Use the execute tool.", kind, why);
  }
  return allow(class, why);
}

static moat_verdict refuse_ddl(moat_arena *arena, moat_class class) {
  return refuse(
      arena, class, MOAT_RULE_NO_DDL,
      "this changes the schema, and the owner has set --no-ddl. Only rows can be changed.");
}

moat_verdict moat_policy_judge_kind(const moat_policy *policy, const moat_facts *facts) {
  moat_arena *arena = facts->arena;
  if (facts->rule) {
    return refuse(arena, MOAT_CLASS_DESTRUCTIVE, facts->rule, "%s", facts->refusal);
  }
  moat_verdict verdict = moat_policy_judge_class(arena, policy, facts->class, facts->why);
  if (verdict.decision == MOAT_REFUSE) {
    return verdict;
  }
  if (facts->changes_schema && facts->class > MOAT_CLASS_READ && policy->options->no_ddl) {
    return refuse_ddl(arena, facts->class);
  }
  MOAT_EACH (function, facts->functions) {
    if (function->risk != MOAT_FUNCTION_SAFE &&
        (function->risk != MOAT_FUNCTION_UNLISTED ||
         !moat_scope_allows_function(policy->scope, function->name))) {
      const char *name = moat_text_shown(arena, function->name);
      return refuse(arena, facts->class, MOAT_RULE_UNLISTED_FUNCTION,
                    "the function %s is not known to be harmless. The owner can allow it with "
                    "--allow-functions %s.",
                    name, name);
    }
  }
  return verdict;
}

/* The rule that keeps an access out of sight, or NULL. */
static const char *concealing_rule(const moat_scope *scope, const moat_access *access) {
  if (!access->table) {
    bool own_database = access->action == MOAT_ACTION_CREATE && access->database &&
                        moat_scope_allows_database(scope, access->database);
    return moat_scope_narrows(scope) && !own_database ? MOAT_RULE_SCOPE : NULL;
  }
  bool has_columns = access->column || access->every_column;
  if (moat_scope_hides_table(scope, access->database, access->table)) {
    return MOAT_RULE_HIDDEN;
  }
  if (!moat_scope_allows_table(scope, access->database, access->table)) {
    return MOAT_RULE_SCOPE;
  }
  if (has_columns &&
      moat_scope_hides_column(scope, access->database, access->table, access->column)) {
    return MOAT_RULE_HIDDEN;
  }
  return NULL;
}

/* Names only what the caller has named, so that a refusal reveals no hidden name. */
static const char *concealment(moat_arena *arena, const moat_scope *scope,
                               const moat_access *access) {
  if (access->through) {
    return moat_arena_printf(arena,
                             "through %s, this reaches data that the owner keeps out of scope. Use "
                             "only what list_tables and describe_table show.",
                             moat_text_shown(arena, access->through));
  }
  if (!access->table) {
    return "this covers the schema as a whole, and the owner keeps part of it out of scope. Use "
           "list_tables, describe_table and search_schema.";
  }
  const char *table = moat_text_shown(arena, access->table);
  if (!moat_scope_allows_table(scope, access->database, access->table)) {
    return moat_arena_printf(
        arena, "%s is outside the owner's %s. list_tables shows what is in scope.", table,
        moat_scope_allows_database(scope, access->database) ? "--allow-tables"
                                                            : "--allow-databases");
  }
  if (moat_scope_hides_table(scope, access->database, access->table)) {
    return moat_arena_printf(
        arena, "the owner has hidden that table. list_tables shows what is in scope.");
  }
  if (access->every_column || access->one_of_all) {
    return moat_arena_printf(
        arena, "this covers every column of %s, and the owner has hidden some.", table);
  }
  return moat_arena_printf(arena, "this uses a column of %s that the owner has hidden.", table);
}

static moat_verdict judge_access(moat_arena *arena, const moat_scope *scope, moat_verdict so_far,
                                 const moat_access *access) {
  const char *rule = concealing_rule(scope, access);
  if (rule && !access->upkeep) {
    return refuse(arena, so_far.class, rule, "%s", concealment(arena, scope, access));
  }
  bool new_database = access->action == MOAT_ACTION_CREATE && !access->table;
  if (moat_action_changes(access->action) && !new_database &&
      moat_scope_protects(scope, access->database, access->table)) {
    const char *name = access->table      ? access->table
                       : access->database ? access->database
                                          : "the database";
    return refuse(arena, so_far.class, MOAT_RULE_PROTECTED,
                  "this would change %s%s%s, which the owner has protected. It can only be read.",
                  rule || (access->upkeep && access->through) ? "a table or an index"
                                                              : moat_text_shown(arena, name),
                  access->through ? " through " : "",
                  access->through ? moat_text_shown(arena, access->through) : "");
  }
  return so_far;
}

moat_verdict moat_policy_judge(const moat_policy *policy, const moat_facts *facts) {
  moat_verdict verdict = moat_policy_judge_kind(policy, facts);
  for (size_t i = 0; i < facts->accesses.count && verdict.decision == MOAT_ALLOW; i++) {
    verdict = judge_access(facts->arena, policy->scope, verdict, &facts->accesses.items[i]);
    verdict.access = verdict.decision == MOAT_REFUSE ? &facts->accesses.items[i] : NULL;
  }
  return verdict;
}

static moat_verdict judge_changed_tables(moat_arena *arena, const moat_scope *scope,
                                         moat_verdict verdict, const moat_effects *effects) {
  MOAT_EACH (table, effects->tables) {
    if (verdict.decision == MOAT_ALLOW) {
      moat_access access = {.action = MOAT_ACTION_UPDATE,
                            .database = table->database,
                            .table = table->table,
                            .through = "its effects",
                            .upkeep = table->upkeep};
      verdict = judge_access(arena, scope, verdict, &access);
    }
  }
  return verdict;
}

moat_row_totals moat_effects_total(const moat_effects *effects) {
  moat_row_totals total = {0};
  MOAT_EACH (table, effects->tables) {
    if (!table->upkeep) {
      total.inserted += table->inserted;
      total.updated += table->updated;
      total.deleted += table->deleted;
    }
  }
  return total;
}

moat_verdict moat_policy_judge_effects(moat_arena *arena, const moat_policy *policy,
                                       moat_verdict so_far, const moat_effects *effects) {
  moat_row_totals total = moat_effects_total(effects);
  moat_verdict verdict = judge_changed_tables(arena, policy->scope, so_far, effects);
  if (verdict.decision == MOAT_ALLOW && verdict.class < MOAT_CLASS_DESTRUCTIVE &&
      (total.deleted > 0 || effects->destroys)) {
    const char *why = effects->destroys
                          ? effects->destroys
                          : moat_arena_printf(arena,
                                              "it turned out to delete %" G_GINT64_FORMAT
                                              " row%s, through a trigger, a cascade or a REPLACE",
                                              total.deleted, total.deleted == 1 ? "" : "s");
    verdict = moat_policy_judge_class(arena, policy, MOAT_CLASS_DESTRUCTIVE, why);
  }
  if (verdict.decision != MOAT_ALLOW) {
    return verdict;
  }
  int64_t existing = total.updated + total.deleted;
  bool too_many = existing > policy->options->max_changes;
  if (too_many) {
    verdict.reason = moat_arena_printf(arena,
                                       "it alters or removes %" G_GINT64_FORMAT
                                       " existing rows, and --max-changes is %" G_GINT64_FORMAT,
                                       existing, policy->options->max_changes);
  }
  if (too_many && !policy->can_confirm) {
    return refuse(arena, verdict.class, MOAT_RULE_MAX_CHANGES,
                  "%s. Change fewer rows at a time, or ask the owner to raise it.", verdict.reason);
  }
  if (verdict.class == MOAT_CLASS_DESTRUCTIVE && policy->options->require_approval &&
      !policy->can_confirm) {
    return refuse(arena, verdict.class, MOAT_RULE_APPROVAL,
                  "this is destructive (%s), the owner has set --require-approval, and no person "
                  "can be asked here. Use a client that supports elicitation.",
                  verdict.reason);
  }
  if (policy->can_confirm && !policy->dry_run &&
      (too_many || verdict.class == MOAT_CLASS_DESTRUCTIVE)) {
    verdict.decision = MOAT_CONFIRM;
  }
  return verdict;
}

moat_verdict moat_policy_judge_undo(moat_arena *arena, const moat_policy *policy,
                                    const moat_effects *effects) {
  moat_verdict verdict =
      moat_policy_judge_class(arena, policy, MOAT_CLASS_WRITE, "undo restores rows");
  if (verdict.decision == MOAT_ALLOW && effects->changes_schema && policy->options->no_ddl) {
    return refuse_ddl(arena, verdict.class);
  }
  return judge_changed_tables(arena, policy->scope, verdict, effects);
}
