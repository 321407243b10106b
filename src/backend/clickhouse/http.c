#include "backend/clickhouse/http.h"

#include "base/dynlib.h"
#include "base/text.h"

#define CURL_DISABLE_TYPECHECK
#include <curl/curl.h>
#include <string.h>

// clang-format off
#define LIBCURL(X)                                                                              \
  X(curl_easy_init) X(curl_easy_cleanup) X(curl_easy_setopt) X(curl_easy_getinfo)               \
  X(curl_easy_strerror) X(curl_multi_init) X(curl_multi_cleanup) X(curl_multi_add_handle)       \
  X(curl_multi_remove_handle) X(curl_multi_perform) X(curl_multi_poll) X(curl_multi_info_read)  \
  X(curl_slist_append) X(curl_slist_free_all)
// clang-format on

/* The parentheses keep curl.h's macro of the same name away. */
#define SET(http, option, value) ((http)->curl.curl_easy_setopt)((http)->easy, option, value)

enum {
  POLL_MS = 200,
  CONNECT_TIMEOUT_MS = 10000,
  /* How long to wait for the unwanted end of an answer, which saves the connection. */
  DRAIN_MICROSECONDS = 3000,
};

struct moat_ch_http {
  struct {
    LIBCURL(MOAT_DYNLIB_FIELD)
  } curl;
  const char *address; /* with no credentials */
  const char *user, *password, *database;
  CURL *easy;
  CURLM *multi;
  struct curl_slist *headers;
  char problem[CURL_ERROR_SIZE];
  moat_ch_exchange *exchange;
  int64_t drain_until; /* 0 while the answer is wanted */
};

static void release(void *object) {
  moat_ch_http *http = object;
  if (http->easy) {
    http->curl.curl_easy_cleanup(http->easy);
    http->curl.curl_multi_cleanup(http->multi);
    http->curl.curl_slist_free_all(http->headers);
  }
}

static bool read_query(moat_ch_http *http, moat_arena *arena, const char *query, const char **path,
                       moat_error *error) {
  GUriParamsIter parameters;
  g_uri_params_iter_init(&parameters, query ? query : "", -1, "&", G_URI_PARAMS_NONE);
  g_autoptr(GError) problem = NULL;
  for (char *name = NULL, *value = NULL;
       g_uri_params_iter_next(&parameters, &name, &value, &problem);) {
    moat_arena_adopt(arena, name, g_free);
    moat_arena_adopt(arena, value, g_free);
    const char **field = strcmp(name, "database") == 0   ? &http->database
                         : strcmp(name, "user") == 0     ? &http->user
                         : strcmp(name, "password") == 0 ? &http->password
                         : strcmp(name, "pathname") == 0 ? path
                                                         : NULL;
    if (!field) {
      return moat_fail(error, "a ClickHouse URL takes only database, user, password and pathname "
                              "after its ?. Put settings in the account's profile.");
    }
    *field = value;
  }
  return !problem || moat_fail(error, "the part of the ClickHouse URL after its ? is malformed");
}

static const char *decoded_or(moat_arena *arena, const char *encoded, const char *otherwise) {
  char *text = encoded && *encoded ? g_uri_unescape_string(encoded, NULL) : NULL;
  return text ? moat_arena_adopt(arena, text, g_free) : otherwise;
}

moat_ch_http *moat_ch_http_new(moat_arena *arena, const moat_options *options, moat_error *error) {
  g_autoptr(GUri) uri =
      g_uri_parse(options->database, G_URI_FLAGS_HAS_PASSWORD | G_URI_FLAGS_ENCODED, NULL);
  if (!uri || !g_uri_get_host(uri) || !*g_uri_get_host(uri) || g_uri_get_fragment(uri) ||
      strchr(g_uri_get_path(uri), '@')) {
    moat_fail(error, "the ClickHouse URL is malformed. Write it as http://host:8123/database, and "
                     "put the password in CLICKHOUSE_PASSWORD.");
    return NULL;
  }
  moat_ch_http *http = moat_arena_adopt(arena, MOAT_NEW(arena, moat_ch_http), release);
  const char *database = g_uri_get_path(uri) + strspn(g_uri_get_path(uri), "/");
  const char *path = "";
  http->user = decoded_or(arena, g_uri_get_user(uri), options->clickhouse_user);
  http->password = decoded_or(arena, g_uri_get_password(uri), options->clickhouse_password);
  http->database = decoded_or(arena, moat_arena_copy(arena, database, strcspn(database, "/")),
                              options->clickhouse_database);
  if (!read_query(http, arena, g_uri_get_query(uri), &path, error)) {
    return NULL;
  }
  path = moat_arena_printf(arena, "/%s", path + (*path == '/'));
  http->address =
      moat_arena_adopt(arena,
                       g_uri_join(G_URI_FLAGS_NONE, g_uri_get_scheme(uri), NULL,
                                  g_uri_get_host(uri), g_uri_get_port(uri), path, NULL, NULL),
                       g_free);
  return http;
}

const char *moat_ch_http_database(const moat_ch_http *http) {
  return http->database;
}

void moat_ch_put_argument(GString *out, const char *name, const char *value, size_t length) {
  g_autofree char *escaped = g_uri_escape_bytes((const guint8 *)value, length, NULL);
  g_string_append_uri_escaped(g_string_append_c(out, '&'), name, NULL, FALSE);
  g_string_append(g_string_append_c(out, '='), escaped);
}

static size_t take_header(char *bytes, size_t size, size_t count, void *data) {
  moat_ch_http *http = data;
  moat_ch_exchange *exchange = http->exchange;
  g_autofree char *name = g_strndup(bytes, size * count);
  char *colon = strchr(name, ':');
  if (!colon) {
    (http->curl.curl_easy_getinfo)(http->easy, CURLINFO_RESPONSE_CODE, &exchange->status);
    return size * count;
  }
  *colon = '\0';
  const char *value = g_strstrip(colon + 1);
  if (moat_name_equal(name, "X-ClickHouse-Format")) {
    g_strlcpy(exchange->format, value, sizeof exchange->format);
  } else if (moat_name_equal(name, "X-ClickHouse-Exception-Tag")) {
    exchange->tags_errors = true;
  } else if (moat_name_equal(name, "X-ClickHouse-Summary")) {
    exchange->wrote_rows = !strstr(value, "\"written_rows\":\"0\"");
  }
  return size * count;
}

static size_t take_body(char *bytes, size_t size, size_t count, void *data) {
  moat_ch_http *http = data;
  if (http->drain_until == 0 && !http->exchange->receive(http->exchange, bytes, size * count)) {
    http->drain_until = g_get_monotonic_time() + DRAIN_MICROSECONDS;
  }
  return size * count;
}

static bool set_up(moat_ch_http *http, moat_error *error) {
  static const char *const names[] = {LIBCURL(MOAT_DYNLIB_NAME) NULL};
  if (!moat_dynlib_load("libcurl.so.4", names, &http->curl, error)) {
    return false;
  }
  http->easy = http->curl.curl_easy_init();
  http->multi = http->curl.curl_multi_init();
  g_assert(http->easy && http->multi);
  http->headers = http->curl.curl_slist_append(NULL, "Content-Type: text/plain; charset=UTF-8");
  http->headers = http->curl.curl_slist_append(http->headers, "Expect:");
  SET(http, CURLOPT_HTTPHEADER, http->headers);
  SET(http, CURLOPT_USERAGENT, "sqlmoat/" MOAT_VERSION);
  SET(http, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
  SET(http, CURLOPT_PROXY, "");
  SET(http, CURLOPT_NOSIGNAL, 1L);
  SET(http, CURLOPT_TCP_KEEPALIVE, 1L);
  SET(http, CURLOPT_CONNECTTIMEOUT_MS, (long)CONNECT_TIMEOUT_MS);
  SET(http, CURLOPT_ERRORBUFFER, http->problem);
  SET(http, CURLOPT_HEADERFUNCTION, take_header);
  SET(http, CURLOPT_HEADERDATA, http);
  SET(http, CURLOPT_WRITEFUNCTION, take_body);
  SET(http, CURLOPT_WRITEDATA, http);
  if (http->user || http->password) {
    SET(http, CURLOPT_USERNAME, http->user ? http->user : "default");
    SET(http, CURLOPT_PASSWORD, http->password ? http->password : "");
  }
  if (g_getenv("SSL_CERT_FILE")) {
    SET(http, CURLOPT_CAINFO, g_getenv("SSL_CERT_FILE"));
  }
  return true;
}

/* Runs the transfer until it ends, which the result tells of, or until it is given up. */
static const CURLMsg *transfer(moat_ch_http *http, moat_context *context) {
  for (int running = 1; http->curl.curl_multi_perform(http->multi, &running) == CURLM_OK;) {
    if (!running) {
      return http->curl.curl_multi_info_read(http->multi, &running);
    }
    int64_t left =
        (http->drain_until ? http->drain_until : context->deadline) - g_get_monotonic_time();
    if (http->drain_until ? left <= 0 : moat_context_stopped(context)) {
      break;
    }
    http->curl.curl_multi_poll(http->multi, NULL, 0, (int)CLAMP(left / 1000, 1, POLL_MS), NULL);
  }
  return NULL;
}

bool moat_ch_http_post(moat_ch_http *http, moat_context *context, moat_ch_exchange *exchange) {
  if (moat_context_stopped(context) || (!http->easy && !set_up(http, &context->error))) {
    return false;
  }
  g_autofree char *url = g_strconcat(http->address, "?", exchange->arguments + 1, NULL);
  http->exchange = exchange;
  http->drain_until = 0;
  http->problem[0] = '\0';
  SET(http, CURLOPT_URL, url);
  SET(http, CURLOPT_POSTFIELDS, exchange->body);
  SET(http, CURLOPT_POSTFIELDSIZE, (long)exchange->length);
  SET(http, CURLOPT_FRESH_CONNECT, (long)exchange->only_once);
  http->curl.curl_multi_add_handle(http->multi, http->easy);
  const CURLMsg *end = transfer(http, context);
  CURLcode result = end ? end->data.result : CURLE_ABORTED_BY_CALLBACK;
  long request_bytes = 0;
  (http->curl.curl_easy_getinfo)(http->easy, CURLINFO_REQUEST_SIZE, &request_bytes);
  http->curl.curl_multi_remove_handle(http->multi, http->easy);
  exchange->sent = request_bytes > 0;
  exchange->finished = result == CURLE_OK;
  return exchange->finished || http->drain_until != 0 ||
         moat_fail(&context->error, "%s ClickHouse at %s: %s",
                   exchange->sent ? "lost the connection to" : "cannot reach", http->address,
                   *http->problem ? http->problem : http->curl.curl_easy_strerror(result));
}
