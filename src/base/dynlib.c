#include "base/dynlib.h"

#include <dlfcn.h>
#include <string.h>

bool moat_dynlib_load(const char *soname, const char *const *names, void *functions,
                      moat_error *error) {
  void *library = dlopen(soname, RTLD_LAZY | RTLD_LOCAL);
  for (size_t i = 0; names[i]; i++) {
    void *function = library ? dlsym(library, names[i]) : NULL;
    if (!function) {
      return moat_fail(error, "cannot load %s (%s). Install the package that provides it.", soname,
                       dlerror());
    }
    memcpy((char *)functions + i * sizeof function, &function, sizeof function);
  }
  return true;
}
