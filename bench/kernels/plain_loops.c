/* The kernels without collectives as C loops, which OpenMP spreads and the compiler vectorises for
 * this very processor. */
#include "cpu_peers.h"

#include <math.h>

static float *result;

static void triad(size_t n, const float *restrict x, const float *restrict y, float *restrict z) {
#pragma omp parallel for simd
  for (size_t i = 0; i < n; i++) z[i] = 2 * x[i] + y[i];
}

static int clamp(int value, int n) { return value < 0 ? 0 : value >= n ? n - 1 : value; }

static void stencil(int n, const float *restrict image, const float *restrict weights,
                    float *restrict z) {
#pragma omp parallel for
  for (int y = 0; y < n; y++) {
#pragma omp simd
    for (int x = 0; x < n; x++) {
      float sum = 0;
#pragma GCC unroll 25
      for (int tap = 0; tap < 25; tap++)
        sum += weights[tap] * image[clamp(y + tap / 5 - 2, n) * n + clamp(x + tap % 5 - 2, n)];
      z[y * n + x] = sum;
    }
  }
}

static float normal_cdf(float x) { return 0.5f * erfcf(-x * 0.70710678f); }

static void black_scholes(size_t n, const float *restrict x, const float *restrict y,
                          float *restrict z) {
#pragma omp parallel for simd
  for (size_t i = 0; i < n; i++) {
    const float spot = 100 + 50 * x[i], years = 2 + y[i], spread = 0.3f * sqrtf(years);
    const float d = (logf(spot / 100) + 0.065f * years) / spread;
    z[i] = spot * normal_cdf(d) - 100 * expf(-0.02f * years) * normal_cdf(d - spread);
  }
}

bool plain_run(const benchmark *run) {
  if (!result) result = host_alloc(INPUT_COUNT, sizeof *result);
  if (run->expect == expect_triad) triad(run->outputs, host.a, host.b, result);
  else if (run->expect == expect_stencil) stencil((int)run->n, host.a, host.b, result);
  else if (run->expect == expect_black_scholes) black_scholes(run->n, host.a, host.b, result);
  else return false;
  return true;
}

float plain_read(size_t index) { return result[index]; }
