#include <ccuda/kernel.h>

/* Each round, every thread takes the value of the one a block further on, and adds 1. */
__global__ void rotate(int rounds, unsigned *values) {
  const size_t i = ccu_global_index(), source = (i + blockDim.x) % ccu_global_size();
  for (int round = 0; round < rounds; round++) {
    const unsigned value = values[source] + 1;
    ccu_grid_sync();
    values[i] = value;
    ccu_grid_sync();
  }
}

__global__ void __launch_bounds__(192) reverse(float *values) {
  __shared__ float tile[192];
  tile[threadIdx.x] = values[threadIdx.x];
  __syncthreads();
  values[threadIdx.x] = tile[blockDim.x - 1 - threadIdx.x];
}

__global__ void answer(ccu_out_i32 total) { *total = 42; }
