/* What faults or is undefined on the GPU is a named error on the CPU. */
#include "one_warp.h"

#include "warp_misuse.kernel.h"

TEST(each_misuse_is_named) {
  static const char *const causes[] = {
      "must be to the block's shared memory",
      "a shared address is out of range",
      "the destination of cp.async is not aligned",
      "the source of cp.async is not aligned",
      "src_bytes of cp.async is more than its size",
      "a row of ldmatrix or stmatrix is not aligned",
      "stmatrix need all 32 lanes",
      "a matrix product needs all 32 lanes",
      "a WMMA load or store needs all 32 lanes",
      "differ in their pointer or stride",
      "a line of a WMMA matrix is not aligned",
      "a line of a WMMA matrix is not aligned",
  };
  for (int which = 0; which < (int)COUNT(causes); which++) {
    ccu_slice_f16 global;
    assert_int_equal(open_device(NULL), 0);
    assert_ok(ccu_alloc(stream, &global, 1024));
    assert_ok(misuse_launch(stream, one_warp, which, global));
    assert_refused(ccu_stream_sync(stream), CCU_ERROR_KERNEL, "misuse", causes[which]);
    close_device(NULL);
  }
}

int main(void) {
  setenv("CCUDA_BACKEND", "cpu", 1);
  const struct CMUnitTest tests[] = {cmocka_unit_test(each_misuse_is_named)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
