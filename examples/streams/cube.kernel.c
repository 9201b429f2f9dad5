__global__ void cube(size_t n, float *x) {
  ccu_grid_stride (i, n) x[i] *= x[i] * x[i];
}
