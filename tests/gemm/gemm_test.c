/* The matrix product against sums in double. All that lies around and between the lines of each
 * matrix is NaN, so reading it spoils the result, and it must come back unchanged. */
#include "operand/elements.h"
#include "ops/force.h"
#include "support/testing.h"

#include <ccuda/blas.h>
#include <ccuda/graph.h>
#include <ccuda/half.h>
#include <ccuda/ops/gemm.h>
#include <ccuda/ops/rows.h>
#include <math.h>
#include <string.h>

enum { GUARD = 64, POISON = 0xff };

static const float EPSILON = 1e-5f;

typedef struct layout {
  bool transposed;
  size_t padding, offset;
  bool is_shared; /* by all of a batch */
} layout;

/* The elements that share a scale, along m or n and along k. Zero for no scales. */
typedef struct scaling {
  size_t lines, terms;
} scaling;
enum { BLOCK = 128, ALL = 1 << 30 };

typedef struct trial {
  size_t m, n, k;
  ccu_ops_choice kernel;
  enum { BY_GEMM, BY_BLAS, BY_PLAN } call; /* a plan runs each of its algorithms */
  ccu_matmul_activation activation;
  bool is_f16, has_bias;
  bool exact;    /* small integers */
  bool replayed; /* from a graph, which has first run on another a */
  size_t batch;  /* 0 for none */
  layout c, a, b, bias, residual;
  float scale;
  bool gated, wide_c, wide_bias, normed; /* wide is f32 */
  enum { NO_RESIDUAL, OWN_RESIDUAL, RESIDUAL_IN_C } residual_kind;
  ccu_dtype a_type, b_type; /* for fp8; `is_f16` is then about c */
  scaling a_scales, b_scales;
} trial;

typedef struct matrix {
  ccu_matrix view;
  size_t first, count; /* of the view in `whole`, and of the batch */
  uint8_t *bytes;
  float *values; /* row by row */
  ccu_slice_u8 whole;
} matrix;

typedef struct product {
  matrix c, a, b, bias, residual, norm, a_scales, b_scales;
} product;

static size_t size_of(ccu_dtype dtype) {
  return dtype == CCU_DTYPE_F32 ? 4 : dtype == CCU_DTYPE_F16 || dtype == CCU_DTYPE_BF16 ? 2 : 1;
}

static ccu_dtype type_of(const trial *t, bool is_wide) {
  return is_wide ? CCU_DTYPE_F32 : t->is_f16 ? CCU_DTYPE_F16 : CCU_DTYPE_BF16;
}

static float rounded(ccu_dtype dtype, double value) {
  double room;
  ccu_set_float(dtype, &room, 0, value);
  return (float)ccu_get_float(dtype, &room, 0);
}

static size_t count_values(const matrix *m) { return m->count * m->view.rows * m->view.cols; }

static size_t place_of(const matrix *m, size_t value) {
  const ccu_matrix *v = &m->view;
  const size_t row = value / v->cols % v->rows, column = value % v->cols;
  return m->first + value / v->cols / v->rows * v->batch_stride +
         (v->order == CCU_ROW_MAJOR ? row * v->stride + column : column * v->stride + row);
}

static void upload_matrix(const matrix *m) {
  assert_ok(ccu_upload(stream, m->whole, m->bytes, m->whole.len));
}

static float element_of(const matrix *m, size_t value) {
  return (float)ccu_get_float(m->view.dtype, m->bytes, (int64_t)place_of(m, value));
}

static matrix make_matrix(const trial *t, ccu_dtype dtype, size_t rows, size_t columns, layout l,
                          bool is_input) {
  const size_t stride = (l.transposed ? rows : columns) + l.padding, size = size_of(dtype),
               batch_stride = (l.transposed ? columns : rows) * stride + l.offset;
  matrix m = {.first = GUARD + l.offset, .count = t->batch && !l.is_shared ? t->batch : 1};
  const size_t count = m.first + m.count * batch_stride + GUARD;
  assert_ok(ccu_alloc_uninit(stream, &m.whole, count * size));
  const ccu_view data = {(char *)m.whole.view.address + m.first * size, count - m.first,
                         m.whole.view.buffer};
  m.view = ccu_view_matrix(data, dtype, rows, columns, stride,
                           l.transposed ? CCU_COLUMN_MAJOR : CCU_ROW_MAJOR);
  if (t->batch && !l.is_shared) m.view = ccu_batched(m.view, t->batch, batch_stride);
  m.bytes = memset(malloc(m.whole.len), POISON, m.whole.len);
  m.values = calloc(count_values(&m) + 1, sizeof *m.values);
  for (size_t i = 0; is_input && i < count_values(&m); i++) {
    const float value = t->exact ? (float)random_below(15) - 7 : random_float();
    if (dtype == CCU_DTYPE_E4M3) m.bytes[place_of(&m, i)] = ccu_float_to_e4m3(value).__x;
    else if (dtype == CCU_DTYPE_E5M2) m.bytes[place_of(&m, i)] = ccu_float_to_e5m2(value).__x;
    else ccu_set_float(dtype, m.bytes, (int64_t)place_of(&m, i), value);
    m.values[i] = element_of(&m, i);
  }
  upload_matrix(&m);
  return m;
}

static void free_matrix(matrix *m) {
  free(m->bytes);
  free(m->values);
  assert_ok(ccu_free(&m->whole));
}

/* Makes a's values those that ccu_rms_norm gives. */
static void normalize(const trial *t, product *p) {
  p->norm = make_matrix(t, p->a.view.dtype, 1, t->k, (layout){.is_shared = true}, true);
  matrix normed = make_matrix(t, p->a.view.dtype, t->m, t->k, (layout){.is_shared = true}, false);
  assert_ok(ccu_rms_norm(stream, normed.view, p->a.view, ccu_matrix_row(p->norm.view, 0), EPSILON));
  assert_ok(ccu_download(stream, normed.bytes, normed.whole, normed.whole.len));
  for (size_t i = 0; i < count_values(&normed); i++) p->a.values[i] = element_of(&normed, i);
  free_matrix(&normed);
}

/* Makes the operand's values the scaled ones. */
static matrix make_scales(const trial *t, scaling by, matrix *operand, bool of_a) {
  if (!by.lines) return (matrix){0};
  const size_t rows = of_a ? by.lines : by.terms, columns = of_a ? by.terms : by.lines;
  const ccu_matrix *v = &operand->view;
  matrix scales =
      make_matrix(t, CCU_DTYPE_F32, (v->rows + rows - 1) / rows, (v->cols + columns - 1) / columns,
                  (layout){random_below(2), random_below(3), .is_shared = true}, true);
  for (size_t i = 0; i < count_values(operand); i++)
    operand->values[i] *=
        scales.values[i / v->cols % v->rows / rows * scales.view.cols + i % v->cols / columns];
  return scales;
}

static product make_product(const trial *t) {
  const ccu_dtype narrow = type_of(t, false), result = type_of(t, t->wide_c);
  layout bias = t->bias;
  bias.is_shared = true;
  product p = {make_matrix(t, result, t->m, t->n, t->c, t->residual_kind == RESIDUAL_IN_C)};
  p.a = make_matrix(t, t->a_type ? t->a_type : narrow, t->m, t->k, t->a, true);
  p.b = make_matrix(t, t->b_type ? t->b_type : narrow, t->k, t->n << t->gated, t->b, true);
  p.bias = make_matrix(t, type_of(t, t->wide_bias), 1, t->n << t->gated, bias, t->has_bias);
  if (t->residual_kind == OWN_RESIDUAL)
    p.residual = make_matrix(t, result, t->m, t->n, t->residual, true);
  if (t->normed) normalize(t, &p);
  p.a_scales = make_scales(t, t->a_scales, &p.a, true);
  p.b_scales = make_scales(t, t->b_scales, &p.b, false);
  return p;
}

static void free_product(product *p) {
  free_matrix(&p->c), free_matrix(&p->a), free_matrix(&p->b), free_matrix(&p->bias);
  free_matrix(&p->residual), free_matrix(&p->norm), free_matrix(&p->a_scales),
      free_matrix(&p->b_scales);
}

static ccu_vector bias_of(const trial *t, const product *p) {
  return t->has_bias ? ccu_matrix_row(p->bias.view, 0) : CCU_NO_VECTOR;
}

typedef struct estimate {
  double value, tolerance;
} estimate;

/* A fused norm rounds elsewhere than ccu_rms_norm, and scaled fp8 may be rounded to bf16. */
static estimate biased_sum(const trial *t, const product *p, size_t index, size_t row,
                           size_t column) {
  const size_t width = p->b.view.cols;
  const float *a = p->a.values + (index % p->a.count * t->m + row) * t->k,
              *b = p->b.values + index % p->b.count * t->k * width + column;
  double sum = p->bias.values[column], magnitude = fabs(sum);
  for (size_t k = 0; k < t->k; k++) {
    const double term = (t->scale != 0 ? t->scale : 1.0) * a[k] * b[k * width];
    sum += term, magnitude += fabs(term);
  }
  return (estimate){sum, (t->normed || (t->a_type && !t->exact) ? 0x1p-7 : 0x1p-20) * magnitude +
                             0x1p-24};
}

static estimate activated(ccu_matmul_activation activation, estimate x) {
  const double v = x.value;
  if (activation == CCU_MATMUL_RELU) return (estimate){fmax(v, 0), x.tolerance};
  if (activation == CCU_MATMUL_SILU)
    return (estimate){v / (1 + exp(-v)), 1.2 * x.tolerance + 0x1p-20 * fabs(v)};
  if (activation == CCU_MATMUL_GELU) /* the GPU's tanh is approximate */
    return (estimate){v / 2 * (1 + tanh(sqrt(2 / M_PI) * (v + 0.044715 * v * v * v))),
                      1.2 * x.tolerance + 0x1p-12 * fabs(v)};
  return x;
}

static bool is_right(const trial *t, const product *p, size_t value, float actual) {
  const ccu_matrix *c = &p->c.view;
  const size_t line = value / c->cols, index = line / c->rows, row = line % c->rows,
               column = value % c->cols;
  estimate x = activated(t->activation, biased_sum(t, p, index, row, column));
  if (t->gated) {
    const estimate by = biased_sum(t, p, index, row, t->n + column);
    x = (estimate){x.value * by.value,
                   x.tolerance * (fabs(by.value) + by.tolerance) + by.tolerance * fabs(x.value)};
  }
  const matrix *residual = t->residual_kind == OWN_RESIDUAL ? &p->residual : &p->c;
  x.value += residual->values[value % count_values(residual)];
  const float nearest = rounded(p->c.view.dtype, x.value);
  if (t->exact && t->activation <= CCU_MATMUL_RELU && !t->gated && !t->normed)
    return actual == nearest;
  const double rounding = t->wide_c ? 0x1p-22 : t->is_f16 ? 0x1p-11 : 0x1p-8;
  return actual == nearest || fabs(actual - x.value) <= x.tolerance + fabs(x.value) * rounding;
}

/* Leaves c all NaN again. */
static void check_result(const trial *t, const product *p) {
  const matrix *c = &p->c;
  const size_t size = size_of(c->view.dtype);
  assert_ok(ccu_download(stream, c->bytes, c->whole, c->whole.len));
  for (size_t i = 0; i < count_values(c); i++) {
    const float actual = element_of(c, i);
    memset(c->bytes + place_of(c, i) * size, POISON, size);
    if (!is_right(t, p, i, actual))
      fail_msg("%zu x %zu x %zu, batch %zu, f16 %d, transposed %d%d%d, bias %d, activation %d, "
               "gated %d, f32 %d, residual %d, call %d, route %d, tile %u x %u in %u, fp8 %d: "
               "element %zu is %g",
               t->m, t->n, t->k, t->batch, t->is_f16, t->c.transposed, t->a.transposed,
               t->b.transposed, t->has_bias, (int)t->activation, t->gated, t->wide_c,
               (int)t->residual_kind, (int)t->call, (int)t->kernel.route, t->kernel.tile_m,
               t->kernel.tile_n, t->kernel.splits, (int)t->a_type, i, actual);
  }
  for (size_t i = 0; i < c->whole.len; i++)
    if (c->bytes[i] != POISON) fail_msg("byte %zu, which is not in c, was written", i);
  upload_matrix(c);
}

static void replay(ccu_graph graph, const product *p) {
  assert_ok(ccu_graph_end(graph));
  assert_ok(ccu_zero(stream, p->a.whole));
  assert_ok(ccu_graph_launch(stream, graph));
  upload_matrix(&p->a), upload_matrix(&p->c);
  assert_ok(ccu_graph_launch(stream, graph));
  assert_ok(ccu_graph_destroy(&graph));
}

static void multiply(const trial *t, const product *p, ccu_matmul plan) {
  const ccu_matrix c = p->c.view, a = p->a.view, b = p->b.view;
  const ccu_gemm_desc desc = {t->activation,
                              t->scale,
                              t->residual_kind == RESIDUAL_IN_C ? c : p->residual.view,
                              t->gated,
                              t->normed ? ccu_matrix_row(p->norm.view, 0) : CCU_NO_VECTOR,
                              EPSILON,
                              p->a_scales.view,
                              p->b_scales.view};
  ccu_graph graph = {0};
  if (t->replayed) assert_ok(ccu_graph_begin(stream, &graph, NULL));
  if (t->call == BY_PLAN) assert_ok(ccu_matmul_run(stream, plan, c, 1, a, b, 0, bias_of(t, p)));
  else if (t->call == BY_BLAS) assert_ok(ccu_blas_gemm(stream, c, 1, a, b, 0));
  else assert_ok(ccu_gemm(stream, c, a, b, bias_of(t, p), &desc));
  if (t->replayed) replay(graph, p);
}

static ccu_matmul make_plan(const trial *t, const product *p, size_t workspace_bytes,
                            ccu_matmul_info *info) {
  ccu_matmul plan;
  const ccu_matmul_desc desc = {t->activation, .workspace_bytes = workspace_bytes};
  assert_ok(
      ccu_matmul_create(stream, &plan, p->c.view, p->a.view, p->b.view, bias_of(t, p), &desc));
  assert_ok(ccu_matmul_get_info(plan, info));
  return plan;
}

static void check(trial t) {
  ccu_ops_force(t.kernel);
  product p = make_product(&t);
  ccu_matmul_info info = {.count = 1};
  ccu_matmul plan = t.call == BY_PLAN ? make_plan(&t, &p, 0, &info) : (ccu_matmul){0};
  for (size_t i = 0; i < info.count; i++) {
    if (plan.id) assert_ok(ccu_matmul_choose(plan, i));
    multiply(&t, &p, plan);
    check_result(&t, &p);
  }
  assert_ok(ccu_matmul_destroy(&plan));
  free_product(&p);
  ccu_ops_force((ccu_ops_choice){0});
}

enum { PERSISTENT_END = 5 };
static const ccu_ops_choice tuned = {CCU_ROUTE_TUNED},
                            kernels[] = {
                                {CCU_ROUTE_PORTABLE},          {CCU_ROUTE_TUNED, 64},
                                {CCU_ROUTE_TUNED, 128},        {CCU_ROUTE_TUNED, 160},
                                {CCU_ROUTE_TUNED, 256},        {CCU_ROUTE_TUNED, 32, 64, 1},
                                {CCU_ROUTE_TUNED, 64, 64, 5},  {CCU_ROUTE_TUNED, 96, 192, 2},
                                {CCU_ROUTE_TUNED, 128, 256, 1}};

/* k goes round each ring of stages, and the last tile is partly empty each way. */
TEST(each_kernel_type_and_layout_is_exact_on_small_integers) {
  for (size_t i = 0; i < 8 * COUNT(kernels); i++)
    check((trial){i % 3 ? 136 : 56, on_gpu() || i % 8 == 2 ? 264 : 40, 328, kernels[i / 8],
                  .is_f16 = i & 1, .exact = true, .b.transposed = i & 2, .a.transposed = i & 4});
}

/* A kernel that lacks a width for some operands takes another. */
TEST(tiles_of_each_width_meet_exactly) {
  for (unsigned i = 0; i < 13 * (on_gpu() ? 12 : 3); i++) {
    const ccu_dtype fp8 = i % 3 == 2 ? CCU_DTYPE_E4M3 : CCU_DTYPE_NONE;
    check((trial){random_below(4) ? 20 : 136,
                  296,
                  16,
                  {CCU_ROUTE_TUNED, 64 + i % 13 * 16},
                  .is_f16 = random_below(2),
                  .has_bias = true,
                  .exact = true,
                  .b.transposed = i % 3,
                  .wide_c = !random_below(6),
                  .residual_kind = (unsigned)random_below(3),
                  .a_type = fp8,
                  .b_type = fp8});
  }
}

static void add_random_epilogue(trial *t) {
  t->activation = (ccu_matmul_activation)random_below(4);
  t->scale = random_below(2) ? 0 : -0.25f;
  t->gated = !random_below(3), t->wide_c = !random_below(4);
  t->wide_bias = t->wide_c && random_below(2);
  t->residual_kind = (unsigned)random_below(3);
}

TEST(each_kernel_has_the_whole_epilogue) {
  for (size_t i = 0; i < (on_gpu() ? 24 : 6) * COUNT(kernels); i++) {
    trial t = {i % 5 ? 136 : 20,
               264,
               24,
               kernels[i % COUNT(kernels)],
               .is_f16 = random_below(2),
               .has_bias = random_below(2),
               .b.transposed = random_below(4),
               .batch = i % 5 ? 0 : 2};
    add_random_epilogue(&t);
    check(t);
  }
}

/* Small integers and their scaled sums are exact in every way that a GPU may take. */
TEST(fp8_is_scaled_by_tensor_line_or_block) {
  static const ccu_dtype types[][2] = {{CCU_DTYPE_E4M3, CCU_DTYPE_E4M3},
                                       {CCU_DTYPE_E4M3, CCU_DTYPE_E5M2},
                                       {CCU_DTYPE_E5M2, CCU_DTYPE_E4M3}};
  static const scaling scalings[][2] = {{{0}, {0}},
                                        {{ALL, ALL}, {ALL, ALL}},
                                        {{1, ALL}, {1, ALL}},
                                        {{1, BLOCK}, {BLOCK, BLOCK}},
                                        {{BLOCK, BLOCK}, {1, BLOCK}}};
  static const ccu_ops_choice ways[] = {
      {CCU_ROUTE_FASTEST},          {CCU_ROUTE_PORTABLE},          {CCU_ROUTE_TUNED, 256},
      {CCU_ROUTE_TUNED, 32, 64, 1}, {CCU_ROUTE_TUNED, 64, 128, 3}, {CCU_ROUTE_TUNED, 128, 64, 2}};
  for (size_t i = 0; i < (on_gpu() ? 5 : 1) * COUNT(scalings) * COUNT(ways); i++) {
    const ccu_dtype *pair = types[random_below(COUNT(types))];
    trial t = {random_below(3) ? 20 : 136,
               random_below(2) ? 136 : 256,
               272,
               ways[i % COUNT(ways)],
               .is_f16 = random_below(2),
               .has_bias = random_below(2),
               .exact = random_below(4),
               .b.transposed = true,
               .a_type = pair[0],
               .b_type = pair[1],
               .a_scales = scalings[i % COUNT(scalings)][0],
               .b_scales = scalings[i % COUNT(scalings)][1]};
    if (random_below(2)) add_random_epilogue(&t);
    check(t);
  }
  check((trial){5, 9, 131, tuned, .exact = true, .batch = 2, .a.transposed = true,
                .a_type = CCU_DTYPE_E4M3, .b_type = CCU_DTYPE_E4M3, .a_scales = {1, BLOCK}});
  check((trial){8, 256, 8192, ways[2], .exact = true, .wide_c = true, .b.transposed = true,
                .a_type = CCU_DTYPE_E4M3, .b_type = CCU_DTYPE_E4M3, .b_scales = {BLOCK, BLOCK}});
}

/* More tiles than the device has room for, in more than one band. */
TEST(blocks_go_on_to_further_tiles) {
  const bool large = on_gpu() && !under_sanitizer();
  for (size_t i = 0; i < PERSISTENT_END; i++)
    check((trial){large ? 4500 : 2400, large ? 1032 : 264, large ? 136 : 8, kernels[i],
                  .has_bias = true, .exact = true, .b.transposed = true, .residual_kind = i % 3});
}

/* With few tiles and a long k, or a last wave that is partly empty. */
TEST(idle_blocks_take_parts_of_the_sums) {
  const size_t blocks = (size_t)device_info.multiprocessors;
  for (size_t i = 1; i < PERSISTENT_END; i++)
    check((trial){i & 2 ? 20 : 130, 72, 2000, kernels[i], .is_f16 = i & 1, .has_bias = true,
                  .exact = true, .b.transposed = true});
  check((trial){3, 64 * (2 * blocks - blocks / 3), 1600, kernels[1], .exact = true,
                .b.transposed = true});
}

static layout random_layout(size_t rows, size_t columns) {
  const bool transposed = random_below(2);
  const size_t paddings[] = {0, random_below(9), 8 - (transposed ? rows : columns) % 8};
  return (layout){transposed, paddings[random_below(COUNT(paddings))],
                  random_below(3) ? 0 : random_below(9), !random_below(3)};
}

static size_t random_size(size_t most) {
  const size_t size = 1 + random_below(random_below(3) ? most : 8);
  return random_below(3) ? size : (size + 7) / 8 * 8;
}

static trial random_trial(ccu_ops_route route, size_t most) {
  trial t = {.kernel = {route}};
  t.batch = random_below(4) ? 0 : 1 + random_below(3);
  t.m = random_size(t.batch ? 60 : most), t.n = random_size(most), t.k = random_size(most / 2);
  t.is_f16 = random_below(2), t.exact = random_below(2), t.replayed = !random_below(8);
  t.call = random_below(4) ? BY_GEMM : BY_BLAS;
  t.has_bias = t.call == BY_GEMM && random_below(2);
  if (t.call == BY_GEMM) t.activation = (ccu_matmul_activation)random_below(3);
  if (t.call == BY_GEMM && random_below(2)) {
    add_random_epilogue(&t);
    t.residual = random_layout(t.m, t.n);
    t.normed = !t.batch && !random_below(4);
  }
  t.c = random_layout(t.m, t.n), t.a = random_layout(t.m, t.k), t.b = random_layout(t.k, t.n);
  t.bias = random_layout(1, t.n);
  if (random_below(2)) t.c.transposed = t.bias.transposed = false;
  t.c.is_shared = false;
  if (random_below(2)) return t;
  /* The libraries have other kernels for lines that start and end at multiples of 16 bytes. */
  t.n = (t.n + 7) / 8 * 8, t.k = (t.k + 7) / 8 * 8;
  if (t.c.transposed || t.a.transposed) t.m = (t.m + 7) / 8 * 8;
  t.residual = (layout){t.c.transposed};
  t.c.padding = t.a.padding = t.b.padding = t.c.offset = t.a.offset = t.b.offset = 0;
  return t;
}

TEST(the_kernels_take_any_size_order_stride_alignment_and_batch) {
  for (int i = 0; i < (on_gpu() ? 200 : 50); i++)
    check(random_trial(i % 4 ? CCU_ROUTE_TUNED : CCU_ROUTE_PORTABLE, 300));
}

TEST(so_does_the_plain_call) {
  for (int i = 0; i < 100; i++) check(random_trial(CCU_ROUTE_FASTEST, 200));
}

/* Its long sums show if it rounds them before it has added all parts and the bias. */
TEST(so_does_the_library) {
  need_library(CCU_LIBRARY_CUBLAS, CCU_LIBRARY_OPENBLAS);
  for (int i = 0; i < (on_gpu() && !under_sanitizer() ? 400 : 60); i++) {
    trial t = random_trial(CCU_ROUTE_LIBRARY, i % 3 ? 200 : 40);
    if (i % 3 == 0) t.k += 8 * random_below(1000), t.exact = true;
    check(t);
  }
}

/* A stream reuses what it has planned, so these differ from the first in one thing each. */
TEST(products_that_are_nearly_alike_are_told_apart) {
  need_library(CCU_LIBRARY_CUBLAS, CCU_LIBRARY_OPENBLAS);
  enum { KINDS = 10 };
  for (int i = 0; i < 2 * KINDS; i++) {
    const int kind = i % KINDS;
    check((trial){kind == 1 ? 24 : 32,
                  32,
                  32,
                  {CCU_ROUTE_LIBRARY},
                  .activation = kind == 2 ? CCU_MATMUL_GELU : CCU_MATMUL_RELU,
                  .is_f16 = kind == 3,
                  .has_bias = kind != 4,
                  .c.padding = kind == 5 ? 8 : 0,
                  .a = {kind == 6, kind == 7 ? 8 : 0},
                  .b = {kind == 8, kind == 9 ? 8 : 0}});
  }
}

/* Some of cuBLAS's split-K algorithms leave out the last terms of these. Only the last term of each
 * sum is not zero, so the results are 1. */
static void check_last_term(size_t m, size_t n, size_t k, ccu_order b_order, bool tries_plan) {
  ccu_slice_bf16 a = {0}, b = {0}, c = {0};
  ccu_slice_f32 wide = {0};
  assert_ok(ccu_alloc(stream, &a, m * k) || ccu_alloc_uninit(stream, &b, k * n) ||
            ccu_alloc(stream, &c, m * n) || ccu_alloc(stream, &wide, m * n));
  assert_ok(ccu_fill(stream, b, __float2bfloat16(1)));
  assert_ok(ccu_fill(stream, ccu_subslice(a, k - 1, 1), __float2bfloat16(1)));
  const ccu_matrix x = ccu_row_major(a, m, k), y = ccu_matrix_of(b, k, n, 0, b_order),
                   z = ccu_row_major(wide, m, n);
  ccu_bf16 narrow_sum;
  assert_ok(ccu_gemm(stream, ccu_row_major(c, m, n), x, y, CCU_NO_VECTOR, NULL));
  assert_ok(ccu_download(stream, &narrow_sum, c, 1));
  assert_ok(ccu_blas_gemm(stream, z, 1, x, y, 1));
  ccu_blas_batch batch;
  assert_ok(ccu_blas_batch_create(stream, &batch, &(ccu_blas_product){z, 1, x, y, 1}, 1) ||
            ccu_blas_batch_run(stream, batch) || ccu_blas_batch_destroy(&batch));
  ccu_matmul plan = {0};
  ccu_matmul_info info = {0};
  if (tries_plan)
    assert_ok(ccu_matmul_create(stream, &plan, z, x, y, CCU_NO_VECTOR, NULL) ||
              ccu_matmul_get_info(plan, &info));
  for (size_t i = 0; i < info.count; i++)
    assert_ok(ccu_matmul_choose(plan, i) ||
              ccu_matmul_run(stream, plan, z, 1, x, y, 1, CCU_NO_VECTOR));
  float total;
  assert_ok(ccu_download(stream, &total, wide, 1));
  if (__bfloat162float(narrow_sum) != 1 || total != (float)(2 + info.count))
    fail_msg("%zu x %zu x %zu: ccu_gemm gave %g, and %zu other products gave %g", m, n, k,
             __bfloat162float(narrow_sum), 2 + info.count, total);
  assert_ok(ccu_matmul_destroy(&plan));
  assert_ok(ccu_free(&a) || ccu_free(&b) || ccu_free(&c) || ccu_free(&wide));
}

TEST(long_sums_keep_their_last_terms) {
  need_library(CCU_LIBRARY_CUBLAS, CCU_LIBRARY_OPENBLAS);
  check_last_term(38, 64, 14088, CCU_COLUMN_MAJOR, true);
  if (!on_gpu() || under_sanitizer()) return;
  check_last_term(269, 24, 40024, CCU_COLUMN_MAJOR, true);
  check_last_term(39, 160, 35216, CCU_ROW_MAJOR, true);
  for (int i = 0; i < 400; i++) {
    const size_t m = 1 + random_below(i % 2 ? 40 : 300), n = 8 + 8 * random_below(i % 3 ? 4 : 32),
                 left = i % 5 ? 8 * random_below(4) : random_below(9);
    check_last_term(m, n, 64 * (16 + random_below(1000)) + left, (ccu_order)random_below(2),
                    i % 8 == 0);
  }
}

/* More lines than some of a library's kernels have blocks for. */
TEST(millions_of_rows_or_columns_are_no_obstacle) {
  if (!on_gpu() || under_sanitizer()) skip_because("it is about a GPU's limits, and is slow");
  check((trial){2200000, 8, 1, .has_bias = true, .exact = true});
  check((trial){2, 4400000, 1, .has_bias = true, .exact = true});
}

/* Each product may start before the last has ended, and reads what that one wrote. */
TEST(a_chain_of_products_runs_in_order) {
  enum { N = 128, LINKS = 20 };
  const size_t m = on_gpu() && !under_sanitizer() ? 16384 : 8;
  const trial t = {.exact = true};
  const layout dense = {0};
  matrix x[2] = {make_matrix(&t, CCU_DTYPE_BF16, m, N, dense, true),
                 make_matrix(&t, CCU_DTYPE_BF16, m, N, dense, false)};
  matrix shift = make_matrix(&t, CCU_DTYPE_BF16, N, N, dense, false);
  for (size_t i = 0; i < (size_t)N * N; i++)
    ccu_set_float(CCU_DTYPE_BF16, shift.bytes, (int64_t)place_of(&shift, i),
                  (i / N + 1) % N == i % N);
  upload_matrix(&shift);
  const bool mixes = has_library(CCU_LIBRARY_CUBLAS, CCU_LIBRARY_OPENBLAS);
  for (int i = 0; i < LINKS; i++) {
    ccu_ops_force(mixes && i % 5 == 4 ? (ccu_ops_choice){CCU_ROUTE_LIBRARY} : tuned);
    assert_ok(
        ccu_gemm(stream, x[(i + 1) % 2].view, x[i % 2].view, shift.view, CCU_NO_VECTOR, NULL));
  }
  ccu_ops_force((ccu_ops_choice){0});
  assert_ok(ccu_download(stream, x[0].bytes, x[0].whole, x[0].whole.len));
  for (size_t i = 0; i < m * N; i++)
    assert_true(element_of(&x[0], i / N * N + (i + LINKS) % N) == x[0].values[i]);
  free_matrix(&x[0]), free_matrix(&x[1]), free_matrix(&shift);
}

TEST(a_graph_can_replay_products_that_borrow_memory) {
  check((trial){8, 64, 4096, kernels[1], .exact = true, .replayed = true});
  check((trial){9, 21, 33, tuned, .has_bias = true, .exact = true, .replayed = true});
}

/* Each product needs copies of its unaligned a and b. */
static size_t bytes_held_by_graph_of(size_t products) {
  const trial t = {40, 21, 33, tuned, .exact = true};
  product p = make_product(&t);
  ccu_graph graph;
  const size_t before = bytes_in_use();
  ccu_ops_force(t.kernel);
  assert_ok(ccu_graph_begin(stream, &graph, NULL));
  for (size_t i = 0; i < products; i++) multiply(&t, &p, (ccu_matmul){0});
  ccu_ops_force((ccu_ops_choice){0});
  const size_t held = bytes_in_use() - before;
  replay(graph, &p);
  assert_int_equal(bytes_in_use(), before);
  check_result(&t, &p);
  free_product(&p);
  return held;
}

TEST(the_products_of_a_graph_share_what_they_borrow) {
  const size_t one = bytes_held_by_graph_of(1);
  assert_true(one > 0);
  assert_int_equal(bytes_held_by_graph_of(5), one);
}

/* The sums are not exact, so another order of additions would show. */
TEST(the_calls_give_the_same_bits_as_each_other_in_every_run) {
  const size_t sizes[][3] = {{24, 64, 8192}, {200, 136, 520}, {1024, 1024, 1024}};
  for (size_t i = 0; i < COUNT(sizes) - !on_gpu(); i++) {
    trial t = {sizes[i][0], sizes[i][1], sizes[i][2], .is_f16 = true};
    product p = make_product(&t);
    uint8_t *again = malloc(p.c.whole.len);
    for (int run = 0; run < 4; run++) {
      t.call = run % 2 ? BY_BLAS : BY_GEMM;
      multiply(&t, &p, (ccu_matmul){0});
      assert_ok(ccu_download(stream, run ? again : p.c.bytes, p.c.whole, p.c.whole.len));
      if (run) assert_true(memcmp(again, p.c.bytes, p.c.whole.len) == 0);
      assert_ok(ccu_zero(
          stream, ccu_subslice(p.c.whole, GUARD * sizeof(ccu_f16), t.m * t.n * sizeof(ccu_f16))));
    }
    free(again);
    free_product(&p);
  }
}

TEST(each_algorithm_of_a_plan_is_right) {
  check((trial){70, 72, 2000, tuned, BY_PLAN, CCU_MATMUL_RELU, .has_bias = true, .exact = true});
  check((trial){9, 21, 33, tuned, BY_PLAN, CCU_MATMUL_RELU, .replayed = true, .batch = 1,
                .c.transposed = true});
  check((trial){40, 48, 64, .call = BY_PLAN, .is_f16 = true, .exact = true, .batch = 2});
}

static size_t count_kernels(const ccu_matmul_info *info) {
  size_t count = 0;
  for (size_t i = 0; i < info->count; i++)
    count += strncmp(info->algorithms[i].name, "ccuda", strlen("ccuda")) == 0;
  return count;
}

TEST(a_plan_lists_the_kernels_that_fit_its_workspace) {
  need_library(CCU_LIBRARY_CUBLASLT, CCU_LIBRARY_OPENBLAS);
  const size_t all = device_info.sm == 90 ? PERSISTENT_END + 1 : 1;
  const trial t = {64, 64, 65}; /* the rows of a need a copy */
  const struct {
    ccu_ops_route route;
    size_t workspace_bytes, kernels;
  } cases[] = {{CCU_ROUTE_FASTEST, 0, on_gpu() ? all : 0},
               {CCU_ROUTE_TUNED, 0, all},
               {CCU_ROUTE_TUNED, 1024, 0}};
  product p = make_product(&t);
  for (size_t i = 0; i < COUNT(cases); i++) {
    ccu_matmul_info info;
    ccu_ops_force((ccu_ops_choice){cases[i].route});
    ccu_matmul plan = make_plan(&t, &p, cases[i].workspace_bytes, &info);
    ccu_ops_force((ccu_ops_choice){0});
    assert_int_equal(count_kernels(&info), cases[i].kernels);
    assert_true(info.count > cases[i].kernels);
    assert_ok(ccu_matmul_tune(stream, plan, p.c.view, p.a.view, p.b.view, CCU_NO_VECTOR));
    check_result(&t, &p);
    assert_ok(ccu_matmul_destroy(&plan));
  }
  free_product(&p);
}

/* 2 a b - a b. */
TEST(scaled_products_go_to_the_library_whatever_was_chosen) {
  need_library(CCU_LIBRARY_CUBLASLT, CCU_LIBRARY_OPENBLAS);
  const trial t = {16, 24, 8, .is_f16 = true, .exact = true};
  product p = make_product(&t);
  const ccu_matrix c = p.c.view, a = p.a.view, b = p.b.view;
  ccu_matmul_info info;
  ccu_ops_force(tuned);
  ccu_matmul plan = make_plan(&t, &p, 0, &info);
  assert_holds(info.algorithms[info.chosen].name, "ccuda");
  assert_ok(ccu_matmul_run(stream, plan, c, 2, a, b, 0, CCU_NO_VECTOR));
  assert_ok(ccu_matmul_run(stream, plan, c, 1, a, b, -1, CCU_NO_VECTOR));
  assert_ok(ccu_blas_gemm(stream, c, 2, a, b, 1));
  ccu_ops_force((ccu_ops_choice){0});
  check_result(&t, &p);
  assert_ok(ccu_matmul_destroy(&plan));
  free_product(&p);
}

/* Blocks that share a tile signal through words that the stream keeps. */
TEST(what_a_stream_keeps_for_products_goes_with_it) {
  if (device_info.sm != 90) skip_because("only the sm_90 kernel shares tiles");
  const ccu_stream own = stream;
  const size_t before = bytes_in_use();
  assert_ok(ccu_stream_create(device, &stream, NULL));
  for (int i = 0; i < 2; i++) check((trial){8, 64, 4096, kernels[1], .exact = true});
  assert_true(bytes_in_use() > before);
  assert_ok(ccu_stream_destroy(&stream));
  stream = own;
  assert_int_equal(bytes_in_use(), before);
}

TEST(empty_sums_give_the_bias_and_empty_results_nothing) {
  for (ccu_ops_route route = CCU_ROUTE_FASTEST; route <= CCU_ROUTE_TUNED; route++) {
    check((trial){5, 9, 0, {route}, .has_bias = true, .exact = true});
    check((trial){5, 16, 0, {route}, .exact = true, .batch = 2});
    check((trial){0, 8, 8, {route}, .has_bias = true});
    check((trial){8, 0, 8, {route}});
    check((trial){8, 0, 8, {route}, BY_PLAN});
  }
}

/* With no terms, each sum is its bias. */
TEST(activations_take_huge_sums_and_keep_nan) {
  const float sums[] = {NAN, INFINITY, 1e30f, -1e30f, 100, -100, 0, 0},
              results[] = {NAN, INFINITY, 1e30f, 0, 100, 0, 0, 0};
  ccu_bf16 values[COUNT(sums)];
  ccu_slice_bf16 bias, c;
  for (size_t i = 0; i < COUNT(sums); i++) values[i] = __float2bfloat16(sums[i]);
  upload_array(&bias, values);
  assert_ok(ccu_alloc(stream, &c, COUNT(sums)));
  for (unsigned i = 0; i < 4; i++) {
    ccu_ops_force(i & 1 ? tuned : (ccu_ops_choice){0});
    assert_ok(ccu_gemm(stream, ccu_row_major(c, 1, c.len), ccu_row_major(bias, 1, 0),
                       ccu_row_major(bias, 0, c.len), ccu_vector_of(bias),
                       &(ccu_gemm_desc){i & 2 ? CCU_MATMUL_GELU : CCU_MATMUL_RELU}));
    ccu_ops_force((ccu_ops_choice){0});
    download_array(values, c);
    assert_true(isnan(__bfloat162float(values[0])));
    for (size_t j = 1; j < COUNT(sums); j++)
      assert_true(__bfloat162float(values[j]) == __bfloat162float(__float2bfloat16(results[j])));
  }
}

/* c = a b, where the three are blocks of one matrix. */
TEST(the_output_may_lie_between_the_rows_of_an_input) {
  enum { N = 16, WIDTH = 3 * N };
  for (ccu_ops_route route = CCU_ROUTE_FASTEST; route <= CCU_ROUTE_PORTABLE; route++) {
    matrix all = make_matrix(&(trial){.exact = true}, CCU_DTYPE_F16, N, WIDTH, (layout){0}, true);
    ccu_ops_force((ccu_ops_choice){route});
    assert_ok(ccu_gemm(stream, ccu_submatrix(all.view, 0, N, N, N),
                       ccu_submatrix(all.view, 0, 0, N, N),
                       ccu_submatrix(all.view, 0, WIDTH - N, N, N), CCU_NO_VECTOR, NULL));
    ccu_ops_force((ccu_ops_choice){0});
    assert_ok(ccu_download(stream, all.bytes, all.whole, all.whole.len));
    for (size_t i = 0; i < count_values(&all); i++) {
      const bool in_c = i % WIDTH / N == 1;
      float expected = in_c ? 0 : all.values[i];
      for (size_t k = 0; in_c && k < N; k++)
        expected += all.values[i / WIDTH * WIDTH + k] * all.values[k * WIDTH + i % WIDTH + N];
      assert_true(element_of(&all, i) == expected);
    }
    free_matrix(&all);
  }
}

#define assert_bad_gemm(c, a, b, bias, status, ...) \
  assert_refused(ccu_gemm(stream, c, a, b, bias, NULL), status, "ccu_gemm: ", __VA_ARGS__)

#define assert_bad_desc(c, a, b, message, ...)                                            \
  assert_refused(ccu_gemm(stream, c, a, b, CCU_NO_VECTOR, &(ccu_gemm_desc){__VA_ARGS__}), \
                 CCU_ERROR_ARGUMENT, message)

static void refuse_bad_arguments(void) {
  ccu_slice_bf16 x[3];
  for (size_t i = 0; i < COUNT(x); i++) assert_ok(ccu_alloc(stream, &x[i], 64));
  const ccu_matrix c = ccu_row_major(x[0], 8, 8), a = ccu_row_major(x[1], 8, 8),
                   b = ccu_row_major(x[2], 8, 8);
  const ccu_vector none = CCU_NO_VECTOR;
  const ccu_status bad = CCU_ERROR_ARGUMENT;
  assert_bad_gemm(c, a, ccu_matrix_of(x[2], 8, 8, 9, CCU_ROW_MAJOR), none, CCU_ERROR_RANGE,
                  "b is 8 x 8", "needs 71 elements, but its slice has 64");
  assert_bad_gemm(c, ccu_row_major(x[1], 8, 7), b, none, bad, "a is 8 x 7 and b is 8 x 8");
  assert_bad_gemm(CCU_NO_MATRIX, a, b, none, bad, "c is a zero view");
  assert_bad_gemm(ccu_view_matrix(c.data, CCU_DTYPE_F64, 4, 4, 0, CCU_ROW_MAJOR), a, b, none, bad,
                  "c holds f64, but must hold f32 or f16 or bf16");
  assert_bad_gemm(c, ccu_view_matrix(a.data, CCU_DTYPE_F16, 8, 8, 0, CCU_ROW_MAJOR), b, none, bad,
                  "a holds f16, but must hold bf16");
  assert_bad_gemm(c, a, b, ccu_view_strided(a.data, CCU_DTYPE_F16, 8, 1), bad, "bias holds f16");
  assert_bad_gemm(c, a, b, ccu_strided(x[1], 7, 1), bad, "bias has 7 elements");
  assert_bad_gemm(a, a, b, none, bad, "c and a overlap");
  assert_bad_gemm(c, a, b, ccu_matrix_row(c, 3), bad, "c and bias overlap");
  assert_bad_gemm(c, ccu_row_major(x[1], 8, CCU_MAX_GEMM_SIZE + 1), b, none, bad,
                  "k is 1073741825; the limit is 1073741824");
  assert_refused(ccu_gemm(stream, c, a, b, none, &(ccu_gemm_desc){(ccu_matmul_activation)4}), bad,
                 "activation is 4");
  assert_bad_desc(c, a, b, "a k x 2n b", .gated = true);
  assert_bad_desc(c, a, b, "residual is 8 x 7", .residual = ccu_row_major(x[1], 8, 7));
  assert_bad_desc(c, a, b, "c and residual overlap", .residual = ccu_transposed(c));
  assert_bad_desc(c, a, b, "norm_weight has 7 elements", .norm_weight = ccu_strided(x[1], 7, 1));
  assert_bad_desc(c, a, b, "norm_epsilon is -1", .norm_epsilon = -1);
  const ccu_matrix e4m3 = ccu_view_matrix(a.data, CCU_DTYPE_E4M3, 8, 8, 0, CCU_ROW_MAJOR),
                   e5m2 = ccu_view_matrix(a.data, CCU_DTYPE_E5M2, 8, 8, 0, CCU_ROW_MAJOR),
                   scales = ccu_view_matrix(b.data, CCU_DTYPE_F32, 1, 8, 0, CCU_ROW_MAJOR);
  assert_bad_gemm(c, e5m2, e5m2, none, bad, "b holds e5m2, but must hold e4m3");
  assert_bad_desc(c, a, b, "b_scales is for fp8", .b_scales = scales);
  assert_bad_desc(c, e4m3, e4m3, "a_scales is 1 x 8", .a_scales = scales);
  assert_bad_desc(c, e4m3, e4m3, "needs an a of 16 bits", .norm_weight = ccu_strided(x[1], 8, 1));
  assert_ok(ccu_free(&x[2]));
  assert_bad_gemm(c, a, b, none, CCU_ERROR_HANDLE, "b ");
}

TEST(bad_arguments_are_refused) {
  ccu_ops_force(tuned);
  refuse_bad_arguments();
  ccu_ops_force((ccu_ops_choice){0});
  refuse_bad_arguments();
}

int main(void) {
  setenv("CCUDA_CPU_THREADS", "6", 1); /* its multiprocessors, on which the plans depend */
  const struct CMUnitTest tests[] = {
      device_test(each_kernel_type_and_layout_is_exact_on_small_integers),
      device_test(tiles_of_each_width_meet_exactly),
      device_test(each_kernel_has_the_whole_epilogue),
      device_test(fp8_is_scaled_by_tensor_line_or_block),
      device_test(blocks_go_on_to_further_tiles),
      device_test(idle_blocks_take_parts_of_the_sums),
      device_test(the_kernels_take_any_size_order_stride_alignment_and_batch),
      device_test(so_does_the_plain_call),
      device_test(so_does_the_library),
      device_test(products_that_are_nearly_alike_are_told_apart),
      device_test(long_sums_keep_their_last_terms),
      device_test(millions_of_rows_or_columns_are_no_obstacle),
      device_test(a_chain_of_products_runs_in_order),
      device_test(a_graph_can_replay_products_that_borrow_memory),
      device_test(the_products_of_a_graph_share_what_they_borrow),
      device_test(the_calls_give_the_same_bits_as_each_other_in_every_run),
      device_test(each_algorithm_of_a_plan_is_right),
      device_test(a_plan_lists_the_kernels_that_fit_its_workspace),
      device_test(scaled_products_go_to_the_library_whatever_was_chosen),
      device_test(what_a_stream_keeps_for_products_goes_with_it),
      device_test(empty_sums_give_the_bias_and_empty_results_nothing),
      device_test(activations_take_huge_sums_and_keep_nan),
      device_test(the_output_may_lie_between_the_rows_of_an_input),
      device_test(bad_arguments_are_refused),
  };
  return run_device_tests(tests);
}
