/* Matrix products by ccuda's own kernels. The public calls are in libs/blas, which chooses between
 * these and a library. */
#ifndef CCU_OPS_GEMM_GEMM_H
#define CCU_OPS_GEMM_GEMM_H

#include "ops/gemm/product.h"

/* Whether the kernels take its types and sizes on this device. They take any layout. */
bool ccu_gemm_kernels_take(const ccu_product *product, const ccu_destination *device);

/* Whether they take it as it lies, with no copy. */
bool ccu_gemm_runs_in_place(const ccu_product *product);

typedef struct ccu_gemm_kernel {
  const char *name;
  ccu_ops_choice choice;
  size_t scratch_bytes;
} ccu_gemm_kernel;

enum { CCU_MAX_GEMM_KERNELS = 5 };

/* Lists the kernels for a product that they take, the likely fastest first, and counts them. */
size_t ccu_list_gemm_kernels(const ccu_product *product, const ccu_destination *device,
                             ccu_gemm_kernel kernels[CCU_MAX_GEMM_KERNELS]);

/* Queues a product that they take, whose views are among `operands`. A zero choice means the likely
 * fastest kernel. */
CCU_MUST_CHECK ccu_status ccu_run_gemm_kernel(ccu_stream stream, const ccu_operands *operands,
                                              const ccu_product *product,
                                              const ccu_destination *device, ccu_ops_choice choice);

#endif
