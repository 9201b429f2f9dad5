/* What the views, BLAS, batches and plans refuse. Nothing that is refused may write. */
#include "support/dense.h"

#include <ccuda/blas.h>
#include <ccuda/matmul.h>

#define expect_bad(call, ...) expect_refused(call, CCU_ERROR_ARGUMENT, __VA_ARGS__)

static ccu_matrix typed(ccu_dtype dtype, size_t rows, size_t cols) {
  return on_device(dtype, rows, cols, 0)->view;
}
static ccu_matrix matrix(size_t rows, size_t cols) { return typed(CCU_DTYPE_F32, rows, cols); }
static ccu_vector list(size_t len) { return ccu_matrix_column(matrix(len, 1), 0); }
static ccu_slice_f32 slice(size_t len) { return (ccu_slice_f32){matrix(len, 1).data}; }
static ccu_status clear(ccu_matrix c) { return ccu_blas_geam(stream, c, 0, c, 0, c); }

TEST(a_view_must_fit_its_slice) {
  const ccu_slice_f32 x = slice(12);
  expect_refused(clear(ccu_row_major(x, 4, 4)), CCU_ERROR_RANGE, "ccu_blas_geam: c is 4 x 4",
                 "needs 16 elements", "has 12");
  expect_refused(clear(ccu_matrix_of(x, 3, 3, 5, CCU_COLUMN_MAJOR)), CCU_ERROR_RANGE, "stride of 5",
                 "needs 13");
  expect_bad(clear(ccu_matrix_of(x, 2, 4, 3, CCU_ROW_MAJOR)), "2 x 4 and row-major",
             "stride is only 3");
  expect_bad(clear(ccu_row_major(x, (size_t)1 << 31, 0)), "the limit of each is 2147483647");
  expect_bad(clear(ccu_matrix_of(x, 2, 2, 0, (ccu_order)7)), "no ccu_order");
  expect_bad(clear(CCU_NO_MATRIX), "c is a zero view");
  expect_bad(clear(ccu_batched(ccu_row_major(x, 2, 2), 2, 4)), "does not take");
  expect_refused(clear(ccu_submatrix(ccu_row_major(x, 3, 4), 1, 2, 2, 3)), CCU_ERROR_RANGE,
                 "takes 3", "from index 2 of only 4");
  expect_refused(clear(ccu_submatrix(ccu_row_major(x, 9, 4), 8, 0, 1, 1)), CCU_ERROR_RANGE,
                 "its slice has 0");
  expect_refused(ccu_blas_scal(stream, ccu_matrix_row(ccu_row_major(x, 3, 4), 3), 2),
                 CCU_ERROR_RANGE, "from index 3 of only 3");
  expect_refused(ccu_blas_scal(stream, ccu_vector_of(ccu_subslice(x, 10, 3)), 2), CCU_ERROR_RANGE,
                 "x is out of range");
  expect_refused(ccu_blas_scal(stream, ccu_strided(x, 5, 3), 2), CCU_ERROR_RANGE,
                 "x has 5 elements", "needs 13");
  expect_refused(ccu_blas_scal(stream, ccu_strided(x, SIZE_MAX, 3), 2), CCU_ERROR_RANGE,
                 "needs more than");
  expect_bad(ccu_blas_scal(stream, ccu_strided(x, 5, 0), 2), "stride of 0");
  expect_bad(ccu_blas_scal(stream, ccu_strided(x, 2, (size_t)-1), 2), "must be 1 to 2147483647");
  ccu_vector forged = ccu_vector_of(x);
  forged.len = forged.data.len = 1000;
  expect_refused(ccu_blas_scal(stream, forged, 2), CCU_ERROR_RANGE, "of a buffer of");
  forged.data.address = (char *)forged.data.address + 1;
  expect_bad(ccu_blas_scal(stream, forged, 2), "aligned to 4 bytes");
}

TEST(handles_must_be_live_and_of_one_device) {
  ccu_slice_f32 x, foreign;
  CCU_AUTO(ccu_device) other = {0};
  assert_ok(ccu_device_open(&other, NULL));
  assert_ok(ccu_alloc(ccu_device_stream(other), &foreign, 4));
  assert_ok(ccu_alloc(stream, &x, 4));
  const ccu_vector stale = ccu_vector_of(x);
  assert_ok(ccu_free(&x));
  expect_refused(ccu_blas_scal(stream, stale, 2), CCU_ERROR_HANDLE, "x is stale");
  expect_refused(ccu_blas_copy(stream, list(4), ccu_vector_of(foreign)), CCU_ERROR_HANDLE,
                 "x belongs to another device");
  expect_refused(ccu_blas_scal((ccu_stream){0}, list(0), 2), CCU_ERROR_HANDLE,
                 "stream is a zero handle");
}

TEST(types_must_agree) {
  const ccu_matrix f32 = matrix(2, 2), f64 = typed(CCU_DTYPE_F64, 2, 2),
                   f16 = typed(CCU_DTYPE_F16, 2, 2), bf16 = typed(CCU_DTYPE_BF16, 2, 2);
  expect_bad(ccu_blas_copy_matrix(stream, f32, f64), "a holds f64, but must hold f32, as c does");
  expect_bad(clear(f16), "c holds f16, but must hold f32 or f64");
  expect_bad(ccu_blas_gemm(stream, f32, 1, f16, bf16, 0),
             "b holds bf16, but must hold f16, as a does");
  expect_bad(ccu_blas_gemm(stream, f16, 1, f32, f32, 0), "a holds f32, but must hold f16");
  expect_bad(ccu_blas_gemm(stream, f64, 1, f32, f32, 0), "must hold f64");
  expect_bad(ccu_blas_amax_into(stream, list(1), list(3)), "result holds f32, but must hold i64");
}

TEST(shapes_must_agree_and_are_shown) {
  const ccu_matrix a = matrix(2, 3), b = matrix(2, 3), c = matrix(2, 2), square = matrix(3, 3);
  const ccu_vector two = list(2), three = list(3);
  size_t index;
  expect_bad(ccu_blas_gemm(stream, c, 1, a, b, 0), "c is 2 x 2, a is 2 x 3 and b is 2 x 3");
  expect_bad(ccu_blas_axpy(stream, two, 1, three), "x has 3 elements and y has 2");
  expect_bad(ccu_blas_dot_into(stream, list(1), two, three), "one length");
  expect_bad(ccu_blas_nrm2_into(stream, two, three), "one element");
  expect_bad(ccu_blas_amin(stream, &index, list(0)), "needs an element");
  expect_bad(ccu_blas_asum(stream, NULL, two), "result is NULL");
  expect_bad(ccu_blas_gemv(stream, three, 1, a, two, 0),
             "y has 3 elements, a is 2 x 3 and x has 2");
  expect_bad(ccu_blas_symv(stream, two, 1, a, CCU_LOWER, three, 0), "square");
  expect_bad(ccu_blas_ger(stream, a, 1, three, two), "each row of a");
  expect_bad(ccu_blas_syr(stream, c, CCU_LOWER, 1, three), "square");
  expect_bad(ccu_blas_trsv(stream, two, a, CCU_LOWER), "square");
  expect_bad(ccu_blas_symm(stream, a, 1, CCU_LEFT, square, CCU_LOWER, b, 0), "on the left");
  expect_bad(ccu_blas_symm(stream, a, 1, CCU_RIGHT, square, CCU_LOWER, c, 0), "one shape");
  expect_bad(ccu_blas_syrk(stream, square, CCU_LOWER, 1, a, 0), "the rows of a");
  expect_bad(ccu_blas_trsm(stream, a, 1, CCU_RIGHT, c, CCU_LOWER), "on the right");
  expect_bad(ccu_blas_geam(stream, a, 1, b, 1, c), "one shape");
  expect_bad(ccu_blas_dgmm(stream, a, CCU_LEFT, three, b), "each row");
  expect_bad(ccu_blas_trmm(stream, a, 1, (ccu_side)2, c, CCU_LOWER), "no ccu_side");
  expect_bad(ccu_blas_trmv(stream, two, c, (ccu_triangle)4), "no ccu_triangle");
  expect_bad(ccu_blas_syr(stream, c, CCU_UNIT_LOWER, 1, two), "neither");
  const ccu_matrix batch = batch_on_device(CCU_DTYPE_F32, 3, 2, 2, 0)->view;
  expect_bad(ccu_blas_gemm(stream, c, 1, batch, batch, 0), "a is a batch of 3, each 2 x 2");
  expect_bad(ccu_blas_gemm(stream, ccu_batched(batch, 3, 3), 1, c, c, 0),
             "overlap at a batch stride of 3");
  expect_bad(ccu_blas_gemm(stream, c, 1, c, matrix(2, 2), 0), "c and a overlap");
  expect_bad(ccu_blas_copy_matrix(stream, c, ccu_transposed(c)), "c and a overlap");
}

enum { ARENA = 300 };

static ccu_matrix random_view(ccu_slice_f32 arena, size_t batch, size_t rows, size_t cols) {
  const ccu_order order = (ccu_order)random_below(2);
  const size_t first = random_below(30), stride = 4 + random_below(3) * 4;
  return ccu_batched(
      ccu_matrix_of(ccu_subslice(arena, first, ARENA - first), rows, cols, stride, order), batch,
      random_below(60));
}

/* Counts, for each element of the arena, how many of the view's lie there. */
static void mark(unsigned char *counts, ccu_slice_f32 arena, ccu_matrix view) {
  counts += (float *)view.data.address - arena.device_ptr;
  if (view.order == CCU_COLUMN_MAJOR) view = ccu_transposed(view);
  for (size_t index = 0; index < view.batch; index++)
    FOR_ELEMENTS (i, j, &view) counts[index * view.batch_stride + i * view.stride + j]++;
}

TEST(overlap_is_refused_exactly_where_an_element_is_shared) {
  ccu_slice_f32 arena;
  assert_ok(ccu_alloc(stream, &arena, ARENA));
  size_t refused = 0, rounds = 3000;
  for (size_t round = 0; round < rounds; round++) {
    const size_t batch = 1 + random_below(3), m = 1 + random_below(3), n = 1 + random_below(3);
    const ccu_matrix c = random_view(arena, batch, m, n), a = random_view(arena, batch, m, n);
    unsigned char written[ARENA] = {0}, read[ARENA] = {0};
    mark(written, arena, c);
    mark(read, arena, a);
    bool overlaps = false;
    for (size_t i = 0; i < ARENA; i++) overlaps |= written[i] > 1 || (written[i] && read[i]);
    refused += overlaps;
    expect_status(
        ccu_blas_gemm(stream, c, 0, a, ccu_row_major(ccu_subslice(arena, ARENA - 9, 9), n, n), 0),
        overlaps ? CCU_ERROR_ARGUMENT : CCU_OK, __LINE__,
        (const char *[]){overlaps ? "overlap" : NULL, NULL});
  }
  expect(refused > rounds / 10 && refused < rounds * 9 / 10);
}

TEST(a_capture_refuses_what_answers_the_host) {
  const ccu_matrix c = matrix(2, 2), a = matrix(2, 2);
  const ccu_vector x = list(3);
  ccu_matmul plan, unmade;
  ccu_blas_batch batch;
  ccu_graph graph;
  double norm;
  assert_ok(ccu_matmul_create(stream, &plan, c, a, a, CCU_NO_VECTOR, NULL));
  assert_ok(ccu_graph_begin(stream, &graph, NULL));
  expect_refused(ccu_blas_nrm2(stream, &norm, x), CCU_ERROR_STATE, "is capturing");
  expect_refused(ccu_matmul_create(stream, &unmade, c, a, a, CCU_NO_VECTOR, NULL), CCU_ERROR_STATE,
                 "is capturing");
  expect_refused(ccu_matmul_tune(stream, plan, c, a, a, CCU_NO_VECTOR), CCU_ERROR_STATE,
                 "ccu_matmul_tune:", "is capturing");
  expect_refused(ccu_blas_batch_create(stream, &batch, NULL, 0), CCU_ERROR_STATE, "is capturing");
  assert_ok(ccu_graph_destroy(&graph));
}

TEST(a_batch_needs_independent_products_and_live_slices) {
  const ccu_matrix a = matrix(2, 2), c = matrix(2, 2), d = matrix(2, 2),
                   f64 = typed(CCU_DTYPE_F64, 2, 2);
  ccu_blas_batch batch;
#define CREATE(...) \
  ccu_blas_batch_create(stream, &batch, (ccu_blas_product[]){{c, 1, a, a}, __VA_ARGS__}, 2)
  expect_bad(CREATE({c, 1, a, a}), "c of products[0]", "c of products[1]", "overlap");
  expect_bad(CREATE({d, 1, a, c}), "c of products[0]", "b of products[1]");
  expect_bad(CREATE({d, 1, a, matrix(3, 2)}), "ccu_blas_batch_create: in products[1]",
             "b is 3 x 2");
  expect_bad(CREATE({typed(CCU_DTYPE_F64, 2, 2), 1, f64, f64}), "unlike those of the first");
  expect_bad(ccu_blas_batch_create(stream, &batch, NULL, 1), "products is NULL");
  expect_bad(ccu_blas_batch_create(stream, NULL, NULL, 0), "batch is NULL");
  expect_bad(ccu_blas_batch_create(stream, &batch, &(ccu_blas_product){c}, SIZE_MAX),
             "the limit is 1048576");
  expect_refused(ccu_blas_batch_run(stream, batch), CCU_ERROR_HANDLE, "zero handle");

  ccu_slice_f32 x;
  assert_ok(ccu_alloc(stream, &x, 4));
  assert_ok(CREATE({ccu_row_major(x, 2, 2), 1, a, a}));
  assert_ok(ccu_free(&x));
  expect_refused(ccu_blas_batch_run(stream, batch), CCU_ERROR_HANDLE,
                 "a matrix of the batch is stale");
  expect_refused(ccu_matmul_choose((ccu_matmul){batch.id}, 0), CCU_ERROR_HANDLE,
                 "not a handle of this kind");
  ccu_blas_batch stale = batch;
  assert_ok(ccu_blas_batch_destroy(&batch));
  assert_ok(ccu_blas_batch_destroy(&batch));
  expect_refused(ccu_blas_batch_destroy(&stale), CCU_ERROR_HANDLE, "batch is stale");
}

TEST(a_plan_takes_only_what_it_was_made_for) {
  const ccu_matrix c = matrix(4, 4), a = matrix(4, 4),
                   misaligned = on_device(CCU_DTYPE_F32, 4, 4, MISALIGNED)->view;
  const ccu_vector none = CCU_NO_VECTOR;
  ccu_matmul plan;
  expect_bad(ccu_matmul_create(stream, NULL, c, a, a, none, NULL), "plan is NULL");
  expect_bad(ccu_matmul_create(stream, &plan, c, a, a, list(3), NULL), "each column of c");
  expect_bad(ccu_matmul_create(stream, &plan, c, a, a, ccu_matrix_column(a, 0), NULL),
             "must be dense");
  expect_bad(ccu_matmul_create(stream, &plan, ccu_transposed(c), a, a, list(4), NULL),
             "row-major c");
  expect_bad(ccu_matmul_create(stream, &plan, c, matrix(4, 0), matrix(0, 4), none, NULL),
             "needs a column");
  expect_bad(
      ccu_matmul_create(stream, &plan, c, a, a, none, &(ccu_matmul_desc){(ccu_matmul_activation)4}),
      "no ccu_matmul_activation");
  const ccu_matrix e4m3 = typed(CCU_DTYPE_E4M3, 4, 16), e5m2 = typed(CCU_DTYPE_E5M2, 4, 16),
                   narrow = typed(CCU_DTYPE_E4M3, 4, 8);
  expect_bad(ccu_matmul_create(stream, &plan, c, e4m3, ccu_transposed(e4m3), none,
                               &(ccu_matmul_desc){.tf32 = true}),
             "tf32 is for f32");
  expect_bad(ccu_matmul_create(stream, &plan, c, e4m3, typed(CCU_DTYPE_E4M3, 16, 4), none, NULL),
             "column-major b");
  expect_bad(ccu_matmul_create(stream, &plan, c, e5m2, ccu_transposed(e5m2), none, NULL),
             "must hold e4m3");
  expect_bad(ccu_matmul_create(stream, &plan, c, narrow, ccu_transposed(narrow), none, NULL),
             "line of a", "16 bytes");
  expect_bad(ccu_blas_gemm(stream, c, 1, e4m3, ccu_transposed(e4m3), 0), "a holds e4m3");

  assert_ok(ccu_matmul_create(stream, &plan, c, a, a, none, NULL));
  expect_bad(ccu_matmul_run(stream, plan, c, 1, a, ccu_transposed(a), 0, none),
             "b is 4 x 4 of f32, column-major", "the plan is for 4 x 4 of f32, row-major");
  expect_bad(ccu_matmul_run(stream, plan, c, 1, misaligned, a, 0, none), "a is aligned to 4 bytes");
  expect_bad(ccu_matmul_run(stream, plan, c, 1, a, a, 0, list(4)), "without a bias");
  expect_bad(ccu_matmul_get_info(plan, NULL), "info is NULL");
  const ccu_matmul stale = plan;
  assert_ok(ccu_matmul_destroy(&plan));
  expect_refused(ccu_matmul_run(stream, stale, c, 1, a, a, 0, none), CCU_ERROR_HANDLE,
                 "plan is stale");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      case_test(a_view_must_fit_its_slice),
      case_test(handles_must_be_live_and_of_one_device),
      case_test(types_must_agree),
      case_test(shapes_must_agree_and_are_shown),
      case_test(overlap_is_refused_exactly_where_an_element_is_shared),
      case_test(a_capture_refuses_what_answers_the_host),
      case_test(a_batch_needs_independent_products_and_live_slices),
      case_test(a_plan_takes_only_what_it_was_made_for),
  };
  return run_device_tests(tests);
}
