#include <ccuda/kernel.h>

__device__ float offset;

__global__ void scale(size_t n, float factor, float *x) {
  ccu_grid_stride (i, n) x[i] *= factor;
}

__global__ void shift(float *x) {
  const float other = x[blockIdx.x ^ 1];
  ccu_grid_sync();
  x[blockIdx.x] = other + offset;
}
