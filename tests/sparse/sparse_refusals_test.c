#include "support/dense.h"

#include <ccuda/sparse.h>

#define expect_bad(call, ...) expect_refused(call, CCU_ERROR_ARGUMENT, __VA_ARGS__)

static ccu_vector list_of(ccu_dtype dtype, const double *values, size_t len) {
  return vector(upload(dtype, &(dense){len, 1, 1, (double *)values}, 0));
}

#define LIST(dtype, ...) \
  list_of(CCU_DTYPE_##dtype, (double[]){__VA_ARGS__}, COUNT(((double[]){__VA_ARGS__})))

static ccu_sparse made;

/* A 2 x 4 matrix of three entries. */
static ccu_status create(ccu_sparse_format format, ccu_vector outer, ccu_vector inner) {
  return ccu_sparse_create(stream, &made, format, 2, 4,
                           (ccu_sparse_arrays){outer, inner, LIST(F32, 1, 2, 3)});
}

static size_t used_bytes(void) {
  end_case();
  return bytes_in_use();
}

TEST(a_bad_index_is_named_and_leaves_nothing_behind) {
  const size_t before = used_bytes();
  const ccu_vector offsets = LIST(I32, 0, 2, 3), columns = LIST(I32, 0, 3, 1);
  expect_refused(create(CCU_SPARSE_CSR, offsets, LIST(I32, 0, 4, 1)), CCU_ERROR_RANGE,
                 "ccu_sparse_create: inner[1] is 4", "4 columns");
  expect_refused(create(CCU_SPARSE_CSR, offsets, LIST(I32, 0, 1, -1)), CCU_ERROR_RANGE,
                 "inner[2] is -1");
  expect_refused(create(CCU_SPARSE_CSR, LIST(I32, 1, 2, 3), columns), CCU_ERROR_RANGE,
                 "outer[0] is 1");
  expect_refused(create(CCU_SPARSE_CSR, LIST(I32, 0, 4, 3), columns), CCU_ERROR_RANGE,
                 "outer[1] is 4");
  expect_refused(create(CCU_SPARSE_CSR, LIST(I32, 0, 1, 2), columns), CCU_ERROR_RANGE,
                 "outer[2] is 2", "3 entries");
  expect_refused(create(CCU_SPARSE_CSC, LIST(I32, 0, 2, 1, 3, 3), columns), CCU_ERROR_RANGE,
                 "outer[2] is 1");
  expect_refused(create(CCU_SPARSE_CSC, LIST(I32, 0, 1, 2, 3, 3), columns), CCU_ERROR_RANGE,
                 "inner[1] is 3", "2 rows");
  expect_refused(create(CCU_SPARSE_COO, LIST(I64, 0, 0x1p32, 1), LIST(I64, 0, 0, 0)),
                 CCU_ERROR_RANGE, "outer[1] is 4294967296", "2 rows");
  expect(!made.id);
  expect_ok(create(CCU_SPARSE_CSR, offsets, columns));
  expect_ok(ccu_sparse_destroy(&made));
  expect(used_bytes() == before);
}

TEST(the_arrays_must_suit_the_matrix) {
  const ccu_vector offsets = LIST(I32, 0, 2, 3), columns = LIST(I32, 0, 3, 1);
  const ccu_sparse_arrays arrays = {offsets, columns, LIST(F32, 1, 2, 3)};
  expect_bad(create(CCU_SPARSE_CSC, offsets, columns),
             "outer has 3 elements, but needs 5 for a 2 x 4 matrix");
  expect_bad(create(CCU_SPARSE_CSR, offsets, LIST(I32, 0, 3)), "inner has 2 elements, but needs 3");
  expect_bad(create(CCU_SPARSE_CSR, offsets, LIST(I64, 0, 3, 1)),
             "inner holds i64, but must hold i32");
  expect_bad(create(CCU_SPARSE_CSR, LIST(F32, 0, 2, 3), columns), "must hold i32 or i64");
  expect_bad(create(CCU_SPARSE_CSR, offsets, vector(on_device(CCU_DTYPE_I32, 3, 1, PADDED))),
             "must be dense");
  expect_bad(create((ccu_sparse_format)3, offsets, columns), "no ccu_sparse_format");
  expect_bad(ccu_sparse_create(stream, &made, CCU_SPARSE_CSR, 2, 4,
                               (ccu_sparse_arrays){offsets, columns, columns}),
             "must hold f32 or f64");
  expect_bad(ccu_sparse_create(stream, &made, CCU_SPARSE_COO, (size_t)1 << 31, 4, arrays),
             "the limit of each");
  expect_bad(ccu_sparse_create(stream, NULL, CCU_SPARSE_CSR, 2, 4, arrays), "matrix is NULL");

  ccu_sparse other;
  assert_ok(create(CCU_SPARSE_CSR, offsets, columns));
  expect_bad(ccu_sparse_convert(stream, &other, made, CCU_SPARSE_COO, CCU_DTYPE_F32),
             "index_type is f32");
  expect_bad(ccu_sparse_set_values(stream, made, LIST(F32, 1, 2)), "values has 2 elements");
  expect_bad(ccu_sparse_set_values(stream, made, CCU_NO_VECTOR), "zero view");
  expect_bad(ccu_sparse_export(stream, (ccu_sparse_arrays){.values = LIST(F64, 1, 2, 3)}, made),
             "must hold f32");
  expect_bad(ccu_sparse_export(stream, (ccu_sparse_arrays){offsets, offsets}, made), "overlap");
  expect_bad(ccu_sparse_get_info(made, NULL), "info is NULL");
}

TEST(products_check_shapes_types_and_handles) {
  const ccu_vector two = LIST(F32, 1, 2), four = LIST(F32, 1, 2, 3, 4);
  const ccu_sparse_arrays wider = {LIST(I32, 0), LIST(I32, 0), LIST(F64, 1)};
  ccu_sparse c, f64, csc;
  assert_ok(create(CCU_SPARSE_CSR, LIST(I32, 0, 2, 3), LIST(I32, 0, 3, 1)));
  assert_ok(ccu_sparse_create(stream, &f64, CCU_SPARSE_COO, 4, 2, wider));
  assert_ok(ccu_sparse_convert(stream, &csc, made, CCU_SPARSE_CSC, CCU_DTYPE_NONE));
  expect_bad(ccu_sparse_mv(stream, four, 1, made, two, 0, NULL), "a is 2 x 4",
             "y has 4 elements and x has 2");
  expect_bad(ccu_sparse_mv(stream, two, 1, made, two, 0, NULL), "y and x overlap");
  expect_bad(ccu_sparse_mv(stream, four, 1, f64, two, 0, NULL), "a holds f64");
  expect_bad(ccu_sparse_mv(stream, four, 1, made, two, 0, &(ccu_sparse_desc){true, true}),
             "needs CSC");
  expect_bad(ccu_sparse_mv(stream, two, 1, csc, four, 0, &(ccu_sparse_desc){false, true}),
             "needs CSR or COO");
  expect_bad(ccu_sparse_mm(stream, on_device(CCU_DTYPE_F32, 2, 3, 0)->view, 1, made,
                           ccu_as_column(four), 0, NULL),
             "c is 2 x 3 and b is 4 x 1");
  expect_bad(ccu_sparse_gemm(stream, &c, made, made),
             "ccu_sparse_gemm: ", "a is 2 x 4 and b is 2 x 4");
  expect_bad(ccu_sparse_gemm(stream, &c, made, f64), "b holds f64");
  expect_bad(ccu_sparse_gemm(stream, NULL, made, made), "c is NULL");

  CCU_AUTO(ccu_device) other = {0};
  assert_ok(ccu_device_open(&other, NULL));
  expect_refused(ccu_sparse_gemm(ccu_device_stream(other), &c, made, made), CCU_ERROR_HANDLE,
                 "a belongs to another device");
  ccu_graph graph;
  assert_ok(ccu_graph_begin(stream, &graph, NULL));
  expect_refused(ccu_sparse_gemm(stream, &c, made, made), CCU_ERROR_STATE, "is capturing");
  expect_refused(ccu_sparse_convert(stream, &c, made, CCU_SPARSE_COO, CCU_DTYPE_NONE),
                 CCU_ERROR_STATE, "is capturing");
  assert_ok(ccu_graph_destroy(&graph));
  const ccu_sparse stale = made;
  assert_ok(ccu_sparse_destroy(&made));
  expect_refused(ccu_sparse_mv(stream, two, 1, stale, four, 0, NULL), CCU_ERROR_HANDLE,
                 "a is stale");
  expect_refused(ccu_sparse_gemm(stream, &c, csc, made), CCU_ERROR_HANDLE, "b is a zero handle");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      case_test(a_bad_index_is_named_and_leaves_nothing_behind),
      case_test(the_arrays_must_suit_the_matrix),
      case_test(products_check_shapes_types_and_handles),
  };
  return run_device_tests(tests);
}
