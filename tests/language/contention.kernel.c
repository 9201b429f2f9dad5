#include <ccuda/kernel.h>

#include "contention_totals.h"

static __device__ __noinline__ void contribute(totals *all, unsigned i) {
  atomicAdd(&all->sum, (uint64_t)i << 20);
  atomicSub_system(&all->difference, i);
  atomicAdd(&all->wide, 0.5);
  atomicSub(&all->narrow, 1);
  atomicMax(&all->highest, (int)i);
  atomicInc(&all->wrapped, 999);
  atomicOr(&all->bits, 1u << i % 32);
  if (i % 64 < 2) atomicAdd(&all->halves[i % 2], 1);
  if (i % 64 == 0) atomicAdd(&all->pair, make_bfloat162(1, -2));
}

__global__ void in_global(totals *all) { contribute(all, (unsigned)ccu_global_index()); }

__global__ void in_shared(unsigned count, totals *all) {
  __shared__ totals mine;
  ccu_shared_clear(&mine, 1);
  for (unsigned i = threadIdx.x; i < count; i += blockDim.x) contribute(&mine, i);
  ccu_shared_store(all, &mine, 1);
}

__global__ void under_a_lock(int *lock, int *counter) {
  while (atomicCAS(lock, 0, 1)) {
  }
  __threadfence();
  __stcg(counter, __ldcg(counter) + 1);
  __threadfence();
  atomicExch(lock, 0);
}

/* Each warp waits for the one after it. */
__global__ void relay(unsigned *turn, unsigned *order) {
  const unsigned mine = blockDim.x / warpSize - 1 - threadIdx.x / warpSize;
  if (ccu_lane()) return;
  while (ccu_load_acquire(turn) != mine) __nanosleep(20);
  order[mine] = mine ? order[mine - 1] + threadIdx.x : threadIdx.x;
  ccu_store_release(turn, mine + 1);
}
