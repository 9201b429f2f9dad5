#include "support/testing.h"

#include "mbarrier.kernel.h"

enum { ROWS = 100 };

static void check(__typeof__(through_a_ring_launch) *launch, size_t threads) {
  uint32_t rows[ROWS * 32], back[ROWS * 32];
  ccu_slice_u32 in, out;
  for (size_t i = 0; i < COUNT(rows); i++) rows[i] = (uint32_t)random_bits();
  upload_array(&in, rows);
  assert_ok(ccu_alloc(stream, &out, COUNT(back)));
  assert_ok(launch(stream, (ccu_launch){.grid = {1}, .block = {threads}}, ROWS, in, out));
  download_array(back, out);
  for (size_t i = 0; i < COUNT(rows); i++) assert_int_equal(back[i], rows[i ^ 31]);
}

TEST(mbarriers_pace_a_ring) { check(through_a_ring_launch, 64); }
TEST(named_barriers_pace_some_of_the_warps) { check(through_named_barriers_launch, 96); }

int main(void) {
  const struct CMUnitTest tests[] = {
      device_test(mbarriers_pace_a_ring),
      device_test(named_barriers_pace_some_of_the_warps),
  };
  return run_device_tests(tests);
}
