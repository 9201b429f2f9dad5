/* The one choice, for every call that multiplies matrices, between ccuda's kernels and the back
 * end's library. */
#ifndef CCU_LIBS_BLAS_CHOICE_H
#define CCU_LIBS_BLAS_CHOICE_H

#include "ops/gemm/gemm.h"

/* Whether a product should take the kernels. `library` would run it otherwise, and is opened if the
 * answer depends on that. */
bool ccu_prefers_kernels(const ccu_product *product, const ccu_destination *device,
                         const ccu_engine *library);

/* Whether the epilogue is of a kind that the libraries' products have. */
bool ccu_libraries_have_epilogue(const ccu_product *product);

/* Whether cuBLASLt takes the epilogue of a product in 16 bits, and applies it to sums in f32. */
bool ccu_library_fuses(const ccu_product *product);

/* The kernels have no alpha and no beta. */
static inline bool ccu_is_unscaled(double alpha, double beta) { return alpha == 1 && beta == 0; }

#endif
