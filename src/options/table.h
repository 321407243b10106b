/* The one table of options. */
#ifndef MOAT_OPTIONS_TABLE_H
#define MOAT_OPTIONS_TABLE_H

#include "options/options.h"

typedef enum {
  MOAT_OPTION_SWITCH, /* needs no value */
  MOAT_OPTION_TOGGLE, /* on or off */
  MOAT_OPTION_CHOICE, /* one of the words of `placeholder`, stored as its index */
  MOAT_OPTION_INTEGER,
  MOAT_OPTION_SECONDS,
  MOAT_OPTION_TEXT,
  MOAT_OPTION_PATH,
  MOAT_OPTION_LIST,
  MOAT_OPTION_AUDIT,
  MOAT_OPTION_ATTACH,
  MOAT_OPTION_DATABASE,
} moat_option_kind;

enum {
  MOAT_OPTION_FRONT = 1,       /* workers are not told */
  MOAT_OPTION_NO_FLAG = 2,     /* a secret, which others could read on a command line */
  MOAT_OPTION_NO_VARIABLE = 4, /* part of a command rather than a setting */
  MOAT_OPTION_ADDS_UP = 8, /* a flag adds to the variable, since replacing it would expose data */
};

typedef struct {
  const char *name;
  moat_option_kind kind;
  unsigned flags;
  size_t offset;
  const char *placeholder;
  const char *fallback; /* the default, if it is a fixed value */
  const char *help;
  int64_t min, max;
} moat_option;

/* Ends with an entry that has no name. */
extern const moat_option moat_option_table[];

/* NULL, with an error that gives the nearest name, if there is none. */
const moat_option *moat_option_find(const char *name, moat_error *error);

/* Takes 1, true, on and yes, and their opposites, in any letter case. */
bool moat_option_read_boolean(const char *text, bool *value);

#endif
