/* For the kernel: from the warps' sums to c. The sums of some rounds are kept in shared memory, by
 * row, round, warp and column. A thread then finishes a run of columns of one row, in every few
 * tiles. */
#ifndef CCU_OPS_FEW_ROWS_RESULTS_H
#define CCU_OPS_FEW_ROWS_RESULTS_H

#include "ops/few_rows/share.h"
#include "ops/gemm/epilogue.h"

enum { LONGEST_RUN = 4 };

#define FOR_RUN(i, s) FOR_UNROLLED (unsigned i = 0; i < run_length(s); i++)

typedef struct outputs {
  void *c;
  float *parts; /* by part, row and column of b; NULL with one part */
  const void *bias, *residual;
} outputs;

/* Short runs end sooner where there are few results, and long ones where there are many. */
static __forceinline__ unsigned run_length(const share *s) {
  return s->bands == 1 ? 1 : LONGEST_RUN;
}

static __forceinline__ unsigned tile_runs(const share *s) {
  return tile_strips(s) * CCU_STRIP / run_length(s);
}

/* Of a warp's sums for one row. */
static __forceinline__ unsigned sums_bytes(const share *s) {
  return 4 * tile_strips(s) * CCU_STRIP;
}

static __forceinline__ size_t place_in_parts(plan p, unsigned part, unsigned row) {
  return (size_t)(part * p->epilogue.m + row) * p->b.cols;
}

typedef struct finisher {
  unsigned column, end_column;     /* of c; the end is 0 if it has no results */
  unsigned sums;                   /* in shared memory */
  unsigned column_step, sums_step; /* from one of its tiles to the next */
  size_t out, residual;            /* where its row starts in c or the parts, and in the residual */
  uint32_t residuals[LONGEST_RUN]; /* of its next run, as they lie in memory */
} finisher;

static __forceinline__ finisher find_finisher(plan p, const share *s, const outputs *x) {
  const ccu_epilogue *e = &p->epilogue;
  const unsigned i = threadIdx.x % tile_runs(s) * run_length(s), line = threadIdx.x / tile_runs(s),
                 tile = line >> p->row_shift, row = line - (tile << p->row_shift),
                 tiles = THREADS / tile_runs(s) >> p->row_shift,
                 tile_bytes = sums_bytes(s) << p->member_shift;
  return (finisher){pinned(s->first_column + tile * tile_width(p, s) + i),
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

static __forceinline__ void store_part(const share *s, const finisher *f, float *parts,
                                       unsigned column, const float *sums) {
  FOR_RUN (i, s)
    if (column + i < f->end_column) (parts + f->out + column)[i] = sums[i];
}

/* The kept tiles, which start `skipped` columns into the block and end at c's column `end`. The
 * residuals of a thread's very first run have been loaded. */
static __forceinline__ void finish_tiles(plan p, const share *s, finisher *f, const outputs *x,
                                         unsigned skipped, unsigned end) {
  unsigned column = f->column + skipped, at = f->sums;
  FOR_ROLLED (; column < min(end, f->end_column); column += f->column_step, at += f->sums_step) {
    float sums[LONGEST_RUN] = {0}, gated_sums[LONGEST_RUN] = {0};
    if (column != f->column) load_residuals(p, s, f, x, column);
    add_members(p, s, sums, at);
    if (p->epilogue.gated) add_members(p, s, gated_sums, at + sums_bytes(s) / 2);
    if (!x->parts) finish_run(p, s, f, x, column, sums, gated_sums);
    else store_part(s, f, x->parts, column, sums);
    if (x->parts && p->epilogue.gated)
      store_part(s, f, x->parts + p->epilogue.n, column, gated_sums);
  }
}

#endif
