/* What both kernels of the matrix product do: walk the tiles, and finish the sums. */
#ifndef CCU_OPS_GEMM_COMMON_H
#define CCU_OPS_GEMM_COMMON_H

#include "ops/gemm/epilogue.h"
#include "ops/gemm/tile.h"
#include "ops/unrolled.h"

#include <ccuda/kernel.h>

enum { BAND = 8 };

/* The column and row of a tile. Tiles go down bands of a few rows, and the bands go back and forth,
 * so that those which run at one time share their operands in the L2 cache. */
static __forceinline__ uint2 place_tile(unsigned tile, unsigned columns, unsigned rows) {
  const unsigned band = tile / columns / BAND, within = tile - band * BAND * columns;
  const unsigned height = min(rows - band * BAND, (unsigned)BAND), column = within / height;
  return make_uint2(band % 2 ? columns - 1 - column : column, band * BAND + within % height);
}

/* An even column and the next. Past the end, where nothing is stored, the last pair repeats. */
static __forceinline__ uint32_t load_bias_pair(const uint16_t *bias, unsigned column, unsigned n) {
  return bias ? ((const uint32_t *)bias)[min(column, n - 1) / 2] : 0;
}

#endif
