#include "sql/sqlite/known.h"

#include "base/text.h"

/* clang-format off */
static const char *const core_functions[] = {
    "abs", "changes", "char", "coalesce", "concat", "concat_ws", "format", "glob", "hex", "if",
    "ifnull", "iif", "instr", "last_insert_rowid", "length", "like", "likelihood", "likely",
    "lower", "ltrim", "max", "min", "nullif", "octet_length", "printf", "quote", "random",
    "randomblob", "replace", "round", "rtrim", "sign", "soundex", "sqlite_compileoption_get",
    "sqlite_compileoption_used", "sqlite_offset", "sqlite_source_id", "sqlite_version", "substr",
    "substring", "subtype", "total_changes", "trim", "typeof", "unhex", "unicode", "unistr",
    "unistr_quote", "unlikely", "upper", "zeroblob", "current_date", "current_time",
    "current_timestamp", "date", "datetime", "julianday", "strftime", "time", "timediff",
    "unixepoch", NULL};
static const char *const aggregate_functions[] = {
    "avg", "count", "group_concat", "median", "percentile", "percentile_cont", "percentile_disc",
    "string_agg", "sum", "total", "cume_dist", "dense_rank", "first_value", "lag", "last_value",
    "lead", "nth_value", "ntile", "percent_rank", "rank", "row_number", NULL};
static const char *const math_functions[] = {
    "acos", "acosh", "asin", "asinh", "atan", "atan2", "atanh", "ceil", "ceiling", "cos", "cosh",
    "degrees", "exp", "floor", "ln", "log", "log10", "log2", "mod", "pi", "pow", "power", "radians",
    "sin", "sinh", "sqrt", "tan", "tanh", "trunc", NULL};
static const char *const json_functions[] = {
    "->", "->>", "json", "json_array", "json_array_insert", "json_array_length",
    "json_error_position", "json_extract", "json_group_array", "json_group_object", "json_insert",
    "json_object", "json_patch", "json_pretty", "json_quote", "json_remove", "json_replace",
    "json_set", "json_type", "json_valid", "jsonb", "jsonb_array", "jsonb_array_insert",
    "jsonb_extract", "jsonb_group_array", "jsonb_group_object", "jsonb_insert", "jsonb_object",
    "jsonb_patch", "jsonb_remove", "jsonb_replace", "jsonb_set", NULL};
static const char *const index_functions[] = {
    "match", "fts5_insttoken", "fts5_locale", "fts5_source_id", "rtreedepth", "rtreenode",
    "geopoly_area", "geopoly_bbox", "geopoly_blob", "geopoly_ccw", "geopoly_contains_point",
    "geopoly_group_bbox", "geopoly_json", "geopoly_overlap", "geopoly_regular", "geopoly_svg",
    "geopoly_within", "geopoly_xform", NULL};
static const char *const search_functions[] = {
    "bm25", "fts5_get_locale", "highlight", "matchinfo", "offsets", "snippet", NULL};
/* ALTER TABLE calls these itself, and no statement can. */
static const char *const alter_functions[] = {
    "sqlite_add_constraint", "sqlite_drop_column", "sqlite_drop_constraint", "sqlite_fail",
    "sqlite_find_constraint", "sqlite_rename_column", "sqlite_rename_quotefix",
    "sqlite_rename_table", "sqlite_rename_test", NULL};
/* Some are the shell's or an extension's, for builds that have them. */
static const char *const forbidden_functions[] = {
    "edit", "eval", "fts3_tokenizer", "fts5", "load_extension", "optimize", "readfile",
    "sha3_query", "sqlite_log", "writefile", NULL};

static const char *const acting_pragmas[] = {
    "incremental_vacuum", "optimize", "shrink_memory", "wal_checkpoint", NULL};
static const char *const setting_pragmas[] = {
    "analysis_limit", "application_id", "auto_vacuum", "automatic_index", "busy_timeout",
    "cache_size", "cache_spill", "cell_size_check", "checkpoint_fullfsync", "collation_list",
    "compile_options", "data_version", "defer_foreign_keys", "encoding", "foreign_keys",
    "freelist_count", "fullfsync", "function_list", "hard_heap_limit", "ignore_check_constraints",
    "journal_mode", "journal_size_limit", "legacy_alter_table", "locking_mode", "max_page_count",
    "mmap_size", "module_list", "page_count", "page_size", "pragma_list", "query_only",
    "read_uncommitted", "recursive_triggers", "reverse_unordered_selects", "schema_version",
    "secure_delete", "soft_heap_limit", "synchronous", "temp_store", "threads", "trusted_schema",
    "user_version", "wal_autocheckpoint", "writable_schema", NULL};
static const char *const summary_pragmas[] = {
    "database_list", NULL};
static const char *const check_pragmas[] = {
    "foreign_key_check", "integrity_check", "quick_check", NULL};
static const char *const table_pragmas[] = {
    "foreign_key_list", "index_list", "table_info", "table_list", "table_xinfo", NULL};
static const char *const index_pragmas[] = {
    "index_info", "index_xinfo", NULL};

static const char *const json_tables[] = {
    "json_each", "json_tree", "jsonb_each", "jsonb_tree", NULL};
static const char *const schema_tables[] = {
    "dbstat", "sqlite_master", "sqlite_schema", "sqlite_sequence", "sqlite_stat1", "sqlite_stat2",
    "sqlite_stat3", "sqlite_stat4", "sqlite_temp_master", "sqlite_temp_schema", NULL};
static const char *const forbidden_tables[] = {
    "bytecode", "fsdir", "tables_used", "zipfile", NULL};
/* clang-format on */

static bool listed(const char *const *list, const char *name) {
  for (; *list; list++) {
    if ((**list | 0x20) == (*name | 0x20) && moat_name_equal(*list, name)) {
      return true;
    }
  }
  return false;
}

bool moat_known_forbidden_function(const char *name) {
  return listed(forbidden_functions, name);
}

bool moat_known_search_function(const char *name) {
  return listed(search_functions, name);
}

moat_function_risk moat_sqlite_function_risk(const char *name) {
  static const char *const *const safe[] = {aggregate_functions, core_functions,   math_functions,
                                            json_functions,      search_functions, index_functions,
                                            alter_functions};
  for (size_t i = 0; i < G_N_ELEMENTS(safe); i++) {
    if (listed(safe[i], name)) {
      return MOAT_FUNCTION_SAFE;
    }
  }
  return moat_known_forbidden_function(name) ? MOAT_FUNCTION_FORBIDDEN : MOAT_FUNCTION_UNLISTED;
}

moat_pragma_kind moat_known_pragma(const char *name) {
  static const char *const *const kinds[] = {
      [PRAGMA_ACTS] = acting_pragmas,     [PRAGMA_SETTING] = setting_pragmas,
      [PRAGMA_SUMMARY] = summary_pragmas, [PRAGMA_CHECK] = check_pragmas,
      [PRAGMA_OF_TABLE] = table_pragmas,  [PRAGMA_OF_INDEX] = index_pragmas};
  moat_pragma_kind kind = PRAGMA_OF_INDEX;
  while (kind != PRAGMA_UNKNOWN && !listed(kinds[kind], name)) {
    kind--;
  }
  return kind;
}

bool moat_sqlite_pragma_describes(const char *name, bool has_argument) {
  return moat_known_pragma(name) >= (has_argument ? PRAGMA_CHECK : PRAGMA_SETTING);
}

bool moat_known_index_group(const char *name) {
  static const char *const groups[] = {"binary", "nocase", "rtrim", "expressions", NULL};
  return listed(groups, name);
}

bool moat_known_reserved(const char *name) {
  static const char prefix[] = "sqlite_";
  return g_ascii_strncasecmp(name, prefix, sizeof prefix - 1) == 0;
}

moat_builtin_table moat_known_table(const char *name) {
  if (listed(schema_tables, name)) {
    return BUILTIN_SCHEMA;
  }
  if (moat_known_reserved(name) || listed(forbidden_tables, name)) {
    return BUILTIN_FORBIDDEN;
  }
  return listed(json_tables, name) ? BUILTIN_JSON : BUILTIN_NONE;
}
