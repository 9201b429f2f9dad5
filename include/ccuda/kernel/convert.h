/* Bit casts, and conversions with a stated rounding. To an integer they saturate. */
#ifndef CCUDA_KERNEL_CONVERT_H
#define CCUDA_KERNEL_CONVERT_H

#include <ccuda/kernel/rounding.h>

#define CCU_BIT_CAST(name, To, From) \
  CCU_INTRINSIC To name(From x) { return CCU_BITS_AS(To, x); }
CCU_BIT_CAST(__float_as_int, int, float)
CCU_BIT_CAST(__float_as_uint, unsigned, float)
CCU_BIT_CAST(__int_as_float, float, int)
CCU_BIT_CAST(__uint_as_float, float, unsigned)
CCU_BIT_CAST(__double_as_longlong, long long, double)
CCU_BIT_CAST(__longlong_as_double, double, long long)

CCU_INTRINSIC int __double2hiint(double x) { return (int)(__double_as_longlong(x) >> 32); }
CCU_INTRINSIC int __double2loint(double x) { return (int)__double_as_longlong(x); }
CCU_INTRINSIC double __hiloint2double(int high, int low) {
  return CCU_BITS_AS(double, (uint64_t)(unsigned)high << 32 | (unsigned)low);
}

#define CCU_TO_WHOLE_rn rint
#define CCU_TO_WHOLE_rz trunc
#define CCU_TO_WHOLE_ru ceil
#define CCU_TO_WHOLE_rd floor

#if CCU_GPU
#define CCU_TO_INTEGER(mode, ptx_mode, name, To, From, ptx) \
  CCU_INTRINSIC To name##_##mode(From x) { return (To)__nvvm_##ptx##_##ptx_mode(x); }
#define CCU_TO_FLOAT(mode, ptx_mode, name, To, From, ptx) \
  CCU_INTRINSIC To name##_##mode(From x) { return __nvvm_##ptx##_##ptx_mode(x); }
#else
/* On the CPU every cast saturates. The GPU turns NaN into 0 only from float to 32 bits, and
 * otherwise into the top bit alone. */
#define CCU_TO_INTEGER(mode, ptx_mode, name, To, From, ptx)                                   \
  CCU_INTRINSIC To name##_##mode(From x) {                                                    \
    if (isnan(x) && sizeof(To) + sizeof(From) > 8) return (To)(1ull << (8 * sizeof(To) - 1)); \
    return (To)CCU_TO_WHOLE_##mode(x);                                                        \
  }
#define CCU_TO_FLOAT(mode, ptx_mode, name, To, From, ptx)               \
  CCU_INTRINSIC To name##_##mode(From x) {                              \
    if (x == 0) return (To)x; /* rounding down, x86 would make it -0 */ \
    CCU_CPU_ROUNDED(To, mode, (To)x, "+m"(x));                          \
    return result;                                                      \
  }
#endif

CCU_EACH_ROUNDING(CCU_TO_INTEGER, __float2int, int, float, f2i)
CCU_EACH_ROUNDING(CCU_TO_INTEGER, __float2uint, unsigned, float, f2ui)
CCU_EACH_ROUNDING(CCU_TO_INTEGER, __float2ll, long long, float, f2ll)
CCU_EACH_ROUNDING(CCU_TO_INTEGER, __float2ull, unsigned long long, float, f2ull)
CCU_EACH_ROUNDING(CCU_TO_INTEGER, __double2int, int, double, d2i)
CCU_EACH_ROUNDING(CCU_TO_INTEGER, __double2uint, unsigned, double, d2ui)
CCU_EACH_ROUNDING(CCU_TO_INTEGER, __double2ll, long long, double, d2ll)
CCU_EACH_ROUNDING(CCU_TO_INTEGER, __double2ull, unsigned long long, double, d2ull)

CCU_EACH_ROUNDING(CCU_TO_FLOAT, __int2float, float, int, i2f)
CCU_EACH_ROUNDING(CCU_TO_FLOAT, __uint2float, float, unsigned, ui2f)
CCU_EACH_ROUNDING(CCU_TO_FLOAT, __ll2float, float, long long, ll2f)
CCU_EACH_ROUNDING(CCU_TO_FLOAT, __ull2float, float, unsigned long long, ull2f)
CCU_EACH_ROUNDING(CCU_TO_FLOAT, __double2float, float, double, d2f)
CCU_EACH_ROUNDING(CCU_TO_FLOAT, __ll2double, double, long long, ll2d)
CCU_EACH_ROUNDING(CCU_TO_FLOAT, __ull2double, double, unsigned long long, ull2d)
CCU_INTRINSIC double __int2double_rn(int x) { return x; }
CCU_INTRINSIC double __uint2double_rn(unsigned x) { return x; }

#endif
