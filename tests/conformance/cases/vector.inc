/* Vector types and complex numbers. */

#define MAKE(domain, name, T, a, b, c) \
  CASE(domain, EXACT, HASH(make_##name##1((T)a)) + 3 * HASH(make_##name##2((T)a, (T)b)) + \
       5 * HASH(make_##name##3((T)a, (T)b, (T)c)) + 7 * HASH(make_##name##4((T)a, (T)b, (T)c, (T)t)))
MAKE(I, char, signed char, u, v, w) MAKE(I, uchar, unsigned char, u, v, w)
MAKE(I, short, short, u, v, w) MAKE(I, ushort, unsigned short, u, v, w)
MAKE(I, int, int, u, v, w) MAKE(I, uint, unsigned, u, v, w)
MAKE(I, long, long, l, m, w) MAKE(I, ulong, unsigned long, l, m, w)
MAKE(I, longlong, long long, l, m, w) MAKE(I, ulonglong, word, l, m, w)
MAKE(F2, float, float, x, y, z) MAKE(D2, double, double, p, q, r)

/* A product's parts can cancel, so its operands are kept small and its error is absolute. */
#define PARTS(f, value) EITHER(cuCreal##f(value), cuCimag##f(value))
#define SMALL(C, a, b) make_##C(UP_TO(a, 2), UP_TO(b, 2))
#define COMPLEX(domain, NEAR, error, C, f, a, b, c) \
  CASE(domain, NEAR(0, 0), PARTS(f, cuConj##f(make_##C(a, b)))) \
  CASE(domain, NEAR(0, 0), PARTS(f, cuCadd##f(make_##C(a, b), make_##C(b, c)))) \
  CASE(domain, NEAR(0, 0), PARTS(f, cuCsub##f(make_##C(a, b), make_##C(b, c)))) \
  CASE(domain, NEAR(2, 0), cuCabs##f(make_##C(a, b))) \
  CASE(domain, NEAR(0, error), PARTS(f, cuCmul##f(SMALL(C, a, b), SMALL(C, c, a)))) \
  CASE(domain, NEAR(0, error), PARTS(f, cuCfma##f(SMALL(C, a, b), SMALL(C, c, a), SMALL(C, b, c)))) \
  CASE(domain, NEAR(0, error), PARTS(f, cuCdiv##f(SMALL(C, a, b), make_##C(3 + UP_TO(c, 2), UP_TO(a, 8)))))
COMPLEX(F2, FLOAT_OR, 1e-6, cuFloatComplex, f, x, y, z)
COMPLEX(D2, DOUBLE_OR, 2e-15, cuDoubleComplex, , p, q, r)
CASE(F2, DOUBLE(0), PARTS(, cuComplexFloatToDouble(make_cuComplex(x, y))))
CASE(D2, FLOAT(0), PARTS(f, cuComplexDoubleToFloat(make_cuDoubleComplex(p, q))))

#undef MAKE
#undef PARTS
#undef SMALL
#undef COMPLEX
