/* search_schema. */
#include "base/json_writer.h"
#include "describe/search.h"
#include "tools/listing.h"

#include <string.h>

enum { MATCHES_PER_PAGE = 50, MAX_JOINED_TABLES = 64 };

static bool find_names(moat_call *call, const moat_schema *schema,
                       const moat_arguments *arguments) {
  static const char *const names[] = {"table", "column", "type", "comment"};
  const char *text = moat_arguments_string(arguments, MOAT_ARG_TEXT);
  if (strlen(text) > MOAT_MAX_SEARCH_BYTES) {
    return moat_refuse(&call->context.error, MOAT_RULE_LIMIT,
                       "the text is over %d bytes. Give a name or a few words.",
                       MOAT_MAX_SEARCH_BYTES);
  }
  moat_matches matches = moat_search_names(schema, text);
  moat_page page;
  moat_grid_start(&page, call, arguments, names, G_N_ELEMENTS(names));
  page.max_rows = MATCHES_PER_PAGE;
  MOAT_EACH (match, matches) {
    const moat_column *column = match->column;
    moat_value row[] = {
        moat_value_text(moat_describe_label(schema, match->table)),
        moat_value_text(column ? column->name : NULL),
        moat_value_text(column ? column->declared_type : moat_describe_kind(match->table)),
        moat_value_text(column ? column->comment : match->table->comment)};
    if (!moat_grid_add(&page, row)) {
      break;
    }
  }
  moat_grid_finish(&page);
  return true;
}

static void put_path(moat_listing *listing, const moat_schema *schema, const moat_join_path *path) {
  moat_listing_add_text(listing, "from", path->joins.items[0].source);
  if (path->unreachable.count > 0) {
    moat_names labels = {0};
    MOAT_EACH (table, path->unreachable) {
      *MOAT_PUSH(schema->arena, labels) = moat_describe_label(schema, *table);
    }
    moat_listing_add_names(listing, "unreachable", &labels);
    moat_listing_add_text(listing, "note", "no chain of foreign keys leads to those tables");
  }
  moat_listing_open_list(listing, "joins");
  MOAT_EACH (join, path->joins) {
    if (join->on.count > 0 && moat_listing_open_item(listing)) {
      moat_json_add_string(listing->out, "join", join->source);
      moat_json_add_string(listing->out, "on", join->on.items[0]);
      if (join->on.count > 1) {
        moat_listing_add_names(listing, "or_on",
                               &(moat_names){join->on.items + 1, join->on.count - 1});
      }
      moat_listing_close_item(listing);
    }
  }
  moat_listing_finish(listing);
}

static bool find_joins(moat_call *call, const moat_schema *schema,
                       const moat_arguments *arguments) {
  moat_error *error = &call->context.error;
  const cJSON *names = arguments->given[MOAT_ARG_TABLES];
  int given = cJSON_GetArraySize(names);
  if (given < 2 || given > MAX_JOINED_TABLES) {
    return moat_fail(error,
                     "\"tables\" takes from 2 to %d names. describe_table shows the foreign keys "
                     "of one table.",
                     MAX_JOINED_TABLES);
  }
  const moat_table *tables[MAX_JOINED_TABLES];
  size_t count = 0;
  const cJSON *name = NULL;
  cJSON_ArrayForEach (name, names) {
    tables[count] = moat_tool_find_table(schema, NULL, name->valuestring, error);
    if (!tables[count++]) {
      return false;
    }
  }
  moat_join_path path = moat_search_joins(schema, tables, count);
  moat_listing listing;
  moat_listing_start(&listing, call, moat_arguments_number(arguments, MOAT_ARG_OFFSET));
  put_path(&listing, schema, &path);
  return true;
}

static bool search_schema(moat_call *call, const moat_arguments *arguments) {
  const char *text = moat_arguments_string(arguments, MOAT_ARG_TEXT);
  bool has_text = text && text[strspn(text, " \t\r\n")];
  bool has_tables = cJSON_GetArraySize(arguments->given[MOAT_ARG_TABLES]) > 0;
  if (has_text == has_tables) {
    return moat_fail(&call->context.error,
                     "give either \"text\", to find names, or \"tables\", to find joins.");
  }
  moat_schema schema;
  return moat_tool_schema(call, &schema) &&
         (has_text ? find_names : find_joins)(call, &schema, arguments);
}

const moat_tool moat_search_tools[] = {
    {"search_schema",
     "With text: find tables and columns by approximate name. With tables: get the shortest chain "
     "of joins between them, as ready ON clauses.",
     MOAT_CLASS_READ,
     0,
     {0, MOAT_ARG(TEXT) | MOAT_ARG(TABLES) | MOAT_ARG(OFFSET)},
     search_schema},
    {0},
};
