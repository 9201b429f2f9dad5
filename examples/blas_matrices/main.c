/* BLAS on general, symmetric and triangular matrices, with numbers that are small enough to follow
 * by hand. A view says how a matrix is stored, so rows or columns both do. */
#include <ccuda/blas.h>

#include "../example.h"

/* As a symmetric matrix, the lower triangle of `a` stands for {2, 3, 3, 4}. */
static const float as[] = {2, 1, 3, 4}, bs[] = {1, 2, 0, -1}, xs[] = {1, 2};

static void with_vectors(ccu_stream stream, ccu_matrix a, ccu_vector x) {
  ccu_slice_f32 ys;
  must(ccu_alloc(stream, &ys, 2));
  const ccu_vector y = ccu_vector_of(ys);
  must(ccu_blas_gemv(stream, y, 1, a, x, 0));
  expect_slice("gemv: y = a x", stream, ys, (float[]){4, 11}, 0);
  must(ccu_blas_symv(stream, y, 1, a, CCU_LOWER, x, 0));
  expect_slice("symv: y = symmetric(a) x", stream, ys, (float[]){8, 11}, 0);
  must(ccu_blas_trmv(stream, y, a, CCU_UPPER));
  expect_slice("trmv: y = upper(a) y", stream, ys, (float[]){27, 44}, 0);
  must(ccu_blas_trsv(stream, y, a, CCU_UPPER));
  expect_slice("trsv undoes that", stream, ys, (float[]){8, 11}, 1e-5);
}

static void with_matrices(ccu_stream stream, ccu_matrix a, ccu_matrix b, ccu_vector x) {
  ccu_slice_f32 cs;
  must(ccu_alloc(stream, &cs, 4));
  const ccu_matrix c = ccu_row_major(cs, 2, 2);
  must(ccu_blas_syr(stream, c, CCU_LOWER, 1, x));
  expect_slice("syr: lower(c) += x x'", stream, cs, (float[]){1, 0, 2, 4}, 0);
  must(ccu_blas_syrk(stream, c, CCU_LOWER, 1, a, 0));
  expect_slice("syrk: lower(c) = a a'", stream, cs, (float[]){5, 0, 10, 25}, 0);
  must(ccu_blas_gemm(stream, c, 1, a, b, 0));
  expect_slice("gemm: c = a b", stream, cs, (float[]){2, 3, 3, 2}, 0);
  must(ccu_blas_symm(stream, c, 1, CCU_LEFT, a, CCU_LOWER, b, 0));
  expect_slice("symm: c = symmetric(a) b", stream, cs, (float[]){2, 1, 3, 2}, 0);
  must(ccu_blas_trsm(stream, c, 1, CCU_LEFT, a, CCU_LOWER));
  expect_slice("trsm: c = inverse(lower(a)) c", stream, cs, (float[]){1, 0.5f, 0, 0.125f}, 1e-6);
  must(ccu_blas_geam(stream, c, 1, a, 10, ccu_transposed(b)));
  expect_slice("geam: c = a + 10 b'", stream, cs, (float[]){12, 1, 23, -6}, 0);
  must(ccu_blas_dgmm(stream, c, CCU_LEFT, x, a));
  expect_slice("dgmm: c = diagonal(x) a", stream, cs, (float[]){2, 1, 6, 8}, 0);
}

int main(void) {
  ccu_device device = open_device();
  const ccu_stream stream = ccu_device_stream(device);
  ccu_slice_f32 a, b, x;
  must(ccu_alloc_from(stream, &a, as, 4) || ccu_alloc_from(stream, &b, bs, 4) ||
       ccu_alloc_from(stream, &x, xs, 2));
  with_vectors(stream, ccu_row_major(a, 2, 2), ccu_vector_of(x));
  with_matrices(stream, ccu_row_major(a, 2, 2), ccu_row_major(b, 2, 2), ccu_vector_of(x));
  return finish(&device);
}
