/* What is known by name of PostgreSQL's own functions and catalogs, and of its contrib modules. */
#include "sql/postgres/postgres.h"

#include "base/text.h"

#include <string.h>

/* clang-format off */
static const char *const outside[] = {
    "pg_read_file*", "pg_read_binary_file*", "pg_stat_file*", "pg_ls_*", "pg_file_*",
    "pg_logdir_ls*", "pg_current_logfile*", "lo_import*", "lo_export*", "be_lo_*", "dblink*",
    "postgres_fdw_disconnect*", "xslt_process", "pg_terminate_backend", "pg_cancel_backend",
    "pg_log_*", "pg_reload_conf", "pg_rotate_logfile*", "pg_promote", "pg_switch_wal",
    "pg_backup_*", "pg_start_backup", "pg_stop_backup", "pg_create_*", "pg_copy_*",
    "pg_drop_replication_slot", "pg_sync_replication_slots", "pg_replication_*", "pg_logical_*",
    "pg_wal_replay_*", "pg_get_wal_record*", "pg_get_wal_block_info", "pg_stat_reset*",
    "pg_stat_statements_reset*", "pg_import_system_collations", "pg_show_all_file_settings",
    "pg_hba_file_rules", "pg_ident_file_mappings", "pg_nextoid", "pg_stop_making_pinned_objects",
    "pg_extension_config_dump", "pg_restore_*", "pg_clear_*", "pg_truncate_visibility_map",
    "binary_upgrade_*", "autoprewarm_*", "heap_force_*", "brin_summarize_*",
    "brin_desummarize_range", "gin_clean_pending_list", NULL};

static const char *const any_table[] = {
    "query_to_xml*", "table_to_xml*", "cursor_to_xml*", "schema_to_xml*", "database_to_xml*",
    "ts_stat", "ts_rewrite", "crosstab*", "connectby", "xpath_table", "get_raw_page",
    "bt_page_items", "tuple_data_split", "heap_page_item_attrs", "currtid*", NULL};

static const char *const session[] = {
    "set_config", "pg_advisory_*", "pg_try_advisory_*", "pg_notify", "setseed", "setval",
    "set_limit", "pg_export_snapshot", "lo_create", "lo_creat", "lo_unlink", "lo_put",
    "lo_from_bytea", "lo_truncate*", "lowrite", NULL};

static const char *const sequence[] = {"nextval", "currval", "lastval", NULL};

static const char *const harmless[] = {
    "random", "random_normal", "array_sample", "array_shuffle", "clock_timestamp", "timeofday",
    "gen_random_uuid", "uuidv4", "uuidv7", "uuid_generate_*", "gen_random_bytes", "gen_salt",
    "pgp_sym_encrypt*", "pgp_pub_encrypt*", "normal_rand", "system", "bernoulli", "system_rows",
    "system_time", "pg_sleep*", "pg_relation_size", "pg_total_relation_size", "pg_table_size",
    "pg_indexes_size", "pg_database_size", "pg_tablespace_size", "pg_is_in_recovery",
    "pg_is_wal_replay_paused", "pg_get_wal_replay_pause_state", "pg_current_wal_*", "pg_last_*",
    "pg_blocking_pids", "pg_safe_snapshot_blocking_pids", "pg_lock_status", "pg_prepared_xact",
    "pg_partition_tree", "pg_partition_ancestors", "pg_sequence_last_value", "pg_control_*",
    "pg_xact_status", "txid_status", "pg_xact_commit_timestamp*", "pg_jit_available",
    "pg_stat_get_*", "pg_stat_statements", "pg_stat_statements_info", "pg_get_replication_slots",
    "pg_notification_queue_usage", "pg_collation_actual_version", "current_query",
    "pg_database_collation_actual_version", "pgstat*", "pg_buffercache_pages", "pg_freespace",
    NULL};

static const char *const describing[] = {
    "pg_*", "_pg_*", "has_*", "obj_description", "col_description", "shobj_description", "to_reg*",
    "regclass*", "regtype*", "format_type", "row_security_active", "record_in", "array_in",
    "domain_in", "pgstat*", "pgrowlocks", NULL};

static const char *const tells_of_no_table[] = {
    "pg_typeof", "pg_sleep*", "pg_size_*", "pg_column_size", "pg_backend_pid", "pg_is_in_recovery",
    "pg_postmaster_start_time", "pg_client_encoding", "pg_collation_for", "pg_trigger_depth",
    "pg_current_*", "pg_notify", "pg_advisory_*", "pg_try_advisory_*", NULL};

/* These are known as the engine's own before any name is resolved. */
static const char *const catalogs[] = {
    "pg_aggregate", "pg_am", "pg_amop", "pg_amproc", "pg_attrdef", "pg_attribute",
    "pg_auth_members", "pg_cast", "pg_class", "pg_collation", "pg_constraint", "pg_conversion",
    "pg_database", "pg_db_role_setting", "pg_default_acl", "pg_depend", "pg_description", "pg_enum",
    "pg_event_trigger", "pg_extension", "pg_foreign_*", "pg_index", "pg_indexes", "pg_inherits",
    "pg_init_privs", "pg_language", "pg_largeobject*", "pg_locks", "pg_matviews", "pg_namespace",
    "pg_opclass", "pg_operator", "pg_opfamily", "pg_partitioned_table", "pg_policy", "pg_proc",
    "pg_publication*", "pg_range", "pg_rewrite", "pg_roles", "pg_seclabel", "pg_sequence",
    "pg_settings", "pg_shdepend", "pg_shdescription", "pg_stat_activity", "pg_statistic*",
    "pg_stats", "pg_stats_ext*", "pg_tables", "pg_tablespace", "pg_transform", "pg_trigger",
    "pg_ts_*", "pg_type", "pg_user", "pg_views", NULL};

/* A NULL column stands for the whole table. */
static const struct {
  const char *table, *column;
} credentials[] = {
    {"pg_authid"}, {"pg_shadow"}, {"pg_user_mapping"}, {"pg_user_mappings"},
    {"_pg_user_mappings"}, {"user_mapping_options"}, {"pg_hba_file_rules"}, {"pg_file_settings"},
    {"pg_subscription", "subconninfo"}, {"pg_foreign_server", "srvoptions"},
    {"_pg_foreign_servers"}, {"foreign_server_options"}};
/* clang-format on */

bool moat_pg_listed(const char *const *list, const char *name) {
  for (; *list; list++) {
    size_t same = 0;
    while (name[same] && name[same] == (*list)[same]) {
      same++;
    }
    if ((*list)[same] == '*' || (*list)[same] == name[same]) {
      return true;
    }
  }
  return false;
}

bool moat_pg_contains(const char *text, const char *const *fragments) {
  g_autofree char *lower = g_ascii_strdown(text, -1);
  while (*fragments && !strstr(lower, *fragments)) {
    fragments++;
  }
  return *fragments;
}

moat_pg_function_kind moat_pg_function_kind_of(const char *name) {
  static const char *const *const lists[] = {[MOAT_PG_FUNCTION_HARMLESS] = harmless,
                                             [MOAT_PG_FUNCTION_SEQUENCE] = sequence,
                                             [MOAT_PG_FUNCTION_SESSION] = session,
                                             [MOAT_PG_FUNCTION_ANY_TABLE] = any_table,
                                             [MOAT_PG_FUNCTION_OUTSIDE] = outside};
  moat_pg_function_kind kind = MOAT_PG_FUNCTION_OUTSIDE;
  while (kind > MOAT_PG_FUNCTION_OTHER && !moat_pg_listed(lists[kind], name)) {
    kind--;
  }
  return kind;
}

bool moat_pg_function_describes(const char *name) {
  return moat_pg_listed(describing, name) && !moat_pg_listed(tells_of_no_table, name);
}

bool moat_pg_function_asks_role(const char *name) {
  return moat_pg_function_describes(name) ||
         moat_pg_listed(MOAT_PG_LIST("current_user", "current_role", "current_schema*",
                                     "current_setting", "user", "getpgusername"),
                        name);
}

bool moat_pg_is_system_schema(const char *schema) {
  return g_str_has_prefix(schema, "pg_") || strcmp(schema, "information_schema") == 0;
}

static void forbid_credentials(moat_facts *facts, const char *where, const char *advice) {
  moat_facts_forbid(facts, MOAT_RULE_SYSTEM_TABLE,
                    "%s can hold passwords or their hashes, so no mode may read it. %s",
                    moat_text_shown(facts->arena, where), advice);
}

void moat_pg_read_setting(moat_facts *facts, const char *name) {
  moat_pg_outline_of(facts)->asks_role = true;
  if (moat_pg_contains(name,
                       MOAT_PG_LIST("conninfo", "_command", "secret", ".pass", "_password"))) {
    forbid_credentials(facts, name, "Leave it out.");
  }
}

/* Whether the table is one that holds credentials. Refuses the access if it reads them. */
static bool guard_credentials(moat_facts *facts, const moat_access *access) {
  for (size_t i = 0; i < G_N_ELEMENTS(credentials); i++) {
    const char *column = credentials[i].column;
    if (strcmp(credentials[i].table, access->table) != 0) {
      continue;
    }
    if (!column) {
      forbid_credentials(facts, access->table, "pg_roles lists the roles.");
    } else if (access->every_column || g_strcmp0(access->column, column) == 0) {
      forbid_credentials(facts, column, "Name the other columns.");
    }
    return true;
  }
  return false;
}

static bool is_system_access(moat_facts *facts, const moat_access *access) {
  if (access->database) {
    bool system = moat_pg_is_system_schema(access->database);
    if (system && access->table) {
      guard_credentials(facts, access);
    }
    return system;
  }
  return access->table && g_str_has_prefix(access->table, "pg_") &&
         (guard_credentials(facts, access) || moat_pg_listed(catalogs, access->table));
}

void moat_pg_access(moat_facts *facts, moat_access access) {
  if (!is_system_access(facts, &access)) {
    moat_facts_access(facts, access);
    return;
  }
  const char *name = moat_text_shown(facts->arena, access.table ? access.table : access.database);
  if (access.database && moat_pg_listed(MOAT_PG_LIST("pg_temp*", "pg_toast*"), access.database)) {
    moat_facts_forbid(facts, MOAT_RULE_SYSTEM_TABLE,
                      "%s is in a temporary or TOAST schema, which no mode may use.", name);
  } else if (moat_action_changes(access.action)) {
    moat_facts_forbid(facts, MOAT_RULE_SYSTEM_TABLE,
                      "%s belongs to PostgreSQL's own catalogs, which no mode may change.", name);
  }
  moat_pg_outline *outline = moat_pg_outline_of(facts);
  outline->asks_role = true;
  *MOAT_PUSH(facts->arena, outline->system_reads) = access;
  moat_facts_access(facts,
                    (moat_access){.action = MOAT_ACTION_DESCRIBE, .through = access.through});
}
