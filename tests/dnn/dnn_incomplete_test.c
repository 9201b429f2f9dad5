/* A cuDNN that lacks a part, which the build puts first on this test's library path. */
#include "support/testing.h"

#include <dlfcn.h>

TEST(the_copy_in_the_process_is_used_and_its_missing_part_is_an_error) {
  assert_non_null(dlopen("libcudnn.so.9", RTLD_NOW));
  ccu_library_info info;
  for (int attempt = 0; attempt < 2; attempt++)
    assert_refused(ccu_library_get_info(CCU_LIBRARY_CUDNN, &info), CCU_ERROR_UNSUPPORTED,
                   "broken/libcudnn.so.9", "is incomplete", "libcudnn_graph.so.9");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(the_copy_in_the_process_is_used_and_its_missing_part_is_an_error),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
