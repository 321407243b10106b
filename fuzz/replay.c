/* Runs a fuzz target without a fuzzer: fuzz_NAME [--generate COUNT] [FILE | FOLDER]... */
#include "support/fuzz.h"

#include <stdio.h>
#include <string.h>

enum { MAX_CHOICES = 120 };

static size_t replay(const char *path) {
  g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
  if (folder) {
    size_t count = 0;
    for (const char *name; (name = g_dir_read_name(folder));) {
      g_autofree char *inner = g_build_filename(path, name, NULL);
      count += replay(inner);
    }
    return count;
  }
  g_autofree char *bytes = NULL;
  size_t size = 0;
  moat_fuzz_require(g_file_get_contents(path, &bytes, &size, NULL), "cannot read %s", path);
  LLVMFuzzerTestOneInput((const uint8_t *)bytes, size);
  return 1;
}

/* The same inputs on every run. */
static size_t generate(size_t count) {
  g_autoptr(GRand) random = g_rand_new_with_seed(1);
  for (size_t i = 0; i < count; i++) {
    uint8_t input[MAX_CHOICES] = {MOAT_FUZZ_GENERATED};
    size_t size = (size_t)g_rand_int_range(random, 2, MAX_CHOICES);
    for (size_t at = 1; at < size; at++) {
      input[at] = (uint8_t)g_rand_int(random);
    }
    LLVMFuzzerTestOneInput(input, size);
  }
  return count;
}

int main(int argc, char **argv) {
  size_t count = 0;
  for (int i = 1; i < argc; i++) {
    if (strcmp(argv[i], "--generate") == 0 && i + 1 < argc) {
      count += generate(g_ascii_strtoull(argv[++i], NULL, 10));
    } else {
      count += replay(argv[i]);
    }
  }
  printf("%zu inputs passed\n", count);
  return count == 0;
}
