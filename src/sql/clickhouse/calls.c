/* Functions, table functions and engines, and the tables that their arguments name. */
#include "base/text.h"
#include "sql/clickhouse/reader.h"

#include <clickhouse.h>
#include <string.h>

static const char set_functions[] =
    "in notIn nullIn notNullIn globalIn globalNotIn globalNullIn globalNotNullIn *IgnoreSet";
static const char lookup_functions[] = "dictGet* dictHas dictIsIn joinGet* naiveBayesClassifier*";
/* Their first argument can be a function's bare name. */
static const char higher_order_functions[] =
    "arrayMap arrayFilter arrayExists arrayAll arrayCount arrayFirst* arrayLast* arrayFold "
    "arraySum arrayMin arrayMax arrayAvg arrayProduct arrayCumSum* arrayCompact arrayDifference "
    "arrayTopK arrayBottomK arraySplit arrayReverseSplit *Fill *Sort mapApply mapFilter mapExists "
    "mapAll";
static const char generators[] = "numbers numbers_mt zeros zeros_mt primes generateSeries "
                                 "generate_series view SQLStandardValues viewIfPermitted";
static const char table_readers[] = "loop mergeTreeIndex mergeTreeProjection mergeTreeTextIndex "
                                    "mergeTreeAnalyzeIndexes";
static const moat_ch_list no_arguments;

static bool is(const moat_ch_node *node, moat_ch_node_kind kind) {
  return node && node->kind == kind;
}

static void report(moat_ch_reader *r, const char *name, bool forbidden) {
  if (!r->functions) {
    r->functions = moat_text_table(r->arena);
  }
  if (g_hash_table_add(r->functions, (char *)name) || (forbidden && !r->facts->rule)) {
    moat_facts_call(r->facts, name, forbidden ? MOAT_FUNCTION_FORBIDDEN : MOAT_FUNCTION_SAFE);
  }
}

static void refuse_computed(moat_ch_reader *r, const char *function) {
  moat_ch_name_any_table(r, function);
  moat_facts_forbid(r->facts, MOAT_RULE_UNKNOWN,
                    "it cannot be told what the arguments of %s reach. Write them as plain "
                    "strings, with no expression inside.",
                    moat_text_shown(r->arena, function));
}

/* The text of an argument that is a string, or an identifier that stands for one; else NULL. */
static const char *literal(moat_ch_reader *r, const moat_ch_node *node) {
  if (!node || node->kind == MOAT_CH_CALL || node->path.database) {
    return NULL;
  }
  const char *text = moat_ch_value(r, node->path.name);
  if (node->kind == MOAT_CH_NAME) {
    *MOAT_PUSH(r->arena, r->literal_names) = text;
  }
  return text;
}

/* The same for a database, where the current one is NULL. */
static bool read_database(moat_ch_reader *r, const moat_ch_node *node, const char **database) {
  const char *text = literal(r, node);
  *database = text && *text ? text : NULL;
  return text || (is(node, MOAT_CH_CALL) &&
                  moat_ch_token_in(node->path.name, "currentDatabase current_database database"));
}

/* A table as two arguments. */
static bool refer_to_pair(moat_ch_reader *r, const char *through, moat_action action,
                          moat_ch_node *const *pair) {
  const char *database = NULL;
  const char *table = read_database(r, pair[0], &database) ? literal(r, pair[1]) : NULL;
  if (table) {
    moat_ch_refer(r, MOAT_CH_TABLE, action, database, table)->access.through = through;
  }
  return table;
}

/* A table as one argument: db.t or 'db.t'. Some functions parse such a string as SQL. */
static bool refer_to_one(moat_ch_reader *r, const char *through, moat_ch_form form,
                         const moat_ch_node *node) {
  if (is(node, MOAT_CH_NAME) && node->path.database) {
    moat_ch_name_table(r, MOAT_ACTION_READ, node->path)->access.through = through;
    return true;
  }
  const char *text = literal(r, node);
  const char *dot = text ? strchr(text, '.') : NULL;
  if (!text || strpbrk(text, "`\"#/ \t\r\n\f\v") || strstr(text, "--") || !g_str_is_ascii(text) ||
      dot != strrchr(text, '.')) {
    return false;
  }
  const char *database = dot ? moat_arena_copy(r->arena, text, (size_t)(dot - text)) : NULL;
  moat_ch_refer(r, form, MOAT_ACTION_READ, database, dot ? dot + 1 : text)->access.through =
      through;
  return true;
}

/* merge([database,] pattern), and the Merge engine. */
static bool refer_to_pattern(moat_ch_reader *r, const char *through, const moat_ch_list *list) {
  const moat_ch_node *home = list->count == 2 ? list->first[0] : NULL;
  bool by_pattern = is(home, MOAT_CH_CALL) && moat_ch_token_in(home->path.name, "REGEXP");
  const char *database = by_pattern ? literal(r, home->argument) : NULL;
  const char *pattern = literal(r, list->first[list->count == 2]);
  if (!pattern || list->count > 2 ||
      (list->count == 2 && !(by_pattern ? database != NULL : read_database(r, home, &database)))) {
    return false;
  }
  moat_ch_reference *reference =
      moat_ch_refer(r, MOAT_CH_PATTERN, MOAT_ACTION_READ, database, pattern);
  reference->database_is_pattern = by_pattern;
  reference->access.through = through;
  return true;
}

/* Whether the function is one that reads the tables which its arguments name. */
static bool read_tables(moat_ch_reader *r, const char *name, const moat_ch_list *list) {
  bool known = false;
  if (moat_ch_listed("merge", name)) {
    known = refer_to_pattern(r, name, list);
  } else if (moat_ch_listed("dictionary", name)) {
    known = refer_to_one(r, name, MOAT_CH_LOOKUP, list->first[0]);
  } else if (moat_ch_listed(table_readers, name)) {
    known = list->count == 1 ? refer_to_one(r, name, MOAT_CH_TABLE, list->first[0])
                             : refer_to_pair(r, name, MOAT_ACTION_READ, list->first);
  } else {
    return false;
  }
  if (!known) {
    refuse_computed(r, name);
  }
  return true;
}

static void look_up(moat_ch_reader *r, const char *name, const moat_ch_node *argument) {
  /* An identifier may be a constant column that holds any name. */
  if (is(argument, MOAT_CH_NAME)) {
    moat_ch_name_set(r, argument);
  }
  if (!is(argument, MOAT_CH_STRING) || !refer_to_one(r, name, MOAT_CH_LOOKUP, argument)) {
    moat_ch_name_any_table(
        r, moat_arena_printf(r->arena, "%s with a name that is not a plain string", name));
  }
}

static void judge_call(moat_ch_reader *r, const char *name, const moat_ch_list *list) {
  bool asks_a_host = moat_ch_listed("hasColumnInTable", name) && list->count > 3;
  report(r, name, asks_a_host || moat_ch_function_is_forbidden(name));
  *MOAT_PUSH(r->arena, r->tree->calls) = name;
  if (moat_ch_listed(lookup_functions, name)) {
    look_up(r, name, list->first[0]);
  } else if (moat_ch_listed(set_functions, name)) {
    moat_ch_name_set(r, list->first[list->count > 1]);
  } else if (moat_ch_listed("hasColumnInTable", name)) {
    if (!is(list->first[1], MOAT_CH_STRING) || is(list->first[0], MOAT_CH_NAME) ||
        !refer_to_pair(r, name, MOAT_ACTION_DESCRIBE, list->first)) {
      moat_ch_name_any_table(r, name);
    }
  } else if (list->count > 1 && is(list->first[0], MOAT_CH_NAME) &&
             moat_ch_listed(higher_order_functions, name)) {
    moat_ch_call_by_name(r, list->first[0]);
  } else {
    read_tables(r, name, list);
  }
}

moat_ch_node *moat_ch_call(moat_ch_reader *r, const moat_ch_token *name,
                           const moat_ch_list *arguments) {
  /* GLOBAL IN (a, b) can be taken for a call. */
  judge_call(r, name->type == CH_IN ? "in" : moat_ch_value(r, name), arguments);
  moat_ch_node *node = MOAT_NEW(r->arena, moat_ch_node);
  *node = (moat_ch_node){MOAT_CH_CALL, {NULL, name}, arguments->first[0]};
  return node;
}

void moat_ch_call_by_name(moat_ch_reader *r, const moat_ch_node *node) {
  if (!is(node, MOAT_CH_NAME)) {
    return;
  }
  const char *name = moat_ch_value(r, node->path.name);
  judge_call(r, name, &no_arguments);
  /* In the body of a function it may be a parameter, for which a caller can give any name. */
  if (r->first[1 + r->replaces].type == CH_FUNCTION) {
    moat_facts_forbid(r->facts, MOAT_RULE_UNKNOWN, "%s could be any function. Write a lambda.",
                      moat_text_shown(r->arena, name));
  }
}

/* A structure such as 'a Int8, b String' can give its columns expressions. */
static bool is_plain_structure(moat_ch_reader *r, const moat_ch_node *node) {
  if (!is(node, MOAT_CH_STRING)) {
    return false;
  }
  moat_arena *scratch = moat_arena_new();
  moat_ch_token *last = NULL;
  const moat_ch_token *at = moat_ch_tokenize(scratch, moat_ch_value(r, node->path.name), &last);
  while (at < last && !moat_ch_token_in(at, "DEFAULT ALIAS MATERIALIZED EPHEMERAL TTL")) {
    at++;
  }
  bool plain = at == last && (last->type == MOAT_CH_END || !strchr(last->text, '('));
  moat_arena_free(scratch);
  return plain;
}

/* Rows in the format Values can hold expressions too, but those take words. */
static bool are_plain_rows(moat_ch_reader *r, const moat_ch_node *node) {
  const char *at = is(node, MOAT_CH_STRING) ? moat_ch_value(r, node->path.name) : "?";
  for (int type = MOAT_CH_SPACE; type != MOAT_CH_END;) {
    const char *start = at;
    type = moat_ch_scan(&at, type);
    if (type == MOAT_CH_BAD || type == CH_ID || type == CH_QUOTED || type == CH_OPERATOR ||
        (type == CH_STRING && *start != '\'') ||
        (type == MOAT_CH_SPACE && !g_ascii_isspace(*start))) {
      return false;
    }
  }
  return true;
}

/* Whether the function is one that makes rows from its arguments alone. */
static bool make_rows(moat_ch_reader *r, const char *name, const moat_ch_list *list) {
  const moat_ch_node *first = list->first[0];
  bool plain = true;
  if (moat_ch_listed("values", name)) {
    plain = list->count < 2 || !is(first, MOAT_CH_STRING) || is_plain_structure(r, first);
  } else if (moat_ch_listed("null generateRandom", name)) {
    plain = list->count == 0 || is_plain_structure(r, first);
  } else if (moat_ch_listed("format", name)) {
    const char *format = literal(r, first);
    plain =
        format && list->count <= 3 &&
        (moat_ch_format_is_plain_data(format) ||
         (moat_ch_listed("Values", format) && are_plain_rows(r, list->first[list->count - 1]))) &&
        (list->count < 3 || is_plain_structure(r, list->first[1]));
  } else if (!moat_ch_listed(generators, name)) {
    return false;
  }
  if (!plain) {
    refuse_computed(r, name);
  }
  return true;
}

/* What an owner's table on remote() or Distributed shows goes by the same names here. */
static void refer_to_remote(moat_ch_reader *r, const char *name, const moat_ch_list *list) {
  if (!moat_ch_listed("remote remoteSecure cluster clusterAllReplicas Distributed", name)) {
    return;
  }
  r->tree->is_distributed = true;
  const moat_ch_node *second = list->first[1];
  bool qualified = (is(second, MOAT_CH_NAME) && second->path.database) ||
                   (is(second, MOAT_CH_STRING) && strchr(moat_ch_value(r, second->path.name), '.'));
  if (!(qualified || list->count == 2
            ? refer_to_one(r, name, MOAT_CH_TABLE, second)
            : refer_to_pair(r, name, MOAT_ACTION_READ, list->first + 1))) {
    moat_ch_name_any_table(r, name);
  }
}

void moat_ch_table_function(moat_ch_reader *r, moat_ch_path path, const moat_ch_list *arguments) {
  const char *name = moat_ch_value(r, path.name);
  bool forbidden = moat_ch_function_is_forbidden(name);
  if (!path.database && (make_rows(r, name, arguments) || read_tables(r, name, arguments))) {
    report(r, name, false);
  } else if (strchr(name, '.')) {
    refuse_computed(r, name); /* the server splits even a quoted name */
  } else if (path.database || (!forbidden && path.name[3].type == CH_EQ)) {
    moat_ch_name_table(r, MOAT_ACTION_READ, path); /* a view with parameters */
  } else {
    if (!forbidden) {
      moat_facts_forbid(r->facts, MOAT_RULE_FUNCTION,
                        "the table function %s is not known to stay inside the database, so no "
                        "mode allows it. Read a table instead.",
                        moat_text_shown(r->arena, name));
      moat_ch_name_any_table(r, name);
    }
    report(r, name, true);
    refer_to_remote(r, name, arguments);
  }
}

/* Two tables with one Keeper path share their rows. */
static bool shares_a_path(moat_ch_reader *r, const char *engine, const moat_ch_node *path) {
  return moat_ch_listed("Replicated* Shared*", engine) && path && path->kind != MOAT_CH_NAME &&
         !(is(path, MOAT_CH_STRING) && strstr(moat_ch_value(r, path->path.name), "{uuid}"));
}

void moat_ch_engine(moat_ch_reader *r, const moat_ch_token *token, const moat_ch_list *arguments) {
  const char *name = moat_ch_value(r, token);
  r->has_engine = true;
  if (!moat_ch_engine_is_local(name)) {
    moat_facts_forbid(r->facts, MOAT_RULE_FUNCTION,
                      "the engine %s reaches outside the server, so no mode allows it. Use "
                      "MergeTree, or ask the owner to make the table.",
                      moat_text_shown(r->arena, name));
    refer_to_remote(r, name, arguments);
  } else if (shares_a_path(r, name, arguments->first[0])) {
    moat_facts_forbid(r->facts, MOAT_RULE_FUNCTION,
                      "a Keeper path can join a new table to the data of another. Leave out the "
                      "path and the replica, or put {uuid} in the path.");
  } else if (moat_ch_listed("Buffer Alias", name)) {
    if (arguments->count == 1 ? refer_to_one(r, name, MOAT_CH_TABLE, arguments->first[0])
                              : refer_to_pair(r, name, MOAT_ACTION_READ, arguments->first)) {
      /* What is put into the new table, also by its AS SELECT, goes there. */
      r->tree->references.items[r->tree->references.count - 1].access.action = MOAT_ACTION_INSERT;
    } else {
      refuse_computed(r, name);
    }
  } else {
    read_tables(r, name, arguments);
  }
}

/* SOURCE(CLICKHOUSE(DB 'd' TABLE 't')), from its first key. */
static bool read_dictionary_source(moat_ch_reader *r, const moat_ch_token *at,
                                   const moat_ch_token *end) {
  moat_ch_node nodes[2] = {0};
  bool plain = true;
  for (; at + 1 < end; at += 2) {
    bool is_table = moat_ch_token_in(at, "TABLE");
    if (at[2].type == CH_LP || moat_ch_token_in(at, "QUERY WHERE INVALIDATE_QUERY NAME")) {
      moat_ch_name_any_table(r, NULL);
      return false;
    }
    if (is_table || moat_ch_token_in(at, "DB DATABASE")) {
      nodes[is_table] = (moat_ch_node){MOAT_CH_STRING, {NULL, at + 1}};
    } else {
      plain = false;
    }
  }
  moat_ch_node *pair[] = {&nodes[0], &nodes[1]};
  return nodes[1].path.name &&
         (nodes[0].path.name ? refer_to_pair(r, NULL, MOAT_ACTION_READ, pair)
                             : refer_to_one(r, NULL, MOAT_CH_TABLE, pair[1])) &&
         plain;
}

void moat_ch_dictionary_clause(moat_ch_reader *r, moat_ch_span clause) {
  const moat_ch_token *kind = clause.first + 2;
  bool local = true;
  if (moat_ch_token_in(clause.first, "SOURCE") && !moat_ch_token_in(kind, "NULL")) {
    local = moat_ch_token_in(kind, "CLICKHOUSE") &&
            read_dictionary_source(r, kind + 2, clause.last - 1);
  }
  /* The server evaluates calls among the values, and an SSD layout writes a file. */
  for (const moat_ch_token *at = kind; at < clause.last; at++) {
    local &= !(at->type == CH_LP && at != kind + 1) && !moat_ch_token_in(at, "*SSD_CACHE");
  }
  if (!local) {
    moat_facts_forbid(r->facts, MOAT_RULE_FUNCTION,
                      "this dictionary can reach outside the server, so no mode allows it. Use "
                      "SOURCE(CLICKHOUSE(DB 'name' TABLE 'name')) and a layout in memory.");
  }
}
