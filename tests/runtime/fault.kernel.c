#include <ccuda/kernel.h>

__global__ void trap_in_one_thread(void) {
  __syncthreads();
  if (blockIdx.x == 3 && threadIdx.x == 5) __trap();
}
