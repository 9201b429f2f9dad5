/* Products of a few rows and a matrix of weights, plain or quantised. */
#ifndef CCU_OPS_FEW_ROWS_FEW_ROWS_H
#define CCU_OPS_FEW_ROWS_FEW_ROWS_H

#include "ops/few_rows/plan.h"
#include "ops/gemm/product.h"

enum { CCU_FEW_ROWS_MAX_K = 1 << 20, CCU_CHUNK_BYTES = 16 };

typedef struct ccu_weights {
  ccu_slice_u8 bytes;
  ccu_weights_layout layout;
} ccu_weights;

/* Whether the next call takes a product of plain weights, which is not empty. */
bool ccu_few_rows_take(const ccu_product *product, const ccu_destination *device);
/* Queues it. Its views are among `operands`. */
CCU_MUST_CHECK ccu_status ccu_multiply_few_rows(ccu_stream stream, const ccu_operands *operands,
                                                const ccu_product *product,
                                                const ccu_destination *device);

/* The two forms. Each takes any number of rows, and a k from 8 to CCU_FEW_ROWS_MAX_K. */
CCU_MUST_CHECK ccu_status ccu_few_rows_queue(ccu_sequence *sequence, ccu_product product,
                                             const ccu_weights *b, const ccu_destination *device);
CCU_MUST_CHECK ccu_status ccu_few_rows_on_cpu(ccu_sequence *sequence, ccu_product product,
                                              const ccu_weights *b, const ccu_destination *device);

typedef struct ccu_few_rows_division {
  ccu_few_rows_plan plan;
  size_t blocks, parts;           /* `blocks` to a part */
  size_t shared_bytes, part_sums; /* the latter is 0 with one part */
} ccu_few_rows_division;

/* Plans the kernel's work on at most CCU_FEW_ROWS rows. */
ccu_few_rows_division ccu_divide_few_rows(const ccu_product *product, const ccu_weights *b,
                                          const ccu_destination *device);

/* Whether each line of a 16-bit matrix starts at a multiple of 16 bytes. */
static inline bool ccu_has_aligned_lines(const ccu_matrix *matrix) {
  return ccu_lines_start_at(matrix, CCU_CHUNK_BYTES);
}

#endif
