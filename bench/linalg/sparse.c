/* CSR in f32, with 16 entries a row in random columns. */
#include <cusparse.h>

#include "linalg.h"

#include <ccuda/sparse.h>
#include <stdio.h>
#include <stdlib.h>

enum { PER_ROW = 16, COLUMNS = 32 };

static cusparseHandle_t handle;
static cusparseSpMatDescr_t theirs;
static cusparseDnVecDescr_t x, y;
static cusparseDnMatDescr_t b, c;
static ccu_sparse ours;
static size_t n;
static const float one = 1, zero = 0;

/* Gives the seconds that ccu_sparse_create took. */
static double make_matrices(void) {
  const size_t entries = n * PER_ROW, band = n / PER_ROW;
  const int64_t size = (int64_t)n;
  int32_t *indices = host_alloc(entries, sizeof *indices);
  ccu_slice_i32 offsets, columns;
  for (size_t i = 0; i <= n; i++) indices[i] = (int32_t)(i * PER_ROW);
  must(ccu_alloc_from(stream, &offsets, indices, n + 1));
  for (size_t i = 0; i < entries; i++)
    indices[i] = (int32_t)(i % PER_ROW * band + random_bits() % band);
  must(ccu_alloc_from(stream, &columns, indices, entries));
  free(indices);

  must_vendor(cusparseCreateCsr(&theirs, size, size, (int64_t)entries, offsets.device_ptr,
                                columns.device_ptr, floats[0].device_ptr, CUSPARSE_INDEX_32I,
                                CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO, CUDA_R_32F));
  must_vendor(cusparseCreateDnVec(&x, size, floats[1].device_ptr, CUDA_R_32F));
  must_vendor(cusparseCreateDnVec(&y, size, floats[2].device_ptr, CUDA_R_32F));
  must_vendor(cusparseCreateDnMat(&b, size, COLUMNS, COLUMNS, floats[1].device_ptr, CUDA_R_32F,
                                  CUSPARSE_ORDER_ROW));
  must_vendor(cusparseCreateDnMat(&c, size, COLUMNS, COLUMNS, floats[2].device_ptr, CUDA_R_32F,
                                  CUSPARSE_ORDER_ROW));
  const double start = seconds_now();
  must(ccu_sparse_create(stream, &ours, CCU_SPARSE_CSR, n, n,
                         (ccu_sparse_arrays){ccu_vector_of(offsets), ccu_vector_of(columns),
                                             ccu_strided(floats[0], entries, 1)}));
  return seconds_now() - start;
}

static void spmv(bool direct) {
  if (direct)
    must_vendor(cusparseSpMV(handle, CUSPARSE_OPERATION_NON_TRANSPOSE, &one, theirs, x, &zero, y,
                             CUDA_R_32F, CUSPARSE_SPMV_ALG_DEFAULT, workspace.device_ptr));
  else
    must(ccu_sparse_mv(stream, ccu_strided(floats[2], n, 1), 1, ours, ccu_strided(floats[1], n, 1),
                       0, NULL));
}

static void spmm(bool direct) {
  if (direct)
    must_vendor(cusparseSpMM(handle, CUSPARSE_OPERATION_NON_TRANSPOSE,
                             CUSPARSE_OPERATION_NON_TRANSPOSE, &one, theirs, b, &zero, c,
                             CUDA_R_32F, CUSPARSE_SPMM_ALG_DEFAULT, workspace.device_ptr));
  else
    must(ccu_sparse_mm(stream, ccu_row_major(floats[2], n, COLUMNS), 1, ours,
                       ccu_row_major(floats[1], n, COLUMNS), 0, NULL));
}

void sparse_duels(void) {
  must_vendor(cusparseCreate(&handle));
  must_vendor(cusparseSetStream(handle, native_stream));
  n = 32;
  make_matrices();
  duel_small("SpMV, 32 rows", spmv);
  duel_small("SpMM, 32 rows by 32 columns", spmm);
  n = 1 << 20;
  const double seconds = make_matrices();
  duel_large("SpMV, 2^20 rows", spmv, 10, NULL);
  duel_large("SpMM, 2^20 rows by 32 columns", spmm, 5, NULL);
  printf("%-44s %10.1f us\n", "checking and copying its 2^24 entries, once", seconds * 1e6);
}
