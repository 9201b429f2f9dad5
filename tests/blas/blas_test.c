/* Each BLAS routine against its definition, in every layout. */
#include "support/dense.h"

#include <ccuda/blas.h>

static const shape lengths[] = {{0}, {1}, {7}, {1031}};
static const shape shapes[] = {{0, 3, 2}, {3, 0, 2}, {3, 2, 0},   {1, 1, 1},    {1, 7, 5},
                               {7, 1, 5}, {7, 5, 1}, {13, 9, 17}, {32, 16, 48}, {67, 35, 21}};

static dense *operand(const variant *v, unsigned which, size_t rows, size_t cols) {
  return on_device(v->dtype, rows, cols, v->layouts[which]);
}

static dense *output(const variant *v, size_t rows, size_t cols) {
  return v->beta == 0 ? poisoned(v->dtype, rows, cols, v->layouts[0]) : operand(v, 0, rows, cols);
}

static void expect_output(const variant *v, dense *actual, const dense *expected) {
  expect_close(fetch(actual), expected, v->tolerance);
}

VARIANT_TEST(axpy_scal_and_copy, lengths) {
  dense *y = operand(v, 0, v->m, 1), *x = operand(v, 1, v->m, 1);
  const dense *added = sum(v->alpha, x, 1, y);
  expect_queued(v, ccu_blas_axpy(stream, vector(y), v->alpha, vector(x)));
  expect_close(fetch(y), added, 2 * epsilon_of(v->dtype));
  const dense *scaled = sum(v->beta, y, 0, NULL);
  expect_queued(v, ccu_blas_scal(stream, vector(y), v->beta));
  expect_close(fetch(y), scaled, 0);
  expect_queued(v, ccu_blas_copy(stream, vector(y), vector(x)));
  expect_close(fetch(y), x, 0);
}

VARIANT_TEST(swap_and_rot, lengths) {
  dense *x = operand(v, 0, v->m, 1), *y = operand(v, 1, v->m, 1);
  const dense *old_x = copy_of(x), *old_y = copy_of(y);
  expect_queued(v, ccu_blas_swap(stream, vector(x), vector(y)));
  expect_close(fetch(x), old_y, 0);
  expect_close(fetch(y), old_x, 0);
  expect_queued(v, ccu_blas_rot(stream, vector(x), vector(y), 0.6, 0.8));
  expect_close(fetch(x), sum(0.6, old_y, 0.8, old_x), 4 * epsilon_of(v->dtype));
  expect_close(fetch(y), sum(0.6, old_x, -0.8, old_y), 4 * epsilon_of(v->dtype));
}

TEST(rotg_zeroes_the_second_element) {
  static const double cases[][3] = {{3, 4, 5},   {-4, 3, -5}, {3, -4, -5},          {0, 2, 2},
                                    {-2, 0, -2}, {0, 0, 0},   {3e200, 4e200, 5e200}};
  for (size_t i = 0; i < COUNT(cases); i++) {
    const double a = cases[i][0], b = cases[i][1];
    const ccu_rotation turn = ccu_blas_rotg(a, b);
    assert_near(turn.r, cases[i][2], 1e-15);
    assert_near(turn.c * a + turn.s * b, turn.r, 1e-15);
    assert_near(turn.c * b, turn.s * a, 1e-15);
    assert_near(hypot(turn.c, turn.s), 1, 1e-15);
  }
}

VARIANT_TEST(sums_reach_the_host_and_the_device, lengths) {
  const dense *x = operand(v, 0, v->m, 1), *y = operand(v, 1, v->m, 1);
  dense *expected = zeros(3, 1), *on_host = zeros(3, 1),
        *results = poisoned(v->dtype, 3, 1, v->layouts[2]);
  expected->values[0] = times(transposed(x), y)->values[0];
  expected->values[1] = sqrt(times(transposed(x), x)->values[0]);
  for (size_t i = 0; i < v->m; i++) expected->values[2] += fabs(x->values[i]);
  expect_queued(v,
                ccu_blas_dot_into(stream, ccu_matrix_row(results->view, 0), vector(x), vector(y)));
  expect_queued(v, ccu_blas_nrm2_into(stream, ccu_matrix_row(results->view, 1), vector(x)));
  expect_queued(v, ccu_blas_asum_into(stream, ccu_matrix_row(results->view, 2), vector(x)));
  expect_ok(ccu_blas_dot(stream, &on_host->values[0], vector(x), vector(y)));
  expect_ok(ccu_blas_nrm2(stream, &on_host->values[1], vector(x)));
  expect_ok(ccu_blas_asum(stream, &on_host->values[2], vector(x)));
  expect_close(on_host, expected, v->tolerance);
  expect_output(v, results, expected);
}

VARIANT_TEST(extremes_are_the_first_and_count_from_zero, lengths) {
  dense *x = operand(v, 0, v->m + 1, 1), *found = on_device(CCU_DTYPE_I64, 2, 1, v->layouts[1]);
  size_t largest = 0, smallest = 0, index = SIZE_MAX;
  for (size_t i = 0; i < x->rows; i++) {
    x->values[i] = round(8 * x->values[i]);
    if (fabs(x->values[i]) > fabs(x->values[largest])) largest = i;
    if (fabs(x->values[i]) < fabs(x->values[smallest])) smallest = i;
  }
  store(x);
  expect(!ccu_blas_amax(stream, &index, vector(x)) && index == largest);
  expect(!ccu_blas_amin(stream, &index, vector(x)) && index == smallest);
  expect_queued(v, ccu_blas_amax_into(stream, ccu_matrix_row(found->view, 0), vector(x)));
  expect_queued(v, ccu_blas_amin_into(stream, ccu_matrix_row(found->view, 1), vector(x)));
  expect(fetch(found)->values[0] == (double)largest && found->values[1] == (double)smallest);
}

VARIANT_TEST(gemv, shapes) {
  dense *y = output(v, v->m, 1);
  const dense *a = operand(v, 1, v->m, v->n), *x = operand(v, 2, v->n, 1),
              *expected = sum(v->alpha, times(a, x), v->beta, y);
  expect_queued(v, ccu_blas_gemv(stream, vector(y), v->alpha, a->view, vector(x), v->beta));
  expect_output(v, y, expected);
}

/* A matrix of which the device has only the triangle. */
static dense *symmetric(const variant *v, size_t size, const dense **whole) {
  dense *a = upload(v->dtype, only_triangle(random_values(size, size), v->triangle), v->layouts[1]);
  *whole = triangle_of(a, v->triangle, transposed(a));
  return a;
}

VARIANT_TEST(symv, shapes) {
  dense *y = output(v, v->m, 1);
  const dense *whole, *a = symmetric(v, v->m, &whole), *x = operand(v, 2, v->m, 1),
                      *expected = sum(v->alpha, times(whole, x), v->beta, y);
  expect_queued(
      v, ccu_blas_symv(stream, vector(y), v->alpha, a->view, v->triangle, vector(x), v->beta));
  expect_output(v, y, expected);
}

VARIANT_TEST(ger, shapes) {
  dense *a = operand(v, 0, v->m, v->n);
  const dense *x = operand(v, 1, v->m, 1), *y = operand(v, 2, v->n, 1),
              *expected = sum(v->alpha, times(x, transposed(y)), 1, a);
  expect_queued(v, ccu_blas_ger(stream, a->view, v->alpha, vector(x), vector(y)));
  expect_output(v, a, expected);
}

VARIANT_TEST(syr, shapes) {
  dense *a = operand(v, 0, v->m, v->m);
  const dense *x = operand(v, 1, v->m, 1),
              *expected = triangle_of(sum(v->alpha, times(x, transposed(x)), 1, a), v->triangle, a);
  expect_queued(v, ccu_blas_syr(stream, a->view, v->triangle, v->alpha, vector(x)));
  expect_output(v, a, expected);
}

static ccu_triangle any_triangle(const variant *v) {
  return v->other_flag ? v->triangle + CCU_UNIT_LOWER : v->triangle;
}

/* Its diagonal dominates, so that it is well conditioned. */
static dense *triangular(const variant *v, size_t size, const dense **whole) {
  const dense *values = sum(1 / ((double)size + 1), random_values(size, size), 1.5, identity(size));
  dense *a = upload(v->dtype, only_triangle(values, any_triangle(v)), v->layouts[1]);
  *whole = triangle_of(a, any_triangle(v), NULL);
  return a;
}

VARIANT_TEST(trmv_and_trsv, shapes) {
  dense *x = operand(v, 0, v->m, 1);
  const dense *whole, *a = triangular(v, v->m, &whole), *before = copy_of(x);
  expect_queued(v, ccu_blas_trmv(stream, vector(x), a->view, any_triangle(v)));
  expect_output(v, x, times(whole, before));
  expect_queued(v, ccu_blas_trsv(stream, vector(x), a->view, any_triangle(v)));
  expect_output(v, x, before);
}

static ccu_side side(const variant *v) { return v->flag ? CCU_RIGHT : CCU_LEFT; }
static size_t extent(const variant *v) { return v->flag ? v->n : v->m; }
static dense *from_side(const variant *v, const dense *a, const dense *b) {
  return v->flag ? times(b, a) : times(a, b);
}

VARIANT_TEST(gemm, shapes) {
  dense *c = output(v, v->m, v->n);
  const dense *a = operand(v, 1, v->m, v->k), *b = operand(v, 2, v->n, v->k),
              *expected = sum(v->alpha, times(a, transposed(b)), v->beta, c);
  expect_queued(
      v, ccu_blas_gemm(stream, c->view, v->alpha, a->view, ccu_transposed(b->view), v->beta));
  expect_output(v, c, expected);
}

VARIANT_TEST(symm, shapes) {
  dense *c = output(v, v->m, v->n);
  const dense *whole, *a = symmetric(v, extent(v), &whole), *b = operand(v, 2, v->m, v->n),
                      *expected = sum(v->alpha, from_side(v, whole, b), v->beta, c);
  expect_queued(
      v, ccu_blas_symm(stream, c->view, v->alpha, side(v), a->view, v->triangle, b->view, v->beta));
  expect_output(v, c, expected);
}

VARIANT_TEST(syrk, shapes) {
  dense *c = operand(v, 0, v->m, v->m);
  const dense *a = operand(v, 1, v->m, v->k),
              *expected =
                  triangle_of(sum(v->alpha, times(a, transposed(a)), v->beta, c), v->triangle, c);
  expect_queued(v, ccu_blas_syrk(stream, c->view, v->triangle, v->alpha, a->view, v->beta));
  expect_output(v, c, expected);
}

VARIANT_TEST(trmm_and_trsm, shapes) {
  dense *b = operand(v, 0, v->m, v->n);
  const dense *whole, *a = triangular(v, extent(v), &whole), *before = copy_of(b);
  expect_queued(v, ccu_blas_trmm(stream, b->view, v->alpha, side(v), a->view, any_triangle(v)));
  expect_output(v, b, sum(v->alpha, from_side(v, whole, before), 0, NULL));
  expect_queued(v, ccu_blas_trsm(stream, b->view, 1 / v->alpha, side(v), a->view, any_triangle(v)));
  expect_output(v, b, before);
}

VARIANT_TEST(geam_and_copies, shapes) {
  dense *c = poisoned(v->dtype, v->m, v->n, v->layouts[0]);
  const dense *a = operand(v, 1, v->m, v->n),
              *b = v->beta == 0 ? poisoned(v->dtype, v->m, v->n, v->layouts[2])
                                : operand(v, 2, v->m, v->n);
  expect_queued(v, ccu_blas_geam(stream, c->view, v->alpha, a->view, v->beta, b->view));
  expect_output(v, c, sum(v->alpha, a, v->beta, b));
  const dense *in_place = sum(2, c, v->alpha, a);
  expect_queued(v, v->flag ? ccu_blas_geam(stream, c->view, 2, c->view, v->alpha, a->view)
                           : ccu_blas_geam(stream, c->view, v->alpha, a->view, 2, c->view));
  expect_output(v, c, in_place);
  expect_queued(v, ccu_blas_copy_matrix(stream, c->view, a->view));
  expect_close(fetch(c), a, 0);
}

VARIANT_TEST(dgmm, shapes) {
  dense *c = poisoned(v->dtype, v->m, v->n, v->layouts[0]);
  const dense *a = operand(v, 1, v->m, v->n), *x = operand(v, 2, extent(v), 1),
              *once = from_side(v, diagonal_of(x), a);
  expect_queued(v, ccu_blas_dgmm(stream, c->view, side(v), vector(x), a->view));
  expect_output(v, c, once);
  expect_queued(v, ccu_blas_dgmm(stream, c->view, side(v), vector(x), c->view));
  expect_output(v, c, from_side(v, diagonal_of(x), once));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      case_test(axpy_scal_and_copy),
      case_test(swap_and_rot),
      case_test(rotg_zeroes_the_second_element),
      case_test(sums_reach_the_host_and_the_device),
      case_test(extremes_are_the_first_and_count_from_zero),
      case_test(gemv),
      case_test(symv),
      case_test(ger),
      case_test(syr),
      case_test(trmv_and_trsv),
      case_test(gemm),
      case_test(symm),
      case_test(syrk),
      case_test(trmm_and_trsm),
      case_test(geam_and_copies),
      case_test(dgmm),
  };
  return run_device_tests(tests);
}
