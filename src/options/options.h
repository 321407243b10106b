/* The owner's settings. One table gives the flags, the variables, the help and the library's names.
 */
#ifndef MOAT_OPTIONS_OPTIONS_H
#define MOAT_OPTIONS_OPTIONS_H

#include "sql/dialect.h"

typedef enum { MOAT_MODE_READ_ONLY, MOAT_MODE_READ_WRITE, MOAT_MODE_ADMIN } moat_mode;
typedef enum { MOAT_CRUD_AUTO, MOAT_CRUD_PER_TABLE, MOAT_CRUD_GENERIC, MOAT_CRUD_OFF } moat_crud;

typedef struct {
  const char *name;
  const char *path; /* absolute */
} moat_attachment;

typedef struct {
  moat_arena *arena; /* holds all of it */
  /* A URL, or an absolute path with symbolic links resolved. A URL may hold a password. */
  const char *database;
  moat_engine engine;
  MOAT_VEC(moat_attachment) attachments;

  moat_mode mode;
  bool allow_delete;
  bool dry_run;
  bool confirm;
  bool require_approval;
  bool foreign_keys;
  bool no_sql;
  bool no_ddl;
  moat_crud crud;

  int64_t max_rows;
  int64_t max_bytes;
  int64_t max_changes;
  double timeout_seconds;
  int64_t max_memory_mib;
  int64_t max_temp_mib;
  int64_t workers;

  moat_names allow_databases, protect_databases;
  moat_names allow_tables, protect_tables;
  moat_names hide;
  moat_names allow_functions;

  const char *audit;     /* "stderr", "off" or a path */
  const char *state_dir; /* absolute; may not exist yet */
  bool no_undo;

  const char *http; /* "[HOST:]PORT", or NULL for stdio */
  const char *token_file;
  bool no_auth;
  const char *tls_cert, *tls_key;
  bool behind_tls_proxy;
  moat_names allow_hosts, allow_origins;

  /* From CLICKHOUSE_USER, CLICKHOUSE_PASSWORD and CLICKHOUSE_DATABASE, or NULL. */
  const char *clickhouse_user, *clickhouse_password, *clickhouse_database;

  /* For commands. */
  moat_engine dialect;
  bool demo, jsonl, purge, help, version;

  GString *settings; /* for moat_options_pack */
} moat_options;

/* The defaults. */
moat_options *moat_options_new(void);
void moat_options_free(moat_options *options);

/* Sets the option of that name, without dashes, or adds to it if it is a list. A switch takes
 * "true" or "false". The name "database" takes DATABASE, and sets the engine too. */
bool moat_options_set(moat_options *options, const char *name, const char *value,
                      moat_error *error);

/* The settings that a worker needs, as bytes, and the same options again from those bytes. */
const GString *moat_options_pack(const moat_options *options);
moat_options *moat_options_unpack(const char *bytes, size_t length, moat_error *error);

const char *moat_mode_name(moat_mode mode);
/* Takes any letter case. */
bool moat_mode_read(const char *name, moat_mode *mode);

#endif
