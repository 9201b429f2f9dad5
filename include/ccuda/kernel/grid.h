/* The barrier of a cooperative launch. */
#ifndef CCUDA_KERNEL_GRID_H
#define CCUDA_KERNEL_GRID_H

#include <ccuda/kernel/atomic.h>
#include <ccuda/kernel/debug.h>
#include <ccuda/kernel/sync.h>

#if !CCU_GPU
#include <ccuda/abi/grid.h>
#endif

/* The launch's counter, or NULL if it is not cooperative. The driver keeps one in the second word
 * of a workspace, whose address it leaves in two registers. */
CCU_INTRINSIC unsigned *ccu_grid_counter(void) {
#if CCU_GPU
  unsigned high, low;
  __asm__("mov.u32 %0, %%envreg1;" : "=r"(high));
  __asm__("mov.u32 %0, %%envreg2;" : "=r"(low));
  return high | low ? (unsigned *)((size_t)high << 32 | low) + 1 : NULL;
#else
  ccu_cpu_grid *grid = (ccu_cpu_grid *)ccu_cpu_current->params - 1;
  return grid->is_cooperative ? &grid->arrivals : NULL;
#endif
}

/* Waits for every thread of the grid, and makes what they wrote before visible. All must call it,
 * and the launch must be `cooperative`. */
CCU_INTRINSIC void ccu_grid_sync(void) {
  __syncthreads();
  if (ccu_thread_rank() == 0) {
    unsigned *counter = ccu_grid_counter();
    if (!counter) ccu_stop("ccu_grid_sync needs a cooperative launch", 0, 0, 0);
    /* The blocks' shares add up to the top bit, so that flips at the last arrival and the rest of
     * the counter is back where it was. */
    const unsigned top_bit = 1u << 31, others = gridDim.x * gridDim.y * gridDim.z - 1;
    const unsigned share = blockIdx.x | blockIdx.y | blockIdx.z ? 1 : top_bit - others;
    __threadfence();
    const unsigned before = atomicAdd(counter, share);
    while (!((*(volatile unsigned *)counter ^ before) & top_bit)) {
    }
    __threadfence();
  }
  __syncthreads();
}

#endif
