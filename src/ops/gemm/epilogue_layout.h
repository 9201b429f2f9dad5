/* How the sums of a product become c, as the host tells a kernel. */
#ifndef CCU_OPS_GEMM_EPILOGUE_LAYOUT_H
#define CCU_OPS_GEMM_EPILOGUE_LAYOUT_H

#include <stdbool.h>
#include <stddef.h>

typedef enum ccu_gemm_type { CCU_GEMM_BF16, CCU_GEMM_F16, CCU_GEMM_F32 } ccu_gemm_type;

/* In elements. */
typedef struct ccu_gemm_strides {
  size_t batch, row, column;
} ccu_gemm_strides;

typedef struct ccu_epilogue {
  unsigned m, n; /* of c; with a gate, the sums of its column j are in columns j and n + j */
  float scale;   /* never 0 */
  bool relu, gelu, silu, gated;
  ccu_gemm_type c_type, bias_type;
  ccu_gemm_strides c, residual;
  size_t bias_stride;
} ccu_epilogue;

static inline size_t ccu_gemm_offset(ccu_gemm_strides strides, size_t index, size_t row,
                                     size_t column) {
  return index * strides.batch + row * strides.row + column * strides.column;
}

#endif
