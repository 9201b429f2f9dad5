/* Operations on each row of a matrix of f32, f16 or bf16, with any stride, order and alignment. The
 * operands of a call have one type. `y` has the shape of `x` and may be `x`, but overlaps nothing
 * else. No finite input makes a step overflow or lose the result's precision. */
#ifndef CCUDA_OPS_ROWS_H
#define CCUDA_OPS_ROWS_H

#include <ccuda/matrix.h>

CCU_BEGIN_DECLS

enum { CCU_MAX_COLS = 1 << 30 };

/* y = exp(x) / sum(exp(x)). Minus infinity gives 0, unless the whole row is that: then NaN. */
CCU_API CCU_MUST_CHECK ccu_status ccu_softmax(ccu_stream stream, ccu_matrix y, ccu_matrix x);

/* y = (x - mean(x)) / sqrt(variance(x) + epsilon) * weight + bias, where the variance divides by
 * the number of columns. `weight` and `bias` have an element for each, or are CCU_NO_VECTOR.
 * `epsilon` may be 0, and 0 / 0 then counts as 0. */
CCU_API CCU_MUST_CHECK ccu_status ccu_layer_norm(ccu_stream stream, ccu_matrix y, ccu_matrix x,
                                                 ccu_vector weight, ccu_vector bias, float epsilon);

/* y = x / sqrt(mean(x * x) + epsilon) * weight, with `weight` and `epsilon` as above. */
CCU_API CCU_MUST_CHECK ccu_status ccu_rms_norm(ccu_stream stream, ccu_matrix y, ccu_matrix x,
                                               ccu_vector weight, float epsilon);

/* residual += x, rounded to its type, and then y = the norm of `residual`, in one pass over memory.
 * `residual` has the shape of `x`, and overlaps nothing. */
CCU_API CCU_MUST_CHECK ccu_status ccu_add_layer_norm(ccu_stream stream, ccu_matrix y,
                                                     ccu_matrix residual, ccu_matrix x,
                                                     ccu_vector weight, ccu_vector bias,
                                                     float epsilon);
CCU_API CCU_MUST_CHECK ccu_status ccu_add_rms_norm(ccu_stream stream, ccu_matrix y,
                                                   ccu_matrix residual, ccu_matrix x,
                                                   ccu_vector weight, float epsilon);

CCU_END_DECLS

#endif
