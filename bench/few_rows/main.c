/* Products of 1 to 16 rows: bf16 weights against cuBLAS, quantised ones against a copy's bandwidth,
 * and the products of a Llama layer as one chain.
 *
 *   few_rows_bench [SEED]    on the GPU, with shapes drawn from the seed, or from the time
 *   few_rows_bench cpu       the layers alone, on the CPU */
#include <cublas_v2.h>
#include <cuda.h>

#include "timing.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { PLAIN_SHAPES = 40, QUANTIZED_SHAPES = 12, LARGE_ELEMENTS = 200 << 20 };
enum { WORKSPACE_BYTES = 32 << 20 };

static cublasHandle_t blas;
static CUstream native_stream;

static void open_cublas(void) {
  void *context;
  must(ccu_device_native(device, &context));
  must(ccu_stream_native(stream, (void **)&native_stream));
  must_vendor(cuCtxSetCurrent(context));
  ccu_slice_u8 workspace;
  must(ccu_alloc(stream, &workspace, WORKSPACE_BYTES));
  must_vendor(cublasCreate(&blas));
  must_vendor(cublasSetStream(blas, native_stream));
  must_vendor(cublasSetWorkspace(blas, workspace.device_ptr, workspace.len));
}

static void call_cublas(shape s, size_t index) {
  const int m = (int)s.m, n = (int)s.n, k = (int)s.k;
  must_vendor(cublasGemmEx(
      blas, CUBLAS_OP_T, CUBLAS_OP_N, n, m, k, &(float){1}, weights_of(s, index).data.address,
      CUDA_R_16BF, k, rows_of(s).data.address, CUDA_R_16BF, k, &(float){0},
      results_of(s).data.address, CUDA_R_16BF, n, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT));
}

static void replay(void *graph) { must_vendor(cuGraphLaunch(graph, native_stream)); }

static double time_cublas(shape s) {
  CUgraph graph;
  CUgraphExec ready;
  call_cublas(s, 0);
  must_vendor(cuStreamBeginCapture(native_stream, CU_STREAM_CAPTURE_MODE_RELAXED));
  for (size_t i = 0; i < chain_length(s); i++) call_cublas(s, i);
  must_vendor(cuStreamEndCapture(native_stream, &graph));
  must_vendor(cuGraphInstantiate(&ready, graph, 0));
  const double time = time_work(replay, ready);
  must_vendor(cuGraphExecDestroy(ready));
  must_vendor(cuGraphDestroy(graph));
  return time / (double)chain_length(s);
}

/* A multiple of `unit`, evenly on a logarithmic scale. */
static size_t draw(double least, double most, size_t unit) {
  return (size_t)lround(least * pow(most / least, (random_float() + 1) / 2) / (double)unit) * unit;
}

typedef struct summary {
  double log_sum, worst;
  size_t count;
} summary;

static void note(summary *s, double value) {
  s->log_sum += log(value);
  if (!s->count++ || value < s->worst) s->worst = value;
}

static void print_summary(const summary *s, const char *what) {
  printf("%s: %.3f in the geometric mean, %.3f at worst\n\n", what,
         exp(s->log_sum / (double)s->count), s->worst);
}

static double print_product(shape s, double copy) {
  const double time = time_product(s);
  printf("%2u bits, %2zu x %6zu x %5zu: %7.2f us, %.3f of a copy", s.bits, s.m, s.n, s.k, time,
         (double)weight_bytes(s) / time / copy);
  return time;
}

static void against_cublas(double copy) {
  summary ratios = {0};
  for (size_t i = 0; i < PLAIN_SHAPES; i++) {
    const shape s = {PLAIN, draw(1, 16.4, 1), draw(512, 32768, 8), draw(512, 16384, 8)};
    const double ours = print_product(s, copy), theirs = time_cublas(s);
    printf("; cuBLAS %7.2f us, %.2fx\n", theirs, theirs / ours);
    note(&ratios, theirs / ours);
  }
  print_summary(&ratios, "bf16, speed over cuBLAS");
}

static void against_a_copy(unsigned bits, double copy) {
  summary shares = {0};
  while (shares.count < QUANTIZED_SHAPES) {
    const shape s = {bits, draw(1, 16.4, 1), draw(4096, 131072, 64), draw(4096, 32768, 256)};
    if (s.n * s.k < LARGE_ELEMENTS || s.n * s.k > (size_t)3 * LARGE_ELEMENTS) continue;
    note(&shares, (double)weight_bytes(s) / print_product(s, copy) / copy);
    putchar('\n');
  }
  print_summary(&shares, bits == 8 ? "8 bits, share of a copy" : "4 bits, share of a copy");
}

static void print_layers(size_t models, double copy) {
  static const model all[] = {{"SmolLM2 135M", 576, 960, 1536},
                              {"Llama 1B", 2048, 3072, 8192},
                              {"Llama 8B", 4096, 6144, 14336}};
  for (size_t i = 0; i < models; i++)
    for (unsigned bits = PLAIN; bits >= 4; bits /= 2) {
      size_t bytes;
      const double time = time_layer(&all[i], bits, &bytes);
      printf("a layer of %-12s in %2u bits: %8.2f us, %.3f of a copy\n", all[i].name, bits, time,
             (double)bytes / time / copy);
    }
}

int main(int argc, char **argv) {
  const bool on_cpu = argc > 1 && !strcmp(argv[1], "cpu");
  const uint64_t seed = argc > 1 ? strtoull(argv[1], NULL, 10) : (uint64_t)time(NULL);
  open_device(on_cpu ? CCU_BACKEND_CPU : CCU_BACKEND_CUDA, "Products of few rows");
  make_weights((size_t)(on_cpu ? 256 : 2048) << 20);
  const double copy = copy_speed();
  printf("a copy moves %.0f GB/s; the seed is %llu\n", copy / 1e3, (unsigned long long)seed);
  print_layers(on_cpu ? 2 : 3, copy);
  if (on_cpu) return EXIT_SUCCESS;
  seed_random(seed);
  open_cublas();
  against_cublas(copy);
  against_a_copy(8, copy);
  against_a_copy(4, copy);
}
