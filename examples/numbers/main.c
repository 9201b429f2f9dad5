/* Numbers in kernels: 16-bit and 8-bit floats, conversions, bits, fast math and complex numbers. */
#include <complex.h>
#include <string.h>

#include "../example.h"
#include "numbers.kernel.h"

enum { N = 1000 };

/* Rounds to so many significant bits, as a narrow float does within its range. */
static double round_to(int bits, double x) {
  int exponent;
  const double fraction = frexp(x, &exponent);
  return ldexp(rint(ldexp(fraction, bits)), exponent - bits);
}

static double as_bf16(float x) { return round_to(8, x); }
static double as_fp8(float x) { return fabsf(x) < 0x1p-6 ? rintf(x * 512) / 512 : round_to(4, x); }
static double floored(float x) { return floor(8.0 * x); }
static double wave(float x) { return exp(-(double)x) * sin(3.0 * x); }
static double bits_of(float x) {
  unsigned bits;
  memcpy(&bits, &x, sizeof bits);
  return __builtin_popcount(bits);
}

/* A launcher is an ordinary function, so a table can hold it. */
static const struct {
  const char *name;
  __typeof__(through_bf16_launch) *launch;
  double (*on_the_host)(float);
  double tolerance;
} maps[] = {
    {"to bf16 and back", through_bf16_launch, as_bf16, 0},
    {"to fp8 and back", through_fp8_launch, as_fp8, 0},
    {"to an integer, rounding down", floor_of_eightfold_launch, floored, 0},
    {"the bits that are set", count_bits_launch, bits_of, 0},
    {"fast exp and sin", damped_wave_launch, wave, 1e-5},
};

int main(void) {
  ccu_device device = open_device();
  const ccu_stream stream = ccu_device_stream(device);
  float xs[N], want[N];
  ccu_slice_f32 x = upload_noise(stream, xs, N), y;
  must(ccu_alloc(stream, &y, N));

  for (size_t m = 0; m < sizeof maps / sizeof *maps; m++) {
    must(maps[m].launch(stream, ccu_launch_for(N), N, x, y));
    for (int i = 0; i < N; i++) want[i] = (float)maps[m].on_the_host(xs[i]);
    expect_slice(maps[m].name, stream, y, want, maps[m].tolerance);
  }

  ccu_slice_float2 x_pairs, y_pairs;
  must(ccu_cast(&x_pairs, x) || ccu_cast(&y_pairs, y) ||
       square_plus_one_launch(stream, ccu_launch_for(N / 2), N / 2, x_pairs, y_pairs));
  for (int i = 0; i < N; i++) want[i] = (float)round_to(11, pow(round_to(11, xs[i]), 2) + 1);
  expect_slice("arithmetic on pairs of f16", stream, y, want, 0);

  must(complex_ratio_launch(stream, ccu_launch_for(N / 2), N / 2, x_pairs, y_pairs));
  for (int i = 0; i < N; i += 2) {
    const float complex z = xs[i] + xs[i + 1] * I, w = z * z / (z + 2 * I);
    want[i] = crealf(w), want[i + 1] = cimagf(w);
  }
  expect_slice("complex numbers", stream, y, want, 1e-5);
  return finish(&device);
}
