/* The helpers that clang calls for 16-bit floats on the CPU. gcc's runtime lacks some, and gives
 * other NaNs than the GPU. The compiler keeps them, privately, in files that use such floats. */
#ifndef CCUDA_KERNEL_CPU_HALF_H
#define CCUDA_KERNEL_CPU_HALF_H

#include <ccuda/half.h>

#define CCU_CPU_HELPER __attribute__((nodebug, section(".text.ccuda.half")))

CCU_CPU_HELPER float __extendhfsf2(__half x) { return __half2float(x); }
CCU_CPU_HELPER __half __truncsfhf2(float x) { return __float2half(x); }
CCU_CPU_HELPER __half __truncdfhf2(double x) { return __double2half(x); }
CCU_CPU_HELPER __nv_bfloat16 __truncsfbf2(float x) { return __float2bfloat16(x); }
CCU_CPU_HELPER __nv_bfloat16 __truncdfbf2(double x) { return __double2bfloat16(x); }

#endif
