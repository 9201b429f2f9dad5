#include <ccuda/kernel.h>

__global__ void mark_tail(size_t n, size_t tail, unsigned char *bytes) {
  ccu_grid_stride (i, tail) bytes[n - 1 - i] = (unsigned char)(i + 1);
}

__global__ void count_iterations(size_t n, unsigned long long *total, unsigned long long *last) {
  unsigned long long mine = 0, highest = 0;
  ccu_grid_stride (i, n) mine++, highest = i;
  atomicAdd(total, mine);
  atomicMax(last, highest);
}
