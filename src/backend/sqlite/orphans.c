#include "backend/sqlite/orphans.h"

#include "backend/sqlite/packing.h"
#include "base/text.h"

struct moat_watched_parent {
  const moat_table *table; /* NULL once it is compared */
  GHashTable *dangling;    /* the hash of a reference's values → how many rows hold them */
};

moat_references moat_references_to(moat_arena *arena, const moat_catalog *catalog,
                                   const char *database, const char *parent) {
  moat_references found = {0};
  MOAT_EACH (table, catalog->tables) {
    MOAT_EACH (key, (*table)->foreign_keys) {
      if (moat_name_equal(key->parent_table, parent) &&
          moat_name_equal((*table)->database, database)) {
        *MOAT_PUSH(arena, found) = (moat_reference){*table, key};
      }
    }
  }
  return found;
}

static bool same_columns(const moat_names *unique, const moat_names *wanted) {
  size_t matches = 0;
  MOAT_EACH (column, *unique) {
    MOAT_EACH (name, *wanted) {
      matches += *column && moat_name_equal(*column, *name);
    }
  }
  return matches > 0 && matches == unique->count && matches == wanted->count;
}

static bool is_unique_key(const moat_table *parent, const moat_names *columns) {
  bool unique = same_columns(&parent->key, columns);
  MOAT_EACH (index, parent->indexes) {
    unique |= index->unique && !index->partial && same_columns(&index->columns, columns);
  }
  return unique;
}

/* Tests for a row of `other` that matches by the parent's collations. A `prefix` of "+" makes it
 * the parent's affinities too, and keeps the child's index from being used. */
static const char *match_test(const moat_transaction *transaction, const moat_foreign_key *key,
                              const moat_table *other, const char *alias, const char *prefix) {
  GString *sql = moat_arena_string(transaction->arena);
  g_string_printf(sql, "EXISTS (SELECT 1 FROM %s AS %s", moat_transaction_name(transaction, other),
                  alias);
  for (size_t i = 0; i < key->columns.count; i++) {
    g_string_append(sql,
                    moat_transaction_sql(transaction, " %s parent.\"%w\" = %schild.\"%w\"",
                                         i == 0 ? "WHERE" : "AND", key->parent_columns.items[i],
                                         prefix, key->columns.items[i]));
  }
  return g_string_append_c(sql, ')')->str;
}

static const moat_table *parent_of(const moat_catalog *catalog, moat_reference reference) {
  return moat_catalog_table(catalog, reference.child->database, reference.key->parent_table);
}

const char *moat_orphan_test(const moat_transaction *transaction, const moat_catalog *catalog,
                             moat_reference reference) {
  const moat_table *parent = parent_of(catalog, reference);
  if (parent && !is_unique_key(parent, &reference.key->parent_columns)) {
    return NULL;
  }
  GString *sql = moat_arena_string(transaction->arena);
  MOAT_EACH (column, reference.key->columns) {
    g_string_append(sql, moat_transaction_sql(transaction, "child.\"%w\" NOT NULL AND ", *column));
  }
  g_string_append_printf(
      sql, "NOT %s", parent ? match_test(transaction, reference.key, parent, "parent", "+") : "0");
  return sql->str;
}

const char *moat_parent_test(const moat_transaction *transaction, const moat_catalog *catalog,
                             moat_reference reference) {
  const moat_table *parent = parent_of(catalog, reference);
  return parent && is_unique_key(parent, &reference.key->parent_columns)
             ? match_test(transaction, reference.key, reference.child, "child", "")
             : NULL;
}

/* Adds `step` to the count of `hash`. False if there is none to take away. */
static bool count(GHashTable *dangling, uint64_t hash, int step) {
  gpointer key = GSIZE_TO_POINTER(hash);
  int total = GPOINTER_TO_INT(g_hash_table_lookup(dangling, key)) + step;
  g_hash_table_insert(dangling, key, GINT_TO_POINTER(total));
  return total >= 0;
}

/* Goes by values, and takes no notice of their types, since a rebuild may change both rowids and
 * types. */
static bool count_orphans(const moat_transaction *transaction, moat_reference reference,
                          const char *test, GHashTable *dangling, int step, bool *known) {
  GString *columns = moat_arena_string(transaction->arena);
  MOAT_EACH (column, reference.key->columns) {
    moat_text_put_quoted(g_string_append(columns, columns->len > 0 ? ", " : ""), *column, '"');
  }
  sqlite3_stmt *rows = moat_sqlite_prepare(
      transaction->db, transaction->context, "SELECT %s FROM %s AS child WHERE %s", columns->str,
      moat_transaction_name(transaction, reference.child), test);
  while (rows && *known && sqlite3_step(rows) == SQLITE_ROW) {
    uint64_t hash = 0;
    for (int i = 0; i < sqlite3_column_count(rows); i++) {
      const char *text = (const char *)sqlite3_column_text(rows, i);
      hash = moat_packed_hash_text(hash, text ? text : "");
    }
    *known = count(dangling, hash, step);
  }
  return rows && (sqlite3_finalize(rows) == SQLITE_OK ||
                  moat_sqlite_fail(transaction->db, transaction->context));
}

static bool survey(const moat_transaction *transaction, const struct moat_watched_parent *parent,
                   int step, const char **problem) {
  const moat_catalog *catalog = moat_transaction_catalog(transaction);
  if (!catalog) {
    return false;
  }
  moat_references references =
      moat_references_to(transaction->arena, catalog, parent->table->database, parent->table->name);
  MOAT_EACH (reference, references) {
    const char *test = moat_orphan_test(transaction, catalog, *reference);
    bool known = test || count(parent->dangling, 0, step);
    if (test && !count_orphans(transaction, *reference, test, parent->dangling, step, &known)) {
      return false;
    }
    if (!known) {
      *problem = moat_arena_printf(transaction->arena,
                                   test ? "rows of %s would be left without their parent in %s"
                                        : "a foreign key of %s would name no unique key of %s",
                                   moat_transaction_label(transaction, reference->child),
                                   moat_transaction_label(transaction, parent->table));
      break;
    }
  }
  return true;
}

bool moat_orphans_watch(const moat_transaction *transaction, moat_orphan_watch *watch,
                        const moat_table *parent) {
  MOAT_EACH (watched, *watch) {
    if (watched->table && moat_name_equal(watched->table->name, parent->name) &&
        moat_name_equal(watched->table->database, parent->database)) {
      return true;
    }
  }
  struct moat_watched_parent *added = MOAT_PUSH(transaction->arena, *watch);
  *added = (struct moat_watched_parent){parent, moat_arena_table(transaction->arena, NULL, NULL)};
  const char *problem = NULL;
  return survey(transaction, added, 1, &problem);
}

bool moat_orphans_compare(const moat_transaction *transaction, moat_orphan_watch *watch,
                          const char *name, const char **problem) {
  *problem = NULL;
  MOAT_EACH (watched, *watch) {
    if (!*problem && watched->table && (!name || moat_name_equal(watched->table->name, name))) {
      if (!survey(transaction, watched, -1, problem)) {
        return false;
      }
      watched->table = NULL;
    }
  }
  return true;
}
