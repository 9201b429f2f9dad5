/* The checks of the conversion and the embedding lookup. */
#include "ops/convert/convert.h"

#include <ccuda/ops/convert.h>

enum { FLOAT_TYPES = CCU_REAL_TYPES | CCU_HALF_TYPES | CCU_FP8_TYPES };

static ccu_status add_matrices(ccu_operands *operands, const char *call, const ccu_matrix *y,
                               const char *x_name, const ccu_matrix *x) {
  CCU_TRY(ccu_operands_begin(operands, call, FLOAT_TYPES));
  CCU_TRY(ccu_add_matrix(operands, "y", y, CCU_ACCESS_WRITE));
  ccu_operands_retype(operands, FLOAT_TYPES);
  return ccu_add_matrix(operands, x_name, x, CCU_ACCESS_READ);
}

static ccu_status submit(ccu_stream stream, const ccu_operands *operands, ccu_convert_args *args) {
  static const ccu_ops_forms forms = {ccu_convert_queue, &ccu_convert_cpu, sizeof *args};
  return ccu_ops_submit(stream, operands, &forms, args, &args->device);
}

static bool rows_join(const ccu_tensor *matrix) {
  return matrix->strides[0] == matrix->dims[1] * matrix->strides[1];
}

static void join_rows(ccu_tensor *matrix) {
  matrix->dims[1] *= matrix->dims[0];
  matrix->dims[0] = 1;
}

ccu_status ccu_convert(ccu_stream stream, ccu_matrix y, ccu_matrix x) {
  ccu_operands operands;
  CCU_TRY(add_matrices(&operands, __func__, &y, "x", &x));
  CCU_TRY(ccu_require(&operands, y.rows == x.rows && y.cols == x.cols, "y must have x's shape"));

  /* The rows are made as long and dense as they can be. */
  ccu_convert_args args = {ccu_matrix_tensor(&y), ccu_matrix_tensor(&x)};
  if (y.cols == 1 || (y.rows > 1 && !ccu_is_row_major(&y))) {
    args.y = ccu_swap_axes(args.y, 0, 1);
    args.x = ccu_swap_axes(args.x, 0, 1);
  }
  if (rows_join(&args.y) && rows_join(&args.x)) join_rows(&args.y), join_rows(&args.x);
  return submit(stream, &operands, &args);
}

ccu_status ccu_embedding(ccu_stream stream, ccu_matrix y, ccu_matrix table, ccu_vector tokens,
                         const ccu_embedding_desc *desc) {
  ccu_operands operands;
  CCU_TRY(add_matrices(&operands, __func__, &y, "table", &table));
  ccu_operands_retype(&operands, CCU_INDEX_TYPES);
  CCU_TRY(ccu_add_vector(&operands, "tokens", &tokens, CCU_ACCESS_READ));
  CCU_TRY(ccu_require(&operands, y.rows == tokens.len && y.cols == table.cols,
                      "y must have a row for each token, and the table's columns"));

  ccu_convert_args args = {ccu_matrix_tensor(&y), ccu_matrix_tensor(&table),
                           ccu_vector_tensor(&tokens)};
  if (desc) args.error = desc->error;
  ccu_vector flag = ccu_view_vector(args.error.view, CCU_DTYPE_U32);
  if (flag.data.buffer) {
    flag.len = flag.data.len *= sizeof(ccu_error_flag) / sizeof(unsigned);
    ccu_operands_retype(&operands, CCU_TYPE(U32));
    CCU_TRY(ccu_add_vector(&operands, "error", &flag, CCU_ACCESS_WRITE));
  }
  return submit(stream, &operands, &args);
}
