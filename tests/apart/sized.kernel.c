#include "sized.h"

static __device__ place here(void) {
  return (place){threadIdx.x, blockIdx.x, gridDim.x,
                 (blockIdx.y * gridDim.x + blockIdx.x) * blockDim.x + threadIdx.x};
}

#define DEFINE_KERNEL(name, ...) \
  __global__ void name(const uint32_t *x, uint32_t *y) { name##_body(x, y, here()); }
EACH_BODY(DEFINE_KERNEL)

__global__ void count_blocks(uint32_t *count) { atomicAdd(count, blockIdx.x % 5); }

/* This gets a form for few blocks, which is a copy of its apart form. */
__global__ void running_sums(const uint32_t *x, uint32_t *y, int n) {
  for (int i = 0; i < n; i++) *y += x[i];
}
