/* What the host and the attention kernels agree on. */
#ifndef CCU_OPS_ATTENTION_PLAN_H
#define CCU_OPS_ATTENTION_PLAN_H

#include "ops/attention/sequences.h"

#include <ccuda/tensor_types.h>

/* In pieces of 16 bytes. */
typedef struct ccu_attention_strides {
  size_t sequence, head;
  unsigned token;
} ccu_attention_strides;

typedef struct ccu_attention_plan {
  ccu_attention_layout layout;
  unsigned heads; /* of q's whole batch */
  unsigned sequence_heads, heads_per_kv_head;
  unsigned head_pieces;   /* the head size, which may be less than the kernel's */
  unsigned tiles;         /* of a head */
  unsigned section_heads; /* whose jobs are taken together, the longest first */
  float scale;            /* for powers of 2; NaN if every query needs double */
  double exact_scale;
  ccu_attention_strides out, q, k, v;
} ccu_attention_plan;

typedef struct ccu_attention_maps {
  ccu_tensor_map out, q, k, v;
} ccu_attention_maps;

enum {
  CCU_ATTENTION_WARP_QUERIES = 16,
  /* Past a scaled score of this size, its rounding to float would show in the weights. */
  CCU_ATTENTION_MAX_BASE = 1 << 12,
  CCU_ATTENTION_SHRINK = 1 << 27, /* what queries of bf16 are divided by */

  CCU_ATTENTION_PANEL = 64, /* the columns that fill a row of the 128-byte swizzle */

  CCU_PORTABLE_QUERIES = 128,
  CCU_PORTABLE_JOB_BYTES = 64,
};

/* The thread blocks that share a multiprocessor, and the bytes of shared memory that each gets. */
#define CCU_HOPPER_BLOCKS(head_size, warps) ((warps) > 4 ? 1 : (head_size) > 64 ? 2 : 3)
#define CCU_HOPPER_SHARED(blocks) ((228 / (blocks) - 1) << 10)

/* Each kernel's head size, its warps that compute, and the keys of a block. */
#define CCU_PORTABLE_64 64, 4, 64
#define CCU_PORTABLE_128 128, 4, 32
#define CCU_PORTABLE_256 256, 8, 32
#define CCU_HOPPER_64 64, 12, 96
#define CCU_HOPPER_128 128, 8, 128
#define CCU_HOPPER_SMALL_64 64, 4, 64
#define CCU_HOPPER_SMALL_128 128, 4, 64

#endif
