/* The aids to debugging that leave the device working. */
#include "support/testing.h"

#include "debug.kernel.h"

#include <math.h>
#include <stdio.h>
#include <unistd.h>

static const ccu_launch four_threads = {.grid = {1}, .block = {4}};

TEST(printf_reaches_standard_output) {
  char line[128] = "";
  FILE *capture = tmpfile();
  const int saved = dup(STDOUT_FILENO);
  assert_true(capture && saved >= 0 && fflush(stdout) == 0 &&
              dup2(fileno(capture), STDOUT_FILENO) >= 0);
  const bool failed = greet_launch(stream, four_threads, 2.5f) || ccu_stream_sync(stream);
  assert_true(fflush(stdout) == 0 && dup2(saved, STDOUT_FILENO) >= 0 && close(saved) == 0 &&
              !failed);
  assert_true(fseek(capture, 0, SEEK_SET) == 0 && fgets(line, sizeof line, capture) &&
              fclose(capture) == 0);
  assert_string_equal(line, "thread 2 says 2.5, 1099511627776 and hello\n");
}

TEST(the_first_error_wins_the_flag) {
  const struct {
    float values[4];
    size_t count;
    ccu_error_flag expected;
    float good[4];
  } cases[] = {
      {{1, NAN, INFINITY, 2}, 4, {CCU_FLAG_NAN, 0, 1}, {1, 0, 0, 1}},
      {{1, 2, -INFINITY, NAN}, 4, {CCU_FLAG_INFINITY, 0, 2}, {1, 1, 0, 0}},
      {{1, 2, 3, 4}, 3, {CCU_FLAG_OUT_OF_BOUNDS, 0, 3}, {1, 1, 1, 0}},
  };
  for (size_t i = 0; i < COUNT(cases); i++) {
    ccu_slice_f32 in, good;
    ccu_slice_error_flag flag;
    ccu_error_flag seen[1];
    float back[4];
    upload_array(&in, cases[i].values);
    assert_ok(ccu_alloc(stream, &good, 4));
    assert_ok(ccu_alloc(stream, &flag, 1));
    assert_ok(
        inspect_launch(stream, four_threads, ccu_subslice(in, 0, cases[i].count), flag, good));
    download_array(seen, flag);
    download_array(back, good);
    assert_memory_equal(seen, &cases[i].expected, sizeof seen);
    assert_memory_equal(back, cases[i].good, sizeof back);
  }
}

TEST(each_check_looks_for_its_own_fault) {
  const struct {
    double value;
    int32_t passed;
    unsigned codes[3];
  } cases[] = {{1e300, 7},
               {NAN, 2, {CCU_FLAG_NAN, 0, CCU_FLAG_CUSTOM}},
               {INFINITY, 5, {0, CCU_FLAG_INFINITY}}};
  for (size_t i = 0; i < COUNT(cases); i++) {
    ccu_slice_error_flag flags;
    ccu_slice_i32 passed;
    ccu_error_flag seen[3];
    int32_t back[1];
    assert_ok(ccu_alloc(stream, &flags, 3));
    assert_ok(ccu_alloc(stream, &passed, 1));
    assert_ok(inspect_one_launch(stream, (ccu_launch){.grid = {1}, .block = {1}}, cases[i].value,
                                 flags, passed));
    download_array(seen, flags);
    download_array(back, passed);
    assert_int_equal(back[0], cases[i].passed);
    for (size_t k = 0; k < COUNT(seen); k++) assert_int_equal(seen[k].code, cases[i].codes[k]);
  }
}

TEST(the_safe_read_gives_its_fallback_on_both_sides) {
  ccu_slice_f32 in, out;
  float back[4];
  upload_array(&in, ((float[]){5, 6}));
  assert_ok(ccu_alloc(stream, &out, 4));
  assert_ok(read_around_launch(stream, four_threads, in, out));
  download_array(back, out);
  assert_memory_equal(back, ((float[]){-1, 5, 6, -1}), sizeof back);
}

TEST(clocks_advance) {
  ccu_slice_u64 out;
  uint64_t cycles[1];
  assert_ok(ccu_alloc(stream, &out, 1));
  assert_ok(clocks_launch(stream, (ccu_launch){.grid = {1}, .block = {1}}, out));
  download_array(cycles, out);
  assert_true(cycles[0] > 0);
}

TEST(both_forms_know_the_target) {
  ccu_slice_u8 bytes;
  char name[sizeof "Ampere"];
  assert_ok(ccu_alloc(stream, &bytes, sizeof name));
  assert_ok(describe_target_launch(stream, (ccu_launch){.grid = {1}, .block = {1}}, bytes));
  download_array(name, bytes);
  assert_string_equal(name, "Ampere");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      device_test(printf_reaches_standard_output),
      device_test(the_first_error_wins_the_flag),
      device_test(each_check_looks_for_its_own_fault),
      device_test(the_safe_read_gives_its_fallback_on_both_sides),
      device_test(clocks_advance),
      device_test(both_forms_know_the_target),
  };
  return run_device_tests(tests);
}
