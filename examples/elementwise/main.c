/* The first kernels: a sum of vectors, ReLU, scaling with wide loads, and a dot product. */
#include "../example.h"
#include "elementwise.kernel.h"

enum { N = 10000 };

int main(void) {
  ccu_device device = open_device();
  const ccu_stream stream = ccu_device_stream(device);
  static float xs[N], ys[N], want[N];
  const ccu_slice_f32 x = upload_noise(stream, xs, N), y = upload_noise(stream, ys, N);
  ccu_slice_f32 z, product;
  must(ccu_alloc_uninit(stream, &z, N) || ccu_alloc(stream, &product, 1));

  must(add_launch(stream, ccu_launch_for(N), N, x, y, z));
  for (int i = 0; i < N; i++) want[i] = xs[i] + ys[i];
  expect_slice("add", stream, z, want, 0);

  const ccu_launch few_threads = {.grid = {4}, .block = {128}};
  must(relu_launch(stream, few_threads, N, z));
  for (int i = 0; i < N; i++) want[i] = want[i] > 0 ? want[i] : 0;
  expect_slice("ReLU", stream, z, want, 0);

  ccu_slice_float4 fours;
  must(ccu_cast(&fours, z) || /* checks the size and the alignment */
       scale_by_fours_launch(stream, ccu_launch_for(fours.len), fours.len, 3, fours));
  for (int i = 0; i < N; i++) want[i] *= 3;
  expect_slice("scale", stream, z, want, 0);

  must(dot_launch(stream, few_threads, x, y, product));
  double sum = 0;
  for (int i = 0; i < N; i++) sum += (double)xs[i] * ys[i];
  expect_slice("dot product", stream, product, (float[]){(float)sum}, 1e-3);
  return finish(&device);
}
