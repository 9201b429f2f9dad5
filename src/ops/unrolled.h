/* For kernels. A loop over registers is UNROLLED, and a function that folds constants is
 * GPU_INLINE, except in the CPU form, where that would only add compile time. A loop that is seldom
 * repeated, or has a long body, is ROLLED. */
#ifndef CCU_OPS_UNROLLED_H
#define CCU_OPS_UNROLLED_H

#include <ccuda/kernel.h>

#define ROLLED _Pragma("nounroll")
#if CCU_GPU
#define UNROLLED _Pragma("unroll")
#define GPU_INLINE __forceinline__
#else
#define UNROLLED ROLLED
#define GPU_INLINE __noinline__ __attribute__((unused))
#endif

#endif
