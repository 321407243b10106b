#include "support/fuzz.h"

#include <stdio.h>
#include <stdlib.h>

_Noreturn void moat_fuzz_fail(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  fputs("broken property: ", stderr);
  vfprintf(stderr, format, arguments);
  fputc('\n', stderr);
  va_end(arguments);
  abort();
}
