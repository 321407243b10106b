/* What the grammar's actions call, as it reads one statement. */
#ifndef MOAT_SQL_CLICKHOUSE_READER_H
#define MOAT_SQL_CLICKHOUSE_READER_H

#include "sql/clickhouse/clickhouse.h"
#include "sql/clickhouse/tokens.h"

typedef struct {
  const moat_ch_token *database; /* NULL if unqualified */
  const moat_ch_token *name;
} moat_ch_path;

typedef struct {
  const moat_ch_token *first, *last;
} moat_ch_span;

typedef enum { MOAT_CH_NAME, MOAT_CH_STRING, MOAT_CH_CALL } moat_ch_node_kind;

/* An expression that could name a table or a function. Any other is NULL. */
typedef struct moat_ch_node {
  moat_ch_node_kind kind;
  moat_ch_path path;
  const struct moat_ch_node *argument; /* the first of a call */
  struct moat_ch_node *next;           /* among the aliases of one name */
} moat_ch_node;

typedef struct {
  moat_ch_node *first[3];
  size_t count;
} moat_ch_list;

typedef struct moat_ch_cte moat_ch_cte;

typedef struct {
  moat_facts *facts;
  moat_ch_tree *tree;
  moat_arena *arena;
  const char *sql;
  size_t length;
  const moat_ch_token *first, *at, *last; /* `last` ends the statement, and is no part of it */
  bool stopped;

  GHashTable *functions;          /* the names that are reported already */
  GHashTable *parameters;         /* from each name to its place in the tree, from 1 */
  MOAT_VEC(moat_ch_node) aliases; /* `path` is the alias, and `argument` what it stands for */
  moat_names literal_names;       /* identifiers that stand for their own text */
  moat_ch_cte *newest_cte;
  GHashTable *ctes;
  size_t unions; /* top-level UNION, INTERSECT and EXCEPT so far */
  bool recursive;

  moat_ch_span closing; /* the latest run of FORMAT and SETTINGS clauses */
  MOAT_VEC(moat_ch_span) settings;

  bool explain_runs;
  bool replaces, has_target, refreshes, appends, has_engine;
  bool has_column_ttl;
  bool lists_names; /* an ALTER command has been one that takes more names after a comma */
} moat_ch_reader;

/* grammar/clickhouse.y */
void moat_ch_run_grammar(moat_ch_reader *r);

/* dialect.c */
void moat_ch_syntax_error(moat_ch_reader *r, const moat_ch_token *at);
void moat_ch_too_deep(moat_ch_reader *r);
/* Refuses the statement for the words from `first` to `last`. */
void moat_ch_forbid_words(moat_ch_reader *r, const moat_ch_token *first, const moat_ch_token *last,
                          const char *advice);

/* names.c: tables, aliases and CTEs */
moat_ch_node *moat_ch_node_new(moat_ch_reader *r, moat_ch_node_kind kind,
                               const moat_ch_token *token);
moat_ch_node *moat_ch_qualify(moat_ch_node *node, const moat_ch_token *name);
void moat_ch_append(moat_ch_list *list, moat_ch_node *node);
/* The token's value, or NULL for no token. */
const char *moat_ch_value(moat_ch_reader *r, const moat_ch_token *token);
/* The result is valid until the next reference is added. */
moat_ch_reference *moat_ch_refer(moat_ch_reader *r, moat_ch_form form, moat_action action,
                                 const char *database, const char *table);
moat_ch_reference *moat_ch_name_table(moat_ch_reader *r, moat_action action, moat_ch_path path);
void moat_ch_name_database(moat_ch_reader *r, moat_action action, const moat_ch_token *name);
/* For what could reach any table. `through` may be NULL. */
void moat_ch_name_any_table(moat_ch_reader *r, const char *through);
void moat_ch_name_source(moat_ch_reader *r, moat_ch_path path);
/* The right side of IN. */
void moat_ch_name_set(moat_ch_reader *r, const moat_ch_node *node);
void moat_ch_alias(moat_ch_reader *r, const moat_ch_token *alias, const moat_ch_node *node);
const moat_ch_token *moat_ch_start_cte(moat_ch_reader *r, const moat_ch_node *name,
                                       const moat_ch_token *as);
void moat_ch_define_cte(moat_ch_reader *r, const moat_ch_token *name);
/* Ends the scope of the CTEs inside a bracket that closes. */
void moat_ch_leave(moat_ch_reader *r, const moat_ch_token *bracket);
/* Once the statement is read: follows aliases, and puts the references into the facts. */
void moat_ch_finish_names(moat_ch_reader *r);

/* calls.c: functions, table functions and engines */
moat_ch_node *moat_ch_call(moat_ch_reader *r, const moat_ch_token *name,
                           const moat_ch_list *arguments);
/* A function that is named with no brackets, as after APPLY. */
void moat_ch_call_by_name(moat_ch_reader *r, const moat_ch_node *node);
void moat_ch_table_function(moat_ch_reader *r, moat_ch_path path, const moat_ch_list *arguments);
void moat_ch_engine(moat_ch_reader *r, const moat_ch_token *token, const moat_ch_list *arguments);
void moat_ch_dictionary_clause(moat_ch_reader *r, moat_ch_span clause);

/* clauses.c */
void moat_ch_check_setting(moat_ch_reader *r, const moat_ch_token *name);
void moat_ch_set(moat_ch_reader *r, const moat_ch_token *name, const moat_ch_token *value);
void moat_ch_output_clause(moat_ch_reader *r, const moat_ch_token *first,
                           const moat_ch_token *last);
void moat_ch_finish_output(moat_ch_reader *r);
void moat_ch_parameter_use(moat_ch_reader *r, const moat_ch_token *name, moat_ch_span type);
void moat_ch_explain(moat_ch_reader *r);
void moat_ch_show(moat_ch_reader *r, moat_ch_span words);
void moat_ch_check_values(moat_ch_reader *r, const moat_ch_token *values);
void moat_ch_check_data_format(moat_ch_reader *r, const moat_ch_token *format);

/* changes.c */
void moat_ch_optimize_word(moat_ch_reader *r, const moat_ch_token *word);
void moat_ch_name_new_table(moat_ch_reader *r, moat_ch_path path);
void moat_ch_name_target(moat_ch_reader *r, moat_ch_path path);
void moat_ch_create_word(moat_ch_reader *r, const moat_ch_token *word);
void moat_ch_finish_create(moat_ch_reader *r);
void moat_ch_finish_addition(moat_ch_reader *r);
void moat_ch_statistics_word(moat_ch_reader *r, const moat_ch_token *word);
void moat_ch_alter_command(moat_ch_reader *r, const moat_ch_token *verb);

/* rules.c */
bool moat_ch_setting_is_harmless(const char *name);
bool moat_ch_format_is_plain_data(const char *name);

#endif
