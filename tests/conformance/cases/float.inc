/* Fast math, directed rounding, conversions and bit casts. */

CASE(F, FLOAT(13), __expf(UP_TO(x, 10.f)))
CASE(F, FLOAT(2), OR_IN_CUDA(__exp2f, exp2f)(x))
#define INSTRUCTION(name) ({ float got; asm(name ".approx.ftz.f32 %0, %1;" : "=f"(got) : "f"(x)); got; })
CASE(F, FLOAT(2), OR_IN_CUDA(ccu_exp2_ftz(x), INSTRUCTION("ex2")))
CASE(F, FLOAT(1), OR_IN_CUDA(ccu_rcp_approx(x), INSTRUCTION("rcp")))
CASE(F, FLOAT(31), __exp10f(UP_TO(x, 10.f)))
CASE(F, FLOAT_OR(2, 2.4e-7), __log2f(x))
CASE(F, FLOAT_OR(3, 3.6e-7), __logf(x))
CASE(F, FLOAT_OR(3, 6e-8), __log10f(x))
CASE(F, FLOAT_OR(0, 3.6e-7), __sinf(UP_TO(x, 3.14f)))
CASE(F, FLOAT_OR(0, 4.2e-7), __cosf(UP_TO(x, 3.14f)))
CASE(F, FLOAT_OR(0, 4.2e-7), (__sincosf(UP_TO(x, 3.14f), &other_float, &float_out), float_out))
CASE(F, FLOAT_OR(2, 2e-6), __tanf(UP_TO(x, 1.f)))
CASE(F2, FLOAT(32), __powf(0.5f + fabsf(UP_TO(x, 4.f)), UP_TO(y, 2.f)))
CASE(F2, FLOAT(2), __fdividef(x, y))
CASE(F, EXACT, __saturatef(x))
CASE(F, EXACT, __frsqrt_rn(x))

#define ROUNDINGS(domain, tolerance, name, ...) \
  CASE(domain, tolerance, name##_rn(__VA_ARGS__)) CASE(domain, tolerance, name##_rz(__VA_ARGS__)) \
  CASE(domain, tolerance, name##_ru(__VA_ARGS__)) CASE(domain, tolerance, name##_rd(__VA_ARGS__))

ROUNDINGS(F2, EXACT, __fadd, x, y) ROUNDINGS(D2, DOUBLE(0), __dadd, p, q)
ROUNDINGS(F2, EXACT, __fsub, x, y) ROUNDINGS(D2, DOUBLE(0), __dsub, p, q)
ROUNDINGS(F2, EXACT, __fmul, x, y) ROUNDINGS(D2, DOUBLE(0), __dmul, p, q)
ROUNDINGS(F2, EXACT, __fdiv, x, y) ROUNDINGS(D2, DOUBLE(0), __ddiv, p, q)
ROUNDINGS(F, EXACT, __frcp, x) ROUNDINGS(D, DOUBLE(0), __drcp, p)
ROUNDINGS(F, EXACT, __fsqrt, x) ROUNDINGS(D, DOUBLE(0), __dsqrt, p)
ROUNDINGS(F2, EXACT, __fmaf, x, y, z) ROUNDINGS(D2, DOUBLE(0), __fma, p, q, r)
CASE(F2, EXACT, __fadd_rn(__fmul_rn(x, y), z))

ROUNDINGS(F, EXACT, __float2int, x) ROUNDINGS(D, EXACT, __double2int, p)
ROUNDINGS(F, EXACT, __float2uint, x) ROUNDINGS(D, EXACT, __double2uint, p)
ROUNDINGS(F, EXACT, __float2ll, x) ROUNDINGS(D, EXACT, __double2ll, p)
ROUNDINGS(F, EXACT, __float2ull, x) ROUNDINGS(D, EXACT, __double2ull, p)
ROUNDINGS(I, EXACT, __int2float, i) ROUNDINGS(I, EXACT, __uint2float, u)
ROUNDINGS(I, EXACT, __ll2float, l) ROUNDINGS(I, EXACT, __ull2float, ul)
ROUNDINGS(I, EXACT, __ll2double, l) ROUNDINGS(I, EXACT, __ull2double, ul)
ROUNDINGS(D, EXACT, __double2float, p)
CASE(I, EXACT, __int2double_rn(i))
CASE(I, EXACT, __uint2double_rn(u))

/* C leaves these undefined out of range, and programs rely on the GPU's answer. */
CASE(F, EXACT, (int)x)
CASE(F, EXACT, (unsigned)x)
CASE(F, EXACT, (long long)(x == x ? x : 0))
CASE(D, EXACT, (int)(p == p ? p : 0))

CASE(F, EXACT, __float_as_int(x))
CASE(F, EXACT, __float_as_uint(x))
CASE(I, EXACT, __int_as_float(i))
CASE(I, EXACT, __uint_as_float(u))
CASE(D, EXACT, __double_as_longlong(p))
CASE(I, EXACT, __longlong_as_double(l))
CASE(D, EXACT, __double2hiint(p))
CASE(D, EXACT, __double2loint(p))
CASE(I, EXACT, __hiloint2double(i, j))

#define FP8(saturation, kind) \
  CASE(F, EXACT, __nv_cvt_float_to_fp8(x, saturation, kind)) \
  CASE(D, EXACT, __nv_cvt_double_to_fp8(p, saturation, kind)) \
  CASE(F2, EXACT, __nv_cvt_float2_to_fp8x2(make_float2(x, y), saturation, kind)) \
  CASE(H, EXACT, __nv_cvt_halfraw_to_fp8(AS(__half_raw, h), saturation, kind)) \
  CASE(H2, EXACT, __nv_cvt_halfraw2_to_fp8x2(AS(__half2_raw, h2), saturation, kind)) \
  CASE(B, EXACT, __nv_cvt_bfloat16raw_to_fp8(AS(__nv_bfloat16_raw, b), saturation, kind))
FP8(__NV_SATFINITE, __NV_E4M3) FP8(__NV_NOSAT, __NV_E4M3) FP8(__NV_SATFINITE, __NV_E5M2) FP8(__NV_NOSAT, __NV_E5M2)
CASE(I, EXACT, __nv_cvt_fp8x2_to_halfraw2((unsigned short)(257 * t + 0x8000), __NV_E4M3))
CASE(I, EXACT, __nv_cvt_fp8x2_to_halfraw2((unsigned short)(257 * t + 0x8000), __NV_E5M2))
CASE(I, EXACT, __nv_cvt_fp8_to_halfraw((unsigned char)u, __NV_E4M3))

#undef INSTRUCTION
#undef ROUNDINGS
#undef FP8
