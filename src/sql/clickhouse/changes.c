/* The words of CREATE, ALTER and OPTIMIZE that decide their class. */
#include "sql/clickhouse/reader.h"

static const char schedule_words[] =
    "EVERY AFTER RANDOMIZE* SECOND* MINUTE* HOUR* DAY* WEEK* MONTH* YEAR*";

static void destroy(moat_ch_reader *r, const char *why) {
  moat_facts_raise(r->facts, MOAT_CLASS_DESTRUCTIVE, why);
}

void moat_ch_optimize_word(moat_ch_reader *r, const moat_ch_token *word) {
  if (moat_ch_token_in(word, "DEDUPLICATE CLEANUP")) {
    destroy(r, "OPTIMIZE with DEDUPLICATE or CLEANUP removes rows");
  } else if (!moat_ch_token_in(word, "FORCE")) {
    moat_ch_syntax_error(r, word);
  }
}

void moat_ch_name_new_table(moat_ch_reader *r, moat_ch_path path) {
  moat_ch_name_table(r, MOAT_ACTION_CREATE, path);
  if (r->replaces) {
    moat_ch_name_table(r, MOAT_ACTION_DROP, path);
  }
  r->tree->keeps_parameters = moat_ch_token_in(r->first + 1 + r->replaces, "VIEW");
}

void moat_ch_name_target(moat_ch_reader *r, moat_ch_path path) {
  r->has_target = true;
  moat_ch_name_table(r, MOAT_ACTION_INSERT, path);
}

void moat_ch_create_word(moat_ch_reader *r, const moat_ch_token *word) {
  if (moat_ch_token_in(word, "REFRESH")) {
    r->refreshes = true;
  } else if (moat_ch_token_in(word, "APPEND")) {
    r->appends = true;
  } else if (moat_ch_token_in(word, "DEFINER NONE")) {
    moat_ch_forbid_words(r, word, word, "It would run under other rights. Leave it out.");
  } else if (!moat_ch_token_in(word, "POPULATE EMPTY CLONE SQL SECURITY INVOKER") &&
             !(r->refreshes && moat_ch_token_in(word, schedule_words))) {
    moat_ch_syntax_error(r, word);
  }
}

void moat_ch_finish_create(moat_ch_reader *r) {
  if (r->refreshes && r->has_target && !r->appends) {
    destroy(r, "each refresh replaces the rows of the target table");
  }
  MOAT_EACH (reference, r->tree->references) {
    reference->is_model &= !r->has_engine;
  }
}

void moat_ch_finish_addition(moat_ch_reader *r) {
  r->facts->changes_schema = true;
  moat_facts_raise(r->facts, MOAT_CLASS_WRITE, "ALTER … ADD adds to a table");
  if (r->has_column_ttl) {
    destroy(r, "a TTL removes values as they age");
  }
}

void moat_ch_statistics_word(moat_ch_reader *r, const moat_ch_token *word) {
  r->lists_names = moat_ch_token_in(word, "STATISTICS");
  if (!r->lists_names) {
    moat_ch_forbid_words(r, word - 1, word, "Ask the owner to do it.");
  }
}

void moat_ch_alter_command(moat_ch_reader *r, const moat_ch_token *verb) {
  const moat_ch_token *object = verb + 1;
  r->facts->changes_schema |= !moat_ch_token_in(object, "PARTITION PART");
  if (moat_ch_token_in(verb, "COMMENT") ||
      (moat_ch_token_in(verb, "MATERIALIZE") &&
       moat_ch_token_in(object, "INDEX PROJECTION STATISTICS"))) {
    moat_facts_raise(r->facts, MOAT_CLASS_WRITE, "ALTER adds to a table");
  } else if (moat_ch_token_in(verb, "DROP CLEAR RENAME REMOVE RESET MATERIALIZE APPLY REWRITE "
                                    "DETACH ATTACH REPLACE MOVE FREEZE UNFREEZE FORGET")) {
    destroy(r, "ALTER removes, moves or rewrites part of a table");
  } else if (moat_ch_token_in(verb, "FETCH")) {
    moat_ch_forbid_words(r, verb, verb, "It reaches outside the server.");
  } else if (!r->lists_names) {
    moat_ch_syntax_error(r, verb);
  }
  r->lists_names |= moat_ch_token_in(object, "STATISTICS SETTING");
}
