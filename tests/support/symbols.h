/* That a library has every function that ccuda lists for it. */
#ifndef SYMBOLS_H
#define SYMBOLS_H

#include "support/abi.h"
#include "support/testing.h"

#include <dlfcn.h>

#define CHECK_LIBRARY(NAME)                                             \
  CCU_##NAME##_CONSTANTS(CHECK_CONSTANT) CCU_##NAME##_TYPES(CHECK_TYPE) \
      CCU_##NAME##_FUNCTIONS(CHECK_FUNCTION)

static inline void check_symbols(ccu_library library, const char *const *names) {
  ccu_library_info info;
  assert_ok(ccu_library_get_info(library, &info));
  void *handle = dlopen(info.path, RTLD_NOW);
  assert_non_null(handle);
  for (; *names; names++)
    if (!dlsym(handle, *names)) fail_msg("%s lacks %s", info.name, *names);
}

#define CHECK_SYMBOLS(library, NAME) \
  check_symbols(library, (const char *[]){CCU_##NAME##_FUNCTIONS(CCU_SYMBOL_NAME) NULL})

#endif
