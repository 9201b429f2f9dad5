#include "guarded.h"

#include <ccuda/ops.h>
#include <math.h>

/* Floats are off center, so that a missing tile shows. Integers take all 32 bits. */
static guarded random_input(element type, size_t count, size_t shift) {
  return type == F32 ? guarded_random(F32, count, shift, 0.5, 1)
                     : guarded_random(U32, count, shift, 0x1p31, 0x1p31 - 1);
}

static double add(element type, double a, double b) {
  return type == U32 && a + b >= 0x1p32 ? a + b - 0x1p32 : a + b;
}

/* A serial sum of floats would be far outside this. */
static double tolerance(element type, size_t terms) {
  return type == F32 ? 5e-7 * (double)terms : 0;
}

static void check_sum(const guarded *x) {
  guarded total = guarded_make(x->type, 1, x->count % 4);
  assert_ok(x->type == F32 ? ccu_sum_f32(stream, total.f32, x->f32, x->count)
                           : ccu_sum_u32(stream, total.u32, x->u32, x->count));
  guarded_fetch(&total);
  double expected = 0;
  for (size_t i = 0; i < x->count; i++) expected = add(x->type, expected, x->values[i]);
  assert_element(&total, 0, expected, tolerance(x->type, x->count));
  guarded_free(&total);
}

static void check_scan(const guarded *x, size_t shift, ccu_prefix prefix, bool in_place) {
  guarded y = guarded_make(x->type, x->count, shift);
  if (in_place) assert_ok(ccu_copy(stream, y.u32, x->u32, x->count));
  const guarded *from = in_place ? &y : x;
  assert_ok(x->type == F32 ? ccu_prefix_sum_f32(stream, y.f32, from->f32, x->count, prefix)
                           : ccu_prefix_sum_u32(stream, y.u32, from->u32, x->count, prefix));
  guarded_fetch(&y);
  double before = 0;
  for (size_t i = 0; i < x->count; i++) {
    const double after = add(x->type, before, x->values[i]);
    assert_element(&y, i, prefix == CCU_PREFIX_INCLUSIVE ? after : before,
                   tolerance(x->type, i + 1));
    before = after;
  }
  guarded_free(&y);
}

static void check(size_t count, size_t x_shift, size_t y_shift) {
  for (int i = 0; i < 2; i++) {
    guarded x = random_input(i ? U32 : F32, count, x_shift);
    check_sum(&x);
    check_scan(&x, y_shift, CCU_PREFIX_INCLUSIVE, i);
    check_scan(&x, y_shift, CCU_PREFIX_EXCLUSIVE, !i);
    guarded_free(&x);
  }
}

TEST(sizes_around_the_tiles) {
  static const size_t counts[] = {0, 1, 5, 127, 1025, 10239, 10240, 10241, 16384, 16385, 600001};
  for (size_t i = 0; i < COUNT(counts); i++) check(counts[i], 0, 0);
}

TEST(misaligned_views) {
  for (size_t i = 1; i < 16; i++) check(1 + random_below(40000), i % 4, i / 4);
}

TEST(many_rounds) {
  guarded x = random_input(U32, (size_t)device_info.multiprocessors * 170001, 0);
  check_scan(&x, 0, CCU_PREFIX_INCLUSIVE, false);
  guarded_free(&x);
}

TEST(floats_give_the_same_bits_each_time) {
  const size_t count = on_gpu() ? 1 << 23 : 300000;
  guarded x = random_input(F32, count, 0);
  guarded y[2] = {guarded_make(F32, count, 0), guarded_make(F32, count, 1)};
  for (int i = 0; i < 2; i++) {
    assert_ok(ccu_prefix_sum_f32(stream, y[i].f32, x.f32, count, CCU_PREFIX_INCLUSIVE));
    guarded_fetch(&y[i]);
  }
  for (size_t i = 0; i < count; i++) assert_element(&y[1], i, y[0].values[i], 0);
  guarded_free(&x), guarded_free(&y[0]), guarded_free(&y[1]);
}

/* 1, 0, 0, ... becomes 1, 1, 1, ... and then 0, 1, 2, ... */
TEST(counts_past_32_bits) {
  if (!on_gpu() || under_sanitizer()) skip_because("it takes 16 GiB and a GPU's speed");
  const size_t count = ((size_t)1 << 32) + 10;
  ccu_slice_u32 x, total;
  uint32_t result = 1;
  assert_ok(ccu_alloc(stream, &x, count));
  assert_ok(ccu_alloc(stream, &total, 1));
  assert_ok(ccu_upload(stream, x, &result, 1));
  assert_ok(ccu_prefix_sum_u32(stream, x, x, count, CCU_PREFIX_INCLUSIVE));
  assert_ok(ccu_prefix_sum_u32(stream, x, x, count, CCU_PREFIX_EXCLUSIVE));
  assert_ok(ccu_download(stream, &result, ccu_subslice(x, count - 1, 1), 1));
  assert_int_equal(result, 9);
  assert_ok(ccu_sum_u32(stream, total, x, count));
  assert_ok(ccu_download(stream, &result, total, 1));
  assert_int_equal(result, (uint32_t)(count / 2 * (count - 1)));
}

TEST(bad_calls_are_refused) {
  ccu_slice_f32 x, none = {0};
  assert_ok(ccu_alloc(stream, &x, 100));
  assert_refused(ccu_sum_f32(stream, none, x, 9), CCU_ERROR_RANGE, "ccu_sum_f32: total has 0");
  assert_refused(ccu_sum_f32(stream, x, x, 9), CCU_ERROR_ARGUMENT, "total overlaps x");
  assert_refused(ccu_prefix_sum_f32(stream, x, x, 101, CCU_PREFIX_INCLUSIVE), CCU_ERROR_RANGE,
                 "y has 100", "101");
  assert_refused(ccu_prefix_sum_f32(stream, x, ccu_subslice(x, 1, 9), 9, CCU_PREFIX_INCLUSIVE),
                 CCU_ERROR_ARGUMENT, "y overlaps x");
  assert_refused(ccu_prefix_sum_f32(stream, x, x, 9, (ccu_prefix)2), CCU_ERROR_ARGUMENT,
                 "prefix is 2");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      device_test(sizes_around_the_tiles),
      device_test(misaligned_views),
      device_test(many_rounds),
      device_test(floats_give_the_same_bits_each_time),
      device_test(counts_past_32_bits),
      device_test(bad_calls_are_refused),
  };
  return run_device_tests(tests);
}
