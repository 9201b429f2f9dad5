/* A moving average through shared memory, static and dynamic. */
#include "../example.h"
#include "stencil.kernel.h"

enum { N = 3000, RADIUS = 40 };

static const float *host_average(const float *x, int radius) {
  static float y[N];
  for (int i = 0; i < N; i++) {
    double sum = 0;
    for (int j = i - radius; j <= i + radius; j++) sum += j >= 0 && j < N ? x[j] : 0;
    y[i] = (float)(sum / (2 * radius + 1));
  }
  return y;
}

int main(void) {
  ccu_device device = open_device();
  const ccu_stream stream = ccu_device_stream(device);
  float values[N];
  ccu_slice_f32 x = upload_noise(stream, values, N), y;
  ccu_launch launch = ccu_launch_for(N);

  must(ccu_alloc_uninit(stream, &y, N) || average_of_five_launch(stream, launch, N, x, y));
  expect_slice("static shared memory", stream, y, host_average(values, 2), 1e-6);

  launch.shared_bytes = (launch.block.x + 2 * RADIUS) * sizeof(float);
  must(average_of_any_launch(stream, launch, N, RADIUS, x, y));
  expect_slice("dynamic shared memory", stream, y, host_average(values, RADIUS), 1e-6);
  return finish(&device);
}
