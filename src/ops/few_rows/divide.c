/* Dividing a product of few rows among blocks and warps. The division is the cheapest, by a model,
 * of every size of team and number of parts. few_rows.kernel.c defines the words. */
#include "ops/few_rows/few_rows.h"

/* NOLINTBEGIN(clang-analyzer-core.DivideZero): no product is empty, and a step always fits */

enum { WARPS = CCU_FEW_ROWS_WARPS };
enum { SUMS_PADDING = 16 /* bytes after a row, so that lanes use different banks */ };

/* Costs are in nanoseconds, fitted to timings on an H200. */
enum { PLAIN_TURN_COST = 280, CODES_TURN_COST = 420, ROUND_COST = 50, SECOND_KERNEL_COST = 1500 };
/* Of a KiB: in a block, and of all weights or all partial sums in one multiprocessor's share. */
enum { A_KB_COST = 12, SUMS_KB_COST = 20, WEIGHTS_KB_COST = 31, PARTS_KB_COST = 50 };
/* Every block asks for this much shared memory, which leaves room for kernels that need little, but
 * not for a second one. After a kernel that fills the GPU unevenly, two would land on one
 * multiprocessor and be slow, and so would two of each later product. */
enum { ROOM_KB = 216 };
/* More would often leave the cache before its turn. */
enum { PREFETCH_KB = 32 };
/* The next kernel may start this long before the end. */
enum { LEAD_TURNS = 8, LEAD_PERCENT = 20 };
enum { MOST_ROWS_IN_SHORT_RUNS = 2 };

typedef ccu_few_rows_division division;

typedef struct problem {
  ccu_few_rows_plan plan; /* what all divisions share */
  size_t strips, tile_strips, step_depth, steps;
  size_t a_rows; /* with the norm's weight */
  size_t multiprocessors, room;
} problem;

static size_t count_tiles(const problem *x, size_t strips) {
  return ccu_divide_up(strips << x->plan.epilogue.gated, x->tile_strips);
}

static size_t count_rounds(const ccu_few_rows_plan *p, size_t tiles) {
  return ccu_divide_up(tiles << p->member_shift, WARPS);
}

static size_t most_tiles(const problem *x, const ccu_few_rows_plan *p) {
  return count_tiles(x, p->block_strips + (p->longer_blocks != 0));
}

/* The bytes of one row's sums in a round. */
static size_t round_bytes(const problem *x) {
  return WARPS * x->tile_strips * CCU_STRIP * sizeof(float);
}

static division cut(const problem *x, unsigned member_shift, size_t turns) {
  division d = {x->plan, .parts = ccu_divide_up(x->steps, turns << member_shift)};
  const size_t share = x->multiprocessors / d.parts;
  d.blocks = ccu_smaller(share ? share : 1, x->strips);
  ccu_few_rows_plan *p = &d.plan;
  if (d.parts > 1)
    d.part_sums = d.parts * p->epilogue.m * ccu_count_long_runs(p->epilogue.n) * CCU_LONG_RUN
                  << p->epilogue.gated;
  p->has_long_runs = d.parts > 1 || p->epilogue.m > MOST_ROWS_IN_SHORT_RUNS;
  p->member_shift = member_shift, p->turns = (unsigned)turns;
  p->block_strips = (unsigned)(x->strips / d.blocks);
  p->longer_blocks = (unsigned)(x->strips % d.blocks);
  p->a_pitch = (unsigned)(2 * x->step_depth * turns) << member_shift;
  p->sums_offset = p->a_offset + (unsigned)x->a_rows * p->a_pitch;
  return d;
}

/* The busiest block takes as long as its turns do, or as the memory does. Even then, idle turns
 * leave fewer copies under way. */
static size_t cost_of(const problem *x, const division *d) {
  const ccu_few_rows_plan *p = &d->plan;
  const size_t m = p->epilogue.m, rounds = count_rounds(p, most_tiles(x, p)),
               turn = p->b.bits == 4 ? CODES_TURN_COST : PLAIN_TURN_COST,
               working = ccu_divide_up(d->blocks * d->parts, x->multiprocessors) * rounds *
                         (p->turns * turn + ROUND_COST),
               reading = count_tiles(x, x->strips) * x->steps * p->stage_bytes /
                         x->multiprocessors * WEIGHTS_KB_COST / 1024,
               rest = m * (p->a_pitch * A_KB_COST + rounds * round_bytes(x) * SUMS_KB_COST) +
                      d->part_sums * sizeof(float) / x->multiprocessors * PARTS_KB_COST;
  return (working > reading ? working : reading) + working / 4 + rest / 1024 +
         (d->parts > 1 ? SECOND_KERNEL_COST : 0);
}

static division choose_cut(const problem *x) {
  const size_t room_for_a =
      x->room - x->plan.a_offset - x->plan.epilogue.m * (round_bytes(x) + SUMS_PADDING);
  division best = {0};
  size_t least = SIZE_MAX;
  for (unsigned shift = 0; shift <= CCU_FEW_ROWS_WARP_SHIFT; shift++) {
    const size_t most_turns = room_for_a / x->a_rows / (2 * x->step_depth) >> shift;
    if (!most_turns) break;
    const size_t turns = ccu_divide_up(x->steps, (size_t)1 << shift),
                 fewest = ccu_divide_up(turns, most_turns),
                 most = ccu_smaller(turns, 2 * fewest + 2 * x->multiprocessors / x->strips);
    for (size_t parts = fewest; parts <= most; parts++) {
      const division d = cut(x, shift, ccu_divide_up(turns, parts));
      const size_t cost = cost_of(x, &d);
      if (cost <= least) least = cost, best = d;
    }
  }
  return best;
}

static void lay_out_sums(const problem *x, division *d) {
  ccu_few_rows_plan *p = &d->plan;
  const size_t row_bytes = (d->shared_bytes - p->sums_offset) / p->epilogue.m;
  p->kept_rounds = (unsigned)((row_bytes - SUMS_PADDING) / round_bytes(x));
  p->sums_pitch = p->kept_rounds * (unsigned)round_bytes(x) + SUMS_PADDING;
}

static void plan_overlap(const problem *x, ccu_few_rows_plan *p) {
  const size_t teams = ccu_smaller(WARPS >> p->member_shift, most_tiles(x, p)),
               steps = ((size_t)PREFETCH_KB << 10) / p->stage_bytes;
  p->prefetch_steps = (unsigned)ccu_smaller((size_t)p->turns << p->member_shift, steps / teams);
  p->prefetch_tiles = (unsigned)steps / p->prefetch_steps;
  const size_t turns = count_rounds(p, count_tiles(x, p->block_strips)) * p->turns;
  p->trigger_turn = (unsigned)(turns - ccu_smaller(turns, LEAD_TURNS + turns * LEAD_PERCENT / 100));
}

ccu_few_rows_division ccu_divide_few_rows(const ccu_product *product, const ccu_weights *b,
                                          const ccu_destination *device) {
  const size_t m = product->c->rows;
  const unsigned bits = b->layout.bits, bands = (unsigned)ccu_divide_up(m, CCU_BAND_ROWS);
  problem x = {
      {b->layout, ccu_describe_epilogue(product).layout, .norm_epsilon = product->norm_epsilon},
      .strips = ccu_divide_up(product->c->cols, CCU_STRIP),
      .tile_strips = ccu_tile_strips(bits, bands),
      .step_depth = ccu_step_depth(bits, bands),
      .a_rows = m + (product->norm_weight != NULL),
      .multiprocessors = device->multiprocessors,
      .room = ccu_smaller(device->max_shared_bytes, (size_t)ROOM_KB << 10)};
  x.steps = ccu_divide_up(b->layout.rows, x.step_depth);
  const size_t groups = bits == CCU_PLAIN_BITS ? 0 : x.step_depth >> b->layout.group_shift,
               scale_bytes = x.tile_strips * groups * CCU_GROUP_BYTES;
  x.plan.stage_bytes =
      CCU_STEP_PIECES * CCU_PIECE_BYTES + (unsigned)ccu_divide_up(scale_bytes, 128) * 128;
  x.plan.a_offset = WARPS * x.plan.stage_bytes *
                    (device->sm == CCU_HOPPER_SM ? CCU_HOPPER_STAGES : CCU_PORTABLE_STAGES);
  while (1u << x.plan.row_shift < m) x.plan.row_shift++;
  division d = choose_cut(&x);
  d.shared_bytes = x.room;
  lay_out_sums(&x, &d);
  plan_overlap(&x, &d.plan);
  return d;
}

/* NOLINTEND(clang-analyzer-core.DivideZero) */
