#include "cases.h"

#include <ccuda/kernel/hopper.h>

__shared__ __align__(1024) uint8_t tile[TILE_BYTES];
__shared__ ccu_mbarrier full;

#define WITH_CORNER(box, call, ...)                                       \
  do {                                                                    \
    const int *c = (box).corner;                                          \
    if ((box).rank == 1) call(__VA_ARGS__, c[0]);                         \
    if ((box).rank == 2) call(__VA_ARGS__, c[0], c[1]);                   \
    if ((box).rank == 3) call(__VA_ARGS__, c[0], c[1], c[2]);             \
    if ((box).rank == 4) call(__VA_ARGS__, c[0], c[1], c[2], c[3]);       \
    if ((box).rank == 5) call(__VA_ARGS__, c[0], c[1], c[2], c[3], c[4]); \
  } while (0)

static void expect(unsigned bytes) {
  if (threadIdx.x == 0) {
    ccu_mbarrier_init(&full, 1);
    ccu_fence_mbarrier_init();
    ccu_mbarrier_arrive_expect(&full, bytes);
  }
  ccu_cluster_sync();
}

static void await_and_show(uint8_t *out, unsigned bytes) {
  ccu_mbarrier_wait(&full, 0);
  for (unsigned i = threadIdx.x; i < bytes; i += blockDim.x)
    out[blockIdx.x * TILE_BYTES + i] = tile[i];
  ccu_cluster_sync();
}

/* In a cluster, its last block loads for all. */
__global__ void load_box(const __grid_constant__ ccu_tensor_map map, const box box, uint8_t *out) {
  const unsigned blocks = __clusterSizeInBlocks();
  ccu_tma_prefetch_map(&map);
  expect(box.bytes);
  if (ccu_warp_index() == 0 && ccu_elect() && __clusterRelativeBlockRank() == blocks - 1) {
    WITH_CORNER(box, ccu_tma_prefetch, &map);
    if (blocks == 1) WITH_CORNER(box, ccu_tma_load, tile, &map, &full);
    else WITH_CORNER(box, ccu_tma_load_multicast, tile, &map, &full, (1 << blocks) - 1);
  }
  await_and_show(out, box.bytes);
}

__global__ void store_box(const __grid_constant__ ccu_tensor_map map, const box box,
                          const uint8_t *in) {
  for (unsigned i = threadIdx.x; i < box.bytes; i += blockDim.x) tile[i] = in[i];
  ccu_fence_proxy_async();
  __syncthreads();
  if (threadIdx.x) return;
  WITH_CORNER(box, ccu_tma_store, &map, tile);
  ccu_bulk_commit();
  ccu_bulk_wait_read(0);
}

/* Both blocks get quarter 0 by multicast and quarter 1 + rank by themselves. Each sends the latter
 * to the other, and stores its three quarters. */
__global__ void __cluster_dims__(2) pass_bytes(const uint8_t *in, uint8_t *out) {
  enum { QUARTER = TILE_BYTES / 4 };
  __shared__ ccu_mbarrier own;
  const unsigned rank = __clusterRelativeBlockRank(), mine = (1 + rank) * QUARTER;
  if (threadIdx.x == 0) ccu_mbarrier_init(&own, 1);
  expect(2 * QUARTER);
  if (threadIdx.x == 0) {
    if (rank == 0) ccu_bulk_load_multicast(tile, in, QUARTER, &full, 3);
    ccu_mbarrier_expect(&own, QUARTER);
    ccu_bulk_load(tile + mine, in + mine, QUARTER, &own);
    ccu_mbarrier_arrive(&own);
    ccu_mbarrier_wait(&own, 0);
    ccu_bulk_send(tile + mine, tile + mine, QUARTER, &full, rank ^ 1);
    ccu_mbarrier_wait(&full, 0);
    for (unsigned at = 0; at < 3 * QUARTER; at += QUARTER) {
      ccu_bulk_store(out + rank * TILE_BYTES + at, tile + at, QUARTER);
      ccu_bulk_commit();
      ccu_bulk_wait(1);
    }
    ccu_bulk_wait(0);
    ccu_fence_proxy_async_global();
  }
  ccu_cluster_sync();
}
