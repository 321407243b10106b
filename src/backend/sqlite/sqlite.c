/* The SQLite back end: a read-only connection for reads, and another that only writes open. */
#include "backend/sqlite/connection.h"
#include "backend/sqlite/parameters.h"
#include "backend/sqlite/reports.h"
#include "backend/sqlite/writer.h"
#include "base/text.h"

typedef struct {
  moat_backend base;
  moat_sqlite_connection reading, writing;
  moat_sqlite_writer *writer; /* while `writing` is open */

  /* Of the open transaction. */
  const moat_plan *plan;
  moat_sqlite_connection *active;
  bool changed_schema;
  sqlite3_stmt *prepared;
  const moat_statement *statement;
  const moat_facts *facts;
} sqlite_backend;

static sqlite_backend *self(moat_backend *backend) {
  return (sqlite_backend *)backend;
}

static sqlite3 *active_db(const sqlite_backend *b) {
  return moat_sqlite_link_db(b->active->link);
}

static moat_backend *open_backend(const moat_backend *base, moat_error *error) {
  (void)error;
  sqlite_backend *b = g_new0(sqlite_backend, 1);
  b->base = *base;
  moat_sqlite_connection_init(&b->reading, base->options, false);
  moat_sqlite_connection_init(&b->writing, base->options, true);
  return &b->base;
}

static void close_writing(sqlite_backend *b) {
  if (b->writer) {
    moat_sqlite_writer_free(b->writer);
    b->writer = NULL;
  }
  moat_sqlite_connection_close(&b->writing);
}

static void close_backend(moat_backend *backend) {
  sqlite_backend *b = self(backend);
  moat_sqlite_connection_clear(&b->reading);
  close_writing(b);
  moat_sqlite_connection_clear(&b->writing);
  g_free(b);
}

static bool needs_rest(moat_backend *backend) {
  return moat_sqlite_connection_uses_wal(&self(backend)->reading) ||
         moat_sqlite_connection_uses_wal(&self(backend)->writing);
}

static void rest(moat_backend *backend) {
  sqlite_backend *b = self(backend);
  if (moat_sqlite_connection_uses_wal(&b->reading)) {
    moat_sqlite_connection_close(&b->reading);
  }
  if (moat_sqlite_connection_uses_wal(&b->writing)) {
    close_writing(b);
  }
}

static bool connect_writing(sqlite_backend *b, moat_context *context) {
  if (b->base.options->mode == MOAT_MODE_READ_ONLY) {
    return moat_refuse(&context->error, MOAT_RULE_MODE,
                       "a read-only server never opens the file for writing.");
  }
  b->writing.context = context;
  if (!moat_sqlite_connection_is_current(&b->writing)) {
    close_writing(b);
    if (!moat_sqlite_connection_open(&b->writing, context)) {
      return false;
    }
    b->writer = moat_sqlite_writer_new(b->writing.link, b->base.options, b->base.scope);
  }
  return true;
}

/* SQLite rolls a hot journal back when a writable connection first reads. */
static bool roll_back_hot_journal(sqlite_backend *b, moat_context *context) {
  bool ok = connect_writing(b, context) && moat_sqlite_link_catalog(b->writing.link, context);
  b->writing.context = NULL;
  return ok;
}

static bool begin_reading(sqlite_backend *b, moat_context *context) {
  moat_sqlite_connection *reading = &b->reading;
  reading->context = context;
  if (!moat_sqlite_connection_is_current(reading) &&
      !moat_sqlite_connection_open(reading, context)) {
    return false;
  }
  b->active = reading;
  return moat_sqlite_link_hold(reading->link, context);
}

static bool begin(moat_backend *backend, moat_context *context, const moat_plan *plan) {
  sqlite_backend *b = self(backend);
  b->plan = plan;
  if (plan->writes) {
    b->active = connect_writing(b, context) ? &b->writing : NULL;
    return b->active && moat_sqlite_writer_begin(b->writer, context, plan);
  }
  if (begin_reading(b, context)) {
    return true;
  }
  if (backend->options->mode == MOAT_MODE_READ_ONLY ||
      !moat_sqlite_met_hot_journal(&context->error)) {
    return false;
  }
  moat_error_clear(&context->error);
  moat_sqlite_connection_close(&b->reading);
  b->active = NULL;
  return roll_back_hot_journal(b, context) && begin_reading(b, context);
}

static const moat_catalog *catalog(moat_backend *backend, moat_context *context) {
  sqlite_backend *b = self(backend);
  return b->plan->writes ? moat_sqlite_link_catalog(b->active->link, context)
                         : moat_sqlite_link_loaded(b->active->link);
}

/* SQLite has no default database to set, so a name that would land in another one is an error. */
static bool check_database(moat_context *context, const moat_catalog *schema, const char *wanted,
                           const moat_facts *facts) {
  const char *shown = moat_text_shown(context->arena, wanted);
  if (!moat_catalog_database(schema, wanted)) {
    return moat_fail(&context->error,
                     "there is no database %s. list_databases shows what there is.", shown);
  }
  MOAT_EACH (access, facts->accesses) {
    if (access->table && access->database && !moat_name_equal(access->database, wanted) &&
        (moat_action_changes(access->action) ||
         moat_catalog_table(schema, wanted, access->table))) {
      if (access->through) {
        return moat_fail(&context->error,
                         "this would reach beyond %s. Name the database in the SQL, or leave out "
                         "the database argument.",
                         shown);
      }
      const char *table = moat_text_shown(context->arena, access->table);
      return moat_fail(&context->error,
                       "SQLite would not look for %s in %s. Write %s.%s in the SQL, or leave out "
                       "the database argument.",
                       table, shown, shown, table);
    }
  }
  return true;
}

static bool bind(moat_backend *backend, moat_context *context, const moat_statement *statement,
                 moat_facts *facts) {
  (void)statement;
  const char *database = self(backend)->plan->database;
  const moat_catalog *schema = catalog(backend, context);
  if (!schema) {
    return false;
  }
  moat_sqlite_bind(facts, schema);
  return !database || check_database(context, schema, database, facts);
}

static void discard_prepared(sqlite_backend *b) {
  sqlite3_finalize(b->prepared);
  b->prepared = NULL;
}

static bool prepare(moat_backend *backend, moat_context *context, const moat_statement *statement,
                    moat_facts *facts, const moat_policy *policy) {
  sqlite_backend *b = self(backend);
  discard_prepared(b);
  b->statement = statement;
  b->facts = facts;
  return moat_sqlite_inspect(b->active->link, context, statement->sql, facts, policy, &b->prepared);
}

static bool run(moat_backend *backend, moat_context *context, moat_sink *sink) {
  sqlite_backend *b = self(backend);
  bool changes = b->plan->writes && b->facts->class > MOAT_CLASS_READ;
  if (!moat_sqlite_bind_parameters(b->prepared, b->statement, context) ||
      moat_context_stopped(context) ||
      (changes && !moat_sqlite_writer_before(b->writer, context, b->facts))) {
    return false;
  }
  b->changed_schema |= b->facts->changes_schema;
  moat_sqlite_watch *watch = moat_sqlite_link_watch(b->active->link);
  watch->phase = MOAT_WATCH_RUNNING;
  /* SQLite checks a new column with a query of its own, whose columns are no result. */
  bool ok =
      moat_sqlite_drain(b->prepared, context, b->facts->changes_schema ? NULL : sink, changes);
  watch->phase = MOAT_WATCH_TRUSTING;
  discard_prepared(b);
  /* A module may swallow a denial, and go on with less than it asked for. */
  ok = moat_sqlite_connection_verify(b->active, context) && ok &&
       context->error.kind == MOAT_ERROR_NONE;
  return ok && (!changes || moat_sqlite_writer_after(b->writer, context, b->facts)) &&
         (!b->facts->changes_schema ||
          moat_sqlite_review_schema(b->active->link, context, backend->scope, watch->catalog));
}

static bool effects(moat_backend *backend, moat_context *context, moat_effects *found) {
  return moat_sqlite_writer_effects(self(backend)->writer, context, found);
}

static bool commit(moat_backend *backend, moat_context *context, const char **undo_id) {
  return moat_sqlite_writer_commit(self(backend)->writer, context, undo_id);
}

static void end_writing(sqlite_backend *b) {
  b->writing.context = NULL;
  moat_sqlite_writer_end(b->writer);
  if (b->changed_schema) {
    moat_sqlite_link_doubt(b->writing.link);
  }
  /* Frames left in the log would override another file that is put in this one's place. */
  if (moat_sqlite_connection_uses_wal(&b->writing)) {
    sqlite3_wal_checkpoint_v2(active_db(b), NULL, SQLITE_CHECKPOINT_TRUNCATE, NULL, NULL);
  }
}

static void end(moat_backend *backend, moat_context *context) {
  (void)context;
  sqlite_backend *b = self(backend);
  discard_prepared(b);
  if (b->active == &b->writing) {
    end_writing(b);
  } else if (b->active) {
    moat_sqlite_link_release(b->reading.link);
  }
  b->reading.context = b->writing.context = NULL;
  b->active = NULL;
  b->changed_schema = false;
}

static bool table_size(moat_backend *backend, moat_context *context, const moat_table *table,
                       moat_table_size *size) {
  return moat_sqlite_table_size(active_db(self(backend)), context, table, size);
}

static bool report(moat_backend *backend, moat_context *context, moat_report which,
                   moat_sink *sink) {
  if (which == MOAT_REPORT_UNDO_HISTORY) {
    return moat_sqlite_journal_history(backend->options, context, sink);
  }
  return which == MOAT_REPORT_SERVER_METRICS
             ? moat_sqlite_metrics(active_db(self(backend)), context, backend->scope, sink)
             : moat_fail(&context->error, "SQLite has no server to report on");
}

static bool undo(moat_backend *backend, moat_context *context, const char *undo_id) {
  sqlite_backend *b = self(backend);
  b->changed_schema = true;
  const moat_catalog *before = catalog(backend, context);
  return before && moat_sqlite_writer_undo(b->writer, context, undo_id) &&
         moat_sqlite_review_schema(b->active->link, context, backend->scope, before);
}

static bool purge(moat_backend *backend, moat_context *context) {
  return moat_sqlite_journal_purge(backend->options, context);
}

static moat_outcome recover(moat_backend *backend, moat_context *context, const char *ticket) {
  sqlite_backend *b = self(backend);
  if (backend->options->mode == MOAT_MODE_READ_ONLY) {
    return MOAT_OUTCOME_ROLLED_BACK;
  }
  moat_outcome outcome = connect_writing(b, context)
                             ? moat_sqlite_writer_recover(b->writer, context, ticket)
                             : MOAT_OUTCOME_UNKNOWN;
  b->writing.context = NULL;
  return outcome;
}

const moat_backend_type moat_sqlite_backend = {
    .transactional = true,
    .unique_keys = true,
    .has_returning = true,
    .stable_order = true,
    .open = open_backend,
    .close = close_backend,
    .needs_rest = needs_rest,
    .rest = rest,
    .begin = begin,
    .catalog = catalog,
    .bind = bind,
    .prepare = prepare,
    .run = run,
    .effects = effects,
    .commit = commit,
    .end = end,
    .table_size = table_size,
    .report = report,
    .undo = undo,
    .purge = purge,
    .recover = recover,
};
