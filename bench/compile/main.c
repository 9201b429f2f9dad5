/* The wall time of `ccuda compile` against `nvcc -c`. */
#include "support/bench.h"
#include "system/system.h"

#include <stdio.h>

static double measure(void *argv) {
  const double start = seconds_now();
  must_vendor(ccu_system_run((char *const *)argv, -1));
  return seconds_now() - start;
}

static void race(const char *title, char *our_source, char *their_source, size_t rounds) {
  static char object[] = OUTPUT "/by_nvcc.o";
  char *ours[] = {CCUDA_COMMAND, "compile", our_source, "--arch", "sm_80", "-o", OUTPUT, NULL};
  char *theirs[] = {NVCC, "-c", their_source, "-arch=sm_80", "-o", object, NULL};
  const comparison result =
      compare((rival){measure, (void *)ours}, (rival){measure, (void *)theirs}, rounds);
  printf("%-28s ccuda %.3f s, nvcc %.3f s, ratio %.3f\n", title, result.ours, result.theirs,
         result.ratio);
}

int main(void) {
  puts("\nWall time of a compilation");
  race("the first program's kernel", OUR_SOURCE, THEIR_SOURCE, 15);
  race("the kernels of bench/kernels", SUITE, SUITE, 5);
  return 0;
}
