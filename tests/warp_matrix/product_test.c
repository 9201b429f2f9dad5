/* mma.sync and WMMA, on integers small enough for every sum to be exact. */
#include "one_warp.h"

#include "products.h"

CCU_DEFINE_SLICE(trial, trial);
#include "product.kernel.h"

#include <ccuda/fp8.h>
#include <string.h>

/* An element type, and the values that it is tried with. One with no exponent is an integer. */
typedef struct element {
  unsigned bits;
  int exponent_bits, least, most;
} element;

static const element f16 = {16, 5, -8, 8}, bf16 = {16, 8, -200, 200}, tf32 = {32, 8, -1000, 1000},
                     f32 = {32, 8, -9999, 9999}, f64 = {64, 11, -9999999, 9999999},
                     e4m3 = {8, 4, -8, 8}, e5m2 = {8, 5, -8, 8},
                     s32 = {32, 0, INT32_MAX - 9999, INT32_MAX}, s8 = {8, 0, -128, 127},
                     u8 = {8, 0, 0, 255}, s4 = {4, 0, -8, 7}, u4 = {4, 0, 0, 15}, b1 = {1, 0, 0, 1};

static uint64_t encode(const element *type, int64_t value) {
  const double wide = (double)value;
  uint64_t bits;
  memcpy(&bits, &wide, sizeof bits);
  if (type->bits == 64) return bits;
  if (!type->exponent_bits) return (uint64_t)value & (((uint64_t)1 << type->bits) - 1);
  const int mantissa_bits = (int)type->bits - 1 - type->exponent_bits;
  return ccu_narrow(wide, ccu_float_format_of(type->exponent_bits, mantissa_bits), CCU_ROUND_rn, 0);
}

static void put(unsigned char *array, size_t index, const element *type, int64_t value) {
  const uint64_t bits = encode(type, value);
  for (size_t i = 0, at = index * type->bits; i < type->bits; i++, at++)
    array[at / 8] = (unsigned char)((array[at / 8] & ~(1u << at % 8)) | (bits >> i & 1) << at % 8);
}

typedef struct product {
  const char *name;
  unsigned m, n, k;
  const element *types[OPERANDS];
  bool is_column_major[OPERANDS];
} product;

enum { row, col };
#define MMA(m, k, TA, TB, TC, sm) \
  {"mma m" #m "k" #k " " #TA " " #TB " " #TC, m, 8, k, {&TA, &TB, &TC, &TC}, {row}},
#define WMMA(function, LA, LB, m, n, k, T, TC, sm)                \
  {#function " " #m "x" #n "x" #k " " #T " " #TC " " #LA " " #LB, \
   m,                                                             \
   n,                                                             \
   k,                                                             \
   {&T, &T, &TC, &TC},                                            \
   {LA, LB, LA, LB}},
static const product mma_products[] = {MMA_CASES(MMA)}, wmma_products[] = {WMMA_CASES(WMMA)};

static unsigned rows_of(const product *p, int operand) { return operand == B ? p->k : p->m; }
static unsigned columns_of(const product *p, int operand) { return operand == A ? p->k : p->n; }

static int64_t values[OPERANDS][128][128];
static trial given, result;

static void choose_values(const product *p) {
  const bool is_xor = strstr(p->name, "xor");
  for (int operand = A; operand <= C; operand++) {
    const element *type = p->types[operand];
    for (unsigned i = 0; i < rows_of(p, operand); i++)
      for (unsigned j = 0; j < columns_of(p, operand); j++)
        values[operand][i][j] =
            type->least + (int64_t)random_below((size_t)(type->most - type->least) + 1);
  }
  for (unsigned i = 0; i < p->m; i++)
    for (unsigned j = 0; j < p->n; j++) {
      values[D][i][j] = values[C][i][j];
      for (unsigned k = 0; k < p->k; k++)
        values[D][i][j] +=
            is_xor ? values[A][i][k] ^ values[B][k][j] : values[A][i][k] * values[B][k][j];
    }
  memset(&given, 0x7f, sizeof given);
}

static void lay_out(const product *p, int operand) {
  const size_t stride = LINE_BYTES * 8 / p->types[operand]->bits;
  for (size_t i = 0; i < rows_of(p, operand); i++)
    for (size_t j = 0; j < columns_of(p, operand); j++)
      put(given.matrices[operand].bytes,
          p->is_column_major[operand] ? j * stride + i : i * stride + j, p->types[operand],
          values[operand][i][j]);
}

/* The fragments of mma.sync as the PTX ISA gives them. */
static void deal_out(const product *p, int operand) {
  const element *type = p->types[operand];
  const unsigned packed = operand >= C      ? 2
                          : type->bits < 32 ? 32 / type->bits
                                            : 1,
                 halves = p->m / 8;
  for (unsigned lane = 0; lane < 32; lane++) {
    share *s = &given.shares[operand][lane];
    s->count = rows_of(p, operand) * columns_of(p, operand) / 32;
    for (unsigned i = 0; i < s->count; i++) {
      const unsigned group = lane / 4, within = lane % 4 * packed + i % packed, part = i / packed;
      s->rows[i] =
          (unsigned char)(operand == B ? within + part * 4 * packed : group + part % halves * 8);
      s->columns[i] = (unsigned char)(operand == B ? group : within + part / halves * 4 * packed);
      put(s->registers, i, type, values[operand][s->rows[i]][s->columns[i]]);
    }
  }
}

static int mistakes;

/* Goes on after a mistake, so that one run names every product that has one. */
static void expect_same(const product *p, const void *actual, const void *expected, size_t bytes,
                        const char *what) {
  if (memcmp(actual, expected, bytes) == 0) return;
  print_error("%s: %s is wrong\n", p->name, what);
  mistakes++;
}

static ccu_slice_trial upload_trial(void) {
  ccu_slice_trial slice;
  assert_ok(ccu_alloc_uninit(stream, &slice, 1));
  assert_ok(ccu_upload(stream, slice, &given, 1));
  return slice;
}

static void download_trial(ccu_slice_trial slice) {
  assert_ok(ccu_download(stream, &result, slice, 1));
  assert_ok(ccu_free(&slice));
}

TEST(mma_gives_exact_products_in_the_documented_layout) {
  need_sm_90();
  mistakes = 0;
  for (int which = 0; which < (int)COUNT(mma_products); which++) {
    const product *p = &mma_products[which];
    choose_values(p);
    for (int operand = A; operand <= C; operand++) deal_out(p, operand);
    const ccu_slice_trial slice = upload_trial();
    assert_ok(run_mma_launch(stream, one_warp, which, slice));
    download_trial(slice);
    deal_out(p, D);
    expect_same(p, result.shares, given.shares, sizeof given.shares, "a fragment");
  }
  assert_int_equal(mistakes, 0);
}

/* Each element is the one that the fragment says it is. */
static void check_shares(const product *p, int operand) {
  for (int lane = 0; lane < 32; lane++) {
    const share *actual = &result.shares[operand][lane];
    share expected = *actual;
    assert_in_range(actual->count, rows_of(p, operand) * columns_of(p, operand) / 32,
                    MOST_ELEMENTS);
    for (unsigned i = 0; i < actual->count; i++)
      put(expected.registers, i, p->types[operand],
          values[operand][actual->rows[i]][actual->columns[i]]);
    expect_same(p, actual, &expected, sizeof expected,
                (const char *[]){"A", "B", "C", "D"}[operand]);
  }
}

static uint64_t add_to_digest(uint64_t digest, const void *data, size_t bytes) {
  for (size_t i = 0; i < bytes; i++)
    digest = (digest ^ ((const unsigned char *)data)[i]) * 0x100000001b3;
  return digest;
}

/* Gives a digest of every lane's registers. */
static uint64_t check_wmma(bool in_shared) {
  uint64_t digest = 0;
  mistakes = 0;
  for (int which = 0; which < (int)COUNT(wmma_products); which++) {
    const product *p = &wmma_products[which];
    choose_values(p);
    for (int operand = A; operand <= C; operand++) lay_out(p, operand);
    const ccu_slice_trial slice = upload_trial();
    assert_ok(run_wmma_launch(stream, one_warp, which, in_shared, slice));
    download_trial(slice);
    lay_out(p, D);
    expect_same(p, result.matrices, given.matrices, sizeof given.matrices, "the stored matrix");
    for (int operand = A; operand <= D; operand++) check_shares(p, operand);
    digest = add_to_digest(digest, result.shares, sizeof result.shares);
  }
  assert_int_equal(mistakes, 0);
  return digest;
}

/* PTX leaves the layout of these fragments open, so this is what an H200 gave. */
static const uint64_t hardware_digest = 0x2ca1086e5a6cf0b3;

TEST(wmma_in_global_memory_gives_exact_products_in_the_hardware_layout) {
  need_sm_90();
  assert_int_equal(check_wmma(false), hardware_digest);
}

TEST(wmma_in_shared_memory_gives_the_same) {
  need_sm_90();
  assert_int_equal(check_wmma(true), hardware_digest);
}

TEST(warps_multiply_the_tiles_of_a_larger_matrix) {
  need_sm_90();
  enum { SIZE = 48 };
  static ccu_f16 a[SIZE * SIZE], b[SIZE * SIZE];
  static float c[SIZE * SIZE];
  for (int i = 0; i < SIZE * SIZE; i++)
    a[i] = __float2half(random_float()), b[i] = __float2half(random_float());
  ccu_slice_f16 left, right;
  ccu_slice_f32 sum;
  upload_array(&left, a);
  upload_array(&right, b);
  assert_ok(ccu_alloc(stream, &sum, COUNT(c)));
  const ccu_launch launch = {.grid = {SIZE / 16}, .block = {SIZE / 16 * 32}};
  assert_ok(tiled_product_launch(stream, launch, SIZE, left, right, 3, sum));
  download_array(c, sum);
  for (int i = 0; i < SIZE * SIZE; i++) {
    double expected = 3;
    for (int k = 0; k < SIZE; k++)
      expected +=
          (double)__half2float(a[i / SIZE * SIZE + k]) * __half2float(b[k * SIZE + i % SIZE]);
    assert_near(c[i], expected, 1e-5);
  }
}

TEST(tf32_rounds_ties_away_from_zero) {
  need_sm_90();
  uint32_t bits[] = {0x3f800fff, 0x3f801000, 0xbf801000, 0x3fffffff,
                     0x00001000, 0x7f7fffff, 0xff800000, 0x7fffffff};
  const uint32_t rounded[] = {0x3f800000, 0x3f802000, 0xbf802000, 0x40000000,
                              0x00002000, 0x7f800000, 0xff800000, 0x7fffe000};
  ccu_slice_u32 slice;
  upload_array(&slice, bits);
  assert_ok(round_to_tf32_launch(stream, (ccu_launch){.grid = {1}, .block = {COUNT(bits)}}, slice));
  download_array(bits, slice);
  assert_memory_equal(bits, rounded, sizeof bits);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      device_test(mma_gives_exact_products_in_the_documented_layout),
      device_test(wmma_in_global_memory_gives_exact_products_in_the_hardware_layout),
      device_test(wmma_in_shared_memory_gives_the_same),
      device_test(warps_multiply_the_tiles_of_a_larger_matrix),
      device_test(tf32_rounds_ties_away_from_zero),
  };
  return run_device_tests(tests);
}
