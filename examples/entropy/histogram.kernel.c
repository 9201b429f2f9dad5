#include <ccuda/kernel.h>

/* Each block counts in shared memory, where atomics are cheap, and adds its totals once. Threads
 * read 16 bytes at a time; the last few bytes are left to the first threads. */
__global__ void histogram(size_t n, const unsigned char *bytes, unsigned long long *totals) {
  __shared__ unsigned counts[256];
  for (unsigned bin = threadIdx.x; bin < 256; bin += blockDim.x) counts[bin] = 0;
  __syncthreads();

  ccu_grid_stride (i, n / 16) {
    const uint4 chunk = ((const uint4 *)bytes)[i];
    const unsigned words[] = {chunk.x, chunk.y, chunk.z, chunk.w};
    for (int k = 0; k < 16; k++) atomicAdd(&counts[words[k / 4] >> k % 4 * 8 & 255], 1);
  }
  ccu_grid_stride (i, n % 16) atomicAdd(&counts[bytes[n - 1 - i]], 1);
  __syncthreads();

  for (unsigned bin = threadIdx.x; bin < 256; bin += blockDim.x)
    if (counts[bin]) atomicAdd(&totals[bin], counts[bin]);
}
