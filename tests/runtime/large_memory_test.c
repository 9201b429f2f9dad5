/* Sizes past 32 bits, and running out of memory. Few pages are touched, so the CPU stays quick. */
#include "support/testing.h"

#include "large_memory.kernel.h"

TEST(indices_pass_32_bits) {
  const size_t sizes[] = {((size_t)1 << 31) + 1, ((size_t)1 << 32) + 1};
  if (device_info.memory_bytes < (size_t)6 << 30) skip_because("the device has less than 6 GiB");
  for (size_t i = 0; i < COUNT(sizes); i++) {
    ccu_slice_u8 x;
    uint8_t tail[3];
    assert_ok(ccu_alloc_uninit(stream, &x, sizes[i]));
    assert_ok(mark_tail_launch(stream, ccu_launch_for(3), sizes[i], 3, x));
    download_array(tail, ccu_subslice(x, sizes[i] - 3, 3));
    assert_memory_equal(tail, "\3\2\1", 3);
    assert_ok(ccu_free(&x));
  }
}

TEST(fills_and_copies_pass_32_bits) {
  const size_t count = ((size_t)1 << 32) + 1;
  if (!on_gpu() || device_info.memory_bytes < 5 * count)
    skip_because("this needs a GPU with 20 GiB");
  ccu_slice_u16 from, to;
  uint16_t tail[2];
  assert_ok(ccu_alloc(stream, &from, count + 1));
  assert_ok(ccu_alloc(stream, &to, count + 1));
  assert_ok(ccu_fill(stream, ccu_subslice(from, 0, count), 0x1234));
  assert_ok(ccu_copy(stream, ccu_subslice(to, 1, count), from, count));
  download_array(tail, ccu_subslice(from, count - 1, 2));
  assert_true(tail[0] == 0x1234 && tail[1] == 0);
  download_array(tail, ccu_subslice(to, count - 1, 2));
  assert_true(tail[0] == 0x1234 && tail[1] == 0x1234);
}

TEST(a_grid_stride_loop_passes_32_bits) {
  const size_t n = ((size_t)1 << 32) + 1;
  ccu_slice_u64 results;
  uint64_t back[2];
  assert_ok(ccu_alloc(stream, &results, 2));
  assert_ok(count_iterations_launch(stream, ccu_launch_for(1 << 16), n, results,
                                    ccu_subslice(results, 1, 1)));
  download_array(back, results);
  assert_true(back[0] == n && back[1] == n - 1);
}

TEST(the_device_works_after_running_out_of_memory) {
  ccu_slice_u8 small, rest;
  assert_ok(ccu_alloc(stream, &small, 1 << 20));
  assert_refused(ccu_alloc_uninit(stream, &rest, device_info.memory_bytes - 1),
                 CCU_ERROR_OUT_OF_MEMORY, "no room");
  assert_ok(ccu_alloc(stream, &rest, 1 << 20));
  assert_ok(ccu_copy(stream, rest, small, small.len));
  assert_ok(ccu_stream_sync(stream));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      device_test(indices_pass_32_bits),
      device_test(fills_and_copies_pass_32_bits),
      device_test(a_grid_stride_loop_passes_32_bits),
      device_test(the_device_works_after_running_out_of_memory),
  };
  return run_device_tests(tests);
}
