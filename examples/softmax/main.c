/* Softmax in three ways: by groups of threads, with asynchronous copies, and with a barrier for the
 * whole grid. */
#include "../example.h"
#include "softmax.kernel.h"

enum { ROWS = 21, COLS = 300, N = ROWS * COLS };

static const float *host_softmax(const float *x, size_t cols) {
  static float y[N];
  for (size_t first = 0; first < N; first += cols) {
    double sum = 0;
    for (size_t i = first; i < first + cols; i++) sum += exp((double)x[i]);
    for (size_t i = first; i < first + cols; i++) y[i] = (float)(exp((double)x[i]) / sum);
  }
  return y;
}

int main(void) {
  ccu_device device = open_device();
  const ccu_stream stream = ccu_device_stream(device);
  static float values[N];
  for (int i = 0; i < N; i++) values[i] = 100 + 3 * noise(); /* exp(100) overflows a float */
  ccu_slice_f32 x, y;
  must(ccu_alloc_from(stream, &x, values, N) || ccu_alloc(stream, &y, N));

  must(softmax_by_tiles_launch(stream, ccu_launch_for(16 * ROWS), ROWS, COLS, x, y));
  expect_slice("a tile for each row", stream, y, host_softmax(values, COLS), 1e-7);

  const ccu_launch few_blocks = {{4}, {128}, .shared_bytes = 2 * COLS * sizeof(float)};
  must(ccu_zero(stream, y) || softmax_prefetching_launch(stream, few_blocks, ROWS, COLS, x, y));
  expect_slice("a block that copies ahead", stream, y, host_softmax(values, COLS), 1e-7);

  /* All blocks of a cooperative launch must fit on the device at once, as the suggested ones do. */
  ccu_launch resident;
  ccu_slice_float2 parts;
  must(ccu_kernel_suggest(device, ccu_kernel_of(softmax_by_grid_launch), 0, &resident));
  resident.cooperative = true;
  must(ccu_alloc(stream, &parts, resident.grid.x) ||
       softmax_by_grid_launch(stream, resident, N, x, y, parts));
  expect_slice("the grid for one row", stream, y, host_softmax(values, N), 1e-8);
  return finish(&device);
}
