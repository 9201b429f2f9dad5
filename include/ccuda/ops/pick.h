/* Picking a column in each row of a matrix of f32, f16 or bf16, which has any stride, order and
 * alignment, and 1 to CCU_MAX_COLS columns. The results are i32 or i64, one for each row. */
#ifndef CCUDA_OPS_PICK_H
#define CCUDA_OPS_PICK_H

#include <ccuda/ops/rows.h>

CCU_BEGIN_DECLS

/* The first column with the row's largest value. As in NumPy, NaN counts as the largest. */
CCU_API CCU_MUST_CHECK ccu_status ccu_argmax(ccu_stream stream, ccu_vector indices, ccu_matrix x);

typedef struct ccu_sample_desc {
  size_t top_k; /* keeps the k largest logits, and all that equal the last; 0 keeps all */
  float top_p;  /* of those, keeps the fewest largest whose share reaches p; 0 or 1 keeps all */
  uint64_t seed;
} ccu_sample_desc;

/* Draws each row's token from softmax(logits / temperature), over the logits that `desc` keeps.
 * `desc` may be NULL. A row that holds a NaN, or nothing but minus infinity, gives -1.
 *
 * `draws` is the random state: a counter for each row, which starts at 0 and which the call adds 1
 * to. So a replayed graph draws anew, and the same seed, row and count give the same token.
 * A temperature of 0 takes the first largest logit. `draws` is then not used, and may be empty. */
CCU_API CCU_MUST_CHECK ccu_status ccu_sample(ccu_stream stream, ccu_vector tokens,
                                             ccu_slice_u64 draws, ccu_matrix logits,
                                             float temperature, const ccu_sample_desc *desc);

CCU_END_DECLS

#endif
