/* half and bfloat16. */

#define ROUNDINGS(domain, name, value) \
  CASE(domain, EXACT, name##_rn(value)) CASE(domain, EXACT, name##_rz(value)) CASE(domain, EXACT, name##_ru(value)) CASE(domain, EXACT, name##_rd(value))
#define INTEGER(S, name, a, integer, value) ROUNDINGS(S, __##name##2##integer, a) ROUNDINGS(I, __##integer##2##name, value)
#define SUM(S2, name, a, b) \
  CASE(S2, EXACT, name(a, b)) CASE(S2, EXACT, name##_rn(a, b)) CASE(S2, EXACT, name##_sat(a, b)) \
  CASE(S2, EXACT, name##2(a##2, b##2)) CASE(S2, EXACT, name##2_rn(a##2, b##2)) CASE(S2, EXACT, name##2_sat(a##2, b##2))
#define EXTREME(S2, name, a, b) \
  CASE(S2, EXACT, name(a, b)) CASE(S2, EXACT, name##_nan(a, b)) CASE(S2, EXACT, name##2(a##2, b##2)) CASE(S2, EXACT, name##2_nan(a##2, b##2))
#define COMPARISON(S2, name, a, b) CASE(S2, EXACT, __h##name(a, b) + 2 * __hb##name##2(a##2, b##2)) \
  CASE(S2, EXACT, (word)__h##name##2_mask(a##2, b##2) << 32 | BITS(__h##name##2(a##2, b##2)))
#define FUNCTION(S, tolerance, name, a) CASE(S, tolerance, h##name(a)) CASE(S, tolerance, __lowhigh2highlow(h2##name(a##2)).x)

/* a, b and c name three values, and a2, b2 and c2 three pairs. */
#define SIXTEEN_BITS(S, S2, NEAR, name, a, b, c) \
  ROUNDINGS(F, __float2##name, x) \
  CASE(F, EXACT, __float2##name(x)) CASE(D, EXACT, __double2##name(p)) CASE(S, EXACT, __##name##2float(a)) \
  CASE(F2, EXACT, __floats2##name##2_rn(x, y)) CASE(F, EXACT, __float2##name##2_rn(x)) CASE(F2, EXACT, __float22##name##2_rn(make_float2(x, y))) \
  CASE(S2, EXACT, __##name##22float2(a##2)) CASE(S2, EXACT, __low2float(a##2)) CASE(S2, EXACT, __high2float(a##2)) \
  CASE(S2, EXACT, __halves2##name##2(a, b)) CASE(S2, EXACT, make_##name##2(a, b)) CASE(S, EXACT, __##name##2##name##2(a)) \
  CASE(S2, EXACT, __low2##name(a##2)) CASE(S2, EXACT, __high2##name(a##2)) CASE(S2, EXACT, __low2##name##2(a##2)) CASE(S2, EXACT, __high2##name##2(a##2)) \
  CASE(S2, EXACT, __lows2##name##2(a##2, b##2)) CASE(S2, EXACT, __highs2##name##2(a##2, b##2)) \
  CASE(S, EXACT, __##name##_as_short(a)) CASE(S, EXACT, __##name##_as_ushort(a)) \
  CASE(I, EXACT, __short_as_##name((short)i)) CASE(I, EXACT, __ushort_as_##name((unsigned short)u)) \
  INTEGER(S, name, a, int, i) INTEGER(S, name, a, uint, u) INTEGER(S, name, a, ll, l) INTEGER(S, name, a, ull, ul) \
  INTEGER(S, name, a, short, (short)i) INTEGER(S, name, a, ushort, (unsigned short)u) \
  SUM(S2, __hadd, a, b) SUM(S2, __hsub, a, b) SUM(S2, __hmul, a, b) \
  CASE(S2, NEAR(0), a + b) CASE(S2, NEAR(0), (a##2 * b##2).y) CASE(S2, EXACT, a < b) \
  CASE(S2, NEAR(1), __hdiv(a, b)) CASE(S2, NEAR(1), __h2div(a##2, b##2).y) \
  CASE(S2, EXACT, __hfma(a, b, c)) CASE(S2, EXACT, __hfma_sat(a, b, c)) \
  CASE(S2, EXACT, __hfma2(a##2, b##2, c##2)) CASE(S2, EXACT, __hfma2_sat(a##2, b##2, c##2)) \
  CASE(S2, EXACT, __hfma_relu(a, b, c)) CASE(S2, EXACT, __hfma2_relu(a##2, b##2, c##2)) CASE(S2, EXACT, __hcmadd(a##2, b##2, c##2)) \
  CASE(S, EXACT, __##name##2char_rz(a)) CASE(S, EXACT, __##name##2uchar_rz(a)) \
  CASE(S, NEAR(0), __hneg(a)) CASE(S, NEAR(0), __hneg2(a##2).y) CASE(S, NEAR(0), __habs(a)) CASE(S, NEAR(0), __habs2(a##2).y) \
  CASE(S, EXACT, __hisnan(a) + 2 * __hisinf(a)) CASE(S, EXACT, __hisnan2(a##2)) \
  EXTREME(S2, __hmin, a, b) EXTREME(S2, __hmax, a, b) \
  COMPARISON(S2, eq, a, b) COMPARISON(S2, ne, a, b) COMPARISON(S2, lt, a, b) COMPARISON(S2, le, a, b) \
  COMPARISON(S2, gt, a, b) COMPARISON(S2, ge, a, b) COMPARISON(S2, equ, a, b) COMPARISON(S2, neu, a, b) \
  COMPARISON(S2, ltu, a, b) COMPARISON(S2, leu, a, b) COMPARISON(S2, gtu, a, b) COMPARISON(S2, geu, a, b) \
  FUNCTION(S, EXACT, floor, a) FUNCTION(S, EXACT, ceil, a) FUNCTION(S, EXACT, trunc, a) FUNCTION(S, EXACT, rint, a) \
  FUNCTION(S, NEAR(1), sqrt, a) FUNCTION(S, NEAR(1), rsqrt, a) FUNCTION(S, NEAR(1), rcp, a) \
  FUNCTION(S, NEAR(1), exp, a) FUNCTION(S, NEAR(1), exp2, a) FUNCTION(S, NEAR(1), exp10, a) \
  FUNCTION(S, NEAR(1), log, a) FUNCTION(S, NEAR(1), log2, a) FUNCTION(S, NEAR(1), log10, a) \
  FUNCTION(S, NEAR(1), sin, a) FUNCTION(S, NEAR(1), cos, a) FUNCTION(S, NEAR(1), tanh, a) FUNCTION(S, NEAR(2), tanh_approx, a)

SIXTEEN_BITS(H, H2, HALF, half, h, hb, hc)
SIXTEEN_BITS(B, B2, BFLOAT, bfloat16, b, bb, bc)

#undef ROUNDINGS
#undef INTEGER
#undef SUM
#undef EXTREME
#undef COMPARISON
#undef FUNCTION
#undef SIXTEEN_BITS
