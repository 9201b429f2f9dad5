/* The checks of softmax and the norms. */
#include "ops/rows/rows.h"

#include <ccuda/ops/rows.h>
#include <math.h>

static ccu_status add_columns(ccu_operands *operands, const char *name, const ccu_vector *vector,
                              size_t cols) {
  if (!vector->dtype && !vector->data.buffer) return CCU_OK;
  CCU_TRY(ccu_add_vector(operands, name, vector, CCU_ACCESS_READ));
  return ccu_require(operands, vector->len == cols,
                     "a weight or bias must have an element for each column");
}

static ccu_tensor as_tensor(const ccu_vector *optional) {
  return optional->dtype ? ccu_vector_tensor(optional) : (ccu_tensor){.rank = 1};
}

static ccu_status transform(const char *call, operation op, ccu_stream stream, ccu_matrix y,
                            const ccu_matrix *residual, ccu_matrix x, ccu_vector weight,
                            ccu_vector bias, float epsilon) {
  ccu_operands operands;
  CCU_TRY(ccu_operands_begin(&operands, call, CCU_TYPE(F32) | CCU_HALF_TYPES));
  CCU_TRY(ccu_add_matrix(&operands, "y", &y, CCU_ACCESS_WRITE));
  operands.in_place = x.order == y.order;
  CCU_TRY(ccu_add_matrix(&operands, "x", &x, CCU_ACCESS_READ));
  CCU_TRY(ccu_require(&operands, y.rows == x.rows && y.cols == x.cols, "y must have x's shape"));
  if (residual) {
    CCU_TRY(ccu_add_matrix(&operands, "residual", residual, CCU_ACCESS_WRITE));
    CCU_TRY(ccu_require(&operands, residual->rows == x.rows && residual->cols == x.cols,
                        "residual must have x's shape"));
  }
  if (x.cols > CCU_MAX_COLS)
    return ccu_fail(CCU_ERROR_ARGUMENT, "x has %zu columns; the limit is %d", x.cols, CCU_MAX_COLS);
  CCU_TRY(add_columns(&operands, "weight", &weight, x.cols));
  CCU_TRY(add_columns(&operands, "bias", &bias, x.cols));
  if (!isfinite(epsilon) || epsilon < 0)
    return ccu_fail(CCU_ERROR_ARGUMENT, "epsilon is %g; it must be finite and at least 0", epsilon);

  ccu_rows_args args = {op,
                        epsilon,
                        ccu_matrix_tensor(&y),
                        ccu_matrix_tensor(&x),
                        as_tensor(&weight),
                        as_tensor(&bias)};
  if (residual) args.residual = ccu_matrix_tensor(residual);
  static const ccu_ops_forms forms = {ccu_rows_queue, &ccu_rows_cpu, sizeof args};
  return ccu_ops_submit(stream, &operands, &forms, &args, &args.device);
}

ccu_status ccu_softmax(ccu_stream stream, ccu_matrix y, ccu_matrix x) {
  return transform(__func__, SOFTMAX, stream, y, NULL, x, CCU_NO_VECTOR, CCU_NO_VECTOR, 0);
}

ccu_status ccu_layer_norm(ccu_stream stream, ccu_matrix y, ccu_matrix x, ccu_vector weight,
                          ccu_vector bias, float epsilon) {
  return transform(__func__, LAYER_NORM, stream, y, NULL, x, weight, bias, epsilon);
}

ccu_status ccu_rms_norm(ccu_stream stream, ccu_matrix y, ccu_matrix x, ccu_vector weight,
                        float epsilon) {
  return transform(__func__, RMS_NORM, stream, y, NULL, x, weight, CCU_NO_VECTOR, epsilon);
}

ccu_status ccu_add_layer_norm(ccu_stream stream, ccu_matrix y, ccu_matrix residual, ccu_matrix x,
                              ccu_vector weight, ccu_vector bias, float epsilon) {
  return transform(__func__, LAYER_NORM, stream, y, &residual, x, weight, bias, epsilon);
}

ccu_status ccu_add_rms_norm(ccu_stream stream, ccu_matrix y, ccu_matrix residual, ccu_matrix x,
                            ccu_vector weight, float epsilon) {
  return transform(__func__, RMS_NORM, stream, y, &residual, x, weight, CCU_NO_VECTOR, epsilon);
}
