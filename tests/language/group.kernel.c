#include <ccuda/kernel.h>

#include "group_results.h"

#define REDUCE_OVER(group, value)                                                          \
  (reductions) {                                                                           \
    ccu_group_sum(group, (long long)value), ccu_group_inclusive_sum(group, (double)value), \
        ccu_group_exclusive_sum(group, value), ccu_group_min(group, value),                \
        ccu_group_max(group, (float)value)                                                 \
  }

/* A width of 0 stands for the block. */
__global__ void reduce(unsigned width, const int *in, reductions *out) {
  const ccu_block block = ccu_this_block();
  const int value = in[block.rank];
  if (width) out[block.rank] = REDUCE_OVER(ccu_tiled_partition(block, width), value);
  else out[block.rank] = REDUCE_OVER(block, value);
}

__global__ void shorthands(int *out) {
  const int t = (int)threadIdx.x;
  const int results[] = {ccu_warp_sum(t),
                         ccu_warp_min(t),
                         ccu_warp_max(t),
                         ccu_warp_inclusive_sum(1),
                         ccu_warp_exclusive_sum(1),
                         ccu_block_sum(t),
                         ccu_block_min(t),
                         ccu_block_max(t),
                         ccu_block_inclusive_sum(1),
                         ccu_block_exclusive_sum(1),
                         ccu_group_any(ccu_this_block(), t == 1),
                         ccu_group_all(ccu_this_block(), t != 1)};
  if (t == 35) memcpy(out, results, sizeof results);
}

/* Only every other tile takes part. */
__global__ void tiles(tile_facts *out) {
  const ccu_tile tile = ccu_tiled_partition(ccu_this_warp(), 8);
  const unsigned t = threadIdx.x;
  if (tile.index % 2) {
    tile_facts *facts = &out[t];
    ccu_group_sync(tile);
    *facts = (tile_facts){tile.rank,
                          tile.size,
                          tile.index,
                          tile.count,
                          ccu_tile_ballot(tile, t % 4 == 1),
                          ccu_tile_match_any(tile, t / 2),
                          ccu_tile_shfl(tile, t, 0),
                          ccu_tile_shfl_down(tile, t, 1),
                          ccu_tile_shfl_up(tile, t, 1),
                          ccu_tile_shfl_xor(tile, t, 3),
                          ccu_group_any(tile, t == 9),
                          ccu_group_all(tile, t > 9),
                          0};
    if (ccu_tile_match_all(tile, t / 8, &facts->all_match) != 0xff) facts->all_match = -1;
  }
  ccu_group_sync(ccu_this_block());
}
