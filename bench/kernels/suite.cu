/* Ordinary CUDA kernels, built from this one source by ccuda and by nvcc. None is tuned for either.
 */
#ifdef __cplusplus
extern "C" {
#endif

#define FULL_MASK 0xffffffffu

__global__ void triad(const float4 *__restrict__ a, const float4 *__restrict__ b,
                      float4 *__restrict__ out, unsigned n) {
  unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  float4 x = a[i], y = b[i];
  out[i] = make_float4(2 * x.x + y.x, 2 * x.y + y.y, 2 * x.z + y.z, 2 * x.w + y.w);
}

__global__ void saxpy(const float *a, const float *b, float *out, unsigned n) {
  for (size_t i = (size_t)blockIdx.x * blockDim.x + threadIdx.x; i < n;
       i += (size_t)gridDim.x * blockDim.x)
    out[i] = 2 * a[i] + b[i];
}

static __device__ __forceinline__ float warp_sum(float v) {
  for (int m = 16; m; m /= 2) v += __shfl_xor_sync(FULL_MASK, v, m);
  return v;
}

__global__ void dot(const float *__restrict__ a, const float *__restrict__ b, float *out,
                    unsigned n) {
  __shared__ float partial[32];
  float sum = 0;
  for (unsigned i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
    sum += a[i] * b[i];
  sum = warp_sum(sum);
  if (threadIdx.x % 32 == 0) partial[threadIdx.x / 32] = sum;
  __syncthreads();
  if (threadIdx.x >= 32) return;
  sum = warp_sum(threadIdx.x < blockDim.x / 32 ? partial[threadIdx.x] : 0);
  if (threadIdx.x == 0) atomicAdd(out, sum);
}

static __device__ __forceinline__ float warp_scan(float v) {
  for (unsigned d = 1; d < 32; d *= 2) {
    float before = __shfl_up_sync(FULL_MASK, v, d);
    if (threadIdx.x % 32 >= d) v += before;
  }
  return v;
}

/* The running sum within each block. */
__global__ void scan(const float *a, const float *b, float *out, unsigned n) {
  __shared__ float totals[32];
  unsigned i = blockIdx.x * blockDim.x + threadIdx.x, warp = threadIdx.x / 32;
  float v = warp_scan(i < n ? a[i] + b[i] : 0);
  if (threadIdx.x % 32 == 31) totals[warp] = v;
  __syncthreads();
  if (warp == 0)
    totals[threadIdx.x] = warp_scan(threadIdx.x < blockDim.x / 32 ? totals[threadIdx.x] : 0);
  __syncthreads();
  if (i < n) out[i] = warp ? v + totals[warp - 1] : v;
}

/* A warp to each row of n. */
__global__ void softmax(const float *__restrict__ a, float *__restrict__ out, unsigned n) {
  unsigned row = (blockIdx.x * blockDim.x + threadIdx.x) / 32, lane = threadIdx.x % 32;
  a += (size_t)row * n;
  out += (size_t)row * n;
  float top = -1e30f, sum = 0;
  for (unsigned i = lane; i < n; i += 32) top = fmaxf(top, a[i]);
  for (int m = 16; m; m /= 2) top = fmaxf(top, __shfl_xor_sync(FULL_MASK, top, m));
  for (unsigned i = lane; i < n; i += 32) sum += __expf(a[i] - top);
  float scale = 1 / warp_sum(sum);
  for (unsigned i = lane; i < n; i += 32) out[i] = __expf(a[i] - top) * scale;
}

/* A warp to each row of n, scaled by b. */
__global__ void layer_norm(const float *a, const float *b, float *out, int n) {
  int row = (blockIdx.x * blockDim.x + threadIdx.x) / 32, lane = threadIdx.x % 32;
  const float *x = a + (size_t)row * n;
  float sum = 0, squares = 0;
  for (int i = lane; i < n; i += 32) sum += x[i];
  float mean = warp_sum(sum) / n;
  for (int i = lane; i < n; i += 32) squares += (x[i] - mean) * (x[i] - mean);
  float scale = rsqrtf(warp_sum(squares) / n + 1e-5f);
  for (int i = lane; i < n; i += 32) out[(size_t)row * n + i] = (x[i] - mean) * scale * b[i];
}

__global__ void transpose(const float *a, float *out, int n) {
  __shared__ float tile[32][33];
  int x = blockIdx.x * 32 + threadIdx.x, y = blockIdx.y * 32 + threadIdx.y;
  for (int j = 0; j < 32; j += 8) tile[threadIdx.y + j][threadIdx.x] = a[(y + j) * n + x];
  __syncthreads();
  x = blockIdx.y * 32 + threadIdx.x;
  y = blockIdx.x * 32 + threadIdx.y;
  for (int j = 0; j < 32; j += 8) out[(y + j) * n + x] = tile[threadIdx.x][threadIdx.y + j];
}

/* A 5 by 5 filter, whose weights are b, with the edges clamped. */
__global__ void stencil(const float *__restrict__ a, const float *__restrict__ b,
                        float *__restrict__ out, int n) {
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  float sum = 0;
  for (int dy = -2; dy <= 2; dy++)
    for (int dx = -2; dx <= 2; dx++)
      sum +=
          b[(dy + 2) * 5 + dx + 2] * a[min(max(y + dy, 0), n - 1) * n + min(max(x + dx, 0), n - 1)];
  out[y * n + x] = sum;
}

__global__ void histogram(const float *a, unsigned *out, unsigned n) {
  __shared__ unsigned counts[256];
  counts[threadIdx.x] = 0;
  __syncthreads();
  for (unsigned i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
    atomicAdd(&counts[(int)((a[i] + 1) * 128)], 1u);
  __syncthreads();
  atomicAdd(&out[threadIdx.x], counts[threadIdx.x]);
}

__global__ void tiled_matmul(const float *__restrict__ a, const float *__restrict__ b,
                             float *__restrict__ out, unsigned n) {
  __shared__ float left[32][32], right[32][32];
  unsigned row = blockIdx.y * 32 + threadIdx.y, column = blockIdx.x * 32 + threadIdx.x;
  float sum = 0;
  for (unsigned t = 0; t < n; t += 32) {
    left[threadIdx.y][threadIdx.x] = a[row * n + t + threadIdx.x];
    right[threadIdx.y][threadIdx.x] = b[(t + threadIdx.y) * n + column];
    __syncthreads();
    for (int k = 0; k < 32; k++) sum += left[threadIdx.y][k] * right[k][threadIdx.x];
    __syncthreads();
  }
  out[row * n + column] = sum;
}

/* 256 threads to a 64 by 64 tile, each with 4 by 4 sums in registers. */
__global__ void blocked_matmul(const float *a, const float *b, float *out, int n) {
  __shared__ float left[16][64], right[16][64];
  int tx = threadIdx.x % 16, ty = threadIdx.x / 16, row = blockIdx.y * 64, column = blockIdx.x * 64;
  float sums[4][4] = {{0}};
  for (int t = 0; t < n; t += 16) {
    for (int i = threadIdx.x; i < 16 * 64; i += 256) {
      left[i % 16][i / 16] = a[(row + i / 16) * n + t + i % 16];
      right[i / 64][i % 64] = b[(t + i / 64) * n + column + i % 64];
    }
    __syncthreads();
    for (int k = 0; k < 16; k++)
      for (int i = 0; i < 4; i++)
        for (int j = 0; j < 4; j++) sums[i][j] += left[k][ty * 4 + i] * right[k][tx * 4 + j];
    __syncthreads();
  }
  for (int i = 0; i < 4; i++)
    for (int j = 0; j < 4; j++) out[(row + ty * 4 + i) * n + column + tx * 4 + j] = sums[i][j];
}

__global__ void nbody(const float4 *__restrict__ a, float4 *__restrict__ out, unsigned n) {
  __shared__ float4 tile[256];
  float4 me = a[blockIdx.x * 256 + threadIdx.x], pull = make_float4(0, 0, 0, 0);
  for (unsigned first = 0; first < n; first += 256) {
    tile[threadIdx.x] = a[first + threadIdx.x];
    __syncthreads();
    for (int k = 0; k < 256; k++) {
      float dx = tile[k].x - me.x, dy = tile[k].y - me.y, dz = tile[k].z - me.z;
      float inverse = rsqrtf(dx * dx + dy * dy + dz * dz + 0.01f);
      float force = inverse * inverse * inverse * tile[k].w;
      pull.x += dx * force;
      pull.y += dy * force;
      pull.z += dz * force;
    }
    __syncthreads();
  }
  out[blockIdx.x * 256 + threadIdx.x] = pull;
}

static __device__ float normal_cdf(float x) { return 0.5f * erfcf(-x * 0.70710678f); }

/* A call's price, with the spot from a and the years from b. */
__global__ void black_scholes(const float *a, const float *b, float *out, int n) {
  const float strike = 100, rate = 0.02f, volatility = 0.3f;
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
    float spot = 100 + 50 * a[i], years = 2 + b[i], spread = volatility * sqrtf(years);
    float d = (logf(spot / strike) + (rate + 0.5f * volatility * volatility) * years) / spread;
    out[i] = spot * normal_cdf(d) - strike * expf(-rate * years) * normal_cdf(d - spread);
  }
}

/* CSR, with 8 threads to a row. b holds the n + 1 row starts and then the columns; a holds the
 * vector and then the values. */
__global__ void sparse_product(const float *a, const int *b, float *out, int n) {
  int row = (blockIdx.x * blockDim.x + threadIdx.x) / 8, part = threadIdx.x % 8;
  const int *columns = b + n + 1;
  const float *values = a + n;
  float sum = 0;
  for (int k = b[row] + part; k < b[row + 1]; k += 8) sum += values[k] * a[columns[k]];
  for (unsigned d = 4; d; d /= 2) sum += __shfl_down_sync(FULL_MASK, sum, d, 8);
  if (part == 0) out[row] = sum;
}

/* Each block sorts n values. */
__global__ void bitonic_sort(const float *a, float *out, unsigned n) {
  __shared__ float keys[1024];
  for (unsigned i = threadIdx.x; i < n; i += blockDim.x) keys[i] = a[blockIdx.x * n + i];
  for (unsigned size = 2; size <= n; size *= 2) {
    for (unsigned stride = size / 2; stride; stride /= 2) {
      __syncthreads();
      unsigned low = 2 * threadIdx.x - (threadIdx.x & (stride - 1));
      float x = keys[low], y = keys[low + stride];
      if ((x > y) == ((low & size) == 0)) keys[low] = y, keys[low + stride] = x;
    }
  }
  __syncthreads();
  for (unsigned i = threadIdx.x; i < n; i += blockDim.x) out[blockIdx.x * n + i] = keys[i];
}

#ifdef __cplusplus
}
#endif
