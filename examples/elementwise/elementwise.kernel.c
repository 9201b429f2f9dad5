/* A thread for each element. The last block may have some to spare. */
__global__ void add(size_t n, const float *x, const float *y, float *sum) {
  const size_t i = (size_t)blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) sum[i] = x[i] + y[i];
}

/* A grid-stride loop is right for a grid of any size. */
__global__ void relu(size_t n, float *x) {
  ccu_grid_stride (i, n) x[i] = fmaxf(x[i], 0);
}

/* Each load and store moves 16 bytes. */
__global__ void scale_by_fours(size_t fours, float factor, float4 *x) {
  ccu_grid_stride (i, fours) {
    const float4 v = x[i];
    x[i] = make_float4(factor * v.x, factor * v.y, factor * v.z, factor * v.w);
  }
}

/* A span carries its length. `result` is one element, which starts at zero. */
__global__ void dot(ccu_span_const_f32 x, ccu_span_const_f32 y, ccu_out_f32 result) {
  float sum = 0;
  ccu_grid_stride (i, x.len) sum += x.data[i] * ccu_at(y, i);
  sum = ccu_block_sum(sum);
  if (threadIdx.x == 0) atomicAdd(result, sum);
}
