/* In each kernel a block is one warp, which computes one tile of c = a b. */
#include <ccuda/kernel/mma.h>
#include <ccuda/kernel/wmma.h>

#include "shape.h"

/* WMMA loads and stores whole tiles. The fragments' types choose the instruction, so one body
 * serves all of the elements. */
#define WMMA_PRODUCT(shape, depth, input, output)            \
  const int row = blockIdx.y * 16, column = blockIdx.x * 16; \
  ccu_wmma_a_##shape##_##input##_row left;                   \
  ccu_wmma_b_##shape##_##input##_row right;                  \
  ccu_wmma_c_##shape##_##output sum;                         \
  ccu_wmma_fill(&sum, 0);                                    \
  for (int k = 0; k < K; k += depth) {                       \
    ccu_wmma_load(&left, a + row * K + k, K);                \
    ccu_wmma_load(&right, b + k * N + column, N);            \
    sum = ccu_wmma(left, right, sum);                        \
  }                                                          \
  ccu_wmma_store(c + row * N + column, sum, N, CCU_WMMA_ROW_MAJOR)

__global__ void wmma_f16(const __half *a, const __half *b, float *c) {
  WMMA_PRODUCT(16x16x16, 16, f16, f32);
}

__global__ void wmma_bf16(const __nv_bfloat16 *a, const __nv_bfloat16 *b, float *c) {
  WMMA_PRODUCT(16x16x16, 16, bf16, f32);
}

/* The lowest 13 bits of each float are ignored. */
__global__ void wmma_tf32(const float *a, const float *b, float *c) {
  WMMA_PRODUCT(16x16x8, 8, tf32, f32);
}

__global__ void wmma_int8(const int8_t *a, const int8_t *b, int *c) {
  WMMA_PRODUCT(16x16x16, 16, s8, s32);
}

/* With mma.sync each lane fills its own part of a fragment, here converting as it goes. The tiles
 * of c are 16 x 8. */
#define EACH(i, fragment) for (unsigned i = 0; i < sizeof fragment.x / sizeof *fragment.x; i++)
#define AT(tile, stride, fragment, i) \
  (tile)[ccu_fragment_row(fragment, i) * stride + ccu_fragment_column(fragment, i)]

__global__ void mma_f16(const float *a, const float *b, float *c) {
  const int row = blockIdx.y * 16, column = blockIdx.x * 8;
  ccu_mma_a16x16_f16 left = {};
  ccu_mma_b16x8_f16 right = {};
  ccu_mma_c16x8_f32 sum = {};
  for (int k = 0; k < K; k += 16) {
    EACH(i, left) left.x[i] = __float2half(AT(a + row * K + k, K, left, i));
    EACH(i, right) right.x[i] = __float2half(AT(b + k * N + column, N, right, i));
    sum = ccu_mma(left, right, sum);
  }
  EACH(i, sum) AT(c + row * N + column, N, sum, i) = sum.x[i];
}

/* Every target must have the same kernels, so below sm_89 this one is empty. */
__global__ void mma_fp8([[maybe_unused]] const float *a, [[maybe_unused]] const float *b,
                        [[maybe_unused]] float *c) {
#if CCU_HAS_FP8_MMA
  const int row = blockIdx.y * 16, column = blockIdx.x * 8;
  ccu_mma_a16x32_e4m3 left = {};
  ccu_mma_b32x8_e4m3 right = {};
  ccu_mma_c16x8_f32 sum = {};
  for (int k = 0; k < K; k += 32) {
    EACH(i, left) left.x[i] = ccu_float_to_e4m3(AT(a + row * K + k, K, left, i));
    EACH(i, right) right.x[i] = ccu_float_to_e4m3(AT(b + k * N + column, N, right, i));
    sum = ccu_mma(left, right, sum);
  }
  EACH(i, sum) AT(c + row * N + column, N, sum, i) = sum.x[i];
#endif
}
