/* How the host and the kernels divide a sum. */
#ifndef CCU_OPS_SUM_TILE_H
#define CCU_OPS_SUM_TILE_H

enum {
  /* A block takes a tile, and each of its threads some quads, of four elements each. */
  CCU_SUM_THREADS = 512,
  CCU_SUM_QUADS = 8,
  CCU_SUM_TILE = 4 * CCU_SUM_QUADS * CCU_SUM_THREADS,
  CCU_SCAN_THREADS = 256,
  CCU_SCAN_QUADS = 8,
  CCU_SCAN_TILE = 4 * CCU_SCAN_QUADS * CCU_SCAN_THREADS,
  /* A prefix sum's tiles are the leaves of a tree, in which a node has a child for each lane. */
  CCU_SCAN_CHILD_BITS = 5,
  CCU_SCAN_LEVELS = 7, /* enough for the largest grid */
};

#endif
