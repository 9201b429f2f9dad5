/* A row operation as its kernels get it, and what their launches share. */
#ifndef CCU_OPS_ROWS_CALL_H
#define CCU_OPS_ROWS_CALL_H

#include "ops/rows/rows.h"

#include <math.h>

enum { WARP = 32 };

/* Each row's elements lie side by side. */
typedef struct row_call {
  operation op;
  ccu_dtype dtype;
  size_t element_size;
  ccu_slice_u8 y, x, addend, weight, bias; /* x is written if it has an addend */
  size_t rows, cols, y_stride, x_stride, addend_stride;
  float epsilon;
  size_t copy_bytes; /* from one copy of the weights to the next, or 0 if there are no copies */
} row_call;

static inline size_t row_bytes(const row_call *call) { return call->cols * call->element_size; }

static inline bool is_aligned_like_x(const row_call *call, ccu_slice_u8 other) {
  return !other.len ||
         ((uintptr_t)call->x.device_ptr - (uintptr_t)other.device_ptr) % CCU_ROW_CHUNK_BYTES == 0;
}

/* Whether the rows differ in alignment. */
static inline bool is_ragged(const row_call *call) {
  return call->x_stride * call->element_size % CCU_ROW_CHUNK_BYTES;
}

/* Much further ahead, a prefetched row leaves the cache before its turn. */
static inline size_t prefetch_bytes(const row_call *call) {
  enum { PREFETCH_BYTES = 3 << 20 };
  return call->addend.len ? PREFETCH_BYTES / 2 : PREFETCH_BYTES;
}

/* In float, an epsilon above 1 could make a whole row underflow before its weights are applied. */
static inline ccu_row_shape shape_of(const row_call *call) {
  return (ccu_row_shape){(unsigned)call->rows,
                         (int)call->cols,
                         (unsigned)call->y_stride,
                         (unsigned)call->x_stride,
                         (unsigned)call->addend_stride,
                         call->epsilon,
                         call->epsilon <= 1 ? call->epsilon : NAN};
}

/* Each kernel's first arguments. */
#define ARGUMENTS(call)                                                                     \
  (call)->y, (call)->addend.len ? (call)->x : (ccu_slice_u8){0}, (call)->x, (call)->addend, \
      (call)->weight, (call)->bias, shape_of(call)

/* Defines `name(call)`, which gives the launcher for the call's operation and type among the
 * kernels with that prefix. */
#define DEFINE_LAUNCHER_FOR(name, prefix)                                             \
  static __typeof__(prefix##softmax_f32_launch) *name(const row_call *call) {         \
    if (call->op == SOFTMAX) return LAUNCHER_BY_TYPE(prefix##softmax, call->dtype);   \
    if (call->op == RMS_NORM) return LAUNCHER_BY_TYPE(prefix##rms_norm, call->dtype); \
    return LAUNCHER_BY_TYPE(prefix##layer_norm, call->dtype);                         \
  }
#define LAUNCHER_BY_TYPE(name, dtype)             \
  ((dtype) == CCU_DTYPE_F32   ? name##_f32_launch \
   : (dtype) == CCU_DTYPE_F16 ? name##_f16_launch \
                              : name##_bf16_launch)

/* short_rows.c */
bool ccu_rows_suit_tiles(const row_call *call);
CCU_MUST_CHECK ccu_status ccu_rows_launch_tiles(ccu_stream stream, const row_call *call,
                                                const ccu_destination *device);

/* split_rows.c */
CCU_MUST_CHECK ccu_status ccu_rows_launch_parts(ccu_sequence *sequence, const row_call *call,
                                                const ccu_destination *device);

#endif
