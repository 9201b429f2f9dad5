/* The calls of cuSOLVER that also run on the CPU, for cusolverDn.h where there is no toolkit. */
#ifndef CCUDA_CUDART_DETAIL_CUSOLVER_API_H
#define CCUDA_CUDART_DETAIL_CUSOLVER_API_H
#define CUSOLVER_COMMON_H_ /* programs ask for it */

#include <ccuda/cudart/cublas_api.h>

typedef enum {
  CUSOLVER_STATUS_SUCCESS = 0,
  CUSOLVER_STATUS_NOT_INITIALIZED = 1,
  CUSOLVER_STATUS_ALLOC_FAILED = 2,
  CUSOLVER_STATUS_INVALID_VALUE = 3,
  CUSOLVER_STATUS_ARCH_MISMATCH = 4,
  CUSOLVER_STATUS_MAPPING_ERROR = 5,
  CUSOLVER_STATUS_EXECUTION_FAILED = 6,
  CUSOLVER_STATUS_INTERNAL_ERROR = 7,
  CUSOLVER_STATUS_MATRIX_TYPE_NOT_SUPPORTED = 8,
  CUSOLVER_STATUS_NOT_SUPPORTED = 9,
  CUSOLVER_STATUS_ZERO_PIVOT = 10,
  CUSOLVER_STATUS_INVALID_LICENSE = 11
} cusolverStatus_t;
typedef enum { CUSOLVER_EIG_MODE_NOVECTOR = 0, CUSOLVER_EIG_MODE_VECTOR = 1 } cusolverEigMode_t;

typedef struct cusolverDnContext *cusolverDnHandle_t;

#define CCU_CUSOLVER_CALL(name, ...) \
  cusolverStatus_t cusolverDn##name(cusolverDnHandle_t handle, __VA_ARGS__);

/* P is the letter of the type T. */
#define CCU_CUSOLVER_CALLS(P, T)                                                                   \
  CCU_CUSOLVER_CALL(P##potrf_bufferSize, cublasFillMode_t uplo, int n, T *A, int lda, int *lwork)  \
  CCU_CUSOLVER_CALL(P##potrf, cublasFillMode_t uplo, int n, T *A, int lda, T *work, int lwork,     \
                    int *info)                                                                     \
  CCU_CUSOLVER_CALL(P##potrs, cublasFillMode_t uplo, int n, int nrhs, const T *A, int lda, T *B,   \
                    int ldb, int *info)                                                            \
  CCU_CUSOLVER_CALL(P##getrf_bufferSize, int m, int n, T *A, int lda, int *lwork)                  \
  CCU_CUSOLVER_CALL(P##getrf, int m, int n, T *A, int lda, T *work, int *pivots, int *info)        \
  CCU_CUSOLVER_CALL(P##getrs, cublasOperation_t trans, int n, int nrhs, const T *A, int lda,       \
                    const int *pivots, T *B, int ldb, int *info)                                   \
  CCU_CUSOLVER_CALL(P##geqrf_bufferSize, int m, int n, T *A, int lda, int *lwork)                  \
  CCU_CUSOLVER_CALL(P##geqrf, int m, int n, T *A, int lda, T *tau, T *work, int lwork, int *info)  \
  CCU_CUSOLVER_CALL(P##orgqr_bufferSize, int m, int n, int k, const T *A, int lda, const T *tau,   \
                    int *lwork)                                                                    \
  CCU_CUSOLVER_CALL(P##orgqr, int m, int n, int k, T *A, int lda, const T *tau, T *work,           \
                    int lwork, int *info)                                                          \
  CCU_CUSOLVER_CALL(P##ormqr_bufferSize, cublasSideMode_t side, cublasOperation_t trans, int m,    \
                    int n, int k, const T *A, int lda, const T *tau, const T *C, int ldc,          \
                    int *lwork)                                                                    \
  CCU_CUSOLVER_CALL(P##ormqr, cublasSideMode_t side, cublasOperation_t trans, int m, int n, int k, \
                    const T *A, int lda, const T *tau, T *C, int ldc, T *work, int lwork,          \
                    int *info)                                                                     \
  CCU_CUSOLVER_CALL(P##syevd_bufferSize, cusolverEigMode_t jobz, cublasFillMode_t uplo, int n,     \
                    const T *A, int lda, const T *W, int *lwork)                                   \
  CCU_CUSOLVER_CALL(P##syevd, cusolverEigMode_t jobz, cublasFillMode_t uplo, int n, T *A, int lda, \
                    T *W, T *work, int lwork, int *info)                                           \
  CCU_CUSOLVER_CALL(P##gesvd_bufferSize, int m, int n, int *lwork)                                 \
  CCU_CUSOLVER_CALL(P##gesvd, signed char jobu, signed char jobvt, int m, int n, T *A, int lda,    \
                    T *S, T *U, int ldu, T *VT, int ldvt, T *work, int lwork, T *rwork, int *info)

CCU_BEGIN_DECLS

cusolverStatus_t cusolverDnCreate(cusolverDnHandle_t *handle);
cusolverStatus_t cusolverDnDestroy(cusolverDnHandle_t handle);
CCU_CUSOLVER_CALL(SetStream, cudaStream_t stream)
CCU_CUSOLVER_CALL(GetStream, cudaStream_t *stream)
CCU_CUSOLVER_CALLS(S, float)
CCU_CUSOLVER_CALLS(D, double)

CCU_END_DECLS

#endif
