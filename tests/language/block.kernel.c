#include <ccuda/kernel.h>

/* Two arrays of one type and size, a shared pointer, and an array that a function owns. */
__shared__ int file_scope[1024];

static __device__ int *functions_own(void) {
  __shared__ int owned[1024];
  return owned;
}

__global__ void distinct_arrays(int *out) {
  __shared__ int first[1024], second[1024];
  __shared__ int *volatile chosen;
  extern __shared__ int dynamic[];
  const unsigned t = threadIdx.x, mirror = blockDim.x - 1 - t;
  const int id = (int)(blockIdx.x * blockDim.x + t);
  first[t] = id, second[t] = 10 * id, file_scope[t] = 100 * id, functions_own()[t] = 1000 * id,
  dynamic[t] = -id;
  if (t == 0) chosen = second;
  __syncthreads();
  out[id] = first[mirror] + chosen[mirror] + file_scope[mirror] + functions_own()[mirror] +
            dynamic[mirror];
}

__global__ void some_return_early(unsigned keep, int *out) {
  if (threadIdx.x % keep) return;
  const int count = __syncthreads_count(1);
  const unsigned lanes = __ballot_sync(CCU_FULL_MASK, 1);
  out[threadIdx.x] = 100 * count + __popc(lanes);
}

/* Another thread changes the value between two reads. */
__global__ void restrict_across_barriers(int *__restrict__ value, int *__restrict__ out) {
  const int before = *value;
  __syncthreads();
  if (threadIdx.x == 40) *value = before + 5;
  __syncthreads();
  out[threadIdx.x] = *value - before;
}

/* The reduction of older CUDA code, whose last warp relies on running in step. */
__global__ void in_step_reduction(const int *in, int *out) {
  __shared__ int sums[64];
  volatile int *v = sums;
  const unsigned t = threadIdx.x;
  sums[t] = in[t];
  __syncthreads();
  if (t >= 32) return;
  v[t] += v[t + 32], v[t] += v[t + 16], v[t] += v[t + 8], v[t] += v[t + 4], v[t] += v[t + 2],
      v[t] += v[t + 1];
  if (t == 0) *out = v[0];
}

__global__ void reverse_through_shared(size_t n, const float2 *in, float2 *out) {
  __shared__ float2 loaded[300], reversed[301];
  ccu_shared_clear(reversed, 301);
  ccu_shared_load(loaded, in, n);
  for (size_t i = ccu_thread_rank(); i < n; i += ccu_block_size()) reversed[n - 1 - i] = loaded[i];
  ccu_shared_store(out, reversed, n + 1);
}

__global__ void count_to(int n, unsigned *visits) {
  ccu_grid_stride (i, n) visits[i]++;
}

__global__ void lane_by_ptx(unsigned *out) {
  unsigned lane;
#ifdef __CCUDA_CPU__
  lane = ccu_lane();
#else
  asm("mov.u32 %0, %%laneid;" : "=r"(lane));
#endif
  asm volatile("" ::: "memory");
  out[threadIdx.x] = lane;
}
