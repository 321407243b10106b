#include "backend/backend.h"

void moat_context_init(moat_context *context, moat_arena *arena, const moat_options *options) {
  *context = (moat_context){
      .arena = arena,
      .error = {.arena = arena},
      .deadline = g_get_monotonic_time() + (int64_t)(options->timeout_seconds * G_USEC_PER_SEC),
  };
}

bool moat_context_stopped(moat_context *context) {
  bool late = g_get_monotonic_time() >= context->deadline;
  if (!late && !(context->stop && *context->stop)) {
    return false;
  }
  moat_error_set(&context->error, MOAT_ERROR_INTERRUPTED, NULL, "%s",
                 late ? "timeout: the call ran past its deadline and was stopped. Narrow the "
                        "statement, or ask the owner to raise --timeout."
                      : "the call was cancelled.");
  return true;
}

void moat_context_leave_ticket(moat_context *context, const char *ticket) {
  if (context->leave_ticket) {
    context->leave_ticket(context, ticket);
  }
}

const moat_backend_type *moat_backend_type_of(moat_engine engine) {
  static const moat_backend_type *const types[MOAT_ENGINE_CLICKHOUSE + 1] = {
      [MOAT_ENGINE_SQLITE] = &moat_sqlite_backend,
#ifdef MOAT_WITH_POSTGRES
      [MOAT_ENGINE_POSTGRES] = &moat_postgres_backend,
#endif
#ifdef MOAT_WITH_CLICKHOUSE
      [MOAT_ENGINE_CLICKHOUSE] = &moat_clickhouse_backend,
#endif
  };
  return types[engine];
}
