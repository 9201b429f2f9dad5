#include "cases.h"

#include <ccuda/kernel/hopper.h>

enum { STEP_BYTES = 32, STEPS = PRODUCT_K_BYTES / STEP_BYTES };

CCU_DEFINE_WGMMA(24)

__shared__ __align__(1024) uint8_t a_tiles[PRODUCT_ROWS * PRODUCT_K_BYTES],
    b_tiles[256 * PRODUCT_K_BYTES];

static unsigned tile_width(ccu_swizzle swizzle) { return swizzle ? swizzle : 16; }

/* Cuts a matrix into tiles side by side, each as TMA would leave it. */
static void place(uint8_t *tiles, const uint8_t *matrix, unsigned extent, operand_form form,
                  ccu_swizzle swizzle) {
  const unsigned width = tile_width(swizzle), bytes = extent * PRODUCT_K_BYTES;
  const unsigned row_bytes = form == MN_MAJOR ? 2 * extent : PRODUCT_K_BYTES,
                 rows = bytes / row_bytes;
  for (unsigned i = threadIdx.x; i < bytes; i += CCU_WARPGROUP_SIZE) {
    const unsigned row = i / row_bytes, along = i % row_bytes;
    tiles[ccu_swizzled((along / width * rows + row) * width + along % width, swizzle)] = matrix[i];
  }
}

static void place_both(product p, const uint8_t *a, const uint8_t *b) {
  place(a_tiles, a, PRODUCT_ROWS, p.a, p.swizzle);
  place(b_tiles, b, p.n, p.b, p.swizzle);
  ccu_fence_proxy_async();
  __syncthreads();
}

static __forceinline__ ccu_wgmma_desc k_major(const uint8_t *tiles, unsigned extent,
                                              ccu_swizzle swizzle, unsigned step) {
  const unsigned width = tile_width(swizzle), along = step * STEP_BYTES;
  const uint8_t *tile = tiles + along / width * extent * width;
  return swizzle ? ccu_wgmma_advance(ccu_wgmma_k_major(tile, swizzle), along % width)
                 : ccu_wgmma_describe(tile, extent * width, 8 * width, swizzle, false);
}

static __forceinline__ ccu_wgmma_desc mn_major(const uint8_t *tiles, ccu_swizzle swizzle,
                                               unsigned step) {
  const unsigned width = tile_width(swizzle), tile_bytes = PRODUCT_K_BYTES / 2 * width;
  const uint8_t *start = tiles + step * 16 * width;
  return swizzle ? ccu_wgmma_mn_major(start, swizzle, tile_bytes)
                 : ccu_wgmma_describe(start, 8 * width, tile_bytes, swizzle, true);
}

static ccu_wgmma_a in_registers(const uint8_t *a, unsigned step) {
  ccu_wgmma_a fragment;
  for (unsigned i = 0; i < 4; i++)
    fragment.x[i] = *(const uint32_t *)(a + ccu_wgmma_row(2 * i) * PRODUCT_K_BYTES +
                                        step * STEP_BYTES + 16 * (i / 2) + 4 * (ccu_lane() % 4));
  return fragment;
}

/* The accumulator starts as NaN, which the first step must replace. */
#define MULTIPLY(n, type, a_operand, b_operand)                         \
  do {                                                                  \
    ccu_wgmma_acc(n) acc;                                               \
    memset(&acc, 0xff, sizeof acc);                                     \
    _Pragma("nounroll") for (unsigned step = 0; step < STEPS; step++) { \
      const auto first = a_operand;                                     \
      ccu_wgmma_fence(&acc);                                            \
      ccu_wgmma(&acc, type, first, b_operand, step > 0);                \
      ccu_wgmma_commit();                                               \
      ccu_wgmma_wait(0, &acc);                                          \
    }                                                                   \
    const auto result = acc;                                            \
    store(d, result.x, n);                                              \
  } while (0)

static __noinline__ void store(float *d, const float *x, unsigned n) {
  for (unsigned i = 0; i < n / 2; i++) d[ccu_wgmma_row(i) * n + ccu_wgmma_column(i)] = x[i];
}

#define SHARED_A k_major(a_tiles, PRODUCT_ROWS, p.swizzle, step)
#define SHARED_B k_major(b_tiles, p.n, p.swizzle, step)

__global__ void __launch_bounds__(128)
    each_shape(const product p, const uint8_t *a, const uint8_t *b, float *d) {
  place_both(p, a, b);
#define SHAPE(columns) \
  if (p.n == columns) MULTIPLY(columns, CCU_WGMMA_BF16, SHARED_A, SHARED_B);
  CCU_WGMMA_SHAPES(SHAPE)
  SHAPE(24)
}

__global__ void __launch_bounds__(128)
    each_type(const product p, const uint8_t *a, const uint8_t *b, float *d) {
  place_both(p, a, b);
#pragma unroll
  for (ccu_wgmma_type type = CCU_WGMMA_F16; type <= CCU_WGMMA_E5M2; type++) {
    if (type == p.type && p.a == IN_REGISTERS) MULTIPLY(16, type, in_registers(a, step), SHARED_B);
    if (type == p.type && p.a == K_MAJOR) MULTIPLY(16, type, SHARED_A, SHARED_B);
  }
}

__global__ void __launch_bounds__(128)
    transposed(const product p, const uint8_t *a, const uint8_t *b, float *d) {
  place_both(p, a, b);
  if (p.a == MN_MAJOR) MULTIPLY(128, CCU_WGMMA_F16, mn_major(a_tiles, p.swizzle, step), SHARED_B);
  else if (p.a == K_MAJOR)
    MULTIPLY(128, CCU_WGMMA_F16, SHARED_A, mn_major(b_tiles, p.swizzle, step));
  else MULTIPLY(128, CCU_WGMMA_F16, in_registers(a, step), mn_major(b_tiles, p.swizzle, step));
}

/* One warpgroup fills the tiles and gives up registers. The other has two groups of products in
 * flight, each for half of k. */
__global__ void __launch_bounds__(256, 2)
    specialised(const product p, const uint8_t *a, const uint8_t *b, float *d) {
  if (ccu_warpgroup_index() == 0) {
    ccu_setmaxnreg_dec(56);
    place(a_tiles, a, PRODUCT_ROWS, K_MAJOR, p.swizzle);
    place(b_tiles, b, p.n, K_MAJOR, p.swizzle);
    ccu_fence_proxy_async();
    ccu_barrier_arrive(1, 256);
  } else {
    ccu_setmaxnreg_inc(200);
    ccu_wgmma_acc(16) halves[2] = {};
    ccu_barrier_sync(1, 256);
    ccu_wgmma_pin(&halves[1]);
    ccu_wgmma_fence(&halves[0]);
#pragma unroll
    for (unsigned step = 0; step < STEPS; step++) {
      ccu_wgmma(&halves[step / 2], CCU_WGMMA_BF16, SHARED_A, SHARED_B, true);
      if (step % 2) ccu_wgmma_commit();
    }
    ccu_wgmma_wait(1, &halves[0]);
    const ccu_wgmma_acc(16) first = halves[0];
    ccu_wgmma_wait(0, &halves[1]);
    for (unsigned i = 0; i < 8; i++)
      d[ccu_wgmma_row(i) * 16 + ccu_wgmma_column(i)] = first.x[i] + halves[1].x[i];
  }
}
