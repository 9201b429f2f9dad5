/* Each solver by its residuals, in every layout. */
#include "support/dense.h"

#include <ccuda/solver.h>

/* m x n, with k right-hand sides. */
static const shape shapes[] = {{0, 3, 2}, {3, 0, 2}, {3, 2, 0},   {1, 1, 1},  {1, 7, 2},
                               {7, 1, 2}, {9, 9, 1}, {13, 20, 3}, {41, 34, 5}};

static dense *output(const variant *v, unsigned which, size_t rows, size_t cols) {
  return poisoned(v->dtype, rows, cols, v->layouts[which]);
}

static size_t least(size_t a, size_t b) { return a < b ? a : b; }

/* Well conditioned, with its large elements off the diagonal so that it needs pivots. */
static dense *full_rank(const variant *v, size_t rows, size_t cols) {
  const size_t size = least(rows, cols);
  dense *a = sum(1 / sqrt((double)(rows + cols + 1)), random_values(rows, cols), 0, NULL);
  for (size_t i = 0; i < size; i++) AT(a, (i + 1) % size, i) += 2;
  return upload(v->dtype, a, v->layouts[1]);
}

static void expect_orthonormal(const variant *v, const dense *columns) {
  expect_close(times(transposed(columns), columns), identity(columns->cols), 2 * v->tolerance);
}

/* A captured case, and half of the others, leave the verdict on the device. */
static dense *verdict;

static ccu_solver_desc judging(const variant *v) {
  verdict = v->captured || v->other_flag ? on_device(CCU_DTYPE_I32, 1, 1, 0) : NULL;
  return (ccu_solver_desc){.failed_at = {verdict ? verdict->view.data : (ccu_view){0}}};
}

#define expect_solved(v, call)                            \
  do {                                                    \
    expect_queued(v, call);                               \
    if (verdict) expect(fetch(verdict)->values[0] == -1); \
  } while (0)

VARIANT_TEST(solve, shapes) {
  const dense *a = full_rank(v, v->m, v->m), *b = on_device(v->dtype, v->m, v->k, v->layouts[2]);
  dense *x = output(v, 0, v->m, v->k);
  const ccu_solver_desc desc = judging(v);
  expect_solved(v, ccu_solver_solve(stream, x->view, a->view, b->view, &desc));
  expect_close(times(a, fetch(x)), b, v->tolerance);
}

static void swap_rows(dense *a, const dense *pivots) {
  const dense *swapped = zeros(pivots->rows, a->cols);
  FOR_ELEMENTS (i, j, swapped) {
    const size_t other = (size_t)fmin(fabs(pivots->values[i]), (double)a->rows - 1);
    const double kept = AT(a, i, j);
    AT(a, i, j) = AT(a, other, j);
    AT(a, other, j) = kept;
  }
}

VARIANT_TEST(lu_of_any_shape, shapes) {
  const size_t size = least(v->m, v->n);
  dense *a = full_rank(v, v->m, v->n), *before = copy_of(a),
        *pivots = on_device(CCU_DTYPE_I32, size, 1, v->layouts[0] | COLUMN_MAJOR);
  const ccu_solver_desc desc = judging(v);
  expect_solved(v, ccu_solver_lu(stream, a->view, (ccu_slice_i32){pivots->view.data}, &desc));
  swap_rows(before, fetch(pivots));
  const dense *l = triangle_of(block(fetch(a), 0, 0, v->m, size), CCU_UNIT_LOWER, NULL),
              *u = triangle_of(block(a, 0, 0, size, v->n), CCU_UPPER, NULL);
  expect_close(times(l, u), before, v->tolerance);
}

VARIANT_TEST(lu_solve_also_for_the_transpose, shapes) {
  dense *lu = full_rank(v, v->m, v->m), *b = on_device(v->dtype, v->m, v->k, v->layouts[0]),
        *pivots = on_device(CCU_DTYPE_I32, v->m, 1, 0);
  const dense *a = copy_of(lu), *right = copy_of(b);
  expect_ok(ccu_solver_lu(stream, lu->view, (ccu_slice_i32){pivots->view.data}, NULL));
  fetch(lu)->is_output = fetch(pivots)->is_output = false;
  ccu_solver_desc desc = judging(v);
  desc.transposed = v->flag;
  expect_solved(
      v, ccu_solver_lu_solve(stream, b->view, lu->view, (ccu_slice_i32){pivots->view.data}, &desc));
  expect_close(times(v->flag ? transposed(a) : a, fetch(b)), right, v->tolerance);
}

VARIANT_TEST(cholesky_and_its_solve, shapes) {
  const dense *root = full_rank(v, v->m, v->m), *whole = times(root, transposed(root)),
              *rest = random_values(v->m, v->m);
  dense *a = upload(v->dtype, triangle_of(whole, v->triangle, rest), v->layouts[0]),
        *b = on_device(v->dtype, v->m, v->k, v->layouts[2]);
  const dense *before = copy_of(a), *right = copy_of(b);
  const ccu_solver_desc desc = judging(v);
  expect_solved(v, ccu_solver_cholesky(stream, a->view, v->triangle, &desc));
  const dense *factor = triangle_of(fetch(a), v->triangle, NULL),
              *lower = v->triangle == CCU_LOWER ? factor : transposed(factor);
  expect_close(times(lower, transposed(lower)), whole, 4 * v->tolerance);
  expect_close(a, triangle_of(a, v->triangle, before), 0);
  expect_solved(v, ccu_solver_cholesky_solve(stream, b->view, a->view, v->triangle, &desc));
  expect_close(times(whole, fetch(b)), right, 4 * v->tolerance);
}

/* The residual is orthogonal to the columns. */
static void expect_best_fit(const variant *v, const dense *a, const dense *x, const dense *b) {
  expect_close(times(transposed(a), sum(1, times(a, x), -1, b)), zeros(a->cols, b->cols),
               4 * v->tolerance);
}

VARIANT_TEST(qr_with_q_and_its_solve, shapes) {
  const size_t size = least(v->m, v->n), columns = v->flag ? v->m : size;
  dense *qr = full_rank(v, v->m, v->n), *q = output(v, 0, v->m, columns),
        *tau = poisoned(v->dtype, size, 1, v->layouts[0] | COLUMN_MAJOR);
  const dense *a = copy_of(qr);
  expect_queued(v, ccu_solver_qr(stream, qr->view, vector(tau)));
  fetch(qr)->is_output = fetch(tau)->is_output = false;
  expect_queued(v, ccu_solver_form_q(stream, q->view, qr->view, vector(tau)));
  expect_orthonormal(v, fetch(q));
  expect_close(times(q, triangle_of(block(qr, 0, 0, columns, v->n), CCU_UPPER, NULL)), a,
               2 * v->tolerance);
  if (v->m < v->n) return;
  dense *x = output(v, 0, v->n, v->k);
  const dense *b = on_device(v->dtype, v->m, v->k, v->layouts[2]);
  const ccu_solver_desc desc = judging(v);
  expect_solved(v, ccu_solver_qr_solve(stream, x->view, qr->view, vector(tau), b->view, &desc));
  expect_best_fit(v, a, fetch(x), b);
}

/* The shortest solution of a wide system is the one that its rows span. */
VARIANT_TEST(least_squares_tall_and_wide, shapes) {
  const dense *a = full_rank(v, v->m, v->n),
              *spanned = times(transposed(a), sum(0.25, random_values(v->m, v->k), 0, NULL));
  const dense *b =
      upload(v->dtype, v->m < v->n ? times(a, spanned) : random_values(v->m, v->k), v->layouts[2]);
  dense *x = output(v, 0, v->n, v->k);
  const ccu_solver_desc desc = judging(v);
  expect_solved(v, ccu_solver_least_squares(stream, x->view, a->view, b->view, &desc));
  expect_best_fit(v, a, fetch(x), b);
  if (v->m < v->n) expect_close(x, spanned, v->tolerance);
}

/* A factor may be thin, whole or left out. Those that are there must diagonalize a a' or a' a. */
static void check_svd(const variant *v, bool by_jacobi) {
  const size_t size = least(v->m, v->n), u_form = random_below(3), vt_form = random_below(3),
               rank = v->flag ? size : size / 2;
  const dense *product = times(random_values(v->m, rank), random_values(rank, v->n));
  const dense *a = upload(v->dtype, sum(2 / ((double)size + 1), product, 0, NULL), v->layouts[1]);
  dense *u = output(v, 0, v->m, u_form == 2 ? v->m : size),
        *vt = output(v, 2, vt_form == 2 ? v->n : size, v->n),
        *s = poisoned(v->dtype, size, 1, v->layouts[0] | COLUMN_MAJOR);
  const ccu_matrix u_view = u_form ? u->view : CCU_NO_MATRIX,
                   vt_view = vt_form ? vt->view : CCU_NO_MATRIX;
  expect_ok(by_jacobi ? ccu_solver_svd_jacobi(stream, u_view, vector(s), vt_view, a->view, NULL)
                      : ccu_solver_svd(stream, u_view, vector(s), vt_view, a->view));
  const dense *values = diagonal_of(fetch(s));
  double squares = 0;
  FOR_ELEMENTS (i, j, a) squares += AT(a, i, j) * AT(a, i, j);
  for (size_t i = 0; i < size; i++) expect(s->values[i] >= (i + 1 < size ? s->values[i + 1] : 0));
  expect(fabs(times(transposed(s), s)->values[0] - squares) <= 4 * v->tolerance * (1 + squares));
  if (u_form) expect_orthonormal(v, fetch(u));
  if (vt_form) expect_orthonormal(v, transposed(fetch(vt)));
  const dense *left = times(block(u, 0, 0, v->m, size), values),
              *thin_vt = block(vt, 0, 0, size, v->n), *right = times(values, thin_vt);
  if (u_form)
    expect_close(times(left, transposed(left)), times(a, transposed(a)), 4 * v->tolerance);
  if (vt_form)
    expect_close(times(transposed(right), right), times(transposed(a), a), 4 * v->tolerance);
  if (u_form && vt_form) expect_close(times(left, thin_vt), a, 2 * v->tolerance);
}

VARIANT_TEST(svd, shapes) { check_svd(v, false); }
VARIANT_TEST(jacobi_svd, shapes) { check_svd(v, true); }

VARIANT_TEST(eigenvalues_with_and_without_vectors, shapes) {
  const dense *a = upload(v->dtype, only_triangle(random_values(v->m, v->m), v->triangle),
                          v->layouts[1]),
              *whole = triangle_of(a, v->triangle, transposed(a));
  dense *vectors = output(v, 0, v->m, v->m),
        *values = poisoned(v->dtype, v->m, 1, v->layouts[2] | COLUMN_MAJOR),
        *alone = poisoned(v->dtype, v->m, 1, 0);
  expect_ok(ccu_solver_eigen(stream, vector(values), vectors->view, a->view, v->triangle));
  expect_ok(ccu_solver_eigen(stream, vector(alone), CCU_NO_MATRIX, a->view, v->triangle));
  expect_orthonormal(v, fetch(vectors));
  expect_close(times(whole, vectors), times(vectors, diagonal_of(fetch(values))), 4 * v->tolerance);
  expect_close(fetch(alone), values, 4 * v->tolerance);
  for (size_t i = 1; i < v->m; i++) expect(values->values[i - 1] <= values->values[i]);
}

/* The libraries change to blocked methods, with larger workspaces. */
TEST(larger_matrices) {
  const size_t m = on_gpu() && !under_sanitizer() ? 300 : 100;
  const variant v = {CCU_DTYPE_F64,
                     m,
                     m - 20,
                     3,
                     {0, COLUMN_MAJOR | PADDED | MISALIGNED, 0},
                     CCU_UPPER,
                     .flag = true,
                     .captured = true,
                     .tolerance = 1e-12};
  void (*const cases[])(const variant *) = {solve_case,
                                            cholesky_and_its_solve_case,
                                            qr_with_q_and_its_solve_case,
                                            svd_case,
                                            jacobi_svd_case,
                                            eigenvalues_with_and_without_vectors_case};
  for (size_t i = 0; i < COUNT(cases); i++) cases[i](&v);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      case_test(solve),
      case_test(lu_of_any_shape),
      case_test(lu_solve_also_for_the_transpose),
      case_test(cholesky_and_its_solve),
      case_test(qr_with_q_and_its_solve),
      case_test(least_squares_tall_and_wide),
      case_test(svd),
      case_test(jacobi_svd),
      case_test(eigenvalues_with_and_without_vectors),
      case_test(larger_matrices),
  };
  return run_device_tests(tests);
}
