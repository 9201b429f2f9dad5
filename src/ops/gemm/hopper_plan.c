/* Planning the sm_90a matrix product. The plan is the cheapest, by a model, of every kernel, tile,
 * cluster size and number of parts. The kernels' files define the words. */
#include "ops/gemm/forms.h"
#include "ops/gemm/gemm_hopper.h"

#include <math.h>
#include <pthread.h>
#include <string.h>

enum { SPAN = CCU_GEMM_SPAN, ROW_BYTES = CCU_GEMM_ROW_BYTES, MAX_PARTS = 16, MAX_SPLITS = 8 };

/* The model, in nanoseconds, fitted to timings of all plans for random shapes on an H200. */
static const struct {
  /* A step: for each sum of 16 bits, of fp8, and of fp8 with scales along k; and at least. */
  double sum, fp8_sum, scaled_sum, step;
  /* A line of a step, into one block and out of the whole L2 cache; and a byte of memory. */
  double line_in, line_out, byte;
  /* Factors for lines that start at multiples of only 32 or 16 bytes, and for the power limit. */
  double skew_32, skew_16, power;
  /* The persistent kernel: a launch; each column of a tile, and of a part given and taken; the time
   * that a part is on its way; and any help at all. */
  double persistent, column, given_column, taken_column, handover, help;
  /* The split kernel: a launch; each sum finished and received; any exchange, and each partner. */
  double split, finished, received, exchange, partner;
  /* Each further wave; having a multiprocessor alone; and factors for leaving room for a second
   * block, in a single wave and with split tiles in several. */
  double wave, alone, roomy, crowded;
} model = {
    .sum = 0.0189,
    .fp8_sum = 0.0243,
    .scaled_sum = 0.0264,
    .step = 185,
    .line_in = 0.994,
    .line_out = 0.0128,
    .byte = 0.00028,
    .skew_32 = 1.12,
    .skew_16 = 1.59,
    .power = 1.06,
    .persistent = 3730,
    .column = 8.6,
    .given_column = 13.6,
    .taken_column = 5.55,
    .handover = 460,
    .help = 1330,
    .split = 2380,
    .finished = 0.127,
    .received = 0.151,
    .exchange = 469,
    .partner = 107,
    .wave = 3630,
    .alone = 161,
    .roomy = 1.12,
    .crowded = 1.05,
};

typedef ccu_hopper_plan plan;

typedef struct search {
  const ccu_gemm_problem *problem;
  size_t multiprocessors;
  unsigned steps;
  ccu_ops_choice choice;
  plan best;
} search;

static void consider(search *s, const plan *plan) {
  if (plan->cost < s->best.cost) s->best = *plan;
}

/* Of two things that go on at once. Where they take about as long, each holds the other up. */
static double overlapped(double x, double y) {
  const double x4 = x * x * x * x, y4 = y * y * y * y;
  return sqrt(sqrt(sqrt(x4 * x4 + y4 * y4)));
}

static bool has_block_scales(const ccu_gemm_problem *p) {
  return p->b_scales.per_group && p->b_scales.group_bits;
}

static bool scales_vary(const ccu_gemm_problem *p) {
  return p->a_scales.per_step || p->b_scales.per_step;
}

static size_t element_bytes(const ccu_gemm_problem *p) { return ccu_gemm_is_fp8(p) ? 1 : 2; }

#define FORM_ENTRY(type, a, b, width, ...) CCU_GEMM_FORM(CCU_WGMMA_##type, a, b, width),

/* Whether the kernel has a loop for such tiles, and whether the gate and the scales fit them. */
static bool has_width(const ccu_gemm_problem *p, bool is_split, unsigned tile_n) {
  static const unsigned split[] = {CCU_SPLIT_FORMS(FORM_ENTRY, )
                                       CCU_SPLIT_FP8_FORMS(FORM_ENTRY, ) 0},
                        persistent[] = {CCU_PERSISTENT_FORMS(FORM_ENTRY, )
                                            CCU_PERSISTENT_FP8_FORMS(FORM_ENTRY, ) 0};
  const unsigned *form = is_split ? split : persistent;
  while (*form && *form != ccu_gemm_form_of(p, tile_n)) form++;
  const bool gate_fits =
      is_split ? p->b.transposed || tile_n == 2 * SPAN : tile_n == CCU_PERSISTENT_GEMM_MAX_TILE_N;
  return *form && (!p->epilogue.gated || gate_fits) &&
         (!has_block_scales(p) || 2 * CCU_GEMM_SCALE_BLOCK % tile_n == 0);
}

static unsigned round_up(unsigned count, unsigned unit) { return (count + unit - 1) / unit * unit; }

/* All but the stages. `sharing` blocks, one above the other, load b together. */
static ccu_gemm_tiling tile(const search *s, unsigned tile_m, unsigned tile_n, unsigned sharing) {
  const ccu_gemm_problem *p = s->problem;
  const ccu_epilogue *e = &p->epilogue;
  const unsigned unit = p->b.transposed ? 1 : SPAN;
  return (ccu_gemm_tiling){tile_m,
                           tile_n,
                           (unsigned)ccu_divide_up(p->epilogue.n, tile_n >> p->epilogue.gated),
                           (unsigned)ccu_divide_up(p->epilogue.m, (size_t)tile_m * sharing),
                           s->steps,
                           .stage_bytes = (tile_m + round_up(tile_n, unit)) * ROW_BYTES,
                           .b_part = p->epilogue.gated || sharing > 1 ? round_up(tile_n / 2, unit)
                                                                      : tile_n,
                           .streams_a = e->n <= tile_n >> e->gated && e->m > e->n,
                           .streams_b = e->m <= tile_m && e->m <= e->n};
}

static double skew_of(const ccu_gemm_problem *p, const ccu_gemm_operand *operand) {
  const size_t skew = operand->stride * element_bytes(p) % ROW_BYTES;
  return skew == 0 ? 1 : skew % 32 == 0 ? model.skew_32 : model.skew_16;
}

typedef struct work {
  double step;  /* of one block */
  double whole; /* what the memory, the L2 cache and the power limit allow the whole product */
} work;

static work cost_of_work(const search *s, const ccu_gemm_tiling *t, unsigned sharing) {
  const ccu_gemm_problem *p = s->problem;
  const double m = p->epilogue.m, n = p->epilogue.n << p->epilogue.gated;
  const unsigned b_lines = t->stage_bytes / ROW_BYTES - t->tile_m;
  const double a_skew = skew_of(p, &p->a), b_skew = skew_of(p, &p->b);
  const double summing = t->tile_m * t->tile_n *
                         (scales_vary(p)       ? model.scaled_sum
                          : ccu_gemm_is_fp8(p) ? model.fp8_sum
                                               : model.sum);
  const double columns = fmin(p->b.transposed ? n : ceil(n / (double)SPAN) * (double)SPAN, b_lines);
  const double loading = (fmin(m, t->tile_m) * a_skew + columns * b_skew / sharing) * model.line_in;
  const double memory =
                   ((m + n) * p->k * (double)element_bytes(p) + 2 * m * p->epilogue.n) * model.byte,
               cache = (m * a_skew * t->columns + n * b_lines / t->tile_n * b_skew * t->rows) *
                       t->steps * model.line_out,
               power = (double)t->columns * t->rows * sharing * t->steps * summing * model.power /
                       (double)s->multiprocessors;
  return (work){overlapped(summing, loading),
                p->batch * overlapped(overlapped(memory, cache), power)};
}

/* The persistent kernel. */

static double cost_of_persistent(const plan *plan, work work, double busiest) {
  /* The last tile's stores are not hidden. */
  return model.persistent + model.column * plan->tiling.tile_n / 4 +
         overlapped(busiest, work.whole);
}

static double cost_of_tile(const plan *plan, work work) {
  return plan->tiling.steps * work.step + model.column * plan->tiling.tile_n;
}

/* Clusters that would idle in the last wave do `parts` parts of each of its tiles, of such a length
 * that they end when the owners do. */
static void consider_help(search *search, plan plan, size_t room, work work, size_t parts) {
  ccu_gemm_schedule *s = &plan.schedule;
  const ccu_gemm_tiling *t = &plan.tiling;
  const size_t waves = s->whole_tiles / room, shared = s->whole_tiles % room;
  const size_t helpers = waves || shared * parts > room - shared ? room - shared : shared * parts;
  const size_t turns = ccu_divide_up(shared * parts, helpers);
  const double giving = (double)turns * model.given_column * t->tile_n + model.handover;
  const double part_steps = (t->steps - giving / work.step) / (double)(turns + parts);
  if (part_steps < 1) return;
  s->part_steps = (unsigned)part_steps, s->parts = (unsigned)parts, s->helpers = (unsigned)helpers;
  s->whole_tiles -= (unsigned)shared, s->shared_tiles = (unsigned)shared;
  plan.clusters = helpers + shared;
  plan.part_sums = shared * parts * plan.blocks * CCU_GEMM_TILE_M * round_up(t->tile_n, SPAN);
  const double owning = (t->steps - s->parts * s->part_steps) * work.step +
                        s->parts * model.taken_column * t->tile_n + model.help;
  plan.cost = cost_of_persistent(&plan, work, (double)waves * cost_of_tile(&plan, work) + owning);
  consider(search, &plan);
}

/* Whole tiles, on as few clusters as finish them equally soon; and then with help. */
static void consider_persistent(search *s, unsigned tile_n, unsigned blocks) {
  const size_t room = s->multiprocessors > blocks ? s->multiprocessors / blocks : 1;
  plan plan = {false, blocks, .shared_bytes = CCU_PERSISTENT_GEMM_SHARED_BYTES,
               .tiling = tile(s, CCU_GEMM_TILE_M, tile_n, blocks)};
  ccu_gemm_tiling *t = &plan.tiling;
  t->stages = CCU_PERSISTENT_GEMM_RING_BYTES / t->stage_bytes;
  const unsigned tiles = plan.schedule.whole_tiles = t->columns * t->rows * s->problem->batch;
  const size_t waves = ccu_divide_up(tiles, room), shared = tiles % room;
  work work = cost_of_work(s, t, blocks);
  work.step = overlapped(work.step, model.step);
  plan.clusters = ccu_divide_up(tiles, waves);
  plan.cost = cost_of_persistent(
      &plan, work, (double)(waves - 1) * cost_of_tile(&plan, work) + t->steps * work.step);
  consider(s, &plan);
  for (size_t parts = 1; shared && parts <= MAX_PARTS && parts * shared < room; parts++)
    consider_help(s, plan, room, work, parts);
}

/* It stores by TMA, or pairs of f32, and reads the bias in pairs. */
static bool suits_persistent(const ccu_gemm_call *call) {
  const ccu_gemm_problem *p = &call->problem;
  const ccu_epilogue *e = &p->epilogue;
  const bool takes_bias = !call->bias.len || (e->bias_type != CCU_GEMM_F32 && e->bias_stride == 1 &&
                                              (uintptr_t)call->bias.view.address % 4 == 0);
  return p->has_aligned_rows && e->n % CCU_GEMM_PIECE == 0 && takes_bias &&
         !(p->has_residual && e->c_type == CCU_GEMM_F32);
}

static void search_persistent(search *s) {
  const ccu_gemm_problem *p = s->problem;
  for (unsigned blocks = p->epilogue.m > CCU_GEMM_TILE_M ? 2 : 1; blocks > 0; blocks--)
    for (unsigned tile_n = CCU_PERSISTENT_GEMM_MAX_TILE_N; tile_n; tile_n -= CCU_GEMM_WIDTH_UNIT)
      if ((!s->choice.tile_n || s->choice.tile_n == tile_n) && has_width(p, false, tile_n))
        consider_persistent(s, tile_n, blocks);
}

/* The split kernel. */

enum { HALF_OF_SHARED_BYTES = 113 * 1024, ALL_SHARED_BYTES = 226 * 1024 };

static unsigned max_split_rows(const ccu_gemm_problem *p) {
  return ccu_gemm_is_fp8(p) ? CCU_SPLIT_GEMM_MAX_FP8_TILE_M : CCU_SPLIT_GEMM_MAX_TILE_M;
}

/* A cluster lies within a group of 16 or 18 multiprocessors, so large ones leave some unused. */
static size_t usable_multiprocessors(const search *s, unsigned splits) {
  static const size_t of_132[MAX_SPLITS + 1] = {0, 132, 132, 117, 120, 110, 102, 105, 120};
  return ccu_divide_up(s->multiprocessors * of_132[splits], 132);
}

/* A block that is `alone` has a longer ring, but leaves no room for another. */
static void consider_split(search *s, plan plan, work work, bool is_alone) {
  ccu_gemm_tiling *t = &plan.tiling;
  const unsigned splits = plan.blocks;
  const size_t steps = ccu_divide_up(s->steps, splits),
               rows = ccu_smaller(s->problem->epilogue.m, t->tile_m),
               received = (splits - 1) * ccu_divide_up(rows, splits),
               sums_bytes =
                   (t->tile_m + received) * (t->tile_n + CCU_GEMM_SUMS_PADDING) * sizeof(float),
               room = (is_alone ? ALL_SHARED_BYTES : HALF_OF_SHARED_BYTES) -
                      CCU_SPLIT_GEMM_HEADER_BYTES;
  if (sums_bytes > room) return;
  t->stages =
      (unsigned)ccu_smaller(ccu_smaller(room / t->stage_bytes, steps), CCU_SPLIT_GEMM_MAX_STAGES);
  const size_t ring_bytes = (size_t)t->stages * t->stage_bytes;
  plan.shared_bytes =
      CCU_SPLIT_GEMM_HEADER_BYTES + (ring_bytes > sums_bytes ? ring_bytes : sums_bytes);
  if (is_alone && plan.shared_bytes <= HALF_OF_SHARED_BYTES)
    plan.shared_bytes = HALF_OF_SHARED_BYTES + 4096;

  const double turns =
                   (double)ccu_divide_up(plan.clusters * splits, usable_multiprocessors(s, splits)),
               waves = is_alone ? turns : ceil(turns / 2);
  const double ending =
      ((double)rows * model.finished / splits + (double)received * model.received) * t->tile_n +
      (splits > 1 ? model.exchange + (splits - 1) * model.partner : 0);
  const double busiest = (double)steps * overlapped(turns * work.step, waves * model.step) +
                         (waves - 1) * model.wave + (turns - 1) * ending / 2;
  const double factor = is_alone ? 1 : turns == 1 ? model.roomy : splits > 1 ? model.crowded : 1;
  plan.cost = model.split + (is_alone ? model.alone : 0) +
              factor * overlapped(busiest, work.whole) + ending;
  consider(s, &plan);
}

/* Two blocks of many warpgroups would not have the registers. */
static void consider_splits(search *s, unsigned tile_m, unsigned tile_n) {
  plan plan = {true, .tiling = tile(s, tile_m, tile_n, 1)};
  plan.clusters = (size_t)plan.tiling.columns * plan.tiling.rows * s->problem->batch;
  const work work = cost_of_work(s, &plan.tiling, 1);
  for (plan.blocks = 1; plan.blocks <= ccu_smaller(MAX_SPLITS, s->steps); plan.blocks++) {
    if (s->choice.splits && s->choice.splits != plan.blocks) continue;
    consider_split(s, plan, work, true);
    if (2 * tile_m <= max_split_rows(s->problem)) consider_split(s, plan, work, false);
  }
}

static void search_split(search *s) {
  const ccu_ops_choice *wanted = &s->choice;
  for (unsigned tile_m = SPAN; tile_m <= max_split_rows(s->problem); tile_m += SPAN)
    for (unsigned tile_n = CCU_SPLIT_GEMM_UNIT_N; tile_n <= CCU_SPLIT_GEMM_MAX_TILE_N;
         tile_n += CCU_SPLIT_GEMM_UNIT_N)
      if ((wanted->tile_m ? wanted->tile_m == tile_m : tile_m < s->problem->epilogue.m + SPAN) &&
          (!wanted->tile_n || wanted->tile_n == tile_n) && has_width(s->problem, true, tile_n))
        consider_splits(s, tile_m, tile_n);
}

static plan search_all(const ccu_gemm_call *call, size_t multiprocessors, ccu_ops_choice choice) {
  const ccu_gemm_problem *p = &call->problem;
  search s = {p,
              multiprocessors,
              (unsigned)ccu_divide_up(p->k, ccu_gemm_is_fp8(p) ? ROW_BYTES : SPAN),
              choice,
              {.cost = INFINITY}};
  if (!choice.tile_m && suits_persistent(call)) search_persistent(&s);
  if (choice.tile_m || !choice.tile_n) search_split(&s);
  return s.best;
}

/* The search takes longer than a launch, so the latest plans are kept. */

/* All that a plan depends on. It has no padding. */
typedef struct plan_key {
  size_t m, n, k, batch, form, multiprocessors;
  size_t a_skew, b_skew, is_gated, has_blocks, scales_vary, suits_persistent;
} plan_key;

enum { KEPT_PLANS = 32 };

plan ccu_plan_hopper_gemm(const ccu_gemm_call *call, size_t multiprocessors,
                          ccu_ops_choice choice) {
  static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
  static plan_key keys[KEPT_PLANS];
  static plan plans[KEPT_PLANS];
  static size_t oldest;
  if (choice.tile_m || choice.tile_n) {
    const plan forced = search_all(call, multiprocessors, choice);
    if (forced.blocks) return forced;
  }
  const ccu_gemm_problem *p = &call->problem;
  const plan_key key = {p->epilogue.m,
                        p->epilogue.n,
                        p->k,
                        p->batch,
                        ccu_gemm_form_of(p, 0),
                        multiprocessors,
                        p->a.stride % ROW_BYTES,
                        p->b.stride % ROW_BYTES,
                        p->epilogue.gated,
                        has_block_scales(p),
                        scales_vary(p),
                        suits_persistent(call)};
  size_t i = 0;
  pthread_mutex_lock(&lock);
  while (i < KEPT_PLANS && (keys[i].n != key.n || memcmp(&keys[i], &key, sizeof key) != 0)) i++;
  if (i == KEPT_PLANS) {
    i = oldest++ % KEPT_PLANS;
    keys[i] = key;
    plans[i] = search_all(call, multiprocessors, (ccu_ops_choice){0});
  }
  const plan found = plans[i];
  pthread_mutex_unlock(&lock);
  return found;
}
