/* What all kernels of the matrix product do: walk the tiles, and activate many sums. */
#ifndef CCU_OPS_GEMM_COMMON_H
#define CCU_OPS_GEMM_COMMON_H

#include "ops/gemm/epilogue.h"
#include "ops/gemm/tile.h"
#include "ops/unrolled.h"

enum {
  BAND = 8,
  SPAN = CCU_GEMM_SPAN,
  ROW_BYTES = CCU_GEMM_ROW_BYTES,
  SQUARE_BYTES = SPAN * ROW_BYTES,
};
_Static_assert((int)ROW_BYTES == (int)CCU_SWIZZLE_128, "a step is one swizzled row");

/* A tile's matrix in the batch, and its first row and column in c. */
typedef struct corner {
  unsigned index, row, column;
} corner;

/* The same in units of tiles. Tiles go down bands of a few rows, and the bands go back and forth,
 * so that those which run at one time share their operands in the L2 cache. */
static __forceinline__ corner place_tile(unsigned tile, unsigned columns, unsigned rows) {
  const unsigned index = tile / (columns * rows);
  tile -= index * columns * rows;
  const unsigned band = tile / columns / BAND, within = tile - band * BAND * columns;
  const unsigned height = min(rows - band * BAND, (unsigned)BAND), column = within / height;
  return (corner){index, band * BAND + within % height, band % 2 ? columns - 1 - column : column};
}

/* The column of b that column `i` of a tile sums. With a gate, the tile's right half has the sums
 * that its left half gates. */
static __forceinline__ unsigned column_of_b(const ccu_epilogue *e, unsigned first_column,
                                            unsigned tile_n, unsigned i) {
  return first_column + i + (e->gated && i >= tile_n / 2 ? e->n - tile_n / 2 : 0);
}

/* For the bias and the scales: past the end, where nothing is stored, the last column repeats. */
static __forceinline__ unsigned within_b(const ccu_epilogue *e, unsigned column) {
  return min(column, (e->n << e->gated) - 1);
}

/* `count` is a constant. */
static GPU_INLINE void activate_all(const ccu_epilogue *e, float *x, unsigned count) {
  if (e->gelu)
    FOR_UNROLLED (unsigned i = 0; i < count; i++) x[i] = gelu(x[i]);
  else if (e->silu)
    FOR_UNROLLED (unsigned i = 0; i < count; i++) x[i] = silu(x[i]);
  else if (e->relu)
    FOR_UNROLLED (unsigned i = 0; i < count; i++) x[i] = relu(x[i]);
}

#endif
