/* Patterns from real programs that LLVM, left alone, compiles worse than nvcc does. There is one
 * kernel for each row of the table of speed in docs/internals/gpu-code.md. */
extern "C" {

static __device__ int thread_number() { return (int)(blockIdx.x * blockDim.x + threadIdx.x); }

/* Few threads and a long loop, so the time is that of waiting for loads. */
__global__ void column_sums(const float *a, float *out, int n) {
  float sum = 0;
  for (int row = 0; row < n; row++) sum += a[row * n + thread_number()];
  out[thread_number()] = sum;
}

/* Short loops in a nest, which unrolling the outer ones only makes longer. */
__global__ void window_sums(const float *a, float *out, int n) {
  float sum = 0;
  for (int plane = 0; plane < n; plane++)
    for (int y = 0; y < n; y++)
      for (int x = 0; x < n; x++) sum += a[thread_number() + plane * 65536 + y * 1024 + x];
  out[thread_number()] = sum;
}

__global__ void strided_sums(const float *a, float *out, int n) {
  float sum = 0;
  for (int i = thread_number(); i < n; i += (int)(gridDim.x * blockDim.x)) sum += a[i];
  out[thread_number()] = sum;
}

/* A long loop of known length over shared memory, which wants wide loads. */
__global__ void shared_dots(const float *a, float *out, int n) {
  __shared__ float rows[8][512];
  for (int i = (int)threadIdx.x; i < 8 * 512; i += 256) rows[i / 512][i % 512] = a[i];
  __syncthreads();
  float sum = 0;
  for (int k = 0; k < n; k++)
    for (int i = 0; i < 512; i++) sum += rows[threadIdx.x / 32][i] * rows[k % 8][i];
  out[thread_number()] = sum;
}

/* Results that are made early and used late. Moved to their use, they keep their inputs alive. */
__global__ void twiddles(const float *a, float *out, int n) {
  const double x = a[thread_number()];
  double sines[12], sum = 0;
#pragma unroll
  for (int k = 0; k < 12; k++) sines[k] = sin(x * (k + n));
#pragma unroll
  for (int k = 0; k < 12; k++) sum += sines[k] * sines[11 - k];
  out[thread_number()] = (float)sum;
}

__global__ void repeated_calls(const float *a, float *out, int n) {
  const double x = a[thread_number()] + n;
  const double first = exp(-1 / x) + exp(-2 / x) * pow(x, 0.3) + exp(-3 / x) * pow(x, -0.7);
  out[thread_number()] =
      (float)(first * exp(-1 / x) + exp(-2 / x) / pow(x, 0.3) + exp(-3 / x) / pow(x, -0.7));
}

/* A division that is seldom needed. */
__global__ void guarded_divisions(const float *a, float *out, int n) {
  float value = a[thread_number()];
  for (int k = 0, divisor = n / 8; k < n; k++) {
    value *= 1.125f;
    if (divisor > 1) value /= (float)divisor--;
  }
  out[thread_number()] = value;
}

/* A loop whose length and strides are fast functions of constants. */
__global__ void constant_powers(const float *a, float *out, int n) {
  unsigned sum = 0;
  for (int k = 1; (float)k <= __log2f(256); k++)
    sum += (unsigned)(thread_number() + n) % (unsigned)__powf(2, (float)k);
  out[thread_number()] = a[thread_number()] + (float)sum;
}

static const __device__ float steps[] = {0, 1, 3, 4, 6, 9, 10, 12, 15, 19, 20, 24, 27, 28, 30, 31};

/* Each lane reads other elements of a const table. */
__global__ void table_lookups(const float *a, float *out, int n) {
  float sum = a[thread_number()];
  for (int k = 0; k < n; k++) sum += steps[(thread_number() + k) % 16];
  out[thread_number()] = sum;
}

#define POINT {0.5f, 0.25f, 2, 1}
#define FOUR(...) __VA_ARGS__, __VA_ARGS__, __VA_ARGS__, __VA_ARGS__
__constant__ float4 points[1024] = {FOUR(FOUR(FOUR(FOUR(FOUR(POINT)))))};

/* All lanes read the same elements of a large __constant__ table. */
__global__ void constant_sweep(const float *a, float *out, int n) {
  const float x = a[thread_number()];
  float sum = 0;
  for (int k = 0; k < 1024 && k < n; k++)
    sum += points[k].w * __cosf((points[k].x * x + points[k].y) * x + points[k].z);
  out[thread_number()] = sum;
}

/* Each lane runs along a row of its own, so a load touches 32 lines however wide it is. */
__global__ void row_sums(const float *a, float *out, int n) {
  float sum = 0;
  for (int i = 0; i < n; i++) sum += a[thread_number() * n + i];
  out[thread_number()] = sum;
}

/* A thread that loads one number and ends. */
__global__ void single_elements(const float *a, float *out, int n) {
  if (thread_number() < n) out[thread_number()] = 2 * a[thread_number()];
}

/* Blocks that take 16 by 16 elements of a matrix, and so 64 bytes of each row, from the top down.
 */
__global__ void square_tiles(const float *a, float *out, int n) {
  __shared__ float tile[16][16];
  const int x = (int)threadIdx.x, y = (int)threadIdx.y, down = n / 16;
  const int row = (int)blockIdx.x % down * 16 + y, column = (int)blockIdx.x / down * 16 + x;
  tile[y][x] = a[row * n + column] + a[(n + row) * n + column] + a[(2 * n + row) * n + column];
  __syncthreads();
  out[(int)blockIdx.x * 256 + y * 16 + x] = tile[15 - y][x];
}

/* Loads with divisions between them. */
__global__ void divided_loads(const float *a, float *out, int n) {
  float value = 1;
#pragma unroll
  for (int k = 0; k < 6; k++) value = a[k * n + thread_number()] / (2 + value * value);
  out[thread_number()] = value;
}

/* Pairs in shared memory, whose unsigned indices differ by a constant. */
__global__ void butterflies(const float *a, float *out, int n) {
  __shared__ float values[512];
  values[2 * threadIdx.x] = values[2 * threadIdx.x + 1] = a[thread_number()] + (float)n;
#pragma unroll
  for (unsigned step = 0; step < 27; step++) {
    const unsigned stride = 1u << step % 9, at = 2 * threadIdx.x - (threadIdx.x & (stride - 1));
    __syncthreads();
    values[at] = values[at + stride] = (values[at] + values[at + stride]) / 2;
  }
  __syncthreads();
  out[thread_number()] = values[threadIdx.x];
}
}
