/* cuSPARSE, cuSOLVER and cuBLASLt, on matrices that are small enough to work out by hand. */
#include "stand_ins.h"

#include <ccuda/fp8.h>
#include <cublas_v2.h>
#include <detail/cublaslt_api.h>
#include <detail/cusolver_api.h>
#include <detail/cusparse_api.h>
#include <math.h>

#define N CUSPARSE_OPERATION_NON_TRANSPOSE
#define T CUSPARSE_OPERATION_TRANSPOSE

static cusparseHandle_t sparse;
static void *buffer;

static void start_sparse(void) {
  if (on_gpu()) need_library(CCU_LIBRARY_CUSPARSE, CCU_LIBRARY_CUSPARSE);
  static const char zeros[1 << 20];
  buffer = managed_copy(zeros, sizeof zeros);
  assert_done(cusparseCreate(&sparse));
}

static void multiply_vector(cusparseOperation_t operation, cusparseSpMatDescr_t a,
                            const float *alpha, int cols, float *x, const float *beta, int rows,
                            float *y) {
  cusparseDnVecDescr_t in, out;
  assert_done(cusparseCreateDnVec(&in, cols, x, CUDA_R_32F));
  assert_done(cusparseCreateDnVec(&out, rows, y, CUDA_R_32F));
  assert_done(cusparseSpMV_bufferSize(sparse, operation, alpha, a, in, beta, out, CUDA_R_32F,
                                      CUSPARSE_SPMV_ALG_DEFAULT, &(size_t){0}));
  assert_done(cusparseSpMV(sparse, operation, alpha, a, in, beta, out, CUDA_R_32F,
                           CUSPARSE_SPMV_ALG_DEFAULT, buffer));
  assert_done(cusparseDestroyDnVec(in));
  assert_done(cusparseDestroyDnVec(out));
}

/* The matrix is (1 0 2; 0 3 4). */
TEST(each_sparse_format_multiplies) {
  start_sparse();
  cusparseSpMatDescr_t forms[3];
  assert_done(cusparseCreateCsr(&forms[0], 2, 3, 4, MANAGED(int, 1, 3, 5), MANAGED(int, 1, 3, 2, 3),
                                MANAGED(float, 1, 2, 3, 4), CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I,
                                CUSPARSE_INDEX_BASE_ONE, CUDA_R_32F));
  assert_done(cusparseCreateCsc(&forms[1], 2, 3, 4, MANAGED(int64_t, 0, 1, 2, 4),
                                MANAGED(int64_t, 0, 1, 0, 1), MANAGED(float, 1, 3, 2, 4),
                                CUSPARSE_INDEX_64I, CUSPARSE_INDEX_64I, CUSPARSE_INDEX_BASE_ZERO,
                                CUDA_R_32F));
  assert_done(cusparseCreateCoo(&forms[2], 2, 3, 4, MANAGED(int, 0, 0, 1, 1),
                                MANAGED(int, 0, 2, 1, 2), MANAGED(float, 1, 2, 3, 4),
                                CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO, CUDA_R_32F));
  float *x = MANAGED(float, 1, 10, 100), *factors = MANAGED(float, 2, -1),
        *b = MANAGED(float, 1, 10, 100, 2, 0, 0);
  for (size_t i = 0; i < COUNT(forms); i++) {
    float *y = MANAGED(float, NAN, NAN), *z = MANAGED(float, 1, 1, 1),
          *c = MANAGED(float, 0, 0, 0, 0);
    multiply_vector(N, forms[i], &(float){1}, 3, x, &(float){0}, 2, y);
    assert_floats(y, 201, 430);
    assert_done(cusparseSetPointerMode(sparse, CUSPARSE_POINTER_MODE_DEVICE));
    multiply_vector(T, forms[i], factors, 2, x, factors + 1, 3, z);
    assert_floats(z, 1, 59, 83);
    assert_done(cusparseSetPointerMode(sparse, CUSPARSE_POINTER_MODE_HOST));
    cusparseDnMatDescr_t in, out;
    assert_done(cusparseCreateDnMat(&in, 2, 3, 3, b, CUDA_R_32F, CUSPARSE_ORDER_ROW));
    assert_done(cusparseCreateDnMat(&out, 2, 2, 2, c, CUDA_R_32F, CUSPARSE_ORDER_ROW));
    assert_done(cusparseSpMM(sparse, N, T, &(float){1}, forms[i], in, &(float){0}, out, CUDA_R_32F,
                             CUSPARSE_SPMM_ALG_DEFAULT, buffer));
    assert_floats(c, 201, 2, 430, 0);
    assert_int_equal(cusparseSpMM(sparse, N, N, &(float){1}, forms[i], in, &(float){0}, out,
                                  CUDA_R_32F, CUSPARSE_SPMM_ALG_DEFAULT, buffer),
                     CUSPARSE_STATUS_INVALID_VALUE);
    assert_done(cusparseDestroyDnMat(in));
    assert_done(cusparseDestroyDnMat(out));
    assert_done(cusparseDestroySpMat(forms[i]));
  }
  assert_done(cusparseDestroy(sparse));
}

/* With the upper triangle, or else with the lower one and ones on its diagonal. */
static float *solve(cusparseSpMatDescr_t a, unsigned is_upper, cusparseOperation_t operation,
                    float *x) {
  float *y = MANAGED(float, 0, 0, 0);
  cusparseDnVecDescr_t in, out;
  cusparseSpSVDescr_t plan;
  assert_done(cusparseSpMatSetAttribute(a, CUSPARSE_SPMAT_FILL_MODE, &is_upper, sizeof is_upper));
  assert_done(cusparseSpMatSetAttribute(a, CUSPARSE_SPMAT_DIAG_TYPE, &(unsigned){!is_upper},
                                        sizeof is_upper));
  assert_done(cusparseCreateDnVec(&in, 3, x, CUDA_R_32F));
  assert_done(cusparseCreateDnVec(&out, 3, y, CUDA_R_32F));
  assert_done(cusparseSpSV_createDescr(&plan));
#define SOLVE \
  sparse, operation, &(float){2}, a, in, out, CUDA_R_32F, CUSPARSE_SPSV_ALG_DEFAULT, plan
  assert_done(cusparseSpSV_bufferSize(SOLVE, &(size_t){0}));
  assert_done(cusparseSpSV_analysis(SOLVE, buffer));
  assert_done(cusparseSpSV_solve(SOLVE));
  assert_done(cudaDeviceSynchronize());
  assert_done(cusparseSpSV_destroyDescr(plan));
  assert_done(cusparseDestroyDnVec(in));
  assert_done(cusparseDestroyDnVec(out));
  return y;
}

/* Gives the row of a zero pivot, or -1. */
static int factor(float *values, int *offsets, int *columns) {
  cusparseMatDescr_t descr;
  csrilu02Info_t info;
  int row;
  assert_done(cusparseCreateMatDescr(&descr));
  assert_done(cusparseCreateCsrilu02Info(&info));
#define FACTOR sparse, 3, 7, descr, values, offsets, columns, info
  assert_done(cusparseScsrilu02_bufferSize(FACTOR, &(int){0}));
  assert_done(cusparseScsrilu02_analysis(FACTOR, CUSPARSE_SOLVE_POLICY_USE_LEVEL, buffer));
  assert_done(cusparseScsrilu02(FACTOR, CUSPARSE_SOLVE_POLICY_USE_LEVEL, buffer));
  const cusparseStatus_t status = cusparseXcsrilu02_zeroPivot(sparse, info, &row);
  assert_int_equal(status, row < 0 ? CUSPARSE_STATUS_SUCCESS : CUSPARSE_STATUS_ZERO_PIVOT);
  assert_done(cusparseDestroyCsrilu02Info(info));
  assert_done(cusparseDestroyMatDescr(descr));
  return row;
}

/* The matrix is (2 1 1; 4 5 0; 6 0 7), whose zeros a whole LU would fill. */
TEST(an_incomplete_lu_keeps_its_pattern_and_its_triangles_solve) {
  start_sparse();
  int *offsets = MANAGED(int, 0, 3, 5, 7), *columns = MANAGED(int, 0, 1, 2, 0, 1, 0, 2);
  float *values = MANAGED(float, 2, 1, 1, 4, 5, 6, 7);
  assert_int_equal(factor(MANAGED(float, 2, 1, 1, 4, 2, 6, 7), offsets, columns), 1);
  assert_int_equal(factor(values, offsets, columns), -1);
  assert_floats(values, 2, 1, 1, 2, 3, 3, 4);
  cusparseSpMatDescr_t a;
  assert_done(cusparseCreateCsr(&a, 3, 3, 7, offsets, columns, values, CUSPARSE_INDEX_32I,
                                CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO, CUDA_R_32F));
  assert_floats(solve(a, false, N, MANAGED(float, 1, 4, 6)), 2, 4, 6);
  assert_floats(solve(a, false, T, MANAGED(float, 14, 2, 3)), 2, 4, 6);
  assert_floats(solve(a, true, N, MANAGED(float, 7, 6, 12)), 2, 4, 6);
  assert_floats(solve(a, true, T, MANAGED(float, 2, 7, 13)), 2, 4, 6);
  assert_done(cusparseDestroySpMat(a));
  assert_done(cusparseDestroy(sparse));
}

TEST(dense_systems_are_solved_three_ways_and_have_spectra) {
  need_library(CCU_LIBRARY_CUSOLVER, CCU_LIBRARY_LAPACKE);
  enum { WORK = 1 << 20 };
  static const float zeros[WORK];
  cusolverDnHandle_t solver;
  assert_done(cusolverDnCreate(&solver));
  float *work = managed_copy(zeros, sizeof zeros), *list = MANAGED(float, 0, 0);
  int *info = MANAGED(int, 9), *pivots = MANAGED(int, 0, 0), count;
  assert_done(cusolverDnSgesvd_bufferSize(solver, 2, 2, &count));
  assert_in_range(count, 2, WORK);

  float *a = MANAGED(float, 4, 2, -1, 10), *b = MANAGED(float, 8, 22);
  assert_done(cusolverDnSpotrf(solver, CUBLAS_FILL_MODE_LOWER, 2, a, 2, work, WORK, info));
  assert_done(cusolverDnSpotrs(solver, CUBLAS_FILL_MODE_LOWER, 2, 1, a, 2, b, 2, info));
  assert_floats(b, 1, 2);
  assert_int_equal(*info, 0);
  assert_done(cusolverDnSpotrf(solver, CUBLAS_FILL_MODE_UPPER, 2, MANAGED(float, 1, 0, 3, 1), 2,
                               work, WORK, info));
  assert_floats(a, 2, 1, -1, 3);
  assert_int_equal(*info, 2);

  a = MANAGED(float, 1, 2, -1, 3, 4), b = MANAGED(float, 5, 11);
  assert_done(cusolverDnSgetrf(solver, 2, 2, a, 3, work, pivots, info));
  assert_done(cusolverDnSgetrs(solver, CUBLAS_OP_T, 2, 1, a, 3, pivots, b, 2, info));
  assert_floats(b, 1, 2);
  assert_int_equal(pivots[0], 2);
  if (!on_gpu()) /* where cuSOLVER does not look */
    assert_int_equal(cusolverDnSgetrf(solver, 2, 2, a, 1, work, pivots, info),
                     CUSOLVER_STATUS_INVALID_VALUE);

  a = MANAGED(float, 3, 4), b = MANAGED(float, 6, 8);
  assert_done(cusolverDnSgeqrf(solver, 2, 1, a, 2, list, work, WORK, info));
  assert_done(cusolverDnSormqr(solver, CUBLAS_SIDE_LEFT, CUBLAS_OP_T, 2, 1, 1, a, 2, list, b, 2,
                               work, WORK, info));
  assert_done(cusolverDnSorgqr(solver, 2, 1, 1, a, 2, list, work, WORK, info));
  assert_floats(b, -10, 0);
  assert_floats(a, -0.6f, -0.8f);

  assert_done(cusolverDnSsyevd(solver, CUSOLVER_EIG_MODE_VECTOR, CUBLAS_FILL_MODE_LOWER, 2,
                               MANAGED(float, 2, 1, 9, 2), 2, list, work, WORK, info));
  assert_floats(list, 1, 3);
  assert_done(cusolverDnSgesvd(solver, 'S', 'N', 2, 2, MANAGED(float, 2, 0, 0, 5), 2, list,
                               b = MANAGED(float, 9, 9, 9, 9), 2, NULL, 2, work, WORK, NULL, info));
  assert_floats(list, 5, 2);
  assert_near(fabsf(b[1]) + fabsf(b[0]) * 10, 1, 1e-5);
  assert_done(cusolverDnDestroy(solver));
}

#define SET(kind, descriptor, attribute, T, value) \
  assert_done(                                     \
      cublasLt##kind##SetAttribute(descriptor, attribute, (const void *)&(T){value}, sizeof(T)))

/* The layouts are those of A, B, C and D, and beta is 1. */
static void multiply(cublasLtHandle_t handle, cublasLtMatmulDesc_t desc,
                     cublasLtMatrixLayoutOpaque_t *layouts, float alpha, void *a, void *b, void *c,
                     void *d) {
  cublasLtMatmulPreference_t preference;
  cublasLtMatmulHeuristicResult_t best;
  int count;
  assert_done(cublasLtMatmulPreferenceCreate(&preference));
  assert_done(cublasLtMatmulAlgoGetHeuristic(handle, desc, layouts, layouts + 1, layouts + 2,
                                             layouts + 3, preference, 1, &best, &count));
  assert_int_equal(count, 1);
  assert_done(cublasLtMatmul(handle, desc, &alpha, a, layouts, b, layouts + 1, &(float){1}, c,
                             layouts + 2, d, layouts + 3, &best.algo, NULL, 0, NULL));
  assert_done(cublasLtMatmulPreferenceDestroy(preference));
}

TEST(a_planned_product_has_epilogues_orders_and_batches) {
  need_library(CCU_LIBRARY_CUBLASLT, CCU_LIBRARY_OPENBLAS);
  cublasHandle_t blas; /* which serves as a handle too */
  cublasLtMatmulDescOpaque_t desc;
  cublasLtMatrixLayoutOpaque_t layouts[4];
  assert_done(cublasCreate(&blas));
  assert_done(cublasLtMatmulDescInit(&desc, CUBLAS_COMPUTE_32F, CUDA_R_32F));
  for (size_t i = 0; i < 4; i++)
    assert_done(cublasLtMatrixLayoutInit(&layouts[i], CUDA_R_32F, 2, 2, 2));
  float *a = MANAGED(float, 1, 2, 3, 4, 0, 1, 1, 0), *b = MANAGED(float, 1, 0, 1, -1, 5, 6, 7, 8),
        *c = MANAGED(float, 1, 2, 3, 4, 0, 0, 0, 0), *d = MANAGED(float, 0, 0, 0, 0, 0, 0, 0, 0);
  SET(MatmulDesc, &desc, CUBLASLT_MATMUL_DESC_TRANSA, int, CUBLAS_OP_T);
  SET(MatmulDesc, &desc, CUBLASLT_MATMUL_DESC_EPILOGUE, int, CUBLASLT_EPILOGUE_RELU_BIAS);
  SET(MatmulDesc, &desc, CUBLASLT_MATMUL_DESC_BIAS_POINTER, float *, MANAGED(float, 10, -5));
  multiply((cublasLtHandle_t)blas, &desc, layouts, 2, a, b, c, d);
  assert_floats(d, 13, 3, 11, 0, 0);
  assert_done(cublasLtMatmulDescInit(&desc, CUBLAS_COMPUTE_32F, CUDA_R_32F));
  for (size_t i = 0; i < 4; i++) {
    SET(MatrixLayout, &layouts[i], CUBLASLT_MATRIX_LAYOUT_ORDER, int, CUBLASLT_ORDER_ROW);
    SET(MatrixLayout, &layouts[i], CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, int, 2);
    SET(MatrixLayout, &layouts[i], CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, int64_t, 4);
  }
  multiply((cublasLtHandle_t)blas, &desc, layouts, 1, a, b, c, c);
  assert_floats(c, 4, 0, 10, 0, 7, 8, 5, 6);
  assert_done(cublasDestroy(blas));
}

TEST(a_product_of_fp8_is_scaled_and_measured) {
  need_library(CCU_LIBRARY_CUBLASLT, CCU_LIBRARY_OPENBLAS);
  if (on_gpu() && device_info.sm < 89) skip_because("this GPU has no fp8");
  enum { SIDE = 16 };
  ccu_e4m3 twos[SIDE * SIDE];
  ccu_bf16 c[SIDE * SIDE];
  for (size_t i = 0; i < COUNT(c); i++)
    twos[i] = ccu_float_to_e4m3(2), c[i] = __float2bfloat16(i == 1 ? -256 : 0);
  cublasLtHandle_t handle;
  cublasLtMatmulDesc_t desc;
  cublasLtMatrixLayoutOpaque_t layouts[4];
  assert_done(cublasLtCreate(&handle));
  assert_done(cublasLtMatmulDescCreate(&desc, CUBLAS_COMPUTE_32F, CUDA_R_32F));
  for (size_t i = 0; i < 4; i++)
    assert_done(cublasLtMatrixLayoutInit(&layouts[i], i == 2 ? CUDA_R_16BF : CUDA_R_8F_E4M3, SIDE,
                                         SIDE, SIDE));
  float *largest = MANAGED(float, 0);
  SET(MatmulDesc, desc, CUBLASLT_MATMUL_DESC_TRANSA, int, CUBLAS_OP_T);
  SET(MatmulDesc, desc, CUBLASLT_MATMUL_DESC_A_SCALE_POINTER, float *, MANAGED(float, 4));
  SET(MatmulDesc, desc, CUBLASLT_MATMUL_DESC_B_SCALE_POINTER, float *, MANAGED(float, 0.25f));
  SET(MatmulDesc, desc, CUBLASLT_MATMUL_DESC_D_SCALE_POINTER, float *, MANAGED(float, 0.5f));
  SET(MatmulDesc, desc, CUBLASLT_MATMUL_DESC_AMAX_D_POINTER, float *, largest);
  ccu_e4m3 *a = managed_copy(twos, sizeof twos), *d = managed_copy(twos, sizeof twos);
  multiply(handle, desc, layouts, 1, a, a, managed_copy(c, sizeof c), d);
  assert_floats(largest, 192);
  assert_floats(((float[]){ccu_e4m3_to_float(d[0]), ccu_e4m3_to_float(d[1])}), 32, -96);
  assert_done(cublasLtMatmulDescDestroy(desc));
  assert_done(cublasLtDestroy(handle));
}

TEST(a_graph_holds_a_sparse_product_and_a_bad_index_is_a_fault) {
  if (on_gpu()) skip_because("a GPU neither captures these nor checks them");
  start_sparse();
  cusparseSpMatDescr_t a;
  cudaStream_t captured;
  cudaGraph_t graph;
  cudaGraphExec_t instance;
  int *column = MANAGED(int, 0);
  float *y = MANAGED(float, 1);
  assert_done(cusparseCreateCoo(&a, 1, 1, 1, MANAGED(int, 0), column, MANAGED(float, 3),
                                CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO, CUDA_R_32F));
  assert_done(cudaStreamCreate(&captured));
  assert_done(cusparseSetStream(sparse, captured));
  assert_done(cudaStreamBeginCapture(captured, cudaStreamCaptureModeGlobal));
  multiply_vector(N, a, &(float){1}, 1, y, &(float){1}, 1, y);
  assert_done(cudaStreamEndCapture(captured, &graph));
  assert_done(cusparseDestroySpMat(a));
  assert_done(cusparseDestroy(sparse));
  assert_done(cudaGraphInstantiate(&instance, graph, 0));
  for (int i = 0; i < 2; i++) assert_done(cudaGraphLaunch(instance, captured));
  assert_floats(y, 16);
  *column = 1;
  assert_done(cudaGraphLaunch(instance, captured));
  assert_int_equal(cudaDeviceSynchronize(), cudaErrorIllegalAddress);
  assert_holds(ccu_last_error()->message, "index 0 of a sparse matrix has the illegal value 1");
  cudaGraphExecDestroy(instance);
  cudaGraphDestroy(graph);
}

int test_math(void) {
  const struct CMUnitTest tests[] = {
      stand_in_test(each_sparse_format_multiplies),
      stand_in_test(an_incomplete_lu_keeps_its_pattern_and_its_triangles_solve),
      stand_in_test(dense_systems_are_solved_three_ways_and_have_spectra),
      stand_in_test(a_planned_product_has_epilogues_orders_and_batches),
      stand_in_test(a_product_of_fp8_is_scaled_and_measured),
      stand_in_test(a_graph_holds_a_sparse_product_and_a_bad_index_is_a_fault),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
