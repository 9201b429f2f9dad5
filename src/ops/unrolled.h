/* For kernels. A loop over registers is UNROLLED, except in the CPU form, where that would only add
 * compile time. One that is seldom repeated, or has a long body, is ROLLED. */
#ifndef CCU_OPS_UNROLLED_H
#define CCU_OPS_UNROLLED_H

#include <ccuda/kernel.h>

#define ROLLED _Pragma("nounroll")
#if CCU_GPU
#define UNROLLED _Pragma("unroll")
#else
#define UNROLLED ROLLED
#endif

#endif
