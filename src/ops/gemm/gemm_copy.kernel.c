/* Copies between any strides and alignments, which give the product's kernels the layout that they
 * need. `rows` and `columns` are those of the result. The last one applies an epilogue on its way.
 */
#include "ops/gemm/common.h"

enum { PIECE = CCU_GEMM_PIECE, SIDE = CCU_GEMM_TRANSPOSE_SIDE, THREADS = CCU_GEMM_COPY_THREADS };
_Static_assert(THREADS % SIDE == 0 && SIDE % (THREADS / SIDE) == 0, "threads cover whole rows");

/* A block takes a run of elements of one row. */
__global__ void ccu_ops_gemm_copy(uint16_t *__restrict__ to, size_t to_stride,
                                  const uint16_t *__restrict__ from, size_t from_stride,
                                  unsigned rows, unsigned columns) {
  const unsigned first = blockIdx.x * blockDim.x * PIECE + threadIdx.x;
  for (size_t row = blockIdx.y; row < rows; row += gridDim.y) {
    uint16_t held[PIECE];
    for (unsigned i = 0; i < PIECE; i++)
      held[i] =
          first + i * blockDim.x < columns ? from[row * from_stride + first + i * blockDim.x] : 0;
    for (unsigned i = 0; i < PIECE; i++)
      if (first + i * blockDim.x < columns) to[row * to_stride + first + i * blockDim.x] = held[i];
  }
}

/* A block takes a square, through shared memory, whose rows are padded to lie in different banks.
 */
__global__ void ccu_ops_gemm_transpose(uint16_t *__restrict__ to, size_t to_stride,
                                       const uint16_t *__restrict__ from, size_t from_stride,
                                       unsigned rows, unsigned columns) {
  __shared__ uint16_t square[SIDE][SIDE + 2];
  const unsigned across = (columns + SIDE - 1) / SIDE, x = threadIdx.x % SIDE;
  const unsigned top = blockIdx.x / across * SIDE, left = blockIdx.x % across * SIDE;
  for (unsigned first = 0; first < SIDE; first += THREADS / SIDE) {
    const unsigned y = first + threadIdx.x / SIDE;
    square[y][x] =
        left + y < columns && top + x < rows ? from[(left + y) * from_stride + top + x] : 0;
  }
  __syncthreads();
  for (unsigned y = threadIdx.x / SIDE; y < SIDE; y += THREADS / SIDE)
    if (top + y < rows && left + x < columns) to[(top + y) * to_stride + left + x] = square[x][y];
}

/* Threads go along c's lines. */
__global__ void ccu_ops_gemm_finish(void *c, const float *sums, const void *bias,
                                    const void *residual, size_t count,
                                    const ccu_gemm_strides strides, const ccu_epilogue e) {
  const bool by_rows = strides.column == 1;
  const unsigned length = by_rows ? e.n : e.m, lines = by_rows ? e.m : e.n;
  ccu_grid_stride (i, count) {
    const unsigned along = (unsigned)(i % length), line = (unsigned)(i / length % lines);
    const place at = {i / length / lines, by_rows ? line : along, by_rows ? along : line};
    const float *sum = sums + ccu_gemm_offset(strides, at.index, at.row, at.column);
    finish_element(&e, c, at, *sum, e.gated ? sum[e.n * strides.column] : 0,
                   load_addends(&e, bias, residual, at));
  }
}
