/* The first program's kernel, with ccu_grid_stride written out for nvcc. */
__global__ void saxpy(size_t n, float a, const float *x, float *y) {
  for (size_t i = (size_t)blockIdx.x * blockDim.x + threadIdx.x; i < n;
       i += (size_t)gridDim.x * blockDim.x)
    y[i] = a * x[i] + y[i];
}
