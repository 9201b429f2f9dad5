/* cuSPARSE. cusparse.c has the handles and descriptors, and cusparse_routines.c what uses them. */
#ifndef CCU_CUDART_STAND_INS_CUSPARSE_H
#define CCU_CUDART_STAND_INS_CUSPARSE_H

#include "cudart/stand_ins/dense.h"

#include <ccuda/cudart/detail/cusparse_api.h>

struct cusparseContext {
  cudaStream_t stream;
  cusparsePointerMode_t pointer_mode;
};

struct cusparseMatDescr {
  cusparseMatrixType_t type;
  cusparseIndexBase_t base;
};

struct cusparseSpMatDescr {
  ccu_raw_sparse matrix; /* CSC is the transpose of CSR */
};

struct cusparseDnVecDescr {
  ccu_raw_dense matrix;
};

struct cusparseDnMatDescr {
  ccu_raw_dense matrix;
};

/* An error of the runtime's that stands for that status. */
#define CCU_CUSPARSE_ZERO_PIVOT cudaErrorIllegalState

cusparseStatus_t ccu_cusparse_status(cudaError_t error);
#define CUSPARSE_CALL(...) \
  CCU_STAND_IN(CCU_LIBRARY_CUSPARSE, cusparseStatus_t, ccu_cusparse_status, __VA_ARGS__)

#endif
