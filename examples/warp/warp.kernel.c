#include "report.h"

/* The 32 lanes of a warp exchange values with no memory and no barrier. */
__global__ void exchange(const int *values, struct report *reports) {
  const int value = values[threadIdx.x];
  struct report report = {
      .of_lane_5 = __shfl_sync(CCU_FULL_MASK, value, 5),
      .total = value,
      .running_total = value,
  };
  report.odd_lanes = __ballot_sync(CCU_FULL_MASK, value % 2);
  report.equal_lanes = __match_any_sync(CCU_FULL_MASK, value);

  /* These two loops are ccu_warp_sum and ccu_warp_inclusive_sum. */
  for (int step = 1; step < warpSize; step *= 2)
    report.total += __shfl_xor_sync(CCU_FULL_MASK, report.total, step);
  for (unsigned step = 1; step < warpSize; step *= 2) {
    const int below = __shfl_up_sync(CCU_FULL_MASK, report.running_total, step);
    if (ccu_lane() >= step) report.running_total += below;
  }
  reports[threadIdx.x] = report;
}
