/* Merges the splits that no cluster held. A block takes one query, and each warp some splits. */
#define SHAPE 256, CCU_DECODE_MAX_PARTS, CCU_DECODE_KEYS
#include "ops/attention/partial.h"

#include <ccuda/kernel/overlap.h>

__global__ void __launch_bounds__(WARPS *warpSize)
    ccu_ops_attention_merge(void *out, const void *q, const void *k, const void *v,
                            const int *lengths, const int *pages, const float *records,
                            __grid_constant__ ccu_decode_plan plan, bool is_f16) {
  __shared__ __align__(32) float merged[WARPS][RECORD_FLOATS];
  const problem p = {
      is_f16 ? F16 : BF16, &plan.common, out, q, k, v, {.lengths = lengths, .pages = pages}};
  const unsigned tokens = (unsigned)p.plan->layout.tokens, head = blockIdx.x / tokens;
  const unsigned warp = threadIdx.x / warpSize, warps = blockDim.x / warpSize;
  const int query = (int)(blockIdx.x % tokens);
  job work = {.head = head % p.plan->sequence_heads};
  work.kv_head = work.head / p.plan->heads_per_kv_head;
  const unsigned sequence = head / p.plan->sequence_heads;
  work.sequence = ccu_attention_find_sequence(&p.plan->layout, (ccu_attention_tables){0}, sequence);
  const float *splits = records + split_offset(p, &work, query, plan.splits, 0);
  uint4 *out_row = p.out + query_offset(p.plan->out, &work, query);
  const unsigned lane = lane_has_columns(p) ? ccu_lane() : 0, stride = split_stride(p);
  cudaTriggerProgrammaticLaunchCompletion();
  cudaGridDependencySynchronize();

  partial result = no_keys();
  FOR_ROLLED (unsigned first = warp * MAX_PARTS; first < plan.splits; first += warps * MAX_PARTS)
    merge_strided(&result, splits + first * stride, stride, plan.splits - first, MAX_PARTS, lane);
  if (warps > 1) {
    store_record(merged[warp], &result, true);
    __syncthreads();
    if (warp) return;
    merge_strided(&result, (const float *)merged + RECORD_FLOATS, RECORD_FLOATS, warps - 1,
                  MAX_PARTS - 1, lane);
  }
  if (store_result(p, (uint32_t *)out_row, &result)) return;
  work.sequence = ccu_attention_find_sequence(&p.plan->layout, p.tables, sequence);
  attend_one(p, &work, query,
             plan.frequencies ? out_row : p.q + query_offset(p.plan->q, &work, query),
             (uint32_t *)out_row);
}
