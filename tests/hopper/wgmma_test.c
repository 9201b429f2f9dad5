/* Products of small integers, which every type holds and every order of summing gives exactly. */
#include "support/testing.h"

#include "wgmma.kernel.h"

#include <string.h>

enum { MAX_N = 256, LARGEST = 7 };

typedef ccu_status launcher(ccu_stream, ccu_launch, product, ccu_slice_u8, ccu_slice_u8,
                            ccu_slice_f32);

static const ccu_swizzle swizzles[] = {CCU_SWIZZLE_NONE, CCU_SWIZZLE_32, CCU_SWIZZLE_64,
                                       CCU_SWIZZLE_128};

typedef struct format {
  unsigned bytes, exponent_bits;
} format;

static const format formats[][2] = {
    [CCU_WGMMA_F16] = {{2, 5}, {2, 5}},       [CCU_WGMMA_BF16] = {{2, 8}, {2, 8}},
    [CCU_WGMMA_TF32] = {{4, 8}, {4, 8}},      [CCU_WGMMA_E4M3] = {{1, 4}, {1, 4}},
    [CCU_WGMMA_E4M3_E5M2] = {{1, 4}, {1, 5}}, [CCU_WGMMA_E5M2_E4M3] = {{1, 5}, {1, 4}},
    [CCU_WGMMA_E5M2] = {{1, 5}, {1, 5}},
};

/* tf32 gets noise in the 13 bits that it ignores. */
static uint32_t encode(int value, format format) {
  if (!value) return 0;
  const unsigned size = (unsigned)abs(value), power = 31 - (unsigned)__builtin_clz(size);
  const unsigned fraction_bits = 8 * format.bytes - 1 - format.exponent_bits,
                 bias = (1u << (format.exponent_bits - 1)) - 1;
  return (uint32_t)(value < 0) << (8 * format.bytes - 1) | (bias + power) << fraction_bits |
         (size - (1u << power)) << (fraction_bits - power) |
         (format.bytes == 4 ? (uint32_t)random_below(1 << 13) : 0);
}

static ccu_slice_u8 random_operand(int values[][PRODUCT_K_BYTES], unsigned extent,
                                   operand_form form, format format) {
  static uint8_t bytes[MAX_N * PRODUCT_K_BYTES];
  const unsigned depth = PRODUCT_K_BYTES / format.bytes;
  for (unsigned row = 0; row < extent; row++)
    for (unsigned k = 0; k < depth; k++) {
      values[row][k] = (int)random_below(2 * LARGEST + 1) - LARGEST;
      const uint32_t bits = encode(values[row][k], format);
      memcpy(bytes + (size_t)format.bytes * (form == MN_MAJOR ? k * extent + row : row * depth + k),
             &bits, format.bytes);
    }
  ccu_slice_u8 slice;
  upload_array(&slice, bytes);
  return slice;
}

static void check(launcher *launch, size_t threads, product p) {
  static int a[PRODUCT_ROWS][PRODUCT_K_BYTES], b[MAX_N][PRODUCT_K_BYTES];
  static float d[PRODUCT_ROWS * MAX_N];
  if (device_info.sm != 90) skip_because("wgmma needs sm_90a");
  ccu_slice_f32 out;
  memset(d, 0xff, sizeof d);
  upload_array(&out, d);
  const ccu_slice_u8 a_slice = random_operand(a, PRODUCT_ROWS, p.a, formats[p.type][0]);
  const ccu_slice_u8 b_slice = random_operand(b, p.n, p.b, formats[p.type][1]);
  assert_ok(
      launch(stream, (ccu_launch){.grid = {1}, .block = {threads}}, p, a_slice, b_slice, out));
  download_array(d, out);
  for (unsigned i = 0; i < PRODUCT_ROWS * p.n; i++) {
    int sum = 0;
    for (unsigned k = 0; k < PRODUCT_K_BYTES / formats[p.type][0].bytes; k++)
      sum += a[i / p.n][k] * b[i % p.n][k];
    if (d[i] != (float)sum)
      fail_msg("type %d, swizzle %d, forms %d and %d, n %u: element %u is %g, not %d", p.type,
               p.swizzle, p.a, p.b, p.n, i, d[i], sum);
  }
}

TEST(each_shape_is_exact) {
  static const unsigned shapes[] = {8,   16,  24,  32,  48,  64,  80,  96,  112,
                                    128, 144, 160, 176, 192, 208, 224, 240, 256};
  for (size_t i = 0; i < COUNT(shapes); i++)
    check(each_shape_launch, 128,
          (product){CCU_WGMMA_BF16, CCU_SWIZZLE_128, K_MAJOR, K_MAJOR, shapes[i]});
}

TEST(each_type_is_exact_in_each_swizzle_and_from_registers) {
  for (ccu_wgmma_type type = CCU_WGMMA_F16; type <= CCU_WGMMA_E5M2; type++)
    for (size_t i = 0; i < COUNT(swizzles); i++) {
      check(each_type_launch, 128, (product){type, swizzles[i], K_MAJOR, K_MAJOR, 16});
      check(each_type_launch, 128, (product){type, swizzles[i], IN_REGISTERS, K_MAJOR, 16});
    }
}

TEST(either_operand_can_be_transposed) {
  for (size_t i = 0; i < COUNT(swizzles); i++) {
    check(transposed_launch, 128, (product){CCU_WGMMA_F16, swizzles[i], MN_MAJOR, K_MAJOR, 128});
    check(transposed_launch, 128, (product){CCU_WGMMA_F16, swizzles[i], K_MAJOR, MN_MAJOR, 128});
    check(transposed_launch, 128,
          (product){CCU_WGMMA_F16, swizzles[i], IN_REGISTERS, MN_MAJOR, 128});
  }
}

TEST(warpgroups_take_roles_and_groups_complete_in_order) {
  check(specialised_launch, 256, (product){CCU_WGMMA_BF16, CCU_SWIZZLE_128, K_MAJOR, K_MAJOR, 16});
}

int main(void) {
  const struct CMUnitTest tests[] = {
      device_test(each_shape_is_exact),
      device_test(each_type_is_exact_in_each_swizzle_and_from_registers),
      device_test(either_operand_can_be_transposed),
      device_test(warpgroups_take_roles_and_groups_complete_in_order),
  };
  return run_device_tests(tests);
}
