/* How a product of few rows is divided, as the host tells the kernel. few_rows.kernel.c defines the
 * words. */
#ifndef CCU_OPS_FEW_ROWS_PLAN_H
#define CCU_OPS_FEW_ROWS_PLAN_H

#include "ops/few_rows/format.h"
#include "ops/gemm/epilogue_layout.h"

enum {
  CCU_FEW_ROWS = 16,
  CCU_FEW_ROWS_MAX_WARPS = 16,
  CCU_TILE_COLUMNS = 2 * CCU_STRIP,
  CCU_STEP_PIECES = 2,
  CCU_STEP_CODE_BYTES = 2 * CCU_STEP_PIECES * CCU_PIECE_BYTES,
  /* These two pad rows in shared memory, so that lanes use different banks. */
  CCU_A_ROW_PADDING = 64,
  CCU_SUMS_PITCH = CCU_TILE_COLUMNS + 4,
};

typedef struct ccu_few_rows_plan {
  ccu_weights_layout b;
  ccu_epilogue epilogue;
  size_t a_stride;
  float norm_epsilon;
  unsigned strips;     /* of c */
  unsigned part_steps; /* of each part but the last */
  unsigned teams, members;
  unsigned kept_rounds; /* whose sums fit in shared memory */
  unsigned row_warps;   /* that share the loading and the norm of one row of a */
  unsigned stages;
  unsigned first_prefetch, prefetch_period, prefetch_turns, prefetch_until,
      trigger_lead; /* turns */

  /* Shared memory holds the warps' rings, a's rows and the norm's weight, and the sums. */
  unsigned stage_bytes, a_offset, a_pitch, sums_offset;
} ccu_few_rows_plan;

#endif
