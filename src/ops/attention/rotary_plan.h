/* What the host and the rotary kernels agree on. */
#ifndef CCU_OPS_ATTENTION_ROTARY_PLAN_H
#define CCU_OPS_ATTENTION_ROTARY_PLAN_H

#include "ops/attention/sequences.h"

/* In elements. */
typedef struct ccu_rotary_strides {
  size_t batch, head, token, column;
} ccu_rotary_strides;

/* A tensor that is turned, or only copied, into another. */
typedef struct ccu_rotary_move {
  unsigned heads, frequencies;
  ccu_rotary_strides to, from;
} ccu_rotary_move;

/* There are three moves: of x or the queries, and of new keys and values into their cache. A row of
 * threads takes a token of a group of heads, which share its angles. */
typedef struct ccu_rotary_plan {
  ccu_attention_layout layout;
  unsigned groups[3], rows;
  size_t position_strides[2];
  ccu_rotary_move moves[3];
} ccu_rotary_plan;

enum {
  CCU_ROTARY_GROUP_HEADS = 8,
  CCU_ROTARY_WIDTH = 4, /* the pairs that a thread takes, if they are aligned and side by side */
  CCU_ROTARY_THREADS = 128,
};

#endif
