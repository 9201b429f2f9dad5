/* The CPU needs no buffers and no analysis, so those calls only check what the routine would. */
#include "cudart/stand_ins/cusparse.h"

#include <inttypes.h>

/* Not 0, which programs take for a failure. */
enum { BUFFER_BYTES = 16 };

static size_t index_size(ccu_dtype type) { return type == CCU_DTYPE_I64 ? 8 : 4; }

static cudaError_t check_arrays(const ccu_raw_sparse *a) {
  const size_t entries = (size_t)a->entries, offsets = a->rows ? (size_t)a->rows + 1 : 0;
  CCU_CUDART_TRY(ccu_cudart_check_operand(
      "A's offsets or rows", a->outer, index_size(a->outer_type), a->is_coo ? entries : offsets));
  CCU_CUDART_TRY(
      ccu_cudart_check_operand("A's indices", a->inner, index_size(a->inner_type), entries));
  return ccu_cudart_check_operand("A's values", a->values, ccu_raw_type_size(a->type), entries);
}

/* Products and solves */

/* What SpMV, SpMM and SpSV are given. */
typedef struct request {
  ccu_sparse_routine routine;
  cusparseHandle_t handle;
  cusparseOperation_t opA, opB;
  const void *alpha, *beta;
  cusparseConstSpMatDescr_t A;
  const ccu_raw_dense *input, *output;
  cudaDataType type;
} request;

static cudaError_t describe(const request *given, ccu_raw_sparse_call *call) {
  if (!given->handle || !given->A || !given->input || !given->output)
    return ccu_cudart_fail_value("the handle or a descriptor is NULL");
  if ((unsigned)given->opA > CUSPARSE_OPERATION_CONJUGATE_TRANSPOSE ||
      (unsigned)given->opB > CUSPARSE_OPERATION_CONJUGATE_TRANSPOSE)
    return ccu_cudart_fail_value("an operation is no cusparseOperation_t");
  *call = (ccu_raw_sparse_call){
      given->routine,
      given->A->matrix,
      *given->output,
      ccu_dense_transposed(*given->input, given->opB),
      {given->type, given->handle->pointer_mode == CUSPARSE_POINTER_MODE_DEVICE}};
  ccu_raw_sparse *a = &call->a;
  a->transposed ^= given->opA != CUSPARSE_OPERATION_NON_TRANSPOSE;
  const int64_t rows = a->transposed ? a->cols : a->rows, cols = a->transposed ? a->rows : a->cols;
  const bool solves = given->routine == CCU_SPARSE_SOLVE;
  if (rows != call->c.rows || cols != call->b.rows || call->b.cols != call->c.cols ||
      (solves && rows != cols))
    return ccu_cudart_fail_value("A is %" PRId64 " x %" PRId64 ", the input is %" PRId64
                                 " x %" PRId64 " and the output is %" PRId64 " x %" PRId64,
                                 rows, cols, call->b.rows, call->b.cols, call->c.rows,
                                 call->c.cols);
  if (given->type != call->c.type)
    return ccu_cudart_fail_lacking("the CPU computes only in the output's type");
  return solves && a->is_coo ? ccu_cudart_fail_lacking("the CPU solves only with CSR and CSC")
                             : cudaSuccess;
}

static cudaError_t check(request given) { return describe(&given, &(ccu_raw_sparse_call){0}); }

static cudaError_t size_buffer(request given, size_t *bytes) {
  CCU_CUDART_TRY(check(given));
  return CCU_GIVE(bytes, BUFFER_BYTES);
}

static cudaError_t run(request given) {
  ccu_raw_sparse_call call;
  CCU_CUDART_TRY(describe(&given, &call));
  CCU_CUDART_TRY(CCU_TAKE_FACTOR(call.factors, alpha, given.alpha));
  if (call.routine == CCU_SPARSE_MULTIPLY)
    CCU_CUDART_TRY(CCU_TAKE_FACTOR(call.factors, beta, given.beta));
  CCU_CUDART_TRY(check_arrays(&call.a));
  CCU_CUDART_TRY(ccu_dense_check("the input", &call.b, 1));
  CCU_CUDART_TRY(ccu_dense_check("the output", &call.c, 1));
  return CCU_QUEUE(ccu_raw_sparse_run, given.handle->stream, &call);
}

#define REQUEST(routine, opB, beta, input, output)                                \
  (request) {                                                                     \
    routine, handle, opA, opB, alpha, beta, A, (input) ? &(input)->matrix : NULL, \
        (output) ? &(output)->matrix : NULL, type                                 \
  }

#define SPMV handle, opA, alpha, A, x, beta, y, type, alg
#define SPMV_REQUEST REQUEST(CCU_SPARSE_MULTIPLY, CUSPARSE_OPERATION_NON_TRANSPOSE, beta, x, y)
CUSPARSE_CALL(cusparseSpMV_bufferSize, (CCU_CUSPARSE_SPMV, size_t *bytes), (SPMV, bytes),
              size_buffer(SPMV_REQUEST, bytes))
CUSPARSE_CALL(cusparseSpMV_preprocess, (CCU_CUSPARSE_SPMV, void *buffer), (SPMV, buffer),
              check(SPMV_REQUEST))
CUSPARSE_CALL(cusparseSpMV, (CCU_CUSPARSE_SPMV, void *buffer), (SPMV, buffer), run(SPMV_REQUEST))

#define SPMM handle, opA, opB, alpha, A, B, beta, C, type, alg
#define SPMM_REQUEST REQUEST(CCU_SPARSE_MULTIPLY, opB, beta, B, C)
CUSPARSE_CALL(cusparseSpMM_bufferSize, (CCU_CUSPARSE_SPMM, size_t *bytes), (SPMM, bytes),
              size_buffer(SPMM_REQUEST, bytes))
CUSPARSE_CALL(cusparseSpMM_preprocess, (CCU_CUSPARSE_SPMM, void *buffer), (SPMM, buffer),
              check(SPMM_REQUEST))
CUSPARSE_CALL(cusparseSpMM, (CCU_CUSPARSE_SPMM, void *buffer), (SPMM, buffer), run(SPMM_REQUEST))

struct cusparseSpSVDescr {
  bool is_analysed;
};

static cudaError_t analyse(request given, cusparseSpSVDescr_t plan) {
  CCU_CUDART_TRY(CCU_WITH(plan, check(given)));
  plan->is_analysed = true;
  return cudaSuccess;
}

#define SPSV handle, opA, alpha, A, x, y, type, alg, plan
#define SPSV_REQUEST REQUEST(CCU_SPARSE_SOLVE, CUSPARSE_OPERATION_NON_TRANSPOSE, NULL, x, y)
CUSPARSE_CALL(cusparseSpSV_createDescr, (cusparseSpSVDescr_t * plan), (plan), CCU_NEW(plan))
CUSPARSE_CALL(cusparseSpSV_destroyDescr, (cusparseSpSVDescr_t plan), (plan), CCU_DELETE(plan))
CUSPARSE_CALL(cusparseSpSV_bufferSize, (CCU_CUSPARSE_SPSV, size_t *bytes), (SPSV, bytes),
              size_buffer(SPSV_REQUEST, bytes))
CUSPARSE_CALL(cusparseSpSV_analysis, (CCU_CUSPARSE_SPSV, void *buffer), (SPSV, buffer),
              analyse(SPSV_REQUEST, plan))
CUSPARSE_CALL(cusparseSpSV_solve, (CCU_CUSPARSE_SPSV), (SPSV),
              plan && plan->is_analysed
                  ? run(SPSV_REQUEST)
                  : ccu_cudart_fail_value("cusparseSpSV_analysis has not been called"))

/* The incomplete LU */

struct csrilu02Info {
  int zero_pivot; /* which a stream writes */
};

static cudaError_t create_info(csrilu02Info_t *info) {
  CCU_CUDART_TRY(CCU_NEW(info));
  (*info)->zero_pivot = -1;
  return cudaSuccess;
}

static cudaError_t destroy_info(csrilu02Info_t info) {
  const cudaError_t error = cudaDeviceSynchronize();
  free(info);
  return error;
}

static cudaError_t factor(ccu_sparse_routine routine, cudaDataType type,
                          CCU_CUSPARSE_ILU(const void)) {
  if (!handle || !descr || !info || (m | nnz) < 0 || descr->type != CUSPARSE_MATRIX_TYPE_GENERAL)
    return ccu_cudart_fail_value(
        "a handle is NULL, a size is negative, or the matrix is not general");
  const ccu_raw_sparse_call call = {routine,
                                    {m, m, nnz, offsets, columns, (void *)values, CCU_DTYPE_I32,
                                     CCU_DTYPE_I32, (int)descr->base, type},
                                    .zero_pivot = &info->zero_pivot};
  CCU_CUDART_TRY(check_arrays(&call.a));
  return CCU_QUEUE(ccu_raw_sparse_run, handle->stream, &call);
}

static cudaError_t get_zero_pivot(cusparseHandle_t handle, csrilu02Info_t info, int *row) {
  if (!handle || !info) return ccu_cudart_fail_value("the handle or info is NULL");
  CCU_CUDART_TRY(cudaDeviceSynchronize());
  CCU_CUDART_TRY(cudaMemcpy(row, &info->zero_pivot, sizeof *row, cudaMemcpyDefault));
  if (info->zero_pivot < 0) return cudaSuccess;
  return ccu_cudart_fail(CCU_CUSPARSE_ZERO_PIVOT, "the pivot of row %d is 0", info->zero_pivot);
}

CUSPARSE_CALL(cusparseCreateCsrilu02Info, (csrilu02Info_t * info), (info), create_info(info))
CUSPARSE_CALL(cusparseDestroyCsrilu02Info, (csrilu02Info_t info), (info), destroy_info(info))
CUSPARSE_CALL(cusparseXcsrilu02_zeroPivot, (cusparseHandle_t handle, csrilu02Info_t info, int *row),
              (handle, info, row), get_zero_pivot(handle, info, row))

#define ILU handle, m, nnz, descr, values, offsets, columns, info
#define ILU_CALLS(P, T, type)                                                                      \
  CUSPARSE_CALL(cusparse##P##csrilu02_bufferSize, (CCU_CUSPARSE_ILU(T), int *bytes), (ILU, bytes), \
                CCU_GIVE(bytes, BUFFER_BYTES))                                                     \
  CUSPARSE_CALL(cusparse##P##csrilu02_analysis,                                                    \
                (CCU_CUSPARSE_ILU(const T), cusparseSolvePolicy_t policy, void *buffer),           \
                (ILU, policy, buffer), factor(CCU_SPARSE_FIND_GAP, type, ILU))                     \
  CUSPARSE_CALL(cusparse##P##csrilu02,                                                             \
                (CCU_CUSPARSE_ILU(T), cusparseSolvePolicy_t policy, void *buffer),                 \
                (ILU, policy, buffer), factor(CCU_SPARSE_FACTOR, type, ILU))

ILU_CALLS(S, float, CUDA_R_32F)
ILU_CALLS(D, double, CUDA_R_64F)
