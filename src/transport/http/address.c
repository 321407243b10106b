#include "transport/http/address.h"

#include "base/text.h"

#include <arpa/inet.h>
#include <errno.h>
#include <string.h>
#include <unistd.h>

#define LOOPBACK "127.0.0.1"

static bool is_loopback_name(const char *host) {
  struct in_addr four;
  struct in6_addr six;
  return moat_name_equal(host, "localhost") ||
         (inet_pton(AF_INET, host, &four) == 1 && ntohl(four.s_addr) >> 24 == IN_LOOPBACKNET) ||
         (inet_pton(AF_INET6, host, &six) == 1 && IN6_IS_ADDR_LOOPBACK(&six));
}

/* Splits HOST[:PORT]. Returns the host, to be freed, or NULL if that is not its form. */
static char *split(const char *authority, int *port) {
  g_autofree char *url = g_strconcat("http://", authority, NULL);
  char *host = NULL;
  bool plain = !strpbrk(authority, "@/?#%");
  return plain && g_uri_split_network(url, G_URI_FLAGS_NONE, NULL, &host, port, NULL) ? host : NULL;
}

static void free_addresses(void *addresses) {
  freeaddrinfo(addresses);
}

bool moat_address_read(moat_address *address, const moat_options *options, moat_error *error) {
  moat_arena *arena = error->arena;
  const char *given = options->http;
  const char *start = given[0] == ':' ? LOOPBACK : strchr(given, ':') ? "" : LOOPBACK ":";
  int port = -1;
  const char *host =
      moat_arena_adopt(arena, split(moat_arena_printf(arena, "%s%s", start, given), &port), g_free);
  if (!host || port < 0) {
    return moat_fail(error,
                     "--http takes PORT or HOST:PORT, such as 8080 or [::1]:8080, not \"%s\".",
                     moat_text_shown(arena, given));
  }
  struct addrinfo *resolved = NULL;
  int failure = getaddrinfo(moat_name_equal(host, "localhost") ? LOOPBACK : host,
                            moat_arena_printf(arena, "%d", port),
                            &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &resolved);
  if (failure) {
    return moat_fail(error, "--http: cannot find the host %s: %s.", moat_text_shown(arena, host),
                     gai_strerror(failure));
  }
  *address = (moat_address){options, host, moat_arena_adopt(arena, resolved, free_addresses),
                            is_loopback_name(host)};
  return true;
}

int moat_address_listen(const moat_address *address, moat_error *error) {
  const struct addrinfo *resolved = address->resolved;
  int fd = socket(resolved->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
  if (fd >= 0 && setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 &&
      bind(fd, resolved->ai_addr, resolved->ai_addrlen) == 0 && listen(fd, SOMAXCONN) == 0) {
    return fd;
  }
  moat_fail(error, "cannot listen on %s: %s.", address->options->http, g_strerror(errno));
  if (fd >= 0) {
    close(fd);
  }
  return -1;
}

static bool is_listed(const moat_names *list, const char *name) {
  MOAT_EACH (item, *list) {
    if (moat_name_equal(*item, name)) {
      return true;
    }
  }
  return false;
}

bool moat_address_accepts_host(const moat_address *address, const char *host) {
  g_autofree char *name = host ? split(host, NULL) : NULL;
  const moat_names *listed = &address->options->allow_hosts;
  /* An attack by DNS rebinding needs a name, so a bare address is safe. */
  return name && (is_loopback_name(name) || moat_name_equal(name, address->host) ||
                  is_listed(listed, name) || is_listed(listed, host) ||
                  (!address->loopback &&
                   (g_hostname_is_ip_address(name) || moat_name_equal(name, g_get_host_name()))));
}

bool moat_address_lists_origin(const moat_address *address, const char *origin) {
  g_autofree char *as_url = g_strconcat(origin, "/", NULL);
  const moat_names *listed = &address->options->allow_origins;
  return is_listed(listed, origin) || is_listed(listed, as_url);
}

bool moat_address_accepts_origin(const moat_address *address, const char *origin) {
  bool web = g_str_has_prefix(origin, "http://") || g_str_has_prefix(origin, "https://");
  g_autofree char *name = web ? split(strstr(origin, "//") + 2, NULL) : NULL;
  return (name && address->loopback && is_loopback_name(name)) ||
         moat_address_lists_origin(address, origin);
}
