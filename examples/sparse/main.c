/* A sparse matrix as COO and as CSR, times a vector, a dense matrix and itself. */
#include <ccuda/sparse.h>

#include "../example.h"
#include "../host_product.h"

enum { N = 4, ENTRIES = 6, COLUMNS = 3 };

static const float dense[N * N] = {
    1, 0, 0, 2, //
    0, 3, 0, 0, //
    4, 0, 0, 5, //
    0, 0, 6, 0,
};
static const int rows[ENTRIES] = {0, 0, 1, 2, 2, 3}, row_starts[N + 1] = {0, 2, 3, 5, 6},
                 columns[ENTRIES] = {0, 3, 1, 0, 3, 2};
static const float values[ENTRIES] = {1, 2, 3, 4, 5, 6};

/* The matrix keeps a checked copy of the arrays, so they can go. */
static ccu_sparse make(ccu_stream stream, ccu_sparse_format format, const int *outer, size_t len) {
  CCU_AUTO_SLICE(ccu_slice_i32) i = {0}, j = {0};
  CCU_AUTO_SLICE(ccu_slice_f32) v = {0};
  ccu_sparse a;
  must(
      ccu_alloc_from(stream, &i, outer, len) || ccu_alloc_from(stream, &j, columns, ENTRIES) ||
      ccu_alloc_from(stream, &v, values, ENTRIES) ||
      ccu_sparse_create(stream, &a, format, N, N,
                        (ccu_sparse_arrays){ccu_vector_of(i), ccu_vector_of(j), ccu_vector_of(v)}));
  return a;
}

static void times_vector(const char *name, ccu_stream stream, ccu_sparse a, const float *full) {
  float xs[N], want[N];
  ccu_slice_f32 x = upload_noise(stream, xs, N), y;
  must(ccu_alloc(stream, &y, N) ||
       ccu_sparse_mv(stream, ccu_vector_of(y), 1, a, ccu_vector_of(x), 0, NULL));
  host_product(want, full, xs, N, 1, N);
  expect_slice(name, stream, y, want, 1e-4);
}

int main(void) {
  ccu_device device = open_device();
  const ccu_stream stream = ccu_device_stream(device);
  const ccu_sparse coo = make(stream, CCU_SPARSE_COO, rows, ENTRIES),
                   csr = make(stream, CCU_SPARSE_CSR, row_starts, N + 1);
  times_vector("COO times a vector", stream, coo, dense);
  times_vector("CSR times a vector", stream, csr, dense);

  float bs[N * COLUMNS], want[N * N];
  ccu_slice_f32 b = upload_noise(stream, bs, N * COLUMNS), c;
  must(ccu_alloc(stream, &c, N * COLUMNS) ||
       ccu_sparse_mm(stream, ccu_row_major(c, N, COLUMNS), 1, csr, ccu_row_major(b, N, COLUMNS), 0,
                     NULL));
  host_product(want, dense, bs, N, COLUMNS, N);
  expect_slice("CSR times a dense matrix", stream, c, want, 1e-5);

  ccu_sparse square;
  ccu_sparse_info info;
  must(ccu_sparse_gemm(stream, &square, csr, csr) || ccu_sparse_get_info(square, &info));
  host_product(want, dense, dense, N, N, N);
  times_vector("its square, which is sparse too", stream, square, want);
  printf("       with %zu entries\n", info.entries);
  return finish(&device);
}
