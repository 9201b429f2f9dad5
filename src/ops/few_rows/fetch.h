/* For the kernel: bringing weights into the L2 cache, from there into a warp's ring, and from there
 * into registers.
 *
 * A stage of the ring holds a step: its codes by strip and piece, and then its scales by strip,
 * group and column. Plain weights lie by column instead, since a copy is slow if it parts the
 * halves of a cache line. Lane l multiplies quarter l % 4 of column l / 4 of each piece. */
#ifndef CCU_OPS_FEW_ROWS_FETCH_H
#define CCU_OPS_FEW_ROWS_FETCH_H

#include "ops/few_rows/share.h"

#include <ccuda/kernel/cp_async.h>
#include <ccuda/kernel/tma.h>

enum { STAGES = CCU_SM == 90 ? CCU_HOPPER_STAGES : CCU_PORTABLE_STAGES };
enum { PIECES = CCU_STEP_PIECES, CODE_BYTES = PIECES * CCU_PIECE_BYTES };

/* The bytes from one column of b to the next are an eighth of a strip's, even for plain weights. */
static __forceinline__ size_t column_offset(plan p, unsigned column) {
  return column * (p->b.strip_bytes / CCU_STRIP);
}

/* The bytes of some steps in memory: in a column of plain weights, or of a strip's codes or scales.
 */
static __forceinline__ unsigned code_bytes(const share *s, unsigned steps) {
  return steps * step_pieces(s) * (is_plain(s) ? CCU_PIECE_WIDTH : CCU_PIECE_BYTES);
}
static __forceinline__ unsigned scale_bytes(plan p, const share *s, unsigned steps) {
  return (steps * step_depth(s) >> p->b.group_shift) * CCU_GROUP_BYTES;
}
static __forceinline__ unsigned all_code_bytes(plan p, const share *s) {
  return is_plain(s) ? 2 * p->b.rows : (unsigned)p->b.scales_offset;
}
static __forceinline__ unsigned all_scale_bytes(plan p) {
  return (p->b.rows >> p->b.group_shift) * CCU_GROUP_BYTES;
}

/* The cache is coherent, so this is safe before the wait. A thread takes one run of bytes: a column
 * of plain weights, or a strip's codes or scales. A warp starts its lanes' runs one by one. */
static __forceinline__ void prefetch(plan p, const share *s, const uint8_t *b) {
  const unsigned runs = tile_strips(s) * (is_plain(s) ? CCU_STRIP : 2),
                 index = s->lane * WARPS + s->warp, tile = index / runs,
                 i = is_plain(s) ? index % runs : index % runs / 2 * CCU_STRIP,
                 first = s->first_column + tile * tile_width(p, s);
  const bool is_scales = !is_plain(s) && index % 2;
  const unsigned each = is_scales ? scale_bytes(p, s, 1) : code_bytes(s, 1),
                 begin = s->first_step * each,
                 end = min(begin + p->prefetch_steps * each,
                           is_scales ? all_scale_bytes(p) : all_code_bytes(p, s));
  if (tile >= p->prefetch_tiles || first + column_in_c(p, s, i) >= s->end_column) return;
  b += column_offset(p, first + column_in_b(p, s, i)) + (is_scales ? p->b.scales_offset : 0);
#if CCU_HAS_TMA
  ccu_bulk_prefetch(b + begin, end - begin);
#else
  (void)b, (void)end;
#endif
}

/* One of the 16-byte copies that a lane makes in each turn. */
typedef struct copy {
  size_t from;        /* in b, at the start of the round */
  int bytes, columns; /* that are left from there; past those it gives zeros */
  unsigned to;        /* in a stage */
} copy;

/* A lane's way through the weights, some turns ahead of the products. */
typedef struct fetcher {
  copy copies[PIECES + 1]; /* of four columns of plain weights, or of four pieces and the scales */
  size_t round_bytes;
  unsigned round_width, turn;
  unsigned ring, ring_end, stage;                  /* in shared memory */
  unsigned reads[2], scale_reads[2], strip_scales; /* in a stage, by piece */
  bool copies_scales;
} fetcher;

static __forceinline__ copy aim(plan p, const share *s, unsigned column, unsigned byte,
                                unsigned all_bytes, unsigned to) {
  const unsigned first = s->first_column + s->team * tile_width(p, s);
  const int columns = (int)(s->end_column - first - column_in_c(p, s, column));
  return (copy){pinned_size(column_offset(p, first + column_in_b(p, s, column)) + byte),
                (int)pinned(columns > 0 ? all_bytes - byte : 0), (int)pinned((unsigned)columns),
                pinned(to)};
}

/* In odd columns the pieces change places, so that lanes use different banks. */
static __forceinline__ unsigned plain_place(unsigned column, unsigned chunk) {
  return 2 * CCU_PIECE_WIDTH * column + 16 * (chunk ^ column % 2 * 4);
}

static __forceinline__ fetcher start_fetcher(plan p, const share *s) {
  const unsigned lane = s->lane, step = s->first_step + s->member,
                 ring = pinned(s->warp * STAGES * p->stage_bytes);
  fetcher f = {.round_bytes = pinned_size(column_offset(p, round_width(p, s))),
               .round_width = pinned(round_width(p, s)),
               .ring = ring,
               .ring_end = pinned(ring + STAGES * p->stage_bytes),
               .stage = ring};
  FOR_UNROLLED (unsigned i = 0; i < PIECES; i++) {
    const unsigned column = is_plain(s) ? 4 * i + lane / 8 : i / step_pieces(s) * CCU_STRIP,
                   byte = is_plain(s) ? lane % 8 * 16
                                      : i % step_pieces(s) * CCU_PIECE_BYTES + lane * 16;
    f.copies[i] =
        aim(p, s, column, code_bytes(s, step) + byte, all_code_bytes(p, s),
            is_plain(s) ? plain_place(column, lane % 8) : i * CCU_PIECE_BYTES + lane * 16);
  }
  FOR_UNROLLED (unsigned piece = 0; piece < step_pieces(s); piece++) {
    const unsigned row = (4 * piece + lane % 4) * ccu_piece_depth(s->bits) / 4;
    f.reads[piece] = pinned(is_plain(s) ? plain_place(lane / 4, 4 * piece + lane % 4) : lane * 16);
    f.scale_reads[piece] =
        pinned(CODE_BYTES + (row >> p->b.group_shift) * CCU_GROUP_BYTES + lane / 4 * 4);
  }
  if (is_plain(s)) return f;
  const unsigned strip = lane * tile_strips(s) / warpSize,
                 byte = lane % (warpSize / tile_strips(s)) * 16,
                 offset = (unsigned)p->b.scales_offset;
  f.strip_scales = scale_bytes(p, s, 1);
  f.copies_scales = byte < f.strip_scales;
  f.copies[PIECES] = aim(p, s, strip * CCU_STRIP, offset + scale_bytes(p, s, step) + byte,
                         offset + all_scale_bytes(p), CODE_BYTES + strip * f.strip_scales + byte);
  return f;
}

/* Starts the copies of the warp's next turn as one group, and goes on to the ring's next stage. */
static __forceinline__ void fetch_turn(plan p, const share *s, fetcher *f, const uint8_t *b) {
  FOR_UNROLLED (unsigned i = 0; i < PIECES + !is_plain(s); i++) {
    const copy *c = &f->copies[i];
    const unsigned byte =
        f->turn * ((i < PIECES ? code_bytes(s, 1) : f->strip_scales) << p->member_shift);
    if (i < PIECES || f->copies_scales)
      ccu_cp_async_cg_16(shared + f->stage + c->to, b + c->from + byte,
                         (int)byte < c->bytes ? 16 : 0);
  }
  ccu_cp_async_commit();
  f->stage += p->stage_bytes;
  if (f->stage == f->ring_end) f->stage = f->ring;
  if (++f->turn < p->turns) return;
  f->turn = 0;
  FOR_UNROLLED (unsigned i = 0; i < PIECES + !is_plain(s); i++) {
    copy *c = &f->copies[i];
    c->from += f->round_bytes, c->columns -= (int)f->round_width;
    if (c->columns <= 0) c->bytes = 0;
  }
}

/* A lane's share of a step, by strip and piece. */
typedef struct weights {
  uint4 codes[PIECES];
  uint32_t scales[PIECES];
} weights;

/* Waits for the oldest stage, and refills it. */
static __forceinline__ weights take_turn(plan p, const share *s, fetcher *f, const uint8_t *b) {
  weights w = {};
  ccu_cp_async_wait(STAGES - 1);
  __syncwarp();
  FOR_UNROLLED (unsigned i = 0; i < PIECES; i++) {
    const unsigned strip = i / step_pieces(s), piece = i % step_pieces(s);
    const uint8_t *stage = shared + f->stage;
    w.codes[i] = is_plain(s) ? *(const uint4 *)(stage + f->reads[piece] + strip * CODE_BYTES / 2)
                             : *(const uint4 *)(stage + f->reads[0] + i * CCU_PIECE_BYTES);
    if (!is_plain(s))
      w.scales[i] = *(const uint32_t *)(stage + f->scale_reads[piece] + strip * f->strip_scales);
  }
  __syncwarp();
  fetch_turn(p, s, f, b);
  return w;
}

#endif
