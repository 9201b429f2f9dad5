#include "races.h"

/* Follows a script of STEPS steps, on shared memory or on `memory`. */
__global__ void follow(const step *script, uint8_t *memory, bool in_shared) {
  __shared__ __align__(8) uint8_t shared[BYTES];
  uint8_t *const bytes = in_shared ? shared : memory;
  if (threadIdx.x < BYTES) shared[threadIdx.x] = 0;
  __syncthreads();
  uint64_t sum = 0;
  for (const step *at = script; at < script + STEPS; at++) {
    uint8_t *const place = bytes + at->offset;
    if (at->action == SYNC_BLOCK) __syncthreads();
    else if (at->action == SYNC_WARP) __syncwarp();
    else if (at->thread != blockIdx.x * THREADS + threadIdx.x) continue;
    else if (at->action == ADD) atomicAdd((unsigned *)place, 1);
    else if (at->action == READ)
      sum += at->size == 1 ? *place : at->size == 4 ? *(uint32_t *)place : *(uint64_t *)place;
    else if (at->size == 1) *place = 1;
    else if (at->size == 4) *(uint32_t *)place = 1;
    else *(uint64_t *)place = 1;
  }
  assert(sum != UINT64_MAX);
}
