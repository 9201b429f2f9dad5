/* Fourier transforms: the tones of a real signal, and complex waves in one to three dimensions. */
#include <ccuda/fft.h>

#include "../example.h"

enum { N = 360, BINS = N / 2 + 1 };

static void find_tones(ccu_stream stream) {
  float samples[N], want[2 * BINS] = {0};
  for (int i = 0; i < N; i++) {
    const double angle = 2 * M_PI * i / (double)N;
    samples[i] = (float)(3 * cos(5 * angle) + sin(40 * angle));
  }

  CCU_AUTO(ccu_fft) plan = {0};
  ccu_slice_f32 signal, parts;
  ccu_slice_c32 spectrum; /* the other half mirrors this one */
  must(ccu_fft_create(stream, &plan, &(ccu_fft_desc){CCU_FFT_F32, {N}}) ||
       ccu_alloc_from(stream, &signal, samples, N) || ccu_alloc(stream, &spectrum, BINS) ||
       ccu_fft_forward(stream, plan, spectrum, signal) || ccu_cast(&parts, spectrum));
  want[2 * 5] = 1.5f * (float)N;       /* a cosine is real */
  want[2 * 40 + 1] = -0.5f * (float)N; /* and a sine imaginary */
  expect_slice("a real signal has its tones at 5 and 40", stream, parts, want, 1e-3);

  must(ccu_zero(stream, signal) || ccu_fft_inverse(stream, plan, signal, spectrum));
  expect_slice("the inverse gives it back", stream, signal, samples, 1e-5);
}

/* A wave that turns 1, 2 and 3 times along the dimensions has one peak, at those indices. */
static void find_wave(const char *name, ccu_stream stream, ccu_fft_desc desc) {
  ccu_c32 wave[N];
  float want[2 * N] = {0};
  size_t rank = 0, peak = 0;
  for (; rank < CCU_MAX_FFT_RANK && desc.shape[rank]; rank++)
    peak = peak * desc.shape[rank] + rank + 1;
  want[2 * peak] = N;
  for (size_t i = 0; i < N; i++) {
    double angle = 0;
    for (size_t d = rank, rest = i; d--; rest /= desc.shape[d])
      angle += 2 * M_PI * (double)((d + 1) * (rest % desc.shape[d])) / (double)desc.shape[d];
    wave[i] = make_float2((float)cos(angle), (float)sin(angle));
  }

  CCU_AUTO(ccu_fft) plan = {0};
  ccu_slice_c32 x;
  ccu_slice_f32 parts;
  must(ccu_fft_create(stream, &plan, &desc) || ccu_alloc_from(stream, &x, wave, N) ||
       ccu_fft_forward(stream, plan, x, x) || ccu_cast(&parts, x));
  expect_slice(name, stream, parts, want, 1e-3);
}

int main(void) {
  ccu_device device = open_device();
  const ccu_stream stream = ccu_device_stream(device);
  find_tones(stream);
  find_wave("a complex wave in 1D, in place", stream, (ccu_fft_desc){CCU_FFT_C32, {360}});
  find_wave("in 2D", stream, (ccu_fft_desc){CCU_FFT_C32, {18, 20}});
  find_wave("in 3D", stream, (ccu_fft_desc){CCU_FFT_C32, {5, 8, 9}});
  return finish(&device);
}
