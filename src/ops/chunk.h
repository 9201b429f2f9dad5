/* For kernels that stream rows: elements alone, and in the 16 bytes that a thread moves at once. */
#ifndef CCU_OPS_CHUNK_H
#define CCU_OPS_CHUNK_H

#include "ops/element.h"

typedef struct __align__(16) chunk {
  uint32_t words[4];
} chunk;

static __forceinline__ float chunk_element(element type, chunk from, int i) {
  return type == F32 ? __uint_as_float(from.words[i]) : unpack_pair(type, from.words[i / 2], i % 2);
}

static __forceinline__ uint32_t element_bits(element type, const void *array, ptrdiff_t index) {
  return type == F32 ? ((const uint32_t *)array)[index] : ((const uint16_t *)array)[index];
}

static __forceinline__ float widen_element(element type, uint32_t bits) {
  return chunk_element(type, (chunk){{bits}}, 0);
}

#endif
