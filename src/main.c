#include "cli/cli.h"
#include "worker/worker.h"

#include <string.h>

int main(int argc, char **argv) {
  if (argc == 2 && strcmp(argv[1], MOAT_WORKER_ARGUMENT) == 0) {
    return moat_worker_main();
  }
  return moat_cli_main(argc, argv);
}
