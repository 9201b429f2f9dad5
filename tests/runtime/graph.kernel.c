#include <ccuda/kernel.h>

/* Any other order of two of these gives another result. */
__global__ void step(size_t n, unsigned salt, const unsigned *from, unsigned *to) {
  ccu_grid_stride (i, n) to[i] = 3 * to[i] + from[i] + salt;
}

__global__ void set(size_t n, unsigned value, unsigned *to) {
  ccu_grid_stride (i, n) to[i] = value;
}
