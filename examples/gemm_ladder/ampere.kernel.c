/* c = a b for square bf16 matrices, on any GPU from sm_80 on. Each kernel removes the limit that
 * the one before it ran into. */
#include <ccuda/kernel.h>
#include <ccuda/kernel/cp_async.h>
#include <ccuda/kernel/wmma.h>

typedef __nv_bfloat16 bf16;

/* A thread for each element, which reads two values from memory for each multiplication. */
__global__ void naive(int n, bf16 *c, const bf16 *a, const bf16 *b) {
  const int row = blockIdx.y * 16 + threadIdx.y, column = blockIdx.x * 16 + threadIdx.x;
  float sum = 0;
  for (int k = 0; k < n; k++)
    sum += __bfloat162float(a[row * n + k]) * __bfloat162float(b[k * n + column]);
  c[row * n + column] = __float2bfloat16(sum);
}

/* The block reads each value once, into shared memory. */
__global__ void shared_tiles(int n, bf16 *c, const bf16 *a, const bf16 *b) {
  __shared__ float a_tile[16][16], b_tile[16][16];
  const int x = threadIdx.x, y = threadIdx.y, row = blockIdx.y * 16 + y,
            column = blockIdx.x * 16 + x;
  float sum = 0;
  for (int first = 0; first < n; first += 16) {
    a_tile[y][x] = __bfloat162float(a[row * n + first + x]);
    b_tile[y][x] = __bfloat162float(b[(first + y) * n + column]);
    __syncthreads();
    for (int k = 0; k < 16; k++) sum += a_tile[y][k] * b_tile[k][x];
    __syncthreads();
  }
  c[row * n + column] = __float2bfloat16(sum);
}

/* A thread keeps 8 x 8 sums in registers, so 16 values from shared memory serve 64 of them. */
__global__ void __launch_bounds__(256, 2)
    register_tiles(int n, bf16 *c, const bf16 *a, const bf16 *b) {
  __shared__ float a_tile[128][16], b_tile[16][128];
  const int x = threadIdx.x, y = threadIdx.y, row = blockIdx.y * 128 + y,
            column = blockIdx.x * 128 + x;
  float sums[8][8] = {};
  for (int first = 0; first < n; first += 16) {
    for (int i = 0; i < 128; i += 16) {
      a_tile[y + i][x] = __bfloat162float(a[(row + i) * n + first + x]);
      b_tile[y][x + i] = __bfloat162float(b[(first + y) * n + column + i]);
    }
    __syncthreads();
#pragma unroll 2
    for (int k = 0; k < 16; k++)
      for (int i = 0; i < 8; i++)
        for (int j = 0; j < 8; j++) sums[i][j] += a_tile[y + 16 * i][k] * b_tile[k][x + 16 * j];
    __syncthreads();
  }
#pragma unroll
  for (int i = 0; i < 64; i++)
    c[(row + i / 8 * 16) * n + column + i % 8 * 16] = __float2bfloat16(sums[i / 8][i % 8]);
}

/* The padding puts successive rows in different banks. */
typedef struct __align__(32) stage {
  bf16 a[128][32 + 8], b[32][128 + 8];
} stage;

static void start_copies(stage *to, int n, const bf16 *a, const bf16 *b, int k) {
  for (int piece = 0; piece < 2; piece++) {
    const int i = 8 * (256 * piece + ccu_thread_rank());
    ccu_cp_async_cg_16(&to->a[i / 32][i % 32], a + (blockIdx.y * 128 + i / 32) * n + k + i % 32);
    ccu_cp_async_cg_16(&to->b[i / 128][i % 128],
                       b + (k + i / 128) * n + blockIdx.x * 128 + i % 128);
  }
}

/* Each warp gives 32 x 64 sums to the tensor cores, while the next stage is being copied. */
__global__ void __launch_bounds__(256, 2)
    warp_products(int n, bf16 *c, const bf16 *a, const bf16 *b) {
  __shared__ stage stages[2];
  __shared__ __align__(32) float results[8][16][16];
  const int warp = ccu_thread_rank() / warpSize, y = warp / 2 * 32, x = warp % 2 * 64;
  ccu_wmma_c_16x16x16_f32 sums[8] = {};
  start_copies(&stages[0], n, a, b, 0);
  for (int step = 0; step < n / 32; step++) {
    ccu_cp_async_wait_all();
    __syncthreads();
    if (step + 1 < n / 32) start_copies(&stages[(step + 1) % 2], n, a, b, 32 * (step + 1));
    const stage *now = &stages[step % 2];
    for (int k = 0; k < 32; k += 16) {
      ccu_wmma_a_16x16x16_bf16_row left[2];
      ccu_wmma_b_16x16x16_bf16_row right[4];
      for (int i = 0; i < 2; i++) ccu_wmma_load(&left[i], &now->a[y + 16 * i][k], 32 + 8);
      for (int j = 0; j < 4; j++) ccu_wmma_load(&right[j], &now->b[k][x + 16 * j], 128 + 8);
      for (int i = 0; i < 8; i++) sums[i] = ccu_wmma(left[i / 4], right[i % 4], sums[i]);
    }
  }
  c += (blockIdx.y * 128 + y) * n + blockIdx.x * 128 + x;
#pragma unroll
  for (int i = 0; i < 8; i++) {
    ccu_wmma_store(results[warp][0], sums[i], 16, CCU_WMMA_ROW_MAJOR);
    __syncwarp();
    for (int row = ccu_lane() / 16, column = ccu_lane() % 16; row < 16; row += 2)
      c[(i / 4 * 16 + row) * n + i % 4 * 16 + column] =
          __float2bfloat16(results[warp][row][column]);
    __syncwarp();
  }
}
