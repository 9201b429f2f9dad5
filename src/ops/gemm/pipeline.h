/* The pipeline of the sm_90a products. A producer, one thread, loads a and b by TMA. The
 * consumers, warpgroups with 64 rows of the tile each, multiply them by wgmma.
 *
 *                         +-------+ full
 *     a, b ---- TMA ----> | stage | ----> wgmma ----> sums (f32, in registers)
 *                         |  ...  | <----
 *                         +-------+ empty
 *                         the ring
 *
 * A step is 128 bytes of k. A stage of the ring holds one step of a and then of b, and has two
 * mbarriers, which say that it is full and that it is empty. */
#ifndef CCU_OPS_GEMM_PIPELINE_H
#define CCU_OPS_GEMM_PIPELINE_H

#include "ops/gemm/common.h"
#include "ops/gemm/forms.h"

#include <ccuda/kernel/hopper.h>

enum {
  WGMMA_M = 64,
  WGMMA_K_BYTES = 32,
  WGMMA_K = WGMMA_K_BYTES / sizeof(uint16_t),
  GROUP_WARPS = 4,
  GROUP_THREADS = GROUP_WARPS * warpSize,
  WARP_ROWS = WGMMA_M / GROUP_WARPS,
  EARLY_STEPS = 2,      /* of b, which a block asks the L2 cache for while it waits to start */
  TURN_BARRIER = 3,     /* and the next */
  MAX_SUMS = 128,       /* of one thread */
  MAX_FP8_WGMMA_N = 128 /* so that its accumulator has room beside the sums */
};
_Static_assert(WGMMA_M *ROW_BYTES == SQUARE_BYTES, "a warpgroup's rows of a are one square");
_Static_assert((int)ROW_BYTES == (int)CCU_GEMM_SCALE_BLOCK, "a step of fp8 has one scale");

typedef struct pipeline {
  const ccu_gemm_problem *problem;
  const ccu_gemm_tiling *tiling;
  const ccu_gemm_maps *maps;
  uint8_t *ring;
  ccu_mbarrier *full, *empty;
  bool is_fp8;   /* a constant, like the next */
  bool shares_b; /* the blocks of a cluster each load a part of b, and multicast it */
} pipeline;

/* A place in the ring. The parity of its mbarriers flips on each round. */
typedef struct cursor {
  unsigned stage, parity;
} cursor;

static GPU_INLINE void advance(const pipeline *pipe, cursor *at) {
  if (++at->stage == pipe->tiling->stages) *at = (cursor){0, at->parity ^ 1};
}

static GPU_INLINE uint8_t *a_in(const pipeline *pipe, unsigned stage) {
  return pipe->ring + stage * pipe->tiling->stage_bytes;
}

static GPU_INLINE uint8_t *b_in(const pipeline *pipe, unsigned stage) {
  return a_in(pipe, stage) + pipe->tiling->tile_m * ROW_BYTES;
}

static GPU_INLINE unsigned sharing_blocks(const pipeline *pipe) {
  return pipe->shares_b ? __clusterSizeInBlocks() : 1;
}

/* All threads call it, and then meet. */
static GPU_INLINE void set_up(const pipeline *pipe) {
  if (threadIdx.x >= pipe->tiling->stages) return;
  ccu_mbarrier_init(&pipe->full[threadIdx.x], 1);
  ccu_mbarrier_init(&pipe->empty[threadIdx.x],
                    pipe->tiling->tile_m / WGMMA_M * sharing_blocks(pipe));
  ccu_fence_mbarrier_init();
}

/* The producer. */

/* How some rows of a, or columns of b, come in each step. Where k runs along their memory, they are
 * one box, and otherwise squares. What lies past the edge is never stored, so it is not loaded. */
typedef struct feed {
  const ccu_tensor_map *map;
  unsigned first, index;
  unsigned bytes;
  uint64_t policy; /* for the L2 cache */
} feed;

typedef struct feeds {
  feed a, b[2];
} feeds;

/* What only one tile reads should be the first to leave the cache. */
static __forceinline__ uint64_t cache_policy(bool is_read_once) {
  uint64_t once = 0, often = 0;
#if CCU_GPU
  __asm__("createpolicy.fractional.L2::evict_first.b64 %0;" : "=l"(once));
  __asm__("createpolicy.fractional.L2::evict_normal.b64 %0;" : "=l"(often));
#endif
  return is_read_once ? once : often;
}

/* For `wanted` lines from `first` on, of which the matrix has `left`, which may be negative. */
static GPU_INLINE feed make_feed(const ccu_gemm_map_pair *maps, bool is_k_major, unsigned index,
                                 unsigned first, unsigned wanted, int left, bool is_read_once) {
  const unsigned lines = min(wanted, (unsigned)max(left, 0));
  return (feed){is_k_major && lines < wanted ? &maps->edge : &maps->inner, first, index,
                (is_k_major ? lines : (lines + SPAN - 1) / SPAN * SPAN) * ROW_BYTES,
                cache_policy(is_read_once)};
}

static GPU_INLINE feeds make_feeds(const pipeline *pipe, corner tile) {
  const ccu_gemm_problem *p = pipe->problem;
  const ccu_epilogue *e = &p->epilogue;
  const ccu_gemm_tiling *t = pipe->tiling;
  const unsigned index = p->b.batch_stride ? tile.index : 0;
  const int columns = (int)(e->n - tile.column);
  return (feeds){
      make_feed(&pipe->maps->a, !p->a.transposed, p->a.batch_stride ? tile.index : 0, tile.row,
                t->tile_m, (int)(e->m - tile.row), t->streams_a),
      {make_feed(&pipe->maps->b, p->b.transposed, index, tile.column, t->b_part, columns,
                 t->streams_b),
       make_feed(&pipe->maps->b, p->b.transposed, index,
                 column_of_b(e, tile.column, t->tile_n, t->b_part), t->tile_n - t->b_part,
                 e->gated ? columns : columns - (int)t->b_part, t->streams_b)}};
}

static GPU_INLINE unsigned k_of(const pipeline *pipe, unsigned step) {
  return step * (pipe->is_fp8 ? ROW_BYTES : SPAN);
}

/* The first steps of b go into the L2 cache, which is safe while an earlier kernel still runs. */
static GPU_INLINE void prefetch(const pipeline *pipe, const feeds *feeds, corner tile,
                                unsigned first_step, unsigned steps) {
  ccu_tma_prefetch_map(feeds->a.map);
  steps = tile.row ? 0 : min(steps, (unsigned)EARLY_STEPS);
  FOR_UNROLLED (unsigned part = 0; part < 2; part++) {
    const feed *b = &feeds->b[part];
    if (b->bytes) ccu_tma_prefetch_map(b->map);
    FOR_ROLLED (unsigned step = first_step; b->bytes && step < first_step + steps; step++)
      if (pipe->problem->b.transposed)
        ccu_tma_prefetch(b->map, k_of(pipe, step), b->first, b->index);
      else
        FOR_ROLLED (unsigned i = 0; i * ROW_BYTES < b->bytes; i += SPAN)
          ccu_tma_prefetch(b->map, b->first + i, k_of(pipe, step), b->index);
  }
}

static GPU_INLINE void load_box(uint8_t *to, const feed *from, ccu_mbarrier *full, unsigned x,
                                unsigned y, bool multicasts) {
  if (multicasts) {
    ccu_tma_load_multicast(to, from->map, full, 0b11, x, y, from->index);
    return;
  }
#if CCU_GPU
  __asm__ volatile(
      "cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes"
      ".L2::cache_hint [%0], [%1, {%2, %3, %4}], [%5], %6;" ::"r"(ccu_shared_address(to)),
      "l"(from->map), "r"(x), "r"(y), "r"(from->index), "r"(ccu_shared_address(full)),
      "l"(from->policy)
      : "memory");
#else
  ccu_tma_load(to, from->map, full, x, y, from->index);
#endif
}

static GPU_INLINE void load_feed(uint8_t *to, const feed *from, ccu_mbarrier *full, unsigned k,
                                 bool is_k_major, bool multicasts) {
  if (!from->bytes) return;
  if (is_k_major) load_box(to, from, full, k, from->first, multicasts);
  else
    FOR_ROLLED (unsigned i = 0; i * ROW_BYTES < from->bytes; i += SPAN)
      load_box(to + i * ROW_BYTES, from, full, from->first + i, k, multicasts);
}

/* Into a stage that is empty. */
static GPU_INLINE void load_step(const pipeline *pipe, const feeds *feeds, unsigned stage,
                                 unsigned step) {
  const ccu_gemm_problem *p = pipe->problem;
  const unsigned k = k_of(pipe, step);
  const bool multicasts = sharing_blocks(pipe) > 1;
  ccu_mbarrier *full = &pipe->full[stage];
  ccu_mbarrier_arrive_expect(full, feeds->a.bytes + feeds->b[0].bytes + feeds->b[1].bytes);
  FOR_UNROLLED (unsigned part = 0; part < 2; part++)
    if (!multicasts || part == __clusterRelativeBlockRank())
      load_feed(b_in(pipe, stage) + part * pipe->tiling->b_part * ROW_BYTES, &feeds->b[part], full,
                k, pipe->is_fp8 || p->b.transposed, multicasts);
  load_feed(a_in(pipe, stage), &feeds->a, full, k, pipe->is_fp8 || !p->a.transposed, false);
}

/* The consumers. */

/* Tells each block that loads into the stage that this warpgroup has read it. */
static GPU_INLINE void release(const pipeline *pipe, unsigned stage, unsigned warp) {
  if (warp % GROUP_WARPS >= sharing_blocks(pipe) || ccu_lane()) return;
  if (pipe->shares_b) ccu_mbarrier_arrive_at(&pipe->empty[stage], warp % GROUP_WARPS);
  else ccu_mbarrier_arrive(&pipe->empty[stage]);
}

/* The file that includes this one lists the widths of its wgmmas in EACH_WIDTH. */
#define ACCUMULATOR(width) ccu_wgmma_acc(width) n##width;
typedef union sums {
  float x[MAX_SUMS];
  EACH_WIDTH(ACCUMULATOR)
} sums;

/* A loop calls its wgmma through a constant pointer, which becomes a direct call. Choosing among
 * the widths inside the loop would take the compiler several times as long. */
typedef void multiplier(sums *, ccu_wgmma_type, ccu_wgmma_desc a, ccu_wgmma_desc b,
                        bool accumulate);

#define MULTIPLIER(width)                                                                    \
  static GPU_INLINE void multiply_##width(sums *sums, ccu_wgmma_type type, ccu_wgmma_desc a, \
                                          ccu_wgmma_desc b, bool accumulate) {               \
    ccu_wgmma(&sums->n##width, type, a, b, accumulate);                                      \
  }
EACH_WIDTH(MULTIPLIER)

#define IF_WIDTH(width) \
  if (wanted == width) return multiply_##width;
static GPU_INLINE multiplier *multiplier_of(unsigned wanted) {
  EACH_WIDTH(IF_WIDTH)
  return NULL;
}

/* Keeps the compiler from moving a register's reads and writes across this place. */
static __forceinline__ float pinned(float x) {
#if CCU_GPU
  __asm__ volatile("" : "+f"(x)::"memory");
#endif
  return x;
}

static GPU_INLINE void pin_sums(sums *sums, unsigned width) {
  FOR_UNROLLED (unsigned i = 0; i < width / 2; i++) sums->x[i] = pinned(sums->x[i]);
}

/* How the operands are stored, and the width of a wgmma. Each case gets a loop of its own, where
 * these are constants. */
typedef struct form {
  ccu_wgmma_type type;
  bool a_transposed, b_transposed;
  unsigned tile_n, width;
  multiplier *multiply;
} form;

static GPU_INLINE form make_form(ccu_wgmma_type type, bool a_transposed, bool b_transposed,
                                 unsigned tile_n) {
  const bool takes_halves =
      type != CCU_WGMMA_F16 && type != CCU_WGMMA_BF16 && tile_n > MAX_FP8_WGMMA_N;
  const unsigned width = tile_n >> takes_halves;
  return (form){type, a_transposed, b_transposed, tile_n, width, multiplier_of(width)};
}

/* For the lists of forms.h: runs the statement with `f` as the form, and leaves the enclosing loop,
 * if that is the pipeline's. */
#define IF_FORM(type_name, a_transposed, b_transposed, width, pipe, f, statement)       \
  if (ccu_gemm_form_of((pipe)->problem, (pipe)->tiling->tile_n) ==                      \
      CCU_GEMM_FORM(CCU_WGMMA_##type_name, a_transposed, b_transposed, width)) {        \
    const form f = make_form(CCU_WGMMA_##type_name, a_transposed, b_transposed, width); \
    statement;                                                                          \
    break;                                                                              \
  }
#define WITH_FORM(FORMS, ...)   \
  do {                          \
    FORMS(IF_FORM, __VA_ARGS__) \
    __builtin_unreachable();    \
  } while (0)

static GPU_INLINE ccu_wgmma_desc describe(const uint8_t *tile, bool is_k_major) {
  return is_k_major ? ccu_wgmma_k_major(tile, CCU_SWIZZLE_128)
                    : ccu_wgmma_mn_major(tile, CCU_SWIZZLE_128, SQUARE_BYTES);
}

/* Starts the step's products with the tile's columns from `first` on. */
static GPU_INLINE void multiply_step(const pipeline *pipe, sums *sums, unsigned stage,
                                     unsigned first, unsigned warp, form form, bool accumulate) {
  const unsigned offset = stage * (pipe->tiling->stage_bytes / 16); /* in a descriptor's unit */
  ccu_wgmma_desc a =
      describe(a_in(pipe, 0) + warp / GROUP_WARPS * SQUARE_BYTES, !form.a_transposed);
  ccu_wgmma_desc b = describe(b_in(pipe, 0), form.b_transposed);
  a.low += offset, b.low += offset;
  b = ccu_wgmma_advance(b, first * ROW_BYTES);
  ccu_wgmma_fence();
  FOR_UNROLLED (unsigned k = 0; k < ROW_BYTES; k += WGMMA_K_BYTES) {
    form.multiply(sums, form.type, a, b, accumulate || k);
    a = ccu_wgmma_advance(a, form.a_transposed ? WGMMA_K * ROW_BYTES : WGMMA_K_BYTES);
    b = ccu_wgmma_advance(b, form.b_transposed ? WGMMA_K_BYTES : WGMMA_K * ROW_BYTES);
  }
  ccu_wgmma_commit();
}

/* Of 16 bits. One step stays in flight, whose stage is `*previous` afterwards. */
static GPU_INLINE void sum_step(const pipeline *pipe, sums *sums, cursor *at, unsigned *previous,
                                bool is_first, unsigned warp, form form) {
  ccu_mbarrier_wait(&pipe->full[at->stage], at->parity);
  multiply_step(pipe, sums, at->stage, 0, warp, form, !is_first);
  ccu_wgmma_wait(1);
  if (!is_first) release(pipe, *previous, warp);
  *previous = at->stage;
  advance(pipe, at);
}

/* fp8. The tensor cores keep too few bits of its sums, so one step, or two that have the same
 * scales, are summed apart, and then scaled and added in f32. Scales for single columns are left to
 * the epilogue. */

/* Those of a thread's two rows, and of the tile's two halves, in the step that comes next. */
typedef struct scale_reader {
  const float *a[2], *b[2];
  bool has_a, has_b;
} scale_reader;

typedef struct step_scales {
  float a[2], b[2];
} step_scales;

static GPU_INLINE scale_reader find_scales(const pipeline *pipe, const float *a_scales,
                                           const float *b_scales, corner tile, unsigned step) {
  const ccu_gemm_problem *p = pipe->problem;
  const ccu_epilogue *e = &p->epilogue;
  scale_reader reader = {.has_a = a_scales,
                         .has_b = b_scales && !ccu_gemm_scales_each_line(p->b_scales)};
  FOR_UNROLLED (unsigned i = 0; i < 2; i++) {
    const unsigned row = tile.row + threadIdx.x / GROUP_THREADS * WGMMA_M + ccu_wgmma_row(2 * i),
                   column = column_of_b(e, tile.column, pipe->tiling->tile_n,
                                        i * pipe->tiling->tile_n / 2);
    reader.a[i] = a_scales + ccu_gemm_scale_offset(p->a_scales, min(row, e->m - 1), step);
    reader.b[i] = b_scales + ccu_gemm_scale_offset(p->b_scales, within_b(e, column), step);
  }
  return reader;
}

static GPU_INLINE void read_scales(const pipeline *pipe, scale_reader *reader, step_scales *to) {
  FOR_UNROLLED (unsigned i = 0; i < 2; i++) {
    if (reader->has_a) to->a[i] = *reader->a[i];
    if (reader->has_b) to->b[i] = *reader->b[i];
    reader->a[i] += pipe->problem->a_scales.per_step;
    reader->b[i] += pipe->problem->b_scales.per_step;
  }
}

/* Two warpgroups take turns, so that one has the tensor cores while the other adds. */
static GPU_INLINE void await_turn(const pipeline *pipe, unsigned group) {
  if (pipe->tiling->tile_m > WGMMA_M) ccu_barrier_sync(TURN_BARRIER + group, 2 * GROUP_THREADS);
}

static GPU_INLINE void end_turn(const pipeline *pipe, unsigned group) {
  if (pipe->tiling->tile_m > WGMMA_M)
    ccu_barrier_arrive(TURN_BARRIER + 1 - group, 2 * GROUP_THREADS);
}

/* A wide tile goes in halves. The scales are read while the tensor cores work. */
static GPU_INLINE void sum_fp8_steps(const pipeline *pipe, sums *total, cursor *at,
                                     scale_reader reader, unsigned steps, unsigned warp,
                                     form form) {
  const unsigned group = warp / GROUP_WARPS;
  const bool scales_vary = pipe->problem->a_scales.per_step || pipe->problem->b_scales.per_step;
  sums part = {};
  step_scales next = {{1, 1}, {1, 1}};
  read_scales(pipe, &reader, &next);
  FOR_UNROLLED (unsigned i = 0; i < form.tile_n / 2; i++) total->x[i] = 0;
  if (group) end_turn(pipe, group);
  __builtin_assume(steps > 0);
  FOR_ROLLED (; steps > 0;) {
    const bool takes_two = !scales_vary && steps > 1;
    const unsigned stage = at->stage;
    float factors[2][2]; /* by half and by row */
    ccu_mbarrier_wait(&pipe->full[stage], at->parity);
    FOR_UNROLLED (unsigned first = 0; first < form.tile_n; first += form.width) {
      await_turn(pipe, group);
      multiply_step(pipe, &part, stage, first, warp, form, false);
      if (!first) advance(pipe, at);
      if (takes_two) {
        if (!first) ccu_mbarrier_wait(&pipe->full[at->stage], at->parity);
        multiply_step(pipe, &part, at->stage, first, warp, form, true);
      }
      end_turn(pipe, group);
      if (!first) {
        FOR_UNROLLED (unsigned i = 0; i < 4; i++)
          factors[i / 2][i % 2] = pinned(next.b[i / 2] * next.a[i % 2]);
        steps -= 1 + takes_two;
        if (scales_vary && steps) read_scales(pipe, &reader, &next);
      }
      ccu_wgmma_wait(0);
      pin_sums(&part, form.width);
      if (first + form.width == form.tile_n) {
        release(pipe, stage, warp);
        if (takes_two) release(pipe, at->stage, warp), advance(pipe, at);
      }
      FOR_UNROLLED (unsigned i = 0; i < form.width / 2; i++) {
        float *sum = &total->x[first / 2 + i];
        *sum = pinned(*sum + part.x[i] * factors[first / 2 + i >= form.tile_n / 4][i / 2 % 2]);
      }
    }
  }
  if (!group) await_turn(pipe, group);
}

#endif
