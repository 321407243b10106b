#include "support/scratch.h"

#include "support/suite.h"

#include <glib/gstdio.h>
#include <sqlite3.h>
#include <string.h>

static void free_options(void *options) {
  moat_options_free(options);
}

moat_options *moat_test_options(const char *words) {
  moat_options *options = moat_arena_adopt(moat_test_arena, moat_options_new(), free_options);
  moat_error error = {.arena = moat_test_arena};
  g_auto(GStrv) settings = g_strsplit(words, " ", -1);
  for (char **setting = settings; *setting; setting++) {
    g_auto(GStrv) pair = g_strsplit(*setting, "=", 2);
    ck_assert_msg(!pair[0] ||
                      moat_options_set(options, pair[0], pair[1] ? pair[1] : "true", &error),
                  "%s", error.message);
  }
  return options;
}

static void remove_file(void *path) {
  g_unlink(path);
  g_free(path);
}

const char *moat_test_database(const char *script) {
  char *path = NULL;
  g_close(g_file_open_tmp("sqlmoat-test-XXXXXX", &path, NULL), NULL);
  sqlite3 *db = NULL;
  sqlite3_open(path, &db);
  sqlite3_exec(db, "PRAGMA synchronous = OFF", NULL, NULL, NULL);
  ck_assert_msg(sqlite3_exec(db, script, NULL, NULL, NULL) == SQLITE_OK, "%s", sqlite3_errmsg(db));
  sqlite3_close(db);
  return moat_arena_adopt(moat_test_arena, path, remove_file);
}

static void free_gate(void *gate) {
  moat_gate_free(gate);
}

moat_call *moat_test_call(const moat_options *options) {
  moat_error error = {.arena = moat_test_arena};
  moat_gate *gate = moat_gate_new(options, &error);
  ck_assert_msg(gate, "%s", error.message);
  moat_call *call = MOAT_NEW(moat_test_arena, moat_call);
  moat_call_init(call, moat_arena_adopt(moat_test_arena, gate, free_gate), moat_test_arena,
                 moat_arena_string(moat_test_arena));
  return call;
}
