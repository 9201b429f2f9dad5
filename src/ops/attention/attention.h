/* A checked call of attention, as both back ends get it. */
#ifndef CCU_OPS_ATTENTION_ATTENTION_H
#define CCU_OPS_ATTENTION_ATTENTION_H

#include "ops/attention/sequences.h"
#include "ops/ops.h"

#include <ccuda/ops/attention.h>
#include <math.h>

/* The axes of each tensor. */
enum { BATCH, HEAD, TOKEN, COLUMN, AXES };

typedef struct ccu_attention_args {
  ccu_tensor out, q, k, v; /* none is empty */
  float scale;             /* not 0 */
  bool causal;
  ccu_attention_layout layout;
  ccu_slice_i32 lengths, starts, pages; /* these and the next three are zero if absent */
  ccu_slice_f32 rotary;
  ccu_tensor new_k, new_v;
  ccu_destination device;
} ccu_attention_args;

extern const ccu_engine ccu_attention_cpu;

/* Launches the kernels for many queries. They ignore `rotary`, `new_k` and `new_v`. */
CCU_MUST_CHECK ccu_status ccu_attention_queue(ccu_sequence *sequence, const void *data);

/* Query i sees the keys before i plus this. */
static inline size_t ccu_attention_horizon(const ccu_attention_args *args) {
  return args->k.dims[TOKEN] - (args->causal ? args->q.dims[TOKEN] - 1 : 0);
}

/* The code that works in float takes a positive scale that cannot undo a score's overflow or
 * underflow. For any other it gets NaN, which sends each query to the code in double. */
static inline float ccu_attention_float_scale(const ccu_attention_args *args) {
  return args->scale >= 0x1p-100f && args->scale <= 0x1p90f ? args->scale : NAN;
}

#endif
