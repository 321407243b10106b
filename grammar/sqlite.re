/* The tokens of SQLite's dialect. Where a token ends must be exactly where SQLite ends it. */
#include "sql/sqlite/syntax.h"

#include <sqlite.h> /* the grammar's tokens */

#define FOUND(kind)                       \
  token->end = (uint32_t)(cursor - text); \
  return TOKEN_##kind

/* A hexadecimal number may run straight into a name, as no other number may. */
static const guchar *end_of_hexadecimal(const guchar *digit) {
  while (g_ascii_isxdigit(*digit) || (*digit == '_' && g_ascii_isxdigit(digit[1]))) {
    digit++;
  }
  return digit;
}

/* Block comments do not nest, and the end of the text closes one. */
static const guchar *end_of_comment(const guchar *inside) {
  while (*inside && (inside[0] != '*' || inside[1] != '/')) {
    inside++;
  }
  return *inside ? inside + 2 : inside;
}

int moat_sqlite_lex(const char *sql, moat_token *token) {
  const guchar *text = (const guchar *)sql;
  const guchar *cursor = text + token->end;
  const guchar *marker = NULL;
  for (;;) {
    /* A byte order mark is a space where a token starts, and a letter inside one. */
    while (cursor[0] == 0xEF && cursor[1] == 0xBB && cursor[2] == 0xBF) {
      cursor += 3;
    }
    const guchar *start = cursor;
    token->start = (uint32_t)(start - text);
    /*!re2c
      re2c:define:YYCTYPE = guchar;
      re2c:define:YYCURSOR = cursor;
      re2c:define:YYMARKER = marker;
      re2c:yyfill:enable = 0;

      letter    = [A-Za-z_\x80-\xff];
      wordy     = letter | [0-9$];
      hex       = [0-9A-Fa-f];
      digits    = [0-9]+ ("_" [0-9]+)*;
      number    = (digits ("." digits?)? | "." digits) ('e' [+-]? digits)?;
      parameter = ([$@:] wordy | "#" (wordy \ [0-9]) | [$@:#] "::"+ wordy) (wordy | "::")*;

      "\x00"                         { cursor = start; FOUND(EOF); }
      [ \t\n\f\r] [ \t\n\v\f\r]*     { continue; }
      "--" [^\n\x00]*                { continue; }
      "/*" [^\x00]                   { cursor = end_of_comment(start + 2); continue; }

      ";"                            { FOUND(SEMICOLON); }
      "("                            { FOUND(OPEN); }
      ")"                            { FOUND(CLOSE); }
      ","                            { FOUND(COMMA); }
      "."                            { FOUND(PERIOD); }
      "=" | "=="                     { FOUND(EQUALS); }
      "<>" | "!="                    { FOUND(DIFFERS); }
      "<" | "<=" | ">" | ">="        { FOUND(COMPARISON); }
      "&" | "|" | "<<" | ">>"        { FOUND(BITWISE); }
      "+" | "-"                      { FOUND(SIGN); }
      "*"                            { FOUND(ASTERISK); }
      "/" | "%"                      { FOUND(DIVISION); }
      "||" | "->" | "->>"            { FOUND(LINK); }
      "~"                            { FOUND(TILDE); }

      '0x' hex wordy*                { cursor = end_of_hexadecimal(start + 2); FOUND(NUMBER); }
      number                         { FOUND(NUMBER); }
      number wordy+                  { FOUND(ILLEGAL); }
      'x' ['] (hex hex)* [']         { FOUND(BLOB); }
      'x' [']                        { FOUND(ILLEGAL); }
      (['] [^'\x00]* ['])+           { FOUND(STRING); }
      (["] [^"\x00]* ["])+           { FOUND(WORD); }
      ([`] [^`\x00]* [`])+           { FOUND(WORD); }
      "[" [^\]\x00]* "]"             { FOUND(WORD); }

      // SQLite takes anything up to a space or ")" as the suffix in $name(suffix). One that holds a
      // quote, a comment or a semicolon would mislead whoever reads the statement.
      "#" [0-9]                      { FOUND(ODD_PARAMETER); }
      "?" [0-9]* | parameter         { FOUND(PARAMETER); }
      parameter "(" [^ \t\n\v\f\r\x00)'"`[;/-]* ")" { FOUND(PARAMETER); }
      parameter "("                  { FOUND(ODD_PARAMETER); }

      'cross' | 'full' | 'inner' | 'left' | 'natural' | 'outer' | 'right' { FOUND(JOIN_WORD); }
      'current_date' | 'current_time' | 'current_timestamp'               { FOUND(CLOCK); }
      'glob' | 'like' | 'regexp'                                          { FOUND(PATTERN); }
      'isnull' | 'notnull'                                                { FOUND(NULL_TEST); }
      'temp' | 'temporary'                                                { FOUND(TEMPORARY); }
      'abort'          { FOUND(ABORT); }
      'action'         { FOUND(ACTION); }
      'add'            { FOUND(ADD); }
      'after'          { FOUND(AFTER); }
      'all'            { FOUND(ALL); }
      'alter'          { FOUND(ALTER); }
      'always'         { FOUND(ALWAYS); }
      'analyze'        { FOUND(ANALYZE); }
      'and'            { FOUND(AND); }
      'as'             { FOUND(AS); }
      'asc'            { FOUND(ASC); }
      'attach'         { FOUND(ATTACH); }
      'autoincrement'  { FOUND(AUTOINCREMENT); }
      'before'         { FOUND(BEFORE); }
      'begin'          { FOUND(BEGIN); }
      'between'        { FOUND(BETWEEN); }
      'by'             { FOUND(BY); }
      'cascade'        { FOUND(CASCADE); }
      'case'           { FOUND(CASE); }
      'cast'           { FOUND(CAST); }
      'check'          { FOUND(CHECK); }
      'collate'        { FOUND(COLLATE); }
      'column'         { FOUND(COLUMN); }
      'commit'         { FOUND(COMMIT); }
      'conflict'       { FOUND(CONFLICT); }
      'constraint'     { FOUND(CONSTRAINT); }
      'create'         { FOUND(CREATE); }
      'current'        { FOUND(CURRENT); }
      'database'       { FOUND(DATABASE); }
      'default'        { FOUND(DEFAULT); }
      'deferrable'     { FOUND(DEFERRABLE); }
      'deferred'       { FOUND(DEFERRED); }
      'delete'         { FOUND(DELETE); }
      'desc'           { FOUND(DESC); }
      'detach'         { FOUND(DETACH); }
      'distinct'       { FOUND(DISTINCT); }
      'do'             { FOUND(DO); }
      'drop'           { FOUND(DROP); }
      'each'           { FOUND(EACH); }
      'else'           { FOUND(ELSE); }
      'end'            { FOUND(END); }
      'escape'         { FOUND(ESCAPE); }
      'except'         { FOUND(EXCEPT); }
      'exclude'        { FOUND(EXCLUDE); }
      'exclusive'      { FOUND(EXCLUSIVE); }
      'exists'         { FOUND(EXISTS); }
      'explain'        { FOUND(EXPLAIN); }
      'fail'           { FOUND(FAIL); }
      'filter'         { FOUND(FILTER); }
      'first'          { FOUND(FIRST); }
      'following'      { FOUND(FOLLOWING); }
      'for'            { FOUND(FOR); }
      'foreign'        { FOUND(FOREIGN); }
      'from'           { FOUND(FROM); }
      'generated'      { FOUND(GENERATED); }
      'group'          { FOUND(GROUP); }
      'groups'         { FOUND(GROUPS); }
      'having'         { FOUND(HAVING); }
      'if'             { FOUND(IF); }
      'ignore'         { FOUND(IGNORE); }
      'immediate'      { FOUND(IMMEDIATE); }
      'in'             { FOUND(IN); }
      'index'          { FOUND(INDEX); }
      'indexed'        { FOUND(INDEXED); }
      'initially'      { FOUND(INITIALLY); }
      'insert'         { FOUND(INSERT); }
      'instead'        { FOUND(INSTEAD); }
      'intersect'      { FOUND(INTERSECT); }
      'into'           { FOUND(INTO); }
      'is'             { FOUND(IS); }
      'join'           { FOUND(JOIN); }
      'key'            { FOUND(KEY); }
      'last'           { FOUND(LAST); }
      'limit'          { FOUND(LIMIT); }
      'match'          { FOUND(MATCH); }
      'materialized'   { FOUND(MATERIALIZED); }
      'no'             { FOUND(NO); }
      'not'            { FOUND(NOT); }
      'nothing'        { FOUND(NOTHING); }
      'null'           { FOUND(NULL); }
      'nulls'          { FOUND(NULLS); }
      'of'             { FOUND(OF); }
      'offset'         { FOUND(OFFSET); }
      'on'             { FOUND(ON); }
      'or'             { FOUND(OR); }
      'order'          { FOUND(ORDER); }
      'others'         { FOUND(OTHERS); }
      'over'           { FOUND(OVER); }
      'partition'      { FOUND(PARTITION); }
      'plan'           { FOUND(PLAN); }
      'pragma'         { FOUND(PRAGMA); }
      'preceding'      { FOUND(PRECEDING); }
      'primary'        { FOUND(PRIMARY); }
      'query'          { FOUND(QUERY); }
      'raise'          { FOUND(RAISE); }
      'range'          { FOUND(RANGE); }
      'recursive'      { FOUND(RECURSIVE); }
      'references'     { FOUND(REFERENCES); }
      'reindex'        { FOUND(REINDEX); }
      'release'        { FOUND(RELEASE); }
      'rename'         { FOUND(RENAME); }
      'replace'        { FOUND(REPLACE); }
      'restrict'       { FOUND(RESTRICT); }
      'returning'      { FOUND(RETURNING); }
      'rollback'       { FOUND(ROLLBACK); }
      'row'            { FOUND(ROW); }
      'rows'           { FOUND(ROWS); }
      'savepoint'      { FOUND(SAVEPOINT); }
      'select'         { FOUND(SELECT); }
      'set'            { FOUND(SET); }
      'table'          { FOUND(TABLE); }
      'then'           { FOUND(THEN); }
      'ties'           { FOUND(TIES); }
      'to'             { FOUND(TO); }
      'transaction'    { FOUND(TRANSACTION); }
      'trigger'        { FOUND(TRIGGER); }
      'unbounded'      { FOUND(UNBOUNDED); }
      'union'          { FOUND(UNION); }
      'unique'         { FOUND(UNIQUE); }
      'update'         { FOUND(UPDATE); }
      'using'          { FOUND(USING); }
      'vacuum'         { FOUND(VACUUM); }
      'values'         { FOUND(VALUES); }
      'view'           { FOUND(VIEW); }
      'virtual'        { FOUND(VIRTUAL); }
      'when'           { FOUND(WHEN); }
      'where'          { FOUND(WHERE); }
      'window'         { FOUND(WINDOW); }
      'with'           { FOUND(WITH); }
      'without'        { FOUND(WITHOUT); }

      letter wordy*                  { FOUND(WORD); }
      *                              { FOUND(ILLEGAL); }
    */
  }
}
