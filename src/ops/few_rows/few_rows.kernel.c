/* Products of at most 16 rows, whose time is that of reading b, from sm_80 on.
 *
 * Each multiprocessor has one block, which makes a run of c's strips (format.h), and leaves room
 * for a block of the next kernel. A tile is two strips of b: neighbours, or a gate's and what it
 * multiplies. It is the A operand of mma.sync, and a's rows, in shared memory, are the B operand.
 * A sum may take its terms in any order, so a lane multiplies 16 bytes just as they lie.
 *
 * The warps form teams. In a round each team takes a tile, and in a turn each of its members takes
 * a step of that: two pieces of each strip. A warp copies its steps some turns ahead, into a ring
 * of its own, so that warps meet only to add up their sums, after many rounds.
 *
 * Where a's rows do not fit in shared memory, k is cut into parts, with a row of the grid for each,
 * and a second kernel adds those up.
 *
 * Read multiply_share first. */
#include "ops/few_rows/fetch.h"
#include "ops/few_rows/rows_of_a.h"
#include "ops/few_rows/unpack.h"
#include "ops/gemm/epilogue.h"

#include <ccuda/kernel/mma.h>
#include <ccuda/kernel/overlap.h>

enum { MMA_ROWS = 8, BANDS = CCU_FEW_ROWS / MMA_ROWS };
_Static_assert(CCU_FEW_ROWS_MAX_WARPS <= CCU_SUMS_PITCH, "the norm borrows the sums' memory");

typedef struct operands {
  void *c;
  float *parts; /* by part, row and column of b; NULL with one part */
  const uint16_t *a, *norm_weight;
  const uint8_t *b;
  const void *bias, *residual;
} operands;

/* A lane's share of a stage. */
typedef struct weights {
  uint4 codes[2][CCU_STEP_PIECES];
  uint32_t scales[2][CCU_STEP_PIECES];
} weights;

typedef ccu_mma_c16x8_f32 sums[BANDS];

static __forceinline__ weights read_stage(plan p, const share *s, const stage *from) {
  const unsigned bits = s->bits, lane = s->lane, depth = ccu_piece_depth(bits);
  const uint32_t *scales = from->scales + scale_bytes(p, lane % 4 * depth / 4) / 4 + lane / 4;
  weights w = {};
  FOR_UNROLLED (unsigned strip = 0; strip < 2; strip++)
    FOR_UNROLLED (unsigned piece = 0; piece < CCU_STEP_PIECES; piece++) {
      w.codes[strip][piece] = from->codes[strip][piece][swizzled(bits, piece, lane)];
      if (bits != CCU_PLAIN_BITS)
        w.scales[strip][piece] =
            scales[scale_bytes(p, (strip * CCU_STEP_PIECES + piece) * depth) / 4];
    }
  return w;
}

static __forceinline__ ccu_mma_c16x8_f32 multiply(element type, const uint32_t *a,
                                                  const uint32_t *b, ccu_mma_c16x8_f32 c) {
  if (type == F16)
    return ccu_mma((ccu_mma_a16x16_f16){.reg = {a[0], a[1], a[2], a[3]}},
                   (ccu_mma_b16x8_f16){.reg = {b[0], b[1]}}, c);
  return ccu_mma((ccu_mma_a16x16_bf16){.reg = {a[0], a[1], a[2], a[3]}},
                 (ccu_mma_b16x8_bf16){.reg = {b[0], b[1]}}, c);
}

/* With one band of 8 rows, the two sums take turns, so that a product need not wait for the last.
 */
static GPU_INLINE void multiply_step(sums sums, const weights *w, const uint4 *const *rows,
                                     unsigned step, unsigned bits, element type, unsigned bands) {
  const unsigned each = lane_chunks(bits);
  FOR_UNROLLED (unsigned i = 0; i < CCU_STEP_PIECES * each; i++) {
    const unsigned piece = i / each;
    uint4 chunks[BANDS];
    FOR_UNROLLED (unsigned band = 0; band < bands; band++)
      chunks[band] = (rows[band] + 4 * step * CCU_STEP_PIECES * each)[4 * i];
    FOR_UNROLLED (unsigned half = 0; half < 2; half++) {
      uint32_t tile[4];
      FOR_UNROLLED (unsigned j = 0; j < 4; j++)
        tile[j] = weight_pair(type, bits, &w->codes[j % 2][piece].x,
                              i % each * 4 + 2 * half + j / 2, w->scales[j % 2][piece]);
      FOR_UNROLLED (unsigned band = 0; band < bands; band++) {
        ccu_mma_c16x8_f32 *sum = &sums[bands == 1 ? half : band];
        *sum = multiply(type, tile, &chunks[band].x + 2 * half, *sum);
      }
    }
  }
}

/* A warp's sums for one row of its tile, in one of the rounds that are kept. */
static __forceinline__ float *kept_sums(plan p, unsigned warp_round, unsigned row) {
  return (float *)(shared + p->sums_offset) + (warp_round * p->epilogue.m + row) * CCU_SUMS_PITCH;
}

static __forceinline__ void keep_sums(plan p, sums sums, unsigned warp_round) {
  FOR_UNROLLED (unsigned i = 0; i < 4 * BANDS; i++) {
    const unsigned row = i / 4 * MMA_ROWS + ccu_lane() % 4 * 2 + i % 2;
    if (row < p->epilogue.m)
      kept_sums(p, warp_round, row)[i / 2 % 2 * CCU_STRIP + ccu_lane() / 4] =
          sums[i / 4].x[i % 4] + (i < 4 && p->epilogue.m <= MMA_ROWS ? sums[1].x[i % 4] : 0);
  }
}

/* An element of c among those of the rounds that are kept. */
typedef struct result {
  place at;
  unsigned tile, column; /* the tile among those, and the column in it */
  bool exists;
} result;

static __forceinline__ result find_result(plan p, const share *s, unsigned first_round,
                                          unsigned index) {
  const unsigned line = index / CCU_TILE_COLUMNS, tile = line / p->epilogue.m,
                 column = index % CCU_TILE_COLUMNS;
  const place at = {0, line % p->epilogue.m,
                    tile_column(p, s, first_round * p->teams + tile) + column};
  return (result){at, tile, column,
                  column < tile_strips(p) * CCU_STRIP && at.column < end_column(p, s)};
}

static __forceinline__ float *part_of(plan p, float *parts, unsigned part, place at) {
  return parts + (size_t)(part * p->epilogue.m + at.row) * p->b.cols + at.column;
}

/* `early` are the addends of the thread's first result in the block. */
static __forceinline__ void finish_rounds(plan p, const share *s, operands x, unsigned first_round,
                                          unsigned count, addends early) {
  FOR_ROLLED (unsigned i = threadIdx.x; i < count * p->teams * p->epilogue.m * CCU_TILE_COLUMNS;
              i += blockDim.x) {
    const result r = find_result(p, s, first_round, i);
    if (!r.exists) continue;
    float sum = 0, gated_sum = 0;
#pragma unroll 4
    for (unsigned member = 0; member < p->members; member++) {
      const float *kept = kept_sums(p, r.tile * p->members + member, r.at.row);
      sum += kept[r.column], gated_sum += kept[r.column ^ CCU_STRIP];
    }
    if (x.parts) {
      float *part = part_of(p, x.parts, blockIdx.y, r.at);
      *part = sum;
      if (p->epilogue.gated) part[p->epilogue.n] = gated_sum;
    } else {
      const bool is_first = !first_round && i == threadIdx.x;
      finish_element(&p->epilogue, x.c, r.at, sum, gated_sum,
                     is_first ? early : load_addends(&p->epilogue, x.bias, x.residual, r.at));
    }
  }
}

static __forceinline__ void await_all_but(unsigned pending) {
  if (pending == 1) ccu_cp_async_wait(1);
  else if (pending == 2) ccu_cp_async_wait(2);
  else if (pending == 3) ccu_cp_async_wait(3);
  else ccu_cp_async_wait(4);
}

/* A warp's way through the weights, which goes on from round to round. */
typedef struct pipeline {
  const uint8_t *b;
  position prefetched;
  source fetched;
  unsigned slot, turns_done, next_prefetch, trigger_turn;
} pipeline;

static __forceinline__ stage *next_stage(plan p, const share *s, pipeline *line) {
  stage *next = (stage *)(shared + (s->warp * p->stages + line->slot) * p->stage_bytes);
  line->slot = line->slot + 1 == p->stages ? 0 : line->slot + 1;
  return next;
}

static __forceinline__ weights take_turn(plan p, const share *s, pipeline *line) {
  if (__builtin_expect(line->turns_done == line->next_prefetch, 0) &&
      line->turns_done < p->prefetch_until) {
    prefetch(p, s, line->b, &line->prefetched, p->prefetch_turns);
    line->next_prefetch += p->prefetch_period;
  }
  if (line->turns_done++ == line->trigger_turn) cudaTriggerProgrammaticLaunchCompletion();
  stage *current = next_stage(p, s, line);
  await_all_but(p->stages - 1);
  __syncwarp();
  const weights w = read_stage(p, s, current);
  __syncwarp();
  fetch_turn(p, s, current, line->b, &line->fetched);
  return w;
}

/* Lanes past a's last row repeat it. */
static GPU_INLINE void multiply_round(plan p, const share *s, pipeline *line, sums sums,
                                      unsigned steps, element type, unsigned bands) {
  const uint4 *rows[BANDS];
  FOR_UNROLLED (unsigned band = 0; band < bands; band++)
    rows[band] = row_of_a(p, min(band * MMA_ROWS + s->lane / 4, p->epilogue.m - 1)) + s->lane % 4;
  FOR_ROLLED (unsigned step = s->member; step < s->member + s->steps; step += p->members) {
    const weights w = take_turn(p, s, line);
    if (step < steps) multiply_step(sums, &w, rows, step, s->bits, type, bands);
  }
}

static __forceinline__ void multiply_share(plan p, operands x, unsigned bits) {

  const share s = find_share(p, bits);
  pipeline line = {x.b, .fetched = start_round(p, &s, x.b, 0),
                   .trigger_turn = max(s.rounds * s.turns, p->trigger_lead) - p->trigger_lead};
#if CCU_HAS_TMA
  if (x.norm_weight && !blockIdx.x && !threadIdx.x) ccu_bulk_prefetch(x.norm_weight, 2 * p->b.rows);
#endif
  prefetch(p, &s, x.b, &line.prefetched, p->first_prefetch);
  cudaGridDependencySynchronize();

  fetch_rows(p, &s, x.a, x.norm_weight);
  FOR_ROLLED (unsigned i = 0; i < p->stages; i++)
    fetch_turn(p, &s, next_stage(p, &s, &line), x.b, &line.fetched);
  const result first = find_result(p, &s, 0, threadIdx.x);
  addends early = {0};
  if (first.exists && !x.parts) early = load_addends(&p->epilogue, x.bias, x.residual, first.at);
  await_all_but(p->stages);
  if (x.norm_weight && p->b.is_f16) normalize_rows(p, &s, x.a, F16);
  else if (x.norm_weight) normalize_rows(p, &s, x.a, BF16);
  __syncthreads();

  FOR_ROLLED (unsigned round = 0, kept = 0; round < s.rounds; round++) {
    const bool has_tile =
        tile_column(p, &s, round * p->teams + s.team)<end_column(p, &s), is_wide = p->epilogue.m>
            MMA_ROWS;
    const unsigned steps = has_tile ? s.steps : 0;
    sums sums = {};
    if (p->b.is_f16 && is_wide) multiply_round(p, &s, &line, sums, steps, F16, 2);
    else if (p->b.is_f16) multiply_round(p, &s, &line, sums, steps, F16, 1);
    else if (is_wide) multiply_round(p, &s, &line, sums, steps, BF16, 2);
    else multiply_round(p, &s, &line, sums, steps, BF16, 1);
    keep_sums(p, sums, kept * (blockDim.x / warpSize) + s.warp);
    if (++kept < p->kept_rounds && round + 1 < s.rounds) continue;
    __syncthreads();
    finish_rounds(p, &s, x, round + 1 - kept, kept, early);
    if (round + 1 < s.rounds) __syncthreads();
    kept = 0;
  }
  ccu_cp_async_wait_all();
}

#define DEFINE_KERNEL(bits)                                                                       \
  __global__ void __launch_bounds__(CCU_FEW_ROWS_MAX_WARPS *warpSize, 2) ccu_ops_few_rows_##bits( \
      void *c, float *parts, const void *a, const void *norm_weight, const void *b,               \
      const void *bias, const void *residual, const ccu_few_rows_plan p) {                        \
    multiply_share(&p, (operands){c, parts, a, norm_weight, b, bias, residual}, bits);            \
  }
DEFINE_KERNEL(16)
DEFINE_KERNEL(8)
DEFINE_KERNEL(4)

/* A thread for each element of c, and a row of the grid for each row. */
__global__ void ccu_ops_few_rows_add_parts(void *c, const float *parts, const void *bias,
                                           const void *residual, const ccu_few_rows_plan p,
                                           unsigned count) {
  const place at = {0, blockIdx.y, blockIdx.x * blockDim.x + threadIdx.x};
  cudaTriggerProgrammaticLaunchCompletion();
  cudaGridDependencySynchronize();
  if (at.column >= p.epilogue.n) return;
  float sum = 0, gated_sum = 0;
#pragma unroll 4
  for (unsigned i = 0; i < count; i++) {
    const float *part = part_of(&p, (float *)parts, i, at);
    sum += *part, gated_sum += part[p.epilogue.gated ? p.epilogue.n : 0];
  }
  finish_element(&p.epilogue, c, at, sum, gated_sum, load_addends(&p.epilogue, bias, residual, at));
}
