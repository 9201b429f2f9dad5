/* One query's result over a part of its keys, and how a warp merges such parts. In memory, a part
 * is a record of floats: a header with its softmax's base and total, and then its sums. */
#ifndef CCU_OPS_ATTENTION_PARTIAL_H
#define CCU_OPS_ATTENTION_PARTIAL_H

#include "ops/attention/decode_plan.h"
#include "ops/attention/exact.h"
#include "ops/attention/softmax.h"

enum {
  MAX_PARTS = CCU_DECODE_MAX_PARTS,
  HEADER_FLOATS = CCU_DECODE_HEADER_FLOATS,
  RECORD_FLOATS = HEADER_FLOATS + HEAD_SIZE, /* in shared memory */
  LANE_COLUMNS = HEAD_SIZE / warpSize,
};

typedef struct lane_sums {
  alignas(4 * LANE_COLUMNS) float x[LANE_COLUMNS];
} lane_sums;

typedef struct partial {
  float base, total;
  lane_sums sums;
} partial;

static __forceinline__ partial no_keys(void) { return (partial){.base = -FLT_MAX}; }

static __forceinline__ bool lane_has_columns(problem p) {
  return ccu_lane() * LANE_COLUMNS < p.plan->head_pieces * 8;
}

/* Adds `count` records, of which it takes `lane`'s columns. It loads `most`, a constant, together;
 * those past the count repeat an earlier one. */
static GPU_INLINE void merge(partial *result, const float *const *records, unsigned count,
                             unsigned most, unsigned lane) {
  float2 headers[MAX_PARTS];
  lane_sums sums[MAX_PARTS];
  float base = result->base;
  FOR_UNROLLED (unsigned i = 0; i < most; i++) {
    headers[i] = *(const float2 *)records[i];
    sums[i] = ((const lane_sums *)(records[i] + HEADER_FLOATS))[lane];
    base = fmaxf(base, headers[i].x);
  }
  const float factor = ccu_exp2_ftz(result->base - base);
  result->base = base, result->total *= factor;
  FOR_UNROLLED (int j = 0; j < LANE_COLUMNS; j++) result->sums.x[j] *= factor;
  FOR_UNROLLED (unsigned i = 0; i < most; i++) {
    const float weight = i < count ? ccu_exp2_ftz(headers[i].x - base) : 0;
    result->total += weight * headers[i].y;
    FOR_UNROLLED (int j = 0; j < LANE_COLUMNS; j++) result->sums.x[j] += weight * sums[i].x[j];
  }
}

/* The same for records that lie `stride` floats apart. */
static __forceinline__ void merge_strided(partial *result, const float *first, unsigned stride,
                                          unsigned count, unsigned most, unsigned lane) {
  const float *records[MAX_PARTS];
  FOR_UNROLLED (unsigned i = 0; i < most; i++) records[i] = first + min(i, count - 1) * stride;
  merge(result, records, count, most, lane);
}

static __forceinline__ void store_record(float *record, const partial *part, bool has_columns) {
  if (!ccu_lane()) *(float2 *)record = (float2){part->base, part->total};
  if (has_columns) ((lane_sums *)(record + HEADER_FLOATS))[ccu_lane()] = part->sums;
}

/* Between the two kernels, a query has a record for each split, of only the head's own size. */
static __forceinline__ unsigned split_stride(problem p) {
  return HEADER_FLOATS + p.plan->head_pieces * 8;
}
static __forceinline__ size_t split_offset(problem p, const job *work, int query, unsigned splits,
                                           unsigned split) {
  const unsigned head = work->sequence.q_batch * p.plan->sequence_heads + work->head;
  const size_t row = head * (unsigned)p.plan->layout.tokens + (unsigned)query;
  return (row * splits + split) * split_stride(p);
}

/* Writes the result over all of a query's keys, or gives false if float was not enough for it. */
static GPU_INLINE bool store_result(problem p, uint32_t *out, const partial *whole) {
  const float share =
      fabsf(whole->base) <= CCU_ATTENTION_MAX_BASE ? ccu_rcp_approx(whole->total) : NAN;
  uint32_t pairs[LANE_PAIRS];
  bool is_right = true;
  FOR_UNROLLED (int i = 0; i < LANE_PAIRS; i++) {
    pairs[i] = pack_pair(p.type, whole->sums.x[2 * i] * share, whole->sums.x[2 * i + 1] * share);
    is_right &= is_finite(p.type, pairs[i]);
  }
  if (__builtin_expect(!__all_sync(CCU_FULL_MASK, is_right), 0)) return false;
  FOR_UNROLLED (unsigned i = 0; i < LANE_PAIRS; i++) {
    if (lane_has_columns(p)) out[ccu_lane() * LANE_PAIRS + i] = pairs[i];
  }
  return true;
}

#endif
