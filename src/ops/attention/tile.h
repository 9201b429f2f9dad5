/* Rows of queries, keys, values or results in shared memory. A tile is panels of 64 columns, each
 * swizzled so that the same piece of 8 rows spreads over all banks. A piece is 8 elements. */
#ifndef CCU_OPS_ATTENTION_TILE_H
#define CCU_OPS_ATTENTION_TILE_H

#include "ops/attention/jobs.h"

#include <ccuda/kernel/mma.h>

enum {
  ROW_PIECES = HEAD_SIZE / 8,
  PANELS = HEAD_SIZE / CCU_ATTENTION_PANEL,
  ROW_BYTES = CCU_SWIZZLE_128, /* of a panel */
  BLOCK_BYTES = PANELS * KEYS * ROW_BYTES,
};

/* In bytes, for a tile of `rows`. */
static __forceinline__ unsigned piece_offset(unsigned rows, unsigned row, unsigned piece) {
  return (piece / 8 * rows + row) * ROW_BYTES + (piece % 8 ^ row % 8) * 16;
}

/* Adds the product of 16 x 16 elements with 8 columns to x[0] to x[3]. */
static __forceinline__ void add_product(element type, float *x, const uint32_t *a,
                                        const uint32_t *b) {
#define PRODUCT(T)                                                                           \
  ccu_mma((ccu_mma_a16x16_##T){{a[0], a[1], a[2], a[3]}}, (ccu_mma_b16x8_##T){{b[0], b[1]}}, \
          (ccu_mma_c16x8_f32){{x[0], x[1], x[2], x[3]}})
  const ccu_mma_c16x8_f32 sum = type == F16 ? PRODUCT(f16) : PRODUCT(bf16);
  FOR_UNROLLED (int i = 0; i < 4; i++) x[i] = sum.x[i];
}

/* A warp writes the results of `count` queries from `first` on, which start a tile of `rows`. */
static __forceinline__ void store_rows(problem p, const job *work, int first, int count,
                                       const unsigned char *tile, unsigned rows) {
  uint4 *out = p.out + query_offset(p.plan->out, work, first);
  const unsigned piece = ccu_lane() % ROW_PIECES;
  if (piece >= p.plan->head_pieces) return;
  _Pragma("unroll 4") for (unsigned row = ccu_lane() / ROW_PIECES; (int)row < count;
                           row += warpSize / ROW_PIECES) {
    out[(size_t)row * p.plan->out.token + piece] =
        *(const uint4 *)(tile + piece_offset(rows, row, piece));
  }
}

#endif
