/* The tools that report on the server and the engine. */
#include "tools/listing.h"

/* Passes a back end's report on to a page that may have been started already. */
typedef struct {
  moat_sink sink;
  moat_page *page;
} relay;

static void relay_columns(moat_sink *sink, const char *const *names, size_t count) {
  moat_page *page = ((relay *)sink)->page;
  if (!page->has_columns) {
    page->sink.columns(&page->sink, names, count);
  }
}

static bool relay_row(moat_sink *sink, const moat_value *values) {
  return moat_grid_add(((relay *)sink)->page, values);
}

static bool finish_with_report(moat_call *call, moat_page *page, moat_report report) {
  relay to_page = {{relay_columns, relay_row}, page};
  bool reported = moat_gate_report(call, report, &to_page.sink);
  moat_grid_finish(page);
  return reported;
}

static moat_value status_value(moat_call *call, const cJSON *node) {
  moat_value value = {0};
  if (node) {
    moat_value_read(node, &value, &(moat_error){.arena = call->context.arena});
  }
  return value;
}

static bool running_queries(moat_call *call, const moat_arguments *arguments) {
  static const char *const names[] = {"tool", "sql", "state", "seconds"};
  moat_page page;
  if (moat_gate_engine(call->gate)->has_cluster) {
    moat_grid_start(&page, call, arguments, NULL, 0);
    return finish_with_report(call, &page, MOAT_REPORT_RUNNING_QUERIES);
  }
  moat_grid_start(&page, call, arguments, names, G_N_ELEMENTS(names));
  const cJSON *calls = moat_json_get(call->front_status, "running");
  const cJSON *running = NULL;
  cJSON_ArrayForEach (running, calls) {
    moat_value row[G_N_ELEMENTS(names)];
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
      row[i] = status_value(call, moat_json_get(running, names[i]));
    }
    moat_grid_add(&page, row);
  }
  moat_grid_finish(&page);
  return true;
}

static bool server_metrics(moat_call *call, const moat_arguments *arguments) {
  static const char *const names[] = {"metric", "value"};
  moat_page page;
  moat_grid_start(&page, call, arguments, names, G_N_ELEMENTS(names));
  const cJSON *metrics = moat_json_get(call->front_status, "metrics");
  const cJSON *metric = NULL;
  cJSON_ArrayForEach (metric, metrics) {
    moat_grid_add(&page,
                  (moat_value[]){moat_value_text(metric->string), status_value(call, metric)});
  }
  return finish_with_report(call, &page, MOAT_REPORT_SERVER_METRICS);
}

static bool cluster_info(moat_call *call, const moat_arguments *arguments) {
  moat_page page;
  moat_grid_start(&page, call, arguments, NULL, 0);
  return finish_with_report(call, &page, MOAT_REPORT_CLUSTER_INFO);
}

const moat_tool moat_status_tools[] = {
    {"running_queries",
     "List the queries that are running now.",
     MOAT_CLASS_READ,
     MOAT_NEEDS_STATUS,
     {0, MOAT_ARG(OFFSET)},
     running_queries},
    {"server_metrics",
     "Show the counters and the state of this server and of the database engine.",
     MOAT_CLASS_READ,
     MOAT_NEEDS_STATUS,
     {0, MOAT_ARG(OFFSET)},
     server_metrics},
    {"cluster_info",
     "Show the shards and replicas that the database server knows of.",
     MOAT_CLASS_READ,
     MOAT_NEEDS_CLUSTER,
     {0, MOAT_ARG(OFFSET)},
     cluster_info},
    {0},
};
