/* The norms of the rare row for which float is not enough. Double holds any float's square. */
#ifndef CCU_OPS_ROWS_EXACT_H
#define CCU_OPS_ROWS_EXACT_H

#include "ops/rows/layout.h"

/* A sum that overflowed leaves the scale 0 or NaN, and squares that underflowed leave it huge. The
 * mean is rounded to a float, which shows once it is many deviations from zero. */
static __forceinline__ bool needs_double(row r, transform by) {
  if (r.op == SOFTMAX) return false;
  const float most_deviations = r.type == F32 ? 32 : 512;
  return !(by.scale > 0 && by.scale <= 0x1p50f &&
           (r.op == RMS_NORM || fabsf(by.center) * by.scale <= most_deviations));
}

typedef struct moments {
  double sum, squares;
} moments;

/* It also orders the team's reads of x before its writes to y. Unlike ccu_block_sum, it is written
 * to be short rather than fast, since every kernel has a copy. */
static __forceinline__ moments add_up_team(row r, moments mine) {
  __shared__ moments of_warps[warpSize];
  const unsigned lanes = min((unsigned)r.members, (unsigned)warpSize);
  const unsigned mask = CCU_FULL_MASK >> (warpSize - lanes) << (ccu_lane() & -lanes);
  FOR_ROLLED (int distance = 1; distance < (int)lanes; distance *= 2) {
    mine.sum += __shfl_xor_sync(mask, mine.sum, distance);
    mine.squares += __shfl_xor_sync(mask, mine.squares, distance);
  }
  if (r.members <= warpSize) return __syncwarp(mask), mine;
  __syncthreads();
  if (!ccu_lane()) of_warps[r.member / warpSize] = mine;
  __syncthreads();
  moments all = {0};
  FOR_ROLLED (int warp = 0; warp < r.members / warpSize; warp++)
    all.sum += of_warps[warp].sum, all.squares += of_warps[warp].squares;
  return all;
}

/* The team is the whole block, or a power of two of neighbors in a warp. Values are taken relative
 * to the first, so a common offset costs no precision. */
static GPU_INLINE void normalize_in_double(row r, float epsilon) {
  const double origin = r.op == LAYER_NORM ? read_element(r, r.x, 0) : 0;
  moments mine = {0};
  FOR_ROLLED (int i = r.member; i < r.cols; i += r.members) {
    const double offset = read_element(r, r.x, i) - origin;
    mine.sum += offset, mine.squares += offset * offset;
  }
  const moments all = add_up_team(r, mine);
  const double share = __drcp_rn(r.cols), mean = r.op == LAYER_NORM ? all.sum * share : 0;
  const double variance = all.squares * share - mean * mean + epsilon;
  const double scale = variance == 0 ? 0 : rsqrt(variance);
  FOR_ROLLED (int i = r.member; i < r.cols; i += r.members) {
    const double normal = (read_element(r, r.x, i) - origin - mean) * scale;
    write_result(r, i, (float)(normal * weight_at(r, i) + bias_at(r, i)));
  }
}

#endif
