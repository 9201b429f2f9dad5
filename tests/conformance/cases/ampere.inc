/* What needs sm_60 to sm_80. It follows warp.inc, whose macros it uses. */

#define ATOMIC_IN_SCOPES(domain, name, T, ...) \
  CASE(domain, EXACT, ATOMIC_AT(slot, name##_block, T, __VA_ARGS__)) CASE(domain, EXACT, ATOMIC_AT(cell, name##_system, T, __VA_ARGS__))
INTEGER_ATOMICS(ATOMIC_IN_SCOPES)
ATOMIC_IN_BOTH(D2, atomicAdd, double, UP_TO(p, 1e308), UP_TO(q, 1e308))
ATOMIC_IN_SCOPES(D2, atomicAdd, double, UP_TO(p, 1e308), UP_TO(q, 1e308))
ATOMIC_IN_BOTH(I, atomicCAS, unsigned short, (unsigned short)u, (unsigned short)(t % 2 ? u : v), (unsigned short)w)
ATOMIC_IN_BOTH(H2, atomicAdd, __half, h, hb)
ATOMIC_IN_BOTH(H2, atomicAdd, __half2, h2, hb2)
ATOMIC_IN_BOTH(B2, atomicAdd, __nv_bfloat16, b, bb)
ATOMIC_IN_BOTH(B2, atomicAdd, __nv_bfloat162, b2, bb2)

/* Types for which CUDA has a sibling, or only the plain name. */
#define ATOMIC_AS(name, T, Sibling, ...) CASE(I, EXACT, ATOMIC_CALL(OR_IN_CUDA(T, Sibling), l, IN_ANY_SCOPE(name, at, __VA_ARGS__)))
#define DIFFERENCE(domain, T, Sibling, a, b) CASE(domain, EXACT, ATOMIC_CALL(OR_IN_CUDA(T, Sibling), a, OR_IN_CUDA(IN_ANY_SCOPE(atomicSub, at, b), atomicAdd(at, -b))))
#define WIDE_ATOMICS(T) \
  ATOMIC_AS(atomicAdd, T, word, m) ATOMIC_AS(atomicExch, T, word, m) ATOMIC_AS(atomicCAS, T, word, EITHER(l, m), 9) DIFFERENCE(I, T, word, l, um) \
  ATOMIC_AS(atomicAnd, T, word, m) ATOMIC_AS(atomicOr, T, word, m) ATOMIC_AS(atomicXor, T, word, m)
WIDE_ATOMICS(long) WIDE_ATOMICS(unsigned long) WIDE_ATOMICS(long long)
ATOMIC_AS(atomicMin, long, long long, m) ATOMIC_AS(atomicMin, unsigned long, word, m)
ATOMIC_AS(atomicMax, long, long long, m) ATOMIC_AS(atomicMax, unsigned long, word, m)
DIFFERENCE(I, word, word, ul, um) DIFFERENCE(F2, float, float, x, y)
#define UNSCOPED(domain, name, T, initial, ...) CASE(domain, EXACT, ATOMIC_CALL(T, initial, OR_IN_CUDA(IN_ANY_SCOPE(name, at, __VA_ARGS__), name(at, __VA_ARGS__))))
UNSCOPED(I, atomicCAS, unsigned short, (unsigned short)u, (unsigned short)EITHER(u, v), (unsigned short)w)
UNSCOPED(H2, atomicAdd, __half, h, hb) UNSCOPED(H2, atomicAdd, __half2, h2, hb2)
UNSCOPED(B2, atomicAdd, __nv_bfloat16, b, bb) UNSCOPED(B2, atomicAdd, __nv_bfloat162, b2, bb2)
CASE(F2, EXACT, ATOMIC_CALL(float2, make_float2(x, z), IN_ANY_SCOPE(atomicAdd, at, make_float2(y, x))))
CASE(F2, EXACT, ATOMIC_CALL(float4, make_float4(x, y, z, 1), IN_ANY_SCOPE(atomicAdd, at, make_float4(y, z, x, y))))

#define DOT(name, Signed, Unsigned) \
  CASE(I, EXACT, name(i, j, (int)w)) CASE(I, EXACT, name(u, v, w)) \
  CASE(I, EXACT, name(AS(Signed, u), AS(char4, v), (int)w)) CASE(I, EXACT, name(AS(Unsigned, u), AS(uchar4, v), w))
DOT(__dp4a, char4, uchar4) DOT(__dp2a_lo, short2, ushort2) DOT(__dp2a_hi, short2, ushort2)

#define MATCH(domain, value) \
  CASE(domain, EXACT, __match_any_sync(ALL, value)) CASE(domain, EXACT, (__match_all_sync(ALL, value, &int_out) + 0ull) << 1 | (int_out != 0))
MATCH(I, i % 4) MATCH(I, t / 48u) MATCH(I, (l & 3) << 40) MATCH(I, (unsigned long)t / 48 << 32) MATCH(I, (long)l >> 62) MATCH(I, ul >> 62)
MATCH(F2, x) MATCH(D2, p)
CASE(I, EXACT, __match_any_sync(SIDE, u % 3))
CASE(I, EXACT, __match_all_sync(SIDE, IN_THIRDS ? 1 : t / 80, &int_out))

#define REDUCE(name, value) CASE(I, EXACT, __reduce_##name##_sync(ALL, value)) CASE(I, EXACT, __reduce_##name##_sync(SIDE, value))
REDUCE(add, i) REDUCE(add, u) REDUCE(min, i) REDUCE(min, u) REDUCE(max, i) REDUCE(max, u)
REDUCE(and, ~(1u << v % 32)) REDUCE(or, 1u << v % 32) REDUCE(xor, u)

#define ORDERED(T, store, load) CASE(I, EXACT, OR_IN_CUDA((ccu_store_##store((T *)cell, (T)l), ccu_load_##load((T *)cell)), (T)l))
ORDERED(int, relaxed, relaxed) ORDERED(word, relaxed, acquire) ORDERED(unsigned, release, acquire) ORDERED(unsigned long, release, relaxed)

CASE(F, FLOAT(8192), __tanhf(x))
CASE(I, EXACT, (__nanosleep(u % 100), 1))

#undef ATOMIC_IN_SCOPES
#undef ATOMIC_AS
#undef DIFFERENCE
#undef WIDE_ATOMICS
#undef UNSCOPED
#undef ORDERED
#undef DOT
#undef MATCH
#undef REDUCE
