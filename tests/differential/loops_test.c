/* An unrolled loop takes the same turns, for every length and at the ends of its counter's type.
 * Only a GPU runs what the unrolling makes; ptx_test.c sees that it happens. */
#include "loops.h"
#include "loops.kernel.h"
#include "support/testing.h"

static void check_loops(size_t threads) {
  static uint32_t table[TABLE], row[ROW], sums[RANGES * LOOPS];
  static int ranges[3 * RANGES];
  for (uint32_t i = 0; i < TABLE; i++) table[i] = (i + 1) * 2654435761u >> 7;
  for (int i = 0, *at = ranges; i < RANGES; i++) {
    const range r = range_number(i);
    *at++ = r.low, *at++ = r.high, *at++ = r.step;
  }
  ccu_slice_u32 device_table, device_rows, device_sums;
  ccu_slice_i32 device_ranges;
  upload_array(&device_table, table);
  upload_array(&device_ranges, ranges);
  assert_ok(ccu_alloc(stream, &device_rows, (size_t)RANGES * ROW));
  assert_ok(ccu_alloc(stream, &device_sums, COUNT(sums)));
  assert_ok(run_loops_launch(stream, ccu_launch_for(threads), device_table, device_ranges,
                             device_rows, device_sums));
  download_array(sums, device_sums);

  for (int i = 0; i < RANGES; i++) {
    const range r = range_number(i);
#define CHECK_LOOP(name, ...)                               \
  if (sums[i * LOOPS + LOOP_##name] != name(table, row, r)) \
    fail_msg(#name " differs from %d to %d by %d", r.low, r.high, r.step);
    EACH_LOOP(CHECK_LOOP)
  }
}

/* The two grids get different forms. */
TEST(each_kind_of_loop_takes_the_turns_that_it_takes_on_the_host) {
  check_loops(RANGES);
  check_loops(1 << 19);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      device_test(each_kind_of_loop_takes_the_turns_that_it_takes_on_the_host),
  };
  return run_device_tests(tests);
}
