#include <ccuda/kernel/mbarrier.h>
#include <ccuda/kernel/warpgroup.h>

enum { STAGES = 3 };

/* Warp 0 hands rows to warp 1 through a ring, and warp 1 writes them reversed. */
__global__ void through_a_ring(unsigned rows, const unsigned *in, unsigned *out) {
  __shared__ ccu_mbarrier full[STAGES], empty[STAGES];
  __shared__ unsigned ring[STAGES][warpSize];
  if (threadIdx.x < STAGES) {
    ccu_mbarrier_init(&full[threadIdx.x], warpSize);
    ccu_mbarrier_init(&empty[threadIdx.x], warpSize);
    ccu_fence_mbarrier_init();
  }
  __syncthreads();
  const bool produces = ccu_warp_index() == 0;
  for (unsigned row = 0; row < rows; row++) {
    const unsigned stage = row % STAGES, parity = row / STAGES % 2, i = row * warpSize + ccu_lane();
    if (produces) {
      while (!ccu_mbarrier_test(&empty[stage], parity ^ 1)) {
      }
      ring[stage][ccu_lane()] = in[i];
      ccu_mbarrier_arrive(&full[stage]);
    } else {
      ccu_mbarrier_wait(&full[stage], parity);
      out[i] = ring[stage][warpSize - 1 - ccu_lane()];
      ccu_mbarrier_arrive(&empty[stage]);
    }
  }
}

/* The same through one slot, with named barriers that a third warp takes no part in. */
__global__ void through_named_barriers(unsigned rows, const unsigned *in, unsigned *out) {
  enum { FULL = 1, EMPTY = 15 };
  __shared__ unsigned slot[warpSize];
  const unsigned warp = ccu_warp_index();
  for (unsigned i = ccu_lane(); i < rows * warpSize && warp < 2; i += warpSize) {
    if (warp == 0) {
      slot[ccu_lane()] = in[i];
      ccu_barrier_arrive(FULL, 2 * warpSize);
      ccu_barrier_sync(EMPTY, 2 * warpSize);
    } else {
      ccu_barrier_sync(FULL, 2 * warpSize);
      out[i] = slot[warpSize - 1 - ccu_lane()];
      ccu_barrier_arrive(EMPTY, 2 * warpSize);
    }
  }
  __syncthreads();
}
