/* For kernels: from codes to 16-bit floats, two at a time. A code that is put into the last bits of
 * a power of two gives the sum of both, with no conversion. */
#ifndef CCU_OPS_FEW_ROWS_UNPACK_H
#define CCU_OPS_FEW_ROWS_UNPACK_H

#include "ops/element.h"
#include "ops/few_rows/format.h"
#include "ops/unrolled.h"

/* Pairs of the numbers whose last bit counts 1. */
enum { BF16_128 = 0x43004300, F16_1024 = 0x64006400 };

static __forceinline__ uint32_t fma_pairs(element type, uint32_t x, uint32_t y, uint32_t z) {
  if (type == F16)
    return CCU_BITS_AS(uint32_t, __hfma2(CCU_BITS_AS(__half2, x), CCU_BITS_AS(__half2, y),
                                         CCU_BITS_AS(__half2, z)));
  return CCU_BITS_AS(uint32_t,
                     __hfma2(CCU_BITS_AS(__nv_bfloat162, x), CCU_BITS_AS(__nv_bfloat162, y),
                             CCU_BITS_AS(__nv_bfloat162, z)));
}

static __forceinline__ uint32_t subtract_pairs(element type, uint32_t x, uint32_t y) {
  if (type == F16)
    return CCU_BITS_AS(uint32_t, __hsub2(CCU_BITS_AS(__half2, x), CCU_BITS_AS(__half2, y)));
  return CCU_BITS_AS(uint32_t,
                     __hsub2(CCU_BITS_AS(__nv_bfloat162, x), CCU_BITS_AS(__nv_bfloat162, y)));
}

/* (word & mask) ^ bits. With two constants, the assembler would make it two instructions. */
static __forceinline__ uint32_t mask_and_flip(uint32_t word, uint32_t mask, uint32_t bits) {
#if CCU_GPU
  __asm__("lop3.b32 %0, %0, %1, %2, 0x6a;" : "+r"(word) : "r"(mask), "r"(bits));
  return word;
#else
  return (word & mask) ^ bits;
#endif
}

/* The codes of elements 2i and 2i + 1 of `words`, less half of their range. */
static __forceinline__ uint32_t centered_pair(element type, unsigned bits, const uint32_t *words,
                                              unsigned i) {
  const uint32_t base = type == F16 ? F16_1024 : BF16_128;
  if (bits == 4) {
    const uint32_t codes = words[i / 4] >> ccu_nibble_shift(i % 4 * 2);
    return subtract_pairs(type, mask_and_flip(codes, 0x000f000f, base), base | 0x00080008);
  }
  const uint32_t codes = __byte_perm(words[i / 2], base, i % 2 ? 0x5352 : 0x5150);
  if (type == F16) return subtract_pairs(type, codes, base | 0x00800080);
  /* A bf16 has room for 7 bits. The eighth chooses whether to take off 128 or 256. */
  return subtract_pairs(type, codes & 0xff7fff7f, (codes & 0xff80ff80) ^ 0x00800080);
}

/* Elements 2i and 2i + 1 of `words`, whose group has the word `scale`. */
static GPU_INLINE uint32_t weight_pair(element type, unsigned bits, const uint32_t *words,
                                       unsigned i, uint32_t scale) {
  if (bits == CCU_PLAIN_BITS) return words[i];
  return fma_pairs(type, centered_pair(type, bits, words, i), __byte_perm(scale, 0, 0x1010),
                   __byte_perm(scale, 0, 0x3232));
}

#endif
