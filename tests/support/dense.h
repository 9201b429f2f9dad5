/* Cases for the math libraries: matrices on the device between guards, with their values on the
 * host in double precision, and the arithmetic of references. A failed check is printed with its
 * case and the test goes on, so that one run shows them all. */
#ifndef DENSE_H
#define DENSE_H

#include "support/testing.h"

#include <ccuda/matrix.h>
#include <math.h>

/* How a matrix lies in memory; the flags combine. */
enum { COLUMN_MAJOR = 1, PADDED = 2, MISALIGNED = 4 };

/* Each lasts until its case ends. */
typedef struct dense {
  size_t rows, cols, batch;
  double *values; /* row by row, as last stored or fetched */
  ccu_matrix view;
  ccu_slice_u8 whole; /* with its guards; zero for a matrix of the host's alone */
  unsigned char *image;
  bool is_output;
  struct dense *next;
} dense;

#define AT(matrix, row, col) (matrix)->values[(row) * (matrix)->cols + (col)]
#define FOR_ELEMENTS(i, j, matrix)            \
  for (size_t i = 0; i < (matrix)->rows; i++) \
    for (size_t j = 0; j < (matrix)->cols; j++)

/* A matrix with random values from -1 to 1, and NaNs around and between its lines. The matrices of
 * a batch lie one below the other in `values`. */
dense *on_device(ccu_dtype dtype, size_t rows, size_t cols, unsigned layout);
dense *batch_on_device(ccu_dtype dtype, size_t batch, size_t rows, size_t cols, unsigned layout);
/* One with these values, rounded. */
dense *upload(ccu_dtype dtype, const dense *values, unsigned layout);
/* One that is all NaN, as an output that must not be read. */
dense *poisoned(ccu_dtype dtype, size_t rows, size_t cols, unsigned layout);
/* Rounds `values` and uploads them. */
void store(dense *matrix);
/* Downloads `values`, and checks the guards. A matrix that is never fetched must not change. */
dense *fetch(dense *matrix);
static inline ccu_vector vector(const dense *column) { return ccu_matrix_column(column->view, 0); }

/* These make matrices of the host's. */
dense *zeros(size_t rows, size_t cols);
dense *random_values(size_t rows, size_t cols);
dense *identity(size_t size);
dense *diagonal_of(const dense *column);
dense *block(const dense *a, size_t row, size_t col, size_t rows, size_t cols);
dense *transposed(const dense *a);
dense *times(const dense *a, const dense *b);
/* alpha a + beta b, where `b` is not read if beta is 0. */
dense *sum(double alpha, const dense *a, double beta, const dense *b);
dense *copy_of(const dense *a);
/* The triangle of `a`, with the rest from `other`, or else zero. */
dense *triangle_of(const dense *a, ccu_triangle triangle, const dense *other);
/* The triangle of `a`, with NaN wherever a call must not read. */
dense *only_triangle(const dense *a, ccu_triangle triangle);

double epsilon_of(ccu_dtype dtype);

/* Each element is within `tolerance`, and one rounding to its type if it is on the device. */
void expect_close(const dense *actual, const dense *expected, double tolerance);
#define expect(condition) \
  ((condition) ? (void)0 : complain("line %d: not %s", __LINE__, #condition))
#define expect_ok(call) expect_status(call, CCU_OK, __LINE__, (const char *[]){NULL})
/* The call fails with `status`, and its message holds each of the strings that follow. */
#define expect_refused(call, status, ...) \
  expect_status(call, status, __LINE__, (const char *[]){__VA_ARGS__, NULL})
bool expect_status(ccu_status actual, ccu_status expected, int line, const char *const *words);
__attribute__((format(printf, 1, 2))) void complain(const char *format, ...);

/* One case of a table. */
typedef struct variant {
  ccu_dtype dtype;
  size_t m, n, k;
  unsigned layouts[3];
  ccu_triangle triangle; /* CCU_LOWER or CCU_UPPER */
  bool flag, other_flag;
  bool captured;
  double alpha, beta;
  double tolerance; /* for sums over these sizes */
} variant;

/* Makes a call that does not block; in a captured case, by way of a graph. */
#define expect_queued(v, call)     \
  do {                             \
    begin_queueing((v)->captured); \
    end_queueing(expect_ok(call)); \
  } while (0)
void begin_queueing(bool captured);
void end_queueing(bool succeeded);

typedef struct shape {
  size_t m, n, k;
} shape;

/* Runs a case for each shape, precision and choice of three orders, with the rest at random. Under
 * compute-sanitizer, which is slow, it runs only some. */
void run_variants(void (*run)(const variant *), const shape *shapes, size_t count);
/* Checks the inputs, and frees the case's matrices. */
void end_case(void);

/* A test whose complaints make it fail at its end. */
#define case_test(name) cmocka_unit_test_setup_teardown(name, open_device, end_cases)
int end_cases(void **state);

#define VARIANT_TEST(name, shapes)                                 \
  static void name##_case(const variant *v);                       \
  TEST(name) { run_variants(name##_case, shapes, COUNT(shapes)); } \
  static void name##_case(const variant *v)

#endif
