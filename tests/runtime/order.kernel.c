#include <ccuda/kernel.h>

/* Takes long and gives 0, which the compiler cannot know. */
static __device__ unsigned dawdle(unsigned rounds, unsigned noise) {
  for (unsigned i = 0; i < rounds; i++) noise = noise * noise + 1;
  return rounds && noise == 3;
}

__global__ void mix(size_t n, unsigned rounds, unsigned salt, const unsigned *from, unsigned *to) {
  const unsigned late = dawdle(rounds, salt);
  ccu_grid_stride (i, n) to[i + late] = 3 * to[i + late] + from[i + late] + salt;
}

/* Raises its flag and waits for the other's, which ends only if the two run at the same time. */
__global__ void meet(volatile unsigned *flags, int me, unsigned *met, const unsigned *unused) {
  (void)unused;
  flags[me] = 1;
  for (unsigned tries = 0; tries < 20000000 && !*met; tries++) *met = flags[!me];
}
