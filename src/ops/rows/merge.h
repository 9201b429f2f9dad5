/* For the row kernels: merging the summaries of a team's threads, and sending one to other blocks.
 */
#ifndef CCU_OPS_ROWS_MERGE_H
#define CCU_OPS_ROWS_MERGE_H

#include "ops/rows/summary.h"

/* For a team within a block. It also orders the team's reads of x before its writes to y, which may
 * be x. */
static __forceinline__ summary merge_team(operation op, summary mine) {
  __shared__ summary of_groups[CCU_ROW_MAX_THREADS / warpSize];
  const unsigned lanes = ccu_row_group_lanes(blockDim.x), shift = (unsigned)__ffs((int)lanes) - 1;
  mine = merge_lanes(op, mine, lanes);
  if (blockDim.x == lanes) return __syncwarp(), mine;
  const unsigned groups = blockDim.x >> shift;
  summary *of_team = of_groups + threadIdx.y * groups;
  if (!(threadIdx.x & (lanes - 1))) of_team[threadIdx.x >> shift] = mine;
  __syncthreads();
  const unsigned width = 1u << (32 - __clz((int)groups - 1)), group = threadIdx.x & (width - 1);
  return merge_lanes(op, group < groups ? of_team[group] : empty_summary(op), width);
}

/* A message is one word, which needs no fence. A spread is never negative, so its sign bit is free
 * for a stamp, by which a reader knows that the message has come. */
typedef volatile uint64_t message;

static __forceinline__ void post(message *to, bool stamp, summary mine) {
  *to = (uint64_t)stamp << 63 | (uint64_t)(__float_as_uint(mine.spread) & INT_MAX) << 32 |
        __float_as_uint(mine.center);
}

/* A warp's lanes poll in step. Ones that left the loop apart would stay apart, and slow each
 * shuffle. */
static __forceinline__ summary await(const message *from, bool stamp, int count) {
  uint64_t word;
  do word = *from;
  while (__any_sync(CCU_FULL_MASK, word >> 63 != stamp));
  return (summary){(float)count, __uint_as_float((uint32_t)word),
                   fabsf(__uint_as_float((uint32_t)(word >> 32)))};
}

#endif
