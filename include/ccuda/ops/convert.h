/* Copies that may change the element type, between any two of f64, f32, f16, bf16, e4m3 and e5m2.
 * Each value is rounded once, to nearest and a tie to even. Past its largest value, an 8-bit type
 * saturates and the others give infinity. NaN stays NaN, and within one type the bits are copied.
 * The matrices have any stride, order and alignment, and `y` overlaps nothing. */
#ifndef CCUDA_OPS_CONVERT_H
#define CCUDA_OPS_CONVERT_H

#include <ccuda/error_flag.h>
#include <ccuda/matrix.h>

CCU_BEGIN_DECLS

/* y = x, which has the same shape. */
CCU_API CCU_MUST_CHECK ccu_status ccu_convert(ccu_stream stream, ccu_matrix y, ccu_matrix x);

typedef struct ccu_embedding_desc {
  ccu_slice_error_flag error; /* one flag, which a bad token sets to CCU_FLAG_OUT_OF_BOUNDS */
} ccu_embedding_desc;

/* Row i of `y` = row tokens[i] of `table`. `tokens` holds i32 or i64. A token that is no row of the
 * table reads nothing, and gives a row of NaN. `desc` may be NULL. */
CCU_API CCU_MUST_CHECK ccu_status ccu_embedding(ccu_stream stream, ccu_matrix y, ccu_matrix table,
                                                ccu_vector tokens, const ccu_embedding_desc *desc);

CCU_END_DECLS

#endif
