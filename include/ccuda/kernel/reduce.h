/* Reductions and scans over a group of any size. Every thread gets its result, and the order of a
 * sum is fixed, so floats round the same way on every run and on both back ends. */
#ifndef CCUDA_KERNEL_REDUCE_H
#define CCUDA_KERNEL_REDUCE_H

#include <ccuda/kernel/group.h>

#define ccu_warp_sum(value) ccu_group_sum(ccu_this_warp(), value)
#define ccu_warp_min(value) ccu_group_min(ccu_this_warp(), value)
#define ccu_warp_max(value) ccu_group_max(ccu_this_warp(), value)
#define ccu_warp_inclusive_sum(value) ccu_group_inclusive_sum(ccu_this_warp(), value)
#define ccu_warp_exclusive_sum(value) ccu_group_exclusive_sum(ccu_this_warp(), value)
#define ccu_block_sum(value) ccu_group_sum(ccu_this_block(), value)
#define ccu_block_min(value) ccu_group_min(ccu_this_block(), value)
#define ccu_block_max(value) ccu_group_max(ccu_this_block(), value)
#define ccu_block_inclusive_sum(value) ccu_group_inclusive_sum(ccu_this_block(), value)
#define ccu_block_exclusive_sum(value) ccu_group_exclusive_sum(ccu_this_block(), value)

/* Gives each warp's value to all threads, and adds 256 bytes to the kernel's static shared memory.
 * The first barrier waits for the last call's readers. This has a debug record, as its array must.
 */
static inline __attribute__((always_inline, unused)) const void *
ccu_share_among_warps(bool has_value, const void *value, size_t bytes) {
  __shared__ uint64_t ccu_warp_values[warpSize];
  __syncthreads();
  if (has_value)
    memcpy((char *)ccu_warp_values + ccu_thread_rank() / warpSize * bytes, value, bytes);
  __syncthreads();
  return ccu_warp_values;
}

#define CCU_PLUS(a, b) ((a) + (b))

#define CCU_REDUCTION(name, T, combine)                                            \
  CCU_INTRINSIC T ccu_group_##name(ccu_tile tile, T value) {                       \
    for (unsigned step = tile.width / 2; step; step /= 2) {                        \
      const T other = ccu_tile_shfl_down(tile, value, step);                       \
      if (tile.rank + step < tile.size) value = combine(value, other);             \
    }                                                                              \
    return ccu_tile_shfl(tile, value, 0);                                          \
  }                                                                                \
  CCU_INTRINSIC T ccu_group_##name(ccu_block, T value) {                           \
    const ccu_tile warp = ccu_this_warp();                                         \
    value = ccu_group_##name(warp, value);                                         \
    const T *totals = ccu_share_among_warps(warp.rank == 0, &value, sizeof value); \
    value = totals[0];                                                             \
    for (unsigned i = 1; i < warp.count; i++) value = combine(value, totals[i]);   \
    return value;                                                                  \
  }

#define CCU_SCANS(T)                                                                     \
  CCU_INTRINSIC T ccu_group_inclusive_sum(ccu_tile tile, T value) {                      \
    for (unsigned step = 1; step < tile.width; step *= 2) {                              \
      const T before = ccu_tile_shfl_up(tile, value, step);                              \
      if (tile.rank >= step) value += before;                                            \
    }                                                                                    \
    return value;                                                                        \
  }                                                                                      \
  CCU_INTRINSIC T ccu_group_exclusive_sum(ccu_tile tile, T value) {                      \
    const T before = ccu_tile_shfl_up(tile, ccu_group_inclusive_sum(tile, value), 1);    \
    return tile.rank ? before : 0;                                                       \
  }                                                                                      \
  CCU_INTRINSIC T ccu_sum_of_earlier_warps(ccu_tile warp, T inclusive) {                 \
    const T *totals =                                                                    \
        ccu_share_among_warps(warp.rank == warp.size - 1, &inclusive, sizeof inclusive); \
    T sum = 0;                                                                           \
    for (unsigned i = 0; i < warp.index; i++) sum += totals[i];                          \
    return sum;                                                                          \
  }                                                                                      \
  CCU_INTRINSIC T ccu_group_inclusive_sum(ccu_block, T value) {                          \
    value = ccu_group_inclusive_sum(ccu_this_warp(), value);                             \
    return ccu_sum_of_earlier_warps(ccu_this_warp(), value) + value;                     \
  }                                                                                      \
  CCU_INTRINSIC T ccu_group_exclusive_sum(ccu_block, T value) {                          \
    const ccu_tile warp = ccu_this_warp();                                               \
    value = ccu_group_inclusive_sum(warp, value);                                        \
    const T before = ccu_tile_shfl_up(warp, value, 1);                                   \
    return ccu_sum_of_earlier_warps(warp, value) + (warp.rank ? before : 0);             \
  }

#define CCU_REDUCTIONS(T) \
  CCU_REDUCTION(sum, T, CCU_PLUS) CCU_REDUCTION(min, T, min) CCU_REDUCTION(max, T, max) CCU_SCANS(T)
CCU_REDUCTIONS(int)
CCU_REDUCTIONS(unsigned)
CCU_REDUCTIONS(long)
CCU_REDUCTIONS(unsigned long)
CCU_REDUCTIONS(long long)
CCU_REDUCTIONS(unsigned long long)
CCU_REDUCTIONS(float)
CCU_REDUCTIONS(double)

#endif
