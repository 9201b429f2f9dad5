/* cuBLAS's calls. Each routine is one function over all types, which describes its operands; call.c
 * checks that description and queues it.
 *
 *   handle.c, transfer.c                handles and their modes; copies to and from the host
 *   vectors.c, matrices.c, gemm.c       level 1; levels 2 and 3; and the general products */
#ifndef CCU_CUDART_CUBLAS_CUBLAS_H
#define CCU_CUDART_CUBLAS_CUBLAS_H

#include "cudart/math/math.h"

#include <ccuda/cudart/cublas_api.h>

struct cublasContext {
  cudaStream_t stream;
  cublasPointerMode_t pointer_mode;
  cublasMath_t math_mode;
};

typedef struct ccu_cublas_operand {
  const char *name; /* NULL for none */
  const void *data;
  int rows, cols, ld; /* after the operation; a vector has one column */
  cublasOperation_t operation;
  long long batch_stride;
  bool is_vector;
} ccu_cublas_operand;

#define CCU_VECTOR(x, count, increment) \
  ((ccu_cublas_operand){#x, x, count, 1, increment, .is_vector = true})
#define CCU_MATRIX(A, operation, rows, cols, ld) \
  ((ccu_cublas_operand){#A, (const void *)(A), rows, cols, ld, operation})

/* The operands, the factors and the modes of `raw` are filled in from the rest. */
typedef struct ccu_cublas_call {
  ccu_raw_blas raw;
  ccu_cublas_operand c, a, b;
  int factor_count;
  const void *alpha, *beta;
  bool is_trial; /* it is only checked */
} ccu_cublas_call;

/* One call of m x n, with everything in one type. */
static inline ccu_raw_blas ccu_cublas_plain(ccu_blas_routine routine, cudaDataType type, int m,
                                            int n) {
  return (ccu_raw_blas){routine, type, type, type, m, n, .batch = 1};
}

cudaError_t ccu_cublas_run(cublasHandle_t handle, ccu_cublas_call *call);
CCU_CUDART_API cublasStatus_t ccu_cublas_status_of(cudaError_t error);

#define CCU_CUBLAS_NEED_HANDLE()      \
  CCU_CUDART_TRY(handle ? cudaSuccess \
                        : ccu_cudart_fail(cudaErrorInvalidResourceHandle, "handle is NULL"))

/* Defines a public call that takes a handle, from its parameters and what it does. */
#define CCU_CUBLAS_DEFINE(name, work, ...)                          \
  cublasStatus_t cublas##name(cublasHandle_t handle, __VA_ARGS__) { \
    return ccu_cublas_status_of(CCU_CUDART_APART(work));            \
  }

#endif
