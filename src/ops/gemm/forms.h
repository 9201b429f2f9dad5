/* The main loops of the sm_90a products. A wgmma's types, layouts and width are constants, so each
 * combination is a loop of its own. The kernels make them from these lists, and the plans choose
 * among them. The layout of PyTorch's layers, with a column-major b, has the most widths. */
#ifndef CCU_OPS_GEMM_FORMS_H
#define CCU_OPS_GEMM_FORMS_H

#include "ops/gemm/tile.h"

/* Each list calls X(type, a_transposed, b_transposed, tile_n, ...). */
/* clang-format off */
#define CCU_16_BITS(X, ...) X(BF16, __VA_ARGS__) X(F16, __VA_ARGS__)
#define CCU_COLUMN_MAJOR_B(X, ...) CCU_16_BITS(X, false, true, __VA_ARGS__)
#define CCU_ROW_MAJOR_A(X, ...) CCU_COLUMN_MAJOR_B(X, __VA_ARGS__) CCU_16_BITS(X, false, false, __VA_ARGS__)
#define CCU_ANY_LAYOUT(X, ...) \
  CCU_ROW_MAJOR_A(X, __VA_ARGS__) CCU_16_BITS(X, true, true, __VA_ARGS__) CCU_16_BITS(X, true, false, __VA_ARGS__)
#define CCU_E4M3(X, ...) X(E4M3, false, true, __VA_ARGS__)
#define CCU_ANY_FP8(X, ...) \
  CCU_E4M3(X, __VA_ARGS__) X(E4M3_E5M2, false, true, __VA_ARGS__) X(E5M2_E4M3, false, true, __VA_ARGS__)

#define CCU_SPLIT_FORMS(X, ...)                                                 \
  CCU_COLUMN_MAJOR_B(X, 32, __VA_ARGS__) CCU_ANY_LAYOUT(X, 64, __VA_ARGS__)     \
  CCU_COLUMN_MAJOR_B(X, 96, __VA_ARGS__) CCU_ANY_LAYOUT(X, 128, __VA_ARGS__)
#define CCU_SPLIT_FP8_FORMS(X, ...)                                             \
  CCU_E4M3(X, 32, __VA_ARGS__) CCU_ANY_FP8(X, 64, __VA_ARGS__)                  \
  CCU_E4M3(X, 96, __VA_ARGS__) CCU_ANY_FP8(X, 128, __VA_ARGS__)
#define CCU_PERSISTENT_FORMS(X, ...)                                            \
  CCU_ANY_LAYOUT(X, 256, __VA_ARGS__) CCU_COLUMN_MAJOR_B(X, 240, __VA_ARGS__)   \
  CCU_ROW_MAJOR_A(X, 224, __VA_ARGS__) CCU_COLUMN_MAJOR_B(X, 208, __VA_ARGS__)  \
  CCU_ANY_LAYOUT(X, 192, __VA_ARGS__) CCU_COLUMN_MAJOR_B(X, 176, __VA_ARGS__)   \
  CCU_ROW_MAJOR_A(X, 160, __VA_ARGS__) CCU_COLUMN_MAJOR_B(X, 144, __VA_ARGS__)  \
  CCU_ANY_LAYOUT(X, 128, __VA_ARGS__) CCU_ROW_MAJOR_A(X, 96, __VA_ARGS__)       \
  CCU_ROW_MAJOR_A(X, 64, __VA_ARGS__)
#define CCU_PERSISTENT_FP8_FORMS(X, ...)                                        \
  CCU_ANY_FP8(X, 256, __VA_ARGS__) CCU_E4M3(X, 224, __VA_ARGS__)                \
  CCU_E4M3(X, 192, __VA_ARGS__) CCU_E4M3(X, 160, __VA_ARGS__) CCU_E4M3(X, 128, __VA_ARGS__)
/* clang-format on */

enum { CCU_GEMM_WIDTH_UNIT = 16 };

/* A number for each. */
#define CCU_GEMM_FORM(type, a_transposed, b_transposed, tile_n) \
  ((tile_n) << 5 | (unsigned)(type) << 2 | (unsigned)(a_transposed) << 1 | (unsigned)(b_transposed))

static inline unsigned ccu_gemm_form_of(const ccu_gemm_problem *p, unsigned tile_n) {
  return CCU_GEMM_FORM(p->type, p->a.transposed, p->b.transposed, tile_n);
}

#endif
