#include <cublasLt.h>
#include <cublas_v2.h>

#include "linalg.h"

#include <ccuda/blas.h>
#include <ccuda/matmul.h>

static cublasHandle_t handle;
static int n;
static const float one = 1, zero = 0, small = 1e-3f;

#define N ((size_t)n)
#define SQUARE(slice) ccu_column_major(slice, N, N)
#define VECTOR(slice) ccu_strided(slice, N, 1)
#define A floats[0].device_ptr
#define B floats[1].device_ptr
#define C floats[2].device_ptr

static void axpy(bool direct) {
  if (direct) must_vendor(cublasSaxpy(handle, n, &small, A, 1, C, 1));
  else must(ccu_blas_axpy(stream, VECTOR(floats[2]), small, VECTOR(floats[0])));
}

/* ccuda then has to make its context current for each call. */
static void axpy_without_context(bool direct) {
  static CUcontext taken;
  if (!direct && !taken) must_vendor(cuCtxPopCurrent(&taken));
  if (direct && taken) {
    must_vendor(cuCtxPushCurrent(taken));
    taken = NULL;
  }
  axpy(direct);
}

static void dot(bool direct) {
  float theirs;
  double ours;
  if (direct) must_vendor(cublasSdot(handle, n, A, 1, B, 1, &theirs));
  else must(ccu_blas_dot(stream, &ours, VECTOR(floats[0]), VECTOR(floats[1])));
}

static void gemv(bool direct) {
  if (direct) must_vendor(cublasSgemv(handle, CUBLAS_OP_N, n, n, &one, A, n, B, 1, &zero, C, 1));
  else must(ccu_blas_gemv(stream, VECTOR(floats[2]), 1, SQUARE(floats[0]), VECTOR(floats[1]), 0));
}

static void gemm(bool direct) {
  if (direct)
    must_vendor(
        cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, A, n, B, n, &zero, C, n));
  else must(ccu_blas_gemm(stream, SQUARE(floats[2]), 1, SQUARE(floats[0]), SQUARE(floats[1]), 0));
}

static void gemm_bf16(bool direct) {
  if (direct)
    must_vendor(cublasGemmEx(handle, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, halves[0].device_ptr,
                             CUDA_R_16BF, n, halves[1].device_ptr, CUDA_R_16BF, n, &zero,
                             halves[2].device_ptr, CUDA_R_16BF, n, CUBLAS_COMPUTE_32F,
                             CUBLAS_GEMM_DEFAULT));
  else must(ccu_blas_gemm(stream, SQUARE(halves[2]), 1, SQUARE(halves[0]), SQUARE(halves[1]), 0));
}

enum { BATCH = 1024 };
static ccu_blas_batch batch;
static ccu_slice_ptr pointers;

static void strided(bool direct) {
#define MANY(slice) ccu_batched(SQUARE(slice), BATCH, N *N)
  if (direct)
    must_vendor(cublasSgemmStridedBatched(handle, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, A, n,
                                          n * n, B, n, n * n, &zero, C, n, n * n, BATCH));
  else must(ccu_blas_gemm(stream, MANY(floats[2]), 1, MANY(floats[0]), MANY(floats[1]), 0));
}

static void make_batch(void) {
  static ccu_blas_product products[BATCH];
  static void *addresses[3 * BATCH];
  for (size_t i = 0; i < BATCH; i++) {
    ccu_matrix views[3];
    for (size_t which = 0; which < 3; which++) {
      views[which] = SQUARE(ccu_subslice(floats[which], i * N * N, N * N));
      addresses[which * BATCH + i] = views[which].data.address;
    }
    products[i] = (ccu_blas_product){views[2], 1, views[0], views[1], 0};
  }
  must(ccu_blas_batch_create(stream, &batch, products, BATCH));
  must(ccu_alloc_from(stream, &pointers, addresses, COUNT(addresses)));
}

static void scattered(bool direct) {
  float **all = (float **)pointers.device_ptr;
  if (direct)
    must_vendor(cublasSgemmBatched(handle, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one,
                                   (const float **)all, n, (const float **)all + BATCH, n, &zero,
                                   all + 2 * BATCH, n, BATCH));
  else must(ccu_blas_batch_run(stream, batch));
}

/* A linear layer in bf16, with its bias and GELU. */
static cublasLtMatmulDesc_t operation;
static cublasLtMatrixLayout_t layout;
static cublasLtMatmulHeuristicResult_t best;
static ccu_matmul plan;
#define LAYER(slice) ccu_row_major(slice, N, N)
#define BIAS VECTOR(halves[0])

static void make_plans(void) {
  const size_t most = 32 << 20;
  const cublasOperation_t transposed = CUBLAS_OP_T;
  const cublasLtEpilogue_t epilogue = CUBLASLT_EPILOGUE_GELU_BIAS;
  cublasLtMatmulPreference_t preference;
  int count;
  must_vendor(cublasLtMatmulDescCreate(&operation, CUBLAS_COMPUTE_32F, CUDA_R_32F));
  must_vendor(cublasLtMatmulDescSetAttribute(operation, CUBLASLT_MATMUL_DESC_TRANSA, &transposed,
                                             sizeof transposed));
  must_vendor(cublasLtMatmulDescSetAttribute(operation, CUBLASLT_MATMUL_DESC_EPILOGUE, &epilogue,
                                             sizeof epilogue));
  must_vendor(cublasLtMatmulDescSetAttribute(operation, CUBLASLT_MATMUL_DESC_BIAS_POINTER,
                                             (const void *)&halves[0].device_ptr, sizeof(void *)));
  must_vendor(cublasLtMatrixLayoutCreate(&layout, CUDA_R_16BF, N, N, n));
  must_vendor(cublasLtMatmulPreferenceCreate(&preference));
  must_vendor(cublasLtMatmulPreferenceSetAttribute(
      preference, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, &most, sizeof most));
  must_vendor(cublasLtMatmulAlgoGetHeuristic((cublasLtHandle_t)handle, operation, layout, layout,
                                             layout, layout, preference, 1, &best, &count));
  must(ccu_matmul_create(stream, &plan, LAYER(halves[2]), LAYER(halves[0]), SQUARE(halves[1]), BIAS,
                         &(ccu_matmul_desc){CCU_MATMUL_GELU}));
}

static void planned(bool direct) {
  void *c = halves[2].device_ptr;
  if (direct)
    must_vendor(cublasLtMatmul((cublasLtHandle_t)handle, operation, &one, halves[1].device_ptr,
                               layout, halves[0].device_ptr, layout, &zero, c, layout, c, layout,
                               &best.algo, workspace.device_ptr, best.workspaceSize,
                               native_stream));
  else
    must(ccu_matmul_run(stream, plan, LAYER(halves[2]), 1, LAYER(halves[0]), SQUARE(halves[1]), 0,
                        BIAS));
}

void blas_duels(void) {
  must_vendor(cublasCreate(&handle));
  must_vendor(cublasSetStream(handle, native_stream));
  n = 32;
  duel_small("axpy, 32", axpy);
  duel_small("axpy, 32, with no context current", axpy_without_context);
  axpy_without_context(true);
  duel_small("dot to the host, 32", dot);
  duel_small("gemv, 32", gemv);
  duel_small("gemm, 32", gemm);
  make_plans();
  duel_small("plan in bf16 with bias and GELU, 32", planned);
  n = 1 << 26;
  duel_large("axpy, 2^26", axpy, 10, NULL);
  duel_large("dot to the host, 2^26", dot, 10, NULL);
  n = 8192;
  duel_large("gemv, 8192", gemv, 20, NULL);
  n = 4096;
  duel_large("gemm, 4096", gemm, 2, NULL);
  duel_large("gemm in bf16, 4096", gemm_bf16, 10, NULL);
  make_plans();
  duel_large("plan in bf16 with bias and GELU, 4096", planned, 10, NULL);
  n = 128;
  make_batch();
  duel_large("strided batch, 1024 of 128", strided, 10, NULL);
  duel_large("batch by pointers, 1024 of 128", scattered, 10, NULL);
}
