/* Sparse matrices against dense ones, in every format. */
#include "support/dense.h"

#include <ccuda/sparse.h>
#include <string.h>

static const shape shapes[] = {{0, 3, 2}, {3, 0, 2}, {3, 2, 0},   {1, 1, 1},    {1, 7, 5},
                               {7, 1, 5}, {7, 5, 1}, {13, 9, 17}, {32, 16, 48}, {67, 35, 81}};

static ccu_dtype any_index_type(void) { return random_below(2) ? CCU_DTYPE_I64 : CCU_DTYPE_I32; }

static ccu_vector list(ccu_dtype dtype, const dense *values, size_t len) {
  return vector(upload(dtype, block(values, 0, 0, len, 1), random_bits() & MISALIGNED));
}

/* Its entries come in any order that the format allows, with duplicates and empty lines. They are
 * multiples of 1/8, so that adding them up is exact. */
static ccu_sparse random_sparse(ccu_dtype dtype, ccu_sparse_format format, size_t rows, size_t cols,
                                dense **whole) {
  const bool is_csc = format == CCU_SPARSE_CSC, is_coo = format == CCU_SPARSE_COO;
  const size_t lines = is_csc ? cols : rows, width = is_csc ? rows : cols, most = lines * width;
  dense *outer = zeros(most + lines + 1, 1), *inner = zeros(most, 1), *values = zeros(most, 1),
        *sums = zeros(lines, width);
  size_t count = 0;
  for (size_t line = 0; line < lines; line++) {
    for (size_t left = random_below(4) ? random_below(width + 1) : 0; left; left--, count++) {
      const size_t i = is_coo ? random_below(lines) : line, j = random_below(width);
      if (is_coo) outer->values[count] = (double)i;
      inner->values[count] = (double)j;
      AT(sums, i, j) += values->values[count] = roundf(8 * random_float()) / 8;
    }
    if (!is_coo) outer->values[line + 1] = (double)count;
  }
  *whole = is_csc ? transposed(sums) : sums;
  const ccu_dtype index = any_index_type();
  const ccu_sparse_arrays arrays = {list(index, outer, is_coo ? count : lines + 1),
                                    list(index, inner, count), list(dtype, values, count)};
  ccu_sparse matrix;
  expect_ok(ccu_sparse_create(stream, &matrix, format, rows, cols, arrays));
  return matrix;
}

static ccu_sparse_format any_format(void) { return (ccu_sparse_format)random_below(3); }

/* Also checks that the entries are sorted, with no duplicates. */
static dense *exported(ccu_sparse matrix, ccu_sparse_info *info) {
  assert_ok(ccu_sparse_get_info(matrix, info));
  const bool is_csc = info->format == CCU_SPARSE_CSC, is_coo = info->format == CCU_SPARSE_COO;
  const size_t lines = is_csc ? info->cols : info->rows;
  dense *outer = on_device(info->index_type, is_coo ? info->entries : lines + 1, 1, 0),
        *inner = on_device(info->index_type, info->entries, 1, 0),
        *values = poisoned(info->value_type, info->entries, 1, MISALIGNED);
  dense *whole = zeros(lines, is_csc ? info->rows : info->cols);
  expect_ok(ccu_sparse_export(
      stream, (ccu_sparse_arrays){vector(outer), vector(inner), vector(values)}, matrix));
  fetch(outer), fetch(inner), fetch(values);
  if (!is_coo) expect(outer->values[0] == 0 && outer->values[lines] == (double)info->entries);
  for (size_t i = 0, line = 0, next = 0; i < info->entries; i++) {
    if (is_coo) line = (size_t)outer->values[i];
    while (!is_coo && line < lines && outer->values[line + 1] <= (double)i) line++;
    const size_t place = line * whole->cols + (size_t)inner->values[i];
    assert_in_range(place, next, lines * whole->cols - 1);
    whole->values[place] = values->values[i];
    next = place + 1;
  }
  return is_csc ? transposed(whole) : whole;
}

VARIANT_TEST(making_and_converting_sort_and_add_duplicates, shapes) {
  dense *whole;
  ccu_sparse_info info;
  const ccu_sparse_format format = any_format();
  const ccu_dtype index = any_index_type();
  CCU_AUTO(ccu_sparse) a = random_sparse(v->dtype, any_format(), v->m, v->k, &whole);
  CCU_AUTO(ccu_sparse) converted = {0};
  expect_close(exported(a, &info), whole, 0);
  const ccu_dtype expected = v->flag ? index : info.index_type;
  expect_ok(ccu_sparse_convert(stream, &converted, a, format, v->flag ? index : CCU_DTYPE_NONE));
  expect_close(exported(converted, &info), whole, 0);
  expect(info.format == format && info.index_type == expected && info.value_type == v->dtype);
}

/* Each runs twice, since the second product finds what the first has kept. */
static void check_product(const variant *v, ccu_sparse_format format, bool is_vector) {
  const ccu_sparse_desc desc = {v->flag, v->other_flag && v->flag == (format == CCU_SPARSE_CSC)};
  const size_t n = is_vector ? 1 : v->n;
  dense *whole;
  CCU_AUTO(ccu_sparse)
  a = random_sparse(v->dtype, format, v->flag ? v->k : v->m, v->flag ? v->m : v->k, &whole);
  for (int round = 0; round < 2; round++) {
    dense *c = v->beta == 0 ? poisoned(v->dtype, v->m, n, v->layouts[0])
                            : on_device(v->dtype, v->m, n, v->layouts[0]);
    const dense *b = on_device(v->dtype, v->k, n, v->layouts[1]),
                *expected =
                    sum(v->alpha, times(v->flag ? transposed(whole) : whole, b), v->beta, c);
    expect_queued(v, is_vector
                         ? ccu_sparse_mv(stream, vector(c), v->alpha, a, vector(b), v->beta, &desc)
                         : ccu_sparse_mm(stream, c->view, v->alpha, a, b->view, v->beta, &desc));
    expect_close(fetch(c), expected, v->tolerance);
  }
}

VARIANT_TEST(csr_times_a_vector, shapes) { check_product(v, CCU_SPARSE_CSR, true); }
VARIANT_TEST(csc_times_a_vector, shapes) { check_product(v, CCU_SPARSE_CSC, true); }
VARIANT_TEST(coo_times_a_vector, shapes) { check_product(v, CCU_SPARSE_COO, true); }
VARIANT_TEST(csr_times_a_matrix, shapes) { check_product(v, CCU_SPARSE_CSR, false); }
VARIANT_TEST(csc_times_a_matrix, shapes) { check_product(v, CCU_SPARSE_CSC, false); }
VARIANT_TEST(coo_times_a_matrix, shapes) { check_product(v, CCU_SPARSE_COO, false); }

/* A GPU loads 16 bytes at a time where the columns allow, which the strides may not. */
TEST(every_pair_of_layouts) {
  for (unsigned i = 0; i < 512; i += under_sanitizer() ? 7 : 1) {
    const variant v = {i & 64 ? CCU_DTYPE_F64 : CCU_DTYPE_F32,
                       8,
                       4u << random_below(6),
                       12,
                       {i & 7, i >> 3 & 7},
                       .flag = i & 128,
                       .alpha = 1,
                       .beta = (double)random_below(2),
                       .tolerance = 1e-5};
    check_product(&v, i & 256 ? CCU_SPARSE_COO : CCU_SPARSE_CSR, false);
    end_case();
  }
}

VARIANT_TEST(sparse_times_sparse, shapes) {
  dense *left, *right;
  ccu_sparse_info a_info, b_info, info;
  CCU_AUTO(ccu_sparse)
  a = random_sparse(v->dtype, v->flag ? CCU_SPARSE_CSR : any_format(), v->m, v->k, &left);
  CCU_AUTO(ccu_sparse) b = random_sparse(v->dtype, any_format(), v->k, v->n, &right);
  CCU_AUTO(ccu_sparse) c = {0};
  if (!expect_ok(ccu_sparse_gemm(stream, &c, a, b))) return;
  expect_close(exported(c, &info), times(left, right), 0);
  assert_ok(ccu_sparse_get_info(a, &a_info));
  assert_ok(ccu_sparse_get_info(b, &b_info));
  expect(info.format == CCU_SPARSE_CSR &&
         (info.index_type == CCU_DTYPE_I32) ==
             (a_info.index_type == CCU_DTYPE_I32 && b_info.index_type == CCU_DTYPE_I32));
}

/* A matrix with an entry for every element. */
static ccu_sparse filled(ccu_sparse_format format, const dense *whole) {
  const size_t count = whole->rows * whole->cols;
  dense *rows = zeros(count, 1), *cols = zeros(count, 1), *values = zeros(count, 1);
  for (size_t i = 0; i < count; i++) {
    const size_t row = i / whole->cols;
    rows->values[i] = (double)row;
    cols->values[i] = (double)(i % whole->cols);
    values->values[i] = whole->values[i];
  }
  CCU_AUTO(ccu_sparse) coo = {0};
  ccu_sparse made;
  assert_ok(ccu_sparse_create(stream, &coo, CCU_SPARSE_COO, whole->rows, whole->cols,
                              (ccu_sparse_arrays){list(CCU_DTYPE_I32, rows, count),
                                                  list(CCU_DTYPE_I32, cols, count),
                                                  list(CCU_DTYPE_F32, values, count)}));
  assert_ok(ccu_sparse_convert(stream, &made, coo, format, CCU_DTYPE_NONE));
  return made;
}

/* Long rows are split among threads. Two matrices take turns with the stream's scratch memory. */
TEST(deterministic_products_repeat_their_bits) {
  enum { K = 20000 };
  const dense *wholes[] = {random_values(3, K), random_values(7, K)};
  const ccu_sparse matrices[] = {filled(CCU_SPARSE_CSR, wholes[0]),
                                 filled(CCU_SPARSE_COO, wholes[1])};
  for (size_t n = 1; n < 6; n += 4) {
    const dense *b = on_device(CCU_DTYPE_F32, K, n, 0), *first[2] = {NULL};
    for (size_t round = 0; round < 12; round++) {
      const size_t which = round % 2;
      dense *c = poisoned(CCU_DTYPE_F32, wholes[which]->rows, n, 0);
      expect_ok(ccu_sparse_mm(stream, c->view, 1, matrices[which], b->view, 0,
                              &(ccu_sparse_desc){.deterministic = round < 8}));
      expect_close(fetch(c), times(wholes[which], b), 2e-3);
      if (!first[which]) first[which] = c;
      if (round < 8 && memcmp(c->image, first[which]->image, c->whole.len) != 0)
        complain("matrix %zu by %zu columns has other bits in round %zu", which, n, round);
    }
  }
}

TEST(a_graph_keeps_its_matrix_and_sees_new_values) {
  dense *values = on_device(CCU_DTYPE_F32, 6, 1, 0), *y = poisoned(CCU_DTYPE_F32, 2, 1, 0),
        *whole = zeros(2, 3);
  const dense *x = on_device(CCU_DTYPE_F32, 3, 1, 0);
  ccu_sparse a = filled(CCU_SPARSE_CSR, whole);
  ccu_graph graph;
  assert_ok(ccu_graph_begin(stream, &graph, NULL));
  assert_ok(ccu_sparse_set_values(stream, a, vector(values)));
  assert_ok(ccu_sparse_mv(stream, vector(y), 1, a, vector(x), 0, NULL));
  assert_ok(ccu_graph_end(graph));
  assert_ok(ccu_sparse_destroy(&a));
  for (int replay = 0; replay < 2; replay++) {
    for (size_t i = 0; i < 6; i++) whole->values[i] = values->values[i] = random_float();
    store(values);
    assert_ok(ccu_graph_launch(stream, graph));
    expect_close(fetch(y), times(whole, x), 1e-6);
  }
}

/* There are more than 2^31 partial products. */
TEST(a_product_too_large_for_the_fastest_algorithm) {
  enum { N = 1300 };
  if (!on_gpu() || under_sanitizer())
    skip_because("only a GPU has another algorithm, and it takes long");
  dense *ones = zeros(N, N);
  FOR_ELEMENTS (i, j, ones) AT(ones, i, j) = 1;
  const ccu_sparse a = filled(CCU_SPARSE_CSR, ones);
  ccu_sparse c;
  ccu_sparse_info info;
  assert_ok(ccu_sparse_gemm(stream, &c, a, a));
  expect_close(exported(c, &info), sum(N, ones, 0, NULL), 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      case_test(making_and_converting_sort_and_add_duplicates),
      case_test(sparse_times_sparse),
      case_test(deterministic_products_repeat_their_bits),
      case_test(a_graph_keeps_its_matrix_and_sees_new_values),
      case_test(a_product_too_large_for_the_fastest_algorithm),
      case_test(csr_times_a_vector),
      case_test(csc_times_a_vector),
      case_test(coo_times_a_vector),
      case_test(csr_times_a_matrix),
      case_test(csc_times_a_matrix),
      case_test(coo_times_a_matrix),
      case_test(every_pair_of_layouts),
  };
  return run_device_tests(tests);
}
