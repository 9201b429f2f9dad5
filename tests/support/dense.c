#include "support/dense.h"

#include <ccuda/fp8.h>
#include <float.h>
#include <stdio.h>
#include <string.h>

enum { GUARD_BYTES = 256, POISON = 0xff, MOST_COMPLAINTS = 12 };

static dense *newest;
static char case_name[200];
static size_t complaints;
static ccu_graph graph;

void complain(const char *format, ...) {
  if (complaints++ >= MOST_COMPLAINTS) return;
  char text[1200];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(text, sizeof text, format, arguments);
  va_end(arguments);
  fprintf(stderr, "%s%s\n", case_name, text);
}

bool expect_status(ccu_status actual, ccu_status expected, int line, const char *const *words) {
  const char *message = actual ? ccu_last_error()->message : "";
  if (actual != expected)
    complain("line %d: %s, not %s: %s", line, ccu_status_name(actual), ccu_status_name(expected),
             message);
  for (; actual == expected && *words; words++)
    if (!strstr(message, *words)) complain("line %d: \"%s\" is not in: %s", line, *words, message);
  return actual == expected;
}

static size_t size_of(ccu_dtype dtype) {
  if (dtype == CCU_DTYPE_F64 || dtype == CCU_DTYPE_I64) return 8;
  if (dtype == CCU_DTYPE_F32 || dtype == CCU_DTYPE_I32) return 4;
  return dtype == CCU_DTYPE_F16 || dtype == CCU_DTYPE_BF16 ? 2 : 1;
}

double epsilon_of(ccu_dtype dtype) {
  static const double epsilons[CCU_DTYPE_COUNT] = {[CCU_DTYPE_F32] = FLT_EPSILON,
                                                   [CCU_DTYPE_F64] = DBL_EPSILON,
                                                   [CCU_DTYPE_F16] = 0x1p-10,
                                                   [CCU_DTYPE_BF16] = 0x1p-7};
  return epsilons[dtype];
}

static double decode(ccu_dtype dtype, const void *element) {
  switch (dtype) {
  case CCU_DTYPE_F32: return *(const float *)element;
  case CCU_DTYPE_F64: return *(const double *)element;
  case CCU_DTYPE_F16: return __half2float(*(const ccu_f16 *)element);
  case CCU_DTYPE_BF16: return __bfloat162float(*(const ccu_bf16 *)element);
  case CCU_DTYPE_E4M3: return ccu_e4m3_to_float(*(const ccu_e4m3 *)element);
  case CCU_DTYPE_E5M2: return ccu_e5m2_to_float(*(const ccu_e5m2 *)element);
  case CCU_DTYPE_I32: return *(const int32_t *)element;
  default: return (double)*(const int64_t *)element;
  }
}

static void encode(ccu_dtype dtype, void *element, double value) {
  switch (dtype) {
  case CCU_DTYPE_F32: *(float *)element = (float)value; break;
  case CCU_DTYPE_F64: *(double *)element = value; break;
  case CCU_DTYPE_F16: *(ccu_f16 *)element = __double2half(value); break;
  case CCU_DTYPE_BF16: *(ccu_bf16 *)element = __double2bfloat16(value); break;
  case CCU_DTYPE_E4M3: *(ccu_e4m3 *)element = ccu_float_to_e4m3((float)value); break;
  case CCU_DTYPE_E5M2: *(ccu_e5m2 *)element = ccu_float_to_e5m2((float)value); break;
  case CCU_DTYPE_I32: *(int32_t *)element = (int32_t)value; break;
  default: *(int64_t *)element = (int64_t)value;
  }
}

static void *allocate(size_t count, size_t size) {
  void *memory = calloc(count + 1, size);
  if (!memory) abort();
  return memory;
}

dense *zeros(size_t rows, size_t cols) {
  dense *made = allocate(1, sizeof *made);
  *made = (dense){rows, cols, 1, allocate(rows * cols, sizeof(double)), .next = newest};
  return newest = made;
}

dense *random_values(size_t rows, size_t cols) {
  dense *made = zeros(rows, cols);
  FOR_ELEMENTS (i, j, made) AT(made, i, j) = (double)(random_bits() >> 11) * 0x1p-52 - 1;
  return made;
}

static void *element_in(unsigned char *image, const dense *matrix, size_t row, size_t col) {
  const ccu_matrix *view = &matrix->view;
  const size_t member = view->rows ? row / view->rows : 0, inner = row - member * view->rows,
               first = (uintptr_t)view->data.address - (uintptr_t)matrix->whole.device_ptr;
  const size_t index =
      view->order == CCU_ROW_MAJOR ? inner * view->stride + col : inner + col * view->stride;
  return image + first + (member * view->batch_stride + index) * size_of(view->dtype);
}

void store(dense *matrix) {
  memset(matrix->image, POISON, matrix->whole.len);
  FOR_ELEMENTS (i, j, matrix) {
    void *element = element_in(matrix->image, matrix, i, j);
    encode(matrix->view.dtype, element, AT(matrix, i, j));
    AT(matrix, i, j) = decode(matrix->view.dtype, element);
  }
  assert_ok(ccu_upload(stream, matrix->whole, matrix->image, matrix->whole.len));
}

/* Its slice ends with its last element, so a check that asks for more refuses it. */
static dense *place(dense *made, ccu_dtype dtype, size_t batch, size_t rows, unsigned layout) {
  const size_t size = size_of(dtype), padding = layout & PADDED ? 3 : 0;
  const size_t length = layout & COLUMN_MAJOR ? rows : made->cols,
               lines = layout & COLUMN_MAJOR ? made->cols : rows;
  const size_t stride = length + padding, batch_stride = lines * stride + padding;
  const size_t span =
      batch * lines * length > 0 ? (batch - 1) * batch_stride + (lines - 1) * stride + length : 0;
  const size_t first = GUARD_BYTES + (layout & MISALIGNED ? size : 0);
  assert_ok(ccu_alloc_uninit(stream, &made->whole, first + span * size + GUARD_BYTES));
  made->image = allocate(made->whole.len, 1);
  made->batch = batch;
  const ccu_view data = {made->whole.device_ptr + first, span, made->whole.view.buffer};
  made->view = ccu_view_matrix(data, dtype, rows, made->cols, stride,
                               layout & COLUMN_MAJOR ? CCU_COLUMN_MAJOR : CCU_ROW_MAJOR);
  if (batch != 1) made->view = ccu_batched(made->view, batch, batch_stride);
  store(made);
  return made;
}

dense *batch_on_device(ccu_dtype dtype, size_t batch, size_t rows, size_t cols, unsigned layout) {
  return place(random_values(batch * rows, cols), dtype, batch, rows, layout);
}

dense *on_device(ccu_dtype dtype, size_t rows, size_t cols, unsigned layout) {
  return batch_on_device(dtype, 1, rows, cols, layout);
}

dense *upload(ccu_dtype dtype, const dense *values, unsigned layout) {
  return place(copy_of(values), dtype, 1, values->rows, layout);
}

dense *poisoned(ccu_dtype dtype, size_t rows, size_t cols, unsigned layout) {
  dense *made = zeros(rows, cols);
  FOR_ELEMENTS (i, j, made) AT(made, i, j) = NAN;
  return place(made, dtype, 1, rows, layout);
}

static void download(dense *matrix) {
  unsigned char *image = allocate(matrix->whole.len, 1);
  const bool arrived = expect_ok(ccu_download(stream, image, matrix->whole, matrix->whole.len));
  if (matrix->is_output)
    FOR_ELEMENTS (i, j, matrix) {
      const void *element = element_in(image, matrix, i, j);
      AT(matrix, i, j) = decode(matrix->view.dtype, element);
      memcpy(element_in(matrix->image, matrix, i, j), element, size_of(matrix->view.dtype));
    }
  if (arrived && memcmp(image, matrix->image, matrix->whole.len) != 0)
    complain("%s of %zu x %zu has changed", matrix->is_output ? "a guard of an output" : "an input",
             matrix->rows, matrix->cols);
  free(image);
}

dense *fetch(dense *matrix) {
  matrix->is_output = true;
  download(matrix);
  return matrix;
}

dense *identity(size_t size) {
  dense *made = zeros(size, size);
  for (size_t i = 0; i < size; i++) AT(made, i, i) = 1;
  return made;
}

dense *diagonal_of(const dense *column) {
  dense *made = zeros(column->rows, column->rows);
  for (size_t i = 0; i < column->rows; i++) AT(made, i, i) = AT(column, i, 0);
  return made;
}

dense *block(const dense *a, size_t row, size_t col, size_t rows, size_t cols) {
  dense *made = zeros(rows, cols);
  FOR_ELEMENTS (i, j, made) AT(made, i, j) = AT(a, row + i, col + j);
  return made;
}

dense *copy_of(const dense *a) { return block(a, 0, 0, a->rows, a->cols); }

dense *transposed(const dense *a) {
  dense *made = zeros(a->cols, a->rows);
  FOR_ELEMENTS (i, j, made) AT(made, i, j) = AT(a, j, i);
  return made;
}

dense *times(const dense *a, const dense *b) {
  assert_int_equal(a->cols, b->rows);
  dense *made = zeros(a->rows, b->cols);
  FOR_ELEMENTS (i, k, a)
    for (size_t j = 0; j < b->cols; j++) AT(made, i, j) += AT(a, i, k) * AT(b, k, j);
  return made;
}

dense *sum(double alpha, const dense *a, double beta, const dense *b) {
  dense *made = zeros(a->rows, a->cols);
  FOR_ELEMENTS (i, j, made)
    AT(made, i, j) = alpha * AT(a, i, j) + (b && beta != 0 ? beta * AT(b, i, j) : 0);
  return made;
}

dense *triangle_of(const dense *a, ccu_triangle triangle, const dense *other) {
  const bool is_upper = triangle == CCU_UPPER || triangle == CCU_UNIT_UPPER;
  dense *made = other ? copy_of(other) : zeros(a->rows, a->cols);
  FOR_ELEMENTS (i, j, made) {
    if (i == j) AT(made, i, j) = triangle >= CCU_UNIT_LOWER ? 1 : AT(a, i, j);
    else if ((i < j) == is_upper) AT(made, i, j) = AT(a, i, j);
  }
  return made;
}

dense *only_triangle(const dense *a, ccu_triangle triangle) {
  dense *made = triangle_of(a, triangle, sum(NAN, a, 0, NULL));
  FOR_ELEMENTS (i, j, made)
    if (i == j && triangle >= CCU_UNIT_LOWER) AT(made, i, j) = NAN;
  return made;
}

void expect_close(const dense *actual, const dense *expected, double tolerance) {
  assert_true(actual->rows == expected->rows && actual->cols == expected->cols);
  FOR_ELEMENTS (i, j, actual) {
    const double is = AT(actual, i, j), should = AT(expected, i, j);
    if (fabs(is - should) <= tolerance + epsilon_of(actual->view.dtype) * fabs(should)) continue;
    complain("(%zu, %zu) of %zu x %zu is %.9g, not within %.3g of %.9g", i, j, actual->rows,
             actual->cols, is, tolerance, should);
    return;
  }
}

void begin_queueing(bool captured) {
  if (captured) assert_ok(ccu_graph_begin(stream, &graph, NULL));
}

void end_queueing(bool succeeded) {
  if (graph.id && succeeded && expect_ok(ccu_graph_end(graph)))
    expect_ok(ccu_graph_launch(stream, graph));
  expect_ok(ccu_graph_destroy(&graph));
}

void end_case(void) {
  for (dense *matrix = newest; matrix; matrix = newest) {
    if (matrix->whole.len && !matrix->is_output) download(matrix);
    ccu_free(&matrix->whole);
    newest = matrix->next;
    free(matrix->values);
    free(matrix->image);
    free(matrix);
  }
  case_name[0] = '\0';
}

static variant choose(shape shape, unsigned number) {
  const ccu_dtype dtype = number & 8 ? CCU_DTYPE_F64 : CCU_DTYPE_F32;
  variant v = {dtype, shape.m, shape.n, shape.k};
  for (unsigned i = 0; i < 3; i++)
    v.layouts[i] = (number >> i & COLUMN_MAJOR) | (random_bits() & (PADDED | MISALIGNED));
  v.triangle = random_below(2) ? CCU_UPPER : CCU_LOWER;
  v.flag = random_below(2);
  v.other_flag = random_below(2);
  v.captured = number == (shape.m + 3 * shape.n + 7 * shape.k) % 16;
  v.alpha = random_below(3) ? -0.75 : 1;
  v.beta = random_below(2) ? 0.5 : 0;
  v.tolerance = 4 * epsilon_of(dtype) * (double)(shape.m + shape.n + shape.k + 1);
  return v;
}

void run_variants(void (*run)(const variant *), const shape *shapes, size_t count) {
  for (size_t i = 0; i < 16 * count; i += under_sanitizer() ? 7 : 1) {
    const variant v = choose(shapes[i / 16], i % 16);
    snprintf(case_name, sizeof case_name,
             "%s %zu %zu %zu, layouts %u %u %u, triangle %d, flags %d %d, beta %g%s: ",
             v.dtype == CCU_DTYPE_F64 ? "f64" : "f32", v.m, v.n, v.k, v.layouts[0], v.layouts[1],
             v.layouts[2], (int)v.triangle, v.flag, v.other_flag, v.beta,
             v.captured ? ", captured" : "");
    run(&v);
    end_case();
  }
}

int end_cases(void **state) {
  ccu_graph_destroy(&graph);
  end_case();
  const size_t count = complaints;
  complaints = 0;
  if (count) fprintf(stderr, "%zu checks failed\n", count);
  return close_device(state) || count;
}
