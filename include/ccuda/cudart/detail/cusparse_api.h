/* The calls of cuSPARSE that also run on the CPU, for cusparse.h where there is no toolkit. */
#ifndef CCUDA_CUDART_DETAIL_CUSPARSE_API_H
#define CCUDA_CUDART_DETAIL_CUSPARSE_API_H
#define CUSPARSEAPI /* programs ask for it */

#include <ccuda/cudart/cuda_runtime_api.h>
#include <ccuda/cudart/library_types.h>

#define CCU_CUSPARSE_STATUSES(X)                  \
  X(CUSPARSE_STATUS_SUCCESS, 0)                   \
  X(CUSPARSE_STATUS_NOT_INITIALIZED, 1)           \
  X(CUSPARSE_STATUS_ALLOC_FAILED, 2)              \
  X(CUSPARSE_STATUS_INVALID_VALUE, 3)             \
  X(CUSPARSE_STATUS_ARCH_MISMATCH, 4)             \
  X(CUSPARSE_STATUS_MAPPING_ERROR, 5)             \
  X(CUSPARSE_STATUS_EXECUTION_FAILED, 6)          \
  X(CUSPARSE_STATUS_INTERNAL_ERROR, 7)            \
  X(CUSPARSE_STATUS_MATRIX_TYPE_NOT_SUPPORTED, 8) \
  X(CUSPARSE_STATUS_ZERO_PIVOT, 9)                \
  X(CUSPARSE_STATUS_NOT_SUPPORTED, 10)
typedef enum { CCU_CUSPARSE_STATUSES(CCU_CUDART_ENUMERATOR) } cusparseStatus_t;

typedef enum {
  CUSPARSE_POINTER_MODE_HOST = 0,
  CUSPARSE_POINTER_MODE_DEVICE = 1
} cusparsePointerMode_t;
typedef enum {
  CUSPARSE_OPERATION_NON_TRANSPOSE = 0,
  CUSPARSE_OPERATION_TRANSPOSE = 1,
  CUSPARSE_OPERATION_CONJUGATE_TRANSPOSE = 2
} cusparseOperation_t;
typedef enum { CUSPARSE_INDEX_BASE_ZERO = 0, CUSPARSE_INDEX_BASE_ONE = 1 } cusparseIndexBase_t;
typedef enum { CUSPARSE_INDEX_32I = 2, CUSPARSE_INDEX_64I = 3 } cusparseIndexType_t;
typedef enum { CUSPARSE_ORDER_COL = 1, CUSPARSE_ORDER_ROW = 2 } cusparseOrder_t;
typedef enum { CUSPARSE_FILL_MODE_LOWER = 0, CUSPARSE_FILL_MODE_UPPER = 1 } cusparseFillMode_t;
typedef enum { CUSPARSE_DIAG_TYPE_NON_UNIT = 0, CUSPARSE_DIAG_TYPE_UNIT = 1 } cusparseDiagType_t;
typedef enum {
  CUSPARSE_SPMAT_FILL_MODE = 0,
  CUSPARSE_SPMAT_DIAG_TYPE = 1
} cusparseSpMatAttribute_t;
typedef enum {
  CUSPARSE_MATRIX_TYPE_GENERAL = 0,
  CUSPARSE_MATRIX_TYPE_SYMMETRIC = 1,
  CUSPARSE_MATRIX_TYPE_HERMITIAN = 2,
  CUSPARSE_MATRIX_TYPE_TRIANGULAR = 3
} cusparseMatrixType_t;
typedef enum {
  CUSPARSE_SOLVE_POLICY_NO_LEVEL = 0,
  CUSPARSE_SOLVE_POLICY_USE_LEVEL = 1
} cusparseSolvePolicy_t;
typedef enum {
  CUSPARSE_SPMV_ALG_DEFAULT = 0,
  CUSPARSE_SPMV_COO_ALG1 = 1,
  CUSPARSE_SPMV_CSR_ALG1 = 2,
  CUSPARSE_SPMV_CSR_ALG2 = 3,
  CUSPARSE_SPMV_COO_ALG2 = 4
} cusparseSpMVAlg_t;
typedef enum {
  CUSPARSE_SPMM_ALG_DEFAULT = 0,
  CUSPARSE_SPMM_COO_ALG1 = 1,
  CUSPARSE_SPMM_COO_ALG2 = 2,
  CUSPARSE_SPMM_COO_ALG3 = 3,
  CUSPARSE_SPMM_CSR_ALG1 = 4,
  CUSPARSE_SPMM_COO_ALG4 = 5,
  CUSPARSE_SPMM_CSR_ALG2 = 6,
  CUSPARSE_SPMM_CSR_ALG3 = 12
} cusparseSpMMAlg_t;
typedef enum { CUSPARSE_SPSV_ALG_DEFAULT = 0 } cusparseSpSVAlg_t;

typedef struct cusparseContext *cusparseHandle_t;
typedef struct cusparseMatDescr *cusparseMatDescr_t;
typedef struct cusparseSpMatDescr *cusparseSpMatDescr_t;
typedef struct cusparseDnVecDescr *cusparseDnVecDescr_t;
typedef struct cusparseDnMatDescr *cusparseDnMatDescr_t;
typedef const struct cusparseSpMatDescr *cusparseConstSpMatDescr_t;
typedef const struct cusparseDnVecDescr *cusparseConstDnVecDescr_t;
typedef const struct cusparseDnMatDescr *cusparseConstDnMatDescr_t;
typedef struct cusparseSpSVDescr *cusparseSpSVDescr_t;
typedef struct csrilu02Info *csrilu02Info_t;

/* What the calls of one routine begin with. */
#define CCU_CUSPARSE_ARRAYS                                                                       \
  cusparseSpMatDescr_t *descr, int64_t rows, int64_t cols, int64_t nnz, void *outer, void *inner, \
      void *values
#define CCU_CUSPARSE_SPMV                                                         \
  cusparseHandle_t handle, cusparseOperation_t opA, const void *alpha,            \
      cusparseConstSpMatDescr_t A, cusparseConstDnVecDescr_t x, const void *beta, \
      cusparseDnVecDescr_t y, cudaDataType type, cusparseSpMVAlg_t alg
#define CCU_CUSPARSE_SPMM                                                                       \
  cusparseHandle_t handle, cusparseOperation_t opA, cusparseOperation_t opB, const void *alpha, \
      cusparseConstSpMatDescr_t A, cusparseConstDnMatDescr_t B, const void *beta,               \
      cusparseDnMatDescr_t C, cudaDataType type, cusparseSpMMAlg_t alg
#define CCU_CUSPARSE_SPSV                                                               \
  cusparseHandle_t handle, cusparseOperation_t opA, const void *alpha,                  \
      cusparseConstSpMatDescr_t A, cusparseConstDnVecDescr_t x, cusparseDnVecDescr_t y, \
      cudaDataType type, cusparseSpSVAlg_t alg, cusparseSpSVDescr_t plan
#define CCU_CUSPARSE_ILU(T)                                                     \
  cusparseHandle_t handle, int m, int nnz, cusparseMatDescr_t descr, T *values, \
      const int *offsets, const int *columns, csrilu02Info_t info

#define CCU_CUSPARSE_ILU_CALLS(P, T)                                                           \
  cusparseStatus_t cusparse##P##csrilu02_bufferSize(CCU_CUSPARSE_ILU(T), int *bytes);          \
  cusparseStatus_t cusparse##P##csrilu02_analysis(CCU_CUSPARSE_ILU(const T),                   \
                                                  cusparseSolvePolicy_t policy, void *buffer); \
  cusparseStatus_t cusparse##P##csrilu02(CCU_CUSPARSE_ILU(T), cusparseSolvePolicy_t policy,    \
                                         void *buffer);

CCU_BEGIN_DECLS

const char *cusparseGetErrorName(cusparseStatus_t status);
const char *cusparseGetErrorString(cusparseStatus_t status);
cusparseIndexBase_t cusparseGetMatIndexBase(cusparseMatDescr_t descr);
cusparseStatus_t cusparseCreate(cusparseHandle_t *handle);
cusparseStatus_t cusparseDestroy(cusparseHandle_t handle);
cusparseStatus_t cusparseSetStream(cusparseHandle_t handle, cudaStream_t stream);
cusparseStatus_t cusparseGetStream(cusparseHandle_t handle, cudaStream_t *stream);
cusparseStatus_t cusparseSetPointerMode(cusparseHandle_t handle,
                                        cusparsePointerMode_t pointer_mode);
cusparseStatus_t cusparseCreateMatDescr(cusparseMatDescr_t *descr);
cusparseStatus_t cusparseDestroyMatDescr(cusparseMatDescr_t descr);
cusparseStatus_t cusparseSetMatType(cusparseMatDescr_t descr, cusparseMatrixType_t type);
cusparseStatus_t cusparseSetMatIndexBase(cusparseMatDescr_t descr, cusparseIndexBase_t base);
cusparseStatus_t cusparseCreateCsr(CCU_CUSPARSE_ARRAYS, cusparseIndexType_t outer_type,
                                   cusparseIndexType_t inner_type, cusparseIndexBase_t base,
                                   cudaDataType type);
cusparseStatus_t cusparseCreateCsc(CCU_CUSPARSE_ARRAYS, cusparseIndexType_t outer_type,
                                   cusparseIndexType_t inner_type, cusparseIndexBase_t base,
                                   cudaDataType type);
cusparseStatus_t cusparseCreateCoo(CCU_CUSPARSE_ARRAYS, cusparseIndexType_t index_type,
                                   cusparseIndexBase_t base, cudaDataType type);
cusparseStatus_t cusparseDestroySpMat(cusparseConstSpMatDescr_t descr);
cusparseStatus_t cusparseSpMatSetAttribute(cusparseSpMatDescr_t descr,
                                           cusparseSpMatAttribute_t attribute, void *data,
                                           size_t size);
cusparseStatus_t cusparseCreateDnVec(cusparseDnVecDescr_t *descr, int64_t size, void *values,
                                     cudaDataType type);
cusparseStatus_t cusparseCreateDnMat(cusparseDnMatDescr_t *descr, int64_t rows, int64_t cols,
                                     int64_t ld, void *values, cudaDataType type,
                                     cusparseOrder_t order);
cusparseStatus_t cusparseDestroyDnVec(cusparseConstDnVecDescr_t descr);
cusparseStatus_t cusparseDestroyDnMat(cusparseConstDnMatDescr_t descr);
cusparseStatus_t cusparseSpMatSetValues(cusparseSpMatDescr_t descr, void *values);
cusparseStatus_t cusparseDnVecSetValues(cusparseDnVecDescr_t descr, void *values);
cusparseStatus_t cusparseDnMatSetValues(cusparseDnMatDescr_t descr, void *values);

cusparseStatus_t cusparseSpMV_bufferSize(CCU_CUSPARSE_SPMV, size_t *bytes);
cusparseStatus_t cusparseSpMV_preprocess(CCU_CUSPARSE_SPMV, void *buffer);
cusparseStatus_t cusparseSpMV(CCU_CUSPARSE_SPMV, void *buffer);
cusparseStatus_t cusparseSpMM_bufferSize(CCU_CUSPARSE_SPMM, size_t *bytes);
cusparseStatus_t cusparseSpMM_preprocess(CCU_CUSPARSE_SPMM, void *buffer);
cusparseStatus_t cusparseSpMM(CCU_CUSPARSE_SPMM, void *buffer);
cusparseStatus_t cusparseSpSV_createDescr(cusparseSpSVDescr_t *plan);
cusparseStatus_t cusparseSpSV_destroyDescr(cusparseSpSVDescr_t plan);
cusparseStatus_t cusparseSpSV_bufferSize(CCU_CUSPARSE_SPSV, size_t *bytes);
cusparseStatus_t cusparseSpSV_analysis(CCU_CUSPARSE_SPSV, void *buffer);
cusparseStatus_t cusparseSpSV_solve(CCU_CUSPARSE_SPSV);
cusparseStatus_t cusparseCreateCsrilu02Info(csrilu02Info_t *info);
cusparseStatus_t cusparseDestroyCsrilu02Info(csrilu02Info_t info);
cusparseStatus_t cusparseXcsrilu02_zeroPivot(cusparseHandle_t handle, csrilu02Info_t info,
                                             int *row);
CCU_CUSPARSE_ILU_CALLS(S, float)
CCU_CUSPARSE_ILU_CALLS(D, double)

CCU_END_DECLS

#endif
