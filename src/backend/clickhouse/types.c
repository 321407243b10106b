#include "backend/clickhouse/types.h"

#include "sql/clickhouse/clickhouse.h"
#include "sql/clickhouse/tokens.h"

#include <clickhouse.h>
#include <string.h>

enum { DEFAULT_SECOND_DIGITS = 3, MAX_SCALE = 76 };

/* The names in system.data_type_families, each by its first word. */
static const struct {
  const char *names;
  moat_ch_kind kind;
  unsigned bits;
  moat_ch_reading reading;
} families[] = {
    {"Int8 UInt8 TINYINT INT1 BYTE", MOAT_CH_INTEGER, 8},
    {"Int16 UInt16 SMALLINT YEAR", MOAT_CH_INTEGER, 16},
    {"Int32 UInt32 INT INTEGER MEDIUMINT", MOAT_CH_INTEGER, 32},
    {"Int64 UInt64 BIGINT SIGNED UNSIGNED BIT SET Interval*", MOAT_CH_INTEGER, 64},
    {"Int128 UInt128", MOAT_CH_INTEGER, 128},
    {"Int256 UInt256", MOAT_CH_INTEGER, 256},
    {"BFloat16", MOAT_CH_FLOAT, 16},
    {"Float32 FLOAT REAL SINGLE", MOAT_CH_FLOAT, 32},
    {"Float64 DOUBLE", MOAT_CH_FLOAT, 64},
    {"Decimal32 Decimal64 Decimal128 Decimal256 Decimal DEC NUMERIC FIXED", MOAT_CH_DECIMAL},
    {"Bool BOOLEAN", MOAT_CH_BOOLEAN},
    {"Date", MOAT_CH_TEXT, 16, MOAT_CH_DATE},
    {"Date32", MOAT_CH_TEXT, 32, MOAT_CH_DATE},
    {"DateTime DateTime32 TIMESTAMP", MOAT_CH_TEXT, 32, MOAT_CH_DATE_TIME},
    {"DateTime64", MOAT_CH_TEXT, 64, MOAT_CH_DATE_TIME},
    {"Time", MOAT_CH_TEXT, 32, MOAT_CH_TIME},
    {"Time64", MOAT_CH_TEXT, 64, MOAT_CH_TIME},
    {"String FixedString Enum Enum8 Enum16 UUID IPv4 IPv6 INET4 INET6 *CHAR CHARACTER VARCHAR2 "
     "NATIONAL *TEXT *BLOB CLOB *BINARY BYTEA",
     MOAT_CH_TEXT, 0, MOAT_CH_VERBATIM},
    {"JSON", MOAT_CH_DOCUMENT},
    {"AggregateFunction", MOAT_CH_BYTES},
    {"Array Nested QBit Ring *LineString *Polygon MultiPoint", MOAT_CH_ARRAY},
    {"Tuple Point", MOAT_CH_TUPLE},
    {"Map", MOAT_CH_MAP},
};

static moat_ch_type type_named(const char *family) {
  moat_ch_type type = {.kind = MOAT_CH_TEXT,
                       .nullable = moat_ch_listed("Dynamic Variant Geometry Nothing", family),
                       .is_dynamic = moat_ch_listed("Dynamic", family),
                       .is_signed = !moat_ch_listed("UInt* UNSIGNED YEAR BIT SET", family),
                       .scale =
                           moat_ch_listed("DateTime64 Time64", family) ? DEFAULT_SECOND_DIGITS : 0};
  for (size_t i = 0; i < G_N_ELEMENTS(families); i++) {
    if (moat_ch_listed(families[i].names, family)) {
      type.kind = families[i].kind;
      type.bits = families[i].bits;
      type.reading = families[i].reading;
      break;
    }
  }
  return type;
}

/* Takes a zone, a precision or a scale. One that is spelt in an unusual way, such as 0x2, leaves
 * the type opaque. */
static void read_measure(moat_arena *arena, const moat_ch_token *at, bool is_precision,
                         moat_ch_type *type) {
  const char *text = moat_ch_token_value(arena, at);
  guint64 number = 0;
  if (at->type == CH_STRING) {
    type->zone = *text ? text : NULL;
  } else if (!g_ascii_string_to_unsigned(text, 10, 0, MAX_SCALE, &number, NULL)) {
    *type = (moat_ch_type){.kind = MOAT_CH_TEXT};
  } else if (!is_precision) {
    type->scale = (unsigned)number;
    type->bits = number > 0 ? 64 : type->bits; /* DateTime(3) is DateTime64(3) */
  }
}

static moat_ch_type read_type(moat_arena *arena, const moat_ch_token *name, int depth);

/* Reads what stands between the brackets after `name`. */
static void read_arguments(moat_arena *arena, const moat_ch_token *name, const char *family,
                           int depth, moat_ch_type *type) {
  bool has_members = type->kind >= MOAT_CH_ARRAY ||
                     moat_ch_listed("Nullable LowCardinality SimpleAggregateFunction", family);
  for (const moat_ch_token *at = name + 2; at->type > MOAT_CH_END && at->depth > name->depth;
       at++) {
    /* A comma starts nothing: the type after it would be read twice, at every level. */
    if (at->depth > name->depth + 1 || at->type == CH_COMMA ||
        (at != name + 2 && at[-1].type != CH_COMMA)) {
      continue;
    }
    if (at->type == CH_STRING && moat_ch_listed("Enum*", family)) {
      *MOAT_PUSH(arena, type->enum_values) = moat_ch_token_value(arena, at);
    } else if (type->kind == MOAT_CH_DECIMAL || type->reading >= MOAT_CH_DATE_TIME) {
      read_measure(arena, at, at == name + 2 && moat_ch_listed("Decimal DEC NUMERIC FIXED", family),
                   type);
    } else if (has_members && at->type != CH_NUMBER && depth < MOAT_CH_MAX_NESTING) {
      bool named = moat_ch_listed("Tuple Nested", family) &&
                   (at[1].type == CH_ID || at[1].type == CH_QUOTED);
      moat_ch_type member = read_type(arena, at + named, depth + 1);
      member.name = named ? moat_ch_token_value(arena, at) : NULL;
      *MOAT_PUSH(arena, type->members) = member;
    }
  }
}

static const moat_ch_token *last_of_type(const moat_ch_token *name) {
  const moat_ch_token *last = name;
  while (last[1].type > MOAT_CH_END && last[1].depth >= name->depth &&
         (last[1].depth > name->depth || last[1].type != CH_COMMA)) {
    last++;
  }
  return last;
}

static moat_ch_type read_type(moat_arena *arena, const moat_ch_token *name, int depth) {
  const char *family = moat_ch_token_value(arena, name);
  const moat_ch_token *last = last_of_type(name);
  moat_ch_type type = type_named(family);
  type.is_signed &= !moat_ch_token_in(name + 1, "UNSIGNED") && !moat_ch_token_in(last, "UNSIGNED");
  if (name[1].type == CH_LP) {
    read_arguments(arena, name, family, depth, &type);
  }
  if (moat_ch_listed("Nested", family)) {
    moat_ch_type row = type;
    row.kind = MOAT_CH_TUPLE;
    type = (moat_ch_type){.kind = MOAT_CH_ARRAY};
    *MOAT_PUSH(arena, type.members) = row;
  } else if (type.kind == MOAT_CH_TEXT && type.members.count > 0) {
    type = type.members.items[type.members.count - 1];
    type.nullable |= moat_ch_listed("Nullable", family);
  }
  type.sql = name->text;
  type.sql_length = (size_t)(last->text - name->text) + last->length;
  return type;
}

moat_ch_type moat_ch_type_parse(moat_arena *arena, const char *text) {
  moat_arena *scratch = moat_arena_new();
  moat_ch_token *last = NULL;
  const moat_ch_token *first = moat_ch_tokenize(scratch, moat_arena_strdup(arena, text), &last);
  moat_ch_type type = read_type(arena, first, 0);
  moat_arena_free(scratch);
  return type;
}

const moat_ch_type *moat_ch_type_member(const moat_ch_type *type, size_t index) {
  static const moat_ch_type any = {.kind = MOAT_CH_ANY, .nullable = true};
  index = type->kind == MOAT_CH_ARRAY ? 0 : index;
  return index < type->members.count ? &type->members.items[index] : &any;
}

bool moat_ch_type_is_opaque(const moat_ch_type *type) {
  return type->kind == MOAT_CH_TEXT && type->reading == MOAT_CH_OPAQUE;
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
  /* The tools sort by a text column as it is, which Variant and Dynamic do not allow. */
  return moat_ch_type_is_opaque(type) ? MOAT_TYPE_ANY : types[type->kind];
}
