#include "guarded.h"

#include <ccuda/ops.h>
#include <math.h>

typedef enum operation { SOFTMAX, LAYER_NORM, RMS_NORM } operation;
#define EPSILON 1e-3f

typedef struct trial {
  size_t rows, cols;
  size_t x_shift, y_shift, weight_shift;
  bool in_place, no_weight, no_bias;
  double center;
  void (*edit)(double *row, size_t cols);
} trial;

typedef struct arrays {
  guarded y, x, weight, bias;
} arrays;

static ccu_status call(operation op, const arrays *a, size_t rows, size_t cols) {
  const guarded y = a->y, x = a->x, w = a->weight, b = a->bias;
  if (op == SOFTMAX)
    return x.type == F32 ? ccu_softmax_f32(stream, y.f32, x.f32, rows, cols)
                         : ccu_softmax_bf16(stream, y.bf16, x.bf16, rows, cols);
  if (op == RMS_NORM)
    return x.type == F32 ? ccu_rms_norm_f32(stream, y.f32, x.f32, w.f32, rows, cols, EPSILON)
                         : ccu_rms_norm_bf16(stream, y.bf16, x.bf16, w.bf16, rows, cols, EPSILON);
  return x.type == F32
             ? ccu_layer_norm_f32(stream, y.f32, x.f32, w.f32, b.f32, rows, cols, EPSILON)
             : ccu_layer_norm_bf16(stream, y.bf16, x.bf16, w.bf16, b.bf16, rows, cols, EPSILON);
}

static double rounding_of(const guarded *y) { return y->type == BF16 ? 0x1p-8 : 0; }

static void check_softmax(const guarded *y, size_t start, const double *x, size_t cols) {
  double top = -INFINITY, sum = 0;
  for (size_t i = 0; i < cols; i++) top = fmax(top, x[i]);
  for (size_t i = 0; i < cols; i++) sum += exp(x[i] - top);
  for (size_t i = 0; i < cols; i++) {
    const double expected = exp(x[i] - top) / sum;
    assert_element(y, start + i, expected, expected * (1e-5 + rounding_of(y)) + 1e-37);
  }
}

static void check_norm(operation op, const arrays *a, size_t start, const double *x, size_t cols) {
  double mean = 0, variance = 0;
  for (size_t i = 0; i < cols && op == LAYER_NORM; i++) mean += x[i] / (double)cols;
  for (size_t i = 0; i < cols; i++) variance += (x[i] - mean) * (x[i] - mean) / (double)cols;
  const double scale = 1 / sqrt(variance + EPSILON);
  for (size_t i = 0; i < cols; i++) {
    const double scaled = (x[i] - mean) * scale * (a->weight.values ? a->weight.values[i] : 1);
    const double expected = scaled + (op == LAYER_NORM && a->bias.values ? a->bias.values[i] : 0);
    /* The last term is for the mean, which is only a float. */
    assert_element(&a->y, start + i, expected,
                   fabs(expected) * rounding_of(&a->y) + 5e-6 * (1 + fabs(scaled)) +
                       1e-6 * fabs(mean) * scale);
  }
}

static void check_one(operation op, element type, trial t) {
  const size_t count = t.rows * t.cols;
  arrays a = {.x = guarded_random(type, count, t.x_shift, t.center, 8)};
  for (size_t row = 0; row < t.rows && t.edit; row++) t.edit(a.x.values + row * t.cols, t.cols);
  if (t.edit) guarded_store(&a.x);
  a.y = guarded_make(type, count, t.y_shift);
  if (t.in_place) {
    assert_ok(ccu_copy(stream, a.y.whole, a.x.whole, a.x.whole.len));
    a.x.f32 = a.y.f32;
  }
  if (!t.no_weight) a.weight = guarded_random(type, t.cols, t.weight_shift, 0, 1);
  if (!t.no_bias) a.bias = guarded_random(type, t.cols, t.weight_shift, 0, 1);
  assert_ok(call(op, &a, t.rows, t.cols));
  guarded_fetch(&a.y);
  for (size_t start = 0; start < count; start += t.cols)
    if (op == SOFTMAX) check_softmax(&a.y, start, a.x.values + start, t.cols);
    else check_norm(op, &a, start, a.x.values + start, t.cols);
  guarded_free(&a.x), guarded_free(&a.y), guarded_free(&a.weight), guarded_free(&a.bias);
}

static void check(trial t) {
  for (operation op = SOFTMAX; op <= RMS_NORM; op++) check_one(op, F32, t), check_one(op, BF16, t);
}

TEST(every_size_of_team) {
  static const size_t widths[] = {1,    2,    7,    8,     33,    64,    100,   256,   1000,  1024,
                                  2056, 4099, 8192, 12288, 16384, 32776, 50257, 65536, 131072};
  for (size_t i = 0; i < COUNT(widths); i++)
    check((trial){.rows = (on_gpu() ? 400000 : 5000) / (widths[i] + 30) + 2, .cols = widths[i]});
}

TEST(teams_that_are_not_whole_warps) {
  for (size_t cols = 701; cols < 7200; cols += 512) check((trial){.rows = 9, .cols = cols});
}

TEST(rows_longer_than_a_team_holds) { check((trial){.rows = 2, .cols = 600011}); }

TEST(a_cluster_takes_row_after_row) {
  const size_t rows = 9 * (size_t)device_info.multiprocessors + 11;
  check_one(SOFTMAX, BF16, (trial){.rows = rows, .cols = 33001, .in_place = true});
  check_one(LAYER_NORM, F32, (trial){.rows = rows, .cols = 33000});
  check_one(LAYER_NORM, BF16, (trial){.rows = 4 * rows, .cols = 8301, .in_place = true});
  check_one(RMS_NORM, F32, (trial){.rows = rows, .cols = 17001, .weight_shift = 1});
}

TEST(weights_are_copied_to_line_up_with_each_row) {
  check((trial){.rows = 70, .cols = 515, .x_shift = 1, .y_shift = 1, .weight_shift = 2});
  check((trial){.rows = 70, .cols = 512, .weight_shift = 3, .no_weight = true});
  check((trial){.rows = 5000, .cols = 9, .no_bias = true});
}

TEST(misaligned_views) {
  for (int i = 0; i < 30; i++) {
    const size_t shift = random_below(8);
    check((trial){.rows = 1 + random_below(5),
                  .cols = 1 + random_below((size_t)4 << i % 13),
                  .x_shift = shift,
                  .y_shift = i % 3 ? shift : random_below(8),
                  .weight_shift = i % 2 ? shift : random_below(8)});
  }
}

TEST(long_misaligned_rows) {
  check((trial){.rows = 3, .cols = 40000, .x_shift = 3, .y_shift = 3, .weight_shift = 3});
  check((trial){.rows = 3, .cols = 40000, .y_shift = 1});
}

TEST(in_place) {
  check((trial){.rows = 9, .cols = 77, .in_place = true});
  check((trial){.rows = 3, .cols = 70001, .in_place = true});
}

TEST(weight_and_bias_are_optional) {
  check((trial){.rows = 3, .cols = 515, .no_weight = true});
  check((trial){.rows = 3, .cols = 515, .no_bias = true});
  check((trial){.rows = 3, .cols = 40000, .no_weight = true, .no_bias = true});
}

static void add_outlier(double *row, size_t cols) { row[random_below(2) * (cols - 1)] = 1e4; }
static void make_constant(double *row, size_t cols) {
  for (size_t i = 0; i < cols; i++) row[i] = -12345.678;
}

TEST(values_far_from_zero) {
  check((trial){.rows = 2, .cols = 5000, .center = 1000});
  check((trial){.rows = 2, .cols = 5000, .center = -1000});
  check((trial){.rows = 4, .cols = 5000, .edit = add_outlier});
  check((trial){.rows = 2, .cols = 5001, .edit = make_constant});
  check((trial){.rows = 2, .cols = 40000, .center = 1000, .edit = add_outlier});
}

static void mask_most(double *row, size_t cols) {
  for (size_t i = 0; i < cols - 3; i++) row[i] = -INFINITY;
}

/* By the lowest finite bf16, and around the size where the exponential changes its method. */
static void mask_finitely(double *row, size_t cols) {
  for (size_t i = 0; i < cols; i++) row[i] = -0x1.fep127;
}
static void make_huge(double *row, size_t cols) {
  for (size_t i = 0; i < cols; i++)
    row[i] = ldexp(1 + (double)(i % 3) / 128, cols % 4 ? 18 + (int)(cols % 4) : 127);
}

TEST(softmax_of_masked_rows) {
  check_one(SOFTMAX, BF16, (trial){.rows = 2, .cols = 1003, .edit = mask_finitely});
  for (size_t cols = 300; cols < 304; cols++)
    check_one(SOFTMAX, BF16, (trial){.rows = 2, .cols = cols, .edit = make_huge});
  check_one(SOFTMAX, F32, (trial){.rows = 3, .cols = 29001, .edit = mask_most});
  check_one(SOFTMAX, BF16, (trial){.rows = 3, .cols = 9001, .edit = mask_most});
}

TEST(a_nan_spoils_its_own_row_alone) {
  enum { ROWS = 3 };
  for (int form = 0; form < 6; form++) {
    const size_t cols = form % 2 ? 40 : 20000;
    arrays a = {guarded_make(F32, ROWS * cols, 0), .x = guarded_random(F32, ROWS * cols, 0, 0, 1)};
    a.x.values[cols + 5] = -NAN;
    guarded_store(&a.x);
    assert_ok(call((operation)(form / 2), &a, ROWS, cols));
    guarded_fetch(&a.y);
    for (size_t i = 0; i < a.y.count; i++) assert_int_equal(!!isnan(a.y.values[i]), i / cols == 1);
    guarded_free(&a.x), guarded_free(&a.y);
  }
}

TEST(rows_past_32_bits_of_elements) {
  if (!on_gpu() || under_sanitizer()) skip_because("it takes 8 GiB and a GPU's speed");
  enum { COLS = 1024, ROWS = (1 << 22) + 1 };
  guarded row = guarded_random(BF16, COLS, 0, 0, 8), result = guarded_make(BF16, COLS, 0);
  ccu_slice_bf16 x;
  assert_ok(ccu_alloc(stream, &x, (size_t)ROWS * COLS));
  const ccu_slice_bf16 last = ccu_subslice(x, x.len - COLS, COLS);
  assert_ok(ccu_copy(stream, last, row.bf16, COLS));
  assert_ok(ccu_softmax_bf16(stream, x, x, ROWS, COLS));
  assert_ok(ccu_copy(stream, result.bf16, last, COLS));
  guarded_fetch(&result);
  check_softmax(&result, 0, row.values, COLS);
  guarded_free(&row), guarded_free(&result);
}

TEST(empty_matrices_do_nothing) {
  const ccu_slice_f32 none = {0};
  assert_ok(ccu_softmax_f32(stream, none, none, 0, 5));
  assert_ok(ccu_rms_norm_f32(stream, none, none, none, 5, 0, 0));
}

TEST(bad_calls_are_refused) {
  ccu_slice_f32 x, y, none = {0};
  assert_ok(ccu_alloc(stream, &x, 100));
  assert_ok(ccu_alloc(stream, &y, 90));
  assert_refused(ccu_softmax_f32(stream, y, x, 10, 10), CCU_ERROR_RANGE,
                 "ccu_softmax_f32: y has 90", "100");
  assert_refused(ccu_softmax_f32(stream, y, x, SIZE_MAX, 2), CCU_ERROR_RANGE, "overflows");
  assert_refused(ccu_softmax_f32(stream, y, x, 0, (size_t)CCU_MAX_COLS + 1), CCU_ERROR_ARGUMENT,
                 "cols is 1073741825", "1073741824");
  assert_refused(ccu_softmax_f32(stream, y, ccu_subslice(x, 99, 9), 1, 9), CCU_ERROR_RANGE, "x is");
  assert_refused(ccu_softmax_f32(stream, ccu_subslice(x, 1, 99), x, 9, 9), CCU_ERROR_ARGUMENT,
                 "y overlaps x");
  assert_refused(ccu_rms_norm_f32(stream, y, x, y, 9, 9, 0), CCU_ERROR_ARGUMENT, "overlaps weight");
  assert_refused(ccu_layer_norm_f32(stream, y, x, none, ccu_subslice(x, 0, 8), 9, 9, 0),
                 CCU_ERROR_RANGE, "bias has 8");
  assert_refused(ccu_rms_norm_f32(stream, y, x, none, 9, 9, -1), CCU_ERROR_ARGUMENT, "epsilon is");
  assert_refused(ccu_rms_norm_f32(stream, y, x, none, 9, 9, NAN), CCU_ERROR_ARGUMENT, "epsilon is");
  assert_refused(ccu_softmax_f32((ccu_stream){0}, y, x, 9, 9), CCU_ERROR_HANDLE, "stream");
  const ccu_slice_f32 stale = x;
  assert_ok(ccu_free(&x));
  assert_refused(ccu_softmax_f32(stream, y, stale, 9, 9), CCU_ERROR_HANDLE, "x");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      device_test(every_size_of_team),
      device_test(teams_that_are_not_whole_warps),
      device_test(rows_longer_than_a_team_holds),
      device_test(a_cluster_takes_row_after_row),
      device_test(weights_are_copied_to_line_up_with_each_row),
      device_test(misaligned_views),
      device_test(long_misaligned_rows),
      device_test(in_place),
      device_test(weight_and_bias_are_optional),
      device_test(values_far_from_zero),
      device_test(softmax_of_masked_rows),
      device_test(a_nan_spoils_its_own_row_alone),
      device_test(rows_past_32_bits_of_elements),
      device_test(empty_matrices_do_nothing),
      device_test(bad_calls_are_refused),
  };
  return run_device_tests(tests);
}
