/* The tools that list and describe databases and tables. */
#include "base/json_writer.h"
#include "base/text.h"
#include "tools/listing.h"

enum { DDL_FRAME_BYTES = 60 };

static bool list_databases(moat_call *call, const moat_arguments *arguments) {
  static const char *const names[] = {"name", "default", "system"};
  moat_schema schema;
  if (!moat_tool_schema(call, &schema)) {
    return false;
  }
  moat_page page;
  moat_grid_start(&page, call, arguments, names, G_N_ELEMENTS(names));
  bool seen_default = false;
  MOAT_EACH (database, schema.catalog->databases) {
    bool is_default = !seen_default && database->searched && !database->system;
    seen_default |= is_default;
    moat_value row[] = {moat_value_text(database->name),
                        {.type = MOAT_BOOLEAN, .integer = is_default},
                        {.type = MOAT_BOOLEAN, .integer = database->system}};
    moat_grid_add(&page, row);
  }
  moat_grid_finish(&page);
  return true;
}

static bool add_table(moat_page *page, moat_arena *arena, const moat_table *table) {
  const char *note =
      table->problem ? moat_arena_printf(arena, "unreadable: %s", table->problem) : table->comment;
  moat_value row[] = {moat_value_text(table->name), moat_value_text(moat_describe_kind(table)),
                      moat_value_text(table->database), moat_value_text(table->module),
                      moat_value_text(note)};
  return moat_grid_add(page, row);
}

static bool list_tables(moat_call *call, const moat_arguments *arguments) {
  static const char *const names[] = {"name", "type", "database", "engine", "note"};
  const char *wanted = moat_arguments_string(arguments, MOAT_ARG_DATABASE);
  const moat_database *database = NULL;
  moat_schema schema;
  if (!moat_tool_schema(call, &schema) ||
      (wanted && !(database = moat_tool_find_database(&schema, wanted, &call->context.error)))) {
    return false;
  }
  moat_page page;
  moat_grid_start(&page, call, arguments, names, G_N_ELEMENTS(names));
  MOAT_EACH (table, schema.catalog->tables) {
    bool shown = moat_describe_is_listed(*table) || (database && database->system);
    if (shown && (!database || g_str_equal((*table)->database, database->name)) &&
        !add_table(&page, schema.arena, *table)) {
      break;
    }
  }
  moat_grid_finish(&page);
  return true;
}

static void add_flag(moat_listing *listing, const char *key, bool set) {
  if (set) {
    moat_json_add_boolean(listing->out, key, true);
  }
}

static void list_columns(moat_listing *listing, const moat_table *table) {
  moat_listing_open_list(listing, "columns");
  MOAT_EACH (column, table->columns) {
    if (moat_listing_open_item(listing)) {
      moat_listing_add_text(listing, "name", column->name);
      moat_listing_add_text(listing, "type", column->declared_type);
      moat_json_add_boolean(listing->out, "nullable", !column->not_null && !column->automatic);
      moat_listing_add_text(listing, "default", column->default_sql);
      add_flag(listing, "automatic", column->automatic);
      add_flag(listing, "generated", column->generated);
      add_flag(listing, "implicit", column->implicit);
      if (column->enum_values.count > 0) {
        moat_listing_add_names(listing, "enum", &column->enum_values);
      }
      moat_listing_add_text(listing, "comment", column->comment);
      moat_listing_close_item(listing);
    }
  }
}

static void list_indexes(moat_listing *listing, const moat_table *table) {
  moat_listing_open_list(listing, "indexes");
  MOAT_EACH (index, table->indexes) {
    if (moat_listing_open_item(listing)) {
      bool told_by_columns = !index->partial;
      MOAT_EACH (column, index->columns) {
        told_by_columns &= *column != NULL;
      }
      moat_listing_add_text(listing, "name", index->name);
      moat_listing_add_names(listing, "columns", &index->columns);
      moat_json_add_boolean(listing->out, "unique", index->unique);
      add_flag(listing, "partial", index->partial);
      moat_listing_add_text(listing, "sql", told_by_columns ? NULL : index->sql);
      moat_listing_close_item(listing);
    }
  }
}

/* `child` is NULL for a key of the table that is being described. */
static void add_foreign_key(moat_listing *listing, const moat_schema *schema,
                            const moat_table *child, const moat_foreign_key *key) {
  if (moat_listing_open_item(listing)) {
    moat_listing_add_text(listing, "table", child ? moat_describe_label(schema, child) : NULL);
    moat_listing_add_names(listing, "columns", &key->columns);
    moat_listing_add_text(listing, "parent",
                          child ? NULL
                                : moat_catalog_label(schema->arena, schema->catalog,
                                                     key->parent_database, key->parent_table));
    moat_listing_add_names(listing, "parent_columns", &key->parent_columns);
    moat_listing_add_text(listing, "on_delete", key->on_delete);
    moat_listing_add_text(listing, "on_update", key->on_update);
    moat_listing_close_item(listing);
  }
}

static void list_foreign_keys(moat_listing *listing, const moat_schema *schema,
                              const moat_table *table) {
  moat_listing_open_list(listing, "foreign_keys");
  MOAT_EACH (key, table->foreign_keys) {
    add_foreign_key(listing, schema, NULL, key);
  }
  moat_listing_open_list(listing, "referenced_by");
  MOAT_EACH (child, schema->catalog->tables) {
    MOAT_EACH (key, (*child)->foreign_keys) {
      if (moat_describe_parent(schema, *child, key) == table) {
        add_foreign_key(listing, schema, *child, key);
      }
    }
  }
}

static void list_triggers(moat_listing *listing, const moat_table *table) {
  moat_listing_open_list(listing, "triggers");
  MOAT_EACH (trigger, table->triggers) {
    if (moat_listing_open_item(listing)) {
      moat_listing_add_text(listing, "name", trigger->name);
      moat_listing_add_text(listing, "sql", trigger->sql);
      moat_listing_close_item(listing);
    }
  }
}

void moat_tool_put_table(moat_call *call, const moat_schema *schema, const moat_table *table,
                         uint64_t offset) {
  moat_listing listing;
  moat_listing_start(&listing, call, offset);
  moat_listing_add_text(&listing, "table", table->name);
  moat_listing_add_text(&listing, "database", table->database);
  moat_listing_add_text(&listing, "type", moat_describe_kind(table));
  moat_listing_add_text(&listing, "engine", table->module);
  moat_listing_add_text(&listing, "comment", table->comment);
  moat_listing_add_text(&listing, "problem", table->problem);
  add_flag(&listing, "protected",
           moat_scope_protects(moat_gate_scope(call->gate), table->database, table->name));
  moat_listing_add_names(&listing,
                         moat_gate_engine(call->gate)->unique_keys ? "primary_key" : "sorting_key",
                         &table->key);
  moat_listing_add_text(&listing, "rowid", table->key.count == 0 ? table->rowid : NULL);
  list_columns(&listing, table);
  list_indexes(&listing, table);
  list_foreign_keys(&listing, schema, table);
  list_triggers(&listing, table);
  moat_listing_finish(&listing);
}

static bool describe_table(moat_call *call, const moat_arguments *arguments) {
  moat_schema schema;
  const moat_table *table = moat_tool_named_table(call, arguments, &schema);
  if (table) {
    moat_tool_put_table(call, &schema, table, moat_arguments_number(arguments, MOAT_ARG_OFFSET));
  }
  return table != NULL;
}

/* `offset` counts bytes of the text. */
static bool show_create_table(moat_call *call, const moat_arguments *arguments) {
  moat_schema schema;
  const moat_table *table = moat_tool_named_table(call, arguments, &schema);
  if (!table) {
    return false;
  }
  GString *ddl = moat_arena_string(schema.arena);
  moat_describe_put_ddl(ddl, &schema, table);
  size_t start =
      moat_text_fit(ddl->str, ddl->len, moat_arguments_number(arguments, MOAT_ARG_OFFSET));
  moat_listing listing;
  moat_listing_start(&listing, call, start);
  moat_json_put_key(call->text, "sql");
  listing.seen = start + moat_json_put_text_within(call->text, ddl->str + start, ddl->len - start,
                                                   listing.max_bytes - DDL_FRAME_BYTES);
  listing.more = listing.seen < ddl->len;
  moat_listing_finish(&listing);
  return true;
}

const moat_tool moat_schema_tools[] = {
    {"list_databases",
     "List the databases (on PostgreSQL, schemas) that other tools take as database.",
     MOAT_CLASS_READ,
     0,
     {0, MOAT_ARG(OFFSET)},
     list_databases},
    {"list_tables",
     "List the tables and views, of all databases or of one.",
     MOAT_CLASS_READ,
     0,
     {0, MOAT_ARG(DATABASE) | MOAT_ARG(OFFSET)},
     list_tables},
    {"describe_table",
     "Show a table's columns, keys, indexes, foreign keys in both directions, and triggers.",
     MOAT_CLASS_READ,
     0,
     {MOAT_ARG(TABLE), MOAT_ARG(DATABASE) | MOAT_ARG(OFFSET)},
     describe_table},
    {"show_create_table",
     "Show the CREATE statements of a table or view, with its indexes and triggers.",
     MOAT_CLASS_READ,
     0,
     {MOAT_ARG(TABLE), MOAT_ARG(DATABASE) | MOAT_ARG(OFFSET)},
     show_create_table},
    {0},
};
