/* Products of few rows, plain and quantised, and the quantised format. */
#include "guarded.h"

#include <ccuda/half.h>
#include <math.h>
#include <string.h>

enum { PLAIN = 16 };

typedef struct trial {
  size_t m, n, k;
  unsigned bits, group;
  bool is_f16, gives_f32, has_bias, has_residual, gated, normed;
  bool is_awkward;     /* a and c are column-major, and nothing but b is aligned */
  double size, b_size; /* of a's elements, and a factor of b's; 0 for 1 */
} trial;

static ccu_dtype type_of(const trial *t) { return t->is_f16 ? F16 : BF16; }

static ccu_matrix view_of(const guarded *array, size_t rows, size_t cols, bool by_columns) {
  return ccu_view_matrix(array->view, array->type, rows, cols, 0,
                         by_columns ? CCU_COLUMN_MAJOR : CCU_ROW_MAJOR);
}

static ccu_quantized quantized(ccu_matrix from, unsigned bits, unsigned group) {
  ccu_quantized q = {
      .dtype = from.dtype, .rows = from.rows, .cols = from.cols, .bits = bits, .group = group};
  assert_ok(ccu_alloc_uninit(stream, &q.data, ccu_quantized_bytes(q)));
  assert_ok(ccu_quantize(stream, q, from));
  return q;
}

typedef struct inputs {
  guarded a, b, bias, norm_weight, residual;
} inputs;

/* A sum, and how far roundings may move it. */
typedef struct estimate {
  double value, error;
} estimate;

static estimate expected_sum(const trial *t, const inputs *x, size_t row, size_t column) {
  double squares = 0, sum = 0, spread = 0;
  for (size_t i = 0; i < t->k; i++) {
    const double a = x->a.values[t->is_awkward ? i * t->m + row : row * t->k + i];
    const double term =
        a * (t->normed ? x->norm_weight.values[i] : 1) * x->b.values[column * t->k + i];
    squares += a * a, sum += term, spread += term * term;
  }
  const double factor = !t->normed ? 0.5 : squares == 0 ? 0 : 0.5 / sqrt(squares / (double)t->k);
  const double rounding = t->normed || t->bits != PLAIN ? 4 * rounding_of(type_of(t)) : 1e-4;
  return (estimate){factor * sum + (t->has_bias ? x->bias.values[column] : 0),
                    factor * rounding * sqrt(spread) + 1e-6};
}

static void check_element(const trial *t, const inputs *x, const guarded *c, size_t row,
                          size_t column) {
  const size_t index = t->is_awkward ? column * t->m + row : row * t->n + column;
  estimate e = expected_sum(t, x, row, column);
  if (t->gated) {
    const estimate other = expected_sum(t, x, row, t->n + column);
    const double gate = e.value / (1 + exp(-e.value));
    e = (estimate){gate * other.value,
                   1.2 * e.error * (fabs(other.value) + other.error) + fabs(gate) * other.error};
  }
  if (t->has_residual) e.value += x->residual.values[index];
  assert_element(c, index, e.value, e.error + 2 * rounding_of(c->type) * fabs(e.value) + 1e-6);
}

static void check(trial t) {
  const ccu_dtype type = type_of(&t), c_type = t.gives_f32 ? F32 : type;
  const size_t columns = t.n << t.gated, shift = t.is_awkward;
  const double b_size = t.b_size != 0 ? t.b_size : 1;
  inputs x = {guarded_random(type, t.m * t.k, shift, 0, t.size != 0 ? t.size : 1),
              guarded_random(type, t.k * columns, 0, 0.02 * b_size, 0.25 * b_size),
              guarded_random(type, columns, shift, 0, 1), guarded_random(type, t.k, shift, 1, 0.5),
              guarded_random(c_type, t.m * t.n, 0, 0, 1)};
  const ccu_matrix a = view_of(&x.a, t.m, t.k, t.is_awkward), b = view_of(&x.b, t.k, columns, true);
  const ccu_vector bias = t.has_bias ? as_vector(&x.bias, columns, 1) : CCU_NO_VECTOR;
  ccu_quantized q = {0};
  if (t.bits != PLAIN) {
    q = quantized(b, t.bits, t.group);
    assert_ok(ccu_dequantize(stream, b, q));
    guarded_fetch(&x.b);
  }
  FOR_EACH_ROUTE (CCU_ROUTE_TUNED) {
    guarded result = guarded_make(c_type, t.m * t.n, shift);
    const ccu_matrix c = view_of(&result, t.m, t.n, t.is_awkward);
    if (t.has_residual)
      assert_ok(
          ccu_view_copy(stream, result.view, x.residual.view, t.gives_f32 ? 4 : 2, t.m * t.n));
    const ccu_gemm_desc desc = {.activation = t.gated ? CCU_MATMUL_SILU : CCU_MATMUL_IDENTITY,
                                .scale = 0.5f,
                                .residual = t.has_residual ? c : CCU_NO_MATRIX,
                                .gated = t.gated,
                                .norm_weight =
                                    t.normed ? as_vector(&x.norm_weight, t.k, 1) : CCU_NO_VECTOR};
    assert_ok(t.bits == PLAIN ? ccu_gemm(stream, c, a, b, bias, &desc)
                              : ccu_gemm_quantized(stream, c, a, q, bias, &desc));
    guarded_fetch(&result);
    assert_int_equal(guarded_written(&result), t.m * t.n);
    /* Of a large product, a prime's multiples meet every row, and every place in a tile. */
    for (size_t i = 0; i < t.m * t.n; i += t.m * t.n * t.k > 1 << 25 ? 37 : 1)
      check_element(&t, &x, &result, i % t.m, i / t.m);
    guarded_free(&result);
  }
  assert_ok(ccu_free(&q.data));
  guarded *arrays[] = {&x.a, &x.b, &x.bias, &x.norm_weight, &x.residual};
  for (size_t i = 0; i < COUNT(arrays); i++) guarded_free(arrays[i]);
}

static const unsigned all_bits[] = {PLAIN, 8, 4};

static trial random_trial(unsigned bits, size_t most_n, size_t most_k) {
  const uint64_t flags = random_bits() >> 20;
  trial t = {.m = 1 + random_below(flags & 128 ? 16 : 3),
             .n = 1 + random_below(most_n),
             .bits = bits,
             .group = bits == PLAIN ? 8 : 32u << random_below(3),
             .is_f16 = flags & 1,
             .gives_f32 = flags & 2,
             .has_bias = flags & 4,
             .has_residual = flags & 8,
             .gated = flags & 16,
             .normed = flags & 32,
             .is_awkward = flags & 64 && flags & 256};
  t.k = t.group * (1 + random_below(most_k / t.group));
  if (t.gated && bits != PLAIN) t.n = (t.n + 7) / 8 * 8;
  return t;
}

TEST(random_products) {
  for (size_t i = 0; i < (on_gpu() ? 150 : 36); i++)
    check(random_trial(all_bits[i % 3], on_gpu() && i % 2 ? 2500 : 90, 900));
}

/* On the CPU's few multiprocessors, these have many rounds, or several parts. */
TEST(wide_and_deep_products) {
  for (size_t i = 0; i < COUNT(all_bits); i++) {
    const size_t wide = on_gpu() ? 130000 : 2100;
    check((trial){16, wide + 3, 32, all_bits[i], 32, .has_residual = true});
    check((trial){15, 16, 9088, all_bits[i], 128, .gated = true, .has_bias = true, .normed = true});
  }
}

TEST(shapes_of_language_models) {
  need_gpu("the shapes are too large to emulate");
  for (size_t i = 0; i < COUNT(all_bits); i++) {
    check((trial){1, 3072, 2048, all_bits[i], 128, .normed = true});
    check((trial){1, 1536, 576, all_bits[i], 64, .normed = true, .gated = true});
    check((trial){12, 1024, 14336, all_bits[i], 128, .has_residual = true});
  }
}

TEST(more_rows_of_quantized_weights) {
  check((trial){35, 24, 160, 4, 32, .gated = true, .has_residual = true, .normed = true});
  check((trial){70, 21, 64, 8, 64, .is_f16 = true, .has_bias = true, .has_residual = true});
  check((trial){3, 9, 0, 4, 32, .has_bias = true});
}

TEST(the_norm_takes_rows_of_any_size) {
  const double sizes[] = {1e38, 1e-25, 1e-39, 1e-60 /* which is 0 */};
  for (size_t i = 0; i < COUNT(sizes); i++)
    check((trial){2, 8, 72, PLAIN, .normed = true, .size = sizes[i]});
}

TEST(quantized_weights_may_have_any_size) {
  check((trial){1, 9, 288, 4, 32, .size = 1e-30, .b_size = 1e30});
  check((trial){9, 8, 192, 8, 64, .gated = true, .size = 1e-6, .b_size = 1e6});
  check((trial){3, 9, 128, 4, 128, .size = 1e30, .b_size = 1e-30});
  check((trial){2, 9, 64, 4, 32, .is_f16 = true, .size = 1e-4, .b_size = 2e5});
  check((trial){16, 5, 8192, 4, 128, .size = 1e-9, .b_size = 1e9});
}

static double widened(ccu_dtype type, const uint8_t *bytes) {
  const unsigned short bits = (unsigned short)(bytes[0] | bytes[1] << 8);
  return type == F16 ? __half2float(__ushort_as_half(bits))
                     : __bfloat162float(__ushort_as_bfloat16(bits));
}

/* An element and its scale, as docs/reference/quantized.md finds them. */
static estimate decode(const ccu_quantized *q, const uint8_t *bytes, size_t row, size_t column) {
  const size_t depth = 512 / q->bits, pieces = (q->rows + depth - 1) / depth,
               strip_bytes = (512 * pieces + 32 * (q->rows / q->group) + 127) / 128 * 128;
  assert_int_equal(ccu_quantized_bytes(*q), (q->cols + 7) / 8 * strip_bytes);
  const uint8_t *strip = bytes + column / 8 * strip_bytes,
                *codes = strip + row / depth * 512 + column % 8 * 64,
                *pair = strip + 512 * pieces + row / q->group * 32 + column % 8 * 4;
  const size_t i = row % depth, nibble = i / 8 * 8 + i % 2 * 4 + i % 8 / 2;
  const int code = q->bits == 8 ? codes[i] : codes[nibble / 2] >> nibble % 2 * 4 & 15;
  return (estimate){code * widened(q->dtype, pair) + widened(q->dtype, pair + 2),
                    widened(q->dtype, pair)};
}

static void check_format(ccu_dtype type, unsigned bits, unsigned group, double radius) {
  enum { N = 11 };
  const size_t k = (size_t)3 * group;
  guarded b = guarded_random(type, k * N, 1, radius / 4, radius * 3 / 4),
          back = guarded_make(type, k * N, group == 64);
  b.values[0] = radius, b.values[N] = -radius;
  guarded_store(&b);
  ccu_quantized q = quantized(view_of(&b, k, N, false), bits, group);
  uint8_t *bytes = malloc(q.data.len);
  assert_non_null(bytes);
  assert_ok(ccu_download(stream, bytes, q.data, q.data.len));
  assert_ok(ccu_dequantize(stream, view_of(&back, k, N, true), q));
  guarded_fetch(&back);
  const double rounding = rounding_of(type), tiny = type == F16 ? 0x1p-24 : 0x1p-133;
  for (size_t i = 0; i < k * N; i++) {
    const estimate e = decode(&q, bytes, i / N, i % N);
    assert_true(e.error <= 2 * radius / ((1 << bits) - 1) * (1 + 4 * rounding) + tiny);
    assert_element(&b, i, e.value, e.error * (radius == largest_of(type) ? 1 : 0.51) + tiny);
    assert_element(&back, i % N * k + i / N, e.value, rounding * fabs(e.value) + tiny);
  }
  free(bytes);
  assert_ok(ccu_free(&q.data));
  guarded_free(&b), guarded_free(&back);
}

TEST(the_format_is_as_documented) {
  for (unsigned i = 0; i < 12; i++) {
    const ccu_dtype type = i % 2 ? F16 : BF16;
    const double radii[] = {1, largest_of(type), type == F16 ? 0x1p-20 : 0x1p-129};
    for (size_t j = 0; j < COUNT(radii); j++)
      check_format(type, i / 2 % 2 ? 8 : 4, 32u << i / 4, radii[j]);
  }
}

TEST(constant_groups_stay_and_infinite_ones_become_nan) {
  guarded b = guarded_random(BF16, 96, 0, -3, 0);
  b.values[40] = INFINITY, b.values[70] = NAN;
  guarded_store(&b);
  ccu_quantized q = quantized(view_of(&b, 96, 1, true), 4, 32);
  assert_ok(ccu_dequantize(stream, view_of(&b, 96, 1, true), q));
  guarded_fetch(&b);
  for (size_t i = 0; i < 32; i++) assert_element(&b, i, -3, 0);
  assert_int_equal(guarded_written(&b), 32);
  assert_ok(ccu_free(&q.data));
  guarded_free(&b);
}

TEST(parts_give_the_same_bytes) {
  guarded array = guarded_random(F16, (size_t)32 * 21, 0, 0, 1);
  const ccu_matrix b = view_of(&array, 32, 21, true);
  const ccu_quantized q = quantized(b, 4, 32);
  uint8_t whole[3 * 640], in_parts[sizeof whole];
  download_array(whole, q.data);
  memset(in_parts, 0xff, sizeof in_parts);
  assert_ok(ccu_upload(stream, q.data, in_parts, sizeof in_parts));
  assert_ok(ccu_quantize(stream, ccu_quantized_columns(q, 8, 13), ccu_submatrix(b, 0, 8, 32, 13)));
  assert_ok(ccu_quantize(stream, ccu_quantized_columns(q, 0, 8), ccu_submatrix(b, 0, 0, 32, 8)));
  download_array(in_parts, q.data);
  assert_memory_equal(whole, in_parts, sizeof whole);
  guarded_free(&array);
}

#define CHANGED(value, member, to)     \
  __extension__({                      \
    __typeof__(value) changed = value; \
    changed.member = to;               \
    changed;                           \
  })

TEST(bad_calls_are_refused) {
  guarded weights = guarded_random(BF16, (size_t)64 * 12, 0, 0, 1),
          rows = guarded_make(BF16, 64, 0);
  const ccu_matrix b = view_of(&weights, 64, 12, true), a = view_of(&rows, 1, 64, false),
                   c = view_of(&weights, 1, 12, false);
  ccu_quantized q = quantized(b, 8, 64);
  const ccu_status wrong = CCU_ERROR_ARGUMENT;
  assert_int_equal(ccu_quantized_bytes(CHANGED(q, bits, 3)), 0);
  assert_refused(ccu_quantize(stream, CHANGED(q, bits, 3), b), wrong, "3 bits", "4 or 8");
  assert_refused(ccu_quantize(stream, CHANGED(q, group, 0), b), wrong, "32, 64 or 128");
  assert_refused(ccu_quantize(stream, CHANGED(q, group, 128), b), wrong, "must divide its rows");
  assert_refused(ccu_quantize(stream, CHANGED(q, rows, 1 << 21), b), wrong, "at most 2^20");
  assert_refused(ccu_quantize(stream, CHANGED(q, dtype, F16), b), wrong, "the type of from");
  assert_refused(ccu_quantize(stream, CHANGED(q, cols, 17), b), CCU_ERROR_RANGE,
                 "needs 1920 bytes");
  assert_refused(ccu_dequantize(stream, b, CHANGED(q, cols, 11)), wrong, "64 x 12", "64 x 11");
  assert_refused(ccu_dequantize(stream, b, ccu_quantized_columns(q, 4, 8)), CCU_ERROR_RANGE,
                 "multiple of 8");
  assert_refused(ccu_dequantize(stream, b, CHANGED(q, data, weights.whole)), wrong, "overlap");
  assert_refused(ccu_dequantize(stream, b, CHANGED(q, data, ccu_subslice(rows.whole, 4, 1000))),
                 CCU_ERROR_RANGE, "its slice has 1000");
  assert_refused(ccu_gemm_quantized(stream, c, a,
                                    CHANGED(q, data, ccu_subslice(weights.whole, 1028, 1280)),
                                    CCU_NO_VECTOR, NULL),
                 wrong, "multiple of 16 bytes");
  assert_refused(ccu_gemm_quantized(stream, c, a, CHANGED(q, cols, 8), CCU_NO_VECTOR, NULL), wrong,
                 "ccu_gemm_quantized", "b is 64 x 8");
  assert_refused(ccu_gemm_quantized(stream, c, ccu_batched(a, 1, 0), q, CCU_NO_VECTOR, NULL), wrong,
                 "a is a batch");
  assert_refused(ccu_gemm_quantized(stream, ccu_submatrix(c, 0, 0, 1, 6), a, q, CCU_NO_VECTOR,
                                    &(ccu_gemm_desc){.gated = true}),
                 wrong, "with a gate it needs a multiple of 8");
  guarded_free(&weights), guarded_free(&rows);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      device_test(random_products),
      device_test(wide_and_deep_products),
      device_test(shapes_of_language_models),
      device_test(more_rows_of_quantized_weights),
      device_test(the_norm_takes_rows_of_any_size),
      device_test(quantized_weights_may_have_any_size),
      device_test(the_format_is_as_documented),
      device_test(constant_groups_stay_and_infinite_ones_become_nan),
      device_test(parts_give_the_same_bytes),
      device_test(bad_calls_are_refused),
  };
  return run_device_tests(tests);
}
