#include "backend/sqlite/writer.h"

#include <string.h>

#define NO_JOURNAL "this build keeps no undo journal"

struct moat_sqlite_writer {
  moat_sqlite_link *link;
  const moat_options *options;
  sqlite3 *db;
  moat_arena *arena;
  moat_effects effects;
};

moat_sqlite_writer *moat_sqlite_writer_new(moat_sqlite_link *link, const moat_options *options) {
  moat_sqlite_writer *writer = g_new0(moat_sqlite_writer, 1);
  *writer = (moat_sqlite_writer){.link = link, .options = options, .db = moat_sqlite_link_db(link)};
  return writer;
}

void moat_sqlite_writer_free(moat_sqlite_writer *writer) {
  g_free(writer);
}

static void on_change(void *data, sqlite3 *db, int operation, const char *database,
                      const char *name, sqlite3_int64 old_rowid, sqlite3_int64 new_rowid) {
  (void)db, (void)old_rowid, (void)new_rowid;
  moat_sqlite_writer *writer = data;
  moat_table_effects *table = NULL;
  MOAT_EACH (seen, writer->effects.tables) {
    if (strcmp(seen->table, name) == 0 && strcmp(seen->database, database) == 0) {
      table = seen;
    }
  }
  if (!table) {
    table = MOAT_PUSH(writer->arena, writer->effects.tables);
    table->database = moat_arena_strdup(writer->arena, database);
    table->table = moat_arena_strdup(writer->arena, name);
  }
  table->inserted += operation == SQLITE_INSERT;
  table->updated += operation == SQLITE_UPDATE;
  table->deleted += operation == SQLITE_DELETE;
}

bool moat_sqlite_writer_begin(moat_sqlite_writer *writer, moat_context *context,
                              const moat_plan *plan) {
  (void)plan;
  writer->arena = context->arena;
  writer->effects = (moat_effects){.counted = true, .no_undo = NO_JOURNAL};
  sqlite3_db_config(writer->db, SQLITE_DBCONFIG_ENABLE_FKEY, writer->options->foreign_keys, NULL);
  sqlite3_preupdate_hook(writer->db, on_change, writer);
  return moat_sqlite_exec(writer->db, context, "BEGIN IMMEDIATE");
}

bool moat_sqlite_writer_before(moat_sqlite_writer *writer, moat_context *context,
                               const moat_facts *facts) {
  (void)writer, (void)context, (void)facts;
  return true;
}

bool moat_sqlite_writer_after(moat_sqlite_writer *writer, moat_context *context,
                              const moat_facts *facts) {
  (void)writer, (void)context, (void)facts;
  return true;
}

bool moat_sqlite_writer_undo(moat_sqlite_writer *writer, moat_context *context,
                             const char *undo_id) {
  (void)writer, (void)undo_id;
  return moat_fail(&context->error, NO_JOURNAL ".");
}

bool moat_sqlite_writer_effects(moat_sqlite_writer *writer, moat_context *context,
                                moat_effects *effects) {
  *effects = writer->effects;
  const moat_catalog *catalog = moat_sqlite_link_catalog(writer->link, context);
  if (!catalog) {
    return false;
  }
  MOAT_EACH (changed, effects->tables) {
    const moat_table *table = moat_catalog_table(catalog, changed->database, changed->table);
    changed->upkeep = table && table->kind == MOAT_TABLE_SHADOW;
  }
  return true;
}

bool moat_sqlite_writer_commit(moat_sqlite_writer *writer, moat_context *context,
                               const char **undo_id) {
  *undo_id = NULL;
  return moat_sqlite_exec(writer->db, context, "COMMIT");
}

void moat_sqlite_writer_end(moat_sqlite_writer *writer) {
  sqlite3_preupdate_hook(writer->db, NULL, NULL);
  if (!sqlite3_get_autocommit(writer->db)) {
    sqlite3_exec(writer->db, "ROLLBACK", NULL, NULL, NULL);
  }
}

moat_outcome moat_sqlite_writer_recover(moat_sqlite_writer *writer, moat_context *context,
                                        const char *ticket) {
  (void)writer, (void)context, (void)ticket;
  return MOAT_OUTCOME_UNKNOWN;
}

bool moat_sqlite_journal_history(const moat_options *options, moat_context *context,
                                 moat_sink *sink) {
  (void)options, (void)sink;
  return moat_fail(&context->error, NO_JOURNAL ".");
}

bool moat_sqlite_journal_purge(const moat_options *options, moat_context *context) {
  (void)options;
  return moat_fail(&context->error, NO_JOURNAL ".");
}
