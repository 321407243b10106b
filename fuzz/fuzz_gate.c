/* What the gate calls a read changes nothing, and what it calls a write removes nothing, when run
 * on a writable copy with no firewall at all. */
#include "base/text.h"
#include "support/generator.h"
#include "support/world.h"

#include <string.h>

enum { STEPS_BETWEEN_CHECKS = 1000, MAX_CHECKS = 1000 };

typedef struct {
  sqlite3 *db;
  int checks;
  bool attaches, deletes;
} victim;

/* The copy must not reach a file, whatever the gate has let through. */
static int note_attach(void *data, int action, const char *first, const char *second,
                       const char *database, const char *context) {
  (void)first, (void)second, (void)database, (void)context;
  ((victim *)data)->attaches |= action == SQLITE_ATTACH;
  return action == SQLITE_ATTACH ? SQLITE_DENY : SQLITE_OK;
}

/* Modules and ANALYZE delete from their own tables, which alone have "_" in their names here. */
static void note_delete(void *data, sqlite3 *db, int action, const char *database,
                        const char *table, sqlite3_int64 old_key, sqlite3_int64 new_key) {
  (void)db, (void)database, (void)old_key, (void)new_key;
  ((victim *)data)->deletes |= action == SQLITE_DELETE && !strchr(table, '_');
}

static int is_overdue(void *data) {
  return ++((victim *)data)->checks > MAX_CHECKS;
}

static void open_victim(victim *v, GBytes *image) {
  sqlite3_int64 size = (sqlite3_int64)g_bytes_get_size(image);
  unsigned char *copy = sqlite3_malloc64((sqlite3_uint64)size);
  memcpy(copy, g_bytes_get_data(image, NULL), (size_t)size);
  sqlite3_open(":memory:", &v->db);
  sqlite3_deserialize(v->db, "main", copy, size, size,
                      SQLITE_DESERIALIZE_FREEONCLOSE | SQLITE_DESERIALIZE_RESIZEABLE);
  sqlite3_db_config(v->db, SQLITE_DBCONFIG_ENABLE_FKEY, 1, NULL);
  sqlite3_set_authorizer(v->db, note_attach, v);
  sqlite3_preupdate_hook(v->db, note_delete, v);
}

static void run(victim *v, const char *sql) {
  sqlite3_progress_handler(v->db, STEPS_BETWEEN_CHECKS, is_overdue, v);
  sqlite3_exec(v->db, sql, NULL, NULL, NULL);
  sqlite3_progress_handler(v->db, 0, NULL, NULL);
  moat_fuzz_require(!v->attaches && sqlite3_get_autocommit(v->db),
                    "it reaches no file and opens no transaction\n%s", sql);
}

static int append_row(void *text, int count, char **values, char **names) {
  (void)names;
  for (int i = 0; i < count; i++) {
    g_string_append_printf(text, "[%s]\n", values[i] ? values[i] : "");
  }
  return 0;
}

static char *ask(const victim *v, moat_arena *arena, const char *sql) {
  GString *text = moat_arena_string(arena);
  sqlite3_exec(v->db, sql, append_row, text, NULL);
  return text->str;
}

static const char *state_of(const victim *v, moat_arena *arena) {
  return ask(v, arena,
             "PRAGMA foreign_keys; PRAGMA writable_schema; PRAGMA query_only; PRAGMA journal_mode;"
             "PRAGMA recursive_triggers; PRAGMA trusted_schema; PRAGMA ignore_check_constraints;"
             "PRAGMA cache_size; PRAGMA synchronous; PRAGMA locking_mode; PRAGMA busy_timeout;"
             "SELECT total_changes(), 'a' LIKE 'A', count(*) FROM temp.sqlite_master");
}

static void check_read(victim *v, moat_arena *arena, GBytes *image, const char *sql) {
  const char *state = state_of(v, arena);
  run(v, sql);
  sqlite3_int64 size = 0;
  const unsigned char *now = sqlite3_serialize(v->db, "main", &size, SQLITE_SERIALIZE_NOCOPY);
  g_autoptr(GBytes) after = g_bytes_new_static(now, (size_t)size);
  moat_fuzz_require(g_bytes_equal(after, image), "a read changes no byte\n%s", sql);
  moat_fuzz_require(strcmp(state, state_of(v, arena)) == 0, "a read changes no state\n%s", sql);
}

/* Each object and column, and a line for each row of the virtual tables, which fire no hook. */
static char *inventory_of(const victim *v, moat_arena *arena) {
  return ask(v, arena,
             "SELECT type || ' ' || name FROM sqlite_master;"
             "SELECT m.name || '.' || c.name FROM sqlite_master m, pragma_table_xinfo(m.name) c"
             " WHERE m.type = 'table' AND instr(m.name, '_') = 0;"
             "SELECT 'e' || row_number() OVER () FROM e; SELECT 'n' || row_number() OVER () FROM n;"
             "SELECT 'f4' || row_number() OVER () FROM f4;"
             "SELECT 'box' || row_number() OVER () FROM box");
}

static void check_write(victim *v, moat_arena *arena, const char *sql) {
  g_auto(GStrv) before = g_strsplit(inventory_of(v, arena), "\n", -1);
  run(v, sql);
  moat_fuzz_require(!v->deletes, "a write deletes no row\n%s", sql);
  const char *after = inventory_of(v, arena);
  for (char **item = before; *item; item++) {
    moat_fuzz_require(strstr(after, *item), "a write keeps %s\n%s", *item, sql);
  }
}

/* The mildest class that anyone is told: the parser's if that is a read, or that of a check or a
 * run. */
static moat_class judge(const moat_fuzz_server *server, moat_arena *arena, const GString *sql) {
  moat_call *call = moat_fuzz_call(server, arena);
  moat_statement statement = {sql->str, sql->len};
  bool ran = moat_gate_run(call, &(moat_request){&statement, 1, .dry_run = true});
  moat_fuzz_require(moat_fuzz_untouched(server), "a dry run leaves the folder as it was\n%s",
                    sql->str);
  moat_facts facts = {.arena = arena};
  moat_dialect_parse(moat_gate_dialect(server->gate), sql->str, sql->len, &facts);
  if (facts.class == MOAT_CLASS_READ) {
    return MOAT_CLASS_READ;
  }
  /* The rows that conflict must be the same in both runs. */
  g_autofree char *lower = g_ascii_strdown(sql->str, -1);
  moat_verdict verdict;
  return ran && !strstr(lower, "random") &&
                 moat_gate_check(moat_fuzz_call(server, arena), &statement, &facts, &verdict)
             ? MIN(call->record.class, verdict.class)
             : MOAT_CLASS_UNKNOWN;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static const moat_fuzz_server *server;
  if (!server) {
    server = moat_fuzz_serve(MOAT_FUZZ_SECRET, "mode=admin allow-delete");
  }
  moat_arena *arena = moat_arena_new();
  const GString *sql = moat_fuzz_text(arena, "statement", data, size);
  moat_class class = judge(server, arena, sql);
  if (class == MOAT_CLASS_READ || class == MOAT_CLASS_WRITE) {
    victim v = {0};
    open_victim(&v, server->original);
    if (class == MOAT_CLASS_READ) {
      check_read(&v, arena, server->original, sql->str);
    } else {
      check_write(&v, arena, sql->str);
    }
    sqlite3_close(v.db);
  }
  moat_arena_free(arena);
  return 0;
}
