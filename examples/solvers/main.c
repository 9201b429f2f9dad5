/* Dense solvers on a matrix whose answers are known: that of second differences, with 2 on its
 * diagonal and -1 beside it. */
#include <ccuda/solver.h>

#include "../example.h"
#include "../host_product.h"

enum { N = 6 };

static float as[N * N], solution[N], bs[N], eigenvalues[N];

/* Factoring works in place, so each method gets its own copies. */
static ccu_matrix fresh_a(ccu_stream stream) {
  ccu_slice_f32 a;
  must(ccu_alloc_from(stream, &a, as, N * N));
  return ccu_row_major(a, N, N);
}

static void solve(ccu_stream stream) {
  ccu_slice_f32 x, b, tau;
  ccu_slice_i32 pivots;
  must(ccu_alloc(stream, &x, N) || ccu_alloc_from(stream, &b, bs, N) ||
       ccu_alloc(stream, &tau, N) || ccu_alloc(stream, &pivots, N));
  const ccu_matrix column = ccu_as_column(ccu_vector_of(x)), lu = fresh_a(stream),
                   cholesky = fresh_a(stream), qr = fresh_a(stream);

  must(ccu_solver_lu(stream, lu, pivots, NULL) || ccu_copy(stream, x, b, N) ||
       ccu_solver_lu_solve(stream, column, lu, pivots, NULL));
  expect_slice("a x = b by LU", stream, x, solution, 1e-5);

  must(ccu_solver_cholesky(stream, cholesky, CCU_LOWER, NULL) || ccu_copy(stream, x, b, N) ||
       ccu_solver_cholesky_solve(stream, column, cholesky, CCU_LOWER, NULL));
  expect_slice("by Cholesky", stream, x, solution, 1e-5);

  must(ccu_solver_qr(stream, qr, ccu_vector_of(tau)) || ccu_zero(stream, x) ||
       ccu_solver_qr_solve(stream, column, qr, ccu_vector_of(tau), ccu_as_column(ccu_vector_of(b)),
                           NULL));
  expect_slice("by QR", stream, x, solution, 1e-5);
}

static void decompose(ccu_stream stream) {
  ccu_slice_f32 values, vectors;
  const ccu_matrix a = fresh_a(stream);
  must(ccu_alloc(stream, &values, N) || ccu_alloc(stream, &vectors, N * N) ||
       ccu_solver_eigen(stream, ccu_vector_of(values), ccu_column_major(vectors, N, N), a,
                        CCU_LOWER));
  expect_slice("eigenvalues, rising", stream, values, eigenvalues, 1e-5);

  float first[N], arch[N], falling[N];
  must(ccu_download(stream, first, vectors, N));
  for (int i = 0; i < N; i++) /* either sign is right */
    arch[i] = copysignf((float)(sqrt(2.0 / (N + 1)) * sin(M_PI * (i + 1) / (N + 1))), first[0]);
  expect_slice("the first eigenvector", stream, ccu_subslice(vectors, 0, N), arch, 1e-5);

  must(ccu_solver_svd(stream, CCU_NO_MATRIX, ccu_vector_of(values), CCU_NO_MATRIX, a));
  for (int i = 0; i < N; i++) falling[i] = eigenvalues[N - 1 - i];
  expect_slice("singular values, falling", stream, values, falling, 1e-5);
}

int main(void) {
  for (int i = 0; i < N; i++) {
    for (int j = 0; j < N; j++) as[i * N + j] = i == j ? 2 : abs(i - j) == 1 ? -1 : 0;
    eigenvalues[i] = (float)(2 - 2 * cos(M_PI * (i + 1) / (N + 1)));
    solution[i] = noise();
  }
  host_product(bs, as, solution, N, 1, N);

  ccu_device device = open_device();
  const ccu_stream stream = ccu_device_stream(device);
  solve(stream);
  decompose(stream);

  as[3 * N + 3] = -2;
  expect("an indefinite matrix has no Cholesky factor",
         ccu_solver_cholesky(stream, fresh_a(stream), CCU_LOWER, NULL) == CCU_ERROR_NUMERIC);
  printf("       %s\n", ccu_last_error()->message);
  return finish(&device);
}
