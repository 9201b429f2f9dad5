#include "timing.h"

#include <ccuda/half.h>
#include <stdlib.h>

enum { PATTERN = 1 << 22, CHAIN_BYTES = 256 << 20, FEWEST_IN_A_CHAIN = 8, ROUNDS = 5 };

static ccu_slice_bf16 pool, rows, results, state;

void make_weights(size_t pool_bytes) {
  ccu_bf16 *pattern = host_alloc(PATTERN, sizeof *pattern);
  for (size_t i = 0; i < PATTERN; i++) pattern[i] = __float2bfloat16(random_float() / 64);
  ccu_slice_bf16 *arrays[] = {&rows, &results, &state};
  for (size_t i = 0; i < COUNT(arrays); i++) {
    must(ccu_alloc_uninit(stream, arrays[i], PATTERN));
    must(ccu_upload(stream, *arrays[i], pattern, PATTERN));
  }
  free(pattern);
  must(ccu_alloc_uninit(stream, &pool, pool_bytes / sizeof(ccu_bf16)));
  for (size_t i = 0; i + PATTERN <= pool.len; i += PATTERN)
    must(ccu_copy(stream, ccu_subslice(pool, i, PATTERN), rows, PATTERN));
}

static ccu_quantized quantized_form(shape s) {
  return (ccu_quantized){.dtype = CCU_DTYPE_BF16,
                         .rows = s.k,
                         .cols = s.n,
                         .bits = s.bits,
                         .group = s.k % 128 ? 64 : 128};
}

size_t weight_bytes(shape s) {
  return s.bits == PLAIN ? 2 * s.n * s.k : ccu_quantized_bytes(quantized_form(s));
}

static size_t room_for(size_t bytes) { return pool.len * sizeof(ccu_bf16) / bytes; }

size_t chain_length(shape s) { return FEWEST_IN_A_CHAIN + CHAIN_BYTES / weight_bytes(s); }

static ccu_slice_bf16 weights_at(shape s, size_t byte) {
  return ccu_subslice(pool, byte / 2, weight_bytes(s) / 2);
}

static size_t place_in_chain(shape s, size_t index) {
  return index % room_for(weight_bytes(s)) * weight_bytes(s);
}

ccu_matrix rows_of(shape s) { return ccu_row_major(rows, s.m, s.k); }
ccu_matrix results_of(shape s) { return ccu_row_major(results, s.m, s.n); }
ccu_matrix weights_of(shape s, size_t index) {
  return ccu_column_major(weights_at(s, place_in_chain(s, index)), s.k, s.n);
}

/* With the weights at `*byte`, which it moves past them. */
static void multiply(ccu_matrix c, ccu_matrix a, shape s, size_t *byte, ccu_gemm_desc desc) {
  const ccu_slice_bf16 b = weights_at(s, *byte);
  *byte += weight_bytes(s);
  if (s.bits == PLAIN) {
    must(ccu_gemm(stream, c, a, ccu_column_major(b, s.k, s.n), CCU_NO_VECTOR, &desc));
    return;
  }
  ccu_quantized q = quantized_form(s);
  must(ccu_view_cast(&q.data.view, 1, 1, b.view, sizeof(ccu_bf16)));
  must(ccu_gemm_quantized(stream, c, a, q, CCU_NO_VECTOR, &desc));
}

double time_work(void (*enqueue)(void *context), void *context) {
  double times[ROUNDS];
  for (size_t i = 0; i < ROUNDS; i++) {
    enqueue(context); /* keeps the device busy while the host queues the rest */
    times[i] = 1e3 * time_on_stream(enqueue, context);
  }
  return median(times, ROUNDS);
}

static void replay(void *graph) { must(ccu_graph_launch(stream, *(ccu_graph *)graph)); }

static double time_capture(ccu_graph graph) {
  must(ccu_graph_end(graph));
  const double time = time_work(replay, &graph);
  must(ccu_graph_destroy(&graph));
  return time;
}

double time_product(shape s) {
  ccu_graph graph;
  must(ccu_graph_begin(stream, &graph, NULL));
  for (size_t i = 0; i < chain_length(s); i++)
    multiply(results_of(s), rows_of(s), s, &(size_t){place_in_chain(s, i)}, (ccu_gemm_desc){0});
  return time_capture(graph) / (double)chain_length(s);
}

double time_layer(const model *model, unsigned bits, size_t *bytes) {
  enum { MOST_LAYERS = 12 };
  const shape qkv = {bits, 1, model->qkv, model->width},
              out = {bits, 1, model->width, model->width},
              up = {bits, 1, 2 * model->hidden, model->width},
              down = {bits, 1, model->width, model->hidden};
  const ccu_matrix x = ccu_row_major(state, 1, model->width),
                   hidden = ccu_row_major(results, 1, model->hidden);
  const ccu_gemm_desc add = {.residual = x},
                      norm = {.norm_weight = ccu_strided(rows, model->width, 1),
                              .norm_epsilon = 1e-5f};
  ccu_gemm_desc gate = norm;
  gate.gated = true, gate.activation = CCU_MATMUL_SILU;
  *bytes = weight_bytes(qkv) + weight_bytes(out) + weight_bytes(up) + weight_bytes(down);
  const size_t layers = room_for(*bytes) < MOST_LAYERS ? room_for(*bytes) : MOST_LAYERS;
  ccu_graph graph;
  must(ccu_graph_begin(stream, &graph, NULL));
  for (size_t byte = 0; byte < layers * *bytes;) {
    multiply(results_of(qkv), x, qkv, &byte, norm);
    multiply(x, results_of(out), out, &byte, add);
    multiply(hidden, x, up, &byte, gate);
    multiply(x, hidden, down, &byte, add);
  }
  return time_capture(graph) / (double)layers;
}

static void copy_half(void *context) {
  (void)context;
  const size_t half = pool.len / 2;
  must(ccu_copy(stream, ccu_subslice(pool, half, half), pool, half));
}

double copy_speed(void) {
  return (double)(pool.len * sizeof(ccu_bf16)) / time_work(copy_half, NULL);
}
