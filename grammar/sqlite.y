// SQLite's dialect, as the union of what versions 3.40 to 3.54 accept. Like SQLite, it leaves a few
// mistakes (an unknown join or table option, ORDER BY before UNION) to be named by the engine.
// sql/sqlite/tree.h describes the nodes.

%name moat_grammar
%token_prefix TOKEN_
%token_type {moat_token}
%default_type {moat_node *}
%extra_context {moat_parser *parser}
%start_symbol input

// The limit on nesting: about 1,000 parentheses or 200 subqueries. Lists take no room here.
%stack_size 1024
%stack_overflow { moat_parser_too_deep(parser); }
%syntax_error { moat_parser_reject(parser); }

%include {
#define NDEBUG
#define YYNOERRORRECOVERY
#define moat_grammar_ENGINEALWAYSONSTACK

#include "sql/sqlite/syntax.h"

#define TEXT(token) moat_parser_text(parser, token)
#define LEAF(kind, start) moat_parser_node(parser, NODE_##kind, start)
#define NAMED(kind, token) moat_parser_named(parser, NODE_##kind, token)
#define OPERATE(left, right) moat_parser_operate(parser, left, right)
#define ADD(parent, child) moat_parser_add(parser, parent, child)
#define ADD_ALL(parent, ...)                              \
  add_all(parser, parent, (moat_node *[]){__VA_ARGS__}, \
          G_N_ELEMENTS(((moat_node *[]){__VA_ARGS__})))
#define WRAP(kind, child) ADD(LEAF(kind, (child)->start), child)
#define STATEMENT(verb, target) as_statement(parser, MOAT_SQLITE_##verb, target)

static moat_node *add_all(moat_parser *parser, moat_node *parent, moat_node **children,
                          size_t count) {
  for (size_t i = 0; i < count; i++) {
    ADD(parent, children[i]);
  }
  return parent;
}

static moat_node *as(moat_node_kind kind, moat_node *node) {
  if (node) {
    node->kind = kind;
  }
  return node;
}

static moat_node *flagged(moat_node *node, unsigned flags) {
  node->flags |= flags;
  return node;
}

static moat_node *labelled(moat_node *node, const char *label) {
  node->label = label;
  return node;
}

static moat_node *starting(moat_parser *parser, uint32_t start, moat_node *node) {
  node->start = start;
  return ADD(node, NULL);
}

static moat_node *as_statement(moat_parser *parser, moat_sqlite_verb verb, moat_node *target) {
  moat_node *statement = target ? target : LEAF(STATEMENT, 0);
  statement->verb = verb;
  return as(NODE_STATEMENT, statement);
}
}

%code {
bool moat_sqlite_is_soft_keyword(int kind) {
  return moat_grammarFallback(kind) == TOKEN_WORD;
}

void moat_sqlite_run_grammar(moat_parser *parser) {
  yyParser engine;
  moat_grammarInit(&engine, parser);
  for (; parser->kind > TOKEN_EOF; moat_parser_advance(parser)) {
    moat_grammar(&engine, parser->kind, parser->token);
    if (parser->failed || parser->tree->root) {
      return;
    }
  }
  // The end of the text serves as the semicolon.
  if (parser->kind == TOKEN_EOF) {
    moat_grammar(&engine, TOKEN_SEMICOLON, parser->token);
  }
  if (!parser->tree->root) {
    moat_parser_reject(parser);
  }
}
}

// ---- Words ----

// Keywords that are names wherever they have no meaning of their own.
%fallback WORD
  ABORT ACTION AFTER ALWAYS ANALYZE ASC ATTACH BEFORE BEGIN BY CASCADE CAST CLOCK COLUMN CONFLICT
  CURRENT DATABASE DEFERRED DESC DETACH DO EACH END EXCLUDE EXCLUSIVE EXPLAIN FAIL FIRST FOLLOWING
  FOR GENERATED GROUPS IF IGNORE IMMEDIATE INITIALLY INSTEAD KEY LAST MATCH MATERIALIZED NO NULLS OF
  OFFSET OTHERS PARTITION PATTERN PLAN PRAGMA PRECEDING QUERY RAISE RANGE RECURSIVE REINDEX RELEASE
  RENAME REPLACE RESTRICT ROLLBACK ROW ROWS SAVEPOINT TEMPORARY TIES TRIGGER UNBOUNDED VACUUM VIEW
  VIRTUAL WITH WITHOUT.
%wildcard ANYTHING.

// A string is a name too, except where it can be a value. Join words and INDEXED are names except
// where they could start a clause.
%token_class identifier WORD|INDEXED|JOIN_WORD.
%token_class plain_name WORD|STRING.
%type name {moat_token}
name(A) ::= identifier(A).
name(A) ::= STRING(A).

qualified(A) ::= name(N).                { A = NAMED(TABLE, N); }
qualified(A) ::= name(D) PERIOD name(N). { A = NAMED(TABLE, N); A->database = TEXT(D); }

names(A) ::= name(N).                { A = ADD(LEAF(NAMES, N.start), NAMED(NAME, N)); }
names(A) ::= names(A) COMMA name(N). { ADD(A, NAMED(NAME, N)); }
maybe_names(A) ::= .                    { A = NULL; }
maybe_names(A) ::= OPEN names(N) CLOSE. { A = N; }

%type alias {const char *}
alias(A) ::= .              { A = NULL; }
alias(A) ::= plain_name(N). { A = TEXT(N); }
alias(A) ::= AS name(N).    { A = TEXT(N); }

// From the loosest to the tightest.
%left OR.
%left AND.
%right NOT.
%left EQUALS DIFFERS IS BETWEEN IN MATCH PATTERN NULL_TEST.
%left COMPARISON.
%right ESCAPE.
%left BITWISE.
%left SIGN.
%left ASTERISK DIVISION.
%left LINK.
%left COLLATE.
%right TILDE.
%nonassoc ON.

// ---- The whole text ----

input ::= whole SEMICOLON.
whole ::= statement(S).         { parser->tree->root = starting(parser, parser->facts->start, S); }
whole ::= explain statement(S). { parser->tree->root = starting(parser, parser->facts->start, S); }
explain ::= EXPLAIN.            { parser->tree->outline.explain = true; }
explain ::= EXPLAIN QUERY PLAN. { parser->tree->outline.explain = true; }

// ---- Expressions ----

constant(A) ::= NUMBER|BLOB|NULL|CLOCK(T). { A = LEAF(LITERAL, T.start); }
constant(A) ::= STRING(T).                 { A = NAMED(LITERAL, T); }

value(A) ::= constant(A).
value(A) ::= PARAMETER(T).           { A = LEAF(LITERAL, T.start); }
value(A) ::= identifier(N).          { A = moat_parser_bare_column(parser, N); }
value(A) ::= name(T) PERIOD name(N). {
  A = starting(parser, T.start, labelled(NAMED(COLUMN, N), TEXT(T)));
}
value(A) ::= name(D) PERIOD name(T) PERIOD name(N). {
  A = starting(parser, D.start, labelled(NAMED(COLUMN, N), TEXT(T)));
  A->database = TEXT(D);
}

// Parentheses around one value, and COLLATE, leave a name a name.
value(A) ::= OPEN(T) values(L) CLOSE. {
  A = starting(parser, T.start, L->first->next ? as(NODE_OPERATION, L) : L->first);
}
value(A) ::= value(A) COLLATE plain_name.    { ADD(A, NULL); }
value(A) ::= OPEN(T) query(Q) CLOSE.         { A = starting(parser, T.start, Q); }
value(A) ::= EXISTS(T) OPEN query(Q) CLOSE.  { A = starting(parser, T.start, Q); }

value(A) ::= SIGN|TILDE(T) value(X). [TILDE] { A = ADD(LEAF(OPERATION, T.start), X); }
value(A) ::= NOT(T) value(X).                { A = ADD(LEAF(OPERATION, T.start), X); }
value(A) ::= value(A) LINK value(X).              { A = OPERATE(A, X); }
value(A) ::= value(A) ASTERISK|DIVISION value(X). { A = OPERATE(A, X); }
value(A) ::= value(A) SIGN value(X).              { A = OPERATE(A, X); }
value(A) ::= value(A) BITWISE value(X).           { A = OPERATE(A, X); }
value(A) ::= value(A) COMPARISON value(X).        { A = OPERATE(A, X); }
value(A) ::= value(A) EQUALS|DIFFERS value(X).    { A = OPERATE(A, X); }
value(A) ::= value(A) AND value(X).               { A = OPERATE(A, X); }
value(A) ::= value(A) OR value(X).                { A = OPERATE(A, X); }
value(A) ::= value(A) NULL_TEST.                  { A = OPERATE(A, NULL); }
value(A) ::= value(A) NOT NULL.                   { A = OPERATE(A, NULL); }

value(A) ::= value(A) IS value(X).                        { A = OPERATE(A, X); }
value(A) ::= value(A) IS NOT value(X).               [IS] { A = OPERATE(A, X); }
value(A) ::= value(A) IS DISTINCT FROM value(X).     [IS] { A = OPERATE(A, X); }
value(A) ::= value(A) IS NOT DISTINCT FROM value(X). [IS] { A = OPERATE(A, X); }

%type resembles {unsigned}
resembles(A) ::= PATTERN.     { A = 0; }
resembles(A) ::= NOT PATTERN. { A = 0; }
resembles(A) ::= MATCH.       { A = FLAG_SEARCHED; }
resembles(A) ::= NOT MATCH.   { A = FLAG_SEARCHED; }
value(A) ::= value(A) resembles(F) value(X). [PATTERN] { A = OPERATE(flagged(A, F), X); }
value(A) ::= value(A) resembles(F) value(X) ESCAPE value(Y). [PATTERN] {
  A = ADD(OPERATE(flagged(A, F), X), Y);
}

within ::= BETWEEN.
within ::= NOT BETWEEN.
value(A) ::= value(A) within value(X) AND value(Y). [BETWEEN] { A = ADD(OPERATE(A, X), Y); }

among ::= IN.
among ::= NOT IN.
value(A) ::= value(A) among members(X). [IN] { A = OPERATE(A, X); }
members(A) ::= OPEN maybe_values(L) CLOSE. { A = L; }
members(A) ::= OPEN query(Q) CLOSE.        { A = Q; }
members(A) ::= qualified(A).
members(A) ::= table_call(A).

value(A) ::= CAST(T) OPEN value(X) AS type CLOSE. { A = ADD(LEAF(OPERATION, T.start), X); }

value(A) ::= CASE(T) maybe_value(X) branches(B) otherwise(E) END. {
  A = ADD_ALL(LEAF(OPERATION, T.start), X, B, E);
}
branches(A) ::= WHEN(T) value(X) THEN value(Y).          { A = ADD_ALL(LEAF(LIST, T.start), X, Y); }
branches(A) ::= branches(A) WHEN value(X) THEN value(Y). { ADD_ALL(A, X, Y); }
otherwise(A) ::= .              { A = NULL; }
otherwise(A) ::= ELSE value(X). { A = X; }

value(A) ::= RAISE(T) OPEN IGNORE CLOSE.                           { A = LEAF(RAISE, T.start); }
value(A) ::= RAISE(T) OPEN ROLLBACK|ABORT|FAIL COMMA value(X) CLOSE. {
  A = ADD(LEAF(RAISE, T.start), X);
}

value(A) ::= call(A) filter(F) over(W). { ADD_ALL(A, F, W); }
call(A) ::= identifier(N) OPEN ASTERISK CLOSE. { A = NAMED(CALL, N); }
call(A) ::= identifier(N) OPEN quantifier maybe_values(L) order(O) CLOSE. {
  A = ADD_ALL(NAMED(CALL, N), as(NODE_ARGUMENTS, L), O);
}
quantifier ::= .
quantifier ::= DISTINCT|ALL.
filter(A) ::= .                                 { A = NULL; }
filter(A) ::= FILTER OPEN WHERE value(X) CLOSE. { A = X; }

maybe_value(A) ::= . { A = NULL; }
maybe_value(A) ::= value(A).
values(A) ::= value(X).                 { A = WRAP(LIST, X); }
values(A) ::= values(A) COMMA value(X). { ADD(A, X); }
maybe_values(A) ::= . { A = NULL; }
maybe_values(A) ::= values(A).

type ::= .
type ::= type_words.
type ::= type_words OPEN signed_number CLOSE.
type ::= type_words OPEN signed_number COMMA signed_number CLOSE.
type_words ::= plain_name.
type_words ::= type_words plain_name.
signed_number ::= NUMBER.
signed_number ::= SIGN NUMBER.

// ---- Windows ----

over(A) ::= .               { A = NULL; }
over(A) ::= OVER name.      { A = NULL; }
over(A) ::= OVER window(W). { A = W; }

windows(A) ::= .                        { A = NULL; }
windows(A) ::= WINDOW named_windows(L). { A = L; }
named_windows(A) ::= name(N) AS window(W).                   { A = ADD(LEAF(WINDOWS, N.start), W); }
named_windows(A) ::= named_windows(A) COMMA name AS window(W). { ADD(A, W); }

window(A) ::= OPEN window_terms(W) CLOSE.      { A = W; }
window(A) ::= OPEN name window_terms(W) CLOSE. { A = W; }
window_terms(A) ::= PARTITION BY values(L) order(O) frame(F). { A = ADD_ALL(L, O, F); }
window_terms(A) ::= ORDER BY sort_keys(L) frame(F).           { A = ADD(L, F); }
window_terms(A) ::= frame(A).

%token_class frame_unit RANGE|ROWS|GROUPS.
frame(A) ::= .                                   { A = NULL; }
frame(A) ::= frame_unit lower_edge(X) exclusion. { A = X; }
frame(A) ::= frame_unit(T) BETWEEN lower_edge(X) AND upper_edge(Y) exclusion. {
  A = ADD_ALL(LEAF(LIST, T.start), X, Y);
}
lower_edge(A) ::= UNBOUNDED PRECEDING. { A = NULL; }
lower_edge(A) ::= edge(A).
upper_edge(A) ::= UNBOUNDED FOLLOWING. { A = NULL; }
upper_edge(A) ::= edge(A).
edge(A) ::= CURRENT ROW.               { A = NULL; }
edge(A) ::= value(A) PRECEDING|FOLLOWING.
exclusion ::= .
exclusion ::= EXCLUDE NO OTHERS.
exclusion ::= EXCLUDE CURRENT ROW.
exclusion ::= EXCLUDE GROUP|TIES.

// ---- Queries ----

statement(A) ::= reading(A).
reading(A) ::= query(Q). { A = ADD(STATEMENT(SELECT, NULL), Q); }

query(A) ::= compound(A).
query(A) ::= with(W) compound(Q). {
  W->next = Q->first;
  Q->first = W;
  A = starting(parser, W->start, Q);
}

with(A) ::= WITH(T) ctes(L).           { A = starting(parser, T.start, L); }
with(A) ::= WITH(T) RECURSIVE ctes(L). { A = starting(parser, T.start, L); }
ctes(A) ::= cte(X).               { A = WRAP(WITH, X); }
ctes(A) ::= ctes(A) COMMA cte(X). { ADD(A, X); }
cte(A) ::= cte_head(A) OPEN query(Q) CLOSE.            { ADD(A, Q); }
cte_head(A) ::= name(N) maybe_names(C) AS materialized. { A = ADD(NAMED(CTE, N), C); }
materialized ::= .
materialized ::= MATERIALIZED.
materialized ::= NOT MATERIALIZED.

compound(A) ::= arm(X).                          { A = WRAP(QUERY, X); }
compound(A) ::= compound(A) set_operator arm(X). { ADD(A, X); }
set_operator ::= INTERSECT|EXCEPT.
set_operator ::= UNION.
set_operator ::= UNION ALL.

arm(A) ::= rows(A).
rows(A) ::= VALUES(T) OPEN values(L) CLOSE.     { A = ADD(LEAF(VALUES, T.start), L); }
rows(A) ::= rows(A) COMMA OPEN values(L) CLOSE. { ADD(A, L); }

arm(A) ::= selection(A) where(W) grouping(G) having(H) windows(N) order(O) limit(L). {
  ADD_ALL(A, W, G, H, N, O, L);
}
selection(A) ::= projection(A) from(F).            { ADD(A, F); }
projection(A) ::= SELECT(T) quantifier results(L). { A = ADD(LEAF(SELECT, T.start), L); }

results(A) ::= result(X).                  { A = WRAP(RESULTS, X); }
results(A) ::= results(A) COMMA result(X). { ADD(A, X); }
result(A) ::= value(X) alias(N).       { A = labelled(WRAP(RESULT, X), N); }
result(A) ::= ASTERISK(T).             { A = LEAF(STAR, T.start); }
result(A) ::= name(T) PERIOD ASTERISK. { A = labelled(LEAF(STAR, T.start), TEXT(T)); }

where(A) ::= .                      { A = NULL; }
where(A) ::= WHERE value(X).        { A = WRAP(WHERE, X); }
grouping(A) ::= .                   { A = NULL; }
grouping(A) ::= GROUP BY values(L). { A = as(NODE_GROUPING, L); }
having(A) ::= .                     { A = NULL; }
having(A) ::= HAVING value(X).      { A = WRAP(GROUPING, X); }

order(A) ::= .                      { A = NULL; }
order(A) ::= ORDER BY sort_keys(L). { A = L; }
sort_keys(A) ::= value(X) direction nulls.                    { A = WRAP(ORDER, X); }
sort_keys(A) ::= sort_keys(A) COMMA value(X) direction nulls. { ADD(A, X); }
direction ::= .
direction ::= ASC|DESC.
nulls ::= .
nulls ::= NULLS FIRST|LAST.

limit(A) ::= .                                     { A = NULL; }
limit(A) ::= LIMIT value(X).                       { A = WRAP(LIMIT, X); }
limit(A) ::= LIMIT value(X) OFFSET|COMMA value(Y). { A = ADD(WRAP(LIMIT, X), Y); }

// ---- Joins ----

from(A) ::= .               { A = NULL; }
from(A) ::= FROM joined(L). { A = L; }

joined(A) ::= relation(T) condition(C). { A = moat_parser_join(parser, NULL, 0, T, C); }
joined(A) ::= joined(A) joiner(F) relation(T) condition(C). {
  A = moat_parser_join(parser, A, F, T, C);
}

%type joiner {unsigned}
joiner(A) ::= COMMA|JOIN.                { A = 0; }
joiner(A) ::= JOIN_WORD(X) JOIN.         { A = moat_parser_join_word(parser, X); }
joiner(A) ::= JOIN_WORD(X) name(Y) JOIN. {
  A = moat_parser_join_word(parser, X) | moat_parser_join_word(parser, Y);
}
joiner(A) ::= JOIN_WORD(X) name(Y) name(Z) JOIN. {
  A = moat_parser_join_word(parser, X) | moat_parser_join_word(parser, Y) |
      moat_parser_join_word(parser, Z);
}

relation(A) ::= qualified(A) alias(N) index_hint(I). { ADD(labelled(A, N), I); }
relation(A) ::= table_call(A) alias(N).              { labelled(A, N); }
relation(A) ::= OPEN query(Q) CLOSE alias(N).        { A = labelled(WRAP(SUBQUERY, Q), N); }
relation(A) ::= OPEN joined(L) CLOSE alias(N).       { A = labelled(L, N); }
table_call(A) ::= qualified(A) OPEN maybe_values(L) CLOSE. { ADD(A, as(NODE_ARGUMENTS, L)); }

index_hint(A) ::= .                   { A = NULL; }
index_hint(A) ::= NOT INDEXED.        { A = NULL; }
index_hint(A) ::= INDEXED BY name(N). { A = NAMED(INDEXED, N); }

// ON after a table belongs to the join, never to an upsert.
condition(A) ::= . [OR]                     { A = NULL; }
condition(A) ::= ON value(X).               { A = WRAP(ON, X); }
condition(A) ::= USING OPEN names(L) CLOSE. { A = as(NODE_USING, L); }

// ---- Changes of rows ----

statement(A) ::= change(A).
statement(A) ::= with(W) change(S). { A = ADD(S, W); }

change(A) ::= insertion(A).
change(A) ::= insert_into(A) DEFAULT VALUES returning(R).  { ADD(A, R); }
change(A) ::= updating(A) returning(R) order(O) limit(L). { ADD_ALL(A, R, O, L); }
change(A) ::= deletion(A) returning(R) order(O) limit(L). { ADD_ALL(A, R, O, L); }

target(A) ::= qualified(A).
target(A) ::= qualified(A) AS name(N). { labelled(A, TEXT(N)); }

returning(A) ::= .                     { A = NULL; }
returning(A) ::= RETURNING results(L). { A = as(NODE_RETURNING, L); }

%type resolution {unsigned}
resolution(A) ::= ROLLBACK|ABORT|FAIL|IGNORE. { A = FLAG_RESOLVES; }
resolution(A) ::= REPLACE.                    { A = FLAG_REPLACE; }
%type or_else {unsigned}
or_else(A) ::= .                 { A = 0; }
or_else(A) ::= OR resolution(F). { A = F; }

%type insert_verb {unsigned}
insert_verb(A) ::= INSERT or_else(F). { A = F; }
insert_verb(A) ::= REPLACE.           { A = FLAG_REPLACE; }
insert_into(A) ::= insert_verb(F) INTO target(T) maybe_names(C). {
  A = ADD(flagged(STATEMENT(INSERT, T), F), C);
}
insertion(A) ::= insert_into(A) query(Q) upserts(U) returning(R). { ADD_ALL(A, Q, U, R); }

// Only the last of the upserts may leave out its key.
upserts(A) ::= . { A = NULL; }
upserts(A) ::= keyed_upserts(A).
upserts(A) ::= last_upsert(X).                  { A = WRAP(UPSERTS, X); }
upserts(A) ::= keyed_upserts(A) last_upsert(X). { ADD(A, X); }
keyed_upserts(A) ::= keyed_upsert(X).                  { A = WRAP(UPSERTS, X); }
keyed_upserts(A) ::= keyed_upserts(A) keyed_upsert(X). { ADD(A, X); }
keyed_upsert(A) ::= ON CONFLICT OPEN sort_keys(K) CLOSE where(W) remedy(X). {
  A = ADD_ALL(X, K, W);
}
last_upsert(A) ::= ON CONFLICT remedy(X). { A = X; }
remedy(A) ::= DO(T) NOTHING.                            { A = LEAF(LIST, T.start); }
remedy(A) ::= DO(T) UPDATE SET assignments(S) where(W). { A = ADD_ALL(LEAF(LIST, T.start), S, W); }

updating(A) ::= UPDATE or_else(F) target(T) index_hint(I) SET assignments(S) from(J) where(W). {
  A = ADD_ALL(flagged(STATEMENT(UPDATE, T), F), I, S, J, W);
}
assignments(A) ::= assignment(X).                      { A = WRAP(SET, X); }
assignments(A) ::= assignments(A) COMMA assignment(X). { ADD(A, X); }
assignment(A) ::= assigned(N) EQUALS value(X).         { A = ADD(WRAP(ASSIGNMENT, N), X); }
assigned(A) ::= name(N).             { A = ADD(LEAF(NAMES, N.start), NAMED(NAME, N)); }
assigned(A) ::= OPEN names(L) CLOSE. { A = L; }

deletion(A) ::= DELETE FROM target(T) index_hint(I) where(W). {
  A = ADD_ALL(STATEMENT(DELETE, T), I, W);
}

// ---- Tables ----

%type create {unsigned}
create(A) ::= CREATE.           { A = 0; }
create(A) ::= CREATE TEMPORARY. { A = FLAG_TEMPORARY; }
new_name(A) ::= qualified(A).
new_name(A) ::= IF NOT EXISTS qualified(N). { A = N; }

statement(A) ::= create(F) TABLE new_name(N) AS query(Q). {
  A = ADD(flagged(STATEMENT(CREATE_TABLE_AS, N), F), Q);
}
statement(A) ::= table_columns(A) CLOSE table_options.
statement(A) ::= table_keys(A) CLOSE table_options.

table_columns(A) ::= create(F) TABLE new_name(N) OPEN definition(X). {
  A = ADD(flagged(STATEMENT(CREATE_TABLE, N), F), X);
}
table_columns(A) ::= table_columns(A) COMMA definition(X). { ADD(A, X); }
// The commas between table constraints are optional.
table_keys(A) ::= table_columns(A) COMMA table_rule(X). { ADD(A, X); }
table_keys(A) ::= table_keys(A) COMMA table_rule(X).    { ADD(A, X); }
table_keys(A) ::= table_keys(A) table_rule(X).          { ADD(A, X); }

table_options ::= .
table_options ::= table_option.
table_options ::= table_options COMMA table_option.
table_option ::= name.
table_option ::= WITHOUT name.

definition(A) ::= name(N) type.                 { A = NAMED(DEFINITION, N); }
definition(A) ::= definition(A) column_rule(X). { ADD(A, X); }

column_rule(A) ::= inert_rule.                  { A = NULL; }
column_rule(A) ::= DEFAULT OPEN value(X) CLOSE. { A = WRAP(CONSTRAINT, X); }
column_rule(A) ::= check(A).
column_rule(A) ::= reference(A).
column_rule(A) ::= UNIQUE(T) on_conflict(F).    { A = flagged(LEAF(CONSTRAINT, T.start), F); }
column_rule(A) ::= PRIMARY(T) KEY direction on_conflict(F) autoincrement. {
  A = flagged(LEAF(CONSTRAINT, T.start), F);
}
column_rule(A) ::= generated OPEN value(X) CLOSE storage. { A = WRAP(GENERATED, X); }
generated ::= AS.
generated ::= GENERATED ALWAYS AS.
storage ::= . [OR]
storage ::= WORD.

inert_rule ::= CONSTRAINT name.
inert_rule ::= COLLATE plain_name.
inert_rule ::= NULL on_conflict.
inert_rule ::= NOT NULL on_conflict.
inert_rule ::= DEFAULT WORD|INDEXED.
inert_rule ::= DEFAULT constant.
inert_rule ::= DEFAULT SIGN constant.
inert_rule ::= deferral.

table_rule(A) ::= CONSTRAINT name. { A = NULL; }
table_rule(A) ::= check(A) on_conflict.
table_rule(A) ::= UNIQUE OPEN sort_keys(K) CLOSE on_conflict(F). {
  A = flagged(WRAP(CONSTRAINT, K), F);
}
table_rule(A) ::= PRIMARY KEY OPEN sort_keys(K) autoincrement CLOSE on_conflict(F). {
  A = flagged(WRAP(CONSTRAINT, K), F);
}
table_rule(A) ::= foreign_key(A).
table_rule(A) ::= foreign_key(A) deferral.
foreign_key(A) ::= FOREIGN KEY OPEN names CLOSE reference(R). { A = R; }

check(A) ::= CHECK OPEN value(X) CLOSE. { A = WRAP(CONSTRAINT, X); }
autoincrement ::= .
autoincrement ::= AUTOINCREMENT.
%type on_conflict {unsigned}
on_conflict(A) ::= .                          { A = 0; }
on_conflict(A) ::= ON CONFLICT resolution(F). { A = F; }

reference(A) ::= REFERENCES name(T) maybe_names(C). { A = ADD(NAMED(REFERENCES, T), C); }
reference(A) ::= reference(A) MATCH name.
reference(A) ::= reference(A) ON INSERT|UPDATE|DELETE reaction.
reaction ::= SET NULL|DEFAULT.
reaction ::= CASCADE|RESTRICT.
reaction ::= NO ACTION.
deferral ::= DEFERRABLE initially.
deferral ::= NOT DEFERRABLE initially.
initially ::= .
initially ::= INITIALLY DEFERRED|IMMEDIATE.

altered(A) ::= ALTER TABLE qualified(T). { A = T; }
column_name(A) ::= name(A).
column_name(A) ::= COLUMN name(N). { A = N; }
%type column_name {moat_token}

statement(A) ::= altered(T) RENAME TO name(N). { A = labelled(STATEMENT(RENAME_TABLE, T), TEXT(N)); }
statement(A) ::= altered(T) RENAME column_name(C) TO name(N). {
  A = ADD(labelled(STATEMENT(RENAME_COLUMN, T), TEXT(C)), NAMED(NAME, N));
}
statement(A) ::= altered(T) DROP column_name(C). {
  A = labelled(STATEMENT(DROP_COLUMN, T), TEXT(C));
}
statement(A) ::= altered(T) ADD added_column(X). {
  A = ADD(labelled(STATEMENT(ADD_COLUMN, T), X->name), X);
}
added_column(A) ::= definition(A).
added_column(A) ::= COLUMN definition(X). { A = X; }

statement(A) ::= altered(T) ADD added_check(X) on_conflict. {
  A = ADD(STATEMENT(ALTER_CONSTRAINT, T), X);
}
added_check(A) ::= check(A).
added_check(A) ::= CONSTRAINT name check(X). { A = X; }
statement(A) ::= altered(T) ALTER column_name(C) SET NOT NULL on_conflict. {
  A = labelled(STATEMENT(ALTER_CONSTRAINT, T), TEXT(C));
}
statement(A) ::= altered(T) ALTER column_name(C) DROP NOT NULL. {
  A = flagged(labelled(STATEMENT(ALTER_CONSTRAINT, T), TEXT(C)), FLAG_REMOVES);
}
statement(A) ::= altered(T) DROP CONSTRAINT name. {
  A = flagged(STATEMENT(ALTER_CONSTRAINT, T), FLAG_REMOVES);
}

// ---- Virtual tables ----

statement(A) ::= CREATE VIRTUAL TABLE new_name(N) USING module(M). {
  A = ADD(STATEMENT(CREATE_VIRTUAL_TABLE, N), M);
}
module(A) ::= name(N). { A = NAMED(MODULE, N); }
module(A) ::= module_call(A) CLOSE.
module_call(A) ::= name(N) OPEN argument(X).         { A = ADD(NAMED(MODULE, N), X); }
module_call(A) ::= module_call(A) COMMA argument(X). { ADD(A, X); }

// An argument is any tokens at all, semicolons included, with its parentheses balanced.
argument(A) ::= .                     { A = NULL; }
argument(A) ::= argument(A) piece(T). { A = A ? ADD(A, NULL) : LEAF(WORDS, T.start); }
%type piece {moat_token}
piece(A) ::= ANYTHING(A).
piece(A) ::= OPEN(A) pieces CLOSE.
pieces ::= .
pieces ::= pieces piece.

// ---- Indexes, views and triggers ----

statement(A) ::= create_index new_name(N) ON name(T) OPEN sort_keys(K) CLOSE where(W). {
  A = ADD_ALL(STATEMENT(CREATE_INDEX, N), NAMED(TABLE, T), K, W);
}
create_index ::= CREATE INDEX.
create_index ::= CREATE UNIQUE INDEX.

statement(A) ::= create(F) VIEW new_name(N) maybe_names(C) AS query(Q). {
  A = ADD_ALL(flagged(STATEMENT(CREATE_VIEW, N), F), C, Q);
}

statement(A) ::= trigger_head(A) BEGIN steps(S) END. { ADD(A, S); }
trigger_head(A) ::= create(F) TRIGGER new_name(N) moment event(C) ON qualified(T) each_row when(W). {
  A = ADD_ALL(flagged(STATEMENT(CREATE_TRIGGER, N), F), T, C, W);
}
moment ::= .
moment ::= BEFORE|AFTER.
moment ::= INSTEAD OF.
event(A) ::= INSERT|DELETE.      { A = NULL; }
event(A) ::= UPDATE.             { A = NULL; }
event(A) ::= UPDATE OF names(L). { A = L; }
each_row ::= .
each_row ::= FOR EACH ROW.
when(A) ::= .              { A = NULL; }
when(A) ::= WHEN value(X). { A = WRAP(WHERE, X); }

steps(A) ::= step(X) SEMICOLON.          { A = WRAP(STEPS, X); }
steps(A) ::= steps(A) step(X) SEMICOLON. { ADD(A, X); }
step(A) ::= reading(A).
step(A) ::= insertion(A).
step(A) ::= updating(A).
step(A) ::= deletion(A).

old_name(A) ::= qualified(A).
old_name(A) ::= IF EXISTS qualified(N). { A = N; }
statement(A) ::= DROP TABLE old_name(N).   { A = STATEMENT(DROP_TABLE, N); }
statement(A) ::= DROP INDEX old_name(N).   { A = STATEMENT(DROP_INDEX, N); }
statement(A) ::= DROP VIEW old_name(N).    { A = STATEMENT(DROP_VIEW, N); }
statement(A) ::= DROP TRIGGER old_name(N). { A = STATEMENT(DROP_TRIGGER, N); }

// ---- Housekeeping ----

maybe_qualified(A) ::= . { A = NULL; }
maybe_qualified(A) ::= qualified(A).
statement(A) ::= ANALYZE maybe_qualified(N). { A = STATEMENT(ANALYZE, N); }
statement(A) ::= REINDEX maybe_qualified(N). { A = STATEMENT(REINDEX, N); }

statement(A) ::= PRAGMA qualified(N).                       { A = STATEMENT(PRAGMA, N); }
statement(A) ::= PRAGMA qualified(N) EQUALS setting(X).     { A = ADD(STATEMENT(PRAGMA, N), X); }
statement(A) ::= PRAGMA qualified(N) OPEN setting(X) CLOSE. { A = ADD(STATEMENT(PRAGMA, N), X); }
setting(A) ::= name(T).                      { A = NAMED(LITERAL, T); }
setting(A) ::= NUMBER|ON|DELETE|DEFAULT(T).  { A = NAMED(LITERAL, T); }
setting(A) ::= SIGN(T) NUMBER.               { A = LEAF(LITERAL, T.start); }

statement(A) ::= attachment.  { A = LEAF(ATTACH, 0); }
statement(A) ::= vacuum.      { A = LEAF(VACUUM, 0); }
statement(A) ::= transaction. { A = LEAF(TRANSACTION, 0); }

attachment ::= ATTACH database_word value AS value.
attachment ::= ATTACH database_word value AS value KEY value.
attachment ::= DETACH database_word value.
database_word ::= .
database_word ::= DATABASE.

vacuum ::= VACUUM maybe_name.
vacuum ::= VACUUM maybe_name INTO value.
maybe_name ::= .
maybe_name ::= name.

transaction ::= BEGIN transaction_word.
transaction ::= BEGIN DEFERRED|IMMEDIATE|EXCLUSIVE transaction_word.
transaction ::= COMMIT|END transaction_word.
transaction ::= ROLLBACK transaction_word.
transaction ::= ROLLBACK transaction_word TO savepoint.
transaction ::= SAVEPOINT name.
transaction ::= RELEASE savepoint.
transaction_word ::= .
transaction_word ::= TRANSACTION maybe_name.
savepoint ::= name.
savepoint ::= SAVEPOINT name.
