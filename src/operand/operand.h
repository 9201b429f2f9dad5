/* Checking the views of one call: each against its slice, and all for overlap. */
#ifndef CCU_OPERAND_OPERAND_H
#define CCU_OPERAND_OPERAND_H

#include "core/order/call.h"

#include <ccuda/tensor.h>

enum { CCU_MAX_OPERANDS = 10, CCU_MAX_EXTENT = INT32_MAX };

/* Sets of element types. */
#define CCU_TYPE(name) (1u << CCU_DTYPE_##name)
enum {
  CCU_REAL_TYPES = CCU_TYPE(F32) | CCU_TYPE(F64),
  CCU_HALF_TYPES = CCU_TYPE(F16) | CCU_TYPE(BF16),
  CCU_FP8_TYPES = CCU_TYPE(E4M3) | CCU_TYPE(E5M2),
  CCU_INDEX_TYPES = CCU_TYPE(I32) | CCU_TYPE(I64),
};

static inline size_t ccu_dtype_size(ccu_dtype dtype) {
  static const unsigned char sizes[CCU_DTYPE_COUNT] = {
      [CCU_DTYPE_F32] = 4,  [CCU_DTYPE_F64] = 8,  [CCU_DTYPE_F16] = 2,
      [CCU_DTYPE_BF16] = 2, [CCU_DTYPE_E4M3] = 1, [CCU_DTYPE_E5M2] = 1,
      [CCU_DTYPE_I32] = 4,  [CCU_DTYPE_I64] = 8,  [CCU_DTYPE_U32] = 4};
  return (unsigned)dtype < CCU_DTYPE_COUNT ? sizes[dtype] : 0;
}
const char *ccu_dtype_name(ccu_dtype dtype);

/* The bytes that a view covers: `copies` times `lines` runs of `width`. */
typedef struct ccu_footprint {
  uintptr_t start;
  size_t width, lines, pitch;
  size_t copies, copy_pitch;
} ccu_footprint;

/* footprint.c. Both are exact, so views may interleave. */
bool ccu_footprints_meet(const ccu_footprint *one, const ccu_footprint *other);
bool ccu_copies_meet(const ccu_footprint *footprint);

/* tensor.c. The count, and the span from the first element to the last, are SIZE_MAX where they
 * overflow. */
ccu_tensor ccu_vector_tensor(const ccu_vector *vector);
ccu_tensor ccu_matrix_tensor(const ccu_matrix *matrix);
size_t ccu_tensor_count(const ccu_tensor *tensor);
size_t ccu_tensor_span(const ccu_tensor *tensor);
/* Whether each axis steps over all those with smaller strides, so that no element comes twice. */
bool ccu_tensor_is_nested(const ccu_tensor *tensor);
/* In elements. With gaps along more than two axes, it may cover some of the gaps too. */
ccu_footprint ccu_tensor_footprint(const ccu_tensor *tensor);

static inline bool ccu_uses_overlap(const ccu_use *a, const ccu_use *b) {
  const uintptr_t one = (uintptr_t)a->view.address, other = (uintptr_t)b->view.address;
  return one < other + b->view.len * b->element_size &&
         other < one + a->view.len * a->element_size && a->view.len && b->view.len;
}

typedef struct ccu_operands {
  const char *call;
  unsigned types; /* that the next operand may have; it leaves only its own */
  bool takes_batches;
  bool in_place;          /* the next operand may have the very elements of the first */
  size_t count, typed_by; /* the first operand of that type */
  ccu_named_use uses[CCU_MAX_OPERANDS];
  ccu_footprint footprints[CCU_MAX_OPERANDS];
  const ccu_matrix *matrices[CCU_MAX_OPERANDS]; /* the first of these three that is set */
  const ccu_vector *vectors[CCU_MAX_OPERANDS];  /* is the operand, which outlives the checks */
  const ccu_tensor *tensors[CCU_MAX_OPERANDS];
} ccu_operands;

/* Enters a public call, whose operands are all of one of `types`. */
CCU_MUST_CHECK ccu_status ccu_operands_begin(ccu_operands *operands, const char *call,
                                             unsigned types);

/* The operands that follow have another type. */
static inline void ccu_operands_retype(ccu_operands *operands, unsigned types) {
  operands->types = types;
  operands->typed_by = operands->count;
}

/* Each checks a view, and that no output overlaps another operand. A matrix's extents and stride
 * are at most CCU_MAX_EXTENT, and so is a vector's stride. */
CCU_MUST_CHECK ccu_status ccu_add_matrix(ccu_operands *operands, const char *name,
                                         const ccu_matrix *matrix, ccu_access access);
CCU_MUST_CHECK ccu_status ccu_add_vector(ccu_operands *operands, const char *name,
                                         const ccu_vector *vector, ccu_access access);
CCU_MUST_CHECK ccu_status ccu_add_dense_vector(ccu_operands *operands, const char *name,
                                               const ccu_vector *vector, ccu_access access);
CCU_MUST_CHECK ccu_status ccu_add_tensor(ccu_operands *operands, const char *name,
                                         const ccu_tensor *tensor, size_t rank, ccu_access access);

/* Fails with "RULE, but c is 2 x 3, a is 2 x 4 and x has 5 elements". */
__attribute__((cold)) void ccu_record_shapes(const ccu_operands *operands, const char *rule);
static inline ccu_status ccu_require(const ccu_operands *operands, bool holds, const char *rule) {
  if (holds) return CCU_OK;
  ccu_record_shapes(operands, rule);
  return CCU_ERROR_ARGUMENT;
}

CCU_MUST_CHECK ccu_status ccu_check_triangle(ccu_triangle triangle, bool may_be_unit);

static inline bool ccu_is_row_major(const ccu_matrix *matrix) {
  return matrix->order == CCU_ROW_MAJOR;
}

/* The elements that lie side by side: a row's in row-major order. */
static inline size_t ccu_line_length(const ccu_matrix *matrix) {
  return ccu_is_row_major(matrix) ? matrix->cols : matrix->rows;
}

static inline size_t ccu_line_count(const ccu_matrix *matrix) {
  return ccu_is_row_major(matrix) ? matrix->rows : matrix->cols;
}

static inline size_t ccu_batch_count(const ccu_matrix *matrix) {
  return matrix->is_batch ? matrix->batch : 1;
}

/* The stride as BLAS wants it, which is valid even where there is no second line. */
static inline int64_t ccu_leading(const ccu_matrix *matrix) {
  const size_t length = ccu_line_length(matrix),
               stride = matrix->stride < length ? length : matrix->stride;
  return stride ? (int64_t)stride : 1;
}

static inline int64_t ccu_increment(const ccu_vector *vector) {
  return vector->stride ? (int64_t)vector->stride : 1;
}

#endif
