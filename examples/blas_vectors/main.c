/* BLAS on vectors, with numbers that are small enough to follow by hand. */
#include <ccuda/blas.h>

#include "../example.h"

static void measure(ccu_stream stream, ccu_vector x, ccu_vector y) {
  double dot, x_norm, y_norm, magnitudes;
  size_t largest, smallest;
  must(ccu_blas_dot(stream, &dot, x, y) || ccu_blas_nrm2(stream, &x_norm, x) ||
       ccu_blas_nrm2(stream, &y_norm, y) || ccu_blas_asum(stream, &magnitudes, x) ||
       ccu_blas_amax(stream, &largest, x) || ccu_blas_amin(stream, &smallest, x));
  expect_near("dot", dot, -12, 1e-5);
  expect_near("nrm2", x_norm, 7, 1e-5);
  expect_near("asum", magnitudes, 11, 1e-5);
  expect("amax and amin, counting from 0", largest == 1 && smallest == 2);
  expect_near("cosine similarity", dot / (x_norm * y_norm), -12 / (7 * sqrt(32)), 1e-6);
}

int main(void) {
  ccu_device device = open_device();
  const ccu_stream stream = ccu_device_stream(device);
  ccu_slice_f32 xs, ys;
  must(ccu_alloc_from(stream, &xs, ((float[]){3, -6, 2}), 3) ||
       ccu_alloc_from(stream, &ys, ((float[]){4, 4, 0}), 3));
  const ccu_vector x = ccu_vector_of(xs), y = ccu_vector_of(ys);
  measure(stream, x, y);

  /* The output comes first. */
  must(ccu_blas_axpy(stream, y, 2, x));
  expect_slice("axpy: y += 2 x", stream, ys, (float[]){10, -8, 4}, 0);
  must(ccu_blas_scal(stream, ccu_strided(ys, 2, 2), 0.4));
  expect_slice("scal, of every other element", stream, ys, (float[]){4, -8, 1.6f}, 1e-6);
  must(ccu_blas_swap(stream, x, y));
  expect_slice("swap", stream, ys, (float[]){3, -6, 2}, 0);

  /* The rotation that turns (4, 3) into (5, 0), applied to each pair (x[i], y[i]). */
  const ccu_rotation turn = ccu_blas_rotg(4, 3);
  must(ccu_blas_rot(stream, x, y, turn.c, turn.s));
  expect_slice("rot", stream, xs, (float[]){5, -10, 2.48f}, 1e-5);
  must(ccu_blas_copy(stream, x, y));
  expect_slice("copy", stream, xs, (float[]){0, 0, 0.64f}, 1e-5);
  return finish(&device);
}
