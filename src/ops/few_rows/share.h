/* For the kernel: a block's share of a product, and a warp's place in that. */
#ifndef CCU_OPS_FEW_ROWS_SHARE_H
#define CCU_OPS_FEW_ROWS_SHARE_H

#include "ops/element.h"
#include "ops/few_rows/plan.h"
#include "ops/unrolled.h"

enum { WARPS = CCU_FEW_ROWS_WARPS, THREADS = WARPS * warpSize };

extern __shared__ __align__(128) uint8_t shared[];

typedef const ccu_few_rows_plan *plan;

typedef struct share {
  unsigned bits, bands; /* these three are constants */
  element type;
  bool has_long_runs;
  unsigned lane, warp, team, member;
  unsigned first_column, end_column; /* of c */
  unsigned first_step, steps;        /* the last part's may reach past k */
} share;

/* The assembler would rather work a value out again after the wait, or in a loop, than keep it in a
 * register. It cannot see through a shuffle. */
static __forceinline__ unsigned pinned(unsigned value) {
  return CCU_GPU ? __shfl_sync(CCU_FULL_MASK, value, (int)ccu_lane()) : value;
}
static __forceinline__ size_t pinned_size(size_t value) {
  return pinned((unsigned)value) | (size_t)pinned((unsigned)(value >> 32)) << 32;
}

static __forceinline__ share find_share(plan p, unsigned bits, element type, unsigned bands) {
  const unsigned warp = threadIdx.x / warpSize, steps = p->turns << p->member_shift,
                 first = blockIdx.x * p->block_strips + min(blockIdx.x, p->longer_blocks),
                 end = first + p->block_strips + (blockIdx.x < p->longer_blocks);
  return (share){bits,
                 bands,
                 type,
                 .has_long_runs = bands > 1 || p->has_long_runs,
                 .lane = ccu_lane(),
                 .warp = warp,
                 .team = warp >> p->member_shift,
                 .member = warp & ((1u << p->member_shift) - 1),
                 .first_column = first * CCU_STRIP,
                 .end_column = min(end * CCU_STRIP, p->epilogue.n),
                 .first_step = blockIdx.y * steps,
                 .steps = steps};
}

static __forceinline__ bool is_plain(const share *s) { return s->bits == CCU_PLAIN_BITS; }
static __forceinline__ unsigned tile_strips(const share *s) {
  return ccu_tile_strips(s->bits, s->bands);
}
/* Of one strip in a step. */
static __forceinline__ unsigned step_pieces(const share *s) {
  return CCU_STEP_PIECES / tile_strips(s);
}
static __forceinline__ unsigned step_depth(const share *s) {
  return ccu_step_depth(s->bits, s->bands);
}

/* The columns of c that a tile makes, and a round. */
static __forceinline__ unsigned tile_width(plan p, const share *s) {
  return tile_strips(s) * CCU_STRIP >> p->epilogue.gated;
}
static __forceinline__ unsigned round_width(plan p, const share *s) {
  return tile_width(p, s) * WARPS >> p->member_shift;
}

/* Where a tile's column `i` is in c and in b, from its first. With a gate, its second half lies n
 * columns on in b. */
static __forceinline__ unsigned column_in_c(plan p, const share *s, unsigned i) {
  return i & (tile_width(p, s) - 1);
}
static __forceinline__ unsigned column_in_b(plan p, const share *s, unsigned i) {
  return column_in_c(p, s, i) + (i < tile_width(p, s) ? 0 : p->epilogue.n);
}

#endif
