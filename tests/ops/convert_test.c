#include "guarded.h"

#include <ccuda/fp8.h>
#include <math.h>
#include <string.h>

typedef struct format {
  ccu_dtype type;
  size_t size;
} format;
static const format formats[] = {{CCU_DTYPE_F64, 8},  {F32, 4},           {F16, 2}, {BF16, 2},
                                 {CCU_DTYPE_E4M3, 1}, {CCU_DTYPE_E5M2, 1}};

static double decode(format f, const void *from) {
  union {
    double f64;
    float f32;
    ccu_f16 f16;
    ccu_bf16 bf16;
    ccu_e4m3 e4m3;
    ccu_e5m2 e5m2;
  } as = {0};
  memcpy(&as, from, f.size);
  switch (f.type) {
  case F32: return as.f32;
  case F16: return __half2float(as.f16);
  case BF16: return __bfloat162float(as.bf16);
  case CCU_DTYPE_E4M3: return ccu_e4m3_to_float(as.e4m3);
  case CCU_DTYPE_E5M2: return ccu_e5m2_to_float(as.e5m2);
  default: return as.f64;
  }
}

/* Each of these rounds the double itself. */
static void encode(format f, void *to, double x) {
  if (f.size == 8) *(double *)to = x;
  else if (f.size == 4) *(float *)to = (float)x;
  else if (f.type == F16) *(ccu_f16 *)to = __double2half(x);
  else if (f.type == BF16) *(ccu_bf16 *)to = __double2bfloat16(x);
  else
    *(uint8_t *)to =
        __nv_cvt_double_to_fp8(x, __NV_SATFINITE, f.type == CCU_DTYPE_E4M3 ? __NV_E4M3 : __NV_E5M2);
}

/* Where a matrix lies in its array. */
typedef struct placing {
  size_t shift, padding;
  ccu_order order;
} placing;

/* An array of random bits, on the host and on the device, and a matrix in it. */
typedef struct array {
  format format;
  ccu_slice_u8 memory;
  unsigned char *bytes;
  size_t shift;
  ccu_matrix matrix;
} array;

static unsigned char *element(const array *a, unsigned char *bytes, size_t row, size_t col) {
  const size_t stride = a->matrix.stride;
  const size_t index = a->matrix.order == CCU_ROW_MAJOR ? row * stride + col : col * stride + row;
  return bytes + (a->shift + index) * a->format.size;
}

static void store(const array *a) {
  assert_ok(ccu_upload(stream, a->memory, a->bytes, a->memory.len));
}

static array make_array(format f, size_t rows, size_t cols, placing p) {
  enum { GUARD = 64 };
  const size_t stride = (p.order == CCU_ROW_MAJOR ? cols : rows) + p.padding;
  const size_t count = stride * (p.order == CCU_ROW_MAJOR ? rows : cols) + GUARD;
  array a = {f, .shift = GUARD + p.shift};
  assert_ok(ccu_alloc_uninit(stream, &a.memory, (a.shift + count) * f.size));
  a.bytes = malloc(a.memory.len);
  assert_non_null(a.bytes);
  for (size_t i = 0; i < a.memory.len; i++) a.bytes[i] = (unsigned char)(random_bits() >> 32);
  store(&a);
  ccu_view view;
  assert_ok(ccu_view_cast(&view, f.size, f.size, a.memory.view, 1));
  a.matrix = ccu_view_matrix(ccu_view_sub(view, f.size, a.shift, count), f.type, rows, cols, stride,
                             p.order);
  return a;
}

static void free_array(array *a) {
  free(a->bytes);
  assert_ok(ccu_free(&a->memory));
}

/* Row i of y is row sources[i] of x, or row i, and the bytes around y's elements are as they were.
 */
static void assert_converted(const array *y, const array *x, const int64_t *sources) {
  unsigned char *got = malloc(y->memory.len);
  assert_non_null(got);
  assert_ok(ccu_download(stream, got, y->memory, y->memory.len));
  for (size_t row = 0; row < y->matrix.rows; row++)
    for (size_t col = 0; col < y->matrix.cols; col++) {
      const size_t source = sources ? (size_t)sources[row] : row;
      const void *from = source < x->matrix.rows ? element(x, x->bytes, source, col) : NULL;
      const double value = from ? decode(x->format, from) : NAN;
      void *result = element(y, got, row, col), *expected = element(y, y->bytes, row, col);
      if (from && y->format.type == x->format.type) memcpy(expected, from, y->format.size);
      else if (isnan(value) && isnan(decode(y->format, result)))
        memcpy(expected, result, y->format.size);
      else encode(y->format, expected, value);
      if (memcmp(result, expected, y->format.size) != 0)
        fail_msg("%a of type %d became %a of type %d, at (%zu, %zu)", value, x->format.type,
                 decode(y->format, result), y->format.type, row, col);
    }
  assert_memory_equal(got, y->bytes, y->memory.len);
  free(got);
}

static void check(const array *x, format to, placing p) {
  FOR_EACH_ROUTE (CCU_ROUTE_TUNED) {
    array y = make_array(to, x->matrix.rows, x->matrix.cols, p);
    assert_ok(ccu_convert(stream, y.matrix, x->matrix));
    assert_converted(&y, x, NULL);
    free_array(&y);
  }
}

/* A tie between two values of a narrower type, or a hair from one: what rounding twice gets wrong.
 */
static double near_a_tie(format narrow, double hair) {
  const uint64_t bits = random_bits() >> 8, next = bits + 1;
  return (decode(narrow, &bits) + decode(narrow, &next)) / 2 *
         (1 + hair * ((double)random_below(3) - 1));
}

TEST(every_pair_of_types_rounds_once) {
  enum { VALUES = 1 << 16 };
  static const double edges[] = {
      0,     -0.0,   INFINITY, -INFINITY,  NAN,      1e300,   -1e-300, 464,     465,
      61440, -65520, 65519,    0x1.ffp127, 0x1p-150, 0x1p-25, 0x1p-10, 0x1p-17, 0x1.ffffffp127};
  for (size_t from = 0; from < COUNT(formats); from++) {
    const format f = formats[from];
    array x = make_array(f, 1, f.size == 1 ? 256 : VALUES, (placing){0});
    for (size_t i = 0; i < x.matrix.cols; i++) {
      void *at = element(&x, x.bytes, 0, i);
      if (f.size <= 2) memcpy(at, &i, f.size);
      else if (i < COUNT(edges)) encode(f, at, edges[i]);
      else if (i % 6) encode(f, at, near_a_tie(formats[i % 6], f.size == 8 ? 0x1p-50 : 0x1p-23));
    }
    store(&x);
    for (size_t to = 0; to < COUNT(formats); to++) check(&x, formats[to], (placing){0});
    free_array(&x);
  }
}

static placing random_placing(bool is_plain) {
  if (is_plain) return (placing){.padding = 4 * random_below(2)};
  return (placing){random_below(4), random_below(3), random_below(4) == 0};
}

TEST(any_layout) {
  for (size_t i = 0; i < 144; i++) {
    const placing p = random_placing(i % 5 == 0);
    array x = make_array(formats[i % 6], 1 + random_below(i % 7 ? 4 : 90),
                         1 + random_below((size_t)2 << (i % 7 ? i % 13 : 5)), p);
    check(&x, formats[i / 6 % 6], random_below(2) ? p : random_placing(false));
    free_array(&x);
  }
}

static void check_lookup(const array *table, format to, const int64_t *sources, size_t count,
                         bool has_bad_token) {
  const bool is_wide = has_bad_token || random_below(2);
  ccu_slice_i64 wide;
  ccu_slice_error_flag error;
  assert_ok(ccu_alloc_from(stream, &wide, sources, count));
  ccu_slice_i32 halves;
  assert_ok(ccu_cast(&halves, wide));
  FOR_EACH_ROUTE (CCU_ROUTE_TUNED) {
    array y = make_array(to, count, table->matrix.cols, random_placing(random_below(3)));
    assert_ok(ccu_alloc(stream, &error, 1));
    assert_ok(ccu_embedding(stream, y.matrix, table->matrix,
                            is_wide ? ccu_vector_of(wide) : ccu_strided(halves, count, 2),
                            &(ccu_embedding_desc){error}));
    assert_converted(&y, table, sources);
    assert_int_equal(first_of(error).code, has_bad_token ? CCU_FLAG_OUT_OF_BOUNDS : CCU_FLAG_NONE);
    free_array(&y);
  }
}

TEST(an_embedding_copies_the_rows_of_its_tokens) {
  static const size_t widths[] = {1, 6, 64, 576, 1001, 4100};
  for (size_t i = 0; i < 18; i++) {
    array table = make_array(formats[i / 3], 11, widths[i % 6], random_placing(i % 4));
    int64_t sources[19];
    for (size_t j = 0; j < COUNT(sources); j++) sources[j] = (int64_t)random_below(11);
    check_lookup(&table, formats[i % 2 ? i / 3 : random_below(6)], sources, i + 1, false);
    free_array(&table);
  }
}

TEST(a_token_outside_the_table_gives_nan_and_sets_the_flag) {
  static const int64_t sources[] = {2, -1, 3, 0, (int64_t)1 << 32, INT64_MIN, INT32_MAX};
  for (size_t i = 0; i < COUNT(formats); i++) {
    array table = make_array(formats[3], i ? 3 : 0, 40 + i % 2, (placing){0});
    check_lookup(&table, formats[i], sources, COUNT(sources), true);
    free_array(&table);
  }
}

TEST(bad_calls_are_refused) {
  ccu_slice_f32 a, b;
  ccu_slice_i32 tokens;
  ccu_slice_error_flag error;
  assert_ok(ccu_alloc(stream, &a, 12));
  assert_ok(ccu_alloc(stream, &b, 12));
  assert_ok(ccu_alloc(stream, &tokens, 3));
  assert_ok(ccu_alloc(stream, &error, 1));
  const ccu_matrix x = ccu_row_major(a, 3, 4), y = ccu_row_major(b, 3, 4);
  assert_ok(ccu_convert(stream, ccu_row_major(b, 0, 4), ccu_row_major(a, 0, 4)));
  assert_refused(ccu_convert(stream, y, ccu_transposed(x)), CCU_ERROR_ARGUMENT, "x is 4 x 3");
  assert_refused(ccu_convert(stream, y, y), CCU_ERROR_ARGUMENT, "y and x overlap");
  assert_refused(ccu_convert(stream, y, ccu_row_major(tokens, 1, 1)), CCU_ERROR_ARGUMENT,
                 "x holds i32");
  assert_refused(ccu_embedding(stream, y, x, ccu_strided(tokens, 2, 1), NULL), CCU_ERROR_ARGUMENT,
                 "a row for each token", "tokens has 2");
  assert_refused(ccu_embedding(stream, y, x, ccu_strided(a, 3, 1), NULL), CCU_ERROR_ARGUMENT,
                 "tokens holds f32", "i32 or i64");
  const ccu_embedding_desc desc = {error};
  assert_ok(ccu_free(&error));
  assert_refused(ccu_embedding(stream, y, x, ccu_vector_of(tokens), &desc), CCU_ERROR_HANDLE,
                 "error");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      device_test(every_pair_of_types_rounds_once),
      device_test(any_layout),
      device_test(an_embedding_copies_the_rows_of_its_tokens),
      device_test(a_token_outside_the_table_gives_nan_and_sets_the_flag),
      device_test(bad_calls_are_refused),
  };
  return run_device_tests(tests);
}
