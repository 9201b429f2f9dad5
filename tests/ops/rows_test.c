#include "guarded.h"

#include <math.h>

typedef enum operation { SOFTMAX, LAYER_NORM, RMS_NORM } operation;
static const ccu_dtype types[] = {F32, BF16, F16};

/* Where a matrix lies in its array. Its gaps hold NaN. */
typedef struct placing {
  size_t shift, padding;
  ccu_order order;
} placing;

typedef struct trial {
  size_t rows, cols;
  placing x, y, residual;
  size_t weight_shift, weight_gap;
  bool in_place, no_weight, no_bias, no_epsilon;
  bool adds;     /* x to a residual, in the norms */
  bool on_sm_80; /* too */
  double center;
  void (*edit)(double *row, size_t cols, ccu_dtype type);
  size_t edit_every; /* rows, of which the last is edited; 0 for 1 */
} trial;

static float epsilon_of(const trial *t) { return t->no_epsilon ? 0 : 1e-3f; }

static size_t stride_of(const trial *t, placing p) {
  return (p.order == CCU_ROW_MAJOR ? t->cols : t->rows) + p.padding;
}

static size_t index_of(const trial *t, placing p, size_t row, size_t col) {
  return p.order == CCU_ROW_MAJOR ? row * stride_of(t, p) + col : col * stride_of(t, p) + row;
}

static guarded make_matrix(const trial *t, ccu_dtype type, placing p) {
  return guarded_make(type, index_of(t, p, t->rows - 1, t->cols - 1) + 1, p.shift);
}

static ccu_matrix as_matrix(const trial *t, const guarded *array, placing p) {
  return ccu_view_matrix(array->view, array->type, t->rows, t->cols, stride_of(t, p), p.order);
}

static ccu_status call(operation op, ccu_matrix y, ccu_matrix x, ccu_vector weight, ccu_vector bias,
                       float epsilon) {
  if (op == SOFTMAX) return ccu_softmax(stream, y, x);
  if (op == RMS_NORM) return ccu_rms_norm(stream, y, x, weight, epsilon);
  return ccu_layer_norm(stream, y, x, weight, bias, epsilon);
}

/* The references replace a row by its softmax, or by its norm without weight and bias. */
static void softmax(double *x, size_t cols) {
  double top = -INFINITY, sum = 0;
  for (size_t i = 0; i < cols; i++) top = x[i] > top ? x[i] : top;
  for (size_t i = 0; i < cols; i++) sum += x[i] = exp(x[i] - top);
  for (size_t i = 0; i < cols; i++) x[i] /= sum;
}

static void normalize(operation op, double *x, size_t cols, double epsilon) {
  long double mean = 0, variance = 0;
  for (size_t i = 0; i < cols && op == LAYER_NORM; i++) mean += x[i];
  mean /= cols;
  for (size_t i = 0; i < cols; i++) variance += (x[i] - mean) * (x[i] - mean);
  const long double deviation = sqrtl(variance / cols + epsilon);
  for (size_t i = 0; i < cols; i++) x[i] = deviation > 0 ? (double)((x[i] - mean) / deviation) : 0;
}

static void assert_result(operation op, const guarded *y, size_t index, double pure, double weight,
                          double bias) {
  const double expected = op == SOFTMAX ? pure : pure * weight + (op == LAYER_NORM ? bias : 0);
  const double arithmetic =
      op == SOFTMAX ? 1e-5 * pure + 1e-37 : (y->type == F32 ? 1e-5 : 1e-4) * (1 + fabs(pure));
  assert_element(y, index, expected,
                 fabs(expected) * rounding_of(y->type) + arithmetic +
                     (y->type == F16 ? 0x1p-25 : 0));
}

static guarded make_input(const trial *t, ccu_dtype type, placing p, double *row) {
  guarded x = make_matrix(t, type, p);
  for (size_t i = 0; i < x.count; i++) x.values[i] = NAN;
  for (size_t r = 0; r < t->rows; r++) {
    for (size_t i = 0; i < t->cols; i++) row[i] = t->center + 8 * random_float();
    if (t->edit && (!t->edit_every || (r + 1) % t->edit_every == 0)) t->edit(row, t->cols, type);
    for (size_t i = 0; i < t->cols; i++) x.values[index_of(t, p, r, i)] = row[i];
  }
  guarded_store(&x);
  return x;
}

/* What the residual must become. */
static guarded make_sums(const trial *t, const guarded *residual, const guarded *x) {
  guarded sums = make_matrix(t, x->type, t->residual);
  for (size_t i = 0; i < sums.count; i++) sums.values[i] = residual->values[i];
  for (size_t r = 0; r < t->rows; r++)
    for (size_t i = 0; i < t->cols; i++)
      sums.values[index_of(t, t->residual, r, i)] += x->values[index_of(t, t->x, r, i)];
  guarded_store(&sums);
  return sums;
}

static void add_and_call(operation op, const trial *t, ccu_matrix y, ccu_matrix x,
                         const guarded *before, const guarded *sums, ccu_vector weight,
                         ccu_vector bias) {
  guarded residual = make_matrix(t, x.dtype, t->residual);
  assert_ok(ccu_copy(stream, residual.whole, before->whole, residual.whole.len));
  const ccu_matrix sum = as_matrix(t, &residual, t->residual);
  assert_ok(op == RMS_NORM ? ccu_add_rms_norm(stream, y, sum, x, weight, epsilon_of(t))
                           : ccu_add_layer_norm(stream, y, sum, x, weight, bias, epsilon_of(t)));
  guarded_fetch(&residual);
  for (size_t i = 0; i < residual.count; i++)
    if (!isnan(sums->values[i])) assert_element(&residual, i, sums->values[i], 0);
  assert_int_equal(guarded_written(&residual), t->rows * t->cols);
  guarded_free(&residual);
}

static void check_one(operation op, ccu_dtype type, trial t) {
  if (t.in_place) t.y = t.x;
  const size_t step = 1 + t.weight_gap;
  double *pure = calloc(t.rows * t.cols, sizeof *pure);
  assert_non_null(pure);
  guarded weight = {0}, bias = {0}, residual = {0}, sums = {0};
  const bool adds = t.adds;
  if (adds) residual = make_input(&t, type, t.residual, pure), t.edit = NULL;
  guarded x = make_input(&t, type, t.x, pure);
  if (adds) sums = make_sums(&t, &residual, &x);
  if (!t.no_weight) weight = guarded_random(type, t.cols * step, t.weight_shift, 0, 1);
  if (!t.no_bias) bias = guarded_random(type, t.cols * step, t.weight_shift, 0, 1);
  for (size_t r = 0; r < t.rows; r++) {
    double *row = pure + r * t.cols;
    for (size_t i = 0; i < t.cols; i++)
      row[i] = (adds ? sums : x).values[index_of(&t, adds ? t.residual : t.x, r, i)];
    if (op == SOFTMAX) softmax(row, t.cols);
    else normalize(op, row, t.cols, epsilon_of(&t));
  }
  FOR_EACH_ROUTE (t.on_sm_80 ? CCU_ROUTE_PORTABLE : CCU_ROUTE_TUNED) {
    guarded y = make_matrix(&t, type, t.y);
    if (t.in_place) assert_ok(ccu_copy(stream, y.whole, x.whole, x.whole.len));
    const ccu_matrix to = as_matrix(&t, &y, t.y), from = as_matrix(&t, t.in_place ? &y : &x, t.x);
    const ccu_vector weights = as_vector(&weight, t.cols, step),
                     biases = as_vector(&bias, t.cols, step);
    if (adds) add_and_call(op, &t, to, from, &residual, &sums, weights, biases);
    else assert_ok(call(op, to, from, weights, biases, epsilon_of(&t)));
    guarded_fetch(&y);
    for (size_t r = 0; r < t.rows; r++)
      for (size_t i = 0; i < t.cols; i++)
        assert_result(op, &y, index_of(&t, t.y, r, i), pure[r * t.cols + i],
                      weight.values ? weight.values[i * step] : 1,
                      bias.values ? bias.values[i * step] : 0);
    assert_int_equal(guarded_written(&y), t.rows * t.cols);
    guarded_free(&y);
  }
  guarded_free(&x), guarded_free(&weight), guarded_free(&bias), free(pure);
  guarded_free(&residual), guarded_free(&sums);
}

/* The two 16-bit types share all but their conversions, so large trials take them in turn. */
static void check(trial t) {
  static size_t turn;
  turn++;
  for (operation op = t.adds ? LAYER_NORM : SOFTMAX; op <= RMS_NORM; op++)
    for (size_t i = 0; i < COUNT(types); i++)
      if (t.rows * t.cols < 20000 || i != 1 + (turn + op) % 2) check_one(op, types[i], t);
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

/* Each number of lanes, with spacings and twists, and a last tile that is not full. */
TEST(tiles_of_short_rows) {
  static const size_t widths[] = {3, 4, 16, 24, 31, 32, 66, 96, 129, 192, 260, 511, 1023};
  for (size_t i = 0; i < COUNT(widths); i++) {
    const placing p = {i % 2 ? random_below(8) : 0};
    check((trial){.rows = (on_gpu() ? 200000 : 8000) / (widths[i] + 20) + 10,
                  .cols = widths[i],
                  .x = p,
                  .y = p,
                  .residual = p,
                  .weight_shift = i % 4,
                  .in_place = i % 4 == 1,
                  .adds = i % 3 == 2});
  }
}

/* A GPU holds some 25 MB of a row, and the CPU a few hundred KB. The rest is read twice. */
TEST(rows_that_many_blocks_share) {
  check((trial){.rows = 2, .cols = 270011});
  check_one(LAYER_NORM, BF16, (trial){.rows = 5, .cols = 66001, .y.shift = 3, .on_sm_80 = true});
  if (!on_gpu()) return;
  check_one(SOFTMAX, F32, (trial){.rows = 31, .cols = 140001, .in_place = true});
  check_one(LAYER_NORM, F32, (trial){.rows = 2, .cols = 7000003, .in_place = true, .adds = true});
}

TEST(a_fused_residual) {
  static const size_t widths[] = {1, 40, 777, 2048, 5001, 30000};
  const placing turned = {1, 2, CCU_COLUMN_MAJOR};
  for (size_t i = 0; i < COUNT(widths); i++)
    check((trial){.rows = 3, .cols = widths[i], .in_place = i % 2, .adds = true});
  check((trial){.rows = 7, .cols = 300, .x.shift = 1, .residual.padding = 4, .adds = true});
  check((trial){.rows = 7, .cols = 30, .residual = turned, .adds = true});
  check_one(RMS_NORM, F16, (trial){.rows = 5, .cols = 70001, .x.shift = 1, .adds = true});
  check_one(LAYER_NORM, F32, (trial){.rows = 2, .cols = 120000, .in_place = true, .adds = true});
}

TEST(a_cluster_takes_row_after_row) {
  const size_t rows = 9 * (size_t)device_info.multiprocessors + 11;
  check_one(SOFTMAX, BF16, (trial){.rows = rows, .cols = 33001, .in_place = true});
  check_one(LAYER_NORM, F32, (trial){.rows = rows, .cols = 33000});
  check_one(LAYER_NORM, F16, (trial){.rows = 4 * rows, .cols = 8301, .in_place = true});
  check_one(RMS_NORM, F32, (trial){.rows = rows, .cols = 17001, .weight_shift = 1});
}

TEST(weights_are_copied_to_line_up_with_each_row) {
  check((trial){.rows = 70, .cols = 515, .x.shift = 1, .y.shift = 1, .weight_shift = 2});
  check((trial){.rows = 70, .cols = 512, .weight_shift = 3, .no_weight = true});
  check((trial){.rows = 5000, .cols = 9, .no_bias = true});
}

TEST(misaligned_views) {
  for (int i = 0; i < 30; i++) {
    const size_t shift = random_below(8);
    check((trial){.rows = 1 + random_below(5),
                  .cols = 1 + random_below((size_t)4 << i % 13),
                  .x.shift = shift,
                  .y.shift = i % 3 ? shift : random_below(8),
                  .weight_shift = i % 2 ? shift : random_below(8)});
  }
}

TEST(long_misaligned_rows) {
  check((trial){.rows = 3, .cols = 40000, .x.shift = 3, .y.shift = 3, .weight_shift = 3});
  check((trial){.rows = 3, .cols = 40000, .y.shift = 1});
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

TEST(rows_with_padding) {
  check((trial){.rows = 3, .cols = 50257, .x.padding = 47, .y.padding = 47});
  check((trial){.rows = 3, .cols = 40001, .x.padding = 2, .y.padding = 10});
  check((trial){.rows = 3, .cols = 40000, .x.padding = 1});
  check((trial){.rows = 70, .cols = 512, .x.padding = 3, .in_place = true});
  for (int i = 0; i < 20; i++)
    check((trial){.rows = 1 + random_below(9),
                  .cols = 1 + random_below((size_t)4 << i % 10),
                  .x = {random_below(8), random_below(17)},
                  .y = {random_below(2), random_below(17)}});
}

TEST(transposes_and_strided_weights) {
  const placing turned = {1, 2, CCU_COLUMN_MAJOR};
  check((trial){.rows = 13, .cols = 70, .x = turned});
  check((trial){.rows = 13, .cols = 70, .y = turned, .weight_gap = 2});
  check((trial){.rows = 70, .cols = 13, .x = turned, .in_place = true});
  check((trial){.rows = 1, .cols = 9, .x = turned});
  check((trial){.rows = 9, .cols = 1, .y = turned});
}

/* Defines an edit that gives element i of a row that value. */
#define EDIT(name, value)                                               \
  static void name(double *row, size_t cols, ccu_dtype type) {          \
    const double most = largest_of(type), step = 2 * rounding_of(type); \
    const double least = step * (type == F16 ? 0x1p-14 : 0x1p-126);     \
    (void)most, (void)least;                                            \
    for (size_t i = 0; i < cols; i++) row[i] = value;                   \
  }
EDIT(first_is_an_outlier, i ? row[i] : 1e4)
EDIT(last_is_the_largest, i + 1 < cols ? row[i] : most)
EDIT(constant, -12345.678)
EDIT(zeros, 0)
EDIT(all_the_lowest, -most)
EDIT(all_the_largest, most)
EDIT(both_extremes, row[i] < 0 ? -most : most)
EDIT(huge, row[i] / 8 * most)
EDIT(squares_barely_overflow, sqrt(most / (double)cols) / 4 * row[i])
EDIT(squares_barely_underflow, sqrt(least) * row[i])
EDIT(tiny, row[i] * least)
EDIT(neighbors, 4096 * (1 + step * (double)(i % 2)))
EDIT(huge_neighbors, (1 - step * (double)(i % 3)) * most)
EDIT(one_differs, 1 + (i == cols / 2 ? step : 0))
EDIT(mostly_masked, i + 3 < cols ? -INFINITY : row[i])
EDIT(mostly_masked_finitely, i + 3 < cols ? -most : row[i])
/* Around the size where the exponential of 16-bit values changes its method. */
EDIT(near_a_million, ldexp(1 + (double)(i % 3) / 128, 18 + (int)(cols % 4)))

static void (*const extremes[])(double *, size_t, ccu_dtype) = {first_is_an_outlier,
                                                                last_is_the_largest,
                                                                constant,
                                                                zeros,
                                                                all_the_lowest,
                                                                all_the_largest,
                                                                both_extremes,
                                                                huge,
                                                                squares_barely_overflow,
                                                                squares_barely_underflow,
                                                                tiny,
                                                                neighbors,
                                                                huge_neighbors,
                                                                one_differs,
                                                                mostly_masked_finitely};

/* Teams within a warp, of several warps that share a block, of a block, and of a cluster. */
TEST(extreme_rows_among_usual_ones) {
  static const size_t widths[] = {2500, 9001, 35000};
  for (size_t i = 0; i < COUNT(extremes); i++) {
    for (int bare = 0; bare < 2; bare++)
      check((trial){.rows = 5,
                    .cols = 2 + random_below(60),
                    .edit = extremes[i],
                    .edit_every = 2,
                    .no_epsilon = bare,
                    .in_place = bare});
    for (size_t w = 0; w < COUNT(widths); w++)
      check((trial){.rows = 2,
                    .cols = widths[w],
                    .edit = extremes[i],
                    .edit_every = 2,
                    .no_epsilon = (i + w) % 2,
                    .in_place = i % 2,
                    .on_sm_80 = on_gpu()});
  }
}

TEST(a_cluster_meets_an_extreme_row_midway) {
  const size_t rows = 9 * (size_t)device_info.multiprocessors + 11;
  check_one(
      LAYER_NORM, F32,
      (trial){.rows = rows, .cols = 13001, .edit = neighbors, .edit_every = 7, .in_place = true});
  check_one(RMS_NORM, BF16, (trial){.rows = rows, .cols = 33000, .edit = huge, .edit_every = 11});
}

TEST(extreme_rows_with_a_residual) {
  static const size_t widths[] = {50, 3000, 70001};
  for (size_t i = 0; i < 2 * COUNT(widths); i++)
    check_one(i % 2 ? RMS_NORM : LAYER_NORM, i % 2 ? BF16 : F32,
              (trial){.rows = 5,
                      .cols = widths[i / 2],
                      .edit = huge,
                      .edit_every = 2,
                      .in_place = true,
                      .adds = true});
}

TEST(a_mean_of_many_deviations) {
  for (int i = 0; i < 7; i++) check((trial){.rows = 3, .cols = 1500, .center = 30 * pow(-3.3, i)});
  check((trial){.rows = 2, .cols = 40000, .center = 140, .on_sm_80 = true});
}

TEST(a_huge_epsilon_and_huge_weights_make_up_for_each_other) {
  ccu_slice_f32 x, weight;
  float results[2];
  assert_ok(ccu_alloc_from(stream, &weight, ((float[]){0x1p120f, 0x1p120f}), 2));
  FOR_EACH_ROUTE (CCU_ROUTE_TUNED) {
    for (operation op = LAYER_NORM; op <= RMS_NORM; op++) {
      assert_ok(ccu_alloc_from(stream, &x, ((float[]){0x1p-110f, -0x1p-110f}), 2));
      assert_ok(call(op, ccu_row_major(x, 1, 2), ccu_row_major(x, 1, 2), ccu_vector_of(weight),
                     CCU_NO_VECTOR, 0x1p100f));
      assert_ok(ccu_download(stream, results, x, 2));
      assert_near(results[1] * 0x1p40, -1, 1e-6);
    }
  }
}

TEST(softmax_of_masked_rows) {
  for (size_t cols = 300; cols < 304; cols++)
    check_one(SOFTMAX, BF16, (trial){.rows = 2, .cols = cols, .edit = near_a_million});
  for (size_t i = 0; i < COUNT(types); i++)
    check_one(SOFTMAX, types[i],
              (trial){.rows = 3, .cols = (size_t)29001 >> i, .edit = mostly_masked});
}

/* The layer norm of zeros is its bias. */
TEST(every_16_bit_value_passes_unchanged) {
  enum { COLS = 1 << 16 };
  static uint16_t bits[COLS], got[COLS];
  for (size_t i = 0; i < COLS; i++) bits[i] = (uint16_t)i;
  ccu_slice_u16 all, none, y;
  upload_array(&all, bits);
  assert_ok(ccu_alloc(stream, &none, COLS) || ccu_alloc(stream, &y, COLS));
  for (ccu_dtype type = F16; type <= BF16; type++) {
    assert_ok(ccu_layer_norm(stream, ccu_view_matrix(y.view, type, 1, COLS, 0, CCU_ROW_MAJOR),
                             ccu_view_matrix(none.view, type, 1, COLS, 0, CCU_ROW_MAJOR),
                             CCU_NO_VECTOR, ccu_view_vector(all.view, type), 1));
    download_array(got, y);
    const unsigned infinity = type == F16 ? 0x7c00 : 0x7f80;
    for (unsigned i = 0; i < COLS; i++)
      if ((i & 0x7fff) > infinity) assert_true((got[i] & 0x7fffu) > infinity);
      else assert_int_equal(got[i], i == 0x8000 ? 0 : i);
  }
}

TEST(a_nan_spoils_its_own_row_alone) {
  for (size_t form = 0; form < 6; form++) {
    const trial t = {.rows = 3, .cols = form % 2 ? 40 : 20000};
    guarded x = guarded_random(F32, t.rows * t.cols, 0, 0, 1);
    x.values[t.cols + 5] = -NAN;
    guarded_store(&x);
    FOR_EACH_ROUTE (CCU_ROUTE_TUNED) {
      guarded y = guarded_random(F32, x.count, 0, 0, 1);
      assert_ok(call((operation)(form / 2), as_matrix(&t, &y, t.y), as_matrix(&t, &x, t.x),
                     CCU_NO_VECTOR, CCU_NO_VECTOR, 0));
      guarded_fetch(&y);
      for (size_t i = 0; i < y.count; i++) assert_int_equal(!!isnan(y.values[i]), i / t.cols == 1);
      guarded_free(&y);
    }
    guarded_free(&x);
  }
}

TEST(rows_past_32_bits_of_elements) {
  if (!on_gpu() || under_sanitizer()) skip_because("it takes 8 GiB and a GPU's speed");
  enum { COLS = 1024, ROWS = (1 << 22) + 1 };
  guarded row = guarded_random(BF16, COLS, 0, 0, 8), result = guarded_make(BF16, COLS, 0);
  ccu_slice_bf16 x;
  assert_ok(ccu_alloc(stream, &x, (size_t)ROWS * COLS));
  const ccu_slice_bf16 last = ccu_subslice(x, x.len - COLS, COLS);
  assert_ok(ccu_copy(stream, last, (ccu_slice_bf16){row.view}, COLS));
  assert_ok(ccu_softmax(stream, ccu_row_major(x, ROWS, COLS), ccu_row_major(x, ROWS, COLS)));
  assert_ok(ccu_copy(stream, (ccu_slice_bf16){result.view}, last, COLS));
  guarded_fetch(&result);
  softmax(row.values, COLS);
  for (size_t i = 0; i < COLS; i++) assert_result(SOFTMAX, &result, i, row.values[i], 1, 0);
  guarded_free(&row), guarded_free(&result);
}

TEST(empty_matrices_do_nothing) {
  const ccu_slice_f32 none = {0};
  assert_ok(ccu_softmax(stream, ccu_row_major(none, 0, 5), ccu_row_major(none, 0, 5)));
  assert_ok(
      ccu_rms_norm(stream, ccu_row_major(none, 5, 0), ccu_row_major(none, 5, 0), CCU_NO_VECTOR, 0));
}

TEST(bad_calls_are_refused) {
  ccu_slice_f32 a, b;
  ccu_slice_f64 wide;
  assert_ok(ccu_alloc(stream, &a, 100));
  assert_ok(ccu_alloc(stream, &b, 90));
  assert_ok(ccu_alloc(stream, &wide, 81));
  const ccu_matrix x = ccu_row_major(a, 9, 9), y = ccu_row_major(b, 9, 9),
                   doubles = ccu_row_major(wide, 9, 9),
                   endless = ccu_row_major(a, 0, CCU_MAX_COLS + 1);
  const ccu_vector none = CCU_NO_VECTOR;
  assert_refused(ccu_softmax(stream, ccu_row_major(b, 10, 10), x), CCU_ERROR_RANGE,
                 "ccu_softmax: y is 10 x 10", "100", "90");
  assert_refused(ccu_softmax(stream, doubles, doubles), CCU_ERROR_ARGUMENT, "y holds f64",
                 "f32 or f16 or bf16");
  assert_refused(ccu_softmax(stream, y, doubles), CCU_ERROR_ARGUMENT, "x holds f64", "as y does");
  assert_refused(ccu_softmax(stream, y, ccu_row_major(a, 9, 8)), CCU_ERROR_ARGUMENT, "x is 9 x 8");
  assert_refused(ccu_softmax(stream, endless, endless), CCU_ERROR_ARGUMENT, "1073741825 columns",
                 "1073741824");
  assert_refused(ccu_softmax(stream, y, ccu_submatrix(x, 1, 0, 9, 9)), CCU_ERROR_RANGE, "x is");
  assert_refused(ccu_softmax(stream, ccu_row_major(ccu_subslice(a, 1, 99), 9, 9), x),
                 CCU_ERROR_ARGUMENT, "y and x overlap");
  assert_refused(ccu_softmax(stream, ccu_transposed(x), x), CCU_ERROR_ARGUMENT, "y and x overlap");
  assert_refused(ccu_rms_norm(stream, y, x, ccu_matrix_row(y, 0), 0), CCU_ERROR_ARGUMENT,
                 "y and weight overlap");
  assert_refused(ccu_layer_norm(stream, y, x, none, ccu_strided(a, 8, 1), 0), CCU_ERROR_ARGUMENT,
                 "bias has 8");
  assert_refused(ccu_add_rms_norm(stream, y, x, x, none, 0), CCU_ERROR_ARGUMENT,
                 "x and residual overlap");
  assert_refused(ccu_add_layer_norm(stream, x, ccu_row_major(b, 8, 9), x, none, none, 0),
                 CCU_ERROR_ARGUMENT, "residual is 8 x 9");
  assert_refused(ccu_rms_norm(stream, y, x, none, -1), CCU_ERROR_ARGUMENT, "epsilon is");
  assert_refused(ccu_rms_norm(stream, y, x, none, NAN), CCU_ERROR_ARGUMENT, "epsilon is");
  assert_refused(ccu_softmax((ccu_stream){0}, y, x), CCU_ERROR_HANDLE, "stream");
  assert_ok(ccu_free(&a));
  FOR_EACH_ROUTE (CCU_ROUTE_TUNED) assert_refused(ccu_softmax(stream, y, x), CCU_ERROR_HANDLE, "x");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      device_test(every_size_of_team),
      device_test(teams_that_are_not_whole_warps),
      device_test(tiles_of_short_rows),
      device_test(rows_that_many_blocks_share),
      device_test(a_fused_residual),
      device_test(a_cluster_takes_row_after_row),
      device_test(weights_are_copied_to_line_up_with_each_row),
      device_test(misaligned_views),
      device_test(long_misaligned_rows),
      device_test(in_place),
      device_test(weight_and_bias_are_optional),
      device_test(rows_with_padding),
      device_test(transposes_and_strided_weights),
      device_test(extreme_rows_among_usual_ones),
      device_test(a_cluster_meets_an_extreme_row_midway),
      device_test(extreme_rows_with_a_residual),
      device_test(a_mean_of_many_deviations),
      device_test(a_huge_epsilon_and_huge_weights_make_up_for_each_other),
      device_test(softmax_of_masked_rows),
      device_test(every_16_bit_value_passes_unchanged),
      device_test(a_nan_spoils_its_own_row_alone),
      device_test(rows_past_32_bits_of_elements),
      device_test(empty_matrices_do_nothing),
      device_test(bad_calls_are_refused),
  };
  return run_device_tests(tests);
}
