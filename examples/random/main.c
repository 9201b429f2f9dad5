/* Random numbers: four distributions, and pi from random points, by several generators. */
#include <ccuda/rand.h>

#include "../example.h"

enum { N = 1 << 16 };

static float samples[N];

/* The mean may be five standard errors off, and the deviation 3%. */
static void expect_moments(const char *name, double mean, double deviation) {
  double sum = 0, squares = 0;
  for (int i = 0; i < N; i++) sum += samples[i], squares += (double)samples[i] * samples[i];
  const double n = N, found = sum / n;
  puts(name);
  expect_near("mean", found, mean, 5 * deviation / sqrt(n));
  expect_near("deviation", sqrt(squares / n - found * found), deviation, 0.03 * deviation);
}

static void draw_distributions(ccu_stream stream, ccu_slice_f32 x) {
  CCU_AUTO(ccu_rand) generator = {0};
  must(ccu_rand_create(stream, &generator, &(ccu_rand_desc){.seed = 42}) ||
       ccu_rand_uniform(stream, generator, x) || ccu_download(stream, samples, x, N));
  expect_moments("uniform", 0.5, sqrt(1.0 / 12));
  must(ccu_rand_reset(stream, generator, 42, 0) || ccu_zero(stream, x) ||
       ccu_rand_uniform(stream, generator, x));
  expect_slice("the same seed gives the same numbers", stream, x, samples, 0);

  must(ccu_rand_normal(stream, generator, x, 10, 2) || ccu_download(stream, samples, x, N));
  expect_moments("normal", 10, 2);
  must(ccu_rand_log_normal(stream, generator, x, 0, 0.5) || ccu_download(stream, samples, x, N));
  expect_moments("log-normal", exp(0.125), exp(0.125) * sqrt(expm1(0.25)));

  static uint32_t counts[N];
  ccu_slice_u32 events;
  must(ccu_alloc(stream, &events, N) || ccu_rand_poisson(stream, generator, events, 9) ||
       ccu_download(stream, counts, events, N));
  for (int i = 0; i < N; i++) samples[i] = (float)counts[i];
  expect_moments("Poisson", 9, 3);
}

/* The first half of the slice has the points' x, and the second half their y. */
static double estimate_pi(ccu_stream stream, ccu_slice_f32 x, ccu_rand_desc desc) {
  CCU_AUTO(ccu_rand) generator = {0};
  must(ccu_rand_create(stream, &generator, &desc) || ccu_rand_uniform(stream, generator, x) ||
       ccu_download(stream, samples, x, N));
  int inside = 0;
  for (int i = 0; i < N / 2; i++) inside += hypotf(samples[i], samples[N / 2 + i]) <= 1;
  return 8.0 * inside / (double)N;
}

int main(void) {
  ccu_device device = open_device();
  const ccu_stream stream = ccu_device_stream(device);
  ccu_slice_f32 x;
  must(ccu_alloc(stream, &x, N));
  draw_distributions(stream, x);
  expect_near("pi by Philox", estimate_pi(stream, x, (ccu_rand_desc){.seed = 1}), M_PI, 0.04);

  ccu_library_info curand;
  if (ccu_library_get_info(CCU_LIBRARY_CURAND, &curand)) {
    puts("skipped: the other generators need cuRAND");
    return finish(&device);
  }
  const ccu_rand_desc xorwow = {CCU_RAND_XORWOW, .seed = 1},
                      sobol = {CCU_RAND_SOBOL32, .dimensions = 2};
  expect_near("pi by XORWOW", estimate_pi(stream, x, xorwow), M_PI, 0.04);
  expect_near("pi by Sobol points, which spread evenly", estimate_pi(stream, x, sobol), M_PI,
              0.004);
  return finish(&device);
}
