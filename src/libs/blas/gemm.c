/* The general product, as ccu_blas_gemm and as ccu_gemm. The batches and the plans share its
 * checks. */
#include "libs/blas/choice.h"
#include "libs/blas/matmul.h"
#include "ops/few_rows/few_rows.h"

static unsigned input_types(ccu_dtype output, bool takes_fp8) {
  if (output == CCU_DTYPE_F64) return CCU_TYPE(F64);
  return 1u << output | (output == CCU_DTYPE_F32 ? CCU_HALF_TYPES : 0) |
         (takes_fp8 ? CCU_FP8_TYPES : 0);
}

static ccu_status check_shapes(const ccu_operands *operands, const ccu_product *product) {
  const ccu_matrix *c = product->c, *a = product->a, *b = product->b;
  CCU_TRY(ccu_require(
      operands, a->cols == b->rows && c->rows == a->rows && ccu_sum_columns(product) == b->cols,
      product->gated ? "with a gate, an m x n c needs an m x k a and a k x 2n b"
                     : "an m x n c needs an m x k a and a k x n b"));
  return ccu_require(operands, ccu_batch_fits(a, c) && ccu_batch_fits(b, c),
                     "an input that is a batch needs a matrix for each of c");
}

ccu_status ccu_add_product(ccu_operands *operands, const ccu_matrix *c, const ccu_matrix *a,
                           const ccu_matrix *b, bool takes_fp8) {
  CCU_TRY(ccu_add_matrix(operands, "c", c, CCU_ACCESS_WRITE));
  ccu_operands_retype(operands, input_types(c->dtype, takes_fp8));
  CCU_TRY(ccu_add_matrix(operands, "a", a, CCU_ACCESS_READ));
  ccu_allow_other_fp8(operands, a);
  CCU_TRY(ccu_add_matrix(operands, "b", b, CCU_ACCESS_READ));
  return check_shapes(operands, &(ccu_product){c, a, b});
}

/* A row-major c = a b is a column-major c' = b' a'. */
void ccu_describe_product(ccu_blas_args *args, const ccu_matrix *c, double alpha,
                          const ccu_matrix *a, const ccu_matrix *b, double beta) {
  const bool flip = ccu_is_row_major(c);
  /* Member by member, since clearing the struct first would take as long as the checks. */
  args->routine = CCU_GEMM;
  args->upper = args->unit = args->right = args->to_host = false;
  args->m = (int64_t)ccu_line_length(c);
  args->n = (int64_t)ccu_line_count(c);
  args->k = (int64_t)a->cols;
  args->batch = (int64_t)ccu_batch_count(c);
  args->alpha = alpha;
  args->beta = beta;
  args->c = ccu_dense_matrix(c, flip);
  args->a = ccu_dense_matrix(flip ? b : a, flip);
  args->b = ccu_dense_matrix(flip ? a : b, flip);
}

static bool has_epilogue(const ccu_product *product) {
  return product->bias || product->activation;
}

/* Only cuBLASLt has epilogues, and lets a faulty algorithm be passed over. */
static bool needs_lt(const ccu_product *product) {
  return has_epilogue(product) || ccu_may_lose_terms(product->a);
}

static ccu_status submit_to_library(ccu_stream stream, const ccu_operands *operands,
                                    const ccu_product *product, double alpha, double beta) {
  ccu_matmul_args args;
  ccu_describe_matmul(&args, product, alpha, beta);
  if (needs_lt(product)) return ccu_matmul_submit(stream, operands, &args);
  return ccu_blas_submit(stream, operands, &args.product, ccu_product_is_empty(&args.product));
}

/* The CPU takes any layout, but under test it takes a GPU's steps. */
static bool library_does_all(const ccu_product *product, const ccu_destination *device) {
  return ccu_libraries_have_epilogue(product) &&
         ((!device->is_gpu && !ccu_ops_forced().route) || ccu_library_fuses(product));
}

/* The library gives sums in f32, and steps of ccuda's go before and after it. */
static ccu_status multiply_in_steps(ccu_sequence *sequence, ccu_product product,
                                    const ccu_destination *device) {
  ccu_matrix normed, wide[2], sums;
  if (product.norm_weight) CCU_TRY(ccu_normalize_first(sequence, &product, &normed));
  if (ccu_is_fp8(product.a)) CCU_TRY(ccu_widen_first(sequence, &product, CCU_DTYPE_F32, wide));
  CCU_TRY(ccu_temporary_sums(sequence, &product, &sums));
  CCU_TRY(ccu_blas_gemm(sequence->stream, sums, 1, *product.a, *product.b, 0));
  return ccu_finish_product(sequence->stream, &product, &sums, device);
}

static ccu_status multiply(ccu_stream stream, const ccu_operands *operands,
                           const ccu_product *product) {
  ccu_destination device;
  CCU_TRY(ccu_find_destination(stream, &device));
  const bool is_empty = !operands->uses[0].use.view.len;
  ccu_sequence sequence;
  if (is_empty) return ccu_sequence_begin(&sequence, stream, operands, false);
  if (ccu_few_rows_take(product, &device))
    return ccu_multiply_few_rows(stream, operands, product, &device);
  const ccu_engine *library = !device.is_gpu      ? &ccu_blas_cpu
                              : needs_lt(product) ? &ccu_matmul_cuda
                                                  : &ccu_blas_cuda;
  const ccu_ops_choice forced = ccu_ops_forced();
  if (ccu_prefers_kernels(product, &device, library))
    return ccu_run_gemm_kernel(stream, operands, product, &device, forced);
  if (library_does_all(product, &device))
    return submit_to_library(stream, operands, product, ccu_is_scaled(product) ? product->scale : 1,
                             0);
  CCU_TRY(ccu_require_tuned(&device));
  CCU_TRY(ccu_sequence_begin(&sequence, stream, operands, false));
  return ccu_sequence_end(&sequence, multiply_in_steps(&sequence, *product, &device));
}

ccu_status ccu_blas_gemm(ccu_stream stream, ccu_matrix c, double alpha, ccu_matrix a, ccu_matrix b,
                         double beta) {
  ccu_operands operands;
  CCU_TRY(ccu_operands_begin(&operands, __func__, CCU_REAL_TYPES | CCU_HALF_TYPES));
  operands.takes_batches = true;
  CCU_TRY(ccu_add_product(&operands, &c, &a, &b, false));
  const ccu_product product = {&c, &a, &b};
  if (CCU_HALF_TYPES >> c.dtype & 1 && ccu_is_unscaled(alpha, beta))
    return multiply(stream, &operands, &product);
  return submit_to_library(stream, &operands, &product, alpha, beta);
}

ccu_status ccu_gemm(ccu_stream stream, ccu_matrix c, ccu_matrix a, ccu_matrix b, ccu_vector bias,
                    const ccu_gemm_desc *desc) {
  const ccu_product product = ccu_product_of(&c, &a, &b, &bias, desc);
  ccu_operands operands;
  CCU_TRY(ccu_begin_product(&operands, __func__, &product));
  CCU_TRY(ccu_add_matrix(&operands, "b", &b, CCU_ACCESS_READ));
  CCU_TRY(check_shapes(&operands, &product));
  CCU_TRY(ccu_add_epilogue(&operands, &product));
  return multiply(stream, &operands, &product);
}
