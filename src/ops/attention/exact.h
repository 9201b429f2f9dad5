/* Attention in double, for the rare queries that the tensor cores cannot do. A product of two
 * elements is exact there, and no sum overflows. A warp takes a query at a time, and each lane one
 * key's score and then a few columns of the values. */
#ifndef CCU_OPS_ATTENTION_EXACT_H
#define CCU_OPS_ATTENTION_EXACT_H

#include "ops/attention/jobs.h"

enum { LANE_PAIRS = HEAD_SIZE / 2 / warpSize };

static __forceinline__ double dot_in_double(problem p, const uint4 *q, const uint4 *k) {
  double sum = 0;
  FOR_ROLLED (unsigned piece = 0; piece < p.plan->head_pieces; piece++) {
    const uint4 a = q[piece], b = k[piece];
    const uint32_t ours[] = {a.x, a.y, a.z, a.w}, theirs[] = {b.x, b.y, b.z, b.w};
    FOR_UNROLLED (int i = 0; i < 8; i++)
      sum += (double)unpack_pair(p.type, ours[i / 2], i % 2) *
             unpack_pair(p.type, theirs[i / 2], i % 2);
  }
  return sum;
}

/* The scale comes after the subtraction, so that equal scores stay equal. */
static __forceinline__ float weight_below(const ccu_attention_plan *plan, double top,
                                          double score) {
  return ccu_exp2_ftz((float)((score - top) * fabs(plan->exact_scale)));
}

/* Takes the query's row and that of its result, which may be the same. */
static __forceinline__ void attend_one(problem p, const job *work, int query, const uint4 *q,
                                       uint32_t *out) {
  const ccu_attention_range seen = seen_by(p, work, query);
  const int lane = (int)ccu_lane(), pairs = (int)p.plan->head_pieces * 4;
  double top = -INFINITY, total = 0, sums[2 * LANE_PAIRS] = {0};
  FOR_ROLLED (int first = seen.first; first < seen.end; first += warpSize) {
    const int keys = min(seen.end - first, warpSize);
    const ccu_attention_slot slot = find_key(p, work, first + min(lane, keys - 1));
    const double score = slot.exists
                             ? dot_in_double(p, q, p.k + key_offset(p.plan->k, work, slot)) *
                                   copysign(1.0, p.plan->exact_scale)
                             : 0;
    const size_t my_value = slot.exists ? key_offset(p.plan->v, work, slot) : SIZE_MAX;
    const double old_top = top;
    top = fmax(top, score);
    FOR_ROLLED (int distance = 1; distance < warpSize; distance *= 2)
      top = fmax(top, __shfl_xor_sync(CCU_FULL_MASK, top, distance));
    const float factor = weight_below(p.plan, top, old_top),
                mine = weight_below(p.plan, top, score);
    total *= factor;
    FOR_UNROLLED (int i = 0; i < 2 * LANE_PAIRS; i++) sums[i] *= factor;
    FOR_ROLLED (int key = 0; key < keys; key++) {
      const double weight = __shfl_sync(CCU_FULL_MASK, mine, key);
      const size_t value = __shfl_sync(CCU_FULL_MASK, my_value, key);
      total += weight;
      if (value == SIZE_MAX) continue;
      const uint32_t *v = (const uint32_t *)(p.v + value);
      FOR_UNROLLED (int i = 0; i < 2 * LANE_PAIRS; i++)
        sums[i] += weight * unpack_pair(p.type, v[min(i / 2 * warpSize + lane, pairs - 1)], i % 2);
    }
  }
  const double share = seen.first < seen.end ? __fdividef(1, (float)total) : 0;
  __syncwarp();
  FOR_UNROLLED (int i = 0; i < LANE_PAIRS; i++) {
    if (i * warpSize + lane < pairs)
      out[i * warpSize + lane] =
          pack_pair(p.type, (float)(sums[2 * i] * share), (float)(sums[2 * i + 1] * share));
  }
}

/* Writes the results of `count` queries from `first` on, as far as the sequence has them. */
static GPU_INLINE void attend_in_double(problem p, const job *work, int first, int count) {
  const int end = min(first + count, work->sequence.queries);
  FOR_ROLLED (int query = first; query < end; query++) {
    attend_one(p, work, query, p.q + query_offset(p.plan->q, work, query),
               (uint32_t *)(p.out + query_offset(p.plan->out, work, query)));
  }
}

#endif
