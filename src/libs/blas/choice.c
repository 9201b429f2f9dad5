/* The choice depends on the product's types, sizes and layouts, the kind of device and the
 * libraries that are installed. Nothing is timed, so a call gives the same bits in every run. */
#include "libs/blas/choice.h"

#include <math.h>

/* The H100 SXM, the H200 and their like. */
static bool was_measured(const ccu_destination *device) {
  return device->is_gpu && device->sm == CCU_HOPPER_SM && device->multiprocessors == 132;
}

static bool all_lines_start_at(const ccu_product *product, size_t bytes) {
  return ccu_lines_start_at(product->c, bytes) && ccu_lines_start_at(product->a, bytes) &&
         ccu_lines_start_at(product->b, bytes);
}

/* A residual is no beta of 1, since with that some of cuBLAS's kernels round twice. */
bool ccu_libraries_have_epilogue(const ccu_product *product) {
  return !ccu_is_fp8(product->a) && !product->norm_weight && !product->residual &&
         !product->gated && product->activation != CCU_MATMUL_SILU &&
         (!product->bias || product->bias->dtype == product->c->dtype);
}

/* cuBLASLt may round the sums to 16 bits before the epilogue in a batch, and where lines do not
 * start and end at multiples of 16 bytes. */
bool ccu_library_fuses(const ccu_product *product) {
  const ccu_vector *bias = product->bias;
  if (!bias && !product->activation) return true;
  if (bias && (!ccu_is_row_major(product->c) || bias->stride != 1)) return false;
  const size_t lengths =
      ccu_line_length(product->c) | ccu_line_length(product->a) | ccu_line_length(product->b);
  return product->a->cols && ccu_batch_count(product->c) == 1 && all_lines_start_at(product, 16) &&
         lengths * ccu_dtype_size(product->c->dtype) % 16 == 0;
}

/* The nanoseconds that cuBLAS takes on an H200, fitted to bench/gemm/gemm_sweep_bench.c. */
static double estimate_library(const ccu_product *product) {
  const double m = (double)product->c->rows, n = (double)ccu_sum_columns(product),
               k = (double)product->a->cols, batch = (double)ccu_batch_count(product->c);
  const double memory = ((m + n) * k + m * n) * 2 / 4355, sums = 2 * m * n * k / 751e3;
  const double work = batch * sqrt(hypot(memory * memory, sums * sums));
  double time = 3070 + 44 * sqrt(k);
  if (!all_lines_start_at(product, 16)) time += 3000 + 3 * work;
  else
    time += ccu_lines_start_at(product->a, 32) && ccu_lines_start_at(product->b, 32) ? work
                                                                                     : 1.15 * work;
  if (ccu_libraries_have_epilogue(product) && ccu_library_fuses(product)) return time;
  return time + ccu_estimate_pass(10 * batch * m * n); /* the sums in f32, out and in again */
}

/* Both estimates are rough, so the library keeps the close cases. The kernels' leaves out that TMA
 * is slow to fill short lines up with zeros. */
static bool kernels_are_faster(const ccu_product *product, const ccu_destination *device) {
  const size_t length = ccu_line_length(product->a);
  const bool has_short_lines =
      length < 64 || (!ccu_is_row_major(product->a) && length < 512 && length % 64);
  return (has_short_lines ? 1.5 : 1.06) * ccu_estimate_gemm(product, device) <
         estimate_library(product);
}

/* The search for a library reads many folders, so one that is missing is not sought again. */
static bool can_open(const ccu_engine *library) {
  static _Atomic bool is_missing[CCU_LIBRARY_COUNT];
  ccu_symbols *symbols = library->symbols;
  if (!symbols->is_loaded && !is_missing[symbols->library])
    CCU_QUIETLY(is_missing[symbols->library] = ccu_symbols_load(symbols) != CCU_OK);
  return symbols->is_loaded;
}

bool ccu_prefers_kernels(const ccu_product *product, const ccu_destination *device,
                         const ccu_engine *library) {
  if (!ccu_gemm_kernels_take(product, device)) return false;
  const ccu_ops_route route = ccu_ops_forced().route;
  if (device->is_gpu && ccu_is_fp8(product->a)) return true;
  if (route != CCU_ROUTE_FASTEST) return route != CCU_ROUTE_LIBRARY;
  return (was_measured(device) && kernels_are_faster(product, device)) || !can_open(library);
}
