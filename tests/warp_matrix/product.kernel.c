#include <ccuda/kernel/mma.h>
#include <ccuda/kernel/wmma.h>

#include "products.h"

static __device__ __noinline__ void report(share *mine, ccu_fragment_form form,
                                           const void *registers, unsigned bytes) {
  memcpy(mine->registers, registers, bytes);
  mine->count = bytes * 8 / ccu_element_bits(form.type);
#pragma unroll 1
  for (unsigned i = 0; i < mine->count; i++) {
    const ccu_position at = ccu_fragment_position(form, ccu_lane(), i);
    mine->rows[i] = at.row;
    mine->columns[i] = at.column;
  }
}
#define REPORT(operand, fragment) \
  report(&t->shares[operand][ccu_lane()], ccu_form_of(fragment), &fragment, sizeof fragment)

/* The host fills the registers. */
#define TAKE(operand, fragment)                                                 \
  memcpy(&fragment, t->shares[operand][ccu_lane()].registers, sizeof fragment); \
  REPORT(operand, fragment)

#define RUN_MMA(m, k, TA, TB, TC, sm)   \
  if (which-- == 0) {                   \
    ccu_mma_a##m##x##k##_##TA a;        \
    ccu_mma_b##k##x8_##TB b;            \
    ccu_mma_c##m##x8_##TC c;            \
    TAKE(A, a), TAKE(B, b), TAKE(C, c); \
    c = ccu_mma(a, b, c);               \
    REPORT(D, c);                       \
  }

__global__ void run_mma(int which, trial *t){MMA_CASES(RUN_MMA)}

#define MATRIX(operand, T) (ccu_element_##T *)matrices[operand].bytes
#define STRIDE(T) (LINE_BYTES * 8 / CCU_BITS_##T)

#define RUN_WMMA(function, a_layout, b_layout, m, n, k, T, TC, sm)                 \
  if (which-- == 0) {                                                              \
    ccu_wmma_a_##m##x##n##x##k##_##T##_##a_layout a;                               \
    ccu_wmma_b_##m##x##n##x##k##_##T##_##b_layout b;                               \
    ccu_wmma_c_##m##x##n##x##k##_##TC c;                                           \
    ccu_wmma_load(&a, MATRIX(A, T), STRIDE(T)), REPORT(A, a);                      \
    ccu_wmma_load(&b, MATRIX(B, T), STRIDE(T)), REPORT(B, b);                      \
    ccu_wmma_load(&c, MATRIX(C, TC), STRIDE(TC), layout_##a_layout), REPORT(C, c); \
    c = function(a, b, c), REPORT(D, c);                                           \
    ccu_wmma_store(MATRIX(D, TC), c, STRIDE(TC), layout_##b_layout);               \
  }
static const ccu_wmma_layout layout_row = CCU_WMMA_ROW_MAJOR,
                             layout_col = CCU_WMMA_COLUMN_MAJOR;

static __device__ void copy_matrices(matrix *to, const matrix *from) {
  __syncwarp();
  for (size_t i = ccu_lane(); i < OPERANDS * sizeof *to / sizeof(uint4); i += warpSize)
    ((uint4 *)to)[i] = ((const uint4 *)from)[i];
  __syncwarp();
}

/* C has A's layout, and D has B's. */
__global__ void run_wmma(int which, int in_shared, trial *t) {
  __shared__ matrix staged[OPERANDS];
  matrix *matrices = in_shared ? staged : t->matrices;
  if (in_shared) copy_matrices(staged, t->matrices);
  WMMA_CASES(RUN_WMMA)
  if (in_shared) copy_matrices(t->matrices, staged);
}

/* Each warp of a block computes a tile of C = A * B + bias. All are row-major, with `size` rows and
 * columns. */
__global__ void tiled_product(int size, const __half *a, const __half *b, int bias, float *c) {
  const int row = blockIdx.x * 16, column = threadIdx.x / warpSize * 16;
  ccu_wmma_a_16x16x16_f16_row left;
  ccu_wmma_b_16x16x16_f16_row right;
  ccu_wmma_c_16x16x16_f32 sum;
  ccu_wmma_fill(&sum, bias);
  for (int k = 0; k < size; k += 16) {
    ccu_wmma_load(&left, a + row * size + k, size);
    ccu_wmma_load(&right, b + k * size + column, size);
    sum = ccu_wmma(left, right, sum);
  }
  ccu_wmma_store(c + row * size + column, sum, size, CCU_WMMA_ROW_MAJOR);
}

__global__ void round_to_tf32(uint32_t *bits) {
  bits[threadIdx.x] = __float_as_uint(__float_to_tf32(__uint_as_float(bits[threadIdx.x])));
}
