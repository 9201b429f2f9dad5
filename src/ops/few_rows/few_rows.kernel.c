/* Products of at most 16 rows, whose time is that of reading b, from sm_80 on.
 *
 * Each multiprocessor has one block, which makes a run of c's strips (format.h). A tile is two or
 * four strips of b, of which each pair is the A operand of mma.sync. A band is 8 of a's rows, in
 * shared memory, and is the B operand. A sum may take its terms in any order, so a lane multiplies
 * 16 bytes just as they lie.
 *
 * The warps form teams. In a round each team takes a tile, and in a turn each of its members takes
 * a step of that: four pieces in all. A warp copies its steps some turns ahead, into a ring of its
 * own, so that warps meet only to add up their sums, after many rounds.
 *
 * Where a's rows do not fit in shared memory, k is cut into parts, with a row of the grid for each,
 * and a second kernel adds those up.
 *
 * In a chain, a hundred instructions between the wait for the earlier kernel and the first copy, or
 * between the last product and the end, cost as much as a megabyte of weights. So every address is
 * worked out before the wait. Read multiply_share first. */
#include "ops/few_rows/fetch.h"
#include "ops/few_rows/results.h"

#include <ccuda/kernel/mma.h>
#include <ccuda/kernel/overlap.h>

/* By pair of strips and band. With one band, two sums take turns, so that a product need not wait
 * for the last. */
typedef ccu_mma_c16x8_f32 sums[2][2];

/* Where a lane finds its chunks of a in the warp's first step, by band. Later ones repeat these, a
 * piece on. Lanes past a's last row repeat that. */
typedef struct reads {
  unsigned chunks[2][4];
} reads;

static __forceinline__ unsigned count_reads(const share *s) { return max(lane_chunks(s), 2u); }

static __forceinline__ reads find_reads(plan p, const share *s) {
  const unsigned each = lane_chunks(s), first = s->member * step_depth(s) / CHUNK;
  reads r = {};
  FOR_UNROLLED (unsigned band = 0; band < s->bands; band++)
    FOR_UNROLLED (unsigned i = 0; i < count_reads(s); i++)
      r.chunks[band][i] =
          pinned(place_of_chunk(p, s, min(band * CCU_BAND_ROWS + s->lane / 4, p->epilogue.m - 1),
                                first + (i / each * 4 + s->lane % 4) * each + i % each));
  return r;
}

static __forceinline__ ccu_mma_c16x8_f32 multiply(element type, const uint32_t *a,
                                                  const uint32_t *b, ccu_mma_c16x8_f32 c) {
  if (type == F16)
    return ccu_mma((ccu_mma_a16x16_f16){.reg = {a[0], a[1], a[2], a[3]}},
                   (ccu_mma_b16x8_f16){.reg = {b[0], b[1]}}, c);
  return ccu_mma((ccu_mma_a16x16_bf16){.reg = {a[0], a[1], a[2], a[3]}},
                 (ccu_mma_b16x8_bf16){.reg = {b[0], b[1]}}, c);
}

/* Chunk `i` of those that go with the lane's weights. */
static __forceinline__ void multiply_chunk(const share *s, sums sums, const weights *w,
                                           const uint4 *chunks, unsigned i) {
  FOR_UNROLLED (unsigned half = 0; half < 2; half++)
    FOR_UNROLLED (unsigned pair = 0; pair < tile_strips(s) / 2; pair++) {
      uint32_t operand[4];
      FOR_UNROLLED (unsigned j = 0; j < 4; j++) {
        const unsigned piece = (2 * pair + j % 2) * step_pieces(s) + i / lane_chunks(s);
        operand[j] = weight_pair(s->type, s->bits, &w->codes[piece].x,
                                 i % lane_chunks(s) * 4 + 2 * half + j / 2, w->scales[piece]);
      }
      FOR_UNROLLED (unsigned band = 0; band < s->bands; band++) {
        ccu_mma_c16x8_f32 *sum = &sums[pair][s->bands == 1 ? half : band];
        *sum = multiply(s->type, operand, &chunks[band].x + 2 * half, *sum);
      }
    }
}

static __forceinline__ void multiply_step(const share *s, sums sums, const weights *w,
                                          const reads *r, unsigned offset) {
  FOR_UNROLLED (unsigned i = 0; i < step_pieces(s) * lane_chunks(s); i++) {
    uint4 chunks[2];
    FOR_UNROLLED (unsigned band = 0; band < s->bands; band++)
      chunks[band] = *(const uint4 *)(shared + offset + r->chunks[band][i % count_reads(s)] +
                                      i / count_reads(s) * 2 * ccu_piece_depth(s->bits));
    multiply_chunk(s, sums, w, chunks, i);
  }
}

/* Where a lane keeps its sums of the first round, by band and row; 0 for a row that a lacks. */
typedef struct keeper {
  unsigned places[2][2];
} keeper;

static __forceinline__ keeper find_keeper(plan p, const share *s) {
  keeper k = {};
  FOR_UNROLLED (unsigned i = 0; i < 2 * s->bands; i++) {
    const unsigned row = i / 2 * CCU_BAND_ROWS + s->lane % 4 * 2 + i % 2,
                   at = p->sums_offset + row * p->sums_pitch + s->warp * sums_bytes(s) +
                        s->lane / 4 * 4;
    k.places[i / 2][i % 2] = pinned(row < p->epilogue.m ? at : 0);
  }
  return k;
}

static __forceinline__ void keep_sums(const share *s, const keeper *k, sums sums, unsigned round) {
  FOR_UNROLLED (unsigned pair = 0; pair < tile_strips(s) / 2; pair++)
    FOR_UNROLLED (unsigned i = 0; i < 4 * s->bands; i++) {
      const unsigned at = k->places[i / 4][i % 2], strip = 2 * pair + i / 2 % 2;
      const float sum = sums[pair][i / 4].x[i % 4];
      if (at)
        ((float *)(shared + at + round * WARPS * sums_bytes(s)))[strip * CCU_STRIP] =
            s->bands == 1 ? sum + sums[pair][1].x[i] : sum;
    }
}

static GPU_INLINE void multiply_share(plan p, share s, outputs out, const uint16_t *a,
                                      const void *norm_weight, const uint8_t *b) {
#if CCU_HAS_TMA
  if (norm_weight && !blockIdx.x && !threadIdx.x) ccu_bulk_prefetch(norm_weight, 2 * p->b.rows);
#endif
  prefetch(p, &s, b);
  const rows rows = find_rows(p, &s);
  const reads reads = find_reads(p, &s);
  const keeper keeper = find_keeper(p, &s);
  fetcher fetcher = start_fetcher(p, &s);
  finisher finisher = find_finisher(p, &s, &out);
  const unsigned columns = pinned(s.end_column - s.first_column), first = pinned(s.first_column),
                 turn_bytes = 2 * step_depth(&s) << p->member_shift;
  /* Once, since a block has columns. Outside a loop, the assembler would move it above all that. */
  do cudaGridDependencySynchronize();
  while (!kept_here(columns));

  fetch_rows(&rows, a, norm_weight);
  FOR_ROLLED (unsigned i = 0; i < STAGES; i++) fetch_turn(p, &s, &fetcher, b);
  load_residuals(p, &s, &finisher, &out, finisher.column);
  ccu_cp_async_wait(STAGES);
  if (norm_weight) normalize_rows(p, &s, &rows, a);
  __syncthreads();

  unsigned done = 0, finished = 0, kept = 0, turn = 0;
  for (;;) {
    sums sums = {};
    FOR_ROLLED (unsigned offset = 0; offset < p->a_pitch; offset += turn_bytes) {
      if (turn++ == p->trigger_turn) cudaTriggerProgrammaticLaunchCompletion();
      const weights w = take_turn(p, &s, &fetcher, b);
      multiply_step(&s, sums, &w, &reads, offset);
    }

    keep_sums(&s, &keeper, sums, kept);
    done += fetcher.round_width;
    if (++kept < p->kept_rounds && done < columns) continue;
    __syncthreads();
    if (s.has_long_runs) finish_tiles(p, s, &finisher, &out, b, finished, first + done, true);
    else finish_tiles(p, s, &finisher, &out, b, finished, first + done, false);
    if (done >= columns) break;
    __syncthreads();
    finished = done, kept = 0;
  }
  ccu_cp_async_wait_all();
}

#define DEFINE_KERNEL(bits, type, bands)                                                    \
  __global__ void __launch_bounds__(THREADS, 2) ccu_ops_few_rows_##bits##_##type##_##bands( \
      void *c, float *parts, const void *a, const void *norm_weight, const void *b,         \
      const void *bias, const void *residual, const ccu_few_rows_plan p) {                  \
    multiply_share(&p, find_share(&p, bits, type, bands),                                   \
                   (outputs){c, (float4 *)parts, bias, residual}, a, norm_weight, b);       \
  }
CCU_EACH_FEW_ROWS_KERNEL(DEFINE_KERNEL)

static __forceinline__ void add_run(float *sums, float4 run) {
  FOR_UNROLLED (unsigned i = 0; i < LONGEST_RUN; i++) sums[i] += (&run.x)[i];
}

/* A thread for each long run of c, and a row of the grid for each row. */
__global__ void ccu_ops_few_rows_add_parts(void *c, const float *parts, const void *bias,
                                           const void *residual, const ccu_few_rows_plan p,
                                           unsigned count) {
  const ccu_epilogue *e = &p.epilogue;
  const unsigned run = blockIdx.x * blockDim.x + threadIdx.x, column = run * LONGEST_RUN;
  const share s = {.type = p.b.is_f16 ? F16 : BF16, .has_long_runs = true};
  const outputs out = {c, NULL, bias, residual};
  finisher f = {
      .end_column = e->n, .out = blockIdx.y * e->c.row, .residual = blockIdx.y * e->residual.row};
  cudaTriggerProgrammaticLaunchCompletion();
  cudaGridDependencySynchronize();
  if (column >= e->n) return;
  load_residuals(&p, &s, &f, &out, column);
  float sums[LONGEST_RUN] = {0}, gated_sums[LONGEST_RUN] = {0};
#pragma unroll 4
  for (unsigned i = 0; i < count; i++) {
    const float4 *part = (const float4 *)parts + place_in_parts(&p, i, blockIdx.y) + run;
    add_run(sums, *part);
    add_run(gated_sums, part[e->gated ? ccu_count_long_runs(e->n) : 0]);
  }
  finish_run(&p, &s, &f, &out, column, sums, gated_sums);
}
