/* The libraries' matrix products: batches, mixed precision, and a tuned plan with a bias and an
 * activation. */
#include <ccuda/blas.h>
#include <ccuda/half.h>
#include <ccuda/matmul.h>

#include "../example.h"
#include "../host_product.h"

enum { BATCH = 3, M = 24, N = 32, K = 40 };

static float as[BATCH * M * K], bs[BATCH * K * N], want[BATCH * M * N];

static void in_batches(ccu_stream stream, ccu_slice_f32 a, ccu_slice_f32 b) {
  ccu_slice_f32 c;
  must(ccu_alloc(stream, &c, BATCH * M * N) ||
       ccu_blas_gemm(stream, ccu_batched(ccu_row_major(c, M, N), BATCH, M * N), 1,
                     ccu_batched(ccu_row_major(a, M, K), BATCH, M * K),
                     ccu_batched(ccu_row_major(b, K, N), BATCH, K * N), 0));
  expect_slice("an evenly spaced batch", stream, c, want, 1e-4);

  /* A list may name matrices that lie anywhere, and of any shapes. */
  ccu_blas_product list[BATCH];
  for (size_t i = 0; i < BATCH; i++)
    list[i] = (ccu_blas_product){.c = ccu_row_major(ccu_subslice(c, i * M * N, M * N), M, N),
                                 .alpha = 1,
                                 .a = ccu_row_major(ccu_subslice(a, i * M * K, M * K), M, K),
                                 .b = ccu_row_major(ccu_subslice(b, i * K * N, K * N), K, N)};
  ccu_blas_batch batch;
  must(ccu_zero(stream, c) || ccu_blas_batch_create(stream, &batch, list, BATCH) ||
       ccu_blas_batch_run(stream, batch));
  expect_slice("a listed batch", stream, c, want, 1e-4);
}

static ccu_slice_f16 upload_halves(ccu_stream stream, const float *values, size_t count) {
  ccu_f16 halves[K * N];
  for (size_t i = 0; i < count; i++) halves[i] = __float2half(values[i]);
  ccu_slice_f16 slice;
  must(ccu_alloc_from(stream, &slice, halves, count));
  return slice;
}

/* The slices' types set the precision. */
static void in_mixed_precision(ccu_stream stream) {
  const ccu_slice_f16 a = upload_halves(stream, as, M * K), b = upload_halves(stream, bs, K * N);
  ccu_slice_f32 c;
  must(ccu_alloc(stream, &c, M * N) ||
       ccu_blas_gemm(stream, ccu_row_major(c, M, N), 1, ccu_row_major(a, M, K),
                     ccu_row_major(b, K, N), 0));
  expect_slice("f16 inputs with f32 sums", stream, c, want, 5e-3);
}

static void by_plan(ccu_stream stream, ccu_matrix a, ccu_matrix b) {
  float biases[N], activated[M * N];
  ccu_slice_f32 bias_slice = upload_noise(stream, biases, N), c_slice;
  must(ccu_alloc(stream, &c_slice, M * N));
  const ccu_matrix c = ccu_row_major(c_slice, M, N);
  const ccu_vector bias = ccu_vector_of(bias_slice);

  ccu_matmul plan;
  ccu_matmul_info info;
  must(ccu_matmul_create(stream, &plan, c, a, b, bias, &(ccu_matmul_desc){CCU_MATMUL_RELU}) ||
       ccu_matmul_tune(stream, plan, c, a, b, bias) || ccu_matmul_get_info(plan, &info) ||
       ccu_zero(stream, c_slice) || ccu_matmul_run(stream, plan, c, 1, a, b, 0, bias));
  for (int i = 0; i < M * N; i++) activated[i] = fmaxf(want[i] + biases[i % N], 0);
  expect_slice("a plan for relu(a b + bias)", stream, c_slice, activated, 1e-4);
  printf("       algorithm %zu of %zu was the fastest\n", info.chosen + 1, info.count);
}

int main(void) {
  ccu_device device = open_device();
  const ccu_stream stream = ccu_device_stream(device);
  const ccu_slice_f32 a = upload_noise(stream, as, BATCH * M * K),
                      b = upload_noise(stream, bs, BATCH * K * N);
  for (int i = 0; i < BATCH; i++)
    host_product(want + i * M * N, as + i * M * K, bs + i * K * N, M, N, K);
  in_batches(stream, a, b);
  in_mixed_precision(stream);
  by_plan(stream, ccu_row_major(a, M, K), ccu_row_major(b, K, N));
  return finish(&device);
}
