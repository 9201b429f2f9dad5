/* cuBLAS and cuBLASLt, with their own choice of kernel. They go by columns, so they are given the
 * transposed product, c' = b' a'. */
#include <cublasLt.h>
#include <cublas_v2.h>

#include "contest.h"

enum { WORKSPACE_BYTES = 32 << 20 }; /* what NVIDIA recommends for Hopper */

static const float one = 1, zero = 0;
static cublasHandle_t blas;
static cublasLtHandle_t lt;
static void *native_stream;
static ccu_slice_u8 workspace;

static cublasLtMatmulDesc_t fused;
static cublasLtMatrixLayout_t layouts[3];
static cublasLtMatmulHeuristicResult_t choice;

static cudaDataType type_of(const contest *contest) {
  return contest->is_f16 ? CUDA_R_16F : CUDA_R_16BF;
}
static cublasOperation_t b_operation(const ccu_gemm_desc *d) {
  return d->b_transposed ? CUBLAS_OP_T : CUBLAS_OP_N;
}

static void open_libraries(void) {
  must(ccu_stream_native(stream, &native_stream));
  must(ccu_alloc(stream, &workspace, WORKSPACE_BYTES));
  must_vendor(cublasCreate(&blas));
  must_vendor(cublasLtCreate(&lt));
  must_vendor(cublasSetStream(blas, native_stream));
  must_vendor(cublasSetWorkspace(blas, workspace.device_ptr, workspace.len));
}

#define SET(attribute, value)                                                                   \
  must_vendor(cublasLtMatmulDescSetAttribute(fused, CUBLASLT_MATMUL_DESC_##attribute, &(value), \
                                             sizeof(__typeof__(value))))

static void choose_fused_kernel(void) {
  cublasLtMatmulPreference_t preference;
  int found = 0;
  must_vendor(cublasLtMatmulPreferenceCreate(&preference));
  must_vendor(cublasLtMatmulPreferenceSetAttribute(
      preference, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, &workspace.len, sizeof workspace.len));
  must_vendor(cublasLtMatmulAlgoGetHeuristic(lt, fused, layouts[0], layouts[1], layouts[2],
                                             layouts[2], preference, 1, &choice, &found));
  must_vendor(cublasLtMatmulPreferenceDestroy(preference));
  if (!found) die("cuBLASLt has no kernel for this product");
}

void peer_prepare(const contest *contest) {
  const ccu_gemm_desc *d = &contest->desc;
  if (!blas) open_libraries();
  if (!d->activation) return;
  if (fused) must_vendor(cublasLtMatmulDescDestroy(fused));
  must_vendor(cublasLtMatmulDescCreate(&fused, CUBLAS_COMPUTE_32F, CUDA_R_32F));
  const cublasOperation_t operation = b_operation(d);
  const cublasLtEpilogue_t epilogue = CUBLASLT_EPILOGUE_GELU_BIAS;
  SET(TRANSA, operation);
  SET(EPILOGUE, epilogue);
  SET(BIAS_POINTER, workspace.device_ptr); /* until the real one, of the same alignment */
  const size_t rows[] = {d->b_transposed ? d->k : d->n, d->k, d->n};
  const size_t columns[] = {d->b_transposed ? d->n : d->k, d->m, d->m};
  for (size_t i = 0; i < COUNT(layouts); i++) {
    if (layouts[i]) must_vendor(cublasLtMatrixLayoutDestroy(layouts[i]));
    must_vendor(cublasLtMatrixLayoutCreate(&layouts[i], type_of(contest), rows[i], columns[i],
                                           (int64_t)rows[i]));
  }
  choose_fused_kernel();
}

void peer_multiply(const contest *contest, const operands *x) {
  const ccu_gemm_desc *d = &contest->desc;
  const int m = (int)d->m, n = (int)d->n, k = (int)d->k;
  const cudaDataType type = type_of(contest);
  if (!d->activation) {
    must_vendor(cublasGemmEx(blas, b_operation(d), CUBLAS_OP_N, n, m, k, &one, x->b.device_ptr,
                             type, d->b_transposed ? k : n, x->a.device_ptr, type, k, &zero,
                             x->c.device_ptr, type, n, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT));
    return;
  }
  SET(BIAS_POINTER, x->bias.device_ptr);
  must_vendor(cublasLtMatmul(lt, fused, &one, x->b.device_ptr, layouts[0], x->a.device_ptr,
                             layouts[1], &zero, x->c.device_ptr, layouts[2], x->c.device_ptr,
                             layouts[2], &choice.algo, workspace.device_ptr, workspace.len,
                             native_stream));
}
