/* A checked call of attention, as both back ends get it. */
#ifndef CCU_OPS_ATTENTION_ATTENTION_H
#define CCU_OPS_ATTENTION_ATTENTION_H

#include "ops/attention/plan.h"
#include "ops/ops.h"

#include <ccuda/ops/attention.h>
#include <math.h>
#include <string.h>

/* The axes of each tensor. */
enum { BATCH, HEAD, TOKEN, COLUMN, AXES };

typedef struct ccu_attention_args {
  ccu_tensor out, q, k, v; /* none is empty */
  float scale;             /* not 0 */
  ccu_attention_layout layout;
  ccu_slice_i32 lengths, starts, pages; /* these and the next three are zero if absent */
  ccu_slice_f32 rotary;
  ccu_tensor new_k, new_v;
  ccu_destination device;
} ccu_attention_args;

extern const ccu_engine ccu_attention_cpu;

/* Launches the kernels for many queries. They ignore `rotary`, `new_k` and `new_v`. */
CCU_MUST_CHECK ccu_status ccu_attention_queue(ccu_sequence *sequence, const void *data);

/* The same for few queries, which are not packed. These do not ignore them. */
bool ccu_decode_suits(const ccu_attention_args *args);
CCU_MUST_CHECK ccu_status ccu_decode_queue(ccu_sequence *sequence, const ccu_attention_args *args);

/* Queues what those three ask for, and leaves arguments that lack them. */
CCU_MUST_CHECK ccu_status ccu_turn_and_append(ccu_sequence *sequence, ccu_attention_args *args);

/* The limits of q, and of ccu_rotary's x. */
CCU_MUST_CHECK ccu_status ccu_check_heads(const ccu_operands *operands, const ccu_tensor *x,
                                          size_t frequencies);

static inline bool ccu_has_shape(const ccu_tensor *tensor, const size_t *dims) {
  return !memcmp(tensor->dims, dims, AXES * sizeof *dims);
}

ccu_attention_strides ccu_attention_strides_of(const ccu_tensor *tensor);

/* For tiles of that many queries. */
ccu_attention_plan ccu_attention_plan_for(const ccu_attention_args *args, size_t tile_queries);

/* Replaces the tensor by a dense stand-in, unless the kernels can use it where it lies. */
CCU_MUST_CHECK ccu_status ccu_attention_make_suitable(ccu_sequence *sequence, ccu_tensor *tensor,
                                                      ccu_access access);

/* The code that works in float takes a positive scale that cannot undo a score's overflow or
 * underflow. For any other it gets NaN, which sends each query to the code in double. */
static inline float ccu_attention_float_scale(const ccu_attention_args *args) {
  return args->scale >= 0x1p-100f && args->scale <= 0x1p90f ? args->scale : NAN;
}

#endif
