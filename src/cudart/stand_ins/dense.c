#include "cudart/stand_ins/dense.h"

#include <inttypes.h>

cudaError_t ccu_dense_check_shape(const char *name, const ccu_raw_dense *matrix) {
  const bool runs_down = matrix->row_step == 1 && matrix->col_step >= matrix->rows,
             runs_across = matrix->col_step == 1 && matrix->row_step >= matrix->cols;
  const int64_t all = matrix->rows | matrix->cols | matrix->row_step | matrix->col_step;
  if (all >= 0 && all <= INT_MAX && (runs_down || runs_across) && matrix->batch_step >= 0)
    return cudaSuccess;
  return ccu_cudart_fail_value(
      "%s is %" PRId64 " x %" PRId64 ", with a leading dimension of %" PRId64
      "; that must hold a whole line, and all must be from 0 to %d",
      name, matrix->rows, matrix->cols, matrix->row_step == 1 ? matrix->col_step : matrix->row_step,
      INT_MAX);
}

cudaError_t ccu_dense_check(const char *name, const ccu_raw_dense *matrix, int batch) {
  CCU_CUDART_TRY(ccu_dense_check_shape(name, matrix));
  if (!matrix->rows || !matrix->cols || batch < 1) return cudaSuccess;
  const int64_t last =
      (matrix->rows - 1) * matrix->row_step + (matrix->cols - 1) * matrix->col_step;
  size_t span;
  if (__builtin_mul_overflow(batch - 1, matrix->batch_step, &span) ||
      __builtin_add_overflow(span, last + 1, &span))
    span = SIZE_MAX;
  return ccu_cudart_check_operand(name, matrix->data, ccu_raw_type_size(matrix->type), span);
}
