/* The matrix product from sm_80 on, for a row-major a and, if b is row-major, rows of whole pieces.
 * A block makes a tile of 128 x 128, and each
 * of its four warps a quarter, with mma.sync.
 *
 * cp.async fills a ring of stages, each with a step of 64 along k, as four swizzled squares: two of
 * a and two of b. A warp needs one of each, and takes them in slices of 16 along k. While it
 * multiplies one slice, it reads the next into other registers and starts copies for the step after
 * the next. The last step of k, which may be short, is taken first, so the main loop has no branch.
 * At the end the sums go where the ring was, for tile_epilogue.h. */
#include "ops/gemm/tile_epilogue.h"

#include <ccuda/kernel/cp_async.h>
#include <ccuda/kernel/ldmatrix.h>
#include <ccuda/kernel/mma.h>

enum {
  TILE = CCU_GEMM_TILE_M,
  PIECE = CCU_GEMM_PIECE,
  PIECE_BYTES = PIECE * sizeof(uint16_t),
  THREADS = CCU_PORTABLE_GEMM_THREADS,
  SLICE = 16,
  SLICES = SPAN / SLICE,
  SQUARES = 4,
  STAGES = 3,
  STAGE_BYTES = SQUARES * SQUARE_BYTES,
  ROWS_IN_PASS = THREADS * PIECE / SPAN, /* that the block's threads copy together */
};
_Static_assert((int)TILE == (int)CCU_PORTABLE_GEMM_TILE_N && TILE == 2 * SPAN,
               "a quarter is a square");
_Static_assert(STAGES == 3, "start_ring fills all but one");
_Static_assert(THREADS == 4 * warpSize, "each warp makes a quarter of the tile");

typedef struct shared_memory {
  union {
    uint8_t ring[STAGES * STAGE_BYTES];
    float sums[TILE][TILE + CCU_GEMM_SUMS_PADDING];
  };
  column_terms terms;
} shared_memory;
_Static_assert(sizeof(shared_memory) <= CCU_PORTABLE_GEMM_SHARED_BYTES, "the launch gives enough");

extern __shared__ __align__(1024) shared_memory shared[];

/* How the operands are stored. Each case gets a loop of its own, where these are constants. */
typedef struct form {
  bool is_f16, b_transposed;
} form;

/* Where this thread's pieces of one square come from. */
typedef struct source {
  const uint16_t *next; /* the first of them in the next whole step */
  int rows;             /* of the square from that piece on, as far as the matrix has them */
} source;

typedef struct loader {
  const ccu_gemm_problem *problem;
  source sources[SQUARES];
  int steps_left; /* whole ones */
  unsigned stage_offset;
} loader;

static GPU_INLINE unsigned offset_in_square(unsigned row, unsigned column) {
  return ccu_swizzled(row * ROW_BYTES + column * sizeof(uint16_t), CCU_SWIZZLE_128);
}

static GPU_INLINE unsigned first_row(void) { return threadIdx.x * PIECE / SPAN; }
static GPU_INLINE unsigned first_column(void) { return threadIdx.x * PIECE % SPAN; }

static GPU_INLINE loader make_loader(const ccu_gemm_problem *p, const uint16_t *a,
                                     const uint16_t *b, corner tile) {
  const ccu_epilogue *e = &p->epilogue;
  loader loader = {p, .steps_left = ((int)p->k - 1) / SPAN};
  a += tile.index * p->a.batch_stride + first_row() * p->a.stride + first_column();
  b += tile.index * p->b.batch_stride + first_row() * p->b.stride + first_column();
  FOR_UNROLLED (unsigned i = 0; i < 2; i++) {
    const unsigned row = tile.row + i * SPAN, column = column_of_b(e, tile.column, TILE, i * SPAN);
    const int columns = (int)((e->n << e->gated) - column);
    loader.sources[i] = (source){a + row * p->a.stride, (int)(e->m - row - first_row())};
    loader.sources[2 + i] = p->b.transposed
                                ? (source){b + column * p->b.stride, columns - (int)first_row()}
                                : (source){b + column, columns > (int)first_column() ? SPAN : 0};
  }
  return loader;
}

static GPU_INLINE size_t stride_of(const loader *loader, unsigned square) {
  return square < 2 ? loader->problem->a.stride : loader->problem->b.stride;
}

/* Starts this thread's copies of `bytes` from each of its `rows`. The rest of the square is zero.
 */
static GPU_INLINE void copy_square(const loader *loader, unsigned square, const uint16_t *from,
                                   int rows, unsigned bytes) {
  const uint32_t to = ccu_shared_address(shared->ring) + loader->stage_offset +
                      square * SQUARE_BYTES + offset_in_square(first_row(), first_column());
  FOR_UNROLLED (int row = 0; row < SPAN; row += ROWS_IN_PASS)
    ccu_cp_async_cg_16(to + row * ROW_BYTES, from + row * stride_of(loader, square),
                       row < rows ? bytes : 0);
}

/* Of the next whole step. */
static GPU_INLINE void load_square(loader *loader, unsigned square, bool b_transposed) {
  source *from = &loader->sources[square];
  copy_square(loader, square, from->next, loader->steps_left > 0 ? from->rows : 0, PIECE_BYTES);
  from->next += square < 2 || b_transposed ? SPAN : SPAN * stride_of(loader, square);
}

static GPU_INLINE unsigned next_stage(unsigned offset) {
  return offset == (STAGES - 1) * STAGE_BYTES ? 0 : offset + STAGE_BYTES;
}

static GPU_INLINE void end_step(loader *loader) {
  ccu_cp_async_commit();
  loader->stage_offset = next_stage(loader->stage_offset);
}

/* With the last step of k, and the first whole one. */
static GPU_INLINE void start_ring(loader *loader) {
  const ccu_gemm_problem *p = loader->problem;
  const unsigned first = loader->steps_left * SPAN;
  const int left = (int)(p->k - first);
  FOR_UNROLLED (unsigned i = 0; i < SQUARES; i++) {
    const source *from = &loader->sources[i];
    const bool is_k_major = i < 2 || p->b.transposed;
    copy_square(loader, i, from->next + (is_k_major ? first : first * p->b.stride),
                is_k_major ? from->rows : min(from->rows, left - (int)first_row()),
                is_k_major ? sizeof(uint16_t) * max(0, min(left - (int)first_column(), (int)PIECE))
                           : PIECE_BYTES);
  }
  end_step(loader);
  FOR_UNROLLED (unsigned i = 0; i < SQUARES; i++) load_square(loader, i, p->b.transposed);
  end_step(loader);
  loader->steps_left--;
}

/* A warp's slice of a and of b, each as four matrices of 16 x 16. */
typedef struct slice {
  uint32_t a[SLICES][4], b[SLICES][4];
} slice;

static GPU_INLINE void read_slice(slice *to, unsigned stage_offset, unsigned k, bool b_transposed) {
  const unsigned lane = ccu_lane(), warp = threadIdx.x / warpSize;
  const uint32_t stage = ccu_shared_address(shared->ring) + stage_offset,
                 a = stage + warp / 2 * SQUARE_BYTES, b = stage + (2 + warp % 2) * SQUARE_BYTES;
  FOR_UNROLLED (unsigned i = 0; i < SPAN; i += SLICE) {
    ccu_ldmatrix_x4(to->a[i / SLICE],
                    a + offset_in_square(lane % 16, k + lane / 16 * 8) + i * ROW_BYTES);
    if (b_transposed)
      ccu_ldmatrix_x4(to->b[i / SLICE],
                      b + offset_in_square(lane / 16 * 8 + lane % 8, k + lane / 8 % 2 * 8) +
                          i * ROW_BYTES);
    else
      ccu_ldmatrix_x4_trans(to->b[i / SLICE],
                            b + offset_in_square(lane % 16, i + lane / 16 * 8) + k * ROW_BYTES);
  }
}

static GPU_INLINE ccu_mma_c16x8_f32 multiply(const uint32_t *a, const uint32_t *b,
                                             ccu_mma_c16x8_f32 c, bool is_f16) {
  if (is_f16)
    return ccu_mma((ccu_mma_a16x16_f16){.reg = {a[0], a[1], a[2], a[3]}},
                   (ccu_mma_b16x8_f16){.reg = {b[0], b[1]}}, c);
  return ccu_mma((ccu_mma_a16x16_bf16){.reg = {a[0], a[1], a[2], a[3]}},
                 (ccu_mma_b16x8_bf16){.reg = {b[0], b[1]}}, c);
}

typedef ccu_mma_c16x8_f32 sums[SPAN / 16][SPAN / 8];

/* Back and forth, so that each product shares an operand with the last. */
static GPU_INLINE void multiply_slice(sums sums, const slice *from, bool is_f16) {
  FOR_UNROLLED (unsigned i = 0; i < SPAN / 16; i++)
    FOR_UNROLLED (unsigned turn = 0; turn < SPAN / 8; turn++) {
      const unsigned j = i % 2 ? SPAN / 8 - 1 - turn : turn;
      sums[i][j] = multiply(from->a[i], &from->b[j / 2][j % 2 * 2], sums[i][j], is_f16);
    }
}

/* The ring holds two steps, of which the first has come. */
static GPU_INLINE void sum_steps(sums sums, loader *loader, form form) {
  slice slices[2];
  unsigned stage_offset = 0;
  read_slice(&slices[0], 0, 0, form.b_transposed);
  FOR_ROLLED (; loader->steps_left > -(STAGES - 1); loader->steps_left--) {
    FOR_UNROLLED (unsigned s = 0; s < SLICES; s++) {
      if (s == SLICES - 1) {
        end_step(loader);
        ccu_cp_async_wait(STAGES - 2);
        __syncthreads();
        stage_offset = next_stage(stage_offset);
      } else {
        if (s == 0) load_square(loader, 0, form.b_transposed);
        load_square(loader, s + 1, form.b_transposed);
      }
      read_slice(&slices[(s + 1) % 2], stage_offset, (s + 1) % SLICES * SLICE, form.b_transposed);
      multiply_slice(sums, &slices[s % 2], form.is_f16);
    }
  }
}

static GPU_INLINE void put_sums(sums sums) {
  const unsigned warp = threadIdx.x / warpSize;
  const unsigned top = warp / 2 * SPAN + ccu_lane() / 4,
                 left = warp % 2 * SPAN + ccu_lane() % 4 * 2;
  FOR_UNROLLED (unsigned i = 0; i < SPAN / 8; i++)
    FOR_UNROLLED (unsigned j = 0; j < SPAN / 8; j++) {
      const float *pair = &sums[i / 2][j].x[i % 2 * 2];
      *(float2 *)&shared->sums[top + 8 * i][left + 8 * j] = make_float2(pair[0], pair[1]);
    }
}

__global__ void __launch_bounds__(THREADS, 2)
    ccu_ops_gemm_portable(void *c, const void *a, const void *b, const void *bias,
                          const void *residual, const __grid_constant__ ccu_gemm_problem p) {
  const ccu_epilogue *e = &p.epilogue;
  const unsigned columns = TILE >> e->gated;
  corner tile = place_tile(blockIdx.x, (e->n + columns - 1) / columns, (e->m + TILE - 1) / TILE);
  tile.row *= TILE, tile.column *= columns;
  loader loader = make_loader(&p, a, b, tile);
  start_ring(&loader);
  load_column_terms(&shared->terms, &p, bias, NULL, tile.column, TILE);
  ccu_cp_async_wait(STAGES - 2);
  __syncthreads();

  sums sums = {};
  const bool is_f16 = p.type == CCU_WGMMA_F16;
  if (is_f16 && p.b.transposed) sum_steps(sums, &loader, (form){true, true});
  else if (is_f16) sum_steps(sums, &loader, (form){true, false});
  else if (p.b.transposed) sum_steps(sums, &loader, (form){false, true});
  else sum_steps(sums, &loader, (form){false, false});

  ccu_cp_async_wait_all();
  __syncthreads();
  put_sums(sums);
  __syncthreads();
  finish_tile(
      c, &p, residual,
      &(tile_sums){tile, min((unsigned)TILE, e->m - tile.row), TILE, .first = shared->sums[0]},
      &shared->terms);
}
