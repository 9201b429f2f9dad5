/* Integer intrinsics, and loads and stores. */

CASE(I, EXACT, __clz(i)) CASE(I, EXACT, __clzll(l)) CASE(I, EXACT, __popc(u)) CASE(I, EXACT, __popcll(ul))
CASE(I, EXACT, __brev(u)) CASE(I, EXACT, __brevll(ul)) CASE(I, EXACT, __ffs(i)) CASE(I, EXACT, __ffsll(l))
CASE(I, EXACT, __nv_bswap16((unsigned short)u)) CASE(I, EXACT, __nv_bswap32(u)) CASE(I, EXACT, __nv_bswap64(ul))
CASE(I, EXACT, __byte_perm(u, v, w)) CASE(I, EXACT, __fns(u, v % 32, t % 9 - 4))
CASE(I, EXACT, __funnelshift_l(u, v, t)) CASE(I, EXACT, __funnelshift_lc(u, v, t / 3))
CASE(I, EXACT, __funnelshift_r(u, v, t)) CASE(I, EXACT, __funnelshift_rc(u, v, t / 3))
CASE(I, EXACT, __mulhi(i, j)) CASE(I, EXACT, __umulhi(u, v)) CASE(I, EXACT, __mul64hi(l, m)) CASE(I, EXACT, __umul64hi(ul, um))
CASE(I, EXACT, __mul24(i, j)) CASE(I, EXACT, __umul24(u, v)) CASE(I, EXACT, __sad(i, j, w)) CASE(I, EXACT, __usad(u, v, w))
CASE(I, EXACT, __hadd(i, j)) CASE(I, EXACT, __rhadd(i, j)) CASE(I, EXACT, __uhadd(u, v)) CASE(I, EXACT, __urhadd(u, v))

#define EXTREME(name) \
  CASE(I, EXACT, name(i, j)) CASE(I, EXACT, name(u, v)) CASE(I, EXACT, EITHER(name(i, v), name(u, j))) CASE(I, EXACT, name(l, m)) \
  CASE(I, EXACT, EITHER(name(ul, m), name(l, um))) CASE(I, EXACT, name((long)l, (long)m)) CASE(I, EXACT, name((short)i, (signed char)j)) \
  CASE(I, EXACT, EITHER(name(ul, um), name((unsigned long)l, (unsigned long)m))) \
  CASE(I, EXACT, EITHER(name((unsigned long)l, (long)m), name((long)l, (unsigned long)m))) \
  CASE(I, EXACT, u##name(u, v)) CASE(I, EXACT, ll##name(l, m)) CASE(I, EXACT, ull##name(ul, um))
EXTREME(min) EXTREME(max)
CASE(I, EXACT, abs(i)) CASE(I, EXACT, abs(l)) CASE(I, EXACT, EITHER(labs((long)l), abs((long)l))) CASE(I, EXACT, llabs(l))

#define PACKED(name) CASE(I, EXACT, __v##name##2(u, v)) CASE(I, EXACT, __v##name##4(u, v))
#define PACKED_UNARY(name) CASE(I, EXACT, __v##name##2(u)) CASE(I, EXACT, __v##name##4(u))
#define PACKED_TEST(name) PACKED(cmp##name) PACKED(set##name)
PACKED(add) PACKED(addss) PACKED(addus) PACKED(sub) PACKED(subss) PACKED(subus) PACKED(mins) PACKED(minu)
PACKED(maxs) PACKED(maxu) PACKED(absdiffs) PACKED(absdiffu) PACKED(avgs) PACKED(avgu) PACKED(haddu) PACKED(sads) PACKED(sadu)
PACKED_UNARY(abs) PACKED_UNARY(absss) PACKED_UNARY(neg) PACKED_UNARY(negss)
PACKED_TEST(eq) PACKED_TEST(ne) PACKED_TEST(lts) PACKED_TEST(ltu) PACKED_TEST(les) PACKED_TEST(leu)
PACKED_TEST(gts) PACKED_TEST(gtu) PACKED_TEST(ges) PACKED_TEST(geu)

/* `source` holds four words, and `cell` has room for them. */
#define LOAD(name) \
  CASE(I, EXACT, name((const signed char *)source + 3)) CASE(I, EXACT, name((const unsigned short *)source + 1)) \
  CASE(I, EXACT, name((const float *)source + 1)) CASE(I, EXACT, name((const uchar4 *)source)) \
  CASE(I, EXACT, name((const int2 *)source + 1)) CASE(I, EXACT, name((const float4 *)source).w) CASE(I, EXACT, name((const double2 *)source).y)
#define STORE(name) \
  CASE(I, EXACT, (*cell = 0, name((signed char *)cell + 1, (signed char)i), name((short *)cell + 1, (short)j), name((unsigned *)cell + 1, w), *cell)) \
  CASE(I, EXACT, (name((long long *)cell, l), *cell)) \
  CASE(I, EXACT, (name((uint4 *)cell, make_uint4(u, v, w, 7)), cell[0] + 3 * cell[1]))
LOAD(__ldg) LOAD(__ldca) LOAD(__ldcg) LOAD(__ldcs) LOAD(__ldlu) LOAD(__ldcv)
STORE(__stwb) STORE(__stcg) STORE(__stcs) STORE(__stwt)

#define SPACES(pointer) CASE(I, EXACT, __isGlobal(pointer) + 2 * __isShared(pointer) + 4 * __isConstant(pointer) + 8 * __isLocal(pointer))
SPACES(cell) SPACES(slot) SPACES(&constants[t % 2]) SPACES(&int_out) SPACES(i % 2 ? cell : slot)
CASE(I, EXACT, (*slot = ul, *(word *)__cvta_shared_to_generic(__cvta_generic_to_shared(slot))))
CASE(I, EXACT, (*cell = um, *(word *)__cvta_global_to_generic(__cvta_generic_to_global(cell))))

CASE(I, EXACT, (memset(cell, i, 8), memcpy(cell, source, t % 9), *cell))
CASE(I, EXACT, ({ word *heap = (word *)malloc(8); __stcg(heap, ul); const word kept = __ldcg(heap); free(heap); kept; }))
CASE(I, EXACT, (*slot = 1, __pipeline_memcpy_async(slot, source, 4), __pipeline_commit(), __pipeline_wait_prior(0), *slot))
CASE(I, EXACT, (__pipeline_memcpy_async(slot, source + 1, 8, 3), __pipeline_commit(), __pipeline_wait_prior(0), *slot))

#undef EXTREME
#undef PACKED
#undef PACKED_UNARY
#undef PACKED_TEST
#undef LOAD
#undef STORE
#undef SPACES
