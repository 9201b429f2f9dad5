/* Operations on each row of a matrix. `x` and `y` hold `rows` rows of `cols` elements, one after
 * another, at any alignment. `y` may be `x`, but overlaps nothing else. The arithmetic is in float.
 * A slice that is too short is an error, and so is `cols` past CCU_MAX_COLS. */
#ifndef CCUDA_OPS_ROWS_H
#define CCUDA_OPS_ROWS_H

#include <ccuda/slice.h>

CCU_BEGIN_DECLS

enum { CCU_MAX_COLS = 1 << 30 };

/* y = exp(x) / sum(exp(x)). Minus infinity gives 0, unless the whole row is that: then NaN. */
CCU_API CCU_MUST_CHECK ccu_status ccu_softmax_f32(ccu_stream stream, ccu_slice_f32 y,
                                                  ccu_slice_f32 x, size_t rows, size_t cols);
CCU_API CCU_MUST_CHECK ccu_status ccu_softmax_bf16(ccu_stream stream, ccu_slice_bf16 y,
                                                   ccu_slice_bf16 x, size_t rows, size_t cols);

/* y = (x - mean(x)) / sqrt(variance(x) + epsilon) * weight + bias, where the variance divides by
 * `cols`. `weight` and `bias` have `cols` elements; a zero slice leaves either out. */
CCU_API CCU_MUST_CHECK ccu_status ccu_layer_norm_f32(ccu_stream stream, ccu_slice_f32 y,
                                                     ccu_slice_f32 x, ccu_slice_f32 weight,
                                                     ccu_slice_f32 bias, size_t rows, size_t cols,
                                                     float epsilon);
CCU_API CCU_MUST_CHECK ccu_status ccu_layer_norm_bf16(ccu_stream stream, ccu_slice_bf16 y,
                                                      ccu_slice_bf16 x, ccu_slice_bf16 weight,
                                                      ccu_slice_bf16 bias, size_t rows, size_t cols,
                                                      float epsilon);

/* y = x / sqrt(mean(x * x) + epsilon) * weight. A zero slice leaves the weight out. */
CCU_API CCU_MUST_CHECK ccu_status ccu_rms_norm_f32(ccu_stream stream, ccu_slice_f32 y,
                                                   ccu_slice_f32 x, ccu_slice_f32 weight,
                                                   size_t rows, size_t cols, float epsilon);
CCU_API CCU_MUST_CHECK ccu_status ccu_rms_norm_bf16(ccu_stream stream, ccu_slice_bf16 y,
                                                    ccu_slice_bf16 x, ccu_slice_bf16 weight,
                                                    size_t rows, size_t cols, float epsilon);

CCU_END_DECLS

#endif
