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
  unsigned turn; /* of the next exchange; they use two buffers in turn */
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

/* A cluster's barrier would wait for the whole memory system, so blocks poll each other's messages.
 * A message is one word, which needs no fence. Its top bit tells it from the last in that place. */
static __forceinline__ volatile uint64_t *inbox_for(unsigned turn) {
  __shared__ uint64_t inboxes[2][CCU_PICK_MAX_BLOCKS];
  return inboxes[turn % 2];
}

/* Waits until all of the team's blocks have started. */
static __forceinline__ team join_team(void) {
  team t = {0, 1, 0};
#if CCU_HAS_CLUSTERS
  t.block = __clusterRelativeBlockRank();
  t.blocks = __clusterSizeInBlocks();
  if (t.blocks == 1) return t;
  if (threadIdx.x < CCU_PICK_MAX_BLOCKS) inbox_for(0)[threadIdx.x] = inbox_for(1)[threadIdx.x] = 0;
  ccu_cluster_sync();
#endif
  return t;
}

/* A block whose shared memory the others read must outlive that. It calls the first once it has
 * read theirs, and the second before it ends. */
static __forceinline__ void begin_leaving([[maybe_unused]] const team *t) {
#if CCU_HAS_CLUSTERS
  if (t->blocks > 1) __cluster_barrier_arrive_relaxed();
#endif
}

static __forceinline__ void leave_team([[maybe_unused]] const team *t) {
#if CCU_HAS_CLUSTERS
  if (t->blocks > 1) __cluster_barrier_wait();
#endif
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

/* The sum of the lanes up to this one. */
#define SCAN_WARP(value)                                                        \
  FOR_UNROLLED (unsigned distance = 1; distance < warpSize; distance *= 2) {    \
    const __auto_type earlier = __shfl_up_sync(CCU_FULL_MASK, value, distance); \
    if (threadIdx.x % warpSize >= distance) (value) += earlier;                 \
  }

/* For a block's first warp. Lane i gets block i's value, or 0. */
static __forceinline__ uint64_t exchange(const team *t, uint64_t mine) {
  const unsigned lane = threadIdx.x;
  if (t->blocks == 1) return lane ? 0 : mine;
  const uint64_t stamp = (uint64_t)(~t->turn / 2) << 63;
  volatile uint64_t *inbox = inbox_for(t->turn);
  if (lane < t->blocks)
    *(volatile uint64_t *)in_block(t, (void *)&inbox[t->block], lane) = stamp | mine;
  uint64_t theirs;
  do theirs = inbox[min(lane, t->blocks - 1)] ^ stamp;
  while (__any_sync(CCU_FULL_MASK, theirs >> 63));
  return lane < t->blocks ? theirs : 0;
}

/* Values and their sum are below 2^63. */
static __forceinline__ totals over_team(team *t, reduction by, uint64_t value) {
  __shared__ uint64_t of_warps[warpSize], of_team;
  const unsigned lane = threadIdx.x % warpSize, warp = threadIdx.x / warpSize;
  const uint64_t mine = over_warp(by, value);
  if (!lane) of_warps[warp] = mine;
  __syncthreads();
  if (!warp) {
    const uint64_t of_warp = lane < blockDim.x / warpSize ? of_warps[lane] : 0;
    const uint64_t of_block = exchange(t, over_warp(by, of_warp)), all = over_warp(by, of_block);
    if (!lane) of_team = all;
    if (by == SUM) {
      uint64_t so_far = of_warp;
      SCAN_WARP(so_far)
      of_warps[lane] = over_warp(SUM, lane < t->block ? of_block : 0) + so_far - of_warp;
    }
  }
  t->turn++;
  __syncthreads();
  const totals all = {mine, of_team, of_warps[warp]};
  __syncwarp();
  return all;
}

/* A key above a column, or above its inverse. */
enum { COLUMN_BITS = 31, COLUMN_MASK = INT_MAX };
static __forceinline__ uint64_t rank_of(uint32_t key, unsigned column) {
  return (uint64_t)key << COLUMN_BITS | (column & COLUMN_MASK);
}
static __forceinline__ uint32_t key_in(uint64_t rank) { return (uint32_t)(rank >> COLUMN_BITS); }
static __forceinline__ unsigned column_in(uint64_t rank) { return rank & COLUMN_MASK; }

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
