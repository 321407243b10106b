/* A worker: the process that runs SQL. */
#ifndef MOAT_WORKER_WORKER_H
#define MOAT_WORKER_WORKER_H

/* The only argument of a worker. main() passes such a process straight to moat_worker_main. */
#define MOAT_WORKER_ARGUMENT "--internal-worker"

int moat_worker_main(void);

#endif
