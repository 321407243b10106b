#include "tools/census.h"

#include "base/json_writer.h"

#include <math.h>
#include <string.h>

/* Only the start of a long value is kept, and it is shown as shortened. */
enum { SHOWN_BYTES = 120, KEPT_BYTES = SHOWN_BYTES + 1, COMMONEST = 5 };

typedef struct moat_census_entry {
  moat_value value; /* with its true length */
  uint64_t hash;    /* of all of it */
  int64_t count;
} entry;

static bool has_bytes(const moat_value *value) {
  return value->type >= MOAT_TEXT;
}

static size_t kept_length(const moat_value *value) {
  return has_bytes(value) ? MIN(value->length, KEPT_BYTES) : 0;
}

static uint64_t hash_value(const moat_value *value) {
  if (!has_bytes(value)) {
    return (uint64_t)value->integer; /* or the bits of a double */
  }
  uint64_t hash = value->length;
  for (size_t at = 0; at < value->length; at += sizeof hash) {
    uint64_t word = 0;
    memcpy(&word, value->bytes + at, MIN(sizeof word, value->length - at));
    hash = (hash ^ word) * UINT64_C(0x9E3779B97F4A7C15);
    hash ^= hash >> 29;
  }
  return hash;
}

static int compare_bytes(const moat_value *left, const moat_value *right) {
  size_t shared = MIN(kept_length(left), kept_length(right));
  int order = shared > 0 ? memcmp(left->bytes, right->bytes, shared) : 0;
  return order ? order : (left->length > right->length) - (left->length < right->length);
}

static guint hash_entry(gconstpointer key) {
  return (guint)(((const entry *)key)->hash * UINT64_C(0x9E3779B97F4A7C15) >> 32);
}

static gboolean same_entry(gconstpointer left_key, gconstpointer right_key) {
  const entry *left = left_key;
  const entry *right = right_key;
  return left->hash == right->hash && left->value.type == right->value.type &&
         (!has_bytes(&left->value) || compare_bytes(&left->value, &right->value) == 0);
}

void moat_census_start(moat_census *census, moat_arena *arena) {
  *census = (moat_census){.arena = arena, .index = moat_arena_table(arena, hash_entry, same_entry)};
}

void moat_census_add(moat_census *census, const moat_value *value) {
  if (value->type == MOAT_NULL) {
    census->nulls++;
    return;
  }
  entry wanted = {*value, hash_value(value)};
  entry *found = g_hash_table_lookup(census->index, &wanted);
  if (!found) {
    found = MOAT_NEW(census->arena, entry);
    *found = wanted;
    found->value.bytes =
        has_bytes(value) ? moat_arena_copy(census->arena, value->bytes, kept_length(value)) : NULL;
    g_hash_table_add(census->index, found);
    *MOAT_PUSH(census->arena, census->entries) = found;
  }
  found->count++;
}

static long double number_of(const moat_value *value) {
  if (value->type == MOAT_DIGITS) {
    return g_ascii_strtod(value->bytes, NULL);
  }
  return value->type == MOAT_REAL ? (long double)value->real : (long double)value->integer;
}

/* For decimals that are too close for a double to tell apart. */
static int compare_digits(const char *left, const char *right) {
  size_t left_whole = strcspn(left, ".");
  size_t right_whole = strcspn(right, ".");
  int order = left_whole == right_whole ? strcmp(left, right) : left_whole < right_whole ? -1 : 1;
  return left[0] == '-' ? -order : order;
}

/* As SQLite orders them: numbers, then text, then blobs. Negative for what has no order. */
static int rank_of(const moat_value *value) {
  if (value->type == MOAT_TEXT || value->type == MOAT_BLOB) {
    return value->type == MOAT_TEXT ? 1 : 2;
  }
  return value->type == MOAT_JSON || isnan(number_of(value)) ? -1 : 0;
}

static int compare_values(const moat_value *left, const moat_value *right) {
  int rank = rank_of(left);
  if (rank != rank_of(right)) {
    return rank - rank_of(right);
  }
  if (rank > 0) {
    return compare_bytes(left, right);
  }
  long double first = number_of(left);
  long double second = number_of(right);
  if (first == second && left->type == MOAT_DIGITS && right->type == MOAT_DIGITS) {
    return compare_digits(left->bytes, right->bytes);
  }
  return (first > second) - (first < second);
}

static void put_range(const moat_census *census, GString *out) {
  const moat_value *least = NULL;
  const moat_value *greatest = NULL;
  MOAT_EACH (item, census->entries) {
    const moat_value *value = &(*item)->value;
    if (rank_of(value) >= 0) {
      least = !least || compare_values(value, least) < 0 ? value : least;
      greatest = !greatest || compare_values(value, greatest) > 0 ? value : greatest;
    }
  }
  if (least) {
    moat_json_put_key(out, "min");
    moat_value_put_within(out, least, SHOWN_BYTES);
    moat_json_put_key(out, "max");
    moat_value_put_within(out, greatest, SHOWN_BYTES);
  }
}

/* Values seen once are left out, unless there are few values in all. */
static void put_commonest(const moat_census *census, GString *out) {
  const entry *best[COMMONEST + 1] = {0};
  MOAT_EACH (item, census->entries) {
    if ((*item)->count > 1 || census->entries.count <= COMMONEST) {
      size_t place = COMMONEST;
      for (; place > 0 && (!best[place - 1] || best[place - 1]->count < (*item)->count); place--) {
        best[place] = best[place - 1];
      }
      best[place] = *item;
    }
  }
  moat_json_add_raw(out, "commonest", "[");
  for (size_t i = 0; i < COMMONEST && best[i]; i++) {
    moat_json_put_comma(out);
    moat_json_put_key(g_string_append_c(out, '{'), "value");
    moat_value_put_within(out, &best[i]->value, SHOWN_BYTES);
    moat_json_add_integer(out, "count", best[i]->count);
    g_string_append_c(out, '}');
  }
  g_string_append_c(out, ']');
}

void moat_census_put(const moat_census *census, bool with_range, GString *out) {
  moat_json_add_integer(out, "nulls", census->nulls);
  moat_json_add_integer(out, "distinct", (int64_t)census->entries.count);
  if (with_range) {
    put_range(census, out);
  }
  put_commonest(census, out);
}
