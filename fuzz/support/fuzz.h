/* What every fuzz target defines, and how it reports a broken property. */
#ifndef MOAT_FUZZ_FUZZ_H
#define MOAT_FUZZ_FUZZ_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* An input that starts with this byte is a list of choices for a target's generator. */
#define MOAT_FUZZ_GENERATED '%'

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Unless the property holds, prints the message and aborts. */
#define moat_fuzz_require(property, ...) ((property) ? (void)0 : moat_fuzz_fail(__VA_ARGS__))
_Noreturn void moat_fuzz_fail(const char *format, ...) G_GNUC_PRINTF(1, 2);

#endif
