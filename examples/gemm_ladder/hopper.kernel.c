/* The same product on sm_90a. A block makes 128 x 256 of c, and each of two warpgroups half of
 * that. The maps have boxes 64 elements wide, of 128 rows of a and of 64 rows of b. */
#include <ccuda/kernel.h>
#include <ccuda/kernel/hopper.h>

typedef __nv_bfloat16 bf16;

#if CCU_HAS_WGMMA

enum { STAGES = 4 };

typedef struct stage {
  bf16 a[2][64][64], b[4][64][64];
} stage;

extern __shared__ __align__(1024) stage stages[];
__shared__ ccu_mbarrier full[STAGES], empty[STAGES];

static void init_barriers(void) {
  if (threadIdx.x < STAGES) {
    ccu_mbarrier_init(&full[threadIdx.x], 1);
    ccu_mbarrier_init(&empty[threadIdx.x], 256);
    ccu_fence_mbarrier_init();
  }
  __syncthreads();
}

static void load(int slot, const ccu_tensor_map *a, const ccu_tensor_map *b, int k) {
  ccu_mbarrier_arrive_expect(&full[slot], sizeof(stage));
  ccu_tma_load(stages[slot].a, a, &full[slot], k, blockIdx.y * 128);
  for (int i = 0; i < 4; i++)
    ccu_tma_load(stages[slot].b[i], b, &full[slot], blockIdx.x * 256 + 64 * i, k);
}

static void multiply(ccu_wgmma_acc(256) * sums, const stage *from, int half) {
  ccu_wgmma_fence(sums);
  for (int k = 0; k < 64; k += 16)
    ccu_wgmma(sums, CCU_WGMMA_BF16, ccu_wgmma_k_major(&from->a[half][0][k], CCU_SWIZZLE_128),
              ccu_wgmma_mn_major(from->b[0][k], CCU_SWIZZLE_128, sizeof from->b[0]), true);
  ccu_wgmma_commit();
  ccu_wgmma_wait(0, sums);
}

static void store(int n, bf16 *c, const ccu_wgmma_acc(256) * sums, int half) {
  c += (blockIdx.y * 128 + half * 64) * n + blockIdx.x * 256;
#pragma unroll
  for (int i = 0; i < 128; i += 2)
    *(__nv_bfloat162 *)&c[ccu_wgmma_row(i) * n + ccu_wgmma_column(i)] =
        __floats2bfloat162_rn(sums->x[i], sums->x[i + 1]);
}

#endif

/* TMA copies whole tiles, and the tensor cores read them from shared memory: in turn, so far. */
__global__ void __launch_bounds__(256)
    warpgroup_products(int n, bf16 *c, const __grid_constant__ ccu_tensor_map a,
                       const __grid_constant__ ccu_tensor_map b) {
#if CCU_HAS_WGMMA
  const int half = ccu_warpgroup_index();
  ccu_wgmma_acc(256) sums = {};
  init_barriers();
  for (int step = 0; step < n / 64; step++) {
    if (threadIdx.x == 0) load(0, &a, &b, 64 * step);
    ccu_mbarrier_wait(&full[0], step % 2);
    multiply(&sums, &stages[0], half);
    __syncthreads();
  }
  store(n, c, &sums, half);
#else
  (void)n, (void)c, (void)a, (void)b;
#endif
}

/* A ninth warp does nothing but load, up to four stages ahead. */
__global__ void __launch_bounds__(288)
    loader_warp(int n, bf16 *c, const __grid_constant__ ccu_tensor_map a,
                const __grid_constant__ ccu_tensor_map b) {
#if CCU_HAS_WGMMA
  const int half = ccu_warpgroup_index();
  init_barriers();
  if (half < 2) {
    ccu_wgmma_acc(256) sums = {};
    for (int step = 0; step < n / 64; step++) {
      ccu_mbarrier_wait(&full[step % STAGES], step / STAGES % 2);
      multiply(&sums, &stages[step % STAGES], half);
      ccu_mbarrier_arrive(&empty[step % STAGES]);
    }
    store(n, c, &sums, half);
  } else if (ccu_elect()) {
    for (int step = 0; step < n / 64; step++) {
      ccu_mbarrier_wait(&empty[step % STAGES], (step / STAGES + 1) % 2);
      load(step % STAGES, &a, &b, 64 * step);
    }
  }
#else
  (void)n, (void)c, (void)a, (void)b;
#endif
}
