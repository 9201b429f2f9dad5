#include <ccuda/kernel.h>

#include "launch_types.h"

__global__ void nothing(void) {}

__global__ void scalars(bool b, signed char c, unsigned short s, int i, long long l, float f,
                        double d, enum mode mode, double *out) {
  const double all[] = {b, c, s, i, (double)l, f, d, mode};
  for (int k = 0; k < 8; k++) out[k] = all[k];
}

__global__ void structs(char before, padded changed, __grid_constant__ const padded fixed,
                        padded *out) {
  changed.tag += before;
  out[0] = changed;
  memcpy(&out[1], &fixed, sizeof fixed);
}

__global__ void is_null(const void *pointer, int *out) { *out = pointer == NULL; }

__global__ void sum_indirect(indirect list, int *out) {
  for (int i = 0; i < list.count; i++) *out += list.values[i];
}

__global__ void fill_second(const remembering both) { both.lists[1].values[0] = both.count; }

__global__ void scale(float4 *x, float (*rows)[4]) {
  const float4 v = x[threadIdx.x];
  rows[threadIdx.x][3] = v.x + v.y + v.z + v.w;
}

__global__ void positions(unsigned *out) {
  const unsigned block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
  const unsigned thread = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  const unsigned index = block * ccu_block_size() + thread;
  out[index] += thread == ccu_thread_rank() && thread % warpSize == ccu_lane() ? index + 1 : 0;
}

enum { BOUND = 64 };
__global__ void __launch_bounds__(2 * BOUND, 2) bounded(void) {}

__global__ void fill_shared(unsigned bytes, unsigned *out) {
  __shared__ unsigned char fixed[1024];
  extern __shared__ unsigned char dynamic[];
  for (unsigned i = threadIdx.x; i < bytes; i += blockDim.x) dynamic[i] = 1, fixed[i % 1024] = 2;
  __syncthreads();
  if (threadIdx.x == 0) *out = dynamic[0] + dynamic[bytes - 1] + fixed[0] + fixed[1023];
}

__global__ void architecture(int *out) { *out = __CUDA_ARCH__; }
