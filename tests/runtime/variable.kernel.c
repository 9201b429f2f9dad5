#include <ccuda/kernel.h>

__constant__ float coefficients[3] = {1, 0, 0};
__constant__ const int primes[] = {2, 3, 5, 7};
__constant__ const float *indirect_table;
__device__ unsigned launches = 10;

__global__ void polynomial(float *x) {
  static unsigned hidden = 100;
  const float v = x[threadIdx.x];
  x[threadIdx.x] = coefficients[0] + v * (coefficients[1] + v * coefficients[2]);
  if (threadIdx.x == 0) launches += ++hidden;
}

__global__ void look_up(float *out) {
  out[threadIdx.x] = (float)primes[threadIdx.x] * indirect_table[threadIdx.x];
}
