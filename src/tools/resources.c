/* The schema as resources: an outline of all of it, and each table as describe_table shows it. */
#include "base/json_writer.h"
#include "base/text.h"
#include "tools/tool.h"

#include <string.h>

#define SCHEMA_URI "sqlmoat://schema"
#define TABLE_URI "sqlmoat://table/"
#define OFFSET_QUERY "?offset="
#define OUTLINE_TYPE "text/plain"
#define TABLE_TYPE "application/json"
enum { TAIL_BYTES = 80 };

/* A place in the catalog's list of tables, or in one table's description. */
static bool read_position(const char *text, uint64_t *position) {
  guint64 number = 0;
  bool valid = g_ascii_string_to_unsigned(text, 10, 0, INT64_MAX, &number, NULL);
  *position = number;
  return valid;
}

static bool not_found(moat_call *call, const char *what, const char *name) {
  return moat_false(moat_error_set(&call->context.error, MOAT_ERROR_NOT_FOUND, NULL,
                                   "there is no %s \"%s\"", what,
                                   moat_text_shown(call->context.arena, name)));
}

static void put_resource(GString *out, const moat_schema *schema, const moat_table *table) {
  moat_json_put_comma(out);
  g_string_append(out, "{\"uri\":\"" TABLE_URI);
  g_string_append_uri_escaped(out, table->database, NULL, false);
  g_string_append_c(out, '/');
  g_string_append_uri_escaped(out, table->name, NULL, false);
  g_string_append_c(out, '"');
  moat_json_add_string(out, "name",
                       moat_text_shown(schema->arena, moat_describe_label(schema, table)));
  g_string_append(out, ",\"mimeType\":\"" TABLE_TYPE "\"}");
}

static void put_line(GString *out, const moat_schema *schema, const moat_table *table,
                     size_t room) {
  moat_describe_outline(out, schema, table, room);
  g_string_append_c(out, '\n');
}

/* Writes the tables from `first` on while they fit, and one at least. Returns where it stopped. */
static size_t put_tables(moat_call *call, const moat_schema *schema, GString *out, size_t first,
                         bool as_lines) {
  size_t room = moat_tool_max_bytes(call) - TAIL_BYTES;
  size_t start = out->len;
  size_t at = first;
  for (; at < schema->catalog->tables.count; at++) {
    const moat_table *table = schema->catalog->tables.items[at];
    size_t before = out->len;
    if (!moat_describe_is_listed(table)) {
      continue;
    }
    if (as_lines) {
      put_line(out, schema, table, room);
    } else {
      put_resource(out, schema, table);
    }
    if (out->len > room && before > start) {
      g_string_truncate(out, before);
      break;
    }
  }
  return at;
}

bool moat_resources_list(moat_call *call, const char *cursor) {
  moat_schema schema;
  uint64_t first = 0;
  if (!moat_tool_schema(call, &schema)) {
    return false;
  }
  size_t count = schema.catalog->tables.count;
  if (cursor && (!read_position(cursor, &first) || first == 0 || first > count)) {
    return not_found(call, "cursor", cursor);
  }
  g_string_append(call->text, "\"resources\":[");
  if (!cursor) {
    g_string_append(call->text, "{\"uri\":\"" SCHEMA_URI "\",\"name\":\"schema\",\"description\":"
                                "\"Every table, with its columns and keys\","
                                "\"mimeType\":\"" OUTLINE_TYPE "\"}");
  }
  size_t next = put_tables(call, &schema, call->text, first, false);
  g_string_append_c(call->text, ']');
  if (next < count) {
    g_string_append_printf(call->text, ",\"nextCursor\":\"%zu\"", next);
  }
  return true;
}

bool moat_resources_list_templates(moat_call *call) {
  g_string_append(call->text,
                  "\"resourceTemplates\":[{\"uriTemplate\":\"" TABLE_URI "{database}/{table}\","
                  "\"name\":\"table\",\"description\":\"A table's columns, keys, indexes and "
                  "triggers\",\"mimeType\":\"" TABLE_TYPE "\"}]");
  return true;
}

static void put_outlines(moat_call *call, const moat_schema *schema, GString *out, size_t first) {
  size_t next = put_tables(call, schema, out, first, true);
  if (next < schema->catalog->tables.count) {
    g_string_append_printf(out, "Continued at " SCHEMA_URI OFFSET_QUERY "%zu\n", next);
  }
}

static const moat_table *table_at(const moat_schema *schema, const char *uri) {
  const char *path = g_str_has_prefix(uri, TABLE_URI) ? uri + strlen(TABLE_URI) : "";
  const char *slash = strchr(path, '/');
  if (!slash) {
    return NULL;
  }
  char *database = moat_arena_adopt(schema->arena, g_uri_unescape_segment(path, slash, ""), g_free);
  char *name = moat_arena_adopt(schema->arena, g_uri_unescape_string(slash + 1, ""), g_free);
  const moat_table *table =
      database && name ? moat_catalog_table(schema->catalog, database, name) : NULL;
  return table && moat_describe_is_listed(table) ? table : NULL;
}

bool moat_resources_read(moat_call *call, const char *uri) {
  moat_schema schema;
  if (!moat_tool_schema(call, &schema)) {
    return false;
  }
  const char *query = strstr(uri, OFFSET_QUERY);
  const char *base = query ? moat_arena_copy(schema.arena, uri, (size_t)(query - uri)) : uri;
  const moat_table *table = table_at(&schema, base);
  uint64_t offset = 0;
  if ((!table && strcmp(base, SCHEMA_URI) != 0) ||
      (query && !read_position(query + strlen(OFFSET_QUERY), &offset))) {
    return not_found(call, "resource", uri);
  }
  GString *out = call->text;
  GString *content = moat_arena_string(schema.arena);
  if (table) {
    call->text = content;
    moat_tool_put_table(call, &schema, table, offset);
    call->text = out;
  } else {
    put_outlines(call, &schema, content, offset);
  }
  g_string_append(out, "\"contents\":[{");
  moat_json_add_string(out, "uri", uri);
  moat_json_add_string(out, "mimeType", table ? TABLE_TYPE : OUTLINE_TYPE);
  moat_json_add_string(out, "text", content->str);
  g_string_append(out, "}]");
  return true;
}
