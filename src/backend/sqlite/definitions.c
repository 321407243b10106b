#include "backend/sqlite/definitions.h"

#include "base/text.h"

#include <string.h>

#define SQL(definition, ...) moat_transaction_sql((definition)->transaction, __VA_ARGS__)

bool moat_changes_definition(const moat_facts *facts) {
  const moat_sqlite_outline *outline = moat_sqlite_outline_of(facts);
  return outline && moat_has_trait(outline->verb, MOAT_MAKES | MOAT_DROPS | MOAT_ALTERS);
}

/* The table that a statement is about, if `catalog` has it. */
static const moat_table *subject(const moat_catalog *catalog, const moat_sqlite_outline *outline,
                                 const moat_catalog *without) {
  bool part = moat_has_trait(outline->verb, MOAT_OF_PART);
  bool index = moat_has_trait(outline->verb, MOAT_OF_INDEX);
  MOAT_EACH (entry, catalog->tables) {
    const moat_table *table = *entry;
    if ((outline->database && !moat_name_equal(table->database, outline->database)) ||
        (part ? !moat_index_or_trigger_sql(table, index, outline->name)
              : !moat_name_equal(table->name, outline->name))) {
      continue;
    }
    const moat_table *twin =
        without ? moat_catalog_table(without, table->database, table->name) : NULL;
    if (!twin || (part && !moat_index_or_trigger_sql(twin, index, outline->name))) {
      return table;
    }
  }
  return NULL;
}

bool moat_definition_before(moat_definition *definition) {
  const moat_sqlite_outline *outline = moat_sqlite_outline_of(definition->facts);
  const moat_catalog *catalog = moat_transaction_catalog(definition->transaction);
  if (!catalog || !moat_recorder_end_run(definition->recorder)) {
    return false;
  }
  const moat_table *table =
      moat_has_trait(outline->verb, MOAT_MAKES) ? NULL : subject(catalog, outline, NULL);
  definition->old_catalog = catalog;
  definition->old_table = table;
  if (outline->verb == MOAT_SQLITE_DROP_COLUMN) {
    moat_changeset_abandon(definition->changeset, "the values of a dropped column are not kept");
  } else if (outline->verb == MOAT_SQLITE_ALTER_CONSTRAINT) {
    moat_changeset_abandon(definition->changeset, "a change of constraints is not recorded");
  }
  bool drops = outline->verb == MOAT_SQLITE_DROP_TABLE;
  return moat_recorder_listen(definition->recorder, catalog, table) &&
         (!table || !(drops || outline->verb == MOAT_SQLITE_DROP_COLUMN) ||
          moat_recorder_scan(definition->recorder, table, drops ? SQLITE_DELETE : SQLITE_UPDATE));
}

/* SQLite stores "CREATE …" and a name without its database. */
static void add_stored_sql(const moat_definition *definition, moat_reversal *reversal,
                           const char *sql) {
  if (!sql) {
    return;
  }
  g_auto(GStrv) words = g_strsplit(sql, " ", 4);
  bool long_verb = g_strv_length(words) > 1 &&
                   (moat_name_equal(words[1], "UNIQUE") || moat_name_equal(words[1], "VIRTUAL"));
  size_t name = 0;
  for (guint i = 0; i < MIN(long_verb ? 3U : 2U, g_strv_length(words) - 1); i++) {
    name += strlen(words[i]) + 1;
  }
  *MOAT_PUSH(definition->transaction->arena, reversal->statements) =
      strcmp(reversal->database, "main") == 0
          ? sql
          : SQL(definition, "%.*s\"%w\".%s", (int)name, sql, reversal->database, sql + name);
}

static void add_statement(const moat_definition *definition, moat_reversal *reversal,
                          const char *sql) {
  *MOAT_PUSH(definition->transaction->arena, reversal->statements) = sql;
}

static void recreate_table(const moat_definition *definition, moat_reversal *reversal) {
  const moat_table *table = definition->old_table;
  add_stored_sql(definition, reversal, table->sql);
  MOAT_EACH (index, table->indexes) {
    add_stored_sql(definition, reversal, index->sql);
  }
  MOAT_EACH (trigger, table->triggers) {
    add_stored_sql(definition, reversal, trigger->sql);
  }
  /* A new index has first rows of its own, in place of which the old ones go. */
  MOAT_EACH (other, definition->old_catalog->tables) {
    if ((*other)->owner && (*other)->database == table->database &&
        moat_name_equal((*other)->owner, table->name)) {
      add_statement(definition, reversal,
                    SQL(definition, "DELETE FROM %s",
                        moat_transaction_name(definition->transaction, *other)));
    }
  }
}

static void drop_new_table(const moat_definition *definition, moat_reversal *reversal,
                           const moat_catalog *catalog, const moat_table *table) {
  const moat_table *rows =
      table->kind == MOAT_TABLE_VIRTUAL ? moat_rows_of_index(catalog, table) : table;
  bool view = table->kind == MOAT_TABLE_VIEW;
  if (!rows) {
    moat_changeset_abandon(definition->changeset,
                           "the storage of the new virtual table is not known");
  } else if (!view) {
    reversal->probe =
        SQL(definition, "SELECT 1 FROM %s", moat_transaction_name(definition->transaction, rows));
  }
  add_statement(definition, reversal,
                SQL(definition, "DROP %s %s", view ? "VIEW" : "TABLE",
                    moat_transaction_name(definition->transaction, table)));
}

/* Every row has the same value in it now, and one that comes to differ must not be lost. */
static bool drop_new_column(const moat_definition *definition, moat_reversal *reversal,
                            const moat_table *table) {
  const moat_transaction *transaction = definition->transaction;
  const moat_column *column = &table->columns.items[table->columns.count - 1];
  const char *name = moat_transaction_name(transaction, table);
  add_statement(definition, reversal,
                SQL(definition, "ALTER TABLE %s DROP COLUMN \"%w\"", name, column->name));
  if (column->generated) {
    return true;
  }
  sqlite3_stmt *first = moat_sqlite_prepare(transaction->db, transaction->context,
                                            "SELECT quote(\"%w\") FROM %s", column->name, name);
  bool has_rows = first && sqlite3_step(first) == SQLITE_ROW;
  reversal->probe =
      SQL(definition, "SELECT 1 FROM %s WHERE quote(\"%w\") IS NOT %Q", name, column->name,
          has_rows ? (const char *)sqlite3_column_text(first, 0) : "NULL");
  return first && (sqlite3_finalize(first) == SQLITE_OK ||
                   moat_sqlite_fail(transaction->db, transaction->context));
}

static void rename_columns_back(const moat_definition *definition, moat_reversal *reversal,
                                const moat_table *table) {
  const moat_table *old = definition->old_table;
  for (size_t i = 0; i < MIN(table->columns.count, old->columns.count); i++) {
    if (strcmp(table->columns.items[i].name, old->columns.items[i].name) != 0) {
      add_statement(definition, reversal,
                    SQL(definition, "ALTER TABLE %s RENAME COLUMN \"%w\" TO \"%w\"",
                        moat_transaction_name(definition->transaction, table),
                        table->columns.items[i].name, old->columns.items[i].name));
    }
  }
}

static void rename_table_back(const moat_definition *definition, moat_reversal *reversal,
                              const moat_table *table) {
  const moat_table *old = definition->old_table;
  moat_arena *arena = definition->transaction->arena;
  reversal->detail = old->name;
  reversal->keeps_references = definition->step != MOAT_REBUILD_NONE;
  moat_tally_rename(definition->tally, old->database, old->name, table->name);
  /* Afterwards, references to either name cannot be told apart. */
  if (definition->step == MOAT_REBUILD_FILL
          ? moat_count_dependents(arena, definition->old_catalog, old) > 0
          : definition->step == MOAT_REBUILD_NONE &&
                moat_count_dependents(arena, definition->old_catalog, table) > 0) {
    moat_changeset_abandon(definition->changeset,
                           "the rename joins the references to two names into one");
  }
  add_statement(definition, reversal,
                SQL(definition, "ALTER TABLE %s RENAME TO \"%w\"",
                    moat_transaction_name(definition->transaction, table), old->name));
}

static bool describe_reversal(const moat_definition *definition, const moat_catalog *catalog,
                              const moat_table *table, moat_reversal *reversal) {
  bool index = moat_has_trait(reversal->verb, MOAT_OF_INDEX);
  switch (reversal->verb) {
  case MOAT_SQLITE_CREATE_INDEX:
  case MOAT_SQLITE_CREATE_TRIGGER:
    add_statement(definition, reversal,
                  SQL(definition, "DROP %s \"%w\".\"%w\"", index ? "INDEX" : "TRIGGER",
                      table->database, reversal->detail));
    break;
  case MOAT_SQLITE_DROP_INDEX:
  case MOAT_SQLITE_DROP_TRIGGER:
    add_stored_sql(definition, reversal, moat_index_or_trigger_sql(table, index, reversal->detail));
    break;
  case MOAT_SQLITE_DROP_TABLE:
  case MOAT_SQLITE_DROP_VIEW:
    recreate_table(definition, reversal);
    break;
  case MOAT_SQLITE_RENAME_TABLE:
    rename_table_back(definition, reversal, table);
    break;
  case MOAT_SQLITE_RENAME_COLUMN:
    rename_columns_back(definition, reversal, table);
    break;
  case MOAT_SQLITE_ADD_COLUMN:
    return drop_new_column(definition, reversal, table);
  default:
    drop_new_table(definition, reversal, catalog, table);
  }
  return true;
}

static bool has_broken_view(const moat_catalog *catalog) {
  MOAT_EACH (table, catalog->tables) {
    if ((*table)->kind == MOAT_TABLE_VIEW && (*table)->problem) {
      return true;
    }
  }
  return false;
}

/* What another program made may need a collation or a function that only it has, and SQLite drops
 * no column while any view is broken. */
static bool is_doubtful(moat_sqlite_verb verb, const moat_catalog *catalog,
                        const moat_table *table) {
  return verb == MOAT_SQLITE_DROP_INDEX ||
         (verb == MOAT_SQLITE_DROP_TABLE && table->kind == MOAT_TABLE_PLAIN) ||
         (verb == MOAT_SQLITE_ADD_COLUMN && has_broken_view(catalog));
}

/* So that no undo is promised that cannot work. */
static bool rehearse(const moat_definition *definition, const moat_reversal *reversal) {
  const moat_transaction *transaction = definition->transaction;
  moat_context *context = transaction->context;
  if (!moat_sqlite_exec(transaction->db, context, "SAVEPOINT rehearsal")) {
    return false;
  }
  if (!moat_reversal_try(transaction, reversal) &&
      (sqlite3_errcode(transaction->db) & 0xFF) == SQLITE_ERROR) {
    moat_error_clear(&context->error);
    moat_changeset_abandon(definition->changeset,
                           reversal->verb == MOAT_SQLITE_ADD_COLUMN
                               ? "SQLite drops no column while a view is broken"
                               : "this SQLite could not create what is dropped again");
  }
  return context->error.kind == MOAT_ERROR_NONE &&
         moat_sqlite_exec(transaction->db, context, "ROLLBACK TO rehearsal; RELEASE rehearsal");
}

static bool record_reversal(const moat_definition *definition, const moat_catalog *catalog,
                            const moat_table *table) {
  const moat_sqlite_outline *outline = moat_sqlite_outline_of(definition->facts);
  moat_reversal reversal = {outline->verb, table->database, table->name,
                            moat_has_trait(outline->verb, MOAT_OF_PART) ? outline->name : "",
                            .probe = ""};
  if (!describe_reversal(definition, catalog, table, &reversal)) {
    return false;
  }
  if (moat_changeset_problem(definition->changeset)) {
    return true;
  }
  reversal.guard = moat_reversal_guard(definition->transaction->arena, catalog, &reversal);
  g_autoptr(GString) part = g_string_new(NULL);
  moat_pack_reversal(part, &reversal);
  return (!is_doubtful(outline->verb, catalog, table) || rehearse(definition, &reversal)) &&
         moat_changeset_add_part(definition->changeset, part);
}

/* The table as the statement left it, or as it was before a drop. NULL if nothing happened. */
static const moat_table *outcome(const moat_definition *definition, const moat_catalog *catalog) {
  const moat_sqlite_outline *outline = moat_sqlite_outline_of(definition->facts);
  const moat_table *old = definition->old_table;
  if (moat_has_trait(outline->verb, MOAT_MAKES)) {
    return subject(catalog, outline, definition->old_catalog);
  }
  if (!old || moat_has_trait(outline->verb, MOAT_DROPS)) {
    return old;
  }
  return moat_catalog_table(catalog, old->database,
                            outline->verb == MOAT_SQLITE_RENAME_TABLE ? outline->detail
                                                                      : old->name);
}

bool moat_definition_after(moat_definition *definition) {
  moat_recorder *recorder = definition->recorder;
  if (!moat_recorder_settle(recorder, definition->facts) || !moat_recorder_end_run(recorder)) {
    return false;
  }
  const moat_catalog *catalog = moat_transaction_catalog(definition->transaction);
  const moat_table *table = catalog ? outcome(definition, catalog) : NULL;
  if (!table) {
    return catalog;
  }
  moat_tally_table(definition->tally, table->database, table->name);
  return record_reversal(definition, catalog, table) &&
         (moat_sqlite_outline_of(definition->facts)->verb != MOAT_SQLITE_CREATE_TABLE_AS ||
          (moat_recorder_listen(recorder, catalog, NULL) &&
           moat_recorder_scan(recorder, table, SQLITE_INSERT) &&
           moat_recorder_settle(recorder, NULL)));
}
