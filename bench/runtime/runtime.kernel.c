#include <ccuda/kernel.h>

__global__ void bump(unsigned step, unsigned *total) { *total += step; }
