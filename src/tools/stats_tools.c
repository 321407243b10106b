/* table_stats. The rows come through the gate like any other read, and are counted here. */
#include "base/json_writer.h"
#include "tools/builder.h"
#include "tools/census.h"
#include "tools/listing.h"

/* These bound the time and memory of one call. */
enum {
  COLUMNS_PER_PAGE = 100,
  MAX_EXACT_ROWS = 100000,
  MAX_CELLS = 400000,
  SAMPLE_ROWS = 20000,
  MIN_SAMPLE_ROWS = 100,
  SAMPLE_BYTES = 128 * 1024 * 1024,
};

typedef struct {
  moat_sink sink;
  const moat_column *columns[COLUMNS_PER_PAGE];
  moat_census censuses[COLUMNS_PER_PAGE];
  size_t count;
  bool more_columns;
  uint64_t rows;
  bool sampled;
} survey;

static void ignore_names(moat_sink *sink, const char *const *names, size_t count) {
  (void)sink, (void)names, (void)count;
}

static bool take_row(moat_sink *sink, const moat_value *values) {
  survey *s = (survey *)sink;
  if (s->rows + 1 == sink->max_rows) {
    s->sampled = true;
    return false;
  }
  for (size_t i = 0; i < s->count; i++) {
    moat_census_add(&s->censuses[i], &values[i]);
  }
  s->rows++;
  return true;
}

static void choose_columns(survey *s, moat_builder *builder, uint64_t offset) {
  uint64_t position = 0;
  MOAT_EACH (column, builder->table->columns) {
    if (column->implicit || position++ < offset) {
      continue;
    }
    if (s->count == COLUMNS_PER_PAGE) {
      s->more_columns = true;
      return;
    }
    moat_builder_put_output(builder, s->count == 0 ? "SELECT " : ", ", column);
    moat_census_start(&s->censuses[s->count], builder->schema.arena);
    s->columns[s->count++] = column;
  }
}

static bool read_rows(survey *s, moat_builder *builder, const moat_table_size *size) {
  uint64_t most = MIN(MAX_EXACT_ROWS, MAX_CELLS / s->count);
  if (size->rows > 0 && size->bytes > size->rows) {
    most = MIN(most, MAX(MIN_SAMPLE_ROWS, SAMPLE_BYTES / (uint64_t)(size->bytes / size->rows)));
  }
  moat_builder_put_table(builder, " FROM ");
  if (size->rows > (int64_t)most) {
    s->sampled = true;
    builder->schema.dialect->put_sample(builder->sql, builder->table, (uint64_t)size->rows,
                                        MIN(SAMPLE_ROWS, most * 3 / 4));
  }
  s->sink = (moat_sink){ignore_names, take_row, .max_rows = most + 1};
  return moat_builder_run(builder, (moat_request){.reads_only = true, .sink = &s->sink});
}

static void add_count(GString *out, const char *key, int64_t count) {
  if (count < 0) {
    moat_json_add_raw(out, key, "null");
  } else {
    moat_json_add_integer(out, key, count);
  }
}

/* Money, intervals, enums and addresses come as text that is not in the order of their values. */
static bool sorts_as_shown(const moat_schema *schema, const moat_column *column) {
  return schema->dialect->engine == MOAT_ENGINE_SQLITE || column->type != MOAT_TYPE_TEXT ||
         g_regex_match_simple(
             "(^|\\()(text|character|(fixed)?string|date(time)?(32|64)?|time(stamp)?|uuid)\\b",
             column->declared_type, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

static void put_survey(moat_listing *listing, const moat_schema *schema, const survey *s,
                       const moat_table_size *size) {
  GString *out = listing->out;
  bool counted = s->count > 0 && !s->sampled;
  add_count(out, "rows", counted ? (int64_t)s->rows : size->rows);
  if (!counted && size->rows_estimated) {
    moat_json_add_boolean(out, "rows_estimated", true);
  }
  add_count(out, "bytes", size->bytes);
  if (size->parts >= 0) {
    moat_json_add_integer(out, "parts", size->parts);
  }
  moat_json_add_boolean(out, "sampled", s->sampled);
  if (s->sampled) {
    moat_json_add_integer(out, "sample_rows", (int64_t)s->rows);
    moat_json_add_string(out, "note", "the figures for columns are of the sample alone");
  }
  moat_listing_open_list(listing, "columns");
  listing->seen = listing->offset;
  for (size_t i = 0; i < s->count && moat_listing_open_item(listing); i++) {
    moat_listing_add_text(listing, "name", s->columns[i]->name);
    moat_census_put(&s->censuses[i], sorts_as_shown(schema, s->columns[i]), out);
    moat_listing_close_item(listing);
  }
  listing->more |= s->more_columns;
}

static bool table_stats(moat_call *call, const moat_arguments *arguments) {
  moat_schema schema;
  moat_builder builder;
  moat_table_size size;
  const moat_table *table = moat_tool_named_table(call, arguments, &schema);
  if (!table || !moat_builder_start(&builder, call, &schema, table) ||
      !moat_gate_table_size(call, table, &size)) {
    return false;
  }
  uint64_t offset = moat_arguments_number(arguments, MOAT_ARG_OFFSET);
  survey *s = MOAT_NEW(schema.arena, survey);
  choose_columns(s, &builder, offset);
  if (s->count > 0 && !read_rows(s, &builder, &size)) {
    return false;
  }
  moat_listing listing;
  moat_listing_start(&listing, call, offset);
  moat_listing_add_text(&listing, "table", moat_describe_label(&schema, table));
  put_survey(&listing, &schema, s, &size);
  moat_listing_finish(&listing);
  return true;
}

const moat_tool moat_stats_tools[] = {
    {"table_stats",
     "Show a table's rows and bytes, and each column's nulls, range and commonest values. A big "
     "table is sampled.",
     MOAT_CLASS_READ,
     0,
     {MOAT_ARG(TABLE), MOAT_ARG(DATABASE) | MOAT_ARG(OFFSET)},
     table_stats},
    {0},
};
