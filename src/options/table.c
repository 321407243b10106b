#include "options/table.h"

#include "base/text.h"

#include <string.h>

#define OPTION(name, kind, flags, field) \
  name, MOAT_OPTION_##kind, flags, offsetof(moat_options, field)

enum {
  FRONT = MOAT_OPTION_FRONT,
  COMMAND = MOAT_OPTION_FRONT | MOAT_OPTION_NO_VARIABLE,
  SECRET = MOAT_OPTION_NO_FLAG | MOAT_OPTION_NO_VARIABLE,
  ADDS_UP = MOAT_OPTION_ADDS_UP,
};

const moat_option moat_option_table[] = {
    {OPTION("mode", CHOICE, 0, mode), "read-only|read-write|admin", "read-only",
     "Reads; writes too; destructive statements too, with --allow-delete."},
    {OPTION("allow-delete", SWITCH, 0, allow_delete), NULL, NULL,
     "The second key for destructive statements."},
    {OPTION("dry-run", SWITCH, 0, dry_run), NULL, NULL, "Preview every change and keep none."},
    {OPTION("confirm", TOGGLE, 0, confirm), "on|off", "on",
     "Ask a person before a destructive or large change, where the client can."},
    {OPTION("require-approval", SWITCH, 0, require_approval), NULL, NULL,
     "Refuse a destructive change when no person can be asked."},
    {OPTION("foreign-keys", TOGGLE, 0, foreign_keys), "on|off", "on",
     "Enforce foreign keys in SQLite writes."},
    {OPTION("no-sql", SWITCH, 0, no_sql), NULL, NULL,
     "Offer only the generated and exploration tools."},
    {OPTION("no-ddl", SWITCH, 0, no_ddl), NULL, NULL, "Allow changes to rows only."},
    {OPTION("crud", CHOICE, 0, crud), "auto|per-table|generic|off", "auto",
     "The generated tools. auto is per table while the list stays within 80 tools."},

    {OPTION("max-rows", INTEGER, 0, max_rows), "N", "1000", "Rows in one result.", 1, 100000000},
    {OPTION("max-bytes", INTEGER, 0, max_bytes), "N", "40000", "Bytes of text in one result.", 100,
     1000000000},
    {OPTION("max-changes", INTEGER, 0, max_changes), "N", "1000",
     "Existing rows that one call may alter or remove unconfirmed.", 0, INT64_MAX},
    {OPTION("timeout", SECONDS, 0, timeout_seconds), "SECONDS", "30",
     "The hard deadline of one call; fractions are allowed.", 0, 1000000},
    {OPTION("max-memory", INTEGER, 0, max_memory_mib), "MIB", "1024",
     "Memory for one call, on SQLite.", 1, 100000000},
    {OPTION("max-temp", INTEGER, 0, max_temp_mib), "MIB", "4096",
     "Temporary files for one call, on SQLite.", 0, 100000000},
    {OPTION("workers", INTEGER, 0, workers), "N", NULL,
     "Calls that run at once. By default one for each core, from 2 to 8.", 1, 256},

    {OPTION("allow-databases", LIST, 0, allow_databases), "NAMES", NULL,
     "The only databases in scope."},
    {OPTION("protect-databases", LIST, ADDS_UP, protect_databases), "NAMES", NULL,
     "Databases that are read but never changed."},
    {OPTION("allow-tables", LIST, 0, allow_tables), "NAMES", NULL,
     "The only tables and views in scope. * is a wildcard."},
    {OPTION("protect-tables", LIST, ADDS_UP, protect_tables), "NAMES", NULL,
     "Tables that are read but never changed."},
    {OPTION("hide", LIST, ADDS_UP, hide), "TABLE[.COLUMN]", NULL,
     "Not listed, not read, not tested, not written."},
    {OPTION("allow-functions", LIST, 0, allow_functions), "NAMES", NULL,
     "Functions to accept beyond those known to be harmless."},
    {OPTION("attach", ATTACH, 0, attachments), "NAME=FILE", NULL,
     "Another SQLite file, under the same rules."},

    {OPTION("audit", AUDIT, FRONT, audit), "stderr|off|FILE", "stderr",
     "Where the audit log goes, as JSON Lines."},
    {OPTION("state-dir", PATH, 0, state_dir), "DIR", NULL,
     "Where the undo journal lives. By default $XDG_STATE_HOME/sqlmoat."},
    {OPTION("no-undo", SWITCH, 0, no_undo), NULL, NULL, "Keep no undo journal."},

    {OPTION("http", TEXT, FRONT, http), "[HOST:]PORT", NULL,
     "Serve Streamable HTTP at /mcp, on loopback unless HOST says otherwise."},
    {OPTION("token-file", PATH, FRONT, token_file), "FILE", NULL,
     "Bearer tokens, as lines of NAME MODE TOKEN."},
    {OPTION("no-auth", SWITCH, FRONT, no_auth), NULL, NULL, "Want no token. On loopback only."},
    {OPTION("tls-cert", PATH, FRONT, tls_cert), "FILE", NULL, "The TLS certificate, as PEM."},
    {OPTION("tls-key", PATH, FRONT, tls_key), "FILE", NULL, "Its private key, as PEM."},
    {OPTION("behind-tls-proxy", SWITCH, FRONT, behind_tls_proxy), NULL, NULL,
     "Serve plain HTTP off loopback, because a proxy provides TLS."},
    {OPTION("allow-hosts", LIST, FRONT, allow_hosts), "NAMES", NULL,
     "More names to accept in the Host header."},
    {OPTION("allow-origins", LIST, FRONT, allow_origins), "ORIGINS", NULL,
     "More values to accept in the Origin header."},

    {OPTION("demo", SWITCH, FRONT, demo), NULL, NULL,
     "Use a throw-away copy of the built-in shop database."},
    {OPTION("db", DATABASE, MOAT_OPTION_NO_VARIABLE, database), "DATABASE", NULL,
     "The database, as a flag. With it, check also asks the engine."},
    {OPTION("dialect", CHOICE, COMMAND, dialect), "sqlite|postgres|clickhouse", "sqlite",
     "For check without --db."},
    {OPTION("jsonl", SWITCH, COMMAND, jsonl), NULL, NULL,
     "For check: read {\"sql\": ...} lines, and write one verdict a line."},
    {OPTION("purge", SWITCH, COMMAND, purge), NULL, NULL, "For undo: erase the journal."},
    {OPTION("help", SWITCH, COMMAND, help), NULL, NULL, "Show the commands and options."},
    {OPTION("version", SWITCH, COMMAND, version), NULL, NULL, "Show the version."},

    {OPTION("database", DATABASE, SECRET, database)},
    {OPTION("clickhouse-user", TEXT, SECRET, clickhouse_user)},
    {OPTION("clickhouse-password", TEXT, SECRET, clickhouse_password)},
    {OPTION("clickhouse-database", TEXT, SECRET, clickhouse_database)},
    {0},
};

const moat_option *moat_option_find(const char *name, moat_error *error) {
  for (const moat_option *option = moat_option_table; option->name; option++) {
    if (strcmp(option->name, name) == 0) {
      return option;
    }
  }
  moat_nearest nearest = {.wanted = name};
  for (const moat_option *option = moat_option_table; option->name; option++) {
    if (!(option->flags & MOAT_OPTION_NO_FLAG)) {
      moat_nearest_offer(&nearest, option->name);
    }
  }
  moat_fail(error, "there is no option --%s", moat_text_shown(error->arena, name));
  if (nearest.best) {
    moat_error_add(error, "Did you mean --%s?", nearest.best);
  }
  return NULL;
}

bool moat_option_read_boolean(const char *text, bool *value) {
  static const char *const words[] = {"0", "1", "false", "true", "off", "on", "no", "yes"};
  for (size_t i = 0; i < G_N_ELEMENTS(words); i++) {
    if (moat_name_equal(text, words[i])) {
      *value = i % 2;
      return true;
    }
  }
  return false;
}
