/* Both ccuda and nvcc compile this. */
#include "padded.h"

#ifdef __cplusplus
#define KERNEL extern "C" __global__
#else
#define KERNEL __global__
#endif

__constant__ float offsets[4];
__device__ unsigned launches;

KERNEL void scale(int n, float factor, const float *x, float *y) {
  const int i = (int)(blockIdx.x * blockDim.x + threadIdx.x);
  if (i == 0) launches++;
  if (i < n) y[i] = factor * x[i] + offsets[i % 4];
}

KERNEL void unpack(char first, padded value, double *sum) {
  *sum = first + value.small + value.large + value.last;
}
