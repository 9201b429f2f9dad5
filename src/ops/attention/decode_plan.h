/* What the host and the kernels for few queries agree on. */
#ifndef CCU_OPS_ATTENTION_DECODE_PLAN_H
#define CCU_OPS_ATTENTION_DECODE_PLAN_H

#include "ops/attention/plan.h"

/* The queries of all the heads that share keys are a kv head's rows, token by token. A block takes
 * a group of those rows through one split of the keys. */
typedef struct ccu_decode_plan {
  ccu_attention_plan common;
  unsigned kv_heads, rows, groups, splits;
  unsigned per_sharing, per_split; /* reciprocals of heads_per_kv_head and of splits */
  unsigned team;                   /* the warps that a group's rows take: 1, 2 or 4 */
  unsigned stages;                 /* of each warp's ring: 2 or 3 */
  unsigned frequencies;
  unsigned prefetching_blocks, prefetched_slices; /* before the earlier kernel has ended */
  bool slices_cross_pages;
  ccu_attention_strides new_k, new_v;
} ccu_decode_plan;

/* A division would delay a block's start. This gives no less than the quotient, and just that if x
 * times the divisor is less than 2^31. */
static inline unsigned ccu_decode_reciprocal(size_t divisor) {
  return (unsigned)(((1u << 31) + divisor - 1) / divisor);
}
static inline unsigned ccu_decode_divide(unsigned x, unsigned reciprocal) {
  return (unsigned)((unsigned long long)x * reciprocal >> 31);
}

enum {
  CCU_DECODE_KEYS = 16, /* of a slice, which a warp takes at a time */
  CCU_DECODE_MAX_TEAM = 4,
  CCU_DECODE_MAX_PARTS = 8, /* that are merged at once: a block's warps, or a cluster's blocks */
  CCU_DECODE_HEADER_FLOATS = 8, /* before the sums of a partial result */
  CCU_DECODE_ROW_PADDING = 16,  /* bytes after a query in shared memory, against bank conflicts */
};

/* Of a thread, which leave a multiprocessor room for 16, 12 and 8 warps. */
#define CCU_DECODE_REGISTERS(head_size) ((head_size) == 64 ? 128 : (head_size) == 128 ? 168 : 255)

#endif
