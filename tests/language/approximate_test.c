/* The approximate functions that CUDA has no name for, and so the conformance suite lacks. */
#include "support/testing.h"

#include "approximate.kernel.h"

#include <float.h>
#include <math.h>

static double flushed(double x) { return fabs(x) < FLT_MIN ? copysign(0, x) : x; }

static void assert_within_two_ulps(float actual, double exact) {
  const float expected = (float)flushed(exact);
  if (actual != expected &&
      !(isfinite(expected) && fabs(actual - exact) <= 0x1p-22 * fabs(expected)))
    fail_msg("%a is not near %a", actual, exact);
}

TEST(they_are_close_and_take_subnormals_for_zero) {
  float x[256] = {0, -0.0f, 0x1p-130f, -0x1p-130f, 0x1p127f, -126, -127, 128, INFINITY, -INFINITY};
  for (size_t i = 10; i < COUNT(x); i++) x[i] = (float)random_below(1 << 20) / (1 << 12) - 128;
  ccu_slice_f32 in;
  ccu_slice_float2 out;
  float2 results[COUNT(x)];
  upload_array(&in, x);
  assert_ok(ccu_alloc(stream, &out, COUNT(x)));
  assert_ok(approximate_launch(stream, (ccu_launch){.grid = {1}, .block = {COUNT(x)}}, in, out));
  download_array(results, out);
  for (size_t i = 0; i < COUNT(x); i++) {
    assert_within_two_ulps(results[i].x, exp2(x[i]));
    assert_within_two_ulps(results[i].y, 1 / flushed(x[i]));
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {device_test(they_are_close_and_take_subnormals_for_zero)};
  return run_device_tests(tests);
}
