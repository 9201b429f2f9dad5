/* For the kernel: from the warps' sums to c. The sums of some rounds are kept in shared memory, by
 * row, round, warp and column. A thread then finishes a run of columns of one row, in every few
 * tiles. */
#ifndef CCU_OPS_FEW_ROWS_RESULTS_H
#define CCU_OPS_FEW_ROWS_RESULTS_H

#include "ops/few_rows/rows_of_a.h"
#include "ops/few_rows/unpack.h"
#include "ops/gemm/epilogue.h"

enum { LONGEST_RUN = CCU_LONG_RUN };

#define FOR_RUN(i, s) FOR_UNROLLED (unsigned i = 0; i < LONGEST_RUN && i < run_length(s); i++)

typedef struct outputs {
  void *c;
  float4 *parts; /* by part, row, half of a gate, and run; NULL with one part */
  const void *bias, *residual;
} outputs;

static __forceinline__ unsigned run_length(const share *s) {
  return s->has_long_runs ? LONGEST_RUN : 1;
}

/* Of a warp's sums for one row. */
static __forceinline__ unsigned sums_bytes(const share *s) {
  return 4 * tile_strips(s) * CCU_STRIP;
}

static __forceinline__ size_t place_in_parts(plan p, unsigned part, unsigned row) {
  return (size_t)(part * p->epilogue.m + row) * ccu_count_long_runs(p->epilogue.n)
         << p->epilogue.gated;
}

typedef struct finisher {
  unsigned row, column, end_column; /* of c; the end is 0 if it has no results */
  unsigned sums;                    /* in shared memory */
  unsigned column_step, sums_step;  /* from one of its tiles to the next */
  size_t out, residual;            /* where its row starts in c or the parts, and in the residual */
  uint32_t residuals[LONGEST_RUN]; /* of its next run, as they lie in memory */
} finisher;

static __forceinline__ finisher find_finisher(plan p, const share *s, const outputs *x) {
  const ccu_epilogue *e = &p->epilogue;
  const unsigned columns = tile_strips(s) * CCU_STRIP, i = threadIdx.x * run_length(s) % columns,
                 line = threadIdx.x * run_length(s) / columns, tile = line >> p->row_shift,
                 row = line - (tile << p->row_shift),
                 tiles = THREADS / columns * run_length(s) >> p->row_shift,
                 tile_bytes = sums_bytes(s) << p->member_shift;
  return (finisher){row,
                    pinned(s->first_column + tile * tile_width(p, s) + i),
                    pinned(row < e->m && i < tile_width(p, s) ? s->end_column : 0),
                    pinned(p->sums_offset + row * p->sums_pitch + tile * tile_bytes + 4 * i),
                    pinned(tiles * tile_width(p, s)),
                    pinned(tiles * tile_bytes),
                    pinned_size(x->parts ? place_in_parts(p, blockIdx.y, row) : row * e->c.row),
                    pinned_size(row * e->residual.row),
                    {0}};
}

/* It does not widen them, which would wait for them. */
static __forceinline__ void load_residuals(plan p, const share *s, finisher *f, const outputs *x,
                                           unsigned column) {
  if (!x->residual || column >= f->end_column) return;
  const size_t stride = p->epilogue.residual.column, at = f->residual + column * stride;
  if (p->epilogue.c_type == CCU_GEMM_F32) {
    FOR_RUN (i, s)
      if (column + i < f->end_column)
        f->residuals[i] = ((const uint32_t *)x->residual + at)[i * stride];
    return;
  }
  FOR_RUN (i, s)
    if (column + i < f->end_column)
      f->residuals[i] = ((const uint16_t *)x->residual + at)[i * stride];
}

static __forceinline__ void add_members(plan p, const share *s, float *sums, unsigned at) {
  float4 kept[WARPS] = {};
  FOR_UNROLLED (unsigned shift = 0; shift <= CCU_FEW_ROWS_WARP_SHIFT; shift++) {
    if (shift > p->member_shift) break;
    FOR_UNROLLED (unsigned member = (1u << shift) / 2; member < 1u << shift; member++) {
      const void *from = shared + at + member * sums_bytes(s);
      if (run_length(s) == 1) kept[member].x = *(const float *)from;
      else kept[member] = *(const float4 *)from;
      if (run_length(s) > 1)
        FOR_RUN (i, s) sums[i] += (&kept[member].x)[i];
    }
  }
  if (run_length(s) > 1) return;
  FOR_UNROLLED (unsigned distance = WARPS / 2; distance; distance /= 2)
    FOR_UNROLLED (unsigned member = 0; member < distance; member++)
      kept[member].x += kept[member + distance].x;
  sums[0] = kept[0].x;
}

/* finish_element for a run, with each branch taken once. */
static __forceinline__ void finish_run(plan p, const share *s, const finisher *f, const outputs *x,
                                       unsigned column, float *sums, float *gated_sums) {
  const ccu_epilogue *e = &p->epilogue;
  const unsigned count = run_length(s) == 1 ? 1 : f->end_column - column;
  FOR_RUN (i, s) sums[i] *= e->scale, gated_sums[i] *= e->scale;
  if (__builtin_expect(x->bias != NULL, 0))
    FOR_RUN (i, s) {
      const addends added =
          load_addends(e, x->bias, NULL, (place){0, 0, column + min(i, count - 1)});
      sums[i] += added.bias, gated_sums[i] += added.gated_bias;
    }
  if (e->silu)
    FOR_RUN (i, s) sums[i] = silu(sums[i]);
  else if (__builtin_expect(e->gelu | e->relu, 0))
    FOR_RUN (i, s) sums[i] = activate(e, sums[i]);
  FOR_RUN (i, s) sums[i] *= e->gated ? gated_sums[i] : 1;
  const size_t at = f->out + column * e->c.column;
  if (e->c_type == CCU_GEMM_F32) {
    FOR_RUN (i, s)
      if (i < count)
        ((float *)x->c + at)[i * e->c.column] = sums[i] + __uint_as_float(f->residuals[i]);
    return;
  }
  FOR_RUN (i, s) {
    const uint32_t pair = pack_pair(s->type, sums[i] + unpack_pair(s->type, f->residuals[i], 0), 0);
    if (i < count) ((uint16_t *)x->c + at)[i * e->c.column] = (uint16_t)pair;
  }
}

/* Of long runs. */
static __forceinline__ void store_part(plan p, float4 *part, const float *sums,
                                       const float *gated_sums) {
  *part = make_float4(sums[0], sums[1], sums[2], sums[3]);
  if (p->epilogue.gated)
    part[ccu_count_long_runs(p->epilogue.n)] =
        make_float4(gated_sums[0], gated_sums[1], gated_sums[2], gated_sums[3]);
}

/* The block's part of one sum, slowly, for scales that are too large for unpack.h. */
static __forceinline__ float sum_exactly(plan p, const share *s, const uint8_t *b, unsigned row,
                                         unsigned column) {
  const unsigned first = s->first_step * step_depth(s),
                 end = min(first + s->steps * step_depth(s), p->b.rows);
  float sum = 0;
  FOR_ROLLED (unsigned k = first; k < end; k++) {
    const uint16_t *chunk =
        (const uint16_t *)(shared + place_of_chunk(p, s, row, (k - first) / CHUNK));
    const uint32_t *codes = (const uint32_t *)(b + ccu_codes_at(&p->b, k - k % CHUNK, column)),
                   scale = *(const uint32_t *)(b + ccu_scale_at(&p->b, k, column));
    sum += unpack_pair(s->type, chunk[k % CHUNK], 0) *
           restored(s->type, s->bits, codes, k % CHUNK, scale);
  }
  return sum;
}

/* The sums of a run that starts at b's `column`. */
static __forceinline__ void find_sums(plan p, const share *s, const finisher *f, const uint8_t *b,
                                      float *sums, unsigned at, unsigned column) {
  add_members(p, s, sums, at);
  if (sums_factor(s->type, s->bits) == 1) return;
  float all = 0;
  FOR_RUN (i, s) all += sums[i] *= sums_factor(s->type, s->bits);
  if (__builtin_expect(isfinite(all), 1)) return;
  FOR_ROLLED (unsigned i = 0; i < run_length(s); i++) {
    const float sum = sum_exactly(p, s, b, kept_here(f->row), kept_here(column + i));
    FOR_RUN (j, s) sums[j] = j == i ? sum : sums[j];
  }
}

/* The kept tiles, which start `skipped` columns into the block and end at c's column `end`. The
 * residuals of a thread's very first run have been loaded. */
static GPU_INLINE void finish_tiles(plan p, share any, finisher *f, const outputs *x,
                                    const uint8_t *b, unsigned skipped, unsigned end,
                                    bool has_long_runs) {
  any.has_long_runs = has_long_runs; /* now a constant */
  const share *s = &any;
  unsigned column = f->column + skipped, at = f->sums;
  FOR_ROLLED (; column < min(end, f->end_column); column += f->column_step, at += f->sums_step) {
    float sums[LONGEST_RUN] = {0}, gated_sums[LONGEST_RUN] = {0};
    if (column != f->column) load_residuals(p, s, f, x, column);
    find_sums(p, s, f, b, sums, at, column);
    if (p->epilogue.gated)
      find_sums(p, s, f, b, gated_sums, at + sums_bytes(s) / 2, p->epilogue.n + column);
    if (s->has_long_runs && x->parts)
      store_part(p, x->parts + f->out + column / LONGEST_RUN, sums, gated_sums);
    else finish_run(p, s, f, x, column, sums, gated_sums);
  }
}

#endif
