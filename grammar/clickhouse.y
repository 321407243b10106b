// The shapes of ClickHouse's statements. It finds every table, function and setting; it builds no
// tree, gives operators no precedence, and leaves the finer points of syntax to the server.

%name moat_ch_lemon
%token_prefix CH_
%token_type {const moat_ch_token *}
%extra_context {moat_ch_reader *r}
%stack_size 1500

%include {
#include "sql/clickhouse/reader.h"

#define moat_ch_lemon_ENGINEALWAYSONSTACK
#define YYNOERRORRECOVERY 1
#define NDEBUG 1
#define ACCESS(action, path) moat_ch_name_table(r, MOAT_ACTION_##action, path)
#define DATABASE(action, name) moat_ch_name_database(r, MOAT_ACTION_##action, name)
#define WRITE(why) moat_facts_raise(r->facts, MOAT_CLASS_WRITE, why)
#define DESTROY(why) moat_facts_raise(r->facts, MOAT_CLASS_DESTRUCTIVE, why)
#define NO_ITEMS ((moat_ch_list){0})
}

%code {
void moat_ch_run_grammar(moat_ch_reader *r) {
  yyParser parser;
  moat_ch_lemonInit(&parser, r);
  for (r->at = r->first; !r->stopped; r->at++) {
    bool last = r->at == r->last;
    if (!last && r->at->type <= MOAT_CH_END) {
      moat_ch_syntax_error(r, r->at);
    } else {
      moat_ch_lemon(&parser, last ? 0 : r->at->type, r->at);
    }
    r->stopped |= last;
  }
  moat_ch_lemonFinalize(&parser);
}
}

%syntax_error { moat_ch_syntax_error(r, r->at); }
%stack_overflow { moat_ch_too_deep(r); }

// ClickHouse reserves no word. A keyword that has no meaning where it stands becomes an ID, or a
// WORD if it can follow an expression, since a WORD is never taken for an alias that lacks AS.
%fallback ID ADD ALTER ATTACH COLUMN CONSTRAINT CREATE DATABASE DEFAULT DELETE DESCRIBE DETACH
  DICTIONARY DROP EXCHANGE EXISTS FUNCTION INDEX INSERT MATERIALIZED MODIFY OPTIMIZE PARTITION
  PROJECTION QUERY RECOMPRESS RENAME SET SETTING SHOW TABLE TABLES TRUNCATE TTL UNDROP UNIQUE UNIT
  UPDATE VALUES VIEW.
%fallback WORD ALL AND APPLY BETWEEN BY CLOSING COLLATE DESC DIRECTION DISTINCT ELSE END ENGINE
  FETCH FINAL FRAME HAVING INTERPOLATE IS JOIN_KIND LIKE LIMIT NOT OFFSET ON ONLY OVER PREWHERE
  QUALIFY REPLACE SAMPLE STEP THEN TO USING WHEN WHERE WINDOW WORD_OPERATOR.

// Only to say that a rule marked SHORT gives way to a longer one, as in the server's parser.
%nonassoc SHORT.
%right ID QUOTED WORD NOT_NULL COMMA DOT LP RP COLON OFFSET SETTINGS TO.

input ::= statement output.

output ::= .
output ::= output settings.
output ::= output FORMAT(F) name(N). { moat_ch_output_clause(r, F, N); }

statement ::= read. { moat_facts_raise(r->facts, MOAT_CLASS_READ, "it only reads"); }
statement ::= change.
statement ::= explain read.   { moat_ch_explain(r); }
statement ::= explain change. { moat_ch_explain(r); }

//////////////////////////////// Names and types

%type name {const moat_ch_token *}
name(A) ::= ID(A). [SHORT]
name(A) ::= QUOTED|WORD(A). [SHORT]

%type path {moat_ch_path}
path(A) ::= name(N). [SHORT]      { A = (moat_ch_path){NULL, N}; }
path(A) ::= name(D) DOT name(N). { A = (moat_ch_path){D, N}; }

// The server evaluates nothing inside a type.
%type type {moat_ch_span}
type(A) ::= name(N). [SHORT]            { A = (moat_ch_span){N, N}; }
type(A) ::= name(N) LP type_words RP(E). { A = (moat_ch_span){N, E}; }
%type long_type {moat_ch_span}
long_type(A) ::= type(A).
long_type(A) ::= long_type(A) type(T). { A.last = T.last; } // INT UNSIGNED, CHAR VARYING(3)
type_words ::= .
type_words ::= type_words name.
type_words ::= type_words STRING|NUMBER|BYTES|COMMA|EQ|MINUS|PLUS|DOT|NOT_NULL|COMMENT.
type_words ::= type_words LP type_words RP.

//////////////////////////////// Settings

settings ::= SETTINGS(S) setting_list(E). [SHORT] { moat_ch_output_clause(r, S, E); }
own_settings ::= OWN_SETTINGS LP setting_list RP. // of a column, a projection or a dictionary
%type setting_list {const moat_ch_token *}
setting_list(A) ::= setting(A).
setting_list(A) ::= setting_list COMMA setting(E). { A = E; }
%type setting_name {const moat_ch_token *}
setting_name(A) ::= name(A) EQ. { moat_ch_check_setting(r, A); }
%type setting {const moat_ch_token *}
setting(A) ::= setting_name(N) NUMBER|STRING(V).    { moat_ch_set(r, N, A = V); }
setting(A) ::= setting_name(N) ID(V). [SHORT]       { moat_ch_set(r, N, A = V); }
setting(A) ::= setting_name(N) ID LP type_words RP(E). {
  moat_ch_forbid_words(r, N, N + 2, "Leave it out.");
  A = E;
}
setting(A) ::= setting_name(N) MINUS NUMBER(V).     { moat_ch_set(r, N, A = V); }

//////////////////////////////// Expressions
// A value is a node for a name, a string or a call, and NULL for anything else.

%type items {moat_ch_list}
items(A) ::= item(X).                { A = NO_ITEMS; moat_ch_append(&A, X); }
items(A) ::= items(A) COMMA item(X). { moat_ch_append(&A, X); }

%type list {moat_ch_list}
list(A) ::= items(A). [SHORT]
list(A) ::= items(A) COMMA. [SHORT]

%type item {moat_ch_node *}
item(A) ::= expr(A). [SHORT]
item(A) ::= expr(A) ID|QUOTED(N).  { moat_ch_alias(r, N, A); }
item(A) ::= item(A) AS STRING(N).  { moat_ch_alias(r, N, A); }
item(A) ::= item(A) AS type(T). [SHORT] { moat_ch_alias(r, T.first, A); }
item(A) ::= item AS type ID.       { A = NULL; } // CAST(x AS DOUBLE PRECISION)

%type expr {moat_ch_node *}
expr(A) ::= term(A).
expr(A) ::= expr operator term.  { A = NULL; }
expr(A) ::= expr in term(T).     { A = NULL; moat_ch_name_set(r, T); }
expr(A) ::= expr APPLY term(F).  { A = NULL; moat_ch_call_by_name(r, F); }
expr(A) ::= expr test.           { A = NULL; }
expr(A) ::= expr(A) UNIT(N).     { moat_ch_alias(r, N, A); }

operator ::= OPERATOR|WORD_OPERATOR|PLUS|MINUS|STAR|EQ|COLON|AND|LIKE|BETWEEN|REPLACE|EXCEPT.
operator ::= NOT LIKE|BETWEEN.
operator ::= IS DISTINCT FROM.
operator ::= IS NOT DISTINCT FROM.
operator ::= AT_TIME ID.
in ::= IN.
in ::= NOT IN.
test ::= IS ID|NOT_NULL.
test ::= IS NOT ID.

%type term {moat_ch_node *}
term(A) ::= operand(A). [SHORT]
term(A) ::= PLUS term(X).                      { A = X; }
term(A) ::= MINUS|NOT|INTERVAL|TRIM_SIDE term. { A = NULL; }

%type operand {moat_ch_node *}
operand(A) ::= name(N). [SHORT]            { A = moat_ch_node_new(r, MOAT_CH_NAME, N); }
operand(A) ::= STRING(S).                  { A = moat_ch_node_new(r, MOAT_CH_STRING, S); }
operand(A) ::= operand(X) DOT name(N). [SHORT] { A = moat_ch_qualify(X, N); }
operand(A) ::= call(A). [SHORT]
operand(A) ::= LP tuple(L) RP.             { A = L.count == 1 ? L.first[0] : NULL; }
operand(A) ::= value.                      { A = NULL; }

value ::= NUMBER|BYTES|STAR|NOT_NULL.
value ::= ID STRING. // DATE '2024-03-01'
value ::= SIGIL name.
value ::= subquery. [SHORT]
value ::= LP RP.
value ::= LB RB.
value ::= LB list RB.
value ::= LBRACE RBRACE.
value ::= LBRACE list RBRACE.
value ::= LBRACE name(N) COLON long_type(T) RBRACE. { moat_ch_parameter_use(r, N, T); }
value ::= operand LB RB.
value ::= operand LB item RB.
value ::= operand DOT name(N) LP list(L) RP. { moat_ch_call(r, N, &L); } // t.COLUMNS('a')
value ::= operand DOT NUMBER|STAR.
value ::= operand DOT MINUS NUMBER.
value ::= operand DOT SIGIL name.
value ::= operand DOT COLON type.
value ::= operand CAST type.
value ::= call aggregate_options.
value ::= CASE branches END.
value ::= CASE item branches END.

%type tuple {moat_ch_list}
tuple(A) ::= element(X).                { A = NO_ITEMS; moat_ch_append(&A, X); }
tuple(A) ::= tuple(A) COMMA element(X). { moat_ch_append(&A, X); }
tuple(A) ::= tuple(A) COMMA.            { moat_ch_append(&A, NULL); }
%type element {moat_ch_node *}
element(A) ::= item(A).
element(A) ::= item DESC|DIRECTION. { A = NULL; } // in a sorting key

branches ::= whens.
branches ::= whens ELSE item.
whens ::= WHEN item THEN item.
whens ::= whens WHEN item THEN item.

%type call {moat_ch_node *}
call(A) ::= name(N) LP arguments(L) RP(E). { A = moat_ch_call(r, N, &L); moat_ch_leave(r, E); }
call(A) ::= IN(N) LP list(L) RP.           { A = moat_ch_call(r, N, &L); }
call(A) ::= call LP arguments RP(E).       { A = NULL; moat_ch_leave(r, E); }

%type arguments {moat_ch_list}
arguments(A) ::= .                       { A = NO_ITEMS; }
arguments(A) ::= list(A).
arguments(A) ::= DISTINCT|ALL list(L).   { A = L; }
arguments(A) ::= items(A) FROM items.    // EXTRACT, SUBSTRING, TRIM, OVERLAY
arguments(A) ::= bare_query.             { A = NO_ITEMS; }
arguments(A) ::= bare_query ELSE item.   { A = NO_ITEMS; }

aggregate_options ::= aggregate_option.
aggregate_options ::= aggregate_options aggregate_option.
aggregate_option ::= NULL_TREATMENT.
aggregate_option ::= FILTER LP WHERE item RP.
aggregate_option ::= OVER name.
aggregate_option ::= OVER LP window RP.

window ::= window_base partitioning ordering frame.
window_base ::= .
window_base ::= ID|QUOTED.
partitioning ::= .
partitioning ::= PARTITION_BY items.
frame ::= .
frame ::= FRAME expr.
frame ::= FRAME BETWEEN expr.

//////////////////////////////// SELECT

// After a UNION, ORDER BY sorts the last SELECT alone.
read ::= query. { r->facts->ordered &= r->unions == 0; }

query ::= subquery. [SHORT]
query ::= bare_query.
bare_query ::= select.
bare_query ::= query set_operator select.
bare_query ::= query set_operator subquery.
set_operator ::= SET_OPERATOR(S).              { r->unions += S->depth == 0; }
set_operator ::= SET_OPERATOR(S) ALL|DISTINCT. { r->unions += S->depth == 0; }

subquery ::= LP bare_query RP(E).    { moat_ch_leave(r, E); }
subquery ::= LP explain query RP(E). { moat_ch_leave(r, E); }
subquery ::= LP subquery RP.

select ::= select_body. [SHORT]
select ::= select_body settings.
select_body ::= core clauses.
select_body ::= with core clauses.
core ::= projection.
core ::= projection FROM tables. [SHORT]
core ::= FROM tables projection.
clauses ::= prewhere where grouping having windows qualify top_ordering limits.

with ::= with_list.
with ::= with_list COMMA.
with_list ::= with_word with_item.
with_list ::= with_list COMMA with_item.
with_word ::= WITH.           { r->recursive = false; }
with_word ::= WITH_RECURSIVE. { r->recursive = true; }
with_item ::= item.
with_item ::= cte_name(N) subquery. { moat_ch_define_cte(r, N); }
%type cte_name {const moat_ch_token *}
cte_name(A) ::= item(X) AS(S). { A = moat_ch_start_cte(r, X, S); }

projection ::= SELECT quantifier top list.
quantifier ::= .
quantifier ::= ALL.
quantifier ::= DISTINCT.
quantifier ::= DISTINCT ON LP list RP.
top ::= .
top ::= TOP NUMBER.
top ::= TOP NUMBER WITH_TIES.

tables ::= table.
tables ::= tables COMMA table.
tables ::= tables join_kind JOIN table join_condition.
tables ::= tables join_kind ARRAY_JOIN items. [SHORT]
join_kind ::= .
join_kind ::= join_kind JOIN_KIND|ALL.
join_condition ::= .
join_condition ::= ON item.
join_condition ::= USING LP RP.
join_condition ::= USING LP list RP.
join_condition ::= USING paths. [SHORT]
paths ::= path.
paths ::= paths COMMA path.

table ::= source table_alias final sample.
source ::= path(P). [SHORT] { moat_ch_name_source(r, P); }
source ::= table_function.
source ::= subquery. [SHORT]
source ::= LP tables RP.
source ::= LP VALUES rows RP.
table_function ::= path(P) LP arguments(L) RP(E). {
  moat_ch_table_function(r, P, &L);
  moat_ch_leave(r, E);
}
table_alias ::= .
table_alias ::= ID|QUOTED column_aliases.
table_alias ::= AS name column_aliases.
column_aliases ::= .
column_aliases ::= LP paths RP.
final ::= .
final ::= FINAL.
sample ::= .
sample ::= SAMPLE ratio. [SHORT]
sample ::= SAMPLE ratio OFFSET ratio.
ratio ::= NUMBER.
ratio ::= DOT NUMBER.
ratio ::= NUMBER OPERATOR NUMBER.

prewhere ::= .
prewhere ::= PREWHERE item.
where ::= .
where ::= WHERE item.
grouping ::= .
grouping ::= GROUP_BY items.
grouping ::= grouping WITH_ROLLUP.
grouping ::= grouping WITH_TOTALS. { r->tree->has_totals = true; }
having ::= .
having ::= HAVING item.
windows ::= .
windows ::= WINDOW window_list.
window_list ::= name AS LP window RP.
window_list ::= window_list COMMA name AS LP window RP.
qualify ::= .
qualify ::= QUALIFY item.

top_ordering ::= .
top_ordering ::= ORDER_BY(O) sort_keys interpolation. { r->facts->ordered |= O->depth == 0; }
ordering ::= .
ordering ::= ORDER_BY sort_keys.
sort_keys ::= sort_key fill.
sort_keys ::= sort_keys COMMA sort_key fill.
sort_key ::= item.
sort_key ::= sort_key DESC|DIRECTION.
sort_key ::= sort_key COLLATE STRING.
fill ::= .
fill ::= WITH_FILL fill_bounds. [SHORT]
fill_bounds ::= .
fill_bounds ::= fill_bounds FROM|TO|STEP expr.
interpolation ::= .
interpolation ::= INTERPOLATE.
interpolation ::= INTERPOLATE LP interpolations RP.
interpolations ::= .
interpolations ::= interpolations interpolated.
interpolations ::= interpolations interpolated COMMA.
interpolated ::= path.
interpolated ::= path AS expr.

limits ::= .
limits ::= limits LIMIT|OFFSET|BY items.
limits ::= limits FETCH ID item.
limits ::= limits WITH_TIES|ONLY.

//////////////////////////////// Other reads

explain ::= EXPLAIN.
explain ::= explain ID(W). { r->explain_runs |= moat_ch_token_in(W, "ANALYZE"); }
explain ::= explain COMMA|QUERY.
explain ::= explain ID EQ NUMBER|STRING|ID.

read ::= describe path(P). [SHORT] { ACCESS(DESCRIBE, P); r->facts->ordered = true; }
read ::= describe table_function.
read ::= describe query.
describe ::= DESC|DESCRIBE.
describe ::= DESC|DESCRIBE TABLE.

read ::= EXISTS path(P).             { ACCESS(DESCRIBE, P); }
read ::= EXISTS table_kind path(P).  { ACCESS(DESCRIBE, P); }
read ::= EXISTS DATABASE name(N).    { DATABASE(DESCRIBE, N); }
table_kind ::= TABLE|VIEW|DICTIONARY.

read ::= show(W).                   { moat_ch_show(r, W); }
read ::= show(W) WHERE item limits. { moat_ch_show(r, W); }
read ::= show(W) LIMIT item.        { moat_ch_show(r, W); }
%type show {moat_ch_span}
show(A) ::= SHOW(S).                                    { A = (moat_ch_span){S, S}; }
show(A) ::= show(A) name(W).                            { A.last = W; }
show(A) ::= show(A) STRING|DOT|COMMA|FROM|IN|STAR|SIGIL(W). { A.last = W; }

//////////////////////////////// Changes of rows

change ::= insert.
change ::= with insert.
insert ::= insert_head query.
insert ::= insert_head VALUES(V) rows.   { moat_ch_check_values(r, V); }
insert ::= insert_head DATA_FORMAT(F).   { moat_ch_check_data_format(r, F); }
insert_head ::= insert_into path(P).     { ACCESS(INSERT, P); WRITE("INSERT adds rows"); }
insert_head ::= insert_into FUNCTION(F) name LP arguments RP. {
  moat_ch_forbid_words(r, r->first, F, "Insert into a table.");
}
insert_head ::= insert_head LP list RP.
insert_head ::= insert_head settings.
insert_into ::= INSERT INTO.
insert_into ::= INSERT INTO TABLE.
rows ::= .
rows ::= rows LP RP.
rows ::= rows LP list RP.
rows ::= rows COMMA.

change ::= delete cluster in_partition where.
delete ::= DELETE FROM path(P). { ACCESS(DELETE, P); DESTROY("DELETE removes rows"); }
change ::= update cluster SET assignments in_partition where.
update ::= UPDATE path(P). { ACCESS(UPDATE, P); DESTROY("UPDATE overwrites values for good"); }
assignments ::= path EQ expr.
assignments ::= assignments COMMA path EQ expr.
in_partition ::= .
in_partition ::= IN_PARTITION expr.
cluster ::= .
cluster ::= on_cluster.
on_cluster ::= ON_CLUSTER name.
on_cluster ::= ON_CLUSTER STRING.

change ::= OPTIMIZE TABLE path(P) optimize_options. {
  ACCESS(ALTER, P);
  WRITE("OPTIMIZE rewrites parts");
}
optimize_options ::= .
optimize_options ::= optimize_options on_cluster.
optimize_options ::= optimize_options PARTITION expr.
optimize_options ::= optimize_options FINAL.
optimize_options ::= optimize_options ID(W). { moat_ch_optimize_word(r, W); }
optimize_options ::= optimize_options BY items. [SHORT]

//////////////////////////////// Changes of the schema

change ::= schema_change. { r->facts->changes_schema = true; }

condition ::= .
condition ::= IF_EXISTS.
condition ::= IF_NOT EXISTS.
closing ::= .
closing ::= closing on_cluster.
closing ::= closing CLOSING.

schema_change ::= TRUNCATE truncated closing. { DESTROY("TRUNCATE removes every row"); }
truncated ::= path(P).                 { ACCESS(DELETE, P); }
truncated ::= IF_EXISTS path(P).       { ACCESS(DELETE, P); }
truncated ::= TABLE condition path(P). { ACCESS(DELETE, P); }
truncated ::= whole_database condition name(N) name_filter. { DATABASE(DELETE, N); }
whole_database ::= DATABASE.
whole_database ::= TABLES FROM.
whole_database ::= ALL TABLES FROM.
name_filter ::= .
name_filter ::= LIKE STRING.
name_filter ::= NOT LIKE STRING.

schema_change ::= DROP dropped closing.   { DESTROY("DROP removes what it names"); }
schema_change ::= DETACH dropped closing. { DESTROY("DETACH takes data out of use"); }
dropped ::= table_kind condition dropped_tables.
dropped ::= DATABASE condition name(N).      { DATABASE(DROP, N); }
dropped ::= FUNCTION condition name.         { moat_ch_name_any_table(r, NULL); }
dropped ::= INDEX condition name ON path(P). { ACCESS(ALTER, P); }
dropped_tables ::= path(P).                      { ACCESS(DROP, P); }
dropped_tables ::= dropped_tables COMMA path(P). { ACCESS(DROP, P); }

schema_change ::= ATTACH|UNDROP table_kind condition path(P) closing. {
  ACCESS(CREATE, P);
  WRITE("it brings a table back");
}

schema_change ::= RENAME renamed closing. { DESTROY("RENAME takes a name out of use"); }
renamed ::= renamings.
renamed ::= table_kind condition renamings.
renamed ::= DATABASE condition name(O) TO name(N). { DATABASE(DROP, O); DATABASE(CREATE, N); }
renamings ::= renaming.
renamings ::= renamings COMMA renaming.
renaming ::= path(O) TO path(N). { ACCESS(DROP, O); ACCESS(CREATE, N); }

schema_change ::= EXCHANGE TABLES|ID exchanges closing. { DESTROY("EXCHANGE swaps two tables"); }
exchanges ::= exchange.
exchanges ::= exchanges COMMA exchange.
exchange ::= path(X) AND path(Y). { ACCESS(DROP, X); ACCESS(DROP, Y); }

//////////////////////////////// CREATE

schema_change ::= create created. { moat_ch_finish_create(r); }
create ::= CREATE.            { WRITE("CREATE adds to the schema"); }
create ::= CREATE OR_REPLACE. { r->replaces = true; DESTROY("OR REPLACE drops what has the name"); }
create ::= REPLACE.           { r->replaces = true; DESTROY("REPLACE drops what has the name"); }

created ::= new_table definition. [SHORT]
created ::= new_table definition AS query.
created ::= new_table definition AS query COMMENT STRING.
created ::= new_database definition. [SHORT]
created ::= FUNCTION condition name cluster AS expr. { moat_ch_name_any_table(r, NULL); }
created ::= new_index condition name ON path(P) cluster expr index_options. { ACCESS(ALTER, P); }
new_index ::= INDEX.
new_index ::= UNIQUE INDEX.
new_table ::= table_kind condition path(P).        { moat_ch_name_new_table(r, P); }
new_table ::= MATERIALIZED VIEW condition path(P). { moat_ch_name_new_table(r, P); }
new_database ::= DATABASE condition name(N).       { DATABASE(CREATE, N); }

definition ::= .
definition ::= definition on_cluster.
definition ::= definition settings.
definition ::= definition own_settings.
definition ::= definition DEPENDS_ON paths. [SHORT]
definition ::= definition LP elements RP.
definition ::= definition LP elements COMMA RP.
definition ::= definition ENGINE engine.
definition ::= definition ENGINE EQ engine.
definition ::= definition PARTITION_BY|SAMPLE_BY|ORDER_BY expr.
definition ::= definition PRIMARY_KEY expressions. [SHORT]
definition ::= definition TTL expiries. [SHORT]
definition ::= definition COMMENT STRING.
definition ::= definition TO path(P).          { moat_ch_name_target(r, P); }
definition ::= definition AS path(P). [SHORT]  { ACCESS(READ, P)->is_model = true; }
definition ::= definition AS table_function.
definition ::= definition ID(W).               { moat_ch_create_word(r, W); }
definition ::= definition ID(W) EQ name.       { moat_ch_create_word(r, W); }
definition ::= definition DESC|DIRECTION|NUMBER|OFFSET.
definition ::= definition DICTIONARY_CLAUSE(C) LP type_words RP(E). {
  moat_ch_dictionary_clause(r, (moat_ch_span){C, E});
}

engine ::= engine_name(N). [SHORT]             { moat_ch_engine(r, N, &NO_ITEMS); }
engine ::= engine_name(N) LP arguments(L) RP.  { moat_ch_engine(r, N, &L); }
%type engine_name {const moat_ch_token *}
engine_name(A) ::= name(A).
engine_name(A) ::= JOIN(A).

expressions ::= expr.
expressions ::= expressions COMMA expr.
expiries ::= expr.
expiries ::= expiries COMMA|WHERE|GROUP_BY|SET|TO|RECOMPRESS expr.
expiries ::= expiries DELETE.

elements ::= table_element.
elements ::= elements COMMA table_element.
table_element ::= column.
table_element ::= INDEX index.
table_element ::= CONSTRAINT constraint.
table_element ::= PROJECTION table_projection.
table_element ::= PRIMARY_KEY expr.

// CODEC(…), NULL, AFTER x and the like have the shape of types.
column ::= name.
column ::= column type.
column ::= column DOT|NOT_NULL|PRIMARY_KEY.
column ::= column COMMENT STRING.
column ::= column own_settings.
column ::= column DEFAULT|MATERIALIZED. [SHORT]
column ::= column TTL. [SHORT]
column ::= column DEFAULT|MATERIALIZED expr.
column ::= column TTL expr. { r->has_column_ttl = true; }

index ::= name.
index ::= name expr index_options.
index_options ::= .
index_options ::= index_options WITH own_settings.
index_options ::= index_options ID. [SHORT]
index_options ::= index_options ID expr. // TYPE, GRANULARITY, AFTER
constraint ::= name ID expr.
table_projection ::= name subquery index_options.
table_projection ::= name INDEX expr index_options.

//////////////////////////////// ALTER

change ::= alter commands.
schema_change ::= alter MODIFY QUERY query. { DESTROY("MODIFY replaces a definition"); }
alter ::= ALTER TABLE path(P) cluster.      { ACCESS(ALTER, P); }
alter ::= ALTER DATABASE name(N) cluster.   { DATABASE(ALTER, N); }
commands ::= command.
commands ::= commands COMMA command.

command ::= LP commands RP.
command ::= ADD addition. { moat_ch_finish_addition(r); }
addition ::= COLUMN condition column.
addition ::= INDEX condition index.
addition ::= CONSTRAINT condition constraint.
addition ::= PROJECTION condition table_projection.
addition ::= ID(W) command_words. { moat_ch_statistics_word(r, W); }

command ::= DELETE in_partition WHERE expr. { DESTROY("DELETE removes rows"); }
command ::= UPDATE assignments in_partition WHERE expr. {
  DESTROY("UPDATE overwrites values for good");
}
command ::= modification. {
  r->facts->changes_schema = true;
  DESTROY("MODIFY replaces a definition");
}
modification ::= MODIFY COLUMN condition column.
modification ::= ALTER COLUMN condition column.
modification ::= MODIFY TTL expiries. [SHORT]
modification ::= MODIFY ORDER_BY|SAMPLE_BY expr.
modification ::= MODIFY SETTING setting_list. [SHORT]
modification ::= MODIFY COMMENT STRING.
modification ::= MODIFY ID(W) command_words. { moat_ch_statistics_word(r, W); }

command ::= name(V) command_words.     { moat_ch_alter_command(r, V); }
command ::= COMMENT(V) command_words.  { moat_ch_alter_command(r, V); }
command_words ::= .
command_words ::= command_words name.
command_words ::= command_words STRING|NUMBER|DOT|IF_EXISTS|IF_NOT|WITH|SAMPLE_BY.
command_words ::= command_words PARTITION|IN_PARTITION partition.
command_words ::= command_words FROM path(P).     { ACCESS(READ, P); }
command_words ::= command_words TO_TABLE path(P). { ACCESS(INSERT, P); }
partition ::= STRING|NUMBER|ALL.
partition ::= MINUS NUMBER.
partition ::= ID STRING.
partition ::= ID(N) LP arguments(L) RP. { moat_ch_call(r, N, &L); }
partition ::= LP arguments RP.
partition ::= LBRACE name(N) COLON long_type(T) RBRACE. { moat_ch_parameter_use(r, N, T); }
