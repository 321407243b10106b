#include "backend/sqlite/inspect.h"
#include "backend/sqlite/schema.h"

#include <string.h>

typedef struct {
  char *name;
  /* Asks for the schema's version. While it is not reset, it holds a read transaction. */
  sqlite3_stmt *version_query;
  int version;
} linked_database;

struct moat_sqlite_link {
  sqlite3 *db;
  GArray *databases;
  moat_sqlite_schema *schema;
  bool doubted;
  moat_sqlite_watch watch;
};

static void clear_database(void *item) {
  linked_database *database = item;
  sqlite3_finalize(database->version_query);
  g_free(database->name);
}

static linked_database *database_at(const moat_sqlite_link *link, guint index) {
  return (linked_database *)(void *)link->databases->data + index;
}

moat_sqlite_link *moat_sqlite_link_new(void) {
  moat_sqlite_link *link = g_new0(moat_sqlite_link, 1);
  link->databases = g_array_new(FALSE, TRUE, sizeof(linked_database));
  g_array_set_clear_func(link->databases, clear_database);
  link->schema = moat_sqlite_schema_new();
  return link;
}

void moat_sqlite_link_free(moat_sqlite_link *link) {
  if (link) {
    moat_sqlite_link_use(link, NULL, NULL);
    g_array_unref(link->databases);
    moat_sqlite_schema_free(link->schema);
    g_free(link);
  }
}

bool moat_sqlite_link_use(moat_sqlite_link *link, sqlite3 *db, moat_context *context) {
  g_array_set_size(link->databases, 0);
  if (link->db) {
    sqlite3_set_authorizer(link->db, NULL, NULL);
  }
  link->db = db;
  link->doubted = true;
  link->watch = (moat_sqlite_watch){0};
  if (!db) {
    return true;
  }
  sqlite3_set_authorizer(db, moat_sqlite_authorize, &link->watch);
  for (int i = 0; sqlite3_db_name(db, i); i++) {
    linked_database database = {.name = g_strdup(sqlite3_db_name(db, i)), .version = -1};
    if (strcmp(database.name, "temp") == 0) {
      g_free(database.name);
      continue;
    }
    database.version_query =
        moat_sqlite_prepare(db, context, "PRAGMA \"%w\".schema_version", database.name);
    g_array_append_val(link->databases, database);
    if (!database.version_query) {
      return false;
    }
  }
  return true;
}

void moat_sqlite_link_doubt(moat_sqlite_link *link) {
  link->doubted = true;
}

sqlite3 *moat_sqlite_link_db(const moat_sqlite_link *link) {
  return link->db;
}

moat_sqlite_watch *moat_sqlite_link_watch(moat_sqlite_link *link) {
  return &link->watch;
}

const moat_catalog *moat_sqlite_link_loaded(const moat_sqlite_link *link) {
  return moat_sqlite_schema_catalog(link->schema);
}

static bool refresh(moat_sqlite_link *link, moat_context *context, bool versions_changed) {
  moat_names names = {0};
  for (guint i = 0; i < link->databases->len; i++) {
    *MOAT_PUSH(context->arena, names) = database_at(link, i)->name;
  }
  link->doubted =
      !moat_sqlite_schema_refresh(link->schema, link->db, context, &names, !versions_changed);
  return !link->doubted;
}

bool moat_sqlite_link_hold(moat_sqlite_link *link, moat_context *context) {
  bool changed = false;
  for (guint i = 0; i < link->databases->len; i++) {
    linked_database *database = database_at(link, i);
    sqlite3_reset(database->version_query);
    if (sqlite3_step(database->version_query) != SQLITE_ROW) {
      link->doubted = true;
      return moat_sqlite_fail(link->db, context);
    }
    int version = sqlite3_column_int(database->version_query, 0);
    changed |= version != database->version;
    database->version = version;
  }
  return !(changed || link->doubted) || refresh(link, context, changed);
}

void moat_sqlite_link_release(moat_sqlite_link *link) {
  for (guint i = 0; i < link->databases->len; i++) {
    sqlite3_reset(database_at(link, i)->version_query);
  }
}

const moat_catalog *moat_sqlite_link_catalog(moat_sqlite_link *link, moat_context *context) {
  bool ok = moat_sqlite_link_hold(link, context);
  moat_sqlite_link_release(link);
  return ok ? moat_sqlite_link_loaded(link) : NULL;
}
