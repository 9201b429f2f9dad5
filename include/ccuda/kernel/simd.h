/* Operations on the four bytes or the two halves of a word at once, such as __vaddus4. */
#ifndef CCUDA_KERNEL_SIMD_H
#define CCUDA_KERNEL_SIMD_H

#include <ccuda/kernel/integer.h>

/* The body of a function that packs `value`, an expression in the elements x and y of type E. */
#define CCU_SIMD_BODY(E, value)                                           \
  unsigned packed = 0;                                                    \
  for (unsigned shift = 0; shift < 32; shift += 8 * sizeof(E)) {          \
    [[maybe_unused]] const int x = (E)(a >> shift), y = (E)(b >> shift);  \
    packed |= ((unsigned)(value) & ((1u << 8 * sizeof(E)) - 1)) << shift; \
  }                                                                       \
  return packed
#define CCU_SIMD(name, E, value) \
  CCU_INTRINSIC unsigned __v##name(unsigned a, unsigned b) { CCU_SIMD_BODY(E, value); }
#define CCU_SIMD_UNARY(name, E, value)           \
  CCU_INTRINSIC unsigned __v##name(unsigned a) { \
    const unsigned b = 0;                        \
    CCU_SIMD_BODY(E, value);                     \
  }
/* __vcmp gives all ones where the test holds, and __vset gives 1. */
#define CCU_SIMD_TEST(name, E, test) CCU_SIMD(cmp##name, E, -(test)) CCU_SIMD(set##name, E, test)

#define CCU_SIMD_BY_SIGN(sign, n, E, lowest, highest)              \
  CCU_SIMD(add##sign##s##n, E, min(max(x + y, lowest), highest))   \
  CCU_SIMD(sub##sign##s##n, E, min(max(x - y, lowest), highest))   \
  CCU_SIMD(min##sign##n, E, min(x, y))                             \
  CCU_SIMD(max##sign##n, E, max(x, y))                             \
  CCU_SIMD(absdiff##sign##n, E, abs(x - y))                        \
  CCU_SIMD(avg##sign##n, E, (x + y + (x + y >= 0)) >> 1)           \
  CCU_SIMD_TEST(lt##sign##n, E, x < y)                             \
  CCU_SIMD_TEST(le##sign##n, E, x <= y)                            \
  CCU_SIMD_TEST(gt##sign##n, E, x > y)                             \
  CCU_SIMD_TEST(ge##sign##n, E, x >= y)                            \
  CCU_INTRINSIC unsigned __vsad##sign##n(unsigned a, unsigned b) { \
    unsigned sum = 0;                                              \
    for (unsigned shift = 0; shift < 32; shift += 8 * sizeof(E))   \
      sum += (unsigned)abs((E)(a >> shift) - (E)(b >> shift));     \
    return sum;                                                    \
  }

#define CCU_SIMD_BY_WIDTH(n, bits)                                        \
  CCU_SIMD_BY_SIGN(s, n, int##bits##_t, INT##bits##_MIN, INT##bits##_MAX) \
  CCU_SIMD_BY_SIGN(u, n, uint##bits##_t, 0, (int)UINT##bits##_MAX)        \
  CCU_SIMD(add##n, uint##bits##_t, x + y)                                 \
  CCU_SIMD(sub##n, uint##bits##_t, x - y)                                 \
  CCU_SIMD(haddu##n, uint##bits##_t, (x + y) / 2)                         \
  CCU_SIMD_TEST(eq##n, uint##bits##_t, x == y)                            \
  CCU_SIMD_TEST(ne##n, uint##bits##_t, x != y)                            \
  CCU_SIMD_UNARY(abs##n, int##bits##_t, abs(x))                           \
  CCU_SIMD_UNARY(neg##n, int##bits##_t, -x)                               \
  CCU_SIMD_UNARY(absss##n, int##bits##_t, min(abs(x), INT##bits##_MAX))   \
  CCU_SIMD_UNARY(negss##n, int##bits##_t, min(-x, INT##bits##_MAX))
CCU_SIMD_BY_WIDTH(4, 8) /* NOLINT(bugprone-signed-char-misuse): the bytes are signed numbers */
CCU_SIMD_BY_WIDTH(2, 16)

#endif
