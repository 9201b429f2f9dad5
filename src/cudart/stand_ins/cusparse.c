#include "cudart/stand_ins/cusparse.h"

#include <string.h>

CCU_STANDS_IN_FOR("cuSPARSE")

cusparseStatus_t ccu_cusparse_status(cudaError_t error) {
  switch (error) {
  case cudaSuccess: return CUSPARSE_STATUS_SUCCESS;
  case cudaErrorInvalidValue: return CUSPARSE_STATUS_INVALID_VALUE;
  case cudaErrorInitializationError: return CUSPARSE_STATUS_NOT_INITIALIZED;
  case cudaErrorMemoryAllocation: return CUSPARSE_STATUS_ALLOC_FAILED;
  case cudaErrorNotSupported: return CUSPARSE_STATUS_NOT_SUPPORTED;
  case CCU_CUSPARSE_ZERO_PIVOT: return CUSPARSE_STATUS_ZERO_PIVOT;
  default: return CUSPARSE_STATUS_EXECUTION_FAILED;
  }
}

static const char *name_of(cusparseStatus_t status) {
#define NAME(name, value) \
  case name: return #name;
  switch (status) { CCU_CUSPARSE_STATUSES(NAME) }
  return "unrecognized error code";
}

const char *cusparseGetErrorName(cusparseStatus_t status) {
  CCU_FORWARD(CCU_LIBRARY_CUSPARSE, cusparseGetErrorName, (status), name_of(status));
  return name_of(status);
}

const char *cusparseGetErrorString(cusparseStatus_t status) {
  CCU_FORWARD(CCU_LIBRARY_CUSPARSE, cusparseGetErrorString, (status), name_of(status));
  return name_of(status);
}

/* Sets a member of an enum whose values go from 0 to `last`. */
#define SET(object, member, last)                                                \
  CCU_WITH(object, (unsigned)(member) <= (last)                                  \
                       ? (cudaError_t)((object)->member = (member), cudaSuccess) \
                       : ccu_cudart_fail_value(#member " is %d, which is none", (int)(member)))

CUSPARSE_CALL(cusparseCreate, (cusparseHandle_t * handle), (handle), CCU_NEW(handle))
/* cuSPARSE's own waits for the device, and programs with managed memory rely on that. */
CUSPARSE_CALL(cusparseDestroy, (cusparseHandle_t handle), (handle),
              (free(handle), cudaDeviceSynchronize()))
CUSPARSE_CALL(cusparseSetStream, (cusparseHandle_t handle, cudaStream_t stream), (handle, stream),
              CCU_WITH(handle, (handle->stream = stream, cudaSuccess)))
CUSPARSE_CALL(cusparseGetStream, (cusparseHandle_t handle, cudaStream_t *stream), (handle, stream),
              CCU_WITH(handle, CCU_GIVE(stream, handle->stream)))
CUSPARSE_CALL(cusparseSetPointerMode, (cusparseHandle_t handle, cusparsePointerMode_t pointer_mode),
              (handle, pointer_mode), SET(handle, pointer_mode, CUSPARSE_POINTER_MODE_DEVICE))

/* The older descriptor */

CUSPARSE_CALL(cusparseCreateMatDescr, (cusparseMatDescr_t * descr), (descr), CCU_NEW(descr))
CUSPARSE_CALL(cusparseDestroyMatDescr, (cusparseMatDescr_t descr), (descr), CCU_DELETE(descr))
CUSPARSE_CALL(cusparseSetMatType, (cusparseMatDescr_t descr, cusparseMatrixType_t type),
              (descr, type), SET(descr, type, CUSPARSE_MATRIX_TYPE_TRIANGULAR))
CUSPARSE_CALL(cusparseSetMatIndexBase, (cusparseMatDescr_t descr, cusparseIndexBase_t base),
              (descr, base), SET(descr, base, CUSPARSE_INDEX_BASE_ONE))

cusparseIndexBase_t cusparseGetMatIndexBase(cusparseMatDescr_t descr) {
  CCU_FORWARD(CCU_LIBRARY_CUSPARSE, cusparseGetMatIndexBase, (descr), CUSPARSE_INDEX_BASE_ZERO);
  return descr ? descr->base : CUSPARSE_INDEX_BASE_ZERO;
}

/* Sparse matrices */

static cudaError_t check_type(cudaDataType type) {
  if (type == CUDA_R_32F || type == CUDA_R_64F) return cudaSuccess;
  return ccu_cudart_fail_lacking("the type is %d; the CPU takes CUDA_R_32F and CUDA_R_64F",
                                 (int)type);
}

static ccu_dtype index_type_of(cusparseIndexType_t type) {
  return type == CUSPARSE_INDEX_32I   ? CCU_DTYPE_I32
         : type == CUSPARSE_INDEX_64I ? CCU_DTYPE_I64
                                      : CCU_DTYPE_NONE;
}

static cudaError_t create_sparse(cusparseSpMatDescr_t *descr, ccu_raw_sparse matrix) {
  CCU_CUDART_TRY(check_type(matrix.type));
  if (!matrix.outer_type || !matrix.inner_type)
    return ccu_cudart_fail_lacking("the CPU takes indices of 32 or 64 bits");
  if ((matrix.rows | matrix.cols | matrix.entries) < 0 || (matrix.rows | matrix.cols) > INT_MAX ||
      (unsigned)matrix.base > 1)
    return ccu_cudart_fail_value("a size is negative or above %d, or the base is neither 0 nor 1",
                                 INT_MAX);
  CCU_CUDART_TRY(CCU_NEW(descr));
  (*descr)->matrix = matrix;
  return cudaSuccess;
}

#define SPARSE(rows, cols, outer_type, inner_type, ...)                                            \
  create_sparse(descr,                                                                             \
                (ccu_raw_sparse){rows, cols, nnz, outer, inner, values, index_type_of(outer_type), \
                                 index_type_of(inner_type), (int)base, type, __VA_ARGS__})
#define ARRAYS descr, rows, cols, nnz, outer, inner, values

static cudaError_t set_attribute(ccu_raw_sparse *matrix, cusparseSpMatAttribute_t attribute,
                                 const void *data, size_t size) {
  unsigned value = UINT_MAX;
  if (data && size == sizeof value) memcpy(&value, data, size);
  if (value > 1 || (unsigned)attribute > CUSPARSE_SPMAT_DIAG_TYPE)
    return ccu_cudart_fail_value("the attribute, its size or its value is none of cuSPARSE's");
  if (attribute == CUSPARSE_SPMAT_DIAG_TYPE) matrix->unit = value;
  else matrix->upper = value != matrix->transposed;
  return cudaSuccess;
}

CUSPARSE_CALL(cusparseCreateCsr,
              (CCU_CUSPARSE_ARRAYS, cusparseIndexType_t outer_type, cusparseIndexType_t inner_type,
               cusparseIndexBase_t base, cudaDataType type),
              (ARRAYS, outer_type, inner_type, base, type),
              SPARSE(rows, cols, outer_type, inner_type, false))
CUSPARSE_CALL(cusparseCreateCsc,
              (CCU_CUSPARSE_ARRAYS, cusparseIndexType_t outer_type, cusparseIndexType_t inner_type,
               cusparseIndexBase_t base, cudaDataType type),
              (ARRAYS, outer_type, inner_type, base, type),
              SPARSE(cols, rows, outer_type, inner_type, .transposed = true, .upper = true))
CUSPARSE_CALL(cusparseCreateCoo,
              (CCU_CUSPARSE_ARRAYS, cusparseIndexType_t index_type, cusparseIndexBase_t base,
               cudaDataType type),
              (ARRAYS, index_type, base, type),
              SPARSE(rows, cols, index_type, index_type, .is_coo = true))
CUSPARSE_CALL(cusparseDestroySpMat, (cusparseConstSpMatDescr_t descr), (descr), CCU_DELETE(descr))
CUSPARSE_CALL(cusparseSpMatSetAttribute,
              (cusparseSpMatDescr_t descr, cusparseSpMatAttribute_t attribute, void *data,
               size_t size),
              (descr, attribute, data, size),
              CCU_WITH(descr, set_attribute(&descr->matrix, attribute, data, size)))

/* Dense vectors and matrices */

static cudaError_t create_vector(cusparseDnVecDescr_t *descr, ccu_raw_dense vector) {
  CCU_CUDART_TRY(check_type(vector.type));
  CCU_CUDART_TRY(ccu_dense_check_shape("the vector", &vector));
  CCU_CUDART_TRY(CCU_NEW(descr));
  (*descr)->matrix = vector;
  return cudaSuccess;
}

static cudaError_t create_matrix(cusparseDnMatDescr_t *descr, int64_t rows, int64_t cols,
                                 int64_t ld, void *values, cudaDataType type,
                                 cusparseOrder_t order) {
  const bool by_rows = order == CUSPARSE_ORDER_ROW;
  if (!by_rows && order != CUSPARSE_ORDER_COL)
    return ccu_cudart_fail_value("order is %d, which is no cusparseOrder_t", (int)order);
  const ccu_raw_dense matrix = {values, type, rows, cols, by_rows ? ld : 1, by_rows ? 1 : ld};
  CCU_CUDART_TRY(check_type(type));
  CCU_CUDART_TRY(ccu_dense_check_shape("the matrix", &matrix));
  CCU_CUDART_TRY(CCU_NEW(descr));
  (*descr)->matrix = matrix;
  return cudaSuccess;
}

#define SET_VALUES(member) CCU_WITH(descr, (descr->matrix.member = values, cudaSuccess))

CUSPARSE_CALL(cusparseCreateDnVec,
              (cusparseDnVecDescr_t * descr, int64_t size, void *values, cudaDataType type),
              (descr, size, values, type), create_vector(descr, ccu_dense_list(values, type, size)))
CUSPARSE_CALL(cusparseCreateDnMat,
              (cusparseDnMatDescr_t * descr, int64_t rows, int64_t cols, int64_t ld, void *values,
               cudaDataType type, cusparseOrder_t order),
              (descr, rows, cols, ld, values, type, order),
              create_matrix(descr, rows, cols, ld, values, type, order))
CUSPARSE_CALL(cusparseDestroyDnVec, (cusparseConstDnVecDescr_t descr), (descr), CCU_DELETE(descr))
CUSPARSE_CALL(cusparseDestroyDnMat, (cusparseConstDnMatDescr_t descr), (descr), CCU_DELETE(descr))
CUSPARSE_CALL(cusparseSpMatSetValues, (cusparseSpMatDescr_t descr, void *values), (descr, values),
              SET_VALUES(values))
CUSPARSE_CALL(cusparseDnVecSetValues, (cusparseDnVecDescr_t descr, void *values), (descr, values),
              SET_VALUES(data))
CUSPARSE_CALL(cusparseDnMatSetValues, (cusparseDnMatDescr_t descr, void *values), (descr, values),
              SET_VALUES(data))
