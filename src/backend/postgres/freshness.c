/* Keeps the loaded schema in step with the server's. An unchanged snapshot shows for free that
 * nothing was committed; failing that, a fingerprint shows whether any of it was to the schema. */
#include "backend/postgres/session.h"

enum { RELOAD_INCOMPLETE_MICROSECONDS = 5 * G_USEC_PER_SEC };

static void replace(char **kept, const char *text) {
  g_free(*kept);
  *kept = g_strdup(text);
}

void moat_pg_forget_schema(moat_pg_session *s) {
  s->call.snapshot = NULL;
  for (size_t i = 0; i < MOAT_PG_DEPTHS; i++) {
    replace(&s->snapshots[i], NULL);
    replace(&s->fingerprints[i], NULL);
    s->call.checked[i] = false;
  }
}

/* The fingerprints come first, so that a change during the load is seen next time. A schema with
 * this transaction's own changes gets none, since they may yet be rolled back. */
static bool reload(moat_pg_session *s) {
  const char *fingerprints[MOAT_PG_DEPTHS] = {0};
  if (s->call.snapshot && !moat_pg_fingerprint(&s->link, MOAT_PG_DETAILS, fingerprints)) {
    return false;
  }
  moat_pg_schema *schema = moat_pg_schema_load(&s->link, s->base.scope);
  if (!schema) {
    return false;
  }
  moat_catalog_free(s->schema ? s->schema->catalog : NULL);
  s->schema = schema;
  s->loaded_at = g_get_monotonic_time();
  for (size_t i = 0; i < MOAT_PG_DEPTHS; i++) {
    replace(&s->fingerprints[i], fingerprints[i]);
    replace(&s->snapshots[i], s->call.snapshot);
    s->call.checked[i] = true;
  }
  return true;
}

bool moat_pg_check_schema(moat_pg_session *s, moat_pg_depth depth) {
  if (s->call.checked[depth]) {
    return true;
  }
  if (!s->fingerprints[depth] || (s->schema->incomplete && g_get_monotonic_time() - s->loaded_at >
                                                               RELOAD_INCOMPLETE_MICROSECONDS)) {
    return reload(s);
  }
  bool quiet = g_strcmp0(s->snapshots[depth], s->call.snapshot) == 0;
  const char *fingerprints[MOAT_PG_DEPTHS] = {0};
  if (!quiet && !moat_pg_fingerprint(&s->link, depth, fingerprints)) {
    return false;
  }
  for (size_t i = 0; i <= depth; i++) {
    if (!quiet && g_strcmp0(fingerprints[i], s->fingerprints[i]) != 0) {
      return reload(s);
    }
    replace(&s->snapshots[i], s->call.snapshot);
    s->call.checked[i] = true;
  }
  return true;
}
