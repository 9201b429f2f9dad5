/* Kernels on a grid of two dimensions: a product, plain and tiled, and a transpose. No size is a
 * multiple of the tile. */
#include "../example.h"
#include "../host_product.h"
#include "matrix.kernel.h"
#include "tile.h"

enum { M = 70, N = 50, K = 37 };

int main(void) {
  ccu_device device = open_device();
  const ccu_stream stream = ccu_device_stream(device);
  static float as[M * K], bs[K * N], product[M * N], turned[N * M];
  const ccu_slice_f32 a = upload_noise(stream, as, M * K), b = upload_noise(stream, bs, K * N);
  host_product(product, as, bs, M, N, K);
  host_transpose(turned, product, M, N);

  const ccu_launch tiles = {.grid = {(N + TILE - 1) / TILE, (M + TILE - 1) / TILE},
                            .block = {TILE, TILE}};
  ccu_slice_f32 plain, tiled, transposed;
  must(ccu_alloc_uninit(stream, &plain, M * N) || ccu_alloc_uninit(stream, &tiled, M * N) ||
       ccu_alloc_uninit(stream, &transposed, N * M) ||
       multiply_launch(stream, tiles, M, N, K, a, b, plain) ||
       multiply_tiled_launch(stream, tiles, M, N, K, a, b, tiled) ||
       transpose_launch(stream, tiles, M, N, tiled, transposed));

  expect_slice("plain product", stream, plain, product, 1e-5);
  expect_slice("tiled product", stream, tiled, product, 1e-5);
  expect_slice("transpose", stream, transposed, turned, 1e-5);
  return finish(&device);
}
