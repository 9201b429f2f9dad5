#include "ops/gemm/product.h"

#include "ops/gemm/tile.h"

#include <ccuda/ops/rows.h>
#include <math.h>

ccu_product ccu_product_of(const ccu_matrix *c, const ccu_matrix *a, const ccu_matrix *b,
                           const ccu_vector *bias, const ccu_gemm_desc *desc) {
  static const ccu_gemm_desc plain = {0};
  if (!desc) desc = &plain;
  return (ccu_product){c,
                       a,
                       b,
                       .bias = bias->dtype ? bias : NULL,
                       .activation = desc->activation,
                       .scale = desc->scale,
                       .residual = desc->residual.dtype ? &desc->residual : NULL,
                       .gated = desc->gated,
                       .norm_weight = desc->norm_weight.dtype ? &desc->norm_weight : NULL,
                       .norm_epsilon = desc->norm_epsilon,
                       .a_scales = desc->a_scales.dtype ? &desc->a_scales : NULL,
                       .b_scales = desc->b_scales.dtype ? &desc->b_scales : NULL};
}

ccu_status ccu_check_activation_up_to(ccu_matmul_activation activation,
                                      ccu_matmul_activation last) {
  if ((unsigned)activation <= last) return CCU_OK;
  return ccu_fail(CCU_ERROR_ARGUMENT, "activation is %d, which is %s", (int)activation,
                  activation == CCU_MATMUL_SILU ? "SiLU; only ccu_gemm has that"
                                                : "no ccu_matmul_activation");
}

static ccu_status check_size(const char *name, size_t size) {
  if (size <= CCU_MAX_GEMM_SIZE) return CCU_OK;
  return ccu_fail(CCU_ERROR_ARGUMENT, "%s is %zu; the limit is %d", name, size, CCU_MAX_GEMM_SIZE);
}

ccu_status ccu_begin_product(ccu_operands *operands, const char *call, const ccu_product *product) {
  const ccu_matrix *c = product->c;
  CCU_TRY(ccu_operands_begin(operands, call, CCU_HALF_TYPES | CCU_TYPE(F32)));
  operands->takes_batches = true;
  CCU_TRY(ccu_check_activation_up_to(product->activation, CCU_MATMUL_SILU));
  CCU_TRY(check_size("m", c->rows));
  CCU_TRY(check_size("n", c->cols));
  CCU_TRY(check_size("2n", ccu_sum_columns(product)));
  CCU_TRY(check_size("k", product->a->cols));
  if (!(product->norm_epsilon >= 0 && isfinite(product->norm_epsilon)))
    return ccu_fail(CCU_ERROR_ARGUMENT, "norm_epsilon is %g; it must be finite and not negative",
                    (double)product->norm_epsilon);
  CCU_TRY(ccu_add_matrix(operands, "c", c, CCU_ACCESS_WRITE));
  ccu_operands_retype(operands, (c->dtype == CCU_DTYPE_F32 ? CCU_HALF_TYPES : 1u << c->dtype) |
                                    (product->b ? CCU_FP8_TYPES : 0));
  CCU_TRY(ccu_add_matrix(operands, "a", product->a, CCU_ACCESS_READ));
  ccu_allow_other_fp8(operands, product->a);
  return CCU_OK;
}

void ccu_allow_other_fp8(ccu_operands *operands, const ccu_matrix *a) {
  if (a->dtype == CCU_DTYPE_E4M3) ccu_operands_retype(operands, CCU_FP8_TYPES);
  if (a->dtype == CCU_DTYPE_E5M2) ccu_operands_retype(operands, CCU_TYPE(E4M3));
}

static ccu_status add_bias(ccu_operands *operands, const ccu_product *product) {
  const ccu_dtype c = product->c->dtype;
  ccu_operands_retype(operands, 1u << c | (c == CCU_DTYPE_F32 ? CCU_HALF_TYPES : 0));
  CCU_TRY(ccu_add_vector(operands, "bias", product->bias, CCU_ACCESS_READ));
  return ccu_require(operands, product->bias->len == ccu_sum_columns(product),
                     "bias needs an element for each column of b");
}

static ccu_status add_residual(ccu_operands *operands, const ccu_matrix *residual,
                               const ccu_matrix *c) {
  ccu_operands_retype(operands, 1u << c->dtype);
  operands->in_place = residual->order == c->order;
  CCU_TRY(ccu_add_matrix(operands, "residual", residual, CCU_ACCESS_READ));
  return ccu_require(operands,
                     residual->rows == c->rows && residual->cols == c->cols &&
                         ccu_batch_fits(residual, c),
                     "residual needs the shape of c");
}

static ccu_status add_norm(ccu_operands *operands, const ccu_vector *weight, const ccu_matrix *a) {
  if (ccu_is_fp8(a)) return ccu_fail(CCU_ERROR_ARGUMENT, "norm_weight needs an a of 16 bits");
  ccu_operands_retype(operands, 1u << a->dtype);
  CCU_TRY(ccu_add_vector(operands, "norm_weight", weight, CCU_ACCESS_READ));
  return ccu_require(operands, weight->len == a->cols && !a->is_batch,
                     "norm_weight needs an element for each column of an a that is no batch");
}

static bool counts_blocks(size_t count, size_t size) {
  return count == 1 || count == ccu_divide_up(size, CCU_GEMM_SCALE_BLOCK);
}

static ccu_status add_scales(ccu_operands *operands, const ccu_product *product, bool of_a) {
  const ccu_matrix *scales = of_a ? product->a_scales : product->b_scales;
  const char *name = of_a ? "a_scales" : "b_scales";
  if (!ccu_is_fp8(product->a))
    return ccu_fail(CCU_ERROR_ARGUMENT, "%s is for fp8, but a holds %s", name,
                    ccu_dtype_name(product->a->dtype));
  ccu_operands_retype(operands, CCU_TYPE(F32));
  operands->takes_batches = false;
  CCU_TRY(ccu_add_matrix(operands, name, scales, CCU_ACCESS_READ));
  const size_t lines = of_a ? product->a->rows : product->b->cols,
               groups = of_a ? scales->rows : scales->cols;
  return ccu_require(operands,
                     (groups == lines || counts_blocks(groups, lines)) &&
                         counts_blocks(of_a ? scales->cols : scales->rows, product->a->cols),
                     "along each side, scales need one element or one for each 128, or along m and "
                     "n one for each");
}

ccu_status ccu_add_epilogue(ccu_operands *operands, const ccu_product *product) {
  if (product->bias) CCU_TRY(add_bias(operands, product));
  if (product->residual) CCU_TRY(add_residual(operands, product->residual, product->c));
  if (product->norm_weight) CCU_TRY(add_norm(operands, product->norm_weight, product->a));
  if (product->a_scales) CCU_TRY(add_scales(operands, product, true));
  return product->b_scales ? add_scales(operands, product, false) : CCU_OK;
}

ccu_gemm_strides ccu_strides_of(const ccu_matrix *matrix) {
  if (!matrix) return (ccu_gemm_strides){0};
  const size_t batch = ccu_batch_count(matrix) > 1 ? matrix->batch_stride : 0,
               line = (size_t)ccu_leading(matrix);
  return ccu_is_row_major(matrix) ? (ccu_gemm_strides){batch, line, 1}
                                  : (ccu_gemm_strides){batch, 1, line};
}

ccu_slice_u8 ccu_matrix_bytes(const ccu_matrix *matrix) {
  if (!matrix || !matrix->rows || !matrix->cols || !ccu_batch_count(matrix))
    return (ccu_slice_u8){0};
  const size_t last = ccu_gemm_offset(ccu_strides_of(matrix), ccu_batch_count(matrix) - 1,
                                      matrix->rows - 1, matrix->cols - 1);
  return (ccu_slice_u8){
      {matrix->data.address, (last + 1) * ccu_dtype_size(matrix->dtype), matrix->data.buffer}};
}

static ccu_gemm_type type_of(ccu_dtype dtype) {
  return dtype == CCU_DTYPE_F32   ? CCU_GEMM_F32
         : dtype == CCU_DTYPE_F16 ? CCU_GEMM_F16
                                  : CCU_GEMM_BF16;
}

ccu_epilogue_args ccu_describe_epilogue(const ccu_product *product) {
  const ccu_matrix *c = product->c,
                   bias = product->bias ? ccu_as_column(*product->bias) : CCU_NO_MATRIX;
  return (ccu_epilogue_args){ccu_matrix_bytes(c),
                             ccu_matrix_bytes(&bias),
                             ccu_matrix_bytes(product->residual),
                             {.m = (unsigned)c->rows,
                              .n = (unsigned)c->cols,
                              .scale = ccu_is_scaled(product) ? product->scale : 1,
                              .relu = product->activation == CCU_MATMUL_RELU,
                              .gelu = product->activation == CCU_MATMUL_GELU,
                              .silu = product->activation == CCU_MATMUL_SILU,
                              .gated = product->gated,
                              .c_type = type_of(c->dtype),
                              .bias_type = type_of(bias.dtype),
                              .c = ccu_strides_of(c),
                              .residual = ccu_strides_of(product->residual),
                              .bias_stride = product->bias ? product->bias->stride : 0}};
}

ccu_status ccu_normalize_first(ccu_sequence *sequence, ccu_product *product, ccu_matrix *normed) {
  const ccu_matrix *a = product->a;
  CCU_TRY(ccu_temporary_matrix(sequence, a->dtype, a->rows, a->cols, CCU_ROW_MAJOR, normed));
  CCU_TRY(
      ccu_rms_norm(sequence->stream, *normed, *a, *product->norm_weight, product->norm_epsilon));
  product->a = normed;
  product->norm_weight = NULL;
  return CCU_OK;
}
