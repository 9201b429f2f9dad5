/* Matrices that cannot be solved, and arguments that are refused. */
#include "support/dense.h"

#include <ccuda/solver.h>

#define expect_bad(call, ...) expect_refused(call, CCU_ERROR_ARGUMENT, __VA_ARGS__)
#define expect_numeric(call, ...) expect_refused(call, CCU_ERROR_NUMERIC, __VA_ARGS__)

static const shape sizes[] = {{6}, {40}};

static ccu_matrix scratch(const variant *v, const dense *values) {
  dense *made = upload(v->dtype, values, v->layouts[1]);
  made->is_output = true;
  return made->view;
}

static ccu_matrix room(const variant *v, size_t rows, size_t cols) {
  return scratch(v, random_values(rows, cols));
}

static ccu_vector room_for_list(const variant *v, size_t len) {
  return vector(fetch(on_device(v->dtype, len, 1, 0)));
}

static ccu_slice_i32 integers(const dense *values) {
  return (ccu_slice_i32){fetch(upload(CCU_DTYPE_I32, values, 0))->view.data};
}

static dense *definite(size_t size) {
  return sum(0.5 / (double)size, random_values(size, size), 1, identity(size));
}

VARIANT_TEST(a_singular_matrix_names_its_column, sizes) {
  dense *a = definite(v->m);
  for (size_t i = 0; i < v->m; i++) AT(a, i, 4) = v->flag ? 0 : v->other_flag ? NAN : INFINITY;
  expect_numeric(ccu_solver_solve(stream, room(v, v->m, 2), scratch(v, a), room(v, v->m, 2), NULL),
                 "ccu_solver_solve: ", "singular", "column 4");
  expect(ccu_last_error()->vendor_code == 5);
  expect_numeric(
      ccu_solver_least_squares(stream, room(v, v->m, 2), scratch(v, a), room(v, v->m, 2), NULL),
      "full rank", "column 4");

  dense *failed_at = on_device(CCU_DTYPE_I32, 1, 1, 0);
  const ccu_matrix lu = scratch(v, a);
  const ccu_slice_i32 pivots = integers(zeros(v->m, 1));
  expect_queued(v, ccu_solver_lu(stream, lu, pivots,
                                 &(ccu_solver_desc){.failed_at = {failed_at->view.data}}));
  expect(fetch(failed_at)->values[0] == 4);
  expect_numeric(ccu_solver_lu_solve(stream, room(v, v->m, 2), lu, pivots, NULL), "column 4");
}

VARIANT_TEST(a_pivot_out_of_range_touches_no_other_memory, sizes) {
  dense *pivots = zeros(v->m, 1), *b = on_device(v->dtype, v->m, 2, v->layouts[0]);
  for (size_t i = 0; i < v->m; i++) pivots->values[i] = (double)i;
  pivots->values[3] = (double[]){-1, (double)v->m, INT32_MAX, INT32_MIN}[random_below(4)];
  expect_numeric(
      ccu_solver_lu_solve(stream, b->view, scratch(v, definite(v->m)), integers(pivots), NULL),
      "out of range", "column 3");
  fetch(b);
}

VARIANT_TEST(an_indefinite_matrix_names_its_column, sizes) {
  dense *a = definite(v->m);
  if (v->flag) AT(a, 3, 3) = v->other_flag ? -1 : INFINITY;
  else AT(a, 3, 1) = AT(a, 1, 3) = NAN;
  expect_numeric(ccu_solver_cholesky(stream, scratch(v, a), v->triangle, NULL),
                 "not positive definite", "column 3");
  AT(a, 3, 3) = 0;
  expect_numeric(
      ccu_solver_cholesky_solve(stream, room(v, v->m, 1), scratch(v, a), v->triangle, NULL),
      "singular", "column 3");
}

VARIANT_TEST(rank_is_judged_whatever_the_scale_of_a_column, sizes) {
  dense *a = random_values(v->m, 4);
  for (size_t i = 0; i < v->m; i++) AT(a, i, 1) *= 1e-12;
  expect_ok(ccu_solver_least_squares(stream, room(v, 4, 1), scratch(v, a), room(v, v->m, 1), NULL));
  for (size_t i = 0; i < v->m; i++) AT(a, i, 3) = AT(a, i, 0) / 3 - AT(a, i, 2);
  expect_numeric(
      ccu_solver_least_squares(stream, room(v, 4, 1), scratch(v, a), room(v, v->m, 1), NULL),
      "span column 3");
  expect_numeric(ccu_solver_least_squares(stream, room(v, v->m, 1), scratch(v, transposed(a)),
                                          room(v, 4, 1), NULL),
                 "span row 3");
  AT(a, 0, 3) += 0.01;
  expect_ok(ccu_solver_least_squares(stream, room(v, 4, 1), scratch(v, a), room(v, v->m, 1), NULL));
  expect_numeric(ccu_solver_least_squares(stream, room(v, 4, 1), scratch(v, a), room(v, v->m, 1),
                                          &(ccu_solver_desc){.rank_tolerance = 0.05}),
                 "column 3");
}

VARIANT_TEST(spectra_need_finite_matrices, sizes) {
  dense *a = random_values(v->m, v->m);
  AT(a, 4, 2) = v->flag ? NAN : -INFINITY;
  const ccu_matrix none = CCU_NO_MATRIX, square = scratch(v, a),
                   wide = ccu_submatrix(square, 0, 0, 5, 6);
  expect_numeric(ccu_solver_svd(stream, none, room_for_list(v, v->m), none, square),
                 "ccu_solver_svd: ", "row 4, column 2");
  expect_numeric(ccu_solver_svd_jacobi(stream, none, room_for_list(v, 5), none, wide, NULL),
                 "row 4, column 2");
  expect_numeric(ccu_solver_eigen(stream, room_for_list(v, v->m), none, square, CCU_LOWER),
                 "row 4, column 2");
}

static const variant plain = {CCU_DTYPE_F64};

TEST(jacobi_heeds_its_tolerance_and_its_sweeps) {
  const ccu_matrix none = CCU_NO_MATRIX, a = room(&plain, 96, 80);
  const ccu_vector s = room_for_list(&plain, 80);
  int fine = 0, coarse = 0, cut_short = 0;
  expect_ok(ccu_solver_svd_jacobi(stream, none, s, none, a, &(ccu_jacobi_desc){.sweeps = &fine}));
  expect_ok(
      ccu_solver_svd_jacobi(stream, none, s, none, a, &(ccu_jacobi_desc){0.01, .sweeps = &coarse}));
  expect_numeric(
      ccu_solver_svd_jacobi(stream, none, s, none, a, &(ccu_jacobi_desc){0, 2, &cut_short}),
      "did not converge", "in 2 sweeps");
  if (!(0 < coarse && coarse < fine && cut_short == 2))
    complain("the sweeps are %d, %d and %d", fine, coarse, cut_short);
  expect_bad(ccu_solver_svd_jacobi(stream, none, s, none, a, &(ccu_jacobi_desc){NAN}),
             "tolerance is");
  expect_bad(ccu_solver_svd_jacobi(stream, none, s, none, a, &(ccu_jacobi_desc){0, -1}),
             "max_sweeps is -1");
}

TEST(bad_arguments_are_refused) {
  const ccu_matrix none = CCU_NO_MATRIX, a = room(&plain, 3, 3), tall = room(&plain, 4, 3),
                   x = room(&plain, 3, 1), b = room(&plain, 4, 1);
  const ccu_vector two = room_for_list(&plain, 2), three = room_for_list(&plain, 3);
  const ccu_slice_i32 pivots = integers(zeros(3, 1));
  expect_bad(ccu_solver_solve(stream, x, tall, b, NULL), "square", "a is 4 x 3");
  expect_bad(ccu_solver_solve(stream, b, a, x, NULL), "one shape");
  expect_bad(ccu_solver_solve(stream, x, a, x, NULL), "x and b overlap");
  expect_bad(ccu_solver_lu(stream, a, ccu_subslice(pivots, 0, 2), NULL), "pivots has 2 elements");
  expect_bad(ccu_solver_lu(stream, a, pivots, &(ccu_solver_desc){.transposed = true}),
             "only for ccu_solver_lu_solve");
  expect_bad(
      ccu_solver_lu(stream, a, pivots, &(ccu_solver_desc){.failed_at = integers(zeros(2, 1))}),
      "one element");
  expect_bad(
      ccu_solver_lu(stream, a, pivots, &(ccu_solver_desc){.failed_at = ccu_subslice(pivots, 0, 1)}),
      "overlap");
  expect_bad(ccu_solver_lu_solve(stream, b, a, pivots, NULL), "the rows of b");
  expect_bad(ccu_solver_cholesky(stream, tall, CCU_LOWER, NULL), "square");
  expect_bad(ccu_solver_cholesky_solve(stream, x, a, CCU_UNIT_UPPER, NULL), "neither");
  expect_bad(ccu_solver_qr(stream, tall, two), "tau needs");
  expect_bad(ccu_solver_qr(stream, tall, ccu_matrix_column(a, 0)), "must be dense");
  expect_bad(ccu_solver_form_q(stream, b, tall, three), "q is 4 x 1");
  expect_bad(ccu_solver_qr_solve(stream, b, ccu_transposed(tall), three, x, NULL),
             "must not be wide");
  expect_bad(ccu_solver_least_squares(stream, b, tall, x, NULL),
             "x is 4 x 1, b is 3 x 1 and a is 4 x 3");
  expect_bad(ccu_solver_least_squares(stream, x, tall, b, &(ccu_solver_desc){.rank_tolerance = -1}),
             "rank_tolerance is -1");
  expect_bad(ccu_solver_svd(stream, none, two, none, tall), "s has 2 elements");
  expect_bad(ccu_solver_svd(stream, a, three, none, tall), "u is 3 x 3");
  expect_bad(ccu_solver_svd(stream, none, three, x, tall), "vt is 3 x 1");
  expect_bad(ccu_solver_eigen(stream, three, a, a, CCU_LOWER), "a and vectors overlap");
  expect_bad(ccu_solver_eigen(stream, two, none, a, CCU_LOWER), "n values");
  ccu_matrix huge = a;
  huge.rows = huge.cols = huge.stride = 50000;
  huge.data.len = SIZE_MAX / 8;
  expect_bad(ccu_solver_eigen(stream, two, none, huge, CCU_LOWER), "the limit is 32766");
  expect_bad(ccu_solver_cholesky(stream, huge, CCU_LOWER, NULL), "50000 x 50000",
             "the limit for a solver");

  ccu_graph graph;
  assert_ok(ccu_graph_begin(stream, &graph, NULL));
  expect_refused(ccu_solver_lu(stream, a, pivots, NULL), CCU_ERROR_STATE,
                 "ccu_solver_lu: ", "is capturing");
  expect_refused(ccu_solver_svd(stream, none, three, none, a), CCU_ERROR_STATE, "is capturing");
  assert_ok(ccu_graph_destroy(&graph));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      case_test(bad_arguments_are_refused),
      case_test(jacobi_heeds_its_tolerance_and_its_sweeps),
      case_test(spectra_need_finite_matrices),
      case_test(rank_is_judged_whatever_the_scale_of_a_column),
      case_test(an_indefinite_matrix_names_its_column),
      case_test(a_pivot_out_of_range_touches_no_other_memory),
      case_test(a_singular_matrix_names_its_column),
  };
  return run_device_tests(tests);
}
