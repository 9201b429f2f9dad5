#include "tile.h"

/* c = a b, where c is m x n and a is m x k. A thread computes one element. */
__global__ void multiply(int m, int n, int k, const float *a, const float *b, float *c) {
  const int row = blockIdx.y * TILE + threadIdx.y, column = blockIdx.x * TILE + threadIdx.x;
  if (row >= m || column >= n) return;
  float sum = 0;
  for (int i = 0; i < k; i++) sum += a[row * k + i] * b[i * n + column];
  c[row * n + column] = sum;
}

/* The same, where a block loads each element once for all of its threads. */
__global__ void multiply_tiled(int m, int n, int k, const float *a, const float *b, float *c) {
  __shared__ float a_tile[TILE][TILE], b_tile[TILE][TILE];
  const int x = threadIdx.x, y = threadIdx.y;
  const int row = blockIdx.y * TILE + y, column = blockIdx.x * TILE + x;
  float sum = 0;
  for (int first = 0; first < k; first += TILE) {
    a_tile[y][x] = row < m && first + x < k ? a[row * k + first + x] : 0;
    b_tile[y][x] = column < n && first + y < k ? b[(first + y) * n + column] : 0;
    __syncthreads();
    for (int i = 0; i < TILE; i++) sum += a_tile[y][i] * b_tile[i][x];
    __syncthreads();
  }
  if (row < m && column < n) c[row * n + column] = sum;
}

/* `from` is m x n. Turning each tile in shared memory lets neighbours both read and write
 * neighbouring addresses. The spare column spreads a tile's column over the banks. */
__global__ void transpose(int m, int n, const float *from, float *to) {
  __shared__ float tile[TILE][TILE + 1];
  const int x = threadIdx.x, y = threadIdx.y, top = blockIdx.y * TILE, left = blockIdx.x * TILE;
  if (top + y < m && left + x < n) tile[y][x] = from[(top + y) * n + left + x];
  __syncthreads();
  if (left + y < n && top + x < m) to[(left + y) * m + top + x] = tile[x][y];
}
