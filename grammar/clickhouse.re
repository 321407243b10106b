/* ClickHouse's tokens. Text that its versions or its readers split in different ways is an error
 * here. Keywords are told apart later, in keywords.c. */
#include "sql/clickhouse/tokens.h"

#include "clickhouse.h"

#include <string.h>

/* Comments nest. Gives what follows the comment, or NULL if it has no end. */
static const char *skip_comment(const char *at) {
  for (size_t depth = 1; depth > 0;) {
    if (!*at) {
      return NULL;
    }
    bool opens = at[0] == '/' && at[1] == '*';
    bool closes = at[0] == '*' && at[1] == '/';
    depth = depth + opens - closes;
    at += opens || closes ? 2 : 1;
  }
  return at;
}

static const char *skip_heredoc(const char *tag, const char *body) {
  size_t size = (size_t)(body - tag);
  for (const char *at = strchr(body, '$'); at; at = strchr(at + 1, '$')) {
    if (strncmp(at, tag, size) == 0) {
      return at + size;
    }
  }
  return NULL;
}

static int finish(const unsigned char *end, const char **cursor, int type) {
  *cursor = (const char *)end;
  return end ? type : MOAT_CH_BAD;
}

#define TOKEN(type) return finish(at, cursor, type)
#define UP_TO(end, type) return finish((const unsigned char *)(end), cursor, type)

/*!re2c
  re2c:define:YYCTYPE = "unsigned char";
  re2c:define:YYCURSOR = at;
  re2c:define:YYMARKER = marker;
  re2c:yyfill:enable = 0;

  letter = [A-Za-z0-9_];
  digits = [0-9]+ ("_" [0-9]+)*;
  hex = [0-9A-Fa-f];
  hexes = hex+ ("_" hex+)*;
  decimal = (digits | '0b' [01] digits?) ("." digits?)?;
  hexadecimal = '0x' hexes ("." hexes?)?;
  number = decimal ('e' [+-]? digits)? | hexadecimal ('p' [+-]? digits)?;
  fraction = "." digits ('e' [+-]? digits)?;
  // The server would take the sign into the number, where we might see the start of a comment.
  broken_number = (decimal 'e' | "." digits 'e' | hexadecimal 'p') [+-];

  // Its reader of VALUES takes any two bytes after \x, even a closing quote.
  escape = "\\" ([^x\x00] | "x" hex hex);
  unless_closing_single = [^\xE2\x00] | "\xE2" ([^\x80\x00] | "\x80" [^\x99\x00]);
  unless_closing_double = [^\xE2\x00] | "\xE2" ([^\x80\x00] | "\x80" [^\x9D\x00]);
  wide_space = "\xC2" [\x85\xA0] | "\xE1\xA0\x8E" | "\xE2\x80" [\x80-\x8D\xA8\xA9\xAF]
             | "\xE2\x81" [\x9F\xA0] | "\xE3\x80\x80" | "\xEF\xBB\xBF";
*/

/* In t.1.2, each number is an index. */
static int scan_index(const char **cursor) {
  const unsigned char *at = (const unsigned char *)*cursor;
  /*!re2c
    digits         { TOKEN(CH_NUMBER); }
    digits letter+ { TOKEN(CH_ID); }
    *              { TOKEN(MOAT_CH_BAD); }
  */
}

int moat_ch_scan(const char **cursor, int previous) {
  const char *start = *cursor;
  if (previous == CH_DOT && g_ascii_isdigit(*start)) {
    return scan_index(cursor);
  }
  if (*start == '.' && (previous == CH_ID || previous == CH_QUOTED || previous == CH_NUMBER ||
                        previous == CH_RP || previous == CH_RB)) {
    UP_TO(start + 1, CH_DOT);
  }
  const unsigned char *at = (const unsigned char *)start;
  const unsigned char *marker = at;
  /*!re2c
    "\x00"                                    { UP_TO(start, MOAT_CH_END); }
    ([ \t\n\r\f\v] | wide_space)+             { TOKEN(MOAT_CH_SPACE); }
    ("--" | "//" | "# " | "#!") [^\n\x00]*    { TOKEN(MOAT_CH_SPACE); }
    "/*"                                      { UP_TO(skip_comment(start + 2), MOAT_CH_SPACE); }

    number | fraction                         { TOKEN(CH_NUMBER); }
    [0-9] letter* | [A-Za-z_] (letter | "$")* { TOKEN(CH_ID); }
    (number | fraction) letter+               { TOKEN(MOAT_CH_BAD); }
    broken_number                             { TOKEN(MOAT_CH_BAD); }
    'x' "'" hex* "'" | 'b' "'" [01]* "'"      { TOKEN(CH_BYTES); }
    [xXbB] "'"                                { TOKEN(MOAT_CH_BAD); }

    "'" ([^'\\\x00] | "''" | escape)* "'"     { TOKEN(CH_STRING); }
    ["] ([^"\\\x00] | ["]["] | escape)* ["]   { TOKEN(CH_QUOTED); }
    "`" ([^`\\\x00] | "``" | escape)* "`"     { TOKEN(CH_QUOTED); }
    "\xE2\x80\x98" unless_closing_single* "\xE2\x80\x99" { TOKEN(CH_STRING); }
    "\xE2\x80\x9C" unless_closing_double* "\xE2\x80\x9D" { TOKEN(CH_QUOTED); }
    "$" letter* "$"                  { UP_TO(skip_heredoc(start, (const char *)at), CH_STRING); }

    "("                  { TOKEN(CH_LP); }
    ")"                  { TOKEN(CH_RP); }
    "["                  { TOKEN(CH_LB); }
    "]"                  { TOKEN(CH_RB); }
    "{"                  { TOKEN(CH_LBRACE); }
    "}"                  { TOKEN(CH_RBRACE); }
    ","                  { TOKEN(CH_COMMA); }
    ";"                  { TOKEN(MOAT_CH_SEMICOLON); }
    "."                  { TOKEN(CH_DOT); }
    ":"                  { TOKEN(CH_COLON); }
    "::"                 { TOKEN(CH_CAST); }
    "*"                  { TOKEN(CH_STAR); }
    "+"                  { TOKEN(CH_PLUS); }
    "-" | "\xE2\x88\x92" { TOKEN(CH_MINUS); }
    "=" | "=="           { TOKEN(CH_EQ); }
    "^" | "@" | "@@"     { TOKEN(CH_SIGIL); }
    [/%<>?] | "<=" | ">=" | "<>" | "!=" | "<=>" | "||" | "->" { TOKEN(CH_OPERATOR); }
    *                    { TOKEN(MOAT_CH_BAD); }
  */
}
