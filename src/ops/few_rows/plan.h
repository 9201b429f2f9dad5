/* How a product of few rows is divided, as the host tells the kernel. few_rows.kernel.c defines the
 * words. */
#ifndef CCU_OPS_FEW_ROWS_PLAN_H
#define CCU_OPS_FEW_ROWS_PLAN_H

#include "ops/few_rows/format.h"
#include "ops/gemm/epilogue_layout.h"

enum {
  CCU_BAND_ROWS = 8,
  CCU_FEW_ROWS = 2 * CCU_BAND_ROWS,
  CCU_FEW_ROWS_WARP_SHIFT = 3,
  CCU_FEW_ROWS_WARPS = 1 << CCU_FEW_ROWS_WARP_SHIFT,
  CCU_STEP_PIECES = 4, /* of all its strips together */
  CCU_LONG_RUN = 4,
  CCU_HOPPER_STAGES = 4,
  CCU_PORTABLE_STAGES = 2, /* which leave room for a in 99 KiB */
};

/* X(bits, type, bands) for each kernel. */
/* clang-format off */
#define CCU_EACH_FEW_ROWS_KERNEL(X)                         \
  X(16, BF16, 1) X(16, BF16, 2) X(16, F16, 1) X(16, F16, 2) \
  X(8, BF16, 1) X(8, BF16, 2) X(8, F16, 1) X(8, F16, 2)     \
  X(4, BF16, 1) X(4, BF16, 2) X(4, F16, 1) X(4, F16, 2)
/* clang-format on */

/* Two bands of a would take more of shared memory's bandwidth than 4-bit weights leave, unless two
 * products share them. */
CCU_SHARED_FUNCTION unsigned ccu_tile_strips(unsigned bits, unsigned bands) {
  return bits == 4 && bands == 2 ? 4 : 2;
}

/* The rows of b in a step. */
CCU_SHARED_FUNCTION unsigned ccu_step_depth(unsigned bits, unsigned bands) {
  return CCU_STEP_PIECES / ccu_tile_strips(bits, bands) * ccu_piece_depth(bits);
}

CCU_SHARED_FUNCTION unsigned ccu_count_long_runs(unsigned columns) {
  return (columns + CCU_LONG_RUN - 1) / CCU_LONG_RUN;
}

/* A member that ends in _shift stands for that power of two. */
typedef struct ccu_few_rows_plan {
  ccu_weights_layout b;
  ccu_epilogue epilogue;
  size_t a_stride;
  float norm_epsilon;
  unsigned block_strips, longer_blocks; /* c's strips to a block; the first few have one more */
  unsigned member_shift, turns;
  unsigned row_shift;   /* a's rows, rounded up */
  bool has_long_runs;   /* always with several parts, or two bands */
  unsigned kept_rounds; /* whose sums fit in shared memory */

  unsigned trigger_turn; /* from the block's first, at which the next kernel may start */
  /* What is prefetched: the first steps of the first tiles. */
  unsigned prefetch_steps, prefetch_tiles;
  /* Shared memory holds the warps' rings, a's rows and the norm's weight, and the sums. */
  unsigned stage_bytes, a_offset, a_pitch, sums_offset, sums_pitch;
} ccu_few_rows_plan;

#endif
