/* Arithmetic on __half and __nv_bfloat16 and on their pairs. The operators work too. */
#ifndef CCUDA_KERNEL_HALF_MATH_H
#define CCUDA_KERNEL_HALF_MATH_H

#include <ccuda/half.h>
#include <ccuda/kernel/convert.h>
#include <ccuda/kernel/fast_math.h>

/* x * y + z, where the product is exact. An inexact sum is made odd, so that rounding it again to a
 * shorter format is right. */
CCU_INTRINSIC double ccu_fma_to_odd(double x, double y, double z) {
  const double product = x * y, sum = product + z, from_z = sum - product;
  const double error = (product - (sum - from_z)) + (z - from_z);
  const long long bits = __double_as_longlong(sum);
  if (!isfinite(sum) || error == 0 || bits & 1) return sum;
  return __longlong_as_double(bits + ((error > 0) == (sum > 0) ? 1 : -1));
}

#define CCU_HALF_UNARY(name, pair_name, T, T2, value) \
  CCU_INTRINSIC T name(T x) { return value; }         \
  CCU_INTRINSIC T2 pair_name(T2 x) { return (T2){name(x.x), name(x.y)}; }
#define CCU_HALF_SUM(name, T, T2, operator, rounded)                               \
  CCU_INTRINSIC T name(T x, T y) {                                                 \
    return CCU_EITHER(x operator y, (T)rounded((float)x, (float)y));               \
  }                                                                                \
  CCU_INTRINSIC T2 name##2(T2 x, T2 y) {                                           \
    return CCU_EITHER(x operator y, ((T2){name(x.x, y.x), name(x.y, y.y)}));       \
  }                                                                                \
  CCU_INTRINSIC T name##_sat(T x, T y) { return ccu_saturate(name(x, y)); }        \
  CCU_INTRINSIC T2 name##2_sat(T2 x, T2 y) { return ccu_saturate(name##2(x, y)); } \
  CCU_INTRINSIC T name##_rn(T x, T y) { return (T)rounded((float)x, (float)y); }   \
  CCU_INTRINSIC T2 name##2_rn(T2 x, T2 y) { return (T2){name##_rn(x.x, y.x), name##_rn(x.y, y.y)}; }

/* The pair's form gives 1 or 0 in each half, or with _mask all ones or none; the __hb form is true
 * if both halves are. */
#define CCU_HALF_COMPARISON(name, T, T2, test)                                            \
  CCU_INTRINSIC bool __h##name(T x, T y) { return test; }                                 \
  CCU_INTRINSIC T2 __h##name##2(T2 x, T2 y) {                                             \
    return (T2){(T)(float)__h##name(x.x, y.x), (T)(float)__h##name(x.y, y.y)};            \
  }                                                                                       \
  CCU_INTRINSIC unsigned __h##name##2_mask(T2 x, T2 y) {                                  \
    return (__h##name(x.x, y.x) ? 0xffffu : 0) | (__h##name(x.y, y.y) ? 0xffff0000u : 0); \
  }                                                                                       \
  CCU_INTRINSIC bool __hb##name##2(T2 x, T2 y) {                                          \
    return __h##name(x.x, y.x) && __h##name(x.y, y.y);                                    \
  }

#define CCU_HALF_EXTREME(name, T, T2, float_name)                                        \
  CCU_INTRINSIC T __h##name(T x, T y) {                                                  \
    return CCU_EITHER(__builtin_elementwise_##name(x, y),                                \
                      (T)ccu_canonical(float_name((float)x, (float)y)));                 \
  }                                                                                      \
  CCU_INTRINSIC T2 __h##name##2(T2 x, T2 y) {                                            \
    return CCU_EITHER(__builtin_elementwise_##name(x, y),                                \
                      ((T2){__h##name(x.x, y.x), __h##name(x.y, y.y)}));                 \
  }                                                                                      \
  CCU_INTRINSIC T __h##name##_nan(T x, T y) {                                            \
    return __hisnan(x) || __hisnan(y) ? CCU_BITS_AS(T, (short)0x7fff) : __h##name(x, y); \
  }                                                                                      \
  CCU_INTRINSIC T2 __h##name##2_nan(T2 x, T2 y) {                                        \
    return (T2){__h##name##_nan(x.x, y.x), __h##name##_nan(x.y, y.y)};                   \
  }

#define CCU_HALF_FUNCTION(name, T, T2, float_name) \
  CCU_HALF_UNARY(h##name, h2##name, T, T2, (T)ccu_canonical(float_name((float)x)))

#if CCU_SM >= 75
#define CCU_FASTEST_TANH __tanhf
#else
#define CCU_FASTEST_TANH tanhf
#endif

#define CCU_HALF_MATH(name, T, T2, IF_NATIVE)                                               \
  CCU_INTRINSIC bool __hisnan(T x) { return x != x; }                                       \
  CCU_INTRINSIC int __hisinf(T x) { return isinf((float)x) ? (x > 0 ? 1 : -1) : 0; }        \
  CCU_INTRINSIC T2 __hisnan2(T2 x) {                                                        \
    return (T2){(T)(float)__hisnan(x.x), (T)(float)__hisnan(x.y)};                          \
  }                                                                                         \
  CCU_HALF_UNARY(ccu_saturate, ccu_saturate, T, T2, (T)__saturatef((float)x))               \
  CCU_HALF_UNARY(__hneg, __hneg2, T, T2, CCU_EITHER(-x, __float2##name(-(float)x)))         \
  CCU_HALF_UNARY(__habs, __habs2, T, T2,                                                    \
                 CCU_EITHER(__builtin_elementwise_abs(x), __float2##name(fabsf((float)x)))) \
  CCU_HALF_SUM(__hadd, T, T2, +, __fadd_rn)                                                 \
  CCU_HALF_SUM(__hsub, T, T2, -, __fsub_rn)                                                 \
  CCU_HALF_SUM(__hmul, T, T2, *, __fmul_rn)                                                 \
  CCU_INTRINSIC T __hdiv(T x, T y) { return x / y; }                                        \
  CCU_INTRINSIC T2 __h2div(T2 x, T2 y) { return x / y; }                                    \
  CCU_INTRINSIC T __hfma(T x, T y, T z) {                                                   \
    return IF_NATIVE(                                                                       \
        __builtin_elementwise_fma(x, y, z),                                                 \
        ccu_round_to_##name(ccu_fma_to_odd((float)x, (float)y, (float)z), CCU_ROUND_rn));   \
  }                                                                                         \
  CCU_INTRINSIC T2 __hfma2(T2 x, T2 y, T2 z) {                                              \
    return IF_NATIVE(__builtin_elementwise_fma(x, y, z),                                    \
                     ((T2){__hfma(x.x, y.x, z.x), __hfma(x.y, y.y, z.y)}));                 \
  }                                                                                         \
  CCU_INTRINSIC T __hfma_sat(T x, T y, T z) { return ccu_saturate(__hfma(x, y, z)); }       \
  CCU_INTRINSIC T2 __hfma2_sat(T2 x, T2 y, T2 z) { return ccu_saturate(__hfma2(x, y, z)); } \
  CCU_HALF_EXTREME(min, T, T2, fminf)                                                       \
  CCU_HALF_EXTREME(max, T, T2, fmaxf)                                                       \
  CCU_INTRINSIC T __hfma_relu(T x, T y, T z) { return __hmax_nan(__hfma(x, y, z), (T)0); }  \
  CCU_INTRINSIC T2 __hfma2_relu(T2 x, T2 y, T2 z) {                                         \
    return __hmax2_nan(__hfma2(x, y, z), (T2){});                                           \
  }                                                                                         \
  CCU_INTRINSIC T2 __hcmadd(T2 x, T2 y, T2 z) {                                             \
    return (T2){__hfma(__hneg(x.y), y.y, __hfma(x.x, y.x, z.x)),                            \
                __hfma(x.y, y.x, __hfma(x.x, y.y, z.y))};                                   \
  }                                                                                         \
  CCU_INTRINSIC signed char __##name##2char_rz(T x) { return (signed char)x; }              \
  CCU_INTRINSIC unsigned char __##name##2uchar_rz(T x) { return (unsigned char)x; }         \
  CCU_HALF_COMPARISON(eq, T, T2, x == y)                                                    \
  CCU_HALF_COMPARISON(ne, T, T2, x<y || x> y)                                               \
  CCU_HALF_COMPARISON(lt, T, T2, x < y)                                                     \
  CCU_HALF_COMPARISON(le, T, T2, x <= y)                                                    \
  CCU_HALF_COMPARISON(gt, T, T2, x > y)                                                     \
  CCU_HALF_COMPARISON(ge, T, T2, x >= y)                                                    \
  CCU_HALF_COMPARISON(equ, T, T2, !__hne(x, y))                                             \
  CCU_HALF_COMPARISON(neu, T, T2, x != y)                                                   \
  CCU_HALF_COMPARISON(ltu, T, T2, !(x >= y))                                                \
  CCU_HALF_COMPARISON(leu, T, T2, !(x > y))                                                 \
  CCU_HALF_COMPARISON(gtu, T, T2, !(x <= y))                                                \
  CCU_HALF_COMPARISON(geu, T, T2, !(x < y))                                                 \
  CCU_HALF_FUNCTION(floor, T, T2, floorf)                                                   \
  CCU_HALF_FUNCTION(ceil, T, T2, ceilf)                                                     \
  CCU_HALF_FUNCTION(trunc, T, T2, truncf)                                                   \
  CCU_HALF_FUNCTION(rint, T, T2, rintf)                                                     \
  CCU_HALF_FUNCTION(sqrt, T, T2, sqrtf)                                                     \
  CCU_HALF_FUNCTION(rsqrt, T, T2, rsqrtf)                                                   \
  CCU_HALF_FUNCTION(rcp, T, T2, __frcp_rn)                                                  \
  CCU_HALF_FUNCTION(exp, T, T2, __expf)                                                     \
  CCU_HALF_FUNCTION(exp2, T, T2, __exp2f)                                                   \
  CCU_HALF_FUNCTION(exp10, T, T2, __exp10f)                                                 \
  CCU_HALF_FUNCTION(log, T, T2, __logf)                                                     \
  CCU_HALF_FUNCTION(log2, T, T2, __log2f)                                                   \
  CCU_HALF_FUNCTION(log10, T, T2, __log10f)                                                 \
  CCU_HALF_FUNCTION(sin, T, T2, sinf)                                                       \
  CCU_HALF_FUNCTION(cos, T, T2, cosf)                                                       \
  CCU_HALF_FUNCTION(tanh, T, T2, tanhf)                                                     \
  CCU_HALF_FUNCTION(tanh_approx, T, T2, CCU_FASTEST_TANH)                                   \
  CCU_INTRINSIC T __low2##name(T2 x) { return x.x; }                                        \
  CCU_INTRINSIC T __high2##name(T2 x) { return x.y; }                                       \
  CCU_INTRINSIC T2 __low2##name##2(T2 x) { return x.xx; }                                   \
  CCU_INTRINSIC T2 __high2##name##2(T2 x) { return x.yy; }                                  \
  CCU_INTRINSIC T2 __lows2##name##2(T2 x, T2 y) { return (T2){x.x, y.x}; }                  \
  CCU_INTRINSIC T2 __highs2##name##2(T2 x, T2 y) { return (T2){x.y, y.y}; }                 \
  CCU_INTRINSIC T2 __lowhigh2highlow(T2 x) { return x.yx; }                                 \
  CCU_INTRINSIC float __low2float(T2 x) { return __##name##2float(x.x); }                   \
  CCU_INTRINSIC float __high2float(T2 x) { return __##name##2float(x.y); }
#if CCU_HAS_HALF_MATH
CCU_HALF_MATH(half, __half, __half2, CCU_EITHER)
#else
CCU_HALF_MATH(half, __half, __half2, CCU_BF16_CAST_OR) /* nor does such a GPU have bfloat16 */
#endif
CCU_HALF_MATH(bfloat16, __nv_bfloat16, __nv_bfloat162, CCU_BF16_CAST_OR)

/* Between 16-bit floats and integers, such as __half2int_rz and __int2half_rn. */
#define CCU_HALF_INTEGER(mode, ptx_mode, name, T, integer, Integer)                              \
  CCU_INTRINSIC Integer __##name##2##integer##_##mode(T x) {                                     \
    return __float2##integer##_##mode(__##name##2float(x));                                      \
  }                                                                                              \
  CCU_INTRINSIC T __##integer##2##name##_##mode(Integer x) {                                     \
    /* Made odd where it is inexact, for the second rounding. */                                 \
    const float cut = __##integer##2float_rz(x);                                                 \
    return __float2##name##_##mode(__uint_as_float(__float_as_uint(cut) | ((Integer)cut != x))); \
  }
#define CCU_HALF_SHORT(mode, ptx_mode, name, T, integer, Integer, lowest, highest)  \
  CCU_INTRINSIC Integer __##name##2##integer##_##mode(T x) {                        \
    const int wide = __##name##2int_##mode(x);                                      \
    return (Integer)(wide<(lowest) ? (lowest) : wide>(highest) ? (highest) : wide); \
  }                                                                                 \
  CCU_INTRINSIC T __##integer##2##name##_##mode(Integer x) { return __float2##name##_##mode(x); }
#define CCU_HALF_INTEGERS(name, T)                                             \
  CCU_EACH_ROUNDING(CCU_HALF_INTEGER, name, T, int, int)                       \
  CCU_EACH_ROUNDING(CCU_HALF_INTEGER, name, T, uint, unsigned)                 \
  CCU_EACH_ROUNDING(CCU_HALF_INTEGER, name, T, ll, long long)                  \
  CCU_EACH_ROUNDING(CCU_HALF_INTEGER, name, T, ull, unsigned long long)        \
  CCU_EACH_ROUNDING(CCU_HALF_SHORT, name, T, short, short, SHRT_MIN, SHRT_MAX) \
  CCU_EACH_ROUNDING(CCU_HALF_SHORT, name, T, ushort, unsigned short, 0, USHRT_MAX)
CCU_HALF_INTEGERS(half, __half)
CCU_HALF_INTEGERS(bfloat16, __nv_bfloat16)

#endif
