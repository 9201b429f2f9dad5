/* cuBLASLt's product on the CPU: cuBLAS's, into a temporary, and then a loop for all the rest. */
#include "libs/blas/matmul.h"
#include "libs/blas/raw_dense.h"

#include <math.h>
#include <string.h>

static ccu_raw_dense member_of(ccu_raw_dense matrix, int member) {
  matrix.data = (void *)((uintptr_t)matrix.data +
                         (size_t)(member * matrix.batch_step) * ccu_raw_type_size(matrix.type));
  return matrix;
}

static ccu_raw_operand operand_of(ccu_raw_dense matrix) {
  const bool is_transposed = matrix.row_step != 1 || matrix.col_step < matrix.rows;
  return (ccu_raw_operand){matrix.data, (int)(is_transposed ? matrix.row_step : matrix.col_step),
                           is_transposed};
}

static void store(const ccu_raw_dense *matrix, int64_t row, int64_t col, double value) {
  const int64_t at = ccu_raw_index(matrix, row, col);
  if (matrix->type == CUDA_R_32I) ((int32_t *)matrix->data)[at] = (int32_t)(int64_t)value;
  else if (matrix->type == CUDA_R_8F_E4M3)
    ((ccu_e4m3 *)matrix->data)[at] = ccu_float_to_e4m3((float)value);
  else if (matrix->type == CUDA_R_8F_E5M2)
    ((ccu_e5m2 *)matrix->data)[at] = ccu_float_to_e5m2((float)value);
  else ccu_set_float(ccu_dtype_of(matrix->type), matrix->data, at, value);
}

static ccu_status multiply(const ccu_raw_matmul *call, int member, const ccu_raw_dense *sums) {
  ccu_raw_blas product = {CCU_GEMM,
                          sums->type,
                          call->a.type,
                          CUDA_R_32F,
                          (int)sums->rows,
                          (int)sums->cols,
                          (int)call->a.cols,
                          1,
                          operand_of(*sums),
                          operand_of(member_of(call->a, member)),
                          operand_of(member_of(call->b, member))};
  memcpy(product.alpha.value, &(float){1}, sizeof(float));
  return ccu_cpu_run_raw(NULL, &product);
}

static double scale_of(const float *scale) { return scale ? *scale : 1; }

/* Gives the largest magnitude. */
static double finish(const ccu_raw_matmul *call, int member, const ccu_raw_dense *sums,
                     double alpha) {
  const ccu_raw_dense c = member_of(call->c, member), d = member_of(call->d, member),
                      bias = member_of(call->bias, member);
  const double beta =
                   ccu_raw_factor_of(&call->factors, &call->factors.beta) * scale_of(call->c_scale),
               d_scale = scale_of(call->d_scale);
  double largest = 0;
  for (int64_t col = 0; col < d.cols; col++)
    for (int64_t row = 0; row < d.rows; row++) {
      double x = alpha * ccu_raw_element(sums, row, col);
      if (beta != 0 && call->c.data) x += beta * ccu_raw_element(&c, row, col);
      if (call->bias.data) x += ccu_raw_element(&bias, row, 0);
      x = ccu_cpu_activate(call->activation, x);
      if (fabs(x) > largest) largest = fabs(x);
      store(&d, row, col, x * d_scale);
    }
  ccu_raw_mark_written(&d);
  return largest;
}

static ccu_status run(ccu_session *session, const void *data) {
  (void)session;
  const ccu_raw_matmul *call = data;
  const int64_t m = call->d.rows, n = call->d.cols;
  const ccu_raw_dense sums = {
      calloc((size_t)(m * n), ccu_raw_type_size(call->sum_type)), call->sum_type, m, n, 1, m};
  ccu_status status = sums.data ? CCU_OK : ccu_fail_host_memory();
  const double alpha = ccu_raw_factor_of(&call->factors, &call->factors.alpha) *
                       scale_of(call->a_scale) * scale_of(call->b_scale);
  double largest = 0;
  for (int member = 0; member < call->batch && !status; member++) {
    if (alpha != 0 && call->a.cols) status = multiply(call, member, &sums);
    if (!status) largest = fmax(largest, finish(call, member, &sums, alpha));
  }
  free(sums.data);
  if (call->largest) *call->largest = (float)largest;
  ccu_raw_mark_written(&(ccu_raw_dense){call->largest, CUDA_R_32F, 1, 1, 1});
  return status;
}

ccu_status ccu_raw_matmul_run(ccu_stream stream, const char *name, const ccu_raw_matmul *call) {
  static const ccu_engine engine = {NULL, NULL, run};
  CCU_TRY(ccu_enter(name));
  CCU_TRY(ccu_symbols_load(ccu_raw_blas_cpu.symbols));
  return ccu_call_submit(stream, &(ccu_call){name, NULL, &engine, call, sizeof *call});
}
