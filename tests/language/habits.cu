/* What CUDA code does as a matter of course, though C does not promise that it works. */
#include <cuda_fp16.h>
#include <cuda_pipeline.h>
#include <math_constants.h>

/* Only the leader sets `first`. */
__device__ int aggregated_increment(int *counter) {
  const unsigned mask = __activemask(), lane = threadIdx.x % warpSize;
  const unsigned leader = __ffs(mask) - 1;
  int first;
  if (lane == leader) first = atomicAdd(counter, __popc(mask));
  return __shfl_sync(mask, first, leader) + __popc(mask & ((1u << lane) - 1));
}

/* Multiples of 3 fill `out` from the front, and the others from the back. */
__global__ void partition(int *counts, int *out) {
  if (threadIdx.x % 3 == 0) out[aggregated_increment(counts)] = threadIdx.x;
  else out[blockDim.x - 1 - aggregated_increment(counts + 1)] = threadIdx.x;
}

__global__ void shift_by_rank(unsigned long long *out) {
  const unsigned n = threadIdx.x;
  out += 4 * n;
  out[0] = (1u << n) - 1;
  out[1] = 0xffffffffu >> n;
  out[2] = -1024 >> n;
  out[3] = 1ull << n;
}

__global__ void cast_floats(const float *in, long long *out) {
  const float x = in[threadIdx.x];
  out += 5 * threadIdx.x;
  out[0] = (unsigned char)x;
  out[1] = (short)x;
  out[2] = (unsigned char)__float2half(x);
  out[3] = (long long)x;
  out[4] = (int)(x * 0.5 + 0.1);
}

__global__ void divide(const int *a, const int *b, int *out) {
  const unsigned i = threadIdx.x;
  out[3 * i] = a[i] / b[i];
  out[3 * i + 1] = a[i] % b[i];
  out[3 * i + 2] = (unsigned)a[i] / (unsigned)b[i];
}

__global__ void floor(float *x) { *x = floorf(*x); }
__global__ void exp(double *x) { *x = exp(*x); }

__global__ void pipelined_sum(const float4 *in, float4 *sum) {
  __shared__ float4 stages[2][32];
  const unsigned t = threadIdx.x;
  __pipeline_memcpy_async(&stages[0][t], in + t, sizeof *in);
  __pipeline_commit();
  __pipeline_memcpy_async(&stages[1][t], in + 32 + t, sizeof *in, sizeof(float));
  __pipeline_commit();
  for (int stage = 0; stage < 2; stage++) {
    __pipeline_wait_prior(1 - stage);
    atomicAdd(sum, stages[stage][t]);
  }
}

/* `in` holds (1, 2), (3, -4) and (1, 1). */
__global__ void rarer_functions(const __half2 *in, unsigned *out) {
  const __half2 a = in[0], b = in[1], c = in[2];
  const __half2 pairs[] = {__hfma2_relu(a, b, c), __hcmadd(a, b, c),
                           h2tanh_approx(make_half2(CUDART_INF_FP16, CUDART_NEG_ZERO_FP16))};
  memcpy(out, pairs, sizeof pairs);
  out[3] = __hlt2_mask(a, b);
  out[4] = (unsigned char)__half2char_rz(b.y * CUDART_MAX_NORMAL_FP16);
  out[5] = __nv_bswap32(__float_as_uint(CUDART_PI_F));
  out[6] = __float_as_uint(CUDART_NAN_F);
  const unsigned __int128 wide = out[3], ratio = (wide << 64) / (wide << 60);
  out[7] = (unsigned)(float)ratio;
}
