/* Descriptors: where a warpgroup's product finds an operand in shared memory. */
#ifndef CCUDA_KERNEL_WGMMA_DESC_H
#define CCUDA_KERNEL_WGMMA_DESC_H

#include <ccuda/kernel/shared.h>
#include <ccuda/tensor_types.h>

typedef struct ccu_wgmma_desc {
  uint32_t low, high;
  bool transposed; /* must be known when compiling */
} ccu_wgmma_desc;

/* Any layout, by the leading and stride byte offsets of the PTX ISA. */
CCU_INTRINSIC ccu_wgmma_desc ccu_wgmma_describe(const void *start, unsigned leading_bytes,
                                                unsigned stride_bytes, ccu_swizzle swizzle,
                                                bool transposed) {
  const unsigned address = ccu_shared_address(start);
  const unsigned mode = swizzle == CCU_SWIZZLE_32   ? 3
                        : swizzle == CCU_SWIZZLE_64 ? 2
                                                    : swizzle == CCU_SWIZZLE_128;
  return (ccu_wgmma_desc){(address >> 4 & 0x3fff) | leading_bytes >> 4 << 16,
                          stride_bytes >> 4 | mode << 30, transposed};
}

/* A swizzled tile as TMA leaves it, with a row for each m of A or n of B, and k along the row.
 * The next step of k is 32 bytes on. */
CCU_INTRINSIC ccu_wgmma_desc ccu_wgmma_k_major(const void *tile, ccu_swizzle swizzle) {
  return ccu_wgmma_describe(tile, 16, 8 * swizzle, swizzle, false);
}

/* The transpose, for 16-bit elements: a row for each k, and m or n along the row. Where those are
 * more than a row holds, they go on in further tiles, `tile_bytes` apart. The next step of k is 16
 * rows on. */
CCU_INTRINSIC ccu_wgmma_desc ccu_wgmma_mn_major(const void *tile, ccu_swizzle swizzle,
                                                unsigned tile_bytes) {
  return ccu_wgmma_describe(tile, tile_bytes, 8 * swizzle, swizzle, true);
}

/* The same layout, a multiple of 16 bytes further on. It costs one addition. */
CCU_INTRINSIC ccu_wgmma_desc ccu_wgmma_advance(ccu_wgmma_desc desc, unsigned bytes) {
  desc.low += bytes >> 4;
  return desc;
}

CCU_INTRINSIC uint64_t ccu_wgmma_bits(ccu_wgmma_desc desc) {
  return CCU_BITS_AS(uint64_t, ((uint2){desc.low, desc.high}));
}

#endif
