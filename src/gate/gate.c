/* The gate's life, and its calls that run no statement. */
#include "gate/internal.h"

static const moat_plan reading = {0};

moat_gate *moat_gate_new(const moat_options *options, moat_error *error) {
  moat_gate gate = {.options = options,
                    .scope = moat_scope_new(options, error),
                    .dialect = moat_dialect_of(options->engine),
                    .engine = moat_backend_type_of(options->engine)};
  if (!gate.dialect || !gate.engine) {
    moat_fail(error, "this build of sqlmoat leaves that engine out. Build it with "
                     "-DSQLMOAT_POSTGRES=ON and -DSQLMOAT_CLICKHOUSE=ON.");
    return NULL;
  }
  if (options->attachments.count > 0 && options->engine != MOAT_ENGINE_SQLITE) {
    moat_fail(error, "--attach is for SQLite only");
    return NULL;
  }
  if (gate.scope && options->database) {
    gate.backend = gate.engine->open(&(moat_backend){gate.engine, options, gate.scope}, error);
  }
  return gate.scope && (gate.backend || !options->database) ? g_memdup2(&gate, sizeof gate) : NULL;
}

moat_gate *moat_gate_around(moat_backend *backend) {
  moat_gate gate = {backend->options, backend->scope, moat_dialect_of(backend->options->engine),
                    backend->type, backend};
  return g_memdup2(&gate, sizeof gate);
}

void moat_gate_free(moat_gate *gate) {
  if (gate) {
    if (gate->backend) {
      gate->engine->close(gate->backend);
    }
    moat_catalog_free(gate->visible);
    g_free(gate);
  }
}

bool moat_gate_needs_rest(const moat_gate *gate) {
  return gate->engine->needs_rest && gate->engine->needs_rest(gate->backend);
}

void moat_gate_rest(moat_gate *gate) {
  if (gate->engine->rest) {
    gate->engine->rest(gate->backend);
  }
}

const moat_options *moat_gate_options(const moat_gate *gate) {
  return gate->options;
}

const moat_scope *moat_gate_scope(const moat_gate *gate) {
  return gate->scope;
}

const moat_dialect *moat_gate_dialect(const moat_gate *gate) {
  return gate->dialect;
}

const moat_backend_type *moat_gate_engine(const moat_gate *gate) {
  return gate->engine;
}

void moat_call_init(moat_call *call, moat_gate *gate, moat_arena *arena, GString *text) {
  *call = (moat_call){.gate = gate, .mode = gate->options->mode, .text = text};
  moat_context_init(&call->context, arena, gate->options);
}

moat_policy moat_gate_policy(const moat_call *call, bool dry_run) {
  const moat_options *options = call->gate->options;
  return (moat_policy){.options = options,
                       .scope = call->gate->scope,
                       .mode = MIN(call->mode, options->mode),
                       .can_confirm = call->can_confirm && options->confirm,
                       .dry_run = dry_run || options->dry_run};
}

bool moat_gate_obey(moat_call *call, moat_verdict verdict) {
  call->record.class = MAX(call->record.class, verdict.class);
  return verdict.decision != MOAT_REFUSE ||
         moat_refuse(&call->context.error, verdict.rule, "%s", verdict.reason);
}

const moat_catalog *moat_gate_visible(moat_call *call) {
  moat_gate *gate = call->gate;
  const moat_catalog *catalog = gate->engine->catalog(gate->backend, &call->context);
  if (catalog && moat_scope_narrows(gate->scope)) {
    if (catalog != gate->filtered) {
      moat_catalog_free(gate->visible);
      gate->visible = moat_scope_filter(gate->scope, catalog);
      gate->filtered = catalog;
    }
    catalog = gate->visible;
  }
  return catalog ? moat_catalog_hold(call->context.arena, catalog) : NULL;
}

static bool begin_reading(moat_call *call) {
  return call->gate->engine->begin(call->gate->backend, &call->context, &reading);
}

static bool end(moat_call *call, bool ok) {
  call->gate->engine->end(call->gate->backend, &call->context);
  return ok;
}

bool moat_gate_start(moat_call *call) {
  moat_gate *gate = call->gate;
  const moat_catalog *catalog =
      begin_reading(call) ? gate->engine->catalog(gate->backend, &call->context) : NULL;
  return end(call, catalog && moat_scope_verify(gate->scope, catalog, &call->context.error));
}

const moat_catalog *moat_gate_catalog(moat_call *call) {
  const moat_catalog *catalog = begin_reading(call) ? moat_gate_visible(call) : NULL;
  if (end(call, catalog)) {
    call->schema_version = catalog->version;
  }
  return catalog;
}

bool moat_gate_table_size(moat_call *call, const moat_table *table, moat_table_size *size) {
  moat_gate *gate = call->gate;
  *size = (moat_table_size){.rows = -1, .bytes = -1, .parts = -1};
  bool ok =
      begin_reading(call) && gate->engine->table_size(gate->backend, &call->context, table, size);
  if (table->partial) {
    size->bytes = -1; /* it would tell the length of hidden values */
  }
  return end(call, ok);
}

bool moat_gate_report(moat_call *call, moat_report report, moat_sink *sink) {
  moat_gate *gate = call->gate;
  return end(call, begin_reading(call) &&
                       gate->engine->report(gate->backend, &call->context, report, sink));
}

bool moat_gate_purge(moat_call *call) {
  moat_gate *gate = call->gate;
  return gate->engine->purge
             ? gate->engine->purge(gate->backend, &call->context)
             : moat_fail(&call->context.error, "%s has no undo journal", gate->dialect->title);
}

moat_outcome moat_gate_recover(moat_call *call, const char *ticket) {
  return call->gate->engine->recover(call->gate->backend, &call->context, ticket);
}
