/* In f64. The direct side reads cuSOLVER's info, without which it knows nothing. */
#include <cusolverDn.h>

#include "linalg.h"

#include <ccuda/blas.h>
#include <ccuda/solver.h>

static cusolverDnHandle_t handle;
static ccu_slice_i32 pivots, info;
static int n;

#define N ((size_t)n)
#define SQUARE(slice) ccu_column_major(slice, N, N)
#define A doubles[2].device_ptr
#define LIST ccu_strided(doubles[1], N, 1)
#define WORK (double *)workspace.device_ptr
#define WORK_SIZE (int)(workspace.len / sizeof(double))

static void read_info(void) {
  int code;
  must_vendor(cuMemcpyDtoHAsync(&code, (CUdeviceptr)info.device_ptr, sizeof code, native_stream));
  must_vendor(cuStreamSynchronize(native_stream));
  must_vendor(code);
}

static void make_random(void) { must(ccu_copy(stream, doubles[2], doubles[0], N * N)); }

static void make_definite(void) {
  make_random();
  const ccu_slice_f64 shifts = ccu_subslice(doubles[1], 0, N);
  must(ccu_fill(stream, shifts, (double)n));
  must(ccu_blas_axpy(stream, ccu_matrix_diagonal(SQUARE(doubles[2])), 1, ccu_vector_of(shifts)));
}

static void lu(bool direct) {
  if (!direct)
    return must(ccu_solver_lu(stream, SQUARE(doubles[2]), ccu_subslice(pivots, 0, N), NULL));
  must_vendor(cusolverDnDgetrf(handle, n, n, A, n, WORK, pivots.device_ptr, info.device_ptr));
  read_info();
}

static void cholesky(bool direct) {
  if (!direct) return must(ccu_solver_cholesky(stream, SQUARE(doubles[2]), CCU_LOWER, NULL));
  must_vendor(
      cusolverDnDpotrf(handle, CUBLAS_FILL_MODE_LOWER, n, A, n, WORK, WORK_SIZE, info.device_ptr));
  read_info();
}

static void qr(bool direct) {
  if (direct)
    must_vendor(cusolverDnDgeqrf(handle, n, n, A, n, doubles[1].device_ptr, WORK, WORK_SIZE,
                                 info.device_ptr));
  else must(ccu_solver_qr(stream, SQUARE(doubles[2]), LIST));
}

static void eigen(bool direct) {
  if (!direct)
    return must(ccu_solver_eigen(stream, LIST, SQUARE(doubles[2]), SQUARE(doubles[0]), CCU_LOWER));
  must_vendor(cusolverDnDsyevd(handle, CUSOLVER_EIG_MODE_VECTOR, CUBLAS_FILL_MODE_LOWER, n, A, n,
                               doubles[1].device_ptr, WORK, WORK_SIZE, info.device_ptr));
  read_info();
}

static void svd(bool direct) {
  if (!direct)
    return must(ccu_solver_svd(stream, CCU_NO_MATRIX, LIST, CCU_NO_MATRIX, SQUARE(doubles[2])));
  must_vendor(cusolverDnDgesvd(handle, 'N', 'N', n, n, A, n, doubles[1].device_ptr, NULL, n, NULL,
                               n, WORK, WORK_SIZE, NULL, info.device_ptr));
  read_info();
}

void solver_duels(void) {
  must_vendor(cusolverDnCreate(&handle));
  must_vendor(cusolverDnSetStream(handle, native_stream));
  must(ccu_alloc(stream, &pivots, 4096));
  must(ccu_alloc(stream, &info, 1));
  n = 32;
  duel_large("LU, 32", lu, 1, make_random);
  duel_large("Cholesky, 32", cholesky, 1, make_definite);
  n = 4096;
  duel_large("LU, 4096", lu, 1, make_random);
  duel_large("Cholesky, 4096", cholesky, 1, make_definite);
  n = 2048;
  duel_large("QR, 2048", qr, 1, make_random);
  n = 1024;
  duel_large("eigenvectors, 1024", eigen, 1, make_random);
  duel_large("singular values, 1024", svd, 1, make_random);
}
