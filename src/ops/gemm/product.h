/* A matrix product with all that goes before and after it, as every call and kernel takes one. */
#ifndef CCU_OPS_GEMM_PRODUCT_H
#define CCU_OPS_GEMM_PRODUCT_H

#include "ops/gemm/epilogue_layout.h"
#include "ops/ops.h"

#include <ccuda/ops/gemm.h>

/* The fields are those of ccu_gemm_desc, and what is left out is NULL. */
typedef struct ccu_product {
  const ccu_matrix *c, *a, *b;
  const ccu_vector *bias;
  ccu_matmul_activation activation;
  float scale; /* 0 for 1 */
  const ccu_matrix *residual;
  bool gated;
  const ccu_vector *norm_weight;
  float norm_epsilon;
  const ccu_matrix *a_scales, *b_scales;
} ccu_product;

/* It points into the arguments. `desc` may be NULL, and so may `b` where the weights are no view.
 */
ccu_product ccu_product_of(const ccu_matrix *c, const ccu_matrix *a, const ccu_matrix *b,
                           const ccu_vector *bias, const ccu_gemm_desc *desc);

/* The columns of b, of the bias and of the sums. */
static inline size_t ccu_sum_columns(const ccu_product *product) {
  return product->c->cols << product->gated;
}

static inline bool ccu_is_fp8(const ccu_matrix *matrix) {
  return ccu_dtype_size(matrix->dtype) == 1;
}

static inline bool ccu_is_scaled(const ccu_product *product) {
  return product->scale != 0 && product->scale != 1;
}

/* Enters a public call: checks the sizes and the desc's numbers, and adds c and a as the first
 * operands. The next one may have the types that b may. a may hold fp8 only if there is a b. */
CCU_MUST_CHECK ccu_status ccu_begin_product(ccu_operands *operands, const char *call,
                                            const ccu_product *product);
/* After a: the two types of fp8 go together, but e5m2 not with itself. */
void ccu_allow_other_fp8(ccu_operands *operands, const ccu_matrix *a);
/* After those and the weights: checks and adds the bias, the residual, and the norm's weight or
 * the scales. */
CCU_MUST_CHECK ccu_status ccu_add_epilogue(ccu_operands *operands, const ccu_product *product);
CCU_MUST_CHECK ccu_status ccu_check_activation_up_to(ccu_matmul_activation activation,
                                                     ccu_matmul_activation last);

static inline bool ccu_batch_fits(const ccu_matrix *input, const ccu_matrix *c) {
  return !input->is_batch || input->batch == ccu_batch_count(c);
}

/* All 0 for NULL. That of the batch is 0 where it has one matrix. */
ccu_gemm_strides ccu_strides_of(const ccu_matrix *matrix);

/* Whether each line of each matrix starts at a multiple of `bytes`. */
static inline bool ccu_lines_start_at(const ccu_matrix *matrix, size_t bytes) {
  const size_t strides = (size_t)ccu_leading(matrix) | ccu_strides_of(matrix).batch;
  return ((uintptr_t)matrix->data.address | strides * ccu_dtype_size(matrix->dtype)) % bytes == 0;
}

/* From the first element of a batch to its last, as a launcher takes a `void *`. Empty for NULL. */
ccu_slice_u8 ccu_matrix_bytes(const ccu_matrix *matrix);

static inline ccu_slice_f32 ccu_scales_slice(const ccu_matrix *scales) {
  ccu_view view = ccu_matrix_bytes(scales).view;
  view.len /= sizeof(float);
  return (ccu_slice_f32){view};
}

/* The arguments of a kernel that uses epilogue.h, or of a CPU engine that uses cpu_epilogue.h. */
typedef struct ccu_epilogue_args {
  ccu_slice_u8 c, bias, residual;
  ccu_epilogue layout;
} ccu_epilogue_args;

ccu_epilogue_args ccu_describe_epilogue(const ccu_product *product);

/* Queues the norm of a into a temporary `*normed`, and makes `product` use that, with no norm. */
CCU_MUST_CHECK ccu_status ccu_normalize_first(ccu_sequence *sequence, ccu_product *product,
                                              ccu_matrix *normed);

/* Makes a temporary for the sums in f32: a dense batch in c's order. */
CCU_MUST_CHECK ccu_status ccu_temporary_sums(ccu_sequence *sequence, const ccu_product *product,
                                             ccu_matrix *sums);
/* Queues the epilogue alone, from such sums to c, which is not empty. */
CCU_MUST_CHECK ccu_status ccu_finish_product(ccu_stream stream, const ccu_product *product,
                                             const ccu_matrix *sums, const ccu_destination *device);

#endif
