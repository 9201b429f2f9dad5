/* What the CPU back end reports, where a GPU would hang, fault or go wrong now and then. */
#include "support/testing.h"

#include "cases.h"
#include "hopper_misuse.kernel.h"

#include <ccuda/tensor_map.h>

static const struct {
  ccu_status status;
  const char *words;
} reports[] = {
    [EXPECTS_TOO_MUCH] =
        {CCU_ERROR_DEADLOCK,
         "128 wait at the mbarrier at byte 0, which lacks 0 of 1 arrivals and 16 bytes"},
    [EXPECTS_TOO_LITTLE] = {CCU_ERROR_DEADLOCK, "and -16 bytes"},
    [MISALIGNED_TILE] = {CCU_ERROR_KERNEL, "must be aligned to 128"},
    [TILE_PAST_THE_END] = {CCU_ERROR_KERNEL, "of 256 bytes, is not inside"},
    [MISALIGNED_CORNER] = {CCU_ERROR_KERNEL, "x is 1 elements"},
    [WRONG_RANK] = {CCU_ERROR_KERNEL, "2 coordinates, but its tensor map has 1"},
    [STORES_TO_READ_ONLY] = {CCU_ERROR_KERNEL, "read_only"},
    [ENDS_DURING_A_STORE] = {CCU_ERROR_KERNEL, "ends while a store"},
    [NO_SUCH_BLOCK] = {CCU_ERROR_KERNEL, "rank 2 in a cluster of 2"},
    [BLOCK_HAS_ENDED] = {CCU_ERROR_KERNEL, "rank 0, which has ended"},
    [SKIPS_THE_CLUSTER_BARRIER] =
        {CCU_ERROR_DEADLOCK,
         "block (1, 0, 0): deadlock among its 128 running threads; some wait at the cluster's"},
    [ODD_BARRIER_COUNT] = {CCU_ERROR_KERNEL, "33 threads"},
    [HALF_A_WARPGROUP] = {CCU_ERROR_KERNEL, "only 64 of"},
    [PRODUCT_PAST_THE_END] = {CCU_ERROR_KERNEL, "a product reads byte"},
    [TRANSPOSES_FP8] = {CCU_ERROR_KERNEL, "only 16-bit"},
};

TEST(each_mistake_is_named) {
  for (unsigned mistake = 0; mistake < COUNT(reports); mistake++) {
    ccu_slice_u8 bytes;
    ccu_tensor_map map;
    assert_int_equal(open_device(NULL), 0);
    assert_ok(ccu_alloc(stream, &bytes, 256));
    assert_ok(ccu_tensor_map_create(
        &map, bytes, &(ccu_tensor_map_desc){.size = {256}, .box = {256}, .read_only = true}));
    assert_ok(make_launch(stream,
                          (ccu_launch){.grid = {2}, .block = {128}, .shared_bytes = TILE_BYTES},
                          mistake, map, bytes));
    assert_refused(ccu_device_close(&device), reports[mistake].status, reports[mistake].words);
  }
}

TEST(results_appear_only_once_they_are_waited_for) {
  const uint8_t sevens[16] = {7}, expected[] = {0xff, 7, 0, 7, 9, 0};
  uint8_t back[COUNT(expected)];
  ccu_slice_u8 in, out, seen;
  upload_array(&in, sevens);
  assert_ok(ccu_alloc(stream, &out, 16));
  assert_ok(ccu_alloc(stream, &seen, COUNT(back)));
  assert_ok(look_too_early_launch(
      stream, (ccu_launch){.grid = {1}, .block = {128}, .shared_bytes = TILE_BYTES}, in, out,
      seen));
  download_array(back, seen);
  assert_memory_equal(back, expected, sizeof back);
}

int main(void) {
  setenv("CCUDA_BACKEND", "cpu", 1);
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(each_mistake_is_named),
      device_test(results_appear_only_once_they_are_waited_for),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
