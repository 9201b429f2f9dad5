/* For the kernel: a block's share of a product, and a warp's way through it. */
#ifndef CCU_OPS_FEW_ROWS_SHARE_H
#define CCU_OPS_FEW_ROWS_SHARE_H

#include "ops/few_rows/plan.h"
#include "ops/unrolled.h"

extern __shared__ __align__(128) uint8_t shared[];

typedef const ccu_few_rows_plan *plan;

typedef struct share {
  unsigned bits; /* a constant */
  unsigned first_strip, end_strip, first_step, steps;
  unsigned rounds, turns; /* `turns` in each round */
  unsigned lane, warp, team, member;
  unsigned first_row, row_step, first_chunk; /* of a, that the thread copies */
} share;

typedef struct position {
  unsigned round, turn;
} position;

static __forceinline__ unsigned divide_up(unsigned count, unsigned size) {
  return (count + size - 1) / size;
}

static __forceinline__ unsigned step_depth(unsigned bits) {
  return CCU_STEP_PIECES * ccu_piece_depth(bits);
}

/* The strips of c that a tile makes. */
static __forceinline__ unsigned tile_strips(plan p) { return p->epilogue.gated ? 1 : 2; }

static __forceinline__ share find_share(plan p, unsigned bits) {
  const unsigned each = p->strips / gridDim.x, longer = p->strips % gridDim.x;
  share s = {bits, .first_strip = blockIdx.x * each + min(blockIdx.x, longer),
             .first_step = blockIdx.y * p->part_steps, .lane = kept_here(ccu_lane()),
             .warp = __shfl_sync(CCU_FULL_MASK, threadIdx.x / warpSize, 0)};
  s.end_strip = s.first_strip + each + (blockIdx.x < longer);
  s.steps = min(p->part_steps, divide_up(p->b.rows, step_depth(bits)) - s.first_step);
  s.rounds = divide_up(s.end_strip - s.first_strip, tile_strips(p) * p->teams);
  s.turns = divide_up(s.steps, p->members);
  s.team = s.warp / p->members, s.member = s.warp % p->members;
  /* Divisions are slow, so they belong before the wait for the earlier kernel. */
  s.first_row = kept_here(s.warp / p->row_warps);
  s.row_step = kept_here(blockDim.x / warpSize / p->row_warps);
  s.first_chunk = kept_here(s.warp % p->row_warps * warpSize + s.lane);
  return s;
}

/* The column of c at which the block's tile starts, and that at which the block ends. */
static __forceinline__ unsigned tile_column(plan p, const share *s, unsigned tile) {
  return (s->first_strip + tile * tile_strips(p)) * CCU_STRIP;
}
static __forceinline__ unsigned end_column(plan p, const share *s) {
  return min(s->end_strip * CCU_STRIP, p->epilogue.n);
}

/* From a tile's first strip to its second, in columns of b. */
static __forceinline__ unsigned strip_distance(plan p) {
  return p->epilogue.gated ? p->epilogue.n : CCU_STRIP;
}

/* Whether the block has the tile's column `i` of 16. */
static __forceinline__ bool has_column(plan p, const share *s, unsigned first, unsigned i) {
  return first + (p->epilogue.gated ? i % CCU_STRIP : i) < end_column(p, s);
}

#endif
