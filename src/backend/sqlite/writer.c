#include "backend/sqlite/writer.h"

#include "backend/sqlite/definitions.h"
#include "backend/sqlite/identity.h"
#include "backend/sqlite/undo.h"
#include "base/text.h"

#include <string.h>

/* The ticket of a commit that has no entry. Any other is an entry's id, after one of the two. */
#define TICKET_UNRECORDED "commit"
#define TICKET_CHANGE "change "
#define TICKET_UNDO "undo "

enum { LISTED_BYTES = 200 };

typedef struct {
  moat_transaction transaction;
  moat_changeset *changeset;
  moat_tally *tally;
  moat_recorder *recorder; /* NULL between transactions */
  moat_rebuild rebuild;
  moat_definition definition;
  moat_entry entry;     /* of this change, or of the one that is undone */
  moat_names databases; /* that it has changed */
  bool undoes, changes_schema;
  int64_t old_schema;
} change;

struct moat_sqlite_writer {
  moat_transaction blank;
  moat_journal journal;
  change open;
};

static void on_change(void *data, sqlite3 *db, int operation, const char *database,
                      const char *table, sqlite3_int64 old_rowid, sqlite3_int64 new_rowid) {
  (void)db;
  const moat_sqlite_writer *writer = data;
  if (writer->open.recorder) {
    moat_recorder_hear(writer->open.recorder, operation, database, table, old_rowid, new_rowid);
  }
}

moat_sqlite_writer *moat_sqlite_writer_new(moat_sqlite_link *link, const moat_options *options,
                                           const moat_scope *scope) {
  moat_sqlite_writer *writer = g_new0(moat_sqlite_writer, 1);
  writer->blank = (moat_transaction){link, moat_sqlite_link_db(link), options, scope};
  writer->journal.options = options;
  /* A statement that is prepared without the hook may skip it, and modules keep theirs. */
  sqlite3_preupdate_hook(writer->blank.db, on_change, writer);
  return writer;
}

void moat_sqlite_writer_free(moat_sqlite_writer *writer) {
  sqlite3_preupdate_hook(writer->blank.db, NULL, NULL);
  moat_journal_close(&writer->journal);
  g_free(writer);
}

bool moat_sqlite_writer_begin(moat_sqlite_writer *writer, moat_context *context,
                              const moat_plan *plan) {
  change *c = &writer->open;
  moat_transaction *transaction = &c->transaction;
  if (transaction->ignored_checks &&
      !moat_sqlite_exec(transaction->db, context, "PRAGMA ignore_check_constraints = OFF")) {
    return false;
  }
  *c = (change){writer->blank, .rebuild = {transaction}};
  transaction->context = context;
  transaction->arena = context->arena;
  transaction->plan = plan;
  c->changeset = moat_changeset_new(transaction);
  c->tally = moat_tally_new(transaction);
  c->recorder = moat_recorder_new(transaction, c->tally, c->changeset);
  if (transaction->options->no_undo) {
    moat_changeset_abandon(c->changeset, "the server runs with --no-undo");
  }
  return moat_sqlite_exec(transaction->db, context, "BEGIN IMMEDIATE") &&
         moat_rebuild_arrange(&c->rebuild, 0);
}

/* The sum over all databases, which any change of a schema raises. */
static bool read_schema_version(const moat_transaction *transaction, int64_t *sum) {
  *sum = 0;
  for (int i = 0; sqlite3_db_name(transaction->db, i); i++) {
    const char *name = sqlite3_db_name(transaction->db, i);
    int64_t version = 0;
    if (strcmp(name, "temp") != 0 &&
        !moat_sqlite_run_for_number(moat_sqlite_prepare(transaction->db, transaction->context,
                                                        "PRAGMA \"%w\".schema_version", name),
                                    transaction->context, &version)) {
      return false;
    }
    *sum += version;
  }
  return true;
}

bool moat_sqlite_writer_before(moat_sqlite_writer *writer, moat_context *context,
                               const moat_facts *facts) {
  change *c = &writer->open;
  moat_rebuild_step step;
  if (!moat_rebuild_enter(&c->rebuild, facts, &step)) {
    return false;
  }
  if (!moat_changes_definition(facts)) {
    return moat_recorder_listen(c->recorder, moat_sqlite_link_catalog(c->transaction.link, context),
                                NULL);
  }
  if (!c->changes_schema && !read_schema_version(&c->transaction, &c->old_schema)) {
    return false;
  }
  c->changes_schema = true;
  c->definition =
      (moat_definition){&c->transaction, c->recorder, c->tally, c->changeset, facts, step};
  return moat_definition_before(&c->definition);
}

bool moat_sqlite_writer_after(moat_sqlite_writer *writer, moat_context *context,
                              const moat_facts *facts) {
  (void)context;
  change *c = &writer->open;
  return (moat_changes_definition(facts) ? moat_definition_after(&c->definition)
                                         : moat_recorder_settle(c->recorder, facts)) &&
         moat_rebuild_arrange(&c->rebuild, (size_t)(facts - c->transaction.plan->facts) + 1);
}

static bool check_entry(change *c) {
  moat_context *context = c->transaction.context;
  const moat_entry *entry = &c->entry;
  const char *problem = NULL;
  if (entry->state == MOAT_ENTRY_ABSENT ||
      (context->caller && g_strcmp0(context->caller, entry->caller) != 0)) {
    problem = "no change of yours to this database has that id. The journal keeps changes for 7 "
              "days, or until it holds 256 MiB.";
  } else if (entry->state == MOAT_ENTRY_UNDONE) {
    problem = "that change has already been undone.";
  } else if (entry->state != MOAT_ENTRY_COMMITTED) {
    problem = "a crash left it unknown whether that change is in the database, so it is never "
              "undone. Look at the rows, and put them right by hand.";
  } else if (!moat_identity_match(&c->transaction, entry->files, &c->databases)) {
    problem = "that change was made to another file: the database has been replaced since, or is "
              "not attached.";
  }
  return !problem || moat_refuse(&context->error, MOAT_RULE_UNDO, "%s", problem);
}

bool moat_sqlite_writer_undo(moat_sqlite_writer *writer, moat_context *context,
                             const char *undo_id) {
  change *c = &writer->open;
  if (c->transaction.options->no_undo) {
    return moat_refuse(&context->error, MOAT_RULE_UNDO, "the server runs with --no-undo.");
  }
  moat_undo undo = {&c->transaction, &writer->journal, &c->entry, c->recorder, c->tally};
  moat_changeset_abandon(c->changeset, "an undo cannot itself be undone");
  c->undoes = true;
  bool ok = moat_journal_find(&writer->journal, context, undo_id, &c->entry) && check_entry(c) &&
            read_schema_version(&c->transaction, &c->old_schema) && moat_undo_run(&undo);
  c->changes_schema = undo.changes_schema;
  return ok;
}

static bool check_deferred_keys(const moat_transaction *transaction) {
  int violated = 0;
  sqlite3_db_status(transaction->db, SQLITE_DBSTATUS_DEFERRED_FKS, &violated, &(int){0}, false);
  return !violated ||
         moat_fail(&transaction->context->error,
                   "FOREIGN KEY constraint failed: a deferred foreign key is still broken when the "
                   "change ends. Add or keep the parent row in the same batch.");
}

static void note_database(change *c, const char *database) {
  MOAT_EACH (known, c->databases) {
    if (moat_name_equal(*known, database)) {
      return;
    }
  }
  *MOAT_PUSH(c->transaction.arena, c->databases) = database;
}

static const char *listed(moat_arena *arena, const char *text, size_t length) {
  size_t kept = moat_text_fit(text, length, LISTED_BYTES);
  return moat_arena_printf(arena, "%.*s%s", (int)kept, text, kept < length ? "…" : "");
}

static const char *summary_of(moat_arena *arena, const moat_effects *effects) {
  static const char *const words[] = {"inserted", "updated", "deleted"};
  GString *text = moat_arena_string(arena);
  MOAT_EACH (table, effects->tables) {
    const int64_t counts[] = {table->inserted, table->updated, table->deleted};
    for (size_t i = 0; !table->upkeep && i < G_N_ELEMENTS(counts); i++) {
      if (counts[i] > 0) {
        g_string_append_printf(text, "%s%" G_GINT64_FORMAT " %s in %s", text->len > 0 ? ", " : "",
                               counts[i], words[i],
                               moat_table_label(arena, table->database, table->table));
      }
    }
  }
  return listed(arena, text->str, text->len);
}

bool moat_sqlite_writer_effects(moat_sqlite_writer *writer, moat_context *context,
                                moat_effects *effects) {
  change *c = &writer->open;
  if (!check_deferred_keys(&c->transaction) || !moat_rebuild_check(&c->rebuild) ||
      !moat_recorder_end_run(c->recorder)) {
    return false;
  }
  if (moat_changeset_count(c->changeset) == 0) {
    moat_changeset_abandon(c->changeset, "it changes no row and no definition");
  }
  *effects = (moat_effects){.counted = true,
                            .changes_schema = c->changes_schema,
                            .no_undo = moat_changeset_problem(c->changeset)};
  moat_tally_report(c->tally, effects);
  MOAT_EACH (table, effects->tables) {
    note_database(c, table->database);
  }
  c->entry.effects = summary_of(context->arena, effects);
  return true;
}

/* Makes the journal's half of the commit durable. */
static bool prepare_entry(moat_sqlite_writer *writer) {
  change *c = &writer->open;
  moat_context *context = c->transaction.context;
  moat_entry *entry = &c->entry;
  entry->old_schema = entry->new_schema = c->old_schema;
  if (c->changes_schema && !read_schema_version(&c->transaction, &entry->new_schema)) {
    return false;
  }
  if (c->undoes) {
    entry->state = MOAT_ENTRY_UNDOING;
    return moat_journal_update(&writer->journal, context, entry);
  }
  const moat_plan *plan = c->transaction.plan;
  entry->caller = context->caller;
  entry->files = moat_identity_describe(&c->transaction, &c->databases);
  entry->sql = listed(context->arena, plan->statements[0].sql, plan->statements[0].length);
  if (plan->count > 1) {
    entry->sql =
        moat_arena_printf(context->arena, "%s (and %zu more)", entry->sql, plan->count - 1);
  }
  return moat_journal_add(&writer->journal, context, entry, c->changeset);
}

/* Confirms or withdraws that half. A failure here changes nothing about the outcome. */
static bool settle_entry(moat_sqlite_writer *writer, moat_outcome outcome) {
  change *c = &writer->open;
  bool kept = outcome == MOAT_OUTCOME_COMMITTED;
  if (outcome == MOAT_OUTCOME_UNKNOWN) {
    return false;
  }
  if (c->undoes) {
    c->entry.state = kept ? MOAT_ENTRY_UNDONE : MOAT_ENTRY_COMMITTED;
  } else {
    c->entry.state = kept ? MOAT_ENTRY_COMMITTED : MOAT_ENTRY_ABSENT;
    c->entry.files = moat_identity_describe(&c->transaction, &c->databases);
  }
  moat_context quiet = *c->transaction.context;
  moat_error_clear(&quiet.error);
  return moat_journal_update(&writer->journal, &quiet, &c->entry);
}

/* A commit can fail after its point of no return: while syncing, while removing SQLite's own
 * journal, or between two files. */
static moat_outcome outcome_of_failed_commit(const change *c) {
  int status = sqlite3_extended_errcode(c->transaction.db);
  bool before_the_point = (status & 0xFF) != SQLITE_IOERR || status == SQLITE_IOERR_WRITE;
  return !sqlite3_get_autocommit(c->transaction.db) || (before_the_point && c->databases.count <= 1)
             ? MOAT_OUTCOME_ROLLED_BACK
             : MOAT_OUTCOME_UNKNOWN;
}

bool moat_sqlite_writer_commit(moat_sqlite_writer *writer, moat_context *context,
                               const char **undo_id) {
  change *c = &writer->open;
  bool recorded = c->undoes || !moat_changeset_problem(c->changeset);
  *undo_id = NULL;
  if (recorded && !prepare_entry(writer)) {
    return false;
  }
  moat_context_leave_ticket(
      context, recorded ? moat_arena_printf(context->arena, "%s%s",
                                            c->undoes ? TICKET_UNDO : TICKET_CHANGE, c->entry.id)
                        : TICKET_UNRECORDED);
  bool committed = moat_sqlite_exec(c->transaction.db, context, "COMMIT");
  moat_outcome outcome = committed ? MOAT_OUTCOME_COMMITTED : outcome_of_failed_commit(c);
  if (outcome == MOAT_OUTCOME_UNKNOWN) {
    context->outcome_unknown = true;
    moat_error_add(&context->error, "The change may or may not have been kept: look at the rows "
                                    "before trying again.");
  }
  if (recorded && settle_entry(writer, outcome) && committed && !c->undoes) {
    *undo_id = c->entry.id;
  }
  return committed;
}

void moat_sqlite_writer_end(moat_sqlite_writer *writer) {
  change *c = &writer->open;
  const moat_transaction *transaction = &c->transaction;
  if (!c->recorder) {
    return;
  }
  moat_recorder_stop(c->recorder);
  moat_changeset_clear(c->changeset);
  c->recorder = NULL;
  if (!sqlite3_get_autocommit(transaction->db)) {
    sqlite3_exec(transaction->db, "ROLLBACK", NULL, NULL, NULL);
  }
  moat_transaction_switch(transaction, SQLITE_DBCONFIG_DEFENSIVE, true);
  moat_transaction_switch(transaction, SQLITE_DBCONFIG_ENABLE_TRIGGER, true);
  if (transaction->wrote_shadow_tables) {
    sqlite3_exec(transaction->db, "PRAGMA writable_schema = RESET", NULL, NULL, NULL);
  }
}

/* What became of the step that the entry was left in. The write lock is held. */
static moat_outcome investigate(moat_sqlite_writer *writer) {
  change *c = &writer->open;
  const moat_entry *entry = &c->entry;
  int64_t version = 0;
  if (!moat_identity_match(&c->transaction, entry->files, &c->databases) ||
      c->databases.count > 1 || !read_schema_version(&c->transaction, &version)) {
    return MOAT_OUTCOME_UNKNOWN;
  }
  if (entry->old_schema != entry->new_schema) {
    return version == entry->old_schema   ? MOAT_OUTCOME_ROLLED_BACK
           : version == entry->new_schema ? MOAT_OUTCOME_COMMITTED
                                          : MOAT_OUTCOME_UNKNOWN;
  }
  moat_outcome of_change =
      moat_undo_inspect(&(moat_undo){&c->transaction, &writer->journal, entry});
  if (!c->undoes || of_change == MOAT_OUTCOME_UNKNOWN) {
    return of_change;
  }
  return of_change == MOAT_OUTCOME_COMMITTED ? MOAT_OUTCOME_ROLLED_BACK : MOAT_OUTCOME_COMMITTED;
}

static moat_outcome reconcile(moat_sqlite_writer *writer, const char *ticket) {
  change *c = &writer->open;
  c->undoes = g_str_has_prefix(ticket, TICKET_UNDO);
  const char *id = strchr(ticket, ' ');
  if (!id || !moat_journal_find(&writer->journal, c->transaction.context, id, &c->entry)) {
    return MOAT_OUTCOME_UNKNOWN;
  }
  if (c->entry.state == (c->undoes ? MOAT_ENTRY_UNDOING : MOAT_ENTRY_PENDING)) {
    moat_outcome outcome = investigate(writer);
    settle_entry(writer, outcome);
    return outcome;
  }
  return c->entry.state >= (c->undoes ? MOAT_ENTRY_UNDONE : MOAT_ENTRY_COMMITTED)
             ? MOAT_OUTCOME_COMMITTED
             : MOAT_OUTCOME_UNKNOWN;
}

moat_outcome moat_sqlite_writer_recover(moat_sqlite_writer *writer, moat_context *context,
                                        const char *ticket) {
  static const moat_plan plan = {.writes = true};
  /* Taking the lock has SQLite roll back what the killed process left. With no ticket, that process
   * never came to its commit. */
  bool locked = moat_sqlite_writer_begin(writer, context, &plan);
  moat_outcome outcome = !ticket  ? MOAT_OUTCOME_ROLLED_BACK
                         : locked ? reconcile(writer, ticket)
                                  : MOAT_OUTCOME_UNKNOWN;
  moat_sqlite_writer_end(writer);
  return outcome;
}
