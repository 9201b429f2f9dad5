/* Groups of threads: the block, and tiles of a warp. Every thread of a group makes each call on it.
 */
#ifndef CCUDA_KERNEL_GROUP_H
#define CCUDA_KERNEL_GROUP_H

#include <ccuda/kernel/debug.h>
#include <ccuda/kernel/shuffle.h>
#include <ccuda/kernel/vote.h>

typedef struct ccu_block {
  unsigned rank, size;
} ccu_block;

typedef struct ccu_tile {
  unsigned rank, size;   /* the last tile has fewer than `width` threads if the block ends there */
  unsigned index, count; /* of the tile among its parent's */
  unsigned width, mask;
} ccu_tile;

CCU_INTRINSIC ccu_block ccu_this_block(void) {
  return (ccu_block){ccu_thread_rank(), ccu_block_size()};
}

CCU_INTRINSIC ccu_tile ccu_make_tile(unsigned parent_rank, unsigned parent_size, unsigned width,
                                     unsigned widest) {
  if (width - 1 >= widest || width & (width - 1))
    ccu_stop("a tile's width is ?, but must be a power of two up to ?", 2, width, widest);
  const unsigned rank = parent_rank % width, size = min(width, parent_size - (parent_rank - rank));
  return (ccu_tile){rank,
                    size,
                    parent_rank / width,
                    (parent_size + width - 1) / width,
                    width,
                    CCU_FULL_MASK >> (warpSize - size) << (ccu_lane() - rank)};
}

/* The caller's tile of `width` neighbours, a power of two up to 32. */
CCU_INTRINSIC ccu_tile ccu_tiled_partition(ccu_block block, unsigned width) {
  return ccu_make_tile(block.rank, block.size, width, warpSize);
}
CCU_INTRINSIC ccu_tile ccu_tiled_partition(ccu_tile tile, unsigned width) {
  return ccu_make_tile(tile.rank, tile.size, width, tile.width);
}

CCU_INTRINSIC ccu_tile ccu_this_warp(void) {
  const ccu_block block = ccu_this_block();
  const unsigned rank = block.rank % warpSize, size = min(32u, block.size - (block.rank - rank));
  return (ccu_tile){rank,
                    size,
                    block.rank / warpSize,
                    (block.size + 31) / warpSize,
                    warpSize,
                    CCU_FULL_MASK >> (warpSize - size)};
}

CCU_INTRINSIC void ccu_group_sync(ccu_block) { __syncthreads(); }
CCU_INTRINSIC void ccu_group_sync(ccu_tile tile) { __syncwarp(tile.mask); }
CCU_INTRINSIC bool ccu_group_any(ccu_block, int predicate) { return __syncthreads_or(predicate); }
CCU_INTRINSIC bool ccu_group_any(ccu_tile tile, int predicate) {
  return __any_sync(tile.mask, predicate);
}
CCU_INTRINSIC bool ccu_group_all(ccu_block, int predicate) { return __syncthreads_and(predicate); }
CCU_INTRINSIC bool ccu_group_all(ccu_tile tile, int predicate) {
  return __all_sync(tile.mask, predicate);
}

/* Masks have a bit for each rank. */
CCU_INTRINSIC unsigned ccu_tile_ranks(ccu_tile tile, unsigned lanes) {
  return (lanes & tile.mask) >> (ccu_lane() - tile.rank);
}
CCU_INTRINSIC unsigned ccu_tile_ballot(ccu_tile tile, int predicate) {
  return ccu_tile_ranks(tile, __ballot_sync(tile.mask, predicate));
}

/* These take any type that a shuffle or a match takes, and evaluate `tile` more than once. */
#define ccu_tile_match_any(tile, value) ccu_tile_ranks(tile, __match_any_sync((tile).mask, value))
#define ccu_tile_match_all(tile, value, all_match) \
  ccu_tile_ranks(tile, __match_all_sync((tile).mask, value, all_match))
#define ccu_tile_shfl(tile, value, rank) __shfl_sync((tile).mask, value, rank, (int)(tile).width)
#define ccu_tile_shfl_up(tile, value, delta) \
  __shfl_up_sync((tile).mask, value, delta, (int)(tile).width)
#define ccu_tile_shfl_down(tile, value, delta) \
  __shfl_down_sync((tile).mask, value, delta, (int)(tile).width)
#define ccu_tile_shfl_xor(tile, value, bits) \
  __shfl_xor_sync((tile).mask, value, bits, (int)(tile).width)

#endif
