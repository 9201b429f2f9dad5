/* The steps that may go before and after a product: copies into the layout and the type that its
 * kernels need, and the epilogue alone. */
#include "ops/gemm/common.h"

#include <ccuda/fp8.h>
#include <ccuda/kernel/overlap.h>

enum { PIECE = CCU_GEMM_PIECE };

/* Neighbouring threads read neighbouring elements, whichever way the source lies. */
static __forceinline__ void copy_piece(uint16_t *to, const uint16_t *from,
                                       const ccu_gemm_copy *copy, size_t piece) {
  const unsigned across = (copy->length + PIECE - 1) / PIECE;
  const bool transposes = copy->from.column != 1;
  const unsigned inner = transposes ? copy->lines : across,
                 outer = transposes ? across : copy->lines;
  const size_t rest = piece / inner, index = rest / outer;
  const unsigned x = (unsigned)(piece - rest * inner), y = (unsigned)(rest - index * outer);
  const unsigned line = transposes ? x : y, first = (transposes ? y : x) * PIECE;
  from += ccu_gemm_offset(copy->from, index, line, first);
  uint32_t held[PIECE];
  for (unsigned i = 0; i < PIECE; i++)
    held[i] = first + i < copy->length ? from[i * copy->from.column] : 0;
  *(uint4 *)(to + (index * copy->lines + line) * copy->to_stride + first) =
      make_uint4(held[0] | held[1] << 16, held[2] | held[3] << 16, held[4] | held[5] << 16,
                 held[6] | held[7] << 16);
}

/* Of a and b in one launch. */
__global__ void ccu_ops_gemm_copy(void *a_copy, void *b_copy, const void *a, const void *b,
                                  const ccu_gemm_copy of_a, const ccu_gemm_copy of_b) {
  cudaTriggerProgrammaticLaunchCompletion();
  cudaGridDependencySynchronize();
  ccu_grid_stride (i, of_a.pieces + of_b.pieces) {
    if (i < of_a.pieces) copy_piece(a_copy, a, &of_a, i);
    else copy_piece(b_copy, b, &of_b, i - of_a.pieces);
  }
}

__global__ void ccu_ops_gemm_widen(void *to, const uint8_t *from, const float *scales,
                                   const ccu_gemm_widening w) {
  ccu_grid_stride (i, w.count) {
    const size_t k = i % w.k, line = i / w.k % w.lines;
    const uint8_t bits = from[ccu_gemm_offset(w.from, i / w.k / w.lines, line, k)];
    float x = w.is_e5m2 ? ccu_e5m2_to_float((ccu_e5m2){bits}) : ccu_e4m3_to_float((ccu_e4m3){bits});
    if (scales) x *= scales[ccu_gemm_scale_offset(w.scales, line, k / CCU_GEMM_SCALE_BLOCK)];
    store_element(to, w.to_type, i, x);
  }
}

/* Threads go along c's lines. */
__global__ void ccu_ops_gemm_finish(void *c, const float *sums, const void *bias,
                                    const void *residual, size_t count,
                                    const ccu_gemm_strides strides, const ccu_epilogue e) {
  const bool by_rows = strides.column == 1;
  const unsigned length = by_rows ? e.n : e.m, lines = by_rows ? e.m : e.n;
  cudaTriggerProgrammaticLaunchCompletion();
  cudaGridDependencySynchronize();
  ccu_grid_stride (i, count) {
    const unsigned along = (unsigned)(i % length), line = (unsigned)(i / length % lines);
    const place at = {i / length / lines, by_rows ? line : along, by_rows ? along : line};
    const float *sum = sums + ccu_gemm_offset(strides, at.index, at.row, at.column);
    finish_element(&e, c, at, *sum, e.gated ? sum[e.n * strides.column] : 0,
                   load_addends(&e, bias, residual, at));
  }
}
