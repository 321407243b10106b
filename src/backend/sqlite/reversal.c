#include "backend/sqlite/reversal.h"

#include "backend/sqlite/rebuild.h"
#include "base/text.h"

#include <string.h>

/* The statements that change a definition. The journal stores their names. */
static const struct definition_verb {
  moat_sqlite_verb verb;
  unsigned traits;
  const char *name;
} verbs[] = {
    {MOAT_SQLITE_CREATE_TABLE, MOAT_MAKES, "create table"},
    {MOAT_SQLITE_CREATE_TABLE_AS, MOAT_MAKES, "create table as"},
    {MOAT_SQLITE_CREATE_VIRTUAL_TABLE, MOAT_MAKES, "create virtual table"},
    {MOAT_SQLITE_CREATE_VIEW, MOAT_MAKES, "create view"},
    {MOAT_SQLITE_CREATE_INDEX, MOAT_MAKES | MOAT_OF_INDEX, "create index"},
    {MOAT_SQLITE_CREATE_TRIGGER, MOAT_MAKES | MOAT_OF_TRIGGER, "create trigger"},
    {MOAT_SQLITE_DROP_TABLE, MOAT_DROPS, "drop table"},
    {MOAT_SQLITE_DROP_VIEW, MOAT_DROPS, "drop view"},
    {MOAT_SQLITE_DROP_INDEX, MOAT_DROPS | MOAT_OF_INDEX, "drop index"},
    {MOAT_SQLITE_DROP_TRIGGER, MOAT_DROPS | MOAT_OF_TRIGGER, "drop trigger"},
    {MOAT_SQLITE_RENAME_TABLE, MOAT_ALTERS, "rename table"},
    {MOAT_SQLITE_RENAME_COLUMN, MOAT_ALTERS, "rename column"},
    {MOAT_SQLITE_ADD_COLUMN, MOAT_ALTERS, "add column"},
    {MOAT_SQLITE_DROP_COLUMN, MOAT_ALTERS, "drop column"},
    {MOAT_SQLITE_ALTER_CONSTRAINT, MOAT_ALTERS, "alter constraint"},
};

/* Any other verb has no name and no traits. */
static struct definition_verb about(moat_sqlite_verb verb) {
  for (size_t i = 0; i < G_N_ELEMENTS(verbs); i++) {
    if (verbs[i].verb == verb) {
      return verbs[i];
    }
  }
  return (struct definition_verb){verb};
}

bool moat_has_trait(moat_sqlite_verb verb, unsigned traits) {
  return about(verb).traits & traits;
}

static moat_sqlite_verb unpack_verb(moat_packed *part) {
  const char *name = moat_unpack_text(part);
  for (size_t i = 0; i < G_N_ELEMENTS(verbs); i++) {
    if (strcmp(verbs[i].name, name) == 0) {
      return verbs[i].verb;
    }
  }
  part->damaged = true;
  return MOAT_SQLITE_OTHER;
}

bool moat_unpack_reversal(moat_packed *part, moat_arena *arena, moat_reversal *reversal) {
  *reversal = (moat_reversal){.verb = unpack_verb(part)};
  reversal->database = moat_unpack_text(part);
  reversal->name = moat_unpack_text(part);
  reversal->detail = moat_unpack_text(part);
  reversal->keeps_references = moat_unpack_number(part) != 0;
  reversal->guard = moat_unpack_word(part);
  reversal->probe = moat_unpack_text(part);
  while (part->length > 0) {
    *MOAT_PUSH(arena, reversal->statements) = moat_unpack_text(part);
  }
  return !part->damaged;
}

void moat_pack_reversal(GString *part, const moat_reversal *reversal) {
  moat_pack_number(part, MOAT_PART_SCHEMA);
  moat_pack_text(part, about(reversal->verb).name);
  moat_pack_text(part, reversal->database);
  moat_pack_text(part, reversal->name);
  moat_pack_text(part, reversal->detail);
  moat_pack_number(part, reversal->keeps_references);
  moat_pack_word(part, reversal->guard);
  moat_pack_text(part, reversal->probe);
  MOAT_EACH (statement, reversal->statements) {
    moat_pack_text(part, *statement);
  }
}

/* Leaves out quotes and case, which a rename and its reverse do not put back. */
static uint64_t hash_sql(const char *sql) {
  uint64_t hash = 0;
  for (; sql && *sql; sql++) {
    char letter = g_ascii_tolower(*sql);
    hash = strchr("\"'`[]", letter) ? hash : moat_packed_hash(hash, (moat_packed){&letter, 1});
  }
  return hash;
}

const char *moat_index_or_trigger_sql(const moat_table *table, bool index, const char *name) {
  MOAT_EACH (candidate, table->indexes) {
    if (index && moat_name_equal(candidate->name, name)) {
      return candidate->sql;
    }
  }
  MOAT_EACH (candidate, table->triggers) {
    if (!index && moat_name_equal(candidate->name, name)) {
      return candidate->sql;
    }
  }
  return NULL;
}

uint64_t moat_reversal_guard(moat_arena *arena, const moat_catalog *catalog,
                             const moat_reversal *reversal) {
  const moat_table *table = moat_catalog_table(catalog, reversal->database, reversal->name);
  if (!table) {
    return 0;
  }
  uint64_t hash =
      table->kind == MOAT_TABLE_VIEW ? hash_sql(table->sql) : moat_rows_layout(catalog, table);
  if (moat_has_trait(reversal->verb, MOAT_OF_PART)) {
    hash += hash_sql(moat_index_or_trigger_sql(table, moat_has_trait(reversal->verb, MOAT_OF_INDEX),
                                               reversal->detail));
  } else if (moat_has_trait(reversal->verb, MOAT_MAKES)) {
    MOAT_EACH (index, table->indexes) {
      hash += hash_sql(index->sql);
    }
    MOAT_EACH (trigger, table->triggers) {
      hash += hash_sql(trigger->sql);
    }
    hash += moat_count_dependents(arena, catalog, table);
  }
  return hash;
}

bool moat_reversal_run(const moat_transaction *transaction, const moat_reversal *reversal) {
  bool ok = true;
  MOAT_EACH (sql, reversal->statements) {
    ok = ok &&
         moat_sqlite_run(moat_sqlite_prepare(transaction->db, transaction->context, "%s", *sql),
                         transaction->context);
  }
  return ok;
}

bool moat_reversal_try(const moat_transaction *transaction, const moat_reversal *reversal) {
  if (reversal->verb != MOAT_SQLITE_DROP_INDEX) {
    return moat_reversal_run(transaction, reversal);
  }
  bool ok = true;
  MOAT_EACH (sql, reversal->statements) {
    sqlite3_stmt *create = moat_sqlite_prepare(transaction->db, transaction->context, "%s", *sql);
    ok = create && sqlite3_finalize(create) == SQLITE_OK && ok;
  }
  return ok;
}
