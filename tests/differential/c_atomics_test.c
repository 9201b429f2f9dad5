#include "c_atomics.kernel.h"
#include "support/testing.h"

enum { BLOCKS = 2000 };
static const ccu_launch many_blocks = {.grid = {BLOCKS}, .block = {1}};

TEST(every_type_works_in_global_shared_and_local_memory) {
  ccu_slice_i64 memory;
  ccu_slice_i32 lines;
  int failed_lines[3];
  assert_ok(ccu_alloc(stream, &memory, 6));
  assert_ok(ccu_alloc(stream, &lines, COUNT(failed_lines)));
  assert_ok(try_each_memory_launch(stream, one_thread, memory, lines));
  download_array(failed_lines, lines);
  for (size_t i = 0; i < COUNT(failed_lines); i++) assert_int_equal(failed_lines[i], 0);
}

TEST(a_lock_orders_plain_accesses) {
  if (under_sanitizer()) skip_because("memcheck reports the word through which a byte is swapped");
  ccu_slice_i32 total;
  int actual[1];
  assert_ok(ccu_alloc(stream, &total, 1));
  assert_ok(add_under_lock_launch(stream, many_blocks, total));
  download_array(actual, total);
  assert_int_equal(*actual, BLOCKS);
}

TEST(a_counter_passes_on_what_came_before_it) {
  ccu_slice_u32 arrived;
  ccu_slice_i32 parts, sum;
  int actual[1];
  assert_ok(ccu_alloc(stream, &arrived, 1));
  assert_ok(ccu_alloc(stream, &parts, BLOCKS));
  assert_ok(ccu_alloc(stream, &sum, 1));
  assert_ok(sum_in_last_block_launch(stream, many_blocks, arrived, parts, sum));
  download_array(actual, sum);
  assert_int_equal(*actual, BLOCKS * (BLOCKS - 1) / 2);
}

TEST(no_update_is_lost_among_many_threads) {
  const int expected[] = {96, 96, 96, 96, 64, 128, 384};
  int actual[COUNT(expected)];
  ccu_slice_i32 out;
  assert_ok(ccu_alloc(stream, &out, COUNT(actual)));
  assert_ok(contend_launch(stream, (ccu_launch){.grid = {2}, .block = {64}}));
  assert_ok(read_contended_launch(stream, one_thread, out));
  download_array(actual, out);
  assert_memory_equal(actual, expected, sizeof actual);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      device_test(every_type_works_in_global_shared_and_local_memory),
      device_test(a_lock_orders_plain_accesses),
      device_test(a_counter_passes_on_what_came_before_it),
      device_test(no_update_is_lost_among_many_threads),
  };
  return run_device_tests(tests);
}
