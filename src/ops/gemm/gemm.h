/* Matrix products by ccuda's own kernels. The public calls are in libs/blas, which chooses between
 * these and a library. */
#ifndef CCU_OPS_GEMM_GEMM_H
#define CCU_OPS_GEMM_GEMM_H

#include "ops/gemm/product.h"

/* Whether the kernels take its types and sizes on this device. They take any layout. */
bool ccu_gemm_kernels_take(const ccu_product *product, const ccu_destination *device);

/* The nanoseconds that an H200 takes for a product of 16 bits, by the plans' model. */
double ccu_estimate_gemm(const ccu_product *product, const ccu_destination *device);

/* The same for a kernel that only reads and writes `bytes`. */
static inline double ccu_estimate_pass(double bytes) { return 2500 + bytes / 3000; }

typedef struct ccu_gemm_kernel {
  const char *name;
  ccu_ops_choice choice;
  size_t scratch_bytes;
} ccu_gemm_kernel;

enum { CCU_MAX_GEMM_KERNELS = 6 };

/* Lists the kernels for a product of 16 bits, the likely fastest first, and counts them. */
size_t ccu_list_gemm_kernels(const ccu_product *product, const ccu_destination *device,
                             ccu_gemm_kernel kernels[CCU_MAX_GEMM_KERNELS]);

/* Queues a product that they take, whose views are among `operands`. A zero choice means the likely
 * fastest kernel. */
CCU_MUST_CHECK ccu_status ccu_run_gemm_kernel(ccu_stream stream, const ccu_operands *operands,
                                              const ccu_product *product,
                                              const ccu_destination *device, ccu_ops_choice choice);

/* Queues copies of fp8 operands in bf16 or f32, with their scales multiplied in, and makes
 * `product` use those. */
CCU_MUST_CHECK ccu_status ccu_widen_first(ccu_sequence *sequence, ccu_product *product,
                                          ccu_dtype dtype, ccu_matrix wide[2]);

#endif
