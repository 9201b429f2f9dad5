#include <cuda_pipeline.h>

enum { TILE = 16 };

/* A tile of 16 threads for each row. One pass finds both the maximum and the sum, by rescaling the
 * sum whenever the maximum grows. */
__global__ void softmax_by_tiles(size_t rows, size_t cols, const float *x, float *y) {
  const ccu_tile tile = ccu_tiled_partition(ccu_this_block(), TILE);
  const size_t row = ccu_global_index() / TILE;
  if (row >= rows) return;
  x += row * cols, y += row * cols;

  float most = -FLT_MAX, sum = 0;
  for (size_t i = tile.rank; i < cols; i += TILE) {
    const float grown = fmaxf(most, x[i]);
    sum = sum * __expf(most - grown) + __expf(x[i] - grown);
    most = grown;
  }
  const float row_most = ccu_group_max(tile, most);
  const float row_sum = ccu_group_sum(tile, sum * __expf(most - row_most));
  for (size_t i = tile.rank; i < cols; i += TILE) y[i] = __expf(x[i] - row_most) / row_sum;
}

__device__ void start_copy(float *shared, const float *row, size_t cols) {
  for (size_t i = threadIdx.x; i < cols; i += blockDim.x)
    __pipeline_memcpy_async(&shared[i], &row[i], sizeof(float));
}

/* A block takes row after row, and the next one is on its way to shared memory meanwhile. Each
 * thread reads only what it copied itself, so the wait needs no barrier. */
__global__ void softmax_prefetching(size_t rows, size_t cols, const float *x, float *y) {
  extern __shared__ float two_rows[];
  if (blockIdx.x < rows) start_copy(two_rows, x + blockIdx.x * cols, cols);
  __pipeline_commit();

  for (size_t row = blockIdx.x, turn = 0; row < rows; row += gridDim.x, turn ^= 1) {
    const size_t next = row + gridDim.x;
    if (next < rows) start_copy(two_rows + (turn ^ 1) * cols, x + next * cols, cols);
    __pipeline_commit();
    __pipeline_wait_prior(1);

    const float *values = two_rows + turn * cols;
    float most = -FLT_MAX, sum = 0;
    for (size_t i = threadIdx.x; i < cols; i += blockDim.x) most = fmaxf(most, values[i]);
    most = ccu_block_max(most);
    for (size_t i = threadIdx.x; i < cols; i += blockDim.x) sum += __expf(values[i] - most);
    sum = ccu_block_sum(sum);
    for (size_t i = threadIdx.x; i < cols; i += blockDim.x)
      y[row * cols + i] = __expf(values[i] - most) / sum;
  }
}

/* The whole grid works on one long row, and its blocks wait for each other. `parts` gets each
 * block's maximum and sum. */
__global__ void softmax_by_grid(size_t n, const float *x, float *y, float2 *parts) {
  float most = -FLT_MAX, sum = 0;
  ccu_grid_stride (i, n) most = fmaxf(most, x[i]);
  most = ccu_block_max(most);
  ccu_grid_stride (i, n) sum += __expf(x[i] - most);
  sum = ccu_block_sum(sum);
  if (threadIdx.x == 0) parts[blockIdx.x] = make_float2(most, sum);
  ccu_grid_sync();

  sum = 0;
  for (unsigned b = 0; b < gridDim.x; b++) most = fmaxf(most, parts[b].x);
  for (unsigned b = 0; b < gridDim.x; b++) sum += parts[b].y * __expf(parts[b].x - most);
  ccu_grid_stride (i, n) y[i] = __expf(x[i] - most) / sum;
}
