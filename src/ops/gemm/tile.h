/* What the host and the kernels of the matrix product agree on. */
#ifndef CCU_OPS_GEMM_TILE_H
#define CCU_OPS_GEMM_TILE_H

#include "ops/gemm/epilogue_layout.h"

#include <ccuda/tensor_types.h>

enum {
  CCU_GEMM_PIECE = 8,         /* 16-bit elements in 16 bytes */
  CCU_GEMM_SPAN = 64,         /* and in a swizzled row, which is a step of k */
  CCU_GEMM_ROW_BYTES = 128,   /* of that row */
  CCU_GEMM_SCALE_BLOCK = 128, /* the side of a block that shares a scale: a step of fp8 */
  CCU_GEMM_TILE_M = 128,
  CCU_GEMM_SUMS_PADDING = 8, /* of a row of sums in shared memory, against bank conflicts */

  CCU_PORTABLE_GEMM_TILE_N = 128,
  CCU_PORTABLE_GEMM_THREADS = 128,
  CCU_PORTABLE_GEMM_SHARED_BYTES = 97 * 1024,

  CCU_PERSISTENT_GEMM_MAX_TILE_N = 256,
  CCU_PERSISTENT_GEMM_RING_BYTES = 192 * 1024,
  CCU_PERSISTENT_GEMM_STRIP_ROWS = 16,
  CCU_PERSISTENT_GEMM_WARPS = CCU_GEMM_TILE_M / CCU_PERSISTENT_GEMM_STRIP_ROWS, /* that multiply */
  CCU_PERSISTENT_GEMM_THREADS = 384,
  CCU_PERSISTENT_GEMM_SHARED_BYTES = 225 * 1024,

  CCU_SPLIT_GEMM_UNIT_N = 32, /* its tiles have a multiple of this many columns */
  CCU_SPLIT_GEMM_MAX_TILE_N = 128,
  CCU_SPLIT_GEMM_MAX_TILE_M = 256,
  CCU_SPLIT_GEMM_MAX_FP8_TILE_M = 128,
  CCU_SPLIT_GEMM_PRODUCERS = 2,
  CCU_SPLIT_GEMM_MAX_STAGES = 16,
  CCU_SPLIT_GEMM_HEADER_BYTES = 2048, /* of shared memory, before the ring */
};

/* A warpgroup for each 64 rows, and a warp for each producer. */
#define CCU_SPLIT_GEMM_THREADS(tile_m) (2 * (tile_m) + 32 * CCU_SPLIT_GEMM_PRODUCERS)

/* a or b, whose lines start at multiples of 16 bytes. */
typedef struct ccu_gemm_operand {
  size_t stride, batch_stride; /* the latter is 0 where one matrix serves all */
  bool transposed;             /* column-major */
} ccu_gemm_operand;

/* Where the scales of an fp8 operand lie. Its lines are the rows of a, or the columns of b. */
typedef struct ccu_gemm_scales {
  size_t per_group, per_step; /* strides, or 0 where one scale serves all */
  unsigned group_bits;        /* a group has 2^group_bits lines */
} ccu_gemm_scales;

static inline size_t ccu_gemm_scale_offset(ccu_gemm_scales scales, size_t line, size_t step) {
  return (line >> scales.group_bits) * scales.per_group + step * scales.per_step;
}

static inline bool ccu_gemm_scales_each_line(ccu_gemm_scales scales) {
  return scales.per_group && !scales.group_bits;
}

typedef struct ccu_gemm_problem {
  ccu_epilogue epilogue; /* which has m and n */
  unsigned k, batch;
  ccu_wgmma_type type;
  bool has_residual;
  bool has_aligned_rows; /* c and the residual are row-major, in rows at multiples of 16 bytes */
  ccu_gemm_operand a, b;
  ccu_gemm_scales a_scales, b_scales;
} ccu_gemm_problem;

static inline bool ccu_gemm_is_fp8(const ccu_gemm_problem *p) {
  return p->type != CCU_WGMMA_F16 && p->type != CCU_WGMMA_BF16;
}

/* TMA is slow to make the zeros of rows past a matrix's end, so a shorter box serves the edge. */
typedef struct ccu_gemm_map_pair {
  ccu_tensor_map inner, edge;
} ccu_gemm_map_pair;

typedef struct ccu_gemm_maps {
  ccu_gemm_map_pair a, b;
} ccu_gemm_maps;

/* These see a row as tiles, and so cut a strip off where its tile ends. The edge is the last tile.
 */
typedef struct ccu_gemm_result_maps {
  ccu_gemm_map_pair c, residual;
} ccu_gemm_result_maps;

/* The tiles of an sm_90 kernel, and its ring. */
typedef struct ccu_gemm_tiling {
  unsigned tile_m, tile_n;
  unsigned columns, rows, steps; /* of the clusters' tiles in one matrix, and of k */
  unsigned stages, stage_bytes;
  unsigned b_part; /* b comes in one or two parts, of which the first has this many columns */
  bool streams_a, streams_b; /* whether only one tile reads each part of it */
} ccu_gemm_tiling;

/* How the persistent kernel's clusters share the work. They take whole tiles in turn. Where the
 * last tiles are too few for all, the first `helpers` clusters do parts of their sums, and the
 * others own one each. */
typedef struct ccu_gemm_schedule {
  unsigned whole_tiles, shared_tiles;
  unsigned helpers, parts, part_steps; /* `parts` of each shared tile; all 0 if there are none */
} ccu_gemm_schedule;

/* A copy into lines that start at multiples of 16 bytes. */
typedef struct ccu_gemm_copy {
  size_t pieces; /* of all lines of the batch */
  unsigned lines, length;
  size_t to_stride;
  ccu_gemm_strides from; /* with its rows as the lines of the result */
} ccu_gemm_copy;

/* From fp8 to a dense batch of a wider type, with the scales multiplied in. */
typedef struct ccu_gemm_widening {
  size_t count;
  unsigned lines, k;
  bool is_e5m2;
  ccu_gemm_type to_type;
  ccu_gemm_strides from; /* with its rows as the lines */
  ccu_gemm_scales scales;
} ccu_gemm_widening;

#endif
