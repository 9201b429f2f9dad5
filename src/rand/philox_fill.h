/* What the host and the kernels of the default generator share. */
#ifndef CCU_RAND_PHILOX_FILL_H
#define CCU_RAND_PHILOX_FILL_H

/* Its state is in device memory, so that each replay of a graph goes on in the sequence. */
enum { CCU_PHILOX_SEED, CCU_PHILOX_OFFSET, CCU_PHILOX_STATE_WORDS };
enum { CCU_PHILOX_BLOCKS_PER_THREAD = 8 };

#endif
