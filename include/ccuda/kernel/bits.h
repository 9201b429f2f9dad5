/* Integer intrinsics. Plain C gives most of the GPU's instructions, and the same bits on the CPU.
 */
#ifndef CCUDA_KERNEL_BITS_H
#define CCUDA_KERNEL_BITS_H

#include <ccuda/kernel/half_math.h> /* for the other overloads of __hadd */
#include <ccuda/kernel/integer.h>

CCU_INTRINSIC int __clz(int x) { return __builtin_clzg((unsigned)x, 32); }
CCU_INTRINSIC int __clzll(long long x) { return __builtin_clzg((unsigned long long)x, 64); }
CCU_INTRINSIC int __popc(unsigned x) { return __builtin_popcount(x); }
CCU_INTRINSIC int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
CCU_INTRINSIC unsigned __brev(unsigned x) { return __builtin_bitreverse32(x); }
CCU_INTRINSIC unsigned long long __brevll(unsigned long long x) {
  return __builtin_bitreverse64(x);
}
CCU_INTRINSIC unsigned short __nv_bswap16(unsigned short x) { return __builtin_bswap16(x); }
CCU_INTRINSIC unsigned __nv_bswap32(unsigned x) { return __builtin_bswap32(x); }
CCU_INTRINSIC unsigned long long __nv_bswap64(unsigned long long x) { return __builtin_bswap64(x); }
/* The lowest set bit, counting from 1; 0 if there is none. */
CCU_INTRINSIC int __ffs(int x) { return 32 - __clz((int)((unsigned)x & -(unsigned)x)); }
CCU_INTRINSIC int __ffsll(long long x) {
  return 64 - __clzll((long long)((uint64_t)x & -(uint64_t)x));
}

/* Each of the selector's four low nibbles picks one of the eight bytes of y:x. */
CCU_INTRINSIC unsigned __byte_perm(unsigned x, unsigned y, unsigned selector) {
#if CCU_GPU
  return (unsigned)__nvvm_prmt((int)x, (int)y, (int)(selector & 0x7777));
#else
  unsigned result = 0;
  for (int i = 0; i < 4; i++)
    result |= (unsigned)(((uint64_t)y << 32 | x) >> 8 * (selector >> 4 * i & 7) & 0xff) << 8 * i;
  return result;
#endif
}

/* Shifts of high:low, by the amount modulo 32 or, with c, clamped to 32. */
CCU_INTRINSIC unsigned __funnelshift_l(unsigned low, unsigned high, unsigned shift) {
  return (unsigned)(((uint64_t)high << 32 | low) << (shift & 31) >> 32);
}
CCU_INTRINSIC unsigned __funnelshift_r(unsigned low, unsigned high, unsigned shift) {
  return (unsigned)(((uint64_t)high << 32 | low) >> (shift & 31));
}
CCU_INTRINSIC unsigned __funnelshift_lc(unsigned low, unsigned high, unsigned shift) {
  return shift > 31 ? low : __funnelshift_l(low, high, shift);
}
CCU_INTRINSIC unsigned __funnelshift_rc(unsigned low, unsigned high, unsigned shift) {
  return shift > 31 ? high : __funnelshift_r(low, high, shift);
}

/* The position of the offset-th set bit of `mask` from `base`, up or down; ~0 if there is none. */
CCU_INTRINSIC unsigned __fns(unsigned mask, unsigned base, int offset) {
#if CCU_GPU
  return __nvvm_fns(mask, base, offset);
#else
  long left = labs(offset);
  for (unsigned at = base; at < 32; at += offset > 0 ? 1 : ~0u) {
    if (mask >> at & 1 && --left <= 0) return at;
    if (!offset) break;
  }
  return ~0u;
#endif
}

CCU_INTRINSIC int __mulhi(int x, int y) { return (int)((int64_t)x * y >> 32); }
CCU_INTRINSIC unsigned __umulhi(unsigned x, unsigned y) {
  return (unsigned)((uint64_t)x * y >> 32);
}
CCU_INTRINSIC long long __mul64hi(long long x, long long y) {
  return (long long)((__int128)x * y >> 64);
}
CCU_INTRINSIC unsigned long long __umul64hi(unsigned long long x, unsigned long long y) {
  return (unsigned long long)((unsigned __int128)x * y >> 64);
}
CCU_INTRINSIC int __mul24(int x, int y) {
  return (int)((unsigned)((int)((unsigned)x << 8) >> 8) * (unsigned)((int)((unsigned)y << 8) >> 8));
}
CCU_INTRINSIC unsigned __umul24(unsigned x, unsigned y) { return (x & 0xffffff) * (y & 0xffffff); }

/* |x - y| + z, and averages that do not overflow, rounded down or, with r, up. */
CCU_INTRINSIC unsigned __sad(int x, int y, unsigned z) {
  return (unsigned)max(x, y) - (unsigned)min(x, y) + z;
}
CCU_INTRINSIC unsigned __usad(unsigned x, unsigned y, unsigned z) {
  return max(x, y) - min(x, y) + z;
}
CCU_INTRINSIC int __hadd(int x, int y) { return (x & y) + ((x ^ y) >> 1); }
CCU_INTRINSIC int __rhadd(int x, int y) { return (x | y) - ((x ^ y) >> 1); }
CCU_INTRINSIC unsigned __uhadd(unsigned x, unsigned y) { return (x & y) + ((x ^ y) >> 1); }
CCU_INTRINSIC unsigned __urhadd(unsigned x, unsigned y) { return (x | y) - ((x ^ y) >> 1); }

/* c plus the dot product of `count` elements of a with as many bytes of b, from byte `first`. */
#if CCU_GPU
#define CCU_DOT_BODY(T, instruction, A, B, count, first)              \
  __asm__(instruction " %0, %1, %2, %0;" : "+r"(c) : "r"(a), "r"(b)); \
  return c
#else
#define CCU_DOT_BODY(T, instruction, A, B, count, first)                                        \
  for (int i = 0; i < count; i++)                                                               \
    c = (T)((unsigned)c + (unsigned)((A)(a >> 8 * sizeof(A) * i) * (B)(b >> 8 * (first + i)))); \
  return c
#endif
#define CCU_DOT(name, T, instruction, A, Vector, B, Bytes, count, first) \
  CCU_NEEDS_SM_61 CCU_INTRINSIC T name(T a, T b, T c) {                  \
    CCU_DOT_BODY(T, instruction, A, B, count, first);                    \
  }                                                                      \
  CCU_NEEDS_SM_61 CCU_INTRINSIC T name(Vector a, Bytes b, T c) {         \
    return name(CCU_BITS_AS(T, a), CCU_BITS_AS(T, b), c);                \
  }
CCU_DOT(__dp4a, int, "dp4a.s32.s32", int8_t, char4, int8_t, char4, 4, 0)
CCU_DOT(__dp4a, unsigned, "dp4a.u32.u32", uint8_t, uchar4, uint8_t, uchar4, 4, 0)
CCU_DOT(__dp2a_lo, int, "dp2a.lo.s32.s32", int16_t, short2, int8_t, char4, 2, 0)
CCU_DOT(__dp2a_lo, unsigned, "dp2a.lo.u32.u32", uint16_t, ushort2, uint8_t, uchar4, 2, 0)
CCU_DOT(__dp2a_hi, int, "dp2a.hi.s32.s32", int16_t, short2, int8_t, char4, 2, 2)
CCU_DOT(__dp2a_hi, unsigned, "dp2a.hi.u32.u32", uint16_t, ushort2, uint8_t, uchar4, 2, 2)

#endif
