/* Atomics that many threads fight over. The conformance suite has their single results. */
#include "support/testing.h"

#include "contention.kernel.h"

CCU_DEFINE_SLICE(totals, totals);

enum { N = 8192 };

static void assert_totals(ccu_slice_totals slice) {
  totals all;
  assert_ok(ccu_download(stream, &all, slice, 1));
  assert_int_equal(all.sum, (uint64_t)N * (N - 1) / 2 << 20);
  assert_int_equal(all.difference, -N * (N - 1) / 2);
  assert_true(all.wide == 0.5 * (double)N && all.narrow == -N && all.highest == N - 1 &&
              all.wrapped == N % 1000 && all.bits == ~0u);
  assert_true(__half2float(all.halves[0]) == 128 && __half2float(all.halves[1]) == 128);
  assert_true(__bfloat162float(all.pair.x) == 128 && __bfloat162float(all.pair.y) == -256);
}

TEST(no_update_of_global_memory_is_lost) {
  ccu_slice_totals all;
  assert_ok(ccu_alloc(stream, &all, 1));
  assert_ok(in_global_launch(stream, ccu_launch_for(N), all));
  assert_totals(all);
}

TEST(no_update_of_shared_memory_is_lost) {
  ccu_slice_totals all;
  assert_ok(ccu_alloc(stream, &all, 1));
  assert_ok(in_shared_launch(stream, ccu_launch_for(1), N, all));
  assert_totals(all);
}

TEST(a_spin_lock_excludes_threads_of_one_warp_and_of_other_blocks) {
  ccu_slice_i32 words;
  int32_t back[2];
  assert_ok(ccu_alloc(stream, &words, 2));
  assert_ok(under_a_lock_launch(stream, (ccu_launch){.grid = {4}, .block = {64}}, words,
                                ccu_subslice(words, 1, 1)));
  download_array(back, words);
  assert_true(back[0] == 0 && back[1] == 256);
}

TEST(a_thread_can_wait_for_one_that_has_not_started) {
  ccu_slice_u32 turn, order;
  uint32_t back[4];
  assert_ok(ccu_alloc(stream, &turn, 1));
  assert_ok(ccu_alloc(stream, &order, 4));
  assert_ok(relay_launch(stream, (ccu_launch){.grid = {1}, .block = {128}}, turn, order));
  download_array(back, order);
  assert_memory_equal(back, ((uint32_t[]){96, 160, 192, 192}), sizeof back);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      device_test(no_update_of_global_memory_is_lost),
      device_test(no_update_of_shared_memory_is_lost),
      device_test(a_spin_lock_excludes_threads_of_one_warp_and_of_other_blocks),
      device_test(a_thread_can_wait_for_one_that_has_not_started),
  };
  return run_device_tests(tests);
}
