/* cuSOLVER's dense calls. Each routine describes its operands, and `run` checks and queues them. */
#include "cudart/stand_ins/dense.h"

#include <ccuda/cudart/detail/cusolver_api.h>
#include <string.h>

CCU_STANDS_IN_FOR("cuSOLVER")

struct cusolverDnContext {
  cudaStream_t stream;
};

static cusolverStatus_t status_of(cudaError_t error) {
  switch (error) {
  case cudaSuccess: return CUSOLVER_STATUS_SUCCESS;
  case cudaErrorInvalidValue: return CUSOLVER_STATUS_INVALID_VALUE;
  case cudaErrorInitializationError: return CUSOLVER_STATUS_NOT_INITIALIZED;
  case cudaErrorMemoryAllocation: return CUSOLVER_STATUS_ALLOC_FAILED;
  case cudaErrorNotSupported: return CUSOLVER_STATUS_NOT_SUPPORTED;
  default: return CUSOLVER_STATUS_EXECUTION_FAILED;
  }
}

#define CUSOLVER_CALL(...) \
  CCU_STAND_IN(CCU_LIBRARY_CUSOLVER, cusolverStatus_t, status_of, __VA_ARGS__)

CUSOLVER_CALL(cusolverDnCreate, (cusolverDnHandle_t * handle), (handle), CCU_NEW(handle))
/* cuSOLVER's own waits for the device, and programs with managed memory rely on that. */
CUSOLVER_CALL(cusolverDnDestroy, (cusolverDnHandle_t handle), (handle),
              (free(handle), cudaDeviceSynchronize()))
CUSOLVER_CALL(cusolverDnSetStream, (cusolverDnHandle_t handle, cudaStream_t stream),
              (handle, stream), CCU_WITH(handle, (handle->stream = stream, cudaSuccess)))
CUSOLVER_CALL(cusolverDnGetStream, (cusolverDnHandle_t handle, cudaStream_t *stream),
              (handle, stream), CCU_WITH(handle, CCU_GIVE(stream, handle->stream)))

/* LAPACK needs an element for each line of the matrix, and works in blocks given more. */
static cudaError_t size_work(int m, int n, int *count) {
  enum { BLOCK = 64 };
  if ((m | n) < 0)
    return ccu_cudart_fail_value("m is %d and n is %d; neither may be negative", m, n);
  const int64_t lines = m > n ? m : n, blocked = (lines + BLOCK + 1) * BLOCK;
  return CCU_GIVE(count, (int)(blocked <= INT_MAX ? blocked : lines));
}

/* LAPACK would print its own complaint, and may end the program. */
static cudaError_t check_sizes(const ccu_raw_lapack *call) {
  const ccu_raw_dense *a = &call->a, *b = &call->b;
  const int64_t reflectors = call->list.rows;
  if (memchr(call->letters, '?', sizeof call->letters))
    return ccu_cudart_fail_value("a side, a triangle, an operation or a job is none that it takes");
  if ((call->routine == CCU_RAW_ORGQR && (a->cols > a->rows || reflectors > a->cols)) ||
      (call->routine == CCU_RAW_ORMQR && reflectors > a->rows) ||
      (call->routine == CCU_RAW_GESVD && a->cols > a->rows))
    return ccu_cudart_fail_value("the matrix is wider than it is high, or has too many reflectors");
  const int64_t needed = call->routine != CCU_RAW_ORMQR ? a->cols
                         : call->letters[0] == 'L'      ? b->cols
                                                        : b->rows;
  if (call->work.col_step && call->work.rows < (needed ? needed : 1))
    return ccu_cudart_fail_value("lwork is %d, which is less than its bufferSize",
                                 (int)call->work.rows);
  if (call->routine == CCU_RAW_GETRF && !call->list.data)
    return ccu_cudart_fail_lacking("the CPU does not factor without pivots");
  return cudaSuccess;
}

static cudaError_t run(cusolverDnHandle_t handle, ccu_raw_lapack call) {
  CCU_CUDART_NEED(handle);
  CCU_CUDART_TRY(check_sizes(&call));
  const struct {
    const char *name;
    const ccu_raw_dense *matrix;
  } operands[] = {{"A", &call.a},
                  {"the second matrix", &call.b},
                  {"VT", &call.c},
                  {"the pivots, tau or the values", &call.list},
                  {"the workspace", &call.work}};
  for (size_t i = 0; i < sizeof operands / sizeof *operands; i++) {
    const ccu_raw_dense *matrix = operands[i].matrix;
    if (!matrix->row_step) continue;
    if (matrix->col_step < matrix->rows || matrix->col_step < 1)
      return ccu_cudart_fail_value("%s has %d rows, and its leading dimension is %d",
                                   operands[i].name, (int)matrix->rows, (int)matrix->col_step);
    CCU_CUDART_TRY(ccu_dense_check(operands[i].name, matrix, 1));
  }
  if (call.info) CCU_CUDART_TRY(ccu_cudart_check_operand("info", call.info, sizeof(int), 1));
  return CCU_QUEUE(ccu_raw_lapack_run, handle->stream, &call);
}

static char letter_of(const char *letters, unsigned value) {
  return (char)(value < strlen(letters) ? letters[value] : '?');
}

/* U or VT, with `all` or else `some` of its lines. */
static ccu_raw_dense singular_vectors(signed char job, ccu_raw_dense all, int64_t some) {
  if (job == 'S') all.cols = some;
  return job == 'A' || job == 'S' ? all : (ccu_raw_dense){NULL, all.type, 0, 0, 1, 1};
}

static char job_of(signed char job, signed char other) {
  return (char)(job && strchr("ASON", job) && (job != 'O' || other != 'O') ? job : '?');
}

/* With the parameters that are in scope. */
#define MATRIX(data, rows, cols, ld)                                                              \
  (ccu_raw_dense) {                                                                               \
    (void *)(data), sizeof *(data) == sizeof(double) ? CUDA_R_64F : CUDA_R_32F, rows, cols, 1, ld \
  }
#define LIST(data, count) MATRIX(data, count, 1, (count) > 0 ? (count) : 1)
#define PIVOTS(count) ccu_dense_list(pivots, CUDA_R_32I, count)
#define UPLO letter_of("LU", uplo)
#define TRANS letter_of("NTT", trans)
#define LEAST (m < n ? m : n)
#define RUN(routine, ...) \
  run(handle, (ccu_raw_lapack){CCU_RAW_##routine, __VA_ARGS__, .info = info})

#define CALL(name, parameters, arguments, work)                                   \
  CUSOLVER_CALL(cusolverDn##name, (cusolverDnHandle_t handle, SPREAD parameters), \
                (handle, SPREAD arguments), work)
#define SPREAD(...) __VA_ARGS__

#define CALLS(P, T)                                                                               \
  CALL(P##potrf_bufferSize, (cublasFillMode_t uplo, int n, T *A, int lda, int *lwork),            \
       (uplo, n, A, lda, lwork), size_work(n, n, lwork))                                          \
  CALL(P##potrf, (cublasFillMode_t uplo, int n, T *A, int lda, T *work, int lwork, int *info),    \
       (uplo, n, A, lda, work, lwork, info), RUN(POTRF, {UPLO}, MATRIX(A, n, n, lda)))            \
  CALL(P##potrs,                                                                                  \
       (cublasFillMode_t uplo, int n, int nrhs, const T *A, int lda, T *B, int ldb, int *info),   \
       (uplo, n, nrhs, A, lda, B, ldb, info),                                                     \
       RUN(POTRS, {UPLO}, MATRIX(A, n, n, lda), MATRIX(B, n, nrhs, ldb)))                         \
  CALL(P##getrf_bufferSize, (int m, int n, T *A, int lda, int *lwork), (m, n, A, lda, lwork),     \
       size_work(m, n, lwork))                                                                    \
  CALL(P##getrf, (int m, int n, T *A, int lda, T *work, int *pivots, int *info),                  \
       (m, n, A, lda, work, pivots, info),                                                        \
       RUN(GETRF, .a = MATRIX(A, m, n, lda), .list = PIVOTS(LEAST)))                              \
  CALL(P##getrs,                                                                                  \
       (cublasOperation_t trans, int n, int nrhs, const T *A, int lda, const int *pivots, T *B,   \
        int ldb, int *info),                                                                      \
       (trans, n, nrhs, A, lda, pivots, B, ldb, info),                                            \
       RUN(GETRS, {TRANS}, MATRIX(A, n, n, lda), MATRIX(B, n, nrhs, ldb), .list = PIVOTS(n)))     \
  CALL(P##geqrf_bufferSize, (int m, int n, T *A, int lda, int *lwork), (m, n, A, lda, lwork),     \
       size_work(m, n, lwork))                                                                    \
  CALL(P##geqrf, (int m, int n, T *A, int lda, T *tau, T *work, int lwork, int *info),            \
       (m, n, A, lda, tau, work, lwork, info),                                                    \
       RUN(GEQRF, .a = MATRIX(A, m, n, lda), .list = LIST(tau, LEAST), LIST(work, lwork)))        \
  CALL(P##orgqr_bufferSize, (int m, int n, int k, const T *A, int lda, const T *tau, int *lwork), \
       (m, n, k, A, lda, tau, lwork), size_work(m, n, lwork))                                     \
  CALL(P##orgqr,                                                                                  \
       (int m, int n, int k, T *A, int lda, const T *tau, T *work, int lwork, int *info),         \
       (m, n, k, A, lda, tau, work, lwork, info),                                                 \
       RUN(ORGQR, .a = MATRIX(A, m, n, lda), .list = LIST(tau, k), LIST(work, lwork)))            \
  CALL(P##ormqr_bufferSize,                                                                       \
       (cublasSideMode_t side, cublasOperation_t trans, int m, int n, int k, const T *A, int lda, \
        const T *tau, const T *C, int ldc, int *lwork),                                           \
       (side, trans, m, n, k, A, lda, tau, C, ldc, lwork), size_work(m, n, lwork))                \
  CALL(P##ormqr,                                                                                  \
       (cublasSideMode_t side, cublasOperation_t trans, int m, int n, int k, const T *A, int lda, \
        const T *tau, T *C, int ldc, T *work, int lwork, int *info),                              \
       (side, trans, m, n, k, A, lda, tau, C, ldc, work, lwork, info),                            \
       RUN(ORMQR, {letter_of("LR", side), TRANS}, MATRIX(A, side ? n : m, k, lda),                \
           MATRIX(C, m, n, ldc), .list = LIST(tau, k), LIST(work, lwork)))                        \
  CALL(P##syevd_bufferSize,                                                                       \
       (cusolverEigMode_t jobz, cublasFillMode_t uplo, int n, const T *A, int lda, const T *W,    \
        int *lwork),                                                                              \
       (jobz, uplo, n, A, lda, W, lwork), size_work(n, n, lwork))                                 \
  CALL(P##syevd,                                                                                  \
       (cusolverEigMode_t jobz, cublasFillMode_t uplo, int n, T *A, int lda, T *W, T *work,       \
        int lwork, int *info),                                                                    \
       (jobz, uplo, n, A, lda, W, work, lwork, info),                                             \
       RUN(SYEVD, {letter_of("NV", jobz), UPLO}, MATRIX(A, n, n, lda), .list = LIST(W, n)))       \
  CALL(P##gesvd_bufferSize, (int m, int n, int *lwork), (m, n, lwork), size_work(m, n, lwork))    \
  CALL(P##gesvd,                                                                                  \
       (signed char jobu, signed char jobvt, int m, int n, T *A, int lda, T *S, T *U, int ldu,    \
        T *VT, int ldvt, T *work, int lwork, T *rwork, int *info),                                \
       (jobu, jobvt, m, n, A, lda, S, U, ldu, VT, ldvt, work, lwork, rwork, info),                \
       RUN(GESVD, {job_of(jobu, jobvt), job_of(jobvt, jobu)}, MATRIX(A, m, n, lda),               \
           singular_vectors(jobu, MATRIX(U, m, m, ldu), n),                                       \
           singular_vectors(jobvt, MATRIX(VT, n, n, ldvt), n), LIST(S, LEAST), LIST(work, lwork)))

CALLS(S, float)
CALLS(D, double)
