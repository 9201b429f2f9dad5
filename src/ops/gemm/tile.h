/* What the host and the kernels of the matrix product agree on. */
#ifndef CCU_OPS_GEMM_TILE_H
#define CCU_OPS_GEMM_TILE_H

#include <ccuda/tensor_types.h>
#include <stdbool.h>

/* c and a are row-major. Each line of each matrix starts at a multiple of 16 bytes, and those of c
 * and of the bias are padded to one. */
typedef struct ccu_gemm_problem {
  unsigned m, n, k;
  bool is_f16, b_transposed, gelu, relu;
  size_t a_stride, b_stride, c_stride;
} ccu_gemm_problem;

enum {
  CCU_GEMM_PIECE = 8, /* elements in 16 bytes */
  CCU_GEMM_TILE_M = 128,

  CCU_GEMM_COPY_THREADS = 256,
  CCU_GEMM_TRANSPOSE_SIDE = 64,

  CCU_PORTABLE_GEMM_TILE_N = 128,
  CCU_PORTABLE_GEMM_THREADS = 128,
  CCU_PORTABLE_GEMM_SHARED_BYTES = 64 * 1024,

  CCU_HOPPER_GEMM_SPAN = 64,        /* elements in a swizzled row: a step of k, and a strip of c */
  CCU_HOPPER_GEMM_MAX_TILE_N = 256, /* there is a kernel for each multiple of the span */
  CCU_HOPPER_GEMM_STRIP_ROWS = 16,
  CCU_HOPPER_GEMM_WARPS = CCU_GEMM_TILE_M / CCU_HOPPER_GEMM_STRIP_ROWS, /* that multiply */
  CCU_HOPPER_GEMM_THREADS = 384,
  CCU_HOPPER_GEMM_SHARED_BYTES = 225 * 1024,
};

/* Of a. Those of the tile that a short matrix lacks are left as they are. */
static inline unsigned ccu_gemm_box_rows(unsigned m) {
  return m < CCU_GEMM_TILE_M ? m : CCU_GEMM_TILE_M;
}

typedef struct ccu_gemm_maps {
  ccu_tensor_map a, b, c;
} ccu_gemm_maps;

/* How the clusters share the work. They take whole tiles in turn. Where the last tiles are too few
 * for all, the first `helpers` clusters do parts of their sums, and the others own one each. */
typedef struct ccu_gemm_schedule {
  unsigned columns, rows, steps; /* of the clusters' tiles, and of k */
  unsigned whole_tiles;
  unsigned helpers, parts, part_steps; /* `parts` of each shared tile; all 0 if there are none */
} ccu_gemm_schedule;

#endif
