/* Weights of 8 or 4 bits, and products with them. A few rows times a large matrix take as long as
 * reading the matrix does, so a quarter of the bytes take about a quarter of the time.
 *
 *   ccu_quantized b = {.dtype = CCU_DTYPE_BF16, .rows = k, .cols = n, .bits = 4, .group = 128};
 *   CCU_TRY(ccu_alloc_uninit(stream, &b.data, ccu_quantized_bytes(b)));
 *   CCU_TRY(ccu_quantize(stream, b, ccu_column_major(weights, k, n)));
 *   CCU_TRY(ccu_gemm_quantized(stream, c, a, b, CCU_NO_VECTOR, NULL)); */
#ifndef CCUDA_OPS_QUANTIZED_H
#define CCUDA_OPS_QUANTIZED_H

#include <ccuda/ops/gemm.h>

CCU_BEGIN_DECLS

enum { CCU_MAX_QUANTIZED_ROWS = 1 << 20 };

/* A view of a k x n matrix. Each column is cut into groups, and each group has a scale and an
 * offset: element = code * scale + offset. The bytes are the same on every device,
 * and may be stored: docs/reference/quantized.md gives their format. */
typedef struct ccu_quantized {
  ccu_slice_u8 data; /* starts at a multiple of 16 bytes */
  ccu_dtype dtype;   /* of the elements, the scales and the offsets: f16 or bf16 */
  size_t rows, cols;
  unsigned bits;  /* of a code: 4 or 8 */
  unsigned group; /* elements in one: 32, 64 or 128, which must divide `rows` */
} ccu_quantized;

/* The bytes that `data` needs. Gives 0 where the other members are wrong, and the calls below then
 * say why. */
CCU_API size_t ccu_quantized_bytes(ccu_quantized matrix);

/* `count` columns from `first` on, to quantise a matrix in parts. `first` is a multiple of 8, and
 * so is `count` unless they are the last. Using any other part is an error. */
CCU_API ccu_quantized ccu_quantized_columns(ccu_quantized matrix, size_t first, size_t count);

/* Queues the rounding of `from`, which has the shape and the type of `to`, in any layout. A group's
 * codes span its least to its greatest element. A group that is not all finite becomes NaN. */
CCU_API CCU_MUST_CHECK ccu_status ccu_quantize(ccu_stream stream, ccu_quantized to,
                                               ccu_matrix from);

/* Queues the way back. Each element is rounded once. */
CCU_API CCU_MUST_CHECK ccu_status ccu_dequantize(ccu_stream stream, ccu_matrix to,
                                                 ccu_quantized from);

/* As ccu_gemm, for an `a` of b's type, with no batches. With `gated`, c's columns are a multiple
 * of 8. It may borrow memory from the device's pool. */
CCU_API CCU_MUST_CHECK ccu_status ccu_gemm_quantized(ccu_stream stream, ccu_matrix c, ccu_matrix a,
                                                     ccu_quantized b, ccu_vector bias,
                                                     const ccu_gemm_desc *desc);

CCU_END_DECLS

#endif
