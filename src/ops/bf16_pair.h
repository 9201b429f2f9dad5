/* Two bf16 values in a word, the first in its low half. For kernels. */
#ifndef CCU_OPS_BF16_PAIR_H
#define CCU_OPS_BF16_PAIR_H

#include <ccuda/kernel.h>

static __forceinline__ uint32_t pack_pair(float first, float second) {
  return CCU_BITS_AS(uint32_t, __floats2bfloat162_rn(first, second));
}

/* A bf16 is the top half of a float. */
static __forceinline__ float unpack_pair(uint32_t pair, int index) {
  return __uint_as_float(index ? pair & 0xffff0000 : pair << 16);
}

#endif
