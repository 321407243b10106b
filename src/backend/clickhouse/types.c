#include "backend/clickhouse/types.h"

#include "sql/clickhouse/tokens.h"

#include <clickhouse.h>
#include <string.h>

enum { DEFAULT_SECOND_DIGITS = 3 };

static const struct {
  const char *names;
  moat_ch_kind kind;
} kinds[] = {
    {"Int8 Int16 Int32 Int64 Int128 Int256 UInt*", MOAT_CH_INTEGER},
    {"Float* BFloat16 Double", MOAT_CH_FLOAT},
    {"Decimal*", MOAT_CH_DECIMAL},
    {"Bool*", MOAT_CH_BOOLEAN},
    {"JSON", MOAT_CH_DOCUMENT},
    {"AggregateFunction", MOAT_CH_BYTES},
    {"Array Nested QBit Ring *LineString *Polygon MultiPoint", MOAT_CH_ARRAY},
    {"Tuple Point", MOAT_CH_TUPLE},
    {"Map", MOAT_CH_MAP},
};

static const struct {
  const char *name, *first_day, *last_day;
} calendars[] = {
    {"Date", "1970-01-01", "2149-06-06"},
    {"Date32", "1900-01-01", "2299-12-31"},
    {"DateTime", "1970-01-01", "2106-02-07"},
    {"DateTime64", "0000-01-01", "9999-12-31"},
};

static unsigned number_in(const moat_ch_token *token) {
  const char *digits = token->text + strspn(token->text, G_CSET_A_2_Z G_CSET_a_2_z);
  return (unsigned)g_ascii_strtoull(digits, NULL, 10);
}

static moat_ch_type read_type(moat_arena *arena, const moat_ch_token *name, int depth);

/* Reads what stands between the brackets after `name`. */
static void read_arguments(moat_arena *arena, const moat_ch_token *name, int depth,
                           moat_ch_type *type) {
  bool has_members = type->kind >= MOAT_CH_ARRAY ||
                     moat_ch_token_in(name, "Nullable LowCardinality SimpleAggregateFunction");
  for (const moat_ch_token *at = name + 2; at->type > MOAT_CH_END && at->depth > name->depth;
       at++) {
    if (at->depth > name->depth + 1 || (at != name + 2 && at[-1].type != CH_COMMA)) {
      continue;
    }
    if (at->type == CH_STRING && moat_ch_token_in(name, "Enum*")) {
      *MOAT_PUSH(arena, type->enum_values) = moat_ch_token_value(arena, at);
    } else if (at->type == CH_NUMBER) {
      bool is_precision = at == name + 2 && moat_ch_token_in(name, "Decimal");
      type->scale = is_precision ? 0 : number_in(at);
    } else if (has_members && depth < MOAT_CH_MAX_NESTING) {
      /* A comma is no name: the type after it would be read twice, at every level. */
      bool named = at->type != CH_COMMA && at[1].type == CH_ID;
      moat_ch_type member = read_type(arena, at + named, depth + 1);
      member.name = named ? moat_ch_token_value(arena, at) : NULL;
      *MOAT_PUSH(arena, type->members) = member;
    }
  }
}

static moat_ch_type read_type(moat_arena *arena, const moat_ch_token *name, int depth) {
  moat_ch_type type = {.kind = MOAT_CH_TEXT,
                       .nullable = moat_ch_token_in(name, "Dynamic Variant Geometry Nothing")};
  for (size_t i = 0; i < G_N_ELEMENTS(kinds) && type.kind == MOAT_CH_TEXT; i++) {
    type.kind = moat_ch_token_in(name, kinds[i].names) ? kinds[i].kind : MOAT_CH_TEXT;
  }
  if (type.kind == MOAT_CH_INTEGER) {
    type.is_signed = g_ascii_toupper(*name->text) == 'I';
    type.bits = number_in(name);
  }
  for (size_t i = 0; i < G_N_ELEMENTS(calendars); i++) {
    if (moat_ch_token_in(name, calendars[i].name)) {
      type.first_day = calendars[i].first_day;
      type.last_day = calendars[i].last_day;
      type.scale = moat_ch_token_in(name, "DateTime64") ? DEFAULT_SECOND_DIGITS : 0;
    }
  }
  if (name[1].type == CH_LP) {
    read_arguments(arena, name, depth, &type);
  }
  if (moat_ch_token_in(name, "Nested")) {
    moat_ch_type row = type;
    row.kind = MOAT_CH_TUPLE;
    type = (moat_ch_type){.kind = MOAT_CH_ARRAY};
    *MOAT_PUSH(arena, type.members) = row;
  } else if (type.kind == MOAT_CH_TEXT && type.members.count > 0) {
    type = type.members.items[type.members.count - 1];
    type.nullable |= moat_ch_token_in(name, "Nullable");
  }
  return type;
}

moat_ch_type moat_ch_type_parse(moat_arena *arena, const char *text) {
  moat_arena *scratch = moat_arena_new();
  moat_ch_token *last = NULL;
  moat_ch_type type = read_type(arena, moat_ch_tokenize(scratch, text, &last), 0);
  moat_arena_free(scratch);
  return type;
}

const moat_ch_type *moat_ch_type_member(const moat_ch_type *type, size_t index) {
  static const moat_ch_type any = {.kind = MOAT_CH_ANY, .nullable = true};
  index = type->kind == MOAT_CH_ARRAY ? 0 : index;
  return index < type->members.count ? &type->members.items[index] : &any;
}

moat_type moat_ch_type_for_arguments(const moat_ch_type *type) {
  static const moat_type types[] = {
      [MOAT_CH_ANY] = MOAT_TYPE_ANY,         [MOAT_CH_TEXT] = MOAT_TYPE_TEXT,
      [MOAT_CH_BYTES] = MOAT_TYPE_BLOB,      [MOAT_CH_BOOLEAN] = MOAT_TYPE_BOOLEAN,
      [MOAT_CH_INTEGER] = MOAT_TYPE_INTEGER, [MOAT_CH_FLOAT] = MOAT_TYPE_REAL,
      [MOAT_CH_DECIMAL] = MOAT_TYPE_DECIMAL, [MOAT_CH_DOCUMENT] = MOAT_TYPE_JSON,
      [MOAT_CH_ARRAY] = MOAT_TYPE_ARRAY,     [MOAT_CH_TUPLE] = MOAT_TYPE_JSON,
      [MOAT_CH_MAP] = MOAT_TYPE_JSON,
  };
  return types[type->kind];
}
