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

static cudaDataType input_type(const contest *contest) {
  return contest->scaling ? CUDA_R_8F_E4M3 : contest->is_f16 ? CUDA_R_16F : CUDA_R_16BF;
}
static cudaDataType output_type(const contest *contest) {
  return contest->epilogue == TO_F32 ? CUDA_R_32F : contest->is_f16 ? CUDA_R_16F : CUDA_R_16BF;
}
static bool needs_lt(const contest *contest) { return has_bias(contest) || contest->scaling; }
static cublasOperation_t operation(bool transposed) {
  return transposed ? CUBLAS_OP_T : CUBLAS_OP_N;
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

/* Without its fast accumulation, which is off by default, it adds fp8's sums in f32 as ccuda does.
 */
static void set_scales(scaling scaling, const float *scales) {
  SET(A_SCALE_POINTER, scales);
  SET(B_SCALE_POINTER, scales);
  if (scaling == BY_TENSOR) return;
#if CUBLAS_VERSION >= 120900
  const int32_t of_weights = scaling == BY_ROW ? CUBLASLT_MATMUL_MATRIX_SCALE_OUTER_VEC_32F
                                               : CUBLASLT_MATMUL_MATRIX_SCALE_BLK128x128_32F,
                of_rows = scaling == BY_ROW ? of_weights : CUBLASLT_MATMUL_MATRIX_SCALE_VEC128_32F;
  SET(A_SCALE_MODE, of_weights);
  SET(B_SCALE_MODE, of_rows);
#else
  die("scales for rows and blocks need cuBLASLt 12.9");
#endif
}

void peer_prepare(const contest *contest, const operands *example) {
  if (!blas) open_libraries();
  if (!needs_lt(contest)) return;
  if (fused) must_vendor(cublasLtMatmulDescDestroy(fused));
  must_vendor(cublasLtMatmulDescCreate(&fused, CUBLAS_COMPUTE_32F, CUDA_R_32F));
  const cublasOperation_t on_a = operation(contest->a_transposed),
                          on_b = operation(contest->b_transposed);
  const cublasLtEpilogue_t epilogue =
      contest->epilogue == BIAS ? CUBLASLT_EPILOGUE_BIAS : CUBLASLT_EPILOGUE_GELU_BIAS;
  SET(TRANSA, on_b);
  SET(TRANSB, on_a);
  if (contest->scaling) set_scales(contest->scaling, example->scales.device_ptr);
  if (has_bias(contest)) {
    SET(EPILOGUE, epilogue);
    SET(BIAS_POINTER, example->bias.device_ptr);
  }
  const size_t m = contest->m, n = contest->n, k = contest->k;
  const size_t rows[] = {on_b ? k : n, on_a ? m : k, n},
               columns[] = {on_b ? n : k, on_a ? k : m, m};
  for (size_t i = 0; i < COUNT(layouts); i++) {
    if (layouts[i]) must_vendor(cublasLtMatrixLayoutDestroy(layouts[i]));
    must_vendor(cublasLtMatrixLayoutCreate(&layouts[i],
                                           i < 2 ? input_type(contest) : output_type(contest),
                                           rows[i], columns[i], (int64_t)rows[i]));
  }
  choose_fused_kernel();
}

void peer_multiply(const contest *contest, const operands *x) {
  const int m = (int)contest->m, n = (int)contest->n, k = (int)contest->k;
  const cudaDataType type = input_type(contest);
  if (!needs_lt(contest)) {
    const cublasOperation_t on_a = operation(contest->a_transposed),
                            on_b = operation(contest->b_transposed);
    const int a_stride = on_a ? m : k, b_stride = on_b ? k : n;
    const float *beta = contest->epilogue == RESIDUAL ? &one : &zero;
    if (contest->batch)
      must_vendor(cublasGemmStridedBatchedEx(
          blas, on_b, on_a, n, m, k, &one, x->b.device_ptr, type, b_stride, (long long)k * n,
          x->a.device_ptr, type, a_stride, (long long)m * k, beta, x->c.device_ptr,
          output_type(contest), n, (long long)m * n, (int)contest->batch, CUBLAS_COMPUTE_32F,
          CUBLAS_GEMM_DEFAULT));
    else
      must_vendor(cublasGemmEx(blas, on_b, on_a, n, m, k, &one, x->b.device_ptr, type, b_stride,
                               x->a.device_ptr, type, a_stride, beta, x->c.device_ptr,
                               output_type(contest), n, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT));
    return;
  }
  must_vendor(cublasLtMatmul(lt, fused, &one, x->b.device_ptr, layouts[0], x->a.device_ptr,
                             layouts[1], &zero, x->c.device_ptr, layouts[2], x->c.device_ptr,
                             layouts[2], &choice.algo, workspace.device_ptr, workspace.len,
                             native_stream));
}
