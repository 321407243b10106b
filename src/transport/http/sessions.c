#include "transport/http/server.h"

enum { MAX_SESSIONS_PER_CALLER = 1000, STALE_SECONDS = 15 * 60 };

static void touch(moat_http_session *session) {
  session->used = g_get_monotonic_time();
  g_queue_push_tail_link(&session->caller->sessions, &session->link);
}

void moat_http_session_close(moat_http *http, moat_http_session *session) {
  moat_mcp_end_session(http->front->mcp, &session->session);
  g_queue_unlink(&session->caller->sessions, &session->link);
  g_hash_table_remove(http->sessions, session->key.text);
  g_free(session);
}

/* Many clients leave without a DELETE, so a stale session gives way to a new one. */
static bool make_room(moat_http *http, moat_caller *caller) {
  if (caller->sessions.length < MAX_SESSIONS_PER_CALLER) {
    return true;
  }
  int64_t stale = g_get_monotonic_time() - (int64_t)STALE_SECONDS * G_USEC_PER_SEC;
  for (const GList *link = caller->sessions.head; link; link = link->next) {
    moat_http_session *session = link->data;
    if (session->used < stale && !session->stream) {
      moat_http_session_close(http, session);
      return true;
    }
  }
  return false;
}

moat_http_session *moat_http_session_open(moat_exchange *exchange) {
  moat_caller *caller = exchange->caller;
  if (!make_room(exchange->http, caller)) {
    moat_exchange_refuse(exchange, MHD_HTTP_TOO_MANY_REQUESTS,
                         "This token has too many sessions. End some with DELETE, or try later.");
    return NULL;
  }
  moat_http_session *session = g_new(moat_http_session, 1);
  *session = (moat_http_session){
      .session = {caller->name, caller->mode},
      .key = moat_secret_new(),
      .caller = caller,
      .link.data = session,
  };
  g_hash_table_insert(exchange->http->sessions, session->key.text, session);
  touch(session);
  exchange->new_session = session->key;
  return session;
}

moat_http_session *moat_http_session_find(moat_exchange *exchange) {
  const char *key = moat_exchange_header(exchange, "Mcp-Session-Id");
  moat_http_session *session = key ? g_hash_table_lookup(exchange->http->sessions, key) : NULL;
  if (!key) {
    moat_exchange_refuse(exchange, MHD_HTTP_BAD_REQUEST,
                         "The Mcp-Session-Id header is missing. Send initialize first, or use "
                         "revision " MOAT_MODERN_REVISION ".");
    return NULL;
  }
  if (!session || session->caller != exchange->caller) {
    moat_exchange_refuse(exchange, MHD_HTTP_NOT_FOUND,
                         "There is no such session. Send initialize again.");
    return NULL;
  }
  g_queue_unlink(&session->caller->sessions, &session->link);
  touch(session);
  return session;
}
