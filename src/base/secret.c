#include "base/secret.h"

#include <glib.h>
#include <stdlib.h>
#include <unistd.h>

moat_secret moat_secret_new(void) {
  moat_secret secret;
  unsigned char bytes[sizeof secret.text / 2];
  if (getentropy(bytes, sizeof bytes) != 0) {
    abort();
  }
  for (size_t i = 0; i < sizeof bytes; i++) {
    g_snprintf(secret.text + 2 * i, 3, "%02x", bytes[i]);
  }
  return secret;
}
