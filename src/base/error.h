/* Why something did not happen, in words that say what to do next. */
#ifndef MOAT_BASE_ERROR_H
#define MOAT_BASE_ERROR_H

#include "base/arena.h"

#include <stdbool.h>

/* The stable ids of refusals. docs/security.md lists them for users. */
#define MOAT_RULE_SYNTAX "syntax"
#define MOAT_RULE_MULTIPLE "multiple-statements"
#define MOAT_RULE_LIMIT "limit"                   /* too long or nested too deeply */
#define MOAT_RULE_STATEMENT "forbidden-statement" /* in every mode */
#define MOAT_RULE_FUNCTION "forbidden-function"   /* in every mode */
#define MOAT_RULE_SYSTEM_TABLE "system-table"     /* the engine's own tables */
#define MOAT_RULE_UNKNOWN "not-understood"        /* a layer met something that it cannot judge */
#define MOAT_RULE_UNLISTED_FUNCTION "allow-functions"
#define MOAT_RULE_INVALID "invalid" /* from `check`: the engine rejects it */
#define MOAT_RULE_MODE "mode"
#define MOAT_RULE_ALLOW_DELETE "allow-delete"
#define MOAT_RULE_TOOL "wrong-tool"
#define MOAT_RULE_NO_SQL "no-sql"
#define MOAT_RULE_NO_DDL "no-ddl"
#define MOAT_RULE_HIDDEN "hidden"
#define MOAT_RULE_SCOPE "scope"
#define MOAT_RULE_PROTECTED "protected"
#define MOAT_RULE_MAX_CHANGES "max-changes"
#define MOAT_RULE_APPROVAL "approval" /* declined, expired or for other effects */
#define MOAT_RULE_UNDO "undo"         /* a conflict, or no such change */
#define MOAT_RULE_PAGING "paging"
#define MOAT_RULE_AUDIT "audit" /* the log cannot be written */
#define MOAT_RULE_BUSY "busy"   /* the queue is full */

typedef enum {
  MOAT_ERROR_NONE,
  MOAT_ERROR_REFUSED,     /* by the firewall; has a rule */
  MOAT_ERROR_FAILED,      /* by the engine, or bad input */
  MOAT_ERROR_INTERRUPTED, /* by a cancellation or the deadline */
  MOAT_ERROR_NOT_FOUND,   /* no such tool, resource or cursor: a protocol error */
} moat_error_kind;

/* Start as `{.arena = arena}`. The first error set stays, since later ones follow from it. */
typedef struct {
  moat_arena *arena;
  moat_error_kind kind;
  const char *rule;
  const char *message;
} moat_error;

/* Each returns false, for `return moat_fail(...)`. */
bool moat_error_set(moat_error *error, moat_error_kind kind, const char *rule, const char *format,
                    ...) G_GNUC_PRINTF(4, 5);
#define moat_refuse(error, rule, ...) \
  moat_false(moat_error_set((error), MOAT_ERROR_REFUSED, (rule), __VA_ARGS__))
#define moat_fail(error, ...) \
  moat_false(moat_error_set((error), MOAT_ERROR_FAILED, NULL, __VA_ARGS__))

/* Lets the compiler and the analyser see the result of the macros above. */
static inline bool moat_false(bool ignored) {
  (void)ignored;
  return false;
}

/* Adds a sentence to the message that is set. */
void moat_error_add(moat_error *error, const char *format, ...) G_GNUC_PRINTF(2, 3);
void moat_error_clear(moat_error *error);
/* "Refused (rule): …" or "Error: …", in the error's arena. */
const char *moat_error_text(const moat_error *error);

#endif
