#include <ccuda/error_flag.h>

/* A flag reports the first problem and lets the launch go on. */
__global__ void take_roots(size_t n, float *x, ccu_error_flag *flag) {
  ccu_grid_stride (i, n) {
    const float root = sqrtf(x[i]);
    if (ccu_check_nan(flag, root)) x[i] = root;
    else printf("block %u, thread %u: %g has no root\n", blockIdx.x, threadIdx.x, x[i]);
  }
}

/* An assertion ends the launch, and the device with it. */
__global__ void insist_on_roots(size_t n, const float *x) {
  ccu_grid_stride (i, n) assert(x[i] >= 0);
}
