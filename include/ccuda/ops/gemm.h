/* Matrix products on tensor cores: c = activation(a * b + bias). The sums, the bias and the
 * activation are in float, and the result is rounded once. */
#ifndef CCUDA_OPS_GEMM_H
#define CCUDA_OPS_GEMM_H

#include <ccuda/slice.h>

CCU_BEGIN_DECLS

enum { CCU_MAX_GEMM_SIZE = 1 << 30 };

typedef enum ccu_gemm_activation {
  CCU_GEMM_IDENTITY,
  CCU_GEMM_GELU, /* x / 2 * (1 + tanh(sqrt(2 / pi) * (x + 0.044715 x^3))) */
} ccu_gemm_activation;

/* Matrices are stored row by row: c is m x n, a is m x k, and b is k x n. */
typedef struct ccu_gemm_desc {
  size_t m, n, k;
  size_t a_stride, b_stride, c_stride; /* elements from one row to the next; 0 for a row's length */
  bool b_transposed;                   /* b is stored n x k, as a linear layer's weights are */
  ccu_gemm_activation activation;

  /* For tests and tuning. */
  bool portable; /* use the sm_80 kernel on sm_90 too */
  unsigned
      tile_n; /* the sm_90 kernel's tile has 64, 128, 192 or 256 columns; 0 to have it chosen */
} ccu_gemm_desc;

/* Queues the product, on sm_80 or later. `bias` has n elements, or is a zero slice. From its first
 * element to its last, `c` overlaps no input. Any alignment works, but a matrix whose rows do not
 * all start at multiples of 16 bytes goes through a copy, borrowed from the device's pool; so do
 * `c` and `bias` unless n is a multiple of 8. */
CCU_API CCU_MUST_CHECK ccu_status ccu_gemm_bf16(ccu_stream stream, ccu_slice_bf16 c,
                                                ccu_slice_bf16 a, ccu_slice_bf16 b,
                                                ccu_slice_bf16 bias, const ccu_gemm_desc *desc);
CCU_API CCU_MUST_CHECK ccu_status ccu_gemm_f16(ccu_stream stream, ccu_slice_f16 c, ccu_slice_f16 a,
                                               ccu_slice_f16 b, ccu_slice_f16 bias,
                                               const ccu_gemm_desc *desc);

CCU_END_DECLS

#endif
