#include "cases.h"

#include "suite.kernel.h"

#include <math.h>
#include <string.h>

enum { SAMPLES = 200 };

inputs host;
ccu_slice_f32 a, b, out;
ccu_slice_i32 sparse;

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

static void upload_inputs(void) {
  host = make_inputs();
  must(ccu_alloc(stream, &a, INPUT_COUNT) || ccu_upload(stream, a, host.a, INPUT_COUNT) ||
       ccu_alloc(stream, &b, INPUT_COUNT) || ccu_upload(stream, b, host.b, INPUT_COUNT) ||
       ccu_alloc(stream, &sparse, INPUT_COUNT) ||
       ccu_upload(stream, sparse, host.sparse, INPUT_COUNT) ||
       ccu_alloc(stream, &out, INPUT_COUNT));
}

#define CASE(name, grid_x, grid_y, block_x, block_y)        \
  #name, launch_##name, {                                   \
    .grid = {grid_x, grid_y}, .block = { block_x, block_y } \
  }

const benchmark *prepare_cases(sizes size) {
  const unsigned side = size.side, all = side * side, m = size.matrix_side, bodies = size.bodies;
  ccu_view *const with_b = &b.view;
  const benchmark cases[CASES] = {
      {CASE(triad, all / 1024, 1, 256, 1), all / 4, with_b, all, expect_triad, 1e-6},
      {CASE(saxpy, 4224, 1, 256, 1), all, with_b, all, expect_triad, 1e-6},
      {CASE(dot, 2112, 1, 512, 1), all, with_b, 1, expect_dot, 0.05},
      {CASE(scan, all / SCAN_BLOCK, 1, SCAN_BLOCK, 1), all, with_b, all, expect_scan, 1e-4},
      {CASE(softmax, all / 8192, 1, 256, 1), 1024, NULL, all, expect_softmax, 1e-8},
      {CASE(layer_norm, all / 8192, 1, 256, 1), 1024, with_b, all, expect_layer_norm, 1e-5},
      {CASE(transpose, side / 32, side / 32, 32, 8), side, NULL, all, expect_transpose, 0},
      {CASE(stencil, side / 32, side / 8, 32, 8), side, with_b, all, expect_stencil, 1e-5},
      {CASE(histogram, 2112, 1, 256, 1), all, NULL, 256, expect_histogram, 0},
      {CASE(tiled_matmul, m / 32, m / 32, 32, 32), m, with_b, m * m, expect_matmul, 1e-3},
      {CASE(blocked_matmul, m / 64, m / 64, 256, 1), m, with_b, m * m, expect_matmul, 1e-3},
      {CASE(nbody, bodies / 256, 1, 256, 1), bodies, NULL, 4 * bodies, expect_nbody, 0.05},
      {CASE(black_scholes, 4224, 1, 256, 1), all, with_b, all, expect_black_scholes, 1e-3},
      {CASE(sparse_product, SPARSE_ROWS / 32, 1, 256, 1), SPARSE_ROWS, &sparse.view, SPARSE_ROWS,
       expect_sparse_product, 1e-5},
      {CASE(bitonic_sort, all / 4096, 1, 512, 1), 1024, NULL, all / 4, expect_sort, 0},
  };
  upload_inputs();
  return memcpy(host_alloc(CASES, sizeof *cases), cases, sizeof cases);
}

float read_out(size_t index) {
  float value;
  must(ccu_download(stream, &value, ccu_subslice(out, index, 1), 1));
  return value;
}

void check_outputs(const benchmark *run, const char *who, float (*read)(size_t index)) {
  for (size_t sample = 0; sample < SAMPLES && sample < run->outputs; sample++) {
    const size_t index = sample ? random_bits() % run->outputs : run->outputs - 1;
    const union {
      float value;
      uint32_t count;
    } got = {read(index)};
    const double actual = run->expect == expect_histogram ? got.count : (double)got.value,
                 expected = run->expect(&host, run->n, index);
    if (!(fabs(actual - expected) <= run->tolerance))
      die("%s by %s gave %.9g at %zu, not %.9g", run->name, who, actual, index, expected);
  }
}
