/* For kernels: from codes to 16-bit floats, two at a time and with no conversion.
 *
 * A code in the last bits of a bf16 is a subnormal: the code times 2^-133. One multiply-add with a
 * raised scale gives the element, but times 2^-13, so that scales below 2^8 do not overflow. An f16
 * has too few exponents for that. Its code goes into the last bits of 1024, which is taken off. */
#ifndef CCU_OPS_FEW_ROWS_UNPACK_H
#define CCU_OPS_FEW_ROWS_UNPACK_H

#include "ops/element.h"
#include "ops/few_rows/format.h"
#include "ops/unrolled.h"

/* An element by itself, with no such limit. */
static __forceinline__ float restored(element type, unsigned bits, const uint32_t *codes,
                                      unsigned i, uint32_t scale) {
  const uint32_t code =
      bits == 4 ? codes[i / 8] >> ccu_nibble_shift(i % 8) & 15 : codes[i / 4] >> i % 4 * 8 & 255;
  return fmaf((float)code, unpack_pair(type, scale, 0), unpack_pair(type, scale, 1));
}

/* What sums of the pairs below must be multiplied by. */
static __forceinline__ float sums_factor(element type, unsigned bits) {
  return type == BF16 && bits != CCU_PLAIN_BITS ? 0x1p13f : 1;
}

/* (word & mask) | bits. With two constants, the assembler would make it two instructions. */
static __forceinline__ uint32_t mask_and_set(uint32_t word, uint32_t mask, uint32_t bits) {
#if CCU_GPU
  __asm__("lop3.b32 %0, %0, %1, %2, 0xea;" : "+r"(word) : "r"(mask), "r"(bits));
  return word;
#else
  return (word & mask) | bits;
#endif
}

/* `codes` has a code under `mask` in each half: 16 times too large where it `is_high`. */
static __forceinline__ uint32_t bf16_pair(uint32_t codes, uint32_t mask, bool is_high,
                                          uint32_t scale) {
  const __nv_bfloat162 group = CCU_BITS_AS(__nv_bfloat162, scale),
                       moved = __hmul2(group, __floats2bfloat162_rn(0x1p120f, 0x1p-13f)),
                       scales =
                           is_high ? __hmul2(group.xx, __float2bfloat162_rn(0x1p116f)) : moved.xx;
  return CCU_BITS_AS(uint32_t,
                     __hfma2(CCU_BITS_AS(__nv_bfloat162, codes & mask), scales, moved.yy));
}

static __forceinline__ uint32_t f16_pair(uint32_t codes, uint32_t mask, bool is_high,
                                         uint32_t scale) {
  const __half2 group = CCU_BITS_AS(__half2, scale),
                raised = CCU_BITS_AS(__half2, mask_and_set(codes, mask, 0x64006400)),
                exact = __hfma2(raised, __float2half2_rn(is_high ? 0x1p-4f : 1),
                                __float2half2_rn(is_high ? -64 : -1024));
  return CCU_BITS_AS(uint32_t, __hfma2(exact, group.xx, group.yy));
}

/* Elements 2i and 2i + 1 of `words`, whose group has the word `scale`. */
static GPU_INLINE uint32_t weight_pair(element type, unsigned bits, const uint32_t *words,
                                       unsigned i, uint32_t scale) {
  if (bits == CCU_PLAIN_BITS) return words[i];
  const bool is_high = bits == 4 && i % 2;
  const uint32_t codes = bits == 4 ? words[i / 4] >> i / 2 % 2 * 8
                                   : __byte_perm(words[i / 2], 0, i % 2 ? 0x4342 : 0x4140),
                 mask = bits == 8 ? ~0u
                        : is_high ? 0x00f000f0
                                  : 0x000f000f;
  return type == F16 ? f16_pair(codes, mask, is_high, scale)
                     : bf16_pair(codes, mask, is_high, scale);
}

#endif
