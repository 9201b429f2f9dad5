#include <ccuda/kernel.h>

__global__ void saxpy(size_t n, float a, const float *x, float *y) {
  ccu_grid_stride (i, n) y[i] = a * x[i] + y[i];
}
