/* The matrix product against sums in double. All that lies around and between the rows of each
 * matrix is NaN, so reading it spoils the result, and it must come back unchanged. */
#include "support/testing.h"

#include <ccuda/graph.h>
#include <ccuda/half.h>
#include <ccuda/ops/gemm.h>
#include <math.h>
#include <string.h>

enum { GUARD = 64, POISON = 0xffff };

typedef struct trial {
  ccu_gemm_desc desc;
  bool is_f16, has_bias;
  bool exact;    /* small integers */
  bool replayed; /* from a graph, which has first run on another a */
  size_t a_offset, b_offset, c_offset, bias_offset;
} trial;

typedef struct matrix {
  size_t rows, columns, stride, first;
  uint16_t *bits;
  float *values; /* packed */
  ccu_slice_u16 whole;
} matrix;

static float widen(uint16_t bits, bool is_f16) {
  return is_f16 ? __half2float((ccu_f16){bits}) : __bfloat162float((ccu_bf16){bits});
}

static uint16_t narrow(double value, bool is_f16) {
  return is_f16 ? __double2half(value).bits : __double2bfloat16(value).bits;
}

static matrix make_matrix(const trial *t, size_t rows, size_t columns, size_t stride, size_t offset,
                          bool is_input) {
  matrix m = {rows, columns, stride ? stride : columns, GUARD + offset};
  const size_t count = m.first + rows * m.stride + GUARD;
  m.bits = malloc(count * sizeof *m.bits);
  m.values = calloc(rows * columns + 1, sizeof *m.values);
  memset(m.bits, 0xff, count * sizeof *m.bits);
  for (size_t i = 0; is_input && i < rows * columns; i++) {
    const uint16_t bits =
        narrow(t->exact ? (double)random_below(7) - 3 : random_float(), t->is_f16);
    m.bits[m.first + i / columns * m.stride + i % columns] = bits;
    m.values[i] = widen(bits, t->is_f16);
  }
  assert_ok(ccu_alloc_uninit(stream, &m.whole, count));
  assert_ok(ccu_upload(stream, m.whole, m.bits, count));
  return m;
}

static void free_matrix(matrix *m) {
  free(m->bits);
  free(m->values);
  assert_ok(ccu_free(&m->whole));
}

static ccu_view view_of(const matrix *m) {
  return ccu_subslice(m->whole, m->first, m->whole.len - m->first).view;
}

static bool is_right(const trial *t, const matrix *a, const matrix *b, double bias, size_t row,
                     size_t column, float actual) {
  const ccu_gemm_desc *d = &t->desc;
  double sum = bias, magnitude = fabs(bias);
  for (size_t k = 0; k < d->k; k++) {
    const double term = (double)a->values[row * d->k + k] *
                        b->values[d->b_transposed ? column * d->k + k : k * d->n + column];
    sum += term, magnitude += fabs(term);
  }
  if (t->exact && !d->activation) return actual == widen(narrow(sum, t->is_f16), t->is_f16);
  double tolerance = 0x1p-20 * magnitude + 0x1p-24;
  if (d->activation) {
    tolerance += 0x1p-12 * fabs(sum); /* the GPU's tanh */
    sum *= (1 + tanh(sqrt(2 / M_PI) * (sum + 0.044715 * sum * sum * sum))) / 2;
  }
  return fabs(actual - sum) <= tolerance + fabs(sum) * (t->is_f16 ? 0x1p-11 : 0x1p-8);
}

static void replay(ccu_graph graph, const matrix *a) {
  assert_ok(ccu_graph_end(graph));
  assert_ok(ccu_zero(stream, a->whole));
  assert_ok(ccu_graph_launch(stream, graph));
  assert_ok(ccu_upload(stream, a->whole, a->bits, a->whole.len));
  assert_ok(ccu_graph_launch(stream, graph));
  assert_ok(ccu_graph_destroy(&graph));
}

static void check(trial t) {
  const ccu_gemm_desc *d = &t.desc;
  matrix a = make_matrix(&t, d->m, d->k, d->a_stride, t.a_offset, true);
  matrix b = make_matrix(&t, d->b_transposed ? d->n : d->k, d->b_transposed ? d->k : d->n,
                         d->b_stride, t.b_offset, true);
  matrix bias = make_matrix(&t, 1, d->n, 0, t.bias_offset, t.has_bias);
  matrix c = make_matrix(&t, d->m, d->n, d->c_stride, t.c_offset, false);
  const ccu_view added = t.has_bias ? view_of(&bias) : (ccu_view){0};
#define CALL(type)                                                                          \
  ccu_gemm_##type(stream, (ccu_slice_##type){view_of(&c)}, (ccu_slice_##type){view_of(&a)}, \
                  (ccu_slice_##type){view_of(&b)}, (ccu_slice_##type){added}, d)
  ccu_graph graph;
  if (t.replayed) assert_ok(ccu_graph_begin(stream, &graph, NULL));
  assert_ok(t.is_f16 ? CALL(f16) : CALL(bf16));
  if (t.replayed) replay(graph, &a);
  assert_ok(ccu_download(stream, c.bits, c.whole, c.whole.len));
  for (size_t i = 0; i < c.whole.len; i++) {
    const size_t stride = c.stride ? c.stride : 1, row = (i - c.first) / stride,
                 column = (i - c.first) % stride;
    const bool inside = i >= c.first && row < d->m && column < d->n;
    if (inside ? !is_right(&t, &a, &b, bias.values[column], row, column, widen(c.bits[i], t.is_f16))
               : c.bits[i] != POISON)
      fail_msg("%zu x %zu x %zu, f16 %d, transposed %d, portable %d, tile_n %u: (%zu, %zu) is %g",
               d->m, d->n, d->k, t.is_f16, d->b_transposed, d->portable, d->tile_n, row, column,
               widen(c.bits[i], t.is_f16));
  }
  free_matrix(&a), free_matrix(&b), free_matrix(&bias), free_matrix(&c);
}

static const ccu_gemm_desc kernels[] = {
    {.portable = true}, {.tile_n = 64}, {.tile_n = 128}, {.tile_n = 192}, {.tile_n = 256}};

/* k goes round each ring of stages, and the last tile is partly empty each way. */
TEST(each_kernel_type_and_layout_is_exact_on_small_integers) {
  for (size_t i = 0; i < 4 * COUNT(kernels); i++) {
    trial t = {kernels[i / 4], .is_f16 = i & 1, .exact = true};
    t.desc.b_transposed = i & 2;
    t.desc.m = i % 3 ? 200 : 100, t.desc.n = 264, t.desc.k = 328;
    check(t);
  }
}

TEST(each_kernel_adds_the_bias_and_applies_gelu) {
  for (size_t i = 0; i < 3 * COUNT(kernels); i++) {
    trial t = {kernels[i / 3], .is_f16 = i & 1, .has_bias = i % 3 != 0, .bias_offset = i % 2};
    t.desc.activation = i % 3 != 1 ? CCU_GEMM_GELU : CCU_GEMM_IDENTITY;
    t.desc.m = 136, t.desc.n = 520, t.desc.k = 24;
    check(t);
  }
}

/* More tiles than the device has room for, in more than one band. */
TEST(blocks_go_on_to_further_tiles) {
  const bool large = on_gpu() && !under_sanitizer();
  for (size_t i = 0; i < COUNT(kernels); i++) {
    trial t = {kernels[i], .has_bias = true, .exact = true};
    t.desc.b_transposed = true;
    t.desc.m = large ? 4500 : 2400, t.desc.n = large ? 1032 : 264, t.desc.k = large ? 136 : 8;
    check(t);
  }
}

/* With few tiles and a long k, or a last wave that is partly empty. */
TEST(idle_blocks_take_parts_of_the_sums) {
  const size_t blocks = (size_t)device_info.multiprocessors;
  for (size_t i = 1; i < COUNT(kernels); i++) {
    trial t = {kernels[i], .is_f16 = i & 1, .has_bias = true, .exact = true};
    t.desc.b_transposed = true;
    t.desc.m = i & 2 ? 20 : 130, t.desc.n = 72, t.desc.k = 2000;
    check(t);
  }
  check((trial){
      {.m = 3, .n = 64 * (2 * blocks - blocks / 3), .k = 1600, .b_transposed = true, .tile_n = 64},
      .exact = true});
}

static size_t random_stride(size_t columns) {
  const size_t choices[] = {0, columns + random_below(9), (columns + 8) / 8 * 8};
  return choices[random_below(COUNT(choices))];
}

static size_t random_offset(void) { return random_below(3) ? 0 : random_below(9); }

TEST(any_size_stride_and_alignment_is_right) {
  for (int i = 0; i < (on_gpu() ? 200 : 50); i++) {
    trial t = {.is_f16 = random_below(2), .has_bias = random_below(2)};
    ccu_gemm_desc *d = &t.desc;
    d->m = 1 + random_below(i % 2 ? 300 : 8), d->n = 1 + random_below(i % 3 ? 300 : 8),
    d->k = 1 + random_below(i % 5 ? 150 : 8);
    d->b_transposed = random_below(2), d->portable = i % 4 == 3;
    d->activation = random_below(2) ? CCU_GEMM_GELU : CCU_GEMM_IDENTITY;
    d->a_stride = random_stride(d->k), d->c_stride = random_stride(d->n);
    d->b_stride = random_stride(d->b_transposed ? d->k : d->n);
    t.a_offset = random_offset(), t.b_offset = random_offset(), t.c_offset = random_offset(),
    t.bias_offset = random_offset();
    check(t);
  }
}

/* Each product may start before the last has ended, and reads what that one wrote. */
TEST(a_chain_of_products_runs_in_order) {
  enum { N = 128, LINKS = 20 };
  const size_t m = on_gpu() && !under_sanitizer() ? 16384 : 8;
  const trial t = {.exact = true};
  matrix x[2] = {make_matrix(&t, m, N, 0, 0, true), make_matrix(&t, m, N, 0, 0, false)};
  matrix shift = make_matrix(&t, N, N, 0, 0, false);
  for (size_t i = 0; i < (size_t)N * N; i++)
    shift.bits[GUARD + i] = narrow((i / N + 1) % N == i % N, false);
  assert_ok(ccu_upload(stream, shift.whole, shift.bits, shift.whole.len));
  for (int i = 0; i < LINKS; i++)
    assert_ok(ccu_gemm_bf16(stream, (ccu_slice_bf16){view_of(&x[(i + 1) % 2])},
                            (ccu_slice_bf16){view_of(&x[i % 2])}, (ccu_slice_bf16){view_of(&shift)},
                            (ccu_slice_bf16){0}, &(ccu_gemm_desc){m, N, N}));
  assert_ok(ccu_download(stream, x[0].bits, x[0].whole, x[0].whole.len));
  for (size_t i = 0; i < m * N; i++)
    assert_true(widen(x[0].bits[GUARD + i / N * N + (i + LINKS) % N], false) == x[0].values[i]);
  free_matrix(&x[0]), free_matrix(&x[1]), free_matrix(&shift);
}

TEST(a_graph_can_replay_products_that_borrow_memory) {
  check((trial){{.m = 8, .n = 64, .k = 4096}, .exact = true, .replayed = true});
  check((trial){{.m = 9, .n = 21, .k = 33}, .has_bias = true, .exact = true, .replayed = true});
}

/* Blocks that share a tile signal through words that the stream keeps. */
TEST(what_a_stream_keeps_for_products_goes_with_it) {
  const ccu_stream own = stream;
  const size_t before = bytes_in_use();
  assert_ok(ccu_stream_create(device, &stream, NULL));
  for (int i = 0; i < 2; i++) check((trial){{.m = 8, .n = 64, .k = 4096}, .exact = true});
  assert_true(bytes_in_use() > before);
  assert_ok(ccu_stream_destroy(&stream));
  stream = own;
  assert_int_equal(bytes_in_use(), before);
}

TEST(empty_sums_give_the_bias_and_empty_results_nothing) {
  check((trial){{.m = 5, .n = 9}, .has_bias = true, .exact = true});
  check((trial){{.m = 5, .n = 16}, .exact = true});
  check((trial){{.n = 8, .k = 8}});
  check((trial){{.m = 8, .k = 8}});
}

#define assert_bad_gemm(c, a, bias, status, words, ...)                                       \
  assert_refused(ccu_gemm_bf16(stream, c, a, b, bias, &(ccu_gemm_desc){__VA_ARGS__}), status, \
                 "ccu_gemm_bf16", words)

TEST(bad_arguments_are_refused) {
  ccu_slice_bf16 a, b, c, none = {0};
  assert_ok(ccu_alloc(stream, &a, 64));
  assert_ok(ccu_alloc(stream, &b, 64));
  assert_ok(ccu_alloc(stream, &c, 64));
  const ccu_status bad = CCU_ERROR_ARGUMENT, range = CCU_ERROR_RANGE;
  assert_bad_gemm(c, a, none, range, "a has 64 elements, but the call needs 72", 8, 4, 9);
  assert_bad_gemm(c, a, none, range, "b has 64 elements, but the call needs 71", 8, 8, 8,
                  .b_stride = 9);
  assert_bad_gemm(none, a, none, range, "c has 0 elements", 8, 8, 8);
  assert_bad_gemm(c, a, ccu_subslice(a, 0, 7), range, "bias has 7 elements", 8, 8, 8);
  assert_bad_gemm(a, a, none, bad, "c overlaps a", 8, 8, 8);
  assert_bad_gemm(c, a, c, bad, "c overlaps bias", 8, 8, 8);
  assert_bad_gemm(c, a, none, bad, "c_stride is 7, but a row of c has 8", 8, 8, 8, .c_stride = 7);
  assert_bad_gemm(c, a, none, bad, "k is 1073741825; the limit is 1073741824", 8, 8,
                  CCU_MAX_GEMM_SIZE + 1);
  assert_bad_gemm(c, a, none, bad, "activation is 2", 8, 8, 8,
                  .activation = (ccu_gemm_activation)2);
  assert_bad_gemm(c, a, none, bad, "tile_n is 96", 8, 8, 8, .tile_n = 96);
  assert_refused(ccu_gemm_bf16(stream, c, a, b, none, NULL), bad, "desc is NULL");
}

int main(void) {
  setenv("CCUDA_CPU_THREADS", "6", 1); /* its multiprocessors, on which the plans depend */
  const struct CMUnitTest tests[] = {
      device_test(each_kernel_type_and_layout_is_exact_on_small_integers),
      device_test(each_kernel_adds_the_bias_and_applies_gelu),
      device_test(blocks_go_on_to_further_tiles),
      device_test(idle_blocks_take_parts_of_the_sums),
      device_test(any_size_stride_and_alignment_is_right),
      device_test(a_chain_of_products_runs_in_order),
      device_test(a_graph_can_replay_products_that_borrow_memory),
      device_test(what_a_stream_keeps_for_products_goes_with_it),
      device_test(empty_sums_give_the_bias_and_empty_results_nothing),
      device_test(bad_arguments_are_refused),
  };
  return run_device_tests(tests);
}
