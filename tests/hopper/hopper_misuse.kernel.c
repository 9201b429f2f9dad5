#include "cases.h"

#include <ccuda/kernel/hopper.h>

extern __shared__ __align__(1024) uint8_t tile[];
__shared__ ccu_mbarrier full;

static void set_up(void) {
  if (threadIdx.x == 0) ccu_mbarrier_init(&full, 1);
  ccu_cluster_sync();
}

static void copy_wrongly(mistake mistake, const ccu_tensor_map *map, uint8_t *out) {
  ccu_mbarrier_arrive_expect(&full, mistake == EXPECTS_TOO_MUCH     ? 272
                                    : mistake == EXPECTS_TOO_LITTLE ? 240
                                                                    : 256);
  if (mistake == WRONG_RANK) ccu_tma_load(tile, map, &full, 0, 0);
  if (mistake == STORES_TO_READ_ONLY) ccu_tma_store(map, tile, 0);
  if (mistake == ENDS_DURING_A_STORE) ccu_bulk_store(out, tile, 16);
  const unsigned at = mistake == MISALIGNED_TILE     ? 16
                      : mistake == TILE_PAST_THE_END ? TILE_BYTES - 128
                                                     : 0;
  ccu_tma_load(tile + at, map, &full, mistake == MISALIGNED_CORNER);
}

static void multiply_wrongly(mistake mistake) {
  ccu_wgmma_acc(8) d;
  const ccu_wgmma_desc a = ccu_wgmma_k_major(tile, CCU_SWIZZLE_128);
  if (mistake == TRANSPOSES_FP8)
    ccu_wgmma(&d, CCU_WGMMA_E4M3, a, ccu_wgmma_mn_major(tile, CCU_SWIZZLE_128, 0), false);
  else if (mistake != HALF_A_WARPGROUP || threadIdx.x < 64)
    ccu_wgmma(&d, CCU_WGMMA_F16, ccu_wgmma_advance(a, mistake == PRODUCT_PAST_THE_END ? 1024 : 0),
              a, false);
  ccu_wgmma_commit();
  ccu_wgmma_wait(0, &d);
}

__global__ void __cluster_dims__(2) make(mistake mistake, const ccu_tensor_map map, uint8_t *out) {
  const unsigned rank = __clusterRelativeBlockRank();
  set_up();
  if (mistake <= ENDS_DURING_A_STORE) {
    if (threadIdx.x == 0) copy_wrongly(mistake, &map, out);
    ccu_mbarrier_wait(&full, 0);
  }
  if (mistake == NO_SUCH_BLOCK) *ccu_cluster_map(tile, 2) = 0;
  if (mistake == BLOCK_HAS_ENDED && rank == 1) ccu_mbarrier_arrive_at(&full, 0);
  if (mistake == SKIPS_THE_CLUSTER_BARRIER && rank == 0) ccu_cluster_sync();
  if (mistake == SKIPS_THE_CLUSTER_BARRIER) ccu_mbarrier_wait(&full, 0);
  if (mistake == ODD_BARRIER_COUNT) ccu_barrier_sync(1, 33);
  if (mistake >= HALF_A_WARPGROUP) multiply_wrongly(mistake);
}

/* Looks at a load, a store and a product, each before and after its wait. */
__global__ void look_too_early(const uint8_t *in, uint8_t *out, uint8_t *seen) {
  set_up();
  if (threadIdx.x == 0) {
    memset(tile, 0, TILE_BYTES);
    ccu_mbarrier_arrive_expect(&full, 16);
    ccu_bulk_load(tile, in, 16, &full);
    seen[0] = tile[0];
    ccu_mbarrier_wait(&full, 0);
    seen[1] = tile[0];
    ccu_bulk_store(out, tile, 16);
    ccu_bulk_commit();
    ccu_bulk_wait(1);
    seen[2] = out[0];
    ccu_bulk_wait(0);
    seen[3] = out[0];
  }
  ccu_wgmma_acc(8) d = {{9}};
  ccu_wgmma(&d, CCU_WGMMA_F16, (ccu_wgmma_a){}, ccu_wgmma_k_major(tile, CCU_SWIZZLE_128), false);
  ccu_wgmma_commit();
  ccu_wgmma_wait(1);
  seen[4] = d.x[0];
  ccu_wgmma_wait(0);
  seen[5] = d.x[0];
}
