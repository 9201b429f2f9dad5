/* Products on the CPU, with their batches and epilogues. Narrow types go through copies in f32. */
#include "libs/blas/matmul.h"
#include "ops/gemm/cpu_epilogue.h"

#include <stdlib.h>

/* A pass from the stored columns of one matrix to those of another. */
typedef struct pass {
  ccu_dense to, from;
  int64_t length;
  const ccu_dense *bias; /* NULL for none */
  ccu_matmul_activation activation;
} pass;

static bool is_narrow(const ccu_dense *matrix) { return ccu_dtype_size(matrix->dtype) < 4; }

static double get(const ccu_dense *matrix, int64_t index) {
  return ccu_get_float(matrix->dtype, matrix->data, index);
}

static line column_of(const ccu_dense *matrix, size_t col, int64_t length) {
  return (line){ccu_dense_at(*matrix, (int64_t)col * matrix->ld).data, matrix->dtype,
                (size_t)length, 1};
}

LANES_FUNCTION void pass_lanes(const pass *pass, size_t col) {
  const ccu_dense *bias = pass->bias;
  const line to = column_of(&pass->to, col, pass->length),
             from = column_of(&pass->from, col, pass->length);
  for (size_t first = 0; first < to.len; first += LANES) {
    floats x, added;
    load_lanes(&x, &from, first, 0);
    if (bias && bias->transposed) {
      x += (float)get(bias, (int64_t)col * bias->ld);
    } else if (bias) {
      load_lanes(&added, &(line){bias->data, bias->dtype, to.len, (size_t)bias->ld}, first, 0);
      x += added;
    }
    activate_lanes(&x, pass->activation);
    store_lanes(&to, first, &x);
  }
}
DEFINE_STEP(pass_in_f32, pass_lanes)

double ccu_cpu_activate(ccu_matmul_activation activation, double x) {
  if (activation == CCU_MATMUL_RELU) return x < 0 ? 0 : x;
  if (activation == CCU_MATMUL_GELU)
    return x / 2 * (1 + tanh(sqrt(M_2_PI) * (x + 0.044715 * x * x * x)));
  return x;
}

/* For f64 and fp8, which the lanes do not take. Only a plan has those, so the bias is dense. */
static void pass_in_f64(const pass *pass, int64_t col) {
  for (int64_t row = 0; row < pass->length; row++) {
    const double x = get(&pass->from, row + col * pass->from.ld);
    ccu_set_real(pass->to.dtype, pass->to.data, row + col * pass->to.ld,
                 ccu_cpu_activate(pass->activation, pass->bias ? x + get(pass->bias, row) : x));
  }
}

static void run_pass(const pass *pass, int64_t cols) {
  const bool suits_lanes = (CCU_HALF_TYPES | CCU_TYPE(F32)) >> pass->from.dtype & 1;
  for (int64_t col = 0; col < cols; col++)
    if (suits_lanes) pass_in_f32(pass, (size_t)col);
    else pass_in_f64(pass, col);
}

/* Moves a narrow matrix, which means `rows` x `cols`, to the start of `*room`. */
static void move_to_f32(ccu_dense *matrix, int64_t rows, int64_t cols, bool is_read, float **room) {
  if (!is_narrow(matrix)) return;
  const int64_t length = matrix->transposed ? cols : rows, lines = matrix->transposed ? rows : cols;
  const ccu_dense copy = {*room, length ? length : 1, 0, CCU_DTYPE_F32, matrix->transposed};
  if (is_read) run_pass(&(pass){copy, *matrix, length}, lines);
  *matrix = copy;
  *room += rows * cols;
}

ccu_status ccu_cpu_product(const ccu_blas_args *args, const ccu_dense *bias,
                           ccu_matmul_activation activation) {
  if (bias && !bias->data) bias = NULL;
  const size_t m = (size_t)args->m, n = (size_t)args->n, k = (size_t)args->k;
  float *memory = NULL;
  if (is_narrow(&args->a) && !(memory = calloc(m * k + k * n + m * n, sizeof *memory)))
    return ccu_fail_host_memory();
  for (int64_t i = 0; i < args->batch; i++) {
    const ccu_dense c = ccu_dense_at(args->c, i * args->c.batch_stride);
    ccu_blas_args one = *args;
    one.a = ccu_dense_at(args->a, i * args->a.batch_stride);
    one.b = ccu_dense_at(args->b, i * args->b.batch_stride);
    one.c = c;
    float *room = memory;
    if (room) {
      move_to_f32(&one.a, args->m, args->k, true, &room);
      move_to_f32(&one.b, args->k, args->n, true, &room);
      move_to_f32(&one.c, args->m, args->n, args->beta != 0, &room);
    }
    ccu_cpu_multiply(&one);
    if (is_narrow(&c) || bias || activation)
      run_pass(&(pass){c, one.c, args->m, bias, activation}, args->n);
  }
  free(memory);
  return CCU_OK;
}
