/* The choice depends on the product's types and layouts, the kind of device and the libraries that
 * are installed. Nothing is timed, so a call gives the same bits in every run. */
#include "libs/blas/choice.h"

/* The H100 SXM, the H200 and their like. */
static bool was_measured(const ccu_destination *device) {
  return device->is_gpu && device->sm == CCU_HOPPER_SM && device->multiprocessors == 132;
}

static bool lines_start_at(const ccu_matrix *matrix, size_t bytes) {
  const size_t pitch = (size_t)ccu_leading(matrix) * ccu_dtype_size(matrix->dtype);
  return ((uintptr_t)matrix->data.address | pitch) % bytes == 0;
}

static bool all_lines_start_at(const ccu_product *product, size_t bytes) {
  return lines_start_at(product->c, bytes) && lines_start_at(product->a, bytes) &&
         lines_start_at(product->b, bytes);
}

bool ccu_libraries_have_epilogue(const ccu_product *product) {
  return !product->residual && !product->gated && product->activation != CCU_MATMUL_SILU &&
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

/* From bench/gemm/gemm_sweep_bench.c. cuBLAS has many more shapes of tile, and so wins the rest. */
static bool kernels_are_faster(const ccu_product *product) {
  const size_t m = product->c->rows, n = product->c->cols, k = product->a->cols;
  const size_t shorter = ccu_smaller(m, n), longer = m + n - shorter;
  if (ccu_batch_count(product->c) > 1) return false;

  /* cuBLAS is slow on such layouts, and the product is large enough to pay for copies. */
  const bool is_awkward = !all_lines_start_at(product, 16) || !ccu_library_fuses(product);
  if (is_awkward && shorter >= 256 && k >= 256 && m * n >= ((size_t)1 << 29) / k) return true;

  /* With short sums the time goes to the launch or the stores, which cost the kernels less. */
  const bool is_large = m * n >= 1 << 22;
  const bool has_short_sums = (k <= 512 && (shorter >= 512 || longer <= 32768)) ||
                              (k <= 1024 && shorter >= 256 && is_large);
  const bool fills_tiles =
      is_large && shorter >= 512 && (m | n) % 256 == 0 && all_lines_start_at(product, 32);
  return (has_short_sums || fills_tiles) && ccu_gemm_runs_in_place(product);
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
  if (route != CCU_ROUTE_FASTEST) return route != CCU_ROUTE_LIBRARY;
  return (was_measured(device) && kernels_are_faster(product)) || !can_open(library);
}
