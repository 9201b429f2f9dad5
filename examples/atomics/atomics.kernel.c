#include "summary.h"

/* Compare-and-swap builds any atomic that the hardware lacks. A wrong guess gives the next one. */
__device__ void atomic_multiply(unsigned *target, unsigned factor) {
  unsigned guess = 0, seen;
  while ((seen = atomicCAS(target, guess, guess * factor)) != guess) guess = seen;
}

__global__ void summarize(size_t n, const int *values, struct summary *summary) {
  ccu_grid_stride (i, n) {
    const int value = values[i];
    atomicMin(&summary->least, value);
    atomicMax(&summary->most, value);
    atomicOr(&summary->any_bits, value);
    atomicAdd(&summary->bins[value / BIN_WIDTH], 1);
    if (value % 2) atomic_multiply(&summary->product, value);
  }
}

/* Keeps the values below a limit, in no fixed order. A warp takes the room for all of its lanes
 * with one atomic. */
__global__ void keep_below(size_t n, const int *values, int limit, int *kept, unsigned *count) {
  const size_t i = ccu_global_index();
  const bool keeps = i < n && values[i] < limit;
  const unsigned keepers = __ballot_sync(CCU_FULL_MASK, keeps);
  unsigned first = 0;
  if (ccu_lane() == 0) first = atomicAdd(count, __popc(keepers));
  first = __shfl_sync(CCU_FULL_MASK, first, 0);
  if (keeps) kept[first + __popc(keepers & ((1u << ccu_lane()) - 1))] = values[i];
}
