#include "support/testing.h"

#include "variable.kernel.h"

static const ccu_launch four_threads = {.grid = {1}, .block = {4}};

static void assert_polynomial_gives(ccu_stream on, const float *expected) {
  ccu_slice_f32 x;
  float back[4];
  upload_array(&x, ((float[]){0, 1, 2, 3}));
  assert_ok(polynomial_launch(on, four_threads, x));
  download_array(back, x);
  assert_memory_equal(back, expected, sizeof back);
}

static uint32_t launch_count(void) {
  ccu_slice_u32 counter;
  uint32_t back[1];
  assert_ok(launches_symbol(device, &counter));
  download_array(back, counter);
  return back[0];
}

TEST(the_host_sets_constant_memory) {
  ccu_slice_f32 coefficients;
  assert_polynomial_gives(stream, (float[]){1, 1, 1, 1});
  assert_ok(coefficients_symbol(device, &coefficients));
  assert_int_equal(coefficients.len, 3);
  assert_ok(ccu_upload(stream, coefficients, ((float[]){1, 2, 3}), 3));
  assert_polynomial_gives(stream, (float[]){1, 6, 17, 34});
  assert_refused(ccu_free(&coefficients), CCU_ERROR_ARGUMENT, "variable");
}

TEST(variables_start_afresh_once_the_device_has_been_closed) {
  ccu_stream other;
  assert_ok(ccu_stream_create(device, &other, NULL));
  assert_int_equal(launch_count(), 10);
  assert_polynomial_gives(other, (float[]){1, 1, 1, 1});
  assert_int_equal(launch_count(), 10 + 101);
}

TEST(a_constant_pointer_points_to_global_memory) {
  ccu_slice_f32 table, out;
  ccu_slice_ptr pointer;
  float back[4];
  upload_array(&table, ((float[]){1, 10, 100, 1000}));
  assert_ok(ccu_alloc(stream, &out, 4));
  assert_ok(indirect_table_symbol(device, &pointer));
  assert_ok(ccu_upload(stream, pointer, ((void *[]){table.device_ptr}), 1));
  assert_ok(look_up_launch(stream, four_threads, out));
  download_array(back, out);
  assert_memory_equal(back, ((float[]){2, 30, 500, 7000}), sizeof back);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      device_test(the_host_sets_constant_memory),
      device_test(variables_start_afresh_once_the_device_has_been_closed),
      device_test(a_constant_pointer_points_to_global_memory),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
