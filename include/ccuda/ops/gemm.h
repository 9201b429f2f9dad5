/* Matrix products on tensor cores: c = activation(scale a b + bias) + residual. The sums and all
 * that follows them are in f32, and the result is rounded once. */
#ifndef CCUDA_OPS_GEMM_H
#define CCUDA_OPS_GEMM_H

#include <ccuda/matmul.h>

CCU_BEGIN_DECLS

enum { CCU_MAX_GEMM_SIZE = 1 << 30 }; /* of m, n and k */

/* Whatever is zero is left out. */
typedef struct ccu_gemm_desc {
  ccu_matmul_activation activation;
  float scale;
  ccu_matrix residual; /* of c's shape and type; it may be c itself */
  /* b and the bias have 2n columns, and the activation of the first n multiplies the last n. */
  bool gated;
  /* a, which is no batch, first goes through ccu_rms_norm with these. */
  ccu_vector norm_weight;
  float norm_epsilon;
  /* f32 factors of the elements of an fp8 a and b. Along each side they have one element, or one
   * for each 128; along m and n they may also have one for each. */
  ccu_matrix a_scales, b_scales;
} ccu_gemm_desc;

/* Queues the product of an m x k `a` and a k x n `b`. Both hold f16, or both bf16, and `c` holds
 * the same or f32; or they hold fp8, but not both e5m2, and `c` holds any of those three. Each may
 * have any order, stride and alignment, and batches are as for ccu_blas_gemm. `bias` is
 * CCU_NO_VECTOR, or has an element for each column of `b`, of c's type or for f32 also of 16 bits.
 * `c` shares no element with an input. `desc` may be NULL.
 *
 * It takes ccuda's kernel or the back end's library, whichever is faster, and needs no library from
 * sm_80 on or on the CPU. It may borrow memory from the device's pool. */
CCU_API CCU_MUST_CHECK ccu_status ccu_gemm(ccu_stream stream, ccu_matrix c, ccu_matrix a,
                                           ccu_matrix b, ccu_vector bias,
                                           const ccu_gemm_desc *desc);

CCU_END_DECLS

#endif
