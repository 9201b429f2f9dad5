/* For the kernels of argmax and sampling. A team is a cluster, or a block where there are none.
 * Blocks are whole warps. All of a team make the same calls, and get the same results. */
#ifndef CCU_OPS_PICK_TEAM_H
#define CCU_OPS_PICK_TEAM_H

#include "ops/chunk.h"
#include "ops/pick/plan.h"
#include "ops/unrolled.h"

#include <ccuda/kernel/cluster.h>
#include <ccuda/kernel/overlap.h>

typedef struct team {
  unsigned block, blocks;
  unsigned turn; /* exchanges use two buffers in turn, so that one barrier serves each */
} team;

static __forceinline__ void sync_team([[maybe_unused]] const team *t) {
#if CCU_HAS_CLUSTERS
  if (t->blocks > 1) {
    ccu_cluster_sync();
    return;
  }
#endif
  __syncthreads();
}

static __forceinline__ void *in_block([[maybe_unused]] const team *t, void *shared,
                                      [[maybe_unused]] unsigned block) {
#if CCU_HAS_CLUSTERS
  if (t->blocks > 1) return __cluster_map_shared_rank(shared, block);
#endif
  return shared;
}

/* Waits until all of the team's blocks have started. */
static __forceinline__ team join_team(void) {
  team t = {0, 1, 0};
#if CCU_HAS_CLUSTERS
  t.block = __clusterRelativeBlockRank();
  t.blocks = __clusterSizeInBlocks();
  if (t.blocks > 1) ccu_cluster_sync();
#endif
  return t;
}

typedef enum reduction { LARGEST, SUM } reduction;

/* The instruction takes 32 bits, so a sum goes in three parts, each with room for its carries. */
static __forceinline__ uint64_t over_warp(reduction by, uint64_t value) {
  if (by == LARGEST) {
    const unsigned high = __reduce_max_sync(CCU_FULL_MASK, (unsigned)(value >> 32));
    return (uint64_t)high << 32 |
           __reduce_max_sync(CCU_FULL_MASK, value >> 32 == high ? (unsigned)value : 0u);
  }
  uint64_t sum = 0;
  FOR_UNROLLED (int shift = 0; shift < 64; shift += 24) {
    sum += (uint64_t)__reduce_add_sync(CCU_FULL_MASK, (unsigned)(value >> shift) & 0xffffffu)
           << shift;
  }
  return sum;
}

typedef struct totals {
  uint64_t warp, team;
  uint64_t before; /* of a sum: over the team's earlier warps */
} totals;

static __forceinline__ totals over_team(team *t, reduction by, uint64_t value) {
  __shared__ uint64_t of_warps[warpSize], inboxes[2][CCU_PICK_MAX_BLOCKS];
  uint64_t *of_blocks = inboxes[t->turn++ % 2];
  const unsigned lane = threadIdx.x % warpSize, warp = threadIdx.x / warpSize;
  totals all = {.warp = over_warp(by, value)};
  if (!lane) of_warps[warp] = all.warp;
  __syncthreads();
  const uint64_t of_warp = lane < blockDim.x / warpSize ? of_warps[lane] : 0;
  if (!warp) {
    const uint64_t mine = over_warp(by, of_warp);
    if (lane < t->blocks) *(uint64_t *)in_block(t, &of_blocks[t->block], lane) = mine;
  }
  sync_team(t);
  const uint64_t of_block = lane < t->blocks ? of_blocks[lane] : 0;
  all.team = over_warp(by, of_block);
  if (by == SUM)
    all.before = over_warp(SUM, (lane < warp ? of_warp : 0) + (lane < t->block ? of_block : 0));
  return all;
}

/* Unlike fmaxf, it keeps a NaN. */
static __forceinline__ float larger_or_nan(float a, float b) {
#if CCU_GPU
  __asm__("max.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
  return a;
#else
  return a > b || a != a ? a : b;
#endif
}

static __forceinline__ void write_result(void *results, ccu_pick_plan plan, unsigned row,
                                         int column) {
  const size_t at = (size_t)row * plan.result_stride;
  if (plan.result_size == 4) ((int32_t *)results)[at] = column;
  else ((int64_t *)results)[at] = column;
}

#endif
