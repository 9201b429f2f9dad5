/* The epilogue of a tile whose sums lie in shared memory. It takes any c. Each thread keeps to one
 * run of four columns, and finishes that in four rows at once. */
#ifndef CCU_OPS_GEMM_TILE_EPILOGUE_H
#define CCU_OPS_GEMM_TILE_EPILOGUE_H

#include "ops/gemm/common.h"

enum { RUN = 4, ROWS_AT_ONCE = 4, AT_ONCE = RUN * ROWS_AT_ONCE, MAX_TERMS = 128 };

/* A sum in column i of the tile becomes scale[i] sum + bias[i]. */
typedef struct column_terms {
  alignas(16) float scale[MAX_TERMS], bias[MAX_TERMS];
} column_terms;

/* The block's first threads do this while they wait for a and b. */
static GPU_INLINE void load_column_terms(column_terms *terms, const ccu_gemm_problem *p,
                                         const void *bias, const float *b_scales,
                                         unsigned first_column, unsigned tile_n) {
  const ccu_epilogue *e = &p->epilogue;
  if (threadIdx.x >= tile_n) return;
  const size_t column = within_b(e, column_of_b(e, first_column, tile_n, threadIdx.x));
  const bool has_scale = b_scales && ccu_gemm_scales_each_line(p->b_scales);
  terms->scale[threadIdx.x] = e->scale * (has_scale ? b_scales[column * p->b_scales.per_group] : 1);
  terms->bias[threadIdx.x] = bias ? load_element(bias, e->bias_type, column * e->bias_stride) : 0;
}

static __forceinline__ unsigned pitch_of_sums(unsigned tile_n) {
  return tile_n + CCU_GEMM_SUMS_PADDING;
}

/* Rows of a tile, all of which are in c. Their sums are those in `first` plus, where k was split,
 * those in `more_count` further copies, which start at `more` and lie `apart` floats apart. */
typedef struct tile_sums {
  corner corner;
  unsigned rows, tile_n;
  const float *first, *more;
  unsigned more_count, apart;
} tile_sums;

/* What a thread has in hand: a run in each of the rows y, y + down, ... of the tile. */
typedef struct runs {
  unsigned x, y, down;
} runs;

static __forceinline__ void add_run(float *to, const float *from) {
  const float4 run = *(const float4 *)from;
  to[0] += run.x, to[1] += run.y, to[2] += run.z, to[3] += run.w;
}

static GPU_INLINE void add_runs(float *to, const tile_sums *tile, const float *from, runs at) {
  FOR_UNROLLED (unsigned r = 0; r < ROWS_AT_ONCE; r++)
    if (at.y + r * at.down < tile->rows)
      add_run(to + RUN * r, from + (at.y + r * at.down) * pitch_of_sums(tile->tile_n) + at.x);
}

static GPU_INLINE void read_biased(float *x, const tile_sums *tile, const column_terms *terms,
                                   runs at) {
  FOR_UNROLLED (unsigned i = 0; i < AT_ONCE; i++) x[i] = -0.f; /* adding to it costs nothing */
  add_runs(x, tile, tile->first, at);
  FOR_ROLLED (unsigned i = 0; i < tile->more_count; i++)
    add_runs(x, tile, tile->more + i * tile->apart, at);
  __builtin_assume(at.x % RUN == 0);
  FOR_UNROLLED (unsigned i = 0; i < AT_ONCE; i++)
    x[i] = x[i] * terms->scale[at.x + i % RUN] + terms->bias[at.x + i % RUN];
}

static __forceinline__ size_t offset_of_run(const tile_sums *tile, ccu_gemm_strides strides,
                                            runs at, unsigned r) {
  return ccu_gemm_offset(strides, tile->corner.index, tile->corner.row + at.y,
                         tile->corner.column + at.x) +
         r * (at.down * strides.row);
}

/* Runs that are aligned and whole move in one access each. */
static GPU_INLINE void load_whole_runs(float *x, const ccu_epilogue *e, const void *residual,
                                       const tile_sums *tile, runs at) {
  uint4 bits[ROWS_AT_ONCE] = {};
  FOR_UNROLLED (unsigned r = 0; r < ROWS_AT_ONCE; r++) {
    const size_t run = offset_of_run(tile, e->residual, at, r) / RUN;
    if (at.y + r * at.down >= tile->rows) continue;
    if (e->c_type == CCU_GEMM_F32) {
      bits[r] = ((const uint4 *)residual)[run];
    } else {
      const uint2 pairs = ((const uint2 *)residual)[run];
      bits[r].x = pairs.x, bits[r].y = pairs.y;
    }
  }
  FOR_UNROLLED (unsigned r = 0; r < ROWS_AT_ONCE; r++) {
    float4 run = CCU_BITS_AS(float4, bits[r]);
    if (e->c_type != CCU_GEMM_F32) {
      const float2 low = widen_pair(bits[r].x, e->c_type == CCU_GEMM_F16),
                   high = widen_pair(bits[r].y, e->c_type == CCU_GEMM_F16);
      run = make_float4(low.x, low.y, high.x, high.y);
    }
    x[RUN * r] = run.x, x[RUN * r + 1] = run.y, x[RUN * r + 2] = run.z, x[RUN * r + 3] = run.w;
  }
}

static GPU_INLINE void store_whole_runs(void *c, const ccu_epilogue *e, const float *x,
                                        const tile_sums *tile, runs at, ccu_gemm_type type) {
  FOR_UNROLLED (unsigned r = 0; r < ROWS_AT_ONCE; r++, x += RUN) {
    const size_t run = offset_of_run(tile, e->c, at, r) / RUN;
    if (at.y + r * at.down >= tile->rows) continue;
    if (type == CCU_GEMM_F32) ((float4 *)c)[run] = make_float4(x[0], x[1], x[2], x[3]);
    else
      ((uint2 *)c)[run] = make_uint2(narrow_pair(x[0], x[1], type == CCU_GEMM_F16),
                                     narrow_pair(x[2], x[3], type == CCU_GEMM_F16));
  }
}

/* The others go element by element, with the residual. */
static GPU_INLINE void store_elements(void *c, const ccu_epilogue *e, const void *residual,
                                      float *x, const tile_sums *tile, runs at) {
  const unsigned count = e->n - tile->corner.column - at.x;
  FOR_ROLLED (unsigned r = 0; r < ROWS_AT_ONCE && at.y + r * at.down < tile->rows; r++) {
    const size_t from = offset_of_run(tile, e->residual, at, r),
                 to = offset_of_run(tile, e->c, at, r);
    if (residual)
      FOR_UNROLLED (unsigned i = 0; i < RUN; i++)
        if (i < count) x[i] += load_element(residual, e->c_type, from + i * e->residual.column);
    FOR_UNROLLED (unsigned i = 0; i < RUN; i++)
      if (i < count) store_element(c, e->c_type, to + i * e->c.column, x[i]);
    /* Registers cannot be indexed, so the others move up. */
    FOR_UNROLLED (unsigned i = RUN; i < AT_ONCE; i++) x[i - RUN] = x[i];
  }
}

/* All of the block's threads call it. */
static GPU_INLINE void finish_tile(void *c, const ccu_gemm_problem *p, const void *residual,
                                   const tile_sums *tile, const column_terms *terms) {
  const ccu_epilogue *e = &p->epilogue;
  const unsigned columns = tile->tile_n >> e->gated, across = columns / RUN;
  runs at = {threadIdx.x % across * RUN, threadIdx.x / across, blockDim.x / across};
  if (at.y >= at.down || tile->corner.column + at.x >= e->n) return;
  const bool is_whole = p->has_aligned_rows && tile->corner.column + at.x + RUN <= e->n;
  FOR_ROLLED (; at.y < tile->rows; at.y += ROWS_AT_ONCE * at.down) {
    float x[AT_ONCE], more[AT_ONCE];
    read_biased(x, tile, terms, at);
    activate_all(e, x, AT_ONCE);
    if (e->gated) {
      read_biased(more, tile, terms, (runs){at.x + columns, at.y, at.down});
      FOR_UNROLLED (unsigned i = 0; i < AT_ONCE; i++) x[i] *= more[i];
    }
    if (is_whole && residual) {
      load_whole_runs(more, e, residual, tile, at);
      FOR_UNROLLED (unsigned i = 0; i < AT_ONCE; i++) x[i] += more[i];
    }
    if (!is_whole) store_elements(c, e, residual, x, tile, at);
    else if (e->c_type == CCU_GEMM_BF16) store_whole_runs(c, e, x, tile, at, CCU_GEMM_BF16);
    else if (e->c_type == CCU_GEMM_F16) store_whole_runs(c, e, x, tile, at, CCU_GEMM_F16);
    else store_whole_runs(c, e, x, tile, at, CCU_GEMM_F32);
  }
}

#endif
