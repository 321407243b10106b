/* Opens a shared library on first use. Loading libpq, libcurl and their TLS stacks at start would
 * double the start time and memory of every SQLite server.
 *
 *   #define LIBPQ(X) X(PQconnectdb) X(PQfinish)
 *   typedef struct { LIBPQ(MOAT_DYNLIB_FIELD) } libpq_functions;
 *   static const char *const names[] = {LIBPQ(MOAT_DYNLIB_NAME) NULL};
 *   moat_dynlib_load("libpq.so.5", names, &functions, error);
 */
#ifndef MOAT_BASE_DYNLIB_H
#define MOAT_BASE_DYNLIB_H

#include "base/error.h"

#define MOAT_DYNLIB_FIELD(function) __typeof__(function) *(function);
#define MOAT_DYNLIB_NAME(function) #function,

/* Fills the struct of pointers `functions`, in the order of `names`. The library stays open. */
bool moat_dynlib_load(const char *soname, const char *const *names, void *functions,
                      moat_error *error);

#endif
