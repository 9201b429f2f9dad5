/* How the host and the kernels divide rows. A team of threads takes a row: those with one
 * threadIdx.y, in all the blocks of a cluster. blockDim.x is a power of two or whole warps. */
#ifndef CCU_OPS_ROWS_TEAM_H
#define CCU_OPS_ROWS_TEAM_H

enum {
  CCU_ROW_CHUNK_BYTES = 16,
  CCU_ROW_CHUNKS = 8, /* that a thread holds in registers */
  CCU_ROW_LANES = 8,  /* neighbors that take turns over a run of chunks, a cache line at a time */
  CCU_ROW_MAX_THREADS = 1024,
};

#endif
