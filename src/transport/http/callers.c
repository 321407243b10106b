#include "transport/http/callers.h"

#include "base/secret.h"
#include "base/text.h"

#include <string.h>

enum { MIN_PUBLIC_TOKEN_LENGTH = 16 };

static void hash_token(const char *token, guint8 *hash) {
  GChecksum *checksum = g_checksum_new(G_CHECKSUM_SHA256);
  gsize size = MOAT_TOKEN_HASH_BYTES;
  g_checksum_update(checksum, (const guchar *)token, -1);
  g_checksum_get_digest(checksum, hash, &size);
  g_checksum_free(checksum);
}

static moat_caller *find_by_token(const moat_callers *callers, const char *token) {
  guint8 hash[MOAT_TOKEN_HASH_BYTES];
  hash_token(token, hash);
  moat_caller *found = NULL;
  MOAT_EACH (caller, callers->all) {
    unsigned difference = 0;
    for (size_t i = 0; i < sizeof hash; i++) {
      difference |= hash[i] ^ caller->token_hash[i];
    }
    found = difference == 0 ? caller : found;
  }
  return found;
}

moat_caller *moat_callers_find(const moat_callers *callers, const char *authorization) {
  static const char scheme[] = "Bearer ";
  if (callers->open) {
    return callers->all.items;
  }
  if (!authorization || g_ascii_strncasecmp(authorization, scheme, strlen(scheme)) != 0) {
    return NULL;
  }
  g_autofree char *token = g_strdup(authorization + strlen(scheme));
  return find_by_token(callers, g_strstrip(token));
}

static void add(moat_callers *callers, moat_arena *arena, const char *name, moat_mode mode,
                const char *token) {
  moat_caller *caller = MOAT_PUSH(arena, callers->all);
  *caller = (moat_caller){moat_arena_strdup(arena, name), mode};
  hash_token(token, caller->token_hash);
}

/* What is wrong with a line's words, or NULL. It quotes none of them, since any may be a token. */
static const char *problem_with(const moat_callers *callers, char **words, bool on_loopback,
                                moat_mode *mode) {
  if (g_strv_length(words) < 3 || (words[3] && words[3][0] != '#')) {
    return "it must be three words, NAME MODE TOKEN, with spaces between them";
  }
  if (!moat_mode_read(words[1], mode)) {
    return "its second word must be read-only, read-write or admin";
  }
  if (!g_regex_match_simple("^[!-~]+$", words[2], 0, 0) || strchr("#\"'", words[2][0])) {
    return "the token must be printable ASCII, and not start with # or a quote";
  }
  if (!on_loopback && strlen(words[2]) < MIN_PUBLIC_TOKEN_LENGTH) {
    return "off loopback a token needs 16 characters or more. `openssl rand -hex 24` makes one";
  }
  MOAT_EACH (caller, callers->all) {
    if (moat_name_equal(caller->name, words[0])) {
      return "an earlier line has the same name";
    }
  }
  return find_by_token(callers, words[2]) ? "an earlier line has the same token" : NULL;
}

static bool read_file(moat_callers *callers, const moat_options *options, bool on_loopback,
                      moat_error *error) {
  const char *path = options->token_file;
  g_autofree char *text = NULL;
  g_autoptr(GError) failure = NULL;
  gsize length = 0;
  if (!g_file_get_contents(path, &text, &length, &failure)) {
    return moat_fail(error, "cannot read --token-file: %s", failure->message);
  }
  if (!g_utf8_validate_len(text, length, NULL)) {
    return moat_fail(error, "%s is not UTF-8 text. Save it as UTF-8.", path);
  }
  const char *start = moat_text_after_bom(text);
  g_auto(GStrv) lines = g_regex_split_simple("\r\n?|\n", start, 0, 0);
  for (size_t i = 0; lines[i]; i++) {
    g_auto(GStrv) words = g_regex_split_simple("\\s+", g_strstrip(lines[i]), 0, 0);
    if (words[0] && words[0][0] != '#') {
      moat_mode mode = MOAT_MODE_READ_ONLY;
      const char *problem = problem_with(callers, words, on_loopback, &mode);
      if (problem) {
        return moat_fail(error, "%s, line %zu: %s.", path, i + 1, problem);
      }
      add(callers, error->arena, words[0], MIN(mode, options->mode), words[2]);
    }
  }
  return callers->all.count > 0 ||
         moat_fail(error, "%s holds no token. Add lines of NAME MODE TOKEN.", path);
}

bool moat_callers_load(moat_callers *callers, const moat_options *options, bool on_loopback,
                       moat_error *error) {
  *callers = (moat_callers){.open = options->no_auth};
  if (options->no_auth && (!on_loopback || options->behind_tls_proxy)) {
    return moat_fail(error, "--no-auth is accepted on loopback only, and not behind a proxy.");
  }
  if (options->token_file) {
    return options->no_auth ? moat_fail(error, "give --no-auth or --token-file, not both.")
                            : read_file(callers, options, on_loopback, error);
  }
  moat_secret token = moat_secret_new();
  add(callers, error->arena, options->no_auth ? "anonymous" : "default", options->mode, token.text);
  callers->new_token = options->no_auth ? NULL : moat_arena_strdup(error->arena, token.text);
  return true;
}
