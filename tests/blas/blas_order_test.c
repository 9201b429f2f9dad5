/* Library calls among streams, threads and graphs. */
#include "support/dense.h"

#include <ccuda/blas.h>
#include <ccuda/matmul.h>
#include <pthread.h>

static ccu_slice_f64 ones(size_t count) {
  ccu_slice_f64 x;
  assert_ok(ccu_alloc_uninit(stream, &x, count));
  assert_ok(ccu_fill(stream, x, 1.0));
  return x;
}

static double total_of(ccu_slice_f64 x) {
  double total;
  assert_ok(ccu_blas_asum(stream, &total, ccu_vector_of(x)));
  return total;
}

TEST(parts_of_one_matrix_work_on_each_other) {
  dense *a = on_device(CCU_DTYPE_F64, 6, 6, PADDED), *expected = copy_of(a);
  const dense *corner = times(block(a, 0, 0, 3, 2), block(a, 3, 3, 2, 3));
  FOR_ELEMENTS (i, j, corner) AT(expected, i, 3 + j) = AT(corner, i, j);
  for (size_t i = 0; i < 6; i++) AT(expected, i, 0) += 2 * AT(expected, i, 5);
  for (size_t i = 0; i < 6; i++) AT(expected, i, i) *= -1;
  expect_ok(ccu_blas_gemm(stream, ccu_submatrix(a->view, 0, 3, 3, 3), 1,
                          ccu_submatrix(a->view, 0, 0, 3, 2), ccu_submatrix(a->view, 3, 3, 2, 3),
                          0));
  expect_ok(ccu_blas_axpy(stream, ccu_matrix_column(a->view, 0), 2, ccu_matrix_column(a->view, 5)));
  expect_ok(ccu_blas_scal(stream, ccu_matrix_diagonal(a->view), -1));
  expect_close(fetch(a), expected, 1e-14);
}

TEST(calls_on_two_streams_keep_their_order) {
  enum { N = 1 << 20, ROUNDS = 10 };
  const ccu_slice_f64 x = ones(N), y = ones(N);
  ccu_stream other;
  assert_ok(ccu_stream_create(device, &other, NULL));
  double expected_x = 1, expected_y = 1;
  for (int round = 0; round < ROUNDS; round++) {
    assert_ok(ccu_blas_axpy(other, ccu_vector_of(y), 1, ccu_vector_of(x)));
    assert_ok(ccu_blas_axpy(stream, ccu_vector_of(x), 1, ccu_vector_of(y)));
    expected_x += expected_y += expected_x;
  }
  assert_ok(ccu_stream_destroy(&other));
  assert_near(total_of(x), (double)N * expected_x, 0);
}

enum { SIDE = 32, THREADS = 4, THREAD_CALLS = 50 };

typedef struct worker {
  pthread_t thread;
  ccu_stream stream;
  ccu_matmul plan;
  ccu_slice_f64 c, a, bias;
  ccu_status status;
} worker;

static ccu_matrix square(ccu_slice_f64 x) { return ccu_row_major(x, SIDE, SIDE); }

static void *work(void *data) {
  worker *w = data;
  for (int call = 0; call < THREAD_CALLS && !w->status; call++) {
    w->status = ccu_matmul_run(w->stream, w->plan, square(w->c), 1, square(w->a), square(w->a), 1,
                               ccu_vector_of(w->bias));
    if (!w->status)
      w->status = ccu_blas_gemm(w->stream, square(w->c), -1, square(w->a), square(w->a), 1);
  }
  return NULL;
}

/* Two of them share a stream. */
TEST(threads_share_a_plan_with_biases_of_their_own) {
  worker workers[THREADS];
  ccu_matmul plan;
  const ccu_slice_f64 a = ones(SIDE * SIDE);
  assert_ok(ccu_matmul_create(stream, &plan, square(ones(SIDE * SIDE)), square(a), square(a),
                              ccu_vector_of(ones(SIDE)), NULL));
  for (int i = 0; i < THREADS; i++) {
    workers[i] = (worker){
        .stream = stream, .plan = plan, .c = ones(SIDE * SIDE), .a = a, .bias = ones(SIDE)};
    assert_ok(ccu_fill(stream, workers[i].bias, (double)i));
    if (i >= 2) assert_ok(ccu_stream_create(device, &workers[i].stream, NULL));
  }
  for (int i = 0; i < THREADS; i++)
    assert_int_equal(pthread_create(&workers[i].thread, NULL, work, &workers[i]), 0);
  for (int i = 0; i < THREADS; i++) pthread_join(workers[i].thread, NULL);
  for (int i = 0; i < THREADS; i++) {
    assert_int_equal(workers[i].status, CCU_OK);
    assert_near(total_of(workers[i].c), SIDE * SIDE * (1.0 + THREAD_CALLS * i), 0);
  }
}

/* It has two branches, and a call that gives a GPU nothing to do. */
TEST(a_graph_keeps_its_plans_and_slices_and_replays_in_flat_memory) {
  const int replays = under_sanitizer() ? 10 : 1000;
  ccu_slice_f64 a = ones(SIDE * SIDE), b = ones(SIDE * SIDE);
  const ccu_slice_f64 c = ones(SIDE * SIDE), d = ones(SIDE * SIDE), norm = ones(1);
  ccu_stream other;
  ccu_matmul plan;
  ccu_blas_batch batch;
  ccu_graph graph;
  assert_ok(ccu_stream_create(device, &other, NULL));
  assert_ok(ccu_matmul_create(stream, &plan, square(c), square(a), square(b), CCU_NO_VECTOR, NULL));
  assert_ok(ccu_blas_batch_create(stream, &batch,
                                  &(ccu_blas_product){square(d), 2, square(a), square(b), 1}, 1));
  assert_ok(ccu_graph_begin(stream, &graph, NULL));
  assert_ok(ccu_graph_add_stream(graph, other));
  assert_ok(ccu_matmul_run(stream, plan, square(c), 1, square(a), square(b), 1, CCU_NO_VECTOR));
  assert_ok(ccu_blas_gemm(stream, square(c), 0, square(a), square(b), 1));
  assert_ok(ccu_blas_batch_run(other, batch));
  assert_ok(ccu_blas_asum_into(stream, ccu_vector_of(norm), ccu_vector_of(d)));
  assert_ok(ccu_graph_end(graph));
  assert_false(ccu_matmul_destroy(&plan) || ccu_blas_batch_destroy(&batch) || ccu_free(&a) ||
               ccu_free(&b) || ccu_stream_destroy(&other));
  assert_near(total_of(c), SIDE * SIDE, 0);

  const size_t before = bytes_in_use();
  for (int replay = 0; replay < replays; replay++) assert_ok(ccu_graph_launch(stream, graph));
  assert_int_equal(bytes_in_use(), before);
  assert_near(total_of(c), SIDE * SIDE * (1.0 + replays * SIDE), 0);
  assert_near(total_of(norm), SIDE * SIDE * (1.0 + 2 * replays * SIDE), 0);
  assert_ok(ccu_graph_destroy(&graph));
  assert_true(bytes_in_use() < before);
}

TEST(a_vector_may_be_longer_than_the_library_can_count) {
  const size_t count = on_gpu() && !under_sanitizer() ? ((size_t)1 << 31) + 1 : (size_t)3 << 20;
  ccu_slice_f32 x;
  if (count * sizeof(float) > device_info.memory_bytes / 4)
    skip_because("the device has too little memory");
  assert_ok(ccu_alloc_uninit(stream, &x, count));
  assert_ok(ccu_fill(stream, x, 1.0f));
  assert_ok(ccu_fill(stream, ccu_subslice(x, count - 1, 1), -3.0f));
  assert_ok(ccu_blas_scal(stream, ccu_vector_of(x), 2));
  size_t index;
  double total;
  assert_ok(ccu_blas_amax(stream, &index, ccu_vector_of(x)));
  assert_ok(ccu_blas_asum(stream, &total, ccu_vector_of(x)));
  assert_int_equal(index, count - 1);
  assert_near(total, 2.0 * (double)count + 4, 1e-5);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      case_test(parts_of_one_matrix_work_on_each_other),
      device_test(calls_on_two_streams_keep_their_order),
      device_test(threads_share_a_plan_with_biases_of_their_own),
      device_test(a_graph_keeps_its_plans_and_slices_and_replays_in_flat_memory),
      device_test(a_vector_may_be_longer_than_the_library_can_count),
  };
  return run_device_tests(tests);
}
