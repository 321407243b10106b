/* The walk over a value and its type. */
#include "backend/clickhouse/encode.h"
#include "base/json.h"
#include "base/json_writer.h"
#include "base/text.h"
#include "sql/clickhouse/clickhouse.h"

#include <math.h>
#include <string.h>

/* Well within what the server takes for one parameter. */
enum { FULL_DOUBT_BYTES = 32 * 1024 };

GMatchInfo *moat_ch_match(GRegex **compiled, const char *pattern, const GString *text) {
  if (g_once_init_enter(compiled)) {
    g_autofree char *whole = g_strconcat("\\A(?:", pattern, ")\\z", NULL);
    g_once_init_leave(compiled, g_regex_new(whole, G_REGEX_RAW | G_REGEX_CASELESS, 0, NULL));
  }
  g_autoptr(GMatchInfo) match = NULL;
  bool found = g_regex_match_full(*compiled, text->str, (gssize)text->len, 0, 0, &match, NULL);
  return found ? g_steal_pointer(&match) : NULL;
}

const char *moat_ch_group(moat_arena *arena, const GMatchInfo *match, int group) {
  g_autofree char *text = g_match_info_fetch(match, group);
  return text ? moat_arena_strdup(arena, text) : "";
}

/* The escapes are those that the server writes, so that a doubt can be compared with its echo. */
void moat_ch_put_escaped(GString *out, const char *bytes, size_t length) {
  static const char specials[] = "\0\b\f\t\n\r\\'";
  for (size_t i = 0; i < length; i++) {
    const char *special = memchr(specials, bytes[i], sizeof specials - 1);
    if (special) {
      g_string_append_c(out, '\\');
    }
    g_string_append_c(out, *(special ? &"0bftnr\\'"[special - specials] : &bytes[i]));
  }
}

static GString *plain_text(moat_arena *arena, const moat_ch_type *type, const moat_value *value) {
  GString *text = moat_arena_string(arena);
  if (value->type == MOAT_REAL && !isfinite(value->real)) {
    g_string_append(text, isnan(value->real) ? "nan" : value->real > 0 ? "inf" : "-inf");
  } else if (value->bytes) {
    g_string_append_len(text, value->bytes, (gssize)value->length);
  } else if (value->type == MOAT_REAL) {
    moat_json_put_double(text, value->real);
  } else if (value->type == MOAT_BOOLEAN && type->kind <= MOAT_CH_BOOLEAN) {
    moat_json_put_boolean(text, value->integer != 0);
  } else {
    moat_json_put_integer(text, value->integer);
  }
  return text;
}

/* Members of lists join the doubt that has their type, so that one query settles them all. */
static void add_doubt(moat_ch_encoder *e, moat_ch_doubt doubt, const char *text) {
  MOAT_EACH (known, e->doubts) {
    if (doubt.is_list && known->is_list && known->text->len < FULL_DOUBT_BYTES &&
        strcmp(known->type, doubt.type) == 0) {
      g_string_append_printf(g_string_truncate(known->text, known->text->len - 1), ",%s]", text);
      return;
    }
  }
  doubt.text = moat_arena_string(e->error->arena);
  g_string_printf(doubt.text, doubt.is_list ? "[%s]" : "%s", text);
  *MOAT_PUSH(e->error->arena, e->doubts) = doubt;
}

static const char *spell_date_time(moat_ch_encoder *e, const moat_ch_type *type, GString *text,
                                   bool is_number) {
  moat_arena *arena = e->error->arena;
  const char *const *zones = type->zone ? &type->zone : e->zones.items;
  size_t count = type->zone ? 1 : e->zones.count;
  moat_ch_moment moment = {is_number, .in_utc = true};
  for (size_t i = 0; i < count; i++) {
    moment.in_utc &= moat_ch_listed("UTC Etc/UTC", zones[i]);
  }
  const char *advice = moat_ch_spell_date_time(arena, type, text, &moment);
  for (size_t i = 0; moment.clock && i < count; i++) {
    GString *sql = g_string_append(moat_arena_string(arena),
                                   type->bits == 32 ? "DateTime('" : "DateTime64(0, '");
    moat_ch_put_escaped(sql, zones[i], strlen(zones[i]));
    add_doubt(e, (moat_ch_doubt){g_string_append(sql, "')")->str, .is_list = true, .is_time = true},
              moat_arena_printf(arena, "'%s'", moment.clock));
  }
  return advice;
}

static bool put_scalar(moat_ch_encoder *e, GString *out, const moat_ch_type *type,
                       const moat_value *value, bool nested) {
  moat_arena *arena = e->error->arena;
  if (value->type == MOAT_NULL && type->is_dynamic && !nested) {
    return moat_fail(e->error, "the server would read null as ''. Write NULL in the statement.");
  }
  if (value->type == MOAT_NULL) {
    g_string_append(out, nested ? "NULL" : "\\N");
    return type->nullable || moat_fail(e->error, "null needs a Nullable type");
  }
  if (value->type == MOAT_JSON && value->bytes[0] == '[' && type->kind == MOAT_CH_TEXT &&
      !moat_ch_type_is_opaque(type)) {
    return moat_fail(e->error,
                     "a list needs a type such as Array(String), as in IN {p1:Array(String)}");
  }
  GString *text = plain_text(arena, type, value);
  bool takes_number = type->kind >= MOAT_CH_BOOLEAN && type->kind <= MOAT_CH_DECIMAL;
  bool is_number = value->type < MOAT_TEXT;
  const char *advice = takes_number                    ? moat_ch_spell_number(arena, type, text)
                       : type->reading == MOAT_CH_DATE ? moat_ch_spell_date(arena, type, text)
                       : type->reading == MOAT_CH_TIME ? moat_ch_spell_time(arena, type, text)
                       : type->reading == MOAT_CH_DATE_TIME
                           ? spell_date_time(e, type, text, is_number)
                           : NULL;
  if (advice) {
    return moat_fail(e->error, "\"%s\" does not fit that type. Write %s.",
                     moat_text_excerpt(arena, text->str, text->len), advice);
  }
  bool is_opaque = moat_ch_type_is_opaque(type);
  bool bare = takes_number || (is_number && (is_opaque || type->kind == MOAT_CH_ANY));
  const char *quote = nested && !bare ? "'" : "";
  size_t start = out->len;
  g_string_append(out, quote);
  moat_ch_put_escaped(out, text->str, text->len);
  g_string_append(out, quote);
  if (is_opaque) {
    add_doubt(e, (moat_ch_doubt){moat_arena_copy(arena, type->sql, type->sql_length), nested},
              out->str + start);
  }
  return true;
}

static bool put_node(moat_ch_encoder *e, GString *out, const moat_ch_type *type, const cJSON *node);

static bool put_map(moat_ch_encoder *e, GString *out, const moat_ch_type *type, const cJSON *node) {
  const cJSON *entry = NULL;
  g_string_append_c(out, '{');
  cJSON_ArrayForEach (entry, node) {
    cJSON name = {.type = cJSON_String, .valuestring = entry->string};
    bool is_pair = cJSON_IsArray(node);
    if (is_pair && (!cJSON_IsArray(entry) || cJSON_GetArraySize(entry) != 2)) {
      return moat_fail(e->error, "a map is an object, or a list of [key, value] pairs");
    }
    g_string_append(out, entry == node->child ? "" : ",");
    if (!put_node(e, out, moat_ch_type_member(type, 0), is_pair ? entry->child : &name) ||
        !put_node(e, g_string_append_c(out, ':'), moat_ch_type_member(type, 1),
                  is_pair ? entry->child->next : entry)) {
      return false;
    }
  }
  g_string_append_c(out, '}');
  return true;
}

static bool put_sequence(moat_ch_encoder *e, GString *out, const moat_ch_type *type,
                         const cJSON *node) {
  /* The innermost lists of a geometry are its points. */
  bool is_tuple = type->kind == MOAT_CH_TUPLE ||
                  (type->kind == MOAT_CH_ANY && moat_json_is_number(node->child));
  size_t index = 0;
  g_string_append_c(out, is_tuple ? '(' : '[');
  for (const cJSON *item = node->child; item; item = item->next, index++) {
    const moat_ch_type *member = moat_ch_type_member(type, index);
    const cJSON *value = cJSON_IsArray(node) ? item
                         : member->name      ? moat_json_get(node, member->name)
                                             : NULL;
    if (!value) {
      return moat_fail(e->error, "that type takes a list, or an object with a tuple's own names");
    }
    if (!put_node(e, g_string_append(out, index > 0 ? "," : ""), member, value)) {
      return false;
    }
  }
  g_string_append_c(out, is_tuple ? ')' : ']');
  return true;
}

static bool put_node(moat_ch_encoder *e, GString *out, const moat_ch_type *type,
                     const cJSON *node) {
  if ((type->kind >= MOAT_CH_ARRAY && cJSON_IsObject(node)) ||
      ((type->kind >= MOAT_CH_ARRAY || type->kind == MOAT_CH_ANY) && cJSON_IsArray(node))) {
    return (type->kind == MOAT_CH_MAP ? put_map : put_sequence)(e, out, type, node);
  }
  moat_value value;
  return moat_value_read(node, &value, e->error) && put_scalar(e, out, type, &value, true);
}

bool moat_ch_encode(moat_ch_encoder *e, GString *out, const moat_ch_type *type,
                    const moat_value *value) {
  if (type->kind < MOAT_CH_ARRAY || value->type == MOAT_NULL) {
    return put_scalar(e, out, type, value, false);
  }
  if (value->type != MOAT_JSON && value->type != MOAT_TEXT) {
    return moat_fail(e->error, "that type takes a list or an object");
  }
  const cJSON *tree = moat_json_parse(value->bytes, value->length, e->error);
  return tree && put_node(e, out, type, tree);
}
