/* What is harmless in ClickHouse, and what is not. */
#include "base/text.h"
#include "sql/clickhouse/reader.h"

#include <string.h>

static const char forbidden_functions[] =
    /* They read files, call out, change state, or show the server's secrets. */
    "file catboostEvaluate modelEvaluate aiClassify aiEmbed aiExtract aiGenerate aiTranslate "
    "generateSerialID logTrace getClientHTTPHeader getServerSetting "
    /* Table functions, which some versions also take after IN. */
    "url remote remoteSecure *Cluster clusterAllReplicas s3 gcs oss cosn azureBlobStorage hdfs "
    "iceberg icebergS3 icebergAzure icebergHDFS icebergLocal deltaLake* hudi paimon* hive "
    "ytsaurus mysql postgresql sqlite mongodb redis jdbc odbc arrowFlight executable filesystem "
    "eval viewExplain prometheusQuery*";

static const char local_engines[] =
    "*MergeTree Memory Log TinyLog StripeLog Null Set Join Merge Buffer Alias Dictionary "
    "GenerateRandom Atomic Ordinary";

/* None of these lifts a limit on time or memory, holds SQL, shows deleted rows, cuts a result
 * short without saying so, or changes the format that results are read in. */
static const char harmless_settings[] =
    "optimize_* query_plan_* enable_optimize_* use_skip_indexes* force_index_by_date "
    "force_primary_key force_data_skipping_indices ignore_data_skipping_indices force_optimize_* "
    "use_index_for_in_with_subqueries use_query_condition_cache use_top_k_dynamic_filtering "
    "enable_multiple_prewhere_read_steps enable_vertical_final final compile_* "
    "do_not_merge_across_partitions_select_final enable_software_prefetch_in_aggregation "
    "max_threads max_final_threads max_insert_threads max_block_size max_insert_block_size "
    "min_insert_block_size_* preferred_block_size_bytes group_by_two_level_threshold* "
    "max_bytes_before_external_* max_bytes_ratio_before_external_* "
    "distributed_aggregation_memory_efficient distributed_group_by_no_merge "
    "distributed_product_mode distributed_push_down_limit prefer_localhost_replica "
    "prefer_global_in_and_join enable_parallel_replicas enable_global_with_statement "
    "enable_analyzer allow_experimental_analyzer "
    "allow_experimental_correlated_subqueries allow_experimental_window_functions "
    "allow_experimental_join_condition correlated_subqueries_* execute_exists_as_scalar_subquery "
    "enable_positional_arguments enable_order_by_all prefer_column_name_to_alias "
    "asterisk_include_* join_use_nulls join_algorithm join_default_strictness "
    "join_any_take_last_row joined_subquery_requires_alias any_join_distinct_right_table_keys "
    "union_default_mode intersect_default_mode except_default_mode group_by_use_nulls "
    "transform_null_in aggregate_functions_null_for_empty empty_result_for_aggregation_by_* "
    "count_distinct_implementation totals_mode totals_auto_threshold cast_keep_nullable "
    "cast_string_to_* cast_ipv4_ipv6_default_on_conversion_error decimal_check_overflow "
    "date_time_overflow_behavior date_time_input_format session_timezone "
    "enable_extended_results_for_datetime_functions short_circuit_function_evaluation* "
    "splitby_max_substrings_includes_remaining_string function_visible_width_behavior "
    "formatdatetime_* parsedatetime_* use_variant_as_common_type allow_suspicious_* "
    "vector_search_* hnsw_candidate_list_size_for_search max_limit_for_vector_search_queries "
    "describe_include_* describe_compact_output output_format_pretty_* log_comment "
    "select_sequential_consistency "
    /* For changes. */
    "async_insert insert_deduplicate insert_deduplication_token insert_null_as_default "
    "insert_quorum input_format_null_as_default input_format_skip_unknown_fields mutations_sync "
    "lightweight_deletes_sync alter_sync flatten_nested data_type_default_nullable "
    /* For tables. */
    "index_granularity index_granularity_bytes min_bytes_for_wide_part min_rows_for_wide_part "
    "allow_nullable_key ttl_only_drop_parts merge_with_ttl_timeout enable_block_number_column "
    "enable_block_offset_column ratio_of_defaults_for_sparse_serialization "
    "deduplicate_merge_projection_mode lightweight_mutation_projection_mode "
    "non_replicated_deduplication_window min_compress_block_size max_compress_block_size";

/* Values can hold expressions, and other formats name files of schemas. */
static const char data_formats[] = "CSV* TSV* TabSeparated* TSKV JSON* NDJSON LineAsString";

/* These say nothing of any other table, user or query. */
static const char harmless_system_tables[] =
    "one numbers numbers_mt zeros zeros_mt primes table_functions table_engines database_engines "
    "data_type_families aggregate_function_combinators formats codecs collations keywords "
    "time_zones tokenizers unicode settings settings_changes merge_tree_settings build_options "
    "contributors licenses metrics events clusters";

static const char secret_system_tables[] = "named_collections zookeeper zookeeper_log";

bool moat_ch_function_is_forbidden(const char *name) {
  return moat_ch_listed(forbidden_functions, name);
}

bool moat_ch_engine_is_local(const char *name) {
  return moat_ch_listed(local_engines, name);
}

bool moat_ch_setting_is_harmless(const char *name) {
  return moat_ch_listed(harmless_settings, name) &&
         name[strspn(name, G_CSET_a_2_z G_CSET_DIGITS "_")] == '\0';
}

bool moat_ch_format_is_plain_data(const char *name) {
  return moat_ch_listed(data_formats, name);
}

bool moat_ch_is_system_database(const char *name) {
  return strcmp(name, "system") == 0 || strcmp(name, "information_schema") == 0 ||
         strcmp(name, "INFORMATION_SCHEMA") == 0;
}

void moat_ch_add_access(moat_facts *facts, moat_access access) {
  if (!access.database || !moat_ch_is_system_database(access.database)) {
    moat_facts_access(facts, access);
  } else if (moat_action_changes(access.action)) {
    moat_facts_forbid(facts, MOAT_RULE_PROTECTED,
                      "%s is the server's own database, and is protected. It can only be read.",
                      access.database);
  } else if (access.table && access.action == MOAT_ACTION_READ &&
             moat_ch_listed(secret_system_tables, access.table)) {
    moat_facts_forbid(facts, MOAT_RULE_SYSTEM_TABLE,
                      "system.%s can hold credentials, so no mode reads it.",
                      moat_text_shown(facts->arena, access.table));
  } else if (!access.table || !moat_ch_listed(harmless_system_tables, access.table)) {
    moat_facts_access(facts,
                      (moat_access){.action = MOAT_ACTION_DESCRIBE, .through = access.through});
  }
}
