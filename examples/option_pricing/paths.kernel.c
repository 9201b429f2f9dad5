#include <ccuda/philox.h>

#include "market.h"

/* Adds each option's payoffs, and their squares, to `sums`. A path's number chooses its random
 * sequence, so the paths are the same for any grid and on any device. */
__global__ void simulate(struct market market, uint64_t first, size_t paths, double2 *sums) {
  const float step = market.years / DATES, spread = market.volatility * sqrtf(step),
              drift = market.rate * step - spread * spread / 2;
  double2 own[OPTIONS] = {};
  ccu_grid_stride (path, paths) {
    ccu_philox philox = ccu_philox_init(2024, first + path, 0);
    float growth = 0, mean_growth = 0; /* logarithms */
    for (int date = 0; date < DATES; date++) {
      growth += drift + spread * ccu_philox_normal(&philox);
      mean_growth += growth / DATES;
    }
    const float last = market.spot * __expf(growth), mean = market.spot * __expf(mean_growth);
    const float gains[OPTIONS] = {[CALL] = last - market.strike,
                                  [PUT] = market.strike - last,
                                  [ASIAN_CALL] = mean - market.strike};
    for (int option = 0; option < OPTIONS; option++) {
      const double payoff = fmaxf(gains[option], 0);
      own[option].x += payoff, own[option].y += payoff * payoff;
    }
  }
  for (int option = 0; option < OPTIONS; option++) {
    const double sum = ccu_block_sum(own[option].x), squares = ccu_block_sum(own[option].y);
    if (threadIdx.x == 0) atomicAdd(&sums[option].x, sum), atomicAdd(&sums[option].y, squares);
  }
}
