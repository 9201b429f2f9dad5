/* For the kernel: bringing weights into the L2 cache, and from there into a warp's ring. */
#ifndef CCU_OPS_FEW_ROWS_FETCH_H
#define CCU_OPS_FEW_ROWS_FETCH_H

#include "ops/few_rows/share.h"

#include <ccuda/kernel/cp_async.h>
#include <ccuda/kernel/tma.h>

/* A step of a tile. Lane l multiplies quarter l % 4 of column l / 4 of each piece. */
typedef struct stage {
  uint4 codes[2][CCU_STEP_PIECES][warpSize];
  uint32_t scales[]; /* by strip, group and column */
} stage;
_Static_assert(sizeof(stage) == CCU_STEP_CODE_BYTES, "the host sizes the rings");

/* Plain weights are copied by whole cache lines, whose halves must not meet in a bank. */
static __forceinline__ unsigned swizzled(unsigned bits, unsigned piece, unsigned lane) {
  return bits == CCU_PLAIN_BITS ? lane ^ 4 * piece : lane;
}

/* The bytes from `column` of b to the next are an eighth of a strip's, even for plain weights. */
static __forceinline__ size_t column_offset(plan p, unsigned column) {
  return column * (p->b.strip_bytes / CCU_STRIP);
}

/* The bytes in memory of one step: of a column of plain weights, or of a strip's codes. */
static __forceinline__ unsigned step_bytes(unsigned bits) {
  return CCU_STEP_PIECES * (bits == CCU_PLAIN_BITS ? CCU_PIECE_WIDTH : CCU_PIECE_BYTES);
}
static __forceinline__ unsigned all_steps_bytes(plan p, unsigned bits) {
  return bits == CCU_PLAIN_BITS ? 2 * p->b.rows : (unsigned)p->b.scales_offset;
}

/* The bytes of a strip's scales for `rows` of b. */
static __forceinline__ unsigned scale_bytes(plan p, unsigned rows) {
  return (rows >> p->b.group_shift) * CCU_GROUP_BYTES;
}

/* One of the runs of bytes that some steps of a tile take: a column, or codes or scales. */
static __forceinline__ void prefetch_run(plan p, const share *s, const uint8_t *b, unsigned first,
                                         unsigned run, uint2 steps) {
  const bool is_plain = s->bits == CCU_PLAIN_BITS, is_scales = !is_plain && run >= 2;
  const unsigned i = is_plain ? run : run % 2 * CCU_STRIP;
  if (run >= (is_plain ? CCU_TILE_COLUMNS : 4) || !has_column(p, s, first, i)) return;
  const unsigned each = is_scales ? scale_bytes(p, step_depth(s->bits)) : step_bytes(s->bits),
                 all = is_scales ? scale_bytes(p, p->b.rows) : all_steps_bytes(p, s->bits);
  b += column_offset(p, first + i / CCU_STRIP * strip_distance(p) + i % CCU_STRIP) +
       (is_scales ? p->b.scales_offset : 0);
#if CCU_HAS_TMA
  ccu_bulk_prefetch(b + steps.x * each, min(steps.y * each, all) - steps.x * each);
#else
  (void)each, (void)all, (void)b, (void)steps;
#endif
}

/* The team's next `turns`. The cache is coherent, so this is safe before the wait. */
static __forceinline__ void prefetch(plan p, const share *s, const uint8_t *b, position *at,
                                     unsigned turns) {
  FOR_ROLLED (; CCU_HAS_TMA && turns && at->round < s->rounds;) {
    const unsigned end = min(at->turn + turns, s->turns);
    prefetch_run(p, s, b, tile_column(p, s, at->round * p->teams + s->team),
                 s->member + s->lane * p->members,
                 make_uint2(s->first_step + at->turn * p->members,
                            s->first_step + min(end * p->members, s->steps)));
    turns -= end - at->turn;
    *at = end < s->turns ? (position){at->round, end} : (position){at->round + 1, 0};
  }
}

enum { LANE_COPIES = 2 * CCU_STEP_PIECES };

/* Where a lane copies from in its next turn. A copy that would start at its end gives zeros. */
typedef struct source {
  const uint8_t *codes, *scales;
  unsigned byte, ends[LANE_COPIES];
  int scale_bytes_left;
  position at;
} source;

/* A lane copies four chunks of a step: of four columns of plain weights, or else of four pieces.
 * Each half of the warp also copies the scales of one strip. */
static __forceinline__ source start_round(plan p, const share *s, const uint8_t *b,
                                          unsigned round) {
  const bool is_plain = s->bits == CCU_PLAIN_BITS;
  const unsigned column = tile_column(p, s, round * p->teams + s->team) + is_plain * s->lane / 8,
                 step = s->first_step + s->member, end = s->first_step + s->steps;
  source from = {.byte = step * step_bytes(s->bits) + 16 * (is_plain ? s->lane % 8 : s->lane),
                 .at = {round, 0}};
  from.codes = b + column_offset(p, column) + from.byte;
  FOR_UNROLLED (unsigned i = 0; i < LANE_COPIES; i++)
    if (has_column(p, s, column, is_plain ? 4 * i : i / 2 * CCU_STRIP))
      from.ends[i] = min(end * step_bytes(s->bits), all_steps_bytes(p, s->bits));
  const unsigned strip = s->lane / 16,
                 byte = scale_bytes(p, step * step_depth(s->bits)) + s->lane % 16 * 16;
  from.scales =
      b + column_offset(p, column + strip * strip_distance(p)) + p->b.scales_offset + byte;
  if (has_column(p, s, column, strip * CCU_STRIP))
    from.scale_bytes_left = (int)(scale_bytes(p, min(end * step_depth(s->bits), p->b.rows)) - byte);
  return from;
}

/* Starts the copies of the warp's next turn, as one group. */
static __forceinline__ void fetch_turn(plan p, const share *s, stage *to, const uint8_t *b,
                                       source *from) {
  const bool is_plain = s->bits == CCU_PLAIN_BITS;
  FOR_UNROLLED (unsigned i = 0; i < LANE_COPIES; i++) {
    const unsigned strip = i / 2, column = is_plain ? i % 2 * 4 : 0,
                   byte = is_plain ? 0 : i % 2 * CCU_PIECE_BYTES,
                   piece = is_plain ? s->lane / 4 % 2 : i % 2,
                   reader = is_plain ? 4 * (s->lane / 8) + s->lane % 4 : s->lane;
    ccu_cp_async_cg_16(&to->codes[strip][piece][4 * column + swizzled(s->bits, piece, reader)],
                       from->codes + column_offset(p, strip * strip_distance(p) + column) + byte,
                       from->byte + byte < from->ends[i] ? 16 : 0);
  }
  const unsigned scales = scale_bytes(p, step_depth(s->bits)), within = s->lane % 16 * 16;
  if (!is_plain && within < scales)
    ccu_cp_async_cg_16((uint8_t *)to->scales + s->lane / 16 * scales + within, from->scales,
                       from->scale_bytes_left > 0 ? 16 : 0);
  ccu_cp_async_commit();

  from->codes += p->members * step_bytes(s->bits), from->scales += p->members * scales;
  from->byte += p->members * step_bytes(s->bits);
  from->scale_bytes_left -= (int)(p->members * scales);
  if (__builtin_expect(++from->at.turn == s->turns, 0))
    *from = start_round(p, s, b, from->at.round + 1);
}

#endif
