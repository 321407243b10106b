#include "support/world.h"

#include "support/fuzz.h"

#include <glib/gstdio.h>
#include <stdlib.h>

/* The indexes on hidden values are partial, so that they do not set the order of rows. */
static const char schema[] =
    "PRAGMA page_size = 512;"
    "CREATE TABLE t (id INTEGER PRIMARY KEY, a, s, g AS (s || '!'));"
    "CREATE TABLE u (id INTEGER PRIMARY KEY AUTOINCREMENT, a CHECK (a <> 0), b DEFAULT (1), s);"
    "CREATE TABLE h (id, a);"
    "CREATE TABLE copy (id INTEGER PRIMARY KEY, a, s, g AS (s || '!'));"
    "CREATE TABLE p (id PRIMARY KEY, a) WITHOUT ROWID;"
    "CREATE TABLE c (id REFERENCES p ON DELETE CASCADE ON UPDATE CASCADE, a);"
    "CREATE TABLE r (id INTEGER PRIMARY KEY, a UNIQUE ON CONFLICT REPLACE);"
    "CREATE TABLE log (id, a);"
    "CREATE INDEX t_a ON t (a);"
    "CREATE INDEX t_s ON t (s) WHERE a = 'never';"
    "CREATE INDEX t_e ON t (lower(s)) WHERE a = 'never';"
    "CREATE VIEW v AS SELECT id, a, s AS b FROM t;"
    "CREATE VIEW w AS SELECT id, a FROM t;"
    "CREATE VIEW j AS SELECT s AS a FROM t FULL JOIN (SELECT 1 AS s) USING (s);"
    "CREATE VIRTUAL TABLE f USING fts5 (a, s, content = t, content_rowid = id);"
    "CREATE VIRTUAL TABLE fv USING fts5vocab (f, row);"
    "CREATE VIRTUAL TABLE e USING fts5 (a);"
    "CREATE VIRTUAL TABLE n USING fts5 (a, content = '');"
    "CREATE VIRTUAL TABLE f4 USING fts4 (a);"
    "CREATE VIRTUAL TABLE box USING rtree (id, a, b);"
    "CREATE TRIGGER t_in AFTER INSERT ON t BEGIN"
    " INSERT INTO f (rowid, a, s) VALUES (new.id, new.a, new.s); END;"
    "CREATE TRIGGER t_up AFTER UPDATE OF s ON t BEGIN"
    " INSERT INTO f (f, rowid, a, s) VALUES ('delete', old.id, old.a, old.s);"
    " INSERT INTO f (rowid, a, s) VALUES (new.id, new.a, new.s); END;"
    "CREATE TRIGGER log_in AFTER INSERT ON log BEGIN DELETE FROM c WHERE id = new.a; END;"
    "CREATE TRIGGER log_up AFTER UPDATE ON log BEGIN REPLACE INTO p VALUES (1, new.a); END;"
    "CREATE TRIGGER w_up INSTEAD OF UPDATE ON w BEGIN UPDATE r SET a = new.a WHERE id = old.id; "
    "END;"
    "INSERT INTO log VALUES (1, 'a1'), (2, 'a2'), (3, 3);"
    "INSERT INTO t SELECT id, a, '%s' || id FROM log;"
    "INSERT INTO h SELECT id, s FROM t;"
    "INSERT INTO u SELECT id, a, id, a FROM log;"
    "INSERT INTO p SELECT * FROM log; INSERT INTO c SELECT * FROM log;"
    "INSERT INTO r SELECT * FROM log; INSERT INTO box SELECT id, id, id FROM log;"
    "INSERT INTO e SELECT a FROM log; INSERT INTO n (rowid, a) SELECT * FROM log;"
    "INSERT INTO f4 VALUES ('a1'); INSERT INTO f4 VALUES ('a2');"
    "ANALYZE t;";

sqlite3 *moat_fuzz_database(const char *secret) {
  sqlite3 *db = NULL;
  sqlite3_open(":memory:", &db);
  g_autofree char *script = g_strdup_printf(schema, secret);
  moat_fuzz_require(sqlite3_exec(db, script, NULL, NULL, NULL) == SQLITE_OK, "the schema loads: %s",
                    sqlite3_errmsg(db));
  return db;
}

static GSList *servers;

static void stop_server(void *data) {
  moat_fuzz_server *server = data;
  moat_gate_free(server->gate);
  g_unlink(server->options->database);
  g_rmdir(server->folder);
  moat_options_free(server->options);
  g_bytes_unref(server->original);
  g_free(server->folder);
  g_free(server);
}

static void stop_servers(void) {
  g_slist_free_full(g_steal_pointer(&servers), stop_server);
}

static GBytes *save_database(const char *secret, const char *path) {
  sqlite3 *db = moat_fuzz_database(secret);
  sqlite3_int64 size = 0;
  unsigned char *image = sqlite3_serialize(db, "main", &size, 0);
  sqlite3_close(db);
  moat_fuzz_require(g_file_set_contents(path, (char *)image, size, NULL), "%s is written", path);
  return g_bytes_new_with_free_func(image, (size_t)size, sqlite3_free, image);
}

moat_fuzz_server *moat_fuzz_serve(const char *secret, const char *settings) {
  moat_fuzz_server *server = g_new0(moat_fuzz_server, 1);
  server->folder = g_dir_make_tmp("sqlmoat-fuzz-XXXXXX", NULL);
  moat_fuzz_require(server->folder, "a temporary folder is made");
  g_autofree char *path = g_build_filename(server->folder, "scratch.db", NULL);
  server->original = save_database(secret, path);
  server->options = moat_options_new();
  moat_error error = {.arena = server->options->arena};
  moat_options_set(server->options, "database", path, &error);
  g_autofree char *all =
      g_strconcat("timeout=0.25 max-memory=128 max-temp=16 no-undo ", settings, NULL);
  g_auto(GStrv) words = g_strsplit(all, " ", -1);
  for (char **word = words; *word; word++) {
    g_auto(GStrv) pair = g_strsplit(*word, "=", 2);
    moat_options_set(server->options, pair[0], pair[1] ? pair[1] : "true", &error);
  }
  server->gate = moat_gate_new(server->options, &error);
  moat_fuzz_require(!error.kind, "the gate opens: %s", error.message);
  if (!servers) {
    atexit(stop_servers);
  }
  servers = g_slist_prepend(servers, server);
  return server;
}

moat_call *moat_fuzz_call(const moat_fuzz_server *server, moat_arena *arena) {
  moat_call *call = MOAT_NEW(arena, moat_call);
  moat_call_init(call, server->gate, arena, moat_arena_string(arena));
  return call;
}

bool moat_fuzz_untouched(const moat_fuzz_server *server) {
  g_autoptr(GDir) folder = g_dir_open(server->folder, 0, NULL);
  size_t files = 0;
  while (g_dir_read_name(folder)) {
    files++;
  }
  char *bytes = NULL;
  size_t size = 0;
  g_file_get_contents(server->options->database, &bytes, &size, NULL);
  g_autoptr(GBytes) now = g_bytes_new_take(bytes, size);
  return files == 1 && g_bytes_equal(now, server->original);
}
