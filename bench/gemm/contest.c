#include "contest.h"

#include "operand/elements.h"
#include "operand/operand.h"

#include <math.h>

enum {
  ELEMENTS = 1 << 28, /* of the largest matrix */
  PERIOD = 4 * 1000 * 1000 +
           37, /* the data repeats after this many, a number that no row length shares */
  ALIGNMENT = 1024,
  SAMPLES = 64,
  MOST_QUEUED = 24, /* products in a turn that hides the host */
  BLOCK = 128,
};
static const float SCALE = 0.5f;

/* By type. a is the first half of the inputs and b the second; the bias is the start of a. */
static uint8_t *patterns[CCU_DTYPE_COUNT];
static ccu_slice_u8 inputs[CCU_DTYPE_COUNT], outputs;
static ccu_slice_f32 scales;

typedef struct side {
  const contest *contest;
  multiplier *multiply;
  bool hides_host;
  size_t products, done;
} side;

static ccu_dtype input_type(const contest *contest) {
  return contest->scaling ? CCU_DTYPE_E4M3 : contest->is_f16 ? CCU_DTYPE_F16 : CCU_DTYPE_BF16;
}

static ccu_dtype output_type(const contest *contest) {
  return contest->epilogue == TO_F32 ? CCU_DTYPE_F32
         : contest->is_f16           ? CCU_DTYPE_F16
                                     : CCU_DTYPE_BF16;
}

static void make_inputs(ccu_dtype dtype) {
  const size_t size = ccu_dtype_size(dtype), period = PERIOD * size, bytes = 2 * size * ELEMENTS;
  uint8_t *pattern = patterns[dtype] = host_alloc(PERIOD, size);
  for (int64_t i = 0; i < PERIOD; i++)
    if (dtype == CCU_DTYPE_E4M3) pattern[i] = ccu_float_to_e4m3(random_float()).__x;
    else ccu_set_float(dtype, pattern, i, random_float());
  ccu_slice_u8 *all = &inputs[dtype];
  must(ccu_alloc_uninit(stream, all, bytes + period));
  must(ccu_upload(stream, *all, pattern, period));
  for (size_t at = period; at < bytes; at += period)
    must(ccu_copy(stream, ccu_subslice(*all, at, period), *all, period));
  if (outputs.len) return;
  must(ccu_alloc(stream, &outputs, sizeof(float) * ELEMENTS));
  must(ccu_alloc_uninit(stream, &scales, ELEMENTS / BLOCK));
  must(ccu_fill(stream, scales, SCALE));
}

/* Each product takes the next matrices, so that none starts in the cache. */
static ccu_slice_u8 nth_matrix(ccu_slice_u8 all, ccu_dtype dtype, size_t first, size_t count,
                               size_t number) {
  const size_t room = (count + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT, size = ccu_dtype_size(dtype);
  return ccu_subslice(all, (first + number % (ELEMENTS / room) * room) * size, count * size);
}

static operands nth_operands(const contest *contest, size_t number) {
  const ccu_dtype type = input_type(contest);
  const size_t count = count_matrices(contest);
  return (operands){
      nth_matrix(outputs, output_type(contest), 0, count * contest->m * contest->n, number),
      nth_matrix(inputs[type], type, 0, count * contest->m * contest->k, number),
      nth_matrix(inputs[type], type, ELEMENTS, count * contest->k * contest->n, number),
      nth_matrix(inputs[type], type, 0, contest->n, 0), scales};
}

static double input_at(const contest *contest, size_t index) {
  return ccu_get_float(input_type(contest), patterns[input_type(contest)],
                       (int64_t)(index % PERIOD));
}

/* `line` counts the rows of the whole batch. */
static double sum_at(const contest *c, size_t line, size_t column) {
  const size_t index = line / c->m, row = line % c->m;
  double sum = 0;
  for (size_t k = 0; k < c->k; k++)
    sum += input_at(c, index * c->m * c->k + (c->a_transposed ? k * c->m + row : row * c->k + k)) *
           input_at(c, ELEMENTS + index * c->n * c->k +
                           (c->b_transposed ? column * c->k + k : k * c->n + column));
  return (c->scaling ? SCALE * SCALE * sum : sum) + (has_bias(c) ? input_at(c, column) : 0);
}

/* Spoils some elements, the last among them, and compares them with sums in double. */
static bool is_right(const contest *contest, multiplier *multiply, bool has_gate,
                     double roundings) {
  const operands x = nth_operands(contest, 0);
  const ccu_dtype type = output_type(contest);
  const size_t size = ccu_dtype_size(type), n = contest->n >> has_gate,
               count = x.c.len / size >> has_gate;
  const double residual = contest->epilogue == RESIDUAL ? 64 : 0;
  size_t places[SAMPLES];
  double element;
  ccu_set_float(type, &element, 0, residual ? residual : NAN);
  for (size_t i = 0; i < SAMPLES; i++) {
    places[i] = i ? random_bits() % count : count - 1;
    must(ccu_upload(stream, ccu_subslice(x.c, places[i] * size, size), (uint8_t *)&element, size));
  }
  multiply(contest, &x);
  for (size_t i = 0; i < SAMPLES; i++) {
    must(
        ccu_download(stream, (uint8_t *)&element, ccu_subslice(x.c, places[i] * size, size), size));
    double sum = sum_at(contest, places[i] / n, places[i] % n);
    if (contest->epilogue == BIAS_AND_GELU)
      sum *= (1 + tanh(sqrt(2 / M_PI) * (sum + 0.044715 * pow(sum, 3)))) / 2;
    if (has_gate) sum *= sum_at(contest, places[i] / n, n + places[i] % n) / (1 + exp(-sum));
    sum += residual;
    if (!(fabs(ccu_get_float(type, &element, 0) - sum) <=
          roundings * (contest->is_f16 ? 0x1p-11 : 0x1p-8) *
              (fabs(sum) + sqrt((double)contest->k) / 2)))
      return false;
  }
  return true;
}

static void enqueue_turn(void *context) {
  side *side = context;
  for (size_t i = 0; i < side->products; i++) {
    const operands x = nth_operands(side->contest, side->done++);
    side->multiply(side->contest, &x);
  }
}

/* Keeps the stream waiting for longer than the host takes to queue a turn. */
static void stall(void *context) {
  const double end = seconds_now() + 30e-6 * (double)((side *)context)->products;
  while (seconds_now() < end) {
  }
}

static double measure(void *context) {
  side *side = context;
  if (side->hides_host) must(ccu_stream_callback(stream, stall, side, NULL));
  return time_on_stream(enqueue_turn, side) / (double)side->products;
}

static ccu_matrix matrix_in(const contest *contest, ccu_slice_u8 bytes, ccu_dtype dtype,
                            size_t rows, size_t columns, bool transposed) {
  bytes.view.len /= ccu_dtype_size(dtype);
  const ccu_matrix matrix =
      ccu_view_matrix(bytes.view, dtype, rows, columns, 0, (ccu_order)transposed);
  return contest->batch ? ccu_batched(matrix, contest->batch, rows * columns) : matrix;
}

/* They lie as cuBLASLt needs them. */
static void add_scales(ccu_gemm_desc *desc, const contest *c) {
  const size_t steps = c->scaling == BY_BLOCK ? (c->k + BLOCK - 1) / BLOCK : 1,
               columns = c->scaling == BY_BLOCK ? (c->n + BLOCK - 1) / BLOCK : c->n;
  desc->a_scales = ccu_column_major(scales, c->scaling == BY_TENSOR ? 1 : c->m, steps);
  desc->b_scales = ccu_column_major(scales, steps, c->scaling == BY_TENSOR ? 1 : columns);
}

static void multiply(const contest *contest, const operands *x) {
  const ccu_dtype type = input_type(contest);
  const size_t m = contest->m, n = contest->n, k = contest->k;
  ccu_gemm_desc desc = {.gated = contest->epilogue == GATE};
  const ccu_matrix c = matrix_in(contest, x->c, output_type(contest), m, n >> desc.gated, false);
  if (contest->epilogue == BIAS_AND_GELU) desc.activation = CCU_MATMUL_GELU;
  if (desc.gated) desc.activation = CCU_MATMUL_SILU;
  if (contest->epilogue == RESIDUAL) desc.residual = c;
  if (contest->scaling) add_scales(&desc, contest);
  must(ccu_gemm(stream, c, matrix_in(contest, x->a, type, m, k, contest->a_transposed),
                matrix_in(contest, x->b, type, k, n, contest->b_transposed),
                has_bias(contest)
                    ? ccu_matrix_row(matrix_in(contest, x->bias, type, 1, n, false), 0)
                    : CCU_NO_VECTOR,
                &desc));
}

/* The peer has its default settings, which let it round partial sums. */
bool enter_contest(const contest *contest) {
  if (!patterns[input_type(contest)]) make_inputs(input_type(contest));
  ccu_ops_force((ccu_ops_choice){contest->route});
  const operands example = nth_operands(contest, 0);
  peer_prepare(contest, &example);
  if (!is_right(contest, multiply, contest->epilogue == GATE, 2))
    die("ccuda is wrong on %s, %zu x %zu x %zu", contest->name, contest->m, contest->n, contest->k);
  return is_right(contest, peer_multiply, false, 16);
}

comparison run_contest(const contest *contest, pace pace) {
  side us = {contest, multiply, pace.hides_host},
       them = {contest, peer_multiply, pace.hides_host, .products = 2};
  const size_t products = 1 + (size_t)(pace.turn_ms / measure(&them));
  us.products = them.products = pace.hides_host && products > MOST_QUEUED ? MOST_QUEUED : products;
  return compare((rival){measure, &us}, (rival){measure, &them}, pace.rounds);
}
