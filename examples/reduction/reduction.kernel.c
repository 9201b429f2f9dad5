/* Lane 0 gets the warp's sum. */
__device__ float warp_sum(float value) {
  for (int step = warpSize / 2; step; step /= 2)
    value += __shfl_down_sync(CCU_FULL_MASK, value, step);
  return value;
}

/* Each block leaves one sum, so a second launch of one block finishes the job. This spells out
 * what ccu_block_sum does, for blocks of whole warps. */
__global__ void block_sums(size_t n, const float *x, float *sums) {
  __shared__ float of_warps[32];
  float sum = 0;
  ccu_grid_stride (i, n) sum += x[i];
  sum = warp_sum(sum);
  if (ccu_lane() == 0) of_warps[threadIdx.x / warpSize] = sum;
  __syncthreads();

  if (threadIdx.x >= warpSize) return;
  sum = warp_sum(threadIdx.x < blockDim.x / warpSize ? of_warps[threadIdx.x] : 0);
  if (threadIdx.x == 0) sums[blockIdx.x] = sum;
}

/* Running sums within each block, and each block's total. */
__global__ void scan_blocks(size_t n, float *x, float *totals) {
  const size_t i = ccu_global_index();
  const float sum = ccu_block_inclusive_sum(i < n ? x[i] : 0);
  if (i < n) x[i] = sum;
  if (threadIdx.x == blockDim.x - 1) totals[blockIdx.x] = sum;
}

__global__ void add_earlier_blocks(size_t n, float *x, const float *running_totals) {
  const size_t i = ccu_global_index();
  if (i < n && blockIdx.x > 0) x[i] += running_totals[blockIdx.x - 1];
}
