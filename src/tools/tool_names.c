/* The names of per-table tools. A table's own spelling is kept where clients accept it. Any other
 * name is what can be kept of it, then a tag that its exact name gives: get_Order_Details_kzhfwbdm.
 */
#include "tools/rows.h"

#include <string.h>

#define ALPHANUMERIC G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS
#define TAG_LETTERS "bcdfghjklmnpqrstvwxz"
enum { MAX_NAME_LENGTH = 40, TAG_LENGTH = 8, STEM_LENGTH = 24, SHA256_BYTES = 32 };

/* Real names hardly ever do, as a tag has no vowel. */
static bool ends_in_tag(const char *name) {
  const char *last = strrchr(name, '_');
  return last && strlen(last + 1) == TAG_LENGTH && strspn(last + 1, TAG_LETTERS) == TAG_LENGTH;
}

static bool is_plain(const char *name) {
  return strlen(name) <= MAX_NAME_LENGTH && !name[strspn(name, ALPHANUMERIC "_-")] &&
         !ends_in_tag(name) && !moat_tool_built_in(name);
}

static void put_stem(GString *out, const char *label) {
  char *valid = g_utf8_make_valid(label, -1);
  char *ascii = g_str_to_ascii(valid, "C");
  size_t end = out->len + STEM_LENGTH;
  for (const char *c = ascii; *c && out->len < end; c++) {
    if (g_ascii_isalnum(*c) || out->str[out->len - 1] != '_') {
      g_string_append_c(out, g_ascii_isalnum(*c) ? *c : '_');
    }
  }
  g_string_append(out, out->str[out->len - 1] == '_' ? "" : "_");
  g_free(ascii);
  g_free(valid);
}

static void put_tag(GString *out, const char *database, const char *table) {
  guint8 digest[SHA256_BYTES];
  gsize size = sizeof digest;
  GChecksum *checksum = g_checksum_new(G_CHECKSUM_SHA256);
  g_checksum_update(checksum, (const guchar *)database, (gssize)strlen(database) + 1);
  g_checksum_update(checksum, (const guchar *)table, -1);
  g_checksum_get_digest(checksum, digest, &size);
  g_checksum_free(checksum);
  for (size_t i = 0; i < TAG_LENGTH; i++) {
    g_string_append_c(out, TAG_LETTERS[digest[i] % strlen(TAG_LETTERS)]);
  }
}

const char *moat_table_tool_name(const moat_schema *schema, const moat_verb *verb,
                                 const moat_table *table) {
  const char *label = moat_describe_label(schema, table);
  GString *name = g_string_append(g_string_new(verb->prefix), label);
  if (!*label || !is_plain(name->str)) {
    put_stem(g_string_assign(name, verb->prefix), label);
    put_tag(name, table->database, table->name);
  }
  const char *copy = moat_arena_copy(schema->arena, name->str, name->len);
  g_string_free(name, TRUE);
  return copy;
}

static bool has_tool(const moat_schema *schema, const moat_verb *verb, const moat_table *table,
                     const char *name) {
  return table && moat_describe_is_listed(table) &&
         strcmp(moat_table_tool_name(schema, verb, table), name) == 0;
}

const moat_table *moat_table_tool_find(const moat_schema *schema, const moat_verb *verb,
                                       const char *name) {
  if (ends_in_tag(name)) {
    MOAT_EACH (table, schema->catalog->tables) {
      if (has_tool(schema, verb, *table, name)) {
        return *table;
      }
    }
    return NULL;
  }
  MOAT_EACH (database, schema->catalog->databases) {
    const moat_table *table =
        database->searched
            ? moat_catalog_table(schema->catalog, database->name, name + strlen(verb->prefix))
            : NULL;
    if (has_tool(schema, verb, table, name)) {
      return table;
    }
  }
  return NULL;
}
