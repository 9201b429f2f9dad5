/* Times each kernel of suite.cu as ccuda builds it against nvcc's build, and checks both results.
 * PTX files given as arguments are timed against nvcc's build too, which is how flags are tuned. */
#include "reference.h"
#include "suite.kernel.h"
#include "support/bench.h"

#include <cuda.h>
#include <math.h>
#include <stdio.h>

enum { ROUNDS = 21, LAUNCHES = 3, SAMPLES = 200, MAX_BUILDS = 16, M = 1 << 20 };

static ccu_slice_f32 a, b, out;
static ccu_slice_i32 sparse;

typedef struct benchmark {
  const char *name;
  ccu_status (*launch)(ccu_launch shape, unsigned n);
  ccu_launch shape;
  unsigned n;
  void *second_input; /* the address of its device pointer, or NULL */
  size_t outputs;
  reference *expect;
  double tolerance; /* absolute */
} benchmark;

static ccu_slice_float4 quads(ccu_slice_f32 slice) {
  ccu_slice_float4 cast;
  must(ccu_cast(&cast, slice));
  return cast;
}

static ccu_slice_u32 counts(ccu_slice_f32 slice) {
  ccu_slice_u32 cast;
  must(ccu_cast(&cast, slice));
  return cast;
}

#define LAUNCHER(name, ...)                                       \
  static ccu_status launch_##name(ccu_launch shape, unsigned n) { \
    return name##_launch(stream, shape, __VA_ARGS__);             \
  }
LAUNCHER(triad, quads(a), quads(b), quads(out), n)
LAUNCHER(saxpy, a, b, out, n)
LAUNCHER(dot, a, b, out, n)
LAUNCHER(scan, a, b, out, n)
LAUNCHER(softmax, a, out, n)
LAUNCHER(layer_norm, a, b, out, (int)n)
LAUNCHER(transpose, a, out, (int)n)
LAUNCHER(stencil, a, b, out, (int)n)
LAUNCHER(histogram, a, counts(out), n)
LAUNCHER(tiled_matmul, a, b, out, n)
LAUNCHER(blocked_matmul, a, b, out, (int)n)
LAUNCHER(nbody, quads(a), quads(out), n)
LAUNCHER(black_scholes, a, b, out, (int)n)
LAUNCHER(sparse_product, a, sparse, out, (int)n)
LAUNCHER(bitonic_sort, a, out, n)

#define KERNEL(name) #name, launch_##name
static const benchmark benchmarks[] = {
    {KERNEL(triad), {.grid = {65536}, .block = {256}}, 16 * M, &b, 64 * M, expect_triad, 1e-6},
    {KERNEL(saxpy), {.grid = {4224}, .block = {256}}, 64 * M, &b, 64 * M, expect_triad, 1e-6},
    {KERNEL(dot), {.grid = {2112}, .block = {512}}, 64 * M, &b, 1, expect_dot, 0.05},
    {KERNEL(scan),
     {.grid = {64 * M / SCAN_BLOCK}, .block = {SCAN_BLOCK}},
     64 * M,
     &b,
     64 * M,
     expect_scan,
     1e-4},
    {KERNEL(softmax), {.grid = {8192}, .block = {256}}, 1024, NULL, 64 * M, expect_softmax, 1e-8},
    {KERNEL(layer_norm),
     {.grid = {8192}, .block = {256}},
     1024,
     &b,
     64 * M,
     expect_layer_norm,
     1e-5},
    {KERNEL(transpose),
     {.grid = {256, 256}, .block = {32, 8}},
     8192,
     NULL,
     64 * M,
     expect_transpose,
     0},
    {KERNEL(stencil),
     {.grid = {256, 1024}, .block = {32, 8}},
     8192,
     &b,
     64 * M,
     expect_stencil,
     1e-5},
    {KERNEL(histogram), {.grid = {2112}, .block = {256}}, 64 * M, NULL, 256, expect_histogram, 0},
    {KERNEL(tiled_matmul),
     {.grid = {64, 64}, .block = {32, 32}},
     2048,
     &b,
     4 * M,
     expect_matmul,
     1e-3},
    {KERNEL(blocked_matmul),
     {.grid = {32, 32}, .block = {256}},
     2048,
     &b,
     4 * M,
     expect_matmul,
     1e-3},
    {KERNEL(nbody), {.grid = {264}, .block = {256}}, 67584, NULL, 4 * 67584, expect_nbody, 0.05},
    {KERNEL(black_scholes),
     {.grid = {4224}, .block = {256}},
     64 * M,
     &b,
     64 * M,
     expect_black_scholes,
     1e-3},
    {KERNEL(sparse_product),
     {.grid = {SPARSE_ROWS / 32}, .block = {256}},
     SPARSE_ROWS,
     &sparse,
     SPARSE_ROWS,
     expect_sparse_product,
     1e-5},
    {KERNEL(bitonic_sort), {.grid = {16384}, .block = {512}}, 1024, NULL, 16 * M, expect_sort, 0},
};

/* One build of one kernel. Without a function it is the build that is linked in. */
typedef struct contender {
  const benchmark *benchmark;
  CUfunction function;
} contender;

static unsigned at_least_1(size_t size) { return size ? (unsigned)size : 1; }

static void launch_once(const contender *contender) {
  const benchmark *run = contender->benchmark;
  if (!contender->function) {
    must(run->launch(run->shape, run->n));
    return;
  }
  unsigned n = run->n;
  void *native, *with_two[] = {&a, run->second_input, &out, &n}, *with_one[] = {&a, &out, &n};
  must(ccu_stream_native(stream, &native));
  must_vendor(cuLaunchKernel(contender->function, at_least_1(run->shape.grid.x),
                             at_least_1(run->shape.grid.y), 1, at_least_1(run->shape.block.x),
                             at_least_1(run->shape.block.y), 1, 0, native,
                             run->second_input ? with_two : with_one, NULL));
}

static void launch_several(void *contender) {
  for (int i = 0; i < LAUNCHES; i++) launch_once(contender);
}

static double measure(void *contender) {
  launch_once(contender); /* keeps the GPU busy while the timed launches are queued */
  return time_on_stream(launch_several, contender) / LAUNCHES;
}

static void check(const contender *contender, const inputs *in) {
  const benchmark *run = contender->benchmark;
  must(ccu_zero(stream, out));
  launch_once(contender);
  for (size_t sample = 0; sample < SAMPLES && sample < run->outputs; sample++) {
    const size_t index = sample ? random_bits() % run->outputs : run->outputs - 1;
    union {
      float value;
      uint32_t count;
    } got;
    must(ccu_download(stream, &got.value, ccu_subslice(out, index, 1), 1));
    const double actual = run->expect == expect_histogram ? got.count : (double)got.value,
                 expected = run->expect(in, run->n, index);
    if (!(fabs(actual - expected) <= run->tolerance))
      die("%s gave %.9g at %zu, not %.9g", run->name, actual, index, expected);
  }
}

static contender from_module(const benchmark *benchmark, CUmodule module, const inputs *in) {
  contender contender = {benchmark, NULL};
  if (module) must_vendor(cuModuleGetFunction(&contender.function, module, benchmark->name));
  check(&contender, in);
  return contender;
}

static inputs upload_inputs(void) {
  const inputs in = make_inputs();
  must(ccu_alloc(stream, &a, INPUT_COUNT) || ccu_upload(stream, a, in.a, INPUT_COUNT) ||
       ccu_alloc(stream, &b, INPUT_COUNT) || ccu_upload(stream, b, in.b, INPUT_COUNT) ||
       ccu_alloc(stream, &sparse, INPUT_COUNT) ||
       ccu_upload(stream, sparse, in.sparse, INPUT_COUNT) || ccu_alloc(stream, &out, INPUT_COUNT));
  return in;
}

int main(int argc, char **argv) {
  if (argc > MAX_BUILDS) die("at most %d PTX files", MAX_BUILDS - 1);
  open_gpu("The same source, built by ccuda and by nvcc");
  void *context;
  CUmodule by_nvcc, builds[MAX_BUILDS] = {NULL};
  must(ccu_device_native(device, &context));
  must_vendor(cuCtxSetCurrent(context));
  must_vendor(cuModuleLoad(&by_nvcc, "data/suite.cubin"));
  for (int i = 1; i < argc; i++) must_vendor(cuModuleLoad(&builds[i], argv[i]));
  const inputs in = upload_inputs();

  const size_t count = COUNT(benchmarks);
  double log_sums[MAX_BUILDS] = {0};
  printf("%-16s %9s %9s %7s\n", "kernel", "ccuda ms", "nvcc ms", "ratio");
  for (const benchmark *run = benchmarks; run < benchmarks + count; run++) {
    contender theirs = from_module(run, by_nvcc, &in);
    for (int i = 0; i < argc; i++) {
      contender ours = from_module(run, builds[i], &in);
      const comparison result = compare((rival){measure, &ours}, (rival){measure, &theirs}, ROUNDS);
      if (i == 0) printf("%-16s %9.4f %9.4f", run->name, result.ours, result.theirs);
      printf(" %7.3f", result.ratio);
      log_sums[i] += log(result.ratio);
    }
    putchar('\n');
  }
  printf("%-36s", "geometric mean");
  for (int i = 0; i < argc; i++) printf(" %7.3f", exp(log_sums[i] / (double)count));
  putchar('\n');
  return ccu_device_close(&device) != CCU_OK;
}
