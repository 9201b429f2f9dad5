#include "loops.h"

/* The ranges come from memory, so that the optimiser knows nothing of them. */
__global__ void run_loops(const uint32_t *table, const int *ranges, uint32_t *rows,
                          uint32_t *sums) {
  const size_t number = blockIdx.x * blockDim.x + threadIdx.x;
  if (number >= RANGES) return;
  const range r = {ranges[3 * number], ranges[3 * number + 1], ranges[3 * number + 2]};
#define RUN_LOOP(name, ...) \
  sums[number * LOOPS + LOOP_##name] = name(table, rows + number * ROW, r);
  EACH_LOOP(RUN_LOOP)
}
