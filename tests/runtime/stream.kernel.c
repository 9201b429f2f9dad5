#include <ccuda/kernel.h>

__global__ void slow_increment(unsigned rounds, unsigned *value) {
  unsigned noise = *value;
  for (unsigned i = 0; i < rounds; i++) noise = noise * noise + 1;
  *value += noise == 3 ? 2 : 1; /* a square plus 1 is never 3 modulo 4 */
}
