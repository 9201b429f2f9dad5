#include <ccuda/kernel.h>

__global__ void scale(size_t n, float factor, float *x) {
  ccu_grid_stride (i, n) x[i] *= factor;
}
