/* Sums and prefix sums. Values travel as 32-bit words, so that floats and integers share the code.
 */
#include "ops/sum_tile.h"

#include <ccuda/kernel.h>

typedef enum number { FLOAT, INTEGER } number;
typedef uint32_t word;
typedef struct __align__(16) quad {
  word at[4];
} quad;

static __forceinline__ word add(number type, word a, word b) {
  return type == INTEGER ? a + b : CCU_BITS_AS(word, CCU_BITS_AS(float, a) + CCU_BITS_AS(float, b));
}

static __forceinline__ word quad_sum(number type, quad q) {
  return add(type, add(type, q.at[0], q.at[1]), add(type, q.at[2], q.at[3]));
}

static __forceinline__ word warp_sum(number type, word value) {
#pragma unroll
  for (int distance = 1; distance < warpSize; distance *= 2)
    value = add(type, value, __shfl_xor_sync(CCU_FULL_MASK, value, distance));
  return value;
}

/* The sum of the lanes before this one. Adds the whole warp's sum to `*running`. */
static __forceinline__ word warp_prefix(number type, word value, word *running) {
#pragma unroll
  for (unsigned distance = 1; distance < warpSize; distance *= 2) {
    const word earlier = __shfl_up_sync(CCU_FULL_MASK, value, distance);
    if (ccu_lane() >= distance) value = add(type, earlier, value);
  }
  const word before = __shfl_up_sync(CCU_FULL_MASK, value, 1);
  const word prefix = ccu_lane() ? add(type, *running, before) : *running;
  *running = add(type, *running, __shfl_sync(CCU_FULL_MASK, value, warpSize - 1));
  return prefix;
}

/* A warp's quads lie together, a quad for each lane in turn. This is the thread's first element. */
static __forceinline__ unsigned first_in_tile(unsigned quads) {
  return 4 * (threadIdx.x / warpSize * warpSize * quads + threadIdx.x % warpSize);
}
enum { QUAD_STRIDE = 4 * warpSize };

static __forceinline__ bool is_whole_and_aligned(const word *tile, size_t left, unsigned quads) {
  return left >= 4 * quads * blockDim.x && (uintptr_t)tile % sizeof(quad) == 0;
}

/* Past the `left` elements that there are, it loads zeros. */
static __forceinline__ void load_tile(quad *mine, unsigned quads, const word *tile, size_t left) {
  const unsigned first = first_in_tile(quads);
  if (is_whole_and_aligned(tile, left, quads)) {
#pragma unroll
    for (unsigned i = 0; i < quads; i++) mine[i] = *(const quad *)(tile + first + i * QUAD_STRIDE);
    return;
  }
  const int mine_left = (int)min(left, (size_t)INT_MAX) - (int)first;
#pragma unroll
  for (unsigned i = 0; i < 4 * quads; i++) {
    const int at = (int)(i / 4 * QUAD_STRIDE + i % 4);
    mine[i / 4].at[i % 4] = at < mine_left ? (tile + first)[at] : 0;
  }
}

static __forceinline__ void store_tile(word *tile, size_t left, const quad *mine, unsigned quads) {
  const unsigned first = first_in_tile(quads);
  if (is_whole_and_aligned(tile, left, quads)) {
#pragma unroll
    for (unsigned i = 0; i < quads; i++) *(quad *)(tile + first + i * QUAD_STRIDE) = mine[i];
    return;
  }
  const int mine_left = (int)min(left, (size_t)INT_MAX) - (int)first;
#pragma unroll
  for (unsigned i = 0; i < 4 * quads; i++) {
    const int at = (int)(i / 4 * QUAD_STRIDE + i % 4);
    if (at < mine_left) (tile + first)[at] = mine[i / 4].at[i % 4];
  }
}

/* Each block sums a tile. The host repeats that on the totals until one is left. */
static __forceinline__ void sum_tiles(number type, word *totals, const word *x, size_t count) {
  __shared__ word warp_totals[CCU_SUM_THREADS / warpSize];
  const size_t start = (size_t)blockIdx.x * CCU_SUM_TILE;
  quad mine[CCU_SUM_QUADS];
  load_tile(mine, CCU_SUM_QUADS, x + start, count - start);
  word total = 0;
#pragma unroll
  for (int i = 0; i < CCU_SUM_QUADS; i++) total = add(type, total, quad_sum(type, mine[i]));
  total = warp_sum(type, total);
  if (!ccu_lane()) warp_totals[threadIdx.x / warpSize] = total;
  __syncthreads();
  if (threadIdx.x >= warpSize) return;
  total = warp_sum(type, threadIdx.x < CCU_SUM_THREADS / warpSize ? warp_totals[threadIdx.x] : 0);
  if (!threadIdx.x) totals[blockIdx.x] = total;
}

/* The prefix sum reads its input once. Tiles publish their totals in a tree, and the last tile
 * under a node publishes the node's. What comes before a tile is the sum of the earlier siblings of
 * each of its ancestors. No tile waits for another's prefix, so there is no chain of waits, and the
 * order of the additions does not depend on timing.
 *
 * A node is zero until it is published. Its flag and its total share a word, so they need no fence.
 */
typedef volatile uint64_t node;
#define PUBLISHED ((uint64_t)1 << 32)

static __forceinline__ unsigned ancestor(unsigned tile, unsigned level) {
  return tile >> CCU_SCAN_CHILD_BITS * level;
}

static __forceinline__ node *level_start(node *tree, unsigned level) {
  for (unsigned below = 0; below < level; below++) tree += ancestor(gridDim.x, below) + 1;
  return tree;
}

static __forceinline__ word sum_earlier_siblings(number type, node *tree, unsigned tile,
                                                 unsigned level) {
  const unsigned earlier = ancestor(tile, level) % warpSize;
  node *sibling = level_start(tree, level) + (ancestor(tile, level) - earlier) + ccu_lane();
  uint64_t seen = ccu_lane() < earlier ? 0 : PUBLISHED;
  while (seen < PUBLISHED) seen = *sibling;
  return warp_sum(type, (word)seen);
}

/* One warp's work for one level: publishes the ancestor there, if the tile is the last under it. */
static __forceinline__ void publish(number type, node *tree, unsigned tile, unsigned level,
                                    word total) {
  if (ancestor(tile + 1, level) == ancestor(tile, level)) return;
  for (unsigned below = 0; below < level; below++)
    total = add(type, sum_earlier_siblings(type, tree, tile, below), total);
  if (!ccu_lane()) level_start(tree, level)[ancestor(tile, level)] = PUBLISHED | total;
}

/* The sum of all that comes before this warp's elements, whose own sum is `warp_total`. */
static __forceinline__ word sum_before_warp(number type, node *tree, unsigned tile,
                                            word warp_total) {
  enum { WARPS = CCU_SCAN_THREADS / warpSize };
  _Static_assert((int)WARPS >= (int)CCU_SCAN_LEVELS, "a warp serves each level");
  __shared__ word warp_totals[WARPS], level_totals[CCU_SCAN_LEVELS];
  const unsigned warp = threadIdx.x / warpSize;
  if (!ccu_lane()) warp_totals[warp] = warp_total;
  __syncthreads();
  word before = 0, tile_total = 0;
#pragma unroll
  for (unsigned other = 0; other < WARPS; other++) {
    if (other == warp) before = tile_total;
    tile_total = add(type, tile_total, warp_totals[other]);
  }
  if (warp < CCU_SCAN_LEVELS) {
    publish(type, tree, tile, warp, tile_total);
    const word earlier = sum_earlier_siblings(type, tree, tile, warp);
    if (!ccu_lane()) level_totals[warp] = earlier;
  }
  __syncthreads();
#pragma unroll
  for (int level = 0; level < CCU_SCAN_LEVELS; level++)
    before = add(type, level_totals[level], before);
  return before;
}

/* Tiles are handed out as blocks start, so that a block only waits for blocks that are running. */
static __forceinline__ unsigned take_tile(uint64_t *taken) {
  __shared__ unsigned tile;
  if (!threadIdx.x) tile = (unsigned)atomicAdd(taken, 1);
  __syncthreads();
  return tile;
}

/* `scratch` starts zeroed. It holds the number of tiles taken, and then the tree. */
static __forceinline__ void scan(number type, word *y, const word *x, size_t count, bool inclusive,
                                 uint64_t *scratch) {
  const unsigned tile = take_tile(scratch);
  const size_t start = (size_t)tile * CCU_SCAN_TILE;
  quad mine[CCU_SCAN_QUADS];
  load_tile(mine, CCU_SCAN_QUADS, x + start, count - start);

  word warp_total = 0;
#pragma unroll
  for (int i = 0; i < CCU_SCAN_QUADS; i++) {
    word running = warp_prefix(type, quad_sum(type, mine[i]), &warp_total);
#pragma unroll
    for (int j = 0; j < 4; j++) {
      const word next = add(type, running, mine[i].at[j]);
      mine[i].at[j] = inclusive ? next : running;
      running = next;
    }
  }
  const word before = sum_before_warp(type, scratch + 1, tile, warp_total);
#pragma unroll
  for (int i = 0; i < 4 * CCU_SCAN_QUADS; i++)
    mine[i / 4].at[i % 4] = add(type, before, mine[i / 4].at[i % 4]);
  store_tile(y + start, count - start, mine, CCU_SCAN_QUADS);
}

#define KERNELS(suffix, type)                                                    \
  __global__ __launch_bounds__(CCU_SUM_THREADS) void ccu_ops_sum_##suffix(       \
      word *totals, const word *x, size_t count) {                               \
    sum_tiles(type, totals, x, count);                                           \
  }                                                                              \
  __global__ __launch_bounds__(CCU_SCAN_THREADS, 4) void ccu_ops_scan_##suffix(  \
      word *y, const word *x, size_t count, bool inclusive, uint64_t *scratch) { \
    scan(type, y, x, count, inclusive, scratch);                                 \
  }
KERNELS(f32, FLOAT)
KERNELS(u32, INTEGER)
