/* Who may call, by bearer token. */
#ifndef MOAT_TRANSPORT_HTTP_CALLERS_H
#define MOAT_TRANSPORT_HTTP_CALLERS_H

#include "options/options.h"

enum { MOAT_TOKEN_HASH_BYTES = 32 };

typedef struct {
  const char *name;
  moat_mode mode; /* never above the server's */
  guint8 token_hash[MOAT_TOKEN_HASH_BYTES];
  /* What it holds now, for its limits. */
  size_t exchanges, body_bytes;
  GQueue sessions; /* the one used last comes last */
} moat_caller;

typedef struct {
  MOAT_VEC(moat_caller) all;
  bool open;             /* the only caller needs no token */
  const char *new_token; /* made for want of a file, to be shown once */
} moat_callers;

/* As the options say. All lives in `error->arena`. */
bool moat_callers_load(moat_callers *callers, const moat_options *options, bool on_loopback,
                       moat_error *error);
/* By the Authorization header, which may be NULL. The time does not depend on any token. */
moat_caller *moat_callers_find(const moat_callers *callers, const char *authorization);

#endif
