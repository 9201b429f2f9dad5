/* What ccuda declares of NVIDIA's interfaces, against the toolkit's headers. Most of it is checked
 * by compiling. */
#include <cuda.h>

#include "cuda/abi.h"
#include "support/testing.h"

#include <string.h>

#define SAME_TYPE(a, b) __builtin_types_compatible_p(a, b)
#define MEMBER(type, member) (((type *)0)->member)

#define CHECK_CONSTANT(name, value) _Static_assert((name) == (value), #name);
#define CHECK_TYPE(name, type) _Static_assert(SAME_TYPE(name, type), #name);
#define CHECK_MEMBER(ours, theirs, member)                                               \
  _Static_assert(sizeof(ours) == sizeof(theirs) && _Alignof(ours) == _Alignof(theirs) && \
                     offsetof(ours, member) == offsetof(theirs, member) &&               \
                     sizeof(__typeof__(MEMBER(ours, member))) ==                         \
                         sizeof(__typeof__(MEMBER(theirs, member))),                     \
                 #theirs "." #member);
#define CHECK_FUNCTION(name, suffix, parameters) \
  _Static_assert(SAME_TYPE(__typeof__(name), CUresult parameters), #name);

#define ALL_FUNCTIONS(X) CCU_DRIVER_FUNCTIONS(X) CCU_DRIVER_POOL_FUNCTIONS(X)

CCU_DRIVER_CONSTANTS(CHECK_CONSTANT)
CCU_DRIVER_TYPES(CHECK_TYPE)
CCU_DRIVER_MEMBERS(CHECK_MEMBER)
ALL_FUNCTIONS(CHECK_FUNCTION)

#define TEXT(name) #name
#define SYMBOLS(name, suffix, parameters) {#name #suffix, TEXT(name)},

/* cuda.h renames each call to the version whose signature it declares. */
TEST(each_symbol_is_the_version_that_was_declared) {
  static const struct {
    const char *ours, *theirs;
  } symbols[] = {ALL_FUNCTIONS(SYMBOLS)};
  for (size_t i = 0; i < COUNT(symbols); i++) {
    /* CUDA 13 renames this one with the same signature, and CUDA 12 has only the old name. */
    if (strcmp(symbols[i].ours, "cuEventElapsedTime") == 0) continue;
    assert_string_equal(symbols[i].ours, symbols[i].theirs);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(each_symbol_is_the_version_that_was_declared),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
