/* Softmax and the norms of 32 to 512 MiB, as shares of a copy's bandwidth. The norms have their
 * weight and bias, whose bytes count once. Half of the widths are multiples of 8.
 *
 *   rows_bench [SEED [-v]] */
#include "streaming.h"

#include <stdio.h>

enum { LEAST_BYTES = 32 << 20, MOST_BYTES = 512 << 20, SHAPES = 24 };
#define EPSILON 1e-5f

typedef enum operation { SOFTMAX, LAYER_NORM, RMS_NORM, ADD_LAYER_NORM, ADD_RMS_NORM } operation;
static const struct {
  const char *name;
  size_t matrices, vectors; /* that it reads or writes */
} operations[] = {{"softmax", 2, 0},
                  {"layer norm", 2, 2},
                  {"RMS norm", 2, 1},
                  {"add, layer norm", 4, 2},
                  {"add, RMS norm", 4, 1}};

typedef struct task {
  operation op;
  ccu_dtype dtype;
  size_t rows, cols;
} task;

static ccu_vector next_vector(const task *t) {
  return ccu_matrix_row(next_input(t->dtype, 1, t->cols), 0);
}

static ccu_status queue(const task *t) {
  const ccu_matrix y = next_output(t->dtype, t->rows, t->cols),
                   x = next_input(t->dtype, t->rows, t->cols);
  if (t->op == SOFTMAX) return ccu_softmax(stream, y, x);
  const ccu_vector weight = next_vector(t), bias = next_vector(t);
  if (t->op == RMS_NORM) return ccu_rms_norm(stream, y, x, weight, EPSILON);
  if (t->op == LAYER_NORM) return ccu_layer_norm(stream, y, x, weight, bias, EPSILON);
  const ccu_matrix residual = next_output(t->dtype, t->rows, t->cols);
  if (t->op == ADD_RMS_NORM) return ccu_add_rms_norm(stream, y, residual, x, weight, EPSILON);
  return ccu_add_layer_norm(stream, y, residual, x, weight, bias, EPSILON);
}

static void call(const void *work) { must(queue(work)); }

static double measure(const task *t) {
  if (t->op >= ADD_LAYER_NORM) fill_outputs();
  const size_t rows = operations[t->op].matrices * t->rows + operations[t->op].vectors;
  return share_of_copy(call, t, rows * t->cols * size_of(t->dtype));
}

static void report(operation op, size_t least_cols, size_t most_cols) {
  static const ccu_dtype types[] = {CCU_DTYPE_F32, CCU_DTYPE_BF16, CCU_DTYPE_F16};
  static const char *const type_names[] = {"f32", "bf16", "f16"};
  record shares = {0};
  for (size_t i = 0; i < SHAPES; i++) {
    task t = {op, types[i % 3], .cols = random_size(least_cols, most_cols)};
    if (i % 2) t.cols = (t.cols + 7) / 8 * 8;
    t.rows = 1 + random_size(LEAST_BYTES, MOST_BYTES) / (t.cols * size_of(t.dtype));
    add_share(&shares, measure(&t), "%s, %zu x %zu", type_names[i % 3], t.rows, t.cols);
  }
  char name[64];
  snprintf(name, sizeof name, "%s, %zu to %zu columns", operations[op].name, least_cols, most_cols);
  print_record(name, &shares);
}

int main(int argc, char **argv) {
  static const size_t widths[] = {4, 64, 1024, 1 << 17, 1 << 21, 1 << 24};
  open_pools("Softmax and norms as shares of a copy's bandwidth", argc, argv);
  for (size_t i = 0; i + 1 < COUNT(widths); i++)
    for (operation op = SOFTMAX; op <= ADD_RMS_NORM; op++) report(op, widths[i], widths[i + 1]);
  must(ccu_device_close(&device));
}
