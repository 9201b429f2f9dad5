#include <ccuda/kernel.h>
#include <ccuda/kernel/overlap.h>

/* Adds a token to the text. */
__global__ void advance(int *text, int *length, const int *token) {
  cudaGridDependencySynchronize();
  text[(*length)++] = *token;
}
