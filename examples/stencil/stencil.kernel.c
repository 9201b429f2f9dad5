/* Each thread averages the 2 * radius + 1 elements around its own, with zeros beyond the ends. The
 * block first loads all that it needs into a tile. */
__device__ void average(size_t n, int radius, const float *x, float *y, float *tile) {
  const long long first = (long long)blockIdx.x * blockDim.x - radius;
  for (unsigned i = threadIdx.x; i < blockDim.x + 2 * radius; i += blockDim.x)
    tile[i] = ccu_read_or(x, first + i, n, 0);
  __syncthreads();

  float sum = 0;
  for (int i = 0; i <= 2 * radius; i++) sum += tile[threadIdx.x + i];
  if (ccu_global_index() < n) y[ccu_global_index()] = sum / (2 * radius + 1);
}

/* Static shared memory has its size in the source. */
__global__ void __launch_bounds__(256) average_of_five(size_t n, const float *x, float *y) {
  __shared__ float tile[256 + 4];
  average(n, 2, x, y, tile);
}

/* Dynamic shared memory gets its size from the launch. */
__global__ void average_of_any(size_t n, int radius, const float *x, float *y) {
  extern __shared__ float dynamic_tile[];
  average(n, radius, x, y, dynamic_tile);
}
